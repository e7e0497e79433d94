"""What kind of thing each token of a line is: a flag, a path, an article, a common word and so on."""

import re
from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

from aish.ports import Facts
from aish.router import scan
from aish.router.words import BEFORE_COMMAND, GRAMMAR, KEYWORDS, MESSAGE_FLAGS, TEXT_COMMANDS, WRAPPERS

LONGEST_TOKEN = 80
ENDINGS = ("ly", "est", "ing", "ed")  # each is a shape


@dataclass(frozen=True)
class Lexicon:
    """Collected from the training lines."""

    common: Set[str]  # words of sentences, in any language
    openers: Set[str]  # words that often start a sentence, and seldom a command
    describers: Set[str]  # words that are frequent in sentences, and hardly ever operands
    subcommands: Set[str]  # words that follow the names of several programs
    pairs: Set[str]  # a program with subcommands, a space, and one of them; also the program alone


class Token(NamedTuple):
    text: str  # for a word: in lower case, without the punctuation after it
    shape: str


_WORD = re.compile(r"([^\W\d_]+(?:['’][^\W\d_]+)*)([,.?!:]*)")
_SHAPES = re.compile(
    r"""(?P<redirect>\d?[<>][<>&|-]*$|&>>?$)
      | (?P<arrow>[-=]>$|[<>]=$)
      | (?P<flag>--?[^\W_]|--$|\+[a-zA-Z%])
      | (?P<assignment>[A-Za-z_]\w*(?:\[[^]]*\])?\+?=)
      | (?P<quoted>["'])
      | (?P<backticks>`)
      | (?P<expansion>\$.)
      | (?P<history>[!^%].)
      | (?P<url>\w+://|[\w.-]+@\w)
      | (?P<number>\d[\d.,:]*%?$)
      | (?P<quantity>\d+[A-Za-z]{1,3}$)
      | (?P<glob>.*[*{\[])
      | (?P<path>[.~]*/|\.\.?$|~$)
      | (?P<slashed>.*/)
      | (?P<file>.*\.[A-Za-z0-9]{1,10}$)
      | (?P<hyphenated>[A-Za-z]+(?:-[A-Za-z]+)+$)
      | (?P<identifier>[A-Za-z0-9_-]+$)
    """,
    re.VERBOSE,
)
# These take milliseconds to compile, which waits until a line needs them.
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_OTHER_ALPHABET = "[\u0370-\u1dff]"
_PUNCTUATION = {",": "comma", "?": "query", ".": "stop", "!": "stop", ":": "colon"}


def classify_words(words: list[str], facts: Facts, lexicon: Lexicon) -> list[Token]:
    """Punctuation becomes a token of its own, and the free text after `echo` or `commit -m` one token, "said"."""
    result: list[Token] = []
    expects_command = in_free_text = False
    for index, word in enumerate(words):
        if word in scan.SEPARATORS:
            result.append(Token(word, word))
            expects_command, in_free_text = True, False
        elif in_free_text and word[0] not in "<>":
            if result[-1].shape != "said":
                result.append(Token("", "said"))
        elif expects_command and (word in KEYWORDS or word in TEXT_COMMANDS or facts.is_command(word)):
            result.append(Token(word, "keyword" if word in KEYWORDS else "command"))
            expects_command, in_free_text = word in BEFORE_COMMAND or word in WRAPPERS, word in TEXT_COMMANDS
        else:
            result.extend(_tokens(word, lexicon))
            expects_command = word in BEFORE_COMMAND and (index == 0 or word in "({")
            in_free_text = (index == 0 and is_text_command(word, facts)) or _starts_message(words, index)
    return result


def is_text_command(name: str, facts: Facts) -> bool:
    """Whether a line that starts with `name` goes on with free text. "say" and "ask" also start sentences."""
    return name.removeprefix("/bin/") in TEXT_COMMANDS and (facts.is_command(name) or name not in ("say", "ask"))


def _starts_message(words: list[str], index: int) -> bool:
    if words[index] in MESSAGE_FLAGS:
        return not {"git", "commit", "hg", "svn", "jj"}.isdisjoint(words[:index])
    return words[index] == "echo" and words[0] not in GRAMMAR and index > 1 and words[index - 1] not in GRAMMAR


def _tokens(word: str, lexicon: Lexicon) -> list[Token]:
    if word in "()":
        return [Token(word, word)]
    if match := _WORD.fullmatch(word):
        body, punctuation = match[1][:LONGEST_TOKEN], match[2]
        token = Token(body.lower().replace("’", "'"), word_shape(body, lexicon))
    elif scan.has_open_quote(word):
        return [Token("", "unclosed")]
    else:
        punctuation = word[-1] if len(word) > 1 and word[-1] in ",?:" and word[-2] != "$" else ""
        body = word.removesuffix(punctuation)[:LONGEST_TOKEN]
        token = Token(body, _symbol_shape(body))
    return [token, Token(punctuation[-1], _PUNCTUATION[punctuation[-1]])] if punctuation else [token]


def word_shape(word: str, lexicon: Lexicon) -> str:
    lower = word.lower()
    if "'" in word or "’" in word:
        return "contraction"
    if lower in GRAMMAR:
        return GRAMMAR[lower]
    if not word.isascii():
        return _script(word) or "accented"
    if len(word) == 1:
        return lower if lower in "ai" else "letter"
    if word.isupper():
        return "capitals"
    if lower in lexicon.subcommands and lower not in lexicon.describers:
        return "subcommand"
    if len(word) > 5 and (ending := next(filter(lower.endswith, ENDINGS), None)):
        return ending
    if lower in lexicon.describers:
        return "describer"
    stems = (lower, lower.removesuffix("s"), lower.removesuffix("er") if len(word) > 5 else lower)
    return "common" if any(stem in lexicon.common for stem in stems) else "name"


def _symbol_shape(word: str) -> str:
    match = _SHAPES.match(word)
    shape = match.lastgroup if match and match.lastgroup else "symbols"
    if shape in ("symbols", "slashed", "glob") or "，" in word or "？" in word:
        return _script(word) or shape
    return shape


def _script(word: str) -> str | None:
    if word.isascii():
        return None
    if characters := re.findall(_UNSPACED, word):
        return "unspaced" if len(characters) <= 4 else "unspaced-long"
    return "alphabet" if re.search(_OTHER_ALPHABET, word) else None
