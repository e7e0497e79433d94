"""The one name that a mistyped word was meant to be."""

import re
from collections.abc import Iterable

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, column + row / 2) for row, keys in enumerate(_KEY_ROWS) for column, key in enumerate(keys)}
_ALIKE = ("aeiouy", "-_. ", "sz", "ck", "cs")
_SYNONYMS = (
    "name title label",
    "date day time timestamp ts at created created_at",
    "price cost amount total",
    "quantity qty count stock",
    "status state",
    "message msg text body summary description",
    "type kind category",
    "level severity",
    "city town place location",
    "email mail address",
    "user username login owner author who",
)
_LONG = 8  # a word of this length is still known after two slips


def nearest(word: str, names: Iterable[str]) -> str | None:
    """None if `word` is among the names, if none is near, or if two are as near as each other."""
    if word in (names := set(names)):
        return None
    ranked = sorted((rank, name) for name in names if (rank := _distance(word, name)) is not None)
    return ranked[0][1] if ranked and (len(ranked) == 1 or ranked[0][0] < ranked[1][0]) else None


def meant_by(word: str, names: Iterable[str]) -> str | None:
    """The one name that is `word`, a near miss of it, a longer or shorter form, or another word for the same."""
    if word in (names := set(names)):
        return word
    if near := nearest(word, names):
        return near
    own = _parts(word)
    synonyms = {each for group in _SYNONYMS if word.lower() in group.split() for each in group.split()}
    for found in (
        [name for name in names if own and own <= _parts(name)],
        [name for name in names if _is_short_for(word, name) or _is_short_for(name, word)],
        [name for name in names if name.lower() in synonyms],
    ):
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _parts(name: str) -> set[str]:
    return {part.lower() for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[\d.]+", name)}


def _is_short_for(short: str, long: str) -> bool:
    is_piece = long.lower().startswith(short.lower()) or long.lower().endswith(short.lower())
    return len(short) > 3 and is_piece and not re.search(r"\d", long) and long.lower() != f"un{short.lower()}"


def is_swap(word: str, name: str) -> bool:
    """Whether they differ only in case, or in the order of two neighbouring letters."""
    return _distance(word, name) in (0, 1)


def _distance(word: str, name: str) -> int | None:
    """0 for a change of case, 1 for a swap, 2 for another slip, 3 for two slips, and None for a different word."""
    word, name = word.lower(), name.lower()
    word, name = (re.sub(r"(?<![\d.])0+(?=\d)", "", text) for text in (word, name))  # part3 is part03
    if abs(len(word) - len(name)) > 2 or re.findall(r"\d+", word) != re.findall(r"\d+", name):
        return None  # report-2023 is no misspelling of report-2024
    if word == name:
        return 0
    once = _corrections(word, name)
    if name in once:
        return 1 if sorted(word) == sorted(name) else 2 if max(len(word), len(name)) > 2 else None
    # Two letters at the start make another word, as with install and uninstall.
    may_have_two = min(len(word), len(name)) >= _LONG and word[0] == name[0] and not word.startswith(name)
    return 3 if may_have_two and any(name in _corrections(each, name) for each in once) else None


def _corrections(word: str, name: str) -> list[str]:
    """What `word` becomes if the first place where it differs from `name` is put down to a slip."""
    at = next((index for index, letter in enumerate(word) if letter != name[index : index + 1]), len(word))
    start, rest, right = word[:at], word[at:], name[at : at + 1]
    ways = [start + right + rest, start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]]
    return [*ways, start + right + rest[1:]] if rest and right and _are_confused(rest[0], right) else ways


def _are_confused(one: str, other: str) -> bool:
    if one in _KEYS and other in _KEYS and all(abs(a - b) <= 1 for a, b in zip(_KEYS[one], _KEYS[other], strict=True)):
        return True
    return any(one in group and other in group for group in _ALIKE)
