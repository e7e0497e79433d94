"""Checks on a proposed command. None of them runs any part of it, and all reach the machine through the `Host`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aish.checks.files import check_files
from aish.checks.finding import Finding
from aish.checks.names import check_blanks, check_names
from aish.checks.pipes import check_pipes
from aish.checks.programs import check_flags, check_programs, usages_of
from aish.checks.variables import check_variables
from aish.ports import Facts, Host
from aish.programs.launches import launches_in


@dataclass(frozen=True)
class Checks:
    made: tuple[str, ...] = ()  # and passed
    complaints: tuple[str, ...] = ()
    manual: tuple[str, ...] = ()  # lines that bear on the complaints
    is_complete: bool = True  # False if bash cannot parse it: such a command is never offered

    def with_doubt(self, doubt: str) -> "Checks":
        """With one more complaint, unless that is empty."""
        return replace(self, complaints=(*self.complaints, doubt)) if doubt else self


async def verify(
    command: str, request: str, host: Host, facts: Facts, *, before: Sequence[str] = (), after: Sequence[str] = ()
) -> Checks:
    """`before` and `after` are the other commands of the same reply, which may make its files or use its names."""
    blanks = check_blanks(command, request)
    if error := await host.syntax_error(_without_masks(command)):
        # `cat <file>` is a syntax error too, but the blank is the better thing to be told.
        return Checks(complaints=tuple(fault.complaint for fault in blanks) or (error,), is_complete=False)

    launches = launches_in(_without_masks(command))
    earlier = launches_in(_without_masks("\n".join(before)))
    later = launches_in(_without_masks("\n".join(after)))
    usages = [await usages_of(launch, host, facts) for launch in launches]
    launches = [
        replace(launch, invocation=pages[0].invocation) if pages else launch
        for launch, pages in zip(launches, usages, strict=True)
    ]
    findings: dict[str, Finding] = {
        "syntax": blanks,
        "programs": await check_programs(launches, host, facts, earlier),
        "flags": check_flags(launches, usages, request, facts),
        "files": None if blanks else await check_files(launches, host, facts, earlier),
        "names": None if before else check_names([*launches, *later], request, facts),
        "variables": check_variables(launches, facts, earlier),
    }
    faults = [fault for finding in (*findings.values(), check_pipes(launches)) for fault in finding or ()]
    return Checks(
        made=tuple(name for name, finding in findings.items() if finding == []),
        complaints=tuple(dict.fromkeys(fault.complaint for fault in faults)),
        manual=tuple(dict.fromkeys(line for fault in faults for line in fault.manual)),
    )


def _without_masks(text: str) -> str:
    """A masked secret is filled in later, so to the checks it is an expansion, whose value they cannot know."""
    return re.sub(r"<SECRET_\d+>|\$\{SECRET_\d+\}|\$?SECRET_\d+", "${1}", text)
