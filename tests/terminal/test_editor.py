import os

import pytest

from tests.terminal.driver import CTRL_C, CTRL_R, CTRL_U, DOWN, END, HOME, RIGHT, UP, need, pasted


def test_a_suggestion_is_grey_and_is_taken_only_on_request(start):
    shell = start()
    shell.run("echo suggested")
    shell.send("echo s")
    shell.see(r"p> echo suggested +bash\Z")
    assert shell.screen.buffer[shell.screen.cursor.y][shell.screen.cursor.x].fg == "brightblack"
    shell.run("")
    shell.see("^s$")
    shell.send("echo su")
    shell.see(r"p> echo suggested +bash\Z")
    shell.send(RIGHT)
    shell.see_line("p> echo suggested")


def test_keys_that_reach_into_history(start):
    shell = start()
    for line in ("echo apple", "true banana", "echo cherry 'last word'"):
        shell.run(line)
    for keys, line in [
        ("ec" + UP + UP, "p> echo apple"),
        (DOWN + DOWN, "p> ec"),
        (CTRL_U + "x \x1b.", "p> x 'last word'"),
        ("\x1b.", "p> x banana"),
        (CTRL_U + CTRL_R + "ech" + CTRL_R + END, "p> echo apple"),
    ]:
        shell.send(keys)
        shell.see_line(line)
    shell.run(CTRL_U + CTRL_R + "cherr")
    shell.see(r"^p> echo cherry 'last word'\ncherry last word\np>\Z")


@pytest.mark.parametrize(
    ("keys", "output"),
    [
        pytest.param("echo a/b_c-d\x1bb\x1bbX\r", "a/b_Xc-d", id="words are letters and digits"),
        pytest.param("echo one.two\x01\x1bf\x1bf\x1bd\x1b\x7f\r", "", id="killing words"),
        pytest.param("echo \x1b[Ia\x1b[2;1R\x1b[15;2~b\x1bz\x00c\r", "abc", id="reports and unbound keys"),
        pytest.param("if true; then\r\tech\tyes\rfi\r", "yes", id="Tab on a later row"),
        pytest.param("echo a b\x1bt\r", "b a", id="swapping words"),
        pytest.param("echo 'a\rjunk\x15\x15b'\r", "a\nb", id="Ctrl-U stays in its row"),
        pytest.param("cat <<E\rtext\r\x04", "text", id="Ctrl-D ends a here-document"),
        pytest.param("true one two\recho \x1b1\x1b.\r", "one", id="an argument by number"),
        pytest.param(f"echo 1\recho 2\r{UP}x{UP}-\r", "1-", id="Up goes on after a change"),
        pytest.param(f"echo 1\recho 2\r{UP}{UP}\x0f-\r", "2-", id="Ctrl-O"),
    ],
)
def test_keys_do_what_they_do_in_readline(start, keys, output):
    shell = start()
    shell.send(keys)
    shell.until(lambda: shell.text.endswith(f"\n{output}\np>"), repr(output))


def test_ctrl_x_ctrl_e_edits_in_the_users_editor(start):
    shell = start(rc="EDITOR='sed -i s/draft/final/'")
    shell.send("echo draft\x18\x05")
    shell.see(r"\Ap> echo final\nfinal\np>\Z")


def test_a_command_that_does_not_exist_is_red(start):
    shell = start(rc="mine() { :; }")
    shell.send("mine -a | nosuch -b")
    row = shell.screen.buffer[0]
    shell.until(lambda: (row[3].data, row[3].fg, row[13].fg) == ("m", "default", "red"))


def test_a_construct_is_edited_as_a_whole(start):
    shell = start(rc="PS2='more: '")
    shell.send("for n in 1 2\rdo echo n$n\r")
    shell.see_line("more: ")
    shell.press("done" + UP + UP + END + " 3\r")
    shell.see("^n1\nn2\nn3$")


def test_the_rows_of_a_here_document_are_never_prose(start, home):
    shell = start()
    shell.run("cat >note <<END\rwhat is the biggest file here?\rEND")
    assert (home / "note").read_text() == "what is the biggest file here?\n"


def test_vi_mode_is_followed(start):
    shell = start(rc="set -o vi")
    shell.run("echo one two\x1bbcwthree")
    shell.see("^one three$")
    shell.run("\x1bkA four")
    shell.see("^one three four$")


def test_wide_characters_a_two_line_prompt_and_a_resize(start):
    shell = start(rc=r"PS1='\[\e]0;title\a\e[32m\]日本\[\e(B\e[m\]\n> '")
    shell.resize(43, 132)
    shell.run("stty size")
    shell.run("echo 語" + "x" * 140 + HOME + "\x1b[1;5C" + " 本")
    assert shell.text.startswith("日本\n> stty size\n43 132\n日本\n> echo 本 語xxx")
    assert "本語" + "x" * 140 in shell.text.replace("\n", "").replace(" ", "")
    assert (shell.screen.title, shell.screen.buffer[0][0].fg) == ("title", "green")


def test_background_output_appears_above_the_line(start, home):
    os.mkfifo(home / "gate")
    shell = start()
    shell.run("(cat gate &)")
    shell.send("echo typed")
    shell.see_line("p> echo typed")
    (home / "gate").write_text("from the job\n")
    shell.see(r"^from the job\np> echo typed +bash\Z")


@pytest.mark.parametrize(
    ("binding", "keys", "line"),
    [
        pytest.param(r"""-x '"\C-t": READLINE_LINE+=é; READLINE_POINT=99'""", "ab\x14c", "p> abéc", id="command"),
        pytest.param(r"""-x '"\C-r": read -rn2 READLINE_LINE; READLINE_POINT=2'""", "\x12xyz", "p> xyz", id="reader"),
        pytest.param(r"""'"\ep": " | less"'""", "ls\x1bp", "p> ls | less", id="macro"),
        pytest.param(r"""'"\C-o": "PS1=ran-\C-m"'""", "\x0f", "ran-", id="macro that runs a command"),
    ],
)
def test_keys_bound_in_bashrc_work(start, binding, keys, line):
    shell = start(rc=f"bind {binding}")
    shell.send(keys)
    shell.see_line(line)


def test_fzf_searches_history_and_changes_directory(start, home):
    need("fzf")
    (home / "only-folder").mkdir()
    shell = start(rc=". /usr/share/doc/fzf/examples/key-bindings.bash")
    shell.run("echo needle")
    shell.send(CTRL_R)
    shell.see(" 1/1")
    shell.press("\r")
    shell.see_line("p> echo needle")
    shell.send(CTRL_C + "\x1bc")
    shell.see("> only-folder")
    shell.press("\r")
    assert shell.value("$PWD") == f"{home}/only-folder"


def test_direnv_and_zoxide(start, home):
    need("direnv", "zoxide")
    (home / "project").mkdir()
    (home / "project/.envrc").write_text("export STAGE=test\n")
    shell = start(rc='eval "$(direnv hook bash)"; eval "$(zoxide init bash)"')
    for line in ("direnv allow project", "cd project", "cd /", "z proj"):
        shell.run(line)
    assert shell.value("$PWD $STAGE") == f"{home}/project test"


def test_a_debug_trap_sees_only_the_users_commands(start, home):
    shell = start(rc="""trap 'echo "$BASH_COMMAND" >>~/seen' DEBUG""")
    shell.run(": >seen")
    shell.run("true ~/.bashr\t")
    assert (home / "seen").read_text() == "true ~/.bashrc\n"


def test_a_huge_paste_is_drawn_in_part_and_stays_editable(start):
    shell = start()
    shell.send(pasted("echo " + "x" * 100_000) + " end")
    shell.see(r"more characters\]x[\s\S]* ?e\n?n\n?d")
    assert len(shell.raw) < 50_000
