"""How the line looks: the prompt, the colours, the suggestion, the label and the menu."""

from collections.abc import Callable

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import fragment_list_width
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    DynamicContainer,
    FormattedTextControl,
    HSplit,
    Window,
)
from prompt_toolkit.layout.processors import AppendAutoSuggestion, BeforeInput
from prompt_toolkit.lexers import Lexer

from aish.editor.decorations import Elide, Label
from aish.editor.menu import menu_of
from aish.editor.prompt import draw_prompt


class LineView:
    def __init__(
        self, buffer: Buffer, lexer: Lexer, label: Callable[[], tuple[str, str]], search: Callable[[], str | None]
    ) -> None:
        self.prompt = self.continuation = draw_prompt("")
        self._search = search
        processors = [Elide(), AppendAutoSuggestion(), BeforeInput(self._lead), Label(label, self._indent)]
        above = Window(FormattedTextControl(lambda: self.prompt.above), wrap_lines=True, dont_extend_height=True)
        line = Window(
            BufferControl(buffer, input_processors=processors, lexer=lexer, include_default_input_processors=False),
            wrap_lines=True,
            dont_extend_height=True,
            get_line_prefix=lambda number, wraps: self.continuation.last if number and not wraps else [],
        )
        menu = menu_of(buffer)
        has_above, has_menu = Condition(lambda: bool(self.prompt.above)), Condition(lambda: bool(buffer.complete_state))
        stack = HSplit([ConditionalContainer(above, has_above), line, ConditionalContainer(menu, has_menu)])
        # HSplit takes a third of the time of each drawing, so it is left out when there is only the line.
        self.container = DynamicContainer(lambda: stack if has_above() or has_menu() else line)

    def _lead(self) -> StyleAndTextTuples:
        search = self._search()
        return [("", search)] if search else self.prompt.last

    def _indent(self, line_number: int) -> int:
        return fragment_list_width(self.continuation.last) if line_number else 0
