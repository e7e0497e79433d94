"""The same keys make the same line in aish as in plain bash, whatever ~/.inputrc and `bind` have made of them."""

import os
import re

import pytest

from tests.terminal.driver import CTRL_C, CTRL_D, DOWN, END, HOME, LEFT, UP, pasted

HISTORY = ["echo one two", "true a/b c.d", "ls -l /tmp", "echo three 'x y'"]
VI = "set editing-mode vi"
WORDS = "echo foo/bar.txt two  (x) o"
ARROWS_SEARCH = '"\\e[A": history-search-backward\n"\\e[B": history-search-forward'

# ~/.inputrc, ~/.bashrc, and the keys of each line.
SET_UPS = {
    "emacs": (
        "",
        "",
        [
            *(WORDS + keys for keys in ("\x17\x17\x01\x19", "\x1bb\x1bb\x0b\x1f", "\x1b\x7f\x02\x17\x19\x1by", "\x14")),
            *(WORDS + keys for keys in ("\x01\x1b2\x1bd", "\x1b-\x1bu", "\x01\x1bf\x1bc\x1bt", "\x1b\x02\x1b\x04\x19")),
            *(WORDS + keys for keys in ("\x1b \x01\x1d/\x18\x18", "\x1b3x", "\x1bB\x1b\\", "\x16\x01", "\x1br")),
            "\x18(a\x02\x18)\x18e\x18e",
            "x \x1b.\x1b.",
            "x \x1b0\x1b.",
            "echo $HOSTTYPE !!\x1b\x05",
            "cat ap*\x18*",
            "ec\x10\x10",
            "\x1b<\x0e",
            "\x10x\x10\x0e",
            "\x12ec\x12\x06",
            "\x12t\x12\x12\x05\x0e",
            "typed\x12one\x07",
            "\x12ls\x17\x17\x05",
            "\x1bpa/b\r",
            "\x10x\x0e\x10",
            pasted("a\nb") + "\x01#",
            pasted("a\nb") + "\x15c",
        ],
    ),
    "accents, wide characters and emoji": (
        "",
        "",
        [
            f"e\u0301{LEFT}X",
            "ae\u0301\x7f",
            f"e\u0301b{HOME}\x04",
            "ae\u0301\x14",
            f"日本語{LEFT}{LEFT}X",
            f"a❤\ufe0f{LEFT}X",
            f"👩\u200d💻{LEFT}{LEFT}X",
            "café été\x1bb\x1bb\x1bd",
        ],
    ),
    "functions on other keys": (
        """set bind-tty-special-chars off
        "\\C-w": unix-filename-rubout
        Space: magic-space
        "\\C-u": kill-whole-line
        "\\C-j": backward-word
        "\\C-g": beginning-of-line
        "\\C-o": shell-backward-kill-word
        "\\e[1;2D": shell-backward-word
        "\\C-xd": dabbrev-expand
        "\\C-v": universal-argument
        "\\e[13;2u": end-of-line
        "\\ep": history-substring-search-backward
        "%": backward-char""",
        r"""bind -r '\C-t'; bind -u kill-line""",
        [
            "ls /usr/local/bin\x17\x17\x19\x19",
            "sudo !! x",
            "cat !$ ",
            f"abc{LEFT}\x15",
            "ab cd\nX",
            "ab\x07X\x1b[13;2uY",
            "echo 'a b'\x0f",
            "echo 'a b'\x1b[1;2DX",
            "thr\x18d",
            "\x16x\x1612y",
            "a/\x1bp",
            "ab%%c",
            "ab\x14\x01\x0b",
        ],
    ),
    "what stty binds wins, unless told otherwise": ('"\\C-w": unix-filename-rubout', "", ["ls /usr/bin\x17"]),
    "keys that stty has moved": (
        "",
        "stty erase ^B werase ^F kill ^E -ixon",
        ["abc\x02", "a b\x06", "a\x05b", "\x11\x01"],
    ),
    "arrows that search": (
        ARROWS_SEARCH,
        "",
        ["ec" + UP, "ec" + UP + UP + DOWN, "ec" + UP + DOWN, "nothing" + UP, UP + UP, f"ecx{LEFT}{UP}{END}!"],
    ),
    "completion in a cycle": (
        'TAB: menu-complete\n"\\e[Z": menu-complete-backward',
        "",
        ["cat ap\t", "cat ap\t\t", "cat ap\t\t\t", "cat ap\x1b[Z", "cat ap\t\t\x1b[Z", "cat b\tap\t"],
    ),
    "a cycle that first lists": (
        "TAB: menu-complete\nset show-all-if-ambiguous on\nset menu-complete-display-prefix on",
        "",
        ["cat a\t", "cat a\t\t", "cat ap\t", "cat ap\t\t", "cat ap\t\t\t", "cat b\t"],
    ),
    "macros": (
        '''"\\es": "\\C-asudo \\C-e"
        "\\C-xq": "\\eb\\"\\ef\\""
        "(": "\\C-v()\\C-b"
        ";l": " | less"
        "é": "è"
        "\\eOP": "\\es --help"
        "\\C-xr": "\\C-utrue\\rleft over"
        "\\C-xt": "a\\C-xub"''',
        r"""bind -x '"\C-xu": READLINE_LINE=${READLINE_LINE^^}'""",
        ["ls\x1bs", "a b\x18q", "f(x", "ls;l", "a;b", "éà", "ls\x1bOP", "junk\x18r", "\x18t"],
    ),
    "vi": (
        VI,
        "",
        [
            *(WORDS + "\x1b" + keys for keys in ("0wdw.", "02wcWX\x1bw.", "bbD0P", "0fod;", "0t.;rZ", "0xp", "0~~$X")),
            *(WORDS + "\x1b" + keys for keys in ("F)%", "0yeAx\x1bp", "0d2wu", "0ix\x1bAy\x1bU", "ddiab", "0Rxy\x1b")),
            *(
                WORDS + "\x1b" + keys
                for keys in ("0wma$`a", "5|sq", "Sa", "0eea-", "A\x17\x17\x17", "_", "0dt.", "BdB")
            ),
            "\x1bkk",
            "\x1bkkjA!",
            "\x1b/echo\rn",
            "\x1b/^t\r",
            *("\x1b" + keys for keys in ("/e\r/\r", "kkk?e\r", "/e\rnnN", "/ls\rk", "/none\rk", "kcwX\x1bjk", "G")),
            WORDS + "\x1b0wRab\x7f\x1b",
            "cat b\x1b\\",
            "cat ap\x1b*",
            "cat ap\x0e\x0e",
            f"{UP}{LEFT}X",
            "ae\u0301b\x1bhx",
        ],
    ),
    "both vi keymaps": (
        VI
        + """
        set keyseq-timeout 20000
        set keymap vi-insert
        "jk": vi-movement-mode
        "jj": "\\e"
        "\\C-a": beginning-of-line
        "\\e.": yank-last-arg
        set keymap vi-command
        "H": beginning-of-line
        "k": history-search-backward
        "diw": "lbdw"
        "gs": "Isudo \\e"
        "\\C-e": emacs-editing-mode""",
        r"""bind -m vi-command -x '"Q": READLINE_LINE=${READLINE_LINE^^}'""",
        [
            "abjkx",
            "abjj0x",
            "ajbj\x01X",
            "x \x1b.",
            "abc\x1bHx",
            "ec \x1bk",
            "ab cde f\x1bbbldiw",
            "ls\x1bgs",
            "ab\x1bQx",
            "ab\x1b\x05X\x1bbY",
        ],
    ),
}


@pytest.mark.parametrize(("inputrc", "rc", "lines"), SET_UPS.values(), ids=SET_UPS)
def test_keys_make_the_line_that_they_make_in_bash(twins, inputrc, rc, lines):
    bash, aish = twins(inputrc=inputrc, rc=rc, history=HISTORY)
    assert {keys: aish.line_after(keys) for keys in lines} == {keys: bash.line_after(keys) for keys in lines}


@pytest.mark.parametrize(
    ("rc", "keys", "line"),
    [
        pytest.param("mend() { history -s 'echo mended'; }", "mend\r" + UP, "echo mended", id="-s in a function"),
        pytest.param("mend() { history -s ls; }", "true\rmend\r" + UP + UP, "true", id="-s takes the call's place"),
        pytest.param("", "history -s ls -l /tmp\r" + UP, "ls -l /tmp", id="-s of an older line"),
        pytest.param("drop() { history -d -2; }", ": a\r: b\rdrop\r" + UP + UP, ": a", id="-d in a function"),
        pytest.param("wipe() { history -c; }", ": a\rwipe\r" + UP + "x", "x", id="-c in a function"),
        pytest.param(
            "PROMPT_COMMAND='history -a; history -c; history -r'",
            "echo : elsewhere >>$HISTFILE\r" + UP + UP,
            ": elsewhere",
            id="shared by -c and -r",
        ),
        pytest.param("", ": a\r: b\r: b\r" + UP + UP, ": b", id="repeats are kept"),
        pytest.param("HISTCONTROL=ignoredups", ": a\r: b\r: b\r" + UP + UP, ": a", id="or not"),
        pytest.param("", ": a\r: b\r: c\r\x12: a\x0f\x0f", ": c", id="Ctrl-O after a search"),
        pytest.param("", "what is this\x1b#" + UP, "#what is this", id="a comment"),
    ],
)
def test_history_is_recalled_as_in_bash(twins, rc, keys, line):
    for twin in twins(rc=rc, history=HISTORY):
        assert twin.line_after(keys) == line + "|"


@pytest.mark.parametrize(
    ("binding", "keys", "line"),
    [
        pytest.param(r"""bind -x '"\C-o": READLINE_LINE+=-ran'""", "abc\x0f" + END, "abc-ran", id="a command"),
        pytest.param("""bind '"b": "B"'""", "abc", "aBc", id="a letter"),
        pytest.param("set -o vi", "abc\x1b0xA", "bc", id="vi mode"),
    ],
)
def test_a_binding_that_was_typed_ahead_holds_for_the_keys_after_it(start, home, binding, keys, line):
    os.mkfifo(home / "gate")
    shell = start()
    shell.start("echo started; stty -iexten; cat gate")
    shell.send(f"{binding}\r{keys}")
    shell.see("^abc")
    (home / "gate").write_text("")
    shell.see_line(f"p> {line}")


@pytest.mark.parametrize("key", ["\x1b[13;2u", "\x1b[27;2;13~", "\x1b\r"])
def test_shift_enter_starts_a_row(start, server, key):
    server.add("fine")
    start().run(f"? one{key}two")
    assert server.requests[0]["messages"][-1]["content"].endswith("one\ntwo")


def test_esc_alone_ends_a_search_and_not_insert_mode(twins):
    for twin in twins(inputrc=VI + "\nset keyseq-timeout 20", history=HISTORY):
        twin.shell.send("\x12one")
        twin.shell.see("`one'")
        twin.shell.send("\x1b")
        twin.shell.see_line("p> echo ")
        assert twin.line_after("x") == "echo x|one two"


def test_keys_that_the_terminal_spells_out(start):
    shell = start()
    shell.send("a\x1b[32;2ub c\x1b[98;3uX\x1b[27;5;97~Y")
    shell.see(r"^p> Ya b Xc")
    shell.press("\x1b[99;5u")


def test_a_macro_that_calls_itself_ends(start):
    shell = start(rc="""bind '"a": "a"'""")
    shell.send("ab")
    shell.see_line("p> b")


def test_a_line_that_a_macro_enters_is_routed(start, server):
    server.add("the answer")
    shell = start(rc=r"""bind '"\ew": "what is the biggest file here\n"'""")
    shell.send("\x1bw")
    shell.see("^the answer$")


def test_the_start_of_a_sequence_is_typed_once_its_time_is_up(start):
    shell = start(rc="""set -o vi; bind '"jk": vi-movement-mode' 'set keyseq-timeout 50'""")
    shell.send("j")
    shell.see_line("p> j")
    shell.send("k")
    shell.see_line("p> jk")


@pytest.mark.parametrize(
    ("setting", "sequence"), [("bell-style none", b"\a"), ("enable-bracketed-paste off", b"2004h")]
)
@pytest.mark.parametrize("is_set", [True, False])
def test_settings_that_silence_something(start, setting, sequence, is_set):
    shell = start(rc=f"bind 'set {setting}'" * is_set)
    shell.run("true")
    known = len(shell.raw)
    shell.run("\x7f\x7fx\x7f")
    sent = re.sub(rb"\x1b\][^\a\x1b]*\a", b"", shell.raw[known:])
    assert (sequence in sent) != is_set


def test_the_keys_that_interrupt_and_end_are_sttys(start):
    shell = start()
    shell.run("stty intr ^X eof ^B")
    shell.press("ab" + CTRL_C + CTRL_D + "\x18")
    assert "p> ab^X" in shell.text and shell.value("$?") == "130"
    shell.send(CTRL_D + "\x02")
    assert shell.exit_status() == 0


def test_an_inputrc_can_be_read_again(start, home):
    shell = start()
    (home / ".inputrc").write_text('"a": "b"\n')
    shell.send("a\x18\x12a")
    shell.see_line("p> ab")


def test_line_editing_can_be_switched_off_and_on(twins):
    for twin in twins(rc="PS1='$? p> '"):
        for line, prompt in [
            ("set +o emacs; (exit 3)", "3"),
            ("shopt -qo emacs", "1"),
            ("[ 'a\tb' = $'a\\tb' ] && (exit 4)", "4"),
            ("set +o emacs; (exit 5)", "5"),
            ("set -o emacs; (exit 6)", "6"),
            ("-qo emacs\x01shopt ", "0"),
        ]:
            twin.shell.send(line + "\r")
            twin.shell.see_line(f"{prompt} p> ")
