"""One piece of text that aish asks for: an edited command, a remark, a word of confirmation."""

from contextlib import suppress

from aish.editor.editing import Editing
from aish.editor.keymap import ESCAPE, Readline
from aish.editor.keys import Interrupted, KeyReader
from aish.editor.vi import Vi
from aish.editor.view import LineView, Picture
from aish.executor.keyboard import Keyboard
from aish.executor.noise import PASTE_OFF, PASTE_ON
from aish.executor.terminal import Terminal


async def read_field(
    terminal: Terminal, keyboard: Keyboard, prompt: str, text: str, readline: Readline | None = None
) -> str | None:
    """None if the user gives up."""
    view, setup = LineView(terminal, colour=False), readline or Readline()
    keys = KeyReader(keyboard, lambda: view.draw(Picture(line.text, line.point, message=line.message)))
    line = Editing(keys, lambda: setup)
    line.commands |= Vi(line).commands
    line.commands["previous-history"] = lambda _: line.buffer.cursor_up()
    line.commands["next-history"] = lambda _: line.buffer.cursor_down()
    line.begin(text, "vi-insert" if "vi-insert" in setup.listings else "emacs")
    view.send(PASTE_ON.decode())
    view.begin(prompt)
    try:
        with keyboard.listening(keys.arrived.set), suppress(Interrupted):
            while (key := await line.next_key(takes_escape=True)).name != "accept-line":
                if (key.data == ESCAPE and line.mode != "vi-insert") or (key.data == b"\x04" and not line.text):
                    return None
                await line.perform(key)
            return line.text
        return None
    finally:
        view.finish(Picture(line.text, len(line.text)), PASTE_OFF.decode())
