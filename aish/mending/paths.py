"""Mends the paths of a command: an unquoted space, the wrong folder, a slip in a name, a missing -r or folder."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from fnmatch import fnmatchcase

from aish.checks.files import needed_files
from aish.context.project import MOST_PATHS, list_project
from aish.mending.spelling import is_swap, nearest
from aish.mending.suspect import Edit, Suspect, quote
from aish.programs.launches import Launch, launches_in
from aish.syntax.values import Word

_IS_MISSING = (
    r"(?i)no such file|(cannot|can't|could not|unable to) (open|find|access|stat|read)|did not match any|not exist"
)
_MOST_NAMES = 5000
_MOST_PIECES = 6  # of a name with spaces
_SHORTEST_STEM = 4  # below that, one letter more or less is another name
_FORMAT = re.compile(
    r"\.([acho]|cc|[ch]pp|so|s?css|[cm]?[jt]sx?|jsonl?|py[ci]?|mdx?|r[bs]|sh|[ct]sv|docx?|xlsx?|t?[gx]z)"
)
_LIKE_FORMATS = (
    r"ya?ml|toml|ini|conf|cfg|json",
    r"jsonl?|ndjson",
    r"[ctp]sv",
    r"txt|md|rst|log",
    r"db|sqlite3?",
    r"tar(\.\w+)?|tgz",
    r"tar(\.\w+)?|tgz|zip",
    r"jpe?g",
    r"html?",
    r"tiff?",
)


async def mend_inputs(suspect: Suspect) -> AsyncIterator[Edit]:
    # In `sort list > list`, both words mean one file, which the fix would empty.
    written = [word for launch in launches_in(suspect.line) for word in _outputs(launch)]
    for word, needs_file in _inputs(suspect):
        if any(each.text == word.text and each.start != word.start for each in written):
            continue
        kind = await suspect.host.file_kind(suspect.path(word.text))
        if kind and word.source[1:].startswith("~/") and suspect.is_blamed(word.text, _IS_MISSING):
            yield suspect.rewrite({word: "~/" + quote(word.text[2:])}, "in quotes, ~ is not your home", "moved")
        if kind == "folder" and needs_file and suspect.may_be_cause(word.text.rstrip("/")):
            if suspect.invocation.program == "rm" and (suspect.is_link(word.text) or not word.text.strip("./")):
                yield Edit("", "rm -r would empty a folder other than the one meant")
            for flag in suspect.invocation.listed_for("recurses")[:1]:
                yield suspect.rewrite({suspect.name: f"{suspect.name.source} {flag}"}, f"{word.text} is a folder")
        elif kind is None and word.has_glob:
            if suspect.may_be_cause(word.text) and (folder := await _folder_of_matches(suspect, word)):
                yield suspect.rewrite({word: f"{quote(folder)}/{word.source}"}, f"those are in {folder}", "moved")
            elif suspect.may_be_cause(word.text) and (ending := await _ending_of_matches(suspect, word)):
                source = os.path.splitext(word.source)[0] + ending
                yield suspect.rewrite({word: source}, f"those end in {ending}", "renamed")
        elif kind is None:
            async for edit in _rejoined(suspect, word):
                yield edit
            wants_folder = suspect.invocation.program == "cd" or word.text.endswith("/")
            is_blamed = suspect.may_be_cause(word.text) or suspect.is_blamed(suspect.path(word.text))
            if is_blamed and (real := await _real_path(suspect, word.text, wants_folder)):
                is_moved = f"/{real}".endswith(f"/{word.text.removeprefix('./')}")
                real = f"./{real}" if real.startswith("-") or (word is suspect.name and "/" not in real) else real
                yield suspect.respell(word, real, f"there is no {word.text}", "moved" if is_moved else "renamed")


async def mend_outputs(suspect: Suspect) -> AsyncIterator[Edit]:
    """What is written needs a folder to go into."""
    invocation = suspect.invocation
    inputs = [word for word, _ in _inputs(suspect, as_blamed=False)]
    folders = invocation.values("-C") if invocation.program == "tar" and invocation.has("-x") else []
    written = _outputs(suspect.launch)
    for word in (*folders, *written) if suspect.starts_line and not invocation.has("--parents") else ():
        is_folder = word in folders or suspect.is_blamed(word.text, "target .*(No such file|is not a directory)")
        is_folder |= word.text.endswith("/") and invocation.program != "mkdir"
        folder = word.text.rstrip("/") if is_folder else os.path.dirname(word.text.rstrip("/"))
        if not folder or not word.is_fixed or word in inputs or re.search(r"[:{]", word.text):
            continue
        if await suspect.host.file_kind(suspect.path(folder)) or not suspect.may_be_cause(folder):
            continue
        if real := await _respelt(suspect, folder):
            target = real + word.text[len(folder) :]
            landings = [target, *(os.path.join(target, os.path.basename(each.text)) for each in inputs)]
            if "file" not in [await suspect.host.file_kind(suspect.path(path)) for path in landings]:
                yield suspect.respell(word, target, f"there is no {folder}", "renamed")
        elif invocation.program == "mkdir":
            yield suspect.rewrite({suspect.name: f"{suspect.name.source} -p"}, f"there is no {folder} yet")
        elif not os.path.isabs(folder) or suspect.output:
            yield suspect.precede(f"mkdir -p {quote(folder, like=word)}", f"there is no {folder} yet")


async def overwrites_more(suspect: Suspect, line: str) -> bool:
    """Whether `line` would replace a file that the suspect's own line does not."""
    old, new = (
        {word.text for launch in launches_in(each) for word in launch.invocation.words_for("overwrites")}
        for each in (suspect.line, line)
    )
    paths = [suspect.path(text) for text in new - old if not suspect.is_link(text)]
    return "file" in [await suspect.host.file_kind(path) for path in paths]


def _outputs(launch: Launch) -> list[Word]:
    # For these two, the rules count as written what is only linked to or picked from the archive.
    roles = ["overwrites"] if launch.invocation.program in ("ln", "tar") else ["overwrites", "writes"]
    return [*(each.target for each in launch.command.redirects if each.writes), *launch.invocation.words_for(*roles)]


def _inputs(suspect: Suspect, *, as_blamed: bool = True) -> list[tuple[Word, bool]]:
    """The words that must name something, each with whether a folder will not do."""
    launch = suspect.launch
    own = [*launch.words, *suspect.invocation.option_values]
    inputs = [
        (word, bool(for_folder))
        for path, (word, for_folder) in needed_files([*suspect.earlier, launch], suspect.facts)
        if any(word is each for each in own) and path == suspect.path(word.text)  # which it is not after a `cd`
    ]
    if as_blamed:  # the rules do not know the inputs of every program
        made = suspect.invocation.words_for("writes", "overwrites")
        others = (word for word in suspect.invocation.operands if word.is_fixed and word.text and word not in made)
        inputs += [(word, False) for word in others if suspect.is_blamed(word.text, _IS_MISSING)]
    return inputs


async def _rejoined(suspect: Suspect, first: Word) -> AsyncIterator[Edit]:
    """A name with spaces, which bash has cut into several words."""
    words = [word for word in suspect.launch.command.words if word.start >= first.start >= 0][:_MOST_PIECES]
    for count in range(2, len(words) + 1):
        text = " ".join(word.text for word in words[:count])
        is_here = await suspect.host.file_kind(suspect.path(text))
        if real := text if is_here else _only(await _ending_in(suspect, text)):
            sources = [(first, quote(real, like=first)), *((word, "") for word in words[1:count])]
            yield suspect.rewrite(sources, "the name has a space in it", "same" if is_here else "moved")


async def _real_path(suspect: Suspect, text: str, wants_folder: bool) -> str | None:
    """The one thing that `text` can have meant. The surer ways come first, and a tie in any ends the search."""
    bare = os.path.normpath(text)
    name, is_outside = os.path.basename(bare), bare.startswith(("/", "~", ".."))
    found = [] if is_outside else await _ending_in(suspect, bare)
    if not found and (respelt := await _respelt(suspect, text.rstrip("/"))):
        found = [respelt]
    if not found and not is_outside and await suspect.host.file_kind(above := suspect.path(f"../{bare}")):
        found = [f"../{bare}"] if os.path.normpath(above) != suspect.facts.cwd else []
    if not found and bare.count("/") > 1 and bare[0] == "/" and await suspect.host.file_kind(suspect.path(bare[1:])):
        found = [bare[1:]]
    # Someone who types a whole path means it. A model makes one up.
    if not found and "." in name[1:] and not (is_outside and suspect.output is not None):
        found = await _ending_in(suspect, name)
    if not found and "/" not in bare and "." in name[1:]:
        meant = nearest_file(name, [os.path.basename(path) for path in await all_paths(suspect)])
        found = await _ending_in(suspect, meant) if meant else []
    if not found and not is_outside and suspect.output:  # notes.md, for meeting-notes.md
        stem, suffix = map(re.escape, os.path.splitext(name))
        longer = rf"(?i){re.escape(bare.removesuffix(name))}([a-z]+[-_ ])*{stem}([-_ ][a-z]+)*{suffix}"
        found = [path for path in await all_paths(suspect) if re.fullmatch(longer, path)]
    if wants_folder:
        found = [path for path in found if await suspect.host.file_kind(suspect.path(path)) == "folder"]
    real = _only(found)
    return real and real + "/" * text.endswith("/")


async def _respelt(suspect: Suspect, text: str) -> str | None:
    """The path with each missing part put right from the names in its folder."""
    parts = text.split("/")
    for index, part in enumerate(parts):
        if part and not await suspect.host.file_kind(suspect.path("/".join(parts[: index + 1]))):
            names = await _names_in(suspect, "/".join([*parts[:index], ""]))
            completed = [name for name in names if re.fullmatch(rf"(?i){re.escape(part)}(\.tar)?\.\w+", name)]
            if not (meant := nearest_file(part, names) or ("." not in part and _only(completed))):
                return None
            parts[index] = meant
    return "/".join(parts)


def nearest_file(name: str, names: list[str]) -> str | None:
    if (meant := nearest(name, names)) and is_swap(name, meant):
        return meant
    for suffixes in _LIKE_FORMATS if name not in names else ():
        found = re.fullmatch(rf"(.+?)\.({suffixes})", name)
        if alike := {each for each in names if found and re.fullmatch(rf"{re.escape(found[1])}\.({suffixes})", each)}:
            return _only(list(alike))
    if not meant:
        return None
    (stem, suffix), (meant_stem, meant_suffix) = os.path.splitext(name.lower()), os.path.splitext(meant.lower())
    if suffix == meant_suffix:
        return meant if max(len(stem), len(meant_stem)) >= _SHORTEST_STEM else None
    # main.c is not main.cc, but nobody has a notes.tx.
    is_format = any(each.lower().endswith(suffix) for each in names) or _FORMAT.fullmatch(suffix)
    return meant if stem == meant_stem and not is_format else None


async def _folder_of_matches(suspect: Suspect, word: Word) -> str | None:
    matches = (path for path in await all_paths(suspect) if fnmatchcase(os.path.basename(path), word.text))
    return _only(list({os.path.dirname(path) for path in matches}))


async def _ending_of_matches(suspect: Suspect, word: Word) -> str | None:
    """The one other way in which the files write the pattern's ending: in capitals, or as .jpeg for .jpg."""
    stem, ending = os.path.splitext(word.text)
    found = {os.path.splitext(path)[1] for path in await all_paths(suspect) if fnmatchcase(path, f"{stem}.*")}
    meant = nearest_file(f"name{ending}", [f"name{each}" for each in found if each[1:].isalnum()])
    return meant.removeprefix("name") if meant and word.source.endswith(ending) else None


async def _ending_in(suspect: Suspect, text: str) -> list[str]:
    return [path for path in await all_paths(suspect) if f"/{path}".endswith(f"/{text}")]


async def all_paths(suspect: Suspect) -> list[str]:
    """Empty if there are too many paths to be sure that one is the only one of its name."""
    paths = await list_project(suspect.host, suspect.facts.cwd)
    return [path.rstrip("/") for path in paths] if len(paths) <= MOST_PATHS else []


async def _names_in(suspect: Suspect, folder: str) -> list[str]:
    with suppress(OSError):
        return [name.rstrip("/") for name in await suspect.host.list_folder(suspect.path(folder), _MOST_NAMES)]
    return []


def _only(found: list[str]) -> str | None:
    return found[0] if len(found) == 1 else None
