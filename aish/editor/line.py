"""The line editor: it reads one line, and says where the user saw that it would go."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Protocol

from prompt_toolkit.auto_suggest import Suggestion
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER, EditingMode
from prompt_toolkit.filters import Condition, emacs_mode, has_completions, vi_navigation_mode
from prompt_toolkit.key_binding import DynamicKeyBindings, KeyBindings, KeyPressEvent, merge_key_bindings
from prompt_toolkit.key_binding.bindings.auto_suggest import load_auto_suggest_bindings

from aish.editor.background import BackgroundOutput
from aish.editor.completion import Completer
from aish.editor.continuation import is_unfinished
from aish.editor.highlight import LineLexer
from aish.editor.keys import KeyInput
from aish.editor.prompt import draw_prompt
from aish.editor.readline_keys import readline_bindings
from aish.editor.recall import Recall
from aish.editor.screen import make_application
from aish.editor.user_keys import LEFT_TO_BASH, keys_of, user_keys
from aish.editor.view import LineView
from aish.executor.engine import EDIT_LINE
from aish.executor.keyboard import CTRL_C
from aish.executor.live import LiveBash
from aish.store.history_index import HistoryIndex

Destination = Literal["bash", "model", "unsure", "aish"]
_LABELS = {
    "bash": ("class:quiet", "bash"),
    "model": ("class:to-model", "ai"),
    "unsure": ("class:to-unsure", "unsure"),
    "aish": ("class:quiet", "aish"),
}
_COMPLETION_SECONDS = 0.7  # how long the keys typed after Tab wait for its result
_COMPLETION_SECONDS_AT_ENTER = 5


@dataclass(frozen=True)
class Entered:
    text: str
    to: Destination


@dataclass(frozen=True)
class Pressed:
    """Keys that bash has to handle, with the line around the cursor."""

    keys: str
    before: str
    after: str


Ending = Entered | Pressed | Literal["interrupt", "end of input", "ask about failure"]


class Shell(Protocol):
    """What the editor knows of the shell. Only `catch_up` may wait."""

    def destination(self, line: str) -> Destination: ...

    def is_stale(self) -> bool:
        """Whether a command has run since the shell was last looked at."""

    async def catch_up(self) -> None: ...

    def is_command(self, name: str) -> bool: ...

    def key_bindings(self) -> str: ...

    def readline_settings(self) -> dict[str, str]:
        """As `bind -v` has them: "completion-ignore-case" is "on" or "off"."""


class LineEditor:
    def __init__(
        self, bash: LiveBash, shell: Shell, history: HistoryIndex, completer: Completer, *, colour: bool
    ) -> None:
        self.on_prose: Callable[[], None] = lambda: None
        self._bash, self._shell, self._history, self._completer = bash, shell, history, completer
        self._buffer = Buffer(name=DEFAULT_BUFFER, accept_handler=self._enter, on_text_changed=self._on_text_changed)
        self._route = lru_cache(maxsize=1)(shell.destination)
        self._pinned: Destination | None = None  # by the user, or because the command is unfinished
        self._next_line = ""  # what Ctrl-O has fetched from history
        self._is_menu_fresh = False
        self._keys = KeyInput(bash.keyboard)
        self._recall = Recall(history, self._buffer, self._unpin)
        self._completing: asyncio.Task[None] | None = None
        self._line_at_tab: Document | None = None
        self._lexer = LineLexer(self.destination, shell.is_command)
        self._view = LineView(self._buffer, self._lexer, self._label, lambda: self._recall.search_prompt)
        self._offers_help = False
        bind_user_keys = lru_cache(maxsize=1)(self._make_user_bindings)
        user_bindings = DynamicKeyBindings(lambda: bind_user_keys(shell.key_bindings()))
        bindings = merge_key_bindings([self._make_bindings(), load_auto_suggest_bindings(), user_bindings])
        self._app = make_application(bash.terminal, self._keys, self._view.container, bindings, colour=colour)
        self._app.before_render += self._before_render
        self._app.after_render += self._after_render
        bash.on_resize = self._app.redraw_resized
        self._is_first_drawing = True
        self._background = BackgroundOutput(self._app, bash.terminal)

    async def read(self, prompt: str, before: str = "", after: str = "", *, offers_help: bool = False) -> Ending:
        self._view.prompt, self._view.continuation = draw_prompt(prompt), draw_prompt(self._bash.prompt.continuation)
        before, self._next_line = before or self._next_line, ""
        self._app.output.write_raw(self._view.prompt.announcements)
        self._app.editing_mode = EditingMode.VI if self._bash.prompt.is_vi else EditingMode.EMACS
        self._app.erase_when_done, self._is_first_drawing = False, True
        self._buffer.reset(Document(before + after, len(before)))
        self._recall.reset()
        self._unpin()
        self._route.cache_clear()
        self._offers_help = offers_help
        self._bash.show_background = self._background.show
        try:
            ending: Ending = await self._app.run_async(set_exception_handler=False, handle_sigint=False)
        finally:
            self._bash.show_background = self._bash.terminal.write
            self._background.flush()
        return ending

    def destination(self) -> Destination:
        """Where the line will go. The label, the colours and Enter all read this one value."""
        text = self._buffer.text
        return self._pinned if self._pinned and not text.startswith("? ") else self._route(text)

    def reconsider(self) -> None:
        """Routes and colours the line afresh, since what is known of the shell has changed."""
        self._route.cache_clear()
        self._lexer.generation += 1
        if self._buffer.text:
            self._app.invalidate()

    def make_room_above(self) -> None:
        """Erases the line for a moment, so that what is printed next stands above it."""
        self._app.renderer.erase()
        self._app.invalidate()

    def fail(self, error: BaseException) -> bool:
        """Make `read` raise this. False if no line is being read."""
        is_reading = self._app.is_running and not self._app.is_done
        if is_reading:
            self._app.exit(exception=error)
        return is_reading

    def _unpin(self) -> None:
        self._pinned = None

    def _label(self) -> tuple[str, str]:
        if not self._buffer.text.strip():
            return "class:quiet", "Ctrl-G asks for a fix" if self._offers_help and not self._app.is_done else ""
        if self._app.is_done and self.destination() != "model":
            return "", ""  # a command stays on the screen just as bash would leave it
        return _LABELS[self.destination()]

    def _on_text_changed(self, _buffer: Buffer) -> None:
        if not self._buffer.text:
            self._unpin()
            self._recall.stop_browsing()

    def _before_render(self, _app: object) -> None:
        text, suggestion = self._buffer.text, None
        if self._app.is_done:
            self._buffer.complete_state = None
        elif text.strip():
            if not (self._recall.is_browsing or self._buffer.complete_state or self._pinned):
                suggestion = self._history.suggest(text, self._bash.prompt.cwd)
            if self.destination() == "model":
                self.on_prose()
        self._buffer.suggestion = Suggestion(suggestion[len(text) :]) if suggestion else None

    def _after_render(self, _app: object) -> None:
        if self._is_first_drawing:
            self._is_first_drawing = False
            self._bash.terminal.write(b"\x1b]133;B\a")  # the prompt ends here

    def _make_bindings(self) -> KeyBindings:
        bindings, buffer = readline_bindings(), self._buffer
        is_row_empty = Condition(lambda: buffer.document.on_last_line and not buffer.document.current_line)
        is_choosing = Condition(lambda: bool(buffer.complete_state and buffer.complete_state.current_completion))
        for keys, when, handler in (
            (["enter"], True, lambda _: buffer.validate_and_handle()),
            (["c-o"], emacs_mode, self._enter_and_get_next),
            (["enter"], is_choosing, lambda _: setattr(buffer, "complete_state", None)),
            (["escape", "enter"], emacs_mode, lambda _: buffer.insert_text("\n")),
            (["tab"], True, self._tab),
            (["tab"], has_completions, self._tab_in_menu),
            (["s-tab"], has_completions, lambda _: buffer.complete_previous()),
            (["c-g"], True, self._flip),
            (["c-c"], True, self._interrupt),
            (["c-d"], is_row_empty, self._end_input),
            (["c-x", "c-e"], True, self._hand_to_bash(EDIT_LINE)),
            (["v"], vi_navigation_mode, self._hand_to_bash(EDIT_LINE)),
        ):
            bindings.add(*keys, filter=when)(handler)
        for notation in LEFT_TO_BASH:
            bindings.add(*keys_of(notation), filter=emacs_mode)(self._hand_to_bash(notation))
        self._recall.bind(bindings)
        return bindings

    def _make_user_bindings(self, listing: str) -> KeyBindings:
        bindings = KeyBindings()
        for keys, notation in user_keys(listing).items():
            bindings.add(*keys)(self._hand_to_bash(notation))
        return bindings

    def _hand_to_bash(self, keys: str) -> Callable[[KeyPressEvent], None]:
        def hand_over(_event: KeyPressEvent) -> None:
            document = self._buffer.document
            self._app.erase_when_done = True
            self._app.exit(result=Pressed(keys, document.text_before_cursor, document.text_after_cursor))

        return hand_over

    def _enter(self, _buffer: Buffer) -> bool:
        """True tells prompt_toolkit to leave the text in place."""
        if self._completing and not self._completing.done() and self._buffer.document == self._line_at_tab:
            self._keys.hold_for(self._app.create_background_task(self._enter_when_completed(self._completing)))
            return True
        self._stop_completing()
        # The last command may have made a command of this line's first word, so only a line for bash need not wait.
        if self._pinned or self.destination() == "bash" or not self._shell.is_stale():
            self._submit()
        else:
            self._keys.hold_for(self._app.create_background_task(self._submit_when_caught_up()))
        return True

    async def _enter_when_completed(self, completing: asyncio.Task[None]) -> None:
        """Whoever types Tab and Enter means the completed line."""
        keyboard, self._line_at_tab = self._bash.keyboard, None
        is_over = asyncio.Event()
        completing.add_done_callback(lambda _: is_over.set())
        with keyboard.listening(lambda: is_over.set() if CTRL_C in keyboard.pending else None), suppress(TimeoutError):
            await asyncio.wait_for(is_over.wait(), _COMPLETION_SECONDS_AT_ENTER)
        if CTRL_C in keyboard.pending and not completing.done():
            del keyboard.pending[: keyboard.pending.index(CTRL_C)]
        else:
            self._enter(self._buffer)

    def _enter_and_get_next(self, _event: KeyPressEvent) -> None:
        self._next_line = self._recall.following_line
        self._enter(self._buffer)

    def _end_input(self, _event: KeyPressEvent) -> None:
        if not self._buffer.text:
            self._app.exit(result="end of input")
        elif self.destination() == "bash" and is_unfinished(self._buffer.text):  # bash decides what Ctrl-D means there
            self._buffer.delete_before_cursor()
            self._app.exit(result=Entered(self._buffer.text, "bash"))
            self._bash.keyboard.pending[:0] = b"\x04"

    async def _submit_when_caught_up(self) -> None:
        await self._shell.catch_up()
        self.reconsider()
        self._submit()

    def _submit(self) -> None:
        text, to = self._buffer.text, self.destination()
        self._buffer.cursor_position = len(text)
        if to == "bash" and is_unfinished(text.removeprefix("$ ")):
            self._pinned = "bash"  # the rows of a here-document may well read as prose
            self._buffer.insert_text("\n")
        else:
            self._app.exit(result=Entered(text, to))

    def _interrupt(self, _event: KeyPressEvent) -> None:
        self._pinned = "bash" if self.destination() == "bash" else "unsure"  # no label stays behind
        self._buffer.cursor_position = len(self._buffer.text)
        self._buffer.insert_text("^C")
        self._app.exit(result="interrupt")

    def _flip(self, _event: KeyPressEvent) -> None:
        if self._buffer.complete_state:
            self._buffer.cancel_completion()
        elif self._buffer.text.strip():
            flipped: Destination = "bash" if self.destination() == "model" else "model"
            self._pinned = None if self._route(self._buffer.text) == flipped else flipped
        elif self._offers_help:
            self._buffer.insert_text("fix that")  # only for the screen
            self._pinned = "model"
            self._app.exit(result="ask about failure")

    def _tab(self, _event: KeyPressEvent) -> None:
        self._stop_completing()
        self._is_menu_fresh, self._line_at_tab = True, self._buffer.document
        self._completing = self._app.create_background_task(self._complete())
        self._keys.hold_for(self._completing, _COMPLETION_SECONDS)

    def _tab_in_menu(self, _event: KeyPressEvent) -> None:
        # In bash it takes two Tabs to see the list, so the second must not select an item.
        if not self._is_menu_fresh:
            self._buffer.complete_next()
        self._is_menu_fresh = False

    def _stop_completing(self) -> None:
        if self._completing:
            self._completing.cancel()

    async def _complete(self) -> None:
        first_word, *rest = self._buffer.document.text_before_cursor.split(" ")
        # A command that is only half typed may still look like prose, and its first word is always bash's to complete.
        is_prose = self.destination() == "model" and not self._shell.is_command(first_word)
        await self._completer.complete(self._buffer, is_prose=is_prose and bool(rest))
        self._app.renderer.erase()  # the completer may have drawn a dialog of its own
        self._app.invalidate()
