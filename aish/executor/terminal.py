"""The user's terminal: its modes, its size, and writing to it."""

import os
import select
import termios

from aish.executor.noise import PASTE_OFF

_INPUT, _OUTPUT, _LOCAL, _SPECIAL = 0, 1, 3, 6  # places in termios's list
_OTHER_SCREEN = b"\x1b[?1049"
_PLAIN_MODES = b"\x1b[?25h\x1b[?1000;1002;1003;1004;1006l\x1b[?1l\x1b>\x1b[0m"  # cursor, mouse, focus, keypad, colour


def terminal_name(descriptor: int = 0) -> str:
    try:
        return os.ttyname(descriptor)
    except OSError:  # in a container, it may be the host's
        return ""


class Terminal:
    def __init__(self, input_fd: int = 0, output_fd: int = 1) -> None:
        self.input_fd = input_fd
        self._output_fd = output_fd
        # For aish's own text. The terminal is raw, so line ends are translated here.
        self.text = open(output_fd, "w", errors="replace", newline="\r\n", closefd=False)  # noqa: SIM115
        self.is_on_other_screen = False
        self.original_modes = termios.tcgetattr(input_fd)

    def size(self) -> tuple[int, int]:
        """Rows and columns. A serial line may report none, and so does a terminal that has hung up."""
        try:
            rows, columns = termios.tcgetwinsize(self.input_fd)
        except termios.error:
            rows = columns = 0
        return rows or 24, columns or 80

    def write(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self._output_fd, data) :]
            except BlockingIOError:  # another program has left the terminal non-blocking
                select.select([], [self._output_fd], [])

    def abandon(self) -> None:
        """It has hung up. What is still written on the way out goes nowhere, and raises nothing."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self._output_fd)

    def fresh_line(self) -> str:
        # A row of spaces wraps only if the cursor was not at the left edge, so the cursor need not be asked for.
        return " " * self.size()[1] + "\r\x1b[K"

    def start_fresh_line(self) -> None:
        self.write(self.fresh_line().encode())

    def make_raw(self, *, translate_newlines: bool = False) -> None:
        modes = [*self.original_modes]
        modes[_INPUT] &= ~(termios.BRKINT | termios.ICRNL | termios.INLCR | termios.IGNCR | termios.ISTRIP)
        modes[_INPUT] &= ~termios.IXON
        modes[_LOCAL] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
        special = modes[_SPECIAL] = [*modes[_SPECIAL]]
        special[termios.VMIN], special[termios.VTIME] = 1, 0
        if not translate_newlines:
            modes[_OUTPUT] &= ~termios.OPOST
        termios.tcsetattr(self.input_fd, termios.TCSANOW, modes)

    def note_screen_switches(self, output: bytes) -> None:
        if (at := output.rfind(_OTHER_SCREEN)) >= 0:
            self.is_on_other_screen = output.startswith(b"h", at + len(_OTHER_SCREEN))

    def restore(self, *, after_cut: bool = False) -> None:
        """`after_cut`: a program was cut off, as by a dropped connection, and could not put its own modes back."""
        try:
            termios.tcsetattr(self.input_fd, termios.TCSANOW, self.original_modes)
            self.write(PASTE_OFF + ((_OTHER_SCREEN + b"l") * self.is_on_other_screen + _PLAIN_MODES) * after_cut)
        except (OSError, termios.error):
            pass  # it has hung up
