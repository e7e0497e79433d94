"""Where a typed line goes, and why.

What the user and the shell say outright is settled by rule. The rest is up to the classifier, which needs to be
surer the more a wrong run would cost.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from aish.ports import Facts
from aish.router import paste, scan
from aish.router.classifier import Classifier, load_classifier
from aish.router.estimate import estimate
from aish.router.features import has_sentence_sign, unwrapped
from aish.router.harm import could_destroy
from aish.router.knowledge import Finding, Subcommands, by_manual, by_operands, is_short_call
from aish.router.words import ANSWERS, GRAMMAR, KEYWORDS

# Bounds on the classifier's chance that a line is prose.
RUN_BELOW = 0.35
RUN_HARMFUL_BELOW = 0.15
RUN_HARMFUL_SENTENCE_BELOW = 0.03  # if it also has a word or mark typical of sentences
MODEL_ABOVE = 0.65
MODEL_ABOVE_IF_BARE = 0.8  # for a program and a few words with no grammar, since many commands have that form
CLEARLY_A_COMMAND = 0.05  # missing files do not count against such a line
CLEARLY_PROSE = 0.9

LONGEST_TEXT = 250_000  # characters
MOST_FILE_CHECKS = 8

# Other keyboards type their own forms of `?`, `$` and the space, and may add a direction mark that cannot be seen.
# Bash has no use for their question marks, so those need no space after them.
_BLANKS = r"[\s\u200b-\u200f\u061c\ufeff]*+"
_OVERRIDE = re.compile(rf"{_BLANKS}(?:(?P<ask>\?(?:\s|\Z)|[？﹖؟]+\s?)|[$＄﹩](?:\s|\Z))[\u3000\xa0]*")
_MARKED_WORD = re.compile(rf"{_BLANKS}((?!\?+/)[?¿＄：]\S*)")
_MANUAL_PROMPT = re.compile(r"^[ \t]*[$＄][ \u3000\xa0]", re.MULTILINE)
_NEW_NAME = re.compile(r"[\w./-]+", re.ASCII)
_SHELL_SIGN = re.compile(r"[|&;<>$=]|(?:^|\s)-|^[.~]*/|^[!^(]")


@dataclass(frozen=True)
class Route:
    to: Literal["bash", "model", "unsure"]
    reason: str


@dataclass(frozen=True)
class Evidence:
    facts: Facts
    exists: Callable[[str], bool] | None = None  # is given an operand as typed; None if files cannot be looked up
    subcommands: Subcommands = lambda _: ()
    ran_before: bool = False  # this very line, and it worked
    was_asked: bool = False  # the model's last reply was a question, and nothing has been entered since


def strip_override(line: str) -> str:
    """Without its `? ` or `$ `. Several lines pasted from a manual each lose their `$ `."""
    if not (override := _OVERRIDE.match(line)):
        return line
    text = line[override.end() :]
    return _MANUAL_PROMPT.sub("", text) if not override["ask"] and "<<" not in text else text


def route(line: str, evidence: Evidence, classifier: Classifier | None = None) -> Route:
    if override := _OVERRIDE.match(line):
        return Route("model", "it starts with '? '") if override["ask"] else Route("bash", "it starts with '$ '")
    # Bash would not find such a command, but only after it had emptied the target of any `>` in the line.
    if (marked := _MARKED_WORD.match(line)) and not evidence.facts.is_command(marked[1]):
        if marked[1][0] in "?¿":
            return Route("model", "it starts with a question mark")
        return Route("unsure", f"it starts with a full-width {marked[1][0]}")
    if len(line) > LONGEST_TEXT:
        return Route("unsure", "it is too long to judge")
    classifier = classifier or load_classifier()
    lines = list(scan.statements(line))
    if not lines:
        return Route("bash", "it is blank or a comment")
    if len(lines) == 1 and evidence.was_asked and _is_answer(lines[0], evidence.facts):
        return Route("model", "it answers the model's question")
    if evidence.ran_before:
        return Route("bash", "it ran before")
    if len(lines) > 1:
        return _route_paste(lines, evidence.facts, classifier)
    return _route_line(lines[0], evidence, classifier)


def _is_answer(line: str, facts: Facts) -> bool:
    first, *rest = line.split(maxsplit=1)
    if _SHELL_SIGN.search(line):
        return False
    if first == "yes" or (first in ANSWERS and not rest):
        return True
    return not facts.is_command(first) and first not in KEYWORDS


def _route_line(line: str, evidence: Evidence, classifier: Classifier) -> Route:
    facts, words = evidence.facts, scan.tokens(line)
    if words == ["continue"]:
        return Route("model", "'continue' does nothing outside a loop")
    chance, reason = estimate(words, facts, classifier)
    doubt = "it reads both ways" if chance >= RUN_BELOW else _doubt_about_harm(line, chance, facts, classifier)
    if words[:1] == ["yes"] and not _SHELL_SIGN.search(line):
        doubt = "'yes' may be an answer, and as a command it never ends"
    finding = None if reason else _finding(unwrapped(words, facts), chance, evidence, classifier)
    if finding and finding.as_a_command == "fails":
        return Route("model" if chance > MODEL_ABOVE else "unsure", finding.reason)
    if not doubt:
        return Route("bash", reason or "it reads like a command")
    if _names_only_files(words, evidence):
        return Route("bash", "it names files that exist")
    if finding and chance < CLEARLY_PROSE:
        return Route("unsure", doubt) if could_destroy(line, facts) else Route("bash", finding.reason)
    is_bare = is_short_call(unwrapped(words, facts), facts) and GRAMMAR.keys().isdisjoint(words)
    is_prose = chance > (MODEL_ABOVE_IF_BARE if is_bare else MODEL_ABOVE)
    return Route("model", reason or "it reads like prose") if is_prose else Route("unsure", doubt)


def _finding(words: list[str], chance: float, evidence: Evidence, classifier: Classifier) -> Finding | None:
    facts, lexicon, is_in_doubt = evidence.facts, classifier.lexicon, chance >= CLEARLY_A_COMMAND
    finding = by_operands(words, facts, lexicon, evidence.exists, is_in_doubt=is_in_doubt)
    return finding or by_manual(words, facts, lexicon, evidence.subcommands, is_in_doubt=is_in_doubt)


def _doubt_about_harm(line: str, chance: float, facts: Facts, classifier: Classifier) -> str | None:
    if chance < RUN_HARMFUL_SENTENCE_BELOW or not could_destroy(line, facts):
        return None
    if chance < RUN_HARMFUL_BELOW and not has_sentence_sign(scan.tokens(line), facts, classifier.lexicon):
        return None
    return "it may be prose, and could destroy something"


def _names_only_files(words: list[str], evidence: Evidence) -> bool:
    name, *rest = unwrapped(words, evidence.facts)
    if evidence.exists is None:
        return False
    if not rest:
        return "autocd" in evidence.facts.options and evidence.exists(name)
    operands = [word for word in rest if not word.startswith("-")]
    if name in ("cp", "mv") and len(operands) == 2 and _NEW_NAME.fullmatch(operands[1]) and operands[1] not in GRAMMAR:
        del operands[1]
    return (
        evidence.facts.is_command(name)
        and 0 < len(operands) <= MOST_FILE_CHECKS
        and all(map(evidence.exists, operands))
    )


def _route_paste(lines: list[str], facts: Facts, classifier: Classifier) -> Route:
    if defined := paste.defined_names(lines):
        facts = replace(facts, functions=dict.fromkeys(defined, "") | dict(facts.functions))
    sample = paste.sample(lines)
    chances = [estimate(scan.tokens(line), facts, classifier).chance_of_prose for line in sample]
    prose = [chance > CLEARLY_PROSE for chance in chances]
    if prose[0] or prose[-1] or 3 * sum(prose) >= len(prose) or min(chances) > MODEL_ABOVE:
        return Route("model", "the paste reads like prose")
    if any(prose) or max(chances[0], chances[-1]) > MODEL_ABOVE:
        return Route("unsure", "the paste mixes commands and prose")
    # A doubtful line may be a question about the others, so their harm counts too.
    if (max(chances) > MODEL_ABOVE and could_destroy("\n".join(lines), facts)) or any(
        _doubt_about_harm(line, chance, facts, classifier) for line, chance in zip(sample, chances, strict=True)
    ):
        return Route("unsure", "the paste may hold prose, and could destroy something")
    return Route("bash", "the paste reads like a script")
