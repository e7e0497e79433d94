"""It is the user's own bash."""

import os
import re
import signal
import termios
import venv

import pytest

from tests.terminal.driver import AISH, CTRL_C, CTRL_D, CTRL_Z, is_alive, need, pasted, wait_until

SLEEPER = "cat <(echo started) -"  # one process, so that a signal cannot fall between two


@pytest.mark.parametrize(
    ("lines", "expression", "value"),
    [
        pytest.param(["(exit 9)", ""], "$?", "9", id="status outlives an empty line"),
        pytest.param(["false | (exit 5) | true"], "${PIPESTATUS[*]}", "1 5 0", id="statuses of a pipeline"),
        pytest.param([": one two"], "$_", "two", id="last argument"),
        pytest.param(["alias greet='word=hello'", "greet"], "$word", "hello", id="alias"),
        pytest.param(["twice() { n=$(($1 * 2)); }", "twice 21"], "$n", "42", id="function"),
        pytest.param(["n=$((n + 1))", "!!"], "$n", "2", id="history expansion"),
        pytest.param(["set -eu", "false || true"], "$?", "0", id="strict mode"),
        pytest.param(["set -a", "v=1"], "$(env | grep -c aish_)", "0", id="nothing of ours is exported"),
        pytest.param(["IGNOREEOF=3", "true"], "$IGNOREEOF", "3", id="our option shield changes no variable"),
        pytest.param(["readonly TMOUT=900", "(exit 4)"], "$?", "4", id="read-only TMOUT"),
        pytest.param(["readonly PROMPT_COMMAND", "(exit 4)"], "$?", "4", id="read-only PROMPT_COMMAND"),
        pytest.param(["readonly IFS text=1 file=2 flags=3; set -k", "(exit 4)"], "$?", "4", id="read-only names"),
        pytest.param(["IFS=e", "(exit 4)"], "$?", "4", id="odd IFS"),
        pytest.param(["set +o emacs", "(exit 4)"], "$?", "4", id="readline switched off"),
        pytest.param(["stty -echo", "(exit 4)"], "$?", "4", id="echo switched off"),
        pytest.param(["v=1", "exec bash"], "${v-unset}", "unset", id="exec bash keeps the editor"),
        pytest.param(["exec bash -l"], "$(shopt -p login_shell)", "shopt -s login_shell", id="so does exec bash -l"),
        pytest.param(["exec 5>trace; BASH_XTRACEFD=5; set -x", "set +x"], "$(cat trace)", "+ set +x", id="trace file"),
        pytest.param(["yes | head -n 1"], "${PIPESTATUS[0]}", "141", id="SIGPIPE is not ignored"),
        pytest.param([pasted("a=1\nb=2")], "$a$b", "12", id="a paste of two commands"),
        pytest.param([pasted("v=" + "x" * 100_000)], "${#v}", "100000", id="a line of 100 kB"),
        pytest.param([pasted("v='%s\\n\udcff'")], '$(printf %s "$v" | od -An -tx1)', " 25 73 5c 6e ff", id="bytes"),
    ],
)
def test_state_is_as_bash_would_leave_it(start, lines, expression, value):
    shell = start()
    for line in lines:
        shell.run(line)
    assert shell.value(expression) == value
    assert "aish" not in shell.text.replace("aish_)", "")


def test_the_screen_holds_what_bash_would_show_and_no_more(start):
    shell = start(rc="PS0='go\\n'")
    shell.run("echo one")
    shell.run("printf two")
    assert shell.text == "p> echo one\ngo\none\np> printf two\ngo\ntwo\np>"


def test_the_prompt_has_bashs_own_numbers(start, home):
    (home / ".bash_history").write_text("true\n" * 7)
    shell = start(rc=r"PS1='\# \! $? ${PIPESTATUS[*]}> '")
    shell.run("true | (exit 4)")
    shell.see_line("2 9 4 0 4> ")


@pytest.mark.parametrize(
    "line", ["cd sub", "pushd sub", "into() { cd sub; }; into", "true && cd sub", "cd sub; PWD=/etc"]
)
def test_aish_itself_is_where_the_user_is(start, home, line):
    (home / "sub").mkdir()
    shell = start()
    shell.run(line)
    assert os.readlink(f"/proc/{shell.child.pid}/cwd") == str(home / "sub")


def test_aish_follows_a_folder_that_moves_and_a_command_that_is_still_running(start, home):
    shell = start()
    shell.run("mkdir a; cd a; mv ../a ../b; mkdir ../a")
    assert os.readlink(f"/proc/{shell.child.pid}/cwd") == str(home / "b")
    shell.start(f"cd /usr && {SLEEPER}")
    wait_until(lambda: os.readlink(f"/proc/{shell.child.pid}/cwd") == "/usr")


def test_a_venv_changes_the_prompt_and_back(start, home):
    venv.create(home / "env")
    shell = start()
    shell.run("source env/bin/activate")
    shell.see_line("(env) p> ")
    assert shell.value("$(command -v python)") == f"{home}/env/bin/python"
    shell.run("deactivate")
    shell.see_line("p> ")


def test_ctrl_c_ctrl_z_and_fg(start):
    shell = start()
    shell.start(SLEEPER)
    shell.press(CTRL_Z)
    assert shell.value("$? $(jobs -s | wc -l)") == "148 1"
    shell.send("fg\ragain\r")
    shell.see(r"^again$[\s\S]*^again$")
    shell.press(CTRL_C)
    assert shell.value("$?") == "130"


def test_ctrl_c_at_the_prompt_runs_nothing(start, home):
    shell = start()
    shell.press("touch marker" + CTRL_C)
    assert shell.value("$?") == "130"
    assert shell.text.startswith("p> touch marker^C\np> echo")
    assert not (home / "marker").exists()


def test_ctrl_d_behind_a_paste_runs_nothing(start):
    shell = start()
    shell.press(pasted("touch marker\n") + CTRL_D + CTRL_C)
    assert shell.value("$(ls)") == ""


def test_ctrl_c_gets_past_a_prompt_that_hangs(start, home):
    shell = start()
    shell.send("PS1='$([ -e once ] || { touch once; sleep 600; })p> '\r")
    wait_until((home / "once").exists)
    shell.press(CTRL_C)
    assert shell.value("alive") == "alive"


def test_full_screen_programs(start, home):
    need("vim.tiny", "less")
    shell = start()
    shell.send("vim.tiny -u NONE note\r")
    shell.see("^~$")
    shell.press("iwritten\x1b:wq\r")
    assert (home / "note").read_text() == "written\n"
    shell.send("seq 300 | less\r")
    shell.see("^:$")
    shell.send("G")
    shell.see("^300$")
    shell.press("q")


def test_lines_typed_ahead_reach_whoever_reads_first(start, server):
    server.add("the answer")
    shell = start()
    shell.send("read -r word\rinput\r? a question\recho got-$word\r")
    shell.see(r"^the answer$[\s\S]*^got-input$")
    assert server.requests[0]["messages"][-1]["content"].endswith("a question")


def test_keys_typed_during_a_command_come_back_to_the_editor(start, home):
    os.mkfifo(home / "gate")
    shell = start()
    shell.start("echo started; cat gate")
    shell.send("echo half")
    shell.see("^echo half$")
    (home / "gate").write_text("")
    shell.see_line("p> echo half")


@pytest.mark.parametrize(
    "line", ["echo !nothing", "unset PROMPT_COMMAND", "PROMPT_COMMAND=(true)", "echo )", "exec 2>log"]
)
def test_prose_is_still_routed_after(start, server, line):
    server.add("the answer")
    shell = start()
    shell.send(f"{line}\r? a question\r")
    shell.see("^the answer$")
    assert "not found" not in shell.text.replace("event not found", "")


def test_ctrl_o_cannot_run_a_line_behind_the_routers_back(start, server):
    server.add("the answer")
    shell = start()
    shell.send("unset PROMPT_COMMAND\r? a question\x0f")
    shell.see("^the answer$")


def test_a_job_that_ended_at_the_prompt_is_reported(start):
    shell = start()
    shell.run("sleep 600 &")
    pid = int(shell.value("$!"))
    os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not is_alive(pid))
    shell.run("true")
    shell.see(r"^\[1\]\+ +Terminated +sleep 600$")


def test_stopped_jobs_hold_back_the_first_exit(start):
    shell = start()
    shell.start(SLEEPER)
    shell.press(CTRL_Z)
    shell.press(CTRL_D)
    shell.see("There are stopped jobs")
    shell.send("exit 6\r")
    assert shell.exit_status() == 6


def test_a_disowned_job_does_not_keep_the_shell_open(start):
    shell = start()
    shell.run("sleep 600 & disown")
    pid = int(shell.value("$!"))
    shell.send("exit 2\r")
    wait_until(lambda: not is_alive(shell.child.pid))
    os.kill(pid, signal.SIGTERM)
    assert shell.exit_status() == 2


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_a_hang_up_leaves_no_orphans(start, home, number):
    shell = start()
    shell.run("sleep 600 &")
    pids = [int(pid) for pid in shell.value("$$ $!").split()]
    os.kill(shell.child.pid, number)
    wait_until(lambda: not any(map(is_alive, pids)))
    # SIGKILL may catch bash within a hook. aish's own history has the line even then.
    kept = home / (".local/state/aish/history.jsonl" if number == signal.SIGKILL else ".bash_history")
    assert "sleep 600 &" in kept.read_text()


def test_closing_the_window_is_no_fault(start, state, records):
    shell = start()
    shell.child.ptyproc.fileobj.close()
    wait_until(lambda: not is_alive(shell.child.pid))
    assert records("audit.jsonl")[-1]["event"] == "shell_end" and not (state / "errors.jsonl").exists()


@pytest.mark.parametrize("leave", ["exit\r", CTRL_D, ":quit\r", "kill -9 $$\r", "kill -TERM $PPID\r"])
def test_terminal_modes_are_restored_on_the_way_out(start, leave):
    shell = start("-c", '"$0"; echo left; exec sleep 600', AISH, program="/bin/sh")
    shell.send(leave)
    shell.see("left$")
    modes = termios.tcgetattr(shell.child.child_fd)
    assert modes[3] & termios.ICANON and modes[3] & termios.ECHO and modes[1] & termios.OPOST
    last_settings = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", shell.raw))
    assert (last_settings[b"2004"], last_settings[b"25"], last_settings[b"7"]) == (b"l", b"h", b"h")


def test_prompts_and_commands_are_marked_for_the_terminal(start, home):
    (home / "a b").mkdir()
    shell = start()
    shell.run("cd 'a b'; (exit 3)")
    assert re.findall(rb"\x1b\]133;([^\a]*)\a", shell.raw) == [b"A", b"B", b"C", b"D;3", b"A", b"B"]
    assert f"\x1b]7;file://{os.uname().nodename}{home}/a%20b\x1b\\".encode() in shell.raw


def test_a_start_up_file_may_ask_and_may_be_interrupted(start):
    shell = start(rc=f"read -r -p 'name? ' name; {SLEEPER}", wait=False)
    shell.see(r"name\?")
    shell.start("typed")
    shell.press(CTRL_C)
    assert shell.value("$name") == "typed"
