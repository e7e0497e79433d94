"""Gathers the router's evidence from the live shell, for each keystroke."""

import asyncio
import importlib
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from aish.context.transcript import asks_for_fix
from aish.editor.keymap import Readline
from aish.editor.line import Destination
from aish.executor.live_host import LiveHost
from aish.router.route import Evidence, route
from aish.router.undo_request import undo_request
from aish.store.history_index import HistoryIndex

_MANUAL_SECONDS = 0.5  # the longest that Enter waits for a page, if the line would not go to bash without it
_META_LINE = re.compile(r"\s*[:：]([A-Za-z][\w-]*)(?:\s+(.*))?", re.DOTALL)


class Routing:
    def __init__(self, host: LiveHost, history: HistoryIndex, log: Callable[[Exception], None]) -> None:
        self.was_asked = False
        self.follows_failure = False
        self.on_learning: Callable[[], None] = lambda: None  # a line may now be routed otherwise
        self._host = host
        self._history = history
        self._log = log
        self._has_failed = False
        self._answers: dict[str, Destination] = {}
        self._subcommands: dict[str, Collection[str]] = {}
        self._reading: set[asyncio.Task[None]] = set()

    def destination(self, line: str) -> Destination:
        if not line:
            return "bash"
        if self.meta_command(line):
            return "aish"
        if self.follows_failure and asks_for_fix(line) and not self.is_command(line.split()[0]):
            return "model"
        try:
            return self._route(line)
        except Exception as error:  # commands must still run, and prose still must not
            if not self._has_failed:
                self._log(error)
            self._has_failed, words = True, line.split()
            return "bash" if len(words) < 4 or words[0] == "$" else "unsure"

    def meta_command(self, line: str) -> tuple[str, str] | None:
        """The name and the argument, if the line is a meta command or asks for an undo in plain words."""
        if meta := _META_LINE.fullmatch(line):
            return None if self.is_command(f":{meta[1]}") else (meta[1], meta[2] or "")  # as with `alias :q=exit`
        argument = undo_request(line)
        return ("undo", argument) if argument and not self.is_command(line.split()[0]) else None

    def reads_as_prose(self, line: str) -> bool:
        """Whether the line reads as prose, ignoring any destination that the user chose for it."""
        return route(line, self._evidence()).to != "bash"

    def remember(self, line: str, to: Destination) -> None:
        self._answers[line.strip()] = to

    def is_stale(self) -> bool:
        return self._host.is_stale or bool(self._reading)

    async def catch_up(self) -> None:
        if self._host.is_stale:
            await self._host.refresh()
        if self._reading:
            await asyncio.wait(self._reading, timeout=_MANUAL_SECONDS)

    def is_command(self, name: str) -> bool:
        facts = self._host.snapshot.facts
        if "/" in name:
            return self._host.exists(name) or bool(self._host.name)  # a remote path cannot be looked up in time
        return facts.is_command(name) or ("autocd" in facts.options and self._host.is_folder(name))

    def readline(self) -> Readline:
        return Readline(self._host.snapshot.readline_settings, self._host.snapshot.keymaps)

    def _evidence(self) -> Evidence:
        if self._host.name:  # its files and pages cannot be looked up in time
            return Evidence(self._host.snapshot.facts)
        return Evidence(self._host.snapshot.facts, self._host.exists, self._subcommands_of)

    def _subcommands_of(self, program: str) -> Collection[str]:
        """No key waits for a manual page. It is read meanwhile, and then the line is routed again."""
        if program not in self._subcommands:
            self._subcommands[program] = ()
            self._reading.add(task := asyncio.create_task(self._read_subcommands(program)))
            task.add_done_callback(self._reading.discard)
        return self._subcommands[program]

    async def _read_subcommands(self, program: str) -> None:
        manual = await asyncio.to_thread(importlib.import_module, "aish.programs.manual")
        page = manual.read_page(await self._host.manual(program) or "")
        self._subcommands[program] = await asyncio.to_thread(lambda: page.subcommands)
        self.on_learning()

    def _route(self, line: str) -> Destination:
        evidence = replace(self._evidence(), was_asked=self.was_asked)
        if (to := route(line, evidence).to) == "bash":
            return to
        result = self._history.result_of(line)
        if result == "succeeded":
            to = route(line, replace(evidence, ran_before=True)).to
        if to == "unsure":
            return self._answers.get(line.strip(), "model" if result == "asked" else to)
        return to
