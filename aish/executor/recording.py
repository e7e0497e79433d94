"""What a command wrote to the terminal, kept for the model: both ends of it, and only what was the command's own."""

import re

from aish.context.activity import CUT, START_BYTES

KEPT_BYTES = 64 * 1024
_SHORTEST_TYPED = 4  # a mere `y` would be found in the wrong place
# bash's notice that an earlier job has ended names its command, which may have been kept out of history.
_JOB_NOTICE = re.compile(rb"(?m)^\r?\[\d+\][+ -] +(?!Running|Stopped)[A-Z].*\n")


def cut_middle(kept: bytearray, limit: int) -> int:
    """Shorten it to `limit` bytes, and return by how many."""
    if excess := max(0, len(kept) - limit):
        kept[START_BYTES : START_BYTES + len(CUT) + excess] = CUT
    return excess


class Recording:
    def __init__(self) -> None:
        self.dropped_bytes = 0
        self._kept = bytearray()

    @property
    def is_between_lines(self) -> bool:
        return self._kept[-1:] in b"\r\n"

    def add(self, output: bytes) -> None:
        self._kept += output
        self.dropped_bytes += cut_middle(self._kept, KEPT_BYTES)

    def output(self, typed: bytes, unread: bytes) -> bytes:
        """The terminal echoes what is typed meanwhile, which may be a hidden line, or a password a moment early."""
        if typed and any(line.startswith(b" ") for line in unread.splitlines()):
            return b""  # a correction, or output in between, would keep its echo from being found
        output = bytes(self._kept)
        for line in typed.splitlines():
            if len(line) >= _SHORTEST_TYPED:
                output = output.replace(line, b"", 1)
        return _JOB_NOTICE.sub(b"", output)
