"""A whole line that arrives before the editor has loaded."""

import re

import pytest

from tests.terminal.driver import CTRL_D

WAITS_FOR_KEYS = "import select; open('loading', 'w'); select.select([0], [], [])\n"
# The editor's import goes on only once the command has made its file.
HOLDS_THE_EDITOR_BACK = """
import os, sys, time
class _Hold:
    def find_spec(name, *_):
        while name == "aish.editor.line" and not os.path.exists(os.path.expanduser("~/ran")):
            time.sleep(0.01)
sys.meta_path.insert(0, _Hold)
"""


@pytest.fixture
def type_ahead(start, home):
    def type_ahead(keys, config="", rc=""):
        shell = start(config=WAITS_FOR_KEYS + config, rc=rc, wait=False)
        shell.until((home / "loading").exists)
        shell.send(keys)
        return shell

    return type_ahead


@pytest.mark.parametrize("rc", ["", "set -o vi"])
def test_a_command_runs_without_the_editor_and_is_kept_like_any_other(type_ahead, records, rc):
    line = "echo one | tee ran; false"
    shell = type_ahead(f"{line}\recho $?\r", HOLDS_THE_EDITOR_BACK, rc).see_prompt(3)
    assert shell.text == f"p> {line}\none\np> echo $?\n1\np>"
    assert re.findall(rb"\x1b]133;(\w)", shell.raw) == [bytes([mark]) for mark in b"ABCDABCDAB"]
    assert [record.get("line", record.get("status")) for record in records("history.jsonl")] == [line, 1, "echo $?", 0]
    assert "--in-shell" in shell.value("$__aish_ask_options")


def test_it_gets_the_keys_that_follow(type_ahead, home):
    type_ahead(f"cat >ran\rits input\r{CTRL_D}", HOLDS_THE_EDITOR_BACK).see_prompt(2)
    assert (home / "ran").read_text() == "its input\n"


def test_the_welcome_waits_for_the_next_start(type_ahead, state):
    shell = type_ahead("touch ran\r", HOLDS_THE_EDITOR_BACK, rc="rm ~/.local/state/aish/welcomed").see_prompt(2)
    assert shell.text == "p> touch ran\np>" and not (state / "welcomed").exists()


def test_it_may_end_the_shell(type_ahead):
    assert type_ahead("touch ran; exit 3\r", HOLDS_THE_EDITOR_BACK).exit_status() == 3


@pytest.mark.parametrize(
    ("keys", "config", "rc", "shown"),
    [
        pytest.param("touch every file that is older than a week\r", "", "", "^An answer", id="prose"),
        pytest.param("echo 'a\rb'\r", "", "", "^a\nb$", id="an unfinished command"),
        pytest.param("echo ax\x7fb\r", "", "", "^ab$", id="an editing key"),
        pytest.param("echo 1@\r", "", """bind '"@": "23"'""", "^123$", id="a macro on a printable key"),
        pytest.param("rm -rf ~\r", "check_typed_commands = True", "", "critical", id="a checked command"),
    ],
)
def test_other_lines_wait_for_the_editor(type_ahead, server, home, keys, config, rc, shown):
    server.add("An answer.")
    type_ahead(keys, config, rc).see(shown)
    assert not (home / "every").exists()
