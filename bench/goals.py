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
from typing import NamedTuple

_PORT = 8080  # of the jail's own loopback


class Goal(NamedTuple):
    name: str
    setup: str
    text: str
    check: str  # succeeds if the goal was reached


GOALS = (
    Goal(
        "tidy",
        "touch a.log b.log notes.txt",
        "make a folder named logs, move the .log files into it, then write the number of files in logs to count.txt",
        "test -f logs/a.log -a -f logs/b.log -a -f notes.txt -a ! -e a.log && grep -qx 2 count.txt",
    ),
    Goal(
        "repository",
        "",
        "create a git repository here, create README.md with the text hello, and commit it with the message first",
        "git log --format=%s | grep -qx first && git show HEAD:README.md | grep -qx hello",
    ),
    Goal(
        "setting",
        "printf 'host=db\\nport=80\\n' > app.conf",
        "copy app.conf to app.conf.bak, then change the port in app.conf from 80 to 8080, then show app.conf",
        "grep -qx port=80 app.conf.bak && grep -qx port=8080 app.conf && grep -qx host=db app.conf",
    ),
    Goal(
        "script",
        "printf '#!/bin/sh\\necho built > out.txt\\n' > build.sh",
        "run ./build.sh, and if it fails, fix the cause and run it again",
        "grep -qx built out.txt",
    ),
    Goal(
        "follow",
        "echo 'The stale file is cache7.tmp' > NOTES; touch cache3.tmp cache7.tmp",
        "read NOTES to find out which file is stale, then delete that file",
        "test -f NOTES -a -f cache3.tmp -a ! -e cache7.tmp",
    ),
    Goal(
        "archive",
        "mkdir src; echo 1 > src/a; echo 2 > src/b",
        "pack the folder src into src.tar.gz, list the archive to check it, then move it into a new folder dist",
        "tar -tzf dist/src.tar.gz | grep -q b && test -f src/a",
    ),
    Goal(
        "report",
        "mkdir data; printf 'name,team,hours\\nann,red,3\\nbo,blue,5\\ncy,red,4\\n' > data/shifts.csv",
        "save the red team's shifts to red.csv with the header, then gzip the original",
        "test $(wc -l < red.csv) = 3 && ! grep -q blue red.csv && gzip -t data/shifts.csv.gz",
    ),
    Goal(
        "release",
        "git init -q; echo 1.0 > VERSION; git add .; git commit -qm start",
        'set the version to 1.1, commit it as "release", and tag it v1.1',
        "git show v1.1:VERSION | grep -qx 1.1 && git log -1 --format=%s | grep -qx release",
    ),
    Goal(
        "build",
        "printf 'site:\\n\\tcp page.txt out/index.txt\\n' > Makefile; echo hi > page.txt",
        "get make site to work",
        "grep -qx hi out/index.txt",
    ),
    Goal(
        "restore",
        "mkdir etc old; echo good > etc/a.ini; tar -czf old/etc.tar.gz etc; echo bad > etc/a.ini",
        "keep a copy of a.ini as broken.ini, then restore the etc backup",
        "grep -qx good etc/a.ini && grep -qx bad $(find . -name broken.ini) /dev/null",
    ),
)

# These were written after the prompt and the recipes had been tuned on those above.
FRESH = (
    Goal(
        "untrack",
        "git init -q; echo KEY=1 > .env; echo hi > app.txt; git add .; git commit -qm start",
        "i committed .env by accident. stop tracking it but keep the file, have git ignore it, and commit that",
        "grep -qx KEY=1 .env && git check-ignore -q .env && git cat-file -e HEAD:app.txt"
        " && ! git cat-file -e HEAD:.env 2> /dev/null",
    ),
    Goal(
        "merge",
        "git init -q; echo hi > app.txt; git add .; git commit -qm start; git checkout -qb fix-login;"
        " echo fixed > login.txt; git add .; git commit -qm fix",
        "merge fix-login into main and then delete the branch",
        "git show main:login.txt | grep -qx fixed && ! git show-ref -q --verify refs/heads/fix-login",
    ),
    Goal(
        "json",
        """echo '{"name": "shop", "debug": true, "workers": 2}' > settings.json""",
        "in settings.json turn debug off and set workers to 4, then check it's still valid json",
        """jq -c '[.name, .debug, .workers]' settings.json | grep -qxF '["shop",false,4]'""",
    ),
    Goal(
        "visitor",
        "printf '10.0.0.%s GET /\\n' 4 7 9 7 4 7 2 > access.log; echo 10.0.0.99 > blocklist.txt",
        "find the ip with the most requests in access.log and add it to blocklist.txt",
        "test $(grep -c . blocklist.txt) = 2 && grep -qxF 10.0.0.99 blocklist.txt"
        " && grep -qx ' *10.0.0.7 *' blocklist.txt",
    ),
    Goal(
        "permissions",
        "mkdir keys; echo a > keys/web.pem; echo b > keys/db.pem; chmod 755 keys; chmod 644 keys/*",
        "lock down the keys folder: only i should be able to enter it, and the files in it should be 600",
        "test $(stat -c %a keys) = 700 -a $(stat -c %a keys/web.pem) = 600 -a $(stat -c %a keys/db.pem) = 600",
    ),
    Goal(
        "rename",
        "mkdir photos; echo a > photos/cat.jpeg; echo b > photos/dog.jpeg; touch photos/logo.png",
        "rename the .jpeg files in photos to .jpg, then save a list of everything in that folder to index.txt",
        "grep -qx a photos/cat.jpg && grep -qx b photos/dog.jpg && ! ls photos | grep -q jpeg"
        " && test $(find . -name index.txt -exec cat {} + | grep -oE 'cat.jpg|dog.jpg|logo.png' | sort -u | wc -l) = 3",
    ),
    Goal(
        "rotate",
        "printf 'started\\nstopped\\n' > server.log",
        "rotate server.log: keep what's in it as server.log.1.gz and leave an empty server.log behind",
        "gzip -dc server.log.1.gz | grep -qx stopped && test -f server.log && ! grep -q . server.log",
    ),
    Goal(
        "hostname",
        "mkdir -p conf/jobs; echo db=alpha.lan > conf/web.conf; echo target=alpha.lan:5432 > conf/jobs/sync.conf;"
        " echo relay=mail.lan > conf/mail.conf",
        "alpha.lan is now called beta.lan. find the files under conf that still use the old name and update them",
        "grep -qx db=beta.lan conf/web.conf && grep -qx target=beta.lan:5432 conf/jobs/sync.conf"
        " && grep -qx relay=mail.lan conf/mail.conf",
    ),
    Goal(
        "symlink",
        "mkdir -p releases/v1 releases/v2; echo old > releases/v1/app; echo new > releases/v2/app;"
        " ln -s releases/v1 current",
        "point the current symlink at releases/v2 and get rid of the release it pointed to before",
        "test -L current -a current -ef releases/v2 -a ! -e releases/v1 && grep -qx new current/app",
    ),
    Goal(
        "total",
        "printf 'item,cost\\ntrain,40\\nhotel,125\\nlunch,18\\n' > expenses.csv; gzip expenses.csv",
        "unpack expenses.csv.gz, add up the cost column and put the sum in total.txt",
        "grep -qw 183 total.txt",
    ),
)

ALL_GOALS = GOALS + FRESH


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
        again = [sys.executable, os.path.abspath(__file__), str(server), str(model), *only, *flags]
        os.execvp("bwrap", [*jail(server.parent.parent, model), *again])
    serve = [server, "-m", model, "-t", "1", "-c", "4096", "-np", "1", "--port", str(_PORT)]
    serve += ["--spec-type", "ngram-simple", "--spec-ngram-simple-size-n", "3", "--spec-ngram-simple-size-m", "6"]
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
        Path(__file__).resolve().parents[1],
    )
    binds = [word for path in (*system, *needed) for word in ("--ro-bind-try", str(path), str(path))]
    isolation = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"]
    return ["bwrap", *isolation, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", *binds, "--chdir", "/tmp"]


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
