"""From a question to a command that runs, or does not."""

import re
import threading

import pytest

from tests.scripted import ScriptedServer, Stream
from tests.terminal.driver import CTRL_C, CTRL_G, UP, pasted
from tests.trees import git


@pytest.fixture
def offered(start, server):
    def offered(*answers, **how):
        server.add(*answers)
        shell = start(**how)
        shell.send("? do it\r")
        shell.await_offer()
        return shell

    return offered


def test_an_accepted_command_runs_in_the_same_shell_and_joins_the_conversation(offered, server):
    shell = offered("Like this.\nCMD: colour=teal; echo painted-$colour", "Yes.")
    shell.press("y")
    assert shell.value("$colour") == "teal"
    shell.run("? did that work")
    assert "painted-teal" in str(server.requests[-1])


@pytest.mark.parametrize("key", ["n", "\x1b", CTRL_C, "l", "yarn", pasted("yes")])
def test_only_y_runs_it(offered, home, key):
    shell = offered("CMD: touch marker")
    shell.press(key)
    shell.see_line("p> " + {"l": "l", "yarn": "yarn", pasted("yes"): "yes"}.get(key, ""))
    assert not (home / "marker").exists()


def test_enter_does_not_decide(offered, home):
    shell = offered("CMD: touch marker")
    shell.press("\rn")
    assert not (home / "marker").exists()


def test_keys_typed_during_the_reply_never_count_as_consent(start, server, home):
    gate = threading.Event()
    server.add(Stream(["Wait for it.\n", gate, "CMD: touch marker"]))
    shell = start()
    shell.send("? do it\r")
    shell.see("Wait for it")
    shell.send("y\r")
    gate.set()
    shell.await_offer()
    shell.press("n")
    shell.see_line("p> y")
    assert not (home / "marker").exists()


def test_an_edited_command_is_rated_and_offered_again(offered, home):
    (home / "draft").touch()
    shell = offered("CMD: ls draft")
    shell.send("e\x01\x04\x04rm\r")
    shell.see(r"^  rm draft\n  destroy[\s\S]*n skip")
    assert (home / "draft").exists()
    shell.press("y")
    assert not (home / "draft").exists()


def test_explain_comes_back_to_the_offer(offered, server):
    shell = offered("CMD: ls -a")
    shell.send("?")
    shell.until(lambda: shell.text.count("n skip") == 2)
    shell.press("n")
    assert re.search("^ *-a .*entries", shell.text, re.MULTILINE) and len(server.requests) == 1


@pytest.mark.parametrize(("typed", "runs"), [("y\r", False), ("yes\r", True)])
def test_a_critical_command_needs_the_word(offered, home, typed, runs):
    config = 'programs = {"touch": "critical"}'
    shell = offered("CMD: touch marker", config=config)
    shell.press(typed)
    assert (home / "marker").exists() is runs


def test_typed_commands_are_checked_only_on_request(start, home):
    shell = start(config='check_typed_commands = True\nprograms = {"touch": "critical"}')
    shell.send("touch marker\r")
    shell.await_offer()
    shell.press("n")
    assert not (home / "marker").exists()


def test_history_expansion_is_off_for_that_line_only(start, server):
    server.add("CMD: echo !tr")
    shell = start()
    shell.run("true earlier")
    shell.send("? do it\r")
    shell.await_offer()
    shell.press("y")
    shell.run("echo !tr")
    shell.see(r"^!tr$[\s\S]*^true earlier$")


def test_the_offer_shows_an_alias_and_a_function_that_it_calls(offered):
    shell = offered("CMD: ls; tidy", rc="alias ls='ls --classify'; tidy() { rm -f -- *.bak; }")
    shell.see(r"ls --classify")
    shell.see(r"rm -f -- \*\.bak")
    shell.see("destroy")


def test_up_recalls_the_command_and_one_key_asks_for_a_fix(offered, server):
    shell = offered("CMD: ls /proc/self/fd/1 && false", "Try again.")
    shell.press("y")
    shell.send(UP)
    shell.see_line("p> ls /proc/self/fd/1 && false")
    shell.press("\x15" + CTRL_G)
    shell.see("^Try again.$")


def test_a_change_of_directory_persists_and_is_shown(offered):
    shell = offered("CMD: cd /usr && true")
    shell.press("y")
    shell.see(r"n skip\n.*/usr")
    assert shell.value("$PWD") == "/usr"


def test_a_password_goes_to_the_command_and_nowhere_else(offered, server, state):
    shell = offered("CMD: read -s -p 'pin: ' PIN", "Done.")
    shell.send("y")
    shell.see_line("pin: ")
    shell.run("two-four-six")
    assert shell.value("${#PIN}") == "12"
    shell.run("? and now")
    kept = "".join(path.read_text() for path in state.rglob("*.jsonl"))
    assert "two-four-six" not in kept + str(server.requests) + shell.text


def test_a_secret_that_is_filled_in_stays_out_of_history(start, server, home):
    def use_placeholder(body):
        return f"CMD: echo {re.search('SECRET_[0-9]+', body['messages'][-1]['content'])[0]} >out"

    server.add(use_placeholder)
    (home / "env").write_text("API_TOKEN=made-up-123456\n")
    shell = start(rc="HISTIGNORE=nothing")
    shell.run("cat env")
    shell.send("? save that token\r")
    shell.await_offer()
    shell.press("y")
    assert (home / "out").read_text() == "made-up-123456\n"
    assert shell.value("$(history | grep -c 'made[-]up') $HISTIGNORE") == "0 nothing"


def test_undo_brings_back_what_an_accepted_command_deleted(offered, home):
    (home / "draft.txt").write_text("precious")
    shell = offered("CMD: rm draft.txt")
    shell.press("y")
    assert not (home / "draft.txt").exists()
    shell.run(":undo")
    assert (home / "draft.txt").read_text() == "precious"


def test_progress_shows_while_a_command_is_held_back(start, server):
    gate = threading.Event()
    server.add(Stream(["CMD: echo", gate, " one"]))
    shell = start()
    shell.send("? do it\r")
    shell.see("^writing$")
    gate.set()
    shell.await_offer()
    assert "writing" not in shell.text


def test_ctrl_c_stops_a_reply_and_closes_the_connection(start, server, home):
    server.add(Stream(["Working.\nCMD: touch marker\n", threading.Event()]))
    shell = start()
    shell.send("? do it\r")
    shell.see("Working")
    shell.press(CTRL_C)
    shell.until(server.hung_up.is_set)
    assert "n skip" not in shell.text and shell.value("alive") == "alive"


def test_no_escape_sequence_of_the_models_reaches_the_terminal(start, server):
    server.add(Stream(["plain \x1b]0;ow", "ned\a\x1b[2", "Jtext"]))
    shell = start()
    shell.run("? hello")
    assert shell.screen.title == "" and shell.text.startswith("p> ? hello")


def test_without_a_server_prose_gets_cause_and_a_cure_that_works_at_once(start):
    shell = start()
    shell.run("what is the biggest file here")
    shell.see("^aish: .*; ")
    with ScriptedServer("Found at last.") as server:
        shell.run(f"export AISH_ENDPOINT={server.url}")
        shell.run("what is the biggest file here")
    shell.see("^Found at last.$")


def test_ask_shares_the_conversation_and_never_offers(start, server):
    server.add("CMD: touch marker", "Second.", "Third.")
    shell = start()
    shell.run('echo piped-$((6 * 7)) | ask "what is it"')
    shell.run("? and then")
    assert "what is it" in server.requests[1]["messages"][-3]["content"] and "n skip" not in shell.text
    shell.run(":new")
    shell.run("ask again </dev/null")
    assert "piped-42" not in str(server.requests[2])


def test_ask_masks_a_secret_that_is_not_exported(start, server):
    server.add("Fine.")
    start(rc="DB_PASSWORD=made-up-123456").run('echo "it is $DB_PASSWORD" | ask what is this')
    assert "it is SECRET_" in str(server.requests)


def test_an_ask_of_the_users_own_is_left_alone(start):
    shell = start(rc="ask() { echo mine; }")
    shell.run("ask -x")
    shell.see("^mine$")


def test_meta_commands(start, server):
    shell = start(config="from aish.api import Model\nmodels = {'local': Model(), 'big': Model(name='big')}")
    for line, shown in [
        (":help", "^:undo .*take back"),
        (":model big", "^big"),
        (":status", "^model +big"),
        (":doctor", "^ok +bash"),
        (":stauts", "did you mean :status"),
        (": nothing; echo colon-$?", "^colon-0$"),
    ]:
        shell.run(line)
        shell.see(shown)


def test_continue_replays_the_conversation(start, server):
    server.add("The first answer.")
    start().run("? the first question")
    start("--continue").see(r"the first question[\s\S]*The first answer")


def test_a_goal_takes_a_remark_and_a_level_for_the_rest(start, server, home):
    server.add("CMD: touch wrong", "CMD: touch one", "CMD: touch two", "Done.")
    shell = start()
    shell.send(":do make two files\r")
    shell.await_offer()
    shell.send("r")
    shell.see("remark:$")
    shell.send("use numbers\r")
    shell.see(r"touch one[\s\S]*n skip")
    shell.press("a")
    assert "use numbers" in str(server.requests[1])
    assert shell.value("$(ls | xargs)") == "one two"
    shell.run(":undo")
    assert shell.value("$(ls)") == ""


def test_a_one_off_question_offers_on_a_terminal(start, server, home):
    server.add("CMD: touch marker")
    shell = start("--ask", "make a file", wait=False)
    shell.await_offer()
    shell.send("y")
    assert shell.exit_status() == 0 and (home / "marker").exists()


def test_prose_warms_the_cache_with_everything_but_the_line(start):
    with ScriptedServer("fine", llama_cpp=True) as server:
        shell = start(AISH_ENDPOINT=server.url)
        shell.run("echo recent-output")
        shell.send("why did that happen to me")
        shell.until(lambda: server.warmings)
        assert "recent-output" in str(server.warmings) and "why did" not in str(server.warmings)


def test_a_goals_step_waits_in_no_pager_and_the_users_own_comes_back(start, server, home):
    git(home, "git init -q; git commit -q --allow-empty -m 'the very first'")
    server.add("CMD: git log", "Done.")
    shell = start(rc="export LESS=R GIT_PAGER=less; PAGER=more", config="auto_run = 'read'")
    shell.run(":do read the log")
    assert "the very first" in str(server.requests[-1]["messages"])
    assert shell.value("$GIT_PAGER ${PAGER@a}$PAGER ${MANPAGER-unset}") == "less more unset"
