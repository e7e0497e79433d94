"""Which lines of a text a request is about, and what to search for or change in them. It is pure."""

import re
from collections.abc import Iterator, Mapping, Sequence

from aish.context.cleaning import clean
from aish.context.queries import column_words
from aish.context.stated import as_pattern, moment_in, substitution
from aish.context.wording import FILLER, TASK_WORDS, Slot, stems_of, words_of
from aish.masking.masker import Masker

_MOST_LINES, _MOST_GLIMPSED = 2000, 500
_MOST_MASKED = 30_000  # characters
_SETTING = re.compile(r"""(\s*)(?:export )?([A-Za-z_][\w.-]*)(\s*[=:]\s*|\s+)(["']?)([^\s"';#]+)\4(;?)\s*""")
_DAYS = ("^[A-Z][a-z]{2} +[0-9]+", "[0-9]{2}/[A-Za-z]{3}/[0-9]{4}", "[0-9]{4}-[0-9]{2}-[0-9]{2}")  # as logs write them
_VERSION = re.compile(r"v?\d+\.\d[\w.+-]*|\d\d?")  # as VERSION or .nvmrc holds; three digits may be a mode
_OF_MANY_KEYS = words_of("limit max min size count default enabled level")
_OPPOSITES = {"yes": "no", "true": "false", "on": "off", "1": "0", "True": "False", "enabled": "disabled"}


def searched_words(request: str, taken: frozenset[str]) -> list[str]:
    """Those that might be looked for in a text, as they were typed."""
    words = re.findall(r"\w[\w.=:/@-]*\w", re.sub(r"['’]s\b", "", request))
    return [word for word in words if word[2:] and not word.isdigit() and stems_of(word) - FILLER - TASK_WORDS - taken]


def lines_holding(word: str, lines: Sequence[str]) -> tuple[str, list[str]] | None:
    """The longest form of the word that is in the text, and the lines that have it."""
    for form in dict.fromkeys([word, *(re.sub(rf"(?<=...){end}$", "", word) for end in ("s", "(es|ings?|ed|ures?)"))]):
        starts = re.compile(rf"(?i:(?<![a-z]){re.escape(form)})|(?<=[a-z]){re.escape(form.title())}")
        if holding := list(filter(starts.search, lines[:_MOST_LINES])):
            return form, holding
    return None


def text_slots(
    request: str, lines: Sequence[str], taken: frozenset[str], stated: Mapping[str, Slot]
) -> dict[str, Slot]:
    """They hold only words of the request and names of settings, since any server may be told them."""
    is_a_swap = "swap" in stated and re.match(r"(?i)re(place|name)", request)
    slots = {} if is_a_swap else dict(_settings(request, lines, taken, stated))
    if len(lines) == 1 and "to" in stated and all(map(_VERSION.fullmatch, (lines[0], stated["to"].text))):
        slots["only"] = stated["to"]
    if "swap" in stated and not any(stated["old"].text in line for line in lines):  # "the port", for `listen 80`
        slots["swap"] = Slot("s/abc/xyz/g", is_guess=True)
    taken = taken.union(*(stated[name].words for name in ("skip", "to", "new", "into") if name in stated))
    if lines and (moment := moment_in(request, lines[0])):
        slots["moment"], taken = moment, taken | moment.words
    keys = re.findall(r" (\w+)=[^=]", "\n".join(lines[:20]))
    fields = {key: column_words(key, stems_of(request) - taken) for key in keys}
    for key in sorted(filter(fields.get, fields), key=lambda key: -len(fields[key]))[:1]:
        slots["field"], taken = Slot(key, fields[key]), taken | fields[key]
    if lines and (clock := re.match(r"[^:]*\d\d:\d\d", lines[0])):
        slots["hour"] = Slot("$2" if re.match(r"[^:]*/\d{4}:", clock[0]) else "substr($1, length($1) - 1)")
    for day in _DAYS:
        if lines and re.search(day, lines[0]):
            slots["day"] = Slot(day)
    found = {word: holding for word in searched_words(request, taken) if (holding := lines_holding(word, lines))}
    if found and "text" not in stated:
        form, rarest = min(found.values(), key=lambda it: (len(it[1]) == len(lines), len(it[1])))
        implied = [word for word, (_, others) in found.items() if set(rarest) <= set(others)]
        slots["term"] = slots["word"] = Slot(form, stems_of(" ".join(implied)))
        spelt = re.findall(f"(?i){re.escape(form)}", rarest[0])[0]
        is_whole = any(re.search(rf"\b{re.escape(spelt)}\b", line) for line in rarest)  # web1 is then not web10
        pattern = rf"\b{as_pattern(spelt)}\b" if is_whole else as_pattern(spelt)
        slots["spelt"], slots["pattern"] = Slot(spelt), slots["word"]._replace(text=pattern)
        for first, second in re.findall(r"(\w+) (?:and|or) (\w+)", request):
            if {first, second} <= found.keys():
                slots["either"] = Slot(f"{found[first][0]}|{found[second][0]}", stems_of(f"{first} and or {second}"))
    elif "text" in stated:
        slots["word"] = stated["text"]
    return slots


def _settings(
    request: str, lines: Sequence[str], taken: frozenset[str], stated: Mapping[str, Slot]
) -> Iterator[tuple[str, Slot]]:
    """The sed script that sets the one line whose key the request names best."""
    to = stated.get("to")
    wanted = words_of(request) - taken - (to.words if to else frozenset())
    settings = [found for line in lines[:_MOST_LINES] if (found := _SETTING.fullmatch(line))]
    keys = {setting: own for setting in settings if (own := _key_words(setting[2])) & wanted}
    shares = {
        it: (len(own & wanted - _OF_MANY_KEYS), len(own & wanted), -len(own - wanted)) for it, own in keys.items()
    }
    best = [setting for setting in shares if shares[setting] == max(shares.values())]
    if len(best) != 1 or sum(setting[2] == best[0][2] for setting in settings) > 1:
        return
    indent, key, separator, quote, old, end = best[0].groups()
    said = _key_words(key) & wanted
    for on, off in _OPPOSITES.items():
        if old in (on, off) and (switch := stated.get("switch")):
            to = switch._replace(text=on if switch.text == "true" else off)
    if to and quote != "'":
        start, lead = r"\b" if indent or "export " in best[0][0] else "^", key + separator
        script = substitution(start + as_pattern(lead) + ".*", f"{lead}{quote}{to.text}{quote}{end}")
        yield "setting", Slot(script, said | to.words)


def _key_words(key: str) -> frozenset[str]:
    return words_of("listen port" if key.lower() == "listen" else key)  # as web servers call it


def glimpse(lines: Sequence[str], wanted: frozenset[str], *, shows_layout: bool, is_edit: bool) -> list[str]:
    """The lines that share most words with the request. Failing that, what shows the layout or the settings."""
    lines = list(dict.fromkeys(line.strip() for line in lines[:_MOST_GLIMPSED]))
    shared = {line: len(words_of(line) & wanted) for line in lines}
    best = [line for line in sorted(lines, key=lambda line: -shared[line])[:2] if shared[line]]
    if is_edit:
        return best or [line for line in lines if len(lines) <= 15 and re.match(r"\w\S*[ =:]+[^{]+$", line)][:6]
    return (best or lines)[:1] if shows_layout else best


def without_secrets(shown: Sequence[str], lines: Sequence[str]) -> list[str]:
    """A secret may be known only by a heading, or by the lines above it, so it is looked for in all of `lines`."""
    text = "\n".join(lines[: _MOST_GLIMPSED + 1])[:_MOST_MASKED] if shown else ""
    clear = {line.strip() for line in Masker().mask(clean(text)).splitlines()}
    return [line for line in shown if line in clear]
