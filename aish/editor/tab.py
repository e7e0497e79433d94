"""The keys that complete, and those that move in the menu."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial

from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.document import Document

from aish.editor.bash_functions import BashFunctions
from aish.editor.editing import Command, Editing
from aish.editor.keymap import FLIP
from aish.editor.keys import Key
from aish.editor.menu import rows_of_menu

_WAIT_SECONDS = 0.7  # how long the keys typed after Tab wait for its result
_WAIT_SECONDS_AT_ENTER = 5
_STEPS = {
    **dict.fromkeys(("complete", "menu-complete", "old-menu-complete", "next-history", "history-search-forward"), 1),
    **dict.fromkeys(("menu-complete-backward", "previous-history", "history-search-backward"), -1),
}
_SIDEWAYS = {"forward-char": 1, "backward-char": -1}


class Tab:
    def __init__(self, line: Editing, functions: BashFunctions, complete: Callable[[Buffer], Awaitable[None]]) -> None:
        self.on_done: Callable[[], None] = lambda: None
        self.is_for_bash: Callable[[], bool] = lambda: True
        self._line, self._functions, self._complete = line, functions, complete
        self._task: asyncio.Task[bool] | None = None
        self._listing: CompletionState | None = None  # only to look at
        self._asked_for = Document()
        self._is_menu_fresh = False
        completing: dict[str, Callable[[Key], Coroutine[None, None, bool]]] = {
            "complete": self._tab,
            "possible-completions": lambda _: self._list(line.buffer.document),
            **dict.fromkeys(("menu-complete", "menu-complete-backward", "old-menu-complete"), self._cycle),
        }
        self.commands: dict[str, Command] = {name: partial(self.run, each) for name, each in completing.items()}

    @property
    def menu(self) -> CompletionState | None:
        return self._line.buffer.complete_state or self._listing

    def stop(self) -> None:
        self._line.buffer.complete_state = self._listing = None
        if self._task:
            self._task.cancel()

    async def run(self, completer: Callable[[Key], Coroutine[None, None, bool]], key: Key) -> bool:
        """A completer may hang, so it is not waited for to the end."""
        if self._task:
            self._task.cancel()
        self._asked_for = self._line.buffer.document
        task = self._task = asyncio.create_task(completer(key))
        task.add_done_callback(lambda _: task.cancelled() or self.on_done())
        await asyncio.wait([task], timeout=_WAIT_SECONDS)
        return not task.done() or task.result()

    async def finish(self) -> None:
        """Whoever types Tab and Enter means the completed line."""
        if self._task and self._line.buffer.document == self._asked_for:
            await self._line.keys.wait_for(self._task, _WAIT_SECONDS_AT_ENTER)
        self.stop()

    def takes(self, key: Key, size: tuple[int, int]) -> bool:
        """Whether the key was for the menu."""
        buffer, name = self._line.buffer, key.name
        if "complet" not in name:
            self._listing = None
        if not (menu := buffer.complete_state):
            return False
        was_fresh, self._is_menu_fresh, is_choosing = self._is_menu_fresh, False, menu.complete_index is not None
        if name == "complete" and was_fresh:  # in bash it takes two Tabs to see the list, so this selects nothing
            pass
        elif name in _STEPS:
            (buffer.complete_next if _STEPS[name] > 0 else buffer.complete_previous)()
        elif name in _SIDEWAYS and menu.complete_index is not None:
            index = menu.complete_index + _SIDEWAYS[name] * rows_of_menu(menu, *size)
            buffer.go_to_completion(index if 0 <= index < len(menu.completions) else menu.complete_index)
        elif name == FLIP:
            buffer.cancel_completion()
        else:
            buffer.complete_state = None
            return name == "accept-line" and is_choosing
        return True

    async def _tab(self, _key: Key) -> bool:
        buffer, before = self._line.buffer, self._line.buffer.document
        self._is_menu_fresh, self._listing = True, None
        await self._complete(buffer)
        return buffer.document != before or bool(self.menu)

    async def _list(self, document: Document) -> bool:
        scratch = Buffer(document=document)
        await self._complete(scratch)
        completed = scratch.document.text_before_cursor
        if (
            not scratch.complete_state
            and scratch.document != document
            and (completed.endswith("\\ ") or not completed.endswith((" ", "/")))
        ):
            await self._complete(scratch)  # the first only added what the choices have in common
        self._listing = scratch.complete_state
        return bool(self._listing)

    async def _cycle(self, key: Key) -> bool:
        buffer, before = self._line.buffer, self._line.buffer.document
        is_first = not self._functions.is_repeated(key)
        if self.is_for_bash() and (await self._functions.apply(key) or not is_first):
            if is_first and self._line.readline().is_on("show-all-if-ambiguous"):
                await self._list(before)
            return True
        if (
            self._line.readline().is_on("menu-complete-display-prefix")
            and self.is_for_bash()
            and await self._list(before)
        ):
            return True  # bash has stopped at the common start, which was there already
        self._functions.end_cycle()
        await self._complete(buffer)
        self.takes(key, (1, 1))
        return buffer.document != before
