"""The readline functions that the editor lacks. The live bash applies them to the line."""

import re
from collections.abc import Sequence

from prompt_toolkit.document import Document

from aish.editor.editing import Editing
from aish.editor.keys import Key
from aish.executor.live import LiveBash

# Pressed again, each of these puts another choice in the place of its last.
_CYCLES = (
    ("menu-complete", "menu-complete-backward", "old-menu-complete"),
    ("yank-last-arg", "insert-last-argument"),
    ("dabbrev-expand",),
)
_PRINTS = re.compile("possible-|dump-|glob-list|display-shell|print-last|tty-status")
_KILLS = re.compile("kill-|rubout")
_FIRST_PRIVATE_KEY = 7790


def needs_the_screen(key: Key, line: str) -> bool:
    """Whether the function prints, or may run a program."""
    return bool(_PRINTS.match(key.name)) or (key.name == "shell-expand-line" and ("`" in line or "$(" in line))


def pressing(keys: Sequence[Key]) -> tuple[str, list[str]]:
    """Keys that call these functions, in readline's notation, and the bindings that they need."""
    names = dict.fromkeys(["universal-argument", *(key.name for key in keys)])
    private = {name: rf"\e[{number}~" for number, name in enumerate(names, _FIRST_PRIVATE_KEY)}
    arguments = ("" if key.argument is None else f"{private['universal-argument']}{key.argument}" for key in keys)
    pressed = "".join(argument + private[key.name] for argument, key in zip(arguments, keys, strict=True))
    return pressed, [f'"{key}": {name}' for name, key in private.items()]


class BashFunctions:
    def __init__(self, bash: LiveBash, line: Editing) -> None:
        self._bash, self._line = bash, line
        self._cycle: list[Key] = []
        self.cycle_start = Document()  # the line before the first key of the cycle

    def is_repeated(self, key: Key) -> bool:
        cycle = next((cycle for cycle in _CYCLES if key.name in cycle), ())
        return self._line.previous in cycle and bool(self._cycle) and self._cycle[-1].name in cycle

    def end_cycle(self) -> None:
        self._cycle = []

    async def apply(self, key: Key) -> bool:
        """Whether it did anything. bash remembers nothing between two calls, so a cycle is pressed from its start."""
        line, before = self._line, self._line.buffer.document
        if not self.is_repeated(key):
            self._cycle, self.cycle_start = [], before
        self._cycle.append(key)
        text, point = self.cycle_start.text, self.cycle_start.cursor_position
        keys, bindings = pressing(self._cycle)
        result = await self._bash.complete(keys, text[:point], text[point:], bindings)
        if result is None or line.buffer.document != before:
            return False
        if _KILLS.search(key.name):
            start = len(result[0])
            line.kill(start if start < point else point + len(text) - start - len(result[1]))
        line.buffer.document = Document("".join(result), len(result[0]))
        return line.buffer.document != before
