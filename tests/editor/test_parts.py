import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.editor.continuation import is_unfinished
from aish.editor.highlight import command_names, highlight, load_syntax
from aish.editor.prompt import draw_prompt
from aish.editor.user_keys import user_keys


@pytest.mark.parametrize(
    "command",
    ["if true", "echo 'a", "echo \"it's", "ls |", "ls && # so", "a \\", "cat <<E\nx", "f() {", "echo $(ls", "a=("],
)
def test_an_unfinished_command_gets_another_row(command):
    assert is_unfinished(command)


@pytest.mark.parametrize("command", ["ls", "echo if", "echo )", "a \\\\", "ls # it's \\", "cat <<E\nx\nE", "fi", "a &"])
def test_anything_else_is_for_bash_to_judge(command):
    assert not is_unfinished(command)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("A=1 env -i | sort 2>&1 >out && x", ["env", "sort", "x"]),
        ("if test a; then echo 'b; c'; fi # d", ["test", "echo"]),
        ("f() { ls; }; a=(one two); ((n++))", ["ls"]),
        ("cat <<E\nwords here\nE", ["cat"]),
    ],
)
def test_the_words_in_command_position(line, names):
    assert [name for _, name in command_names(line)] == names


@given(st.text("ab '\"$(){}|;&<>#\\\n=é"))
def test_colours_never_change_the_text(line):
    load_syntax()
    assert "".join(text for _, text in highlight(line, bool)) == line


@pytest.mark.parametrize(
    ("prompt", "widths", "announced"),
    [
        ("\1\x1b[1;32m\2me\1\x1b(B\x1b[m\2$ ", (4,), ""),
        ("\x1b]0;title\a\r\n日本\r\n> ", (0, 4, 2), "\x1b]0;title\a"),
        ("      right\r\x1b[38:5:196mleft> ", (6,), ""),
        ("\x1b[s\x1b[70Cclock\x1b[u\x1b[K$ ", (2,), ""),
    ],
)
def test_only_what_takes_room_is_counted_in_a_prompt(prompt, widths, announced):
    assert (draw_prompt(prompt).widths, draw_prompt(prompt).announcements) == (widths, announced)


def test_the_users_keys_are_told_from_plumbing():
    listing = '"\\C-r": "search"\n"\\ec" "cd"\n"\\C-x\\C-t": "x"\n"\\e[A": "up"\n"\\e[7771~": "ours"\n"\\C-m": "ours"\n'
    assert user_keys(listing) == {
        ("c-r",): r"\C-r",
        ("escape", "c"): r"\ec",
        ("c-x", "c-t"): r"\C-x\C-t",
        ("up",): r"\e[A",
    }
