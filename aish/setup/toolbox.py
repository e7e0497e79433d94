"""Runs the heavy tools that only an install needs, from a Python environment of their own that is deleted after it."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from aish.errors import AishError, exit_status
from aish.setup.places import Places

CONVERTER, INSTALLER, BUILDERS = ("gguf==0.19.0",), ("py-rattler==0.30.0",), ("cmake==4.5.1", "ninja==1.13.2")

OnShare = Callable[[float], None]  # is told how much of a job is done, from 0 to 1

_STEP = re.compile(rb"\[(\d+)/(\d+)\]")  # as ninja and convert.py count


class Toolbox:
    def __init__(self, places: Places) -> None:
        self.bin = places.work / "tools/bin"
        self._log = places.setup_log
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def install(self, *packages: str) -> None:
        ready = self.bin / ".ready"
        if not ready.exists():
            what = "making a Python environment (on Debian that needs python3-venv)"
            self.run(what, sys.executable, "-I", "-m", "venv", "--clear", self.bin.parent)
            ready.touch()
        self.pip("install", *packages)

    def pip(self, *words: object) -> None:
        self.run(f"pip {words[0]}", self.bin / "python", "-I", "-m", "pip", "--no-cache-dir", *words)

    def script(self, what: str, name: str, *words: object, on_share: OnShare | None = None) -> None:
        """One of the files beside this one that import those tools."""
        self.run(what, self.bin / "python", "-I", Path(__file__).with_name(name), *words, on_share=on_share)

    def run(
        self, what: str, *words: object, on_share: OnShare | None = None, environ: Mapping[str, str] | None = None
    ) -> None:
        """Its output goes to the log, and the last line into the error."""
        if self._is_stopped:
            raise KeyboardInterrupt
        last = b""
        process = subprocess.Popen(
            [str(word) for word in words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.bin.parent.parent,
            env={**os.environ, "PATH": f"{self.bin}:{os.environ.get('PATH', os.defpath)}", **(environ or {})},
            process_group=0,
        )
        self._running.add(process)
        with process:
            try:
                with self._log.open("ab") as log:
                    for line in process.stdout or ():
                        log.write(line)
                        last = line.strip() or last
                        if on_share and (step := _STEP.match(line)):
                            on_share(int(step[1]) / int(step[2]))
            except BaseException:
                _end(process)
                raise
            finally:
                self._running.discard(process)
        if process.returncode:
            reason = last.decode(errors="replace")[:300] or f"status {exit_status(process.returncode)}"
            raise AishError(f"{what} failed ({reason})", f"see {self._log}")

    def stop(self) -> None:
        """End what other threads are running."""
        self._is_stopped = True
        for process in list(self._running):
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
