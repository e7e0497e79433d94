"""Does a command use the request's names as they were given, and leave no blank to be filled in?"""

import difflib
import os
import re
from collections.abc import Sequence

from aish.checks.finding import Fault, Finding
from aish.context.intent import wants_command
from aish.context.mentions import Mention, mentions_in
from aish.ports import Facts
from aish.programs.launches import Launch
from aish.programs.rule_format import INPUTS
from aish.syntax.quoting import QUOTED

_THING = r"(?:file|dir|directory|folder|path|name|user|host|server|package|branch|url|port|pid|pattern|string)"
_BLANK = re.compile(
    r"[\w/.~-]*\bpath[/_-]to[/_-][\w/.-]*|\byour[_-]\w[\w.-]*"
    rf"|(?<![\w<])<(?!SECRET_)[\w -]*{_THING}[\w -]*>(?![^<]*</)",
    re.IGNORECASE,
)
_BARE_BLANK = re.compile(r"(?<![\w<])<(?!SECRET_)[A-Za-z][\w.-]*( [a-z]+)*>")
_HERE = re.compile(r"\bhere\b|\b(this|current) (dir|folder|project|repo)", re.IGNORECASE)
_QUOTED = re.compile(rf"(?s:{QUOTED}|<<.*)|(?<!\S)#.*")


def check_blanks(text: str, request: str) -> list[Fault]:
    """Finds placeholders such as `<file>`. Inside quotes, `<b>` is taken for markup."""
    found = [*_BLANK.finditer(text.partition("<<")[0]), *_BARE_BLANK.finditer(_QUOTED.sub("", text))]
    blanks = dict.fromkeys(blank[0] for blank in found if blank[0].rstrip("/") not in request)
    return [Fault(f"{blank} is a placeholder, not a real name") for blank in blanks]


def check_names(launches: Sequence[Launch], request: str, facts: Facts) -> Finding:
    mentioned = mentions_in(request)
    mentions = [mention for mention in mentioned if mention.kind != "extension"]
    words = [word for launch in launches for word in launch.words]
    if not mentions and _HERE.search(request) and facts.cwd != "/" and any(map(_searches_everywhere, launches)):
        return [Fault("the request means the current directory, but the command starts at /")]
    endings = [mention.text for mention in mentioned if mention.kind == "extension"]
    others = [word.text for word in words if re.fullmatch(r"\S*\*\.\w+", word.text)]
    if endings and others and not any(ending[1:].lower() in word.text.lower() for ending in endings for word in words):
        return [Fault(f"the request says *{endings[0]}, not {others[0]}")]
    if not mentions or any(word.has_braces for word in words):
        return None
    texts = [word.text for word in words]
    foreign = [text for text in texts if not any(_is_used(mention, [text], facts) for mention in mentions)]
    is_order = wants_command(request)
    takes_names = all(map(_works_on_files, launches)) or any(map(mentions_in, foreign))
    faults = []
    for mention in mentions:
        if _is_used(mention, texts, facts):
            continue
        if mistaken := _look_alike(mention.text, foreign):
            faults.append(Fault(f"the request says {mention.text}, not {mistaken}"))
        elif is_order and (takes_names or "/" in mention.text):
            faults.append(Fault(f"the request names {mention.text}, but the command does not"))
    return faults


def _works_on_files(launch: Launch) -> bool:
    """Whether it acts only on what it is told to, unlike `make`, which finds its own files."""
    invocation = launch.invocation
    has_inputs = any(outcome.verb in INPUTS for rule in invocation.rules for outcome in rule.outcomes)
    return has_inputs or invocation.has_style("makes-operands") or invocation.program in ("xargs", "tr")


def _searches_everywhere(launch: Launch) -> bool:
    return launch.command.program == "find" and [word.text for word in launch.arguments[:1]] == ["/"]


def _is_used(mention: Mention, texts: Sequence[str], facts: Facts) -> bool:
    whole = " ".join(texts).replace("\\.", ".").replace("\\/", "/")
    if mention.kind == "text":
        return all(piece in whole for piece in re.findall(r"(?<!\\)\b\w+", mention.text))
    if mention.kind == "url":
        return mention.text.rstrip("/") in whole
    path = _absolute(mention.text, facts)
    if path == facts.cwd or any(_absolute(text, facts) == path for text in texts):
        return True
    # It may be given in pieces, as in `cd src && cat main.c`, or be the start of a longer path.
    folder, name = os.path.split(mention.text.rstrip("/"))
    start = r"(?<![\w.-])" if mention.text.startswith("/") or not folder else ""
    return (
        bool(re.search(rf"{start}{re.escape(mention.text.rstrip('/'))}(?![\w-])", whole))
        or any(_absolute(text, facts).startswith(f"{path}/") for text in texts if "/" in text)
        or (name in texts and any(_absolute(text, facts) == os.path.dirname(path) for text in texts))
    )


def _absolute(text: str, facts: Facts) -> str:
    text = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: facts.variables.get("HOME", "~"), text)
    return os.path.normpath(os.path.join(facts.cwd, text))


def _look_alike(name: str, texts: Sequence[str]) -> str | None:
    by_folded = {text.casefold(): text for text in texts if len(text) < 300 and not text.startswith("-")}
    alike = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.8)
    return by_folded[alike[0]] if alike and mentions_in(by_folded[alike[0]]) else None
