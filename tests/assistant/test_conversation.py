import asyncio
import json
import os
import threading

import pytest

from aish.broker.messages import Usage
from aish.errors import AishError
from tests.scripted import Raw, Stream, error, event, overflow
from tests.scripted_shell import alternates

LLAMA = {"llama_cpp": True}
NUMBERS = "\n".join(map(str, range(1, 200_001)))


def strict(limit):
    """A server that counts every two characters as a token, more than aish expects of prose."""

    def answer(body):
        tokens = sum(len(message["content"]) for message in body["messages"]) // 2
        return error(400, "maximum context length exceeded") if tokens > limit else "It fits."

    return answer


def test_each_request_begins_with_the_last_and_ends_with_the_question(sit):
    shell = sit("CMD: echo one", "Two.", "Three.")
    shell.ask("first", "run")
    shell.typed("make", "ld: cannot find -lssl", 2)
    shell.ask("why did that fail")
    shell.ask("third")
    first, second, third = (request["messages"] for request in shell.server.requests)
    assert second[: len(first)] == first and third[: len(second)] == second
    assert alternates(third)
    newest = second[-1]["content"]
    places = [newest.index(part) for part in ("$ echo one\none", "cannot find -lssl", "status 2", os.getcwd())]
    assert places == sorted(places) and newest.endswith("\n\nwhy did that fail")
    assert "lssl" not in third[-1]["content"]


def test_worked_examples_stay_put_but_never_split_a_follow_up_from_its_subject(sit):
    shell = sit("CMD: date", config="repairs = 0")
    shell.ask("show the free disk space in gigabytes", "skip")
    first, [(request, command), *_] = shell.sent, shell.records()[0]["examples"]
    assert alternates(first) and first[-1]["content"].endswith("\n\nshow the free disk space in gigabytes")
    assert f'{os.getcwd()}\n\nRecipe for "{request}": {command}\n' in shell.told
    shell.ask("now show the free memory too", "skip")
    assert shell.sent[:-2] == first


def test_the_file_is_written_as_the_turn_happens(sit):
    seen = []
    shell = sit(lambda _: seen.extend(shell.records()) or "CMD: echo hi")
    shell.ask("greet", "run")
    assert [(record["role"], record["content"]) for record in seen] == [("user", "greet")]
    assert [record["role"] for record in shell.records()] == ["user", "assistant", "tool"]


def test_a_resumed_conversation_sends_the_same_bytes(sit):
    shell = sit("CMD: echo one", "Two.")
    shell.typed("ls", "notes")
    shell.ask("first", "run")
    shell.ask("second")
    later = sit("Three.", resume=True)
    later.ask("third")
    assert later.sent[: len(shell.sent)] == shell.sent


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(error(401), id="wrong key"),
        pytest.param(Stream([]), id="empty reply"),
        pytest.param(Stream(["CMD: touch marker\n"], finish=None), id="dropped stream"),
        pytest.param(Stream(["CMD: touch marker\n", event({"error": {"message": "no"}})]), id="error inside a 200"),
        pytest.param(Raw(200, b"<html></html>", {"Content-Type": "text/html"}), id="web page"),
    ],
)
def test_a_fault_offers_nothing_and_leaves_the_conversation_whole(sit, fault):
    shell = sit("One.", fault, "Three.")
    shell.ask("first")
    shell.typed("make", "no rule", 2)
    assert shell.ask("lost") == 1
    assert shell.ask("again") == 0
    assert not shell.user.offers and alternates(shell.sent)
    assert "One." in shell.told and shell.told.count("no rule") == 1
    assert "lost" not in shell.told and "marker" not in shell.told


def test_ctrl_c_closes_the_connection_and_leaves_the_conversation_whole(sit):
    shell = sit(Stream(["half a reply", threading.Event()]), "Fine.")

    async def interrupt():
        turn = asyncio.create_task(shell.assistant.ask("cancelled"))
        while "half a reply" not in shell.screen:
            await asyncio.sleep(0.005)
        turn.cancel()
        await asyncio.wait([turn])

    shell.run(interrupt())
    assert shell.server.hung_up.wait(30)
    shell.ask("next")
    assert alternates(shell.sent) and "cancelled" not in shell.told


def test_a_reply_that_was_cut_off_is_shown_but_not_offered(sit):
    shell = sit(Stream(["CMD: rm -r build/"], finish="length"))
    assert shell.ask("clean") == 1
    assert not shell.user.offers and "rm -r build/" in shell.screen and "cut off" in shell.screen


def test_large_output_is_trimmed_and_later_questions_are_answered(sit):
    shell = sit(strict(4096), server=LLAMA)
    shell.typed("seq 200000", NUMBERS)
    assert shell.ask("what was that") == shell.ask("and the last number") == 0
    assert len(shell.server.requests) == 2 and "200000" in shell.told
    assert "trimmed" in shell.screen


def test_an_overflow_is_recovered_from_and_not_repeated(sit):
    shell = sit(strict(2500))
    for number in range(4):
        assert shell.ask("some words " * 120 + f"question {number}") == 0
    assert shell.told.endswith("question 3") and alternates(shell.sent)
    refused = [body for body in shell.server.requests if isinstance(strict(2500)(body), Raw)]
    assert len(refused) == 1


def test_an_overflow_that_never_ends_is_reported(sit):
    shell = sit(overflow())
    assert shell.ask("hello") == 1
    assert "does not fit" in shell.screen


def test_one_stray_overflow_does_not_cost_the_conversation_its_memory(sit):
    shell = sit(overflow(), "Fine.")
    for question in ("remember " + "this and that " * 60, "second", "third"):
        shell.ask(question)
    assert "this and that " * 60 in shell.told and "second" in shell.told


def test_a_long_conversation_is_summarised_and_the_file_keeps_it_all(sit):
    shell = sit("Fine.")
    for number in range(21):
        shell.ask(f"question {number}.")
    assert len(shell.server.requests) == 21 and alternates(shell.sent) and len(shell.sent) < 34
    assert "I asked: question 3.\nYou said: Fine." in shell.told
    assert len(shell.records()) == 43
    later = sit("Fine.", resume="talk")
    later.ask("more")
    assert later.sent[: len(shell.sent)] == shell.sent


def test_a_failed_summary_loses_nothing(sit):
    shell = sit("One.", error(500), "Two.")
    shell.ask("first")
    with pytest.raises(AishError):
        shell.meta(":compact")
    shell.ask("second")
    assert "One." in shell.told and "Summarise" not in shell.told


def test_compact_on_request(sit):
    shell = sit("One.", "THE GIST", "Two.")
    shell.ask("my first question")
    assert "THE GIST" in shell.meta(":compact")
    shell.ask("second")
    assert "THE GIST" in shell.told and "my first question" not in shell.told and alternates(shell.sent)


def test_context_shows_what_is_then_sent(sit):
    shell = sit("One.", "Two.", config="grounding = False")
    shell.ask("first")
    shell.typed("cat .env", "API_TOKEN=made-up-123")
    shown = shell.meta(":context")
    shell.ask("QUESTION")
    sent = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in shell.sent)
    assert shown.startswith(sent.removesuffix("QUESTION"))


def test_warming_sends_all_but_the_question_even_if_the_speed_changes(sit):
    shell = sit("Fine.", server=LLAMA)
    shell.typed("make", NUMBERS[:20_000], 2)
    shell.run(shell.assistant.warm())
    assert shell.screen == "" and not (shell.state / "sessions").exists()
    shell.assistant.conversation.broker.reading_speed = 20
    shell.ask("why")
    [warming] = shell.server.warmings
    *start, newest = warming["messages"]
    assert shell.sent[:-1] == start and "status 2" in newest["content"]
    assert shell.sent[-1]["content"].startswith(newest["content"])


@pytest.mark.parametrize(("server", "config"), [({}, ""), (LLAMA, "warm_cache = False")])
def test_only_llama_cpp_is_warmed_and_only_if_wanted(sit, server, config):
    shell = sit("Fine.", server=server, config=config)
    shell.run(shell.assistant.warm())
    assert not shell.server.warmings and not shell.server.requests and not shell.user.questions


def test_a_slow_reader_is_told_less_of_the_terminal(sit):
    sizes = []
    for speed in (20, 2000):
        shell = sit("Fine.", server={**LLAMA, "context_size": 32768}, private=True)
        shell.assistant.conversation.broker.reading_speed = speed
        shell.typed("seq 200000", NUMBERS)
        shell.ask("what")
        sizes.append(len(shell.sent[-1]["content"]))
    assert sizes[0] < 600 and sizes[1] > 5000


def test_a_secret_is_in_no_request_and_no_file(sit, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "plain-looking-value")
    shell = sit("CMD: echo plain-looking-value", "Fine.")
    shell.typed("cat .env", "API_TOKEN=made-up-123")
    shell.ask("is made-up-123 or plain-looking-value good", "run")
    shell.ask("and now")
    files = [path for path in shell.state.rglob("*") if path.is_file()]
    everything = json.dumps(shell.server.requests) + "".join(path.read_text() for path in files)
    assert "made-up-123" not in everything and "plain-looking-value" not in everything
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}


def test_a_uuid_survives_and_off_means_off(sit):
    question = "mount the disk with UUID 11111111-2222-4333-8444-555555555555"
    shell = sit("Fine.")
    shell.ask(question)
    assert shell.told.endswith(question)
    shell = sit("Fine.", config="mask_secrets = False")
    shell.ask("API_TOKEN=made-up-123")
    assert shell.told.endswith("API_TOKEN=made-up-123")


def test_a_conversation_that_cannot_be_saved_goes_on_with_one_notice(sit):
    shell = sit("One.", "Two.")
    shell.state.mkdir(parents=True)
    (shell.state / "sessions").write_text("")
    assert shell.ask("first") == shell.ask("second") == 0
    assert "One." in shell.told and shell.screen.count("not being saved") == 1


def test_new_resume_and_sessions(sit):
    shell = sit("One.", "Two.", "Three.")
    shell.ask("about apples")
    shell.typed("echo stale")
    shell.meta(":new")
    shell.ask("about pears")
    assert "apples" not in shell.told and "stale" not in shell.told
    assert shell.assistant.conversation.id != "talk"
    assert "apples" in shell.meta(":sessions") and "One." in shell.meta(":resume")
    shell.ask("more")
    assert "apples" in shell.told and "pears" not in shell.told


def test_model_switches_and_a_wrong_name_changes_nothing(sit):
    shell = sit("Fine.", config="from aish.api import Model\nmodels = {'local': Model(), 'big': Model(name='b')}")
    shell.ask("first")
    with pytest.raises(AishError, match="no model 'bgi'"):
        shell.meta(":model bgi")
    assert "* local" in shell.meta(":model")
    shell.meta(":model big")
    shell.ask("second")
    assert shell.server.requests[-1]["model"] == "b" and "first" in shell.told
    assert shell.assistant.models.chosen == "big"


def test_status_needs_no_server_and_usage_adds_up(sit):
    shell = sit("Fine.")
    assert shell.server.url in shell.meta(":status") and not shell.server.calls
    shell.ask("first")
    shell.assistant.conversation.usages.append(Usage(50, 40, 5, 30.0, 12.0, 1.0))
    usage = shell.meta(":usage")
    assert "150 prompt tokens (40 cached), 15 reply tokens" in usage and "reads 30.0 tokens/s" in usage


def test_the_shell_knows_when_the_model_asked_something(sit):
    shell = sit("Shall I go on?", "Fine.")
    shell.ask("first")
    assert shell.assistant.was_asked
    shell.ask("yes")
    assert not shell.assistant.was_asked


def test_usage_does_not_pass_off_missing_counts_as_zero(sit):
    shell = sit(Raw(200, {"choices": [{"message": {"content": "Fine."}}]}))
    shell.ask("first")
    assert "no token counts" in shell.meta(":usage")


@pytest.mark.parametrize(
    ("reply", "times"),
    [
        pytest.param("Run:\n\n```bash\necho once\n```\n", 0, id="left to the offer"),
        pytest.param("```bash\necho once\n```\nIt prints a word.", 1, id="prose speaks of it"),
        pytest.param("```python\necho once\n```", 1, id="not offered"),
        pytest.param("```bash\necho once\n```\nCMD: date", 1, id="another is offered"),
        pytest.param("```bash\necho once\n" + "date\n" * 9 + "```", 1, id="long"),
    ],
)
def test_a_short_closing_block_is_shown_only_by_its_offer(sit, reply, times):
    for chunks in ([reply], list(reply)):
        shell = sit(Stream(chunks))
        shell.ask("go", "skip")
        assert shell.screen.count("echo once") == times
