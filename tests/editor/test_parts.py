import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.editor.continuation import is_unfinished
from aish.editor.highlight import command_names, load_syntax, styles_of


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
def test_each_character_has_one_colour(line):
    load_syntax()
    assert len(styles_of(line, bool)) == len(line)
