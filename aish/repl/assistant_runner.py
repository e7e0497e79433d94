"""Runs the assistant for the shell: loads it late, warms its cache, and watches the keyboard during its turns."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aish.executor.engine import quote
from aish.executor.keyboard import CTRL_C
from aish.executor.live import LiveBash
from aish.executor.live_host import LiveHost
from aish.renderer import Renderer

if TYPE_CHECKING:
    from aish.assistant.assistant import Assistant
    from aish.repl.meta import MetaCommands

# A half-typed command can look like prose for a key or two.
_STILL_PROSE_SECONDS = 0.15
_TICK_SECONDS = 0.1


def _import_assistant() -> None:
    """Import all that a turn needs. This runs in a thread, so that no import blocks the keyboard during a turn."""
    for name in ("aish.assistant.assistant", "aish.assistant.loop", "importlib.metadata"):
        importlib.import_module(name)


@dataclass
class AssistantRunner:
    bash: LiveBash
    host: LiveHost
    renderer: Renderer
    build: Callable[[], "Assistant"]
    build_meta: Callable[[], "MetaCommands"]
    assistant: "Assistant | None" = None  # until it is first needed
    is_at_work: bool = False
    _warming: asyncio.Task[None] | None = None
    _ask_options: str = ""

    def warm(self, is_still_prose: Callable[[], bool]) -> None:
        if self._warming is None:
            self._warming = asyncio.create_task(self._warm(is_still_prose))

    async def stop_warming(self) -> None:
        if warming := self._warming:
            warming.cancel()
            await asyncio.wait([warming])
            self._warming = None

    async def run_meta(self, name: str, argument: str) -> None:
        await self.turn(lambda _: self.build_meta().run(name, argument))

    async def meta_choices(self, words: list[str]) -> Mapping[str, str] | None:
        await self._load(lambda _: None)
        await asyncio.to_thread(importlib.import_module, "aish.repl.meta")
        return await self.build_meta().choices(words)

    async def turn(self, work: Callable[["Assistant"], Awaitable[object]]) -> "Assistant":
        """Give the assistant some work. Ctrl-C stops it at once, and other keys are kept for the next line."""
        keyboard = self.bash.keyboard
        with keyboard.listening(lambda: None, is_busy=True):  # or a slow load would count towards TMOUT
            assistant = await self._load(self.renderer.status)
        task = asyncio.ensure_future(work(assistant))

        def on_keys() -> None:
            if CTRL_C in keyboard.pending:
                keyboard.take()
                keyboard.discard_held()  # as a terminal does on Ctrl-C
                task.cancel()
            keyboard.set_aside()

        if CTRL_C in keyboard.pending:
            on_keys()
        with keyboard.holding_keys(), keyboard.listening(on_keys, is_busy=True):
            self.is_at_work = True
            try:
                await asyncio.wait([task])
            finally:
                self.is_at_work = False
                task.cancel()
                self.renderer.status(None)
        conversation, models = assistant.conversation, assistant.models
        await self.update_ask(conversation.id, models.chosen, models.persona.name, conversation.is_private)
        if task.cancelled():
            self.renderer.notice("^C")
        else:
            task.result()
        return assistant

    async def update_ask(self, session_id: str | None, model: str | None, agent: str | None, private: bool) -> None:
        """Keep the shell function `ask` on this shell's conversation and model."""
        chosen = {"in-shell": session_id, "model": model, "agent": agent}
        words = [f"--{name}={value}" for name, value in chosen.items() if value] + ["--private"] * private
        if (options := " ".join(map(quote, words))) != self._ask_options:
            self._ask_options = options
            if not self.bash.early:  # then bash is busy, and is told afterwards
                await self.tell_ask_options()

    async def tell_ask_options(self) -> None:
        await self.bash.query(f"__aish_ask_options={quote(self._ask_options)}; __aish_keep_private")

    async def _load(self, status: Callable[[str | None], None]) -> "Assistant":
        if self.assistant is None:
            importing = asyncio.get_running_loop().run_in_executor(None, _import_assistant)
            while not (await asyncio.wait([importing], timeout=_TICK_SECONDS))[0]:
                status("starting")
            status(None)
            importing.result()
            self.assistant = self.build()
        if not self.host.name:  # a remote host has no say in which server is used
            await self.host.facts()
            self.assistant.models.use_environment(self.host.snapshot.environment)
        return self.assistant

    async def _warm(self, is_still_prose: Callable[[], bool]) -> None:
        await asyncio.sleep(_STILL_PROSE_SECONDS)
        if not is_still_prose():
            self._warming = None
            return
        with suppress(Exception):  # whatever is wrong will be reported when the question is asked
            await (await self._load(lambda _: None)).warm()
