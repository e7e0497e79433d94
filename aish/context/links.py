"""Which of a project's real names a request means, as `logs/access.log` for "the access log". It is pure."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from aish.context.contents import lines_holding, searched_words
from aish.context.project import is_own
from aish.context.queries import column_words, conditions_in
from aish.context.shapes import Shape
from aish.context.terms import stem
from aish.context.wording import stems_of, words_of

_MOST_ALIKE = 2
# The words that three letters may stand for.
_SHORTENED = words_of(
    "january february march april august september october november december documentation development environment "
    "application library"
)
_CODE = (".py", ".js", ".ts", ".go", ".rs", ".rb", ".java", ".sql")  # named after the data that people ask about
_ENOUGH = 0.75  # a whole name scores 1
# What people call a file with this ending.
KINDS = {
    ending: frozenset(map(stem, words.split()))
    for endings, words in {
        "db sqlite sqlite3": "db database sqlite table",
        "gz xz bz2 zst": "gz gzipped compressed zipped rotated old",
        "tar tgz": "tar tarball archive backup",
        "zip": "zip archive",
        "sql": "sql dump",
        "mp4 mov mkv avi webm": "video movie",
        "jpg jpeg png gif webp": "image picture photo",
        "csv tsv psv": "csv tsv spreadsheet sheet table",
        "jsonl ndjson": "json",
        "yml yaml": "yaml yml config",
        "conf cfg ini toml env": "conf config configuration ini setting",
        "sh": "script shell",
        "py": "python script",
        "md": "markdown doc",
        "js": "javascript",
        "ts": "typescript",
        "txt": "text",
        "swp": "swap",
        "pem crt": "cert certificate",
        "key": "key private",
        "html htm": "html page",
    }.items()
    for ending in endings.split()
}
# One of these is enough to find a file, if there are very few of its kind.
_TELLING = words_of("db database sqlite gzipped tarball zip video csv tsv spreadsheet swap pdf certificate")
_OF_A_COLUMN = re.compile(r"(?i)\bthe \w+ column\b|^(?:sum|add up|average) ")  # then one column's name finds its table
_OF_A_WEB_LOG = words_of("requests hits")
# A name that is spelt out, an identifier, a quotation and the verb of an order describe no other file.
_NOT_NAMING = (
    r"""\S*(?:\.[A-Za-z]|\w_\w)\S*|(?<!\w)(["'`]).*?\1|^\W*(?:gzip|zip|tar|dump|backup|archive|export|create)\b"""
    r"|^\W*(?:commit|publish|push|apply|stage|make|install|update|change|compress|tarball|rotate|check|test)\b"
    r"|^\W*(?:add|remove|delete|drop|fix|move|copy|rename|find|search|count)\b|\buse\b|\bcurrent \w+|(?<!\S)/\S+"
)


class Link(NamedTuple):
    score: float = 0
    words: frozenset[str] = frozenset()  # of the request, that its name accounts for
    inside: frozenset[str] = frozenset()  # and those that were found in it


def spelt_paths(request: str, paths: Sequence[str]) -> list[str]:
    """Those whose name is in the request letter for letter, but for case."""
    tokens = {token.strip("\"'`“”‘’,:?!@/").rstrip(".").casefold() for token in request.split()}
    tokens |= {found[1].casefold() for found in re.findall(r"""(["'`])(.+?)\1""", request)}
    numbers = re.findall(r"\bthe v?(\d+[.-]\d+[.-]\d+) \w", request)  # "the 1.2.0 release"
    by_name: dict[str, list[str]] = {}
    for path in paths:
        name, whole = posixpath.basename(path.rstrip("/")).casefold(), path.rstrip("/").casefold()
        is_like_a_name = "_" in name.strip("_") or ("." in name and not path.endswith("/"))
        is_spelt = is_like_a_name and not tokens.isdisjoint({name, name.lstrip(".")})
        has_number = any(re.search(rf"(?<![\d.]){re.escape(number)}(?!\.?\d)", name) for number in numbers)
        if is_spelt or has_number or ("/" in whole and whole in tokens):
            by_name.setdefault(name, []).append(path)
    return [path for alike in by_name.values() for path in alike[:_MOST_ALIKE]]


def latest_in(request: str, folder: str, paths: Sequence[str]) -> str | None:
    """For "unpack the latest backup": the last of the folder's files, by the dates or versions in their names."""
    found = re.search(
        r"(?i)(?:^unpack|^extract|^unzip|^restore| in| of| from) the (?:(oldest)|latest|newest|last) ", request
    )
    numbered = [path for path in paths if re.fullmatch(rf"{re.escape(folder)}[^/]*\d[^/]*", path)]
    if not (found and numbered):
        return None
    return (min if found[1] else max)(numbered, key=lambda path: [int(it) for it in re.findall(r"\d{1,18}", path)])


def links_by_name(request: str, paths: Sequence[str]) -> dict[str, Link]:
    """The best first, down to the faintest."""
    wanted = words_of(re.sub(_NOT_NAMING, " ", request)) | (stems_of(request) & {"old", "index", "main"})
    telling = _TELLING | words_of(" ".join(re.findall(r"\b(?:the|my) (\w+)(?: file\b|\W*$)", request)))
    telling |= words_of(" ".join(re.findall(r"(?i)\b(?:private|tls|ssl) (key)", request)))
    links = {it: link for it in paths if is_own(it) and (link := _name_link(it, wanted, telling)).score > 0}
    return dict(sorted(links.items(), key=lambda it: -it[1].score))


def with_insides(links: Mapping[str, Link], request: str, shapes: Mapping[str, Shape]) -> dict[str, Link]:
    """Each gains by further words of the request that are tables, columns or values in it, or are in its text."""
    texts = {path: shape.lines for path, shape in shapes.items() if shape.kind in ("text", "log", "packed")}
    found: dict[str, dict[str, float]] = {path: {} for path in shapes}
    for word in searched_words(request, frozenset()):
        holders = [path for path, lines in texts.items() if lines_holding(word, lines)]
        for path in holders:  # a word that few files have says more, and one that is no English more still
            weight = 0.85 if not word.isalpha() or (len(holders) == 1 and len(word) > 4) else 0.3
            found[path][min(stems_of(word))] = weight * (0.5 if path.endswith((".md", ".rst", *_CODE)) else 1)
    return {**links} | {it: _with_inside(links.get(it, Link()), request, shapes[it], found[it]) for it in shapes}


def _with_inside(link: Link, request: str, shape: Shape, in_text: Mapping[str, float]) -> Link:
    wanted, weights = stems_of(request) - link.words, dict[str, float]()
    for name, table in {"": shape, **shape.tables}.items():
        columns = () if table.kind in ("tar", "zip") else table.columns
        weight = 0.8 if table.kind == "object" or _OF_A_COLUMN.search(request) else 0.55
        found = {
            word: weight for column in columns for word in column_words(column, wanted) if word not in ("nam", "id")
        }
        found |= {min(it.words & wanted): 0.5 for it in conditions_in(request, table, link.words, {}) if it.words}
        found |= dict.fromkeys(words_of(name.rpartition(".")[2]) & wanted, 1.0)
        weights = max(weights, found, key=lambda it: sum(it.values()))
    if shape.kind == "weblog":
        weights = dict.fromkeys((weights.keys() - {"path", "tim"}) | (wanted & _OF_A_WEB_LOG), 0.8)
    weights |= {word: weight for word, weight in in_text.items() if word in wanted}
    return Link(link.score + sum(sorted(weights.values())[-3:]), link.words, frozenset(weights))


def best_links(links: Mapping[str, Link]) -> dict[str, Link]:
    """The best first. Each further one is the best for some word that those before it have not taken."""
    alike: dict[Link, list[str]] = {}
    for path, link in sorted(links.items(), key=lambda it: -it[1].score):
        alike.setdefault(link, []).append(path)
    chosen, taken = dict[str, Link](), set[str]()
    for link, rivals in alike.items():
        is_inside = any(rivals[0].startswith(path) for path in chosen) and link.inside - taken
        if link.score >= _ENOUGH and len(rivals) <= _MOST_ALIKE and (link.words - taken or is_inside or not chosen):
            chosen |= dict.fromkeys(rivals, link)
            taken |= link.words | link.inside
    return chosen


def named_among(wanted: Set[str], names: Iterable[str]) -> list[str]:
    """The names that share a word with the request, those that share most first."""
    shares = {
        name: len(words & wanted) + len(words & wanted) / len(words) for name in names if (words := words_of(name))
    }
    return sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])


def said_as(own: Set[str], wanted: Set[str]) -> frozenset[str]:
    """The words of the request that stand for those of a name, as "september" does for sep and "cron" for crontab."""
    return frozenset(word for word in wanted for it in own if word == it or _begins(it, word) or _begins(word, it))


def _begins(short: str, long: str) -> bool:
    return (
        (len(short) > 3 or (len(short) == 3 and long in _SHORTENED))
        and len(long) > len(short) + 1
        and long.startswith(short)
    )


def _name_link(path: str, wanted: frozenset[str], telling: frozenset[str]) -> Link:
    folder, name = posixpath.split(path.rstrip("/"))
    title, *endings = [name] if path.endswith("/") else name.lstrip(".").split(".")
    own = frozenset(word for word in words_of(title) if word in wanted or not word.isdigit()) or stems_of(title)
    kinds = frozenset(map(stem, endings)).union(*(KINDS.get(ending.lower(), ()) for ending in endings))
    named, of_kind = said_as(own, wanted), (kinds - own) & wanted
    around = (words_of(folder) - own) & wanted
    if not any(not word.isdigit() for word in named):
        score = 0.8 if of_kind & telling else 0.2 * len(of_kind)
        return Link(score + 0.2 * bool(around) if of_kind else 0, of_kind | around)
    count = len(named & own) + 0.6 * len(named - own)
    score = (count + min(1, count / len(own))) / 2
    score *= 0.5 if named <= _TELLING or (2 * len(named) < len(own) + (" " in title) and not of_kind) else 1
    score += 0.8 * bool(of_kind) + 0.2 * bool(around) - 0.01 * (path.rstrip("/").count("/") + name.startswith("."))
    score -= 0.2 * (name.endswith(_CODE) and not of_kind)
    return Link(score + 0.02, named | of_kind | around)
