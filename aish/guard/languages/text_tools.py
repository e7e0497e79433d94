"""sed, awk and ex, each of which can write files and run commands."""

import re
from collections.abc import Iterator

from aish.guard.findings import Effect, FileChange, Finding, Interprets
from aish.guard.variables import unknown_word
from aish.ports import Level
from aish.syntax.sed_and_awk import awk_tokens, sed_commands
from aish.syntax.values import Part, Word

_UNREADABLE = Finding(Level.UNKNOWN, "has a script that aish cannot analyse")


def read_sed(script: str) -> Iterator[Effect]:
    for _, command in sed_commands(script):
        if command is None:
            yield _UNREADABLE
        elif command[0][0] == "s" and "e" in command["flags"]:
            yield Finding(Level.UNKNOWN, "runs its output as commands")
        elif command[0][0] in "wW":
            yield FileChange("overwrites", Word.of(command["operand"]))
        elif command[0][0] == "e":
            yield Interprets("shell", Word.of(command["operand"]) if command["operand"] else unknown_word("$line"))


def read_awk(program: str) -> Iterator[Effect]:
    tokens = awk_tokens(program)
    # If a division was taken for a pattern, the pattern may hide code.
    if '"' in tokens or "@" in tokens or any(re.match(r"/.*(system *\(|getline|print.*[>|])", t) for t in tokens):
        yield _UNREADABLE
    if any(token.startswith('"/inet') for token in tokens):
        yield Finding(Level.CHANGE, "uses the network")
    depth, printing_at = 0, None
    for index, token in enumerate(tokens):
        rest = tokens[index + 1 : index + 40]
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token in ("print", "printf"):
            printing_at = depth
        elif token in (";", "}", "\n"):
            printing_at = None
        elif token == "system":
            yield Interprets("shell", _awk_string(rest[1:]))
        elif token in (">", ">>") and printing_at == depth:
            yield FileChange("overwrites" if token == ">" else "writes", _awk_string(rest))
        elif token in ("|", "|&") and rest[:1] == ["getline"]:
            is_whole = tokens[index - 2] in ("(", "{", ";", "\n")
            yield Interprets("shell", _awk_string([tokens[index - 1]] if is_whole else ["command"]))
        elif token in ("|", "|&"):
            yield Interprets("shell", _awk_string(rest))


def _awk_string(tokens: list[str]) -> Word:
    """The value of the expression at the start of `tokens`, with a variable for whatever is not a plain string."""
    parts: list[Part] = []
    for token in tokens:
        if token in (";", "}", ")", "\n"):
            break
        if token.startswith('"'):
            parts.append(Part("text", token[1:-1].replace('\\"', '"'), quoted=True))
        if (not token.startswith('"') or re.search(r'\\[^"]', token)) and (not parts or parts[-1].kind == "text"):
            parts.append(Part("parameter", "${field}", quoted=True))
    return Word("", tuple(parts)) if parts else unknown_word("$field")


def read_ex(commands: str) -> Iterator[Effect]:
    if re.search(r"(^|\|)[\s:%]*(wq?a?|xa?|xit|write|up|update)!?\s*($|\|)", commands, re.MULTILINE):
        yield Finding(Level.DESTROY, "edits files in place")
    else:
        yield Finding(Level.UNKNOWN, "runs editor commands")
