"""Routing follows the user into another bash, and back."""

import os
import re
import signal
import sys

import pytest

from aish.executor.watchdog import PARENT, arguments_of, may_wait_for_keys, process_stat
from tests.terminal.driver import AISH, CTRL_C, CTRL_D, CTRL_G, CTRL_U, CTRL_Z, UP, need, wait_until
from tests.terminal.sshd import GUEST, USER, as_account

QUESTION = "what is the biggest file here"
MACHINE = os.uname().nodename.partition(".")[0]
FAR = f"[{USER}@{MACHINE}, no undo] far> "
# It gives a program a pty of its own, as poetry and docker do.
RELAY = f"{sys.executable} -c 'import pty, sys; pty.spawn(sys.argv[1:])'"
KEPT_RUNNING = "PS1='in$ '; trap ': >busy; while [[ -e busy ]]; do :; done' WINCH; echo $$ >pid\n"


@pytest.fixture(autouse=True)
def same_bash_within(environ, tmp_path):
    if bash := environ.get("AISH_BASH"):
        (tmp_path / "other").mkdir()
        (tmp_path / "other/bash").symlink_to(bash)
        environ["PATH"] = f"{tmp_path}/other:{environ['PATH']}"


def enter(shell, line, prompt):
    shell.send(line + "\r")
    shell.see_line(prompt)


def attach_to_box(shell, keys=CTRL_G):
    enter(shell, "ssh -t box /bin/bash", "far> ")
    shell.press(keys)
    shell.see_line(FAR)


def sshd_of(shell):
    pid = int(shell.value("$PPID"))
    while not arguments_of(pid)[0].startswith("sshd"):
        pid = int(process_stat(pid)[PARENT])
    return pid


def cut_connection(home):
    os.kill(int((home / "ssh-pid").read_text()), signal.SIGTERM)


@pytest.mark.parametrize(
    "line",
    ["bash", "bash -l", "bash --rcfile other", "/bin/bash -i", "env V=1 bash", "sh -c 'exec bash --rcfile other'"],
)
def test_a_nested_bash_is_routed_unasked_and_the_outer_is_as_it_was(start, server, home, line):
    server.add("Routed.")
    (home / "other").write_text("PS1='p> '")
    (home / ".profile").write_text("PS1='p> '")
    shell = start()
    shell.run("mine=outer")
    shell.run(line)
    shell.run(QUESTION)
    assert shell.text.endswith(f"p> {line}\np> {QUESTION}    ai\nRouted.\np>")
    shell.run("cd /usr")
    assert shell.value("${mine-}") == "" and os.readlink(f"/proc/{shell.child.pid}/cwd") == "/usr"
    shell.run("exit 4")
    assert shell.value("$? $mine") == "4 outer" and os.readlink(f"/proc/{shell.child.pid}/cwd") == str(home)
    assert "aish" not in shell.text and "aish" not in (home / ".bash_history").read_text()


@pytest.mark.parametrize(
    ("rc", "expression", "value"),
    [
        ("set -o vi", "$(shopt -po vi)", "set -o vi"),
        ("set -aeu", "${-//[^aeu]/} $(env | grep -c aish_)", "aeu 0"),
        (
            "alias bind=false set=false command=false",
            "$(shopt -p expand_aliases)",
            "shopt -s expand_aliases",
        ),
        ("""bind '"a": "A"'""", "$((6 * 7))", "42"),
        ("bind 'set enable-bracketed-paste off'", "$((6 * 7))", "42"),
        ("HISTSIZE=1", "$(history | grep -c [_]_)", "0"),
        ("(exit 3)", "$?", "3"),
    ],
)
def test_the_nested_bash_keeps_its_own_ways(start, home, rc, expression, value):
    (home / "other").write_text(f"PS1='in> '\n{rc}")
    shell = start()
    shell.run("bash --rcfile other")
    assert shell.value(expression) == value and "aish" not in shell.text.replace("aish_)", "")


def test_lines_typed_ahead_of_a_nested_bash_are_routed(start, server):
    server.add("Routed.")
    shell = start()
    shell.send(f"bash\r{QUESTION}\rexit\recho level-$SHLVL\r")
    shell.see(r"^Routed.$[\s\S]*^level-1$")
    assert "not found" not in shell.text


def test_a_prompt_of_two_rows_is_drawn_once(start):
    shell = start(rc=r"PS1='top\np> '")
    shell.run("bash")
    assert shell.text == "top\np> bash\ntop\np>"


def test_undo_works_in_a_nested_bash(start, server, home):
    server.add("CMD: rm notes.txt")
    (home / "notes.txt").write_text("kept")
    shell = start()
    shell.run("bash")
    shell.send("? remove the notes\r")
    shell.await_offer()
    shell.press("y")
    assert not (home / "notes.txt").exists()
    shell.run(":undo")
    assert (home / "notes.txt").read_text() == "kept"


def test_a_suspended_bash_is_routed_again_after_fg(start):
    shell = start()
    for line in ("bash", "suspend"):
        shell.run(line)
    assert shell.value("$SHLVL") == "1"
    shell.run("fg")
    assert shell.value("$SHLVL") == "2"


def test_a_private_shell_stays_so_within(start, home):
    shell = start("--private")
    for line in ("bash", "echo one", "exit"):
        shell.run(line)
    assert not (home / ".bash_history").exists()


@pytest.mark.parametrize(
    ("asks", "prompt", "name"),
    [
        ("read -e -p 'name? ' name", "name? ", "blue"),
        ("read -e -p 'name [red] ' name", "name [red] ", "blue"),
        ("read -e -i dark -p 'name> ' name", "name> dark", "darkblue"),
        ("sh ./program; name=$(<got)", "menu$ ", "blue"),
        ("name=$(sh ./program; cat got)", "menu$ ", "blue"),
    ],
)
def test_a_start_up_file_of_the_nested_bash_may_ask(start, home, asks, prompt, name):
    (home / "program").write_text("stty -icanon -icrnl; printf 'menu$ ' >&2; head -c5 | tr -d '\r' >got; stty sane")
    (home / "other").write_text(f"PS1='in> '; {asks}")
    shell = start()
    enter(shell, "bash --rcfile other", prompt)
    shell.pause(0.2)
    shell.run("blue")
    assert shell.value("$name") == name and "aish" not in shell.text


@pytest.mark.parametrize("keys", [CTRL_G, ":attach\r"])
def test_over_ssh_offers_and_checks_are_the_hosts(server, start, box, home, far_home, state, keys):
    server.add("CMD: rm -v notes.txt")
    for folder, text in ((home, "near"), (far_home, "far away")):
        (folder / "notes.txt").write_text(text)
    shell = start()
    attach_to_box(shell, keys)
    shell.see("preview, undo, rehearsal.* are off there")
    shell.send("? remove @notes.txt\r")
    shell.await_offer()
    assert re.search(rf"rm -v notes.txt[\s\S]*on {USER}@{MACHINE}[\s\S]*no rehearsal", shell.text)
    assert "far away" in server.requests[0]["messages"][-1]["content"]
    shell.press("y")
    assert (home / "notes.txt").exists() and not (state / "undo").exists()
    shell.press(CTRL_D)
    shell.see_line("p> ")
    assert sorted(path.name for path in far_home.iterdir()) == [".bash_history", ".bashrc"]
    assert (far_home / ".bash_history").read_text() == "rm -v notes.txt\n"


def test_attach_may_be_typed_key_by_key(start, box):
    shell = start()
    enter(shell, "ssh -t box /bin/bash", "far> ")
    shell.type(":attax\x7fch", 0.05)
    shell.run("")
    shell.see_line(FAR)
    assert "not found" not in shell.text


def test_shells_nest_and_unwind(start, box):
    shell = start()
    shell.run("bash")
    attach_to_box(shell)
    for line in ("v=first", "bash", "v=second"):
        shell.run(line)
    shell.run("exec bash")
    assert shell.value("${v-} $SHLVL").split() == [shell.value("$SHLVL")]
    shell.run("exit")
    assert shell.value("$v") == "first" and shell.line == FAR
    shell.run("exit")
    assert shell.value("$SHLVL") == "2" and shell.line == "p> "
    shell.run("exit")
    assert shell.value("$SHLVL") == "1"


def test_a_cut_drops_the_half_typed_line(start, box, home):
    shell = start()
    attach_to_box(shell)
    shell.run("bash")
    shell.send("touch meant-for-far")
    shell.see_line(FAR + "touch meant-for-far")
    cut_connection(home)
    shell.see_line("p> ")
    assert shell.value("$?") == "255" and not (home / "meant-for-far").exists()
    shell.send(UP + UP + UP)
    shell.see_line("p> ssh -t box /bin/bash")


def test_a_cut_ends_an_offer(server, start, box, home):
    server.add("CMD: touch meant-for-far")
    shell = start()
    attach_to_box(shell)
    shell.send("? make a file\r")
    shell.await_offer()
    cut_connection(home)
    shell.see("the model's turn is over")
    shell.see_line("p> ")
    shell.send("y")
    shell.see_line("p> y")
    assert not (home / "meant-for-far").exists()


def test_a_line_sent_into_a_dead_connection_does_not_come_back_here(start, box, home):
    shell = start()
    attach_to_box(shell)
    pid = int((home / "ssh-pid").read_text())
    sshd = sshd_of(shell)
    os.kill(sshd, signal.SIGSTOP)
    shell.send("touch meant-for-far\r")
    shell.see("meant-for-far$")
    os.kill(pid, signal.SIGTERM)
    os.kill(sshd, signal.SIGKILL)
    shell.see_line("p> ")
    assert shell.value("$(ls -d meant* 2>&-)") == ""


def test_a_goal_does_not_go_on_in_another_shell(server, start, box, home):
    server.add("CMD: exit", "CMD: touch meant-for-far", "Done.")
    shell = start()
    attach_to_box(shell)
    shell.send(":do leave\r")
    shell.await_offer()
    shell.press("y")
    shell.see("the model's turn is over")
    assert len(server.requests) == 1


def test_a_cut_may_leave_a_shell_that_was_never_attached(start, box, home):
    shell = start(rc="[ -z ${MIDDLE-} ] || PS1='me@middle$ '")
    enter(shell, f"MIDDLE=1 {RELAY} bash", "me@middle$ ")
    attach_to_box(shell)
    cut_connection(home)
    shell.see(r"^me@middle\$\Z")
    shell.send("echo in-$MIDDLE\r")
    shell.see("^in-1$")
    shell.run("exit")
    shell.see_line("p> ")


@pytest.mark.parametrize(
    ("line", "prompt"),
    [
        pytest.param("ssh -t box /bin/bash; bash asks", "Answer:", id="after ssh"),
        pytest.param("bash -c 'ssh -qt box /bin/bash; . ./asks'", "Answer:", id="in a script that logs in again"),
        pytest.param(f"{RELAY} sh -c 'ssh -t box /bin/bash; bash asks'", "Password:", id="a hop further"),
    ],
)
def test_what_follows_a_cut_gets_the_keys_and_nothing_else(start, box, home, state, line, prompt):
    (home / "asks").write_text(f"read -rs -p '{prompt} ' got; echo $got >got")
    shell = start()
    enter(shell, line, "far> ")
    shell.press(CTRL_G)
    shell.send(UP + CTRL_U + "half")  # recall waits for aish's own questions, which the cut is not to overtake
    shell.see_line(FAR + "half")
    cut_connection(home)
    shell.see(prompt)
    shell.run("hunter2")
    assert (home / "got").read_text() == "hunter2\n" and shell.line == "p> "
    assert "hunter2" not in shell.text + (state / "history.jsonl").read_text()


def test_a_tools_own_pty_is_attached_with_the_key_and_nothing_is_off(start):
    shell = start(rc="[ $SHLVL = 1 ] || PS1='(env) p> '")
    enter(shell, f"{RELAY} bash", "(env) p> ")
    shell.press(CTRL_G)
    shell.run("cd /usr")
    assert shell.line == "(env) p> " and os.readlink(f"/proc/{shell.child.pid}/cwd") == "/usr"


def keep_running(pid, home):
    """As a busy machine does with a bash that has just shown its prompt, until the file `busy` is removed."""
    wait_until(lambda: may_wait_for_keys(pid))
    os.kill(pid, signal.SIGWINCH)
    wait_until((home / "busy").exists)


def test_the_key_waits_for_a_bash_that_has_yet_to_sleep(start, home):
    (home / "other").write_text(KEPT_RUNNING)
    shell = start()
    enter(shell, f"{RELAY} bash --rcfile other", "in$ ")
    keep_running(int((home / "pid").read_text()), home)
    shell.type(CTRL_G, 0.2)
    (home / "busy").unlink()
    shell.see_prompt(2)


def test_the_key_does_not_wait_for_a_running_command_to_ask_for_a_password(start, home):
    shell = start(rc="[ $SHLVL = 1 ] || PS1='in$ '")
    enter(shell, f"{RELAY} bash", "in$ ")
    enter(shell, "printf '50%% '; until [ -e go ]; do :; done; read -rs word; echo \"<${word@Q}>\"", "50% ")
    shell.type(CTRL_G, 0.2)
    wait_until(lambda: may_wait_for_keys(shell.child.pid))  # aish has seen the key
    (home / "go").touch()
    shell.send("secret\r")
    shell.see(r"<\$'\\asecret'>")


def test_a_nested_bash_is_routed_though_it_sleeps_long_after_its_prompt(start, home):
    (home / "other").write_text(KEPT_RUNNING + "until [[ -e go ]]; do :; done")
    shell = start()
    shell.send("bash --rcfile other\r")
    pid = int(shell.until(lambda: (home / "pid").exists() and (home / "pid").read_text()))
    shell.child.kill(signal.SIGSTOP)  # so that the prompt is seen only once bash is busy
    (home / "go").touch()
    keep_running(pid, home)
    shell.child.kill(signal.SIGCONT)
    shell.see_line("in$ ")
    shell.pause(0.2)
    (home / "busy").unlink()
    shell.see_prompt(2)


def test_a_pause_in_the_link_is_not_taken_for_a_stalled_bash(start, home):
    (home / "link.py").write_text(
        """import os, pty, time
def keys(fd):
    data = os.read(fd, 4096)
    if b"[7771~" in data and os.path.exists("slow"):
        os.remove("slow")
        time.sleep(2)
    return data
pty.spawn("bash", stdin_read=keys)"""
    )
    shell = start(rc="[ $SHLVL = 1 ] || PS1='$(echo far)> '")
    enter(shell, f"{sys.executable} link.py", "far> ")
    shell.press(CTRL_G)
    shell.run("touch ./slow")
    assert "plain bash" not in shell.text and not (home / "slow").exists()


def test_a_far_bash_that_has_lost_our_keys_is_given_up(start, box):
    shell = start()
    attach_to_box(shell)
    shell.send(r"""PROMPT_COMMAND[2000]='bind -r "\e[7771~"'""" + "\r")
    shell.see("so this is plain bash")


@pytest.mark.parametrize("su", ["su -", "su --pty -"])
def test_another_user_is_attached_only_when_asked(start, tmp_path, home, su):
    program, *arguments = as_account(tmp_path, home, AISH, [AISH])
    shell = start(*arguments, program=program)
    shell.send(f"{su} {GUEST}\r")
    shell.see(rf"^{GUEST}@.*\$\Z")
    shell.send("echo plain-$USER\r")
    shell.see(rf"^plain-{GUEST}\n.*\$\Z")
    assert shell.prompts == 1
    shell.press(CTRL_G)
    assert shell.value("$UID") == "4242" and shell.line.startswith(f"[{GUEST}@{MACHINE}, no undo] ")
    shell.run("logout")
    assert shell.value("$UID") == "0"


def test_a_container_has_its_own_files(server, start, home):
    as_account(home, home, AISH, [])  # skips without a namespace
    server.add("Read.")
    (home / "data").mkdir()
    (home / "data/note").write_text("outside")
    shell = start(rc="[ $SHLVL = 1 ] || PS1='box# '")
    script = "mount -t tmpfs none data; echo in-the-container >data/note; exec bash"
    enter(shell, f"{RELAY} unshare --mount sh -c '{script}'", "box# ")
    shell.press(CTRL_G)
    shell.run("? read @data/note")
    assert "in-the-container" in server.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize("way", ["", "ssh -t box "], ids=["here", "over ssh"])
@pytest.mark.parametrize(
    ("program", "prompt", "gets"),
    [
        pytest.param("read -rs -p 'Password: ' got", "Password: ", "abc", id="a password"),
        pytest.param("read -re -p 'Enter PIN> ' got", "Enter PIN> ", "abc", id="a secret, through readline"),
        pytest.param("read -r -p '$ ' got", "$ ", "\aabc", id="a prompt like a shell's"),
        pytest.param("stty -icanon -icrnl; read -rN4 -p 'db# ' got", "db# ", "\aabc", id="single keys"),
        pytest.param("read -re -p 'name? ' got", "name? ", "abc", id="a question"),
    ],
)
def test_nothing_is_typed_into_what_is_not_a_bash_at_its_prompt(start, box, home, way, program, prompt, gets):
    (home / "asks").write_text(f'{program}; printf %s "$got" >{home}/got')
    shell = start()
    enter(shell, f"{way}bash {home}/asks", prompt)
    shell.send(CTRL_G)
    shell.run("abc")
    assert (home / "got").read_text() == gets and "aish" not in shell.text


def test_a_read_that_looks_like_a_prompt_is_given_no_line(start, box, far_home):
    shell = start()
    enter(shell, "ssh -t box /bin/bash", "far> ")
    enter(shell, "read -e -p 'pick> ' got; echo \"got-$got-\"", "pick> ")
    shell.send(CTRL_G)
    shell.see("not attached")
    shell.send("abc\r")
    shell.see("^got-abc-$")


def test_the_key_keeps_its_meaning_in_a_search_and_in_a_begun_line(start, box):
    shell = start()
    enter(shell, "ssh -t box /bin/bash", "far> ")
    for keys, line in (("\x12", "(reverse-i-search)`': "), (CTRL_G, "far> "), ("echo ", "far> echo ")):
        shell.send(keys)
        shell.see_line(line)
    shell.send(CTRL_G + "plain\r")
    shell.see("^plain$")
    assert shell.prompts == 1


def test_a_refusal_in_vis_command_mode_leaves_no_key_pending(start, box, far_home):
    (far_home / ".bashrc").write_text("PS1='me@far$ '; set -o vi; bind 'set show-mode-in-prompt on'")
    shell = start()
    enter(shell, "ssh -t box /bin/bash", "(ins)me@far$ ")
    shell.send("\x1b")
    shell.see_line("(cmd)me@far$ ")
    shell.send(CTRL_G)
    shell.see("not attached")
    shell.send("iecho one$((1 + 1))\r")
    shell.see("^one2$")


def test_a_full_screen_program_gets_the_key(start, home):
    need("vim.tiny")
    shell = start()
    shell.send("vim.tiny -u NONE note\r")
    shell.see("^~$")
    shell.send(CTRL_G)
    shell.see("No lines in buffer")
    shell.press(":q\r")


def test_ctrl_c_and_job_control_work_there(start, box):
    shell = start()
    attach_to_box(shell)
    shell.start("cat <(echo started) -")
    shell.press(CTRL_Z)
    shell.run("true")
    shell.press(CTRL_C)
    assert shell.value("$? $(jobs -s | wc -l)") == "130 1"


def test_another_aish_gets_the_key(start, box, far_home):
    (far_home / ".config/aish").mkdir(parents=True)
    (far_home / ".config/aish/config.py").write_text("discovery_ports = []")
    shell = start()
    shell.run(f"ssh -t box {AISH}")
    shell.send(CTRL_G)
    shell.run("git stauts")
    shell.see("Ctrl-G  git status")
    shell.send(CTRL_G)
    shell.await_offer()
    assert "attached" not in shell.text and "GNU bash" not in shell.text


def test_a_bash_that_is_meant_to_be_plain_is_left_alone(start):
    shell = start(rc="[ $SHLVL = 1 ] || PS1='in> '")
    enter(shell, f"AISH_OFF=1 {AISH}", "in> ")
    shell.pause(0.5)
    shell.send("declare -F | grep -c aish\r")
    shell.see("^0$")
    assert shell.prompts == 1


def test_ctrl_c_twice_gives_a_hung_ssh_its_own_keys_back(start, box):
    shell = start()
    attach_to_box(shell)
    sshd = sshd_of(shell)
    os.kill(sshd, signal.SIGSTOP)
    try:
        shell.send("true\r")
        shell.until(lambda: shell.type(CTRL_C, 1.2) or "plain bash" in shell.text)
        shell.press("\r~.")
    finally:
        os.kill(sshd, signal.SIGKILL)
    assert shell.value("$SHLVL") == "1" and shell.line == "p> "
