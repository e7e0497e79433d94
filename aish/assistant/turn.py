"""The values that the parts of the assistant hand to one another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from aish.assistant.conversation import RequestTemplate
from aish.broker.messages import Reply
from aish.context.window import OpenGoal
from aish.ports import Outcome

if TYPE_CHECKING:
    from aish.checks.verify import Checks

# "offer" shows the words and offers the commands, and "print" shows it all. With the others the caller prints.
Output = Literal["offer", "print", "json", "command"]


class Proposal(NamedTuple):
    """A reply, with its commands and what the checks made of each."""

    reply: Reply  # the one to keep in the conversation
    commands: tuple[tuple[str, "Checks"], ...] = ()
    written: str = "words"  # what `text_calls` made of the reply as it came
    trouble: tuple[int, str] = (0, "")  # how bad a sign its rehearsal was, and why

    @property
    def complaints(self) -> list[str]:
        return [complaint for _, checks in self.commands for complaint in checks.complaints]


@dataclass
class Turn:
    """One question or one goal, and how far it has come."""

    text: str  # in the user's words
    template: RequestTemplate
    output: Output = "offer"
    goal: OpenGoal | None = None
    tools: Collection[str] = ()  # the names of those that a goal has
    parts: Sequence[str] = ()  # of a goal, that seem still to be done
    has_input: bool = False  # piped or attached
    last_command: str = ""  # that the question wants fixed or changed
    recipes: tuple[str, ...] = ()  # tested commands that fit the question, the best first
    is_exact: bool = False  # whether the first of them accounts for all of it
    proposal: Proposal | None = None  # the latest reply
    outcome: Outcome | None = None  # of the latest command that ran
    has_failed: bool = False  # whether the latest action did, or was declined
    failure: str = ""  # how the latest step failed, if that puts a goal in doubt
    awaits_task: bool = False  # whether the latest step went to the background
