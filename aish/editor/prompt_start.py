"""Starts a prompt on the screen: behind what a prompt hook has printed, and with the marks that nobody else sends."""

import os

from aish.editor.prompt import prefix_in
from aish.editor.view import LineView
from aish.executor.live import LiveBash
from aish.executor.marks import has_mark


class PromptStart:
    def __init__(self, bash: LiveBash, view: LineView) -> None:
        self._bash, self._view = bash, view
        self._prompt = self._prefix = ""
        self._usual: str | None = None  # the prefix, if two prompts in a row have had it; then it is no command's

    def draw(self, prompt: str, mode: str, *, follows_bash: bool, is_resumed: bool) -> None:
        """`is_resumed`: after a key that bash has handled. As there, the prompt's upper rows are not drawn again."""
        bash, view, output = self._bash, self._view, self._bash.recent_output
        found = self._find_prefix(output) if follows_bash else ""
        self._prompt, self._prefix = prompt, found or self._usual or ""
        view.send("\r\x1b[K" if found else bash.terminal.fresh_line())
        view.send("" if is_resumed or has_mark(prompt + output * follows_bash, "A") else "\x1b]133;A\a")
        was_cleared = "\x1b[2J" in output and "\x1b[?1049" not in output
        view.begin(prompt, prefix=self._prefix, mode=mode, only_last_row=is_resumed and not was_cleared)
        view.send("" if "\x1b]133;B" in prompt else "\x1b]133;B\a")

    def draw_again(self, mode: str) -> None:
        """On a cleared screen. As in bash, the prefix has gone with the rest, and it may have been a command's."""
        self._view.begin(self._prompt, mode=mode)

    def _find_prefix(self, output: str) -> str:
        bash, is_first = self._bash, self._usual is None
        typed = os.fsdecode(bytes(bash.keyboard.pending[-200:])).rpartition("\n")[2].strip("\x1b[201~")
        if typed and typed in output.rpartition("\n")[2]:  # the terminal's echo of keys that were typed ahead
            return ""
        usual = None if is_first else self._prefix
        found = prefix_in(output, bash.terminal.size()[1], usual) if bash.prompt.has_hooks else ""
        self._usual = found if is_first or found == self._prefix else ""
        return found
