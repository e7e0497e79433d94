"""`aish --route`: where each line of stdin would go."""

import argparse
import asyncio
import json
import os
import sys
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

from aish.errors import AishError
from aish.executor.batch import BatchHost
from aish.ports import Facts
from aish.programs.manual import read_page
from aish.router.route import Evidence, route


def main(options: argparse.Namespace) -> int:
    evidence = evidence_here(read_facts(options.commands))
    for line in sys.stdin.buffer:
        decision = route(line.decode("utf-8-sig", errors="replace").rstrip("\r\n"), evidence)
        print(json.dumps({"to": decision.to, "reason": decision.reason}), flush=True)
    return 0


def evidence_here(facts: Facts) -> Evidence:
    """With this folder's files and this machine's manual."""

    @cache
    def subcommands(program: str) -> Collection[str]:
        return read_page(asyncio.run(BatchHost().manual(program)) or "").subcommands

    return Evidence(facts, lambda word: os.path.lexists(os.path.expanduser(word)), subcommands)


def read_facts(names_file: str | None) -> Facts:
    """Those of a new bash. With a file, its names and the builtins are the only commands."""
    facts = asyncio.run(BatchHost().facts())
    if names_file is None:
        return facts
    try:
        names = Path(names_file).read_text(encoding="utf-8-sig").split()
    except OSError as error:
        raise AishError(f"cannot read {names_file}: {error.strerror}", "give a file with one name a line") from error
    except UnicodeDecodeError as error:
        raise AishError(f"{names_file} is not UTF-8 text", "save it as UTF-8, with one name a line") from error
    return replace(facts, programs=frozenset(names), functions={})
