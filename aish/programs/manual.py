"""What a manual page says about a program: its purpose, its flags and its subcommands."""

import difflib
import re
import textwrap
from dataclasses import dataclass
from functools import cached_property, lru_cache

from aish.programs.rule_format import OptionSpec

_FLAG = re.compile(r"(?<![\w-])(--?(?:\[no-?\])?[\w#?@][\w.+-]*)(?<!\.)")
_HEADING = re.compile(r"( {1,12})(-\S.*?)(?: {2,}(?!--\w)(\S.*))?")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<=\S)\.(\s+(?=[A-Z(])|\s\s)")
_HANDED_ON = re.compile(r"\b(options|arguments)( \w+){0,7} (are|is) passed (directly |on )?to\b")
_WORD_HEADING = re.compile(
    r" {4,8}(?:[\w-]+?-(?=[\w-]+\(\d\)$))?(?P<names>[a-z][a-z\d-]*(?:(?:, | \| |\|)[a-z][a-z\d-]*)*)"
    r"(?:\(\d\)|(?: +- | {2,}| (?=[A-Z][a-z]+ [a-z]))(?P<beside>\S.*)|(?P<operands> .*))?"
)
_UNIVERSAL = ("--help", "--version")
_TAG_WIDTH = 7  # man sets a shorter heading on one line with its text
_MEANING_WIDTH = 160


@dataclass(frozen=True)
class Entry:
    heading: str  # such as "-n, --lines=NUM"
    meaning: str  # the first sentence under it

    @property
    def flags(self) -> list[str]:
        return _flags_in(self.heading)

    def takes_value(self, flag: str) -> bool:
        """Whether a value must follow. An optional one, in brackets, is never a word of its own."""
        forms = re.split(", | or |  ", self.heading)
        if "[=" in self.heading:  # in `-u, -U NUM, --unified[=NUM]`, only -U needs one
            forms = [form for form in forms if flag in _flags_in(form)]
        return any(re.match(r"-[\w-]+(=| +[^\s\[|-]| +\[[^]]*\]+\w| ?<)", form) for form in forms)

    def __str__(self) -> str:
        return f"{self.heading}: {self.meaning}"


class Page:
    def __init__(self, text: str) -> None:
        self.text = text

    def section(self, title: str) -> str:
        found = re.search(rf"^{title}\n(.*?)(?=^\S|\Z)", self.text, re.MULTILINE | re.DOTALL | re.IGNORECASE)
        return found[1] if found else ""

    @property
    def purpose(self) -> str:
        return re.split(r" [-–—]+ ", " ".join(self.section("NAME").split()), maxsplit=1)[-1].rstrip(".")

    @cached_property
    def synopsis(self) -> str:
        return " ".join(self.section("SYNOPSIS").split())

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The entry of each flag. The first paragraph that a flag heads is taken to define it."""
        entries: dict[str, Entry] = {}
        lines = self.text.splitlines()
        for number, line in enumerate(lines):
            if line.lstrip().startswith("-") and (entry := _entry_at(lines, number)):
                for flag in entry.flags:
                    entries.setdefault(flag, entry)
        return entries

    @cached_property
    def mentioned_flags(self) -> frozenset[str]:
        """The flags anywhere in the page. Many define a flag only in passing, or as `[-abc]` in the synopsis."""
        flags = set(_flags_in(self.text))
        flags |= {f"-{letter}" for group in re.findall(r"\[ ?-(\w+) ?\]", self.synopsis) for letter in group}
        return frozenset(flags)

    @cached_property
    def has_subcommands(self) -> bool:
        if re.match(r"\S+ (\[[^]]*\] )*\{[a-z]{2}[\w-]*( \w+)? \|", self.synopsis):
            return True
        first_operand = re.sub(r"\[(?:[^][]|\[[^]]*\])*\]", "", self.synopsis).split()[1:2]
        is_named_so = bool(re.fullmatch(r"[<{]?((sub)?command|object)[>}]?", "".join(first_operand), re.IGNORECASE))
        return is_named_so and bool(re.search(r"^ {0,3}\S.*COMMAND|^ {0,3}\S.*[Cc]ommands$", self.text, re.MULTILINE))

    @cached_property
    def takes_a_command(self) -> bool:
        """Looser than `has_subcommands`: the first operand may be one, as with `tmux` and `git stash`."""
        return bool(self.subcommands) or self.has_subcommands or "[command [flags]]" in self.synopsis

    @cached_property
    def headings(self) -> dict[str, str]:
        """The first sentence under each heading that starts with a plain word."""
        return _headings_in(self.text.partition("\nDESCRIPTION\n")[2])

    @cached_property
    def subcommands(self) -> dict[str, str]:
        """Those that the page lists, with their meanings. Plugins and aliases may add more."""
        titles = re.findall(r"^(?:[A-Z -]*COMMANDS?(?: S[A-Z]+)?|GROUPS|ACTIONS|OPERATIONS)\b.*$", self.text, re.M)
        listed = _headings_in("".join(self.section(re.escape(title)) for title in titles))
        if self.has_subcommands:
            return listed or _headings_in(self.section("DESCRIPTION"))
        name = "".join(self.section("NAME").split()[:1]).rpartition("-")[2]
        shown = re.findall(rf"\b{re.escape(name)} (?:\[[^]]*\] )*[(\[]? ?([a-z][a-z-]+)", self.synopsis)
        return listed if len(listed.keys() & shown) > 1 or f"{name} <command>" in self.synopsis else {}

    @cached_property
    def passes_arguments_on(self) -> bool:
        """Whether what follows an operand may belong to something else, as with `ssh host ls -l`."""
        return bool(re.search(r"(?<![\w-])((sub)?command|arg(ument)?s?|script|program)\b", self.synopsis, re.I))

    @cached_property
    def lists_its_flags(self) -> bool:
        """Whether the page lists every flag. It does not if they are handed on, as zgrep hands them to grep."""
        description, options = (" ".join(self.section(title).split()[:120]) for title in ("DESCRIPTION", "OPTIONS"))
        is_front_end = re.search(r"\b(same options|wrapper|front-?end (to|for))\b", description)
        return bool(self.entries) and not is_front_end and not _HANDED_ON.search(f"{description} {options}")

    @cached_property
    def _has_only_whole_words(self) -> bool:
        """Whether options are words after one dash, as with find, where `-name` is not four flags."""
        return sum(len(flag) > 3 and flag[1] != "-" for flag in self.entries) > len(self.entries) / 2

    def spec(self, name: str, attached: str) -> OptionSpec | None:
        """What value an option takes, if the page tells. `attached` is what follows it in the same word."""
        entry = self.entries.get(name)
        is_rest_a_value = bool(attached) and not (self._are_flags(attached) and self.knows(name))
        if entry is None:
            return OptionSpec((name,), is_optional=True) if is_rest_a_value and name[1:].isalpha() else None
        may_take_value = bool(re.search(r"-\w ?\[|\[=", entry.heading)) or "=" in attached
        return OptionSpec(tuple(entry.flags), int(entry.takes_value(name)), is_rest_a_value and may_take_value)

    def whole_option(self, text: str) -> str | None:
        """The full name of the one option that this word is, or None if it is a cluster of letters."""
        name = re.split("[=:]", text)[0]
        if text.startswith(f"{name}=") and f"-{name}" in self.mentioned_flags:
            return f"-{name}"  # many programs take a long option after one dash too
        if name.startswith("--"):
            longer = [flag for flag in self.entries if flag.startswith(name)]
            return longer[0] if len(longer) == 1 and not self.knows(name) else name
        if len(name) <= 2 or (name not in self.entries and self._are_flags(name[1:])):
            return None
        return name if self.knows(name) or self._has_only_whole_words else None

    def knows(self, flag: str) -> bool:
        if flag in _UNIVERSAL or {flag, re.sub("^--no-", "--", flag)} & self.mentioned_flags:
            return True
        # A page may stand for a family with capitals, as in -newerXY and --LTYPE-line-format.
        families = (re.sub(r"[A-Z]{2,}", r"\\w+", re.escape(each)) for each in self.entries if not each.isupper())
        return any(re.fullmatch(family, flag) for family in families)

    def _are_flags(self, letters: str) -> bool:
        return all(f"-{letter}" in self.entries for letter in letters) and not self._has_only_whole_words

    def mentions(self, word: str) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(word)}(?![\w-])", self.text))

    def subcommands_like(self, word: str) -> tuple[str, ...]:
        known = self.subcommands or self.headings
        return tuple(f"{name}: {known[name]}" for name in difflib.get_close_matches(word, known, n=3, cutoff=0.5))

    def meaning_of(self, heading: str) -> str:
        """The first sentence beside or under the first heading that this regular expression matches."""
        lines = self.text.splitlines()
        for number, line in enumerate(lines):
            found = re.fullmatch(rf" +{heading}(?: {{2,}}(\S.*)|(?<=^.{{13}}) (\S.*))?", line)
            if found and (text := _text_of(lines, number, found[1] or found[2] or "")):
                return _first_sentence(text)
        return ""

    def builtin(self, name: str) -> "Page | None":
        """Of bash's page: the part on one builtin, set out as a page of its own."""
        builtins = self.section("SHELL BUILTIN COMMANDS")
        margin = _indent(builtins.lstrip("\n"))  # 7, or with a newer groff 5
        builtins = re.sub(rf"(?m)^ {{{margin}}}", "", builtins)
        # Further headings may follow: other forms, other names such as typeset, and the rest of a long line.
        heading = rf"^{re.escape(name)}(?: +([A-Z][a-z]+ .*)|(?: .*)?(?:\n\S.*)*)\n"
        if not (parts := re.findall(rf"{heading}((?: .*\n|\n)+)", builtins, re.MULTILINE)):
            return None
        beside, options = parts[-1]  # a line of the preface may start with the name too
        purpose = _first_sentence(f"{beside} " + re.split(r"\n\n|(?<=[.:])\n", options)[0])
        return Page(f"NAME\n {name} - built into bash: {purpose}\nOPTIONS\n{options}")


@lru_cache(maxsize=32)
def read_page(text: str) -> Page:
    return Page(text)


def _flags_in(text: str) -> list[str]:
    """The flags in a text. `--[no-]color` stands for two."""
    forms = (re.sub(r"\[(no-?)\]", form, flag) for flag in set(_FLAG.findall(text)) for form in ("", r"\1"))
    return sorted(set(forms))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _entry_at(lines: list[str], number: int) -> Entry | None:
    line = lines[number].rstrip()
    if not (found := _HEADING.fullmatch(line)):
        return None
    indent, heading, beside = found.groups(default="")
    body = len(indent) + _TAG_WIDTH
    is_prose = len(heading.split()) > 2 * heading.count(", ") + 4
    # A heading that just fits has a single space after it, so only the words can tell its text from a value's name.
    could_fit = line[body - 1 : body] == " " and re.fullmatch(r"-\S+( \w)?|-\w, -\w", line[:body].strip())
    has_words = len(re.findall(r"\b[A-Za-z][a-z]+\b", line[body:])) > 2 and "--" not in heading
    if could_fit and (is_prose or has_words):
        heading, beside, is_prose = line[:body].strip(), line[body:], False
    before = lines[number - 1] if number else ""
    is_mid_paragraph = _indent(before) == len(indent) and not re.search(r"^ *-|[.:]$", before)
    text = _text_of(lines, number, beside)
    return Entry(heading, _first_sentence(text)) if text and not is_prose and not is_mid_paragraph else None


def _headings_in(text: str) -> dict[str, str]:
    headings: dict[str, str] = {}
    lines = text.splitlines()
    for number, line in enumerate(lines):
        before = lines[number - 1] if number else ""
        if (found := _WORD_HEADING.fullmatch(line.rstrip())) and _indent(before) != _indent(line):
            meaning = _first_sentence(_text_of(lines, number, found["beside"] or "").removeprefix("- "))
            others = re.findall(r"(?<=[]A-Z.>]), ([a-z][\w-]+)", found["operands"] or "")  # `lock [ID], unlock [ID]`
            for name in [*re.findall(r"[\w-]+", found["names"]), *others] if meaning else ():
                headings.setdefault(name, meaning)
    return headings


def _text_of(lines: list[str], number: int, beside: str) -> str:
    """The indented paragraph that starts beside a heading, or under it and any other headings that share it."""
    indent = _indent(lines[number])
    under = [beside] if beside else []
    for line in lines[number + 1 : number + 8]:
        if line.strip() and _indent(line) > indent:
            under.append(line)
        elif under or (line.split()[:1] not in ([], lines[number].split()[:1]) and line.lstrip()[0] not in "-["):
            break
    return " ".join(under).strip()


def _first_sentence(text: str) -> str:
    sentence = re.sub(r"(?<=\S)[.:]$", "", _SENTENCE_END.split(text.strip(), maxsplit=1)[0])
    return textwrap.shorten(sentence, _MEANING_WIDTH, placeholder=" …")
