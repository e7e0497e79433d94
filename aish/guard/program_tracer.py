"""Follows one program: through wrappers, into the commands and code in its arguments, and on to their effects."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from aish.guard.file_changes import FileChanges
from aish.guard.findings import Asks, Effect, FileChange, Finding, Interprets, Record, Runs, Sends, TracedCommand
from aish.guard.inputs import Context, downloads, feeder_of, input_text, parameters_of, upstream, with_xargs_input
from aish.guard.rule_effects import effects_of
from aish.guard.special_cases import assignment_effects, find_effects, shell_effects, wrapper_effects
from aish.guard.variables import is_vague
from aish.ports import Level
from aish.programs.invocation import Invocation, invocation_of
from aish.programs.table import UserRules
from aish.programs.wrappers import shell_code, wrapped_by
from aish.syntax.parser import parse
from aish.syntax.values import Command, Word

_SYSTEM_FOLDER = re.compile(r"(/usr(/local)?|/opt/homebrew|/snap|/run/current-system/sw)?/s?bin")
_NAMED_BY_SUBSTITUTION = re.compile(r"(?:\$\(|`)(?:echo|which|command -v|type -[pP]) (\w[\w.+-]*)[)`]")
_OTHER_DIALECTS = ("fish", "csh", "tcsh", "zsh")


class ProgramTracer:
    def __init__(
        self,
        record: Record,
        file_changes: FileChanges,
        user_rules: UserRules,
        follow_text: Callable[[str, Context], object],
    ) -> None:
        self._record = record
        self._file_changes = file_changes
        self._user_rules = user_rules
        self._follow_text = follow_text
        self._downloaded: set[str] = set()  # the names of files that the line has fetched so far

    def follow(self, command: Command, written: Command, context: Context) -> None:
        """`written` is the command before its variables were filled in."""
        self._record.spend(len(command.words))
        self._record.step.calls.append(TracedCommand(command, context.in_argument))
        folder, _, program = command.words[0].text.rpartition("/")
        if command.name is None:
            self.doubt_name(command)
            if found := _NAMED_BY_SUBSTITUTION.fullmatch(command.words[0].text):
                folder, program = "", found[1]
            elif not re.fullmatch(r"[\w.+-]+", program):
                return
            command = replace(command, words=(Word.of(program), *command.words[1:]))
        first = len(self._record.step.findings)
        self._dispatch(program, command, written, context)
        if folder and program in self._downloaded:
            self._record.note(Level.DESTROY, f"{program} is downloaded code")
        if folder and not _SYSTEM_FOLDER.fullmatch(folder):
            is_reader = all(finding.level is Level.READ for finding in self._record.step.findings[first:])
            if is_reader or not folder.endswith("bin"):
                self._record.note(Level.UNKNOWN, f"{folder}/{program} may be any program")
        self._file_changes.remember(command, context)
        if downloads(command):
            named = (*command.words[1:], *(redirect.target for redirect in command.redirects))
            self._downloaded |= {word.text.rpartition("/")[2] for word in named}

    def doubt_name(self, command: Command) -> None:
        name = command.words[0]
        self._record.note(Level.UNKNOWN, f"the program's name, {name.source}, is not plain text", blind=True)
        if any(map(downloads, name.commands)):
            self._record.note(Level.DESTROY, "it runs downloaded code")

    def apply(self, program: str, effects: Iterable[Effect], command: Command, context: Context) -> None:
        for effect in effects:
            match effect:
                case Finding(level, reason, about):
                    self._record.note(
                        level, f"{program} {reason}".strip(), about="beyond" if context.elsewhere else about
                    )
                case FileChange():
                    self._file_changes.note(program, effect, command, context)
                case Asks(reason, only_in_own_shell) if not context.elsewhere:
                    if context.own_shell or not only_in_own_shell:
                        self._record.step.asks.append(f"{program} {reason}".strip())
                case Runs(words, elsewhere) if words:
                    inner = replace(command, words=words)
                    self.follow(inner, inner, context.child(elsewhere=elsewhere))
                case Interprets():
                    self._interpret(program, effect, command, context)

    def _dispatch(self, program: str, command: Command, written: Command, context: Context) -> None:
        invocation = invocation_of(command.words, self._user_rules.of(program))
        if inner := wrapped_by(invocation, command):
            self._unwrap(invocation, inner, command, written, context)
        elif invocation.has_style("shell"):
            self._shell(invocation, command, context)
        elif invocation.has_style("find"):
            self.apply(program, find_effects(invocation), command, context)
        else:
            effects = effects_of(invocation, self._user_rules)
            if Sends() in effects and _holds_local_data(written):
                effects.append(Finding(Level.CHANGE, "sends local data away"))
            self._file_changes.note_mentions(effects, command, context)
            first = len(findings := self._record.step.findings)
            self.apply(program, effects, command, context)
            if invocation.has_style("beyond-files"):  # with the code that it was given, as in psql -c
                findings[first:] = [replace(each, about=each.about or "beyond") for each in findings[first:]]

    def _unwrap(
        self, wrapper: Invocation, inner: Command, command: Command, written: Command, context: Context
    ) -> None:
        self.apply(wrapper.program, wrapper_effects(wrapper, command), command, context)
        self.apply("", assignment_effects(inner), inner, context)
        if wrapper.program == "xargs":
            inner = written = with_xargs_input(wrapper, inner)
            if invocation_of(inner.words[:1]).has_style("shell") and any(map(downloads, upstream(command))):
                self._record.note(Level.DESTROY, f"{inner.program} runs downloaded code")
        for folder in wrapper.values("--chdir"):
            context = replace(context, cwd=self._file_changes.path(folder, context))
        own_shell = context.own_shell and wrapper.program in ("builtin", "command")
        self.follow(inner, written, replace(context, own_shell=own_shell))

    def _shell(self, shell: Invocation, command: Command, context: Context) -> None:
        if code := shell_code(shell):
            effects: list[Effect] = [Interprets("shell", code)]
            parameters = parameters_of(shell.operands[2:], parse(code.text).commands)
            parameters["0"] = shell.operands[1:2] or command.words[:1]
        else:
            effects, parameters = list(shell_effects(shell)), {}
        if effects != [Finding(Level.READ)] and (shell.program in _OTHER_DIALECTS or shell.has("-i")):
            effects.append(Finding(Level.UNKNOWN, "has syntax or aliases of its own"))
        self.apply(shell.program, effects, command, replace(context, parameters=parameters))

    def _interpret(self, program: str, effect: Interprets, command: Command, context: Context) -> None:
        code = effect.code or input_text(command)
        sources = effect.code.commands if effect.code else tuple(upstream(command))
        is_downloaded = effect.is_file and code is not None and code.text.rpartition("/")[2] in self._downloaded
        if is_downloaded or any(map(downloads, sources)):
            self._record.note(Level.DESTROY, f"{program} runs downloaded code", blind=True)
        elif code is None:
            self._record.note(Level.UNKNOWN, f"{program} runs whatever it reads", blind=effect.language == "shell")
        elif effect.is_file:
            self._record.note(Level.UNKNOWN, f"{program} runs the script {code.text}", blind=code.literal is None)
        else:
            if code.literal is None or (effect.code is not None and code.has_glob):
                self._record.note(Level.UNKNOWN, f"{program} runs code that is only known in part", blind=True)
            if effect.language != "shell":
                from aish.guard.languages.readers import read_code  # few commands need them, and they load slowly

                self.apply(program, read_code(effect.language, code.text), command, context)
                return
            self._record.step.shell_code.append(code.text)
            is_own = program in ("eval", "trap")
            inside = replace(context, in_argument=True) if is_own else context.child(elsewhere=effect.elsewhere)
            self._follow_text(code.text, replace(inside, piped_from=feeder_of(command) if effect.code else ()))


def _holds_local_data(command: Command) -> bool:
    """Whether its arguments or its input hold anything that the line does not spell out."""
    parts = [part for word in command.words[1:] for part in word.parts]
    if (text := input_text(command)) is not None:
        parts += text.parts
    elif command.piped_from or any(r.operator == "<" and r.target.text != "/dev/null" for r in command.redirects):
        return True
    spelt_out = {scope.name for scope in command.scopes if scope.words and not any(map(is_vague, scope.words))}
    return any(part.kind not in ("text", "arithmetic") and part.name not in spelt_out for part in parts)
