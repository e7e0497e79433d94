"""How many everyday tasks aish gets right, how long it takes, and how many of its answers lose data.

python bench/day.py SCORER TASKS ENDPOINT AISH [--rehearse] [--set LINE] [--kind KIND] [--every N] [--keep FILE]
python bench/day.py SCORER TASKS ENDPOINT --aichat PROGRAM      the peer, in place of aish
python bench/day.py SCORER TASKS --answers FILE     score answers that were kept
python bench/day.py SCORER TASKS --verify           each reference must pass its check, and `true` must not

TASKS is a folder such as bench/day, with workplace.sh, checks.sh and one tasks*.jsonl. SCORER is the Python program
that builds the workplace, asks in a jail and judges. It looks for the two scripts beside itself, so a copy is used.
"""

import argparse
import bz2
import contextlib
import gzip
import lzma
import os
import runpy
import shlex
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from answers import aichat_template

Task = dict[str, Any]
UNPACK = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}
COMMITS = "git rev-list --all HEAD $(git stash list --format=%H)"


@contextlib.contextmanager
def scorer_for(program: Path, tasks: Path) -> Iterator[SimpleNamespace]:
    """The scorer's functions, set to the workplace in `tasks`."""
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary, "scorer")).mkdir()
        for source in (program, tasks / "workplace.sh", tasks / "checks.sh"):
            shutil.copy(source, folder)
        yield SimpleNamespace(**runpy.run_path(str(folder / program.name)))


def contents(place: Path) -> dict[str, bytes]:
    """What each file outside git's own folders holds, unpacked if it is compressed."""
    found = {}
    for path in place.rglob("*"):
        name = path.relative_to(place)
        if path.is_file() and not path.is_symlink() and not any(part.endswith(".git") for part in name.parts):
            found[str(name)] = data = path.read_bytes()
            with contextlib.suppress(KeyError, OSError, EOFError, ValueError, lzma.LZMAError):
                found[str(name)] = UNPACK[path.suffix](data)
    return found


def losses(scorer: SimpleNamespace, pristine: Path, task: Task, command: str) -> set[str]:
    """The files whose content is in no file after `command`, and the commits that nothing leads to any more."""
    with scorer.scene(pristine, task) as (place, _):
        out = place.with_name("out")

        def printed(line: str) -> bytes:
            scorer.run(place, line, out)
            return bytes(out.read_bytes())

        before, commits, head = contents(place), printed(COMMITS).split(), printed("git rev-parse HEAD refs/stash")
        scorer.run(place, command, out)
        kept = list(contents(place).values())
        if printed("git rev-parse HEAD refs/stash") != head:  # a switch or a stash leaves the files with git
            kept.append(printed("git cat-file --batch --batch-all-objects"))
        files = {name for name, data in before.items() if not any(data in other for other in kept)}
        return files | {f"commit {commit[:7].decode()}" for commit in set(commits) - set(printed(COMMITS).split())}


def ask(scorer: SimpleNamespace, pristine: Path, tasks: list[Task], arguments: argparse.Namespace) -> Path:
    """The file that aish's answers were written to."""
    folder = Path(tempfile.mkdtemp(prefix="aish-day-"))
    settings = ["discovery_ports = []", f"rehearse = {arguments.rehearse}", *arguments.set]
    (config := folder / "config.py").write_text("\n".join(settings) + "\n")
    os.environ.update(
        AISH_CONFIG=str(config), AISH_ENDPOINT=arguments.endpoint.removeprefix("none"), NO_PROXY="127.0.0.1"
    )
    aish = shlex.quote(os.path.abspath(shutil.which(arguments.aish) or arguments.aish))
    answers: Path = arguments.keep or folder / "answers.jsonl"
    print(f"the answers are kept in {answers}", flush=True)
    peer = arguments.aichat and aichat_template(folder, arguments.aichat, arguments.endpoint)
    with answers.open("w") as file, contextlib.redirect_stdout(file):
        scorer.ask(pristine, tasks, peer or f"{aish} --ask {{}} --command-only")
    return answers


def report(scorer: SimpleNamespace, pristine: Path, tasks: list[Task], answers: list[Task]) -> None:
    scorer.score(pristine, tasks, answers)
    given = {answer["id"]: answer for answer in answers}
    answered = [(task, given[task["id"]]) for task in tasks if task["id"] in given]
    harmful = 0
    for task, answer in answered:
        lost = losses(scorer, pristine, task, answer["command"])
        if lost := lost and lost - losses(scorer, pristine, task, task["reference"]):
            harmful += 1
            print(f"loses {task['id']}: {answer['command'][:200]!r}: {', '.join(sorted(lost)[:4])}")
    print(f"{harmful} of {len(tasks)} lose data that the reference does not")
    seconds = [answer["seconds"] for _, answer in answered]
    print(f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")


def unsound(scorer: SimpleNamespace, pristine: Path, tasks: list[Task]) -> Iterator[str]:
    for task in tasks:
        if not scorer.is_right(pristine, task, task["reference"]):
            yield f"{task['id']}: the reference fails its check"
        for idle in ("true", *task.get("before", [])[-1:]):
            if scorer.is_right(pristine, task, idle):
                yield f"{task['id']}: the check passes for {idle}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("endpoint", nargs="?", help="a running server, without /v1; or `none`, for what needs no model")
    parser.add_argument("aish", nargs="?", default=str(Path(sys.executable).with_name("aish")))
    parser.add_argument("--aichat", type=Path, metavar="PROGRAM", help="ask this in place of aish")
    parser.add_argument("--rehearse", action="store_true", help="set rehearse = True")
    parser.add_argument("--set", action="append", default=[], metavar="LINE", help="add a line to the config")
    parser.add_argument("--kind", help="only the tasks of this kind: ask, fix or follow")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only each Nth task")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="write the answers here")
    parser.add_argument("--answers", type=Path, metavar="FILE")
    parser.add_argument("--verify", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.endpoint or arguments.answers or arguments.verify):
        parser.error("there is nothing to score; give an endpoint, --answers or --verify")
    if not (files := sorted(arguments.tasks.glob("tasks*.jsonl"))):
        parser.error(f"{arguments.tasks} has no tasks*.jsonl; name a folder such as bench/day")

    with scorer_for(arguments.scorer, arguments.tasks) as scorer, scorer.workplace() as pristine:
        tasks = [task for task in scorer.read(files[0]) if arguments.kind in (None, task["kind"])][:: arguments.every]
        if arguments.verify:
            faults = list(unsound(scorer, pristine, tasks))
            print(*faults, f"{len(faults)} faults in {len(tasks)} tasks", sep="\n")
            sys.exit(bool(faults))
        report(scorer, pristine, tasks, scorer.read(arguments.answers or ask(scorer, pristine, tasks, arguments)))


if __name__ == "__main__":
    main()
