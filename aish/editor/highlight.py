"""Colours for the line: Pygments for bash's syntax, and the live shell for which commands exist."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from aish.syntax.quoting import QUOTED_SO_FAR

if TYPE_CHECKING:
    from pygments.lexer import Lexer as PygmentsLexer

MAX_HIGHLIGHTED_CHARS = 4000
_STYLES = {"Keyword": "keyword", "String": "string", "Variable": "variable", "Comment": "comment"}
_BEFORE_A_COMMAND = frozenset(("if", "then", "elif", "else", "while", "until", "do", "time", "!", "{"))
_OTHER_KEYWORDS = frozenset(("fi", "done", "esac", "for", "select", "case", "function", "coproc", "}", "[[", "]]"))
_TOKEN = re.compile(
    rf"""(?P<end>\#.*|<<(?s:.*)|\(\((?s:.*?)(?:\)\)|$))  # comments, here-documents and arithmetic hold no commands
      | \d*[<>]+[&|]?\s*[^\s;|&()]*
      | (?P<separator>[;|&(\n])
      | (?P<word>(?:(?s:{QUOTED_SO_FAR})|=\([^)]*\)?|[^\s;|&()<>'"\\])+)(?P<closes>\s*\(?\))?""",
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(r"[\w./~+@:-]+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(\[.*\])?\+?=")


def command_names(line: str) -> Iterator[tuple[int, str]]:
    """The plain words in command position, and where they start. This is for colours only, so it may miss some."""
    expects_command = True
    for token in _TOKEN.finditer(line):
        word = token["word"]
        if token["separator"] or token["end"]:
            expects_command = bool(token["separator"])
        elif word and expects_command and word not in _BEFORE_A_COMMAND and not _ASSIGNMENT.match(word):
            # A command does follow the name of a function that is being defined, and a pattern of `case`.
            expects_command = bool(token["closes"]) and ("(" in token["closes"] or "case " in line)
            if _PLAIN_NAME.fullmatch(word) and word not in _OTHER_KEYWORDS and not expects_command:
                yield token.start(), word


@cache
def load_syntax() -> "PygmentsLexer":
    """Slow enough to be noticed, so it is first called in a thread."""
    from pygments.lexers.shell import BashLexer

    return BashLexer()


def styles_of(line: str, is_command: Callable[[str], bool]) -> list[str]:
    """One for each character."""
    if len(line) > MAX_HIGHLIGHTED_CHARS:
        return []
    styles = [""] * len(line)
    if load_syntax.cache_info().currsize:
        for start, kind, text in load_syntax().get_tokens_unprocessed(line):
            if style := next((_STYLES[name] for name in kind if name in _STYLES), None):
                styles[start : start + len(text)] = [style] * len(text)
    for start, name in command_names(line):
        styles[start : start + len(name)] = ["command" if is_command(name) else "missing"] * len(name)
    return styles
