"""The set of files that a request picks out, as a `find` command. It is pure."""

import re
import shlex
from collections.abc import Mapping, Sequence

from aish.context.find_clauses import Unread, take_content, take_tests
from aish.context.intent import orders_a_change
from aish.context.links import KINDS
from aish.context.mentions import mentions_in
from aish.context.terms import stem
from aish.context.wording import Slot, stems_of

_FOLDERS = r"(?:sub-? ?)?(?:directories|folders|dirs)"
_SUBJECT = re.compile(
    rf"(?i)\b(?:(?P<any>files and {_FOLDERS}|{_FOLDERS} and files)|(?P<l>(?:sym(?:bolic )?)?links|symlink)"
    rf"|(?<!its )(?<!and )(?<!in )(?<!including )(?<!-)(?<!sub )(?P<d>{_FOLDERS})|file ?names|files?|anything)\b"
)
_FLAT = (
    r"\b(do )?(not|no|don't|without|excluding|ignor\w+|skip\w*)( \w+){0,4}? sub-? ?(director|folder|dirs)\w*"
    r"|\b(non-?|not )recursiv\w+|\btop[- ]level|\bimmediate\w*|\bdirectly"
)
_JUNK = (
    r"\.(pyc|tmp|bak|orig|rej|swp|part|o)\b|__pycache__|DS_Store|-empty|-xtype l|-mtime \+"  # what "clean up" deletes
)
_SAYS_NOTHING = stems_of(
    "recursively recursive subdirectories directory current tree under below regular search locate"
)


def search_slots(request: str, folder: Slot, paths: Sequence[str], stated: Mapping[str, Slot]) -> dict[str, Slot]:
    """Empty unless the request is about files. `paths` are the project's, and `folder` is where to search."""
    own = folder.words.union(*(stated[name].words for name in ("new", "into") if name in stated))
    skipped, skip_words = _skipped(paths, stated)
    below = [path for path in paths if folder.text == "." or path.startswith(f"{folder.text}/")]
    for kind, noun in re.findall(r"(?=\b(\w+) (\w+)\b)", request):  # "the sql snapshots" are files of that folder
        if stems_of(noun) <= folder.words - stems_of("folder") and any(it.endswith(f".{kind}") for it in below):
            request = request.replace(f"{kind} {noun}", f"{kind} files {noun}")
    text = " ".join(
        word
        for word in re.sub(r"\bto \*?\.\w+\b", "", request).split()  # that is a new ending
        if re.match(_FOLDERS, word.lower()) or not (stems_of(word) and stems_of(word) <= own | skip_words)
    )
    unread, subject = Unread(text), _SUBJECT.search(text)
    kind = {"any": "", "d": "-type d", "l": "-type l"}.get((subject and subject.lastgroup) or "", "-type f")
    depth = ["-maxdepth 1"] if unread.take(_FLAT) else []
    unread.take(rf"\b(and|including) (all )?(of )?(its |their |the )?(?=sub){_FOLDERS}")
    if orders_a_change(request) and re.search(r"(?i)\b(this|the current) (folder|directory)$", request):
        depth = ["-maxdepth 1"]  # the smaller of its two meanings
    content, tests = take_content(unread), take_tests(unread)
    if not any("name" in test for test in tests):
        tests = kind_test(unread, below) + tests
    if any(f"-name {shlex.quote(path.split('/')[-2])}" in tests for path in below if path.endswith("/")):
        kind = "-type d"
    if not (subject or tests or folder.words) or any(it.kind == "folder" for it in mentions_in(unread.text)):
        return {}
    words = stems_of(text) - stems_of(unread.text) | skip_words | folder.words | _SAYS_NOTHING
    words |= stems_of(subject[0]) if subject else frozenset()
    has_name = any(test.startswith(("-name '*.", "\\(")) for test in tests)
    if folder.text == "." and not has_name and ".git/" in paths and "-xtype l" not in tests:
        skipped = list(dict.fromkeys([*skipped, "-not -path '*/.git/*'"]))
    depth = ["-mindepth 1"] * (kind in ("", "-type d") and not tests) + depth
    kind = "" if "-xtype l" in tests else kind
    holding = [f"-exec grep -q {content} {{}} \\;"] if content else []
    command = " ".join(filter(None, ["find", as_word(folder.text), *depth, kind, *tests, *skipped, *holding]))
    slots = {"find": Slot(command, words), "print": Slot(" -print" * bool(content))}
    if tests or content:
        slots["some"] = slots["find"]
    if "-name '*.gz'" in tests:
        slots["gzipped"] = Slot("gzipped")
    if tests and re.search(_JUNK, " ".join(tests)):
        slots["junk"] = slots["find"]
    return slots | {
        "delete": Slot("-prune -exec rm -r {} +" if kind == "-type d" and "-empty" not in tests else "-delete")
    }


def as_word(path: str) -> str:
    return path if re.fullmatch(r"~(/[\w./-]*)?", path) else shlex.quote("./" * path.startswith("-") + path)


def _skipped(paths: Sequence[str], stated: Mapping[str, Slot]) -> tuple[list[str], frozenset[str]]:
    if (skip := stated.get("skip")) and any(f"/{path}".endswith(f"/{skip.text}/") for path in paths):
        return [f"-not -path '*/{skip.text}/*'"], skip.words
    return [], frozenset()


def kind_test(unread: Unread, paths: Sequence[str]) -> list[str]:
    """For a name such as .DS_Store, or a plural that names some endings, as "images" does .png and .jpg."""
    for name in dict.fromkeys(path.rstrip("/").rpartition("/")[2] for path in paths):
        if "_" in name and name.strip("._") and unread.take(rf"(?<!\S)[._]*{re.escape(name.strip('._'))}_*(?!\S)"):
            return [f"-name {shlex.quote(name)}"]
    endings = sorted({found[1] for path in paths if (found := re.search(r"\w\.([A-Za-z]\w{0,7})$", path))})
    for word in re.findall(r"(?i)\b\w+[^s\W]s\b|\b\w+(?= files?\b)|(?<=\bof )\w+|(?<=\bthe )[jt]s\b", unread.text):
        said = stem(word.lower())
        named = [it for it in endings if said == stem(it.lower()) or word.lower() == f"{it.lower()}s"]
        if named := named or [it for it in endings if said in KINDS.get(it.lower(), ())]:
            unread.take(rf"\b{word}\b")
            tests = " -o ".join(f"-name '*.{ending}'" for ending in named)
            return [f"\\( {tests} \\)" if named[1:] else tests]
    return []
