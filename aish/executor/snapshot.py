"""Reads the answer of `__aish_facts` in hooks.bash."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from aish.ports import Facts

_SETTING = re.compile(r"^set (\S+) ?(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Snapshot:
    facts: Facts = field(default_factory=Facts)
    readline_settings: dict[str, str] = field(default_factory=dict)  # as `bind -v` has them: "bell-style" is "none"
    keymaps: dict[str, tuple[str, ...]] = field(default_factory=dict)  # what `bind -p`, `-s` and `-X` print for each

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, value in self.facts.variables.items() if name in self.facts.exported}


def read_snapshot(answer: Sequence[bytes], cwd: str) -> Snapshot:
    """Without the programs, which are not bash's to know."""
    if not answer:  # the query was interrupted
        return Snapshot(Facts(cwd=cwd))
    function_names, builtins, options, exported, readline, *rest = map(os.fsdecode, answer)
    named: dict[str, dict[str, str]] = {"alias": {}, "variable": {}, "definitions": {"": ""}}
    for kind, name, value in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        named[kind][name] = value
    functions = {name: "" for name in function_names.split() if not name.startswith("__aish_")}
    for definition in named["definitions"][""].split("\x1e")[1:]:
        name, _, text = definition.partition("\n")
        # A separator within a function's text must not pass for the definition of another.
        functions[name] = text.rstrip() if not functions.get(name) and text.rstrip().endswith("}") else ""
    facts = Facts(
        cwd=cwd,
        builtins=frozenset(builtins.split()),
        aliases=named["alias"],
        functions=functions,
        variables=named["variable"],
        exported=frozenset(exported.split()),
        options=frozenset(options.split(":")),
    )
    settings, *listings = (readline + "\n").split("\x1e\n")
    keymaps = {listings[at]: tuple(listings[at + 1 : at + 4]) for at in range(0, len(listings), 4)}
    return Snapshot(facts, dict(_SETTING.findall(settings)), keymaps)
