import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from aish.ports import Facts
from aish.rehearsal.rehearse import rehearse, why_unavailable
from aish.rehearsal.result import Limits
from aish.rehearsal.system import find_bubblewrap
from tests.terminal.driver import unavailable

CALLER = str(Path(__file__).with_name("caller.py"))
STRANGER = 54321
ENVIRON = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}


@pytest.fixture
def sandbox():
    if reason := why_unavailable():
        unavailable(str(reason))


@pytest.fixture
def attempt(sandbox, tmp_path):
    """Rehearses in `tmp_path`. The limits are ones that other work on the machine and its disk does not reach."""

    def attempt(command, facts=None, **limits):
        usual = {"cwd": str(tmp_path), "variables": ENVIRON, "exported": set(ENVIRON)}
        generous = {"seconds": 120, "disk_bytes": 2**36}
        return asyncio.run(rehearse(command, Facts(**usual | (facts or {})), Limits(**generous | limits)))

    return attempt


class Caller:
    """Rehearses in `folder` from a process of its own: as this user, as another, or inside another jail."""

    def __init__(self, who, home):
        self.who, self.home, self.folder = who, home, home / "project"
        self.folder.mkdir()
        self.jail_options = []

    def hand_over(self):
        for path in [self.home, *self.home.rglob("*")] if self.who == "user" else []:
            os.lchown(path, STRANGER, STRANGER)

    def __call__(self, command, **limits):
        self.hand_over()
        argv = [sys.executable, CALLER, command, json.dumps(limits), *[str(STRANGER)] * (self.who == "user")]
        environ = ENVIRON | {"HOME": str(self.home), "PATH": f"{ENVIRON['PATH']}:{os.path.dirname(find_bubblewrap())}"}
        argv = [*self._jail(), *argv] if self.who == "jail" else argv
        done = subprocess.run(argv, cwd=self.folder, env=environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def _jail(self):
        options = ["--unshare-all", "--share-net", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000"]
        for path in Path("/").iterdir():
            options += ["--ro-bind", path, path] * (path.is_dir() and path.name not in ("dev", "proc", "sys", "mnt"))
        # With a part of /proc covered, as in most jails, the kernel refuses a new one.
        options += ["--dev", "/dev", "--proc", "/proc", "--ro-bind", os.devnull, "/proc/version"]
        return [find_bubblewrap(), *options, "--bind", self.home, self.home, "--die-with-parent", *self.jail_options]


@pytest.fixture(params=["self", "user", "jail"])
def caller(request, sandbox):
    if request.param == "user" and os.getuid():
        pytest.skip("only root can become another user, and this one is ordinary already")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:  # pytest's own folder is closed to others
        yield Caller(request.param, Path(home))
