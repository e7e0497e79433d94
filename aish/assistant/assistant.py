"""An ordinary question, from the user's words to the model's answer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aish.assistant.conversation import Conversation
from aish.assistant.fixer import Fixer
from aish.assistant.models import Models
from aish.assistant.request_builder import RequestBuilder
from aish.assistant.responder import Responder
from aish.assistant.turn import Output, Proposal, Turn
from aish.errors import FAILED, REFUSED, AishError
from aish.ports import Outcome
from aish.renderer import Renderer
from aish.tools.background import Background

if TYPE_CHECKING:
    from aish.assistant.loop import Loop
    from aish.context.excerpt import Excerpt


@dataclass
class Assistant:
    """`ask` reports its own errors and gives an exit status. Ctrl-C cancels it."""

    conversation: Conversation
    models: Models
    builder: RequestBuilder
    responder: Responder
    loop: "Callable[[], Loop]"  # a printed answer does without it, and so without importing the gate and the tools
    fixer: Fixer
    background: Background
    renderer: Renderer
    accepted: Outcome | None = None  # of the last command that was accepted in the last turn

    @property
    def was_asked(self) -> bool:
        """Whether the model's last words were a question to the user."""
        last = self.conversation.history().messages[-1:]
        return any(said.role == "assistant" and said.content.rstrip(" \n*_").endswith(("?", "？")) for said in last)

    async def ask(self, question: str, piped: "Excerpt | None" = None, failure: Outcome | None = None) -> int:
        """With `failure`, the question asks for its fix, and goes to the model only if aish knows none."""
        self.accepted = None
        try:
            if mended := await (self.fixer.mend(failure) if failure else self.fixer.mend_piped(question, piped)):
                self.accepted = await self.fixer.offer(mended)
            else:
                await self.answer(question, "offer", piped)
        except AishError as error:
            self.renderer.error(str(error))
            return FAILED
        return self.accepted.status if self.accepted else 0

    async def answer(self, question: str, output: Output, piped: "Excerpt | None" = None) -> Proposal:
        """The model's last reply. Raises AishError."""
        self.accepted = None
        template = await self.builder.question_template(await self.models.broker.server())
        await self.background.announce()
        asked = await self.builder.add_question(question, template, piped=piped)
        turn, status = Turn(question, template, output, **asked._asdict()), 0
        try:
            if output == "offer" or self.models.persona.skill_list():
                status = await self.loop().answer(turn)
            else:  # nothing can follow from the reply
                self.conversation.add_reply((await self.responder.respond(turn)).reply)
        finally:
            self.accepted = turn.outcome
        assert turn.proposal is not None
        if turn.proposal.reply.finish != "stop":
            raise AishError("the reply was cut off at the length limit", "ask for less, or raise max_tokens")
        if status == REFUSED and output != "offer":
            raise AishError("there is no answer, since the model could not load its skill", "see the line above")
        return turn.proposal

    async def warm(self) -> None:
        """Let a llama.cpp on loopback read all that the next question will start with. It prints and asks nothing."""
        with suppress(AishError):
            if self.models.settings.warm_cache and (server := await self.models.broker.warmable()):
                request, is_final = await self.builder.next_request(server, warming=True)
                if is_final:
                    await self.models.broker.warm(request.messages, request.opening)
