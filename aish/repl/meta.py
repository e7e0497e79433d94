"""The meta commands, which are the lines that start with a colon. `COMMANDS`, at the end, is the one table of them."""

import asyncio
import difflib
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from aish import api
from aish.assistant.conversation import Conversation
from aish.assistant.loop import Loop
from aish.assistant.models import Models
from aish.assistant.request_builder import RequestBuilder
from aish.assistant.responder import Responder
from aish.broker.messages import Server, Usage
from aish.context import window
from aish.context.activity import Activity
from aish.context.agents import agent_names
from aish.context.cleaning import clean
from aish.errors import AishError
from aish.executor.startup import Launch
from aish.gate.gate import Gate
from aish.plugins import call_extension
from aish.ports import Host
from aish.programs.explain import explain
from aish.renderer import Renderer
from aish.repl.doctor import diagnose
from aish.store import sessions
from aish.store.transcripts import openings, sessions_command
from aish.tools.background import Background
from aish.tools.registry import Registry
from aish.undo.command import Say, UndoCommand

_NO_AGENT = "none"
_MOST_LINES = 40
_AT_THE_PROMPT = (
    ("? TEXT", "to the model, whatever it looks like"),
    ("$ COMMAND", "to bash, whatever it looks like"),
    ("Ctrl-G", "flip where this line goes; after a failed command, offer a fix"),
    ("@PATH", "in a question, attach that file"),
    ('... | ask "TEXT"', "ask about a command's output"),
)
_ACTIONS = {
    "sessions": {"show": "print a conversation", "search": "find a text in all of them", "delete": "delete one"},
    "undo": {"list": "show the steps that are kept"},
    "tasks": {"show": "print the end of a task's output", "stop": "end a task"},
    "setup": {"generic": "install without compiling", "remove": "take the local model away"},
}


@dataclass
class MetaCommands:
    """Each command is a method that takes its argument and returns the text to print, or raises AishError."""

    conversation: Conversation
    models: Models
    activity: Activity
    builder: RequestBuilder
    responder: Responder
    loop: Loop
    registry: Registry
    background: Background
    gate: Gate
    undo_command: Callable[[Say], UndoCommand]
    added: Mapping[str, api.MetaCommand]  # by config.py and plugins
    host: Host
    renderer: Renderer
    launch: Launch

    def table(self) -> "dict[str, Row]":
        """aish's own commands, then the added ones."""
        table = dict(COMMANDS)
        for name, command in self.added.items():
            if name in table:
                self.renderer.notice_once(f":{name} is aish's own; give the added command another name")
            else:
                table[name] = Row("", command.help, partial(_run_added, command))
        return table

    async def run(self, name: str, argument: str) -> None:
        table, argument = self.table(), argument.strip()
        if name not in table:
            nearest = difflib.get_close_matches(name, table, n=1)
            raise AishError(f"there is no :{name}", f"did you mean :{nearest[0]}?" if nearest else ":help lists them")
        row = table[name]
        if argument and row.argument is None:
            raise AishError(f"unexpected argument {argument!r}", "this command takes none")
        if row.run:
            self.renderer.say(await row.run(self, argument))

    async def choices(self, words: list[str]) -> Mapping[str, str] | None:
        """What Tab offers after these words, each with its meaning. None where free text follows."""
        match words:
            case []:
                return {name: row.help for name, row in self.table().items()}
            case ["model"]:
                return {name: model.name or "" for name, model in self.models.settings.models.items()}
            case ["agent"]:
                return dict.fromkeys([*agent_names(self.models.persona.agents_dir), _NO_AGENT], "")
            case ["resume"] | ["sessions", "show" | "delete"]:
                return await asyncio.to_thread(openings, self.conversation.folder)
            case ["undo" | "redo" | "changes" as name]:
                try:
                    steps = await asyncio.to_thread(self.undo_command(self.renderer.say).choices, name == "redo")
                except AishError:  # undo is off
                    return {}
                return steps | _ACTIONS.get(name, {})
            case ["tasks", "show" | "stop"]:
                return {str(task.number): task.describe() for task in self.background.tasks.all()}
            case [name] if name in _ACTIONS:
                return _ACTIONS[name]
        return None if words[0] == "do" or words[0] in self.added else {}

    async def _help(self, _: str) -> str:
        rows = [(f":{name} {row.argument or ''}".rstrip(), row.help) for name, row in self.table().items()]
        return _columns([*_AT_THE_PROMPT, ("", ""), *rows])

    async def _doctor(self, _: str) -> str:
        return (await diagnose(self.launch, self.models.settings, self.models.chosen)).text

    async def _setup(self, argument: str) -> str:
        if self.host.name:
            raise AishError(f"this shell is on {self.host.name}", "run aish --setup in a shell on this machine")
        await self.host.run(f"{shlex.quote(self.launch.launcher)} --setup {argument}", remember=False)
        return ""

    async def _attach(self, _: str) -> str:
        return "this shell is attached; after ssh, su or the like, type :attach or press Ctrl-G at that bash's prompt"

    async def _status(self, _: str) -> str:
        conversation, level = self.conversation, self.gate.begin().policy.level
        kept = "private, so nothing is kept" if conversation.is_private else conversation.id
        return _columns(
            [
                ("model", self.models.broker.describe()),
                ("agent", self.models.persona.name or _NO_AGENT),
                ("conversation", f"{kept} ({len(conversation.history().messages)} messages in context)"),
                ("directory", (await self.host.facts()).cwd),
                ("host", self.host.name or "this machine"),
                ("runs unasked", "only what an allow rule names" if level is None else f"up to {level}"),
                ("secrets", "masked" if self.models.settings.mask_secrets else "not masked"),
            ]
        )

    async def _model(self, name: str) -> str:
        if name:
            await self.models.use_model(name)
            return self.models.broker.describe()
        current, settings = self.models.broker, self.models.settings
        others = [self.models.make_broker(settings, other) for other in settings.models if other != current.name]
        return "\n".join([f"* {current.describe()}", *(f"  {broker.describe()}" for broker in others)])

    async def _agent(self, name: str) -> str:
        if name:
            self.models.use_agent(None if name == _NO_AGENT else name)
            return f"agent: {name}"
        persona = self.models.persona
        names = [f"{'*' if other == persona.name else ' '} {other}" for other in agent_names(persona.agents_dir)]
        return "\n".join(names) or f"there are no agents; an agent is a Markdown file in {persona.agents_dir}"

    async def _new(self, _: str) -> str:
        self.conversation.open(sessions.new_id(private=self.conversation.is_private))
        self.activity.mark_told()  # what the terminal has shown so far belongs to the old one
        return "a new conversation"

    async def _sessions(self, argument: str) -> str:
        found = sessions_command(self.conversation.folder, argument.split(), warn=self.renderer.notice)
        return found or "no conversation was found"

    async def _resume(self, name: str) -> str:
        others = [other for other in sessions.all_ids(self.conversation.folder) if other != self.conversation.id]
        if not name and not others:
            raise AishError("there is no other conversation", "go on with this one")
        self.conversation.resume(name or others[-1])
        return f"resumed {self.conversation.id}"

    async def _context(self, _: str) -> str:
        broker = self.models.broker
        try:
            server = await broker.server()
        except AishError as error:
            self.renderer.notice(f"{error.cause}, so the size of its context is a guess")
            server = Server(url="", model="")
        request, is_final = await self.builder.next_request(server)
        blocks = [f"[{message.role}]\n{message.content}" for message in request.messages]
        size = f"about {window.size(request.messages)} of {server.context_size} tokens"
        summary = "" if is_final else "; older messages will be summarised first"
        return "\n\n".join([*blocks, f"({size}; your question follows, with what is found for it{summary})"])

    async def _compact(self, _: str) -> str:
        conversation = self.conversation
        if not conversation.history().messages:
            return "there is nothing to summarise"
        template = await self.builder.question_template(await self.models.broker.server())
        count = await conversation.compact(template)
        return f"{count} messages are now this summary; the file keeps them all\n{conversation.history().summary}"

    async def _usage(self, _: str) -> str:
        if not (usages := self.conversation.usages):
            return "no request has been made yet"
        last = usages[-1]
        speeds = {"reads": last.reading_speed, "writes": last.writing_speed or last.reply_tokens / (last.seconds or 1)}
        speed = ", ".join(f"{verb} {rate:.1f} tokens/s" for verb, rate in speeds.items() if rate) or "not reported"
        return _columns([("last request", _spent([last])), (f"all {len(usages)}", _spent(usages)), ("speed", speed)])

    async def _explain(self, command: str) -> str:
        if not (command := command or self.responder.last_command):
            raise AishError("no command has been proposed yet", "give one: :explain COMMAND")
        return await explain(command, self.host)

    async def _changes(self, argument: str) -> str:
        self.renderer.excerpts(await self.undo_command(self.renderer.say).changes(argument))
        return ""

    async def _redo(self, argument: str) -> str:
        return await self._undo(argument, is_redo=True)

    async def _undo(self, argument: str, *, is_redo: bool = False) -> str:
        said: list[str] = []

        def say(text: str) -> None:
            said.append(text)
            self.renderer.say(text)

        command = self.undo_command(say)
        await (command.redo if is_redo else command.run)(argument)
        if said and argument != "list" and self.conversation.history().messages:
            self.conversation.add(
                "tool", "\n".join([f"The user ran :{'redo' if is_redo else 'undo'}.", *said[:_MOST_LINES]])
            )
        return ""

    async def _do(self, goal: str) -> str:
        await self.loop.pursue(goal)
        return ""

    async def _tasks(self, argument: str) -> str:
        if self.host.name:
            return f"background tasks are off on {self.host.name}"
        tasks = self.background.tasks
        match argument.split():
            case [] | ["list"]:
                return "\n".join(task.describe() for task in tasks.all()) or "there are no tasks"
            case [number] | ["show", number] if number.isdecimal():
                state, output = self.background.report(int(number))
                last_lines = clean(output).splitlines()[-_MOST_LINES:]
                return "\n".join([*last_lines, state, f"all of its output is in {tasks.get(int(number)).log}"])
            case ["stop", number] if number.isdecimal():
                await tasks.stop(int(number))
                return "\n".join(self.background.collect()) or tasks.get(int(number)).describe()
        raise AishError(f"cannot make out {argument!r}", "use :tasks, :tasks show N or :tasks stop N")

    async def _tools(self, _: str) -> str:
        toolbox, persona = await self.registry.for_goal(), self.models.persona
        rows = [(spec.name, spec.description.strip().partition("\n")[0]) for spec in toolbox.specs()]
        tools = _columns(rows) if rows else "this agent has no tools"
        return "\n".join(filter(None, [tools, persona.skill_list(), *persona.skills()[1]]))


async def _run_added(command: api.MetaCommand, _: MetaCommands, argument: str) -> str:
    return await call_extension(f":{command.name}", command.call, argument)


def _spent(usages: list[Usage]) -> str:
    read, cached, written, seconds = (
        sum(getattr(usage, name) for usage in usages)
        for name in ("prompt_tokens", "cached_tokens", "reply_tokens", "seconds")
    )
    if not (read or written):
        return f"{seconds:.1f} s; the server reported no token counts"
    return f"{read} prompt tokens ({cached} cached), {written} reply tokens, {seconds:.1f} s"


def _columns(rows: Sequence[tuple[str, str]]) -> str:
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:<{width}}  {value}".rstrip() for name, value in rows)


class Row(NamedTuple):
    argument: str | None  # as :help shows it; with None, an argument is an error
    help: str
    run: Callable[[MetaCommands, str], Awaitable[str]] | None


COMMANDS = {
    "status": Row(None, "show the model, the agent, the conversation and what runs unasked", MetaCommands._status),
    "model": Row("[NAME]", "list the models, or switch to one", MetaCommands._model),
    "agent": Row("[NAME|none]", "list the agents, or switch to one", MetaCommands._agent),
    "new": Row(None, "start a new conversation; the old one is kept", MetaCommands._new),
    "sessions": Row("[ACTION]", "list conversations, or: show ID [N], search TEXT, delete ID", MetaCommands._sessions),
    "resume": Row("[ID]", "go on with an earlier conversation", MetaCommands._resume),
    "context": Row(None, "show what the next request would send", MetaCommands._context),
    "compact": Row(None, "summarise the conversation, to make room", MetaCommands._compact),
    "usage": Row(None, "show tokens and speed", MetaCommands._usage),
    "explain": Row("[COMMAND]", "lay out a command, or the last one proposed", MetaCommands._explain),
    "undo": Row("[list|STEP]", "take back the last accepted command or goal", MetaCommands._undo),
    "redo": Row("[STEP]", "reverse the last undo", MetaCommands._redo),
    "changes": Row("[STEP]", "show the diff of the last accepted command or goal", MetaCommands._changes),
    "do": Row("[GOAL]", "work on a goal step by step, or resume the unfinished one", MetaCommands._do),
    "tasks": Row("[show N|stop N]", "list, show or stop background tasks", MetaCommands._tasks),
    "tools": Row(None, "list what the model may use in a goal", MetaCommands._tools),
    "attach": Row(None, "at the prompt of ssh, su or a container: route lines there too", MetaCommands._attach),
    "setup": Row("[remove]", "install a local model, or take it away", MetaCommands._setup),
    "doctor": Row("", "check the install, bash, config and server", MetaCommands._doctor),
    "help": Row("", "show this", MetaCommands._help),
    "quit": Row("", "leave, as `exit` does", None),  # repl/loop.py does it, so that it works whatever fails to load
}
