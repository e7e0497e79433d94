"""Older messages in a few lines, made from the record. A model would take minutes on a CPU, and invent events."""

import re
from collections.abc import Iterator, Sequence

from aish.broker.messages import Message
from aish.context.cleaning import without_glimpses
from aish.context.window import count_tokens

_LINE_CHARACTERS = 160
_RESULT = re.compile(r"(?s)Result \(.*?\n`+\n\$ ([^\n]*)\n(.*?)\n?\[(exit status \d+)[^\n]*\n`+\s*")


def recap(summary: str, messages: Sequence[Message], tokens: int) -> str:
    """The earlier `summary` and these messages. The oldest lines give way."""
    lines = [*summary.splitlines(), *(line for message in messages for line in _lines_of(message))]
    kept: list[str] = []
    for line in reversed(lines):
        if (tokens := tokens - count_tokens(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join(reversed(kept)) or "(nothing is left of it)"


def _lines_of(message: Message) -> Iterator[str]:
    text = without_glimpses(message.content).strip()  # on one line with other text, they could not be held back
    if message.role == "user":
        yield _short("I asked: " + text.rpartition("\n\n")[2])  # its context comes first
    elif ran := _RESULT.fullmatch(text) if message.role == "tool" else None:
        last = ran[2].strip().rpartition("\n")[2]
        yield _short(f"Ran: {ran[1]}") + f" [{ran[3]}]" + _short(f", ending in: {last}") * bool(last)
    elif message.role == "tool":
        yield _short(f"Then: {text}")
    elif text and not text.startswith("CMD:"):
        yield _short(f"You said: {text}")


def _short(text: str) -> str:
    """Cut between words, since masking may not know a secret by its first few characters."""
    line = " ".join(text[: 4 * _LINE_CHARACTERS].split())
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS].rpartition(' ')[0]} …"
