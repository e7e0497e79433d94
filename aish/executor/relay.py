"""Moves bytes between the user's terminal and the pty of the live bash, and owns that process.

Nothing here waits but `run_until_parked` and `close`. That loop serves until asyncio has loaded, and for good if the
rest of aish fails.
"""

import fcntl
import os
import select
import termios
import time

from aish.errors import exit_status
from aish.executor.engine import (
    ASKING,
    COMPLETING,
    ECHOING,
    LEAVE_AND_REDRAW,
    LEAVING,
    PARKED,
    PROBING,
    RUNNING,
    SYNCING,
    Engine,
)
from aish.executor.shells import Shell, SpeakerParser
from aish.executor.startup import Command
from aish.executor.terminal import Terminal, terminal_name
from aish.executor.watchdog import LOOK_SECONDS, Watchdog

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the wrapper only adds enums, whose import takes a tenth of the time to the prompt

SIGNALS = (signal.SIGCHLD, signal.SIGWINCH, signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT)
_READ_BYTES = 65536
_FLOOD_BYTES = 256
_FORWARDED_BYTES = 8192
_HOOK_SECONDS = 1.0
_HANG_UP_SECONDS = 3.0
_IDLE_LOOKS = 4  # in a row; then bash has stalled
_STUCK_LOOKS = 4  # then Ctrl-C reaches a bash that is between commands, as in a PS1 that hangs
_SMALLEST_SIZE = (2, 4)  # readline divides by zero in a narrower window, and cuts its prompt in a lower one
_STALLED = "bash does not answer, so this is plain bash; check its prompt hooks and key bindings"


class Relay:
    def __init__(self, terminal: Terminal, nonce: str, command: Command, remote_host: str) -> None:
        self.terminal = terminal
        self.keys = bytearray()  # typed, and not yet given to anyone
        self.forwarded = bytearray()  # the last keys that went to bash
        self.status: int | None = None  # set once the shell is over
        self.master, slave = os.openpty()
        termios.tcsetattr(slave, termios.TCSANOW, terminal.original_modes)
        self._size = (0, 0)  # as the pty was last told
        self.sync_size()
        self.pid = os.fork()
        if self.pid == 0:
            become(*command, slave)
        self._slave_name = terminal_name(slave)
        os.close(slave)
        os.set_blocking(self.master, False)
        pid = 0 if remote_host else self.pid
        self.shell = Shell(nonce.encode(), Watchdog(self.master, pid), pid, remote_host)  # the one in front
        self.shell.is_relayed = bool(remote_host)
        self._shells = {self.shell.nonce: self.shell}
        self._speakers = SpeakerParser()
        self._is_reaped = False
        self._stuck_looks = 0

    @property
    def engine(self) -> Engine:
        return self.shell.engine

    @property
    def watchdog(self) -> Watchdog:
        return self.shell.watchdog

    @property
    def awaits_answer(self) -> bool:
        if self.engine.phase == RUNNING:
            return self.engine.is_in_readline and self.watchdog.is_our_bash_in_front()
        return self.engine.phase not in (PARKED, COMPLETING)

    def bring_to_front(self, shell: Shell) -> bytes:
        """Returns what the one before it has left to show."""
        engine, self.shell = self.engine, shell
        self._shells[shell.nonce] = shell
        # What was on its way to a shell that has gone may reach this one, and must not be taken for typing.
        shell.engine.drops_keys = engine.drops_keys or engine.phase not in (RUNNING, ECHOING)
        engine.drops_keys = False
        engine.to_bash.clear()
        return engine.hand_over()

    def take_back(self) -> None:
        """What was on its way to a shell that has gone must reach no other program."""
        self.engine.to_bash.clear()
        self.engine.drops_keys = True
        try:
            with open(os.open(self._slave_name, os.O_RDONLY | os.O_NOCTTY), "rb", buffering=0) as slave:
                termios.tcflush(slave, termios.TCIFLUSH)
        except (OSError, termios.error):
            pass  # the first shell has gone too

    def interrupt(self) -> None:
        self.engine.interrupt(self._interrupt_key())

    def hurry_completer(self) -> None:
        self.engine.hurry_completer(self._interrupt_key())

    def look(self) -> None:
        """Call it every LOOK_SECONDS while an answer is awaited. It sees to it that the wait has an end."""
        engine = self.engine
        engine.nudge()
        is_prompting = engine.awaits_readline and engine.phase == SYNCING
        idle_looks = self.watchdog.count_idle_looks(engine)
        has_stalled = idle_looks >= _IDLE_LOOKS and not is_prompting
        may_read_keys = idle_looks or not self.watchdog.is_bash_in_front()
        self._stuck_looks = self._stuck_looks + 1 if b"\x03" in self.keys else 0
        if engine.phase == RUNNING:
            if idle_looks and self.watchdog.has_readline_modes():
                engine.probe()
        elif is_prompting and self.watchdog.has_readline_modes() and not engine.holds_question():
            engine.ask_if_ready()
        elif is_prompting and (engine.holds_question() or (self.keys and may_read_keys)):
            self.terminal.write(engine.hand_over())
        elif engine.phase == PROBING and idle_looks == _IDLE_LOOKS // 2:
            engine.probe()  # the first may have ended a search, or a key sequence that the user had begun
        elif engine.phase == PROBING and has_stalled:
            self.terminal.write(b"\r\n")
            self.turn_off("its hooks are gone, so this is plain bash", LEAVE_AND_REDRAW)
        elif engine.phase == LEAVING or (engine.phase == ECHOING and has_stalled):
            self.terminal.write(engine.stop_waiting())
        elif has_stalled:
            self.turn_off(_STALLED, self._interrupt_key() * self.watchdog.is_bash_in_front())
        elif self._stuck_looks >= _STUCK_LOOKS:
            self.keys.clear()
            if engine.is_interrupting and not self.watchdog.sees_bash:  # the user knows better than the watchdog
                self.turn_off(_STALLED, self._interrupt_key())
            else:
                self.interrupt()

    def turn_off(self, reason: str, then: bytes) -> None:
        self.terminal.write(self.engine.turn_off(reason, then))
        self._return_unread_keys()

    def sync_size(self) -> None:
        """Rows, columns, and the width and height in pixels, which programs that draw pictures need."""
        size = memoryview(bytearray(8)).cast("H")
        fcntl.ioctl(self.terminal.input_fd, termios.TIOCGWINSZ, size)
        for at, smallest in enumerate(_SMALLEST_SIZE):
            size[at] = size[at] and max(size[at], smallest)  # 0 stands for unknown
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, size)
        self._size = size[0], size[1]

    def pass_size_back(self) -> None:
        """After `stty rows` or `resize`, which is how a serial line learns its size."""
        if (size := termios.tcgetwinsize(self.master)) != self._size:
            self._size = size
            termios.tcsetwinsize(self.terminal.input_fd, size)

    def end_input(self) -> None:
        self.engine.end_input(self.special_key(termios.VEOF) or b"exit\n")

    def read_keys(self) -> None:
        try:
            keys = os.read(self.terminal.input_fd, _READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            keys = b""
        self.keys += keys
        if not keys:
            self.on_signal(signal.SIGHUP)

    def read_output(self) -> bytes | None:
        """What to show, or None if nothing was there to read."""
        try:
            chunk = os.read(self.master, _READ_BYTES)
        except BlockingIOError:
            return None
        except OSError:  # Linux's end of file on a pty
            chunk = b""
        if not chunk:
            if self.status is None:
                self._reap(0)
            return None
        # A pty gives 4 kB at a time at most. In a flood, take what else is there before paying for a write.
        while _FLOOD_BYTES < len(chunk) < _READ_BYTES and (more := self._read_more()):
            chunk += more
        shown = b""
        for nonce, piece in self._speakers.feed(chunk) if len(self._shells) > 1 else [(b"", chunk)]:
            if (speaker := self._shells.get(nonce, self.shell)) is not self.shell:
                shown += self.bring_to_front(speaker)
            frames = self.engine.frames
            shown += self.engine.feed(piece)
            if self.engine.frames != frames:
                self.watchdog.note_frame()
        self.terminal.note_screen_switches(shown)
        may_be_a_prompt = self.engine.phase == RUNNING and shown.rpartition(b"\n")[2].strip()
        if may_be_a_prompt and not self.engine.is_off and (name := self.watchdog.replacing_shell()):
            shown = self.engine.turn_off(f"exec has replaced the shell, so this is plain {name}") + shown
        self._return_unread_keys()
        return shown

    def write_to_bash(self, key_count: int = 0) -> bool:
        """Sends the engine's bytes, then this many typed keys. Returns whether something still waits for room."""
        del self.engine.to_bash[: self._write(self.engine.to_bash)]
        if self.engine.to_bash or self.engine.phase != RUNNING:
            return bool(self.engine.to_bash)
        written = self._write(self.keys[:key_count])
        self.forwarded[:] = (self.forwarded + self.keys[:written])[-_FORWARDED_BYTES:]
        del self.keys[:written]
        return written < key_count

    def on_signal(self, number: int) -> None:
        if self.status is not None:
            return
        if number == signal.SIGWINCH:
            self.sync_size()
        elif number == signal.SIGCHLD:  # the pty stays open while a disowned job holds it
            self._reap(os.WNOHANG | os.WUNTRACED)
        elif number != signal.SIGQUIT:  # which an interactive bash ignores
            self.status = 128 + number
            if not os.isatty(self.terminal.input_fd):
                self.terminal.abandon()

    def run_until_parked(self) -> None:
        """Returns when bash is ready for a line, or has ended."""
        signals, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.set_wakeup_fd(wake_up)
        for number in SIGNALS:
            signal.signal(number, lambda *_: None)
        try:
            self.on_signal(signal.SIGCHLD)
            look_at = time.monotonic() + LOOK_SECONDS
            while self.status is None and self.engine.phase != PARKED:
                if self.awaits_answer and time.monotonic() >= look_at:
                    self.look()
                    look_at = time.monotonic() + LOOK_SECONDS
                writers = [self.master] if self.write_to_bash(len(self.keys)) else []
                seconds = max(0, look_at - time.monotonic()) if self.awaits_answer else None
                ready = select.select([self.master, self.terminal.input_fd, signals], writers, [], seconds)[0]
                if self.master in ready:
                    self.terminal.write(self.read_output() or b"")
                if self.terminal.input_fd in ready:
                    self.read_keys()
                for caught in os.read(signals, 64) if signals in ready else b"":
                    self.on_signal(caught)
        finally:
            signal.set_wakeup_fd(-1)
            for number in SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            os.close(signals)
            os.close(wake_up)

    def close(self) -> None:
        """Show bash's last words, or hang up on it so that it saves its history and tells its jobs."""
        try:
            for _ in range(64 if self._is_reaped else 0):  # a disowned job may write for ever
                if (shown := self.read_output()) is None:
                    break
                self.terminal.write(shown)
        except OSError:
            pass  # the terminal has hung up
        self._end_completer()
        self._let_hooks_finish()
        os.close(self.master)
        self.terminal.restore(after_cut=self.engine.phase == RUNNING and (self.status or 0) > 128)
        deadline = time.monotonic() + _HANG_UP_SECONDS
        while not self._is_reaped and time.monotonic() < deadline and not os.waitpid(self.pid, os.WNOHANG)[0]:
            time.sleep(0.01)

    def _end_completer(self) -> None:
        """Readline puts a hang-up off until a completer has returned, so one that never does would outlive us."""
        deadline, hurry_at = time.monotonic() + _HANG_UP_SECONDS, 0.0
        while not self._is_reaped and self.engine.phase == COMPLETING and (now := time.monotonic()) < deadline:
            if now >= hurry_at:
                self.hurry_completer()
                hurry_at = now + LOOK_SECONDS
            self._exchange_unseen()
        if not self._is_reaped and self.engine.phase == COMPLETING and self.shell.pid:
            try:  # noqa: SIM105  (contextlib is slow to load)
                os.killpg(self.shell.pid, signal.SIGKILL)
            except OSError:
                pass

    def _let_hooks_finish(self) -> None:
        """A bash that is hung up on within one of our calls does not save its history."""
        deadline = time.monotonic() + _HOOK_SECONDS
        while not self._is_reaped and self._is_in_a_hook() and time.monotonic() < deadline:
            self._exchange_unseen()

    def _is_in_a_hook(self) -> bool:
        """A hook has said its last a moment before it returns."""
        phase = self.engine.phase
        return phase in (ASKING, SYNCING) or (phase == PARKED and self.watchdog.is_busy())

    def _exchange_unseen(self) -> None:
        self.write_to_bash()
        select.select([self.master], [], [], 0.01)
        self.read_output()

    def _return_unread_keys(self) -> None:
        if self.engine.phase == PARKED or self.engine.is_off:
            self.keys[:0] = self.engine.unread_keys
            self.engine.unread_keys.clear()

    def _write(self, data: bytearray) -> int:
        """How much of it is done with."""
        try:
            return os.write(self.master, data[:_READ_BYTES]) if data else 0
        except BlockingIOError:
            return 0
        except OSError:  # bash is gone, as the next read will tell
            return len(data)

    def _interrupt_key(self) -> bytes:
        return self.special_key(termios.VINTR) or b"\x03"

    def special_key(self, which: int) -> bytes:
        """`stty` may have moved it, or switched it off."""
        key: bytes = termios.tcgetattr(self.master)[-1][which]
        return key.strip(b"\0\xff")

    def _read_more(self) -> bytes:
        try:
            return os.read(self.master, _READ_BYTES)
        except OSError:
            return b""

    def _reap(self, options: int) -> None:
        pid, status = os.waitpid(self.pid, options)
        if pid and os.WIFSTOPPED(status):  # `suspend`: stop along with bash, and go on with it
            self.terminal.restore()
            os.kill(os.getpid(), signal.SIGSTOP)
            self.terminal.make_raw()
            os.kill(pid, signal.SIGCONT)
        elif pid:
            self.status, self._is_reaped = exit_status(os.waitstatus_to_exitcode(status)), True


def become(program: str, argv: list[str], environ: dict[str, str], slave: int | None = None) -> None:
    """Replaces this process, on the pty if one is given."""
    try:
        if slave is not None:
            # These must go on naming what `tty` names. pinentry on the real terminal would vie with aish for the keys.
            names = [name for name in ("SSH_TTY", "GPG_TTY") if environ.get(name) == terminal_name()]
            environ |= dict.fromkeys(names, terminal_name(slave))
            os.login_tty(slave)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and children would inherit that
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(program, argv, environ)
    except OSError as error:
        os.write(2, f"aish: cannot start {program}: {error.strerror}; check that it is installed\n".encode())
    finally:
        os._exit(127)
