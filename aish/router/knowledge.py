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
from aish.router.words import FILE_TOOLS, GRAMMAR, LOOKUP_TOOLS, NEED_FILES, NEED_TWO_OPERANDS, TEXT_COMMANDS

MOST_WORDS = 6
_PLAIN_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_FAILURE_WORDS = ("report", "auxiliary", "question", "foreign")  # classes of word, as in `git push rejected`

# A program's subcommands by its manual. Empty if it has none, or if the page has not been read yet.
Subcommands = Callable[[str], Collection[str]]


class Finding(NamedTuple):
    as_a_command: Literal["fits", "fails"]
    reason: str


def by_manual(words: list[str], facts: Facts, lexicon: Lexicon, subcommands: Subcommands) -> Finding | None:
    if not _is_short_and_plain(words) or words[0] not in facts.programs or words[0] in facts.functions:
        return None
    name, word, *rest = words
    if name in FILE_TOOLS | LOOKUP_TOOLS | TEXT_COMMANDS or not (known := subcommands(name)):
        return None
    if word in known or f"{name} {word}" in lexicon.pairs or f"{name}-{word}" in facts.programs:
        is_remark = any(GRAMMAR.get(each) in _FAILURE_WORDS or each in lexicon.describers for each in rest)
        is_short = len(rest) < 2 or GRAMMAR.keys().isdisjoint(rest)
        return Finding("fits", f"{name} has the subcommand {word}") if is_short and not is_remark else None
    if not rest and GRAMMAR.get(word, "foreign") == "foreign":
        is_near = any(each.startswith(word) for each in known) or any(each in known for each in corrections(word))
        return Finding("fits", f"{word} is nearly a subcommand of {name}") if is_near else None
    is_sentence = len(word) > 3 and _are_english(words[1:], lexicon) and not any(k.startswith(word) for k in known)
    return Finding("fails", f"the manual of {name} has no subcommand {word}") if rest and is_sentence else None


def by_operands(
    words: list[str], facts: Facts, lexicon: Lexicon, exists: Callable[[str], bool] | None
) -> Finding | None:
    """Without `exists`, files cannot be looked up."""
    if not _is_short_and_plain(words) or words[0] not in facts.programs or words[0] in facts.functions:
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
    is_phrase = any(each in GRAMMAR or each in lexicon.describers for each in operands) and len(operands) > 1
    if exists and name in NEED_FILES and is_phrase and not any(map(exists, operands)):
        return Finding("fails", "none of its operands exists")
    return None


def _is_short_and_plain(words: list[str]) -> bool:
    return 1 < len(words) <= MOST_WORDS and all(map(_PLAIN_WORD.fullmatch, words))


def _are_english(words: list[str], lexicon: Lexicon) -> bool:
    return all(word in GRAMMAR or word in lexicon.common or word.removesuffix("s") in lexicon.common for word in words)
