"""Mends a call of make, npm or a tool of the project, from its Makefile, package.json and environments."""

import re
from collections.abc import AsyncIterator

from aish.context import project
from aish.mending.suspect import Edit, Suspect

_NO_TASK = r"No rule to make target|Missing script|No targets specified and no makefile"
_ENVIRONMENTS = (".venv/bin", "venv/bin", "env/bin", "node_modules/.bin", "vendor/bin")


async def mend_tool(suspect: Suspect) -> AsyncIterator[Edit]:
    """A program that only the project has, or a virtual environment that is activated wrongly."""
    program, arguments = suspect.name.text, suspect.launch.arguments
    is_sourced = program in ("source", ".") and len(arguments) == 1
    typed = arguments[0].text if is_sourced else program
    name = "activate" if typed.endswith("/activate") else typed
    if "/" in name or not suspect.is_blamed(typed, "not found|No such file|Permission denied"):
        return
    paths = [f"{folder}/{name}" for folder in _ENVIRONMENTS]
    if len(found := [path for path in paths if await suspect.host.file_kind(suspect.path(path))]) != 1:
        return
    if name == "activate":
        yield suspect.replace(f"source {found[0]}", "that is how the environment is activated")
    elif not is_sourced and not suspect.facts.is_command(name):
        yield suspect.respell(suspect.name, found[0], f"the project has its own {name}")


async def mend_task(suspect: Suspect) -> AsyncIterator[Edit]:
    invocation, host, cwd = suspect.invocation, suspect.host, suspect.facts.cwd
    if invocation.program not in ("make", "npm") or invocation.has("-C", "-f", "--prefix") or not suspect.starts_line:
        return
    targets = await project.make_targets(host, cwd)
    if invocation.operands and suspect.is_blamed((last := invocation.operands[-1]).text, _NO_TASK):
        if invocation.program == "npm" and last.text in targets:
            yield suspect.replace(f"make {last.source}", "it is a target of the Makefile", "renamed")
        elif len(suspect.launch.arguments) == 1 and last.text in await project.npm_scripts(host, cwd):
            yield suspect.replace(f"npm run {last.source}", "it is a script of package.json", "renamed")
    if invocation.program == "make" and suspect.output is not None and invocation.operands:
        variables = _variables(await project.read_text(host, f"{cwd}/Makefile"), invocation.operands[0].text)
        is_lacked = bool(suspect.status) and any(map(suspect.is_blamed, variables))  # the recipe stops without it
        for word in suspect.launch.arguments[1:]:
            is_spare = word in invocation.operands[1:] and word.text not in targets and "=" not in word.text
            name, equals, value = word.text.lstrip("-").partition("=")
            if equals and word.is_fixed and (meant := name.upper().replace("-", "_")) in variables - {name}:
                yield suspect.respell(word, f"{meant}={value}", f"the Makefile's variable is {meant}", "renamed")
            elif len(variables) == 1 and (suspect.is_blamed(word.text, _NO_TASK) or (is_spare and is_lacked)):
                yield suspect.rewrite({word: f"{min(variables)}={word.source}"}, "it is a variable's value", "renamed")


def _variables(makefile: str, target: str) -> set[str]:
    """Those that the target's recipe uses; if some have no value or only a default, just those."""
    recipe = re.search(rf"(?m)^{re.escape(target)} *:.*((?:\n\t.*)*)", makefile)
    used = set(re.findall(r"(?<!\$)\$[({](\w+)[)}]", recipe[0] if recipe else "")) - {"MAKE", "CC", "RM", "CURDIR"}
    return used - set(re.findall(r"(?m)^(\w+) *:*=", makefile)) or used
