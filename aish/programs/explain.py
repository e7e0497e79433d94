"""A command laid out stage by stage, with the meaning of each flag from the local manual. No model is asked."""

import textwrap

from aish.errors import AishError
from aish.ports import Facts, Host
from aish.programs.arguments import Option
from aish.programs.find import RUNNERS
from aish.programs.launches import Launch, launches_in
from aish.programs.manual import Page, read_page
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

Row = tuple[str, str]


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
    return " ".join(word.source for word in launch.command.words) or launch.command.source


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
    if usages := await read_usage(launch.command.words, host):
        return rows + [row for usage in usages for row in _usage_rows(usage)]
    if name in facts.builtins:
        page = read_page(await host.manual("bash") or "").builtin(name)
        return rows + (_usage_rows(usage_by(page, launch.command.words)) if page else [(name, "built into bash")])
    is_there = facts.is_command(name) or "/" in name
    return rows or [(name, "tests a condition" if name in ("[[", "((") else _UNDOCUMENTED[is_there])]


def _usage_rows(usage: Usage) -> list[Row]:
    rows = [(usage.topic, usage.page.purpose), *(_flag_row(flag, usage.page) for flag in usage.flags)]
    if word := usage.subcommand:
        unexplained = "a subcommand" if usage.page.mentions(word) else "not in the manual page"
        rows.append((word, usage.page.subcommands.get(word) or usage.page.headings.get(word, unexplained)))
    return [*rows, *(_flag_row(flag, usage.page) for flag in usage.later_flags)]


def _flag_row(flag: Option, page: Page) -> Row:
    if not page.knows(flag.name):
        return flag.name, "not in the manual page"
    values = ["…"] if flag.name in RUNNERS else [word.source for word in flag.values]
    entry = page.entries.get(flag.name)
    return " ".join(
        [flag.name, *values]
    ).strip(), entry.meaning if entry else "the manual page names it only in passing"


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
