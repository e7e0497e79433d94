"""The names that a project has: paths, branches, commits, stashes, make targets and npm scripts. Nothing is run."""

import json
import os
import re
from contextlib import suppress

from aish.context.cleaning import decode
from aish.ports import Host

MOST_PATHS = 3000
MAIN_BRANCHES = frozenset({"main", "master", "trunk"})
_MOST_FOLDERS, _MOST_FOLDERS_FAR_AWAY = 300, 25  # each is a round trip to a remote host
_MOST_IN_A_FOLDER = 300
_FILE_BYTES = 256 * 1024
_NOT_ENTERED = re.compile(
    r"\.(?!github|config).*|node_modules|__pycache__|venv|vendor|target|site-packages|proc|sys|dev"
)


async def list_project(host: Host, cwd: str) -> list[str]:
    """Paths from `cwd`, the nearest first. Those of folders end in a slash."""
    folders, paths = [""], []
    for folder in folders:  # the list grows as it is read
        with suppress(OSError):
            for name in await host.list_folder(os.path.join(cwd, folder), _MOST_IN_A_FOLDER):
                if name.isprintable() and name != ".git/":
                    paths.append(folder + name)
                    has_room = len(folders) < (_MOST_FOLDERS_FAR_AWAY if host.name else _MOST_FOLDERS)
                    if name.endswith("/") and has_room and is_own(name):
                        folders.append(folder + name)
        if len(paths) > MOST_PATHS:
            break
    return paths


def is_own(path: str) -> bool:
    """Not so for a folder of caches or of other people's code."""
    return not (path.endswith("/") and _NOT_ENTERED.fullmatch(os.path.basename(path[:-1])))


async def read_text(host: Host, path: str, limit: int = _FILE_BYTES) -> str:
    """Empty unless it is a regular file that can be read."""
    with suppress(OSError):
        return decode(await host.read_file(path, limit)) if await host.file_kind(path) == "file" else ""
    return ""


async def git_folder(host: Host, cwd: str) -> str | None:
    """The one that holds the branches, also from a worktree."""
    while not (kind := await host.file_kind(folder := os.path.join(cwd, ".git"))):
        if cwd == (cwd := os.path.dirname(cwd)):
            return None
    if kind == "file":
        folder = os.path.join(cwd, (await read_text(host, folder)).removeprefix("gitdir:").strip())
        folder = os.path.join(folder, (await read_text(host, f"{folder}/commondir")).strip())
    return os.path.normpath(folder)


async def branches(host: Host, cwd: str, kind: str = "heads") -> list[str]:
    """Or with `kind` "tags" the tags, and with "remotes" names such as origin/main."""
    if not (folder := await git_folder(host, cwd)):
        return []
    packed = re.findall(rf"(?m)^\w+ refs/{kind}/(\S+)$", await read_text(host, f"{folder}/packed-refs"))
    loose = [path for path in await list_project(host, f"{folder}/refs/{kind}") if not path.endswith("/")]
    return sorted({name for name in (*packed, *loose) if not name.endswith("/HEAD")})


async def current_branch(host: Host, cwd: str) -> str:
    """Empty in a linked worktree, and with a detached HEAD."""
    if await host.file_kind(os.path.join(cwd, ".git")) == "file":
        return ""
    return (await read_text(host, f"{await git_folder(host, cwd)}/HEAD")).partition("refs/heads/")[2].strip()


async def remotes(host: Host, cwd: str) -> list[str]:
    config = await read_text(host, f"{await git_folder(host, cwd)}/config")
    return re.findall(r'(?m)^\[remote "([\w.-]+)"\]', config)


async def stashes(host: Host, cwd: str) -> list[str]:
    """Their messages, from stash@{0} on."""
    folder = await git_folder(host, cwd)
    log = await read_text(host, f"{folder}/logs/refs/stash") if folder else ""
    return [line.partition("\t")[2].partition(": ")[2] for line in reversed(log.splitlines())]


async def commits(host: Host, cwd: str) -> dict[str, str]:
    """The short hash for each subject, of those made in this clone. The newest is first."""
    log = await read_text(host, f"{await git_folder(host, cwd)}/logs/HEAD")
    made = re.findall(r"(?m)^\w+ ([0-9a-f]{10}).*?\tcommit[^:]*: (.*)$", log)
    return dict(reversed({subject: name for name, subject in made}.items()))


async def make_targets(host: Host, cwd: str) -> list[str]:
    for name in ("GNUmakefile", "makefile", "Makefile"):
        if text := await read_text(host, os.path.join(cwd, name)):
            heads = re.findall(r"(?m)^(\w[\w./ -]*):(?![:=]*=)", text)
            return list(dict.fromkeys(target for head in heads for target in head.split()))
    return []


async def npm_scripts(host: Host, cwd: str) -> list[str]:
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return list(json.loads(await read_text(host, os.path.join(cwd, "package.json")))["scripts"].keys())
    return []
