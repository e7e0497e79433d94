"""OSC 133 tells the terminal where prompts and commands are. aish sends the marks that no script of the user's does."""

from aish.executor.engine import Prompt


def has_mark(text: str, letter: str) -> bool:
    """VS Code's script sends its equals as OSC 633."""
    return f"\x1b]133;{letter}" in text or f"\x1b]633;{letter}" in text


class CommandMarks:
    """A script's mark for a command's start would come after ours, so whether it sends one has to be foreseen."""

    def __init__(self) -> None:
        self._is_left_to_script = False
        self._has_script_marked: bool | None = None  # None until it has had the chance

    def start(self, prompt: Prompt, hook_output: str) -> bytes:
        may_mark = has_mark(hook_output + prompt.text, "A") and prompt.has_preexec
        self._is_left_to_script = may_mark and self._has_script_marked is not False
        return b"" if self._is_left_to_script or prompt.marks_commands else b"\x1b]133;C\a"

    def end(self, line: str, first_output: str, prompt: Prompt, hook_output: str) -> bytes:
        if self._is_left_to_script and line.strip() and not self._has_script_marked:
            self._has_script_marked = has_mark(first_output, "C")
        return b"" if has_mark(hook_output + prompt.text, "D") else b"\x1b]133;D;%d\a" % prompt.status
