"""The prompt that bash has expanded. It goes to the terminal as it is, so this only works out where it ends."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Window titles, marks, links and the like, which take no room. tmux passes one on that is wrapped in ESC P.
_STRING = r"\x1b[P_^k].*?\x1b\\|\x1b\].*?(?:\a|\x1b\\)"
_STRINGS = re.compile(_STRING, re.DOTALL)
_MARK = re.compile(r"\x1b\][16]33;.*?(?:\a|\x1b\\)", re.DOTALL)
_PIECE = re.compile(rf"{_STRING}|\x1b\[(?P<numbers>[0-?]*)[ -/]*(?P<action>[@-~])|\x1b[ -/]*.|.", re.DOTALL)
_COLOUR = re.compile(r"\x1b\[[\d;:]*m")
_LEAVES_THE_ROW = re.compile(r"\x1b(?:c|M|\[[\d;]*[ABEFHJdf]|\[\?1049)")
_ELSEWHERE = 1_000_000  # added to a row that was reached by its number, and so has no known distance from the rest
_RIGHTMOST = 1_000_000


class Lead(NamedTuple):
    """What a prompt draws in front of a row of the line."""

    text: str = ""
    column: int = 0  # where it leaves the cursor
    rows: int = 0  # how far below its start that is
    right_part: int = _RIGHTMOST  # the column at which more of it follows, to the right of the cursor


@lru_cache(maxsize=2048)
def width_of(character: str) -> int:
    """As the C library counts it, and so readline."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return character == "\xad"
    return 1 + (unicodedata.east_asian_width(character) in "WF")


@lru_cache(maxsize=16)
def measure(text: str, columns: int) -> Lead:
    x = y = 0
    saved = 0, 0
    written: set[tuple[int, int]] = set()
    for piece in _PIECE.finditer(text):
        *_, last = numbers = [int(number[:6] or 0) for number in re.split(r"\D", piece["numbers"] or "")]
        count = max(1, numbers[0])
        match "[" + piece["action"] if piece["action"] else piece[0]:
            case "\x1b7" | "[s":
                saved = x, y
            case "\x1b8" | "[u":
                x, y = saved
            case "\r":
                x = 0
            case "\n" | "[B" | "[E":
                x, y = x * (piece["action"] != "E"), y + count
            case "\x1bM" | "[A" | "[F":
                x, y = x * (piece["action"] != "F"), y - count
            case "\b" | "[D":
                x = max(0, min(x, columns - 1) - count)
            case "\t" | "[C":
                x = min(columns - 1, x + (count if piece["action"] else 8 - x % 8))
            case "[G" | "[`":
                x = min(columns, count) - 1
            case "[H" | "[f":
                x, y = min(columns, max(1, last) if len(numbers) > 1 else 1) - 1, _ELSEWHERE
            case "[K":
                written -= {(column, y) for column in range(0 if last else x, x + 1 if last == 1 else columns)}
            case character if len(character) == 1 and character >= " ":
                if x + width_of(character) > columns:
                    x, y = 0, y + 1
                if character != " ":
                    written.add((x, y))
                x += width_of(character)
    if x >= columns:  # the terminal wraps only for the next character
        text, x, y = text + " \r", 0, y + 1
    right_part = min((column for column, row in written if row == y and column >= x), default=_RIGHTMOST)
    return Lead(text, x, y - _ELSEWHERE * (y > _ELSEWHERE // 2), right_part)


def split_prompt(expanded: str, columns: int) -> tuple[str, str]:
    """The rows that are drawn once, and the last, which is drawn again with the line."""
    text = re.sub(r"\r?\n", "\r\n", expanded.replace("\1", "").replace("\2", ""))
    above, newline, last = text.rpartition("\n")
    is_separate = measure(above + newline, columns).rows + measure(last, columns).rows == measure(text, columns).rows
    return (above + newline, last) if is_separate and measure(last, columns).rows >= 0 else ("", text)


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def pen_after(text: str) -> str:
    """The colours that this leaves switched on, for what is typed."""
    return "".join(_COLOUR.findall(re.split(r"\x1b\[0*m", text)[-1]))


def prefix_in(output: str, columns: int, usual: str | None) -> str:
    """What a prompt hook has left on the cursor's row, to be drawn as the prompt's start.

    Nothing marks where the command's own output ends. Before a title or a mark it is that, unless it is the `usual`
    prefix, or there has been no command.
    """
    row = output.rpartition("\n")[2].lstrip("\r")
    prefix = _STRINGS.sub("", row)
    lead = measure(prefix, columns)
    is_visible = lead.column or lead.right_part < _RIGHTMOST
    is_hooks = usual in (prefix, None) or row.endswith(prefix) or measure(_STRINGS.split(row)[-1], columns).column
    return prefix if is_visible and is_hooks and not lead.rows and not _LEAVES_THE_ROW.search(prefix) else ""
