"""Which process reads the keys of a pty, as far as /proc shows it."""

import os
import signal
import termios
from pathlib import Path

from aish.executor.watchdog import (
    GROUP,
    PARENT,
    TERMINAL,
    TERMINAL_GROUP,
    arguments_of,
    process_stat,
    process_stats,
    waits_for_child,
)

_OUTPUT_MODES, _LOCAL_MODES = 1, 3  # places in termios's list
_BLOCKED_SIGNALS = 29  # in /proc/PID/stat, after the program's name
_WORLD = ("root", "ns/mnt", "ns/user", "ns/pid", "ns/net", "ns/uts")
_CHANGES_USER = ("su", "sudo", "doas", "runuser")


def is_relayed(master: int) -> bool:
    """Whether the program in front passes everything on to another terminal, as ssh, docker and script do."""
    modes = termios.tcgetattr(master)
    return not (modes[_OUTPUT_MODES] & termios.OPOST or modes[_LOCAL_MODES] & (termios.ISIG | termios.ICANON))


def is_password_mode(master: int) -> bool:
    return bool(termios.tcgetattr(master)[_LOCAL_MODES] & (termios.ICANON | termios.ECHO) == termios.ICANON)


def leader_of(master: int) -> int:
    """The first process of the job in front, or 0 if it cannot be seen."""
    return group if process_stat(group := os.tcgetpgrp(master)) else 0


def reader_of(master: int) -> int:
    """The process that the keys end up with, or 0 if that is out of sight, as beyond ssh."""
    if not (group := leader_of(master)) or not is_relayed(master):
        return group
    stats = process_stats()
    while True:
        members = {pid for pid, stat in stats.items() if int(stat[GROUP]) == group}
        further = [
            int(stat[TERMINAL_GROUP])
            for stat in stats.values()
            if int(stat[PARENT]) in members and stat[TERMINAL] not in (b"0", stats[int(stat[PARENT])][TERMINAL])
        ]
        if len(further) != 1:
            return group if members == {group} and is_bash(group) else 0
        group = further[0]


def has_ended(pid: int) -> bool:
    return process_stat(pid)[:1] in ([], [b"Z"])


def program_name(pid: int) -> str:
    return os.path.basename(arguments_of(pid)[0].partition(" ")[0]).removeprefix("-")


def directory_to_follow(program: int, bash: int) -> str:
    """The program's own, unless being there would keep it from unmounting a file system that it has left again."""
    theirs, bashs = f"/proc/{program}/cwd", f"/proc/{bash}/cwd"
    try:
        return theirs if os.stat(theirs).st_dev in (os.stat("/").st_dev, os.stat(bashs).st_dev) else bashs
    except OSError:
        return bashs


def is_interactive_bash(arguments: list[str]) -> bool:
    """Whether this is the command line of a bash that has no script or command to run, and is not restricted."""
    if not arguments or os.path.basename(arguments[0]).removeprefix("-") != "bash":
        return False
    words = iter(arguments[1:])
    for word in words:
        if word in ("--rcfile", "--init-file", "-o", "+o", "-O", "+O"):
            next(words, None)
        elif not word.startswith(("-", "+")) or ({"c", "r"} & set(word) and not word.startswith("--")):
            return False
    return True


def is_bash(pid: int) -> bool:
    return is_interactive_bash(arguments_of(pid))


def is_idle_bash(pid: int) -> bool | None:
    """None if it is too early to tell: on a busy machine bash shows its prompt well before it sleeps on the keys."""
    if not (stat := process_stat(pid)) or not is_bash(pid):
        return False
    if stat[0] in (b"R", b"D"):
        return None
    # A program that a start-up file runs has no process group of its own, so bash seems to be in front even then.
    has_child_in_front = int(stat[_BLOCKED_SIGNALS]) >> (signal.SIGCHLD - 1) & 1
    return stat[0] == b"S" and not has_child_in_front and not waits_for_child(pid)


def is_meant_to_be_plain(pid: int) -> bool:
    try:
        entries = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0")
    except OSError:
        return False
    environ = dict(entry.partition("=")[::2] for entry in entries)
    config = environ.get("XDG_CONFIG_HOME") or environ.get("HOME", "") + "/.config"
    return (environ.get("AISH_OFF") or "0") != "0" or os.path.exists(config + "/aish/off")


def is_own(pid: int) -> bool:
    """Whether it runs as aish does, so that aish may look at files, and put them back, in its place."""
    try:
        places = ((f"/proc/{pid}/{part}", f"/proc/self/{part}") for part in _WORLD)
        if os.stat(f"/proc/{pid}").st_uid != os.getuid() or not all(os.path.samefile(*pair) for pair in places):
            return False
    except OSError:
        return False
    while pid != os.getpid():
        if not (stat := process_stat(pid)) or os.path.basename(arguments_of(pid)[0]) in _CHANGES_USER:
            return False
        pid = int(stat[PARENT])
    return True
