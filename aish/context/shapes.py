"""What a data file looks like inside: its columns, keys, tables, fields or members. Bytes in, a Shape out.

Each format's module is imported when a file needs it, since every question loads this one.
"""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from aish.context.cleaning import decode

Kind = Literal["table", "records", "object", "database", "weblog", "log", "packed", "tar", "zip", "text", "binary"]
Row = Mapping[str, Any]

BYTES_READ = 256 * 1024
_MOST_MEMBERS = 40
_MOST_ROWS = 300
_NAME = re.compile(r"[^\W\d][\w .%()/-]{0,29}")  # a row of data seldom has only such cells
_USUAL_NAME = re.compile(r"(?i)(^|[_ ])(id|name|title|date|e?mail|type|status|key|description)$")
_DATUM = re.compile(r"[\d@]")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_WEB_LOG = re.compile(r'\S+ \S+ \S+ \[\S+ \S+\] "\S+ \S+ \S+" \d{3} ')
_WEB_FIELDS = ("ip", "", "", "time", "", "method", "url", "", "status", "bytes")
# What the values of a log's field look like, if it has no usual layout.
_LOG_FIELDS = {
    "time": r"\d{4}-\d\d-\d\d\S*",
    "ip": r"(\d+\.){3}\d+",
    "method": "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS",
    "url": r"/\S*",
    "status": r"[1-5]\d\d",
    "bytes": r"\d+",
    "ms": r"[\d.]+ms",
}
_TABLE = re.compile(r"""CREATE TABLE (?:IF NOT EXISTS )?["`\[]?(\w+)["`\]]? ?\(((?:[^()\0]|\([^()\0]*\))*)\)""")
_CONSTRAINTS = ("primary", "foreign", "unique", "check", "constraint")


@dataclass(frozen=True)
class Shape:
    """All but `lines` and `rows` is names, which any server may be told."""

    kind: Kind
    columns: tuple[str, ...] = ()  # or keys, or an archive's members. A field with no name is ""
    separator: str = ""
    array: str = ""  # where jq finds the records; "" if each has a line of its own
    tables: Mapping[str, "Shape"] = field(default_factory=dict)  # or the arrays of records inside an object
    lines: tuple[str, ...] = ()  # of its content, without a heading
    rows: tuple[Row, ...] = ()
    has_crlf: bool = False
    is_unsure: bool = False  # that the first row has names, and is not content

    def values(self, column: str) -> list[Any]:
        return [row.get(column) for row in self.rows]

    def is_numeric(self, column: str) -> bool:
        filled = [value for value in self.values(column)[:20] if value not in (None, "", "-")]
        return bool(filled) and all(_NUMBER.fullmatch(str(value)) for value in filled)


def shape_of(name: str, data: bytes) -> Shape:
    """`data` is the file's start."""
    if data.startswith(b"SQLite format 3\0"):
        return Shape("database", tables=dict(_tables(data)))
    if name.endswith(".zip"):
        return Shape("zip", tuple(_zip_members(data)))
    if re.search(r"\.(tar(\.\w+)?|tgz)$", name):
        return Shape("tar", tuple(_tar_members(_unpacked(data))))
    if name.endswith((".gz", ".bz2", ".xz")):
        return Shape("packed", lines=() if b"\0" in (data := _unpacked(data)) else _lines(decode(data)))
    if b"\0" in data:
        return Shape("binary")
    lines = _lines(text := decode(data))
    if lines and (fields := _WEB_FIELDS if _WEB_LOG.match(lines[0]) else _request_fields(lines[:20])):
        cells = (re.sub(r"(?<=\d)ms\b", "", line).split() for line in lines[:_MOST_ROWS])
        return Shape("weblog", fields, lines=lines, rows=tuple(dict(zip(fields, row, strict=False)) for row in cells))
    if text.lstrip().startswith(("{", "[")) and (shape := _json_shape(text)):
        return shape
    if name.endswith(".json") and len(data) >= BYTES_READ:  # cut off, and its lines say nothing of its records
        return Shape("binary")
    if name.endswith((".csv", ".tsv", ".psv")) and lines:
        import csv

        with suppress(csv.Error):
            return replace(_table_shape(lines), has_crlf="\r\n" in text)
    return Shape("log" if re.search(r"log(\.\d+)?$", name) else "text", lines=lines)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line for line in text.splitlines() if line.strip())


def _request_fields(lines: Sequence[str]) -> tuple[str, ...]:
    """The names of a log's fields, if each line is a web request. "" stands for one that cannot be told."""
    names: list[str] = []
    for values in islice(zip(*map(str.split, lines), strict=False), _MOST_MEMBERS):
        fitting = (name for name, form in _LOG_FIELDS.items() if all(re.fullmatch(form, it) for it in values))
        # Any number would pass for a size, so only one that follows the status does.
        names.append(next((it for it in fitting if it not in names and (it != "bytes" or "status" in names[-1:])), ""))
    return tuple(names) if {"url", "status"} <= set(names) and {"ip", "method"} & set(names) else ()


def _table_shape(lines: tuple[str, ...]) -> Shape:
    import csv

    separator = max(",;\t|", key=lines[0].count)
    names, *rows = ([cell.strip() for cell in row] for row in csv.reader(lines[:_MOST_ROWS], delimiter=separator))
    if not all(map(_NAME.fullmatch, names)):
        return Shape("text", lines=lines)
    is_unsure = not _is_a_heading(names, rows[:20])
    cells = tuple(dict(zip(names, row, strict=False)) for row in rows)
    return Shape("table", tuple(names), separator, lines=lines[1:], rows=cells, is_unsure=is_unsure)


def _is_a_heading(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    for number, name in enumerate(names):
        cells = [row[number] for row in rows if row[number:] and row[number]]
        if _USUAL_NAME.search(name) or (cells and not _DATUM.search(name) and all(map(_DATUM.search, cells))):
            return True
    return False


def _json_shape(text: str) -> Shape | None:
    start = text.lstrip()
    is_array = start.startswith("[")
    values = list(islice(_json_values(start[is_array:]), _MOST_ROWS))
    if not values or not isinstance(values[0], dict):
        return None
    if is_array or len(values) > 1:
        return _records(values, "." * is_array)
    leaves = dict(_leaves(values[0], ""))
    arrays = {key: value for key, value in leaves.items() if isinstance(value, list) and value}
    tables = {key: _records(value, f".{key}") for key, value in arrays.items() if isinstance(value[0], dict)}
    return Shape("object", tuple(leaves), tables=tables, rows=(leaves,))


def _json_values(text: str) -> Iterator[Any]:
    """Those that follow one another, up to where the text was cut off."""
    decoder, gap, end = json.JSONDecoder(), re.compile(r"[\s,]*"), 0
    with suppress(ValueError, RecursionError):
        while found := gap.match(text, end):
            value, end = decoder.raw_decode(text, found.end())
            yield value


def _records(values: Sequence[Any], array: str) -> Shape:
    records = [value for value in values[:_MOST_ROWS] if isinstance(value, dict)]
    rows = tuple(dict(_leaves(record, "")) for record in records)
    lines = tuple(json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in records)
    return Shape("records", tuple({key: None for row in rows for key in row}), array=array, lines=lines, rows=rows)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each with its path as jq writes it, without the first dot."""
    is_plain = isinstance(value, dict) and value and all(key.isidentifier() for key in value) and path.count(".") < 3
    if is_plain or not path:
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}") if key.isidentifier() else ()
    else:
        yield path[1:], value


def _tables(data: bytes) -> Iterator[tuple[str, Shape]]:
    """SQLite keeps each table's CREATE statement as text, near the start of the file."""
    for name, body in _TABLE.findall(data.decode("latin-1")):
        firsts = re.findall(r"""(?:^|,)\s*["`\[]?(\w+)""", re.sub(r"--.*|\([^()]*\)", "", body))
        if not name.startswith("sqlite_"):
            table = Shape("table", tuple(word for word in firsts if word.lower() not in _CONSTRAINTS))
            yield name, replace(table, rows=tuple(_sqlite_rows(data, name)))


def _sqlite_rows(data: bytes, table: str) -> Iterator[Row]:
    """Those that lie in the file's start. It is opened as a copy in memory, so nothing is locked or changed."""
    import sqlite3

    with suppress(sqlite3.Error, AttributeError), closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data[:18] + b"\1\1" + data[20:])  # those two bytes would ask for a write-ahead log
        database.set_progress_handler(lambda: 1, 100_000)  # a view by that name might never end
        database.execute("PRAGMA writable_schema = ON")  # with it, SQLite reads a file that is cut off
        cursor = database.execute(f'SELECT * FROM "{table}" LIMIT {_MOST_ROWS}')
        for row in cursor:
            yield dict(zip((column[0] for column in cursor.description), row, strict=True))


def _zip_members(data: bytes) -> list[str]:
    """None if the file is so large that its end was not read."""
    import zipfile

    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return [name for name in zipfile.ZipFile(io.BytesIO(data)).namelist() if not name.endswith("/")][:_MOST_MEMBERS]
    return []


def _unpacked(data: bytes) -> bytes:
    """With a limit, since a little may unpack to very much."""
    import bz2
    import lzma
    import zlib

    unpackers: dict[bytes, Any] = {
        b"\x1f\x8b": zlib.decompressobj(31),
        b"BZ": bz2.BZ2Decompressor(),
        b"\xfd7": lzma.LZMADecompressor(),
    }
    with suppress(KeyError, zlib.error, lzma.LZMAError, OSError):
        return bytes(unpackers[data[:2]].decompress(data, 4 * BYTES_READ))
    return data


def _tar_members(data: bytes) -> list[str]:
    import tarfile

    names: list[str] = []
    with suppress(tarfile.TarError, EOFError, OSError, ValueError):
        for member in tarfile.open(fileobj=io.BytesIO(data), mode="r|"):  # noqa: SIM115
            names += [member.name] * member.isfile()
    return names[:_MOST_MEMBERS]
