import asyncio
import gzip
import os
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.assistant.loop import repeats
from aish.assistant.tool_requests import requests_in
from aish.assistant.turn import Proposal
from aish.broker.messages import Message, Reply
from aish.context.cleaning import GLIMPSE
from aish.context.recap import recap
from aish.errors import AishError
from aish.ports import Decision
from aish.tools.specs import READ_FILE
from aish.tools.toolbox import ToolRequest, arguments_of
from tests.scripted import Stream, error, tool_call
from tests.scripted_shell import alternates

PLAIN = {"llama_cpp": True}  # its template has no tools
FREE = 'auto_run = "destroy"\n'


def run(command, **more):
    return tool_call("run_command", {"command": command, **more})


def prompts(shell):
    return [request["messages"][-1]["content"] for request in shell.server.requests]


def test_cmd_lines_drive_a_goal_and_one_undo_takes_it_back(sit):
    Path("old.txt").write_text("old")
    start = Path.cwd()
    shell = sit("CMD: rm old.txt", "CMD: mkdir out && cd out", "CMD: echo $((6 * 7))", "Done.", server=PLAIN)
    assert shell.do("tidy", "run", "run", "run") == 0
    requests = [request["messages"] for request in shell.server.requests]
    assert all(alternates(now) and now[: len(before)] == before for before, now in pairwise(requests))
    assert "42" in shell.sent[-1]["content"] and "tools" not in shell.server.requests[0]
    assert "CMD:" in shell.server.requests[0]["grammar"]
    assert ("\n" + shell.sent[-1]["content"]).startswith(shell.server.requests[0]["stop"][0])
    closing = shell.screen.partition("changed:")[2]
    assert "rm old.txt" in closing and f"to {start}/out" in closing and "echo" not in closing
    shell.meta(":undo")
    assert [path.name for path in start.iterdir()] == ["old.txt"]


def test_native_calls_drive_a_goal_and_a_later_question_has_a_plain_shape(sit):
    shell = sit(run("echo $((6 * 7))"), "Done.")
    assert shell.do("count", "run") == 0
    assert "edit_file" in [tool["function"]["name"] for tool in shell.server.requests[0]["tools"]]
    assert (shell.sent[-1]["role"], shell.sent[-1]["tool_call_id"]) == ("tool", "call_1") and "42" in shell.told
    shell.ask("thanks")
    assert alternates(shell.sent) and "CMD: echo $((6 * 7))" in shell.told


def test_a_server_that_refuses_tools_gets_cmd_lines(sit):
    shell = sit(error(400, "small does not support tools"), "CMD: touch marker", "Done.")
    assert shell.do("mark", "run") == 0
    assert Path("marker").exists() and alternates(shell.sent)


@pytest.mark.parametrize(
    ("answers", "config", "complaint", "requests"),
    [
        pytest.param(["CMD: echo same"], "", "repeating", 3, id="the same step"),
        pytest.param(["CMD: echo a", "CMD: echo b"] * 4, "", "repeating", 6, id="a cycle"),
        pytest.param(["CMD: date +%s%N"], "", "repeating", 8, id="the same step with new output"),
        pytest.param([f"CMD: echo {n}" for n in range(9)], "max_turns = 4", "4 turns", 4, id="the limit of turns"),
        pytest.param([Stream(["CMD: touch x"], finish="length")], "", "repeating", 3, id="always cut off"),
    ],
)
def test_a_goal_that_goes_nowhere_stops(sit, answers, config, complaint, requests):
    shell = sit(*answers, config=FREE + config)
    assert shell.do("spin") == 1
    assert complaint in shell.screen and len(shell.server.requests) == requests and not os.listdir()


def test_a_fault_before_the_first_step_is_one_line_and_the_goal_can_be_resumed(sit):
    shell = sit(error(401), "Done.")
    assert shell.do("tidy up") == 1 and shell.screen.count("\n") == 1
    assert shell.do("") == 0 and shell.told.count("tidy up") == 1


def test_a_small_models_cmd_done_ends_the_goal(sit):
    shell = sit("CMD: done.", server=PLAIN)
    assert shell.do("rest") == 0
    assert len(shell.server.requests) == 1 and not shell.user.offers


def test_a_stopped_goal_is_resumed_and_is_still_one_undo(sit):
    shell = sit(run("touch a"), run("touch b"), run("touch c"), "Done.")
    assert shell.do("make files", "run", "stop") == 130
    assert ":do resumes it" in shell.screen
    assert shell.do("", "run") == 0
    assert "Go on with the goal: make files" in shell.told and sorted(os.listdir()) == ["a", "c"]
    shell.meta(":undo")
    assert os.listdir() == []
    assert shell.do("") == 1 and "no unfinished goal" in shell.screen


def test_a_level_is_allowed_for_one_goal_only(sit):
    shell = sit("CMD: touch a", "CMD: touch b", "CMD: rm a", "Done.", "CMD: touch c", "Done.")
    shell.do("first", "allow_level", "skip")
    shell.do("second", "skip")
    assert [offer.text for offer in shell.user.offers] == ["touch a", "rm a", "touch c"]
    assert sorted(os.listdir()) == ["a", "b"]


def test_the_model_reads_a_remark(sit):
    shell = sit("CMD: touch a", "Done.")
    shell.do("go", Decision("skip", "call it b"))
    assert "declined it and said: call it b" in shell.told


def test_what_follows_a_failed_step_is_not_run(sit):
    shell = sit("CMD: cd missing\nCMD: touch marker", "Done.", config=FREE)
    shell.do("go")
    assert not os.listdir() and "not run" in shell.told


def test_the_goal_survives_a_summary(sit):
    def answer(body):
        return run(f"echo {next(numbers)}") if len(shell.server.requests) < 8 else "Done."

    numbers = iter(range(99))
    shell = sit(answer, config=FREE + "compact_at = 8")
    assert shell.do("count the sheep") == 0
    assert "Ran: echo 1 [exit status 0], ending in: 1" in shell.told and "count the sheep" in shell.told


def test_ctrl_c_in_a_step_still_lists_the_changes_and_leaves_a_valid_conversation(sit):
    shell = sit(run("touch a; sleep 600"), "Done.", config=FREE)

    async def interrupt():
        goal = asyncio.create_task(shell.app.loop.pursue("go"))
        while not Path("a").exists():
            await asyncio.sleep(0.005)
        goal.cancel()
        await asyncio.wait([goal])

    shell.run(interrupt())
    assert "touch a" in shell.screen.partition("changed:")[2]
    assert shell.do("") == 0
    assert [message["role"] for message in shell.sent] == ["system", "user", "assistant", "tool", "assistant", "user"]


@pytest.mark.parametrize(
    ("steps", "is_repeating"), [("aaa", True), ("aa", False), ("xababab", True), ("abacad", False)]
)
def test_what_counts_as_repeating(steps, is_repeating):
    assert repeats(steps, 3) is is_repeating


@given(st.text() | st.text('{}[]":, path1\n'))
def test_any_tool_line_gives_arguments_or_a_complaint(text):
    [call] = requests_in(Proposal(Reply(f"TOOL: read_file {text}")), has_tools=True)
    try:
        assert isinstance(arguments_of(ToolRequest("read_file", call.arguments), READ_FILE.parameters)["path"], str)
    except AishError as complaint:
        assert "read_file again" in complaint.cure


@pytest.mark.parametrize(
    ("first", "second", "is_step"),
    [
        pytest.param("CMD: date", "Done. To start it:\n```bash\ntouch f\n```", False, id="advice after marked steps"),
        pytest.param(run("date"), "I ran:\n```bash\ntouch f\n```\nAll done.", False, id="a report after calls"),
        pytest.param("CMD: date", "```\ntouch f\n```", False, id="a file's text"),
        pytest.param("CMD: date", "```bash\ntouch f\n```", True, id="nothing but a shell block"),
        pytest.param("First:\n```sh\ndate\n```", "Next:\n```sh\ntouch f\n```", True, id="a model that never marks"),
    ],
)
def test_a_block_quoted_in_the_last_words_is_not_a_step(sit, first, second, is_step):
    shell = sit(first, second, "Done.", config=FREE)
    assert shell.do("go") == 0
    assert Path("f").exists() == is_step and "touch f" in shell.screen


@pytest.mark.parametrize(("step", "status"), [("ls missing", 1), ("echo a | grep b", 0)])
def test_a_goal_whose_last_step_failed_is_not_reported_as_done(sit, step, status):
    shell = sit(run(step), "Done.", config=FREE)
    assert shell.do("look") == status and ("last step failed" in shell.screen) == bool(status)


@pytest.mark.parametrize(
    "step", [tool_call("shred", {}), tool_call("edit_file", {"path": "a", "old": "b", "new": "c"})]
)
def test_nor_is_one_whose_last_tool_failed(sit, step):
    shell = sit(step, "Done.", config=FREE)
    assert shell.do("look") == 1 and "last step failed" in shell.screen


@pytest.mark.parametrize("status", [0, 3])
def test_a_last_step_in_the_background_counts_once_it_has_ended(sit, status):
    waiting = tool_call("check_task", {"number": 1, "wait": True})
    shell = sit(run(f"exit {status}", background=True), waiting, waiting, "Done.", config=FREE)
    assert shell.do("build", "run") == bool(status) and ("failed with status 3" in shell.screen) == bool(status)


@pytest.mark.parametrize("is_local", [True, False])
def test_with_native_calls_only_llama_cpp_is_shown_worked_goals_and_prompted(sit, is_local):
    shell = sit(run("echo a"), "Done.", server={"llama_cpp": is_local, "tools": True}, config=FREE)
    assert shell.do("greet") == 0 and shell.sent[-1]["role"] == "tool"
    assert (sum("tool_calls" in said for said in shell.sent) > 1) == is_local
    assert ("Next step" in shell.sent[-1]["content"]) == is_local


def test_a_pipeline_does_not_hide_a_missing_program(sit):
    shell = sit(run("nosuchprogram | cat"), "Done.", config=FREE)
    assert shell.do("look", "run") == 1 and "not there" in shell.screen


@pytest.mark.parametrize(
    ("step", "status"), [(r"find . -exec ls --nosuch {} \;", 1), ("echo 'mv: invalid option' | cat", 0)]
)
def test_nor_does_find_hide_a_wrong_option(sit, step, status):
    assert sit(run(step), "Done.", config=FREE).do("look", "run") == status


@pytest.mark.parametrize("step", [run("rm notes"), "CMD: rm notes", "CMD: git clean -f"])
@pytest.mark.parametrize(("goal", "is_doubted"), [("change the port to 80", True), ("remove the notes", False)])
def test_a_step_that_deletes_unasked_carries_a_doubt(sit, step, goal, is_doubted):
    Path("notes").write_text("a")
    shell = sit(step, "Done.", server=PLAIN if isinstance(step, str) else {})
    shell.do(goal, "skip")
    assert ("you did not ask" in " ".join(shell.user.offers[0].warnings)) == is_doubted


def test_a_read_that_fails_does_not_undo_a_step_that_worked(sit):
    shell = sit(run("true"), tool_call("read_file", {"path": "gone"}), "Sorry for the wait. It is gone.", config=FREE)
    assert shell.do("check") == 0


def test_a_model_that_gives_up_has_not_reached_the_goal(sit):
    assert sit("Sorry, there is no such file.", server=PLAIN).do("look") == 1


def test_a_slow_server_still_gets_the_whole_of_a_short_traceback(sit):
    lines = [f'  File "/srv/shop/module{number}.py", line {number}, in check_{number}' for number in range(16)]
    shell = sit(run("cat trace; false"), "Done.", config=FREE)
    Path("trace").write_text("\n".join(lines))
    shell.run(shell.assistant.models.broker.server())
    shell.assistant.models.broker.reading_speed = 3
    shell.do("make the tests pass")
    assert all(line in shell.told for line in lines)


def test_a_failed_step_is_told_its_cure_and_the_cure_still_needs_consent(sit):
    shell = sit("CMD: mkdir a/b/c", "Sorry.", server=PLAIN)
    shell.do("make room", "run")
    assert "Run this instead: mkdir -p a/b/c" in shell.sent[-1]["content"] and not Path("a").exists()


def test_each_part_is_named_in_turn_with_a_recipe_for_the_files_as_they_then_are(sit):
    Path("bill.csv.gz").write_bytes(gzip.compress(b"part,price\nbolt,2\nnut,5\n"))
    total = "awk -F, 'NR>1 {s += $2} END {print s}' bill.csv"
    shell = sit("CMD: gzip -d bill.csv.gz", f"CMD: {total}", "Done.", server=PLAIN, config=FREE)
    assert shell.do("unpack bill.csv.gz and add up the price column") == 0
    first, second, third = prompts(shell)
    assert "gzip -d bill.csv.gz" in first and "awk" not in first
    assert second.endswith(f"{total}\nNext: add up the price column") and third.endswith("Next step, or Done?")


def test_native_calls_are_told_the_next_part_in_the_result(sit):
    shell = sit(run("echo a > a.txt"), "Done.", server={"llama_cpp": True, "tools": True}, config=FREE)
    assert shell.do("write a to a.txt, then gzip it") == 0  # the parts are only advice
    assert shell.sent[-1]["role"] == "tool" and shell.sent[-1]["content"].endswith("gzip a.txt\nNext: gzip it")


def test_a_step_that_changed_nothing_does_not_lead_on_to_a_deletion(sit):
    Path("a.txt").write_text("a")
    steps = "CMD: find . -name '*.md' -exec cp {} b.txt ';'", "CMD: cp a.txt b.txt", "Done."
    shell = sit(*steps, server=PLAIN, config=FREE)
    shell.do("copy a.txt to b.txt, then delete a.txt", "run")
    assert prompts(shell)[1].endswith("Next: copy a.txt to b.txt")
    assert prompts(shell)[2].endswith("Next, if all before it is done: delete a.txt")


def test_once_a_step_is_declined_no_part_is_urged(sit):
    shell = sit("CMD: touch a", "CMD: touch b", "Done.", server=PLAIN)
    shell.do("create a, then gzip it", Decision("skip", "call it b, and do not gzip it"), "run")
    assert prompts(shell)[2].endswith("Next step, or Done?")


@pytest.mark.parametrize("how", ["ask", "do"])
def test_no_recipe_carries_a_secret_in_another_spelling(sit, how):
    Path("n.txt").write_text("password=Zq8.rT5.xK2mN\n")
    shell = sit("Done.", server=PLAIN, config=FREE)
    shell.typed("cat n.txt", "password=Zq8.rT5.xK2mN\n")
    for _ in range(2):  # the first time, the secret is learnt only as the request is built
        getattr(shell, how)("replace Zq8.rT5.xK2mN with changeme in n.txt")
    sent = str(shell.server.requests)
    assert "changeme" in sent and "xK2mN" not in sent


def test_a_recap_keeps_no_line_of_a_file():
    assert recap("", [Message("tool", f"File: a.txt\n{GLIMPSE}private\nNext: sort it")], 99) == (
        "Then: File: a.txt Next: sort it"
    )
