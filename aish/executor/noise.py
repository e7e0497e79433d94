"""Takes what readline draws on our account out of bash's output, and leaves what programs wrote."""

PASTE_ON, PASTE_OFF = b"\x1b[?2004h", b"\x1b[?2004l"
PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
_LINE_CLEARING = (b"\r", b"\x1b[K", PASTE_ON)
_KEY_STARTS = (b"\x1b[77", b"^[[77", b"[77")


def split_line_clearing(text: bytes) -> tuple[bytes, bytes]:
    """Readline clears its line before each key of ours. That is the second part."""
    rest = text
    while ending := next((ending for ending in _LINE_CLEARING if rest.endswith(ending)), None):
        rest = rest.removesuffix(ending)
    return rest, text[len(rest) :]


def before_key(text: bytes) -> bytes:
    """The output that came ahead of a key's frame."""
    rest, clearing = split_line_clearing(text)
    if rest and clearing.startswith(b"\r" + PASTE_ON):  # a prompt hook's, since readline had yet to start
        return rest.replace(PASTE_ON, b"") + b"\r"
    if b"\x1b[K" not in text:  # on a terminal that cannot clear a line, readline starts a new one
        rest = split_line_clearing(rest.removesuffix(b"\r\n"))[0].rstrip(b" ").removesuffix(b"\r")
    return rest.replace(PASTE_ON, b"")


def after_interrupt(text: bytes) -> bytes:
    """Without readline's `^C` and new line, since the editor has drawn its own."""
    for drawn in (b"^C", b"\x1b[K", PASTE_ON, PASTE_OFF):
        text = text.replace(drawn, b"")
    return text.lstrip(b"\r\n")


def around_echo(text: bytes, line: bytes) -> bytes:
    """What background jobs wrote while readline echoed the line. If the two cannot be told apart, nothing."""
    echo = line.replace(b"\n", b"\r\n")
    before, found, after = text.replace(b" \r", b"").rpartition(echo) if echo else (b"", b"", b"")
    others = before + after.removesuffix(b"\r\n")
    return others if found and b"\n" in others else b""


class LateEcho:
    """After `exec 2> >(tee log)`, readline's echo of a line comes through that program, among the command's output."""

    def __init__(self, line: bytes) -> None:
        self.may_come = False  # a prompt has come that way
        self._rest = line + b"\n"
        self._is_over = False

    def remove_from(self, text: bytes) -> bytes:
        text = text.replace(b"\r\x1b[K\r", b"")  # this late, it would clear a row of the output
        if self._is_over:
            return text
        echo, end, after = text.partition(PASTE_OFF)
        if self.may_come:
            echo = self._after_echo(echo)
        self._is_over = bool(end)
        return (echo.removesuffix(b"\r\n") if end and self._rest else echo) + after.removeprefix(b"\r")

    def _after_echo(self, text: bytes) -> bytes:
        rest, at = memoryview(self._rest), 0
        while rest and at < len(text):
            if text[at] == rest[0]:
                rest = rest[1:]
            elif text[at] != ord("\r") and text[at : at + 2] != b" \r":  # which is how readline wraps a row
                break
            at += 1
        if at < len(text) and len(rest) > 1:  # it was the command's output
            return text
        self._rest = bytes(rest)
        return text[at:]


def without_start_warnings(text: bytes) -> bytes:
    """Those of a missing locale and a deleted directory. The launcher is a bash too, and has given them already."""
    lines = text.splitlines(keepends=True)
    return b"".join(line for line in lines if b": warning: setlocale: " not in line and b"shell-init: " not in line)


def without_our_calls(text: bytes) -> bytes:
    """`set -v` prints them."""
    if b"{ __aish_" not in text:
        return text
    kept = []
    for line in text.splitlines(keepends=True):
        before, call, _ = line.partition(b"{ __aish_")
        kept.append(before if call and line.endswith(b'"$__aish_leave"\r\n') else line)
    return b"".join(kept)


def without_our_keys(text: bytes, nonce: bytes) -> bytes:
    """A Ctrl-C at the wrong moment leaves them among the typed keys, or has the terminal echo them."""
    if b"[77" in text:
        sentinel = b"70" + nonce
        endings = (sentinel + b"\x1e", sentinel + b"^^", sentinel, *(b"%d~" % number for number in range(71, 82)))
        for start in _KEY_STARTS:
            for ending in endings:
                text = text.replace(start + ending, b"")
    return text
