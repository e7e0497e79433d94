"""Checks the install, bash, the config and the server, and says how to make aish the login shell."""

import asyncio
import importlib
import os
import platform
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import aish
from aish.errors import AishError
from aish.executor.startup import Launch
from aish.settings import Settings

STANDALONE = "/usr/local/bin/aish-login"
OLDEST_BASH = (4, 4)
_SERVER_SECONDS = 10
_DEPENDENCIES = ("prompt_toolkit", "pygments", "httpx", "h11", "yaml", "tree_sitter", "tree_sitter_bash", "bashlex")


class Health(NamedTuple):
    is_healthy: bool
    text: str


async def diagnose(launch: Launch, settings: Settings, model: str | None) -> Health:
    """The whole report, with a row for each check."""
    findings = {
        "install": _install(launch),
        "bash": _bash(launch.bash),
        "config": _config(settings),
        "state": _state(settings.state_dir),
        "try": await asyncio.to_thread(_rehearsal),
        "server": await _server(settings, model),
    }
    rows = [f"{'ok  ' if found.is_healthy else 'FAIL'}  {name:<7}  {found.text}" for name, found in findings.items()]
    return Health(all(finding.is_healthy for finding in findings.values()), "\n".join([*rows, "", _steps(launch)]))


def _install(launch: Launch) -> Health:
    for name in _DEPENDENCIES:
        try:
            importlib.import_module(name)
        except Exception as error:  # a broken module can raise anything
            return Health(False, f"{name} does not load ({error}); install aish again")
    return Health(True, f"aish {aish.__version__} at {launch.launcher}, Python {platform.python_version()}")


def _bash(bash: str) -> Health:
    try:
        asked = subprocess.run([bash, "--norc", "-p", "-c", "echo $BASH_VERSION"], capture_output=True, text=True)
        major, minor = map(int, asked.stdout.split(".")[:2])
    except (OSError, ValueError):
        return Health(False, f"{bash} does not answer as bash does; set AISH_BASH to a bash")
    if (major, minor) < OLDEST_BASH:
        return Health(False, f"{bash} is {major}.{minor}, older than 4.4; set AISH_BASH to a newer one")
    return Health(True, f"{asked.stdout.strip()} at {bash}")


def _config(settings: Settings) -> Health:
    if settings.problems:
        return Health(False, " | ".join(settings.problems))
    if (off := settings.config_dir / "off").exists():
        return Health(False, f"aish is switched off; remove {off} to have it back")
    return Health(True, str(settings.config_file) + ("" if settings.config_file.exists() else " (none: the defaults)"))


def _state(folder: Path) -> Health:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Health(True, str(folder))
    return Health(False, f"{nearest} is not a writable folder; mend that, or set state_dir in config.py")


def _rehearsal() -> Health:
    """aish is whole without it."""
    from aish.rehearsal.rehearse import why_unavailable

    reason = why_unavailable()
    return Health(True, f"no rehearsals: {reason}" if reason else "`t` and --try can rehearse a command")


async def _server(settings: Settings, model: str | None) -> Health:
    from aish.broker.client import Broker

    broker = Broker(replace(settings, retries=0), model)
    try:
        await asyncio.wait_for(broker.check(), _SERVER_SECONDS)
    except AishError as error:
        return Health(False, str(error))
    except TimeoutError:
        return Health(False, f"{broker.describe()} is not ready after {_SERVER_SECONDS} s; it may still be loading")
    return Health(True, broker.describe())


def _steps(launch: Launch) -> str:
    as_bash = launch.launcher.removesuffix("/bin/aish") + "/share/aish/bash"  # what $SHELL becomes
    return f"""To make aish your login shell (this copy of the launcher gives bash even after aish is uninstalled):
  {shlex.quote(launch.launcher)} --launcher | sudo tee {STANDALONE} >/dev/null
  sudo chmod 755 {STANDALONE}
  printf '%s\\n' {STANDALONE} {shlex.quote(as_bash)} | sudo tee -a /etc/shells
  chsh -s {STANDALONE}
To go back:
  chsh -s {shlex.quote(launch.bash)}"""
