"""The word at the cursor, and which candidates fit it. Nothing here asks bash or the disk."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from aish.router import scan
from aish.router.words import BEFORE_COMMAND
from aish.syntax.quoting import QUOTED_SO_FAR

_WORD_OR_BREAK = re.compile(rf"(?P<word>(?:{QUOTED_SO_FAR}|[^\s><=;|&(:`])+)|.", re.DOTALL)  # as COMP_WORDBREAKS has it
_CANDIDATE = re.compile(rf"(?:{QUOTED_SO_FAR}|\S)+", re.DOTALL)
_QUOTING = re.compile(r"""\\(.)|['"]""")
_STEM = re.compile(r".*/|--?|\$\{?|~|", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
_LONGEST_COMMAND = 4096  # characters before the cursor that are searched for the program's name


class Candidate(NamedTuple):
    text: str  # as it goes into the line, with bash's quoting
    meaning: str = ""
    is_folder: bool = False


def unquoted(word: str) -> str:
    return _QUOTING.sub(r"\1", word)


def last_word(before: str) -> str:
    """What readline would replace."""
    tokens = list(_WORD_OR_BREAK.finditer(before))
    return tokens[-1]["word"] or "" if tokens else ""


def stem_of(word: str) -> str:
    """The start that says what kind of thing the word is: its folder, its dashes or its dollar sign."""
    found = _STEM.match(word)
    return found[0] if found else ""


def command_words(start: str) -> list[str]:
    """The words of the simple command in which `start` ends, from its program on."""
    words: list[str] = []
    for token in scan.tokens(start[-_LONGEST_COMMAND:]):
        if token in scan.SEPARATORS or token == "(":
            words = []
        elif words or not (token in BEFORE_COMMAND or _ASSIGNMENT.match(token)):
            words.append(unquoted(token))
    return words


def listed_candidates(before: str, listed: str) -> list[str]:
    """`listed` is `before` after readline has put all candidates in place of its last word."""
    start = len(before) - len(last_word(before))
    if listed == before or listed[:start] != before[:start]:
        return []
    return [text for text in _CANDIDATE.findall(listed, start) if "__aish_" not in text]


def best_matches(word: str, candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that start with the word. Failing that: in any case, then anywhere after the stem, then both."""
    stem = unquoted(stem_of(word))
    wanted = unquoted(word).removeprefix(stem)
    plain = ((unquoted(candidate.text), candidate) for candidate in candidates)
    names = [(text.removeprefix(stem), candidate) for text, candidate in plain if text.startswith(stem)]
    for fits in (str.startswith, str.__contains__):
        for fold in (str, str.casefold):
            if found := [candidate for name, candidate in names if fits(fold(name), fold(wanted))]:
                return found
    return []
