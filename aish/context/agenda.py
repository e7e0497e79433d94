"""The parts of a goal, and which of them are left after a step. It is pure.

A small model drops parts of a goal, so it is told the next one after each result. This is only advice: a wrong guess
here bars no step, and does not keep the goal from ending.
"""

import re
from collections.abc import Sequence
from posixpath import basename

from aish.context.intent import starts_with_order
from aish.context.mentions import MAX_CHARACTERS, mentions_in

_MOST_PARTS = 8
_JOINT = re.compile(
    r"""(?:[.;:!],?|,|,? and|(?= then )) (?:(?:and|then|finally|also|afterwards|after that),? )*"""
    r"""(?=(?:[^"]*"[^"]*")*[^"]*$)""",
    re.IGNORECASE,
)
# With one of these, which steps are wanted depends on how the others go.
_CONDITION = re.compile(r"(?i)\b(if|unless|until|otherwise|before|(?:for|in) each)\b(?!\W*$)")
_LOOKS = re.compile(
    r"(?i)(find|see|check|read|look|list|show|print|count|add up|(work|figure) out|search|grep|verify|confirm|tell|"
    r"display|calculate|sum)\b"
)
_PREPARES = re.compile(r"(mkdir|cd|touch|git (add|checkout|switch|fetch))\b[^;&|]*$")
_ASKS_TO_PREPARE = re.compile(r"(?i)(make|create|mkdir|go|cd|touch|stage|switch|check ?out|start|fetch|put me)\b")
_PROGRAMS = {"move": "mv", "rename": "mv", "copy": "cp", "delete": "rm", "remove": "rm", "get": "rm", "pack": "tar"}


def parts_of(goal: str) -> list[str]:
    """Each starts at an order. What only describes the situation, or qualifies an order, is no part of its own."""
    if len(goal) > MAX_CHARACTERS or "\n" in goal or _CONDITION.search(goal):
        return [goal]
    parts, start = list[str](), 0
    for joint in _JOINT.finditer(goal):
        if starts_with_order(goal[joint.end() :]) and not re.match(r"(?i)keep|leave the", goal[joint.end() :]):
            part, start = goal[start : joint.start()], joint.end()
            if parts or starts_with_order(part) or joint[0][0] not in ".!:":
                parts.append(part)
    parts.append(goal[start:].rstrip("."))
    return parts if len(parts) <= _MOST_PARTS else [goal]


def only_looks(part: str) -> bool:
    return bool(_LOOKS.match(part)) and not files_to_make(part)


def deletes(part: str) -> bool:
    return bool(re.match(r"(?i)(delete|remove|get rid|drop|discard|throw|clean|empty|truncate)\b", part))


def files_to_make(part: str) -> list[str]:
    """Those that must be there once it is done."""
    files = (mention for mention in mentions_in(part) if mention.kind == "file")
    return [
        file.text
        for file in files
        if re.search(r"(?i)\b(to|into|as|create|(put|save|store|write) .* in) $", part[: file.start])
    ]


def with_its_name(part: str, goal: str) -> str:
    """The part with "it" replaced by what the goal last named, where that is likely to be meant."""
    before, parts = goal[: goal.find(part)], parts_of(goal)
    last = parts[parts.index(part) - 1] if part in parts[1:] else ""
    names = [mention.text for mention in mentions_in(before) if mention.kind in ("file", "folder", "extension")]
    if deletes(part):  # too costly to guess
        names = []
    elif only_looks(last):
        names = re.findall(r"(?i)^find (the .*)", last)
    elif re.search(r"(?i)\b(copy|back)", last) or re.match(r"(?i)commit|tag|push|revert", part):
        names = []  # after a copy it may be either file, and for git it is a commit
    return re.sub(r"\b(it|them)\b(?!')", lambda _: names[-1], part, count=1) if names else part


def parts_left(parts: Sequence[str], step: str, *, has_changed: bool) -> list[str]:
    """After a step that succeeded. `step` is its command, or the arguments of its tool."""
    if not parts or (_PREPARES.match(step) and not _ASKS_TO_PREPARE.match(parts[0])):
        return list(parts)
    if not has_changed:
        return list(parts[only_looks(parts[0]) :])
    # One command may do several parts, as `sort a | head > b` and `mv a b && gzip b` do.
    left, words = list(parts), set(re.findall(r"[\w.-]+", step))
    while left and only_looks(left[0]):
        del left[0]
    del left[:1]
    while left and _is_within_step(left[0], words):
        del left[0]
    return left


def _is_within_step(part: str, words: set[str]) -> bool:
    verb, made = part.split()[0].lower(), {basename(file) for file in files_to_make(part)}
    return made <= words if made else _PROGRAMS.get(verb, verb) in words - {"make"}
