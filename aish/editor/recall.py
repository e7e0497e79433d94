"""The functions that reach into history: walking it, and searching it in three ways."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from aish.editor.editing import Command, Editing
from aish.editor.keymap import ESCAPE, FLIP
from aish.editor.keys import PASTE, Key
from aish.store.history_index import HistoryIndex

_ARROW_UP = (b"\x1b[A", b"\x1bOA")
_SEARCHES = {"reverse-search-history": 1, "forward-search-history": -1}  # with their steps, which count into the past
_SEARCHES_BY_TEXT = {
    "history-search-backward": 1,
    "history-search-forward": -1,
    "history-substring-search-backward": 1,
    "history-substring-search-forward": -1,
}
_FARTHEST = 1_000_000


class Matches:
    """Lines from history, fetched only as far as the user goes. Place 0 is what they had typed."""

    def __init__(self, typed: str, older: Iterator[str]) -> None:
        self.seen = [typed]
        self.place = 0
        self._older = older

    @property
    def current(self) -> str:
        return self.seen[self.place]

    def step(self, count: int) -> bool:
        """Into the past. False if it could not move."""
        while len(self.seen) <= self.place + count and (match := next(self._older, None)) is not None:
            self.seen.append(match)
        before, self.place = self.place, min(max(0, self.place + count), len(self.seen) - 1)
        return self.place != before


class Recall:
    def __init__(
        self,
        history: HistoryIndex,
        line: Editing,
        lines: Callable[[], Iterator[str]],
        on_other_line: Callable[[], None],
    ) -> None:
        """`lines` gives all of history, newest first."""
        self._lines = lines
        self._history, self._line, self._on_other_line = history, line, on_other_line
        self._walk: Matches | None = None  # by Up and Down
        self._is_walk_narrowed = False  # to the lines with a certain start
        self._found: Matches | None = None  # by a search
        self._shown = self._prefix = self._last_query = ""
        self.commands: dict[str, Command] = {
            "previous-history": lambda key: self._step(key, key.count),
            "next-history": lambda key: self._step(key, -key.count),
            "beginning-of-history": lambda _: self._walk_by(_FARTHEST),
            "vi-fetch-history": lambda key: self._walk_by(_FARTHEST) if key.argument is None else line.otherwise(key),
            "end-of-history": lambda _: self._walk_by(-_FARTHEST),
            "non-incremental-reverse-search-history": partial(self._ask_and_search, ":"),
            "non-incremental-forward-search-history": partial(self._ask_and_search, ":"),
            "non-incremental-reverse-search-history-again": lambda _: self._search_again(1),
            "non-incremental-forward-search-history-again": lambda _: self._search_again(-1),
            "vi-search": lambda key: self._ask_and_search(key.text, key),
            "vi-search-again": lambda key: self._search_again(-1 if key.text.isupper() else 1),
            **dict.fromkeys(_SEARCHES, self._search),
            **dict.fromkeys(_SEARCHES_BY_TEXT, self._search_by_text),
        }

    def reset(self, start: str) -> None:
        """For a new line, which may start as this one from history."""
        self._walk, self._found, self._shown = None, None, ""
        if start:
            self._stand_at(start, "")
            self._show(start)

    @property
    def is_browsing(self) -> bool:
        return bool(self._shown) and self._shown == self._line.text

    def following_line(self) -> str:
        """The line that was entered after the one shown, for Ctrl-O."""
        walk = self._walking()
        return walk.seen[walk.place - 1] if walk.place > 1 else ""

    def _stand_at(self, found: str, typed: str) -> None:
        self._found = Matches(typed, iter([found]))
        self._found.step(1)

    def _show(self, text: str, point: int | None = None) -> None:
        if text != self._line.text:
            self._on_other_line()
        self._line.show(text, 0 if point is None and self._line.mode == "vi-command" else point)
        self._shown = text

    def _walking(self, prefix: str = "") -> Matches:
        """From the line that a search has found, if it has."""
        typed, found = self._line.text, self._found
        if found and found.place:
            self._walk = Matches(found.seen[0], self._lines())
            while self._walk.step(1) and self._walk.current != found.current:
                pass
        elif not self._walk or (not self._walk.place and (prefix or self._is_walk_narrowed)):
            self._is_walk_narrowed = bool(prefix)
            fitting = (line for line in self._history.starting_with(prefix) if line != typed)
            self._walk = Matches(typed, fitting if prefix else self._lines())
        self._found = None
        return self._walk

    def _moves_within_line(self, count: int) -> bool:
        """Up passes over a recalled entry of several rows, unless the cursor has been moved into it."""
        buffer = self._line.buffer
        document = buffer.document
        is_as_recalled = self.is_browsing and (document.is_cursor_at_the_end or not document.cursor_position)
        if is_as_recalled or (document.on_first_line if count > 0 else document.on_last_line):
            return False
        (buffer.cursor_up if count > 0 else buffer.cursor_down)()
        return True

    def _step(self, key: Key, count: int) -> bool:
        is_arrow = key.is_typed and key.data in _ARROW_UP
        return self._moves_within_line(count) or self._walk_by(count, self._line.text * is_arrow)

    def _walk_by(self, count: int, prefix: str = "") -> bool:
        line, walk = self._line, self._walking(prefix)
        walk.seen[walk.place] = line.text  # a change is kept while the user looks at other lines
        keeps_point = line.readline().is_on("history-preserve-point") and line.point < len(line.text)
        if has_moved := walk.step(count):
            self._show(walk.current, min(line.point, len(walk.current)) if keeps_point else None)
        return has_moved

    def _search_by_text(self, key: Key) -> bool:
        """For what stands before the cursor."""
        line, count = self._line, _SEARCHES_BY_TEXT[key.name] * key.count
        if "\n" in line.text and self._moves_within_line(count):
            return True
        if line.previous not in _SEARCHES_BY_TEXT or not self._found:
            self._prefix = line.text[: line.point]
            search = self._history.containing if "substring" in key.name else self._history.starting_with
            self._found = Matches(line.text, search(self._prefix))
        if has_moved := (not self._prefix or self._found.place + count > 0) and self._found.step(count):
            found, prefix = self._found.current, self._prefix
            self._show(found, found.find(prefix) if prefix and "substring" in key.name else len(prefix or found))
        return has_moved

    async def _ask_and_search(self, sign: str, key: Key) -> bool:
        line, typed = self._line, self._line.buffer.document
        query, mode, line.mode = "", line.mode, "emacs" if line.mode == "emacs" else "vi-insert"
        try:
            while True:
                line.buffer.text, line.buffer.cursor_position = sign + query, len(sign + query)
                self._shown = line.text
                answer = await line.keys.key(line.keymap)
                if answer.name == "accept-line":
                    break
                if answer.name in (FLIP, "abort", "vi-movement-mode") or not (query or "delete" not in answer.name):
                    return False
                query = _edited(query, answer)
        finally:
            line.buffer.document, line.mode = typed, mode
        self._last_query = query or self._last_query
        return self._search_again(-1 if "forward" in key.name or sign == "?" else 1)

    def _search_again(self, step: int) -> bool:
        """From the line that is shown."""
        query, shown, walk = self._last_query, self._line.text, self._walking()
        start, pattern = walk.place, query.replace("^", "\0", query.startswith("^"))
        walk.seen[start] = shown
        while query and walk.step(step) and walk.place:
            if (
                pattern in "\0" + walk.current
                and walk.current != shown
                and walk.seen.index(walk.current, 1) == walk.place
            ):
                self._show(walk.current, max(0, walk.current.find(query)) * (self._line.mode == "emacs"))
                return True
        walk.place = start
        return False

    async def _search(self, key: Key) -> None:
        """As the user types. Like bash, it looks in the line itself first, and at each place within a line."""
        line, typed, step = self._line, self._line.buffer.document, _SEARCHES[key.name]
        terminators = line.readline().settings.get("isearch-terminators", "")
        query, is_found = "", True
        if not typed.text:  # an emptied line is back in the present
            self._walk = self._found = None
        walk = self._walking()
        passed = [*walk.seen[: walk.place], typed.text]  # the lines that were shown
        while True:
            line.message = f"({'failed ' * (not is_found)}{'reverse-' * (step > 0)}i-search)`{query}': "
            key = await line.keys.key(line.keymap, takes_escape=True)
            start = line.point
            if key.name in _SEARCHES:
                start -= _SEARCHES[key.name] * bool(query)
                query, step = query or self._last_query, _SEARCHES[key.name]
            elif key.name in (FLIP, "abort"):
                line.buffer.document, line.message = typed, None
                return
            elif key.name in ("unix-word-rubout", "vi-unix-word-rubout", "yank"):  # take more of what was found
                line.go(start + len(query))
                query = line.text[start : len(line.text) if key.name == "yank" else line.by_words(1)]
            elif key.name in (PASTE, "backward-delete-char") or (key.text.isprintable() and key.text != terminators):
                query = _edited(query, key)
            else:
                break
            line.go(min(max(start, 0), line.point) if step > 0 else line.point)
            is_found = not query or self._seek(query, start, step, passed)
        line.message, self._last_query = None, query or self._last_query
        self._walk = None
        if len(passed) > 1:
            self._stand_at(passed[-1], passed[0])
        is_terminator = key.data in (ESCAPE, b"\n", os.fsencode(terminators))
        if not is_terminator or (key.name == "vi-movement-mode" and line.keys.has_more):
            line.keys.push(key.data)  # as in bash, it goes on to do what it always does

    def _seek(self, query: str, start: int, step: int, passed: list[str]) -> bool:
        text = self._line.text
        at = text.rfind(query, 0, max(0, start + len(query))) if step > 0 else text.find(query, start)
        if at < 0 and step > 0:
            if (older := next((line for line in self._history.containing(query) if line not in passed), None)) is None:
                return False
            passed.append(older)
            at = older.rfind(query)
        elif at < 0:
            if (place := max((at for at, line in enumerate(passed[:-1]) if query in line), default=None)) is None:
                return False
            del passed[place + 1 :]
            at = passed[-1].find(query)
        self._show(passed[-1], at)
        return True


def _edited(query: str, key: Key) -> str:
    if key.name == "backward-delete-char":
        return query[:-1]
    if key.name.endswith("unix-word-rubout"):
        return query[: query.rstrip().rfind(" ") + 1]
    if key.name == "unix-line-discard":
        return ""
    return query + key.text if key.name == PASTE or key.text.isprintable() else query
