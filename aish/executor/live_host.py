"""The `Host` whose commands run in the live bash."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Set
from dataclasses import replace
from functools import partial

from aish.executor.engine import FACTS, FULL_FACTS
from aish.executor.job_fifo import holding_open, letting_go
from aish.executor.live import LiveBash
from aish.executor.machine import LocalMachine
from aish.executor.pagers import without_pagers
from aish.executor.path import ProgramsOnPath
from aish.executor.snapshot import Snapshot, read_snapshot
from aish.ports import Facts, Outcome

# Given a command and the way to run it, runs it and puts it in aish's history.
HistoryRecorder = Callable[[str, Callable[[], Awaitable[Outcome]]], Awaitable[Outcome]]


class LiveHost(LocalMachine):
    def __init__(self, bash: LiveBash, record: HistoryRecorder) -> None:
        super().__init__()
        self.snapshot = Snapshot()  # for what cannot wait, such as a keystroke
        self._bash = bash
        self._record = record
        self._taken_after = -1  # how many commands had run when the snapshot was taken
        self._is_exact = False  # the text of its functions is as new as the rest

    @property
    def is_stale(self) -> bool:
        return self._taken_after != self._bash.commands_run

    async def adopt(self, snapshot: Snapshot, *, is_exact: bool = True) -> None:
        commands_run = self._bash.commands_run
        facts = replace(snapshot.facts, programs=await self._find_programs(snapshot.facts))
        self.snapshot, self._taken_after, self._is_exact = replace(snapshot, facts=facts), commands_run, is_exact

    async def refresh(self) -> None:
        """The text of functions can be long, so it is read again only when there is a new one."""
        snapshot, known = await self._ask(FACTS), self.snapshot.facts.functions
        if snapshot.facts.functions.keys() <= known.keys():
            facts = replace(snapshot.facts, functions={name: known[name] for name in snapshot.facts.functions})
            await self.adopt(replace(snapshot, facts=facts), is_exact=False)
        else:
            await self.adopt(await self._ask(FULL_FACTS))

    async def facts(self) -> Facts:
        if self.is_stale or not self._is_exact:
            await self.adopt(await self._ask(FULL_FACTS))
        return self.snapshot.facts

    async def run(self, command: str, *, remember: bool = True, job_fifo: str = "", may_page: bool = True) -> Outcome:
        if not may_page:
            await self._bash.query(without_pagers(await self.facts()))
        if job_fifo:  # bash lets go of it before its next prompt, and then only the command's jobs have it
            closing = letting_go(is_old_bash=self._bash.prompt.is_old_bash)
            await self._bash.query(f"{holding_open(job_fifo)}__aish_after_line+='{closing}'")
        run = partial(self._bash.run, command, literally=True, remember=remember)
        outcome = await (self._record(command, run) if remember else run())
        self._bash.keyboard.postpone()  # what the command left unread was typed ahead of the next prompt
        self._bash.terminal.start_fresh_line()
        return outcome

    def exists(self, word: str) -> bool:
        return os.path.lexists(os.path.expanduser(word))

    def is_folder(self, word: str) -> bool:
        return os.path.isdir(os.path.expanduser(word))

    async def _ask(self, query: str) -> Snapshot:
        return read_snapshot(await self._bash.query(query), self._bash.prompt.cwd)

    async def _find_programs(self, facts: Facts) -> Set[str]:
        return await asyncio.to_thread(ProgramsOnPath, facts.variables.get("PATH", ""), facts.cwd)
