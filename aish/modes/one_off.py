"""What --ask, --do and --run have in common."""

import argparse
import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from aish.app import App, AssistantApp, choices_in, read_settings
from aish.editor.consent import terminal_consent
from aish.errors import UsageError
from aish.executor.batch import BatchHost
from aish.executor.processes import handling
from aish.ports import Outcome
from aish.renderer import Renderer


class _StepHost(BatchHost):
    """A step's output is followed by more of aish's, which needs a line of its own."""

    async def run(self, command: str, *, remember: bool = True, job_fifo: str = "", may_page: bool = True) -> Outcome:
        outcome = await super().run(command, remember=remember, job_fifo=job_fifo, may_page=may_page)
        if outcome.output and not outcome.output.endswith(b"\n"):
            print(flush=True)
        return outcome


def require(text: str, what: str) -> str:
    if not text.strip():
        raise UsageError(f"{what} is empty", "give it in quotes after the option")
    return text


@contextmanager
def open_app(options: argparse.Namespace, renderer: Renderer) -> Iterator[AssistantApp]:
    """For --ask and --do."""
    settings = read_settings(renderer)
    with terminal_consent() as consent:
        app = AssistantApp(settings, choices_in(options), renderer, consent)
        host = _StepHost(settings.step_seconds)
        app.host, host.cache_dir = host, app.cache_dir
        if options.in_shell:
            app.assistant.conversation.open(options.in_shell)
        if resume := app.choices.resume:
            is_for_a_person = sys.stdout.isatty() and not (options.json or options.command_only)
            app.assistant.conversation.resume(resume, replay=is_for_a_person)
        yield app


def run_to_end(app: App, work: Callable[[], Awaitable[int]]) -> int:
    """A signal to end is taken like Ctrl-C, so that no background task or MCP server is left behind."""
    received: list[int] = []

    async def work_and_close() -> int:
        loop, working = asyncio.get_running_loop(), asyncio.current_task()
        assert working is not None

        def end(number: int) -> None:
            received.append(number)
            loop.call_soon_threadsafe(working.cancel)

        try:
            with handling((signal.SIGTERM, signal.SIGHUP), end):
                return await work()
        finally:
            await app.close()

    try:
        return asyncio.run(work_and_close())
    except asyncio.CancelledError:
        return 128 + received[0]
