"""The line editor: it reads one line, and says where the user saw that it would go."""

import asyncio
import os
import re
import termios
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import groupby
from typing import Literal, Protocol

from prompt_toolkit.buffer import Buffer

from aish.editor.background import BackgroundOutput
from aish.editor.bash_functions import BashFunctions, needs_the_screen, pressing
from aish.editor.completion import Completer
from aish.editor.continuation import is_unfinished
from aish.editor.editing import Editing
from aish.editor.highlight import styles_of
from aish.editor.keymap import FLIP, SHELL_COMMAND, UNBOUND, Readline, notation
from aish.editor.keys import Interrupted, Key, KeyReader
from aish.editor.menu import draw_menu
from aish.editor.prompt_start import PromptStart
from aish.editor.recall import Recall
from aish.editor.screen import spelled
from aish.editor.tab import Tab
from aish.editor.vi import Vi
from aish.editor.view import LineView, Picture, Styled
from aish.executor.engine import EDIT_LINE, may_rebind
from aish.executor.live import LiveBash
from aish.executor.noise import PASTE_OFF, PASTE_ON, PASTE_START
from aish.store.history_index import HistoryIndex

Destination = Literal["bash", "model", "unsure", "aish"]
_LABELS = {
    "bash": ("quiet", "bash"),
    "model": ("to-model", "ai"),
    "unsure": ("to-unsure", "unsure"),
    "aish": ("quiet", "aish"),
}
_MODE_STRINGS = {"emacs": "emacs-mode-string", "vi-insert": "vi-ins-mode-string", "vi-command": "vi-cmd-mode-string"}
_BELLS = {"audible": "\a", "visible": "\x1b[?5h\x1b[?5l"}
_TEXT_OR_ENTER = re.compile(rb"[ -~\x80-\xff\r\n]|" + re.escape(PASTE_START))
_FIRST_WORD = re.compile(r"\s*[^\s/]*[\s/]?")
_VI_COMPLETIONS = {"*": "insert-completions", "=": "possible-completions"}


@dataclass(frozen=True)
class Entered:
    text: str
    to: Destination


@dataclass(frozen=True)
class Pressed:
    """Keys that bash has to handle on the screen, with the line around the cursor and the bindings that they need."""

    keys: str
    before: str
    after: str
    bindings: Sequence[str] = ()


Ending = Entered | Pressed | Literal["interrupt", "end of input", "ask about failure"]


class Shell(Protocol):
    """What the editor knows of the shell. Only `catch_up` may wait."""

    def destination(self, line: str) -> Destination: ...

    def is_stale(self) -> bool:
        """Whether a command has run since the shell was last looked at."""

    async def catch_up(self) -> None: ...

    def is_command(self, name: str) -> bool: ...

    def readline(self) -> Readline: ...


class LineEditor:
    def __init__(
        self, bash: LiveBash, shell: Shell, history: HistoryIndex, completer: Completer, *, colour: bool
    ) -> None:
        self.on_prose: Callable[[], None] = lambda: None
        self.before_recall: Callable[[], Awaitable[None]] = shell.catch_up
        self._bash, self._shell, self._history, self._completer = bash, shell, history, completer
        self._route = lru_cache(maxsize=1)(shell.destination)
        self._styles = lru_cache(maxsize=1)(partial(styles_of, is_command=shell.is_command))
        self._pinned: Destination | None = None  # by the user, or because the command is unfinished
        self._ending: Ending | None = "interrupt"  # None while a line is being read
        self._next_line = ""  # what Ctrl-O has fetched from history
        self._continuations: dict[int, str] = {}  # PS2, as it was expanded for each row
        self._suggested = ""  # the whole line, as it was last shown
        self._offers_help = self._may_be_rebound = False
        self._view = LineView(bash.terminal, colour=colour)
        self._start = PromptStart(bash, self._view)
        self._background = BackgroundOutput(bash.terminal, self.make_room_above)
        self._keys = KeyReader(bash.keyboard, self._draw)
        self._line = line = Editing(self._keys, shell.readline)
        self._vi, self._functions = Vi(line), BashFunctions(bash, line)
        self._recall = Recall(history, line, self._all_lines, self._unpin)
        self._tab = Tab(line, self._functions, self._complete)
        self._tab.on_done, self._tab.is_for_bash = self._draw_afresh, lambda: self.destination() == "bash"
        bash.on_resize = lambda: None if self._ending else self._view.resize(self._picture())
        line.otherwise = self._leave_to_bash
        line.commands |= self._vi.commands | self._recall.commands | self._tab.commands
        line.commands |= {
            "accept-line": self._enter,
            "vi-eof-maybe": self._enter,
            "operate-and-get-next": self._enter_and_get_next,
            "insert-comment": self._enter_as_comment,
            FLIP: self._flip,
            UNBOUND: lambda _: False,
            SHELL_COMMAND: lambda key: self._hand_over(notation(key.data), [f"set keymap {line.mode}"]),
            "edit-and-execute-command": lambda _: self._hand_over(EDIT_LINE),
            "vi-edit-and-execute-command": lambda _: self._hand_over(EDIT_LINE),
            "clear-screen": lambda key: self._clear("" if key.argument is not None else "\x1b[H\x1b[2J"),
            "clear-display": lambda _: self._clear("\x1b[H\x1b[2J\x1b[3J"),
            "magic-space": self._magic_space,
            "delete-char-or-list": self._delete_or_list,
            "vi-editing-mode": lambda _: self._reconfigure("builtin set -o vi"),
            "emacs-editing-mode": lambda _: self._reconfigure("builtin set -o emacs"),
            "re-read-init-file": lambda _: self._reconfigure("__aish_read_inputrc"),
            **dict.fromkeys(("vi-yank-arg", "yank-last-arg", "insert-last-argument"), self._yank_argument),
            **dict.fromkeys(("vi-complete", "bash-vi-complete", "vi-tilde-expand"), self._complete_in_vi),
        }

    async def read(
        self, prompt: str, before: str = "", after: str = "", *, offers_help: bool = False, follows_bash: bool = False
    ) -> Ending:
        """`follows_bash`: nothing has been written since bash's own output."""
        line, is_resumed = self._line, isinstance(self._ending, Pressed)
        self._ending, self._offers_help = None, offers_help
        self._route.cache_clear()
        self._styles.cache_clear()
        if is_resumed:
            line.resume(before, after, self._first_mode())
        else:
            line.begin(before + after, self._first_mode())
            self._pinned, self._continuations, self._suggested = None, {}, ""
            self._recall.reset(self._next_line)
            self._next_line = ""
        self._keys.interrupt_key = self._bash.special_key(termios.VINTR)
        self._view.send(PASTE_ON.decode() * (self._shell.readline().settings.get("enable-bracketed-paste") != "off"))
        self._start.draw(prompt, self._mode_string(), follows_bash=follows_bash, is_resumed=is_resumed)
        self._bash.show_background = self._background.show
        try:
            with self._bash.keyboard.listening(self._keys.arrived.set):
                ending = await self._edit()
            if isinstance(ending, Pressed):
                self._view.erase(then=PASTE_OFF.decode())
            elif ending == "end of input":  # bash ends the row itself
                self._view.send(PASTE_OFF.decode())
                self._view.draw(self._picture())
            else:
                self._view.finish(self._picture(), PASTE_OFF.decode())
            return ending
        except asyncio.CancelledError:  # the shell has gone
            self._ending = "interrupt"
            self._keys.forget_macros()
            with suppress(OSError):
                self._view.finish(replace(self._picture(), label=("", "")), PASTE_OFF.decode())
            raise
        finally:
            self._ending = self._ending or "interrupt"
            self._tab.stop()
            self._bash.show_background = self._bash.terminal.write
            self._background.flush()

    def destination(self) -> Destination:
        """Where the line will go. The label, the colours and Enter all read this one value."""
        text = self._line.text
        return self._pinned if self._pinned and not text.startswith("? ") else self._route(text)

    def reconsider(self) -> None:
        """Routes and colours the line afresh, since what is known of the shell has changed."""
        self._route.cache_clear()
        self._styles.cache_clear()
        self._draw()

    def make_room_above(self, write: Callable[[], None]) -> None:
        """What `write` prints stands above the prompt."""
        if not self._ending:
            self._view.erase(whole=True)
        write()
        self._draw()

    # Keys

    async def _edit(self) -> Ending:
        self._draw()
        while not self._ending:
            try:
                if not await self._act(await self._next_key()):
                    self._view.send(_BELLS.get(self._shell.readline().settings.get("bell-style", ""), ""))
            except Interrupted:
                self._interrupt()
        self._tab.stop()
        return self._ending

    async def _next_key(self) -> Key:
        typed, line = await self._keys.peek(), self._line
        # The last command may have bound keys. Text and Enter wait to learn of it only where that is likely.
        is_in_doubt = self._may_be_rebound or line.mode not in self._shell.readline().listings
        if self._shell.is_stale() and (is_in_doubt or not _TEXT_OR_ENTER.match(typed)):
            await self._catch_up()
        self._may_be_rebound = False
        milliseconds = int(self._shell.readline().settings.get("keyseq-timeout", "500"))
        self._keys.timeout = milliseconds / 1000 if milliseconds > 0 else None
        is_row_empty = line.text[-1:] in ("", "\n") and line.point == len(line.text)
        if is_row_empty and typed[:1] == self._bash.special_key(termios.VEOF):
            return Key("end of input", os.fsencode(await self._keys.character()))
        if typed[:1] in (b"\x13", b"\x11") and self._bash.has_flow_control():  # then readline never sees them
            await self._keys.character()
            return await self._next_key()
        return await line.next_key()

    async def _act(self, key: Key) -> bool:
        line = self._line
        if key.name == "end of input":
            self._end_input(key)
        elif not (self._tab.takes(key, self._bash.terminal.size()) or self._takes_suggestion(key)):
            if key.name in self._recall.commands:
                await self.before_recall()
            has_worked = await line.perform(key)
            if not line.text:
                self._unpin()
            return has_worked
        return True

    async def _catch_up(self) -> None:
        await self._shell.catch_up()
        self._route.cache_clear()
        self._styles.cache_clear()

    def _takes_suggestion(self, key: Key) -> bool:
        line = self._line
        is_shown = key.is_typed and line.point == len(line.text) > 0 and self._suggested.startswith(line.text)
        rest, self._suggested = self._suggested[len(line.text) :] * is_shown, ""
        if rest and key.name in ("forward-char", "end-of-line", "forward-word"):
            word = _FIRST_WORD.match(rest)
            line.change(lambda: line.insert(word[0] if word and key.name == "forward-word" else rest))
            return True
        return False

    def _unpin(self) -> None:
        self._pinned = None

    def _first_mode(self) -> str:
        return "vi-insert" if self._bash.prompt.is_vi else "off" if self._bash.prompt.is_unedited else "emacs"

    def _all_lines(self) -> Iterator[str]:
        control = self._bash.prompt.histcontrol
        lines = self._history.starting_with("") if "erasedups" in control else self._history.lines()
        return (line for line, _ in groupby(lines)) if re.search("ignore(dups|both)", control) else lines

    # The ends of a line

    async def _enter(self, _key: Key) -> None:
        line = self._line
        await self._tab.finish()
        # The last command may have made a command of this line's first word, so only a line for bash need not wait.
        if not self._pinned and self.destination() != "bash" and self._shell.is_stale():
            await self._catch_up()
        text, to = line.text, self.destination()
        if to == "bash" and is_unfinished(text.removeprefix("$ ")):
            self._pinned = "bash"  # the rows of a here-document may well read as prose
            answer = await self._bash.query('__aish_say field "${PS2@P}"')
            self._continuations[text.count("\n") + 1] = os.fsdecode(b"".join(answer))
            line.replace(len(text), len(text), "\n")
            line.mode = self._first_mode()
        else:
            self._ending, self._may_be_rebound = Entered(text, to), may_rebind(text)

    async def _enter_and_get_next(self, key: Key) -> None:
        self._next_line = self._recall.following_line()
        await self._enter(key)

    async def _enter_as_comment(self, key: Key) -> None:
        line, sign = self._line, self._shell.readline().settings.get("comment-begin", "#")
        is_undone = key.argument is not None and line.text.startswith(sign)
        rows = line.text.split("\n")
        line.replace(0, len(line.text), "\n".join(row.removeprefix(sign) if is_undone else sign + row for row in rows))
        self._pinned = None if is_undone or not sign.startswith("#") else "bash"
        await self._enter(key)

    def _end_input(self, key: Key) -> None:
        text = self._line.text
        if not text:
            self._ending = "end of input"
        elif self.destination() == "bash" and is_unfinished(text):  # bash decides what Ctrl-D means there
            self._line.replace(len(text) - 1, len(text))
            self._ending = Entered(text[:-1], "bash")
            self._bash.keyboard.pending[:0] = key.data

    def _interrupt(self) -> None:
        line = self._line
        self._pinned = "bash" if self.destination() == "bash" else "unsure"  # no label stays behind
        is_echoed = self._shell.readline().settings.get("echo-control-characters") != "off"
        line.replace(len(line.text), len(line.text), spelled(os.fsdecode(self._keys.interrupt_key)) * is_echoed)
        self._ending = "interrupt"

    def _flip(self, _key: Key) -> None:
        if self._line.text.strip():
            flipped: Destination = "bash" if self.destination() == "model" else "model"
            self._pinned = None if self._route(self._line.text) == flipped else flipped
        elif self._offers_help:
            self._line.insert("fix that")  # only for the screen
            self._pinned, self._ending = "model", "ask about failure"

    # What bash does

    def _hand_over(self, keys: str, bindings: Sequence[str] = ()) -> None:
        line = self._line
        self._ending = Pressed(keys, line.text[: line.point], line.text[line.point :], bindings)

    async def _leave_to_bash(self, key: Key) -> bool:
        if needs_the_screen(key, self._line.text):
            self._hand_over(*pressing([key]))
        elif "complet" in key.name or "glob" in key.name:
            return await self._tab.run(self._functions.apply, key)
        else:
            await self._functions.apply(key)
        return True

    async def _magic_space(self, key: Key) -> None:
        text = self._line.text
        if ("!" in text or text.startswith("^")) and not text.startswith("? "):
            await self._functions.apply(key)
        if self._line.text == text:
            self._line.insert(" ")

    async def _delete_or_list(self, key: Key) -> bool:
        is_at_end = self._line.point == len(self._line.text)
        return await self._line.perform(replace(key, name="possible-completions" if is_at_end else "delete-char"))

    async def _yank_argument(self, key: Key) -> bool:
        line = self._line
        if line.mode == "vi-command":
            self._vi.insert_at(line.by_characters(1))
            line.insert(" ")
        if key.name == "vi-yank-arg":  # which counts from 1
            key = replace(key, name="yank-last-arg", argument=key.argument and key.argument - 1)
        return await self._functions.apply(key)

    async def _complete_in_vi(self, key: Key) -> bool:
        line, point = self._line, self._line.point
        name = "tilde-expand" if key.name == "vi-tilde-expand" else _VI_COMPLETIONS.get(key.text, "complete")
        self._vi.insert_at(point + len(re.split(r"\s", line.text[point:], maxsplit=1)[0]))
        has_worked = await line.perform(replace(key, name=name))
        line.mode = "vi-command" if name == "possible-completions" else line.mode
        return has_worked

    async def _reconfigure(self, script: str) -> None:
        await self._bash.reconfigure(script)
        await self._catch_up()
        self._line.mode = "vi-insert" if "vi-insert" in self._shell.readline().listings else "emacs"

    async def _complete(self, buffer: Buffer) -> None:
        first_word, *rest = buffer.document.text_before_cursor.split(" ")
        # A command that is only half typed may still look like prose, and its first word is always bash's to complete.
        is_prose = self.destination() == "model" and not self._shell.is_command(first_word)
        await self._completer.complete(buffer, is_prose=is_prose and bool(rest))

    # Drawing

    def _draw(self) -> None:
        if not self._ending:
            self._view.draw(self._picture())
            if self._line.text.strip() and self.destination() == "model":
                self.on_prose()

    def _draw_afresh(self) -> None:
        """A completer may have drawn a dialog of its own."""
        if not self._ending:
            self._view.erase()
            self._draw()

    def _clear(self, erasing: str) -> None:
        if erasing:
            self._view.send(erasing)
            self._start.draw_again(self._mode_string())

    def _mode_string(self, mode: str = "") -> str:
        readline = self._shell.readline()
        return readline.settings.get(_MODE_STRINGS.get(mode or self._line.mode, ""), "") * readline.is_on(
            "show-mode-in-prompt"
        )

    def _row_starts(self) -> list[str]:
        """The mode's string for each row, and PS2 for all but the first. As in bash, pasted rows have neither."""
        line, known = self._line, self._continuations
        usual = known[max(known)] if known else self._bash.prompt.continuation
        prompts = {0: ""} | {
            row: known.get(row, usual) for row in range(line.pasted_rows or 1, line.text.count("\n") + 1)
        }
        last, earlier_mode = max(prompts), self._mode_string(self._first_mode())
        starts = {row: (self._mode_string() if row == last else earlier_mode) + prompts[row] for row in prompts}
        return [starts.get(row, "") for row in range(last + 1)]

    def _picture(self) -> Picture:
        line, to, menu = self._line, self.destination(), self._tab.menu
        styles = self._styles(line.text) if to == "bash" else [f"to-{to}"]
        mode, *continuations = self._row_starts()
        picture = Picture(line.text, line.point, styles, None, mode, continuations, label=self._label())
        if self._ending:
            return picture
        is_typing = line.text.strip() and line.mode != "vi-command" and line.message is None
        may_suggest = is_typing and not (self._recall.is_browsing or menu or self._pinned)
        self._suggested = (may_suggest and self._history.suggest(line.text, self._bash.prompt.cwd)) or ""
        entries = draw_menu(menu, *self._bash.terminal.size()) if menu else []
        return replace(picture, message=line.message, suggestion=self._suggested[len(line.text) :], menu=entries)

    def _label(self) -> Styled:
        if not self._line.text.strip():
            return "quiet", "Ctrl-G asks for a fix" if self._offers_help and not self._ending else ""
        if self._ending and self.destination() != "model":
            return "", ""  # a command stays on the screen just as bash would leave it
        return _LABELS[self.destination()]
