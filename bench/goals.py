"""How many small goals a real model reaches through `aish --do`.

    python -m bench.goals LLAMA_SERVER MODEL.gguf [--native] [--only NAME ...]

--native serves the model with tool-calls.jinja, which gives Granite 3 native tool calls.

The model's commands run unreviewed, so the server, aish and the files are all inside a bubblewrap jail, which has no
network and can write only to its own /tmp.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from aish.setup.install import SPECULATION
from bench.goal_sets import ALL_GOALS, Goal

_PORT = 8080  # of the jail's own loopback
_CHECKOUT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("server", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", nargs="+", choices=[goal.name for goal in ALL_GOALS])
    parser.add_argument("--native", action="store_true")
    parser.add_argument("--jailed", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    server, model = options.server.resolve(), options.model.resolve()
    if not options.jailed:
        only = ["--only", *options.only] if options.only else []
        flags = ["--jailed", *["--native"] * options.native]
        again = [sys.executable, "-m", "bench.goals", str(server), str(model), *only, *flags]
        os.execvp("bwrap", [*jail(server.parent.parent, model), *again])
    serve = [server, "-m", model, "-t", "1", "-c", "4096", "-np", "1", "--port", str(_PORT)]
    serve += [str(word) for option in SPECULATION.items() for word in option]
    serve += ["--chat-template-file", Path(__file__).with_name("tool-calls.jinja")] * options.native
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            reached = [attempt(goal) for goal in ALL_GOALS if not options.only or goal.name in options.only]
        finally:
            process.kill()
    print(f"{sum(reached)} of {len(reached)} goals reached, with the model saying so")


def jail(*needed: Path) -> list[str]:
    system = (
        "/usr",
        "/bin",
        "/lib",
        "/lib64",
        "/etc",
        sys.base_prefix,
        sys.prefix,
        _CHECKOUT,
    )
    binds = [word for path in (*system, *needed) for word in ("--ro-bind-try", str(path), str(path))]
    isolation = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"]
    return [
        "bwrap",
        *isolation,
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "--tmpfs",
        "/tmp",
        *binds,
        "--chdir",
        str(_CHECKOUT),
    ]


def attempt(goal: Goal) -> bool:
    home = Path("/tmp", goal.name)
    (home / "work").mkdir(parents=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    (home / "config.py").write_text("max_turns = 10\nmax_tokens = 300\nstep_seconds = 10\nretries = 6\n")
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(home),
        "AISH_CONFIG": str(home / "config.py"),
        "AISH_ENDPOINT": f"http://127.0.0.1:{_PORT}",
    }

    def run(*arguments: str) -> int:
        folder, nothing = home / "work", subprocess.DEVNULL
        return subprocess.call(arguments, cwd=folder, env=environment, stdin=nothing, stderr=subprocess.STDOUT)

    run("bash", "-c", goal.setup)
    print(f"$ aish --allow destroy --do {goal.text!r}", flush=True)
    started = time.monotonic()
    status = run(str(Path(sys.executable).with_name("aish")), "--allow", "destroy", "--do", goal.text)
    is_reached = run("bash", "-c", goal.check) == 0
    verdict = "reached" if is_reached else "not reached"
    print(f"== {goal.name}: {verdict}, status {status}, {time.monotonic() - started:.0f} s\n", flush=True)
    return is_reached and status == 0


if __name__ == "__main__":
    main()
