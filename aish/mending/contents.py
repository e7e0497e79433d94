"""Mends what cut, sort, awk, sed and grep are told about a file, going by what is in it."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from aish.context.shapes import BYTES_READ, Shape, shape_of
from aish.mending.spelling import meant_by
from aish.mending.suspect import Edit, Suspect, quote
from aish.syntax.values import Word

_DELIMITER_FLAGS = {"cut": "-d", "sort": "-t", "awk": "-F"}
_PASSES_LINES_ON = ("cat", "head", "tail", "sort", "grep")


async def shape_at(suspect: Suspect, word: Word) -> Shape:
    path = suspect.path(word.text)
    with suppress(OSError):
        if word.is_fixed and suspect.starts_line and await suspect.host.file_kind(path) == "file":
            return shape_of(word.text, await suspect.host.read_file(path, BYTES_READ))
    return Shape("binary")


async def input_of(suspect: Suspect, files: Sequence[Word]) -> Shape:
    """The first of `files`, or else the file whose lines the program gets as its input."""
    command = suspect.launch.command
    files = files or [each.target for each in command.redirects if each.operator == "<"]
    for earlier in reversed(suspect.earlier):
        if files or earlier.invocation.program not in _PASSES_LINES_ON or earlier.invocation.has("-o", "-n", "-c"):
            break
        files = earlier.invocation.words_for("needs-file")
    return await shape_at(suspect, files[0]) if files else Shape("binary")


async def mend_columns(suspect: Suspect) -> AsyncIterator[Edit]:
    invocation, program = suspect.invocation, suspect.invocation.program
    if not (flag := _DELIMITER_FLAGS.get(program)):
        return
    given = invocation.values(flag)
    fields = list(invocation.operands[:1]) if program == "awk" else invocation.values("-f" if flag == "-d" else "-k")
    if program != "awk" and len(given) == 1 and len(given[0].text) > 2 and given[0].start >= 0:
        # The delimiter was left out, so the next word was taken for it.
        files = [given[0]] if not invocation.operands else invocation.operands
        if separator := _separator(await input_of(suspect, files)):
            is_delimiter = given[0].text[0] != "-" and invocation.operands
            source = quote(separator) if is_delimiter else f"{quote(separator)} {given[0].source}"
            yield suspect.rewrite({given[0]: source}, f"{flag} needs the delimiter", "renamed")
    if not fields or (program == "awk" and not re.fullmatch(r"(?!.*(FS|split)).*\$[1-9A-Za-z].*", fields[0].text)):
        return
    shape = await input_of(suspect, invocation.operands[program == "awk" :])
    if separator := _separator(shape):
        reason = f"its columns are separated by {quote(separator)}"
        used = given[0].text if given else "\t" if program == "cut" else " \t"
        cuts_a_cell = given and shape.lines and all(used in line for line in shape.lines[:20])  # as @ cuts an address
        if not cuts_a_cell and not set(used) & set(" ".join(shape.columns[:1] or shape.lines[:1]) + separator):
            if not given:
                source = f"{suspect.name.source} {flag}{quote(separator)}"
                yield suspect.rewrite({suspect.name: source}, reason, "renamed")
            elif len(used) == 1 and given[0].is_fixed:
                yield suspect.rewrite({given[0]: quote(separator)}, reason, "renamed")
    for word in fields if suspect.output and program != "awk" else ():
        names = [meant_by(name, shape.columns) for name in word.text.split(",")]
        if all(names) and suspect.is_blamed(word.text.split(",")[0] if program == "sort" else "invalid"):
            numbers = [str(shape.columns.index(name) + 1) for name in names if name] * (1 + (program == "sort"))
            yield suspect.respell(word, ",".join(numbers), f"{program} takes a column's number", "renamed")


def _separator(shape: Shape) -> str:
    """Of a file with no heading, the one mark that its first lines all have equally often."""
    if shape.kind != "text":
        return shape.separator if len(shape.columns) > 1 else ""
    counts = {mark: {line.count(mark) for line in shape.lines[:20]} for mark in ",;\t|:"}
    marks = [mark for mark, each in counts.items() if len(each) == 1 and each != {0} and len(shape.lines) > 1]
    return marks[0] if len(marks) == 1 else ""


async def mend_slashes(suspect: Suspect) -> AsyncIterator[Edit]:
    """In `s/OLD/NEW/`, OLD and NEW have slashes of their own. The file shows where one ends."""
    invocation = suspect.invocation
    if invocation.program != "sed" or not suspect.is_blamed("sed", "expression #"):
        return
    scripts = invocation.values("-e")
    text = "\n".join((await input_of(suspect, invocation.operands[not scripts :])).lines)
    for word in scripts or invocation.operands[:1]:
        found = re.fullmatch(r"s/(.+)/([giI\d]*)", word.text)
        if not found or not word.literal or len(parts := re.split(r"(?<!\\)/", found[1])) < 3:
            continue
        pairs = [("/".join(parts[:at]), "/".join(parts[at:])) for at in range(1, len(parts))]
        pairs = [(old, new) for old, new in pairs if old.strip("/^") and not old.endswith((":", ":/"))]
        seen = [(old, new) for old, new in pairs if re.sub(r"^\^|\\|\$$", "", old) in text]
        alike = [(old, new) for old, new in seen or pairs if old.lstrip("^").startswith("/") == new.startswith("/")]
        even = [(old, new) for old, new in alike if old.count("/") == new.count("/")]
        best = even or (alike or seen if seen or len(alike) == 1 else [])
        if best and (mark := next((mark for mark in "|#," if mark not in word.text), None)):
            yield suspect.respell(word, mark.join(["s", *best[-1], found[2]]), "the text has slashes of its own")


async def mend_search(suspect: Suspect) -> AsyncIterator[Edit]:
    invocation = suspect.invocation
    if invocation.program != "grep" or suspect.output not in ("", "0") or invocation.has("-i", "-v", "-e", "-f", "-q"):
        return
    if invocation.operands and (wanted := invocation.operands[0].literal):
        text = "\n".join((await input_of(suspect, invocation.operands[1:])).lines)
        if wanted not in text and wanted.lower() in text.lower():
            yield suspect.rewrite(
                {suspect.name: f"{suspect.name.source} -i"}, "the file has it in another case", "renamed"
            )
