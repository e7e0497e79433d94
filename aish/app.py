"""Builds the objects and gives each what it uses. An App stays with the mode that made it, and is never passed down.

Each object is built when it is first asked for, and its module is imported then, so a mode loads only what it needs.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from aish.errors import AishError
from aish.masking import Masker
from aish.ports import Consent, Facts, Host, Level
from aish.renderer import Renderer
from aish.settings import Settings, load_settings
from aish.store.audit import Audit

if TYPE_CHECKING:
    from argparse import Namespace

    from aish.assistant.assistant import Assistant
    from aish.assistant.loop import Loop
    from aish.context.activity import Activity
    from aish.executor.live import LiveBash
    from aish.executor.startup import Launch
    from aish.gate.examiner import Examiner
    from aish.gate.gate import Gate
    from aish.plugins import Plugins
    from aish.repl.loop import Repl
    from aish.repl.meta import MetaCommands
    from aish.tools.mcp.servers import McpServers
    from aish.undo.command import Say, UndoCommand
    from aish.undo.store import UndoStore


class Choices(NamedTuple):
    """What the command line chose."""

    model: str | None = None
    agent: str | None = None
    private: bool = False
    allow: Level | None = None
    remote: str = ""
    resume: str | Literal[True] | None = None  # a stored conversation's id, or True for the latest
    shell_id: str | None = None  # also that of the shell's first conversation; None outside the interactive shell
    bash_pid: int = 0  # of the live bash, if there is one


def choices_in(options: Namespace) -> Choices:
    allow = Level[options.allow.upper()] if options.allow else None
    resume = options.resume or getattr(options, "continue")
    return Choices(options.model, options.agent, bool(options.private), allow, options.remote or "", resume)


def read_settings(renderer: Renderer) -> Settings:
    """The settings for a mode of the command line. A fault in config.py is reported, and the mode goes on."""
    settings = load_settings(os.environ)
    if settings.warning:
        renderer.error(settings.warning)
    return settings


class App:
    """All that needs no model: the gate, undo and the audit log."""

    def __init__(self, settings: Settings, choices: Choices, renderer: Renderer, consent: Consent) -> None:
        self.settings, self.choices, self.renderer, self.consent = settings, choices, renderer, consent
        self.masker = Masker(settings.mask_secrets)
        audit = Audit(None if choices.private else settings.state_dir / "audit.jsonl", self.masker.mask)
        self.audit = audit.having(shell=choices.shell_id) if choices.shell_id else audit
        self.cache_dir = None if choices.private else settings.cache_dir
        self._closers: list[Callable[[], Awaitable[None]]] = []

    async def close(self) -> None:
        await asyncio.gather(*(close() for close in self._closers))

    async def facts(self) -> Facts:
        facts = await self.host.facts()
        self.masker.learn(facts.variables)
        return facts

    def signed_audit(self) -> Audit:
        """The audit log, with lines that say who is at work now."""
        return self.audit.having(agent=self.choices.agent or self.settings.default_agent)

    @cached_property
    def host(self) -> Host:
        """A mode whose commands run elsewhere sets another before it asks for anything else."""
        from aish.executor.batch import BatchHost

        host = BatchHost()
        host.cache_dir = self.cache_dir
        return host

    @cached_property
    def plugins(self) -> Plugins:
        from aish.plugins import Plugins

        return Plugins(self.settings.setup, self.renderer.error)

    @cached_property
    def undo(self) -> UndoStore | None:
        from aish.undo.processes import session_name
        from aish.undo.store import COMMAND_LINE, UndoStore

        if self.choices.private or self.choices.remote:
            return None
        settings, owner = self.settings, self.choices.shell_id or COMMAND_LINE
        session = session_name(self.choices.bash_pid or os.getsid(0))
        limits = settings.undo_max_bytes, settings.undo_max_days, settings.undo_project_bytes
        return UndoStore(settings.state_dir / "undo", owner, session, *limits)

    @cached_property
    def examiner(self) -> Examiner:
        from aish.gate.examiner import Examiner

        return Examiner(self.host, self.facts, self.masker, self.settings.programs, self.signed_audit)

    @cached_property
    def gate(self) -> Gate:
        from aish.gate.gate import Gate
        from aish.gate.keeper import Keeper
        from aish.gate.trial import Trial
        from aish.guard.policy import Policy

        policy = partial(Policy.from_settings, self.settings, self.choices.allow)
        keeper = Keeper(self.undo, self.renderer, self.masker.mask)
        trial = Trial(self.examiner, self.renderer, self.settings.rehearse)
        if self.consent.can_ask and not self.choices.remote:
            trial.look_ahead()
        return Gate(self.host, self.consent, self.renderer, self.examiner, self.plugins, keeper, policy, trial)


class AssistantApp(App):
    """Adds the model, the conversation and the tools."""

    def signed_audit(self) -> Audit:
        models, session = self.assistant.models, self.assistant.conversation.id
        audit = self.audit.having(host=self.host.name) if self.host.name else self.audit
        return audit.having(agent=models.persona.name, model=models.broker.name, session=session)

    @cached_property
    def activity(self) -> Activity:
        from aish.context.activity import Activity

        return Activity()

    @cached_property
    def assistant(self) -> Assistant:
        from aish.assistant.assistant import Assistant
        from aish.assistant.conversation import Conversation
        from aish.assistant.fixer import Fixer
        from aish.assistant.models import Models
        from aish.assistant.request_builder import RequestBuilder
        from aish.assistant.responder import Responder
        from aish.broker.client import Broker
        from aish.context.persona import Persona
        from aish.executor.tasks import Tasks
        from aish.store.sessions import new_id
        from aish.tools.background import Background

        settings, choices, renderer, mask = self.settings, self.choices, self.renderer, self.masker.mask
        host, facts, plugins, activity = self.host, self.facts, self.plugins, self.activity
        persona = Persona(settings.agents_dir, settings.skills_dir, choices.agent or settings.default_agent)
        make_broker = partial(Broker, confirm=self.consent.confirm, status=renderer.status, notice=renderer.notice)
        models = Models(settings, persona, choices.model, make_broker)
        folder, id = settings.state_dir / "sessions", choices.shell_id or new_id()
        conversation = Conversation(folder, id, models, mask, renderer, settings.compact_at, choices.private)
        tell_model = partial(conversation.add, "tool")
        background = Background(Tasks(), host, mask, plugins, renderer, tell_model, settings.step_seconds)
        self._closers.append(background.close)
        builder = RequestBuilder(conversation, persona, activity, host, facts, plugins, renderer, settings.grounding)
        rehearse = (lambda command: self.gate.rehearse_quietly(command)) if settings.rehearse else None
        responder = Responder(conversation, activity, host, facts, renderer, settings.repairs, rehearse)
        fixer = Fixer(host, facts, lambda: self.gate, activity, renderer)
        return Assistant(conversation, models, builder, responder, lambda: self.loop, fixer, background, renderer)

    @cached_property
    def mcp(self) -> McpServers:
        from aish.tools.mcp.servers import McpServers

        servers = McpServers(self.assistant.models.settings, self.renderer.notice)
        self._closers.append(servers.close)
        return servers

    @cached_property
    def loop(self) -> Loop:
        from aish.assistant.loop import Loop
        from aish.tools.files import Files
        from aish.tools.registry import Registry

        assistant, gate, plugins, renderer = self.assistant, self.gate, self.plugins, self.renderer
        background, persona, host, masker = assistant.background, assistant.models.persona, self.host, self.masker
        files = Files(gate, host, self.facts, masker)
        return Loop(
            assistant.conversation,
            assistant.builder,
            assistant.responder,
            assistant.fixer,
            Registry(gate, files, background, plugins, lambda: self.mcp, persona, host, masker, renderer),
            background,
            plugins,
            self.facts,
            renderer,
            self.settings.max_turns,
            has_prompt=self.choices.shell_id is not None,
        )

    def _undo_command(self, say: Say) -> UndoCommand:
        from aish.undo.command import UndoCommand

        if self.host.name:
            raise AishError(f"undo is off on {self.host.name}", "it works only on this machine")
        if self.undo is None:
            raise AishError("a private shell keeps nothing for undo", "start aish without --private to have it")
        return UndoCommand(self.undo, self.consent, self.signed_audit(), say, self.renderer.notice)

    def meta_commands(self, launch: Launch) -> MetaCommands:
        from aish.repl.meta import MetaCommands

        return MetaCommands(
            conversation=self.assistant.conversation,
            models=self.assistant.models,
            activity=self.activity,
            builder=self.assistant.builder,
            responder=self.assistant.responder,
            loop=self.loop,
            registry=self.loop.registry,
            background=self.assistant.background,
            gate=self.gate,
            undo_command=self._undo_command,
            added=self.plugins.added.commands,
            host=self.host,
            renderer=self.renderer,
            launch=launch,
        )


def build_shell(bash: LiveBash, launch: Launch, settings: Settings, choices: Choices) -> tuple[AssistantApp, Repl]:
    from aish.editor.completion import Completer
    from aish.editor.consent import KeyConsent
    from aish.editor.line import LineEditor
    from aish.executor.front_host import front_host
    from aish.repl.assistant_runner import AssistantRunner
    from aish.repl.error_log import ErrorLog
    from aish.repl.history import ShellHistory
    from aish.repl.loop import Repl
    from aish.repl.routing import Routing
    from aish.store.history import HistoryFile

    colour = not settings.environ.get("NO_COLOR")
    renderer = Renderer(bash.terminal.text, bash.terminal.text, colour)
    consent = KeyConsent(bash.terminal, bash.keyboard, renderer)
    app = AssistantApp(settings, choices, renderer, consent)
    errors = ErrorLog(None if choices.private else settings.state_dir / "errors.jsonl", app.masker.mask, renderer)
    history_file = HistoryFile(settings.state_dir / "history.jsonl", app.masker.mask)
    history = ShellHistory(bash, history_file, renderer.error, private=choices.private)
    host = app.host = front_host(bash, history.run_accepted, app.cache_dir)
    routing = Routing(host, history.index, errors.log)
    runner = AssistantRunner(bash, host, renderer, lambda: app.assistant, lambda: app.meta_commands(launch))
    editor = LineEditor(bash, routing, history.index, Completer(bash, host, runner.meta_choices), colour=colour)
    consent.readline, editor.before_recall = routing.readline, history.follow_bash
    routing.on_learning = editor.reconsider
    editor.on_prose = partial(runner.warm, lambda: editor.destination() == "model")
    return app, Repl(
        bash, host, editor, routing, history, runner, consent, renderer, app.activity, app.masker, errors, settings
    )
