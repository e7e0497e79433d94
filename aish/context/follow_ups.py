"""The last command as a thing that recipes can edit; edits.tsv holds them. It is pure."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from aish.context.contents import searched_words
from aish.context.find_clauses import Unread, take_tests
from aish.context.links import KINDS, said_as
from aish.context.recipes import Thing, all_recipes
from aish.context.searches import kind_test
from aish.context.stated import period_in
from aish.context.wording import Slot, stems_of, words_of

_JOINING = stems_of("too also as well and instead now again but those them thing include about")


def edit_things(
    request: str, last: str, things: Sequence[Thing], stated: Mapping[str, Slot], paths: Sequence[str]
) -> list[Thing]:
    """One for each section that takes the command. `paths` are the project's."""
    if re.search(r"(?i)\b(one|some|any) of\b", request):  # every edit is for all of them
        return []
    known: dict[str, Slot] = {}
    for thing in things:
        is_the_commands = "file" in thing.slots and thing.slots["file"].text in last
        if is_the_commands or thing.kind == "git":
            known = {name: slot for name, slot in thing.slots.items() if name != "file"} | known
            if (fields := re.search(r"^cut .*-f ?([\d,]+) ", last)) and "numn" in known:  # its place in the output
                numbers = fields[1].split(",")
                place = str(numbers.index(known["numn"].text) + 1) if known["numn"].text in numbers else "1"
                known["place"] = known["numn"]._replace(text=place)
        else:
            named = {name: thing.slots[name]._replace(words=thing.words) for name in thing.slots.keys() & {thing.kind}}
            known |= named | ({"another": named["file"]} if "file" in named else {})
    known |= dict(_from_request(request, known, stated, paths))
    if swapped := next(_swaps(request, last, known, paths), None):
        known["swapped"] = swapped
    kinds = dict.fromkeys(kind for recipe in all_recipes() for kind in recipe.kinds if kind.startswith("after "))
    matches = {kind: found.groupdict("") for kind in kinds if (found := re.fullmatch(kind[6:], last))}
    return [Thing(kind, known | _from_command(groups)) for kind, groups in matches.items()]


def _from_command(groups: dict[str, str]) -> dict[str, Slot]:
    if tests := groups.get("tests"):  # an action after `a -o b` would be done to b alone
        depth, tests = re.match(r"((?:-m..depth \d+ ?)*)(.*)", tests).groups()  # type: ignore[union-attr]
        groups["group"] = depth + (f"\\( {tests} \\)" if " -o " in tests and "(" not in tests else tests)
        if tests != "-type d":  # that finds the folder in which it starts, too
            groups["delete"] = "-prune -exec rm -r {} +" if "-type d" in tests and "-empty" not in tests else "-delete"
    options, dashes, paths = groups.get("rest", "").partition(" -- ")
    groups |= {"options": re.sub(r" --(oneline|(format|pretty)=('[^']*'|\S+))", "", options), "paths": dashes + paths}
    groups["unlimited"] = re.sub(r" -(n ?)?\d+\b", "", groups.get("rest", ""))
    return {name: Slot(text) for name, text in groups.items()}


def _from_request(
    request: str, known: Mapping[str, Slot], stated: Mapping[str, Slot], paths: Sequence[str]
) -> Iterator[tuple[str, Slot]]:
    if (skip := stated.get("skip")) and any(f"/{path}".endswith(f"/{skip.text}/") for path in paths):
        yield "skipped", skip
    if tests := take_tests(unread := Unread(request)) or kind_test(unread, paths):
        yield "more", Slot(" ".join(tests), stems_of(request) - stems_of(unread.text))
    if len(others := searched_words(request, _JOINING)) == 1:
        word = next((it.text for it in (stated.get("text"), known.get("spelt")) if it), others[0])
        yield "other", Slot(word, stems_of(others[0]), is_guess=True)
    for ending in sorted({os.path.splitext(path)[1][1:] for path in paths} - {""}):
        if words := stems_of(request) & (stems_of(ending) | (KINDS.get(ending, frozenset()) - stems_of("script"))):
            yield "kind", Slot(ending, words)


def _swaps(request: str, last: str, known: Mapping[str, Slot], paths: Sequence[str]) -> Iterator[Slot]:
    """The command for another column, another value of one, another path of the same sort, or another word."""
    wanted = words_of(request) - _JOINING
    if (column := known.get("col")) and column.words:
        for pattern, text in (
            (r"(?<=print \$)\d+(?= ?\})|(?<=-f)\d+(?= )", known["coln"].text),
            (r"(?<=[ '\]]\.)\w+(?='? )", column.text),
        ):
            if len(re.findall(pattern, last)) == 1 and (swapped := re.sub(pattern, text, last)) != last:
                yield Slot(swapped, column.words)
    if "sql" in known and (row := re.fullmatch(r"([\w.]+) = '([^']*)'", known["sql"].text)):
        field = re.escape(known["cond"].text.split()[0])
        tests = re.findall(rf"""(?:{field}|\b{row[1]}) ?==? ?["'][^"']+""", last)
        for old in tests * (len(tests) == 1 and not re.search(r"(?i)\b(update|delete|del|mv)\b", last)):
            yield Slot(last.replace(old, re.sub(r"""[^"']+$""", row[2], old)), known["sql"].words)
    period, month = period_in(f"in {request.rpartition(' ')[2]}"), r"(?<=\b\d{4}-)\d\d\b"
    if period and period.text.startswith("-") and len(re.findall(month, last)) == 1:
        yield Slot(re.sub(month, period.text.strip("-"), last), period.words)
    if (table := known.get("table")) and table.words and " where " not in last.lower():
        yield Slot(re.sub(r"(?i)(?<=from )\w+", table.text, last, count=1), table.words)
    words = [word.strip("'\"") for word in last.split()[1:]]
    for old in (path for word in words for path in (word, f"{word}/") if path in paths):
        alike = [path for path in paths if path.endswith("/") == old.endswith("/") and path.rstrip("/") not in words]
        shares = {path: said_as(words_of(_title(path)), wanted) for path in alike}
        ranked = sorted(alike, key=lambda it: (-len(shares[it]), -len(stems_of(it) & stems_of(old)), len(it)))
        for new in (path for path in ranked[:1] if shares[path]):
            titles = {_title(old): _title(new)} if re.fullmatch(r"[\w-]+", _title(new)) else {}
            swaps = {old.rstrip("/"): shlex.quote(new.rstrip("/"))} | ({} if old[:-1] in titles else titles)
            swapped = re.sub("|".join(rf"(?<!\w){re.escape(it)}\b" for it in swaps), lambda it: swaps[it[0]], last)  # noqa: B023
            yield Slot(swapped, shares[new] | (stems_of(new) & stems_of(request)))
    if (other := known.get("other")) and (
        found := re.match(r"(\w*grep(?: -\w+)* )([\w./][\w./-]*|'[^']*'|\"[^\"]*\")", last)
    ):
        yield Slot(found[1] + shlex.quote(other.text) + last[found.end() :], other.words, is_guess=True)


def _title(path: str) -> str:
    name = os.path.basename(path.rstrip("/"))
    return name if name.startswith(".") else name.partition(".")[0]
