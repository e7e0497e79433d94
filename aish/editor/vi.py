"""readline's vi functions. Many look at the key that called them: a capital means a big word, or the whole rest."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from inspect import isawaitable

from aish.editor.editing import Command, Editing
from aish.editor.keys import Key

Motion = Callable[[Key], int | Awaitable[int | None] | None]

_WORD, _BIG_WORD = re.compile(r"[\w\u0300-\u036f]+|[^\w\s]+"), re.compile(r"\S+")
_TO_END_OF_RUN = re.compile(r"\s*(?:[^\W_]+|[\W_]+)")
_BRACKETS = "()[]{}"
_WORD_MOTIONS = {
    "next": ("vi-next-word", "vi-forward-word", "vi-fword", "vi-forward-bigword", "vi-fWord"),
    "previous": ("vi-prev-word", "vi-backward-word", "vi-bword", "vi-backward-bigword", "vi-bWord"),
    "end": ("vi-end-word", "vi-eword", "vi-end-bigword", "vi-eWord"),
}
_INCLUSIVE = (*_WORD_MOTIONS["end"], "vi-char-search", "vi-match")  # going forward, they take the last character too


class Vi:
    def __init__(self, line: Editing) -> None:
        self._line = line
        self._search = ("", "")  # the last of f, F, t and T, and its character
        self._marks: dict[str, int] = {}
        self._change, self._change_keys, self._inserted = Key("vi-insertion-mode", b"i"), b"", ""  # what `.` repeats
        self._insert_start: int | None = None
        self._motions: dict[str, Motion] = {
            name: partial(self._by_words, way) for way, names in _WORD_MOTIONS.items() for name in names
        }
        self._motions |= {
            "vi-first-print": lambda _: line.end - len(line.text[line.start : line.end].lstrip()),
            "vi-column": lambda key: min(line.by_characters(key.count - 1, line.start), line.end),
            "vi-char-search": self._find,
            "vi-match": self._other_bracket,
            "vi-goto-mark": self._marked,
        }
        changes: dict[str, Command] = {
            "vi-insertion-mode": lambda _: self.insert_at(line.point),
            "vi-append-mode": lambda _: self.insert_at(self._ahead(1)),
            "vi-append-eol": lambda _: self.insert_at(line.end),
            "vi-insert-beg": lambda _: self.insert_at(line.start),
            "vi-replace": self._overwrite,
            "vi-delete": lambda key: line.kill(self._ahead(key.count)),
            "vi-rubout": lambda key: line.kill(max(line.start, line.by_characters(-key.count))),
            "vi-subst": self._substitute,
            "vi-change-char": self._change_character,
            "vi-change-case": self._change_case,
            "vi-put": self._put,
            **dict.fromkeys(("vi-delete-to", "vi-change-to", "vi-yank-to"), self._operate),
        }
        self.commands: dict[str, Command] = {
            **{name: partial(self._remembering, change) for name, change in changes.items()},
            **dict.fromkeys(self._motions, self._move),
            "vi-movement-mode": lambda _: self._leave_insert_mode(),
            "vi-redo": self._redo,
            "vi-set-mark": self._set_mark,
            "vi-unix-word-rubout": lambda key: line.kill(line.by_words(-key.count, _TO_END_OF_RUN)),
            "vi-back-to-indent": lambda key: self._move(replace(key, name="vi-first-print")),
            "vi-undo": line.commands["undo"],
            "vi-yank-pop": line.commands["yank-pop"],
        }

    def insert_at(self, point: int) -> None:
        line = self._line
        line.go(point)
        line.mode, line.open_change, self._insert_start = "vi-insert", len(line.undoable), point

    def _leave_insert_mode(self) -> None:
        line = self._line
        if line.open_change is not None:
            self._inserted = line.text[self._insert_start : line.point]
        elif line.mode == "vi-insert":  # what was typed before the first Esc cannot be undone
            line.undoable = []
        line.mode, line.open_change, line.is_overwriting = "vi-command", None, False
        line.go(max(line.start, line.by_characters(-1)))

    def _ahead(self, count: int) -> int:
        return min(self._line.by_characters(count), self._line.end)

    async def _target(self, key: Key) -> int | None:
        target = self._motions[key.name](key)
        return await target if isawaitable(target) else target

    async def _move(self, key: Key) -> bool:
        return (target := await self._target(key)) is not None and self._line.move(target)

    def _words(self, key: Key) -> list[re.Match[str]]:
        is_big = key.name.endswith(("bigword", "Word")) or (key.name[3] in "npe" and key.text[-1].isupper())
        return list((_BIG_WORD if is_big else _WORD).finditer(self._line.text, self._line.start, self._line.end))

    def _by_words(self, way: str, key: Key) -> int:
        line, words = self._line, self._words(key)
        if way == "previous":
            places = [word.start() for word in reversed(words) if word.start() < line.point] + [line.start]
        else:
            places = [line.by_characters(-1, word.end()) if way == "end" else word.start() for word in words]
            places = [place for place in places if place > line.point] + [line.end]
        return places[min(max(key.count, 1), len(places)) - 1]

    async def _find(self, key: Key) -> int | None:
        line, letter = self._line, key.text[-1]
        if letter in "fFtT":
            self._search = letter, await line.keys.character()
        way, character = self._search
        way = way.swapcase() if letter == "," else way
        step = 1 if way.islower() else -1
        # `;` must get past the character in front of which `t` has stopped.
        start = line.by_characters(step) if way in "tT" and letter in ";," else line.point
        found = line.find(character, step * key.count, start) if way else None
        return line.by_characters(-step, found) if found is not None and way in "tT" else found

    def _other_bracket(self, _key: Key) -> int | None:
        line = self._line
        ahead = (at for at in range(line.point, line.end) if line.text[at] in _BRACKETS)
        if (at := next(ahead, None)) is None:
            return None
        line.go(at)
        offset = line.buffer.document.find_matching_bracket_position()
        return at + offset if offset else None

    async def _set_mark(self, _key: Key) -> None:
        self._marks[await self._line.keys.character()] = self._line.point

    async def _marked(self, _key: Key) -> int | None:
        mark = self._marks.get(await self._line.keys.character())
        return mark if mark is None else min(mark, len(self._line.text))

    async def _remembering(self, change: Command, key: Key) -> bool:
        taken = self._line.keys.taken
        known, result = len(taken), change(key)
        has_worked = (await result if isawaitable(result) else result) is not False
        if has_worked:
            self._change, self._change_keys = key, bytes(taken[known:])
        return has_worked

    async def _redo(self, key: Key) -> bool:
        line = self._line
        line.keys.push(self._change_keys)
        has_worked = await line.perform(replace(self._change, argument=key.argument or self._change.argument))
        if line.mode == "vi-insert":
            overwritten = len(self._inserted) * line.is_overwriting
            line.replace(line.point, self._ahead(overwritten), self._inserted)
            point = line.point
            self._leave_insert_mode()
            line.go(point if self._change.name == "vi-change-to" else line.point)
        return has_worked

    async def _operate(self, key: Key) -> bool:
        """d, c and y, with the motion that follows."""
        line = self._line
        motion = Key("end-of-line") if key.text[-1].isupper() else await line.next_key()
        motion = replace(motion, argument=key.count * motion.count)
        point = line.point
        if not (stretch := await self._stretch(key, motion)):
            line.go(point)
            return False
        if key.name == "vi-yank-to":
            line.keep(*stretch)
            line.go(min(point, stretch[0]))
        else:
            line.kill(stretch[1], stretch[0])
        if key.name == "vi-change-to":
            self.insert_at(line.point)
        return True

    async def _stretch(self, key: Key, motion: Key) -> tuple[int, int] | None:
        line, point = self._line, self._line.point
        if motion.data == key.data:
            return line.start, line.end
        if key.name == "vi-change-to" and motion.name in _WORD_MOTIONS["next"]:  # it leaves the blanks after the word
            stretch = line.text[point : self._by_words("next", motion)]
            return point, point + (len(stretch.rstrip()) or len(stretch[:1]))
        target: int | None
        if motion.name in self._motions:
            target = await self._target(motion)
        else:
            ahead, back = self._ahead(motion.count), max(line.start, line.by_characters(-motion.count))
            plain = {"forward-char": ahead, "backward-char": back, "beginning-of-line": line.start}
            target = (plain | {"end-of-line": line.end}).get(motion.name)
        if target is None:
            return None
        if motion.name in _INCLUSIVE and target >= point:
            target = min(line.by_characters(1, target), line.end)
        return min(point, target), max(point, target)

    def _overwrite(self, _key: Key) -> None:
        self.insert_at(self._line.point)
        self._line.is_overwriting = True

    def _substitute(self, key: Key) -> None:
        line = self._line
        line.kill(*((line.end, line.start) if key.text[-1].isupper() else (self._ahead(key.count),)))
        self.insert_at(line.point)

    async def _change_character(self, key: Key) -> bool:
        line, character = self._line, await self._line.keys.character()
        if character == "\x1b" or line.point == line.end:
            return False
        line.replace(line.point, self._ahead(key.count), character * min(key.count, line.end - line.point))
        line.go(line.by_characters(-1))
        return True

    def _change_case(self, key: Key) -> None:
        line, end = self._line, self._ahead(key.count)
        line.replace(line.point, end, line.text[line.point : end].swapcase())

    def _put(self, key: Key) -> None:
        line = self._line
        line.go(line.point if key.text[-1].isupper() else self._ahead(1))
        line.insert("".join(line.kills[-1:]) * key.count)
        line.go(line.by_characters(-1))
