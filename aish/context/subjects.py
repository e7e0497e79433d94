"""The real things that a request is about, each with a line that tells the model of it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from aish.context import project
from aish.context.file_things import file_things, folder_things, listed
from aish.context.links import Link, best_links, latest_in, links_by_name, named_among, spelt_paths, with_insides
from aish.context.mentions import mentions_in
from aish.context.recipes import Thing
from aish.context.shapes import BYTES_READ, Shape, shape_of
from aish.context.stated import stated_in
from aish.context.wording import FILLER, Slot, stems_of, words_of
from aish.ports import Facts, Host

_MOST_PATHS = 3
_MOST_OPENED, _MOST_OPENED_FAR_AWAY = 60, 10  # files that are looked into, to find the one that is meant
_BYTES_SCOUTED = 16 * 1024  # of each
_DATA = re.compile(r"\.(csv|[tp]sv|jsonl?|ndjson|db|sqlite3?|log|ya?ml|toml|ini|conf|cfg|service)$|(^|/)[^.]+$")
_UNREAD = re.compile(r"(?i)lock|\.(png|jpe?g|gif|pdf|mp[34]|wav|mov|pyc|o|so|zip|t?gz|bz2|xz|iso|bin)$")
_PLURAL = re.compile(r"(?i)\b(all|every|each|files)\b")
_PRIVATE = re.compile(r"(?i)(^|/)\.(?!github/)|env|key|secret|credential|passw|token|shadow|\.pem$|(^|/)id_")


@dataclass
class Subjects:
    stated: dict[str, Slot]
    project: list[str]  # all its paths
    notes: list[str] = field(default_factory=list)
    things: list[Thing] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # those of folders end in a slash
    spelt: list[str] = field(default_factory=list)  # those that the request has letter for letter
    is_named: bool = False  # False if the paths were found only by what is in them


async def subjects_of(request: str, last_command: str, host: Host, facts: Facts) -> Subjects:
    """`last_command` is the one that the request goes on from, if any."""
    # The root is no project. Among all the names of a system, some would fit any request.
    finder = _Finder(request, host, facts, [] if facts.cwd == "/" else await project.list_project(host, facts.cwd))
    await finder.find_git()
    await finder.find_tasks()
    await finder.find_files(last_command)
    return finder.found


class _Finder:
    def __init__(self, request: str, host: Host, facts: Facts, paths: list[str]) -> None:
        self._request, self._host, self._cwd, self._paths = request, host, facts.cwd, paths
        self._home = facts.variables.get("HOME", "~")
        self._wanted, self._taken, self._has_git = words_of(request), frozenset[str](), False
        self._shapes: dict[str, Shape] = {}
        self._tag: dict[str, Slot] = {}
        self.found = Subjects(stated_in(request), paths)

    async def find_git(self) -> None:
        host, cwd, wanted, found = self._host, self._cwd, self._wanted, self.found
        if not await project.git_folder(host, cwd):
            return
        self._has_git = True
        self._paths.append(".git/")
        slots = _commit_slots(found.stated) | {"remote": _remote(self._request, await project.remotes(host, cwd))}
        found.things.append(Thing("git", slots))
        local = await project.branches(host, cwd)
        remote = [name.partition("/")[2] for name in await project.branches(host, cwd, "remotes")]
        names, said = list(dict.fromkeys(local + remote)), stems_of(self._request)
        is_about_git = bool(wanted & words_of("branch merge rebase switch checkout cherry commit push diff"))
        is_about_git |= bool(re.search(r"\bback (on|to) \S+$", self._request))
        named = [it for it in names if it in self._request.split() and (is_about_git or "/" in it)]
        loose = words_of(re.sub(r"""(["']).*?\1|\S*\w[./]\w\S*""", "", self._request)) if is_about_git else frozenset()
        named += [name for name in named_among(loose, names) if name not in named]
        # In "rename a to feature/b", the first is the branch.
        current = await project.current_branch(host, cwd)
        spelt = set(named) & set(self._request.split())
        lesser = {it for it in named for other in named if words_of(it) & loose < words_of(other) & loose} - spelt
        named = [name for name in named if name not in lesser]
        named.sort(key=lambda name: (name == current, self._position(name), name not in spelt))
        # A recipe goes from one other branch to the current one.
        is_unsure = any(it != current or self._position(it) < self._position(named[0]) for it in named[1:])
        is_unsure |= any(name != current for name in named if re.search(rf"\binto {re.escape(name)}$", self._request))
        if named or wanted & words_of("branches"):
            found.notes.append(f"Branches: {listed(list(dict.fromkeys(named + names)))}")
        for name in named[:1]:
            words = said & stems_of(f"{' '.join(named)} branch")
            found.things.append(Thing("branch", slots | {"branch": Slot(name, is_guess=is_unsure)}, words))
            self._taken |= wanted & words_of(name)
        tags = [tag for tag in await project.branches(host, cwd, "tags") if _has_tag(self._request, tag)]
        for tag in tags[:1]:
            later = {"second": Slot(tags[1], stems_of(tags[1]))} if tags[1:] else {}
            self._tag = {"tag": Slot(tag, stems_of(f"{tag} {tag[1:]} tag"))}
            found.things.append(Thing("tag", slots | later | self._tag, self._tag["tag"].words))
        if wanted & words_of("commit revert cherry"):
            commits = await project.commits(host, cwd)
            for subject in named_among(wanted - FILLER - words_of("commit revert"), commits)[:1]:
                found.notes.append(f"Commit {commits[subject]}: {subject[:60]}")
                found.things.append(Thing("commit", {"hash": Slot(commits[subject])}, words_of(subject) & wanted))
        if wanted & words_of("stash unstash") and (messages := await project.stashes(host, cwd)):
            number = messages.index(next(iter(named_among(wanted, messages)), messages[0]))
            found.notes += [f"stash@{{{n}}}: {message[:60]}" for n, message in enumerate(messages[:4])]
            words = words_of(messages[number]) & wanted
            if index := re.search(r"stash(?:@\{| )(\d+)", self._request):
                number, words = int(index[1]), stems_of(index[1])
            found.things.append(Thing("stash", {"stash": Slot(f"stash@{{{number}}}")}, words))
            self._taken |= words

    async def find_tasks(self) -> None:
        host, cwd, wanted, request = self._host, self._cwd, self._wanted, self._request
        for kind, title, reader in (
            ("make", "Make targets", project.make_targets),
            ("npm", "npm scripts in package.json", project.npm_scripts),
        ):
            names = await reader(host, cwd)
            named = [name for name in named_among(wanted, names) if words_of(name) <= wanted]
            is_order = bool(named) and (
                self._position(named[0]) == 0
                or bool(re.search(rf"(?i)^(run|(get )?(make|npm) )|(with|using) {kind}$", request))
            )
            if names and (is_order or wanted & words_of("makefile target" if kind == "make" else "npm")):
                self.found.notes.append(f"{title}: {listed(list(dict.fromkeys(named + names)))}")
                self.found.things.append(
                    Thing(kind, {"target": Slot(named[0], stems_of(named[0]))} if is_order else {})
                )
        if wanted & words_of("venv virtualenv pip pytest activate"):
            for folder in (path for path in self._paths if path.count("/") == 1 and path.endswith("/")):
                if await host.file_kind(os.path.join(cwd, folder, "pyvenv.cfg")):
                    self.found.notes.append(f"The Python environment is {folder}bin/python")
                    self.found.things.append(Thing("venv", {"folder": Slot(folder[:-1])}))

    async def find_files(self, last_command: str) -> None:
        found, request = self.found, self._request
        links = await self._links()
        if (text := found.stated.get("text")) and text.text.rstrip("/") in [it.rstrip("/") for it in found.spelt]:
            unquoted = re.sub(rf"""["'“]({re.escape(text.text)})["'”]""", r"\1", request)  # it is no text to look for
            found.stated = stated_in(unquoted)
        for path in await self._existing(last_command, is_command=True):
            links.setdefault(path, Link())
        links = dict(sorted(list(links.items())[:_MOST_PATHS], key=lambda it: self._position(" ".join(it[1].words))))
        found.paths = list(links)
        self._find_destination(links)
        sources = {path: link for path, link in links.items() if path[:-1] != found.stated.get("into", Slot("")).text}
        files = [path for path in sources if not path.endswith("/")]
        for path in files:
            others = [other for other in files if other != path]
            second = {"second": Slot(others[0], links[others[0]].words)} if others else {}
            shape, is_private = await self._shape(path), bool(_PRIVATE.search(path))
            for name, separator in (("csv", ","), ("tsv", "\t")):
                twin = f"{os.path.splitext(path)[0]}.{name}"
                is_safe = shape.kind == "table" and separator not in "".join(shape.lines)
                if is_safe and not await self._host.file_kind(self._full(twin)):
                    second[f"as{name}"] = Slot(twin)
            notes, things = file_things(request, path, shape, links[path].words, found.stated, is_private=is_private)
            if self._has_git and not path.startswith(("/", "~")):
                things.append(Thing("tracked", _commit_slots(found.stated) | self._tag, links[path].words))
            is_unsure = any(links[other] == links[path] for other in others)
            is_unnamed = bool(links[path].inside) and not links[path].words
            is_unsure |= is_unnamed and (shape.kind == "text" or "files" in request.split())  # "zero byte files"
            own = Slot(path, is_guess=is_unsure)
            found.notes += notes
            slots = [{**second, **thing.slots} for thing in things]
            found.things += [
                thing._replace(slots=known | dict.fromkeys({"file"} | (known.keys() & {"sole"}), own))
                for thing, known in zip(things, slots, strict=True)
            ]
        folders = {path: link.words for path, link in sources.items() if path.endswith("/")}
        spelt = [] if _PLURAL.search(request) else [links[path].words for path in files if path in found.spelt]
        texts = {folder: await self._lines_in(folder) for folder in folders}
        notes, things = folder_things(request, folders, texts, self._paths, found.stated, frozenset().union(*spelt))
        found.notes += notes * (not files or not all(files[0].startswith(folder) for folder in folders))
        found.things += [*things, Thing("here", self._held())]

    async def _lines_in(self, folder: str) -> list[str]:
        """From the starts of its first few files."""
        files = [path for path in self._paths if path.startswith(folder) and _is_scouted(path)][:_MOST_OPENED_FAR_AWAY]
        shapes = [self._shapes.get(path) or await self._shape(path, _BYTES_SCOUTED) for path in files]
        return [line for shape in shapes for line in shape.lines[:200]]

    def _held(self) -> dict[str, Slot]:
        """`held` is the word to be replaced, if a file that was looked into has it."""
        old = self.found.stated.get("old")
        is_held = old and any(old.text in line for shape in self._shapes.values() for line in shape.lines)
        return {"held": old} if old and is_held and not self.found.is_named else {}

    async def _links(self) -> dict[str, Link]:
        skip = self.found.stated.get("skip")
        is_a_folder = skip and any(
            it.endswith("/") and words_of(it.split("/")[-2]) == words_of(skip.text) for it in self._paths
        )
        taken = self._taken | (words_of(skip.text) if skip and is_a_folder else frozenset())
        request = " ".join(word for word in self._request.split() if not words_of(word) & taken)
        if (into := self.found.stated.get("into")) and "/" in into.text.strip("/"):
            request = request.removesuffix(f" {into.text}") if into.text not in self._paths else request
        spelt = await self._existing(request)
        whole = [name for name in spelt if "/" in name]
        spelt += [it for it in spelt_paths(request, self._paths) if not it.endswith(tuple(whole)) and it not in spelt]
        if spelt[1:] and not _PLURAL.search(request):
            spelt = [path for path in spelt if os.path.basename(path) not in set(spelt) - {path}]
        links = {path: Link(1, stems_of(path) & stems_of(self._request)) for path in spelt}
        self.found.spelt = spelt
        if links and any(mention.text.startswith(("/", "~")) for mention in mentions_in(request)):
            return links  # someone who gives whole paths names nothing loosely
        loose = {path: link for path, link in links_by_name(request, self._paths).items() if path not in links}
        if all(path.endswith("/") for path in links):
            others = [path for path in self._paths if _is_scouted(path)]
            files = [*list(loose)[:12], *sorted(others, key=lambda path: not _DATA.search(path))]
            files = [path for path in dict.fromkeys(files) if not path.endswith("/")]
            opened = files[: _MOST_OPENED_FAR_AWAY if self._host.name else _MOST_OPENED]
            loose = with_insides(loose, request, {path: await self._shape(path, _BYTES_SCOUTED) for path in opened})
        chosen = best_links(loose)
        for folder, link in list(chosen.items())[:1]:
            if folder.endswith("/") and (latest := latest_in(request, folder, self._paths)):
                chosen = {latest: link._replace(words=link.words | stems_of("latest newest last oldest"))}
        self.found.is_named = bool(links) or any(link.words for link in chosen.values())
        return links | chosen

    def _find_destination(self, links: dict[str, Link]) -> None:
        """Sets the slots `new`, a file to be made, and `into`, a folder, which may be a real one."""
        stated = self.found.stated
        for mention in mentions_in(self._request):
            is_there = any(f"/{it}".lower().endswith(f"/{mention.text}".lower()) for it in (*self._paths, *links))
            before, slot = self._request[: mention.start], Slot(mention.text, stems_of(mention.text))
            is_hidden_file = mention.kind == "extension" and re.match(r"(?i)(copy|cp|save)\b.* to $", before)  # .env
            if (mention.kind == "file" or is_hidden_file) and not is_there:
                stated["new" if re.search(r"\b(to|into|as|in|called|named) $", before) else "fresh"] = slot
        if into := stated.get("into"):
            real = [path[:-1] for path in (*links, *self._paths) if f"/{path}".endswith(f"/{into.text.strip('/')}/")]
            stated["into"] = into._replace(text=real[0] if real else into.text.rstrip("/") or "/")
            stated["mkdir"] = Slot(
                "" if real or not re.fullmatch(r"[\w./-]+", into.text) else f"mkdir -p {into.text} && "
            )
            if into.text in (*self._paths, stated.get("new", Slot("")).text) and not into.text.endswith("/"):
                del stated["into"]
        if skip := stated.get("skip"):  # "the pycache" is __pycache__
            names = [os.path.basename(path.rstrip("/")) for path in self._paths]
            alike = [name for name in names if stems_of(name) == stems_of(skip.text)]
            stated["skip"] = skip._replace(text=alike[0] if alike and skip.text not in alike else skip.text)

    async def _existing(self, text: str, *, is_command: bool = False) -> list[str]:
        """The paths in the text that exist as they are written, also outside the project."""
        names = [mention.text for mention in mentions_in(text) if mention.kind in ("file", "folder", "text")]
        names += re.findall(r"\b(?:the |entire )([\w.-]+) (?:directory|folder)\b", text) * (not self._paths)
        names += [word for word in text.split()[1:] if is_command and {word, f"{word}/"} & set(self._paths)]
        kinds = {
            re.sub(r"^\./(?=.)", "", name.rstrip("/")): await self._host.file_kind(self._full(name))
            for name in names[:8]
        }
        return [name + "/" * (kind == "folder") for name, kind in kinds.items() if name and kind in ("file", "folder")]

    async def _shape(self, path: str, limit: int = BYTES_READ) -> Shape:
        self._shapes[path] = Shape("binary")
        with suppress(OSError):
            if await self._host.file_kind(full := self._full(path)) == "file":
                is_database = path.endswith((".db", ".sqlite", ".sqlite3"))  # its rows lie far apart
                self._shapes[path] = shape_of(
                    path, await self._host.read_file(full, BYTES_READ if is_database else limit)
                )
        return self._shapes[path]

    def _position(self, name: str) -> int:
        words = self._request.split()
        own = words_of(name) | set(name.split())
        return next((index for index, word in enumerate(words) if (words_of(word) | {word}) & own), len(words))

    def _full(self, path: str) -> str:
        return os.path.join(self._cwd, re.sub(r"^~(?=/)", lambda _: self._home, path))


def _commit_slots(stated: dict[str, Slot]) -> dict[str, Slot]:
    """`commits` are the options with which `git log` picks those that the request means."""
    options = {"who": "-i --author={}", "span": "{}"}
    used: Sequence[str] = [name for name in options if name in stated]
    text = "".join(f" {options[name].format(stated[name].text)}" for name in used)
    slot = Slot(text, frozenset().union(*(stated[name].words for name in used)))
    return {"commits": slot} | ({"chosen": slot} if used else {})


def _is_scouted(path: str) -> bool:
    return not (path.endswith("/") or _PRIVATE.search(path) or _UNREAD.search(path))


def _remote(request: str, remotes: Sequence[str]) -> Slot:
    named = [name for name in remotes if name in request.split()]
    name = next(iter(named), "origin" if "origin" in remotes or not remotes else remotes[0])
    return Slot(name, stems_of(" ".join(named[:1])), is_guess=not named and name != "origin" and len(remotes) > 1)


def _has_tag(request: str, tag: str) -> bool:
    return bool(re.search(rf"(?<![\w.-])v?{re.escape(tag.removeprefix('v'))}(?![\w-]|\.\w)", request))
