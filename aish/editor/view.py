"""How the line looks: the prompt, the colours, the suggestion, the label and the menu."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from aish.editor.highlight import MAX_HIGHLIGHTED_CHARS
from aish.editor.prompt import Lead, measure, pen_after, split_prompt, without_marks
from aish.editor.screen import Cell, Row, Screen, lay_out, spelled, width_of_cells
from aish.executor.terminal import Terminal

_COLOURS = {
    "command": "1",
    "missing": "31",
    "keyword": "34",
    "string": "32",
    "variable": "36",
    "comment": "90",
    "suggestion": "90",
    "quiet": "90",
    "to-model": "35",
    "to-unsure": "33",
    "chosen": "7",
}
_NO_COLOURS = {"suggestion": "4", "chosen": "7"}  # a suggestion must still differ from what was typed
_SHOWN_AROUND_CURSOR = 600
_WRAPPING_AND_CURSOR = "\x1b[?7h\x1b[?25h"  # a program that was killed may have left them off

Styled = tuple[str, str]  # one of the names above or the parameters of a colour, and text


@dataclass
class Picture:
    text: str
    cursor: int
    styles: Sequence[str] = ()  # one for each character; the last holds for the rest
    message: str | None = None  # in the place of the prompt's last row
    mode: str = ""  # in front of that row
    continuations: Sequence[str] = ()  # the prompts of the later rows
    suggestion: str = ""
    label: Styled = ("", "")
    menu: list[list[Styled]] = field(default_factory=list)


class LineView:
    def __init__(self, terminal: Terminal, *, colour: bool) -> None:
        self._terminal = terminal
        self._colours, self._has_colour = _COLOURS if colour else _NO_COLOURS, colour
        self._screen = Screen()
        self._above = self._prefix = self._last = ""
        self._rows_above = 0
        self._is_erased = False

    def begin(self, prompt: str, *, prefix: str = "", mode: str = "", only_last_row: bool = False) -> None:
        """At the left edge. The prompt goes out with its marks this once."""
        columns = self._terminal.size()[1]
        above, self._last = split_prompt(prompt, columns)
        self._above, self._prefix = (prefix + above, "") if above else ("", prefix)
        shown = "" if only_last_row else self._above
        self._rows_above, self._is_erased = max(0, measure(shown, columns).rows), False
        self._screen.pen = pen_after(prefix + prompt)
        last = measure(self._prefix + _drawable(mode) + self._last, columns).text
        self._screen.start(self._lead(Picture("", 0, mode=mode), columns), _WRAPPING_AND_CURSOR + shown + last)

    def send(self, text: str) -> None:
        """With the next drawing."""
        self._screen.output += text

    def draw(self, picture: Picture) -> None:
        height, columns = self._terminal.size()
        rows, (y, x) = self._rows(picture, columns)
        style, label = picture.label
        if label and len(label) < columns:
            if rows[-1].end + len(label) + 3 > min(rows[-1].lead.right_part, columns):
                rows.append(Row())
            rows[-1].label = self._colours.get(style, ""), label
        for entry in picture.menu:
            row = lay_out(self._cells(entry), 0, [Lead()], columns)[0][0]
            rows.append(Row(cells=row.cells[: -1 if row.wraps else None]))
        if len(rows) + rows[0].lead.rows > height:  # the terminal cannot take the cursor above its first row
            room = max(1, height - 1 - rows[0].lead.rows)
            top = min(y, max(0, min(y - room // 2, len(rows) - room)))
            rows, y = rows[top : top + room], y - top
            rows += [Row()] * rows[-1].wraps
        self._screen.paint(rows, (y, x), columns)
        self._flush()

    def finish(self, picture: Picture, then: str = "") -> None:
        """Leaves the line on the screen, and whole in the scrollback."""
        columns, screen = self._terminal.size()[1], self._screen
        if len(picture.text) > MAX_HIGHLIGHTED_CHARS:
            self._restore_above()
            screen.erase()
            self.send(self._lead(picture, columns).text + spelled(picture.text).replace("\n", "\r\n") + "\r\n")
        else:
            # The label stands close by, where a narrower window will not wrap it.
            rows, _ = self._rows(picture, columns, [("", "    "), picture.label] if picture.label[1] else [])
            screen.paint(rows, (len(rows) - 1, len(rows[-1].cells)), columns)
            screen.leave()
        self.send(then)
        self._flush()

    def erase(self, *, whole: bool = False, then: str = "") -> None:
        """Until the next drawing. Without `whole`, the prompt's upper rows stay."""
        is_in_reach = self._rows_above + len(self._screen.rows) < self._terminal.size()[0]
        if whole and self._screen.rows and is_in_reach:
            self._is_erased = True
        self._screen.erase(self._rows_above * self._is_erased)
        self.send(then)
        self._flush()

    def resize(self, picture: Picture) -> None:
        """Some terminals wrap the rows anew and some do not, so only those are erased that are ours either way."""
        columns = self._terminal.size()[1]
        rows, (y, _) = self._rows(picture, columns)
        if screen_rows := self._screen.rows:
            self._screen.y = min(self._screen.y, y + rows[0].lead.rows - screen_rows[0].lead.rows)
        self._screen.erase()
        self.draw(picture)

    def _restore_above(self) -> None:
        if self._is_erased:
            self.send(without_marks(self._above))
            self._rows_above, self._is_erased = max(0, measure(self._above, self._terminal.size()[1]).rows), False

    def _lead(self, picture: Picture, columns: int) -> Lead:
        if picture.message is not None:
            return measure(spelled(picture.message).replace("\n", "^J"), columns)
        return measure(without_marks(self._prefix + _drawable(picture.mode) + self._last), columns)

    def _rows(self, picture: Picture, columns: int, end: Sequence[Styled] = ()) -> tuple[list[Row], tuple[int, int]]:
        self._restore_above()
        text, cursor, styles = picture.text, picture.cursor, picture.styles or [""]
        leads = [self._lead(picture, columns)]
        if len(text) > MAX_HIGHLIGHTED_CHARS:  # drawing all of it would take seconds a key
            start, stop = max(0, cursor - _SHOWN_AROUND_CURSOR), min(len(text), cursor + _SHOWN_AROUND_CURSOR)
            before = _omission(start)
            pieces = [("quiet", before), (styles[-1], text[start:stop]), ("quiet", _omission(len(text) - stop))]
            cursor += len(before) - start
        else:
            pieces = [(styles[min(at, len(styles) - 1)], character) for at, character in enumerate(text)]
            later = (measure(_drawable(prompt).rpartition("\n")[2], columns) for prompt in picture.continuations)
            leads += [Lead() if lead.rows else lead for lead in later]
        room = leads[0].right_part - leads[0].column - width_of_cells(pieces) - len(picture.label[1]) - 3
        suggestion = picture.suggestion[: min(max(0, room), MAX_HIGHLIGHTED_CHARS)]
        return lay_out(self._cells([*pieces, ("suggestion", suggestion), *end]), cursor, leads, columns)

    def _cells(self, pieces: Sequence[Styled]) -> list[Cell]:
        painted = (
            (self._colours.get(style, style * (style[:1].isdigit() and self._has_colour)), text)
            for style, text in pieces
        )
        return [(colour, character) for colour, text in painted for character in text]

    def _flush(self) -> None:
        output, self._screen.output = self._screen.output, ""
        self._terminal.write(os.fsencode(output))


def _drawable(prompt: str) -> str:
    return prompt.replace("\1", "").replace("\2", "")


def _omission(count: int) -> str:
    return f"[{count:,} more characters]" if count else ""
