import json
import os

import pytest

from tests.scripted import ScriptedServer
from tests.terminal.control import start_twin
from tests.terminal.driver import AISH, Shell, kill_those_at_home, skip_welcome
from tests.terminal.sshd import running_sshd


@pytest.fixture
def environ(home):
    environ = {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin", "TERM": "xterm", "LANG": "C.UTF-8"}
    return environ | ({"AISH_BASH": bash} if (bash := os.environ.get("TEST_BASH")) else {})


@pytest.fixture
def start(home, environ):
    """Starts aish with this ~/.bashrc and config, and waits for its editor."""
    shells = []

    def start(*arguments, rc="", config="", program=AISH, cwd=home, wait=True, **variables):
        (home / ".bashrc").write_text(f"PS1='p> '\n{rc}\n")
        (home / ".config/aish/config.py").write_text(f"discovery_ports = []\n{config}\n")
        if "--private" not in arguments:
            skip_welcome(home)
        shells.append(Shell([program, *arguments], environ | variables, cwd))
        return shells[-1].see_prompt() if wait else shells[-1]

    yield start
    for shell in shells:
        shell.close()
    kill_those_at_home(home)


@pytest.fixture
def server(environ):
    with ScriptedServer() as server:
        environ["AISH_ENDPOINT"] = server.url
        yield server


@pytest.fixture
def far_home(tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/.bashrc").write_text("PS1='far> '; alias over='echo there'\n")
    return tmp_path / "far"


@pytest.fixture
def box(tmp_path, far_home, environ):
    """Makes `ssh box` work."""
    with running_sshd(tmp_path, far_home, "/bin/sh") as sshd:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/ssh").write_text(f'#!/bin/sh\necho $$ >~/ssh-pid; exec /usr/bin/ssh -F {sshd.config} "$@"\n')
        (tmp_path / "bin/ssh").chmod(0o755)
        environ["PATH"] = f"{tmp_path}/bin:{environ['PATH']}"
        yield


@pytest.fixture
def state(home):
    return home / ".local/state/aish"


@pytest.fixture
def records(state):
    return lambda name: [json.loads(line) for line in (state / name).read_text().splitlines()]


@pytest.fixture
def twins(tmp_path, environ):
    """Starts plain bash and aish alike."""
    started = []

    def twins(**setup):
        started.extend(start_twin(tmp_path / name, environ, name, **setup) for name in ("bash", "aish"))
        return started

    yield twins
    for twin in started:
        twin.shell.close()
    for name in ("bash", "aish"):
        kill_those_at_home(tmp_path / name)
