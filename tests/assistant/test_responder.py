import asyncio
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from aish.assistant.conversation import RequestTemplate
from aish.assistant.responder import Responder
from aish.assistant.turn import Turn
from aish.broker.messages import Message, Reply, Request, Server
from aish.errors import AishError
from aish.rehearsal.rehearse import why_unavailable
from tests.pretend_host import PretendHost
from tests.terminal.driver import unavailable
from tests.trees import make_tree


def proposed(question, *replies, llama_cpp=False, repairs=2, **options):
    requests = []

    async def chat(request, on_text=None):
        requests.append(request)
        reply = replies[min(len(requests), len(replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return Reply(reply) if isinstance(reply, str) else reply

    host, server = PretendHost(), Server("", "", is_llama_cpp=llama_cpp)
    turn = Turn(question, RequestTemplate([], server=server), **options)
    responder = Responder(SimpleNamespace(chat=chat), None, host, host.facts, None, repairs)
    return asyncio.run(responder.propose(turn, Request([Message("user", question)]))), requests


def commands(proposal):
    return [command for command, _ in proposal.commands]


@pytest.mark.parametrize("reply", ["CMD: ls -l", "Try this:\n```bash\nls -l\n```"])
def test_a_sound_command_costs_one_plain_request(reply):
    proposal, requests = proposed("list the files", reply)
    assert commands(proposal) == ["ls -l"]
    assert requests == [Request([Message("user", "list the files")])]


@pytest.mark.parametrize(
    ("question", "reply", "is_repaired"),
    [
        pytest.param("write a commit message", "```\nMend the parser\n```", False, id="text"),
        pytest.param("and as JSON?", 'Here:\n```\n{"a": 1}\n```', False, id="data"),
        pytest.param("list the files", "```\nls -G\n```", True, id="a command was asked for"),
        pytest.param("why did that fail", "```bash\nls -G\n```", True, id="the fence names a shell"),
    ],
)
def test_text_in_a_plain_fence_is_not_repaired_into_a_command(question, reply, is_repaired):
    proposal, requests = proposed(question, reply, "CMD: ls")
    assert (commands(proposal), len(requests)) == ((["ls"], 2) if is_repaired else ([], 1))


def test_a_repair_extends_the_conversation_with_the_complaint_the_manual_and_the_question():
    proposal, (first, second) = proposed("list files by size", "CMD: ls -G", "CMD: ls -S")
    assert (commands(proposal), proposal.complaints, proposal.reply.text) == (["ls -S"], [], "CMD: ls -S")
    assert second.messages[:-1] == [*first.messages, Message("assistant", "CMD: ls -G")]
    assert "ls has no option -G" in second.messages[-1].content
    assert "-S: sort by size" in second.messages[-1].content
    assert second.messages[-1].content.endswith("\nlist files by size")


@pytest.mark.parametrize("llama_cpp", [False, True])
@pytest.mark.parametrize("repairs", [0, 1, 2])
def test_repairs_are_limited_and_the_doubt_remains(repairs, llama_cpp):
    proposal, requests = proposed("search", "CMD: rg x", repairs=repairs, llama_cpp=llama_cpp)
    assert len(requests) == repairs + 1
    assert (commands(proposal), proposal.complaints) == (["rg x"], ["rg is not installed"])


@pytest.mark.parametrize(
    "repair", ["Sorry.", "CMD: ls |", "CMD: rg $A", Reply("CMD: ls", finish="length"), AishError("gone", "retry")]
)
def test_a_worse_repair_does_not_replace_the_first_command(repair):
    assert commands(proposed("search", "CMD: rg x", repair)[0]) == ["rg x"]


def test_llama_cpp_is_sampled_afresh_when_a_repair_changes_nothing():
    replies = ("CMD: cat a", "CMD: cat a", "CMD: cat b", "CMD: ls", "CMD: ls -l")
    proposal, (first, _, *samples) = proposed("list files", *replies, llama_cpp=True)
    assert commands(proposal) == ["ls"]
    assert [(sample.messages, sample.seed) for sample in samples] == [(first.messages, 0), (first.messages, 1)]
    assert len(proposed("list files", *replies)[1]) == 3


def test_a_reply_that_was_cut_off_gives_no_command():
    assert commands(proposed("delete it", Reply("CMD: rm -r build", finish="length"))[0]) == []


@pytest.mark.parametrize(
    ("question", "options", "prefill"),
    [
        ("list the files", {}, "CMD:"),
        ("Could you please count the lines", {}, "CMD:"),
        ("print 'why me' to story.txt", {}, "CMD:"),
        ("disk space left", {"output": "command"}, "CMD:"),
        ("disk space left", {}, ""),
        ("why did that fail", {}, ""),
        ("what is a symlink", {"output": "command"}, ""),
        ("show me how pipes work", {}, ""),
        ("list the pros and cons of zsh", {}, ""),
        ("make it shorter", {}, ""),
        ("write a commit message", {"has_input": True}, ""),
        ("create a commit message", {}, ""),
        ("list the errors", {"has_input": True}, ""),
    ],
)
def test_only_a_plain_order_is_prefilled_and_only_for_llama_cpp(question, options, prefill):
    assert proposed(question, "Words.", llama_cpp=True, **options)[1][0].prefill == prefill
    assert proposed(question, "Words.", **options)[1][0].prefill == ""


@pytest.mark.parametrize(
    ("question", "has_input", "is_held"),
    [
        ("why did that fail", False, True),
        ("list the errors", True, True),
        ("what is the capital of France", False, True),
        ("how much disk space is left", False, False),
    ],
)
def test_llama_cpp_is_held_to_start_in_words_where_they_are_wanted(question, has_input, is_held):
    assert bool(proposed(question, "Words.", llama_cpp=True, has_input=has_input)[1][0].grammar) == is_held
    assert proposed(question, "Words.", has_input=has_input)[1][0].grammar is None


def test_a_follow_up_is_never_answered_with_the_same_command(sit):
    shell = sit("CMD: ls", "CMD: ls -t")
    shell.typed("ls", "a\nb\n")
    shell.ask("newest first", "skip")
    assert "Last command: ls\n" in shell.server.requests[0]["messages"][-1]["content"]
    assert "same command" in shell.server.requests[1]["messages"][-1]["content"]
    assert [offer.text for offer in shell.user.offers] == ["ls -t"]


def test_a_command_that_destroys_unasked_is_asked_for_again_and_otherwise_doubted(sit):
    shell = sit("CMD: rm -r ./*")
    Path("a").touch()
    shell.ask("correct the word teh", "skip")
    assert len(shell.server.requests) > 1
    assert any("did not ask to delete" in warning for warning in shell.user.offers[0].warnings)


def test_a_wrong_path_is_mended_without_asking_the_model_again(sit):
    shell = sit("CMD: wc -l access.log")
    make_tree(Path.cwd(), {"logs/access.log": "x\n"})
    shell.ask("count the visits", "skip")
    assert len(shell.server.requests) == 1 and shell.user.offers[0].text == "wc -l logs/access.log"


def test_a_files_content_goes_only_to_a_server_on_this_machine(sit):
    shell = sit("Fine.")
    Path("crew.csv").write_text("name,deck\nAnn,aft\n")
    shell.ask("count the idle crew")
    assert "Ann,aft" in shell.server.requests[0]["messages"][-1]["content"]
    conversation = shell.assistant.conversation
    template = shell.run(shell.assistant.builder.question_template(shell.run(conversation.broker.server())))
    far = replace(template, server=replace(template.server, is_loopback=False))
    sent = str(conversation.request(far, conversation.history())[0].messages)
    assert "$2 deck" in sent and "Ann,aft" not in sent


@pytest.mark.parametrize(("config", "offered"), [("", "grep -c b a"), ("deny = ['grep']", None)])
def test_a_rehearsal_chooses_among_candidates_but_never_tries_a_denied_one(sit, config, offered):
    if reason := why_unavailable():
        unavailable(str(reason))
    shell = sit("CMD: grep -c x a", "CMD: grep -c b a", config=f"rehearse = True\n{config}")
    Path("a").write_text("b\n")
    shell.ask("count the matches", "skip")
    assert [offer.text for offer in shell.user.offers] == [offered] * bool(offered)
    assert ('"rehearsal"' in (shell.state / "audit.jsonl").read_text()) == bool(offered)


@pytest.mark.parametrize(("llama_cpp", "grammar"), [(True, 'root ::= "CMD: ls \\"a\\\\b\\""'), (False, None)])
def test_llama_cpp_is_held_to_an_exact_recipe(llama_cpp, grammar):
    _, (request,) = proposed("what is there", "CMD: ls", llama_cpp=llama_cpp, recipes=('ls "a\\b"',), is_exact=True)
    assert (request.grammar, request.prefill) == (grammar, "")


def test_a_loose_recipe_is_tried_only_after_the_model_has_stuck_to_a_bad_command():
    replies = ("CMD: ls -G", "CMD: ls -G", "CMD: ls -S")
    proposal, requests = proposed("list files by size", *replies, llama_cpp=True, recipes=("ls -S",))
    assert commands(proposal) == ["ls -S"]
    assert [request.grammar for request in requests] == [None, None, 'root ::= "CMD: ls -S"']


def test_a_recipe_that_holds_a_secret_is_in_no_grammar(sit):
    shell = sit("CMD: ls", server={"llama_cpp": True})
    Path("a.txt").write_text("a\n")
    shell.ask("count the lines of a.txt", "skip")
    assert "wc -l a.txt" in shell.server.requests[0]["grammar"]
    secret = "ghp_" + "a1B2c3" * 6
    shell.ask(f"add {secret} to a.txt", "skip")
    assert "Recipe: echo" in str(shell.sent) and secret not in str(shell.server.requests)
