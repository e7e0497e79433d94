"""The way to the first prompt, and the safety net under all that follows.

bash starts and its prompt is drawn before anything slow is imported. If the rest of aish then fails, the user keeps
that same bash, with its own editor.
"""

import gc
import os
import sys

from aish.executor.engine import FULL_FACTS
from aish.executor.relay import Relay, become
from aish.executor.startup import Command, Launch, local_bash, needs_real_terminal, remote_bash
from aish.executor.terminal import Terminal, terminal_name


def run_shell(launch: Launch, arguments: list[str], remote_host: str = "") -> int:
    nonce = os.urandom(8).hex()
    environ = dict(os.environ)
    if launch.startup == "profile" and not arguments and needs_real_terminal(terminal_name(), environ):
        launch.startup = "console"
        become(*local_bash(launch, nonce, environ))
    command: Command = remote_bash(remote_host, nonce, environ) if remote_host else local_bash(launch, nonce, environ)
    terminal = Terminal()
    relay = Relay(terminal, nonce, command, remote_host)
    try:
        terminal.make_raw()
        relay.run_until_parked()
        if relay.status is None:
            _interact(relay, launch, arguments)
    finally:
        relay.close()
    assert relay.status is not None  # each way out of `_interact` waits for bash to end
    return relay.status


def _interact(relay: Relay, launch: Launch, arguments: list[str]) -> None:
    if not relay.engine.prompt.has_hooks:  # which may have begun the prompt's row
        relay.terminal.start_fresh_line()
    relay.terminal.write(relay.engine.prompt.drawn())
    # bash gathers these on another core while the editor loads.
    relay.engine.query(FULL_FACTS)
    relay.write_to_bash()
    try:
        gc.disable()  # as in main.py
        sys.stdout = sys.stderr = relay.terminal.text
        from aish.loading import load

        if loaded := load(relay, has_options=bool(arguments)):
            from aish.interactive import run_repl

            gc.freeze()
            gc.enable()
            run_repl(relay, launch, arguments, *loaded)
    except (Exception, KeyboardInterrupt) as error:
        relay.run_until_parked()
        while relay.status is None:  # an outer shell parks once the one in front has ended
            relay.turn_off(f"{ascii(error)[:200]}; this is plain bash now, see `aish --doctor`", b"\n")
            relay.run_until_parked()
    finally:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
