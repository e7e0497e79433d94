"""One program of a line that may be at fault, and the edits that can be made to the line."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from aish.ports import Facts, Host
from aish.programs.invocation import Invocation
from aish.programs.launches import Launch
from aish.programs.usage import Usage
from aish.syntax.values import Word

# What the line acts on afterwards: the same things, the same name in another folder, or something of another name.
Aim = Literal["same", "moved", "renamed"]


class Edit(NamedTuple):
    line: str  # empty to say that there is no right fix, and that no other is to be looked for
    reason: str
    aim: Aim = "same"


@dataclass(frozen=True)
class Suspect:
    line: str
    launch: Launch
    earlier: Sequence[Launch]
    usages: Sequence[Usage]
    host: Host
    facts: Facts
    output: str | None = None  # of this very line, cleaned; None if it has not been run
    status: int | None = None

    @property
    def invocation(self) -> Invocation:
        return self.launch.invocation

    @property
    def name(self) -> Word:
        return self.launch.command.words[0]

    @property
    def starts_line(self) -> bool:
        """Whether it is in the first pipeline, so that it meets the files and the directory as they are now."""
        return all(each.command.joiner in ("", "|", "|&") for each in (*self.earlier, self.launch))

    def is_blamed(self, text: str, complaint: str = "") -> bool:
        """Whether a line of the output names `text` and matches `complaint`."""
        named = re.compile(rf"(?<![\w-]){re.escape(text)}(?![\w-])")
        return any(named.search(line) and re.search(complaint, line) for line in (self.output or "").splitlines())

    def may_be_cause(self, text: str) -> bool:
        """What a check objects to is not why the line failed, if the output speaks only of other things."""
        return not self.output or self.is_blamed(text)

    def path(self, text: str) -> str:
        if text.partition("/")[0] == "~":
            text = self.facts.variables.get("HOME", "~") + text[1:]
        return os.path.join(self.facts.cwd, text)

    def is_link(self, text: str) -> bool:
        """Known only on this machine."""
        return not self.host.name and os.path.islink(self.path(text).rstrip("/"))

    def rewrite(self, sources: Mapping[Word, str] | Sequence[tuple[Word, str]], reason: str, aim: Aim = "same") -> Edit:
        """The line with new source text for some words. An empty one takes the word out."""
        pairs = sources.items() if isinstance(sources, Mapping) else sources
        line = os.fsencode(self.line)
        for word, source in sorted((self._whole(*pair) for pair in pairs), key=lambda pair: -pair[0].start):
            old = os.fsencode(word.source)
            if word.start < 0 or not line.startswith(old, word.start):  # it is inside backticks or `sh -c`
                return Edit("", "the word has no place of its own in the line")
            before = line[: word.start] if source else line[: word.start].rstrip(b" \t")
            line = before + os.fsencode(source) + line[word.start + len(old) :]
        return Edit(os.fsdecode(line), reason, aim)

    def respell(self, word: Word, text: str, reason: str, aim: Aim = "same") -> Edit:
        return self.rewrite({word: quote(text, like=word)}, reason, aim)

    def replace(self, source: str, reason: str, aim: Aim = "same") -> Edit:
        """The line with another command in the place of this one. Its redirections stay."""
        return self.rewrite([(self.name, source), *((word, "") for word in self.launch.arguments)], reason, aim)

    def precede(self, command: str, reason: str) -> Edit:
        return Edit(f"{command} && {self.line}", reason)

    def _whole(self, word: Word, source: str) -> tuple[Word, str]:
        """A value that is attached to its option, as in `--file=x`, is edited as part of the option's word."""
        for option in self.invocation.options:
            if word.start < 0 and option.value is word:
                return option.word, shlex.quote(option.word.text.removesuffix(word.text)) + source
        return word, source


def quote(text: str, like: Word | None = None) -> str:
    """`text` as one word of bash. If it replaces a word that starts with an unquoted `~/`, that stays unquoted."""
    if like and like.source.startswith("~/") and text.startswith("~/"):
        return "~/" + shlex.quote(text[2:])
    if "\t" in text and not re.search(r"['\\]", text):
        return "$'" + text.replace("\t", "\\t") + "'"
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return shlex.quote(text)
