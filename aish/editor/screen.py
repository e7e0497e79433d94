"""Lays text out in rows, and brings the terminal from the rows that it shows to new ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from aish.editor.prompt import Lead, width_of

# Erases from the left edge down. It erases the first row by itself, and the rest from the second column, because tmux
# takes an erase from the top left corner for `clear`, and would copy the old prompt into its scrollback.
ERASE_DOWN = "\x1b[K\x1b[C\x1b[J\r"
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]")
_OF_DISPUTED_WIDTH = re.compile("[\u200d\ufe0f\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]")  # parts of emoji

Cell = tuple[str, str]  # the parameters of a colour, and a character with its accents
Place = tuple[int, int]  # a row, and how many of its cells come before


@dataclass
class Row:
    lead: Lead = field(default_factory=Lead)
    cells: list[Cell] = field(default_factory=list)
    wraps: bool = False
    label: Cell = ("", "")  # at the right edge, or in front of the prompt's right part

    @property
    def end(self) -> int:
        return self.lead.column + width_of_cells(self.cells)


def width_of_cells(cells: Iterable[Cell]) -> int:
    return sum(width_of(character) for _, text in cells for character in text)


def spelled(text: str) -> str:
    """With control characters as readline shows them."""
    return _UNPRINTABLE.sub(
        lambda it: f"^{chr(ord(it[0]) ^ 64)}" if it[0] < "\x80" else f"\\{ord(it[0]) & 255:o}", text
    )


def lay_out(characters: Iterable[Cell], cursor: int, leads: Sequence[Lead], columns: int) -> tuple[list[Row], Place]:
    """`leads` has one for each row of the text."""
    later_leads = iter(leads)
    rows, place = [Row(next(later_leads))], None
    x = rows[0].lead.column
    for at, (style, character) in enumerate(characters):
        shown = (
            " " * (8 - x % 8) if character == "\t" else character if " " <= character < "\x7f" else spelled(character)
        )
        if width_of(shown[0]) == 2 and x == columns - 1 > 0:
            rows[-1].cells.append(("", " "))
            rows[-1].wraps, x = True, 0
            rows.append(Row())
        if at == cursor:
            place = len(rows) - 1, len(rows[-1].cells)
        if character == "\n":
            rows.append(Row(next(later_leads, Lead())))
            x = rows[-1].lead.column
            continue
        for each in shown:
            cells = rows[-1].cells or (rows[-2].cells if len(rows) > 1 and rows[-2].wraps else [])
            if cells and not width_of(each):
                cells[-1] = cells[-1][0], cells[-1][1] + each
                continue
            rows[-1].cells.append((style, each))
            if (x := x + width_of(each)) >= columns:
                rows[-1].wraps, x = True, 0
                rows.append(Row())
    return rows, place or (len(rows) - 1, len(rows[-1].cells))


class Screen:
    """Each method adds to `output`. Long rows are left to the terminal to wrap, so that they can be copied whole."""

    def __init__(self) -> None:
        self.output = ""
        self.pen = ""  # the colours of plain text
        self.rows: list[Row] = []
        self.y = 0  # the cursor's row
        self._cursor: Place | None = None

    def start(self, lead: Lead, text: str) -> None:
        """Writes `text` at the left edge, which draws that lead."""
        self.output += text
        self.rows, self.y, self._cursor = [Row(lead)], 0, (0, 0)

    def erase(self, rows_above: int = 0) -> None:
        if self.rows:
            self._go_to_row(-self.rows[0].lead.rows - rows_above)
            self.output += "\x1b[0m" + ERASE_DOWN
        self.rows = []

    def paint(self, rows: list[Row], cursor: Place, columns: int) -> None:
        if not self.rows or rows[0].lead != self.rows[0].lead:
            self.erase()
            self.start(rows[0].lead, rows[0].lead.text)
        has_wrapped = False
        for y, row in enumerate(rows):
            old = self.rows[y] if y < len(self.rows) and not has_wrapped else None
            if row == old:
                continue
            same = 0
            if old and old.lead == row.lead:
                pairs = zip(old.cells, row.cells, strict=False)
                same = next((at for at, (a, b) in enumerate(pairs) if a != b), min(len(old.cells), len(row.cells)))
                if old.label[1] and row.lead.right_part < columns:
                    self._go_to_row(y)
                    self.output += _to_label(old, columns) + f"\x1b[{len(old.label[1])}X"
                self._go(row, (y, same))
            elif not has_wrapped:
                self._go_to_row(y)
                self.output += "\x1b[K" + row.lead.text
            self.output += self._drawn(row.cells[same:])
            if has_wrapped := row.wraps:
                self.output += " \r"
                self.y += 1
            else:
                self._finish(row, old, columns)
            self._cursor = None if row.wraps or row.label[1] else (y, len(row.cells))
        if len(self.rows) > len(rows):
            self._go_to_row(len(rows))
            self.output += ERASE_DOWN
        self.rows = rows
        self._go(rows[cursor[0]], cursor)

    def leave(self) -> None:
        """Goes on below the rows."""
        self._go_to_row(len(self.rows) - (len(self.rows) > 1 and self.rows[-2].wraps and not self.rows[-1].cells))
        self.rows = []

    def _finish(self, row: Row, old: Row | None, columns: int) -> None:
        if row.lead.right_part >= columns:
            self.output += "\x1b[K"
        elif old and old.end > row.end:  # no more than that, or the prompt's right part would go
            self.output += f"\x1b[{old.end - row.end}X"
        if row.label[1]:
            self.output += _to_label(row, columns) + self._drawn([row.label])

    def _go_to_row(self, y: int) -> None:
        self.output += "\r" + ("\n" * (y - self.y) if y >= self.y else f"\x1b[{self.y - y}A")
        self.y, self._cursor = y, None

    def _go(self, row: Row, place: Place) -> None:
        if place != self._cursor:
            self._go_to_row(place[0])
            lead, cells = row.lead, row.cells[: place[1]]
            # Terminals disagree on how wide emoji are, so the only sure way past one is to write it again.
            is_repeatable = not lead.rows and "\x1b[K" not in lead.text and row.end < lead.right_part
            if is_repeatable and _OF_DISPUTED_WIDTH.search(lead.text):
                self.output += lead.text + self._drawn(cells)
            elif any(_OF_DISPUTED_WIDTH.search(text) for _, text in cells):
                self.output += _forward(lead.column) + self._drawn(cells)
            else:
                self.output += _forward(lead.column + width_of_cells(cells))
            self._cursor = place

    def _drawn(self, cells: list[Cell]) -> str:
        runs = ((style, "".join(text for _, text in run)) for style, run in groupby(cells, lambda cell: cell[0]))
        return "".join(f"\x1b[{style}m{text}\x1b[0m{self.pen}" if style else text for style, text in runs)


def _to_label(row: Row, columns: int) -> str:
    """The last column stays empty, so that the terminal does not wrap."""
    return f"\x1b[{min(row.lead.right_part, columns) - len(row.label[1])}G"


def _forward(columns: int) -> str:
    return f"\x1b[{columns}C" if columns else ""
