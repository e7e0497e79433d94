"""Read a line, and hand it to bash, the model or a meta command."""

import asyncio
import importlib
import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote_from_bytes

from aish.context.activity import Activity
from aish.context.transcript import ABOUT_FAILURE, asks_for_fix
from aish.editor.consent import KeyConsent
from aish.editor.line import Destination, Ending, Entered, LineEditor, Pressed
from aish.executor.engine import EDIT_LINE
from aish.executor.live import LiveBash
from aish.executor.live_host import LiveHost
from aish.masking import Masker
from aish.ports import Level, Offer, Outcome
from aish.renderer import Renderer, visible
from aish.repl.assistant_runner import AssistantRunner
from aish.repl.error_log import ErrorLog
from aish.repl.history import ShellHistory
from aish.repl.routing import Routing
from aish.router.route import strip_override
from aish.settings import Settings

_STOPPED_BY_THE_USER = (128 + signal.SIGINT, 128 + signal.SIGTSTP)
_EDITOR_FAILURES_ENDURED = 3  # in a row; then the user is better off with bash's own
_REFRESH_AFTER_SECONDS = 0.03  # so that commands which come in a burst need not wait for it
_UNSURE_CHOICES: dict[str, Destination] = {"r": "bash", "a": "model"}


@dataclass
class Repl:
    bash: LiveBash
    host: LiveHost
    editor: LineEditor
    routing: Routing
    history: ShellHistory
    runner: AssistantRunner
    consent: KeyConsent
    renderer: Renderer
    activity: Activity
    masker: Masker
    errors: ErrorLog
    settings: Settings
    _draft: tuple[str, str] = ("", "")  # the next line starts as this, around the cursor
    _last: Outcome | None = None  # of the last line, if it ran a command: a typed one, or one that was offered
    _was_typed: bool = False
    _has_shown_fix: bool = False
    _is_typed_running: bool = False
    _has_switched: bool = False
    _was_turn_cut: bool = False
    _follows_bash: bool = True  # aish has written nothing since bash did

    @property
    def _failure(self) -> Outcome | None:
        return self._last if self._last and self._last.status not in (0, *_STOPPED_BY_THE_USER) else None

    async def run(self) -> None:
        """Until bash ends, which cancels it."""
        while True:
            serving = asyncio.create_task(self._serve())
            self.bash.on_switch = partial(self._on_switch, serving)
            try:
                await asyncio.wait([serving])
            finally:
                serving.cancel()
                await asyncio.wait([serving])
            if not serving.cancelled():
                serving.result()

    def _on_switch(self, serving: asyncio.Task[None]) -> None:
        """A half-typed line, an offer or a goal was meant for the last shell, and must not reach this one."""
        self._has_switched = True
        if not self._is_typed_running:
            self._was_turn_cut |= self.runner.is_at_work
            serving.cancel()

    async def _settle_in(self) -> None:
        self._has_switched = False
        self._note(None)
        self.history.start_anew()
        await self.bash.wait_for_prompt()
        if self._was_turn_cut:
            self._was_turn_cut = False
            self.bash.terminal.start_fresh_line()
            self.renderer.notice("this is another shell now, so the model's turn is over")
        await self.runner.tell_ask_options()
        with suppress(OSError):  # a host that cannot list its programs
            await self.host.facts()

    async def _serve(self) -> None:
        if early := self.bash.early:
            await self._enter(early.line, "bash")
            if not self._has_switched:
                await self.runner.tell_ask_options()
        failures = 0
        while True:
            if self._has_switched:
                await self._settle_in()
            try:
                ending = await self._read()
            except Exception as error:
                if (failures := failures + 1) == _EDITOR_FAILURES_ENDURED:
                    raise
                self.errors.report(error)
                continue
            failures = 0
            try:
                await self._dispatch(ending)
            except Exception as error:
                self.errors.report(error)

    async def _read(self) -> Ending:
        follows_bash, self._follows_bash = self._follows_bash, False
        for announcement in self.runner.assistant.background.collect() if self.runner.assistant else ():
            self.bash.terminal.start_fresh_line()
            self.renderer.notice(announcement)
            follows_bash = False
        name = visible(self.host.name)
        if "\x1b]7;" not in self.bash.prompt.text + self.bash.recent_output * follows_bash:
            machine, location = name.rpartition("@")[2] or os.uname().nodename, os.fsencode(self.bash.prompt.cwd)
            self.bash.terminal.write(f"\x1b]7;file://{machine}{quote_from_bytes(location)}\x1b\\".encode())
        prompt = f"[{name}{', no undo' * self.bash.shell.is_attached}] " * bool(name) + self.bash.prompt.text
        (before, after), self._draft = self._draft, ("", "")
        refreshing = asyncio.create_task(self._refresh())
        try:
            offers_help = self._failure is not None
            return await self.editor.read(prompt, before, after, offers_help=offers_help, follows_bash=follows_bash)
        finally:
            refreshing.cancel()
            await self.runner.stop_warming()

    async def _refresh(self) -> None:
        """This runs while the next line is being typed, and is cancelled when that ends."""
        await asyncio.sleep(_REFRESH_AFTER_SECONDS)
        await self.routing.catch_up()
        self.editor.reconsider()
        await self.history.follow_bash()
        if self._failure and not self._has_shown_fix:
            try:
                await self._show_fix(self._failure)
            except Exception as error:
                self.errors.log(error)

    async def _show_fix(self, failure: Outcome) -> None:
        mending = await asyncio.to_thread(importlib.import_module, "aish.mending")  # no key may wait for an import
        mended = await mending.mend(failure.command, self.host, self.host.snapshot.facts, failure)
        self._has_shown_fix = True
        if mended:
            self.editor.make_room_above(lambda: self.renderer.notice(f"  Ctrl-G  {mended.command}"))

    async def _dispatch(self, ending: Ending) -> None:
        match ending:
            case Entered(text, to):
                await self._enter(text, to)
            case Pressed(keys, before, after, bindings):
                line, answer = await self.bash.press(keys, before, after, bindings)
                self._draft = line or (before, after)
                if keys == EDIT_LINE and answer:  # bash runs the line once it has been saved
                    self.bash.keyboard.pending[:0] = b"\r"
            case "interrupt":
                await self.bash.interrupt()
                self._follows_bash = True
            case "end of input":
                await self.bash.end_input()
                self._follows_bash = True
            case "ask about failure" if failure := self._failure:
                is_prose = self._was_typed and self.routing.reads_as_prose(failure.command)
                question = f"{ABOUT_FAILURE} with status {failure.status}. Give a corrected command."
                await self._ask(failure.command if is_prose else question, failure)

    async def _enter(self, text: str, to: Destination) -> None:
        if to == "unsure":
            with self.bash.keyboard.holding_keys():
                key = await self.consent.choose({"r": "r run it", "a": "a ask the model", "c": "c cancel"})
                self.bash.keyboard.begin_next_line(continues_draft=False)
            if key not in _UNSURE_CHOICES:
                self.history.note_cancelled(text)
                return
            self.routing.remember(text, to := _UNSURE_CHOICES[key])
        last = self._last
        if text.strip():
            self.routing.was_asked = False
            self._note(None)
        self.masker.learn(self.host.snapshot.facts.variables)
        if to == "bash":
            command = strip_override(text)
            await self._run(" " + command if text.startswith(" ") and command != text else command)
            return
        if not await self.history.is_secret(text):
            self.history.enter(text, to)
        if to == "model":
            if question := strip_override(text).strip():
                await self._ask(question, last if asks_for_fix(question) else None)
        elif meta := self.routing.meta_command(text):
            await self._run_meta(*meta)

    async def _run(self, command: str) -> None:
        if self.settings.check_typed_commands and not await self._may_run(command):
            return
        is_unrecorded = not command.strip() or await self.history.is_secret(command)
        self._is_typed_running = True
        try:
            await (self.bash.run(command) if is_unrecorded else self._run_and_remember(command))
        finally:
            self._is_typed_running = False
        if not self._has_switched:
            await self.history.forget_if_told(command)
        self._follows_bash = True

    async def _run_and_remember(self, command: str) -> None:
        cwd_before = self.bash.prompt.cwd
        outcome = await self.history.run_recorded(command, lambda: self.bash.run(command))
        self.activity.add(outcome, cwd_before)
        self._note(outcome, was_typed=True)

    def _note(self, outcome: Outcome | None, *, was_typed: bool = False) -> None:
        self._last, self._was_typed, self._has_shown_fix = outcome, was_typed, False
        self.routing.follows_failure = self._failure is not None

    async def _may_run(self, command: str) -> bool:
        from aish.guard.rating import rate

        rating = rate(command, await self.host.facts(), self.settings.programs)
        if rating.level < Level.CRITICAL:
            return True
        with self.bash.keyboard.holding_keys():
            offer = Offer(command, rating.level, rating.reasons, host=self.host.name, is_command=False)
            return (await self.consent.offer(offer)).choice == "run"

    async def _ask(self, question: str, to_fix: Outcome | None) -> None:
        assistant = await self.runner.turn(lambda assistant: assistant.ask(question, failure=to_fix))
        self.routing.was_asked = assistant.was_asked
        self._note(assistant.accepted)

    async def _run_meta(self, name: str, argument: str) -> None:
        if name == "quit":
            await self.bash.run("builtin exit 0", remember=False)
        else:
            await self.runner.run_meta(name, argument)
