"""Mends a query for sqlite3. It is compiled against empty tables in memory, and SQLite's objections are met in turn."""

import re
import sqlite3
from collections.abc import AsyncIterator, Mapping
from contextlib import closing

from aish.context.shapes import Shape
from aish.mending.contents import shape_at
from aish.mending.paths import all_paths
from aish.mending.spelling import meant_by, nearest
from aish.mending.suspect import Aim, Edit, Suspect
from aish.syntax.values import Word

_KEYWORDS = "select from where order group having limit distinct join like between values update delete insert desc"
_FUNCTIONS = "count sum avg min max length lower upper round substr strftime coalesce"
_BARE_VALUE = re.compile(r"(?i)'[^']*'|(?:[=<>]|\blike\b) *([^\s'\"();,=<>]+)(?![^\s);,])")
_MOST_FAULTS = 4
_MOST_DATABASES = 20


async def mend_query(suspect: Suspect) -> AsyncIterator[Edit]:
    if suspect.invocation.program != "sqlite3" or len(suspect.invocation.operands) != 2:
        return
    file, word = suspect.invocation.operands
    tables = (await shape_at(suspect, file)).tables
    if not tables and (missing := re.search(r"no such table: (\w+)", suspect.output or "")):
        # sqlite3 has made an empty database of the wrong name, so that the name seems right.
        paths = [path for path in await all_paths(suspect) if re.search(r"\.(db|sqlite3?)$", path)][:_MOST_DATABASES]
        real = [path for path in paths if missing[1] in (await shape_at(suspect, Word.of(path))).tables]
        if len(real) == 1:
            yield suspect.respell(file, real[0], f"{missing[1]} is in {real[0]}", "renamed")
    if not (query := word.literal) or not tables:
        return
    objections: list[str] = []
    while (objection := _objection(query, tables)) and len(objections) < _MOST_FAULTS:
        objections.append(objection)
        if not (query := _mended(query, objection, tables)):
            return
    # The copy lacks views and a large file's later tables, so the real SQLite must have objected as well.
    if objections and not objection and objections[0] in (suspect.output or objections[0]):
        is_requoted = query.replace("'", "") == word.text.replace("'", "")
        is_open_ended = re.search(r"(?i)[<>]|!=|\bnot\b", query)  # all rows differ from a misspelt column's name
        aim: Aim = "same" if is_requoted and not is_open_ended else "renamed"
        yield suspect.respell(word, query, "; ".join(objections), aim)


def _objection(query: str, tables: Mapping[str, Shape]) -> str | None:
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            for name, table in tables.items():
                columns = ", ".join(f'"{column}"' for column in table.columns)
                database.execute(f'CREATE TABLE "{name}" ({columns})')
            # A pragma takes effect as it is compiled, even under EXPLAIN.
            database.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action == sqlite3.SQLITE_PRAGMA))
            database.execute(f"EXPLAIN {query}")
        except (sqlite3.Error, ValueError) as error:
            return str(error)
    return None


def _mended(query: str, objection: str, tables: Mapping[str, Shape]) -> str | None:
    if not (found := re.match(r'no such (\w+): (?:\w+\.)?(\w+)$|(?:near|unrecognized token:) "(.+)"', objection)):
        return None
    kind, wrong = found[1], found[2] or found[3]
    words = re.findall(r"\w+", re.sub(r"'[^']*'", "", query))
    columns = [column for name in tables if name.lower() in map(str.lower, words) for column in tables[name].columns]
    for value in _BARE_VALUE.finditer(query):
        is_blamed = kind != "table" and wrong in (value[1] or "") and value[1] not in columns
        if is_blamed and not nearest(wrong, columns):
            return f"{query[: value.start(1)]}'{value[1]}'{query[value.end(1) :]}"
    if kind:
        meant = meant_by(wrong, {"table": [*tables], "column": columns}.get(kind, _FUNCTIONS.split()))
    else:  # a misspelt keyword may pass for an alias, and then the next word is blamed
        suspects = [wrong, words[words.index(wrong) - 1]] if wrong in words else []
        slips = ((word, nearest(word.lower(), _KEYWORDS.split())) for word in suspects if word not in columns)
        wrong, meant = next((slip for slip in slips if slip[1]), (wrong, None))
    return meant and re.sub(rf"('[^']*')|\b{re.escape(wrong)}\b", lambda each: each[1] or meant, query)
