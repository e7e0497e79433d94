"""For a file or folder that a request means: what the model is told of it, and the slots for recipes. It is pure."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from aish.context.cleaning import GLIMPSE
from aish.context.contents import glimpse, text_slots, without_secrets
from aish.context.links import named_among, said_as
from aish.context.queries import column_words, conditions_in, query_slots
from aish.context.recipes import Thing
from aish.context.searches import search_slots
from aish.context.shapes import Shape
from aish.context.wording import Slot, stems_of, words_of

_MOST_NAMES = 12
_GLIMPSE_CHARACTERS = 110
_EDITS = re.compile(r"(?i)(please )?(change|set|replace|update|bump|switch|turn|use|raise|lower|increase|[ed]\w+able) ")
_SQL_WORDS = ("order", "group", "index", "transaction", "values", "references", "check", "table")
_RUNNERS = {".py": "python3", ".sh": "bash", ".js": "node"}
_UNPACKERS = {".gz": ("z", "gzip"), ".xz": ("xz", "xz"), ".bz2": ("bz", "bzip2")}  # first, how its cat and grep start

Told = tuple[list[str], list[Thing]]


def file_things(
    request: str, path: str, shape: Shape, words: frozenset[str], stated: Mapping[str, Slot], *, is_private: bool
) -> Told:
    """`words` are those of the request that name it. Of a private file, no line is shown."""
    if is_private and shape.kind == "table":  # its heading may be its first secret
        shape = Shape("text")
    wanted, slots = stems_of(request), {"file": Slot(path), "base": Slot(shlex.quote(os.path.basename(path)))}
    slots |= zip(("z", "unpacker"), map(Slot, _UNPACKERS.get(os.path.splitext(path)[1], ())), strict=False)
    if new := stated.get("new") or stated.get("fresh"):  # a new name alone leaves the file in its folder
        slots["beside"] = new._replace(
            text=shlex.quote(os.path.join(os.path.dirname(path) * ("/" not in new.text), new.text))
        )
    plurals = [
        word
        for word in re.findall(r"(?<! in )(?<! of )(?<! from )\b[a-z]+s\b(?! folder)", request)
        if stems_of(word) <= words
    ]
    if all(word in os.path.basename(path).lower() for word in plurals):  # "the old logs" are not old.log
        slots["sole"] = slots["file"]
    if runner := _RUNNERS.get(os.path.splitext(path)[1]):
        slots["runner"] = Slot(runner)
    slots |= text_slots(request, shape.lines, words, stated)
    things, told, lines = [Thing("file", slots, words)], "", shape.lines
    heading = shape.separator.join(shape.columns) if shape.kind == "table" else ""
    if shape.kind in ("tar", "zip"):
        shares = {name: said_as(words_of(name) | stems_of(name), wanted - words) for name in shape.columns}
        members = sorted(shares, key=lambda name: -len(shares[name]))
        if members and shares[members[0]]:
            slots["member"] = Slot(members[0], shares[members[0]])
        told = f"holds {listed(members, 4)}" if members else ""
    elif shape.kind == "database":
        tables = _tables_meant(request, shape)
        listing = (f"{name}({', '.join(shape.tables[name].columns[:_MOST_NAMES])})" for name in tables)
        told = f"is SQLite: {'; '.join(listing)}".removesuffix(": ")
        for name in tables[:1]:
            own = words | (stems_of(name) & wanted)
            slots |= query_slots(request, shape.tables[name], own, stated)
            slots["table"] = Slot(
                f"[{name}]" if name.lower() in _SQL_WORDS else name,
                own - words,
                is_guess=len(tables) > 1 and own == words,
            )
            heading = "|".join(shape.tables[name].columns)
            lines = tuple("|".join(map(str, row.values())) for row in shape.tables[name].rows[:50])
    elif shape.kind == "object":
        slots |= _key_slots(shape, wanted - words, stated)
        told = f"has the keys {_keys(shape, wanted)}"
        for name in _tables_meant(request, shape)[:1]:
            table, own = shape.tables[name], words | (stems_of(name) & wanted)
            things.append(Thing("records", slots | query_slots(request, table, own, stated), own))
            told += f"; .{name}[] has {_keys(table, wanted)}"
    elif shape.kind == "records":
        slots |= query_slots(request, shape, words, stated)
        slots |= {"array": slots["file"]} if shape.array else {}
        told = f"{'is an array with' if shape.array else 'has on each line'} the keys {_keys(shape, wanted)}"
    elif shape.columns:
        slots |= query_slots(request, shape, words, stated)
        fields = [f"${number} {name}" for number, name in enumerate(shape.columns, 1) if name][: 2 * _MOST_NAMES]
        if shape.separator == "\t" and "," not in "".join(lines):
            slots["tabs"] = Slot("tabs")
        if shape.is_unsure:  # then a recipe names only those columns that the request did
            slots = {name: slot for name, slot in slots.items() if slot.words or slot.text not in shape.columns}
        told = f"has {'a header and ' * (shape.kind == 'table')}the columns {', '.join(fields)}"
    things.insert(0, Thing(shape.kind, slots, words))
    has_layout = shape.kind != "text" or path.endswith((".txt", ".lst", ".list")) or "." not in path
    is_edit = shape.kind == "text" and bool(_EDITS.match(request))
    lines = () if is_private or shape.kind == "weblog" else lines
    shown = glimpse(lines, words_of(request) - words_of(path), shows_layout=has_layout, is_edit=is_edit)
    shown = without_secrets(shown, [heading, *lines])
    notes = [f"{_quoted(path)} {told}" if told else f"File: {_quoted(path)}"]
    if shape.is_unsure:
        notes = [f"File: {_quoted(path)}", GLIMPSE + notes[0]]
    notes *= bool(told or shown or path not in request.split())
    return notes + [GLIMPSE + line[:_GLIMPSE_CHARACTERS] for line in shown], things


def folder_things(
    request: str,
    folders: Mapping[str, frozenset[str]],
    texts: Mapping[str, Sequence[str]],
    paths: Sequence[str],
    stated: Mapping[str, Slot],
    taken: frozenset[str],
) -> Told:
    """For each folder, the words of the request that name it and lines of its files. `taken` name one file."""
    notes, things = [], []
    for path, words in folders.items():
        nearest = [it[len(path) :] for it in paths if re.fullmatch(rf"{re.escape(path)}[^/]+/?", it)]
        if nearest or path.rstrip("/") not in request:
            notes.append(f"{_quoted(path)} is a folder" + f": {listed(nearest, 4)}" * bool(nearest))
        folder = Slot(path.rstrip("/"), words | stems_of("folder"))
        slots = {"folder": folder, "base": Slot(shlex.quote(os.path.basename(folder.text)))}
        if word := text_slots(request, texts[path], frozenset().union(*folders.values(), taken), stated).get("word"):
            slots["word"] = word
        if re.fullmatch(r"\.?(te?mp|cache|scratch|trash)", os.path.basename(folder.text)):
            slots["scratch"] = folder
        for other in [other for other in folders if other != path][-1:]:
            slots["second"] = Slot(other.rstrip("/"), folders[other])
        endings = Counter(found[1] for name in nearest if (found := re.search(r"\w\.(\w+)$", name)))
        for ending in [*named_among(stems_of(request), endings), *(name for name, _ in endings.most_common(1))][:1]:
            slots["ending"] = Slot(ending, stems_of(ending), is_guess=len(endings) > 1 and ending not in request)
        things.append(Thing("folder", slots, words))
        if search := search_slots(request, folder, paths, stated):
            things.append(Thing("files", search))
    if not (folders or taken) and (search := search_slots(request, Slot("."), paths, stated)):
        things.append(Thing("files", search))
    return notes, things


def listed(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    return " ".join([*map(_quoted, names[:most]), *["…"] * (len(names) > most)])


def _tables_meant(request: str, shape: Shape) -> list[str]:
    """Those that it names. Failing that, the one whose columns or values it names, or else the first few."""
    wanted = stems_of(request)
    if named := named_among(wanted, shape.tables):
        order = [words_of(word) for word in request.split()]
        return sorted(named[:2], key=lambda name: next((n for n, it in enumerate(order) if it & words_of(name)), 0))
    shares = {
        name: sum(bool(column_words(column, wanted)) for column in table.columns)
        + len(conditions_in(request, table, frozenset(), {}))
        for name, table in shape.tables.items()
    }
    best = sorted(shares, key=lambda name: -shares[name])
    return best[:1] if best and shares[best[0]] else best[:4]


def _key_slots(shape: Shape, wanted: frozenset[str], stated: Mapping[str, Slot]) -> dict[str, Slot]:
    """`key` is the path that the request names, which may be a whole branch, and `value` what it is to be set to."""
    paths = dict.fromkeys(key.rsplit(".", cut)[0] for key in shape.columns for cut in range(key.count(".") + 1))
    to = stated.get("to") or stated.get("switch")
    shares = {path: said_as(stems_of(path), wanted - (to.words if to else frozenset())) for path in paths}
    best = min(paths, key=lambda path: (-len(shares[path]), len(stems_of(path))), default="")
    slots = {"key": Slot(best, shares[best])} if shares.get(best) else {}
    if slots and to and best in shape.columns:
        is_text = isinstance(shape.rows[0].get(best), str) or not re.fullmatch(r"-?[\d.]+|true|false|null", to.text)
        slots["value"] = to._replace(text=f'"{to.text}"' if is_text else to.text)
    return slots


def _keys(shape: Shape, wanted: frozenset[str]) -> str:
    keys = list(dict.fromkeys([*named_among(wanted, shape.columns), *shape.columns]))[:_MOST_NAMES]
    return " ".join(f".{key}" for key in keys)


def _quoted(path: str) -> str:
    return shlex.quote(path) if " " in path else path
