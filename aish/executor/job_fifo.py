"""How a command's processes come to hold the FIFO by which undo knows that they live."""

from aish.executor.engine import quote

JOB_DESCRIPTOR = 187  # one that scripts are unlikely to choose, and below macOS's limit of 256


def holding_open(fifo: str) -> str:
    """The bash code to put before the command. `builtin exec` would not keep the redirection."""
    return f"\\command exec {JOB_DESCRIPTOR}<>{quote(fifo)};" if fifo else ""


def letting_go(*, is_old_bash: bool) -> str:
    """Before 5.1, `command exec` keeps a copy of the descriptor that it closes."""
    return ("\\exec" if is_old_bash else "\\command exec") + f" {JOB_DESCRIPTOR}>&-;"
