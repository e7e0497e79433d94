"""Mends the paths of a jq filter, going by the structure of the file. Here a path is text such as `.shows[].title`."""

import re
from collections.abc import AsyncIterator, Iterator

from aish.context.shapes import Shape
from aish.mending.contents import input_of
from aish.mending.spelling import meant_by, nearest
from aish.mending.suspect import Edit, Suspect

_STRING = r'"(?:\\.|[^"\\])*"'
_PATH = r"(?<![\w\])$.?])(?=\.)(?:\.[A-Za-z_]\w*|\.?\[-?\d*\])+"
_INDEX = r"\[-?\d*\]"
_FUNCTIONS = "length keys select map sort sort_by group_by unique max_by min_by reverse contains tostring tonumber"
_ON_EACH = r"\s*(map|sort_by|group_by|unique_by|min_by|max_by)\("
# With these, a path may be new, be allowed to miss, or start somewhere else.
_NOT_FOLLOWED = r"(?<![=!<>])=(?!=)|\?|//|\.\.|\b(as|def|del|try|if|any|all|inputs?|with_entries|map_values|walk)\b"


async def mend_filter(suspect: Suspect) -> AsyncIterator[Edit]:
    invocation = suspect.invocation
    if invocation.program != "jq" or not invocation.operands or invocation.has("-n", "-f", "-R", "--stream"):
        return
    word, shape = invocation.operands[0], await input_of(suspect, invocation.operands[1:])
    if not word.literal or re.search(_NOT_FOLLOWED, re.sub(_STRING, "", word.text)):
        return
    if (wrong := re.search(r"error: (\w+)/\d is not defined", suspect.output or "")) and (
        meant := nearest(wrong[1], _FUNCTIONS.split())
    ):
        yield suspect.respell(word, re.sub(rf"(?<![.\w]){wrong[1]}\b", meant, word.text), f"jq has no {wrong[1]}")
    is_slurped = invocation.has("-s", "--slurp")
    if (
        shape.kind == "records"
        and not shape.array
        and not is_slurped
        and re.match(rf"{_ON_EACH}|\.\[\] *\| *(select\()?\.\w", word.text)
    ):
        yield suspect.rewrite(
            {suspect.name: f"{suspect.name.source} -s"}, "each line is a record, and -s collects them"
        )
    leaves = ["[]" * is_slurped + leaf for leaf in _leaves(shape)]
    if leaves and (mended := "|".join(_mended_stages(_stages(word.text), leaves))) != word.text:
        yield suspect.respell(word, mended, "that is where the file has it", "renamed")


def _leaves(shape: Shape) -> Iterator[str]:
    for key in shape.columns if shape.kind in ("records", "object") else ():
        inner = _leaves(shape.tables[key]) if key in shape.tables else [""]
        yield from (f"{'[]' * bool(shape.array)}.{key}{rest}" for rest in inner)


def _stages(text: str) -> list[str]:
    depth, cuts = 0, [-1]
    for mark in re.finditer(rf"{_STRING}|[][(){{}}|]", text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        cuts += [mark.start()] * (mark[0] == "|" and depth == 0)
    return [text[start + 1 : end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _mended_stages(stages: list[str], leaves: list[str]) -> Iterator[str]:
    """`leaves` are the paths in what the first stage gets. There are none once that is not known."""
    for stage, following in zip(stages, [*stages[1:], ""], strict=True):
        key = re.search(_PATH, re.sub(_STRING, "", following))
        if key and re.fullmatch(r"\s*\.\w*\[\]\s*", stage) and not _is_in(_plain(stage.strip() + key[0]), leaves):
            # The key that is asked for next shows which array was meant.
            array = re.match(r".*\[\]", _real_path(key[0], leaves) or "")
            stage = stage.replace(stage.strip(), array[0]) if array else stage
        each = "[]" * bool(re.match(_ON_EACH, stage))
        is_path = re.fullmatch(_PATH, stage.strip())
        first = re.search(_PATH, re.sub(_STRING, "", stage))
        if first and not is_path and not _is_in(each + _plain(first[0]), leaves):
            # All of the stage may belong further in: `select(.id)` for `.shows[] | select(.id)`.
            real = _real_path(first[0], leaves) or ""
            if (way := real.removesuffix(each + first[0])) != real and way.endswith("]") != bool(each) and way != ".":
                yield f"{' ' * stage.startswith(' ')}{way} "
                stage, leaves = f" {stage.lstrip()}", _below(_plain(way), leaves)
        head, pipe, tail = stage.partition("|")
        yield (stage := _mended_paths(head, _below(each, leaves), may_move=bool(is_path)) + pipe + tail)
        if is_path:
            leaves = _below(_plain(stage.strip()), leaves)
        elif not re.fullmatch(r"\s*(\.|(select|sort_by|unique_by|map\(select)\([^,]*\))\s*", stage):
            leaves = []


def _mended_paths(text: str, leaves: list[str], *, may_move: bool) -> str:
    def mended(found: re.Match[str]) -> str:
        if found[0].startswith('"') or _is_in(_plain(found[0]), leaves):
            return found[0]
        real = _real_path(found[0], leaves)
        return real if real and (may_move or real.count("[") == found[0].count("[") or "[" in found[0]) else found[0]

    return re.sub(rf"{_STRING}|{_PATH}", mended, text)


def _plain(path: str) -> str:
    return re.sub(rf"\.?{_INDEX}", "[]", path)


def _pattern(path: str) -> str:
    """`[]` also goes through the values of an object."""
    return re.escape(path).replace(r"\[\]", r"(?:\[\]|\.\w+)") + r"(?!\w)"


def _below(path: str, leaves: list[str]) -> list[str]:
    rests = [leaf[found.end() :] for leaf in leaves if (found := re.match(_pattern(path), leaf))] if path else leaves
    return rests if all(rests) else []


def _is_in(path: str, leaves: list[str]) -> bool:
    """What lies inside a leaf is not known, so it may be there."""
    return any(re.match(_pattern(path), leaf) or re.match(re.escape(leaf) + r"(?!\w)", path) for leaf in leaves)


def _real_path(path: str, leaves: list[str]) -> str | None:
    """The one path that ends in the same key, or of several the one that has the other keys as well."""
    known = {key for leaf in leaves for key in re.findall(r"\w+", leaf)}
    *outer, last = [meant_by(key, known) for key in re.findall(r"\.(\w+)", path)] or [None]
    tail = "[]" * path.endswith("]")
    ends = {found[0] for leaf in leaves if last and (found := re.match(rf".*\.{last}\b{re.escape(tail)}", leaf))}
    if len(ends) > 1:
        ends = {end for end in ends if re.findall(r"\w+", end)[-len(outer) - 1 : -1] == outer}
    if len(ends) != 1:
        return None
    indexes = iter(re.findall(_INDEX, path))
    return "." + re.sub(_INDEX, lambda _: next(indexes, "[]"), ends.pop()).removeprefix(".")
