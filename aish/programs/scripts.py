"""Simple sed scripts and awk programs in plain words. What is not simple is quoted as it stands."""

import re
from collections.abc import Iterator, Sequence

from aish.syntax.sed_and_awk import awk_tokens, sed_commands

_SED_PLACE = r"\d+~\d+|[+~]?\d+|\$|/(?:\\.|[^/\\])*/I?"
_SED_COMMANDS = {
    "d": "delete {lines}",
    "p": "print {lines}",
    "q": "stop after {line}",
    "Q": "stop before {line}",
    "=": "print the number of {lines}",
    "l": "print {lines}, with unseen characters spelt out",
    "a": 'add "{text}" after {lines}',
    "i": 'add "{text}" before {lines}',
    "c": 'replace {lines} with "{text}"',
    "r": "add the file {text} after {lines}",
    "w": "write {lines} to {text}",
    "n": "at {lines}, go on to the next line",
    "N": "join the next line to {lines}",
    "h": "copy {lines} to the hold space",
    "H": "add {lines} to the hold space",
    "g": "replace {lines} with the hold space",
    "G": "add the hold space, which starts empty, below {lines}",
    "x": "swap {lines} with the hold space",
    ":": "a place named {text}",
    "b": "at {lines}, jump to {target}",
    "t": "at {lines}, jump to {target} if something was replaced",
}
_SED_FLAGS = {"i": "in any case", "I": "in any case", "p": "and print the line", "e": "and run the line as a command"}
_WHOLE_PATTERNS = {
    r"\^\$": "is empty",
    r"\^(\\s|\[\[:(space|blank):\]\]| )\*\$": "is blank",
    r"\^([\w #:=-]+)": 'starts with "{}"',
    r"([\w #:=-]+)\$": 'ends with "{}"',
    r"([\w #:=-]+)": 'has "{}"',
}
_AWK_NAMES = {
    "$0": "the line",
    "$NF": "the last field",
    "$(NF-1)": "the last field but one",
    "NF": "the number of fields",
    "NR": "the line's number",
    "FNR": "the line's number in its file",
    "FILENAME": "the file's name",
    "FS": "the field separator",
    "OFS": "the output's field separator",
    **dict.fromkeys(("length", "length()", "length($0)"), "the line's length"),
}
_AWK_COMPARISONS = {"==": "is", "!=": "is not", ">": "is over", "<": "is under", ">=": "is at least"}
_AWK_COMPARISONS |= {"<=": "is at most", "~": "matches", "!~": "does not match"}
_AWK_RULES = {
    "": "for each line",
    "BEGIN": "at the start",
    "END": "at the end",
    "1": "for each line",
    "NF": "if the line is not blank",
    "NR==FNR": "for each line of the first file",
    "FNR==NR": "for each line of the first file",
}
_AWK_STATEMENTS = {"print": "print the line", "next": "go on to the next line", "exit": "stop reading"}
_AWK_CHANGES = {"=": "set {0} to {1}", "+=": "add {1} to {0}", "-=": "take {1} from {0}"}
_MOST_AWK_TOKENS = 300


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _matching(pattern: str) -> str:
    """What is true of a line that this regular expression matches."""
    for shape, meaning in _WHOLE_PATTERNS.items():
        if found := re.fullmatch(shape, pattern):
            return meaning.format(*found.groups())
    return f"matches {pattern}"


def sed_rows(script: str) -> Iterator[tuple[str, str]]:
    depth = 0
    for lead, command in sed_commands(script):
        address = ""
        for piece in re.findall(r"[{};\n]|(?:/(?:\\.|[^/\\])*/|[^{};\n])+", lead):
            if piece == "{":
                yield f"{'  ' * depth}{address}{{", f"for {_sed_lines(address)}:"
            depth = max(0, depth + (piece == "{") - (piece == "}"))
            address = "" if piece in "{};\n" else piece.strip()
        lines = _sed_lines(address) if address or not depth else "that line"
        if command is None:
            yield "…", "aish cannot read the rest of this script"
        else:
            yield f"{'  ' * depth}{address}{command[0].strip()}", _sed_action(command, lines, is_everywhere=not address)


def _sed_lines(address: str) -> str:
    if not address:
        return "each line"
    if not (found := re.fullmatch(rf"({_SED_PLACE})(?: *, *({_SED_PLACE}))? *(!?)", address)):
        return f"the lines {address}"
    first, last, negation = found.groups()
    if last and first.isdecimal() and last.isdecimal():
        lines = f"lines {first} to {last}"
    elif last:
        end = f"{last[1:]} lines further" if last[0] == "+" else _sed_place(last, "the next")
        lines = f"the lines from {_sed_place(first, 'one')} to {end}"
    else:
        lines = _sed_place(first, "a line" if negation else "each line")
    return f"all but {lines}" if negation else lines


def _sed_place(place: str, line: str) -> str:
    if place[0] == "/":
        return f"{line} that {_matching(place[1 : place.rindex('/')])}" + " in any case" * (place[-1] == "I")
    if found := re.fullmatch(r"(\d+)~(\d+)", place):
        return f"one line in {found[2]}, counted from line {found[1]}"
    return "the last line" if place == "$" else f"line {place}"


def _sed_action(command: re.Match[str], lines: str, *, is_everywhere: bool) -> str:
    letter, text = command[0][0], command[0][1:].lstrip(" \\\n")
    if letter == "y":
        _, old, new, *_ = text.split(text[0]) if text.count(text[:1]) == 3 else ("", "", "")
        return f'in {lines}, change each character of "{old}" to the one at its place in "{new}"' if old else ""
    if letter != "s":
        line = "the first line" if is_everywhere and lines == "each line" else lines.replace("each", "the first", 1)
        return _SED_COMMANDS.get(letter, "").format(lines=lines, line=line, text=text, target=text or "the end")
    old, new, flags = command["old"], command["new"], command["flags"]
    target = f'"{old}"' if re.fullmatch(r"[\w #:=/,-]+", old) else f"match of {old or 'the last pattern'}"
    if number := re.search(r"\d+", flags):
        target = f"{target} number {number[0]}" + " and all later ones" * ("g" in flags)
    else:
        target = f"{'every' if 'g' in flags else 'the first'} {target}"
    action = f'replace {target} with "{new}"' if new else f"remove {target}"
    if old in ("^", "$") and new:
        action = f'add "{new}" at the {"start" if old == "^" else "end"}'
    references = dict.fromkeys(each for each in re.findall(r"\\.|&", new) if each == "&" or each[1] in "123456789")
    notes = [f"where {each} is {'the match' if each == '&' else f'group {each[1]}'}" for each in references]
    return ", ".join([f"in {lines}", action, *notes, *filter(None, map(_SED_FLAGS.get, flags))])


def awk_rows(program: str) -> Iterator[tuple[str, str]]:
    tokens: list[str] = []
    for token in awk_tokens(program)[1:]:
        if tokens and re.fullmatch(r"[-+*/=!<]=|!~", tokens[-1] + token):
            token = tokens.pop() + token
        tokens.append(token)
    if len(tokens) > _MOST_AWK_TOKENS:
        return
    for rule in _split(tokens, ";", "\n", ends_at_brace=True):
        brace = rule.index("{") if "{" in rule else len(rule)
        ends = [_awk_condition(end) for end in _split(rule[:brace], ",")]
        test = f"from where {ends[0]} to where {ends[1]}" if len(ends) == 2 else f"if {''.join(ends)}"
        when = _AWK_RULES.get("".join(rule[:brace]), test)
        if rule[0] not in ("function", "func"):
            action = _awk_statements(rule[brace:] or ["print"])
            if rule[0] == "END":
                action = action.replace(_AWK_NAMES["NR"], "the number of lines")
            yield _code(rule), f"{when}: {action}"


def _split(tokens: list[str], *separators: str, ends_at_brace: bool = False) -> list[list[str]]:
    """The parts between those separators that are outside all brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth or token not in separators:
            parts[-1].append(token)
        if not depth and (token in separators or (ends_at_brace and token == "}")):
            parts.append([])
    return [part for part in parts if part]


def _code(tokens: list[str]) -> str:
    code = ""
    for token in tokens:
        needs_space = re.fullmatch(r'[\w"),;][\w"$]', code[-1:] + token[0])
        code += " " * bool(needs_space) + token.replace("\n", ";")
    return code


def _awk_value(tokens: list[str]) -> str:
    code = _code(tokens)
    pieces = re.findall(r'"(?:\\.|[^"\\])*"|\$\w+|\S', code)
    if len(pieces) > 1 and all(len(piece) > 1 for piece in pieces):  # fields and strings, side by side
        return " followed by ".join(_awk_value([piece]) for piece in pieces)
    return _AWK_NAMES.get(code) or (f"field {code[1:]}" if re.fullmatch(r"\$\d+", code) else code)


def _awk_condition(tokens: list[str]) -> str:
    if "?" in tokens:
        return _code(tokens)
    for operator, word in (("||", ", or "), ("&&", " and ")):
        if len(parts := _split(tokens, operator)) > 1:
            return word.join(map(_awk_condition, parts))
    for operator, word in _AWK_COMPARISONS.items():
        if len(parts := _split(tokens, operator)) == 2:
            return f"{_awk_value(parts[0])} {word} {_awk_value(parts[1])}"
    match tokens:
        case [pattern] if re.fullmatch("/.+/", pattern):
            return f"the line {_matching(pattern[1:-1])}"
        case ["!", pattern] if re.fullmatch("/.+/", pattern):
            return f"the line does not match {pattern[1:-1]}"
        case ["!", _, "[", *key, "]", "++"] if "]" not in key:
            return f"{_awk_value(key)} was not seen before"
    return _code(tokens)


def _awk_statements(tokens: list[str]) -> str:
    inner = tokens[1:-1] if tokens[:1] == ["{"] and tokens[-1] == "}" else tokens
    if "else" in inner:
        return _code(inner)
    return ", then ".join(map(_awk_statement, _split(inner, ";", "\n", ends_at_brace=True))) or "do nothing"


def _awk_statement(tokens: list[str]) -> str:
    match tokens:
        case [only] if only in _AWK_STATEMENTS:
            return _AWK_STATEMENTS[only]
        case ["printf", "(", *values, ")"]:
            return _awk_statement(["printf", *values])
        case ["print" | "printf" as verb, *values] if values and {">", ">>", "|"}.isdisjoint(values):
            named = [_awk_value(value) for value in _split(values, ",")]
            is_formatted = verb == "printf" and len(named) > 1
            return f"print {listed(named[1:])} as {named[0]}" if is_formatted else f"print {listed(named)}"
        case ["for", "(", name, "in", table, ")", *body]:
            return f"for each {name} in {table} ({_awk_statements(body)})"
        case ["if", "(", *rest] if ")" in rest and "(" not in rest[: (end := rest.index(")"))]:
            return f"if {_awk_condition(rest[:end])} ({_awk_statements(rest[end + 1 :])})"
        case ["if" | "for" | "while" | "do", *_]:
            return _code(tokens)
        case [table, "[", *key, "]", "++"] if "]" not in key:
            return f"count each value of {_awk_value(key)} in {table}"
        case [name, "++"] | ["++", name]:
            return f"add 1 to {name}"
    for operator, wording in _AWK_CHANGES.items():
        if len(parts := _split(tokens, operator)) == 2:
            return wording.format(*map(_awk_value, parts))
    return _code(tokens)
