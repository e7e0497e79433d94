"""Starts a command that was typed before the editor had loaded, and shows its output meanwhile."""

import os
import select
import time
from collections.abc import Callable

from aish.executor.engine import ECHOING, LOADING, PARKED, RUNNING
from aish.executor.marks import CommandMarks, has_mark
from aish.executor.relay import Relay

_START_OF_PROMPT, _END_OF_PROMPT = b"\x1b7\r\x1b]133;A\a\x1b8", b"\x1b]133;B\a"  # around one that is drawn already


class EarlyCommand:
    """In `sys.meta_path` it finds no module, but gets a turn before each import, with no thread to vie with.

    It leaves bash's next prompt unanswered, so `LiveBash.run` takes over as if it had started the command itself.
    """

    def __init__(self, relay: Relay, may_run: Callable[[str], bool]) -> None:
        self.line = ""  # once it has been started
        self.output = bytearray()
        self.started = 0.0
        self.marks = CommandMarks()
        self._relay, self._may_run = relay, may_run
        self._has_judged = False

    def find_spec(self, *_: object) -> None:
        relay = self._relay
        if relay.status is not None:
            return
        if not self._has_judged and relay.engine.phase == PARKED:
            self._look_for_line()
        if self.line and relay.engine.phase in (LOADING, ECHOING, RUNNING):
            relay.write_to_bash()
            if select.select([relay.master], [], [], 0)[0]:
                relay.terminal.write(shown := relay.read_output() or b"")
                self.output += shown

    def _look_for_line(self) -> None:
        relay, engine = self._relay, self._relay.engine
        if select.select([relay.terminal.input_fd], [], [], 0)[0]:
            relay.read_keys()
        typed, enter, _ = bytes(relay.keys).replace(b"\n", b"\r").partition(b"\r")
        self._has_judged = bool(enter) or relay.status is not None
        if enter and typed.isascii() and (line := typed.decode()).isprintable() and self._may_run(line):
            del relay.keys[: len(typed) + 1]
            hook_output = os.fsdecode(engine.recent_output)
            marks = _START_OF_PROMPT * (not has_mark(hook_output, "A")) + _END_OF_PROMPT
            relay.terminal.write(marks + typed + b"\r\n" + self.marks.start(engine.prompt, hook_output))
            relay.sync_size()  # nothing has listened for a resize since the prompt was drawn
            engine.run(line)
            self.line, self.started = line, time.monotonic()
