"""What this machine says about a short line of plain words, where their form leaves doubt.

Knowing that a line would fail as a command does not make it prose, since it may be a slip. So that alone only ever
makes it unsure.
"""

import re
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from aish.ports import Facts
from aish.router.shapes import Lexicon
from aish.router.typos import corrections
from aish.router.words import FILE_OPERANDS, FILE_TOOLS, GRAMMAR, LOOKUP_TOOLS, NEED_TWO_OPERANDS, TEXT_COMMANDS

MOST_WORDS = 6
_PLAIN_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_FAILURE_WORDS = ("report", "auxiliary", "question", "foreign")  # classes of word, as in `git push rejected`

# A program's subcommands by its manual. Empty if it has none, or if the page has not been read yet.
Subcommands = Callable[[str], Collection[str]]


class Finding(NamedTuple):
    as_a_command: Literal["fits", "fails"]
    reason: str


def by_manual(
    words: list[str], facts: Facts, lexicon: Lexicon, subcommands: Subcommands, *, is_in_doubt: bool
) -> Finding | None:
    """Where the form leaves no doubt, a page is read only for what may be an order, as `git delete old tags` is."""
    if not is_short_call(words, facts):
        return None
    name, word, *rest = words
    is_heard_of = f"{name} {word}" in lexicon.pairs or f"{name}-{word}" in facts.programs
    is_phrase = bool(rest) and len(word) > 3 and _are_english(words[1:], lexicon)
    is_order = is_phrase and word in lexicon.openers and not is_heard_of
    if name in FILE_TOOLS | LOOKUP_TOOLS | TEXT_COMMANDS or not (is_in_doubt or is_order):
        return None
    if not (known := subcommands(name)):
        return None
    if word in known or is_heard_of:
        is_remark = any(GRAMMAR.get(each) in _FAILURE_WORDS or each in lexicon.describers for each in rest)
        is_short = len(rest) < 2 or GRAMMAR.keys().isdisjoint(rest)
        return Finding("fits", f"{name} has the subcommand {word}") if is_short and not is_remark else None
    if not rest and GRAMMAR.get(word, "foreign") == "foreign":
        is_near = any(each.startswith(word) for each in known) or any(each in known for each in corrections(word))
        return Finding("fits", f"{word} is nearly a subcommand of {name}") if is_near else None
    is_sentence = is_phrase and not any(each.startswith(word) for each in known)
    return Finding("fails", f"the manual of {name} has no subcommand {word}") if is_sentence else None


def by_operands(
    words: list[str], facts: Facts, lexicon: Lexicon, exists: Callable[[str], bool] | None, *, is_in_doubt: bool
) -> Finding | None:
    """Without `exists`, files cannot be looked up."""
    if not is_short_call(words, facts):
        return None
    name, *operands = words
    if name == "tar" and re.fullmatch(r"(?=.*[ctx])(?=.*f)[ctxfvzjp]+", operands[0]):
        return Finding("fits", "it gives tar its letters")
    if not _are_english(operands, lexicon) or facts.aliases.get(name, name).split()[:1] != [name]:
        return None
    if name in NEED_TWO_OPERANDS and len(operands) == 1 and name not in facts.aliases:
        return Finding("fails", f"{name} needs a second operand")
    if name == "tar" and not re.fullmatch(r"[ctx][vzjp]*|[a-z]{0,3}f[a-z]?", operands[0]):
        return Finding("fails", f"{operands[0]!r} is no set of tar's letters")
    # One missing file is most often a slip of memory, which bash reports and aish mends.
    is_phrase = len(operands) > 1 and is_in_doubt
    if exists and name in FILE_OPERANDS and is_phrase and not any(map(exists, operands[FILE_OPERANDS[name]])):
        return Finding("fails", f"the files that it gives {name} do not exist")
    return None


def is_short_call(words: list[str], facts: Facts) -> bool:
    """Of a program, with only plain words."""
    is_plain = 1 < len(words) <= MOST_WORDS and all(map(_PLAIN_WORD.fullmatch, words))
    return is_plain and words[0] in facts.programs and words[0] not in facts.functions


def _are_english(words: list[str], lexicon: Lexicon) -> bool:
    return all(word in GRAMMAR or word in lexicon.common or word.removesuffix("s") in lexicon.common for word in words)
