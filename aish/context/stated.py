"""The values that a request states: a count, a limit, a new name, a span of time. It is pure.

Each value is safe as it stands in a recipe, or is one of those that recipes.py quotes.
"""

import calendar
import re
from collections.abc import Iterator

from aish.context.find_clauses import NUMBER, count_of
from aish.context.mentions import mentions_in
from aish.context.wording import FILLER, Slot, stems_of

_WORD = r"""["'`]?(\.?\w[\w./@:+=-]*(?<![.:]))["'`]?"""
_THE = r"(?:(?:the|a|an|my|our|any|all|anything|everything|ones|those|lines|stuff|new|in|from|under) )*"
_KIND = r"(?: (?:folders?|director(?:y|ies)|dirs?|files?|ones|lines|branch|stuff))?"
_FOLDER = r"(?:sub)?(?:folder|directory|dir)"
_SIGNS = {
    ">=": "at least",
    "<=": "at most|no more than",
    ">": "over|above|>|(?:more|greater|higher|larger|bigger|longer|slower|older) than",
    "<": "under|below|<|(?:less|fewer|lower|smaller|shorter|faster|younger|cheaper) than",
}
_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_MONTH = rf"\b({'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)})\b"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
# "The biggest file" and "which ip made the most requests" ask for one.
_ONLY_ONE = (
    r"(?i)\b(?:biggest|largest|smallest|busiest|most (?:\w+ed|common|popular|frequent)) "
    r"(?!first)(?:\w*[^s\W] )*?\w*[^s\W]"
    r"(?: (?:in|of|by|under)\b|\W*$)|^wh(?:ich|at) (?:\w*[^s\W] )(?:\w+ ){1,3}(?:the )?most\b"
    r"|\b(?:last|latest|first) (?:commit|line|row|entry)\b"
)
_UNIT = r"(hour|day|week|month|year)s?"
# The first group of each is the value, and the whole match is what it accounts for.
_PLAIN = {
    "count": [rf"(?<![\w.:/-])(?!one)({NUMBER})(?![\w.:%/-]| {_UNIT}\b)"],
    "mode": [r"\b([0-7]{3})\b(?! (?:more|new|\w+s of)\b)"],
    "version": [r"(?<![\w.-])(v?\d+\.\d+[\w.-]*(?<!\.))"],
    "text": [
        r"""(?<!\w)["'“]([\w#/][\w .,:!?=/@#+()-]*)["'”](?!\w)""",
        r"\b(?:line )?(?:saying|that says) (\w[\w .,!-]*)$",
    ],
    "who": [
        r"\b(?:by|did|has|author) (?!(?:the|a|me|i|we|you|it|this|that|each|author|date)\b)([^\W\d]+)\b(?![._/]\w)",
        r"\b(?!(?:what|who|it|that|there|today|yesterday|week|month)')([^\W\d]+)['’]s\b",
    ],
    "skip": [
        r"\b(?:without|except(?: for)?|skip(?:ping)?|exclud(?:e|ing)|ignor(?:e|ing)(?!.* git$)|"
        r"leav(?:e|ing) out|minus|hide|"
        rf"filter out|not counting|other than|but keep|(?:but )?not) {_THE}{_WORD}{_KIND}"
    ],
    "term": [
        r"\b(TODO|FIXME|XXX|HACK)s?\b",
        rf"\b(?:mention(?:s|ing)?|contain(?:s|ing)?|matching|(?:search|grep|look)(?: \w+)? for|references? to|"
        rf"occurrences of|uses of|imports?|calls?) {_THE}(?:word |string |text )?{_WORD}",
        r"(?<!\S)(\w+\.\w+|print|debugger)(?= (?:lines|calls|statements)\b)",
        r"(?<!\S)(\w+_\w+|(?-i:[a-z]+[A-Z]\w+)|\w+=\w+)(?![\w./])",
        rf"\bwhere(?:'s| is| are| do we (?:still )?\w+) {_THE}{_WORD}(?: (?:set|used|defined|called)|\W*$)",
    ],
    "added": [r"""^(?:add|append|put) ["'`]?([\w.*][\w./@:+=*-]*)["'`]?(?= (?:to|in|into|on) )"""],
    "suffix": [r"\bto \*?(\.\w+)\b"],
    "called": [
        rf"\b(?:called|named|call it|name it) {_WORD}",
        r"\bbranch (\S+[/-]\w[\w-]*)",
        rf"^(?:make|create) an? (?:new )?{_WORD}(?= {_FOLDER}$)",
    ],
    "into": [
        rf"\b(?:into|to|in|under) {_THE}{_FOLDER} (?:called |named )?{_WORD}",
        rf"\b(?:into|to|in|under) {_THE}{_WORD} {_FOLDER}\b",
        rf"\b(?:into|to) {_THE}{_WORD}/?(?=$|,)",
        r"""\b(?:into|to) ["'`]?(~?/[\w./-]*[\w/])["'`]?\.?$""",
    ],
    "to": [
        r"\b(?:to|make it) (-?\d+)$",
        rf"\b(?:to|as|into|should be|with) {_WORD}(?=$|,| in | every| across| through| for | on | and )",
    ],
    "old": [
        rf"\bfrom {_WORD}(?= to )",
        rf"\b(?:replace|rename|change|swap|switch|correct|fix) {_THE}(?:\w+ )??{_WORD}(?= (?:to|with|for) )",
        rf"{_WORD}(?=,? (?:it )?should be )",
    ],
}


def stated_in(request: str) -> dict[str, Slot]:
    slots = {}
    for name, patterns in _PLAIN.items():
        found = next(filter(None, (re.search(pattern, request, re.IGNORECASE) for pattern in patterns)), None)
        if found and (name == "text" or not stems_of(found[1]) <= FILLER - {"out"}):
            if name == "into" and re.search(rf"(?i)\b(same|current|parent|other) {_FOLDER}", found[0]):
                continue  # that is not its name
            said = found[1] if name in ("old", "who") else found[0].replace("not counting", "except")
            slots[name] = Slot(str(count_of(found[1])) if name == "count" else found[1], stems_of(said))
    for sign, words in _SIGNS.items():
        if found := re.search(rf"(?i)(?<!no )(?<!not )\b(?:{words}) (?:an?|one) (?:second|minute|hour)\b", request):
            slots.setdefault("than", Slot(f"{sign} 1", stems_of(found[0])))
        unit = r"(?:%|(?:ms|s|seconds?|minutes?|hours?|gb|mb|kb|years|percent|dollars|euros?)\b)?"
        if found := re.search(rf"(?i)(?<!no )(?<!not )(?<!\w)(?:{words}) ?[$€£]?(-?\d+(?:\.\d+)?) ?{unit}", request):
            slots.setdefault("than", Slot(f"{sign} {found[1]}", stems_of(found[0])))
    if found := re.search(r"(?i)\bbetween (\d+(?:\.\d+)?) and (\d+(?:\.\d+)?)(?![\w:-])", request):
        slots["than"] = Slot(f">= {found[1]},<= {found[2]}", stems_of(found[0]))
    if found := re.search(r"(?i)\b(?:(enable|(?:turn|switch)\b.*\bon)|disable|(?:turn|switch)\b.*\boff)\b", request):
        slots["switch"] = Slot("true" if found[1] else "false", stems_of("turn switch on off enable disable"))
    if found := re.search(r"(?i)\blines? (\d+)(?:(?: to | through |-)(\d+))?\b", request):
        slots["lines"] = Slot(",".join(filter(None, found.groups())), stems_of(found[0]))
    if found := re.search(rf"(?i)\b({'|'.join(_ORDINALS)}) (?:column|field)\b", request):
        slots["nth"] = Slot(str(_ORDINALS.index(found[1].lower()) + 1), stems_of(found[0]))
    if "count" not in slots and re.search(_ONLY_ONE, request):
        slots["count"] = Slot("1")
    if "text" in slots:
        slots["term"] = slots["added"] = slots["text"]
    elif "term" in slots and re.fullmatch("todo|fixme", slots["term"].text):
        slots["term"] = slots["term"]._replace(text=slots["term"].text.upper())
    if term := slots.get("term"):
        slots["pattern"] = term._replace(text=as_pattern(term.text))
    if (old := slots.get("old")) and (to := slots.get("to")) and to.text.isdigit() and old.text.isalpha():
        del slots["old"]  # "change the port to 80" sets it, and replaces no word
    if (old := slots.get("old")) and (to := slots.get("to")):
        edge = r"\b" * bool(re.fullmatch(r"\w+", old.text) and re.search(r"[_\dA-Z]", old.text))  # of an identifier
        script = substitution(edge + old.text.replace(".", r"\.") + edge, to.text)
        slots["swap"] = Slot(f"{script}g", old.words | to.words)
    if names := [mention.text for mention in mentions_in(request) if mention.kind == "file"]:
        slots["name"] = Slot(names[0], stems_of(names[0]))
    slots.update(list(_spans(request.lower()))[:1])
    return slots


def as_pattern(text: str) -> str:
    """For sed, between slashes."""
    return re.sub(r"[./]", r"\\\g<0>", text)


def substitution(pattern: str, replacement: str) -> str:
    """As sed writes it."""
    mark = "|" if "/" in pattern + replacement else "/"
    return f"s{mark}{pattern}{mark}{replacement}{mark}"


def _spans(request: str) -> Iterator[tuple[str, Slot]]:
    """As options of `git log`."""
    if found := re.search(rf"\b(?:since )?{_MONTH} (\d{{4}})\b", request):
        year, month = int(found[2]), _month(found[1])
        until = "" if "since" in found[0] else f" --until={year + month // 12}-{month % 12 + 1:02}-01T00:00"
        yield "span", Slot(f"--since={year}-{month:02}-01T00:00{until}", stems_of(found[0]))
    if found := re.search(rf"\bsince {_MONTH}$", request):  # git takes a day with no year for the last such
        yield "span", Slot(f"--since='{_MONTHS[_month(found[1]) - 1]} 1 00:00'", stems_of(found[0]))
    if found := re.search(r"\b(since|after|before|until) (\d{4}-\d\d-\d\d)", request):
        option = "since" if found[1] in ("since", "after") else "until"
        yield "span", Slot(f"--{option}={found[2]}T00:00", stems_of(found[0]))
    if found := re.search(r"\b(?:in|from|during) (20\d\d)\b(?!-)", request):
        yield "span", Slot(f"--since={found[1]}-01-01T00:00 --until={found[1]}-12-31T23:59", stems_of(found[0]))
    if found := re.search(rf"\b(?:last|past|this) (?:({NUMBER}) )?{_UNIT}\b", request):
        yield "span", Slot(f"--since={count_of(found[1])}.{found[2]}s", stems_of(found[0]))
    if found := re.search(r"\btoday\b|\bsince (yesterday|\w+day)\b", request):
        yield "span", Slot(f"--since={found[1] or 'midnight'}", stems_of(found[0]))


def period_in(request: str) -> Slot | None:
    """A day, month or year that the request names, as a part of a date such as 2024-03-17."""
    if re.search(r"\b(since|after|before|until|between)\b", request := request.lower()):
        return None
    if found := re.search(r"\b\d{4}-\d\d(-\d\d)?\b", request):
        return Slot(found[0], stems_of(found[0]))
    if found := re.search(
        rf"\b(?:in|from|for|on|during|the|only|just) {_MONTH}(?: (\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (\d{{4}}))?", request
    ):
        day = f"{int(found[2]):02}" if found[2] else ""
        return Slot(f"{found[3] or ''}-{_month(found[1]):02}-{day}", stems_of(found[0]))
    found = re.search(r"\b(?:in|from|for|during) (20\d\d)\b", request)
    return Slot(f"{found[1]}-", stems_of(found[0])) if found else None


def moment_in(request: str, line: str) -> Slot | None:
    """A day or some hours that the request names, as a regular expression for a log that has lines like `line`."""
    request = request.lower()
    month = day = 0
    if date := re.search(r"\b\d{4}-(0[1-9]|1[0-2])-(\d\d)", request):
        month, day = int(date[1]), int(date[2])
    elif date := re.search(rf"{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b(?!:)", request):
        month, day = _month(date[1]), int(date[2])
    elif date := re.search(rf"\b(\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}", request):
        month, day = _month(date[2]), int(date[1])
    hours = ""
    if time := re.search(r"\b(?:between|from) (\d\d?):00 (?:and|to) (\d\d?):(00|59)\b", request):
        hours = "|".join(f"{hour:02}" for hour in range(int(time[1]), min(24, int(time[2]) + (time[3] == "59"))))
    if not (date or hours):
        return None
    name, clock = calendar.month_abbr[month], f"({hours}):[0-9]+:" * bool(hours)
    if not date:
        pattern = f"[ T]{clock}" if not re.search(r"/\d{4}:", line) else f"/[0-9]{{4}}:{clock}"
    elif re.search(r"\d{4}-\d\d-\d\d", line):
        pattern = f"[0-9]-{month:02}-{day:02}[ T]{clock}"
    elif re.search(r"\d\d/\w{3}/\d{4}:", line):
        pattern = f"{day:02}/{name}/[0-9]+:{clock}"
    else:
        pattern = f"^{name} +0?{day} {clock}"
    return Slot(pattern, stems_of(f"{date[0] if date else ''} {time[0] if time and hours else ''}"))


def _month(name: str) -> int:
    return next(number for number, month in enumerate(_MONTHS, 1) if month.startswith(name))
