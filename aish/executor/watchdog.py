"""Tells a bash that will never answer from one that is only slow.

A prompt that takes seconds, a loaded machine and a slow link are all in order, so time alone decides nothing. bash has
stalled only if it sits waiting for keys, with nothing of ours left to read.
"""

import os
import select
import termios
import time

from aish.executor.engine import ECHOING, Engine

LOOK_SECONDS = 0.25
PARENT, GROUP, TERMINAL, TERMINAL_GROUP, _STARTED = 1, 2, 4, 5, 19  # in /proc/PID/stat, after the program's name
_INPUT_MODES, _LOCAL_MODES = 0, 3  # places in termios's list


class Watchdog:
    def __init__(self, master: int, pid: int, *, is_attached: bool = False) -> None:
        """With no pid, as on a remote host, bash's process cannot be looked at."""
        self.sees_bash = bool(process_stat(pid))
        self._master = master
        self._pid = pid
        self._attached_as = arguments_of(pid) if is_attached else []
        self._heard_at = 0.0
        self._idle_looks = 0

    def note_frame(self) -> None:
        self._idle_looks = 0
        self._heard_at = time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))

    def count_idle_looks(self, engine: Engine) -> int:
        """How many looks in a row have found bash idle. Call it every LOOK_SECONDS while an answer is awaited."""
        # Where bash cannot be seen, silence may be the link's. A readline that has lost our keys shows them as text.
        is_idle = (
            self._is_waiting_for_keys(engine) if self.sees_bash else engine.has_prompted and engine.holds_question()
        )
        is_idle |= engine.phase == ECHOING and not self.is_bash_in_front()  # the command has begun
        is_our_turn = any(select.select([self._master], [self._master] * bool(engine.to_bash), [], 0))
        self._idle_looks = self._idle_looks + 1 if is_idle and not is_our_turn else 0
        return self._idle_looks

    def has_readline_modes(self) -> bool:
        """`read -n` also takes the keys one by one, but leaves Enter translated."""
        modes = termios.tcgetattr(self._master)
        return not (modes[_LOCAL_MODES] & termios.ICANON or modes[_INPUT_MODES] & termios.ICRNL)

    def is_busy(self) -> bool:
        return self.sees_bash and not may_wait_for_keys(self._pid)

    def is_bash_in_front(self) -> bool:
        return not self.sees_bash or os.tcgetpgrp(self._master) == self._pid

    def is_our_bash_in_front(self) -> bool:
        """False after `exec`, and where that cannot be seen."""
        return self.sees_bash and self.is_bash_in_front() and not self._replacement()

    def replacing_shell(self) -> str:
        """The name of the shell that `exec` has put in the place of ours, or ""."""
        name = self._replacement() if self.sees_bash and self.is_bash_in_front() else ""
        return name if name.isalnum() and name.endswith("sh") and name != "ssh" else ""

    def _replacement(self) -> str:
        words = arguments_of(self._pid)
        is_ours = words == self._attached_as or "--posix" in words or any(it.endswith("hooks.bash") for it in words)
        return "" if is_ours else os.path.basename(words[0]).removeprefix("-")

    def _is_waiting_for_keys(self, engine: Engine) -> bool:
        if not self.is_bash_in_front():  # a trap's program finds the terminal raw, so that alone shows nothing
            return engine.holds_question() and not termios.tcgetattr(self._master)[_LOCAL_MODES] & termios.ICANON
        if not may_wait_for_keys(self._pid):
            return False
        # bash also sleeps while a substitution runs. An older child, as of `exec 2> >(tee log)`, is not waited for.
        since = (self._heard_at - 2 * LOOK_SECONDS) * os.sysconf("SC_CLK_TCK")
        others = (stat for pid, stat in process_stats().items() if pid != self._pid)
        return not any(int(stat[GROUP]) == self._pid and int(stat[_STARTED]) >= since for stat in others)


def may_wait_for_keys(pid: int) -> bool:
    """Whether it sleeps, and not until a child ends or writes."""
    return not waits_for_child(pid) and process_stat(pid)[:1] == [b"S"]


def waits_for_child(pid: int) -> bool:
    asleep_in = _read(f"/proc/{pid}/wchan")  # a function of the kernel's, if it tells
    return b"pipe" in asleep_in or asleep_in == b"do_wait"


def process_stat(pid: int) -> list[bytes]:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def process_stats() -> dict[int, list[bytes]]:
    return {int(name): stat for name in os.listdir("/proc") if name.isdecimal() and (stat := process_stat(int(name)))}


def arguments_of(pid: int) -> list[str]:
    """From argv[0] on, which is "" if the process has ended."""
    return os.fsdecode(_read(f"/proc/{pid}/cmdline")).removesuffix("\0").split("\0")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:  # the process has ended, or the system has no /proc
        return b""
