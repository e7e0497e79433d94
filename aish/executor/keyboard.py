"""The keys that the user has typed, and who gets them."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from aish.executor.noise import PASTE_END, PASTE_START

CTRL_C = b"\x03"
# The editing keys are those that nobody binds to a macro, which could press Enter.
_KEY = re.compile(
    rb"""\x1b\[200~(?P<pasted>.*?)(?:\x1b\[201~|\Z)
       | (?P<text>[\r\n\x20-~\x80-\xff]+)
       | (?P<editing>[\x01\x05\x08\x15\x17\x7f] | \x1b\x7f | \x1b\[(?:(?:1;5)?[CD]|[HF]|3~))
       | \x1b(?:\[[0-?]*[\x20-/]*[@-~]|O.|.)""",
    re.VERBOSE | re.DOTALL,
)


class Keyboard:
    def __init__(self, pending: bytearray) -> None:
        self.pending = pending
        self._listeners: list[tuple[Callable[[], None], bool]] = []
        self._postponed = bytearray()  # to be handled as typed, once the model's turn is over
        self._draft = bytearray()  # typed during a reply: it goes back to the editor, and submits nothing
        self._recent = bytearray()  # the keys of both kinds since the last answer, in their order
        self._is_next_line_begun = False

    @property
    def is_busy(self) -> bool:
        """Whether the user is waiting for aish, rather than aish for the user."""
        return bool(self._listeners) and self._listeners[-1][1]

    @contextmanager
    def listening(self, listener: Callable[[], None], *, is_busy: bool = False) -> Iterator[None]:
        """The innermost listener is called when keys arrive, and takes those that it wants."""
        self._listeners.append((listener, is_busy))
        try:
            yield
        finally:
            self._listeners.remove((listener, is_busy))

    def notify(self) -> None:
        if self.pending and self._listeners:
            self._listeners[-1][0]()

    def take(self, count: int | None = None) -> bytes:
        keys = bytes(self.pending[:count])
        del self.pending[:count]
        return keys

    async def wait(self, seconds: float | None = None) -> bool:
        """Whether there is a key within this time."""
        arrived = asyncio.Event()
        with self.listening(arrived.set), suppress(TimeoutError):
            if not self.pending:
                await asyncio.wait_for(arrived.wait(), seconds)
        return bool(self.pending)

    @contextmanager
    def holding_keys(self) -> Iterator[None]:
        """For a turn of the model or a question: keys that were not meant for it come back afterwards."""
        self.postpone()
        try:
            yield
        finally:
            self.set_aside()
            self.pending[:] = self._postponed + as_unsubmitted(self._draft)
            self.discard_held()

    def postpone(self) -> None:
        self._hold(self._draft if self._draft and self.half_typed_line() else self._postponed, self.take())

    def set_aside(self) -> None:
        self._hold(self._postponed if self._is_next_line_begun else self._draft, self.take())

    def add_to_draft(self, keys: bytes) -> None:
        self._hold(self._draft, keys)

    def half_typed_line(self) -> str:
        """The line that the user was in the middle of, or ""."""
        return line_left_by(bytes(self._recent))

    def forget_typing(self) -> None:
        """The user has answered a question, so is in the middle of no line."""
        self._recent.clear()

    def set_aside_as_draft(self) -> None:
        """There is another question after all."""
        self._is_next_line_begun = False
        self.set_aside()

    def begin_next_line(self, *, continues_draft: bool) -> None:
        """The user has had the last word in this turn, so from here on Enter counts again."""
        if continues_draft:
            self._postponed += as_unsubmitted(self._draft)
            self._draft.clear()
        self._is_next_line_begun = True
        self.postpone()

    def discard_held(self) -> None:
        self._postponed.clear()
        self._draft.clear()
        self._recent.clear()
        self._is_next_line_begun = False

    def _hold(self, place: bytearray, keys: bytes) -> None:
        place += keys
        self._recent += keys


def line_left_by(keys: bytes) -> str:
    """What these keys leave after their last Enter, as far as plain typing and erasing go."""
    line = ""
    for key in _KEY.finditer(keys):
        if text := key["pasted"] or key["text"]:
            line = re.split("[\r\n]", line + text.decode(errors="replace"))[-1]
        elif key["editing"] in (b"\x08", b"\x7f"):
            line = line[:-1]
        elif key["editing"] == b"\x15":
            line = ""
        elif key["editing"] in (b"\x17", b"\x1b\x7f"):
            line = line[: line.rstrip().rfind(" ") + 1]
    return line


def as_unsubmitted(keys: bytes | bytearray) -> bytes:
    """These keys with their text as pastes, which an editor only inserts, and without any key that could act on it."""
    pieces = []
    for key in _KEY.finditer(bytes(keys).strip(b"\r\n")):
        if text := key["pasted"] or key["text"]:
            pieces.append(PASTE_START + text + PASTE_END)
        elif key["editing"]:
            pieces.append(key["editing"])
    return b"".join(pieces)
