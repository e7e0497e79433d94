"""A request as a row of words, and the phrases in it. It is pure."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from aish.context.terms import stem

_PIECE = re.compile(r"""(?<!\w)(?:"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|“[^”\n]+”)(?!\w)|[^\s,;()]+""")
_NAME = re.compile(r"""["'`“].*|\S*\w[._/=:]\w\S*|[.*~/]\S*\w\S*|\S+/""")
# These change nothing about what is asked for.
_FILLER = """a about according actually again all also already altogether an any anything are as at be been by called
can could currently did display do does entire ever every exist everything file find for from get give got has have
here i id im in inside into is it its ive just kindly let lets like list look looks me mine my named need now of ok
okay on one ones our out please pls print project repo repository right see show so some still tell that thats the
their them there these this those to u up us use using want was we were what whats which whole whose with would
you calculate compute residing"""
FILLER = frozenset(map(stem, _FILLER.split()))
# These are in requests and in names alike, and mean nothing by it.
_COMMON_WORDS = """a all an and as at be by day days dir do file files folder for from get in index is it keep last
line lines list main me my new no not of old on one or out run s set show that the this to up week what with"""
_COMMON = frozenset(_COMMON_WORDS.split())


class Slot(NamedTuple):
    """What a recipe is filled with."""

    text: str
    words: frozenset[str] = frozenset()  # of the request, that chose it
    is_guess: bool = False  # then the model has to look at it


class Piece(NamedTuple):
    stems: frozenset[str]
    is_name: bool  # a path, an identifier or a quotation, whose words say nothing of what is to be done


class Wording:
    def __init__(self, request: str) -> None:
        self.pieces: list[Piece] = []
        request = re.sub(r"(?i)\bnot counting\b", "except", re.sub(r"(?i)\btop[- ]level\b", "", request))
        for text in _PIECE.findall(request):
            if _NAME.fullmatch(text := text.rstrip(".:?!")):
                self.pieces.append(Piece(stems_of(text), True))
            else:
                plain = re.sub(r"n['’]t\b|(?<=\b(?:is|do))nt\b|(?<=\b(?:are|did|has|was))nt\b", " not", text.lower())
                plain = re.sub(r"['’](s|ve|m|re|d|ll)\b", "", re.sub(r"\b(have|does)nt\b", r"\1 not", plain))
                self.pieces += [Piece(frozenset([stem(word)]), False) for word in re.findall(r"[^\W_]+", plain)]
        self._row = f" {' '.join('_' if piece.is_name else min(piece.stems) for piece in self.pieces)} "

    def found(self, phrases: Iterable[str]) -> frozenset[str]:
        """The stems of those of the phrases that it holds. Each is in stems, as `phrase_of` gives it."""
        return frozenset(word for phrase in phrases if f" {phrase} " in self._row for word in phrase.split())

    def repeats(self, stems: frozenset[str]) -> bool:
        return sum(bool(piece.stems & stems) for piece in self.pieces) > len(stems)

    def rest(self, explained: frozenset[str]) -> list[Piece]:
        """The pieces that mean something, and are not accounted for."""
        return [piece for piece in self.pieces if not piece.stems <= explained | (set() if piece.is_name else FILLER)]


def clauses_of(request: str) -> list[str]:
    """The parts of "do this, and then that". A quotation is not split."""
    return re.split(r"""(?:,? (?:and then|then|and)|[,;]) (?=(?:[^"]*"[^"]*")*[^"]*$)""", request)


@lru_cache(maxsize=8192)
def phrase_of(text: str) -> str:
    return " ".join(map(stem, re.findall(r"[^\W_]+", text.lower())))


@lru_cache(maxsize=8192)
def stems_of(text: str) -> frozenset[str]:
    """Of every word in it, whole and in its parts: `addUser2` has adduser2, add, user and 2."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(map(stem, (*parts, *re.findall(r"[^\W_]+", text.lower()))))


@lru_cache(maxsize=8192)
def words_of(text: str) -> frozenset[str]:
    """The stems of the telling words in a name or a request."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(stem(part) for part in parts if part not in _COMMON)


# These say what is to be done, so finding one in a file means nothing.
TASK_WORDS = stems_of(
    "how many much count line last first most top each per only not without where when who from than more less over "
    "under set change add delete log entry entries message time turn off config configuration mention contain between "
    "take left remove says include including print show run use work look need "
    "after before around side either context still should both same new old make run size big largest folder search "
    "empty hidden broken duplicate file files check valid content screen console terminal output"
)
