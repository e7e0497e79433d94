"""A line under readline's rules: arguments, kills, undo, and the functions that are too frequent to leave to bash."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from inspect import isawaitable
from itertools import islice

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from aish.editor.keymap import IGNORED, NEW_ROW, Keymap, Readline
from aish.editor.keys import PASTE, Key, KeyReader
from aish.editor.prompt import width_of

Command = Callable[[Key], bool | Awaitable[bool | None] | None]  # False rings the bell

_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"  # readline's words are letters and digits
_TO_END_OF_WORD = re.compile(rf"(?s:(?!{_LETTER}).)*+{_LETTER}*+")
_TO_END_OF_BIG_WORD = re.compile(r"[ \t]*[^ \t]*")
_ARGUMENTS = ("digit-argument", "universal-argument", "vi-arg-digit")
_LARGEST_ARGUMENT = 1_000_000
_TYPED_PER_UNDO = 20
_MOST_KILLS = 10


class Editing:
    def __init__(self, keys: KeyReader, readline: Callable[[], Readline]) -> None:
        self.buffer, self.keys, self.readline = Buffer(), keys, readline
        self.mode = "emacs"  # the keymap's name, or "off" after `set +o emacs`
        self.message: str | None = None  # shown in the place of the prompt
        self.previous = ""  # the name of the last function
        self.mark = 0
        self.pasted_rows = 0  # so many at the top are one line, as in bash; each later row is a line of its own
        self.is_overwriting = False
        self.kills: list[str] = []
        self.undoable: list[Document] = []
        self.open_change: int | None = None  # while set, all that `undoable` gains past this length is one change
        self.otherwise: Command = lambda _: False
        self._has_killed = self._was_killing = False
        self._typed_count = 0
        self._macro_start, self._macro = 0, b""
        self.commands: dict[str, Command] = {
            "self-insert": self._self_insert,
            "tab-insert": lambda key: self.insert("\t" * key.count),
            "quoted-insert": self._quoted_insert,
            PASTE: self._paste,
            NEW_ROW: lambda _: self.insert("\n"),
            IGNORED: lambda _: None,
            "redraw-current-line": lambda _: None,
            "abort": lambda _: False,
            "prefix-meta": lambda _: keys.push(b"\x1b"),
            "overwrite-mode": lambda _: setattr(self, "is_overwriting", not self.is_overwriting),
            "beginning-of-line": lambda _: self.go(self.start),
            "end-of-line": lambda _: self.go(self.end),
            "forward-char": lambda key: self.move(self.by_characters(key.count)),
            "backward-char": lambda key: self.move(self.by_characters(-key.count)),
            "forward-word": lambda key: self.go(self.by_words(key.count)),
            "backward-word": lambda key: self.go(self.by_words(-key.count)),
            "character-search": lambda key: self._search_character(key.count),
            "character-search-backward": lambda key: self._search_character(-key.count),
            "delete-char": lambda key: self._delete(key, key.count),
            "backward-delete-char": lambda key: self._delete(key, -key.count),
            "transpose-chars": self._transpose,
            "kill-line": lambda key: self.kill(self.start if key.count < 0 else self.end),
            "backward-kill-line": lambda key: self.kill(self.end if key.count < 0 else self.start),
            "unix-line-discard": lambda _: self.kill(self.start),
            "kill-whole-line": lambda _: self.kill(self.end, self.start),
            "kill-word": lambda key: self.kill(self.by_words(key.count)),
            "backward-kill-word": lambda key: self.kill(self.by_words(-key.count)),
            "unix-word-rubout": lambda key: self.kill(self.by_words(-max(1, key.count), _TO_END_OF_BIG_WORD)),
            "kill-region": lambda _: self.kill(min(self.mark, len(self.text))),
            "copy-region-as-kill": lambda _: self.keep(self.mark, self.point),
            "copy-forward-word": lambda key: self._copy_word(key.count),
            "copy-backward-word": lambda key: self._copy_word(-key.count),
            "yank": self._yank,
            "yank-pop": self._yank_older,
            "set-mark": lambda key: setattr(self, "mark", self.point if key.argument is None else key.count),
            "exchange-point-and-mark": self._exchange,
            "undo": lambda key: self.undo(key.count),
            "revert-line": lambda _: self.undo(len(self.undoable)),
            "start-kbd-macro": lambda _: setattr(self, "_macro_start", len(keys.taken)),
            "end-kbd-macro": self._end_macro,
            "call-last-kbd-macro": lambda key: keys.push(self._macro * key.count),
        }

    def begin(self, text: str, mode: str) -> None:
        self.show(text)
        self.mode, self.message, self.previous, self.mark, self.is_overwriting = mode, None, "", 0, False
        self.open_change, self._macro_start = None, 0
        self.keys.taken.clear()

    def resume(self, before: str, after: str, first_mode: str) -> None:
        """With the line that a key of bash's has left."""
        self.change(lambda: self.replace(0, len(self.text), before + after))
        self.go(len(before))
        self.mode = self.mode if self.mode[:2] == first_mode[:2] else first_mode

    def change(self, edit: Callable[[], None]) -> None:
        """One that no function makes, and that can be undone all the same."""
        before, self.previous = self.buffer.document, ""
        edit()
        if self.text != before.text:
            self.undoable.append(before)

    def show(self, text: str, point: int | None = None) -> None:
        """Another line, as from history."""
        self.buffer.document = Document(text, point)
        self.pasted_rows, self.undoable = 0, []

    @property
    def keymap(self) -> Keymap:
        return self.readline().keymap(self.mode)

    @property
    def text(self) -> str:
        return self.buffer.text

    @property
    def point(self) -> int:
        return self.buffer.cursor_position

    @property
    def start(self) -> int:
        is_pasted = self.text.count("\n", 0, self.point) < self.pasted_rows
        return 0 if is_pasted else self.text.rfind("\n", 0, self.point) + 1

    @property
    def end(self) -> int:
        pasted = sum(len(row) + 1 for row in self.text.split("\n")[: self.pasted_rows]) - 1
        return (self.text + "\n").index("\n", max(self.point, pasted))

    async def next_key(self, *, takes_escape: bool = False) -> Key:
        """With its numeric argument."""
        key = await self.keys.key(self.keymap, joins_text=not self.is_overwriting, takes_escape=takes_escape)
        if key.name not in _ARGUMENTS:
            return key
        digits, count = "", 1
        while abs(count) <= _LARGEST_ARGUMENT:
            last = key.text[-1:] if key.name in _ARGUMENTS else key.text
            if key.name == "universal-argument":
                count *= 1 if digits else 4
            elif re.fullmatch("[0-9]" if digits else "[-0-9]", last):
                digits += last
                count = -1 if digits == "-" else int(digits)
            else:
                break
            self.message = f"(arg: {count}) "
            key = await self.keys.key(self.keymap)
        self.message = None
        return replace(key, argument=count) if abs(count) <= _LARGEST_ARGUMENT else Key("abort")

    async def perform(self, key: Key) -> bool:
        before, undoable, depth = self.buffer.document, self.undoable, len(self.undoable)
        self._was_killing, self._has_killed = self._has_killed, False
        result = self.commands.get(key.name, self.otherwise)(key)
        has_worked = (await result if isawaitable(result) else result) is not False
        if self.text != before.text and self.undoable is undoable and len(undoable) == depth:
            self._note_change(before, key)
        if not self.text:
            self.pasted_rows = 0
        if self.mode == "vi-command" and self.start < self.point == self.end:
            self.go(self.by_characters(-1))
        self.previous = key.name
        return has_worked

    def go(self, point: int) -> None:
        self.buffer.cursor_position = point

    def move(self, point: int) -> bool:
        has_moved = point != self.point
        self.go(point)
        return has_moved

    def by_characters(self, count: int, point: int | None = None) -> int:
        """A letter and its accents are one character."""
        text, point, step = self.text, self.point if point is None else point, 1 if count > 0 else -1
        for _ in range(min(abs(count), len(text))):
            point += step
            while 0 < point < len(text) and text[point] > "\xff" and not width_of(text[point]):
                point += step
        return min(max(point, 0), len(text))

    def by_words(self, count: int, word: re.Pattern[str] = _TO_END_OF_WORD) -> int:
        text = self.text[self.point :] if count > 0 else self.text[: self.point][::-1]
        distance = sum(len(each[0]) for each in islice(word.finditer(text), abs(count)))
        return self.point + (distance if count > 0 else -distance)

    def find(self, character: str, count: int, point: int) -> int | None:
        for _ in range(abs(count)):
            point = self.text.find(character, point + 1) if count > 0 else self.text.rfind(character, 0, point)
            if point < 0:
                return None
        return point

    def replace(self, start: int, end: int, text: str = "") -> None:
        self.buffer.document = Document(self.text[:start] + text + self.text[end:], start + len(text))

    def insert(self, text: str) -> None:
        self.replace(self.point, self.point, text.replace("\0", ""))

    def keep(self, start: int, end: int) -> None:
        """Puts this stretch in the kill ring. Kills in a row make one."""
        text = self.text[min(start, end) : max(start, end)]
        if self._was_killing and self.kills and self.mode == "emacs":
            text = text + self.kills.pop() if end < start else self.kills.pop() + text
        if text:
            self.kills, self._has_killed = [*self.kills[1 - _MOST_KILLS :], text], True

    def kill(self, end: int, start: int | None = None) -> None:
        start = self.point if start is None else start
        self.keep(start, end)
        self.replace(min(start, end), max(start, end))
        self.mark = self.point

    def undo(self, count: int) -> bool:
        if count < 1 or not self.undoable:
            return False
        self.buffer.document = self.undoable[-min(count, len(self.undoable))]
        del self.undoable[-count:]
        self._typed_count = 0
        return True

    def _note_change(self, before: Document, key: Key) -> None:
        is_typing = key.name == "self-insert"
        goes_on = is_typing and self.previous == key.name and 0 < self._typed_count < _TYPED_PER_UNDO
        self._typed_count = self._typed_count * goes_on + len(key.text) * is_typing
        if not goes_on and (self.open_change is None or len(self.undoable) <= self.open_change):
            # Undoing leaves the cursor behind the text that it brings back.
            lost = len(before.text) - len(self.text)
            self.undoable.append(Document(before.text, self.point + lost) if lost > 0 else before)

    def _self_insert(self, key: Key) -> None:
        text = key.text[-1] if key.data in self.keymap.bound else key.text  # a sequence that is bound types its end
        end = min(self.by_characters(key.count * bool(width_of(text[0]))), self.end)
        self.replace(self.point, end if self.is_overwriting else self.point, text.replace("\0", "") * key.count)

    async def _quoted_insert(self, key: Key) -> None:
        self.insert(await self.keys.character(literally=True) * key.count)

    def _paste(self, key: Key) -> None:
        self.mark, rows = self.point, self.text.count("\n") + 1
        self.insert(key.text)
        if rows <= max(1, self.pasted_rows):
            self.pasted_rows = self.text.count("\n") + 1

    async def _search_character(self, count: int) -> bool:
        found = self.find(await self.keys.character(), count, self.point)
        return found is not None and self.move(found)

    def _delete(self, key: Key, count: int) -> bool:
        start, end = sorted((self.point, self.by_characters(count)))
        if key.argument is not None:
            self.keep(self.point, self.by_characters(count))
        self.replace(start, end)
        if self.is_overwriting and count < 0:  # the rest stays in its place; vi brings back what stood there
            was = self.undoable[self.open_change :] if self.open_change is not None else []
            self.insert(was[0].text[start:end] if was else " " * (end - start) * (start < len(self.text)))
            self.go(start)
        return start < end

    def _transpose(self, _key: Key) -> bool:
        middle = self.by_characters(-1) if self.point == self.end else self.point
        start, end = self.by_characters(-1, middle), self.by_characters(1, middle)
        if start < middle:
            self.replace(start, end, self.text[middle:end] + self.text[start:middle])
        return start < middle

    def _copy_word(self, count: int) -> None:
        point = self.point
        self.go(self.by_words(count))
        self.keep(self.by_words(-count), self.point)
        self.go(point)

    def _yank(self, _key: Key) -> bool:
        self.mark = self.point
        self.insert("".join(self.kills[-1:]))
        return bool(self.kills)

    def _yank_older(self, key: Key) -> bool:
        if self.previous not in ("yank", "yank-pop") or not self.text.endswith(tuple(self.kills[-1:]), 0, self.point):
            return False
        self.replace(self.point - len(self.kills[-1]), self.point)
        self.kills.insert(0, self.kills.pop())
        return self._yank(key)

    def _exchange(self, _key: Key) -> None:
        if 0 <= self.mark <= len(self.text):
            self.mark, self.buffer.cursor_position = self.point, self.mark

    def _end_macro(self, key: Key) -> None:
        self._macro = bytes(self.keys.taken[self._macro_start : -len(key.data)])
