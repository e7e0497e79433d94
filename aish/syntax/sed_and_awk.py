"""Cuts a sed script into commands, and an awk program into tokens."""

import re
from collections.abc import Iterator

_BRACKETS = r"\[\^?\]?(?:\[:\w+:\]|[^]\n])*+\]"
_SED_ADDRESS = re.compile(
    rf"(?:[\s\d$,~+!;{{}}]|/(?:\\.|{_BRACKETS}|[^/\\])*+/[IM]*|\\(.)(?:(?!\1)(?:\\.|.))*+\1[IM]*)*+", re.DOTALL
)
_SED_SUBSTITUTION = re.compile(
    rf"s(.)(?P<old>(?:(?!\1)(?:\\.|{_BRACKETS}|.))*+)\1(?P<new>(?:(?!\1)(?:\\.|.))*+)\1(?P<flags>[\d gpiImMe]*)",
    re.DOTALL,
)
_SED_HARMLESS = re.compile(
    r"y(.)(?:(?:(?!\1)(?:\\.|.))*+\1){2}|[aic](?:\\.|[^\n])*+|[rR#][^\n]*|[:btTv][^\n;}]*|[=dDFgGhHlnNpPqQxz]",
    re.DOTALL,
)
_SED_WRITING = re.compile(r"[wWe][ \t]*(?P<operand>[^\n]*)")


def sed_commands(script: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each command, after the addresses and braces before it. None stands for a rest that cannot be read."""
    position = 0
    while (address := _SED_ADDRESS.match(script, position)) and address.end() < len(script):
        kinds = (kind.match(script, address.end()) for kind in (_SED_SUBSTITUTION, _SED_WRITING, _SED_HARMLESS))
        yield address[0], (command := next(filter(None, kinds), None))
        if command is None:
            return
        position = command.end()


_AWK_TOKEN = re.compile(r'#.*|"(?:\\.|[^"\\\n])*+"|[\w.]+|\|\||\|&|&&|>>|>=|\+\+|--|\n|\S')
_AWK_KEYWORDS = ("print", "printf", "case", "else", "do", "return", "exit")
_AWK_REGEX = re.compile(rf"/(?:\\.|{_BRACKETS}|[^/\\\n])*+/")


def awk_tokens(program: str) -> list[str]:
    program = program.replace("\\\n", " ")
    tokens = [";"]
    before_brackets = []
    follows_value = False
    position = 0
    while found := _AWK_TOKEN.search(program, position):
        if found[0] == "/" and not follows_value:
            found = _AWK_REGEX.match(program, found.start()) or found
        # A slash divides after a value, and otherwise starts a pattern, also after the bracket of `if (…)`.
        follows_value = bool(re.match(r'[\w.")\]]|\+\+|--|/.', found[0])) and found[0] not in _AWK_KEYWORDS
        if found[0] == "(":
            before_brackets.append(tokens[-1])
        elif found[0] == ")" and before_brackets:
            follows_value = before_brackets.pop() not in ("if", "while", "for")
        is_continued = found[0] == "\n" and tokens[-1] in (",", "&&", "||", "?", ":")
        if not found[0].startswith("#") and not is_continued:
            tokens.append(found[0])
        position = found.end()
    return tokens
