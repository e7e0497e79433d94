"""Undo's part in an action: preview it, checkpoint the project while it is offered, keep, and say what changed."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from aish.gate.examiner import Action
from aish.gate.wording import beyond_files, is_only_beyond_files, worded
from aish.ports import Level
from aish.renderer import Renderer
from aish.undo.checkpoint import Checkpoint
from aish.undo.coverage import Coverage
from aish.undo.store import OpenStep, UndoStore

if TYPE_CHECKING:
    from aish.preview.preview import Preview

_SURVEY_SECONDS = 1.0  # that an offer waits to learn whether the project can be covered
_STATUS_SECONDS = 0.3
_FRESH_SECONDS = 0.5


class Copying:
    """Brings a checkpoint up to date in a thread."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.job = asyncio.ensure_future(asyncio.to_thread(checkpoint.prepare))
        self.fresh_until = 0.0  # if the command is accepted by then, the files need not be looked at once more

    def look_again(self) -> None:
        """In the silence that tells `y` from a word, so that it costs no further wait."""
        if self.job.done():
            self.job = asyncio.ensure_future(asyncio.to_thread(self.checkpoint.prepare))
            self.fresh_until = time.monotonic() + _FRESH_SECONDS


@dataclass(frozen=True)
class Prepared:
    action: Action  # its offer now has the preview
    loses_content: bool = False  # of files, or of the undo store
    coverage: Coverage | None = None  # what the offer says that undo will keep
    copying: Copying | None = None


@dataclass
class Keeper:
    undo: UndoStore | None
    renderer: Renderer
    mask: Callable[[str], str]

    @asynccontextmanager
    async def preparing(self, action: Action, goal_id: str | None, *, is_offered: bool) -> AsyncIterator[Prepared]:
        """The project is being copied for as long as the block lasts."""
        offer = action.offer
        if offer.level == Level.READ:
            yield Prepared(action)
            return
        if offer.host:
            notes = (f"no preview or undo on {offer.host}", "no rehearsal", *offer.notes)
            yield Prepared(replace(action, offer=replace(offer, notes=notes)))
            return
        preview = await asyncio.to_thread(action.preview, thorough=False)
        if not self.undo:
            yield self._prepared(action, preview, Coverage("none", "no undo with --private"))
            return
        checkpoint = copying = None
        if _may_change_files(action, preview):
            home = os.path.realpath(action.facts.variables.get("HOME") or os.path.expanduser("~"))
            checkpoint = await asyncio.to_thread(self.undo.checkpoint, preview, home, goal_id)
        try:
            if checkpoint:
                copying = Copying(checkpoint)
                action = replace(action, offer=replace(offer, on_first_key=copying.look_again))
                if is_offered:
                    await asyncio.to_thread(checkpoint.is_surveyed.wait, _SURVEY_SECONDS)
                else:  # nobody is there to be asked again, so the offer must not promise too much
                    await self.wait_for(copying)
                    copying.fresh_until = time.monotonic() + _FRESH_SECONDS
            coverage = await asyncio.to_thread(self.undo.coverage, preview, goal_id, checkpoint)
            yield replace(self._prepared(action, preview, coverage), coverage=coverage, copying=copying)
        finally:
            if checkpoint:
                checkpoint.stop()

    async def keep(self, prepared: Prepared, goal_id: str | None) -> OpenStep | None:
        """Follow with `seal` or `discard`."""
        action, copying, checkpoint = prepared.action, prepared.copying, None
        if not (self.undo and prepared.coverage):
            return None
        if copying:
            checkpoint, is_fresh = copying.checkpoint, time.monotonic() < copying.fresh_until
            await self.wait_for(copying)
            checkpoint.is_fresh = is_fresh
        # The files may have changed while the offer was on the screen.
        preview = await asyncio.to_thread(action.preview, thorough=True)
        beyond = self.mask("; ".join(beyond_files(action.rating)))
        arguments = (self.mask(action.record), preview, prepared.coverage, goal_id, checkpoint, beyond)
        keeping = asyncio.ensure_future(asyncio.to_thread(self.undo.keep, *arguments))
        try:
            return await asyncio.shield(keeping)
        except asyncio.CancelledError:
            # Ctrl-C cannot stop the thread, and a step for a command that never ran would hide the one before it.
            keeping.add_done_callback(partial(_discard, self.undo))
            raise

    def discard(self, step: OpenStep) -> None:
        if self.undo:
            self.undo.discard(step)

    def seal(self, step: OpenStep, action: Action, *, is_quiet: bool) -> str:
        """Returns the command that takes the step back, if there is something to take back."""
        assert self.undo is not None
        self.undo.seal(step)
        line = "; ".join(step.changes)
        if did_nothing(step, action):
            line = f"no file in {step.watched} has changed" + " so far" * step.is_running
        if line and (step.has_deleted or not is_quiet):
            self.renderer.notice(self.mask(line))
        return self.undo.command_name if step.changes and step.coverage.extent != "none" else ""

    def _prepared(self, action: Action, preview: "Preview", coverage: Coverage) -> Prepared:
        offer = worded(action.offer, action.rating, preview, coverage)
        # A path or a reason may have been made from a secret.
        reasons, notes, warnings = (tuple(map(self.mask, it)) for it in (offer.reasons, offer.notes, offer.warnings))
        offer = replace(offer, reasons=reasons, notes=notes, warnings=warnings)
        return Prepared(replace(action, offer=offer), preview.loses_content or bool(coverage.pushes_out))

    async def wait_for(self, copying: Copying | None) -> None:
        if not copying:
            return
        checkpoint = copying.checkpoint
        try:
            while not (await asyncio.wait([copying.job], timeout=_STATUS_SECONDS))[0]:
                self.renderer.status(f"keeping files for undo: {checkpoint.copied:,} of {checkpoint.to_copy:,}")
        finally:
            self.renderer.status(None)
        copying.job.result()


def _may_change_files(action: Action, preview: "Preview") -> bool:
    """Not a line that only sets a variable, nor a tool that writes one known file."""
    touches_paths = any(step.paths for step in action.rating.steps) and any(step.calls for step in action.rating.steps)
    return not action.path and bool(preview.effects or preview.gaps or preview.is_cut_short or touches_paths)


def _discard(undo: UndoStore, keeping: "asyncio.Future[OpenStep]") -> None:
    if not keeping.cancelled() and not keeping.exception():
        undo.discard(keeping.result())


def did_nothing(step: OpenStep, action: Action) -> bool:
    """Whether a sealed step could have been seen to change files, and was not."""
    return bool(step.watched) and not step.changes and not is_only_beyond_files(action.rating)
