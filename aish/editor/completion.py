"""Tab. The live bash's readline goes first, so every rule of the user's applies, with bash's own quoting.

What it leaves open is taken from the manual, or matched more loosely.
"""

import asyncio
import importlib
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.document import Document

from aish.editor.candidates import (
    Candidate,
    best_matches,
    command_words,
    last_word,
    listed_candidates,
    stem_of,
    unquoted,
)
from aish.editor.menu import menu_item
from aish.executor.engine import COMPLETE, LIST_COMPLETIONS
from aish.executor.live import LiveBash
from aish.executor.live_host import LiveHost

if TYPE_CHECKING:
    from aish.programs.vocabulary import Vocabulary

MAX_CANDIDATES = 2000
_LAST_WORD_OF_PROSE = re.compile(r"""(?<=@)(?:"[^"]*|'[^']*)$|(?:\\.|[^\s@'"(`])*$""")
_COMPLETES_FILES = ": "  # a command with no completion rule of its own
_META_LINE = re.compile(r"\s*[:：](?=[A-Za-z]|$)")
_EXPLAIN = re.compile(r"\s*[:：]explain\s+")
_PLAIN_NAME = re.compile(r"[\w.+@-]+")

# Given the finished words of a meta command, without the colon: what may come next, or None if it is free text.
MetaChoices = Callable[[list[str]], Awaitable[Mapping[str, str] | None]]


@dataclass(frozen=True)
class Place:
    """A line cut at the cursor. bash sees `lead + before` in front of it, and never `kept`, the line's start."""

    kept: str
    before: str
    after: str
    lead: str = ""

    @property
    def word(self) -> str:
        return last_word(self.before)

    @property
    def start(self) -> str:
        return self.before.removesuffix(self.word)

    def with_word(self, word: str) -> "Place":
        return replace(self, before=self.start + word)

    def document(self) -> Document:
        return Document(self.kept + self.before + self.after, len(self.kept + self.before))


def place_in(document: Document, *, is_prose: bool) -> Place:
    """In prose, and after `@`, only the names of files are completed."""
    before, after = document.text_before_cursor, document.text_after_cursor
    word = _LAST_WORD_OF_PROSE.search(before, max(0, len(before) - 4096))
    if word and (is_prose or re.search(r"(?<!\S)@$", before[: word.start()][-2:])):
        return Place(before[: word.start()], word[0], after, _COMPLETES_FILES)
    prefix = _EXPLAIN.match(before) or re.match(r"\$ ", before)
    # readline does not know that a new row starts a new command.
    cut = max(prefix.end() if prefix else 0, before.rfind("\n") + 1)
    return Place(before[:cut], before[cut:], after)


@dataclass
class Completer:
    bash: LiveBash
    host: LiveHost
    meta_choices: MetaChoices

    async def complete(self, buffer: Buffer, *, is_prose: bool) -> None:
        """Completes the word at the cursor or opens a menu, unless the line has changed meanwhile."""
        if self._is_on("disable-completion"):
            buffer.insert_text("\t")
            return
        document = buffer.document
        place, candidates = await self._completed(document, is_prose)
        if buffer.document == document:
            buffer.document = place.document()
            if candidates:
                items = [menu_item(place.word, each, self.host.snapshot, not self.host.name) for each in candidates]
                buffer.complete_state = CompletionState(buffer.document, items)

    async def _completed(self, document: Document, is_prose: bool) -> tuple[Place, list[Candidate]]:
        """The line afterwards, and what its menu holds."""
        before, lists_too = document.text_before_cursor, self._is_on("show-all-if-ambiguous")
        if (colon := _META_LINE.match(before)) and not _EXPLAIN.match(before):
            place = Place(colon[0], before[colon.end() :], document.text_after_cursor)
            if (choices := await self.meta_choices(place.start.split())) is not None:
                matches = best_matches(place.word, (Candidate(*choice) for choice in choices.items()))
                return _settled(place, matches, lists_too=lists_too)
            is_prose = True
        place = place_in(document, is_prose=is_prose and not _EXPLAIN.match(before))
        if not place.lead and "\n" in place.kept and not place.before.strip():
            return place, []
        if (completed := await self._press(COMPLETE, place)) is None:
            return place, []
        # Rules mostly know only long flags, and so would turn one dash into two.
        if completed == place or (place.word == "-" and completed.word.startswith("--")):
            candidates = await self._candidates(place)
            if completed == place or any(not candidate.text.startswith("--") for candidate in candidates):
                return _settled(place, candidates, lists_too=lists_too)
        is_ambiguous = lists_too and len(await self._listed(place)) > 1
        return completed, await self._candidates(completed) if is_ambiguous else []

    def _is_on(self, setting: str) -> bool:
        return self.host.snapshot.readline_settings.get(setting) == "on"

    async def _press(self, key: str, place: Place) -> Place | None:
        """None if the completer was cut short."""
        line = await self.bash.complete(key, place.lead + place.before, "" if place.lead else place.after)
        if line is None:
            return None
        return replace(place, before=line[0].removeprefix(place.lead), after=place.after if place.lead else line[1])

    async def _listed(self, place: Place) -> list[Candidate]:
        listed = await self._press(LIST_COMPLETIONS, place)
        return list(map(Candidate, listed_candidates(place.before, listed.before))) if listed else []

    async def _candidates(self, place: Place) -> list[Candidate]:
        word = place.word
        found, vocabulary = await self._listed(place), await self._vocabulary(place)
        is_flag = word.startswith("-")
        documented = [Candidate(text) for text in vocabulary.words if text.startswith("-") == is_flag]
        fitting = [each for each in documented if each.text.startswith(word)]
        if word == "-" and fitting:
            known = {each.text.removesuffix("=") for each in found}
            found += [each for each in fitting if each.text.removesuffix("=") not in known]
            found.sort(key=lambda each: (each.text.lstrip("-").lower(), each.text.swapcase()))
        elif not any(vocabulary.meaning(each.text) for each in found):  # the program has no rule
            found = [*sorted(fitting), *found]
        if not found and word != stem_of(word):
            found = await self._loose_matches(place, sorted(documented))
        return [self._described(each.text, vocabulary) for each in found[:MAX_CANDIDATES]]

    async def _loose_matches(self, place: Place, documented: list[Candidate]) -> list[Candidate]:
        word, stem, facts = place.word, stem_of(place.word), self.host.snapshot.facts
        if not (stem or place.lead or command_words(place.start)):
            programs = await asyncio.to_thread(list, facts.programs)
            names = sorted({*facts.aliases, *facts.functions, *facts.builtins, *programs})
            return best_matches(word, (Candidate(name) for name in names if _PLAIN_NAME.fullmatch(name)))
        if found := best_matches(word, await self._listed(place.with_word(stem))):
            return found
        return best_matches(word, documented)

    async def _vocabulary(self, place: Place) -> "Vocabulary":
        await asyncio.to_thread(importlib.import_module, "aish.programs.vocabulary")  # no key may wait for an import
        from aish.programs.vocabulary import Vocabulary, vocabulary_after

        words = command_words(place.start) if place.start[-1:].isspace() and "/" not in place.word else []
        return await vocabulary_after(words, self.host, self.host.snapshot.facts) if words else Vocabulary()

    def _described(self, text: str, vocabulary: "Vocabulary") -> Candidate:
        meaning = vocabulary.meaning(text)
        is_folder = not meaning and not text.endswith("/") and self.host.is_folder(unquoted(text))
        return Candidate(text + "/" * (is_folder and self._is_on("mark-directories")), meaning, is_folder)


def _settled(place: Place, candidates: list[Candidate], *, lists_too: bool) -> tuple[Place, list[Candidate]]:
    """A lone candidate goes into the line. Several give their common start, if that adds to the word, or a menu."""
    if len(candidates) == 1 and (text := candidates[0].text) != place.word:
        return place.with_word(text if candidates[0].is_folder or text[-1] in "/=" or place.after else text + " "), []
    common = os.path.commonprefix([candidate.text for candidate in candidates])  # noqa: RUF071  (of words)
    if common.startswith(place.word) and _PLAIN_NAME.fullmatch(common.removeprefix(place.word)):
        return place.with_word(common), candidates if lists_too else []
    return place, candidates
