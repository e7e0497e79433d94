"""What a reply asks for, whether by native tool calls, `CMD:` lines or `TOOL:` lines."""

import json
import re

from aish.assistant.extract import has_mark
from aish.assistant.turn import Proposal
from aish.broker.messages import LENIENT_JSON
from aish.markup import TOOL_LINE
from aish.ports import RUN_COMMAND
from aish.tools.toolbox import ToolRequest

_DONE = r"(?i)done(?:[.!]? |[.!]?$)"  # no command starts so, but a small model ends a goal with `CMD: done`


def requests_in(proposal: Proposal, has_tools: bool) -> list[ToolRequest]:
    """Only one of the three forms counts, so that a `CMD:` line within a file to be written is never a command."""
    reply = proposal.reply
    if reply.finish != "stop" or proposal.written in ("unreadable", "unclear"):
        return []
    if reply.tool_calls:
        return [ToolRequest(call.name, call.arguments, call.id) for call in reply.tool_calls]
    line = TOOL_LINE.search(reply.text) if has_tools else None
    if line and not has_mark(reply.text[: line.start()]):
        return [ToolRequest(line[1], _leading_json(reply.text[line.end() :]))]
    return [
        ToolRequest(RUN_COMMAND, json.dumps({"command": text}), checks=checks)
        for text, checks in proposal.commands
        if not re.match(_DONE, text)
    ]


def _leading_json(text: str) -> str:
    try:
        return text[: LENIENT_JSON.raw_decode(text)[1]]
    except (ValueError, RecursionError):
        return text.partition("\n")[0]
