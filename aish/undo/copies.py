"""Copies, moves and removes files and trees. A copy costs no space where the file system can share blocks."""

import errno
import fcntl
import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aish.store.jsonl import open_privately
from aish.undo.attributes import set_attributes
from aish.undo.records import State
from aish.undo.states import FILE_TYPES, digest_of_file, open_unnoticed, read_state, tree_paths

_CHUNK_BYTES = 1024**2
_SMALL_BYTES = 64 * 1024  # a reflink saves little on these
_FICLONE = 0x40049409  # from linux/fs.h; Python names it from 3.12 on


def copy_file(source: str | Path, target: Path) -> None:
    """Only the content, with its holes, to a new and private file. If it fails, it leaves nothing behind."""
    target.touch(0o600, exist_ok=False)
    try:
        with open(source, "rb", opener=open_unnoticed) as old, target.open("wb") as new:
            with suppress(OSError):
                fcntl.ioctl(new, _FICLONE, old.fileno())
                return
            while chunk := old.read(_CHUNK_BYTES):
                if chunk == bytes(len(chunk)):
                    new.seek(len(chunk), os.SEEK_CUR)
                else:
                    new.write(chunk)
            new.truncate()
    except BaseException:
        target.unlink()
        raise


def copy_by_digest(source: str, folder: str) -> str:
    """Copy the content into the folder under its digest, unless it is there already. Returns the digest."""
    draft = f"{folder}/draft"
    with open(source, "rb", buffering=0, opener=open_unnoticed) as file:
        data = file.read(size) if (size := os.fstat(file.fileno()).st_size) <= _SMALL_BYTES else None
    digest = digest_of_file(source) if data is None else hashlib.sha256(data).hexdigest()
    if digest and os.path.exists(f"{folder}/{digest}"):
        return digest
    if data is None:
        Path(draft).unlink(missing_ok=True)
        copy_file(source, Path(draft))
        digest = digest_of_file(draft)  # the source may have changed since it was read
    else:
        with open(draft, "wb", opener=open_privately) as copy:
            copy.write(data)
    os.rename(draft, f"{folder}/{digest}")
    return digest


def share(source: str | Path, target: Path) -> None:
    """A second name for a file that nobody will write to, or else a copy."""
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        copy_file(source, target)


def make_like(state: State, source: str | Path, target: Path) -> None:
    """A new, private file of any kind. `source` has the content, if it is a regular one."""
    if state.kind == "file":
        copy_file(source, target)
    elif state.kind == "folder":
        os.listdir(source)  # raises if what is in it would be left out
        target.mkdir(0o700)
    elif state.kind == "link":
        target.symlink_to(state.link)
    else:
        os.mknod(target, FILE_TYPES[state.kind] | 0o600, state.device)


def move_tree(source: str, target: Path, *, may_rename: bool) -> None:
    """Like `mv`, but it does not begin a copy that the disk cannot hold."""
    try:
        if may_rename:
            os.rename(source, target)
            return
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    if disk_use(source) > shutil.disk_usage(target.parent).free:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    states = {path: state for path in tree_paths(source) if (state := read_state(path))}
    for path, state in states.items():
        make_like(state, path, target / os.path.relpath(path, source))
    for path, state in reversed(states.items()):
        set_attributes(target / os.path.relpath(path, source), state)
    remove_tree(source)


def remove_tree(path: str | Path) -> None:
    """Like `rm -rf`, even if a folder is read-only. The modes of files stay: they may be links to the user's own."""
    for inner in tree_paths(path):
        with suppress(OSError):
            if stat.S_ISDIR(os.lstat(inner).st_mode):
                os.chmod(inner, 0o700)
            else:
                os.unlink(inner)
    shutil.rmtree(path, ignore_errors=True)


def disk_use(path: str | Path) -> int:
    """Of the files there, in bytes. The holes of a sparse file take none."""
    total = 0
    for inner in tree_paths(path):
        with suppress(OSError):
            status = os.lstat(inner)
            total += 0 if stat.S_ISDIR(status.st_mode) else min(status.st_size, status.st_blocks * 512)
    return total


@contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Without `wait`, raises BlockingIOError if somebody else has it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        # Closing is not enough: a program that another thread is just starting has the descriptor too.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)
