"""From the records of a conversation to the messages of a request. Everything here is pure.

Strict chat templates accept one system message, then user and assistant in turn. A server's cache holds only while the
messages of one request begin with those of the last. So records are only ever added, and `alternating` gives the same
start whatever follows it.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from aish.broker.messages import Message, ToolCall
from aish.context.clipping import Clipped, Mask, shorten
from aish.context.prompt import recipe_line
from aish.ports import RUN_COMMAND

_TOKEN = re.compile(r"[A-Za-z]{1,6}|\S|\n")  # many tokenisers spend a token on each digit and mark
_TOKENS_AROUND_A_MESSAGE = 5
_SMALLEST_CUT = 120  # tokens; a message that is cut further says nothing
_LEFT_OUT = "(Earlier messages are left out.)"


@dataclass(frozen=True)
class OpenGoal:
    id: str
    text: str


@dataclass(frozen=True)
class History:
    messages: tuple[Message, ...] = ()
    summary: str = ""  # of what came before the messages
    goal: OpenGoal | None = None  # the last goal, until it is finished


class Fitted(NamedTuple):
    messages: list[Message]
    is_whole: bool


def with_record(history: History, record: Mapping[str, Any]) -> History:
    """The history with one more record of the session file."""
    if "goal" in record:
        history = replace(history, goal=OpenGoal(**record["goal"]) if record["goal"] else None)
    messages, content = history.messages, record["content"]
    # A question that got no answer was cancelled or failed. The model should not answer it now.
    if record["role"] in ("user", "tool") and messages and messages[-1].role == "user":
        messages = messages[:-1]
    match record["role"]:
        case "system":
            return replace(history, summary=content, messages=messages[max(0, len(messages) - record["keeps"]) :])
        case "user":
            message = _question(record)
        case "assistant":
            calls = [
                ToolCall(c["id"], c["name"], json.dumps(c["arguments"], ensure_ascii=False))
                for c in record.get("tool_calls", ())
            ]
            message = Message("assistant", content, tuple(calls))
        case _:
            message = Message("tool", content, tool_call_id=record.get("tool_call_id"))
    return replace(history, messages=(*messages, message))


def _question(record: Mapping[str, Any]) -> Message:
    lines = [record.get("context", ""), *(recipe_line(*example) for example in record.get("examples", ()))]
    return Message("user", paragraphs(record.get("situation", ""), "\n".join(filter(None, lines)), record["content"]))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def alternating(messages: Iterable[Message], native_tools: bool) -> list[Message]:
    """The messages with user and assistant strictly in turn. Without `native_tools`, tool calls become plain text."""
    shaped: list[Message] = []
    awaited: list[str] = []

    def settle_calls() -> None:
        # A server refuses a call that has no result, and Ctrl-C can leave one.
        shaped.extend(Message("tool", "Not run.", tool_call_id=call_id) for call_id in awaited)
        awaited.clear()

    for message in messages:
        if message.tool_call_id in awaited:
            awaited.remove(message.tool_call_id)
            shaped.append(message)
            continue
        settle_calls()
        if message.role != "assistant":
            message = Message("user", message.content)
            if shaped and shaped[-1].role == "tool":
                shaped.append(Message("assistant", "Noted."))
        elif native_tools:
            awaited += [call.id for call in message.tool_calls]
        else:
            lines = [message.content, *map(call_as_text, message.tool_calls)]
            message = Message("assistant", "\n".join(filter(None, lines)))
        if shaped and shaped[-1].role == message.role:
            message = replace(message, content=paragraphs(shaped.pop().content, message.content))
        shaped.append(message)
    settle_calls()
    return shaped


def call_as_text(call: ToolCall) -> str:
    if call.name == RUN_COMMAND and "command" in (arguments := call.parsed()):
        return f"CMD: {arguments['command']}"
    return f"TOOL: {call.name} {call.arguments}"


def count_tokens(text: str) -> int:
    """An estimate on the high side, since some servers cut a long prompt without a word."""
    return max(len(text) // 3, len(_TOKEN.findall(text)))


def size(messages: Iterable[Message]) -> int:
    return sum(
        _TOKENS_AROUND_A_MESSAGE + count_tokens(message.content + "".join(c.arguments for c in message.tool_calls))
        for message in messages
    )


def clip_to_tokens(tokens: int, cut: Callable[[int, Mask], Clipped], mask: Mask) -> Clipped:
    """Text of at most `tokens`, from `cut`, whose limit is in characters. A token is one to three characters."""
    limit = 3 * tokens
    while (spent := count_tokens((clipped := cut(limit, mask)).text)) > tokens and limit > tokens:
        limit = max(tokens, int(0.95 * min(limit, len(clipped.text)) * tokens / spent))
    return clipped


def newest_exchange(messages: Sequence[Message]) -> int:
    """Where the part starts that a reply needs: the new question, or the last actions with their results."""
    return max((index for index, message in enumerate(messages) if message.role != "tool"), default=0)


def fit(history: History, room: int, native_tools: bool, reminder: str) -> Fitted:
    """The messages to send, cut to `room` tokens by dropping the oldest, then the middle of the longest.

    `reminder` is what the model must still know once the start of the conversation is gone.
    """
    lead = paragraphs(f"Summary of the conversation so far:\n{history.summary}", reminder) if history.summary else ""
    sizes = [size([message]) for message in history.messages]
    excess = count_tokens(lead) + sum(sizes) - room
    is_whole, start, newest = excess <= 0, 0, newest_exchange(history.messages)
    if not is_whole and newest > 0:
        shorter = paragraphs(lead, _LEFT_OUT) if lead else paragraphs(_LEFT_OUT, reminder)
        excess += count_tokens(shorter) - count_tokens(lead)
        lead = shorter
        while excess > 0 and start < newest:
            excess -= sizes[start]
            start += 1
    kept = list(history.messages[start:])
    if lead:
        kept.insert(0, Message("user", lead))
    for index in sorted(range(len(kept)), key=lambda index: -len(kept[index].content)):
        if excess > 0:
            before = size([kept[index]])
            kept[index] = _shortened(kept[index], max(_SMALLEST_CUT, before - excess - _TOKENS_AROUND_A_MESSAGE))
            excess -= before - size([kept[index]])
    return Fitted(alternating(kept, native_tools), is_whole)


def _shortened(message: Message, tokens: int) -> Message:
    clipped = clip_to_tokens(tokens, lambda limit, _: Clipped(shorten(message.content, limit)), str)
    return replace(message, content=clipped.text)


def kept_verbatim(messages: Sequence[Message], room: int) -> int:
    """How many of the last messages a summary leaves as they are: the newest exchange, and a little more if it fits."""
    start = newest_exchange(messages)
    for index in reversed(range(max(1, start - 4), start)):
        if messages[index].role != "tool" and size(messages[index:]) <= room // 4:
            start = index
    return len(messages) - start


def needs_summary(history: History, room: int, compact_at: int) -> bool:
    older = history.messages[: len(history.messages) - kept_verbatim(history.messages, room)]
    is_nearly_full = count_tokens(history.summary) + size(history.messages) > 0.9 * room
    # A summary of very little would cost a request and free nothing.
    return bool(older) and (len(history.messages) >= compact_at or (is_nearly_full and size(older) > room // 4))
