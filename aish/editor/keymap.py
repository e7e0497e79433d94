"""What keys mean: readline's listings as tables, and the cutting of typed bytes into keys."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

ESCAPE = b"\x1b"
# Meanings that readline has no name for.
MACRO, SHELL_COMMAND, NEW_ROW, FLIP, UNBOUND, IGNORED = "macro", "bind -x", "new row", "flip", "unbound", "ignored"

_LISTED = re.compile(r'^"((?:\\.|[^"\\])+)":? "?(.*?)"?$', re.MULTILINE)
_NOTATION = re.compile(rb"(\\M-)?(?:\\C-(\\\\|.)|\\([0-7]{1,3})|\\(.)|(.))", re.DOTALL)
_NAMED = {b"e": 27, b"t": 9, b"n": 10, b"r": 13, b"a": 7, b"b": 8, b"d": 127, b"f": 12, b"v": 11}
_GUARDED_ENTER = rb"\e[7775~\e[7776~"  # hooks.bash puts this in the place of the functions that accept a line
_PRIVATE_KEY = re.compile(rb"\x1b\[(?:77\d\d|[yz]$)")
_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,3}|.", re.DOTALL)
_UNFINISHED = re.compile(
    rb"(?:\x1b\[[0-?]*|\x1bO|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z", re.DOTALL
)
_TERMINAL_SEQUENCE = re.compile(rb"\x1b(?:\[M...|\[[0-?]*[ -/]*[@-~]|O[A-Za-z])", re.DOTALL)
# The two ways in which terminals spell out a key with its modifiers: CSI u, and xterm's modifyOtherKeys.
_SPELLED_OUT = (
    re.compile(rb"\x1b\[(?P<code>\d{1,6})(?::[\d:]*)?(?:;(?P<held>\d{1,3})?(?::[12])?(?:;[\d:]*)?)?u"),
    re.compile(rb"\x1b\[27;(?P<held>\d{1,3});(?P<code>\d{1,6})~"),
)
_SHIFT, _ALT, _CONTROL = 1, 2, 4
_FIRST_FUNCTION_KEY = 0xE000


class Binding(NamedTuple):
    name: str  # of a readline function, or one of the meanings above
    keys: bytes = b""  # what a macro types


# These fill gaps in a keymap, so the user's own bindings win.
_OURS = {
    b"\x1b[Z": "menu-complete-backward",
    **dict.fromkeys((b"\x1b[H", b"\x1bOH", b"\x1b[1~", b"\x1b[7~"), "beginning-of-line"),
    **dict.fromkeys((b"\x1b[F", b"\x1bOF", b"\x1b[4~", b"\x1b[8~"), "end-of-line"),
    b"\x1b[3~": "delete-char",
    b"\x1b[1;5D": "backward-word",
    b"\x1b[1;5C": "forward-word",
}
_OURS_IN = {
    "emacs": {b"\x1b\r": NEW_ROW},
    "vi-insert": {},
    # bash has the last three too, but under no name that it could list.
    "vi-command": {ESCAPE: IGNORED, **dict.fromkeys((b"\\", b"*", b"="), "vi-complete")},
}
# For where there is no bash to ask.
_STANDARD = r"""accept-line \r \n; backward-char \C-b \e[D \eOD; forward-char \C-f \e[C \eOC; beginning-of-line \C-a;
    end-of-line \C-e; backward-word \eb; forward-word \ef; backward-delete-char \C-h \d; delete-char \C-d;
    kill-line \C-k; unix-line-discard \C-u; unix-word-rubout \C-w; kill-word \ed; backward-kill-word \e\d; yank \C-y;
    yank-pop \ey; undo \C-_; transpose-chars \C-t; quoted-insert \C-v; previous-history \C-p \e[A \eOA;
    next-history \C-n \e[B \eOB; complete \t"""
_UNEDITED = r"""accept-line \r \n; backward-delete-char \C-h \d; unix-line-discard \C-u; unix-word-rubout \C-w;
    quoted-insert \C-v; self-insert \t"""  # what the terminal does by itself


class Keymap:
    def __init__(self, bound: dict[bytes, Binding]) -> None:
        self.bound = bound
        self.prefixes = {keys[:length] for keys in bound for length in range(1, len(keys))}
        typing = (bytes([byte]) for byte in range(32, 256) if byte != 127)
        plain = b"".join(key for key in typing if bound.get(key) == Binding("self-insert") and key not in self.prefixes)
        self._text = re.compile(b"[%s]{2,}" % re.escape(plain)) if plain else None

    def first_key(self, typed: bytes, *, joins_text: bool = False) -> tuple[Binding, int, bool]:
        """The meaning of the first key, its length, and whether more bytes could make it another key."""
        if joins_text and self._text and (text := self._text.match(typed)):
            cut = _UNFINISHED.search(text[0][-3:])
            if length := text.end() - (len(cut[0]) if cut else 0):
                return Binding("self-insert"), length, False
        read = 1
        while read < len(typed) and typed[:read] in self.prefixes:
            read += 1
        is_open = typed[:read] in self.prefixes or bool(_UNFINISHED.match(typed))
        length = next((length for length in range(read, 0, -1) if typed[:length] in self.bound), 0)
        # readline would type the rest of a report, or of a key that it does not know, into the line.
        if length < 3 and (sequence := _TERMINAL_SEQUENCE.match(typed)) and not is_open:
            return _spelled_out(sequence[0]), sequence.end(), False
        binding = self.bound[typed[:length]] if length else Binding(UNBOUND)
        if binding.name == "do-lowercase-version":
            binding = Binding(MACRO, typed[: length - 1] + typed[length - 1 : length].lower())
        elif binding.name == "self-insert" and length == 1:
            length = character_length(typed)
        return binding, length or read, is_open


@dataclass(frozen=True)
class Readline:
    """How the user's readline is set up."""

    settings: Mapping[str, str] = field(default_factory=dict)
    listings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def keymap(self, name: str) -> Keymap:
        return read_keymap(name, *self.listings[name]) if name in self.listings else standard_keymap(name == "off")

    def is_on(self, setting: str) -> bool:
        return self.settings.get(setting) == "on"


def character_length(typed: bytes) -> int:
    return len(character[0]) if (character := _CHARACTER.match(typed)) else 0


@lru_cache(maxsize=4)
def read_keymap(name: str, functions: str, macros: str, commands: str) -> Keymap:
    """From what `bind -p`, `-s` and `-X` print. The last also lists keys that have been given another use since."""
    bound = {_keys(keys): Binding(SHELL_COMMAND) for keys, _ in _LISTED.findall(commands)}
    for keys, text in _LISTED.findall(macros):
        accepting = "operate-and-get-next" if keys == r"\C-o" else "accept-line"
        is_enter = os.fsencode(text) == _GUARDED_ENTER
        bound[_keys(keys)] = Binding(accepting) if is_enter else Binding(MACRO, _bytes(text, in_macro=True))
    bound |= {_keys(keys): Binding(function) for keys, function in _LISTED.findall(functions)}
    if bound.get(b"\a", Binding("abort")).name in ("abort", "self-insert"):
        bound[b"\a"] = Binding(FLIP)
    ours = {keys: Binding(function) for keys, function in (_OURS | _OURS_IN[name]).items()}
    return Keymap(ours | {keys: binding for keys, binding in bound.items() if not _PRIVATE_KEY.match(keys)})


@lru_cache(maxsize=2)
def standard_keymap(is_off: bool = False) -> Keymap:
    rows = [row.split() for row in (_UNEDITED if is_off else _STANDARD).split(";")]
    rows.append(["self-insert", *(f"\\{byte:o}" for byte in range(32, 256) if byte != 127)])
    return read_keymap("emacs", "".join(f'"{keys}": {row[0]}\n' for row in rows for keys in row[1:]), "", "")


def notation(keys: bytes) -> str:
    return "".join(f"\\{byte:03o}" for byte in keys)


def _keys(listed: str) -> bytes:
    return _bytes(listed.removesuffix(r"\000"))  # which marks a key that also begins longer ones


def _bytes(listed: str, *, in_macro: bool = False) -> bytes:
    def spelled(match: re.Match[bytes]) -> bytes:
        meta, control, octal, escaped, plain = match.groups()
        if control:
            byte = 127 if control == b"?" else control[0] & 31
        else:
            byte = int(octal, 8) & 255 if octal else _NAMED.get(escaped, (escaped or plain)[0])
        return bytes([byte]) if not meta else bytes([byte | 128]) if in_macro else ESCAPE + bytes([byte])

    return _NOTATION.sub(spelled, os.fsencode(listed))


def _spelled_out(sequence: bytes) -> Binding:
    """As the key that a plain terminal would have sent."""
    match = _SPELLED_OUT[0].fullmatch(sequence) or _SPELLED_OUT[1].fullmatch(sequence)
    if not match or (code := int(match["code"])) >= _FIRST_FUNCTION_KEY or 0xD800 <= code < 0xE000:
        return Binding(IGNORED)
    held, key = int(match["held"] or 1) - 1, chr(code)
    if held & _SHIFT and key in "\r\t":
        return Binding(NEW_ROW if key == "\r" else "menu-complete-backward")
    if held & _CONTROL:
        key = {" ": "\0", "/": "\x1f", "\x7f": "\b"}.get(key, chr(code & 31) if 64 <= code < 127 else key)
    elif held & _SHIFT:
        key = key.upper()
    return Binding(MACRO, ESCAPE * bool(held & _ALT) + os.fsencode(key))
