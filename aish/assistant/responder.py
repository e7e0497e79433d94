"""Gets one checked reply from the model: asks, shows it as it comes, checks its commands, and has them repaired."""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from aish.assistant.conversation import Conversation
from aish.assistant.extract import extract_commands, has_mark, has_shell_block
from aish.assistant.stream_filter import OfferFilter, PrintFilter
from aish.assistant.text_calls import Written, read_calls
from aish.assistant.turn import Proposal, Turn
from aish.broker.messages import ContextOverflow, Message, Reply, Request
from aish.context.activity import Activity
from aish.context.intent import is_general_question, wants_command, wants_words
from aish.context.persona import LOAD_SKILL
from aish.context.window import call_as_text, paragraphs
from aish.errors import AishError
from aish.ports import RUN_COMMAND, Host, ReadFacts
from aish.renderer import Renderer

if TYPE_CHECKING:
    from aish.rehearsal.result import Rehearsal

_OVERFLOWS_SURVIVED = 3
_PREFILL = "CMD:"  # without its space, which belongs to the next token
# A grammar for a reply that starts in words. It bars any C, since a small model barred from "CMD" writes "Cmd",
# and <, which would open its reasoning.
_WORDS_FIRST = r'root ::= [^Cc`< \n] ([^\n] | "\n")*'
_AGAIN = re.compile(r"(?i)\b(again|once more|repeat|retry|rerun|(do|run) (it|that)\W*$)")
_COMMAND_TOKENS = 256  # a reply that must start with a command, and goes on for longer, is a loop
_WRITES_TEXT = re.compile(r"(?i)\b(create|write|make|add|generate)\b.*\b(script|file|config|unit|readme|function)")
_SAMPLES = 2
_SAMPLING_TEMPERATURE = 0.6


@dataclass
class Responder:
    conversation: Conversation
    activity: Activity
    host: Host
    facts: ReadFacts
    renderer: Renderer
    repairs: int
    rehearse: "Callable[[str], Awaitable[Rehearsal | None]] | None" = None  # gives None where there can be none
    last_command: str = ""  # that the model proposed

    async def respond(self, turn: Turn) -> Proposal:
        self.conversation.make_room(turn.template)
        turn.proposal = proposal = await self._ask_until_it_fits(turn)
        self.activity.mark_told()
        if proposal.commands:
            self.last_command = proposal.commands[-1][0]
        return proposal

    async def _ask_until_it_fits(self, turn: Turn) -> Proposal:
        for _ in range(_OVERFLOWS_SURVIVED):
            with suppress(ContextOverflow):  # the conversation sends less after each
                return await self._ask(turn)
        return await self._ask(turn)

    async def _ask(self, turn: Turn) -> Proposal:
        request, is_whole = self.conversation.request(turn.template, self.conversation.history())
        if not is_whole:
            self.renderer.notice("the conversation was trimmed to fit the model's context")
        if turn.output in ("json", "command"):
            return await self.propose(turn, request)
        stream, shown = (
            self.renderer.reply(),
            OfferFilter(turn.goal is not None) if turn.output == "offer" else PrintFilter(),
        )
        is_silent = True

        def show(text: str) -> None:
            nonlocal is_silent
            words = shown.feed(text)
            is_silent &= not words.strip()
            self.renderer.status("writing" if is_silent else None)  # a command is held back until its offer
            stream.feed(words)

        try:
            proposal = await self.propose(turn, request, show)
            stream.feed(shown.finish(proposal))
        finally:
            self.renderer.status(None)
            stream.finish()
        return proposal

    async def propose(self, turn: Turn, asked: Request, on_text: Callable[[str], None] | None = None) -> Proposal:
        """The best of a few tries. Only the first reply goes to `on_text`."""
        chat = self.conversation.chat
        # A step is not sent back for repair, since running it shows the model what is wrong. Nor is a doubted one
        # sampled again: any harmless sample would win, and hide from the user a step that the goal may need.
        if turn.goal:
            reply = await chat(asked, on_text)
            if (written := _calls_in(reply, turn.tools)).verdict != "words":
                calls = replace(reply, text=written.words, tool_calls=written.calls)
                return Proposal(calls if written.calls else reply, written=written.verdict)
            step = await self._mended(await self._checked(reply, ""), "")
            return step if _is_a_step(step.reply.text, self.conversation.history().messages) else Proposal(step.reply)
        asked = _steered(asked, turn) if turn.template.server.is_llama_cpp else asked
        first = _held_to(asked, turn.recipes[:1]) if turn.is_exact else asked
        attempts = [await self._judged(await chat(first, on_text), turn)]
        if _is_fenced_text(attempts[0]) and not (turn.output == "command" or wants_command(turn.text)):
            return Proposal(attempts[0].reply)
        with suppress(AishError):  # what there is can still be offered, with its doubt
            async for later in self._further_attempts(asked, attempts[0], turn):
                attempts.append(later)
        # Of equals, a repair has more to go by than the first try, but a sample that is no better is only less likely.
        candidates = [each for each in attempts if each.commands] or attempts
        return min(reversed(candidates) if candidates[0].complaints else candidates, key=_doubt)

    async def _further_attempts(self, asked: Request, latest: Proposal, turn: Turn) -> AsyncIterator[Proposal]:
        """Repairs while there are complaints. Then fresh samples, if it repeats itself or a rehearsal went badly."""
        chat, request, repairs, is_stuck = self.conversation.chat, asked, self.repairs, False
        seen = {latest.reply.text}
        while repairs and latest.complaints and not is_stuck:
            failed, request, repairs = latest, _repair_request(request, latest, turn.text), repairs - 1
            yield (latest := await self._judged(await chat(request), turn))
            is_stuck = bool(asked.prefill) and latest.reply.text == failed.reply.text
            seen.add(latest.reply.text)
        # A small model tends to copy its last answer, whatever it is told. Fresh samples cost llama.cpp no reading.
        for seed in range(_SAMPLES if (is_stuck and repairs) or (latest.trouble[0] and self.repairs) else 0):
            untried = [recipe for recipe in turn.recipes if f"{_PREFILL} {recipe}" not in seen]
            sampled = replace(asked, temperature=_SAMPLING_TEMPERATURE, seed=seed)
            reply = await chat(_held_to(asked, untried) if untried and not (seed or turn.is_exact) else sampled)
            if reply.text in seen and not latest.trouble[0]:
                return
            if reply.text not in seen:
                seen.add(reply.text)
                yield (sample := await self._judged(reply, turn))
                if sample.commands and not sample.complaints and not sample.trouble[0]:
                    return

    async def _judged(self, reply: Reply, turn: Turn) -> Proposal:
        """Checked, compared with the request and, if the user has asked for that, rehearsed."""
        proposal = await self._mended(await self._checked(reply, turn.text), turn.text)
        if not proposal.commands:
            return proposal
        from aish.assistant.doubts import overreach, trouble_in

        facts, commands = await self.facts(), []
        for command, checks in proposal.commands:
            doubt = overreach(command, turn.text, turn.last_command, facts) if checks.is_complete else ""
            if command == turn.last_command and not _AGAIN.search(turn.text):
                doubt = "it is the same command as before"
            commands.append((command, checks.with_doubt(doubt)))
        proposal = proposal._replace(commands=tuple(commands))
        if self.rehearse and not proposal.complaints and (seen := await self.rehearse("\n".join(dict(commands)))):
            return proposal._replace(trouble=trouble_in(seen, turn.text))
        return proposal

    async def _mended(self, proposal: Proposal, question: str) -> Proposal:
        """What the machine can put right exactly is not sent back to a model that would only repeat it."""
        if len(proposal.commands) != 1 or not proposal.complaints:
            return proposal
        from aish.mending import mend

        ((command, _),), text = proposal.commands, proposal.reply.text
        if text.count(command) != 1 or not (mended := await mend(command, self.host, await self.facts())):
            return proposal
        better = await self._checked(replace(proposal.reply, text=text.replace(command, mended.command)), question)
        return better if better.commands and not better.complaints else proposal

    async def _checked(self, reply: Reply, question: str) -> Proposal:
        written = _calls_in(reply, (), needs_mark=True)
        if written.calls and all(call.name in (RUN_COMMAND, LOAD_SKILL) for call in written.calls):
            # A question is given no native tools, so its calls become the lines that it knows.
            reply = replace(reply, text=paragraphs(written.words, *map(call_as_text, written.calls)))
        elif written.calls:
            return Proposal(reply)
        called = [call.parsed().get("command") for call in written.calls if call.name == RUN_COMMAND]
        commands = [each for each in called if isinstance(each, str)] if written.calls else extract_commands(reply.text)
        if reply.finish != "stop" or written.verdict == "unreadable" or not commands:
            return Proposal(reply)
        from aish.checks.verify import verify  # with the parser, which an answer in words does not need

        facts = await self.facts()
        checks = [
            await verify(command, question, self.host, facts, before=commands[:number], after=commands[number + 1 :])
            for number, command in enumerate(commands)
        ]
        return Proposal(reply, tuple(zip(commands, checks, strict=True)), written.verdict)


def _calls_in(reply: Reply, tools: Collection[str], *, needs_mark: bool = False) -> Written:
    is_text = reply.finish == "stop" and not reply.tool_calls
    return read_calls(reply.text, tools, needs_mark=needs_mark) if is_text else Written("words")


def _steered(request: Request, turn: Turn) -> Request:
    """llama.cpp can be made to start in words or with a command, where the question plainly wants one of them."""
    command_only = turn.output == "command"
    is_general = is_general_question(turn.text) and not turn.recipes
    # With input, "list the errors" asks about that input.
    if wants_words(turn.text) or (not command_only and (turn.has_input or is_general)):
        return replace(request, grammar=None if command_only else _WORDS_FIRST)
    if not (command_only or wants_command(turn.text) or turn.last_command or turn.is_exact):
        return request
    stop = ("\n\n", "\nCMD") if command_only else ("\n\n",)  # what follows is an explanation that nobody asked for
    is_long = _WRITES_TEXT.search(turn.text)
    return replace(
        request, prefill=_PREFILL, stop=() if is_long else stop, max_tokens=None if is_long else _COMMAND_TOKENS
    )


def _held_to(request: Request, commands: Sequence[str]) -> Request:
    """llama.cpp can be held to a choice of commands. Left free, a small model often spoils one that it copies."""
    choice = " | ".join(json.dumps(f"{_PREFILL} {command}", ensure_ascii=False) for command in commands)
    return replace(request, prefill="", grammar=f"root ::= {choice}") if request.prefill else request


def _is_a_step(text: str, earlier: Sequence[Message]) -> bool:
    """A goal's last words often show what was run, or a file, in a fence. That must not become one more step."""
    is_block_alone = text.strip().startswith("```") and text.strip().endswith("```")
    marks = (said.tool_calls or has_mark(said.content) for said in earlier if said.role == "assistant")
    return has_mark(text) or (has_shell_block(text) and (is_block_alone or not any(marks)))


def _is_fenced_text(proposal: Proposal) -> bool:
    """Whether a plain fence seems to hold text, such as a commit message, which a repair would turn into a command."""
    text = proposal.reply.text
    return bool(proposal.complaints) and not (has_mark(text) or has_shell_block(text))


def _repair_request(asked: Request, failed: Proposal, question: str) -> Request:
    manual = [line for _, checks in failed.commands for line in checks.manual]
    lines = [f"That would fail: {'; '.join(failed.complaints)}."]
    lines += ["From the manual:", *manual] if manual else []
    lines += ["Give a corrected command.", "", question]
    turns = (Message("assistant", failed.reply.text), Message("user", "\n".join(lines).rstrip("\n")))
    return replace(asked, messages=[*asked.messages, *turns], grammar=None)


def _doubt(proposal: Proposal) -> tuple[bool, int, int]:
    """A sort key: complete commands first, then the fewest complaints, then the best rehearsal."""
    is_complete = all(checks.is_complete for _, checks in proposal.commands)
    return not is_complete, len(proposal.complaints), proposal.trouble[0]
