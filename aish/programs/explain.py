"""A command laid out stage by stage, with the meaning of each flag from the local manual. No model is asked."""

import textwrap
from collections.abc import Iterable

from aish.errors import AishError
from aish.ports import Facts, Host
from aish.programs.arguments import Option
from aish.programs.find import RUNNERS
from aish.programs.invocation import invocation_of
from aish.programs.launches import Launch, launches_in
from aish.programs.manual import Page, read_page
from aish.programs.notations import Row, label_of, notation_rows
from aish.programs.usage import Usage, read_usage, usage_by
from aish.syntax.values import Redirect, Scope

_JOINERS = {
    "|": "reads the output of the stage before",
    "|&": "reads the output and the errors of the stage before",
    "&&": "runs only if the stage before succeeded",
    "||": "runs only if the stage before failed",
    "&": "starts while the stage before runs in the background",
}
_STREAMS = {"": "the output", "1": "the output", "2": "the errors", "&": "the output and the errors"}
_UNDOCUMENTED = {True: "no manual page here", False: "not installed, and no manual page here"}
_LABEL_WIDTH = 24


async def explain(command: str, host: Host) -> str:
    if error := await host.syntax_error(command):
        raise AishError(f"bash cannot parse that: {error}", "give a complete command, in quotes")
    if not (launches := launches_in(command)):
        raise AishError("there is no command to explain", "give one, such as 'ls -l | wc -l'")
    facts = await host.facts()
    stages: list[str] = []
    seen: set[Scope] = set()
    for launch in launches:
        scopes = [scope for scope in launch.command.scopes if scope not in seen]
        seen.update(scopes)
        rows = [*filter(None, map(_scope_row, scopes)), *await _rows_of(launch, host, facts)]
        if launch.callers:
            stages.append(textwrap.indent(_laid_out(f"{launch.callers[-1]} runs: {_shown(launch)}", rows), "   "))
        else:
            number = sum(not stage.startswith(" ") for stage in stages) + 1
            stages.append(_laid_out(f"{number}. {_shown(launch)}", rows))
    return "\n".join(stages)


def _shown(launch: Launch) -> str:
    words = " ".join(word.source for word in launch.command.words)
    return words if words and launch.command.name not in ("[[", "((") else launch.command.source


def _laid_out(title: str, rows: list[Row]) -> str:
    width = max((len(label) for label, _ in rows if len(label) <= _LABEL_WIDTH), default=0)
    return "\n".join([title, *(f"   {label:{width}}  {meaning}" for label, meaning in rows)])


async def _rows_of(launch: Launch, host: Host, facts: Facts) -> list[Row]:
    command = launch.command
    rows = [(command.joiner, _JOINERS[command.joiner])] if command.joiner in _JOINERS and not launch.callers else []
    lasting = "for this command" if command.words else "in the shell"
    rows += [(f"{each.name}={each.value.source}", f"sets a variable {lasting}") for each in command.assignments]
    if name := command.name:
        rows += await _program_rows(name, launch, host, facts)
    return [*rows, *map(_redirect_row, command.redirects)]


async def _program_rows(name: str, launch: Launch, host: Host, facts: Facts) -> list[Row]:
    rows = [(name, f"your alias for: {facts.aliases[name]}")] if name in facts.aliases else []
    if name in facts.functions:
        return [*rows, (name, "a function of your shell")]
    words = launch.command.words
    # A page of this name may be about something else, as set(7) is about SQL.
    usages = [] if name in facts.builtins and name not in facts.programs else await read_usage(words, host)
    if not usages and name in facts.builtins:
        page = read_page(await host.manual("bash") or "").builtin(name)
        usages, rows = ([usage_by(page, words)], rows) if page else ([], [*rows, (name, "built into bash")])
    if usages:
        return rows + [row for usage in usages for row in _usage_rows(usage)]
    is_there = facts.is_command(name) or "/" in name
    rows = rows or [(name, "tests a condition" if name in ("[[", "((") else _UNDOCUMENTED[is_there])]
    return _merged(rows, notation_rows(invocation_of(words), Page("")))


def _usage_rows(usage: Usage) -> list[Row]:
    page, invocation = usage.page, usage.invocation
    rows = [(usage.topic, page.purpose), *(_flag_row(flag, page) for flag in usage.flags)]
    if word := usage.subcommand:
        # ip and its like take any start of a name.
        longer = (name for name in page.subcommands if name.startswith(word) and "OBJECT" in page.synopsis)
        meaning = page.subcommands.get(word) or page.headings.get(word) or page.subcommands.get(next(longer, ""))
        rows.append((word, meaning or ("a subcommand" if page.mentions(word) else "not in the manual page")))
    rows += [_flag_row(flag, page) for flag in usage.later_flags]
    return _merged(rows, notation_rows(invocation, page))


def _merged(rows: list[Row], notations: Iterable[Row]) -> list[Row]:
    """A notation takes the place of the row that has its label. One that has no such row follows the one before it."""
    rows, place = list(rows), 0
    for label, meaning in notations:
        later = (index for index, row in enumerate(rows) if row[0] == label and index >= place)
        if (index := next(later, None)) is not None:
            rows[index], place = (label, meaning or rows[index][1]), index + 1
        elif meaning:
            place = (place or len(rows)) + 1
            rows.insert(place - 1, (label, meaning))
    return rows


def _flag_row(flag: Option, page: Page) -> Row:
    if not page.knows(flag.name):
        return flag.name, "not in the manual page"
    entry = page.entries.get(flag.name)
    label = f"{flag.name} …" if flag.name in RUNNERS else label_of(flag)
    return label, entry.meaning if entry else "the manual page names it only in passing"


def _scope_row(scope: Scope) -> Row | None:
    match scope.kind:
        case "for" if scope.words:
            return f"for {scope.name}", f"runs once for each of: {' '.join(word.source for word in scope.words)}"
        case "for" | "while":
            return scope.kind, "starts a loop"
        case "substitution":
            return "$(…)", "its output becomes part of a later stage"
        case "subshell":
            return "(…)", "runs in a copy of the shell"
        case "if" | "case":
            return scope.kind, "decides what runs next"
        case "function":
            return f"{scope.name}()", "runs only when this function is called"
    return None


def _redirect_row(redirect: Redirect) -> Row:
    operator, target = redirect.operator, redirect.target.source
    if operator in ("<<", "<<-"):
        return operator, "reads the lines that follow"
    label = f"{redirect.descriptor}{operator}{'' if operator.endswith('&') else ' '}{target}"
    stream = _STREAMS.get("&" if operator.startswith("&") else redirect.descriptor, f"descriptor {redirect.descriptor}")
    if operator == "<<<":
        return label, "reads this text"
    if ">" not in operator:
        return label, f"reads from {target}"
    if not redirect.writes:
        return label, f"closes {stream}" if target == "-" else f"merges {stream} into {_STREAMS.get(target, target)}"
    if target == "/dev/null":
        return label, f"discards {stream}"
    if redirect.truncates:
        return label, f"writes {stream} to {target}, replacing what it held"
    return label, f"appends {stream} to {target}"
