"""Tries each way of mending on each program of a line, and keeps the result only if it passes the checks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from aish.checks.programs import usages_of
from aish.checks.verify import verify
from aish.context.cleaning import clean, decode
from aish.guard.rating import rate
from aish.mending.archives import mend_archive
from aish.mending.contents import mend_columns, mend_search, mend_slashes
from aish.mending.cures import apply_cures
from aish.mending.jq import mend_filter
from aish.mending.names import follow_output, mend_flags, mend_program, mend_subcommand
from aish.mending.paths import mend_inputs, mend_outputs
from aish.mending.projects import mend_task, mend_tool
from aish.mending.shell import mend_first_line, mend_permission, mend_runner, mend_text
from aish.mending.sql import mend_query
from aish.mending.suspect import Edit, Suspect
from aish.ports import Facts, Host, Level, Outcome
from aish.programs.launches import launches_in
from aish.syntax.parser import parse

_WAYS = (
    mend_tool,
    apply_cures,
    mend_task,
    mend_runner,
    mend_first_line,
    mend_query,
    mend_filter,
    mend_columns,
    mend_slashes,
    mend_search,
    mend_program,
    mend_subcommand,
    mend_flags,
    mend_archive,
    mend_inputs,
    mend_outputs,
    mend_permission,
    follow_output,
    partial(apply_cures, are_last=True),
)
_MOST_EDITS = 5
_LONGEST_COMMAND = 1000
_OUTPUT_END = 3000  # bytes of each end, which is where a complaint is


@dataclass(frozen=True)
class Mended:
    command: str
    reason: str


async def mend(command: str, host: Host, facts: Facts, failure: Outcome | None = None) -> Mended | None:
    """The command put right, or None if nothing is wrong with it or there is no one sure fix.

    With `failure`, only what the output bears out is mended, and the parts of the line that have run are left out."""
    if len(command := command.strip()) > _LONGEST_COMMAND or not command.isprintable():
        return None
    for line in _rests_of(command, _text_of(failure.output)) if failure else [command]:
        edits: list[Edit] = []
        # The output speaks only of the line as it was typed. Further mistakes are found by the checks.
        while len(edits) < _MOST_EDITS and (edit := await _first_edit(line, host, facts, None if edits else failure)):
            if not (line := edit.line).isprintable() or not line:
                return None
            edits.append(edit)
        if edits:
            is_fit = line != command and _is_safe(line, edits, facts, has_failed=failure is not None)
            if not is_fit or (await verify(line, "", host, facts)).complaints:
                return None
            return Mended(line, "; ".join(dict.fromkeys(edit.reason for edit in edits)))
    return None


async def _first_edit(line: str, host: Host, facts: Facts, failure: Outcome | None) -> Edit | None:
    output, status = (_text_of(failure.output), failure.status) if failure else (None, None)
    for edit in mend_text(line, output):
        return edit
    launches = launches_in(line)
    for index, launch in enumerate(launches):
        if usages := await usages_of(launch, host, facts):
            launch = replace(launch, invocation=usages[0].invocation)
        suspect = Suspect(line, launch, launches[:index], usages, host, facts, output, status)
        if launch.command.words and (not failure or suspect.starts_line or launch.command.scopes):
            for way in _WAYS:
                async for edit in way(suspect):
                    return edit
    return None


def _rests_of(command: str, output: str) -> Iterator[str]:
    """What is left to do if each pipeline in turn is the one that failed: itself, and all that `&&` joins to it."""
    script = parse(command)
    is_miscut = any(len(parse(edit.line).commands) != len(script.commands) for edit in mend_text(command, output))
    if script.problems or is_miscut or any(each.scopes for each in script.commands):
        yield command
        return
    starts, end = [], 0
    for each in script.commands:
        start = command.index(each.source, end)
        starts += [(start, end, each.joiner)] if each.joiner not in ("|", "|&") else []
        end = start + len(each.source)
    for index, (start, _, _) in enumerate(starts):
        yield command[start : next((end for _, end, joiner in starts[index + 1 :] if joiner == ";"), None)]


def _is_safe(line: str, edits: Sequence[Edit], facts: Facts, *, has_failed: bool) -> bool:
    """A miss does no harm, so its fix may destroy only what was named, and by someone who has really tried to."""
    rating, aims = rate(line, facts), {edit.aim for edit in edits}
    if rating.level != Level.DESTROY:
        return rating.level < Level.DESTROY
    harmful = [{action for action, _ in step.paths} for step in rating.steps if step.level == Level.DESTROY]
    if all(actions == {"edits"} for actions in harmful) and not re.search(r"\btruncate\b", line):
        return has_failed or "renamed" not in aims
    return has_failed and aims == {"same"}


def _text_of(output: bytes) -> str:
    ends = output if len(output) <= 2 * _OUTPUT_END else output[:_OUTPUT_END] + b"\n" + output[-_OUTPUT_END:]
    return clean(decode(ends)).strip()
