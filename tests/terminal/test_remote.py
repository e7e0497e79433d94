"""`aish --remote`, against a loopback sshd whose account has a home of its own."""

import os
import re
import signal

import pytest


@pytest.fixture
def connect(start, box):
    return lambda **how: start("--remote", "box", **how)


def test_commands_and_completion_are_the_hosts_and_the_directory_is_not_mirrored(connect, home, far_home):
    (far_home / "only-there").write_text("far away\n")
    shell = connect()
    shell.run("over")
    shell.run("cat only-\t")
    assert shell.text == "[box] far> over\nthere\n[box] far> cat only-there\nfar away\n[box] far>"
    shell.run("cd /usr")
    assert os.readlink(f"/proc/{shell.child.pid}/cwd") == str(home)
    shell.send("exit 7\r")
    assert shell.exit_status() == 7


def test_an_offer_names_the_host_and_touches_nothing_local(server, connect, home, far_home, state):
    server.add("CMD: rm -v notes.txt")
    for folder, text in ((home, "near"), (far_home, "it's 100% far\n")):
        (folder / "notes.txt").write_text(text)
    shell = connect()
    shell.send("? remove @notes.txt\r")
    shell.await_offer()
    assert re.search(r"rm -v notes.txt[\s\S]*box[\s\S]*n skip", shell.text)
    assert "it's 100% far" in server.requests[0]["messages"][-1]["content"]
    shell.press("y")
    shell.run(":undo")
    shell.see("undo is off on box")
    assert (home / "notes.txt").exists() and not (far_home / "notes.txt").exists() and not (state / "undo").exists()


def test_the_file_tools_act_on_the_host(server, connect, home, far_home):
    server.add('TOOL: write_file {"path": "new/a b", "content": "caf\\u00e9 \\\\n %s\\n"}', "Done.")
    shell = connect()
    shell.send(":do write it\r")
    shell.await_offer()
    shell.press("y")
    assert (far_home / "new/a b").read_text() == "café \\n %s\n" and not (home / "new").exists()


def test_a_dropped_connection_is_named_and_the_terminal_restored(connect, home):
    shell = connect()
    shell.start(r"printf '\e[?1049h\e[?25lstarted\n'; sleep 600")
    os.kill(int((home / "ssh-pid").read_text()), signal.SIGTERM)
    shell.see("connection to box failed or was lost")
    assert shell.exit_status() == 255 and b"\x1b[?1049l" in shell.raw and not shell.screen.cursor.hidden
