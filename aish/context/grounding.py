"""What the model lacks for one request: the real things that it is about, and a tested command that holds their names.

No server has this part cached, and a slow one reads it while the user waits, so it is kept to about 100 tokens.
"""

import re
import shlex
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from aish.context.advice import advice_for
from aish.context.agenda import only_looks, parts_of, with_its_name
from aish.context.cleaning import GLIMPSE, clean, defuse
from aish.context.examples import Example, nearest_examples, same_example
from aish.context.follow_ups import edit_things
from aish.context.intent import wants_command, wants_words
from aish.context.mentions import MAX_CHARACTERS
from aish.context.prompt import TO_EDIT, TO_FIX, recipe_line
from aish.context.real_names import with_real_names
from aish.context.recipes import Fit, fitting_recipes
from aish.context.subjects import Subjects, subjects_of
from aish.context.terms import terms
from aish.context.wording import Slot, clauses_of
from aish.ports import Facts, Host

_MOST_EXAMPLES = 2
_MOST_RECIPES = 3
_MOST_CLAUSES = 5
_NAMES_LISTED = 30
_FOLLOW_UP_WORDS = 10
_ADVICE_CHARACTERS, _GOAL_ADVICE_CHARACTERS = 400, 1200
_LEAST_FIT, _LEAST_EDIT_FIT = 0.9, 0.6  # of a recipe: about one word, which for an edit may be a guess
_POINTS_BACK = re.compile(r"(?i)\b(it|its|them|those|these|there|that(?! \w+ed))\b")
_DATA = ("table", "records", "database")  # their names are everyday words, such as "orders" and "users"


class Grounding(NamedTuple):
    notes: str = ""  # for the question's own message
    examples: tuple[Example, ...] = ()  # which follow the notes, if no recipe fits
    recipes: tuple[str, ...] = ()  # the one in the notes, then others that guess nothing
    is_exact: bool = False  # whether the first accounts for every word of the request


class Earlier(NamedTuple):
    """The command that a request may go on from."""

    command: str
    error: str | None = None  # what it complained of, if it is to be fixed
    output: str = ""  # if that is short, and the model has not been told it


async def grounding_for(request: str, host: Host, facts: Facts, earlier: Earlier | None = None) -> Grounding:
    if len(request) > MAX_CHARACTERS:
        return Grounding()
    if earlier and earlier.error is not None:
        notes = (await subjects_of(earlier.command, earlier.command, host, facts)).notes
        return Grounding(_as_text([*notes, f"Last command: {earlier.command}", f"It failed: {earlier.error}", TO_FIX]))
    subjects = await subjects_of(request, earlier.command if earlier else "", host, facts)
    advice = await advice_for(request, host, facts.cwd, _ADVICE_CHARACTERS)
    if wants_words(request):
        return Grounding(_as_text(advice + subjects.notes))
    if earlier:
        return _for_follow_up(request, earlier, subjects, advice)
    fits = [fit for fit in fitting_recipes(request, subjects.things, subjects.stated) if fit.score >= _LEAST_FIT]
    if re.search(r"(?i)\b(these|those)\b", request):  # which ones, nothing here can tell
        fits = [fit for fit in fits if not fit.changes]
    spelt = [path.rstrip("/") for path in subjects.spelt]
    fits = [fit for fit in fits if fit.is_exact or all(path in fit.command for path in spelt[:1])]
    if not (fits and fits[0].is_exact) and (joined := _joined(request, subjects)):
        fits = [joined]
    if fits and fits[0].is_exact:
        return _with_recipe(fits, advice, subjects.notes)
    if not (advice or subjects.is_named) and (same := same_example(request)):
        return Grounding(recipe_line("", same.command), (), (same.command,), is_exact=True)
    data = [thing for thing in subjects.things if thing.kind in _DATA]
    naming = frozenset().union(*(it.words | it.slots.get("table", Slot("")).words for it in data))
    examples = list(islice(nearest_examples(request, naming), _MOST_EXAMPLES))
    asked = {term for term in terms(request) - naming if not term.startswith("_")}
    shared = len(asked & terms(examples[0].request)) if examples else 0
    if fits and shared + len(subjects.spelt) < fits[0].score:
        return _with_recipe(fits, advice, subjects.notes)
    notes, paths = subjects.notes, subjects.paths
    if paths and not subjects.spelt:
        if not naming and shared >= len(asked) * (1 if subjects.is_named else 0.5):
            notes, paths = [], []  # it is an ordinary question about the machine, and a file fits it only by chance
        elif 2 * shared < len(asked) + bool(naming):
            examples = []
    examples = [with_real_names(example, paths, request) for example in examples]
    return Grounding(_as_text(advice + notes), tuple(reversed(examples)))  # the best last, where it counts most


async def edits_last(request: str, last_command: str, host: Host, facts: Facts) -> bool:
    """Whether a known edit of the command accounts for the whole request, and nothing else does."""
    if len(request.split()) > _FOLLOW_UP_WORDS or wants_words(request):
        return False
    is_edit = (await grounding_for(request, host, facts, Earlier(last_command))).is_exact
    return is_edit and not (await grounding_for(request, host, facts)).is_exact


async def goal_grounding(goal: str, host: Host, facts: Facts) -> Grounding:
    """Only the first part gets its recipe now. A small model would start with any that it is shown."""
    try:
        names = await host.list_folder(facts.cwd, _NAMES_LISTED + 1)
    except OSError:
        return Grounding()
    shown = [shlex.quote(name) for name in names[:_NAMES_LISTED] if name.isprintable()]
    more = " ..." if len(names) > _NAMES_LISTED else ""
    goal = goal[:MAX_CHARACTERS]
    advice = await advice_for(goal, host, facts.cwd, _GOAL_ADVICE_CHARACTERS)
    part = parts_of(goal)[0]
    notes = [] if part == goal else (await subjects_of(goal, "", host, facts)).notes  # else the part's are the same
    first = await part_notes(part, goal, host, facts)
    text = _as_text([*advice, f"Files here: {' '.join(shown) or 'none'}{more}", *notes, first])
    return Grounding("\n".join(dict.fromkeys(text.splitlines())))


async def part_notes(part: str, goal: str, host: Host, facts: Facts) -> str:
    """For one part of a goal, as the files are now: an earlier step may have made the one that it is about."""
    request = with_its_name(part, goal)[:MAX_CHARACTERS]
    subjects = await subjects_of(request, "", host, facts)
    for fit in fitting_recipes(request, subjects.things, subjects.stated):
        is_on_subject = fit.command.startswith("git ") or any(it.rstrip("/") in fit.command for it in subjects.paths)
        if _POINTS_BACK.search(request) and not is_on_subject:
            continue  # "the files in it" are not those of the whole project
        is_near = is_on_subject and not fit.guesses and fit.score >= _LEAST_FIT and fit.changes != only_looks(part)
        if fit.is_exact or is_near:
            return _as_text([*subjects.notes, recipe_line(request if fit.is_exact else fit.wording, fit.command)])
    return _as_text(subjects.notes)


def _for_follow_up(request: str, earlier: Earlier, subjects: Subjects, advice: list[str]) -> Grounding:
    things = edit_things(request, earlier.command, subjects.things, subjects.stated, subjects.project)
    fits = fitting_recipes(request, things, subjects.stated)
    fits = [fit for fit in fits if fit.score >= _LEAST_EDIT_FIT and fit.command != earlier.command]
    notes = [*subjects.notes, f"Last command: {earlier.command}"]
    if earlier.output and not (fits and fits[0].is_exact):  # "the older one" is found only there
        notes.append(f"It printed: {earlier.output}")
    return _with_recipe(fits, advice, [*notes, TO_EDIT]) if fits else Grounding(_as_text([*advice, *notes, TO_EDIT]))


def _joined(request: str, subjects: Subjects) -> Fit | None:
    """One recipe for "do this and that", if there is one for each."""
    clauses = clauses_of(request)[: _MOST_CLAUSES + 1]
    fits = [fit for clause in clauses for fit in fitting_recipes(clause, subjects.things, subjects.stated)[:1]]
    orders = fits[:-1] if wants_command(clauses[-1]) else fits  # the last may be one to show something
    if _MOST_CLAUSES >= sum(fit.is_exact for fit in fits) == len(clauses) > 1 and all(fit.changes for fit in orders):
        return fits[0]._replace(command=" && ".join(fit.command for fit in fits), score=len(request))
    return None


def _with_recipe(fits: Sequence[Fit], advice: list[str], notes: list[str]) -> Grounding:
    best = fits[0]
    is_exact = best.is_exact and not advice  # the project may want things done another way
    if is_exact:  # a file's lines would only help to adapt it
        notes = [note for note in notes if not note.startswith(GLIMPSE)]
    others = (fit for fit in fits if not fit.guesses and fit.changes == best.changes and fit.score >= best.score - 1)
    recipes = tuple(dict.fromkeys(fit.command for fit in others))[:_MOST_RECIPES]
    line = recipe_line("" if is_exact else best.wording, best.command)
    return Grounding(_as_text([*advice, *notes, line]), (), recipes, is_exact)


def _as_text(lines: Sequence[str]) -> str:
    return defuse(clean("\n".join(lines)))
