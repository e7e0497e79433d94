import os
import signal

import pytest

from tests.terminal.driver import CTRL_C, CTRL_U, DOWN, is_alive, need, wait_until

BASH_COMPLETION = ". /usr/share/bash-completion/bash_completion"


@pytest.mark.parametrize(
    ("rc", "typed", "completed"),
    [
        pytest.param("", "cat rep", r"cat report\ \(1\).txt ", id="a file that needs quoting"),
        pytest.param("", 'cat "rep', 'cat "report (1).txt" ', id="within quotes"),
        pytest.param("", "cd fol", "cd folder/", id="a folder"),
        pytest.param("", "cat é", "cat été ", id="beyond ASCII"),
        pytest.param("", "echo $BASH_VERSIN", "echo $BASH_VERSINFO ", id="a variable"),
        pytest.param("deploy() { :; }; complete -W 'staging live' deploy", "deploy st", "deploy staging ", id="a rule"),
        pytest.param("", "what is in @fol", "what is in @folder/", id="an attachment"),
        pytest.param("", 'what is in @"rep', 'what is in @"report (1).txt" ', id="a quoted attachment"),
        pytest.param("", "what is in @PORT", r"what is in @report\ \(1\).txt ", id="part of an attachment"),
        pytest.param("", "cd FOL", "cd folder/", id="another case"),
        pytest.param("", "cat .ssh/fig", "cat .ssh/config ", id="the end of a name in a folder"),
        pytest.param("", "echo $bash_versinf", "echo $BASH_VERSINFO ", id="a variable in another case"),
        pytest.param("go() { :; }; complete -W 'eu-west us' go", "go west", "go eu-west ", id="part of a rule's word"),
        pytest.param("redeploy_site() { :; }", "true; deploy_s", "true; redeploy_site ", id="part of a command"),
        pytest.param("bind 'set mark-directories off'", "cd lder", "cd folder", id="mark-directories"),
        pytest.param("bind 'set completion-ignore-case on'", "cd FOL", "cd folder/", id="completion-ignore-case"),
        pytest.param("bind 'set disable-completion on'", "cd fol", "cd fol       ", id="disable-completion"),
        pytest.param("", ":compa", ":compact ", id="a meta command"),
        pytest.param("", ":sessions del", ":sessions delete ", id="its action"),
        pytest.param("", ":agent n", ":agent none ", id="its argument"),
        pytest.param("", ":explain cd fol", ":explain cd folder/", id="a command to explain"),
        pytest.param("", ":do tidy fol", ":do tidy folder/", id="a file in a goal"),
        pytest.param(BASH_COMPLETION, "git cherry-p", "git cherry-pick ", id="git"),
        pytest.param(BASH_COMPLETION, "ssh buildb", "ssh buildbox ", id="an ssh host"),
    ],
)
def test_tab_completes_through_bash(start, home, rc, typed, completed):
    if rc == BASH_COMPLETION:
        need("git", "ssh", "dh_bash-completion")
    for folder in ("folder", ".ssh"):
        (home / folder).mkdir()
    for name, text in {"report (1).txt": "", "été": "", ".ssh/config": "Host buildbox\n"}.items():
        (home / name).write_text(text)
    shell = start(rc=rc)
    shell.send(typed + "\t")
    shell.see_line(f"p> {completed}")


def test_several_candidates_make_a_menu(start, home):
    (home / "log a").write_text("first\n")
    (home / "log b").mkdir()
    shell = start()
    shell.send("cat log\t")
    shell.see_line("p> cat log\\ ")
    shell.send("\t")
    shell.see("^ log a +log b/$")
    shell.send("\t\t")
    shell.see_line("p> cat log\\ a")
    shell.press("\r\r")
    assert shell.text == "p> cat log\\ a\nfirst\np>"


def test_completion_leaves_the_shell_as_it_was(start):
    shell = start()
    shell.run("(exit 3) | false last")
    shell.run("echo $? $_ ${PIPESTATUS[*]} $UI\t")
    shell.see(f"^1 .*3 1 {os.getuid()}$")


def test_a_completer_that_hangs_stops_neither_typing_nor_enter(start, home):
    shell = start(rc="hang() { touch asked; sleep 600; }; complete -F hang echo")
    shell.send("echo one\t")
    wait_until((home / "asked").exists)
    shell.send("-two")
    shell.see_line("p> echo one-two")
    shell.run("")
    assert shell.text == "p> echo one-two\none-two\np>"


PAGE = r""".TH BREW 1
.SH NAME
brew \- make drinks
.SH SYNOPSIS
brew [options] <command>
.SH OPTIONS
.TP
\-s, \-\-sugar=SPOONS
Sweeten it. More on that.
.TP
\-\-skim\-milk
Use thin milk.
.SH ALL COMMANDS
.TP
steeping
Let it stand.
.TP
stirring [TIMES]
Move the spoon.
"""


@pytest.fixture
def brew(home, environ):
    """A program with a manual page. It leaves a mark if it is ever run."""
    need("man")
    for name, text in {"bin/brew": "#!/bin/sh\ntouch ~/ran\n", "man/man1/brew.1": PAGE}.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    (home / "bin/brew").chmod(0o755)
    environ |= {"PATH": f"{home}/bin:{environ['PATH']}", "MANPATH": f"{home}/man"}


@pytest.mark.parametrize("rule", ["", "complete -W '--sugar= --skim-milk steeping stirring' brew"])
def test_flags_and_subcommands_are_described_from_the_manual(start, home, brew, rule):
    shell = start(rc=rule)
    shell.send("brew -\t")
    shell.see("^ -s +Sweeten it\n --skim-milk +Use thin milk\n --sugar= +Sweeten it$")
    shell.send(CTRL_U + "brew -s 2 st\t")
    shell.see("^ steeping +Let it stand\n stirring +Move the spoon$")
    shell.send(DOWN + DOWN)
    shell.see_line("p> brew -s 2 stirring")
    shell.send(" --milk\t")
    shell.see_line("p> brew -s 2 stirring --skim-milk ")
    assert not (home / "ran").exists()


@pytest.mark.parametrize(("arguments", "kept"), [([], ["brew.json"]), (["--private"], [])])
def test_pages_are_cached_unless_the_shell_is_private(start, home, brew, arguments, kept):
    shell = start(*arguments)
    shell.send("brew --sk\t")
    shell.see_line("p> brew --skim-milk ")
    assert [path.name for path in home.glob(".cache/aish/manuals/*")] == kept


def test_readlines_settings_shape_the_menu(start, home):
    (home / "log-a").mkdir()
    (home / "log-b").touch(0o700)
    settings = ("show-all-if-ambiguous", "visible-stats", "colored-stats")
    shell = start(rc="LS_COLORS='di=31';" + ";".join(f"bind 'set {name} on'" for name in settings))
    shell.send("cat lo\t")
    shell.see(r"^p> cat log- .*\n log-a/ +log-b\*$")
    assert shell.screen.buffer[1][1].fg == "red"


def test_meta_commands_offer_what_is_there(start, server):
    server.add("Paris.")
    shell = start()
    shell.run("what is the capital of France")
    shell.send(":sessions show \t")
    shell.until(lambda: shell.line.endswith(" ") and len(shell.line.split()) == 4)
    shell.run("")
    shell.see("^user .*\nwhat is the capital")
    shell.send(":re\t")
    shell.see("^ resume +go on with an earlier conversation\n redo +reverse the last undo$")


def test_a_list_of_over_a_megabyte_is_searched_and_never_drawn(start):
    shell = start(rc="""many() { COMPREPLY=($(seq -f %0250g-x 5000 | grep "^$2")); }; complete -F many echo""")
    shell.send("echo 4321-\t")
    shell.until(lambda: shell.line.endswith("4321-x "))
    assert b"4322" not in shell.raw


SLOW = [
    pytest.param("sleep 600", id="a program"),
    pytest.param("x=$(sleep 600)", id="a substitution"),
    pytest.param("while :; do sleep 600; done", id="a loop of programs"),
    pytest.param("inner() { sleep 600; sleep 600; }; inner; inner", id="nested functions"),
    pytest.param("COMPREPLY=(late); sleep 600 | cat", id="a pipeline"),
]


@pytest.mark.parametrize("slow", SLOW)
@pytest.mark.parametrize("trap", ["", "trap 'echo caught' INT"])
def test_a_completer_that_is_cut_short_leaves_the_shell_as_it_was(start, home, slow, trap):
    shell = start(rc=f"slow() {{ >begun; {slow}; }}; complete -F slow echo; {trap}")
    shell.run("(exit 3) | false last")
    shell.send("echo one\t")
    shell.until((home / "begun").exists)
    shell.run("-two $? ${PIPESTATUS[*]}; trap -p INT")
    listed = "trap -- 'echo caught' SIGINT\n" * bool(trap)
    assert shell.text.endswith(f"last\np> echo one-two $? ${{PIPESTATUS[*]}}; trap -p INT\none-two 1 3 1\n{listed}p>")


@pytest.mark.parametrize(
    ("slow", "history"),
    [
        pytest.param("while :; do sleep 600; done", ["echo $$ >pid"], id="it can be interrupted"),
        pytest.param("trap '' INT; while :; do sleep 600; done", [], id="it cannot"),
    ],
)
def test_a_completer_that_never_returns_does_not_outlive_the_terminal(start, home, slow, history):
    shell = start(rc=f"slow() {{ >begun; {slow}; }}; complete -F slow cat; >>$HISTFILE")
    shell.run("echo $$ >pid")
    shell.send("cat one\t")
    shell.until((home / "begun").exists)
    shell.child.kill(signal.SIGHUP)
    wait_until(lambda: not is_alive(int((home / "pid").read_text())))
    assert (home / ".bash_history").read_text().splitlines() == history


def test_enter_straight_after_tab_runs_the_completed_line(start, home):
    shell = start(rc="slow() { sleep 1.5; COMPREPLY=(completed); }; complete -F slow echo")
    shell.run("echo com\t")
    assert shell.text == "p> echo completed\ncompleted\np>"


@pytest.mark.parametrize("keys", ["", "\r"])
def test_ctrl_c_ends_a_completer_as_it_ends_a_line(start, home, keys):
    shell = start(rc="slow() { >begun; sleep 600; }; complete -F slow touch")
    shell.send("touch made\t" + keys)
    shell.until((home / "begun").exists)
    shell.press(CTRL_C)
    assert shell.value("$?") == "130" and not (home / "made").exists()


def test_the_label_follows_once_the_router_has_the_manual(start, home, brew):
    shell = start(rc="ln -s brew bin/git; ln -s brew.1 man/man1/git.1")
    shell.send("git delete remote branch")
    shell.until((home / ".cache/aish/manuals/git.json").exists)
    shell.see("^p> git delete remote branch +(unsure|ai)$")
