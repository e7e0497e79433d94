import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.editor.keymap import FLIP, IGNORED, MACRO, NEW_ROW, SHELL_COMMAND, Binding, read_keymap, standard_keymap

FUNCTIONS = r"""
# kill-region (not bound)
"\C-x\C-?": backward-kill-line
"\M-b": backward-word
"j\000": self-insert
"\"": self-insert
"\C-\\": yank
"\C-g": abort
"\C-t": undo
"""
MACROS = r"""
"jk": "\e"
"\303\251": "\M-C\M-(\"\C-m"
"\C-m": "\e[7775~\e[7776~"
"\C-o": "\e[7775~\e[7776~"
"\e[y": "ours"
"""
COMMANDS = r"""
"\C-r": "search \"a\""
"\ec" "as bash 5.3 lists it"
"\C-t": "no longer"
"\e[7771~": "ours"
"""


@pytest.mark.parametrize(
    ("keys", "binding"),
    [
        (b"\x18\x7f", Binding("backward-kill-line")),
        (b"\x1bb", Binding("backward-word")),
        (b"j", Binding("self-insert")),
        (b'"', Binding("self-insert")),
        (b"\x1c", Binding("yank")),
        (b"\a", Binding(FLIP)),
        (b"\x14", Binding("undo")),
        (b"jk", Binding(MACRO, b"\x1b")),
        ("é".encode(), Binding(MACRO, 'è"\r'.encode())),
        (b"\r", Binding("accept-line")),
        (b"\x0f", Binding("operate-and-get-next")),
        (b"\x12", Binding(SHELL_COMMAND)),
        (b"\x1bc", Binding(SHELL_COMMAND)),
        (b"\x1b[y", None),
        (b"\x1b[7771~", None),
    ],
)
def test_readlines_listings_are_read(keys, binding):
    assert read_keymap("emacs", FUNCTIONS, MACROS, COMMANDS).bound.get(keys) == binding


@pytest.mark.parametrize(
    ("typed", "binding"),
    [
        (b"\x1b[13;2u", Binding(NEW_ROW)),
        (b"\x1b[27;2;13~", Binding(NEW_ROW)),
        (b"\x1b[13;5u", Binding(MACRO, b"\r")),
        (b"\x1b[97;69u", Binding(MACRO, b"\x01")),  # with Caps Lock
        (b"\x1b[127;3u", Binding(MACRO, b"\x1b\x7f")),
        (b"\x1b[27u", Binding(MACRO, b"\x1b")),
        (b"\x1b[97;1:3u", Binding(IGNORED)),  # a release
        (b"\x1b[57441;2u", Binding(IGNORED)),  # Shift itself
        (b"\x1b[<0;3;4M", Binding(IGNORED)),
        (b"\x1b[12;40R", Binding(IGNORED)),
    ],
)
def test_what_a_terminal_spells_out_or_reports(typed, binding):
    assert standard_keymap().first_key(typed + b"x") == (binding, len(typed), False)


@pytest.mark.parametrize("typed", [b"\x1b", b"\x1b[", b"\x1b[13;", b"\xe6\x97"])
def test_half_a_key_waits_for_the_rest(typed):
    assert standard_keymap().first_key(typed, joins_text=True)[2]


@given(st.lists(st.sampled_from([b"\x1b", b"[", b"1", b";", b"u", b"O", b"\xe6", b"\x97", b"\xff", b"\0"]), min_size=1))
def test_every_key_takes_some_of_what_was_typed(pieces):
    typed = b"".join(pieces)
    assert all(0 < standard_keymap().first_key(typed, joins_text=joins)[1] <= len(typed) for joins in (True, False))
