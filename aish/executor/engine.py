"""The protocol with the live bash, without any I/O. hooks.bash is the other half.

                 run                 "obeyed"              end of the echo
        PARKED ───────► LOADING ──────────────► ECHOING ─────────────────► RUNNING
         ▲ ▲ └─ query ─► ASKING ─┐                                            │ "finished"
         │ └─────────────────────┘ "obeyed"                                   ▼
         └──────────────────────────────────────────────────────────────── SYNCING
                                        "ready"

Only in RUNNING do the user's keys go to bash and its output straight to the screen. In the other phases output is
held until the next frame shows which part of it was readline's. `press` goes from LOADING to RUNNING, or for a
completion to COMPLETING, where output is dropped; both end as a command does.

"prompting" stands in for "finished" when the user's code has yet to run before readline starts. If that code asks
something, of the user or the terminal, it gets a spell of RUNNING.

When the hooks step aside, or the watchdog finds that bash has stalled, the engine is off for good. It passes through
LEAVING, which gets bash a clean prompt, and stays in RUNNING. PROBING asks a readline that has started in RUNNING
whether the hooks are still there.
"""

import os

from aish.executor import noise
from aish.executor.frames import Frame, FrameParser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

PARKED, LOADING, ECHOING, RUNNING = "parked", "loading", "echoing", "running"
SYNCING, ASKING, COMPLETING, PROBING, LEAVING = "syncing", "asking", "completing", "probing", "leaving"

_READY, _OBEY, _REPORT_LINE, _RETURN_LINE = (b"\x1b[%d~" % number for number in (7771, 7772, 7773, 7774))
_ACCEPT, _PRESS, _LEAVE = (b"\x1b[%d~" % number for number in (7776, 7779, 7781))
_ACCEPT_IF_COOKED = b"\x1b[7776\n"  # a cooked terminal passes on only whole lines
# These are so short that a readline which no longer knows them inserts nothing. Alt-1 Ctrl-L redraws the line.
_PROBE, LEAVE_AND_REDRAW = b"\x1b[z", b"\x1b[y\x1b1\x0c"
_TURN_ON_READLINE = b'set -o emacs; __aish_editing=unwanted; (exit "$__aish_status") && :\n'
# Keys for `press`, in readline's notation.
COMPLETE, LIST_COMPLETIONS, EDIT_LINE = r"\e[7777~", r"\e[7778~", r"\e[7780~"
# Scripts for `query`.
FACTS, FULL_FACTS = "__aish_facts ''", "__aish_facts full"

_MAX_HELD_BYTES = 1024 * 1024
_RECENT_BYTES = 2048
_FARTHEST_CURSOR = 32 * 1024  # bash takes quadratic time to move it, so in a longer line it stays at the start
# A completer or prompt that asks where the cursor is, or takes the whole screen, wants to talk to the user.
_SIGNS_OF_A_DIALOG = (b"\x1b[6n", b"\x1b[?1049h")
_WIRE_FORM = [bytes([byte]) if 32 <= byte < 127 and byte != ord("\\") else b"\\x%02x" % byte for byte in range(256)]


class Prompt:
    """What bash reports each time it is ready for a line."""

    def __init__(self, fields: Frame = (b"0", b"/", *[b""] * 8)) -> None:
        status, self.cwd, self.text, flags, *history, self.continuation, timeout = map(os.fsdecode, fields)
        self.histfile, self.histcontrol, self.histignore, number = history
        self.history_number = int(number) if number.isdecimal() else 0
        self.status = int(status)
        self.logout_seconds = int(timeout) if timeout.isdecimal() else 0  # TMOUT
        self.echoes = "echoes" in flags  # readline draws on stderr, which may have been redirected
        self.is_vi = "vi" in flags
        self.is_unedited = "unedited" in flags  # after `set +o emacs`
        self.keeps_history = "history" in flags
        self.is_traceless = "traceless" in flags  # bash will write no history file
        self.is_old_bash = "old" in flags  # before 5.1
        self.has_hooks = "hooked" in flags  # PROMPT_COMMAND holds more than ours
        self.has_preexec = "preexec" in flags  # PS0 or a DEBUG trap
        self.marks_commands = "marking" in flags  # PS0 is known to
        self.has_one_alarm = "one-alarm" in flags  # before 5.2, our hook's `read` stops the count of TMOUT

    def drawn(self) -> bytes:
        """Without its marks, which the editor sends when it draws the prompt again."""
        text = self.text.replace("\1", "").replace("\2", "").replace("\n", "\r\n")
        first, *marked = text.replace("\x1b]633;", "\x1b]133;").split("\x1b]133;")
        return os.fsencode(first + "".join(map(_after_string, marked)))


def _after_string(text: str) -> str:
    return max(text.partition("\a")[2], text.partition("\x1b\\")[2], key=len)


def _is_bash(word: str) -> bool:
    return os.path.basename(word) == "bash" or word.strip('"') == "$BASH"


def may_rebind(line: str) -> bool:
    """Whether the line is likely to change readline's keys or settings."""
    return "bind" in line or "source " in line or " . " in " " + line.replace(";", " ").replace("\n", " ")


def printf_escaped(data: bytes) -> bytes:
    return b"".join(map(_WIRE_FORM.__getitem__, data))


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


class Engine:
    def __init__(self, nonce: bytes, *, follows_launcher: bool = False) -> None:
        self.phase = RUNNING  # the start-up files may ask for input
        self.prompt = Prompt()
        self.to_bash = bytearray()
        self.unread_keys = bytearray()
        self.answer: list[bytes] = []
        self.line: tuple[str, str] | None = None  # around the cursor, after `press`
        self.recent_output = b""  # the end of what the last command or key, and then the prompt's hooks, have shown
        self.is_off = self.is_interrupting = False
        self.drops_keys = False  # until the next prompt, what bash finds unread is ours, and not the user's
        self.frames = 0  # how many bash has sent
        self.has_prompted = False  # the last frame came from the hidden prompt, so readline has started
        self.is_in_readline = False  # while RUNNING, one has started that is not known to have our keys
        self.awaits_readline = False  # after "prompting": the key that asks for "ready" has not been sent
        self._nonce = nonce
        self._follows_launcher = follows_launcher
        self._parser = FrameParser(nonce)
        self._held = bytearray()
        self._echo = b""
        self._late_echo: noise.LateEcho | None = None
        self._after_loading = ECHOING
        self._has_started = False  # the start-up files are over
        self._is_pressing = False
        self._has_nudged = self._has_asked_for_readline = False
        self._is_muted = False
        self._may_be_cooked = False  # bash resets the terminal, behind readline's back, when a key's program is killed

    def run(self, line: str, *, literally: bool = False, remember: bool = True) -> None:
        script = "__aish_take_next_line_literally;" * literally + "__aish_forget_next_line;" * (not remember)
        script += "__aish_expect_rebinding;" * may_rebind(line)
        script += "__aish_show_editing_off;" * (self.prompt.is_unedited and "+o emacs" not in line)
        match line.split():
            case ["exec", program] | ["exec", program, "-l" | "--login" | "-i"] if _is_bash(program):
                script += "__aish_follow_exec;"
        if self.prompt.is_old_bash and "\n" in line:
            # There our hook would run between the commands, and a later `read` would get our keys.
            line = "{ " + line + "\n}"
        self._echo = os.fsencode(line)
        self._late_echo = noise.LateEcho(self._echo) if not self.prompt.echoes else None
        script += "__aish_set_line " + "'' " * (len(line) > _FARTHEST_CURSOR) + quote(line)
        self._load(script, _ACCEPT, ECHOING if self.prompt.echoes else RUNNING)

    def press(self, keys: str, before: str, after: str, bindings: "Sequence[str]" = (), *, unseen: bool) -> None:
        """Have readline handle these keys on this line, after making these bindings."""
        words = " ".join(map(quote, [keys, *bindings]))
        script = f"__aish_set_line {quote(before)} {quote(after)}; __aish_prepare_keys {words}"
        self._load(script + "; __aish_trap_interrupts" * unseen, _PRESS, COMPLETING if unseen else RUNNING)
        self._is_pressing, self._may_be_cooked = True, not unseen

    def query(self, script: str) -> None:
        self._send(script)
        self.phase = ASKING

    def hurry_completer(self, key: bytes) -> None:
        """Ends the completer's program or innermost function. Readline may then forget to report, so it is told to."""
        self.to_bash += key + _REPORT_LINE
        self._may_be_cooked = True

    def interrupt(self, key: bytes) -> None:
        self.to_bash += key
        self.phase, self.is_interrupting, self.recent_output = SYNCING, True, b""
        self._has_nudged = self.awaits_readline = False

    def nudge(self) -> None:
        """Where SIGINT is trapped or ignored, no new prompt follows an interrupt. Sent at once, this would race it."""
        if self.is_interrupting and not self._has_nudged and not self.awaits_readline:
            self.to_bash += _READY
            self._has_nudged = True

    def ask_if_ready(self) -> None:
        """Readline has started. After a spell of RUNNING it may hold keys that were typed ahead."""
        self.to_bash += _RETURN_LINE * (self.phase == RUNNING) + _READY
        self.phase, self.awaits_readline = SYNCING, False

    @property
    def held(self) -> bytes:
        return bytes(self._held)

    def holds_question(self) -> bool:
        """Whether output that is held back for the screen ends in the middle of a line."""
        return not self._is_muted and bool(noise.after_interrupt(bytes(self._held)).rpartition(b"\n")[2].strip())

    def hand_over(self) -> bytes:
        """Let the user's code talk to the user. Returns what it has written so far."""
        self.phase = RUNNING
        return self._take_held()

    def end_input(self, key: bytes) -> None:
        self.to_bash += key
        self._echo = self.recent_output = b""
        self.phase = ECHOING if self.prompt.echoes else RUNNING

    def probe(self) -> None:
        self.to_bash += _PROBE
        self.phase, self.is_in_readline, self.has_prompted = PROBING, False, False

    def renew_prompt(self, *, with_hooks: bool = True) -> None:
        """Enter an empty line, unseen. That starts TMOUT anew, and has readline set the terminal up afresh."""
        if not with_hooks:
            self._send(f"__aish_skip_prompt_hooks {quote(self.prompt.text)}")
        self.to_bash += _ACCEPT_IF_COOKED if self._may_be_cooked else _ACCEPT
        self.phase, self._is_muted, self._may_be_cooked = SYNCING, True, False

    def turn_off(self, reason: str, then: bytes = b"") -> bytes:
        """The line that tells the user, after any output that was held. `then` is typed to get a new prompt."""
        held = self._take_held()
        shown = b"" if self.has_prompted else held.replace(noise.PASTE_ON, b"")  # readline has only echoed our keys
        # A line that was on its way to being routed or run comes back, for the user to enter again.
        if self.phase == LOADING and self._after_loading == ECHOING:
            self.unread_keys[:0] = noise.PASTE_START + self._echo + noise.PASTE_END
        self.unread_keys[:] = self.unread_keys.replace(noise.PASTE_END + b"\r", noise.PASTE_END)
        self.to_bash[:] = then
        self.is_off, self.phase = True, LEAVING if then else RUNNING
        self.is_interrupting = self.awaits_readline = False
        return shown + b"\r\n" * bool(shown.strip()) + os.fsencode(f"\r\x1b[Kaish: {reason}\r\n")

    def stop_waiting(self) -> bytes:
        """Go on without the end of readline's echo, or the new prompt after `turn_off`. Returns what to show."""
        was_leaving, self.phase, held = self.phase == LEAVING, RUNNING, self._take_held()
        if was_leaving and self.has_prompted:
            self.to_bash += b"\x15"  # Ctrl-U, for what our keys have left in the line
            return self._stand_in_prompt()
        return held if was_leaving else held.partition(b"\n")[2]

    def feed(self, chunk: bytes) -> bytes:
        """Takes bash's output, and returns the part that belongs on the screen."""
        events = self._parser.feed(chunk)
        shown = b"".join(self._on_text(it) if isinstance(it, bytes) else self._on_frame(it) for it in events)
        if self.phase == RUNNING and self._has_started and (at := shown.rfind(noise.PASTE_ON[:-1])) >= 0:
            self.is_in_readline = shown.startswith(noise.PASTE_ON, at) and not self.is_off
        self.recent_output = (self.recent_output + shown[-_RECENT_BYTES:])[-_RECENT_BYTES:]
        return shown

    def _send(self, script: str) -> None:
        self.answer, self.line = [], None
        self.to_bash += _OBEY + printf_escaped(os.fsencode(script)) + b"\x1e"

    def _load(self, script: str, key: bytes, next_phase: str) -> None:
        # All in one write, which keeps the time short in which background output can mingle with the echo.
        self._send(script)
        self.to_bash += key
        self.phase, self._after_loading, self.recent_output = LOADING, next_phase, b""

    def _take_held(self) -> bytes:
        held, self._held = bytes(self._held), bytearray()
        return self._clean(held)

    def _clean(self, text: bytes) -> bytes:
        return noise.without_our_calls(noise.without_our_keys(text, self._nonce))

    def _on_text(self, text: bytes) -> bytes:
        if self._late_echo:
            text = self._late_echo.remove_from(text)
        elif not self.frames and self._follows_launcher:
            text = noise.without_start_warnings(text)
        if self.phase in (RUNNING, PROBING):
            return noise.without_our_calls(text)
        self._held += text
        if self.phase == PARKED:
            shown, clearing = noise.split_line_clearing(self._take_held())
            self._held += clearing[-16:]
            return shown
        if self.phase == ECHOING:
            return self._skip_echo(len(text))
        may_ask = self.phase == COMPLETING or self.awaits_readline
        if may_ask and any(sign in self._held for sign in _SIGNS_OF_A_DIALOG):
            self._may_be_cooked |= self.phase == COMPLETING
            return self.hand_over()
        if self.awaits_readline and noise.PASTE_ON in text:
            self.ask_if_ready()
        if self.phase == COMPLETING:  # readline's drawing of a long list of candidates
            del self._held[: -_MAX_HELD_BYTES // 64]
        return self._take_held() if len(self._held) > _MAX_HELD_BYTES else b""

    def _skip_echo(self, new_bytes: int) -> bytes:
        # From 5.1 on the switch-off is followed by a carriage return, which does no harm on a fresh line.
        if self._held.find(noise.PASTE_OFF, -new_bytes - len(noise.PASTE_OFF)) < 0:
            return b""
        echo, _, output = self._take_held().partition(noise.PASTE_OFF)
        self.phase = RUNNING
        return (noise.around_echo(echo, self._echo) if len(self._echo) <= _FARTHEST_CURSOR else b"") + output

    def _on_frame(self, frame: Frame) -> bytes:
        self.frames, self.is_in_readline = self.frames + 1, False
        self._has_started = frame != (b"starting",)
        if frame[0] == b"left" and not self.is_off:
            notice = self.turn_off(f"{os.fsdecode(frame[-1])}, so this is plain bash")
            return notice + self._stand_in_prompt() * self.has_prompted
        self.has_prompted = frame == (b"prompt",)
        if self.has_prompted and self._late_echo:
            self._late_echo.may_come = True
        if self.is_off:
            return self._on_frame_when_off(frame)
        match frame:
            case (b"prompting",) if self.prompt.echoes or not self.prompt.text:  # else readline starts unseen
                return self._sync(b"")
            case (b"finished" | b"prompting",):
                return self._sync(_READY)
            case (b"asking",):
                self.awaits_readline = True
                return self.hand_over()
            case (b"prompt",) if self.awaits_readline:
                self.ask_if_ready()
            case (b"no-readline",) if self._has_asked_for_readline:
                notice = self.turn_off("a prompt hook keeps line editing off, so this is plain bash")
                return notice + self._on_frame_when_off(frame)
            case (b"no-readline",):
                self._has_asked_for_readline = True
                return self._sync(_TURN_ON_READLINE, mutes=True)
            case (b"ready", *_) if self.phase == SYNCING and self._may_be_cooked:
                self.renew_prompt()
            case (b"ready", *fields) if self.phase == SYNCING:
                return self._park(Prompt(tuple(fields)))
            case (b"obeyed",) if self.phase in (LOADING, ASKING):
                self.phase = PARKED if self.phase == ASKING else self._after_loading
                return self._release()
            case (b"prompt",) if self.phase == RUNNING and self.prompt.echoes and not self._is_pressing:
                self._prompt_again()
            case (b"lost",):
                self._prompt_again()
            case (b"alive",):
                self.phase = RUNNING
            case (b"keys", keys) if not self.drops_keys:
                self.unread_keys += noise.without_our_keys(keys, self._nonce)
            case (b"returned", line, was_entered):
                self.unread_keys += noise.PASTE_START + line + noise.PASTE_END if line else b""
                if was_entered:  # a new prompt follows, and our hook is due
                    self.unread_keys += b"\r"
                    self.phase = SYNCING
            case (b"line", before, after):
                self.line = os.fsdecode(before), os.fsdecode(after)
            case (b"field", *fields):
                self.answer += fields
        return b""

    def _on_frame_when_off(self, frame: Frame) -> bytes:
        """The hooks may live on, in part. Tell them to step aside, and make up for what they still do."""
        self.phase = RUNNING
        self._held.clear()  # readline's echo of the way out
        match frame:
            case (b"finished" | b"prompting" | b"no-readline",):
                self.to_bash += _LEAVE + self._sentinel()
            case (b"keys", keys):
                self.to_bash += noise.without_our_keys(keys, self._nonce)
            case (b"returned", line, _):
                self.to_bash += line + _ACCEPT
            case (b"prompt",):
                return self._stand_in_prompt()
        return b""

    def _prompt_again(self) -> None:
        """bash has prompted without our hook. Accepting an empty line makes it run."""
        self.to_bash += _RETURN_LINE + _ACCEPT
        self.phase, self._is_muted, self.awaits_readline = SYNCING, True, False

    def _stand_in_prompt(self) -> bytes:
        """For when bash's own is still hidden."""
        return self.prompt.drawn() or b"$ "

    def _sentinel(self) -> bytes:
        return b"\x1b[7770" + self._nonce + b"\x1e"

    def _sync(self, then: bytes, *, mutes: bool = False) -> bytes:
        shown = b""
        if self.phase == COMPLETING or self._is_muted:
            self._held.clear()
        elif self.phase == ECHOING:  # the end of the echo never came
            shown = self._take_held().partition(b"\n")[2]
        self.to_bash += self._sentinel() + then
        self.phase, self._is_muted, self.awaits_readline = SYNCING, mutes, not then
        return shown

    def _release(self) -> bytes:
        return noise.before_key(self._take_held()) if self.prompt.echoes else self._take_held()

    def _park(self, prompt: Prompt) -> bytes:
        # After a key, as against a command, bash has not expanded the prompt again.
        prompt.text = prompt.text or self.prompt.text
        self.phase, self.prompt = PARKED, prompt
        shown = self._release()
        if self.is_interrupting:
            shown = b"" if self._is_muted else noise.after_interrupt(shown)
        self._is_pressing = self.is_interrupting = self._is_muted = self._has_asked_for_readline = False
        self.drops_keys = False
        return shown
