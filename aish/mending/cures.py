"""Applies cures.txt, the mistakes that are particular to one program. That file describes its format."""

import os
import re
import shlex
from collections.abc import AsyncIterator
from functools import cache

from aish.context import project
from aish.mending.contents import shape_at
from aish.mending.paths import all_paths, nearest_file, overwrites_more
from aish.mending.rows import Row, rows_of
from aish.mending.spelling import meant_by, nearest
from aish.mending.suspect import Edit, Suspect, quote
from aish.programs.rule_format import Rule, glob, read_rule
from aish.syntax.values import Word

_FIELD = re.compile(r"<([\w.-]+)>")
_ACTIONS = ("target", "script")  # the other kinds name what is acted on
# `make deploy` does not stand for deploy-prod, nor `make db` for db-reset.
_GRAVE = re.compile(
    r"(?i)(?<![a-z])(all|force|hard|live|down|rm)(?![a-z])"
    r"|prod|reset|drop|clean|clear|wipe|purge|prune|delete|remove|destroy|nuke|deploy|publish|release|rollback|restore"
)


@cache
def _rule(pattern: str) -> Rule:
    return read_rule(pattern.split()[1:], [])


async def apply_cures(suspect: Suspect, *, are_last: bool = False) -> AsyncIterator[Edit]:
    for cure in rows_of("cures.txt"):
        programs, is_last = cure.pattern.partition(" ")[0], cure.cure.startswith("else ")
        if is_last != are_last or not glob(programs).match(suspect.invocation.program):
            continue
        said = cure.said(suspect.output) if suspect.invocation.fits(_rule(cure.pattern)) else None
        if said is not None and (edit := await _apply(cure, suspect, said)):
            if await overwrites_more(suspect, edit.line):
                yield Edit("", "the cure would replace a file")
            # Silence shows no mistake for sure, and the fix may find what the command did not.
            yield edit._replace(aim="renamed") if cure.complaint and cure.said("") is not None else edit


async def _apply(cure: Row, suspect: Suspect, said: dict[str, str]) -> Edit | None:
    verb, _, argument = cure.cure.removeprefix("else ").partition(" ")
    first, _, rest = argument.partition(" ")
    remotes = await _names("remote", suspect) if "<REMOTE>" in argument else set()
    if len(remotes) == 1 and await _exists(suspect, suspect.invocation.operands[-1], "branch"):
        said = {**said, "REMOTE": remotes.pop()}
    try:
        match verb:
            case "write":
                return suspect.replace(_filled(argument, suspect, said), cure.reason)
            case "before" | "after" | "put":
                word, text = _words_at(first, suspect, said)[0], _filled(rest, suspect, said)
                source = {"before": f"{text} {word.source}", "after": f"{word.source} {text}"}.get(verb, text)
                return suspect.rewrite({word: source}, cure.reason)
            case "join":
                words = _words_at(first, suspect, said) + _words_at(rest, suspect, said)
                if all(word.is_fixed for word in words):
                    joined = quote(" ".join(word.text for word in words))
                    return suspect.rewrite([(words[0], joined), *((word, "") for word in words[1:])], cure.reason)
            case "exchange":
                second, _, kind = rest.partition(" ")
                one, other = (_words_at(place, suspect, said)[0] for place in (first, second))
                beside = suspect.path(os.path.join(os.path.dirname(other.text), one.text))  # as a link's target is
                is_real = await _exists(suspect, one, kind) or await suspect.host.file_kind(beside)
                if await _exists(suspect, other, kind) and not is_real:
                    return suspect.rewrite({one: other.source, other: one.source}, cure.reason)
            case "swap":
                for word in suspect.launch.arguments:
                    if word.literal and (found := re.fullmatch(first, word.text)):
                        return suspect.respell(word, found.expand(rest), cure.reason)
            case "edit":
                source = " ".join(word.source for word in suspect.launch.command.words)
                if (edited := re.sub(first, rest, source, count=1)) != source:
                    return suspect.replace(edited.strip(), cure.reason)
            case "choose":
                for word in _words_at(first, suspect, said):
                    for wrong in [said["name"]] if first == "name" else re.split(r"\.\.+(?!/)", word.text):
                        if wrong and (edit := await _choose(suspect, word, wrong, rest, cure.reason)):
                            return edit
            case "nothing":
                return Edit("", cure.reason)
    except LookupError:  # a place that the cure names is empty
        pass
    return None


async def _exists(suspect: Suspect, word: Word, kind: str) -> bool:
    return (
        word.text in await _names(kind, suspect)
        if kind
        else bool(await suspect.host.file_kind(suspect.path(word.text)))
    )


def _words_at(place: str, suspect: Suspect, said: dict[str, str]) -> list[Word]:
    """Raises LookupError if there are none."""
    invocation, arguments = suspect.invocation, suspect.launch.arguments
    if place == "options":
        return [word for word in arguments if not any(word is operand for operand in invocation.operands)]
    if place == "all":
        return list(arguments)
    if place in said:
        words = [word for word in arguments if re.search(rf"(?<!\w){re.escape(said[place])}(?![\w-])", word.text)][-1:]
    elif place.isupper():
        words = []
    else:
        words = [suspect.name] if place == "0" else invocation.pick(place)
    if not words:
        raise LookupError(place)
    return words


def _filled(template: str, suspect: Suspect, said: dict[str, str]) -> str:
    def source_of(field: re.Match[str]) -> str:
        if field[1] in said:
            return shlex.quote(said[field[1]])
        return " ".join(word.source for word in _words_at(field[1], suspect, said))

    return " ".join(filter(None, (_FIELD.sub(source_of, piece) for piece in template.split())))


async def _choose(suspect: Suspect, word: Word, wrong: str, kind: str, reason: str) -> Edit | None:
    """The word with the one real name that is near `wrong`, which is part of it or else the whole."""
    if not word.is_fixed or not suspect.starts_line or not suspect.may_be_cause(wrong):
        return None
    names = await _names(kind, suspect)
    if wrong in names or await suspect.host.file_kind(suspect.path(wrong)):
        return None
    others = [name for name in names if re.search(rf"[/:]{re.escape(wrong)}$", name)]  # search, for feature/search
    others = [name for name in others if name.partition("/")[2] not in others]  # and not origin/feature/search too
    remote, slash, branch = wrong.rpartition("/")
    if kind == "branch" and branch in project.MAIN_BRANCHES:
        others = list({remote + slash + main for main in project.MAIN_BRANCHES} & names)
    if kind == "remote" and wrong == "origin":
        others = list(names)
    near = nearest_file(wrong, list(names)) if kind == "path" else nearest(wrong, names)
    is_action = kind in _ACTIONS and bool(near or others)
    if suspect.output and kind in ("branch", *_ACTIONS):  # a part of the name, but not a longer one: that may be new
        near = near or meant_by(wrong, [name for name in names if len(name) > len(wrong)])
    if len(others) > 1 or not (meant := others[0] if others else near) or meant.startswith("-"):
        return None
    if kind in _ACTIONS and meant != nearest(wrong, names) and _GRAVE.search(meant.replace(wrong, "")):
        return None
    text = meant.join(re.split(rf"(?<!\w){re.escape(wrong)}(?!\w)", word.text))
    return suspect.respell(word, text, f"{reason} {wrong}", "same" if is_action else "renamed")


async def _names(kind: str, suspect: Suspect) -> set[str]:
    host, cwd = suspect.host, suspect.facts.cwd
    match kind:
        case "path":
            return set(await all_paths(suspect))
        case "target":
            # Until make has objected, the name may be one that another file or a pattern provides.
            has_more = re.search(r"(?m)^(-?include|[%$])", await project.read_text(host, f"{cwd}/Makefile"))
            return set() if has_more and not suspect.output else set(await project.make_targets(host, cwd))
        case "script":
            return set(await project.npm_scripts(host, cwd))
        case "remote":
            return set(await project.remotes(host, cwd))
        case "branch":
            remote = await project.branches(host, cwd, "remotes")
            remote += [name.partition("/")[2] for name in remote]
            return {"HEAD", *await project.branches(host, cwd), *await project.branches(host, cwd, "tags"), *remote}
    archives = suspect.invocation.values("-f") or suspect.invocation.operands
    return set((await shape_at(suspect, archives[0])).columns)
