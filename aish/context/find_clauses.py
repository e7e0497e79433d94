"""The clauses of a request that pick out files, each as a test for `find`."""

import re
import shlex
from collections.abc import Iterator

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBER = rf"\d+|{'|'.join(_NUMBERS)}"
_MINUTES = {"min": 1, "hour": 60, "day": 1440, "week": 7 * 1440, "month": 30 * 1440, "year": 365 * 1440}
_SUFFIXES = "bak c cpp css csv go html java jpg js json log mp3 orig pdf php png py pyc sql swp tmp txt xml yaml zip"
_EXTENSIONS = {"text": "txt", "python": "py", "markdown": "md", "javascript": "js", "shell": "sh", "header": "h"}
_EXTENSIONS |= {suffix: suffix for suffix in _SUFFIXES.split()}
_QUOTED = r"""(?:"[^"]+"|'[^']+'|`[^`]+`)"""
_NAME = rf"(?P<name>{_QUOTED}|(?!PLACE|(?:in|under|and)\b)[\w.*+-]*[\w*])"
_NAME_CLAUSES = (
    (rf"\bnames? (?:contain|includ)\w* (?:the \w+ )?{_NAME}", "*{}*"),
    (rf"(?:\bcontain\w* )?(?:the \w+ )?{_NAME} in (?:the|their|its) (?:file ?)?names?", "*{}*"),
    (rf"\b(?:start|begin)\w* with (?:an? |the \w+ )?{_NAME}", "{}*"),
    (rf"\bend\w* (?:with|in) (?:an? |the \w+ )?{_NAME}", "*{}"),
    (rf"\b(?:named|called|with (?:the )?name) {_NAME}", "{}"),
    (r"""(?<![\w/*.-])["'`]?(?P<name>[\w.-]*\*[\w.*-]*)(?<!\.)["'`]?""", "{}"),
    (r"""(?<![\w/*.])["'`]?\.(?P<name>[a-z]\w{0,5})\b["'`]?(?: extension)?""", "*.{}"),
    (rf"\b(?:with|having) (?:the |an? )?extension {_NAME}", "*.{}"),
    (r"""(?<![\w/.-])(?<!\bin )(?<!than )["'`]?(?P<name>\w[\w-]*\.[a-z]{1,4})\b(?!/)["'`]?""", "{}"),
    (rf"\b(?:the|a) (?:file|directory|folder) (?P<name>{_QUOTED})", "{}"),
    (rf"\b(?:all|the|every|any) (?P<name>{_QUOTED}) (?=files|director|folder)", "{}"),
)
_EXCEPT = (
    r"\b(?:except(?: for)?|excluding|other than|but not|(?:do(?:es)? )?not(?= (?:named|called|end|start|begin)))\b"
)
_AGE = (
    r"\b(?:(?P<older>older than|more than|over|at least)|newer than|less than|within|(?<=the )last|past|this|for|in) "
    rf"(?:the )?(?:last |past )?(?:(?P<count>{NUMBER}|an?) )?"
    rf"(?P<unit>(?a:{'|'.join(_MINUTES)}))(?:ute)?s?\b(?: ago| old)?"
)
_SIZE = (
    r"\b(?:(?:ha(?:ve|ving)|with|of) (?:a )?size )?"
    r"(?:(?P<above>larger|bigger|greater|more|over|above|exceed\w*|at least)|smaller|less|under|below|at most)"
    r"(?: than)? (?P<count>\d+) ?(?:(?P<unit>[kmg])(?:i?b?|(?:ilo|ega|iga)bytes?)|b|bytes?)\b(?: in size)?"
)
_PLAIN = {
    r"\bincluding hidden \w+": "",
    r"\bhidden\b|\bdot ?files": "-name '.*'",
    r"\b(non-?|not |(ignor|exclud|skipp)\w+( \w+)? )empty\b(?! lines)": "! -empty",
    r"\b(empty|zero[- ](length|size|byte)d?)\b(?! lines)": "-empty",
    r"\b(not|non-?|aren'?t|isn'?t) ?executable": "! -perm -u+x",
    r"\bexecutable(?= files)|\bare executable": "-executable",
    r"\bread[- ]?only\b": "! -perm /222",
    r"\b(set-?uid|suid)\b": "-perm -4000",
    r"\bworld[- ]readable": "-perm -o+r",
    r"\bworld[- ]write?able": "-perm -o+w",
    r"\b(broken|dangling|dead)\b": "-xtype l",
    r"\b(modified|changed|edited) today": "-daystart -mtime 0",
    r"\b(owned by|belong\w* to) (me|the current user)\b": '-user "$USER"',
}


class Unread:
    """What is left of a request. `take` removes a clause once it has been understood."""

    def __init__(self, text: str) -> None:
        self.text = text

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(pattern, self.text, re.IGNORECASE):
            self.text = f"{self.text[: found.start()]} {self.text[found.end() :].lstrip()}"
        return found

    def take_all(self, pattern: str) -> Iterator[re.Match[str]]:
        return iter(lambda: self.take(pattern), None)


def count_of(text: str | None) -> int:
    if text and text.isdigit():
        return int(text)
    return _NUMBERS.index(text.lower()) + 1 if text and text.lower() in _NUMBERS else 1


def take_tests(unread: Unread) -> list[str]:
    by_status = [*_age_tests(unread), *_size_tests(unread), *_other_tests(unread)]
    return [*_name_tests(unread), *by_status]


def take_content(unread: Unread) -> str | None:
    """The text that the files must hold, quoted for the shell."""
    lead = r"(?<!not )(?<!n't )(?<!name )(?<!names )\b(?:contain|mention)\w* "
    kind = r"(?:(?:the )?(?:text|string|word|pattern) |(?=[\"'`]))"
    if re.search(_EXCEPT, unread.text) or re.search(r"in \w+ (file ?)?names?\b", unread.text):
        return None
    found = unread.take(lead + kind + _NAME)
    return _quoted(_name_in(found)) if found else None


def _name_in(found: re.Match[str]) -> str:
    return found["name"].strip("\"'`")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _name_tests(unread: Unread) -> Iterator[str]:
    is_loose = unread.take(r"case[- ]insensitiv\w+|(ignor\w+|regardless of|any) case")
    flag = "-iname" if is_loose else "-name"
    unwanted: list[str] = []
    kind = rf"(?:\*?\.\w+|\b(?:{'|'.join(_EXTENSIONS)}))\b"
    unread.text = re.sub(rf"(?i)({kind}),? (?:and|or) (?={kind})", r"\1, ", unread.text)  # either word means both kinds
    if exception := re.search(rf"{_EXCEPT}(?P<what>.*?)(?= (?:in|under|from) |$)", unread.text):
        inner = Unread(exception["what"])
        if unwanted := _take_patterns(inner):
            unread.text = unread.text.replace(exception[0], inner.text)
    wanted = [f"{flag} {_quoted(name)}" for name in _take_patterns(unread)]
    if wanted:
        yield f"\\( {' -o '.join(wanted)} \\)" if len(wanted) > 1 else wanted[0]
    yield from (f"! {flag} {_quoted(name)}" for name in unwanted)


def _take_patterns(unread: Unread) -> list[str]:
    patterns = [
        _name_in(found) if "*" in found["name"] else shape.format(_name_in(found))
        for clause, shape in _NAME_CLAUSES
        for found in unread.take_all(clause)
    ]
    if not patterns and unread.take(r"\blogs\b"):
        return ["*.log"]
    kinds = unread.take_all(rf"\b({'|'.join(_EXTENSIONS)})(?=(,| and| or)?( \w+)? (?:files?|scripts)\b)")
    endings = [f"*.{_EXTENSIONS[kind[1].lower()]}" for kind in kinds]
    if endings:
        unread.take(r"\bscripts\b")
    return list(dict.fromkeys([*patterns, *endings]))


def _age_tests(unread: Unread) -> Iterator[str]:
    if not (ages := list(unread.take_all(_AGE))):
        return
    event = unread.take(
        r"(?P<denied>\b(?:not|never) |\b\w+n't )?(?:been )?(?:last )?"
        r"\b(?:(?P<used>accessed|read|opened|used)|modified|changed|edited|touched|updated|created)\b"
    )
    stamp = "a" if event and event["used"] else "m"
    for age in ages:
        minutes = count_of(age["count"]) * _MINUTES[age["unit"].lower()]
        sign = "+" if age["older"] or (event and event["denied"]) else "-"
        days, odd = divmod(minutes, _MINUTES["day"])
        yield f"-{stamp}min {sign}{minutes}" if odd else f"-{stamp}time {sign}{days}"


def _size_tests(unread: Unread) -> Iterator[str]:
    for size in unread.take_all(_SIZE):
        count, unit = int(size["count"]), "ckmg".index((size["unit"] or "c").lower())
        if count == 1 and unit and not size["above"]:
            count, unit = 1024, unit - 1  # find rounds sizes up, so `-size -1M` takes only empty files
        yield f"-size {'+' if size['above'] else '-'}{count}{'ckMG'[unit]}"


def _other_tests(unread: Unread) -> Iterator[str]:
    yield from (test for clause, test in _PLAIN.items() if unread.take(clause) and test)
    if owner := unread.take(rf"(?<!not )\b(?:owned by|belong\w* to) (?:the )?(?:(?P<group>group) |user )?{_NAME}"):
        yield f"-{'group' if owner['group'] else 'user'} {shlex.quote(_name_in(owner))}"
    mode = r"(?<!not )\b(?:with|have|having) (?:(?:permissions?|mode) (?:of )?([0-7]{3,4})|([0-7]{3,4}) permissions?)"
    if found := unread.take(mode):
        yield f"-perm {found[1] or found[2]}"
