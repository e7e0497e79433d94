"""The one registry of tools: aish's own, then those of plugins and MCP servers. All of them act through the gate."""

import fnmatch
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

from aish.api import Tool
from aish.broker.messages import ToolSpec
from aish.context.activity import describe
from aish.context.cleaning import as_data
from aish.context.clipping import Clipped, Mask, clip
from aish.context.persona import Persona
from aish.context.window import clip_to_tokens
from aish.errors import AishError
from aish.gate.gate import Gate
from aish.masking import Masker
from aish.plugins import Plugins, call_extension
from aish.ports import Host, Level
from aish.renderer import Renderer
from aish.settings.rule_syntax import OWN_TOOLS, TOOL_PREFIX
from aish.settings.values import did_you_mean
from aish.store.jsonl import map_strings
from aish.tools import specs
from aish.tools.background import Background
from aish.tools.files import Files
from aish.tools.mcp.servers import McpServers
from aish.tools.shortlist import FIND_TOOLS, Shortlist
from aish.tools.toolbox import Handler, Result, Toolbox, ToolUse


@dataclass
class Registry:
    gate: Gate
    files: Files
    background: Background
    plugins: Plugins
    mcp: Callable[[], McpServers]  # they get the environment as it is at the first goal
    persona: Persona
    host: Host
    masker: Masker
    renderer: Renderer

    def for_question(self, *, is_quiet: bool) -> Toolbox:
        return Toolbox(self._own_tools(is_for_goal=False), self.gate.begin(is_quiet=is_quiet))

    async def for_goal(self, text: str = "", goal_id: str | None = None, context_size: int | None = None) -> Toolbox:
        """With the size of the context, only the added tools that suit the goal's text best are listed."""
        tools, state = self._own_tools(is_for_goal=True), self.gate.begin(goal_id=goal_id)
        plugins, served = list(self.plugins.added.tools.values()), await self.mcp().tools()
        names = [*OWN_TOOLS, FIND_TOOLS, *(tool.name for tool in plugins + served)]
        self._report_unmatched_rules(state.policy.deny, names)
        plugins, served = ([tool for tool in each if self.persona.may_use(tool.name)] for each in (plugins, served))
        shortlist = Shortlist(plugins, served, text, context_size) if context_size else None
        for tool in shortlist.tools + shortlist.finders if shortlist else plugins + served:
            if tool.name in tools:
                self.renderer.notice(f"there is a tool named {tool.name} already; give the new one another name")
            else:
                spec = ToolSpec(tool.name, tool.description, tool.parameters)
                tools[tool.name] = spec, partial(self._call_added, tool)
        if agent := self.persona.agent:
            for allowed in (allowed for allowed in agent.tools or () if not fnmatch.filter(tools, allowed)):
                self.renderer.notice_once(f"the agent {agent.name} allows {allowed}, but there is no such tool here")
        return Toolbox(tools, state, shortlist.hidden if shortlist else ())

    def _report_unmatched_rules(self, deny: Iterable[str], names: list[str]) -> None:
        """Only a warning, since the rule may be for a server that is down, or a plugin of another machine."""
        for rule in deny:
            if (name := rule.removeprefix(TOOL_PREFIX)) != rule and not fnmatch.filter(names, name):
                cure = f"did you mean {meant}?" if (meant := did_you_mean(name, names)) else ":tools lists them"
                self.renderer.notice_once(f"the deny rule {rule!r} matches no tool here, so it stops nothing; {cure}")

    def _own_tools(self, *, is_for_goal: bool) -> dict[str, tuple[ToolSpec, Handler]]:
        table: list[tuple[ToolSpec, Handler, bool]] = [  # the last column says whether the tool is there now
            (specs.RUN_COMMAND, self._run_command, True),
            (specs.READ_FILE, self.files.read, is_for_goal),
            (specs.WRITE_FILE, self.files.write, is_for_goal),
            (specs.EDIT_FILE, self.files.edit, is_for_goal),
            (specs.READ_MANUAL, partial(self._harmless, self._read_manual), is_for_goal),
            (specs.CHECK_TASK, partial(self._harmless, self._check_task), is_for_goal and not self.host.name),
            (specs.LOAD_SKILL, partial(self._harmless, self._load_skill), bool(self.persona.skills()[0])),
        ]
        return {spec.name: (spec, run) for spec, run, is_there in table if is_there and self.persona.may_use(spec.name)}

    async def _call_added(self, tool: Tool, use: ToolUse) -> Result:
        """A tool from a plugin or an MCP server."""
        call = partial(call_extension, tool.name, tool.call, map_strings(use.arguments, self.masker.restore))
        text = await self.gate.call(tool.name, use.arguments, tool.level, use.state, call)
        return Result(self._as_data(f"Result of {tool.name}", text, use.tokens))

    async def _run_command(self, use: ToolUse) -> Result:
        command = use.arguments["command"]
        checks = use.checks or await self.gate.check(command)
        if use.arguments.get("background") and self.host.name:
            self.renderer.notice(f"background tasks are off on {self.host.name}, so this runs in the foreground")
        elif use.arguments.get("background"):
            permit = await self.gate.admit_command(command, checks, use.state, "runs in the background")
            finish = partial(self.gate.finish, permit)
            return Result(await self.background.start(permit.action, finish, permit.job_fifo))
        outcome = await self.gate.run(command, checks, use.state)
        return Result(self._clipped(partial(describe, outcome), use.tokens), outcome)

    async def _read_manual(self, use: ToolUse) -> str:
        topic, word = use.arguments["topic"], use.arguments.get("word", "")
        if (page := await self.host.manual(topic)) is None:
            raise AishError(f"there is no manual page for {topic}", "go on without it")
        parts = [" ".join(part.split()) for part in page.split("\n\n") if word.lower() in part.lower()]
        return self._as_data(f"The manual of {topic}", "\n".join(parts) or f"Nothing there has {word!r}.", use.tokens)

    async def _check_task(self, use: ToolUse) -> str:
        if use.arguments.get("wait"):
            await self.background.wait(use.arguments["number"])
        return self._as_data(*self.background.report(use.arguments["number"]), use.tokens)

    async def _load_skill(self, use: ToolUse) -> str:
        skills, _ = self.persona.skills()
        if (skill := skills.get(use.arguments["name"])) is None:
            raise AishError(f"there is no skill {use.arguments['name']}", f"the skills are: {', '.join(skills)}")
        return f"The skill {skill.name}, whose files are in {skill.folder}:\n{skill.body}"

    async def _harmless(self, look: Callable[[ToolUse], Awaitable[str]], use: ToolUse) -> Result:
        """What is there for the model to read needs no consent, unless a deny rule or a hook may have been lost."""
        effect, is_harmless = partial(look, use), not use.state.policy.always_ask
        text = await self.gate.call(use.name, use.arguments, Level.READ, use.state, effect, is_harmless=is_harmless)
        return Result(text)

    def _as_data(self, label: str, text: str, tokens: int) -> str:
        return as_data(label, self._clipped(partial(clip, text), tokens))

    def _clipped(self, cut: Callable[[int, Mask], Clipped], tokens: int) -> str:
        clipped = clip_to_tokens(tokens, cut, self.masker.mask)
        if clipped.notice:
            self.renderer.notice(clipped.notice)
        return clipped.text
