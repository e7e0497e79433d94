"""The live bash on the event loop: run a line, ask a question, press a key."""

import asyncio
import os
import signal
import termios
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

from aish.errors import AishError
from aish.executor.attacher import Attacher
from aish.executor.early import EarlyCommand
from aish.executor.engine import COMPLETING, PARKED, RUNNING, Engine, Prompt
from aish.executor.foreground import directory_to_follow, program_name
from aish.executor.keyboard import Keyboard
from aish.executor.marks import CommandMarks
from aish.executor.pacing import Pacer
from aish.executor.process_name import Namesake, ProcessName
from aish.executor.recording import Recording
from aish.executor.relay import SIGNALS, Relay
from aish.executor.watchdog import LOOK_SECONDS
from aish.ports import Outcome

_FIRST_LOOK_SECONDS, _SLOWEST_LOOK_SECONDS = 0.05, 0.5
_OWN_NAME = "bash"
_PATIENCE_SECONDS = 0.15  # with a completer when something else is waiting, and with an interrupt
_RENEWALS_PER_LOGOUT_TIME = 4


class LiveBash:
    def __init__(self, relay: Relay, launcher: str, early: EarlyCommand | None = None) -> None:
        self.early = early if early and early.line else None  # until `run` takes it over, nothing is read or sent
        self.terminal = relay.terminal
        self.keyboard = Keyboard(relay.keys)
        self.on_resize: Callable[[], None] = lambda: None
        self.on_switch: Callable[[], None] = lambda: None  # another shell is in front, or none that aish knows
        self.show_background: Callable[[bytes], None] = self.terminal.write
        self.commands_run = 0
        self.ended = asyncio.Event()
        self._relay = relay
        self.shell = relay.shell
        self._attacher = Attacher(relay, launcher, self._advance)
        self._loop = asyncio.get_running_loop()
        self._lock = asyncio.Lock()
        self._parked = asyncio.Event()
        self._phase = PARKED
        self._pacer = Pacer(relay.master, lambda: relay.watchdog.is_bash_in_front())
        self._looking: asyncio.TimerHandle | None = None
        self._renewing: asyncio.TimerHandle | None = None
        self._had_keys = False  # since the prompt was last renewed
        self._idle_rounds = 0  # of `_put_off_logout`, in a row
        self._is_waiting_for_room = False
        self._recording: Recording | None = None
        self._name, self._namesake = ProcessName(), Namesake()
        self._name.show(_OWN_NAME)
        self._withheld: bytes | None = None  # what follows a lost shell waits until the editor has gone
        self._marks = early.marks if early else CommandMarks()
        self._before_prompt = self.recent_output  # which a key that bash handles does not replace
        self._enter_directory(self.prompt.cwd)

    @property
    def prompt(self) -> Prompt:
        return self._engine.prompt

    @property
    def _engine(self) -> Engine:
        return self._relay.engine

    @property
    def recent_output(self) -> str:
        return os.fsdecode(self._engine.recent_output)

    def special_key(self, which: int) -> bytes:
        """As `stty` has it, or nothing. Those of a remote terminal cannot be seen."""
        return self._relay.special_key(which)

    def has_flow_control(self) -> bool:
        return bool(termios.tcgetattr(self._relay.master)[0] & termios.IXON)

    @contextmanager
    def attached(self) -> Iterator[None]:
        if not self.early:
            self._loop.add_reader(self._relay.master, self._on_output)
        self._loop.add_reader(self.terminal.input_fd, self._on_keys)
        for number in SIGNALS:
            self._loop.add_signal_handler(number, self._on_signal, number)
        for number in (signal.SIGCHLD, signal.SIGWINCH):  # either may have come while nobody listened
            self._on_signal(number)
        try:
            yield
        finally:
            self._stop_watching()
            for number in SIGNALS:
                self._loop.remove_signal_handler(number)

    async def run(self, line: str, *, literally: bool = False, remember: bool = True) -> Outcome:
        early, self.early = self.early, None
        async with self._commanding(), self._lock if early else self._turn():
            self._relay.forwarded.clear()
            started = early.started if early else time.monotonic()
            self._attacher.begin_command(line)
            if early:
                self._loop.add_reader(self._relay.master, self._on_output)
            else:
                self.terminal.write(self._marks.start(self.prompt, self._before_prompt))
                self._relay.sync_size()  # asyncio tells of a signal later than of the keys that followed it
                self._engine.run(line, literally=literally, remember=remember)
            recording = await self._follow_program(self._attacher.filter(bytes(early.output)) if early else b"")
        seconds = time.monotonic() - started
        output = recording.output(bytes(self._relay.forwarded), bytes(self.keyboard.pending))
        self._before_prompt = self.recent_output
        self.terminal.write(self._marks.end(line, os.fsdecode(output[:1024]), self.prompt, self._before_prompt))
        return Outcome(line, self.prompt.status, self.prompt.cwd, output, recording.dropped_bytes, seconds)

    async def query(self, script: str) -> list[bytes]:
        """Evaluate this in the parked bash. It answers through `__aish_say field`."""
        async with self._turn():
            self._engine.query(script)
            await self._until_parked()
            return self._engine.answer

    async def complete(
        self, keys: str, before: str, after: str, bindings: Sequence[str] = ()
    ) -> tuple[str, str] | None:
        """The line around the cursor after keys whose output is not shown, or None if they were cut short."""
        async with self._turn():
            self._engine.press(keys, before, after, bindings, unseen=True)
            await self._until_parked()
            return self._engine.line

    async def press(
        self, keys: str, before: str, after: str, bindings: Sequence[str] = ()
    ) -> tuple[tuple[str, str] | None, list[bytes]]:
        """Like `complete`, for keys that may run a program. Also gives what they answered."""
        async with self._commanding(), self._turn():
            self._engine.press(keys, before, after, bindings, unseen=False)
            await self._follow_program()
            return self._engine.line, self._engine.answer

    async def reconfigure(self, script: str) -> None:
        """Evaluate this, which changes readline's mode or keys."""
        async with self._commanding():
            self.prompt.is_vi = bool(
                await self.query(f"{script}; __aish_take_readline; [[ ! -o vi ]] || __aish_say field vi")
            )

    async def interrupt(self) -> None:
        """Ctrl-C at the prompt, for the sake of `$?` and traps."""
        async with self._commanding(), self._turn():
            self._send_interrupt()
            await self._until_parked()

    async def end_input(self) -> None:
        """Ctrl-D. This returns if bash declines, as with stopped jobs."""
        async with self._commanding(), self._turn():
            self._relay.end_input()
            await self._until_parked()

    async def wait_for_prompt(self) -> None:
        """After a switch, at which whoever was waiting may have been cancelled."""
        self._show_withheld()
        async with self._commanding():
            await self._until_parked()

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """bash does one thing at a time, and whoever asked for the last thing may have stopped waiting for it."""
        shell = self.shell
        async with self._lock:
            while self._engine.phase != PARKED:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._until_parked(), _PATIENCE_SECONDS)
                if self._engine.phase == COMPLETING:
                    self._relay.hurry_completer()
            if self.shell is not shell:
                raise AishError("the shell that this was meant for has gone", "enter it again if it is to run here")
            yield

    @asynccontextmanager
    async def _commanding(self) -> AsyncIterator[None]:
        """The keys are bash's, and afterwards anything about the shell may have changed."""
        with self.keyboard.listening(lambda: None):
            yield
        self.commands_run += 1
        with suppress(termios.error):  # the terminal has hung up
            self._relay.pass_size_back()
        self._had_keys, self._idle_rounds = False, 0
        self._enter_directory(self.prompt.cwd)

    def _enter_directory(self, path: str) -> None:
        if self.shell.pid:
            with suppress(OSError):  # it may have been deleted
                os.chdir(path)

    async def _follow_program(self, shown_so_far: bytes = b"") -> Recording:
        """Until the next prompt. Returns what it has shown."""
        recording = self._recording = Recording()
        recording.add(shown_so_far)
        self._follow_program_later(recording, _FIRST_LOOK_SECONDS)
        try:
            await self._until_parked()
        finally:
            self._recording = None
            self._name.show(_OWN_NAME)
            self._namesake.show("")
        return recording

    def _follow_program_later(self, during: Recording, seconds: float) -> None:
        """tmux and terminals look at aish's process for the program's name and directory. This needs /proc."""

        def look() -> None:
            if self._recording is not during or self._relay.status is not None:
                return
            pid = os.tcgetpgrp(self._relay.master)
            self._enter_directory(directory_to_follow(pid, self.shell.pid))
            # tmux renames a window only after output. A NUL shows nothing, and between lines it splits nothing.
            if self._name.show(program_name(pid) or _OWN_NAME) and "TMUX" in os.environ and during.is_between_lines:
                self.terminal.write(b"\0")
            self._namesake.show(self._name.shown * ("TMUX" in os.environ and self.terminal.is_on_other_screen))
            self._follow_program_later(during, min(2 * seconds, _SLOWEST_LOOK_SECONDS))

        self._loop.call_later(seconds, look)

    def _send_interrupt(self) -> None:
        def nudge() -> None:
            self._engine.nudge()
            self._advance()

        self._relay.interrupt()
        self._loop.call_later(_PATIENCE_SECONDS, nudge)

    def _look(self) -> None:
        self._looking = None
        if self._relay.awaits_answer and self._relay.status is None:
            with suppress(OSError):  # the terminal has hung up
                self._relay.look()
            self._advance()

    def _put_off_logout(self) -> None:
        """bash counts TMOUT from its last prompt. It sees neither the keys that aish reads nor the model at work."""
        self._renewing = None
        if self._engine.phase == PARKED and not self._lock.locked() and self.prompt.logout_seconds:
            self._idle_rounds += 1
            if self._had_keys or self.keyboard.is_busy:
                self._had_keys, self._idle_rounds = False, 0
                self._engine.renew_prompt(with_hooks=False)
            elif self.prompt.has_one_alarm and self._idle_rounds > _RENEWALS_PER_LOGOUT_TIME:
                self._engine.query("builtin kill -ALRM $$ 2>/dev/tty >&2")
        self._advance()

    async def _until_parked(self) -> None:
        self._advance()
        await self._parked.wait()

    def _on_keys(self) -> None:
        self._relay.read_keys()
        self._had_keys = True
        self._advance()

    def _on_signal(self, number: int) -> None:
        if number == signal.SIGTERM and self._name.shown not in ("", _OWN_NAME):
            return  # `pkill -f` has taken aish for the program. bash ignores this signal too
        self._relay.on_signal(number)
        if number == signal.SIGWINCH and not self._engine.is_off:
            self.on_resize()
        self._advance()

    def _on_output(self) -> None:
        was_running = self._engine.phase == RUNNING
        shown = self._relay.read_output() or b""
        if self._attacher.has_lost_shell(shown):
            self._let_go(shown)
        elif self._withheld is not None:
            self._withheld += self._attacher.filter(shown)
        elif shown := self._attacher.filter(shown):
            is_foreground = was_running or self._engine.phase == RUNNING
            try:
                (self.terminal.write if is_foreground else self.show_background)(shown)
            except OSError:  # the terminal has hung up, as the next read of a key will tell
                self._loop.remove_reader(self._relay.master)
            if self._recording:
                self._recording.add(shown)
        self._advance()

    def _let_go(self, shown: bytes) -> None:
        if self._engine.phase != PARKED:
            self._relay.take_back()
        self._withheld = self._attacher.filter(shown + self._engine.hand_over())
        self._loop.call_later(_PATIENCE_SECONDS, self._show_withheld)
        self.on_switch()

    def _show_withheld(self) -> None:
        withheld, self._withheld = self._withheld, None
        with suppress(OSError):  # the terminal has hung up
            self.terminal.write(withheld or b"")

    def _advance(self) -> None:
        """Act on whatever has just changed."""
        if self._relay.status is not None:
            if self._engine.phase != PARKED:  # no answer will come, so whoever asks must wait to be cancelled
                self._parked.clear()
            self._stop_watching()
            self.ended.set()
            return
        if self.early:
            return
        if self._attacher.has_lost_shell(b""):
            self._let_go(b"")
        may_send_keys = self._engine.phase == RUNNING and self._attacher.screen_keys()
        if self.shell is not self._relay.shell:
            self.shell = self._relay.shell
            self.on_switch()
        phase, keys, now = self._engine.phase, self.keyboard.pending, self._loop.time()
        if phase == RUNNING != self._phase:
            self._pacer.start(keys, now)
        self._phase = phase
        key_count = self._pacer.release(keys, now) if may_send_keys else 0
        if may_send_keys and key_count < len(keys):
            self._loop.call_at(self._pacer.held_until + 0.001, self._advance)
        self._wait_for_room(self._relay.write_to_bash(key_count))
        if self._relay.awaits_answer and not self._looking:
            self._looking = self._loop.call_later(LOOK_SECONDS, self._look)
        if phase == PARKED and self.prompt.logout_seconds and not self._renewing:
            seconds = self.prompt.logout_seconds / _RENEWALS_PER_LOGOUT_TIME
            self._renewing = self._loop.call_later(seconds, self._put_off_logout)
        if phase == PARKED:
            self._parked.set()
        else:
            self._parked.clear()
        if phase != RUNNING and not self._engine.is_off:
            self.keyboard.notify()

    def _wait_for_room(self, is_needed: bool) -> None:
        if is_needed and not self._is_waiting_for_room:
            self._loop.add_writer(self._relay.master, self._advance)
        elif self._is_waiting_for_room and not is_needed:
            self._loop.remove_writer(self._relay.master)
        self._is_waiting_for_room = is_needed

    def _stop_watching(self) -> None:
        self._loop.remove_reader(self._relay.master)
        self._loop.remove_reader(self.terminal.input_fd)
        self._wait_for_room(False)
