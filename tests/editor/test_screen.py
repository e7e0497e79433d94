import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.editor.prompt import Lead, measure, prefix_in
from aish.editor.screen import Screen, lay_out
from aish.repl.history import changes


@pytest.mark.parametrize(
    ("prompt", "column", "rows", "right_part"),
    [
        ("\x1b[1;32mme\x1b(B\x1b[m$ ", 4, 0, None),
        ("\x1b]0;title\a\r\n日本\r\n> ", 2, 2, None),
        ("\x1bPtmux;\x1b\x1b]1337;a\a\x1b\\> ", 2, 0, None),
        ("       right\r\x1b[38:5:196mleft> ", 6, 0, 7),
        ("\x1b[s\x1b[15Cclock\x1b[u$ ", 2, 0, 15),
        ("\x1b[s\x1b[15Cclock\x1b[u\x1b[K$ ", 2, 0, None),
        ("\x1b7\x1b[1;15Hclock\x1b8$ ", 2, 0, None),
        ("x" * 20, 0, 1, None),
        ("x" * 19 + "語", 2, 1, None),
    ],
)
def test_where_a_prompt_leaves_the_cursor(prompt, column, rows, right_part):
    assert measure(prompt, 20)[1:] == (column, rows, right_part or Lead().right_part)


@pytest.mark.parametrize(
    ("output", "prefix"),
    [
        ("out\r\n(k8s) ", "(k8s) "),
        ("\x1b]0;title\a\x1b[31m(k8s)\x1b[0m ", "\x1b[31m(k8s)\x1b[0m "),
        ("out\x1b]0;title\a", ""),
        ("x" * 30, ""),
        ("status\x1b[?1049l", ""),
    ],
)
def test_the_prefix_that_a_hook_has_left(output, prefix):
    assert prefix_in(output, 20, "") == prefix


@given(st.lists(st.tuples(st.text("ab 語\n\t\x01", max_size=30), st.integers(0, 30)), min_size=1, max_size=4))
def test_the_screen_does_not_depend_on_what_it_showed_before(lines):
    def shown(lines):
        screen, terminal = Screen(), pyte.Screen(11, 40)
        for text, cursor in lines:
            screen.paint(*lay_out([("", each) for each in text], cursor, [measure("p> ", 11)], 11), 11)
        pyte.Stream(terminal).feed(screen.output)
        cells = [[terminal.buffer[y][x].data for x in range(11)] for y in range(40)]
        return cells, terminal.cursor.y, terminal.cursor.x

    assert shown(lines) == shown(lines[-1:])


@pytest.mark.parametrize(
    ("expected", "actual", "lost", "gained"),
    [
        ("abc", "abc", "", ""),
        ("abc", "bc", "", ""),
        ("bc", "abc", "", ""),
        ("abc", "abx", "c", "x"),
        ("abc", "abxc", "", "xc"),
        ("abc", "ac", "b", ""),
        ("abc", "aba", "c", "a"),
        ("", "ab", "", "ab"),
    ],
)
def test_what_has_happened_to_bashs_history(expected, actual, lost, gained):
    assert changes(list(expected), list(actual)) == (list(lost), list(gained))
