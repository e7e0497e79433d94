"""Tested commands, to be filled with a project's real names. recipes.tsv holds them, and describes its format."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aish.context.intent import orders_a_change
from aish.context.wording import FILLER, Slot, Wording, phrase_of, stems_of

_SLOT = re.compile(r"<(\w+)(?:=([^>]*))?>")
# These stand as words of their own. Any other is safe as it stands.
_QUOTED = frozenset(
    """file ascsv astsv another sole array scratch second folder member branch tag target stash name new fresh term word
    other old skip skipped into called""".split()  # noqa: SIM905
)
_ORDER = re.compile(
    r"(?i)(?:^\W*(?:(?:please|now|just|ok|okay|yes|(?:can|could) you|how (?:do i|to)|i (?:want|need) to|let'?s|"
    r"in \S+),? )*|(?:\b(?:and|then)|,) )(\w+(?:[ -]\w+){0,3})"
)
_ENDINGS = {
    "out.csv": r"\.(csv|txt)$",
    "table.csv": r"\.[ct]sv$",
    "out.tsv": r"\.(tsv|txt)$",
    "out.json": r"\.json$",
    "out.sql": r"\.(sql|dump|txt)$",
    "out.zip": r"\.zip$",
    "out.tar.gz": r"\.(tar(\.(gz|xz|bz2))?|tgz)$",
}
_TURNS_THE_SENSE = frozenset(phrase_of("not no nor or never except unless but without").split())
# A fit's score is the number of the request's words that it accounts for, a key word counting most, less these.
_KEY_BONUS = 0.3
_GUESS_COST = 0.6
_COLUMN_BONUS = 0.1  # whole rows would do, but a column was named


class Recipe(NamedTuple):
    kinds: tuple[str, ...]  # of the things that it is for
    mark: str  # "!" or "!!" if it changes something, and "!!" or "?" if it must account for every word
    wording: str
    command: str
    keys: tuple[tuple[str, ...], ...]  # the request must have one phrase of each
    extras: tuple[str, ...]  # phrases that it accounts for, if they are there


class Thing(NamedTuple):
    """A file, a branch or the like that the request may be about."""

    kind: str
    slots: Mapping[str, Slot]
    words: frozenset[str] = frozenset()  # of the request, that name it


class Fit(NamedTuple):
    score: float
    wording: str
    command: str
    is_exact: bool  # it accounts for every word of the request, and guesses nothing
    guesses: int
    changes: bool


@cache
def all_recipes() -> tuple[Recipe, ...]:
    recipes, kinds, synonyms = [], tuple[str, ...](), dict[str, list[str]]()

    def phrases(word: str) -> tuple[str, ...]:
        return tuple(phrase for each in word.split("|") for phrase in synonyms.get(each, [phrase_of(each)]) if phrase)

    text = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("recipes.tsv", "edits.tsv"))
    for line in text.splitlines():
        if line.startswith("= "):
            synonyms[line.split()[1]] = [phrase_of(word) for word in line.split()[1:]]
        elif line.startswith("["):
            kinds = (line[1:-1],) if line.startswith("[after ") else tuple(line[1:-1].split())
        elif "\t" in line:
            wording, command, extras = [*line.lstrip("!?").split("\t"), ""][:3]
            words = re.findall(r"[*\w|-]+", f"{_SLOT.sub('', wording)} {extras}")
            keys = tuple(phrases(word[1:]) for word in words if word.startswith("*"))
            others = tuple(phrase for word in words if not word.startswith("*") for phrase in phrases(word))
            shown = re.sub(r"\*([\w-]+)[\w|-]*", lambda key: key[1].replace("-", " "), wording)
            recipes.append(Recipe(kinds, line[: len(line) - len(line.lstrip("!?"))], shown, command, keys, others))
    return tuple(recipes)


def fitting_recipes(request: str, things: Sequence[Thing], stated: Mapping[str, Slot]) -> list[Fit]:
    """The best first. One that changes something needs its verb as an order in the request."""
    orders = [phrase_of(order) for order in _ORDER.findall(request) if not re.match(r"\w{3,}(ed|ing)\b", order)]
    orders += [phrase_of("should be")] * (" should be " in request)
    fits, wording = list[Fit](), Wording(request)
    for recipe in all_recipes():
        if all(found := [wording.found(phrases) for phrases in recipe.keys]) and (
            "!" not in recipe.mark
            or "<flag>" in recipe.command  # the verb is a column's name
            or any(f"{order} ".startswith(f"{verb} ") for order in orders for verb in recipe.keys[0])
        ):
            fits += _fits(recipe, found, wording, [thing for thing in things if thing.kind in recipe.kinds], stated)
    if orders_a_change(request):
        fits = [fit for fit in fits if fit.changes or fit.is_exact]
    return sorted(fits, key=lambda fit: (-round(fit.score, 2), not fit.is_exact))


def _fits(
    recipe: Recipe, keys: list[frozenset[str]], wording: Wording, things: Sequence[Thing], stated: Mapping[str, Slot]
) -> Iterator[Fit]:
    for thing in things:
        if (slots := slots_for(recipe, {**stated, **thing.slots})) is None:
            continue
        own = thing.words & stems_of(thing.slots["file"].text if "file" in thing.slots else "")
        if any(key <= own and not wording.repeats(key) for key in keys):
            continue  # the "log" of "the app log" asks for no `git log`
        named = thing.words.union(*(slot.words for slot in slots.values()))
        if not (keys or named):
            continue
        explained = named.union(*keys, wording.found(recipe.extras))
        rest, guesses = wording.rest(explained), sum(slot.is_guess for slot in slots.values())
        # What was left unread may narrow a search or turn it round, as in "the duplicates" or "no larger than".
        if "find" in slots and any(piece.stems & _TURNS_THE_SENSE for piece in rest):
            continue
        if recipe.mark in ("!!", "?") and (rest or guesses):
            continue
        score: float = len(wording.rest(frozenset())) - len(rest)
        score += 0 if guesses else sum(key <= FILLER for key in keys)
        if score < len(rest):
            continue
        # A word that is a name, as "total" may be a column's, is not also the key to what is done with it.
        names = thing.words.union(*(stems_of(slots[name].text) for name in slots.keys() & {"col", "num", "table"}))
        names = names.union(*(slots[name].words for name in slots.keys() & {"find", "commits"}))  # "the last hour"
        score += sum(-_KEY_BONUS if key <= names else _KEY_BONUS for key in keys) - _GUESS_COST * guesses
        score += _COLUMN_BONUS * ("cols" in slots)
        shown, command = filled(recipe.wording, slots, quotes=False), filled(recipe.command, slots)
        yield Fit(score, shown, command, not rest and not guesses, guesses, "!" in recipe.mark)


def slots_for(recipe: Recipe, known: Mapping[str, Slot]) -> dict[str, Slot] | None:
    """None if one is lacking that has no default."""
    slots = {}
    for name, default in _SLOT.findall(f"{recipe.command} {recipe.wording}"):
        if name not in slots:
            if name not in known and not default:
                return None
            if name == "new" and name in known and not re.search(_ENDINGS.get(default, ""), known[name].text):
                return None
            slots[name] = known.get(name) or Slot(default, is_guess=name != "count")
    return slots


def filled(text: str, slots: Mapping[str, Slot], *, quotes: bool = True) -> str:
    def value(slot: re.Match[str]) -> str:
        given = slots[slot[1]].text
        if not (quotes and slot[1] in _QUOTED):
            return given
        home, rest = ("~/", given[2:]) if given.startswith("~/") else ("./" * given.startswith("-"), given)
        return home + shlex.quote(rest) if rest else home

    return _SLOT.sub(value, text)
