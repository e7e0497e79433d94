"""Commands that the gate has let run in the background. The user and the model are told when one ends."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aish.context.activity import CUT, START_BYTES, text_of_ends
from aish.context.cleaning import as_data, decode
from aish.context.clipping import Mask, clip
from aish.errors import AishError
from aish.executor.job_fifo import holding_open
from aish.executor.tasks import Task, Tasks
from aish.plugins import Plugins
from aish.ports import Host, Outcome
from aish.renderer import Renderer

if TYPE_CHECKING:
    from aish.gate.examiner import Action

_BYTES_READ = 64 * 1024
_CHARACTERS_TOLD = 800
_POLL_SECONDS = 0.05
_MOMENT_SECONDS = 0.5

Finish = Callable[[int | None], None]  # tells the gate of a command's status, or that it never started


@dataclass
class Background:
    tasks: Tasks
    host: Host
    mask: Mask
    plugins: Plugins
    renderer: Renderer
    tell_model: Callable[[str], None]
    longest_wait: float
    last_outcome: Outcome | None = None  # of the task that was started last, once it has ended
    _running: "dict[int, tuple[Action, Finish]]" = field(default_factory=dict)  # the tasks whose end has not been seen
    _ended: list[Outcome] = field(default_factory=list)  # that the hooks have not had

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    async def start(self, action: "Action", finish: Finish, job_fifo: str) -> str:
        try:
            script = holding_open(job_fifo) + action.text
            task = self.tasks.start(script, await self.host.facts(), shown=action.record)
        except OSError as error:
            finish(None)
            raise AishError(f"cannot start a task: {error.strerror}", "run it in the foreground") from error
        self._running[task.number], self.last_outcome = (action, finish), None
        self.renderer.notice(f"task {task.number} started, with its output in {task.log}")
        await self._wait_for([task], _MOMENT_SECONDS)
        if task.status is not None:  # a small model sends even `mkdir` here, and would then spend a turn on waiting
            return f"It ran as task {task.number}, and has ended."
        return f"Started as task {task.number}. You will be told when it ends."

    def report(self, number: int) -> tuple[str, str]:
        """How the task is doing, and its output, or both ends of a long one."""
        task, output = self.tasks.get(number), self.tasks.output(number, _BYTES_READ)
        if len(output) < _BYTES_READ:
            return task.describe(), decode(output)
        with task.log.open("rb") as log:
            return task.describe(), text_of_ends(log.read(START_BYTES) + CUT + output)

    async def wait(self, number: int | None = None) -> bool:
        """For one task or all, but no longer than a step may take. False if that time ran out."""
        return await self._wait_for(self.tasks.all() if number is None else [self.tasks.get(number)], self.longest_wait)

    async def _wait_for(self, awaited: list[Task], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        try:
            while (running := [task for task in awaited if task.status is None]) and time.monotonic() < deadline:
                self.renderer.status(f"waiting: {running[0].describe()}")
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self.renderer.status(None)
        return not running

    def collect(self) -> list[str]:
        """A line for each task that has ended since the last call. The model is told too."""
        finished = self.tasks.take_finished()
        for task in finished:
            action, finish = self._running.pop(task.number)
            finish(task.status)
            try:
                _, output = self.report(task.number)
            except AishError as error:
                output = error.cause
            self._ended.append(Outcome(action.text, task.status or 0, action.cwd, output.encode()))
            if task is self.tasks.all()[-1]:
                self.last_outcome = self._ended[-1]
            told = clip(output, _CHARACTERS_TOLD, self.mask).text
            self.tell_model(as_data(f"Background {task.describe()}", told))
        return [task.describe() for task in finished]

    async def announce(self) -> None:
        for line in self.collect():
            self.renderer.notice(line)
        while self._ended:
            await self.plugins.advice(self._ended.pop(0))

    async def close(self) -> None:
        try:
            for number in list(self._running):
                await self.tasks.stop(number)
            await self.announce()
        finally:
            await self.tasks.close()
