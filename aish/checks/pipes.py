"""Mistakes in how programs are joined, which bash accepts and the programs do not."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from aish.checks.finding import Fault
from aish.programs.arguments import Option
from aish.programs.find import RUNNERS, command_of
from aish.programs.launches import Launch

_NEED_ARGUMENTS = ("rm", "cp", "mv", "ls", "du", "stat", "chmod", "chown", "touch", "mkdir", "kill", "basename")


def check_pipes(launches: Sequence[Launch]) -> list[Fault]:
    return [Fault(complaint) for launch in launches for complaint in _complaints(launch)]


def _complaints(launch: Launch) -> Iterator[str]:
    command = launch.command
    is_fed = command.joiner == "|" and not launch.callers and not command.scopes
    if is_fed and command.program in _NEED_ARGUMENTS and not _may_prompt_or_read(launch):
        yield f"{command.program} does not read names from a pipe without xargs"
    runners = launch.invocation.given(*RUNNERS) if command.program == "find" else ()
    if not all(runner.is_understood and command_of(runner) for runner in runners):
        yield "find's -exec must end with \\; or with {} +"
    if command.program == "find" and _lacks_parentheses(options := launch.invocation.options):
        yield f"without parentheses, find's {options[-1].name} applies only to what follows the last -o"


def _lacks_parentheses(options: Sequence[Option]) -> bool:
    """`-name keep.c -o -name '*.c' -delete` is right as it stands: it spares the first."""
    names = " ".join(option.name.replace("-iname", "-name") for option in options)
    if "(" in names or not re.search(rf"-name -o -name ({'|'.join((*RUNNERS, '-delete'))})$", names):
        return False
    left, right = ("".join(word.text for word in option.values) for option in (options[-4], options[-2]))
    return not fnmatchcase(left, right)


def _may_prompt_or_read(launch: Launch) -> bool:
    """Whether it does use its input, as in `yes | rm -i` or `du --files0-from=-`."""
    fed_by = [command.program for command in launch.command.piped_from]
    return "yes" in fed_by or any(word.text.endswith(("-", "/dev/stdin")) for word in launch.arguments)
