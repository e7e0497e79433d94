"""The life of the shell, from its first prompt on the screen to the end of its bash."""

import asyncio
import os
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from aish.app import Choices, build_shell, choices_in
from aish.editor.highlight import load_syntax
from aish.editor.prompt import measure
from aish.editor.screen import ERASE_DOWN
from aish.errors import AishError
from aish.executor.early import EarlyCommand
from aish.executor.live import LiveBash
from aish.executor.relay import Relay
from aish.executor.snapshot import Snapshot
from aish.executor.startup import Launch
from aish.repl.loop import Repl
from aish.settings import Settings
from aish.store.jsonl import make_private_folder
from aish.store.sessions import new_id

if TYPE_CHECKING:
    from aish.assistant.assistant import Assistant

_WELCOME = "Type commands, or ask in words. :help tells more, and :setup installs a local model."
_COLOURS_AFTER_SECONDS = 0.25  # a command that was typed ahead goes first


def run_repl(
    relay: Relay, launch: Launch, arguments: list[str], snapshot: Snapshot, settings: Settings, early: EarlyCommand
) -> None:
    """Returns when bash has ended."""
    choices, terminal = _read_choices(arguments)._replace(bash_pid=relay.pid), relay.terminal
    if not early.line:
        rows = measure(os.fsdecode(relay.engine.prompt.drawn()), terminal.size()[1]).rows
        terminal.write(b"\r" + b"\x1b[A" * rows + ERASE_DOWN.encode())  # the editor draws the prompt again
    asyncio.run(_serve(relay, launch, choices, settings, snapshot, early))


def _read_choices(arguments: list[str]) -> Choices:
    choices = Choices()
    if arguments:
        from aish.options import parse_options

        choices = choices_in(parse_options(arguments))
    return choices._replace(shell_id=new_id(private=choices.private))


async def _serve(
    relay: Relay, launch: Launch, choices: Choices, settings: Settings, snapshot: Snapshot, early: EarlyCommand
) -> None:
    bash = LiveBash(relay, launch.launcher, early)
    app, repl = build_shell(bash, launch, settings, choices)
    agent, model = choices.agent or settings.default_agent, choices.model or settings.default_model
    audit = app.audit.having(agent=agent, model=model, host=choices.remote or None)
    asyncio.get_running_loop().set_exception_handler(partial(_on_stray_error, repl))
    audit.record("shell_start", cwd=bash.prompt.cwd)
    with bash.attached():
        running = asyncio.create_task(_run(repl, choices, snapshot))
        await asyncio.wait([running, asyncio.create_task(bash.ended.wait())], return_when=asyncio.FIRST_COMPLETED)
        running.cancel()
        await asyncio.wait([running])
    audit.record("shell_end", cwd=bash.prompt.cwd, status=relay.status)
    await app.close()
    if not running.cancelled() and (error := running.exception()):
        repl.errors.log(error)
        raise error


async def _run(repl: Repl, choices: Choices, snapshot: Snapshot) -> None:
    if repl.settings.warning:
        repl.renderer.error(repl.settings.warning)
    # A command that is running already has the screen, so then the welcome waits for the next start.
    if not (choices.private or repl.bash.early) and _is_first_start(repl.settings):
        repl.renderer.notice(_WELCOME)
    await repl.host.adopt(snapshot)
    await repl.runner.update_ask(choices.shell_id, choices.model, choices.agent, choices.private)
    if choices.resume:
        try:
            await repl.runner.turn(partial(_resume, choices.resume))
        except AishError as error:  # the shell goes on, with a new conversation
            repl.errors.report(error)
    loop = asyncio.get_running_loop()
    loop.call_later(_COLOURS_AFTER_SECONDS, loop.run_in_executor, None, load_syntax)
    loading = asyncio.create_task(repl.history.load(with_bash_history=not choices.remote))
    try:
        await repl.run()
    finally:
        loading.cancel()


def _is_first_start(settings: Settings) -> bool:
    """Where that cannot be remembered, it never is."""
    try:
        make_private_folder(settings.state_dir)
        (settings.state_dir / "welcomed").touch(0o600, exist_ok=False)
    except OSError:
        return False
    return True


async def _resume(name: str | Literal[True], assistant: "Assistant") -> None:
    assistant.conversation.resume(name)


def _on_stray_error(repl: Repl, _loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    if isinstance(error := context.get("exception"), Exception):
        repl.errors.log(error)
