"""Questions that one key answers. No key that is part of a typed line, or came before the question, can answer it."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from aish.editor.answer_keys import ESCAPE, OTHER, STOP, TYPING, UNDECIDED, read_answer
from aish.executor.keyboard import CTRL_C, Keyboard
from aish.executor.noise import PASTE_OFF, PASTE_ON
from aish.executor.terminal import Terminal
from aish.ports import Consent, Decision, Level, Offer
from aish.renderer import Renderer

if TYPE_CHECKING:
    from aish.editor.keymap import Readline

QUIET_SECONDS = 0.3  # before a question listens
_WORD_GAP_SECONDS = 0.35  # a slow typist's keys are 250 ms apart
_LINE_GAP_SECONDS = 1.5
_REFUSALS = ("n", "c", STOP, ESCAPE)


class KeyConsent:
    can_ask = True

    def __init__(
        self,
        terminal: Terminal,
        keyboard: Keyboard,
        renderer: Renderer,
        attending: Callable[[], AbstractContextManager[None]] | None = None,
    ) -> None:
        """Outside the shell, the terminal is raw and its keys reach the keyboard only within `attending`."""
        self._terminal = terminal
        self._keyboard = keyboard
        self._renderer = renderer
        self._attending = attending or nullcontext
        self.readline: Callable[[], Readline | None] = lambda: None  # the keys for editing a command
        self._has_editor = attending is None
        self._on_first_key: Callable[[], None] | None = None

    async def offer(self, offer: Offer) -> Decision:
        self._renderer.offer(offer)
        self._on_first_key = offer.on_first_key
        try:
            decision = await self._decide(offer)
        finally:
            self._on_first_key = None
        if not offer.in_goal and decision.choice in ("run", "skip"):
            self._keyboard.begin_next_line(continues_draft=False)
        return decision

    async def edit(self, command: str) -> str | None:
        return await self._read_field("  edit: ", command)

    async def confirm(self, question: str) -> bool:
        self._renderer.say(question)
        return await self.choose({"y": "y yes", "n": "n no"}) == "y"

    async def choose(self, legends: dict[str, str], *, wants_word: bool = False) -> str:
        """One of these keys, or ESCAPE, STOP, or TYPING when the user has begun the next line instead."""
        with self._attending():
            self._terminal.write(PASTE_ON)  # so that a paste that starts with y is known for one
            try:
                while await self._keyboard.wait(QUIET_SECONDS):
                    if CTRL_C in self._keyboard.pending:
                        self._keyboard.take()
                        return STOP
                    self._keyboard.set_aside_as_draft()
                self._renderer.hint("   ".join(legends.values()))
                choice = await self._read_choice("".join(legends), wants_word)
                if choice == TYPING and self._has_editor:
                    self._keyboard.begin_next_line(continues_draft=True)
                elif choice == TYPING:
                    await self._drop_typed_line()
                return choice
            finally:
                self._terminal.write(PASTE_OFF)

    async def _read_choice(self, keys: str, wants_word: bool) -> str:
        """In the middle of a line a lone key may be the `a` of "wait a sec", so there it has to be pressed twice."""
        keyboard, doubted = self._keyboard, b""
        while True:
            choice, typed = await self._read_key(keys, wants_word)
            is_repeated = bool(doubted) and typed.strip() == doubted.strip()
            if not is_repeated:
                keyboard.add_to_draft(doubted)
            doubted, line = b"", keyboard.half_typed_line()
            if choice == TYPING:
                return choice
            if choice == OTHER:
                keyboard.add_to_draft(typed if line else b"")
            elif is_repeated or not line.strip(choice):
                keyboard.forget_typing()
                return choice
            elif choice in _REFUSALS:  # once is enough, but this may be the n of "many", so the line is not over
                return choice
            else:
                doubted, word = typed, typed.decode().strip()
                self._renderer.hint(f'you were typing "{(line + word)[-40:]}": go on, or give {word} again to answer')

    async def _read_key(self, keys: str, wants_word: bool) -> tuple[str, bytes]:
        """What the next keys mean, and the bytes that said it. Those of TYPING stay with the keyboard."""
        typed, seconds = b"", None
        while True:
            is_silent = not await self._keyboard.wait(seconds)
            typed += self._keyboard.take()
            meaning, length = read_answer(typed, keys, is_silent=is_silent, wants_word=wants_word)
            if meaning != UNDECIDED:
                self._terminal.write(b"\r\x1b[K")
                self._keyboard.pending[:0] = typed[length:]
                return meaning, typed[:length]
            self._terminal.write(b"\r  " + typed)
            if self._on_first_key and typed == b"y" and not is_silent:
                self._on_first_key()
            seconds = None if is_silent else _WORD_GAP_SECONDS

    async def _drop_typed_line(self) -> None:
        """Its start is ours now, and the calling shell would run the rest as a command of its own."""
        self._renderer.hint("that was typing, not an answer: nothing was run, and the line is dropped")
        while not set(self._keyboard.take()) & set(b"\r\n\x03") and await self._keyboard.wait(_LINE_GAP_SECONDS):
            pass

    async def _decide(self, offer: Offer) -> Decision:
        is_critical = offer.level == Level.CRITICAL
        legends = {"y": "type yes and Enter to run" if is_critical else "y run"}
        if offer.can_try:
            legends["t"] = "t try"
        if offer.is_command:
            legends |= {"e": "e edit", "?": "? explain"}
        legends["n"] = "n skip"
        if offer.in_goal:
            legends |= {} if is_critical else {"a": f"a allow {offer.level} in this goal"}
            legends["r"] = "r decline with a remark"
        match await self.choose(legends, wants_word=is_critical):
            case "y":
                return Decision("run")
            case "t":
                return Decision("try")
            case "e":
                return Decision("edit")
            case "?":
                return Decision("explain")
            case "a":
                return Decision("allow_level")
            case "r":
                return Decision("skip", await self._read_field("  remark: ") or "")
            case key:
                return Decision("skip" if key in ("n", ESCAPE) else "stop")

    async def _read_field(self, prompt: str, text: str = "") -> str | None:
        from aish.editor.field import read_field

        with self._attending():
            return await read_field(self._terminal, self._keyboard, prompt, text, self.readline())


class NoConsent:
    can_ask = False

    async def offer(self, offer: Offer) -> Decision:
        return Decision("skip")

    async def edit(self, command: str) -> str | None:
        return None

    async def confirm(self, question: str) -> bool:
        return False


@contextmanager
def terminal_consent() -> Iterator[Consent]:
    """For a mode of the command line, whose stdin and stdout may both be taken."""
    if (fd := _open_own_terminal()) is None:
        yield NoConsent()
        return
    terminal, keyboard = Terminal(fd, fd), Keyboard(bytearray())

    def read_keys() -> None:
        keys = b""
        with suppress(OSError):
            keys = os.read(fd, 4096)
        keyboard.pending += keys or CTRL_C  # a terminal that has hung up says no
        keyboard.notify()

    @contextmanager
    def attending() -> Iterator[None]:
        terminal.make_raw()
        asyncio.get_running_loop().add_reader(fd, read_keys)
        try:
            yield
        finally:
            asyncio.get_running_loop().remove_reader(fd)
            terminal.restore()

    renderer = Renderer(terminal.text, terminal.text)
    try:
        yield KeyConsent(terminal, keyboard, renderer, attending)
    finally:
        os.close(fd)


def _open_own_terminal() -> int | None:
    """None under cron, in a background job, and where stderr is captured, which means that a program is calling."""
    with suppress(OSError):
        if os.tcgetpgrp(2) == os.getpgrp():
            # Not /dev/tty, which macOS cannot poll. After su, though, that is the only name that opens.
            name = os.ttyname(2)
            return os.open(name if os.access(name, os.R_OK | os.W_OK) else "/dev/tty", os.O_RDWR | os.O_NOCTTY)
    return None
