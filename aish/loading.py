"""The time between the first prompt and the editor: the settings, then the imports, and perhaps a first command."""

import importlib
import itertools
import os
import re
import select
import signal
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from aish.executor.early import EarlyCommand
from aish.executor.engine import Prompt
from aish.executor.marks import has_mark
from aish.executor.path import ProgramsOnPath
from aish.executor.relay import Relay
from aish.executor.snapshot import Snapshot, read_snapshot
from aish.router.route import Evidence, route
from aish.settings import Settings, load_settings
from aish.syntax.quoting import may_be_open

CONFIG_SECONDS = 10
# In the listings of `bind`: a binding that starts with a printable key and does more than insert it, and Enter's.
_TEXT_KEY_WITH_A_TASK = re.compile(r'^"(?:\\"|([^\\]))(?!.*: (?:self-insert|magic-space)$)', re.MULTILINE)
_OUR_ENTER = re.compile(r'^"\\C-[jm]":? "\\e\[7775~', re.MULTILINE)


def load(relay: Relay, *, has_options: bool) -> tuple[Snapshot, Settings, EarlyCommand] | None:
    """None if bash has ended."""
    relay.run_until_parked()  # for the answer to the query that boot.py has sent
    if relay.status is not None:
        return None
    prompt = relay.engine.prompt
    snapshot = read_snapshot(relay.engine.answer, prompt.cwd)
    # The start-up files may have exported XDG_CONFIG_HOME, AISH_ENDPOINT or NO_COLOR.
    settings = _load_settings(relay, os.environ if relay.shell.name else snapshot.environment or os.environ)
    early = EarlyCommand(relay, partial(needs_no_editor, snapshot=snapshot, prompt=prompt))
    if not (has_options or settings.warning or settings.check_typed_commands):
        sys.meta_path.insert(0, early)
    try:
        importlib.import_module("aish.interactive")
    finally:
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not early]
    return snapshot, settings, early


def needs_no_editor(line: str, snapshot: Snapshot, prompt: Prompt) -> bool:
    """Whether the editor and the router would hand these keys to bash just as they are."""
    listings = "\n".join(snapshot.keymaps.get("vi-insert" if prompt.is_vi else "emacs", ()))
    is_rebound = any((key or '"') in line for key in _TEXT_KEY_WITH_A_TASK.findall(listings))
    if is_rebound or len(_OUR_ENTER.findall(listings)) != 2 or not line.strip():
        return False
    if has_mark(prompt.text, ""):  # only the editor sends a prompt's own marks
        return False
    # HISTIGNORE takes a question to bash first, and `ask` has yet to be told of the conversation.
    if prompt.histignore or re.search(r"^\s*:|[!^\\]|\bask\b", line) or may_be_open(line):
        return False
    facts = replace(snapshot.facts, programs=ProgramsOnPath(snapshot.facts.variables.get("PATH", ""), prompt.cwd))

    def exists(word: str) -> bool:
        return os.path.lexists(os.path.join(prompt.cwd, os.path.expanduser(word)))

    name = line.split()[0]
    is_command = exists(name) if "/" in name else facts.is_command(name)
    try:
        return is_command and route(line, Evidence(facts, exists)).to == "bash"
    except Exception:  # the editor will meet the same fault, and log it
        return False


def _load_settings(relay: Relay, environ: Mapping[str, str]) -> Settings:
    """Ctrl-C, or enough time, gets past a config.py that hangs. In its first second, Ctrl-C is a key typed ahead."""
    seconds = itertools.count(1)

    def look(*_: object) -> None:
        known = len(relay.keys)
        if select.select([relay.terminal.input_fd], [], [], 0)[0]:
            relay.read_keys()
        if next(seconds) >= CONFIG_SECONDS or b"\x03" in relay.keys[known:]:
            del relay.keys[known:]
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)
    try:
        return load_settings(environ)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
