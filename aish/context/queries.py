"""Which rows and columns of a table a request means, written for awk, jq and SQL. It is pure."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from aish.context.shapes import Shape
from aish.context.stated import period_in
from aish.context.wording import FILLER, TASK_WORDS, Slot, Wording, phrase_of, stems_of, words_of

_PLAIN_NAME = re.compile(r"[\w .]+")
_PLAIN_VALUE = re.compile(r"[\w .@:/+-]+")  # it needs no escaping in any of the three
_YES, _NO = ("true", "1", "yes", "y"), ("false", "0", "no", "n")
_DENIALS = [phrase_of(word) for word in ("not", "no", "non", "without", "except", "excluding", "never")]
_LACKS = [phrase_of(word) for word in ("missing", "empty", "null", "lack")]
_MAIN_MEASURES = ("total", "amount", "price")  # what "orders over 100" is about
_OF_ONE_MEASURE = stems_of("older younger longer shorter slower faster cheaper years")
_MILLISECONDS = {"ms": 1, "s": 1000, "second": 1000, phrase_of("minute"): 60_000, "hour": 3_600_000}
_SETS = r"(?i)(please )?(set|change|mark|update|make|put|switch)\b"
_RATES = re.compile(
    r"(?i)price|ms|age$|pct|percent|rat(e|ing)|score|temp|alti|year|duration|salary"
)  # nobody adds them up
_OTHER_NAMES = {  # for a column
    "ip": "ips visitor client address",
    "url": "page path endpoint route urls",
    "path": "page url endpoint route",
    "status": "code",
    "bytes": "traffic bandwidth response",
    "total": "revenue value spent sales worth",
    **dict.fromkeys(
        ("amount", "cost", "eur", "euros", "usd"), "revenue value spent sales worth total expenses spending"
    ),
    "quantity": "qty units sold",
    "salary": "paid earns earner pay payroll",
    "department": "dept",
    "dept": "department",
    "price": "expensive cheapest priciest cost",
    "ms": "slowest fastest slower faster slow took latency time duration response",
    "duration": "slowest fastest slower longest longer took",
    "minutes": "longest shortest longer shorter length took",
    "seconds": "longest shortest longer shorter slowest took",
    "altitude": "highest lowest",
    "qty": "quantity units sold",
    "age": "oldest youngest older younger",
    "size": "largest smallest larger big",
    "email": "mail address",
    "year": "published released built born",
}
_ALIASES = {phrase_of(name): words_of(others) for name, others in _OTHER_NAMES.items()}


class Condition(NamedTuple):
    column: str
    sign: str  # as awk writes it
    value: Any  # None stands for nothing there
    words: frozenset[str]  # of the request
    is_number: bool = False


def column_words(column: str, wanted: frozenset[str]) -> frozenset[str]:
    """The words of the request that name it."""
    own = stems_of(column) - FILLER.difference(["nam", "id"])
    return own.union(*(_ALIASES.get(word, ()) for word in own)) & wanted


def conditions_in(request: str, shape: Shape, taken: frozenset[str], stated: Mapping[str, Slot]) -> list[Condition]:
    """`taken` are the words that name the table, and so none of its values."""
    wording, wanted = Wording(request), stems_of(request)
    period = period_in(request)
    denial, lack = wording.found(_DENIALS), wording.found(_LACKS)
    found = [
        condition
        for column in filter(_PLAIN_NAME.fullmatch, shape.columns)
        for condition in _conditions_on(column, shape, wanted - taken, denial, lack)
    ]
    found += [Condition(column, "~", *period[:2]) for column in _dates(shape)[:1] if period]
    found += _bounds_in_time(request, shape)
    for row in re.finditer(r"(\w+) #?(\d+)\b", request):  # "order 17"
        if shape.columns and shape.columns[0].lower().endswith("id") and stems_of(row[1]) <= taken - FILLER:
            found.append(Condition(shape.columns[0], "==", row[2], stems_of(row[2]), is_number=True))
    found.sort(key=lambda condition: -len(condition.words))
    chosen: list[Condition] = []
    for condition in found:
        if not any(condition.words <= other.words or condition.column == other.column for other in chosen):
            chosen.append(condition)
    chosen += [it._replace(sign="<", value=500) for it in chosen if (it.sign, it.value) == (">=", 400)]
    if len(chosen) == 1 and denial - chosen[0].words and chosen[0].sign == "==":
        chosen = [chosen[0]._replace(sign="!=", words=chosen[0].words | denial)]
    elif chosen[1:]:  # to which of them it belongs is left to the model
        chosen = [condition._replace(words=condition.words - denial) for condition in chosen]
    if than := stated.get("than"):
        chosen = [condition for condition in chosen if not condition.words & than.words]
        numbers = [column for column in _measures(shape) if column_words(column, wanted)]
        if than.words & _OF_ONE_MEASURE:  # "older than 2 years" is about no amount
            numbers = [column for column in numbers if column_words(column, than.words)]
        else:
            numbers = numbers or _measures(shape)
        numbers = [column for column in numbers if column in _MAIN_MEASURES] or numbers
        for column in numbers[: len(numbers) == 1]:
            for sign, limit in map(str.split, than.text.split(",")):
                limit = _in_unit_of(column, limit, than.words)
                chosen.append(Condition(column, sign, limit, than.words | column_words(column, wanted), is_number=True))
    return chosen


def _in_unit_of(column: str, limit: str, words: frozenset[str]) -> str:
    """An hour is 60 in a column of minutes."""
    said, held = ([_MILLISECONDS[word] for word in it & _MILLISECONDS.keys()] for it in (words, stems_of(column)))
    return f"{float(limit) * said[0] / held[0]:.10g}" if said and held else limit


def _bounds_in_time(request: str, shape: Shape) -> Iterator[Condition]:
    """For "after 1990" and "before 2024-03-01"."""
    if not (found := re.search(r"(?i)\b(after|since|before) (\d{4})(-\d\d-\d\d)?\b(?!-)", request)):
        return
    word, words = found[1].lower(), stems_of(found[0])
    years = [it for it in shape.columns if _PLAIN_NAME.fullmatch(it) and re.fullmatch(r"\d{4}", _first(shape, it))]
    columns = _dates(shape) + years * (not found[3])
    named = [column for column in columns if column_words(column, stems_of(request))]
    meant = named or [it for it in columns if it == "year" or it not in years]
    # The next day need not exist, since dates are compared as text.
    start, last = (found[2] + found[3][:-2], found[3][-2:]) if found[3] else ("", found[2])
    limit, sign = f"{start}{int(last) + (word == 'after'):02}", "<" if word == "before" else ">="
    for column in meant[: len(meant) == 1]:
        yield Condition(column, sign, limit, words | column_words(column, stems_of(request)), column in years)


def _conditions_on(
    column: str, shape: Shape, wanted: frozenset[str], denial: frozenset[str], lack: frozenset[str]
) -> Iterator[Condition]:
    named, values = column_words(column, wanted), [it for it in shape.values(column) if not isinstance(it, list | dict)]
    texts = {str(value).lower(): value for value in values}
    opposite = {prefix + word for word in words_of(column) for prefix in ("un", "in", "dis", "non")} & wanted
    opposite |= wanted & words_of("failed") if column in ("ok", "success", "passed") else set()
    if _is_flag(shape, column) and (named or opposite):
        for text in texts.keys() & (_NO if opposite or denial else _YES):
            yield Condition(column, "==", texts[text], named | opposite | denial, text.isdigit())
    elif ((named and (denial or lack)) or opposite) and (None in values or "" in values):
        yield Condition(column, "==", "" if "" in values else None, named | opposite | denial | lack)
    elif shape.is_numeric(column):
        if named and (
            none := wanted & stems_of("zero") | (wanted & {"out"} if "of" in wanted else set()) | denial & {"no"}
        ):  # "out of stock"
            yield Condition(column, "==", 0, named | none, is_number=True)
        if named or column == "status":
            for text in (text for text in texts if text in wanted):
                if column in ("status", "id", "code", "year", "port") or column.endswith("_id"):
                    yield Condition(column, "==", text, frozenset([text, "s", *named]), is_number=True)
            for hundreds in (number for number in (4, 5) if column == "status" and phrase_of(f"{number}xx") in wanted):
                yield Condition(column, ">=", hundreds * 100, stems_of(f"{hundreds}xx") | named, is_number=True)
    else:
        headings = frozenset().union(*map(words_of, shape.columns))
        for value in texts.values():
            if isinstance(value, str) and len(value) < 60 and _PLAIN_VALUE.fullmatch(value):
                words = stems_of(value)
                if words <= wanted and words - FILLER - headings and not value.isdigit():
                    yield Condition(column, "==", value, words | named)
        parts = [set(re.findall(r"[A-Za-z]{4,}", str(value))) for value in values[:100]]
        for part in sorted(set().union(*parts)):  # as gmail is of an address
            if (words := stems_of(part)) <= wanted - FILLER - headings - TASK_WORDS and named:
                yield Condition(column, "~", part, words | named)


def query_slots(request: str, shape: Shape, taken: frozenset[str], stated: Mapping[str, Slot]) -> dict[str, Slot]:
    """For all three languages; a recipe takes those that it needs. recipes.tsv says what each is."""
    if not (columns := list(filter(_PLAIN_NAME.fullmatch, shape.columns))):
        return {}
    verb = stems_of(request.partition(" ")[0]) if not re.match(r"\w+ed\b", request) else frozenset()
    flags = [column for column in columns if column.endswith("ed") and column_words(column, verb)]  # "publish it"
    value = stated["to"].words if "to" in stated and re.match(_SETS, request) else frozenset()  # it picks no rows
    conditions = conditions_in(request, shape, taken | value | (verb if flags else frozenset()), stated)
    used = frozenset().union(*(condition.words for condition in conditions))
    wanted = stems_of(request) - used - value - (verb if flags else frozenset())
    if any(stems_of(column) & wanted for column in _measures(shape)):  # then "lowest" is about that, and no altitude
        wanted -= stems_of(" ".join(re.findall(r"\w{3,}est\b", request)))
    named = _named_columns(request, columns, wanted, taken)
    slots = _filters(conditions, shape, used) | ({"flag": Slot(flags[0], verb)} if flags else {})

    def chosen(name: str, candidates: Sequence[str], fallbacks: Sequence[str]) -> None:
        for column in [*candidates, *fallbacks][:1]:
            is_guess = not candidates and len(fallbacks) > 1
            slots[name] = Slot(column, named.get(column, frozenset()), is_guess)
            slots[f"{name}n"] = slots[name]._replace(text=str(shape.columns.index(column) + 1))

    grouping = stems_of(" ".join(re.findall(r"(?i)\b(?:per|by|each|which|distinct|unique) (\w+)", request)))
    measures = _measures(shape)
    main = [column for column in measures if column in _MAIN_MEASURES]
    texts = sorted(named, key=lambda column: (column in measures, not named[column] & grouping))
    chosen("col", texts, [column for column in columns if column not in measures][1:] or columns)
    chosen("num", [column for column in named if column in measures], main or measures[::-1])
    amounts = [it for it in measures if (it in named or column_words(it, taken)) and not _RATES.search(it)]
    chosen("amount", [column for column in amounts if column != slots["col"].text], [])
    chosen("age", [column for column in named if column == "age"], [])
    chosen("date", [], _dates(shape))
    slots["every"] = Slot(", ".join(f".{column}" for column in columns))
    if named:
        words = frozenset().union(*named.values())
        slots["cols"] = Slot(", ".join(named), words)
        slots["fields"] = Slot(", ".join(f"${shape.columns.index(column) + 1}" for column in named), words)
        keys = ", ".join(f".{column}" for column in named)
        slots["keys"] = Slot(keys if len(named) == 1 else f"[{keys}] | @tsv", words)
        slots["list"] = Slot(f"[{keys}]", words)
    return slots


def _named_columns(
    request: str, columns: Sequence[str], wanted: frozenset[str], taken: frozenset[str]
) -> dict[str, frozenset[str]]:
    """In the request's order, each with the words that name it. A word goes to the column that it fits best."""
    named: dict[str, frozenset[str]] = {}
    shares = {column: column_words(column, wanted) for column in columns}
    for column in sorted(columns, key=lambda it: (-len(shares[it]), len(words_of(it)))):
        if shares[column] - taken.union(*named.values()):
            named[column] = shares[column] - taken
    order = [stems_of(word) for word in request.split()]
    return dict(sorted(named.items(), key=lambda it: next((n for n, word in enumerate(order) if word & it[1]), 0)))


def _measures(shape: Shape) -> list[str]:
    """The columns whose numbers are amounts."""
    plain = filter(_PLAIN_NAME.fullmatch, shape.columns)
    numeric = [it for it in plain if shape.is_numeric(it) and not re.search(r"(?i)(_|\b)(id|status|code|zip)$", it)]
    return [column for column in numeric if not _is_flag(shape, column)] or numeric


def _dates(shape: Shape) -> list[str]:
    plain = filter(_PLAIN_NAME.fullmatch, shape.columns)
    return [column for column in plain if re.match(r"\d{4}-\d\d-\d\d", _first(shape, column))]


def _first(shape: Shape, column: str) -> str:
    return str(shape.rows[0].get(column)) if shape.rows else ""


def _is_flag(shape: Shape, column: str) -> bool:
    texts = {str(value).lower() for value in shape.values(column)}
    return texts <= {*_YES, *_NO} and texts not in (set(), {"1"})  # ones alone may be amounts


def _filters(conditions: Sequence[Condition], shape: Shape, words: frozenset[str]) -> dict[str, Slot]:
    awk = [_awk_condition(condition, shape) for condition in conditions]
    jq = " and ".join(map(_jq_condition, conditions))
    sql = " AND ".join(map(_sql_condition, conditions))
    has_header = shape.kind == "table" and not any(it.sign in ("==", "~") for it in conditions)
    rows, array = " && ".join(["NR>1"] * has_header + awk), shape.array.rstrip(".")
    stream = [f"{shape.array}[]"] * bool(shape.array) + [f"select({jq})"] * bool(jq)
    plain = "|" if shape.kind == "table" else " "  # as sqlite3 prints a row, and a log its fields
    separator = "$'\\t'" if shape.separator == "\t" else shlex.quote(shape.separator or plain)
    texts = {
        "if": f"{rows} " * bool(rows),
        "each": "".join(f"{step} | " for step in stream),
        "all": "".join(f"{step} | " for step in [array, f"map(select({jq}))" * bool(jq)] if step),
        "where": f" WHERE {sql}" * bool(sql),
        "headed": f"NR==1 || {' && '.join(awk)} " * bool(awk),
    }
    texts |= {"rows": rows} if rows else {}
    if conditions:
        texts |= {"cond": " && ".join(awk), "select": " | ".join(stream), "test": jq, "sql": sql}
    slots = {name: Slot(text, words) for name, text in texts.items()}
    program = (f"awk -F{separator}" if shape.separator else "awk") + " -v RS='\\r\\n'" * shape.has_crlf
    has_quotes = shape.kind == "table" and any('"' in line for line in shape.lines[:300])  # awk and cut misread them
    slots |= {"awk": Slot(program, is_guess=has_quotes), "sep": Slot(separator, is_guess=has_quotes)}
    return slots | {"jq": Slot("jq" if shape.array else "jq -s")}


def _literal(condition: Condition, null: str) -> str:
    if condition.value is None or isinstance(condition.value, bool):
        return null if condition.value is None else str(condition.value).lower()
    return str(condition.value) if condition.is_number else f'"{condition.value}"'


def _awk_condition(condition: Condition, shape: Shape) -> str:
    field, value = shape.columns.index(condition.column) + 1, _literal(condition, null='""')
    has_unit = shape.kind == "weblog" and condition.column == "ms"  # awk would compare 20ms as text
    return f"${field}{'+0' * has_unit} {condition.sign} {value}"


def _jq_condition(condition: Condition) -> str:
    column, value = f".{condition.column}", _literal(condition, null="null")
    return f"({column} | contains({value}))" if condition.sign == "~" else f"{column} {condition.sign} {value}"


def _sql_condition(condition: Condition) -> str:
    if condition.sign == "~":
        return f"{condition.column} LIKE '%{condition.value}%'"
    if condition.value is None:
        return f"{condition.column} IS {'NOT ' * (condition.sign == '!=')}NULL"
    return f"{condition.column} {condition.sign} {_literal(condition, '')}".replace("==", "=").replace('"', "'")
