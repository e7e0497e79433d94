"""The flags and subcommands that the manual allows next in a half-typed command, each with its meaning."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aish.ports import Facts, Host
from aish.programs.invocation import invocation_of
from aish.programs.manual import Page, read_page
from aish.programs.usage import read_usage, usage_by
from aish.syntax.values import Word


class Vocabulary(NamedTuple):
    words: Mapping[str, str] = {}  # a flag that needs a value ends in `=`, if the page writes it so
    mentioned: Mapping[str, str] = {}  # other headings, which may describe what a completion rule offers

    def meaning(self, word: str) -> str:
        bare = word.removesuffix("=")
        return self.words.get(bare) or self.words.get(f"{bare}=") or self.mentioned.get(bare, "")


async def vocabulary_after(texts: Sequence[str], host: Host, facts: Facts) -> Vocabulary:
    """`texts` are the finished words of one simple command. Only `man` is run."""
    words = tuple(map(Word.of, [*facts.aliases.get(texts[0], texts[0]).split(), *texts[1:]]))
    while inner := invocation_of(words).inner:
        words = inner
    if not words or "--" in texts:
        return Vocabulary()
    if words[0].text in facts.builtins:
        builtin = read_page(await host.manual("bash") or "").builtin(words[0].text)
        usages = [usage_by(builtin, words)] if builtin else []
    else:
        usages = await read_usage(words, host)
    if not usages:
        return Vocabulary()
    page, invocation = usages[-1].page, usages[-1].invocation
    last = invocation.options[-1] if invocation.options else None
    lacks_value = last and last.spec and len(last.values) < last.spec.count
    if lacks_value or len(invocation.operands) >= len(usages):
        return Vocabulary(_flags(page))
    return Vocabulary(_flags(page) | page.subcommands, page.headings if page.takes_a_command else {})


def _flags(page: Page) -> dict[str, str]:
    return {flag + "=" * (f"{flag}=" in entry.heading): entry.meaning for flag, entry in page.entries.items()}
