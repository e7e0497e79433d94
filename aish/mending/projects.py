"""Mends a call of make or npm from what the Makefile and package.json hold."""

import re
from collections.abc import AsyncIterator

from aish.context import project
from aish.mending.suspect import Edit, Suspect

_NO_TASK = r"No rule to make target|Missing script|No targets specified and no makefile"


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
        for word in suspect.launch.arguments[1:]:
            name, equals, value = word.text.lstrip("-").partition("=")
            if equals and word.is_fixed and (meant := name.upper().replace("-", "_")) in variables - {name}:
                yield suspect.respell(word, f"{meant}={value}", f"the Makefile's variable is {meant}", "renamed")
            elif len(variables) == 1 and suspect.is_blamed(word.text, _NO_TASK):
                yield suspect.rewrite({word: f"{min(variables)}={word.source}"}, "it is a variable's value", "renamed")


def _variables(makefile: str, target: str) -> set[str]:
    """Those that the target's recipe uses; if some have no value or only a default, just those."""
    recipe = re.search(rf"(?m)^{re.escape(target)} *:.*((?:\n\t.*)*)", makefile)
    used = set(re.findall(r"(?<!\$)\$[({](\w+)[)}]", recipe[0] if recipe else "")) - {"MAKE", "CC", "RM", "CURDIR"}
    return used - set(re.findall(r"(?m)^(\w+) *:*=", makefile)) or used
