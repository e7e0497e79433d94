"""One conversation: its file, what of it the model sees, and the only way to the model. All that leaves is masked."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from aish.assistant.models import Models
from aish.broker.client import Broker
from aish.broker.messages import ContextOverflow, Message, Reply, Request, Server, Usage
from aish.context import window
from aish.context.cleaning import defuse, without_glimpses
from aish.context.clipping import Mask
from aish.context.recap import recap
from aish.errors import AishError
from aish.renderer import Renderer
from aish.store import sessions
from aish.store.jsonl import map_strings

_SUMMARISE = (
    "Summarise our conversation so far in a few short lines: what the user wants, what was run and how it went, "
    "the names and paths that matter, and what is left to do. Give no command."
)
_LEAST_ROOM = 256  # tokens
_LEAST_LASTING_CEILING = 1536  # the opening, and room for a few exchanges
LEAST_TOKENS = 200  # for any one part of a message
FAILURE_TOKENS = 700  # a traceback is worth the wait, even on a slow server
_MOST_TOKENS = 6000
_RECAP_TOKENS = 600
_ASSUMED_SPEED = 100  # tokens a second, until the server has reported its own
_MESSAGES_REPLAYED = 6


@dataclass(frozen=True, kw_only=True)
class RequestTemplate(Request):
    """What every request of one question or goal has in common. Its messages are only the opening ones."""

    server: Server
    reminder: str = ""  # said again when the start of the conversation is gone


@dataclass
class Conversation:
    folder: Path
    id: str
    models: Models
    mask: Mask
    renderer: Renderer
    compact_at: int
    is_private: bool  # nothing is written, but an earlier conversation can still be read

    def __post_init__(self) -> None:
        self.open(self.id)

    @property
    def broker(self) -> Broker:
        return self.models.broker

    def open(self, id: str) -> None:
        """Change over to another conversation, new or stored."""
        self._session = sessions.Session(self.folder, id, self.mask)
        self.id = id
        self.usages: list[Usage] = []
        self._history = window.History()
        self._ceilings: dict[str, int] = {}  # for each model, the tokens that overflows have shown it to take
        self._is_unsaved = False

    def resume(self, name: str | Literal[True], *, replay: bool = True) -> None:
        """Open the stored conversation of that name, or with True the latest, and show how it ended."""
        from aish.store.transcripts import transcript

        self.open(sessions.latest(self.folder) if name is True else sessions.find(self.folder, name))
        if replay:
            self.renderer.say(transcript(sessions.read(self.folder, self.id)[-_MESSAGES_REPLAYED:]))

    def history(self) -> window.History:
        """The messages so far, including any that `ask` or another shell has added to the file."""
        for record in self._session.read_new():
            # A record that was damaged by hand is skipped, like a torn one.
            with suppress(LookupError, TypeError, ValueError):
                self._history = window.with_record(self._history, record)
        return self._history

    def add(self, role: str, content: str, **fields: object) -> None:
        content, fields = map_strings([content, fields], self.mask)
        self._history = window.with_record(self.history(), {"role": role, "content": content, **fields})
        if self.is_private and not self._session.is_in_memory:
            return
        try:
            self._session.append(role, content, **fields)
        except AishError as error:
            if not self._is_unsaved:
                self.renderer.notice(str(error))
            self._is_unsaved = True

    def add_reply(self, reply: Reply, **fields: object) -> None:
        if reply.tool_calls:
            fields["tool_calls"] = [{"id": c.id, "name": c.name, "arguments": c.parsed()} for c in reply.tool_calls]
        self.add("assistant", reply.text, model=self.broker.name, **fields)

    def room(self, template: RequestTemplate) -> int:
        """The tokens that the history may take."""
        context_size = template.server.context_size
        prompt = context_size - min(self.broker.max_tokens, context_size // 4)
        prompt = min(prompt, self._ceilings.get(self.broker.name, prompt))
        return max(_LEAST_ROOM, prompt - _size(template))

    def budget(self, seconds: float, room: int, least: int = LEAST_TOKENS) -> int:
        """The tokens that the server reads in that time, or `least`, within a third of the room."""
        readable = int(seconds * (self.broker.reading_speed or _ASSUMED_SPEED))
        return min(max(readable, least), _MOST_TOKENS, room // 3)

    def request(self, template: RequestTemplate, history: window.History) -> tuple[Request, bool]:
        """The request as it is sent, and whether all of the history is in it."""
        fitted = window.fit(history, self.room(template), bool(template.tools), template.reminder)
        request = replace(template, messages=[*template.messages, *fitted.messages], opening=len(template.messages))
        if not template.server.is_loopback:  # the conversation may have begun with another server
            kept = (
                replace(said, content=without_glimpses(said.content)) for said in request.messages[request.opening :]
            )
            request = replace(request, messages=[*template.messages, *kept])
        return self._made_safe(request), fitted.is_whole

    async def chat(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        try:
            reply = await self.broker.chat(self._made_safe(request), on_text)
        except ContextOverflow as overflow:
            self._lower_ceiling(request, overflow)
            raise
        self.usages.append(reply.usage)
        if self.broker.name in self._ceilings:  # one stray overflow must not leave the model with no memory for good
            self._ceilings[self.broker.name] = max(_LEAST_LASTING_CEILING, self._ceilings[self.broker.name])
        return reply

    def needs_summary(self, template: RequestTemplate, history: window.History) -> bool:
        return window.needs_summary(history, self.room(template), self.compact_at)

    def make_room(self, template: RequestTemplate) -> None:
        """Put a recap in the place of the older messages, if they are too many. The file keeps them."""
        history, room = self.history(), self.room(template)
        if self.needs_summary(template, history):
            keeps = window.kept_verbatim(history.messages, room)
            older = history.messages[: len(history.messages) - keeps]
            self.add("system", recap(history.summary, older, min(_RECAP_TOKENS, room // 4)), keeps=keeps)
            self.renderer.notice(f"{len(older)} earlier messages are now a summary; the file keeps them all")

    async def compact(self, template: RequestTemplate) -> int:
        """Have the model put a summary in the place of all messages, and say how many they were."""
        history, room = self.history(), self.room(template)
        count = len(history.messages)
        # The request goes at the end of the same conversation, so that the server's cache of its start is used.
        older = replace(history, messages=(*history.messages, Message("user", _SUMMARISE)))
        request, _ = self.request(template, older)
        self.renderer.status("summarising the conversation")
        try:
            reply = await self.chat(replace(request, grammar=None, stop=(), max_tokens=min(400, room // 4)))
        finally:
            self.renderer.status(None)
        if not reply.text.strip():
            raise AishError("the model wrote no summary", "try :compact again, or start afresh with :new")
        self.add("system", reply.text.strip(), keeps=len(self.history().messages) - count)
        return count

    def _lower_ceiling(self, request: Request, overflow: ContextOverflow) -> None:
        """After an overflow, make later requests smaller: the estimate of tokens, or of the context, was wrong."""
        share = 0.5
        if overflow.prompt_tokens and overflow.context_size:
            share = 0.7 * min(1.0, overflow.context_size / overflow.prompt_tokens)
        self._ceilings[self.broker.name] = int(share * _size(request))

    def _made_safe(self, request: Request) -> Request:
        """The history is masked anew each time, since a word in it may have turned out to be a secret."""
        return replace(request, messages=list(map(self._masked, request.messages)))

    def _masked(self, message: Message) -> Message:
        calls = (
            replace(call, arguments=json.dumps(map_strings(call.parsed(), self.mask), ensure_ascii=False))
            for call in message.tool_calls
        )
        return replace(message, content=defuse(self.mask(message.content)), tool_calls=tuple(calls))


def _size(request: Request) -> int:
    return window.size(request.messages) + sum(window.count_tokens(json.dumps(asdict(tool))) for tool in request.tools)
