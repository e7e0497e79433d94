"""Reads the rows of cures.txt and slips.txt: `PATTERN ~ COMPLAINT -> CURE: REASON`."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ROW = re.compile(r"(.+?)(?: ~ (.*))? -> (.*): (.*)")


class Row(NamedTuple):
    pattern: str
    complaint: str | None
    cure: str
    reason: str

    def said(self, output: str | None) -> dict[str, str] | None:
        """The complaint's named groups, or None if the output does not hold it."""
        if self.complaint is None:
            return {}
        found = None if output is None else re.search(self.complaint, output, re.MULTILINE)
        return found.groupdict("") if found else None


@cache
def rows_of(name: str) -> list[Row]:
    text = re.sub(r"\n +", " ", Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return [_read_row(line) for line in text.splitlines() if line and not line.startswith("#")]


def _read_row(line: str) -> Row:
    if not (row := _ROW.fullmatch(line)):
        raise ValueError(f"{line!r} is not of the form PATTERN ~ COMPLAINT -> CURE: REASON")
    return Row(*row.groups())
