"""The name of the running program, put where tmux and terminals look for it: among the real terminal's processes."""

import os
import subprocess
from contextlib import suppress

from aish.executor.watchdog import process_stat

_ARGUMENTS = slice(45, 47)  # their start and end in memory, in /proc/PID/stat after the program's name


class ProcessName:
    def __init__(self) -> None:
        self.shown = ""
        self._place = [int(address) for address in process_stat(os.getpid())[_ARGUMENTS]]
        # The short name never follows the program, or `killall -9 vim` would end the shell too.
        with suppress(OSError), open("/proc/self/comm", "w", encoding="ascii") as short_name:
            short_name.write("aish")

    def show(self, name: str) -> bool:
        """Returns whether that is a change."""
        if name == self.shown or not self._place:
            return False
        self.shown, (start, end) = name, self._place
        with suppress(OSError), open("/proc/self/mem", "r+b", buffering=0) as memory:
            memory.seek(start)
            # tmux takes the first word. The second keeps `pidof` from taking aish for the program.
            memory.write(os.fsencode(f"{name} (aish)")[: end - start - 1].ljust(end - start, b"\0"))
        return True


class Namesake:
    """An idle process called `aish/vim`, for tmux bindings that ask `ps -t` whether a key is for the editor.

    It is not aish itself, so that `pkill -9 vim` spares the shell.
    """

    def __init__(self) -> None:
        self._name = ""
        self._process: subprocess.Popen[bytes] | None = None

    def show(self, name: str) -> None:
        if name == self._name:
            return
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._name, self._process = name, None
        if name:
            command = ["/bin/sh", "-c", 'exec 2>&-; printf "aish/%s" "$NAME" >/proc/self/comm; read _']
            with suppress(OSError):  # the pipe ends it with aish, however that ends
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, env={"NAME": name}, cwd="/")
