"""Takes keys from the executor's keyboard one at a time, and so never past the key that ends a line.

What follows that key stays raw, since it may be input for the command.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from aish.editor.keymap import ESCAPE, MACRO, UNBOUND, Keymap, character_length
from aish.executor.keyboard import CTRL_C, Keyboard
from aish.executor.noise import PASTE_END, PASTE_START

PASTE = "bracketed-paste-begin"
_LOOKED_AT_BYTES = 4096
_LONE_ESCAPE_SECONDS = 0.1
_MOST_MACROS = 1000  # from one key; then a macro is calling itself


class Interrupted(Exception):
    """The terminal's interrupt key, which no keymap sees."""


@dataclass(frozen=True)
class Key:
    name: str  # what it is bound to
    data: bytes = b""  # the key itself, or the text of a paste
    is_typed: bool = False  # rather than part of a macro
    argument: int | None = None

    @property
    def text(self) -> str:
        return os.fsdecode(self.data)

    @property
    def count(self) -> int:
        return 1 if self.argument is None else self.argument


class KeyReader:
    def __init__(self, keyboard: Keyboard, on_idle: Callable[[], None]) -> None:
        self.interrupt_key = CTRL_C
        self.timeout: float | None = 0.5  # how long a key may turn out to be the start of a longer one
        self.taken = bytearray()  # the keys that were given out, for those who repeat them
        self.arrived = asyncio.Event()
        self._typed = keyboard.pending
        self._queued = bytearray()  # by macros; they come first, and no command that runs meanwhile can read them
        self._on_idle = on_idle
        self._macros = 0

    def push(self, keys: bytes) -> None:
        self._macros += 1
        self._queued[:] = keys + self._queued if self._macros < _MOST_MACROS else b""

    def forget_macros(self) -> None:
        self._queued.clear()

    @property
    def has_more(self) -> bool:
        return bool(self._queued or self._typed)

    async def peek(self) -> bytes:
        while not self.has_more:
            await self._wait()
        return bytes(self._queued + self._typed[:_LOOKED_AT_BYTES])

    async def key(self, keymap: Keymap, *, joins_text: bool = False, takes_escape: bool = False) -> Key:
        """With `takes_escape`, Esc alone is a key even where it could begin others."""
        has_timed_out = False
        while True:
            data, is_typed = await self.peek(), not self._queued
            if data.startswith(PASTE_START):
                return await self._paste()
            binding, length, is_open = keymap.first_key(data, joins_text=joins_text)
            if self.interrupt_key and (at := data.find(self.interrupt_key, 0, length)) >= 0:
                self._take(max(at + 1, len(self._queued)))
                raise Interrupted
            is_complete = binding.name != UNBOUND and not (binding.name == "self-insert" and data[0] > 127)
            if is_open and not has_timed_out and not (is_complete and self._queued == ESCAPE):
                seconds = self.timeout if is_complete else None
                is_lone_escape = takes_escape and data == ESCAPE and not is_complete
                has_timed_out = not await self._wait(_LONE_ESCAPE_SECONDS if is_lone_escape else seconds)
            elif binding.name == MACRO:
                self._take(length)
                self.push(binding.keys)
                has_timed_out = False
            else:
                self.taken += data[:length]
                return Key(binding.name, self._take(length), is_typed)

    async def character(self, *, literally: bool = False) -> str:
        """The next one, whatever it is bound to."""
        data = self._take(character_length(await self.peek()))
        if data == self.interrupt_key and not literally:
            raise Interrupted
        self.taken += data
        return os.fsdecode(data)

    async def wait_for(self, task: asyncio.Task[bool], seconds: float) -> None:
        """The keys typed meanwhile are kept, but for the interrupt key."""
        task.add_done_callback(lambda _: self.arrived.set())
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not task.done():
                    if self.interrupt_key and (at := self._typed.find(self.interrupt_key)) >= 0:
                        del self._typed[: at + 1]
                        raise Interrupted
                    self.arrived.clear()
                    await self.arrived.wait()

    async def _paste(self) -> Key:
        self._typed[:0] = self._take(len(self._queued))
        searched = 0
        while (end := self._typed.find(PASTE_END, searched)) < 0:
            searched = max(0, len(self._typed) - len(PASTE_END))
            await self._wait()
        text = self._take(end + len(PASTE_END))[len(PASTE_START) : end]
        return Key(PASTE, text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), is_typed=True)

    def _take(self, count: int) -> bytes:
        from_macro = self._queued[:count]
        from_user = self._typed[: count - len(from_macro)]
        del self._queued[:count], self._typed[: len(from_user)]
        if from_user:
            self._macros = 0
        return bytes(from_macro + from_user)

    async def _wait(self, seconds: float | None = None) -> bool:
        """Whether more has been typed within this time."""
        self._on_idle()
        known = len(self._typed)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self._typed) == known:
                    self.arrived.clear()
                    await self.arrived.wait()
        return len(self._typed) != known
