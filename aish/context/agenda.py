"""The parts of a goal, and which of them are left after a step. It is pure.

A small model drops parts of a goal, so it is told the next one after each result. This is only advice: a wrong guess
here bars no step, and does not keep the goal from ending.
"""

import re
from collections.abc import Sequence
from itertools import dropwhile
from posixpath import basename

from aish.context.intent import DELETING, POLITE, starts_with_order
from aish.context.mentions import MAX_CHARACTERS, mentions_in

_MOST_PARTS = 8
_JOINT = re.compile(r"(?i)(?:[.;!,]|,? and|(?= then )) (?:(?:and|then|finally|also|afterwards|after that),? ){0,3}")
# With one of these, an order further on may be conditional, limited to some place, or only spoken of.
_NOT_A_LIST = re.compile(
    r"(?i)\b(if|unless|until|otherwise|before|when|once|provided|never|not|don.?t|(for|in) each|script (to|that))\b"
    r"(?!\W*$)|: |\n"
)
_LOOKS = re.compile(
    rf"(?i){POLITE}(find|see|check|read|look|list|show|print|count|add up|(work|figure) out|search|grep|verify|confirm|"
    r"tell|display|calculate|sum)\b"
)
_DELETES = re.compile(rf"(?i){POLITE}({DELETING})(?!ly)")
_MAY_LEAVE_NO_TRACE = re.compile(rf"(?i){POLITE}(run|start|restart|stop|build|rebuild|make|go|switch|push|pull)\b")
_PREPARES = re.compile(r"(mkdir|cd|touch|git (add|checkout|switch|fetch))\b[^;&|]*$")
_ASKS_TO_PREPARE = re.compile(rf"(?i){POLITE}(make|create|go|stage|switch|check ?out|start|put me)\b")
_PROGRAMS = {"move": "mv", "rename": "mv", "copy": "cp", "delete": "rm", "remove": "rm", "get": "rm", "pack": "tar"}


def parts_of(goal: str) -> list[str]:
    """Each starts at an order. What only describes the situation, or qualifies an order, is no part of its own."""
    if len(goal) > MAX_CHARACTERS or _NOT_A_LIST.search(goal):
        return [goal]
    parts, start, mentions = list[str](), 0, mentions_in(goal)
    for joint in _JOINT.finditer(goal):
        rest, is_quoted = goal[joint.end() :], any(it.start < joint.end() < it.end for it in mentions)
        # "Keep the changes" qualifies the order before it, and in "src, build and docs" the verb is a name.
        if starts_with_order(rest) and not (is_quoted or re.match(r"(?i)keep|leave the|\w+ (and|into) ", rest)):
            part, start = goal[start : joint.start()], joint.end()
            if parts or starts_with_order(part) or joint[0][0] not in ".!":
                parts.append(part)
    parts.append(goal[start:].rstrip(".") if start else goal)
    return parts if len(parts) <= _MOST_PARTS else [goal]


def only_looks(part: str) -> bool:
    return bool(_LOOKS.match(part)) and not _files_to_make(part)


def deletes(part: str) -> bool:
    return bool(_DELETES.match(part))


def with_its_name(part: str, goal: str) -> str:
    """The part with "it" replaced by the one thing that it can mean."""
    before, parts = goal[: goal.find(part)], parts_of(goal)
    last = parts[parts.index(part) - 1] if part in parts[1:] else ""
    names = {mention.text for mention in mentions_in(before) if mention.kind in ("file", "folder", "extension")}
    if only_looks(last):
        names = set(re.findall(r"(?i)^find (the .*)", last))
    elif re.match(r"(?i)commit|tag|push|revert", part):  # there it is a commit
        return part
    if len(names) != 1 or deletes(part):
        return part
    return re.sub(r"\b(it|them)\b(?!')", lambda _: names.pop(), part, count=1)


def parts_left(parts: Sequence[str], step: str, *, has_changed: bool) -> list[str]:
    """After a step that succeeded. `step` is its command, or the arguments of its tool."""
    if not parts or (_PREPARES.match(step) and not _ASKS_TO_PREPARE.match(parts[0])):
        return list(parts)
    if not has_changed:
        return list(parts[1:] if only_looks(parts[0]) or _MAY_LEAVE_NO_TRACE.match(parts[0]) else parts)
    # One command may do several parts, as `sort a | head > b` and `mv a b && gzip b` do.
    left = list(dropwhile(only_looks, parts))[1:]
    return list(dropwhile(lambda part: _is_within_step(part, step), left))


def _files_to_make(part: str) -> list[str]:
    """Those that must be there once it is done."""
    target = r"(?i)\b(to|into|as|create|(put|save|store|write) .* in) $"
    return [it.text for it in mentions_in(part) if it.kind == "file" and re.search(target, part[: it.start])]


def _is_within_step(part: str, step: str) -> bool:
    mentions, words = mentions_in(part), set(re.findall(r"[\w.-]+", step))
    if any(basename(it.text) not in words for it in mentions if it.kind == "file"):
        return False
    if texts := [it.text for it in mentions if it.kind == "text"]:
        return all(re.search(rf"""["']{re.escape(text)}["']""", step) for text in texts)
    verb, later = part.split()[0].lower(), re.findall(r"[\w-]+", step.partition("&&")[2])
    return bool(_files_to_make(part)) or _PROGRAMS.get(verb, verb) in later
