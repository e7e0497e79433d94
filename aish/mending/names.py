"""Mends a near miss of a program, a subcommand or a flag, and follows what the program itself suggests."""

import re
import shlex
from collections.abc import AsyncIterator

from aish.context.project import read_text
from aish.mending.paths import all_paths
from aish.mending.spelling import is_swap, meant_by, nearest
from aish.mending.suspect import Edit, Suspect
from aish.programs.table import built_in_rules
from aish.router.words import EVERYDAY_COMMANDS

_IS_UNKNOWN = (
    r"(?i)unknown|unrecogni[sz]ed|invalid|illegal|unexpected|not an? "
    r"|no such|not found|missing(?! script)|bad |understood"
)
_FILTERS = {"wc", "du", "df", "sort", "uniq", "cut"}
_NOT_FOUND = 127
_SUGGESTS = re.compile(r"(?i)did you mean|maybe you meant|most similar|a similar|\b(?:use|try|run)\b")
_PLAIN_WORDS = re.compile(r"[\w@%+=:,./ -]+")


async def mend_program(suspect: Suspect) -> AsyncIterator[Edit]:
    name, facts = suspect.launch.command.name, suspect.facts
    if not name or "/" in name or facts.is_command(name):
        return
    if suspect.status != _NOT_FOUND and not suspect.may_be_cause(name):  # a handler may say anything
        return
    reason = f"there is no program {name}"
    if "." in name and await suspect.host.file_kind(suspect.path(name)) == "file":
        yield suspect.respell(suspect.name, f"./{name}", "it is in this folder, which is not on PATH")
    paths = [path for path in await all_paths(suspect) if re.search(rf"(^|/){re.escape(name)}(\.(sh|py))?$", path)]
    if len(paths) == 1 and len(name) > 3 and await read_text(suspect.host, suspect.path(paths[0]), 2) == "#!":
        yield suspect.respell(suspect.name, paths[0] if "/" in paths[0] else f"./{paths[0]}", reason, "moved")
    commands = {*facts.programs, *facts.builtins, *facts.aliases, *facts.functions}
    everyday = commands & {*EVERYDAY_COMMANDS, *facts.aliases, *facts.functions}
    # A name that the rules know, such as htop, is a program that is not installed.
    is_real = bool(built_in_rules(name))
    for names in (everyday, {each for each in commands if abs(len(each) - len(name)) < 3 and built_in_rules(each)}):
        # So many programs are another's name after one more letter: gsed, btop, ncat.
        meant = nearest(name, names)
        if meant and (is_swap(name, meant) or not (is_real or (name[1:] == meant and name[0] != name[1]))):
            yield suspect.respell(suspect.name, meant, reason)
    for program in () if is_real else sorted(everyday | (commands & _FILTERS), key=len, reverse=True):
        rest = name.removeprefix(program)
        if rest != name and (re.match(r"-[A-Za-z]{1,4}$|\.\.|~|-$", rest) or rest in _subcommands(program)):
            yield suspect.rewrite({suspect.name: f"{program} {suspect.name.source[len(program) :]}"}, reason)


async def mend_subcommand(suspect: Suspect) -> AsyncIterator[Edit]:
    invocation = suspect.invocation
    for depth, word in enumerate(invocation.operands[:2]):
        if depth == 0 and word.text == invocation.program and invocation.has_style("subcommands"):
            yield suspect.rewrite([(word, "")], f"{word.text} is there twice")
        usage = next((usage for usage in suspect.usages if usage.subcommand == word.text), None)
        if (
            suspect.is_blamed(word.text, _IS_UNKNOWN)
            if suspect.output
            else usage and not usage.page.mentions(word.text)
        ):
            documented = [line.partition(":")[0] for line in usage.page.subcommands_like(word.text)] if usage else []
            listed = _subcommands(invocation.program, *(each.text for each in invocation.operands[:depth]))
            if meant := nearest(word.text, [*documented, *listed]):
                yield suspect.respell(word, meant, f"{invocation.program} has no subcommand {word.text}")


async def mend_flags(suspect: Suspect) -> AsyncIterator[Edit]:
    for usage in suspect.usages:
        for option in usage.flags:
            typed, equals, value = option.word.source.partition("=")
            # Of `-name`, a program that takes it for four letters complains about one.
            is_cause = any(map(suspect.may_be_cause, (typed, typed.lstrip("-"), option.name.lstrip("-"))))
            if usage.page.knows(option.name) or not is_cause or len(typed) < 4:
                continue
            words = {flag.lstrip("-"): flag for flag in sorted(usage.page.entries, reverse=True) if len(flag) > 3}
            if meant := words.get(typed.lstrip("-")) or words.get(nearest(typed.lstrip("-"), words) or ""):
                yield suspect.rewrite({option.word: meant + equals + value}, f"{usage.topic} has no option {typed}")


async def follow_output(suspect: Suspect) -> AsyncIterator[Edit]:
    """The output is anyone's text. It can respell one word, or add plain words to the user's own, and no more."""
    output, program = suspect.output or "", suspect.invocation.program
    offered = set(re.findall(r"(?<![\w/.-])-{0,2}\w[\w:-]*\w", output))
    for word in suspect.launch.arguments:
        head, equals, value = word.text.partition("=") if word.text.startswith("--") else (word.text, "", "")
        for before, wrong, after in (("", head, equals + value), (head + equals, value, "")):
            # argparse names the option that it lacks, and not the misspelling of it.
            is_lacked = wrong.startswith("--") and wrong not in offered and "arguments are required: --" in output
            choices = re.findall(rf"invalid choice: '{re.escape(wrong)}' \(choose from (.*)\)", output)
            if choices and (meant := meant_by(wrong, re.findall(r"\w[\w.-]*", choices[0]))):
                yield suspect.respell(word, before + meant + after, f"{program} suggests {meant}")
            is_rejected = word.is_fixed and len(wrong) > 2 and (is_lacked or suspect.is_blamed(wrong, _IS_UNKNOWN))
            lists_names = re.search(r"(?i)mean|similar|choose from|valid \w+ are|possible values|usage:", output)
            if is_rejected and lists_names and (meant := nearest(wrong, offered - {wrong})):
                yield suspect.respell(word, before + meant + after, f"{program} suggests {meant}")

    own = {word.text for word in suspect.launch.arguments}
    lines = re.findall(rf"(?m)(?:^(?:hint:)?[ \t]+|[`'\"]){re.escape(program)} ([^`'\"\n#]+)", output)
    fuller = {line.strip() for line in lines if _PLAIN_WORDS.fullmatch(line) and own and own < set(line.split())}
    if len(fuller) == 1 and _SUGGESTS.search(output) and not re.search(r"(?i)help|usage", line := fuller.pop()):
        yield suspect.replace(f"{suspect.name.source} {shlex.join(line.split())}", f"{program} suggests it", "renamed")


def _subcommands(program: str, *before: str) -> set[str]:
    """Those that the rules know of, after the subcommands `before`."""
    patterns = [[test.split("|") for test in rule.operands] for rule in built_in_rules(program)]
    for name in before:
        patterns = [pattern[1:] for pattern in patterns if pattern and name in pattern[0]]
    return {name for pattern in patterns if pattern for name in pattern[0] if re.fullmatch(r"[a-z][a-z-]+", name)}
