"""The terse notations in arguments, in plain words: `ps aux`, `chmod 640`, `kill -9`, `find -mtime +7`, `date +%F`.

What a reader does not recognise gets an empty meaning, since a guess would be worse than silence.
"""

import re
from collections.abc import Callable, Iterator

from aish.programs.arguments import Option
from aish.programs.invocation import Invocation
from aish.programs.manual import Page
from aish.programs.modes import mode_in_words, umask_in_words
from aish.programs.scripts import awk_rows, listed, sed_rows

Row = tuple[str, str]  # a piece of the command, and its meaning

_PS_LETTERS = {  # the page of ps explains these by its history
    "a": "other users' processes too",
    "x": "processes without a terminal too, such as services",
    "u": "show each one's user, CPU and memory",
    "w": "wider lines; twice, lines of any length",
    "e": "show each one's environment",
}
_SIGNALS = {  # only the numbers that POSIX fixes
    "0": "sends nothing, and only tests whether the process is there",
    "1 HUP": "sends HUP, a hang-up: most programs end, and many services read their settings again",
    "2 INT": "sends INT, as Ctrl-C does",
    "3 QUIT": "sends QUIT, which ends it with a core dump",
    "9 KILL": "sends KILL, which ends it at once, with no chance to clean up",
    "15 TERM": "sends TERM, which asks it to end",
    "STOP": "sends STOP, which pauses it",
    "CONT": "sends CONT, which lets a paused process go on",
    "USR1 USR2": "sends a signal whose meaning is up to the program",
}
_FILE_TYPES = {"f": "a regular file", "d": "a folder", "l": "a symbolic link", "p": "a named pipe", "s": "a socket"}
_FILE_TIMES = {"m": "modified", "a": "read", "c": "changed in content or status"}
_SIZE_UNITS = {"c": "bytes", "k": "KiB", "M": "MiB", "G": "GiB", "b": "blocks of 512 bytes", "": "blocks of 512 bytes"}
_FIND_OPERATORS = {"! -not": "negates the next test", "-o -or": "or else", "-a -and": "and"}
_SORT_LETTERS = {"n": "as numbers", "g": "as numbers", "h": "as sizes", "V": "as versions", "r": "in reverse"}
_SORT_LETTERS |= {"f": "in any case", "b": "without leading blanks", "M": "as months"}


def label_of(option: Option) -> str:
    return " ".join([option.name, *(word.source for word in option.values)]).strip()


def notation_rows(invocation: Invocation, page: Page) -> Iterator[Row]:
    """In the order of the command. A row that is labelled like an option improves on the manual's words for it."""
    yield from _READERS.get(invocation.program, lambda *_: ())(invocation, page)
    for verb, read in (("sed", sed_rows), ("awk", awk_rows)):
        for script in invocation.words_for(verb):
            yield from read(script.text)


def _values(invocation: Invocation, *names: str) -> Iterator[Row]:
    """The label and the value of each of these options."""
    return ((label_of(option), option.value.text) for option in invocation.given(*names) if option.value)


def _first_operand(invocation: Invocation) -> str:
    return "" if invocation.has("--reference") else "".join(word.text for word in invocation.operands[:1])


def _look_up(table: dict[str, str], word: str) -> str:
    return next((meaning for names, meaning in table.items() if word in names.split()), "")


def _ps(invocation: Invocation, page: Page) -> Iterator[Row]:
    letters = invocation.words[0].text if invocation.words else ""
    for letter in dict.fromkeys(letters if letters.isalpha() else ""):
        yield letter, _PS_LETTERS.get(letter) or page.headings.get(letter, "")
    for label, value in _values(invocation, "-o", "--sort"):
        if label.startswith("--sort"):
            keys = (
                f"{key.lstrip('+-')}, {'largest' if key[:1] == '-' else 'smallest'} first" for key in value.split(",")
            )
            yield label, "sorted by " + ", then by ".join(keys)
        else:
            yield label, "show these columns"
            for name in re.findall(r"(?:^|[, ])([%\w]+)", value):
                yield f"  {name}", page.meaning_of(rf"{name} +[%A-Z]+")


def _ar(invocation: Invocation, page: Page) -> Iterator[Row]:
    """Its page lists the letters without a dash."""
    yield "ar", ""
    yield from ((option.name, page.meaning_of(re.escape(option.name[1:]))) for option in invocation.options)


def _chmod(invocation: Invocation, _: Page) -> Iterator[Row]:
    mode = _first_operand(invocation)
    yield from ((clause, mode_in_words(clause)) for clause in mode.split(","))


def _mode_option(invocation: Invocation, _: Page) -> Iterator[Row]:
    for label, mode in _values(invocation, "-m", "--mode"):
        yield label, "; ".join(filter(None, map(mode_in_words, mode.split(","))))


def _umask(invocation: Invocation, _: Page) -> Iterator[Row]:
    yield (mask := _first_operand(invocation)), umask_in_words(mask)


def _chown(invocation: Invocation, _: Page) -> Iterator[Row]:
    owner, colon, group = (text := _first_operand(invocation)).partition(":")
    group = group or (f"{owner}'s own" if owner and colon else "")
    yield text, listed([f"the {role} becomes {name}" for role, name in (("owner", owner), ("group", group)) if name])


def _kill(invocation: Invocation, _: Page) -> Iterator[Row]:
    if invocation.has("-l", "-L"):
        return
    names = ("--signal",) if invocation.program == "pkill" else ("--signal", "-s")
    first = [(option.name, option.name[1:]) for option in invocation.options[:1]]
    for label, name in (*first, *_values(invocation, *names)):
        yield label, _look_up(_SIGNALS, name.upper().removeprefix("SIG"))


def _head_or_tail(invocation: Invocation, _: Page) -> Iterator[Row]:
    is_head = invocation.program == "head"
    counts = [(word.text, word.text[1:]) for word in invocation.words[:1] if re.fullmatch(r"-\d+", word.text)]
    for label, count in (*counts, *_values(invocation, "-n", "--lines")):
        if found := re.fullmatch(r"([+-]?)(\d+)", count):
            lines = "line" if found[2] == "1" else f"{found[2]} lines"
            if is_head:
                yield label, f"all but the last {lines}" if found[1] == "-" else f"the first {lines}"
            else:
                yield label, f"from line {found[2]} on" if found[1] == "+" else f"the last {lines}"


def _cut(invocation: Invocation, _: Page) -> Iterator[Row]:
    verb = "leave out" if invocation.has("--complement") else "keep"
    for noun, flag in (("field", "-f"), ("character", "-c"), ("byte", "-b")):
        for label, ranges in _values(invocation, flag):
            if re.fullmatch(r"[\d,-]+", ranges):
                parts = (re.sub(r"^-", "1-", part).split("-") for part in ranges.split(","))
                spans = [" to ".join(end or "the last" for end in ends) for ends in parts]
                yield label, f"{verb} {noun}{'' if ranges.isdecimal() else 's'} {listed(spans)}"


def _sort(invocation: Invocation, _: Page) -> Iterator[Row]:
    for label, key in _values(invocation, "-k"):
        if found := re.fullmatch(r"(\d+)[nghVrfbM]*(?:,(\d+)[nghVrfbM]*)?", key):
            start, end = found.groups()
            span = f"field {start}" if start == end else f"fields {start} to {end or 'the last'}"
            yield label, ", ".join([f"sort by {span}", *filter(None, map(_SORT_LETTERS.get, dict.fromkeys(key)))])


def _find(invocation: Invocation, _: Page) -> Iterator[Row]:
    yield "find", ""  # so that a first `!` comes before the tests
    for option in invocation.options:
        value = option.value.text if option.value else ""
        yield label_of(option), _look_up(_FIND_OPERATORS, option.name) or _find_test(option.name, value)


def _find_test(name: str, value: str) -> str:
    if name == "-type":
        return f"is {_FILE_TYPES[value]}" if value in _FILE_TYPES else ""
    if name == "-perm" and re.fullmatch(r"[-/]?[0-7]{1,4}", value):
        rights = mode_in_words(value.lstrip("-/"), only_granted=value[0] in "-/")
        return f"has {({'-': 'at least', '/': 'any of'}).get(value[0], 'exactly')} these rights: {rights}"
    if not (amount := re.fullmatch(r"([+-]?)(\d{1,9})([ckMGb]?)", value)):
        return ""
    sign, number = amount[1], int(amount[2])
    if name == "-size":  # the size is rounded up to whole units first
        size = {"+": f"over {number}", "-": f"at most {max(number - 1, 0)}", "": f"once rounded up, {number}"}[sign]
        return f"its size is {size} {_SIZE_UNITS[amount[3]]}"
    if age := re.fullmatch(r"-([mac])(time|min)", name):
        # find drops the fraction of a day, so +7 starts at 8 days.
        days = {"+": f"at least {number + 1}", "-": f"less than {number}", "": f"{number} to {number + 1}"}[sign]
        minutes = {"+": "more than", "-": "less than", "": "about"}[sign]
        ago = f"{days} days" if age[2] == "time" else f"{minutes} {number} minutes"
        return f"was {_FILE_TIMES[age[1]]} {ago.removesuffix('s') if ago.split()[-2] == '1' else ago} ago"
    return ""


def _date(invocation: Invocation, page: Page) -> Iterator[Row]:
    for format in (word.text for word in invocation.operands if word.text.startswith("+")):
        for field in dict.fromkeys(re.findall(r"%[-_0^#]?\d*:*[A-Za-z%]", format)):
            yield field, page.meaning_of(re.sub(r"[-_^#\d]", "", field))


def _dd(invocation: Invocation, page: Page) -> Iterator[Row]:
    for word in invocation.operands:
        name, _, values = word.text.partition("=")
        yield word.source, page.meaning_of(rf"{re.escape(name)}=\w+")
        if name in ("conv", "iflag", "oflag"):
            yield from ((f"  {value}", page.meaning_of(re.escape(value))) for value in values.split(","))


def _shell_options(invocation: Invocation, page: Page) -> Iterator[Row]:
    for flags, name in zip(invocation.words, invocation.words[1:], strict=False):
        if re.fullmatch(r"-[a-z]*o", flags.text):
            yield f"-o {name.source}", page.meaning_of(re.escape(name.text))


_READERS: dict[str, Callable[[Invocation, Page], Iterator[Row]]] = {
    name: reader
    for names, reader in {
        "ps": _ps,
        "ar": _ar,
        "chmod": _chmod,
        "mkdir install mkfifo": _mode_option,
        "umask": _umask,
        "chown": _chown,
        "kill pkill killall": _kill,
        "head tail": _head_or_tail,
        "cut": _cut,
        "sort": _sort,
        "find": _find,
        "date": _date,
        "dd": _dd,
        "set": _shell_options,
    }.items()
    for name in names.split()
}
