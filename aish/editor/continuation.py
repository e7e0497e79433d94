"""Whether Enter should start another row of the same command."""

import os
import subprocess

from aish.executor.machine import bash_path, for_syntax_check, ran_out
from aish.syntax.quoting import may_be_open

_CHECK_SECONDS = 1.0


def is_unfinished(command: str) -> bool:
    """Whether bash would wait for more. Where in doubt a separate bash is asked, since the live one would run it."""
    if not may_be_open(command):
        return False
    try:
        checked = subprocess.run(
            [bash_path(), "--norc", "-O", "extglob", "-n"],
            input=os.fsencode(for_syntax_check(command)),
            env={"LC_ALL": "C"},
            cwd="/",
            capture_output=True,
            timeout=_CHECK_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False  # then bash asks for the rest itself
    return ran_out(checked.stderr)
