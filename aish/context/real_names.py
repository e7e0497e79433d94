"""A worked example with the request's own names and values, since a small model copies made-up ones. It is pure."""

import re
import shlex
from collections.abc import Sequence

from aish.context.examples import Example
from aish.context.mentions import Kind, mentions_in

_MADE_UP_FOLDER = re.compile(r"/srv(?:/\w+)?")
_NUMBER = r"(?<![\w./'\"-])\d+(?![\w/'\"-]|\.\w)"
_PLAIN_TEXT = re.compile(r"\w[\w ]*")  # as safe in a pattern or a sed script as the text that it replaces


def with_real_names(example: Example, paths: Sequence[str], request: str) -> Example:
    """`paths` are those that the request means."""
    example = _with_values(example, request)
    folders = [path.rstrip("/") for path in paths if path.endswith("/")] + _mentioned(request, "folder")
    files = [path for path in paths if not path.endswith("/")]
    swaps = dict.fromkeys(_MADE_UP_FOLDER.findall(example.request)[:1], folders[0] if folders else ".")
    for name in _mentioned(example.request, "file")[:1]:
        if files and _is_packed(files[0]) == _is_packed(name):
            swaps[name] = files[0]
    wording, command = example
    for old, new in swaps.items():
        whole = rf"(?<![\w/.'\"-]){re.escape(old)}(?![\w.'\"-]|/\w)"
        if re.search(whole, command):
            wording = wording.replace(old, "this folder" if new == "." else new)
            command = re.sub(whole, shlex.quote(new).replace("\\", r"\\"), command)
    return Example(wording, command)


def _with_values(example: Example, request: str) -> Example:
    """Numbers, quoted texts and extensions, of each kind only if the two have equally many."""
    swaps: dict[str, str] = {}
    for old, new in (
        (re.findall(_NUMBER, example.request), re.findall(_NUMBER, request)),
        (_mentioned(example.request, "text"), list(filter(_PLAIN_TEXT.fullmatch, _mentioned(request, "text")))),
        (_mentioned(example.request, "extension"), _mentioned(request, "extension")),
    ):
        if len(old) == len(new) and all(len(re.findall(_whole(value), example.command)) == 1 for value in old):
            swaps |= zip(old, new, strict=True)
    pattern = "|".join(map(_whole, swaps)) or "(?!)"
    return Example(*(re.sub(pattern, lambda found: swaps[found[0]], text) for text in example))


def _whole(value: str) -> str:
    return rf"(?<!\w){re.escape(value)}(?!\w)"


def _mentioned(text: str, kind: Kind) -> list[str]:
    return [mention.text for mention in mentions_in(text) if mention.kind == kind]


def _is_packed(name: str) -> bool:
    return name.endswith((".gz", ".zip", ".tar", ".bz2", ".xz", ".tgz"))
