"""The completion menu: names in columns, or one to a row where they have meanings."""

import os
import re
import stat

from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import Completion
from prompt_toolkit.formatted_text import StyleAndTextTuples

from aish.editor.candidates import Candidate, unquoted
from aish.editor.screen import width_of_cells
from aish.editor.view import Styled
from aish.executor.snapshot import Snapshot
from aish.renderer import visible

_ROWS = 10
_WIDEST_NAME = 32
# For each kind of file: its name in LS_COLORS, readline's colour without that, and its mark under visible-stats.
_KINDS = {
    stat.S_IFDIR: ("di", "01;34", "/"),
    stat.S_IFLNK: ("ln", "01;36", "@"),
    stat.S_IFIFO: ("pi", "33", "|"),
    stat.S_IFSOCK: ("so", "01;35", "="),
    stat.S_IFBLK: ("bd", "01;33", "#"),
    stat.S_IFCHR: ("cd", "01;33", "%"),
}
_PROGRAM = ("ex", "01;32", "*")


def menu_item(word: str, candidate: Candidate, shell: Snapshot, is_local: bool) -> Completion:
    """It shows the plain name without its folder, coloured and marked as readline's settings ask."""
    path, typed = unquoted(candidate.text), unquoted(word)
    folder = path[: path.rstrip("/").rfind("/") + 1] if "/" in word else ""
    name = visible(path.removeprefix(folder)).replace("\n", "^J").replace("\t", "^I")
    colours_files, marks_files, colours_prefix = (
        shell.readline_settings.get(setting) == "on"
        for setting in ("colored-stats", "visible-stats", "colored-completion-prefix")
    )
    palette = shell.facts.variables.get("LS_COLORS", "") if colours_files or colours_prefix else ""
    is_file = (colours_files or marks_files) and is_local and not candidate.meaning
    key, usual, mark = _kind_of(path) if is_file else ("", "", "")
    split = len(typed) - len(folder) if colours_prefix and path.startswith(typed) else 0
    shown: StyleAndTextTuples = [
        (_colour(palette, "so", "01;35"), name[:split]),
        (_colour(palette, key, usual) * colours_files, name[split:]),
        ("", mark if marks_files and not name.endswith("/") else ""),
    ]
    meaning = visible(" ".join(candidate.meaning.split()))
    return Completion(candidate.text, -len(word), shown, meaning)


def _kind_of(path: str) -> tuple[str, str, str]:
    try:
        mode = os.lstat(os.path.expanduser(path.rstrip("/") or "/")).st_mode
    except (OSError, ValueError):
        return "", "", ""
    return _KINDS.get(stat.S_IFMT(mode), _PROGRAM if mode & 0o111 else ("*" + os.path.splitext(path)[1], "", ""))


def _colour(palette: str, key: str, usual: str) -> str:
    listed = re.search(rf"(?:^|:){re.escape(key)}=([\d;]+)", palette)
    return listed[1] if listed else usual


def rows_of_menu(menu: CompletionState, height: int, columns: int) -> int:
    return _shape(menu, height, columns)[0]


def draw_menu(menu: CompletionState, height: int, columns: int) -> list[list[Styled]]:
    """The page that has the chosen item."""
    items, (rows, across, width) = menu.completions, _shape(menu, height, columns)
    first = (menu.complete_index or 0) // (rows * across) * rows * across
    page = items[first : first + rows * across]
    drawn: list[list[Styled]] = [[] for _ in page[:rows]]
    for number, item in enumerate(page):
        gap = " " * (max(0, width - _width(item.display_text)) + 1)
        name = [("", " "), *((piece[0], piece[1]) for piece in item.display), ("", gap)]
        room, meaning = columns - width_of_cells(name) - 2, item.display_meta_text
        drawn[number % rows] += [("chosen", text) for _, text in name] if item is menu.current_completion else name
        if meaning:
            drawn[number].append(("quiet", " " + (meaning if len(meaning) <= room else meaning[: room - 1] + "…")))
    if len(page) < len(items):
        drawn.append([("quiet", f" {first + 1} to {first + len(page)} of {len(items)}")])
    return drawn


def _shape(menu: CompletionState, height: int, columns: int) -> tuple[int, int, int]:
    """How many rows and columns a page has, and the width of a name."""
    items, room = menu.completions, max(1, min(max(_ROWS, height // 2), height - 4))
    width = max(_width(item.display_text) for item in items)
    if any(item.display_meta_text for item in items):
        return room, 1, min(width, _WIDEST_NAME)
    across = max(1, (columns - 1) // (width + 2))
    return min(room, -(-len(items) // across)), across, min(width, columns - 3)


def _width(text: str) -> int:
    return len(text) if text.isascii() else width_of_cells([("", text)])
