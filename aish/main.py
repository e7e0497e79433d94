"""Arguments in, a mode out."""

import os
import sys

from aish.errors import INTERRUPTED, AishError
from aish.executor.startup import Launch

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: list[str], launch: Launch, *, is_terminal: bool) -> int:
    if is_terminal and not arguments:  # the usual start, which has no time for argparse
        from aish.boot import run_shell

        return run_shell(launch, arguments)

    import gc
    import importlib
    import signal

    from aish.options import parse_options

    options = parse_options(arguments)
    options.launch, options.arguments = launch, arguments
    try:
        # Imports make no garbage, and looking for it there costs a one-off question a tenth of its time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        status: int = importlib.import_module(f"aish.modes.{options.mode}").main(options)
        sys.stdout.flush()
        gc.freeze()  # or Python would look through all of them as it exits
    except AishError as error:
        from aish.renderer import visible

        print(f"aish: {visible(str(error))}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    return status
