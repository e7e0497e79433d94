"""Builds what is sent for a question or a goal: the opening messages, and the user's message with its context.

The user's message starts with what is known before the question has been typed, so that a server can read that part
ahead of time. The question itself comes last.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, NamedTuple

from aish.api import Question
from aish.assistant.conversation import FAILURE_TOKENS, LEAST_TOKENS, Conversation, RequestTemplate
from aish.assistant.extract import extract_commands
from aish.broker.messages import Message, Request, Server, ToolSpec
from aish.context import window
from aish.context.activity import Activity
from aish.context.cleaning import as_data, decode
from aish.context.clipping import Clipped, prepare, shorten
from aish.context.goal_prompt import MADE_UP_RESULT, STEP_GRAMMAR, goal_opening, tools_as_text, what_next
from aish.context.grounding import Earlier, Grounding, edits_last, goal_grounding, grounding_for, part_notes
from aish.context.intent import goes_on, wants_command
from aish.context.persona import Persona
from aish.context.prompt import opening
from aish.context.transcript import ABOUT_FAILURE, asks_for_fix, last_outcome
from aish.plugins import Plugins
from aish.ports import Facts, Host, Outcome, ReadFacts
from aish.renderer import Renderer
from aish.tools.specs import LOAD_SKILL

if TYPE_CHECKING:
    from aish.context.excerpt import Excerpt

_ACTIVITY_SECONDS = 15  # that the server may spend reading it; most of them pass while the question is typed
_TRANSCRIPT_CHARACTERS = 20_000
_ERROR_CHARACTERS = 400
_OUTPUT_CHARACTERS = 240


class Asked(NamedTuple):
    has_input: bool  # piped or attached
    last_command: str  # that it goes on from
    recipes: tuple[str, ...]
    is_exact: bool


@dataclass
class RequestBuilder:
    conversation: Conversation
    persona: Persona
    activity: Activity
    host: Host
    facts: ReadFacts
    plugins: Plugins
    renderer: Renderer
    uses_grounding: bool

    async def question_template(self, server: Server) -> RequestTemplate:
        """It tells of commands and skills. Describing the other tools would only make a question slower."""
        agent, skills = self.persona.agent, self.persona.skill_list(server.context_size)
        extra = f"{skills}\n{tools_as_text([LOAD_SKILL])}" if skills else ""
        start = opening(await self.host.system(), agent.prompt if agent else None, extra, server.context_size)
        return RequestTemplate(start, server=server, temperature=agent.temperature if agent else None)

    async def goal_template(self, server: Server, goal: str, tools: Sequence[ToolSpec]) -> RequestTemplate:
        agent, skills, native = self.persona.agent, self.persona.skill_list(server.context_size), server.native_tools
        return RequestTemplate(
            goal_opening(await self.host.system(), agent.prompt if agent else None, skills, tools, server),
            server=server,
            tools=tools if native else (),
            temperature=agent.temperature if agent else None,
            reminder=f"Goal: {goal}",
            grammar=None if native else STEP_GRAMMAR,
            stop=() if native else (MADE_UP_RESULT,),
        )

    async def add_question(
        self, text: str, template: RequestTemplate, goal: window.OpenGoal | None = None, piped: "Excerpt | None" = None
    ) -> Asked:
        """Add the user's message to the conversation."""
        facts = await self.facts()
        for warning in self.persona.skills()[1]:
            self.renderer.notice_once(warning)
        advice = await self.plugins.advice(Question(goal.text if goal else text, facts.cwd, goal is not None))
        pasted = piped and last_outcome(piped.clip(_TRANSCRIPT_CHARACTERS, self.conversation.mask).text, facts.cwd)
        last = None if goal or (piped and not pasted) else await self._goes_on_from(text, pasted or None, facts)
        # Masked first, since a recipe may escape a secret or take only a piece of it, which no mask would know.
        grounding, request = Grounding(), self.conversation.mask(goal.text if goal else text)
        if self.uses_grounding and goal:
            grounding = await goal_grounding(request, self.host, facts)
        elif self.uses_grounding:
            grounding = await grounding_for(request, self.host, facts, last)
        situation, notes = self._situation(template, facts), window.paragraphs(*advice, grounding.notes)
        if pasted and self.uses_grounding and (last or grounding.is_exact):  # the notes have what matters of it
            piped = None

        room, earlier = self.conversation.room(template), self.conversation.history().messages
        taken = window.size([Message("user", window.paragraphs(situation.text, notes, text))])
        tokens = max(LEAST_TOKENS, room * 9 // 10 - taken - min(window.size(earlier), room // 4))
        inputs = await self._inputs(text, piped, facts, tokens)
        for part in (situation, *inputs):
            if part.notice:
                self.renderer.notice(part.notice)
        given = window.paragraphs(*(part.text for part in inputs))
        if self.conversation.mask(request) != request:  # those have only now shown one of its words to be a secret
            grounding, notes = Grounding(), window.paragraphs(*advice)

        has_input = bool(given) and not (pasted and wants_command(text))
        # Examples come between the question and what went before it, and "how did it go" would then be about those.
        is_adrift = not last and (earlier or situation.text.count("\n")) and (goes_on(text) or "it" in text.split())
        fields = {
            "situation": situation.text,
            "examples": [] if has_input or is_adrift else [[each.request, each.command] for each in grounding.examples],
            "context": window.paragraphs(given, notes),
            "goal": goal and asdict(goal),
        }
        self.conversation.add("user", text, **{name: value for name, value in fields.items() if value})
        # Recipes go to the server in a grammar too, which is not masked.
        is_safe = not has_input and all(self.conversation.mask(recipe) == recipe for recipe in grounding.recipes)
        recipes = grounding.recipes if is_safe else ()
        return Asked(has_input, last.command if last else "", recipes, grounding.is_exact and bool(recipes))

    async def prompt_after_step(self, goal: str, parts: Sequence[str]) -> str:
        """Names the goal's next part, with what the model has not yet been told for it."""
        if not parts or parts[0] == goal:
            return what_next(False)
        part, goal = self.conversation.mask(parts[0]), self.conversation.mask(goal)
        notes = await part_notes(part, goal, self.host, await self.facts()) if self.uses_grounding else ""
        told = {line for said in self.conversation.history().messages for line in said.content.splitlines()}
        return what_next(False, part, [line for line in notes.splitlines() if line not in told])

    async def _goes_on_from(self, text: str, pasted: Outcome | None, facts: Facts) -> Earlier | None:
        """The command that the request wants fixed or changed."""
        typed, mask = pasted or self.activity.latest, self.conversation.mask
        if typed and typed.status and (asks_for_fix(text) or text.startswith(ABOUT_FAILURE)):
            error = shorten(prepare(decode(typed.output), mask), _ERROR_CHARACTERS)
            return Earlier(mask(typed.command), error or f"status {typed.status}")
        replies = [said.content for said in self.conversation.history().messages[-2:] if said.role == "assistant"]
        proposed = extract_commands(replies[-1])[-1:] if replies else []
        for command in [mask(typed.command)] if typed else proposed:
            if goes_on(text) or (self.uses_grounding and await edits_last(text, command, self.host, facts)):
                output = prepare(decode(pasted.output), mask).strip() if pasted else ""
                return Earlier(command, output=output if len(output) <= _OUTPUT_CHARACTERS else "")
        return None

    async def next_request(self, server: Server, *, warming: bool = False) -> tuple[Request, bool]:
        """The next request up to its question, and whether it will go as it is, with no summary made first."""
        template = await self.question_template(server)
        situation = self._situation(template, await self.facts(), warming=warming)
        history = window.with_record(self.conversation.history(), {"role": "user", "content": situation.text})
        return self.conversation.request(template, history)[0], not self.conversation.needs_summary(template, history)

    def _situation(self, template: RequestTemplate, facts: Facts, *, warming: bool = False) -> Clipped:
        """The terminal's activity and the directory."""
        # Warming measures the server's speed anew, and a budget based on the new speed would make the cache miss.
        room = self.conversation.room(template)
        least = FAILURE_TOKENS if (latest := self.activity.latest) and latest.status else LEAST_TOKENS
        tokens = self.activity.warmed_tokens or self.conversation.budget(_ACTIVITY_SECONDS, room, least)
        if warming:
            self.activity.warmed_tokens = tokens
        told = window.clip_to_tokens(tokens, self.activity.peek, self.conversation.mask)
        place = f"{self.host.name}:{facts.cwd}" if self.host.name else facts.cwd
        return Clipped(window.paragraphs(told.text, f"Directory: {place}"), told.notice)

    async def _inputs(self, question: str, piped: "Excerpt | None", facts: Facts, tokens: int) -> list[Clipped]:
        """The files that the question attaches, then what was piped in, within `tokens` together."""
        inputs, mask = [], self.conversation.mask
        if "@" in question:
            from aish.context.attachments import attach

            share = tokens // 2 if piped else tokens
            attached = await attach(question, self.host, facts, 3 * share, mask)
            if (spent := window.count_tokens(attached.text)) > share:
                attached = await attach(question, self.host, facts, len(attached.text) * share // spent, mask)
            inputs.append(attached)
            tokens -= window.count_tokens(attached.text)
        if piped:
            clipped = window.clip_to_tokens(tokens, piped.clip, mask)
            inputs.append(Clipped(as_data("Input", clipped.text) if clipped.text else "", clipped.notice))
        return inputs
