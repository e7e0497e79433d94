"""What aish costs at rest, for each key, over a long life, and with ten times as much of everything."""

import json
import random
import re
import time
from pathlib import Path
from statistics import median, quantiles
from subprocess import PIPE, Popen

from bench.speed.peers import interleaved, timed
from bench.speed.shells import EDITOR_IS_READY, Home, Running
from tests.scripted import ScriptedServer

_TYPED = ("git commit -m 'mend the parser' && make test", "why is the build in this folder so slow today")


def home_with_history(count):
    home, chance = Home(), random.Random(1)
    programs = ("git commit -m", "make", "cd", "grep -rn", "docker run", "ssh")
    records = []
    for number in range(count):
        line = f"{chance.choice(programs)} {chance.getrandbits(64):x}"
        records.append({"v": 1, "id": f"{number:x}", "ts": "", "line": line, "cwd": f"/p/{number % 50}", "to": "bash"})
        records.append({"v": 1, "id": f"{number:x}", "status": number % 7 == 0, "duration": 0.1})
    home.write(".local/state/aish/history.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    return home


def ready(program, home):
    shell = Running(program, home)
    shell.wait_for_prompt()
    shell.wait_for(EDITOR_IS_READY)
    return shell


def key_times(shell, rounds):
    seconds = []
    for line in _TYPED * rounds:
        for key in line.encode():
            shell.settle(0.03)
            started = time.perf_counter()
            shell.send(bytes([key]))
            seconds.append(shell.wait_for_output() - started)  # a drawing is one write
        shell.send(b"\x15")
    return seconds


def keys(shells):
    with ready(shells["aish"], home_with_history(100_000)) as shell:
        seconds = key_times(shell, 6)
    print(f"key to screen, 100,000 entries: median {median(seconds) * 1000:.1f} ms, ", end="")
    print(f"99th percentile {quantiles(seconds, n=100)[98] * 1000:.1f} ms (target 20)", flush=True)


def idle(shells):
    for count in (100, 100_000):
        with ready(shells["aish"], home_with_history(count)) as shell:
            shell.run(b"true")
            shell.settle(3)
            before = shell.status("voluntary_ctxt_switches")
            shell.settle(5)
            wake_ups = shell.status("voluntary_ctxt_switches") - before
            print(
                f"idle, {count:,} entries: {wake_ups} wake-ups in 5 s, {shell.status('VmRSS') / 1024:.1f} MB resident"
            )


def long_life(shells):
    with ready(shells["aish"], Home()) as shell:
        sizes = []
        for lines in (
            [b"true %d" % number for number in range(1000)],
            [b"true %d" % number for number in range(1000, 11_000)],
            [b"head -c 1000000000 /dev/zero"],
        ):
            for line in lines:
                shell.run(line)
            sizes.append(shell.status("VmRSS") / 1024)
    print("resident: {:.1f} MB, after 10,000 more commands {:.1f}, after 1 GB of output {:.1f}".format(*sizes))


def long_pipe(shells):
    def peak_so_far(_request):
        """The server's reply: by the time that it is asked, all of the input has been read and cut."""
        return re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{asking.pid}/status").read_text())[1]

    with ScriptedServer(peak_so_far) as server:
        home = Home(AISH_ENDPOINT=server.url)
        command = [shells["aish"], "--ask", "what is this"]
        for megabytes in (1, 100, 1000):
            started = time.perf_counter()
            with Popen(f"yes 'GET /index.html 200' | head -c {megabytes}000000", shell=True, stdout=PIPE) as log:
                asking = Popen(command, env=home.environ, cwd=home.path, stdin=log.stdout, stdout=PIPE, stderr=PIPE)
                peak = int(asking.communicate()[0]) / 1024
            seconds = time.perf_counter() - started
            print(f"{megabytes:,} MB piped to --ask: {seconds:.1f} s, at most {peak:.1f} MB resident", flush=True)


def tenfold(shells):
    aish = shells["aish"]

    def with_history(count):
        home = home_with_history(count)

        def measure():
            with ready(aish, home) as shell:
                shell.run(b"true")
                return time.perf_counter() - shell.started + sum(key_times(shell, 1))

        return measure

    def with_programs(count):
        home = Home()
        for number in range(count):
            home.write(f"bin/program{number}", "")
            (home.path / f"bin/program{number}").chmod(0o755)
        home.environ["PATH"] = f"{home.path}/bin"

        def measure():
            with ready(aish, home) as shell:
                return shell.run(b"true") + shell.run(b"progam1")

        return measure

    def with_paste(size):
        def measure():
            with ready(aish, Home()) as shell:
                return shell.run(b"\x1b[200~true " + b"word " * (size // 5) + b"\x1b[201~")

        return measure

    def with_messages(count):
        def measure():
            home = Home(AISH_ENDPOINT=server.url)
            turn = [{"v": 1, "ts": "", "role": role, "content": "some words " * 10} for role in ("user", "assistant")]
            lines = "".join(json.dumps(message) + "\n" for message in turn) * (count // 2)
            home.write(".local/state/aish/sessions/20260101-000000-aaaaaa.jsonl", lines)
            return timed(home, aish, "--continue", "--ask", "why is that")

        return measure

    with ScriptedServer("Because.") as server:
        for title, make, usual in (
            ("history entries (start, a command, two typed lines)", with_history, 10_000),
            ("programs on PATH (first command, a typo)", with_programs, 3_000),
            ("bytes pasted and run", with_paste, 10_000),
            ("messages in the conversation (--continue --ask)", with_messages, 30),
        ):
            small, large = interleaved(3, {"usual": make(usual), "tenfold": make(usual * 10)}).values()
            print(f"{usual:,} {title}: {small * 1000:.0f} ms; ten times as many: {large / small:.1f}x", flush=True)
