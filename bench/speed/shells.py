"""Starts each shell in a throwaway home, with a prompt that counts commands, so that nothing waits on a guess."""

import os
import pty
import select
import shutil
import signal
import tempfile
import termios
import time
from pathlib import Path

PEERS = ("bash", "zsh", "fish", "xonsh")
EDITOR_IS_READY = b"\x1b]133;B\a"
_START_UP_FILES = {
    ".bashrc": "PS1='<\\#> '",
    ".zshrc": 'n=0; precmd() { PS1="<$((++n))> " }',
    ".config/fish/config.fish": 'set -g n 1; set -g fish_greeting; function fish_prompt; echo "<$n> "; end\n'
    "function count_up --on-event fish_postexec; set n (math $n + 1); end",
    ".local/share/fish/generated_completions/.keep": "",
    ".xonshrc": "import itertools; _n = itertools.count(1)\n"
    "events.on_pre_prompt_format(lambda **_: __xonsh__.env.__setitem__('PROMPT', f'<{next(_n)}> '))",
    ".config/aish/config.py": "discovery_ports = []",
}


class Home:
    def __init__(self, **variables):
        self._folder = tempfile.TemporaryDirectory()
        self.path = Path(self._folder.name)
        for name, text in _START_UP_FILES.items():
            self.write(name, text + "\n")
        self.environ = {"HOME": str(self.path), "PATH": "/usr/bin:/bin", "TERM": "xterm", "LANG": "C.UTF-8"} | variables

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)


def installed_peers():
    return {name: path for name in PEERS if (path := shutil.which(name))}


class Running:
    def __init__(self, program, home):
        self.started = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            termios.tcsetwinsize(0, (40, 120))
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            os.chdir(home.path)
            os.execve(program, [program], home.environ)
        self._tail = b""
        self._prompt = 1

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.fd)
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def send(self, data):
        while data:
            readable, writable, _ = select.select([self.fd], [self.fd], [])
            if readable:
                self._read()
            if writable:
                data = data[os.write(self.fd, data[:1024]) :]

    def wait_for(self, text):
        """The moment at which it appeared."""
        while (at := self._tail.find(text)) < 0:
            self.wait_for_output()
        self._tail = self._tail[at + len(text) :]
        return time.perf_counter()

    def wait_for_output(self):
        if not select.select([self.fd], [], [], 120)[0]:
            raise TimeoutError(f"nothing came after {self._tail[-300:]!r}")
        self._read()
        return time.perf_counter()

    def wait_for_prompt(self):
        return self.wait_for(b"<%d>" % self._prompt)

    def run(self, line):
        """Seconds from the line to the next prompt."""
        self._prompt += 1
        started = time.perf_counter()
        self.send(line + b"\r")
        return self.wait_for_prompt() - started

    def settle(self, seconds):
        while select.select([self.fd], [], [], seconds)[0]:
            self._read()
        self._tail = b""

    def status(self, field):
        """A number from /proc, summed over the threads if it is a count of context switches."""
        tasks = Path(f"/proc/{self.pid}/task").iterdir() if "switches" in field else [Path(f"/proc/{self.pid}")]
        lines = (line for task in tasks for line in (task / "status").read_text().splitlines())
        return sum(int(line.split()[1]) for line in lines if line.startswith(field + ":"))

    def _read(self):
        data = os.read(self.fd, 65536)
        if b"\x1b[6n" in data:
            os.write(self.fd, b"\x1b[1;1R")
        self._tail = self._tail[-256:] + data
