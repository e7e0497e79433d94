"""Mends what bash read otherwise than it was meant, and a script that it would not run."""

import re
from collections.abc import AsyncIterator, Iterator

from aish.context.project import read_text
from aish.mending.rows import rows_of
from aish.mending.suspect import Edit, Suspect, quote
from aish.syntax.quoting import QUOTED

_RUNNERS = {"sh": "bash", "py": "python3", "js": "node", "rb": "ruby", "pl": "perl"}
_LANGUAGES = {runner: suffix for suffix, runner in _RUNNERS.items()} | {"sh": "sh", "dash": "sh", "python": "py"}
_MAY_NOT = "Permission denied|Operation not permitted"


def mend_text(line: str, output: str | None) -> Iterator[Edit]:
    """Applies slips.txt."""
    reasons = []
    is_open = re.search(r"(?<!\\)['\"]", _blanked(line))  # where a quote was to end is a guess
    for slip in rows_of("slips.txt"):
        for found in reversed(list(re.finditer(slip.pattern, _blanked(line)))) if slip.said(output) is not None else ():
            pieces = re.split(r"\\(\d)", slip.cure)
            pieces[1::2] = [line[slice(*found.span(int(group)))] for group in pieces[1::2]]
            line = line[: found.start()] + "".join(pieces) + line[found.end() :]
            reasons.append(slip.reason)
    if reasons:
        yield Edit(line, "; ".join(dict.fromkeys(reasons)), "renamed" if is_open else "same")


def _blanked(line: str) -> str:
    return re.sub(rf"(\\.)|{QUOTED}", lambda found: found[1] or "\0" * len(found[0]), line, flags=re.DOTALL)


async def mend_runner(suspect: Suspect) -> AsyncIterator[Edit]:
    """A script that was given to the interpreter of another language."""
    program, arguments = suspect.invocation.program, suspect.launch.arguments
    if (
        program in _LANGUAGES
        and arguments
        and re.search(r"(?i)syntax ?error|not found|extension", suspect.output or "")
    ):
        start = await read_text(suspect.host, suspect.path(arguments[0].text), 100)
        named = re.match(r"#!\S*/(?:env )?(\w+)", start)
        runner = named[1] if named else _RUNNERS.get(arguments[0].text.rpartition(".")[2], "")
        if start and _LANGUAGES.get(runner, _LANGUAGES[program]) != _LANGUAGES[program]:
            yield suspect.respell(suspect.name, runner, f"it is a script for {runner}")


async def mend_first_line(suspect: Suspect) -> AsyncIterator[Edit]:
    """A script whose #! line names no program that is here."""
    name = suspect.name
    if "/" in name.text and re.search(r"bad interpreter|required file not found|env: .*No such", suspect.output or ""):
        first = (await read_text(suspect.host, suspect.path(name.text), 100)).partition("\n")[0]
        if not (named := re.fullmatch(r"#! ?\S*/(?:env )?(\w+)(\r?)", first)):
            return
        if named[2]:
            yield suspect.precede(f"sed -i 's/\\r$//' {name.source}", "its lines end as on Windows")
        elif runner := next(filter(suspect.facts.is_command, (named[1], f"{named[1]}3")), None):
            yield suspect.rewrite({name: f"{runner} {name.source}"}, f"there is no {first[2:].strip()}")


async def mend_permission(suspect: Suspect) -> AsyncIterator[Edit]:
    name, facts = suspect.name, suspect.facts
    if "/" in name.text and suspect.is_blamed(name.text, f"{re.escape(name.text)}: Permission denied"):
        start = await read_text(suspect.host, suspect.path(name.text), 4)
        if start.startswith(("#!", "\x7fELF")) and not name.text.startswith("/"):
            yield suspect.precede(f"chmod +x {quote(name.text, like=name)}", f"{name.text} is not executable")
        elif start and (runner := _RUNNERS.get(name.text.rpartition(".")[2])):
            yield suspect.rewrite({name: f"{runner} {name.source}"}, f"{name.text} does not say what runs it")
        elif start and not suspect.launch.arguments and re.match(rf"{re.escape(name.source)} *\|[^|]", suspect.line):
            yield suspect.rewrite({name: f"cat {name.source}"}, f"{name.text} is no program")
    elif "sudo" not in (*suspect.launch.callers, name.text) and name.text not in facts.builtins:
        # A program that walks a tree complains of what it finds there, and has done its work all the same.
        for word in suspect.invocation.operands:
            is_the_systems = re.match(r"/(etc|var|usr|opt|srv|root|boot)/", word.text)
            if is_the_systems and suspect.is_blamed(word.text, rf"{re.escape(word.text)}\W*: (?:{_MAY_NOT})"):
                yield suspect.rewrite({name: f"sudo {name.source}"}, f"{word.text} needs root")
