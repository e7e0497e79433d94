"""Decides when to attach to a bash that a command has started, and carries the handshake out.

A nested bash of the user's own is attached unasked. Any other waits for Ctrl-G or `:attach`, typed at its prompt.
"""

import asyncio
import os
import select
from collections.abc import Callable

from aish.executor import foreground
from aish.executor.engine import ASKING, LOADING, PARKED, RUNNING, SYNCING
from aish.executor.handshake import Handshake
from aish.executor.keyboard import CTRL_C, line_left_by
from aish.executor.prompt_signs import (
    asks_for_secret,
    ends_like,
    last_row,
    may_be_bash_prompt,
    shows_successor,
    since_readline_began,
)
from aish.executor.relay import Relay
from aish.executor.shells import NONCE_LENGTH, Shell
from aish.executor.startup import HOOKS
from aish.executor.watchdog import Watchdog

ATTACH_KEY, ATTACH_WORD = b"\x07", ":attach"
_OFF_THERE = "preview, undo, rehearsal, background tasks and `ask` are off there"
_KEPT_BYTES = 4096
_QUIET_SECONDS = 0.03  # a prompt comes in pieces
_START_SECONDS = 3.0  # for which keys that are typed ahead wait for a nested bash
_SETTLE_SECONDS = 3.0  # for which a bash that shows a prompt may still be running
_HANDSHAKE_SECONDS = 8.0  # three round trips


def _ends_in_word(sent: bytes, waiting: bytes) -> bool:
    """Whether these keys finish typing `:attach`, and nothing else is among those that have yet to be sent."""
    return ATTACH_WORD.endswith(line_left_by(waiting)) and line_left_by(sent + waiting).endswith(ATTACH_WORD)


class Attacher:
    def __init__(self, relay: Relay, launcher: str, advance: Callable[[], None]) -> None:
        self._relay = relay
        self._launcher = launcher
        self._advance = advance
        self._loop = asyncio.get_running_loop()
        self._output = b""  # the end of what the command has written
        self._handshake: Handshake | None = None
        self._outer = relay.shell  # in which the handshake began
        self._timer: asyncio.TimerHandle | None = None
        self._next_try: asyncio.TimerHandle | None = None  # at a request to attach that is undecided
        self._stirred_at = self._holds_keys_until = self._decides_by = 0.0
        self._is_bash_expected = False  # the line was `bash`, which on a remote host is all that can be known
        self._is_asked = False
        self._tried = 0  # the process, so that one that refuses is not asked at each prompt

    def begin_command(self, line: str) -> None:
        words = line.split()
        is_exec = words[:1] == ["exec"] and not self._relay.shell.pid
        self._output, self._is_bash_expected = b"", foreground.is_interactive_bash(words[is_exec:])
        self._holds_keys_until = self._loop.time() + _START_SECONDS if self._is_bash_expected else 0.0
        if self._is_bash_expected:
            self._loop.call_at(self._holds_keys_until + 0.001, self._advance)

    def filter(self, output: bytes) -> bytes:
        """Takes what is bound for the screen, and returns it without the answers to a handshake."""
        if handshake := self._handshake:
            handshake.feed(output)
            return self._carry_on(handshake)
        if output and self._relay.engine.phase == RUNNING:
            self._output, self._stirred_at = (self._output + output[-_KEPT_BYTES:])[-_KEPT_BYTES:], self._loop.time()
            if not self._timer and not output.endswith(b"\n"):
                self._timer = self._loop.call_later(_QUIET_SECONDS, self._look_for_nested_bash)
        return output

    def has_lost_shell(self, output: bytes) -> bool:
        """Whether the shell has ended between commands. The keys are then for whatever follows, as a new login."""
        relay, shell = self._relay, self._relay.shell
        if not shell.is_attached or relay.engine.phase == RUNNING or relay.status is not None:
            return False
        if (
            relay.engine.phase in (PARKED, ASKING, LOADING)
            and shell.name
            and shows_successor(output + relay.engine.held)
        ):
            return True
        has_gone = foreground.has_ended(shell.carrier) if shell.carrier else False
        has_gone = has_gone or (shell.is_relayed and not foreground.is_relayed(relay.master))
        return has_gone and not select.select([relay.master], [], [], 0)[0]  # its last frames may be unread

    def screen_keys(self) -> bool:
        """Takes a request to attach from the typed keys. Returns whether the others may go to the command."""
        relay, now, is_undecided = self._relay, self._loop.time(), False
        if self._handshake and CTRL_C in relay.keys:
            self._loop.call_soon(self._give_up, self._handshake)
        elif relay.keys and not self._handshake and not relay.engine.is_off:
            is_undecided = not self._take_request()
        self._decides_by = (self._decides_by or now + _SETTLE_SECONDS) if is_undecided else 0.0
        if self._next_try:
            self._next_try.cancel()
        self._next_try = self._loop.call_later(_QUIET_SECONDS, self._advance) if now < self._decides_by else None
        is_held = now < max(self._holds_keys_until, self._decides_by)
        may_go = not self._handshake and (not is_held or CTRL_C in relay.keys)
        if may_go and relay.keys:
            self._stirred_at = now
            # On a slow link the prompt is still on the screen, though a program has begun.
            if b"\r" in relay.keys or b"\n" in relay.keys:
                self._output = b""
        return may_go

    def _take_request(self) -> bool:
        """Returns False if there is one, and it is too early to tell whether it can be met."""
        keys, sent = self._relay.keys, bytes(self._relay.forwarded[-200:])
        if keys.startswith(ATTACH_KEY):
            length, typed = 1, ""
        elif (length := keys.find(b"\r", 0, 100) + 1) and _ends_in_word(sent, bytes(keys[: length - 1])):
            typed = ATTACH_WORD
        else:
            return True
        if is_shown := self._shows_bash_prompt(typed):
            del keys[:length]
            self._begin()
        elif not typed and (foreground.is_password_mode(self._relay.master) or asks_for_secret(self._output)):
            del keys[:length]  # it would become a part of the password
        return is_shown is not None

    def _shows_bash_prompt(self, typed: str) -> bool | None:
        """None if it is too early to tell."""
        relay = self._relay
        if relay.terminal.is_on_other_screen or not relay.watchdog.has_readline_modes():
            return False
        reader = foreground.reader_of(relay.master)
        if reader and reader == relay.shell.pid:
            return False
        # Keys that went to a program before this prompt, as the q that ends a pager, are not on its row.
        begun = line_left_by(bytes(relay.forwarded)).strip()
        if not typed.startswith(begun) and last_row(self._output).rstrip().endswith(begun):
            return False
        if not may_be_bash_prompt(self._output, typed, is_known_bash=bool(reader)):
            return False
        is_idle = foreground.is_idle_bash(reader) if reader else True
        # Only a bash within readline is waited for. Any other may next sleep at a password prompt that is yet to show.
        is_in_readline = since_readline_began(self._output) or not foreground.is_relayed(relay.master)
        return is_idle if is_in_readline else bool(is_idle)

    def _look_for_nested_bash(self) -> None:
        relay, self._timer = self._relay, None
        if relay.status is not None or relay.engine.phase != RUNNING or relay.engine.is_off or self._handshake:
            return
        if self._loop.time() - self._stirred_at < _QUIET_SECONDS:
            self._timer = self._loop.call_later(_QUIET_SECONDS, self._look_for_nested_bash)
            return
        if not self._output.rpartition(b"\n")[2].strip():
            return
        is_likely = self._is_nested_bash() and ends_like(self._output, relay.engine.prompt.drawn())
        is_shown = is_likely and self._shows_bash_prompt("")
        if is_shown is None and self._loop.time() - self._stirred_at < _SETTLE_SECONDS:
            self._timer = self._loop.call_later(_QUIET_SECONDS, self._look_for_nested_bash)
            return
        if is_shown:
            self._tried = os.tcgetpgrp(relay.master)
            self._begin(is_asked=False)
        self._holds_keys_until = 0.0  # a start-up file may be asking something
        self._advance()

    def _is_nested_bash(self) -> bool:
        relay = self._relay
        if foreground.is_relayed(relay.master):  # unless the outer one was too, a start-up file has run ssh or the like
            return self._is_bash_expected and not relay.forwarded and relay.shell.is_relayed
        pid = os.tcgetpgrp(relay.master)
        if pid == self._tried or not foreground.is_bash(pid) or foreground.is_meant_to_be_plain(pid):
            return False
        return foreground.is_own(pid) if relay.shell.pid else self._is_bash_expected

    def _begin(self, *, is_asked: bool = True) -> None:
        relay = self._relay
        uses_readline = bool(since_readline_began(self._output) or foreground.reader_of(relay.master))
        self._handshake = Handshake(os.urandom(NONCE_LENGTH // 2).hex(), uses_readline=uses_readline)
        self._outer, self._is_asked, self._is_bash_expected = relay.shell, is_asked, False
        relay.engine.drops_keys = True
        self._loop.call_later(_HANDSHAKE_SECONDS, self._give_up, self._handshake)
        self._carry_on(self._handshake)

    def _carry_on(self, handshake: Handshake) -> bytes:
        """Returns what to show."""
        relay, engine = self._relay, self._relay.engine
        if relay.shell is not self._outer or engine.phase != RUNNING:  # the command has ended
            self._handshake = None
            return b"\r\n" + handshake.held.rpartition(b"\x1b[201~")[2]
        engine.to_bash += handshake.to_bash
        handshake.to_bash.clear()
        if not (handshake.name or handshake.refusal):
            return b""
        self._handshake = None
        engine.drops_keys = False
        prompt = since_readline_began(self._output) or self._output.rpartition(b"\n")[2]
        if handshake.refusal:
            return f"\r\naish: not attached: {handshake.refusal}\r\n".encode() + prompt + handshake.held
        shell = self._enter(handshake)
        notice = f"aish: attached to {handshake.name}" + f"; {_OFF_THERE}" * bool(shell.name) + "\r\n"
        rows = prompt.count(b"\n") + len(last_row(prompt)) // relay.terminal.size()[1]
        return b"\r" + b"\x1b[A" * rows + b"\x1b[J" + notice.encode() * self._is_asked  # the editor draws it again

    def _enter(self, handshake: Handshake) -> Shell:
        relay = self._relay
        reader = foreground.reader_of(relay.master)
        pid = reader if reader and foreground.is_own(reader) else 0
        is_relayed = foreground.is_relayed(relay.master)
        watchdog = Watchdog(relay.master, 0 if is_relayed else pid, is_attached=True)
        shell = Shell(handshake.nonce.encode(), watchdog, pid, "" if pid else handshake.name, is_attached=True)
        shell.carrier, shell.is_relayed = reader or foreground.leader_of(relay.master), is_relayed
        relay.bring_to_front(shell)
        variables = {"__aish_nonce": handshake.nonce, "__aish_startup": "none"}
        variables |= {"__aish_hooks": HOOKS if pid else "", "__aish_launcher": self._launcher if pid else ""}
        shell.engine.to_bash += handshake.hooks(variables)
        shell.engine.phase = SYNCING
        return shell

    def _give_up(self, handshake: Handshake) -> None:
        if handshake is self._handshake and self._relay.status is None:
            handshake.give_up()
            self._relay.terminal.write(self._carry_on(handshake))
            self._advance()
