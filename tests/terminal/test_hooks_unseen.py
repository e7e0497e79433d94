"""The user's traps, traces and hooks see what they would see in plain bash, which is the control."""

import pytest

from tests.terminal.driver import AISH


def in_both(start, home, lines, **how):
    """The screen and the file `log` after these lines, for bash and for aish."""
    results = []
    for program in ("/bin/bash", AISH):
        (home / "log").write_text("")
        shell = start(program=program, wait=program == AISH, **how)
        shell.see_line("p> ")
        for line in lines:
            shell.send(line + "\r")
            shell.until(lambda: line in shell.text and shell.line == "p> ", "a prompt")  # noqa: B023
            if program == AISH:
                shell.see_prompt(lines.index(line) + 2)
        results.append((shell.text, (home / "log").read_text()))
    return results


@pytest.mark.parametrize(
    ("rc", "lines"),
    [
        ("", ["set -T; trap 'echo left $FUNCNAME >>log' RETURN", "f() { :; }; f", "trap -p RETURN; echo ${-//[^T]}"]),
        ("", ["set -E; trap 'echo failed $BASH_COMMAND >>log' ERR", "false", "echo ${-//[^E]}"]),
        ("", ["exec {fd}>>log; BASH_XTRACEFD=$fd; set -x", "echo one", "echo $BASH_XTRACEFD"]),
        ("", ["exec 42>>log; export BASH_XTRACEFD=42; set -ux", "echo one", "printenv BASH_XTRACEFD"]),
        ("", ["exec 19>>log; BASH_XTRACEFD=19; set -x", "echo one", "echo two"]),
        ("", ["exec 42>>log; readonly BASH_XTRACEFD=42", "echo one", "echo two"]),
        ("set -T; trap '[[ $BASH_COMMAND != *DEBUG* ]] || echo seen >>~/log' DEBUG", [": >log", "echo one"]),
    ],
)
def test_traps_and_traces_show_only_the_users_commands(start, home, rc, lines):
    in_bash, in_aish = in_both(start, home, lines, rc=rc)
    assert in_aish == in_bash


def test_a_line_shows_once_when_stderr_goes_through_tee(start, home):
    shell = start()
    long = "echo " + "long " * 30 + ">/dev/null"
    for line in ("exec 2> >(tee log)", "echo one", long, "printf two", "echo done >&2"):
        shell.run(line)
    shell.see("^done$")
    rows = [row for row in shell.text.splitlines() if row]
    assert rows[1:3] + rows[5:] == ["p> echo one", "one", "p> printf two", "two", "p> echo done >&2", "done", "p>"]
    assert "printf two" in (home / "log").read_text()


@pytest.mark.parametrize(
    ("before", "warning"), [("export LC_ALL=xx_XX.UTF-8", "setlocale"), ("mkdir a; cd a; rmdir ../a", "getcwd")]
)
def test_a_warning_at_the_start_shows_as_often_as_in_bash(start, before, warning):
    counts = []
    for program in ("/bin/bash", AISH):
        shell = start("-c", f"{before}; exec {program}", program="/bin/sh", wait=program == AISH)
        shell.see_line("p> ")
        counts.append(shell.text.count(warning))
    assert counts[0] == counts[1] > 0


def test_putting_off_a_logout_runs_none_of_the_users_hooks(start, home):
    shell = start(rc="PROMPT_COMMAND='echo hook >>log'; PS1='$(echo prompt >>log)p> '")
    shell.run("TMOUT=3")
    shell.type("echo still-here", 0.25)
    shell.run("")
    assert (home / "log").read_text() == "hook\nprompt\n" * 3 and shell.line == "p> "
