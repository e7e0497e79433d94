"""This machine's files, manual pages and `bash -n`: the part of `Host` that needs no running shell."""

import asyncio
import errno
import heapq
import importlib
import os
import re
import shutil
import stat
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from aish.ports import Facts, FileKind

HELPER_SECONDS = 10
_TOPIC = re.compile(r"[A-Za-z0-9_\[][\w.+:@-]{0,99}", re.ASCII)  # so never an option or a path
_EMPHASIS = re.compile(r".\x08|\x1b\[[0-9;]*m")
_RAN_OUT = re.compile("unexpected end of file|unexpected EOF|delimited by end-of-file")
# One line to a paragraph where it fits, and no hyphenation, so that a flag is never cut in two.
_MAN_SETTINGS = {"MANPAGER": "cat", "MANWIDTH": "200", "MANOPT": "--nh --nj", "MANSECT": "1:8:6:5:7", "LC_ALL": "C"}


def bash_path() -> str:
    return os.environ.get("AISH_BASH") or shutil.which("bash", path=os.defpath) or "bash"


def for_syntax_check(command: str) -> str:
    """The text to give `bash -n`, which accepts a last backslash. It rejects an open `$(`, except in a comment."""
    ends_in_backslash = (len(command) - len(command.rstrip("\\"))) % 2
    return command[:-1] + " $(" if ends_in_backslash else command


def ran_out(stderr: bytes) -> bool:
    """Whether `bash -n`, in the C locale, says that the text ended in the middle of a command."""
    return bool(_RAN_OUT.search(_first_complaint(stderr)))


def _first_complaint(stderr: bytes) -> str:
    return stderr.decode(errors="replace").partition("\n")[0].partition(": ")[2]


class LocalMachine(ABC):
    name = ""
    cache_dir: Path | None = None  # where parsed manual pages are kept, if anywhere

    def __init__(self) -> None:
        self._manuals: dict[str, str | None] = {}

    @abstractmethod
    async def facts(self) -> Facts: ...

    async def system(self) -> str:
        import platform

        if platform.system() == "Darwin":
            return f"macOS {platform.mac_ver()[0]}, BSD tools"
        if platform.system() != "Linux":
            return f"{platform.system()} {platform.release()}, BSD tools"
        try:
            name = platform.freedesktop_os_release()["PRETTY_NAME"]
        except OSError:
            name = "Linux"
        is_busybox = os.path.realpath("/bin/ls").endswith("busybox")
        return f"{name}, {'BusyBox' if is_busybox else 'GNU'} tools"

    async def syntax_error(self, command: str) -> str | None:
        if "\0" in command:
            return "a command cannot hold a NUL character"
        extglob = ["-O", "extglob"] if "extglob" in (await self.facts()).options else []
        text = for_syntax_check(command)
        checked = await self._run_helper([bash_path(), "--norc", *extglob, "-n"], {}, os.fsencode(text))
        if checked is None:
            return f"{bash_path()} could not check it"
        if text != command and ran_out(checked.stderr):
            return "the last line ends in a backslash"
        if checked.returncode or checked.stderr:  # an unfinished here-document gets only a warning
            return _first_complaint(checked.stderr) or "syntax error"
        return None

    async def manual(self, topic: str) -> str | None:
        topic = "-".join(topic.split())  # `git commit` is git-commit(1)
        if not _TOPIC.fullmatch(topic):
            return None
        if topic not in self._manuals:
            self._manuals[topic] = await self._read_manual(topic) or None
        return self._manuals[topic]

    async def _read_manual(self, topic: str) -> str:
        await asyncio.to_thread(importlib.import_module, "aish.programs.page_cache")  # no key may wait for it
        from aish.programs.page_cache import PageCache

        environ = {name: os.environ[name] for name in ("PATH", "MANPATH", "HOME") if name in os.environ} | _MAN_SETTINGS
        cache = PageCache(self.cache_dir / "manuals", environ) if self.cache_dir and not self.name else None
        if cache and (page := await asyncio.to_thread(cache.load, topic)) is not None:
            return page
        commands = [["man", topic], ["man", "-w", topic]] if cache else [["man", topic]]
        shown, *found = await asyncio.gather(*(self._run_helper(command, environ) for command in commands))
        page = _EMPHASIS.sub("", shown.stdout.decode(errors="replace")) if shown else ""
        # Some container images have a `man` that prints an apology and succeeds.
        page = page if re.search(r"^NAME\b", page, re.MULTILINE | re.IGNORECASE) else ""
        # A page that is there but was not shown may be shown next time.
        if cache and shown and found[0] and (page or found[0].returncode):
            await asyncio.to_thread(cache.save, topic, page, os.fsdecode(found[0].stdout).partition("\n")[0])
        return page

    async def file_kind(self, path: str) -> FileKind | None:
        return await asyncio.to_thread(_file_kind, path)

    async def list_folder(self, path: str, limit: int) -> list[str]:
        return await asyncio.to_thread(_list_folder, path, limit)

    async def read_file(self, path: str, limit: int) -> bytes:
        return await asyncio.to_thread(_read_file, path, limit)

    async def write_file(self, path: str, content: bytes) -> None:
        """Missing folders are made. An existing file keeps its mode, owner and links."""
        await asyncio.to_thread(_write_file, path, content)

    async def _run_helper(
        self, arguments: Sequence[str], environment: Mapping[str, str], given: bytes = b""
    ) -> subprocess.CompletedProcess[bytes] | None:
        """None if the program is missing or hangs."""
        try:
            return await asyncio.to_thread(
                subprocess.run,
                arguments,
                input=given,
                env=environment,
                cwd="/",
                capture_output=True,
                timeout=HELPER_SECONDS,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None


def _file_kind(path: str) -> FileKind | None:
    if os.path.isdir(path):
        return "folder"
    if os.path.isfile(path):
        return "file"
    return "other" if os.path.lexists(path) else None


def _list_folder(path: str, limit: int) -> list[str]:
    names = heapq.nsmallest(limit, os.listdir(path))
    return [name + "/" * os.path.isdir(os.path.join(path, name)) for name in names]


def _open_regular(path: str, flags: int) -> int:
    """Opening a FIFO or a terminal could wait for ever."""
    descriptor = os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY, 0o666)
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode):
        os.close(descriptor)
        if stat.S_ISDIR(mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return descriptor


def _read_file(path: str, limit: int) -> bytes:
    with open(_open_regular(path, os.O_RDONLY), "rb") as file:
        return file.read(limit)


def _write_file(path: str, content: bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    descriptor = _open_regular(path, os.O_WRONLY | os.O_CREAT)
    try:
        # The part that needs new space goes first, so that a full disk leaves the old content whole.
        old_size = os.fstat(descriptor).st_size
        try:
            _write_at(descriptor, content[old_size:], old_size)
        except OSError:
            os.ftruncate(descriptor, old_size)
            raise
        _write_at(descriptor, content[:old_size], 0)
        os.ftruncate(descriptor, len(content))
    finally:
        os.close(descriptor)


def _write_at(descriptor: int, content: bytes, offset: int) -> None:
    written = 0
    while written < len(content):
        written += os.pwrite(descriptor, content[written:], offset + written)
