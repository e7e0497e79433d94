"""`:undo`, `:redo` and `:changes`, and the same from the command line."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from aish.errors import FAILED, REFUSED, AishError
from aish.ports import Consent, ReportLine
from aish.preview.effects import path_in_words, paths_in_words, printable
from aish.store.audit import Audit
from aish.undo.copies import locked
from aish.undo.plan import Plan
from aish.undo.processes import job_state
from aish.undo.records import PASSIVE
from aish.undo.restoration import Restoration
from aish.undo.step import Step
from aish.undo.store import COMMAND_LINE, UndoStore
from aish.undo.words import at_most, conflicts_in_words, diff_of, plan_in_words

_LINES_SHOWN = 20
Say = Callable[[str], None]


@dataclass
class UndoCommand:
    store: UndoStore
    consent: Consent
    audit: Audit
    say: Say
    complain: Say

    async def run(self, argument: str) -> int:
        """Gives the exit status. `argument` is nothing, `list` or a step's number. After `that`, it asks first."""
        is_offer, argument = argument.startswith("that"), argument.removeprefix("that").strip()
        store, see = self.store, self._see_list
        steps = await self._steps(argument)
        if argument == "list":
            self.say("\n".join(step.fault or _list_line(step, store) for step in steps) or "no steps are kept")
            return 0
        named = self._named(steps, argument, "undo")
        if named and named.is_undone and named.header.is_kept:
            raise AishError(f"step {argument} is undone already", see)
        chosen, passed_over = await asyncio.to_thread(_select, steps, named)
        skipped = [step for step in reversed(steps) if step.fault or step in passed_over]
        _say_some([step.fault or _why_not(step) for step in skipped], self.complain, indent="")
        if not chosen:
            why = "" if passed_over else "only commands that aish offered or ran are kept; "
            raise AishError("there is nothing to undo", why + see)
        if (is_offer or (passed_over and not named)) and not await self._agrees_to(chosen, argument, passed_over):
            return REFUSED
        if status := await self._reverse_all(chosen):
            return status
        for step in (step for step in passed_over if not step.fault):
            with suppress(OSError):
                step.mark_undone()  # so that it is asked about only once
        return 0

    async def redo(self, argument: str) -> int:
        """Reverses the last undo, or that of the step with this number."""
        steps = await self._steps(argument)
        undone = [step for step in steps if step.is_undone and step.header.can_redo]
        latest = max(undone, key=lambda step: (step.record.stat().st_mtime_ns, -step.number), default=None)
        if (last := self._named(steps, argument, "redo") or latest) not in undone:
            cure = "only what undo has taken back, and still holds, can be redone"
            raise AishError(f"step {argument} cannot be redone" if argument else "there is nothing to redo", cure)
        chosen = [step for step in undone if _is_with(step, last)]
        if damaged := [step.fault for step in chosen if not step.load()]:
            self.complain(damaged[0])
            return FAILED
        return await self._reverse_all(chosen)

    async def changes(self, argument: str) -> list[ReportLine]:
        """The diff of the last step or goal, or of the step with this number."""
        steps = await self._steps(argument)
        done = [step for step in steps if not step.is_undone]
        if (last := self._named(steps, argument, "show") or next(reversed(done), None)) not in done:
            raise AishError(f"step {argument} is undone" if argument else "there is no step to show", self._see_list)
        chosen = [step for step in done if step is last or (not argument and _is_with(step, last))]
        lines = [step.title if step.header.is_kept and step.load() else step.fault or _why_not(step) for step in chosen]
        diff = await asyncio.to_thread(diff_of, chosen, _working_directory())
        return [*(ReportLine("plain", line) for line in lines), *diff]

    def choices(self, undone: bool) -> dict[str, str]:
        """The command of each step that is undone, or of each that is not, by its number. The latest comes first."""
        steps = (step for step in reversed(self.store.steps()) if not step.fault and self.store.owns(step))
        return {str(step.number): step.header.command for step in steps if step.is_undone == undone}

    @property
    def _see_list(self) -> str:
        return f"`{self.store.command_name} list` shows the steps"

    async def _steps(self, argument: str) -> list[Step]:
        store = self.store
        await asyncio.to_thread(store.prune)
        # The steps of a shell that has ended would be out of reach, so from the command line any step can be named.
        return [step for step in store.steps() if store.owns(step) or (argument and store.owner == COMMAND_LINE)]

    def _named(self, steps: Sequence[Step], argument: str, verb: str) -> Step | None:
        named = next((step for step in steps if str(step.number) == argument), None)
        if argument and not named:
            raise AishError(f"there is no step {argument!r} to {verb}", self._see_list)
        return named

    async def _reverse_all(self, steps: Sequence[Step]) -> int:
        for step in steps:
            status, header, event = FAILED, step.header, "redo" if step.is_undone else "undo"
            try:
                status = await self._reverse(step)
            finally:
                self.audit.record(event, step=step.number, command=header.command, cwd=header.cwd, status=status)
            if status:
                return status
        return 0

    async def _agrees_to(self, chosen: list[Step], argument: str, passed_over: list[Step]) -> bool:
        name = self.store.command_name
        command = f"{name} {argument}".strip()
        self.complain(f"{command} would take back{' only' if passed_over else ''}:")
        _say_some([step.title for step in chosen], self.complain)
        if not self.consent.can_ask:
            self.complain(f"nothing was undone; `{name} {chosen[0].number}` does it without asking")
        return await self.consent.confirm("Take that back instead?" if passed_over else f"Run {command}?")

    async def _reverse(self, step: Step) -> int:
        """Undo the step or, if it is undone, redo it."""
        verb = "redo" if step.is_undone else "undo"
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(step.folder))
                step.record.stat()  # another shell may have undone it meanwhile
            except OSError as error:
                raise AishError(f"{step.title} is still running, or being undone", "wait for it to end") from error
            if is_running := job_state(step.folder) == "alive":
                self.complain(f"{step.title} is still running, or stopped; let it end, or kill it, and undo then")
                if not await self.consent.confirm("Undo what it has done so far, though it may go on?"):
                    return REFUSED
            here = _working_directory()
            await asyncio.to_thread(self.store.look_again, step, has_ended=not is_running)
            plan = await asyncio.to_thread(Plan, step, is_final=not is_running)
            self._show_plan(step, plan, here)
            if plan.conflicts:
                if not self.consent.can_ask:
                    self.complain(f"step {step.number} was not {verb}ne; {verb} it on a terminal to decide")
                    return REFUSED
                if not await self.consent.confirm(f"{verb.title()} those too, and set the present versions aside?"):
                    plan.leave_conflicts()
            await asyncio.to_thread(self.store.free_space_for, step)
            restoration = Restoration(step, plan)
            await asyncio.to_thread(restoration.run)
            if restoration.without_room and self.consent.can_ask:
                paths = paths_in_words(restoration.without_room, here)
                self.complain(f"there is no room in {printable(str(self.store.folder))} for {paths}")
                if await self.consent.confirm(
                    f"{verb.title()} all the same, and delete the present versions for good?"
                ):
                    await asyncio.to_thread(restoration.run_again_without_keeping)
            status = await self._conclude(step, restoration, here, is_final=plan.is_final)
            return status or (FAILED if plan.lost else 0)

    def _show_plan(self, step: Step, plan: Plan, here: str) -> None:
        self.say(f"{'redo' if step.is_undone else 'undo'} step {step.number}: {printable(step.header.command)}")
        _say_some(plan_in_words(plan.pending, here), self.say)
        lost = [f"cannot restore {path_in_words(path, here)}: it is gone" for path in plan.lost]
        _say_some(lost, self.complain)
        if step.header.coverage not in ("all", "project"):
            self.say("  only part of this command was kept")
        if step.header.beyond and not step.is_undone:
            self.complain(f"  undo cannot reach this: {printable(step.header.beyond)}")
        when = "since the command ran" if step.header.is_sealed else "by the command, or since it began"
        when = "since the undo" if step.is_undone else when
        if plan.deleted_since:
            self.complain(f"deleted {when}: {conflicts_in_words(plan.deleted_since, here)}")
        if plan.conflicts:
            self.complain(f"changed {when}: {conflicts_in_words(list(plan.conflicts.values()), here)}")

    async def _conclude(self, step: Step, restoration: Restoration, here: str, *, is_final: bool) -> int:
        lines = [f"cannot restore {path_in_words(path, here)}: {why}" for path, why in restoration.problems.items()]
        if inexact := sorted(restoration.inexact):
            lines.append(f"cannot restore the owner, mode or extended attributes of {paths_in_words(inexact, here)}")
        _say_some(lines, self.complain)
        if is_done := is_final and not restoration.problems:
            await asyncio.to_thread(_turn, step, restoration)
        if step.aside.exists():
            days = await asyncio.to_thread(self.store.renew, step)
            self.say(f"what was set aside is in {printable(str(step.aside))}, for {days:g} days")
        if _working_directory() != here:
            self.say("the current directory has moved with it; cd to where you want to be")
        if not is_done:
            self.complain(
                f"step {step.number} is not wholly {'redone' if step.is_undone else 'undone'}, and can be tried again"
            )
            return FAILED if restoration.problems else REFUSED
        return FAILED if inexact and step.header.coverage == "all" else 0


def _select(steps: Sequence[Step], named: Step | None) -> tuple[list[Step], list[Step]]:
    """The steps to take back, loaded and newest first: the named or the last one, with the others of its goal. Then
    the commands that this passes over, as they cannot be taken back: later ones, and those of the same goal."""
    waiting = [step for step in reversed(steps) if not step.is_undone or step is named]
    last = named or next((step for step in waiting if step.header.is_kept and step.load()), None)
    whole = [step for step in waiting if _is_with(step, last)]
    chosen = [step for step in whole if step.header.is_kept and (step.entries or step.load())]
    if not chosen:
        return [], whole or waiting[:1]
    later = [step for step in waiting if not named and step.number > chosen[-1].number]
    return chosen, [step for step in waiting if not step.header.is_kept and (step in whole or step in later)]


def _is_with(step: Step, other: Step | None) -> bool:
    """Whether it is that step, or of the same goal."""
    goal = (other.header.owner, other.header.group) if other and other.header.group else None
    return step is other or (step.header.owner, step.header.group) == goal


def _changed_nothing(step: Step) -> bool:
    return step.header.coverage == "unchanged" and not step.header.beyond


def _why_not(step: Step) -> str:
    if _changed_nothing(step):
        return f"{step.title} changed no file in {printable(step.header.project)}"
    return f"{step.title} cannot be taken back{': ' * bool(step.header.beyond)}{printable(step.header.beyond)}"


def _turn(step: Step, restoration: Restoration) -> None:
    # What an earlier, unfinished try put back is not in the inverse.
    is_whole = len(restoration.pending) == sum(entry.role not in PASSIVE for entry in step.entries)
    try:
        step.turn(restoration.inverse(step.kept_next), step.header.coverage if is_whole else "part")
    except OSError:  # a full disk costs the way back, and no more
        step.mark_undone()


def _say_some(lines: list[str], say: Say, indent: str = "  ") -> None:
    for line in at_most(lines, _LINES_SHOWN):
        say(indent + line)


def _list_line(step: Step, store: UndoStore) -> str:
    header = step.header
    marks = {
        "changed no file" if _changed_nothing(step) else "cannot be taken back": not header.is_kept,
        "undone": header.is_kept and step.is_undone,
        "still running": job_state(step.folder) == "alive",
        "goal": header.group is not None,
        "part": header.is_kept and header.coverage not in ("all", "project"),
        "in a shell": header.owner not in (store.owner, COMMAND_LINE),
    }
    remarks = "".join(f"  ({mark})" for mark, applies in marks.items() if applies)
    return printable(f"{step.number:>4}  {header.time[:16].replace('T', ' ')}  {header.cwd}  {header.command}{remarks}")


def _working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"
