import os
import signal

import pytest

from tests.terminal.driver import CTRL_U, UP, pasted


def test_bash_history_is_there_at_first_start_and_is_never_shortened(start, home):
    lines = [f"echo old-{number}" for number in range(4000)]
    (home / ".bash_history").write_text("\n".join(lines) + "\n")
    shell = start(rc="HISTSIZE=9000 HISTFILESIZE=9000")
    shell.send("echo old-")
    shell.see("old-3999")
    shell.send(CTRL_U + "exit\r")
    shell.exit_status()
    assert (home / ".bash_history").read_text().splitlines() == [*lines, "exit"]


def test_lines_from_plain_bash_since_then_come_first(start, home):
    start(rc="HISTFILE=elsewhere").run("true in-aish")
    (home / ".bash_history").write_text("true long-ago\ntrue in-aish\ntrue in-bash\n")
    shell = start()
    for line in ("in-bash", "in-aish"):
        shell.send(UP)
        shell.see_line(f"p> true {line}")


def test_a_login_shell_keeps_bash_history_whole_too(start, home):
    (home / ".bash_history").write_text("true\n" * 4000)
    (home / ".profile").write_text("HISTSIZE=9000 HISTFILESIZE=9000\n")
    shell = start("--login")
    shell.send("exit\r")
    shell.exit_status()
    assert (home / ".bash_history").read_text() == "true\n" * 4000 + "exit\n"


def test_a_line_survives_sigkill_even_while_it_runs(start, home):
    shell = start(rc="HISTFILE=~/history-$$")
    shell.start("echo started; sleep 600")
    os.kill(shell.child.pid, signal.SIGKILL)
    shell = start(rc="HISTFILE=~/history-$$")
    shell.send(UP)
    shell.see_line("p> echo started; sleep 600")


def test_parallel_shells_record_line_directory_status_and_duration(start, home, records, state):
    first, second = start(), start()
    first.run("(exit 3)")
    second.run("true")
    entered, ended, other, _ = records("history.jsonl")
    assert (entered["line"], entered["cwd"], other["line"]) == ("(exit 3)", str(home), "true")
    assert (ended["id"], ended["status"]) == (entered["id"], 3) and ended["duration"] >= 0
    assert {path.stat().st_mode & 0o777 for path in state.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("rc", "line"),
    [
        ("HISTCONTROL=ignoreboth", " echo hidden-$((6 * 7))"),
        ("HISTCONTROL=ignorespace", " $ echo hidden-$((6 * 7))"),
        ("HISTCONTROL=ignorespace", pasted("true\n echo hidden-$((6 * 7))")),
        ("HISTIGNORE='*hidden*'", pasted("true\necho hidden-$((6 * 7))")),
        ("HISTIGNORE='ls:echo[[:space:]]hid*'", "echo hidden-$((6 * 7))"),
    ],
)
def test_what_bash_keeps_out_of_history_is_kept_from_the_model(start, server, state, rc, line):
    server.add("fine")
    shell = start(rc=rc)
    shell.run(line)
    shell.run("echo shown")
    shell.run("? what happened")
    assert "hidden-42" in shell.text and "echo shown" in str(server.requests)
    assert "hidden" not in str(server.requests) + (state / "history.jsonl").read_text()


def test_a_hidden_line_stays_hidden_when_it_is_typed_ahead_or_ends_later(start, server, home):
    server.add("fine")
    os.mkfifo(home / "gate")
    shell = start(rc="HISTCONTROL=ignorespace")
    shell.run(" hidden=1 cat gate &")
    # After `wait`, bash says nothing of a job that had already ended.
    shell.start("echo started; read -r early; : >gate; while kill -0 $! 2>/dev/null; do :; done")
    shell.run("hidden-password")
    shell.start("echo started; read -r early")
    shell.send("x\r echo hiddex\x7fn-line\r? what happened\r")
    shell.see("Done +hidden=1[\\s\\S]*^fine$")
    assert "hiddex" not in str(server.requests)
    assert "started\\n" in str(server.requests) and "hidden" not in str(server.requests)


def test_a_secret_of_the_start_up_files_is_masked_in_the_first_line(start, server, state):
    server.add("fine")
    start(rc="MY_TOKEN=made0up12345678").run("? is made0up12345678 valid")
    assert "made0up" not in (state / "history.jsonl").read_text()


def test_repeats_and_an_unset_histfile_are_honoured(start, records):
    shell = start(rc="HISTCONTROL=ignoredups")
    for line in ("true", "true", "unset HISTFILE", "false"):
        shell.run(line)
    assert [record["line"] for record in records("history.jsonl") if "line" in record] == ["true", "unset HISTFILE"]


def test_history_expansion_is_recalled_as_what_ran(start):
    shell = start(rc="HISTCONTROL=erasedups")
    shell.run("echo one two")
    shell.run("true")
    shell.run("!-2")
    shell.send(UP)
    shell.see_line("p> echo one two")


def test_recall_follows_what_bash_reads_and_forgets(start, home):
    (home / "other").write_text("echo from-another-shell\necho and-more\n")
    shell = start()
    shell.run("echo mistake")
    shell.run("history -c")
    shell.run("history -r other")
    shell.send("echo m" + UP + CTRL_U + "echo f" + UP)
    shell.see_line("p> echo from-another-shell")
    shell.run(CTRL_U + "echo m" + UP)
    shell.see("^m$")


def test_prose_never_enters_bash_history(start, server):
    server.add("fine")
    shell = start()
    shell.run("what is the biggest file here")
    shell.run("history")
    shell.see(r"^p> history\n +1  history\np>\Z")


def test_a_masked_line_is_not_recalled_from_the_file(start, state):
    shell = start(rc="HISTFILE=~/history-$$")
    shell.run("true first")
    shell.run("export API_TOKEN=made-up-123456")
    shell.run("true made-up-123456")
    assert "made-up" not in (state / "history.jsonl").read_text()
    shell = start(rc="HISTFILE=~/history-$$")
    shell.send(UP)
    shell.see_line("p> true first")


def test_a_private_shell_keeps_nothing(start, server, home, state):
    server.add("CMD: touch made")
    shell = start("--private")
    shell.send("? make a file\r")
    shell.await_offer()
    shell.press("y")
    shell.run("exec bash")
    shell.run("HISTFILE=~/.bash_history")
    shell.send("exit\r")
    shell.exit_status()
    assert (home / "made").exists() and not state.exists() and not (home / ".bash_history").exists()
