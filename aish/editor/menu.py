"""The completion menu: names in columns, or one to a row where they have meanings."""

import os
import re
import stat

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completion
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples
from prompt_toolkit.layout import AnyContainer, DynamicContainer, FormattedTextControl, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.menus import MultiColumnCompletionMenuControl
from prompt_toolkit.utils import get_cwidth

from aish.editor.candidates import Candidate, unquoted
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
    shown = _painted(name[:split], palette, "so", "01;35")
    shown += _painted(name[split:], palette, key, usual) if colours_files else name[split:]
    shown += mark if marks_files and not name.endswith("/") else ""
    meaning = visible(" ".join(candidate.meaning.split()))
    return Completion(candidate.text, -len(word), ANSI(shown) if "\x1b" in shown else shown, meaning)


def _kind_of(path: str) -> tuple[str, str, str]:
    try:
        mode = os.lstat(os.path.expanduser(path.rstrip("/") or "/")).st_mode
    except (OSError, ValueError):
        return "", "", ""
    return _KINDS.get(stat.S_IFMT(mode), _PROGRAM if mode & 0o111 else ("*" + os.path.splitext(path)[1], "", ""))


def _painted(text: str, palette: str, key: str, usual: str) -> str:
    listed = re.search(rf"(?:^|:){re.escape(key)}=([\d;]+)", palette)
    colour = listed[1] if listed else usual
    return f"\x1b[{colour}m{text}\x1b[0m" if text and colour else text


def menu_of(buffer: Buffer) -> AnyContainer:
    names = Window(
        MultiColumnCompletionMenuControl(min_rows=1, suggested_max_column_width=40),
        height=Dimension(max=_ROWS),
        dont_extend_height=True,
        style="class:completion-menu",
    )
    meanings = Window(FormattedTextControl(lambda: _rows_with_meanings(buffer)), dont_extend_height=True)

    def has_meanings() -> bool:
        state = buffer.complete_state
        return bool(state and any(item.display_meta_text for item in state.completions))

    return DynamicContainer(lambda: meanings if has_meanings() else names)


def _rows_with_meanings(buffer: Buffer) -> StyleAndTextTuples:
    """The page of the menu that has the chosen item."""
    if not (state := buffer.complete_state):
        return []
    size, items = get_app().output.get_size(), state.completions
    height = max(1, min(max(_ROWS, size.rows // 2), size.rows - 3))
    first = (state.complete_index or 0) // height * height
    page = items[first : first + height]
    width = min(max(get_cwidth(item.display_text) for item in page), _WIDEST_NAME)
    rows: StyleAndTextTuples = []
    for item in page:
        name = f" {item.display_text}{' ' * (width - get_cwidth(item.display_text))} "
        room, meaning = size.columns - get_cwidth(name) - 2, item.display_meta_text
        style = "class:completion-menu.completion.current" if item is state.current_completion else ""
        cut = meaning if len(meaning) <= room else meaning[: max(0, room - 1)] + "…"
        rows += [(style, name), ("class:quiet", f" {cut}"), ("", "\n")]
    if len(items) > height:
        return [*rows, ("class:quiet", f" {first + 1} to {first + len(page)} of {len(items)}")]
    return rows[:-1]
