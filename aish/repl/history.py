"""The shell's history: which lines enter it, by the user's own settings for bash, and putting them there."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from aish.editor.continuation import is_unfinished
from aish.executor.engine import quote
from aish.executor.live import LiveBash
from aish.ports import Outcome
from aish.store.history import Entry, HistoryFile, entered_since, read_bash_history
from aish.store.history_index import HistoryIndex

_PATTERN = re.compile(r"(?:\\.|\[:\w+:\]|\([^()]*\)|[^:])+")  # HISTIGNORE is split at the other colons
_MAY_EXPAND = re.compile(r"^\^|![^\s=(]")
_HISTORY_NUMBER = re.compile(r"^ *\d+[* ] ", re.MULTILINE)
_FORGETS = re.compile(r"\s*history\s+-\w*[cd]")
_LOADED_BEFORE_THE_FIRST_KEY = 100
_MOST_BROUGHT = 1000
_LINES_COMPARED = 30
_MOST_ROWS_JUDGED = 200


def changes(expected: list[str], actual: list[str]) -> tuple[list[str], list[str]]:
    """The lines that bash has lost, and those that it has gained or moved to the end. Both lists end at the present."""
    expected, actual = (list(dict.fromkeys(reversed(lines)))[::-1] for lines in (expected, actual))
    kept = [line for line in expected if line in actual]
    if kept:  # before that, the lists merely start at different times
        expected, actual = expected[expected.index(kept[0]) :], actual[min(map(actual.index, kept)) :]
    in_order = iter(kept)
    same = next((at for at, line in enumerate(actual) if line not in in_order), len(actual))
    return [line for line in expected if line not in kept], actual[same:]


class ShellHistory:
    def __init__(self, bash: LiveBash, file: HistoryFile, warn: Callable[[str], None], *, private: bool) -> None:
        self.index = HistoryIndex()
        self._bash = bash
        self._file = file
        self._warn = warn
        self._may_write = not private
        self._previous = ""
        self._in_bash: list[str] | None = None  # the end of its history, when that was last looked at
        self._number, self._commands_run = bash.prompt.history_number, 0  # at that time
        self._run_since: list[str] = []

    async def load(self, *, with_bash_history: bool) -> None:
        """Fill the index a batch at a time, newest first, so that no key waits for a long history."""
        histfile = self._bash.prompt.histfile
        from_bash = read_bash_history(Path(histfile).absolute()) if with_bash_history and histfile else iter(())
        ours = self._file.read_backwards()
        our_newest, bash_newest = next(ours, []), next(from_bash, [])
        if with_bash_history and self._in_bash is None:  # bash has just read the same file
            self._in_bash = [entry.line for entry in reversed(bash_newest[:_LINES_COMPARED])]
        loaded = 0
        for batch in chain([entered_since(our_newest, bash_newest), our_newest], ours, [bash_newest], from_bash):
            self.index.add_older(batch)
            loaded += len(batch)
            if loaded > _LOADED_BEFORE_THE_FIRST_KEY:
                await asyncio.sleep(0)

    async def is_secret(self, line: str) -> bool:
        """Whether bash would keep any of it out of history on purpose: it judges each command of a paste."""
        prompt, rows = self._bash.prompt, line.split("\n")[:_MOST_ROWS_JUDGED]
        if not prompt.keeps_history:
            return True
        indented = (number for number, row in enumerate(rows) if row.startswith(" ") and self._controls("ignorespace"))
        if any(not is_unfinished("\n".join(rows[:number])) for number in islice(indented, 20)):
            return True
        if patterns := " ".join(quote(pattern) for pattern in _PATTERN.findall(prompt.histignore) if pattern != "&"):
            return bool(await self._bash.query(";".join(f"__aish_matches {quote(row)} {patterns}" for row in rows)))
        return False

    def enter(self, line: str, to: str = "bash") -> str | None:
        """Record the line as entered. Returns the id of its record in the file, if it got one."""
        prompt = self._bash.prompt
        skips_repeats = self._controls("ignoredups") or "&" in _PATTERN.findall(prompt.histignore)
        is_skipped = skips_repeats and line == self._previous
        self._previous = line
        record_id = None
        if self._may_write and not prompt.is_traceless and not is_skipped:
            try:
                record_id = self._file.add(line, prompt.cwd, to)
            except OSError as error:
                self._stop_writing(error)
        if to != "bash":
            self.index.add(Entry(line, prompt.cwd, "asked" if to == "model" else "unknown"))
        return record_id

    def note_cancelled(self, line: str) -> None:
        """Let the Up key bring the line back, without writing it to any file."""
        self.index.add(Entry(line, self._bash.prompt.cwd, "failed"))

    async def run_recorded(self, typed: str, run: Callable[[], Awaitable[Outcome]]) -> Outcome:
        """Record the line, and how it ends. The outcome has `!!` and the like expanded, as bash ran them."""
        line, cwd, record_id = typed, self._bash.prompt.cwd, self.enter(typed)
        outcome = await run()
        if _MAY_EXPAND.search(line) and "\n" not in line:
            # bash shows an expansion before it runs it. If it failed, the last entry is some older line.
            last = "".join(await self._last_in_bash(1))
            line = last if last and outcome.output.lstrip().startswith(os.fsencode(last) + b"\r\n") else line
        self.index.add(Entry(line, cwd, "failed" if outcome.status else "succeeded"))
        self._run_since.append(line)
        if record_id and self._may_write:
            try:
                self._file.finish(record_id, outcome.status, outcome.seconds, line * (line != typed))
            except OSError as error:
                self._stop_writing(error)
        return replace(outcome, command=line)

    async def run_accepted(self, command: str, run: Callable[[], Awaitable[Outcome]]) -> Outcome:
        return await (run() if await self.is_secret(command) else self.run_recorded(command, run))

    async def follow_bash(self) -> None:
        """Keep the index in step with bash's history, which a function or a hook may add to, read in or cut."""
        bash = self._bash
        if self._in_bash is not None and self._commands_run == bash.commands_run:
            return
        count = _LINES_COMPARED + (0 if self._in_bash is None else max(0, bash.prompt.history_number - self._number))
        actual = await self._last_in_bash(min(count, _MOST_BROUGHT))
        known, run_since, self._in_bash, self._run_since = self._in_bash, self._run_since, actual, []
        self._number, self._commands_run = bash.prompt.history_number, bash.commands_run
        if known is None or any("\n" in line for line in run_since):  # bash splits or joins the rows in its own way
            return
        if known and len(actual) < count and set(known).isdisjoint(actual):
            self.index.clear()
        lost, gained = changes(known + run_since, actual)
        for line in lost:
            self.index.forget(line)
        for line in gained:
            result = self.index.result_of(line) or "unknown"
            if line in run_since:
                self.index.forget(line)
            self.index.add(Entry(line, bash.prompt.cwd * (line in run_since), result))

    def start_anew(self) -> None:
        """What bash's history was so far is nothing to compare it with, as in another shell."""
        self._in_bash = None

    async def forget_if_told(self, line: str) -> None:
        """`history -d` may take out a line that is older than those which `follow_bash` compares."""
        if _FORGETS.match(line):
            self.index.clear()
            self.start_anew()
            for kept in await self._last_in_bash(_MOST_BROUGHT):
                self.index.add(Entry(kept))
            await self.follow_bash()

    async def _last_in_bash(self, count: int) -> list[str]:
        listed = await self._bash.query(f'__aish_say field "$(HISTTIMEFORMAT= builtin history {count})"')
        return [line.removesuffix("\n") for line in _HISTORY_NUMBER.split(os.fsdecode(b"".join(listed)))[1:]]

    def _controls(self, word: str) -> bool:
        return not {word, "ignoreboth"}.isdisjoint(self._bash.prompt.histcontrol.split(":"))

    def _stop_writing(self, error: OSError) -> None:
        self._may_write = False
        self._warn(f"cannot write {self._file.path}: {error.strerror}; this shell's lines will not be kept there")
