"""The `Host` at the far end of ssh, of another user, or in a container.

Every method asks that bash, so nothing here can touch a local file.
"""

import errno
import os
import subprocess
import time
from collections.abc import Mapping, Sequence, Set

from aish.executor.engine import printf_escaped, quote
from aish.executor.live import LiveBash
from aish.executor.live_host import HistoryRecorder, LiveHost
from aish.ports import Facts, FileKind

MAX_FILE_BYTES = 1024 * 1024  # it all travels through the terminal
_PROGRAMS_STAY_FRESH_SECONDS = 30  # listing them takes too long to do after every command
_LOCAL_VARIABLES = ("PATH", "MANPATH", "HOME")

_KIND = "[[ -d $1 ]] && echo folder || { [[ -f $1 ]] && echo file; } || { [[ -e $1 || -L $1 ]] && echo other; } || :"
_LIST = 'shopt -s dotglob nullglob; cd -- "$1" && for n in *; do [[ -d $n ]] && n+=/; printf "%s\\0" "$n"; done'
_REGULAR = '[[ -f $1 || ! -e $1 ]] || { echo "Not a regular file"; exit 1; }; '
_READ = _REGULAR + 'head -c "$2" <"$1"'
_WRITE = _REGULAR + 'mkdir -p -- "${1%/*}/" && cat >"$1"'
_SYSTEM = """. /etc/os-release 2>/dev/null; tools=BSD
case $(ls --version 2>&1) in *GNU*) tools=GNU ;; *BusyBox*) tools=BusyBox ;; esac
echo "${PRETTY_NAME:-$(uname -sr)}, $tools tools"
"""


class RemoteHost(LiveHost):
    def __init__(self, bash: LiveBash, record: HistoryRecorder, name: str) -> None:
        super().__init__(bash, record)
        self.name = name
        self._system = ""
        self._programs: Set[str] = frozenset()
        self._listed: tuple[str | None, float] = (None, 0.0)  # for which PATH, and when

    def exists(self, word: str) -> bool:
        return False  # a keystroke cannot wait for the network

    is_folder = exists

    async def system(self) -> str:
        self._system = self._system or os.fsdecode(await self._script(_SYSTEM, "")).strip()
        return self._system

    async def file_kind(self, path: str) -> FileKind | None:
        kinds: dict[bytes, FileKind] = {b"file": "file", b"folder": "folder", b"other": "other"}
        return kinds.get((await self._script(_KIND, path)).strip())

    async def list_folder(self, path: str, limit: int) -> list[str]:
        return sorted(os.fsdecode(await self._script(_LIST, path)).split("\0")[:-1])[:limit]

    async def read_file(self, path: str, limit: int) -> bytes:
        content = await self._script(_READ, path, str(min(limit, MAX_FILE_BYTES + 1)))
        self._check_size(content, path)
        return content

    async def write_file(self, path: str, content: bytes) -> None:
        self._check_size(content, path)
        await self._script(_WRITE, path, given=content)

    def _check_size(self, content: bytes, path: str) -> None:
        if len(content) > MAX_FILE_BYTES:
            raise OSError(errno.EFBIG, f"Over the limit of {MAX_FILE_BYTES:,} bytes for a file on {self.name}", path)

    async def _find_programs(self, facts: Facts) -> Set[str]:
        path = facts.variables.get("PATH", "")
        if path != self._listed[0] or time.monotonic() - self._listed[1] > _PROGRAMS_STAY_FRESH_SECONDS:
            self._programs = frozenset(os.fsdecode(await self._script("PATH=$1; compgen -c", path)).split("\n"))
            self._listed = path, time.monotonic()
        return self._programs

    async def _script(self, script: str, path: str, *arguments: str, given: bytes = b"") -> bytes:
        """In a bash of its own, free of the user's aliases and options."""
        done = await self._run_helper(["bash", "--norc", "-p", "-c", script, "bash", path, *arguments], {}, given)
        if done is None or done.returncode:
            cause = done.stdout.decode(errors="replace").strip().rpartition(": ")[2] if done else "No answer"
            raise OSError(errno.ENOENT if cause.startswith("No such") else errno.EIO, cause, path)
        return done.stdout

    async def _run_helper(
        self, arguments: Sequence[str], environment: Mapping[str, str], given: bytes = b""
    ) -> subprocess.CompletedProcess[bytes] | None:
        settings = [f"{name}={quote(value)}" for name, value in environment.items() if name not in _LOCAL_VARIABLES]
        program = '"$BASH"' if os.path.basename(arguments[0]) == "bash" else quote(arguments[0])
        words = [*settings, "__aish_run_helper", quote(printf_escaped(given).decode()), program]
        answer = await self._bash.query(" ".join([*words, *map(quote, arguments[1:])]))
        if not answer:
            return None
        output = b"\0".join(answer[:-1])
        return subprocess.CompletedProcess(arguments, int(answer[-1]), output, output)
