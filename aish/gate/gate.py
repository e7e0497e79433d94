"""The one path from a proposed action to its effect: examine, veto, judge, offer, keep for undo, do, audit.

`examiner.py` says what an action is. This module decides whether it happens.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from aish.api import Command
from aish.checks.verify import Checks, verify
from aish.errors import AishError
from aish.gate.examiner import Action, Examiner, secret_warning
from aish.gate.keeper import Keeper, Prepared, did_nothing
from aish.gate.trial import Trial
from aish.guard.policy import Policy, Verdict, judge_tool, judge_write
from aish.plugins import Plugins
from aish.ports import Consent, Host, Level, Offer, Outcome
from aish.rehearsal.result import Rehearsal
from aish.renderer import Renderer
from aish.undo.store import OpenStep

Why = Literal["unfit", "vetoed", "denied", "unasked", "declined", "stopped"]
Effect = Callable[[], Awaitable[str]]
_DECLINED = "the user declined it"


class Refused(Exception):
    """The action did not happen. The message is for the model; the user has been told."""

    def __init__(self, why: Why, message: str, *, is_final: bool = True) -> None:
        super().__init__(message)
        self.why = why
        self.is_final = is_final  # if not, the model may try something else


@dataclass
class RunState:
    """What the gate remembers from one action to the next, for one question, one goal or one --run."""

    policy: Policy
    goal_id: str | None = None
    is_quiet: bool = False  # stdout belongs to a command or an answer, so only what destroys is shown unasked
    doubt: str = ""  # a reason to ask, whatever the policy
    changes: list[str] = field(default_factory=list)  # a line for each action that may have changed something
    effective: int = 0  # how many of those were not seen to leave everything as it was
    undo_command: str = ""  # what takes them back, once there is something to take back


@dataclass(frozen=True)
class Permit:
    """An action that may go ahead."""

    action: Action
    step: OpenStep | None  # what was kept for undo
    state: RunState
    was_shown: bool

    @property
    def job_fifo(self) -> str:
        return self.step.job_fifo if self.step else ""


@dataclass
class Gate:
    host: Host
    consent: Consent
    renderer: Renderer
    examiner: Examiner
    plugins: Plugins
    keeper: Keeper
    read_policy: Callable[[], Policy]  # raises AishError for a faulty rule
    trial: Trial

    def begin(self, *, goal_id: str | None = None, is_quiet: bool = False) -> RunState:
        policy = self.read_policy()
        if self.plugins.added.is_incomplete:
            policy = replace(policy, always_ask=True)
        if policy.level is None and not self.consent.can_ask:
            policy = replace(policy, level=Level.READ)
        return RunState(policy, goal_id, is_quiet)

    async def check(self, command: str) -> Checks:
        """The checks on a command that has no question to be compared with."""
        return await verify(command, "", self.host, await self.examiner.facts())

    async def run(self, text: str, checks: Checks, state: RunState) -> Outcome:
        permit = await self.admit_command(text, checks, state)
        action, status = permit.action, None
        try:
            outcome = await self.host.run(
                action.text, remember=action.text == action.record, job_fifo=permit.job_fifo, may_page=not state.goal_id
            )
            status = outcome.status
        finally:
            self.finish(permit, status)
        await self.examiner.facts()  # the command may have set a secret, and printed it
        if outcome.cwd != action.cwd and not state.is_quiet:
            self.renderer.notice(f"now in {outcome.cwd}")
        await self.plugins.advice(outcome)
        return replace(outcome, command=action.record)

    async def write(
        self, tool: str, path: str, diff: str, level: Level, state: RunState, effect: Effect, *, moves_secret: bool
    ) -> str:
        """Change a file, by means of `effect`."""
        facts, text = await self.examiner.facts(), f"{tool} {path}"
        verdict = judge_tool(tool, level, state.policy, carries_secret=moves_secret)
        if verdict.action == "run":  # which leaves the paths that are always asked about
            verdict = await asyncio.to_thread(judge_write, path, level, facts, replace(state.policy, level=level))
        warnings = secret_warning(moves_secret)
        offer = Offer(diff, level, (f"writes {path}",), (), warnings, self.host.name, is_command=False)
        return await self._perform(Action(text, text, facts, offer, verdict, tool, path), state, effect)

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        level: Level,
        state: RunState,
        effect: Effect,
        *,
        is_harmless: bool = False,
    ) -> str:
        """Call a tool, by means of `effect`."""
        facts, text = await self.examiner.facts(), f"{tool} {json.dumps(arguments, ensure_ascii=False)}"
        is_secret = bool(self.examiner.masker.placeholders(text))
        verdict = judge_tool(tool, level, state.policy, carries_secret=is_secret)
        if is_harmless and verdict.action == "ask":
            verdict = Verdict("run", "it only reads what is there for the model")
        offer = Offer(text, level, ("calls a tool",), (), secret_warning(is_secret), is_command=False)
        return await self._perform(Action(text, text, facts, offer, verdict, tool), state, effect)

    async def admit_command(self, text: str, checks: Checks, state: RunState, note: str = "") -> Permit:
        """Whoever runs the command must `finish` the permit."""
        must_ask = bool(state.doubt)
        checks = checks.with_doubt(state.doubt)
        while True:
            try:
                action = await self.examiner.command(text, checks, state.policy, note)
            except AishError as error:
                self.renderer.say(text)
                self.renderer.error(f"not run: {error}")
                raise Refused("unfit", f"`{text}` was not run: {error.cause}.", is_final=False) from error
            if permit := await self._admit(action, state, must_ask):
                return permit
            must_ask = True
            edited = await self.consent.edit(action.record)
            if edited is not None and edited != action.record:
                if not edited.strip():
                    raise self._refusal(action, "declined", _DECLINED)
                text, checks = edited, await self.check(edited)

    def finish(self, permit: Permit, status: int | None) -> None:
        action, step = permit.action, permit.step
        if step and (undo_command := self.keeper.seal(step, action, is_quiet=not permit.was_shown)):
            permit.state.undo_command = undo_command
        if action.offer.level > Level.READ:
            permit.state.changes.append(self.examiner.masker.mask(_change_line(permit, status)))
            permit.state.effective += not (step and did_nothing(step, action))
        self.examiner.record("run", action, status=status)

    async def _perform(self, action: Action, state: RunState, effect: Effect) -> str:
        self.examiner.record("proposal", action, reasons=list(action.offer.reasons))
        permit, status = await self._admit(action, state), 1
        assert permit is not None, "only a command can be edited"
        try:
            result = await effect()
            status = 0
        finally:
            self.finish(permit, status)
        return result

    async def refuse_if_forbidden(self, action: Action) -> None:
        offer, verdict = action.offer, action.verdict
        if verdict.action == "deny":
            raise self._refusal(action, "denied", verdict.reason)
        if veto := await self.plugins.veto(Command(action.text, offer.level, action.cwd, offer.host, action.tool)):
            raise self._refusal(action, "vetoed", f"a hook vetoed it: {veto}")

    async def rehearse_quietly(self, command: str) -> Rehearsal | None:
        """For choosing among a model's candidates. None if this one may not, or cannot, be rehearsed."""
        with suppress(AishError):
            policy = self.begin().policy
            action = await self.examiner.command(command, Checks(), policy)
            if policy.always_ask or self.host.name or action.verdict.action == "deny":
                return None
            if not await self.plugins.veto(Command(action.text, action.offer.level, action.cwd, "", action.tool)):
                return await self.trial.as_candidate(action)
        return None

    async def _admit(self, action: Action, state: RunState, must_ask: bool = False) -> Permit | None:
        """None if the user wants to edit the command first."""
        offer, verdict = action.offer, action.verdict
        await self.refuse_if_forbidden(action)
        is_offered = verdict.action != "run" or must_ask
        async with self.keeper.preparing(action, state.goal_id, is_offered=is_offered) as prepared:
            action, reason = prepared.action, "the user agreed" if is_offered else verdict.reason
            is_shown = is_offered or not state.is_quiet or offer.level >= Level.DESTROY or prepared.loses_content
            if is_offered and not await self._ask(prepared, state):
                self.examiner.record("decision", action, decision="edit")
                return None
            if is_shown and not is_offered:
                self.renderer.offer(action.offer)
            if step := await self.keeper.keep(prepared, state.goal_id):
                await self._agree_to_less(step, action)
        self.examiner.record("decision", action, decision="run", reason=reason)
        return Permit(action, step, state, is_shown)

    async def _ask(self, prepared: Prepared, state: RunState) -> bool:
        """True to go ahead, and False to edit."""
        action = prepared.action
        offer = replace(action.offer, in_goal=state.goal_id is not None)
        if not self.consent.can_ask:
            self.renderer.offer(offer)
            cure = "run it on a terminal, where aish can ask"
            if offer.level < Level.CRITICAL and not state.policy.reaches(offer.level):
                cure = f"give --allow {offer.level}, or {cure}"
            self.renderer.error(f"not run: {action.verdict.reason}; {cure}")
            raise self._refusal(action, "unasked", "it needs the user's consent")
        if self.trial.is_automatic:  # a rehearsal would count the checkpoint's copies against its own cap on disk
            await self.keeper.wait_for(prepared.copying)
        offer = await self.trial.before_offer(action, offer, state.policy)
        while (decision := await self.consent.offer(offer)).choice in ("explain", "try"):
            if decision.choice == "try":
                await self.keeper.wait_for(prepared.copying)
                await self.trial.at_offer(action)
                continue
            from aish.programs.explain import explain

            self.renderer.say(await explain(action.record, self.host))
            if made := action.checks.made:
                self.renderer.notice(f"checked: {', '.join(made)}. That does not show that it does what you asked")
        if decision.choice in ("skip", "stop"):
            remark = f" and said: {decision.remark}" if decision.remark else ""
            raise self._refusal(action, "declined" if decision.choice == "skip" else "stopped", _DECLINED + remark)
        if decision.choice == "allow_level" and offer.level < Level.CRITICAL:
            state.policy = replace(state.policy, level=max(offer.level, state.policy.level or Level.READ))
        return decision.choice != "edit"

    async def _agree_to_less(self, step: OpenStep, action: Action) -> None:
        """If undo could not keep what the offer promised, the user is asked again."""
        try:
            if shortfall := step.shortfall:
                cure = "" if self.consent.can_ask else "; so it was not run. On a terminal, aish would ask"
                self.renderer.notice(shortfall + cure)
                if not await self.consent.confirm("Go ahead all the same?"):
                    why: Why = "declined" if self.consent.can_ask else "unasked"
                    raise self._refusal(action, why, "undo could not keep what the offer promised")
        except (Refused, asyncio.CancelledError):
            self.keeper.discard(step)
            raise

    def _refusal(self, action: Action, why: Why, reason: str) -> Refused:
        self.examiner.record("decision", action, decision=why, reason=reason)
        if why in ("denied", "vetoed"):
            self.renderer.error(f"not run: {action.record}: {reason}")
        is_final = why in ("stopped", "unasked") or (why == "denied" and not self.consent.can_ask)
        return Refused(why, f"`{action.record}` was not run: {reason}.", is_final=is_final)


def _change_line(permit: Permit, status: int | None) -> str:
    first_line, has_more, _ = permit.action.record.partition("\n")
    title = f"{first_line} ..." if has_more else first_line
    effects = list(permit.step.changes) if permit.step else []
    if status:
        effects.append(f"status {status}")
    return f"{title}  ({'; '.join(effects)})" if effects else title
