"""Plain bash as the control: the same start-up files and keys, for comparing the lines or the screens."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tests.terminal.driver import AISH, Shell, skip_welcome

# Enter could run what the keys have made of the line, so this key writes it down, and puts another in its place.
REPORT, _ENTER = "\x1b[24~", "\x1b[23~"
_REPORTING = r"""
report() {
    printf '%s|%s\0' "${READLINE_LINE:0:READLINE_POINT}" "${READLINE_LINE:READLINE_POINT}" >>~/lines
    READLINE_LINE='printf "new %s\n" prompt'
}
for keymap in emacs vi-insert vi-command; do bind -m $keymap -x '"\e[24~": report' '"\e[23~": accept-line'; done
HISTIGNORE='printf "new*'
bind 'set revert-all-at-newline on'
"""
_READS_KEYS = b"\x1b[?2004h"


@dataclass
class Twin:
    shell: Shell
    home: Path

    def line_after(self, keys):
        """With a bar at the cursor."""
        count = len(self._lines())
        self.shell.send(keys + REPORT)
        self.shell.until(lambda: len(self._lines()) > count, "the line to be reported")
        known = len(self.shell.raw)
        self.shell.send(_ENTER)
        self.shell.until(lambda: re.search(rb"(?s)new prompt.*p> ", self.shell.raw[known:]), "a new prompt")
        return self._lines()[-1]

    def _lines(self):
        return (self.home / "lines").read_text(errors="replace").split("\0")[:-1]


def start_twin(home, environ, program, rc="", inputrc="", history=(), size=(24, 60)):
    """`program` is "bash" or "aish". Each needs a home of its own."""
    (home / ".config/aish").mkdir(parents=True)
    (home / ".config/aish/config.py").write_text("discovery_ports = []\n")
    (home / ".bashrc").write_text(f"PS1='p> '\n{rc}\n{_REPORTING}")
    (home / ".inputrc").write_text(inputrc + "\n")
    (home / ".bash_history").write_text("".join(f"{line}\n" for line in history))
    for name in ("lines", "apple.txt", "apricot.txt", "berry.txt"):
        (home / name).touch()
    skip_welcome(home)
    path = AISH if program == "aish" else os.environ.get("TEST_BASH", "/bin/bash")
    shell = Shell([path], environ | {"HOME": str(home)}, home, size)
    shell.until(lambda: shell.prompts if program == "aish" else _READS_KEYS in shell.raw or shell.line, "a prompt")
    return Twin(shell, home)
