"""Mistakes in how programs are joined, which bash accepts and the programs do not."""

from collections.abc import Iterator, Sequence

from aish.checks.finding import Fault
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
    names = [option.name for option in launch.invocation.options] if command.program == "find" else []
    actions = [name for name in names if name in (*RUNNERS, "-delete")]
    if "-o" in names and len(actions) == 1 and not {"(", "-prune", "-print"} & set(names) and names[-1] in actions:
        yield f"without parentheses, find's {actions[0]} applies only to what follows the last -o"


def _may_prompt_or_read(launch: Launch) -> bool:
    """Whether it does use its input, as in `yes | rm -i` or `du --files0-from=-`."""
    fed_by = [command.program for command in launch.command.piped_from]
    return "yes" in fed_by or any(word.text.endswith(("-", "/dev/stdin")) for word in launch.arguments)
