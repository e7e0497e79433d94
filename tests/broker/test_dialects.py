"""Thinking, what goes back with a tool call, and what each kind of server tells of itself."""

import asyncio
import json
from dataclasses import replace

import pytest

from aish.broker.client import Broker
from aish.broker.messages import ContextOverflow, Message, Server
from aish.broker.thinking import THINKING_TOKENS, switches
from aish.errors import AishError
from tests.broker.helpers import QUESTION, ask, broker_for, failure, settings_for
from tests.scripted import Raw, ScriptedServer, Stream, error, event

SWITCHED = "{% if add_generation_prompt %}{% if not enable_thinking %}<think></think>{% endif %}{% endif %}"
ALWAYS = "{% if add_generation_prompt %}<think>{% endif %}"
MORE = 1024 + THINKING_TOKENS


def props(**fields):
    return Raw(200, {"default_generation_settings": {"n_ctx": 4096}, "model_alias": "m"} | fields)


def listing(*names, **fields):
    return Raw(200, {"data": [{"id": name, **fields} for name in names] or None})


def ollama(*names, **loaded):
    running = [{"name": f"{name}:latest", "context_length": size} for name, size in loaded.items()]
    return {"/v1/models": listing(*names), "/api/ps": Raw(200, {"models": running})}


@pytest.mark.parametrize(
    ("pages", "name", "off", "on"),
    [
        (ollama("m"), "reasoning_effort", "none", "medium"),
        (
            {"/props": props()},
            "chat_template_kwargs",
            {"enable_thinking": False},
            {"enable_thinking": True, "thinking": True},
        ),
        (
            {"/v1/models": listing("m", owned_by="vllm", max_model_len=9000)},
            "chat_template_kwargs",
            {"enable_thinking": False},
            {"enable_thinking": True, "thinking": True},
        ),
    ],
)
def test_thinking_is_off_unless_a_setting_turns_it_on_and_then_has_tokens_of_its_own(pages, name, off, on):
    with ScriptedServer("ok", pages=pages) as server:
        for options in (
            {},
            {"thinking": True, "model": {"thinking": False}},
            {"thinking": True},
            {"model": {"thinking": True}},
        ):
            ask(broker_for(server.url, **options))
    assert [(body[name], body["max_tokens"]) for body in server.requests] == [(off, 1024)] * 2 + [(on, MORE)] * 2


def test_openrouter_has_a_field_of_its_own():
    first, *_ = switches(Server("https://openrouter.ai/api", "m"), False, is_anthropic=False)
    assert first.fields == {"reasoning": {"effort": "none"}}


@pytest.mark.parametrize(
    ("refusal", "effort", "tokens"),
    [
        (error(400, "Unrecognized request argument supplied: reasoning_effort"), None, 1024),
        (error(400, "Request contains an invalid argument."), None, 1024),
        (Raw(422, {"detail": [{"loc": ["body", "reasoning_effort"], "msg": "Extra inputs"}]}), None, 1024),
        (error(400, "'reasoning_effort' does not support 'none'. Supported: 'low', 'medium'"), "low", MORE),
        (error(500, 'invalid think value: "none" (must be "high", "medium", "low")'), "low", MORE),
        (error(400, "Reasoning is mandatory for this endpoint and cannot be disabled."), None, MORE),
    ],
)
def test_a_refused_switch_is_not_sent_again(refusal, effort, tokens):
    with ScriptedServer(refusal, "ok") as server:
        broker = broker_for(server.url)
        assert ask(broker).text == ask(broker).text == "ok"
    assert [(body.get("reasoning_effort"), body["max_tokens"]) for body in server.requests[1:]] == [
        (effort, tokens)
    ] * 2


@pytest.mark.parametrize("pieces", [[], [{"reasoning": "hm"}], ["<think>hm"]], ids=["hidden", "in a field", "inline"])
def test_a_model_that_thinks_its_tokens_away_is_asked_again_with_more(pieces):
    with ScriptedServer(Stream(pieces, "length"), "CMD: ls") as server:
        assert ask(broker_for(server.url)).text == "CMD: ls"
    assert [body["max_tokens"] for body in server.requests] == [1024, MORE]


@pytest.mark.parametrize(
    ("template", "answers", "thinking", "steering"),
    [
        ("plain", [], False, "prefill"),
        ("{% if thinking %}write <think>{% endif %}{% if add_generation_prompt %}", [], False, "grammar"),
        (SWITCHED, [], False, "grammar"),
        (SWITCHED, [], True, None),
        (ALWAYS, [], False, None),
        ("plain", [error(400, "Assistant response prefill is incompatible with enable_thinking.")], False, None),
        ("plain", [error(500, "Assistant response prefill is incompatible with enable_thinking.")], False, None),
        (SWITCHED, [Stream([{"reasoning_content": "CMD: ls"}])], False, None),
    ],
)
def test_a_reply_is_steered_only_where_that_cannot_land_in_its_reasoning(template, answers, thinking, steering):
    with ScriptedServer(*answers, "CMD: ls", pages={"/props": props(chat_template=template)}) as server:
        assert ask(broker_for(server.url, thinking=thinking), prefill="CMD:").text == "CMD: ls"
    body = server.requests[-1]
    assert (body["messages"][-1]["role"] == "assistant") == (steering == "prefill")
    assert body.get("grammar", "").startswith('root ::= "CMD:"') == (steering == "grammar")


def test_content_may_be_a_list_of_parts():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "CMD: rm x\n"}]}
    with ScriptedServer(Stream([{"content": [thought, {"type": "text", "text": "CMD: "}]}, "ls"])) as server:
        assert ask(broker_for(server.url)).text == "CMD: ls"


def calling(*deltas, **extra):
    call = {"index": 0, "id": "same", "function": {"name": "f", "arguments": "{}"}, **extra}
    return Stream([*deltas, {"tool_calls": [call]}], "tool_calls")


def steps(broker, count):
    """As in a goal, whose stored calls keep only their id, name and arguments."""
    messages = list(QUESTION)
    for _ in range(count):
        calls = tuple(replace(call, attached=()) for call in ask(broker, messages=messages).tool_calls)
        messages += [Message("assistant", "", calls), *(Message("tool", "ok", tool_call_id=c.id) for c in calls)]


def detail(**fields):
    return {"type": "reasoning.text", "index": 0, **fields}


SEALED = {"type": "reasoning.encrypted", "index": 0, "data": "xyz"}


@pytest.mark.parametrize(
    ("deltas", "fields"),
    [
        ([{"reasoning_content": "a"}, {"reasoning_content": "b"}], {"reasoning_content": "ab"}),
        ([{"reasoning": "a"}], {"reasoning": "a"}),
        (
            [
                {"reasoning_details": [each]}
                for each in (detail(text="a"), detail(text="b"), detail(signature="s"), SEALED, SEALED)
            ],
            {"reasoning_details": [detail(text="ab", signature="s"), SEALED, SEALED]},
        ),
    ],
)
def test_reasoning_goes_back_with_its_call(deltas, fields):
    with ScriptedServer(calling(*deltas), "done") as server:
        steps(broker_for(server.url), 2)
    assert server.requests[1]["messages"][1].items() >= fields.items()


def test_each_call_gets_its_own_signature_back_even_if_ids_repeat():
    signed = [{"google": {"thought_signature": text}} for text in ("one", "two")]
    with ScriptedServer(*(calling(extra_content=each) for each in signed), "done") as server:
        steps(broker_for(server.url), 3)
    assert [said["tool_calls"][0]["extra_content"] for said in server.requests[2]["messages"][1::2]] == signed


@pytest.mark.parametrize(
    ("first", "complaint", "reasoning"),
    [
        (calling({"reasoning_content": "a"}), "property 'reasoning_content' is unsupported", None),
        (calling(), "thinking is enabled but reasoning_content is missing in assistant tool call message", " "),
    ],
)
def test_a_server_may_refuse_reasoning_or_demand_it(first, complaint, reasoning):
    with ScriptedServer(first, error(400, complaint), "done") as server:
        steps(broker_for(server.url), 2)
    assert server.requests[2]["messages"][1].get("reasoning_content") == reasoning


def test_anthropic_gets_its_thinking_blocks_back_and_the_kind_of_thinking_that_its_model_takes():
    redacted, use = (
        {"type": "redacted_thinking", "data": "x"},
        {"type": "tool_use", "id": "t", "name": "f", "input": {}},
    )
    events = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "hm"}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "s"}},
        {"type": "content_block_start", "index": 1, "content_block": redacted},
        {"type": "content_block_start", "index": 2, "content_block": use},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
        {"type": "message_stop"},
    ]
    refusal = error(400, '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"')
    with ScriptedServer(refusal, Stream(list(map(event, events)), None)) as server:
        steps(broker_for(f"{server.url}/v1/messages", thinking=True), 2)
    assert [body["thinking"]["type"] for body in server.requests] == ["enabled", "adaptive", "adaptive"]
    last = server.requests[-1]
    assert last["messages"][1]["content"] == [{"type": "thinking", "thinking": "hm", "signature": "s"}, redacted, use]
    assert "temperature" not in last


@pytest.mark.parametrize(
    "pages",
    [
        ollama("a/m:latest", **{"other": 64, "a/m": 9000}),
        {"/v1/models": listing("a/m", max_model_len=9000)},
        {"/v1/models": listing("a/m", context_length=9000)},
        {
            "/v1/models": listing("a/m", owned_by="organization_owner"),
            "/api/v0/models": listing("a/m", max_context_length=99000, loaded_context_length=9000),
        },
        {
            "/props": props(role="router", default_generation_settings={"n_ctx": 0}),
            "/props?model=a%2Fm": props(
                default_generation_settings={"n_ctx": 9000}, chat_template_caps={"supports_tools": True}
            ),
        },
    ],
    ids=["Ollama", "vLLM", "a gateway", "LM Studio", "llama.cpp's router"],
)
def test_the_size_of_the_context_is_asked_for(pages):
    with ScriptedServer(pages=pages) as server:
        found = asyncio.run(broker_for(server.url, model={"name": "a/m"}).server())
    assert (found.context_size, found.native_tools) == (9000, True)


def test_a_template_that_lists_tools_but_drops_their_calls_has_no_native_tools():
    pages = {"/props": props(chat_template_caps={"supports_tools": True, "supports_tool_calls": False})}
    with ScriptedServer(pages=pages) as server:
        assert not asyncio.run(broker_for(server.url).server()).native_tools


def test_ollama_is_not_sent_what_it_would_cut():
    with ScriptedServer("ok", pages=ollama("m:latest", m=256)) as server:
        assert isinstance(failure(broker_for(server.url), messages=[Message("user", "word " * 400)]), ContextOverflow)
    assert not server.requests


def test_a_model_that_is_added_to_ollama_does_not_replace_the_one_in_use():
    notices = []
    with ScriptedServer("ok") as server:
        for names in (["old"], ["new", "old"], ["new"]):
            server.pages |= ollama(*names)
            ask(Broker(settings_for(server.url), notice=notices.append))
    assert [body["model"] for body in server.requests] == ["old", "old", "new"]
    assert len(notices) == 1 and "using new" in notices[0]


@pytest.mark.parametrize(
    ("pages", "options", "cause"),
    [
        (ollama(), {}, "no model to chat with"),
        (ollama(), {"environ": {"AISH_MODEL": "m"}}, "no model to chat with"),
        (ollama("nomic-embed-text"), {}, "no model to chat with"),
        (ollama("m:latest"), {"environ": {"AISH_MODEL": "typo"}}, "no model 'typo'"),
        (ollama("m:latest"), {"model": {"name": "typo"}}, "no model 'typo'"),
        (ollama("m:latest"), {"environ": {"AISH_MODEL": "m"}}, None),
        ({"/props": props()}, {"model": {"name": "a label"}}, None),
        ({"/v1/models/alias": Raw(200, {"id": "scripted"})}, {"model": {"name": "alias"}}, None),
        ({"/v1/models": error(404)}, {"model": {"name": "any"}}, None),
    ],
)
def test_a_check_passes_only_if_the_server_has_the_model(pages, options, cause):
    with ScriptedServer(pages=pages) as server:
        if cause:
            with pytest.raises(AishError, match=cause):
                asyncio.run(broker_for(server.url, **options).check())
        else:
            assert asyncio.run(broker_for(server.url, **options).check()).url == server.url
    assert not server.requests


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (
            error(400, "Provider returned error", metadata={"raw": json.dumps({"error": {"message": "no images"}})}),
            "no images",
        ),
        (error(400, "Provider returned error", metadata={"raw": "maximum context length is 8192"}), "context of 8192"),
        (error(403, "No", metadata={"reasons": ["violence"], "flagged_input": "x"}), "moderation"),
    ],
)
def test_openrouter_is_asked_for_the_real_cause(answer, cause):
    with ScriptedServer(answer) as server:
        assert cause in failure(broker_for(server.url)).cause
