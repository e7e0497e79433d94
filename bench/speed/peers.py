"""What can be compared with other shells, or with the least that Python needs."""

import subprocess
import time
from pathlib import Path
from statistics import median

from bench.speed.shells import Home, Running
from tests.scripted import ScriptedServer


def interleaved(rounds, measures):
    """The median of each measure, after one round that only fills caches."""
    results = [{name: measure() for name, measure in measures.items()} for _ in range(rounds + 1)][1:]
    return {name: median(result[name] for result in results) for name in measures}


def timed(home, *command):
    started = time.perf_counter()
    subprocess.run(command, env=home.environ, cwd=home.path, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - started


def row(title, seconds, baseline, target):
    cells = "  ".join(f"{name} {value * 1000:.1f} ms ({value / baseline:.2f}x)" for name, value in seconds.items())
    aim = f"target {target}x of" if target else "against"
    print(f"{title}, {aim} {baseline * 1000:.1f} ms\n    {cells}", flush=True)


def each(shells, measure):
    return {name: lambda program=program: measure(program) for name, program in shells.items()}


def python_of(shells):
    return Path(shells["aish"]).with_name("python")


def one_command(shells):
    home = Home()
    seconds = interleaved(40, each(shells, lambda program: timed(home, program, "-c", "true")))
    row("-c true", seconds, seconds["bash"], 2.5)


def start_up(shells):
    home = Home()

    def first_prompt(program):
        with Running(program, home) as shell:
            return shell.wait_for_prompt() - shell.started

    def first_output(program):
        with Running(program, home) as shell:
            shell.wait_for_prompt()
            shell.send(b"/usr/bin/printf 'out%s' put\r")
            return shell.wait_for(b"output") - shell.started

    def first_key(program):
        """The editor is needed for all but a whole command."""
        with Running(program, home) as shell:
            shell.wait_for_prompt()
            shell.send(b"half")
            return shell.wait_for(b"half") - shell.started

    python = {"python -I -S": lambda: timed(home, python_of(shells), "-I", "-S", "-c", "pass")}
    for title, measure, target in (
        ("first prompt drawn", first_prompt, 1.0),
        ("first command's output", first_output, 3),
        ("first key shown", first_key, None),
    ):
        seconds = interleaved(15, each(shells, measure) | python)
        row(title, seconds, seconds["fish"], target)


def commands(shells):
    home = Home()
    running = {name: Running(program, home) for name, program in shells.items()}
    for shell in running.values():
        shell.wait_for_prompt()
        shell.settle(1)

    def in_a_row(shell):
        return median(shell.run(b"/bin/true") for _ in range(30))

    seconds = interleaved(7, each(running, in_a_row))
    row("one command after another", seconds, seconds["fish"], 1.2)
    seconds = interleaved(5, each(running, lambda shell: shell.run(b"seq 1000000")))
    row("a million lines of output", seconds, seconds["bash"], 1.3)
    for shell in running.values():
        shell.__exit__()


def one_question(shells):
    with ScriptedServer("It lists files.") as prose, ScriptedServer("CMD: ls -l") as command:
        homes = Home(AISH_ENDPOINT=prose.url), Home(AISH_ENDPOINT=command.url)
        measures = {
            "prose": lambda: timed(homes[0], shells["aish"], "--ask", "what does ls do"),
            "a checked command": lambda: timed(homes[1], shells["aish"], "--ask", "list files", "--command-only"),
            "python": lambda: timed(homes[0], python_of(shells), "-I", "-c", "import httpx"),
        }
        seconds = interleaved(15, measures)
    row("--ask against `import httpx`", seconds, seconds.pop("python"), 1.5)
