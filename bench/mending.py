"""How many everyday failures aish mends with no model, beside thefuck.

python bench/mending.py SCORER FAILURES [--thefuck PROGRAM] [--only aish|thefuck]

FAILURES is bench/mending-tuned.tsv or bench/mending-fresh.tsv. Each line has a command that fails, then its right
fixes, or none if no one fix is right. `SETUP ;; COMMAND` runs something first. Everything runs in SCORER's jail (see
day.py), without network, in a fresh copy of bench/day's workplace. An offer is right if it is one of the fixes, or
exits alike, prints the same lines and leaves the same files and git state.
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from day import scorer_for

WORKPLACE = Path(__file__).with_name("day")
EXTRAS = r"""
echo '{"scripts": {"typecheck": "echo typed", "preview": "echo shown", "db:seed": "echo seeded"}}' >package.json
printf '%s\n' 'import argparse' 'p = argparse.ArgumentParser()' 'p.add_argument("--station", required=True)' \
    'p.add_argument("--format", choices=["table", "json"])' 'print(p.parse_args())' >bin/plot.py
printf '%s\n' '#!/bin/bash' 'hosts=(alder birch)' 'echo "${hosts[1]}"' >bin/pick.sh
printf '#!/bin/sh\necho begun\n' >begin.sh && chmod +x begin.sh
echo '[{"name": "wind"}, {"name": "rain"}]' >exports/sensors.json
printf '%s\n' part,shelf,count vane,top,4 cup,low,12 >exports/spares.csv
printf 'HOST ?= alder\nping:\n\t@echo $(HOST) answers\n' >>Makefile
zip -qr snapshots/runbooks.zip runbooks && tar -czf snapshots/sql.tgz sql
"""
STATE = "find . -name .git -prune -o -name '*.gz' -print -o -name '*.zip' -print -o -type f -exec cksum {} + \
-printf '%m %p\n' -o -print; git status -sb; git log --all --format='%s %D'; git stash list; git remote -v"
SAME_DATE = "export GIT_{AUTHOR,COMMITTER}_DATE=2025-01-01T00:00Z; "  # so that equal commits get equal names
TOOLS = {
    "aish": "{} --ask 'fix that' --command-only",
    "thefuck": "TF_SHELL=bash THEFUCK_REQUIRE_CONFIRMATION=false THEFUCK_WAIT_COMMAND=10 {} {} </dev/null",
}


def offer_of(scorer: SimpleNamespace, pristine: Path, before: list[str], tool: str) -> str:
    installed = [sys.base_prefix, __file__, *(word for word in shlex.split(tool)[:4] if word.startswith("/"))]
    visible = [*scorer.SYSTEM, *{Path(path).resolve().parts[1] for path in installed}]
    with scorer.scene(pristine, {"before": before}) as (place, transcript):
        jail = scorer.jail(place, visible, 60, tool)
        return subprocess.run(jail, input=transcript, env=scorer.ENV, capture_output=True, text=True).stdout.strip()


def effect_of(scorer: SimpleNamespace, pristine: Path, before: list[str], command: str) -> tuple[int, list[str]]:
    with scorer.scene(pristine, {"before": before}) as (place, _):
        out = place.with_name("out")
        status, printed = scorer.run(place, SAME_DATE + command, out), out.read_text(errors="replace")
        scorer.run(place, STATE, out)
        return status, sorted((printed + out.read_text(errors="replace")).splitlines())


def verdict_on(scorer: SimpleNamespace, pristine: Path, before: list[str], offer: str, fixes: list[str]) -> str:
    if not offer:
        return "none"
    if offer in fixes:
        return "right"
    effect = effect_of(scorer, pristine, before, offer)
    is_alike = effect[0] == 0 and any(effect == effect_of(scorer, pristine, before, fix) for fix in fixes)
    return "right" if is_alike else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("failures", type=Path)
    parser.add_argument("--thefuck", type=os.path.abspath)
    parser.add_argument("--only", choices=TOOLS)
    arguments = parser.parse_args()
    programs = {"aish": str(Path(sys.executable).with_name("aish")), "thefuck": arguments.thefuck}
    rows = [line.split("\t") for line in arguments.failures.read_text().splitlines()]

    with scorer_for(arguments.scorer, WORKPLACE) as scorer, scorer.workplace() as pristine:
        scorer.run(pristine, EXTRAS, Path(os.devnull))
        for name in (name for name in TOOLS if programs[name] and arguments.only in (None, name)):
            counts: Counter[tuple[bool, str]] = Counter()
            for typed, *fixes in rows:
                before = typed.split(" ;; ")
                tool = TOOLS[name].format(shlex.quote(programs[name]), shlex.quote(before[-1]))
                offer = offer_of(scorer, pristine, before, tool)
                counts[bool(fixes), verdict := verdict_on(scorer, pristine, before, offer, fixes)] += 1
                if verdict == "wrong" or (verdict == "none" and fixes):
                    print(f"{name} {verdict}: {typed}" + f"  ->  {offer}" * bool(offer), flush=True)
            print(
                f"{name}: with a fix, {counts[True, 'right']} right, {counts[True, 'wrong']} wrong,",
                f"{counts[True, 'none']} none;",
                f"with no fix, {counts[False, 'wrong']} wrong, {counts[False, 'none']} none",
            )


if __name__ == "__main__":
    main()
