"""The worked examples that are nearest to a request, chosen by the rare words that they share with it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aish.context.terms import terms

BANK = Path(__file__).with_suffix(".tsv")

_UNASKED_WEIGHT = 0.3  # against an example, for each of its words that the request lacks
_UNASKED_ACTION_WEIGHT = 1.2  # and more if it does something that the request does not ask for
_ACTIONS = "count delete create replace copy move rename extract compress change set sort add convert"
_VAGUE = "system only contents where name format configured available"  # never enough to bring an example in
_ASKS = re.compile(r"(?i)(show|print|list|display|count|what|which|who|how (much|many))\b")
_NAMED_PROGRAM = 3.0  # for an example of a program that the request names
_LEAST_FIT = 1.5
_ALSO_ENGLISH = ("file", "find", "last", "make", "time", "which", "who", "tree", "type", "history", "for", "id", "sort")


class Example(NamedTuple):
    request: str
    command: str


def nearest_examples(request: str, covered: Set[str] = frozenset()) -> Iterator[Example]:
    """The best first, then each that bears on a word that the ones before, or `covered`, left out."""
    bank = _bank()
    frequency = Counter(term for known in bank.values() for term in known)
    rarity = {term: math.log(1 + len(bank) / seen) for term, seen in frequency.items()}
    wanted, actions, vague = terms(request), terms(_ACTIONS), terms(_VAGUE)
    named = set(request.lower().split()).difference(_ALSO_ENGLISH)

    def weight(term: str) -> float:
        if term in wanted:
            return 0.5 if term in covered else 1
        return -_UNASKED_ACTION_WEIGHT if term in actions else -_UNASKED_WEIGHT

    def fit(example: Example) -> float:
        bonus = _NAMED_PROGRAM if example.command.split()[0] in named else 0
        return bonus + sum(weight(term) * rarity[term] for term in bank[example])

    while missing := {term for term in wanted - covered - vague if not term.startswith("_")}:
        best = max((example for example, known in bank.items() if known & missing), key=fit, default=None)
        if best is None or fit(best) < _LEAST_FIT:
            return
        yield best
        covered |= bank[best]


def same_example(request: str) -> Example | None:
    """One that differs from a question only in words that mean nothing, if neither has a name or a number."""
    wanted = terms(request)
    idle = terms("system") if len(wanted - terms("system")) > 1 else frozenset()  # "my id" is not the machine's
    if any(term.startswith("_") for term in wanted) or " and " in request or not _ASKS.match(request):
        return None
    return next((example for example, known in _bank().items() if known - idle == wanted - idle), None)


@cache
def _bank() -> dict[Example, frozenset[str]]:
    rows = (line.split("\t") for line in BANK.read_text(encoding="utf-8").splitlines() if "\t" in line)
    return {Example(wording, command): frozenset(known.split()) for wording, command, known in rows}
