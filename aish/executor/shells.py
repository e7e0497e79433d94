"""The bashes on one pty: the first, and those that aish has been attached to within it.

Each has a nonce of its own, so that an inner one, which may be on a host that is not to be trusted, cannot speak for
an outer one. The one in front is whichever sent the last frame. That covers `exit`, a cut connection and `fg` alike.
"""

from aish.executor.engine import Engine
from aish.executor.watchdog import Watchdog

FRAME_START = b"\x1b]7777;"
NONCE_LENGTH = 16


class Shell:
    def __init__(self, nonce: bytes, watchdog: Watchdog, pid: int, name: str, *, is_attached: bool = False) -> None:
        self.nonce = nonce
        self.engine = Engine(nonce, follows_launcher=bool(pid) and not is_attached)
        self.watchdog = watchdog
        self.pid = pid  # 0 unless it runs as aish does: the same user, with the same files
        self.name = name  # of the user and host, if it has no pid
        self.is_attached = is_attached  # as against the first
        self.carrier = 0  # if attached: the process with which it ends, which is itself or the likes of ssh
        self.is_relayed = False


class SpeakerParser:
    """Cuts output before each frame, and tells whose that is."""

    def __init__(self) -> None:
        self._tail = b""

    def feed(self, chunk: bytes) -> list[tuple[bytes, bytes]]:
        """Pieces of the output, each with the nonce of the frame that it starts with, or b""."""
        data, self._tail = self._tail + chunk, b""
        last = data.rfind(b"\x1b", max(0, len(data) - len(FRAME_START) - NONCE_LENGTH + 1))
        if last >= 0 and FRAME_START.startswith(data[last : last + len(FRAME_START)]):
            data, self._tail = data[:last], data[last:]
        first, *rest = data.split(FRAME_START)
        return [(b"", first), *((piece[:NONCE_LENGTH], FRAME_START + piece) for piece in rest)]
