"""Attaching to a bash that aish did not start, without any I/O: is it one, and the keys that give it the hooks.

Beyond ssh nothing can be seen but the screen. So nothing is sent unless that shows what a bash prompt shows, and Enter
is not sent before bash has proved itself twice, with keys that run nothing:

    VERSION     Ctrl-X Ctrl-V has bash name its version. Other users of readline ring the bell, and vi mode shows ^X.
    COMPLETION  Tab completes the name of one of bash's variables. In `read -e` it does not.
    LISTENING   A line that reads the hooks is entered, and says so once echo is off.
"""

import re

from aish.executor.engine import printf_escaped, quote
from aish.executor.noise import PASTE_END, PASTE_START
from aish.executor.prompt_signs import without_escapes
from aish.executor.shells import FRAME_START
from aish.executor.startup import hooks_text

_VERSION = re.compile(rb"GNU bash\D+(\d+)\.(\d+).*\n", re.DOTALL)
_CLEAR_LINE = b"\x05\x15"  # Ctrl-E Ctrl-U

# The user's aliases and options are in force by now, unlike at a start. The line itself is taken out of history.
_BEFORE_HOOKS = r"""__aish_set=${-//[^aekuvx]/} __aish_shopt=$(\builtin shopt -p expand_aliases; \builtin :)
\builtin set +aekuvx; \builtin shopt -u expand_aliases
[[ ! $(HISTTIMEFORMAT= builtin history 1) =~ ([0-9]+).*__aish_code ]] || builtin history -d "${BASH_REMATCH[1]}"
"""
_AFTER_HOOKS = """
builtin export -n __aish_code __aish_was __aish_who __aish_set __aish_shopt
builtin eval "$__aish_shopt"; [[ -z $__aish_set ]] || builtin set "-$__aish_set"
(builtin exit "$__aish_was") && builtin :"""


class Handshake:
    """Ends with either `name` or `refusal` set."""

    def __init__(self, nonce: str, *, uses_readline: bool) -> None:
        self.nonce = nonce
        self.to_bash = bytearray(b"\x18\x16")
        self.name = self.refusal = ""
        self.step = "version"
        self.held = b""  # what the program has answered
        self._uses_readline = uses_readline  # otherwise ^X may be the terminal's echo
        self._answer = b""  # to this step

    def feed(self, chunk: bytes) -> None:
        self.held, self._answer = self.held + chunk, self._answer + chunk
        text = without_escapes(self._answer)
        if self.step == "version" and (version := _VERSION.search(text)):
            if (int(version[1]), int(version[2])) < (4, 4):
                self.refusal = "this bash is older than 4.4"
            else:
                self._go_on("completion", _CLEAR_LINE + b"$BASH_VERSIN\t")
        elif self.step == "version" and b"^X" in text and self._uses_readline:
            self._go_on("completion", b"x" + _CLEAR_LINE + b"$BASH_VERSIN\t")  # Ctrl-V is waiting for a key
        elif self.step == "completion" and re.search(rb"N\W*F\W*O", text):
            # As a paste, so that no key of the user's own making is pressed.
            self._go_on("listening", _CLEAR_LINE + PASTE_START + self._line().encode() + PASTE_END + b"\r")
        elif self.step == "listening":
            if said := re.search(re.escape(FRAME_START + self.nonce.encode()) + b";([^\a]*)\a", self._answer):
                self.name = re.sub(r"[^\w.@-]", "", said[1].decode(errors="replace"))[:80] or "another shell"
        elif self._answer.endswith(b"VERSIN\a") or (
            self.step == "version" and (b"^X" in text or self._answer == b"\a")
        ):
            self.give_up()

    def give_up(self) -> None:
        self.refusal = "this is not a bash at its prompt"
        if self.step == "completion" or b"^X" in self._answer:
            self.to_bash += b"\x15\x15"  # Ctrl-V may take the first
        elif self.step == "listening":
            self.to_bash += b"\x03"
        elif self._uses_readline:
            self.to_bash += b"\x0b\x0b"  # in vi's command mode Ctrl-V is waiting, unseen; Ctrl-K erases what it takes

    def hooks(self, variables: dict[str, str]) -> bytes:
        """What the line waits for. It has no Enter, in case the connection is cut and another shell gets the rest."""
        settings = "".join(f"{name}={quote(value)}\n" for name, value in variables.items())
        return printf_escaped((_BEFORE_HOOKS + settings + hooks_text() + _AFTER_HOOKS).encode()) + b"\x1e"

    def _go_on(self, step: str, keys: bytes) -> None:
        self.step, self._answer = step, b""
        self.to_bash += keys

    def _line(self) -> str:
        listening = rf"""$'\e]7777;{self.nonce};'"${{__aish_who@P}}"$'\a'"""
        read = rf"\builtin read -rsd $'\036' ${{TMOUT:+-t99}} -p {listening} __aish_code"
        return rf""" __aish_was=$? __aish_who='\u@\h'; {read} && \builtin eval "${{__aish_code@E}}" && \builtin : #"""
