"""History in memory, searched on every keystroke.

Entries are packed into a few long strings, so that a search is `str.find` and 100,000 of them take a few megabytes.
Each is NUL, the line, NUL, SOH, a letter for the result, the number of the directory. No line can hold a NUL.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from aish.store.history import Entry, Result

_BLOCK_CHARS = 64 * 1024
_MATCHES_WEIGHED = 200
_END = "\0\1"
_LETTERS: dict[Result, str] = {"succeeded": "\2", "failed": "\3", "asked": "\4", "unknown": "\5"}
_RESULTS = {letter: result for result, letter in _LETTERS.items()}


class HistoryIndex:
    def __init__(self) -> None:
        self._blocks = [""]  # newest first, as are the entries within each
        self._folders: dict[str, str] = {}

    def clear(self) -> None:
        self._blocks = [""]

    def add(self, entry: Entry) -> None:
        if len(self._blocks[0]) > _BLOCK_CHARS:
            self._blocks.insert(0, "")
        self._blocks[0] = self._pack(entry) + self._blocks[0]

    def forget(self, line: str) -> None:
        """The last time that it was entered."""
        for number, block in enumerate(self._blocks):
            if (start := block.find("\0" + line + _END)) >= 0:
                end = block.find("\0", start + 1 + len(line) + len(_END))
                self._blocks[number] = block[:start] + block[end:] * (end >= 0)
                return

    def add_older(self, entries: Iterable[Entry]) -> None:
        if len(self._blocks[-1]) > _BLOCK_CHARS:
            self._blocks.append("")
        self._blocks[-1] += "".join(dict.fromkeys(map(self._pack, entries)))

    def starting_with(self, prefix: str) -> Iterator[str]:
        """Newest first, each line once."""
        return _unique(line for line, _, _ in self._find("\0" + prefix))

    def lines(self) -> Iterator[str]:
        return (line for line, _, _ in self._find("\0"))

    def containing(self, text: str) -> Iterator[str]:
        return _unique(line for line, _, _ in self._find(text or "\0") if text in line)

    def result_of(self, line: str) -> Result | None:
        """How the line ended the last time that it was entered."""
        return next((result for _, result, _ in self._find("\0" + line + _END)), None)

    def suggest(self, prefix: str, cwd: str) -> str | None:
        """The newest line that worked here, else one that worked, else one that failed."""
        here = self._folders.get(cwd)
        best, best_score = None, -1
        for line, result, folder in islice(self._find("\0" + prefix), _MATCHES_WEIGHED):
            score = 2 * (result != "failed") + (folder == here)
            if score > best_score and line != prefix and "\n" not in line:
                best, best_score = line, score
                if score == 3:
                    break
        return best

    def _pack(self, entry: Entry) -> str:
        # The folder's number is written in control characters, so that a search for a digit does not find it.
        folder = self._folders.setdefault(entry.cwd, "".join(chr(14 + int(digit)) for digit in str(len(self._folders))))
        line = entry.line.replace("\0", "").lstrip("\1")
        return f"\0{line}{_END}{_LETTERS[entry.result]}{folder}"

    def _find(self, needle: str) -> Iterator[tuple[str, Result, str]]:
        for block in self._blocks.copy():
            at = block.find(needle)
            while at >= 0:
                start = block.rfind("\0", 0, at + 1) + 1
                end = block.find("\0", start)
                if block[start] != "\1":
                    tail_end = block.find("\0", end + 1)
                    tail = block[end + len(_END) : tail_end if tail_end >= 0 else None]
                    yield block[start:end], _RESULTS[tail[0]], tail[1:]
                at = block.find(needle, end) if end >= 0 else -1


def _unique(lines: Iterable[str]) -> Iterator[str]:
    seen: set[str] = set()
    for line in lines:
        if line not in seen:
            seen.add(line)
            yield line
