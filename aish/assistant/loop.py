"""The one loop: ask the model, do what it asks through the gate, tell it the result, and go on.

A goal goes round until the model answers without an action. An ordinary question is the same loop, but ends once its
commands have been offered.
"""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from aish.api import Goal, Question
from aish.assistant.conversation import FAILURE_TOKENS, Conversation
from aish.assistant.doubts import overreach
from aish.assistant.fixer import Fixer
from aish.assistant.request_builder import RequestBuilder
from aish.assistant.responder import Responder
from aish.assistant.tool_requests import requests_in
from aish.assistant.turn import Proposal, Turn
from aish.broker.messages import ToolsRefused
from aish.context.agenda import parts_left, parts_of
from aish.context.goal_prompt import GIVING_UP, cure_for_step, needs_guidance, what_next
from aish.context.window import OpenGoal, paragraphs
from aish.errors import FAILED, INTERRUPTED, REFUSED, AishError
from aish.gate.gate import Refused, RunState
from aish.plugins import Plugins
from aish.ports import RUN_COMMAND, Outcome, ReadFacts
from aish.renderer import Renderer
from aish.store.sessions import new_id
from aish.tools.background import Background
from aish.tools.registry import Registry
from aish.tools.specs import CHECK_TASK, READ_FILE, READ_MANUAL
from aish.tools.toolbox import Toolbox, ToolRequest, arguments_of

_SAME_STEP_AND_RESULT = 3
_SAME_STEP = 8  # a step that prints the time never has the same result
_LONGEST_CYCLE = 4
_ANSWER_BY_STATUS = ("grep", "zgrep", "rg", "pgrep", "diff", "cmp", "test", "[", "[[", "which")
_ONLY_LOOK = (CHECK_TASK.name, READ_FILE.name, READ_MANUAL.name)
_RESULT_SECONDS = 30  # that the server may spend reading one result
_CUT_OFF = "Your reply was cut off, so nothing was run. Give one short step."
_NOT_READ = {
    "unreadable": "Your tool call could not be read, so nothing was run. Give it again, complete and alone.",
    "unclear": "Nothing was run. If that was meant as a tool call, give it alone, with no other words.",
}


@dataclass
class Loop:
    conversation: Conversation
    builder: RequestBuilder
    responder: Responder
    fixer: Fixer
    registry: Registry
    background: Background
    plugins: Plugins
    facts: ReadFacts
    renderer: Renderer
    max_turns: int
    has_prompt: bool  # False under --do, where no prompt follows at which the end of a task could be announced

    async def answer(self, turn: Turn) -> int:
        return await self._run(turn, self.registry.for_question(is_quiet=turn.output != "offer"))

    async def pursue(self, text: str) -> int:
        """Reports its own errors, and gives an exit status. No text, or the same again, resumes an unfinished goal."""
        cwd_before, replies_before = (await self.facts()).cwd, len(self.conversation.usages)
        try:
            goal, text = self._new_or_resumed(text)
            server = await self.conversation.broker.server()  # first, since with no model no MCP server need start
            toolbox = await self.registry.for_goal(goal.text, goal.id, server.context_size)
            with suppress(ToolsRefused):  # the broker remembers it, so the second try uses CMD lines
                return await self._start(goal, text, toolbox)
            return await self._start(goal, text, toolbox)
        except AishError as error:
            self.renderer.error(str(error))
            return FAILED
        finally:
            if len(self.conversation.usages) > replies_before:  # otherwise it never began
                self.renderer.notice(self._closing(toolbox.state, cwd_before, (await self.facts()).cwd))

    def _new_or_resumed(self, text: str) -> tuple[OpenGoal, str]:
        """The goal, and the message that sets the model to work on it."""
        goal = self.conversation.history().goal
        if goal and self.conversation.mask(text) in ("", goal.text):
            return goal, f"Go on with the goal: {goal.text}"
        if not text:
            raise AishError("there is no unfinished goal to resume", "give one: :do GOAL")
        return OpenGoal(new_id(), text), text

    async def _start(self, goal: OpenGoal, text: str, toolbox: Toolbox) -> int:
        template = await self.builder.goal_template(await self.conversation.broker.server(), goal.text, toolbox.specs())
        await self.background.announce()
        await self.builder.add_question(text, template, goal)
        parts = parts_of(text) if text == goal.text else []  # how far a resumed goal had come is not known
        return await self._run(Turn(goal.text, template, goal=goal, tools=toolbox.tools.keys(), parts=parts), toolbox)

    async def _run(self, turn: Turn, toolbox: Toolbox) -> int:
        steps: list[tuple[tuple[str, ...], tuple[str, ...]]] = []
        last_written, has_unread_call = "", False
        for _ in range(self.max_turns):
            if steps:
                await self._add_news(turn)
            if turn.template.tools:  # the model may have found more of them
                turn.template = replace(turn.template, tools=toolbox.specs())
            proposal = await self.responder.respond(turn)
            requests = requests_in(proposal, has_tools=any(spec.name != RUN_COMMAND for spec in toolbox.specs()))
            if proposal.written == last_written == "unclear":  # it was asked, so it is only quoting
                proposal = proposal._replace(written="words")
            is_last = (
                turn.goal and not requests and proposal.reply.finish == "stop" and proposal.written not in _NOT_READ
            )
            has_unread_call = proposal.written == "unreadable" or (has_unread_call and not requests)
            if is_last and has_unread_call:
                raise AishError("the model's last tool call could not be read, and was not run", "try a larger model")
            last_written = proposal.written
            # The record of the last answer says that the goal is over.
            self.conversation.add_reply(proposal.reply, **({"goal": None} if is_last else {}))
            if turn.output != "offer":  # commands are only printed
                requests = [request for request in requests if request.name != RUN_COMMAND]
            try:
                results = await self._act(requests, turn, toolbox)
            except Refused as refusal:
                return REFUSED if refusal.why != "stopped" else INTERRUPTED if turn.goal else 0
            if turn.goal and not requests:
                results = await self._objections(turn.goal, proposal)
            if turn.goal and not results and turn.failure:
                cause = f"the model has stopped, but its last step {turn.failure}"
                raise AishError(cause, "the goal may not be reached; check before you rely on it")
            if turn.goal and not results and re.match(rf"{GIVING_UP}(?! for| about)", proposal.reply.text):
                raise AishError("the model has given up", "say more exactly what you want, or try a larger model")
            if not results or not (turn.goal or any(request.name != RUN_COMMAND for request in requests)):
                return 0
            steps.append((tuple(request.name + request.arguments for request in requests), tuple(results)))
            if repeats(steps, _SAME_STEP_AND_RESULT) or repeats([step[0] for step in steps], _SAME_STEP):
                raise AishError(
                    "the model is repeating itself", "say more exactly what you want, or try a larger model"
                )
        raise AishError(f"stopped after {self.max_turns} turns", "raise max_turns if that is too few")

    async def _add_news(self, turn: Turn) -> None:
        await self.background.announce()
        if turn.awaits_task and self.background.last_outcome:
            turn.failure = _failure_of(self.background.last_outcome)
        cwd = (await self.facts()).cwd
        for advice in await self.plugins.advice(Question(turn.text, cwd, turn.goal is not None)):
            self.conversation.add("tool", advice)
        failure = turn.outcome if turn.goal and turn.has_failed else None
        if failure and failure.status and (mended := await self.fixer.mend(failure)):
            self.conversation.add("tool", cure_for_step(mended.reason, mended.command))
        elif turn.goal and not turn.template.tools:
            self.conversation.add("tool", await self._what_next(turn))

    async def _what_next(self, turn: Turn) -> str:
        return what_next(True) if turn.has_failed else await self.builder.prompt_after_step(turn.text, turn.parts)

    async def _act(self, requests: Sequence[ToolRequest], turn: Turn, toolbox: Toolbox) -> list[str]:
        """What the model was told of each request. Raises Refused only if that ends the loop."""
        results: list[str] = []
        for request in requests:
            # It was written in the belief that the one before had worked: think of `cd build`, then `rm *`.
            is_in_doubt = bool(results) and turn.has_failed
            if is_in_doubt and turn.goal:
                results.append(self._tell(request, "The next action was not run, since that one did not succeed."))
                continue
            if is_in_doubt:
                toolbox.state.doubt = "an earlier command did not succeed"
            results.append(await self._try(request, turn, toolbox))
        return results

    async def _try(self, request: ToolRequest, turn: Turn, toolbox: Toolbox) -> str:
        turn.has_failed, changes_before = True, toolbox.state.effective
        # The opening and the reply take about a third of a small context.
        tokens = self.conversation.budget(_RESULT_SECONDS, turn.template.server.context_size * 2 // 3, FAILURE_TOKENS)
        try:
            if turn.goal and request.name == RUN_COMMAND and RUN_COMMAND in toolbox.tools:
                request = await self._compared_with_goal(request, turn.text, toolbox)
            result = await toolbox.use(request, tokens)
        except Refused as refusal:
            turn.parts = ()  # the user may now want something else
            told = self._tell(request, str(refusal))
            if refusal.is_final:
                raise
            return told
        except AishError as error:
            self.renderer.error(str(error))
            if request.name not in _ONLY_LOOK:  # a read that fails may be the proof that a file is gone
                turn.failure, turn.awaits_task = "failed", False
            return await self._tell_result(request, f"{request.name} failed: {error}.", turn)
        status = result.outcome.status if result.outcome else 0
        turn.outcome, turn.has_failed = result.outcome or turn.outcome, status != 0
        if not status:
            step = result.outcome.command if result.outcome else request.arguments
            turn.parts = parts_left(turn.parts, step, has_changed=toolbox.state.effective > changes_before)
        told = await self._tell_result(request, result.text, turn)
        turn.failure = _failure_of(result.outcome) if result.outcome else ""
        if request.name not in _ONLY_LOOK:
            turn.awaits_task = request.name == RUN_COMMAND and not result.outcome
        if status == INTERRUPTED:
            raise Refused("stopped", "the user interrupted it")
        return told

    async def _compared_with_goal(self, request: ToolRequest, goal: str, toolbox: Toolbox) -> ToolRequest:
        """With a doubt among its checks, if the command does more than was asked."""
        command = arguments_of(request, toolbox.tools[RUN_COMMAND][0].parameters)["command"]
        checks = request.checks or await self.registry.gate.check(command)
        doubt = overreach(command, goal, "", await self.facts()) if checks.is_complete else ""
        return request._replace(checks=checks.with_doubt(doubt))

    async def _objections(self, goal: OpenGoal, proposal: Proposal) -> list[str]:
        """Why an answer without an action does not end the goal."""
        if proposal.reply.finish != "stop":
            objections = [_CUT_OFF]
        elif proposal.written in _NOT_READ:
            objections = [_NOT_READ[proposal.written]]
        elif not self.has_prompt and self.background.is_busy and await self.background.wait():
            objections = ["The background tasks have ended. Go on, or say how the goal went."]
        else:
            cwd = (await self.facts()).cwd
            objections = await self.plugins.advice(Goal(goal.text, proposal.reply.text, cwd))
        for objection in objections:
            self.renderer.notice(f"to the model: {objection}")
            self.conversation.add("tool", objection, goal=asdict(goal))
        return objections

    async def _tell_result(self, request: ToolRequest, result: str, turn: Turn) -> str:
        # After a native call, a prompt of its own would need a made-up reply before it, which the model would copy.
        is_prompted = turn.template.tools and needs_guidance(turn.template.server)
        self._tell(request, paragraphs(result, await self._what_next(turn)) if is_prompted else result)
        return result

    def _tell(self, request: ToolRequest, text: str) -> str:
        self.conversation.add("tool", text, **({"tool_call_id": request.id} if request.id else {}))
        return text

    def _closing(self, state: RunState, cwd_before: str, cwd: str) -> str:
        changes = list(dict.fromkeys(state.changes))
        if cwd != cwd_before:
            changes.append(f"the directory, from {cwd_before} to {cwd}")
        lines = ["changed:", *(f"  {change}" for change in changes)] if changes else ["nothing was changed"]
        if state.undo_command:
            lines.append(f"{state.undo_command} takes back this goal's file changes")
        if self.conversation.history().goal:
            if self.has_prompt:
                lines.append("the goal is unfinished; :do resumes it")
            elif not self.conversation.is_private:
                lines.append(f"the goal is unfinished; the same --do with --resume {self.conversation.id} resumes it")
        return "\n".join(lines)


def _failure_of(outcome: Outcome) -> str:
    """A status of 1 from grep and its like is an answer."""
    program = re.split(r"[|;&]+", outcome.command)[-1].split()[:1]
    has_failed = outcome.status > (1 if program and program[0] in _ANSWER_BY_STATUS else 0)
    # A pipeline has the status of its last part, and find does not pass on that of `-exec … ;`.
    if not has_failed and re.search(r"\||\s-exec", outcome.command):
        if re.search(rb"(?m)^bash: .*: command not found\r?$", outcome.output):
            return "named a program that is not there"
        refusers = re.findall(rb"(?m)^([\w.-]+): (?:unrecognized|invalid) option", outcome.output)
        if any(name.decode() in outcome.command.split() for name in refusers):
            return "named an option that is not there"
    return f"failed with status {outcome.status}" * has_failed


def repeats(steps: Sequence[Hashable], times: int) -> bool:
    """Whether the last step, or the last few in a cycle, have come `times` times running."""
    return any(
        list(steps[-length * times :]) == list(steps[-length:]) * times
        for length in range(1, min(_LONGEST_CYCLE, len(steps) // times) + 1)
    )
