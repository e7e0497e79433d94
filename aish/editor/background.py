"""Puts what background jobs write above the line that is being edited."""

import asyncio
from collections.abc import Callable

from aish.executor.terminal import Terminal

_REST_OF_LINE_SECONDS = 0.1
_MAX_UNFINISHED_BYTES = 8192


class BackgroundOutput:
    def __init__(self, terminal: Terminal, above_the_line: Callable[[Callable[[], None]], None]) -> None:
        self._terminal = terminal
        self._above_the_line = above_the_line
        self._unfinished = b""
        self._timer: asyncio.TimerHandle | None = None

    def show(self, output: bytes) -> None:
        lines, newline, self._unfinished = (self._unfinished + output).rpartition(b"\n")
        self._write(lines + newline)
        if len(self._unfinished) > _MAX_UNFINISHED_BYTES:
            self.flush()
        elif self._unfinished and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_REST_OF_LINE_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        unfinished, self._unfinished, self._timer = self._unfinished, b"", None
        self._write(unfinished)

    def _write(self, output: bytes) -> None:
        if output:
            ending = b"" if output.endswith(b"\n") else self._terminal.fresh_line().encode()
            self._above_the_line(lambda: self._terminal.write(output + ending))
