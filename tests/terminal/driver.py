"""Drives a shell on a pty and reads its rendered screen. Every wait is for a condition."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

import pexpect
import pyte
import pytest

AISH = str(Path(sys.executable).with_name("aish"))
UP, DOWN, RIGHT, LEFT, HOME, END = (f"\x1b[{letter}" for letter in "ABCDHF")
CTRL_C, CTRL_D, CTRL_G, CTRL_R, CTRL_U, CTRL_Z = "\x03\x04\x07\x12\x15\x1a"
PATIENCE_SECONDS = 30
_OFFER_LISTENS = b"n skip"
_EDITOR_IS_READY = b"\x1b]133;B\a"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def need(*programs):
    """A user's machine may lack a tool. CI may not."""
    for program in programs:
        if not shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin"):
            unavailable(f"{program} is not installed")


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def skip_welcome(home):
    """So that the screen is that of every start but the first."""
    with contextlib.suppress(OSError):  # a test has broken the folder on purpose
        (home / ".local/state/aish").mkdir(0o700, parents=True, exist_ok=True)
        (home / ".local/state/aish/welcomed").touch(0o600)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def kill_those_at_home(home):
    """Whatever a test has left running, as a bash does whose terminal is cut in the midst of a completer."""
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if b"HOME=" + bytes(home) in path.read_bytes().split(b"\0"):
                os.kill(int(path.parent.name), signal.SIGKILL)


class _Screen(pyte.Screen):
    def __init__(self, columns, rows):
        self.scrolled = []
        super().__init__(columns, rows)

    def row(self, y):
        line = self.buffer[y]
        return "".join(line[x].data for x in range(max(line, default=-1) + 1)).rstrip()

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled = [*self.scrolled[-200:], self.row(0)]
        super().index()

    def report_device_status(self, mode=0, **private):
        if not private:
            super().report_device_status(mode)

    def select_graphic_rendition(self, *attributes, **private):
        if not private:
            super().select_graphic_rendition(*attributes)


class Shell:
    def __init__(self, argv, environ, cwd, size=(30, 100)):
        self.child = pexpect.spawn(
            shlex.join(map(str, argv)) if len(argv) == 1 else str(argv[0]),  # pexpect splits a lone word
            [str(word) for word in argv[1:]],
            env=environ,
            cwd=str(cwd),
            dimensions=size,
            preexec_fn=lambda: signal.signal(signal.SIGPIPE, signal.SIG_DFL),
        )
        self.child.delaybeforesend = None
        self.raw = bytearray()
        self.prompts = self._last_offer = 0
        self.has_ended = False
        self.screen = _Screen(size[1], size[0])
        self.screen.write_process_input = self.child.send
        self._stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(self.screen.scrolled + [self.screen.row(y) for y in range(self.screen.lines)]).rstrip()

    @property
    def line(self):
        """The cursor's row, up to the cursor."""
        cells = self.screen.buffer[self.screen.cursor.y]
        return "".join(cells[x].data for x in range(self.screen.cursor.x))

    def send(self, keys):
        data = keys.encode(errors="surrogateescape")
        for start in range(0, len(data), 1024):
            self.child.send(data[start : start + 1024])
            self.read(0)

    def type(self, keys, seconds_per_key):
        for key in keys:
            self.send(key)
            self.pause(seconds_per_key)

    def pause(self, seconds):
        """Part of the input, as when a person hesitates. Never a way to wait for a result."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not self.has_ended:
            self.read(left)

    def until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline and not self.has_ended, f"waited for {what}; the screen:\n{self.text}"
            self.read(0.05)
        return result

    def see(self, pattern):
        return self.until(lambda: re.search(pattern, self.text, re.MULTILINE), repr(pattern))

    def see_line(self, line):
        self.until(lambda: self.line == line, f"the line {line!r}")

    def see_prompt(self, number=1):
        self.until(lambda: self.prompts >= number, f"prompt {number}")
        return self

    def press(self, keys):
        """Keys that end in a new prompt."""
        number = self.prompts + 1
        self.send(keys)
        self.see_prompt(number)

    def run(self, line):
        self.press(line + "\r")

    def start(self, line):
        """Run a command that prints `started` and then keeps the terminal."""
        count = len(re.findall("^started$", self.text, re.MULTILINE))
        self.send(line + "\r")
        self.until(lambda: len(re.findall("^started$", self.text, re.MULTILINE)) > count, "the command to start")

    def value(self, expression):
        marker = f"v{self.prompts}"
        self.run(f'echo "{marker}=<{expression}>"')
        return self.see(rf"^{marker}=<(.*)>$")[1]

    def await_offer(self):
        self.until(lambda: self.raw.find(_OFFER_LISTENS, self._last_offer + 1) >= 0, "an offer to listen")
        self._last_offer = self.raw.rfind(_OFFER_LISTENS)

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def exit_status(self):
        self.until(lambda: self.has_ended, "the shell to end")
        self.child.wait()
        return self.child.exitstatus

    def close(self):
        self.child.close(force=True)

    def read(self, seconds):
        try:
            try:
                data = self.child.read_nonblocking(65536, seconds)
            except pexpect.EOF:  # also if the child wrote and died just after pexpect had looked for output
                data = self.child.read_nonblocking(65536, 0)
        except pexpect.TIMEOUT:
            return
        except pexpect.EOF:
            self.has_ended = True
            return
        self.prompts += (self.raw[1 - len(_EDITOR_IS_READY) :] + data).count(_EDITOR_IS_READY)
        self.raw += data
        self._stream.feed(data.replace(b"\x1b[s", b"\x1b7").replace(b"\x1b[u", b"\x1b8"))  # pyte knows only these
