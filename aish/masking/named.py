"""Secrets that have their name beside them: in settings, source code, flags, markup and sentences."""

import re
from collections.abc import Iterator

from aish.masking.names import NAME_HINTS, kind_of, words_of
from aish.masking.values import Span, is_generated, is_secret, looks_random, stands_out

_NAME = rf"(?<![\w-])[\w-]{{0,60}}?(?:{'|'.join(NAME_HINTS)})[\w-]{{0,60}}+"
# In each pattern that reads a value, the value is the last group to match.
_TYPE = r"\??: ?[\w&][\w&'.|<>? ]{0,40}?(?:\[.{0,60}\])?(?= =)|\[\w*\]| (?:As )?(?i:string)"
_SIGN = rf"""(?:\\?["'])?\]?(?:{_TYPE})?[ \t]{{0,40}}(?:[:?|]{{0,2}}=(?!=)>?|<-|:(?!:)|：)[ \t]{{0,40}}"""
_QUOTED = r"""[bruNL@]?#?(?:\\"([^"\\\n]+)\\"|"((?:[^"\\\n]|\\.){1,16384}+)"|'([^'\n]{1,16384}+)'|(?<= )`([^`\s]++)`)"""
_VALUE = rf"""(?:{_QUOTED}|["'`]?([^\s"'`<(\[{{|-][^\s"'`<]{{0,4096}})(?<![,;.?:)}}\]]))"""
_LINE_END = r"(?=[ \t\r]{0,40}(?:#|\n|\Z))"
# A setting with no sign starts its line, or follows a word such as ENV.
_DIRECTIVE = r"(?:^|\n|\S:)[ \t#;/]*|(?i:env|arg|set|define|def|config|_param|_header)(?: -[\w-]+)* [\w./:]*"
_SETTER = r"""(?i:env|get|set|put|add|define|fetch|config|header|property)[\w.]*\(\s*["'][\w.:/-]*"""
_FALLBACK = r"[^\n,;]{0,60}?(?:\|\||\?\?|\?:| or|\) \{|(?i:_or|or_?else)\w*\([|_]*)|.{0,80}?(?i:default|fallback)[=(]"
# A record that has the name in one field, and the value in a later one.
_NAME_FIELD = r"""(?i:name|key|id|field|label|variable|output|secret set)["']?\s*[:=> ]\s*["']?[\w./:-]*"""
_OTHER_FIELDS = r"""(?:(?!(?i:name|key)["']? ?[:=]|<name|<key|[}]|/>|\n *- |:\r?\n)[\s\S]){0,200}?"""
_VALUE_FIELD = (
    r"""(?:(?i:value|\bdefault|<string)["']?[ \t]*[:=>]|--value|--body|--secret-string)(?: [|>]-?\s+|[ \t]*)"""
)
_GAP = r"""(?:(?: is| was| to| [057]|["'\])]*(?: ?[=!]=+| ?-+>?|[:*.]{2,40}|: !!\w+)?)[ \t|│]{1,80}|,|</t[dh]><td>)"""
_QUOTED_PAIR = r"""(?:Environment|-e|--env|-H|--header)[ =]?["']"""
_LONE_VALUE = rf"\s{{0,40}}(?:- |[\w(]{{0,12}}\d\) )?{_VALUE}[,;]?{_LINE_END}"
_ELEMENT = r"""(?:[" ][^<>\n]{0,80})?>\s{0,40}(?:<!\[CDATA\[)?([^<\s][^<\n]{0,4096}?)(?:\]\]>)?\s{0,40}</"""

# Ways to give a value other than `name = value`: what precedes the name, what follows it, and the test for the value.
_SHAPES = (
    ("", rf"(?:{_FALLBACK}) ?{_QUOTED}(?= ?[,;)}}.]|{_LINE_END})", is_secret),  # env.TOKEN || "x"
    (r"\$\{[\w.]*", r":[-=]?+(?![?+]|\d+[:}])([^\s{}]{1,200})\}", is_secret),  # ${TOKEN:-x}
    ("", rf"""{_SIGN}["']?\$\{{\w[\w.]{{0,80}}(?::[-=]?+|-)([^\s{{}}?+][^\s}}]{{0,200}})\}}""", is_secret),  # T=${T:-x}
    (_SETTER, rf"""["'],\s{{0,40}}{_QUOTED}\s{{0,40}}[,)]""", is_secret),  # getenv("TOKEN", "x")
    ("", rf"""(?<=[Pp]assword)(?:\(| | is )(?=.[\w$]){_QUOTED}(?!, ?["'])""", is_secret),  # setPassword("x")
    (rf"<[\w.:]*|{_NAME_FIELD}", _ELEMENT, is_secret),  # <password>x</password>, <entry key="password">x</entry>
    (_NAME_FIELD, _OTHER_FIELDS + _VALUE_FIELD + _VALUE, is_secret),  # {"name": "TOKEN", "value": "x"}
    ("", rf"""["']?(?::| =)(?: ?\{{|\r?\n){_OTHER_FIELDS}{_VALUE_FIELD}{_VALUE}""", is_secret),  # token: {value: x}
    (_DIRECTIVE, rf"[ \t]{{1,40}}{_QUOTED}[;)]?{_LINE_END}", is_secret),  # #define TOKEN "x"
    (_QUOTED_PAIR, r"""(?:=|: ?+)((?:(?! \w+=)[^"'\n]){1,200})["']""", is_secret),  # -e "TOKEN=x y", -H "Token: x"
    ("", _GAP + _VALUE, stands_out),  # my password is x, token == "x", | password | x |
    ("", rf":?(?: [a-z\d(][^\n=]{{0,60}}?)?(?: is| to|(?<!ID):| /) {_VALUE}", stands_out),  # the password for bob is x
    ("", rf"""(?:{_SIGN}[(\["]*|.{{0,80}}(?::|<<.?\w{{1,20}}.?)|"?)\r?\n{_LONE_VALUE}""", stands_out),  # the next line
    (r"(?:^|\n)\$ .*", rf".{{0,80}}\r?\n{_LONE_VALUE}", stands_out),  # what `$ cat password.txt` printed
)
# The rest of the name's statement or sentence, up to another field. It does not follow a file's name or an address.
_NEARBY = r"""(?![./@#]+(?!equals)\w)(?:(?!["']?[,;&]\s*["']?[\w.-]+["']?\s?[:=]| [\w.-]+=|\. | --[a-z]|&&).){0,80}"""
_WORD = rf"""{_QUOTED}(?=[,;)\]}}\s]|\Z)(?<![,( ].)|(?<![^\s`(\[,=|*:])([\w+/][^\s"'`<>()\[\]{{}},;|]*+)(?![(\[<])"""

_BLOCK = r"(?:[|>][+-]?|[(\[])?[ \t\r]{0,40}(?=\n)"
_EXPRESSION = r"(?:new |await |\*)?[$A-Za-z_][\w.:>-]{0,200}+[(\[]|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+[,;)]*(?!\S)|[(\[{]"
# Where a bare value ends. In a file of settings it is the whole word. In a command, the next command or the next
# field ends it; in a URL or in code, any punctuation.
_IN_SETTINGS = r"""["']?(\S*[^\s,;"'])"""
_IN_A_COMMAND = r"""["']?((?:[^\s&;|,"'<>)`]|(?!&&|\|\|)[&;,<>)](?=[^\s"'])(?![\w.-]{1,40}=))+)"""
_IN_CODE = r"""["']?([^\s&;|,"'<>)`\\]*[^\s&;|,"'<>)`\\}\]])"""
_PHRASE = rf"(?!.{{0,80}}\b(?:an?|the|is|to|of|for|in|or|and|if|await)\b)([a-z]+(?: [a-z]{{2,}}){{2,11}}){_LINE_END}"
_WORD_OR_TYPE = r"[*&:@]?[A-Za-z_]+(?:[<|\[{]\w.*|\?)?"
# `secret: webapp-config` only says which secret is meant.
_REFERENCE = r"(?:(?:(?:tlsS|\w*PullS|s)ecret|credentials): |--secret )[a-z]+(?:[-/=,.]+(?:[a-z]+\d?|\d|20\d\d))+(?!\S)"
_NO_VALUE_FOLLOWS = r"(?:\[|\bthe )\Z|\b(?:psql|pg_(?:dump|restore)|(?:create|drop)(?:db|user)) [^;&|]*\Z"
_JUDGED = 200  # characters of a bare value; reading each rejected one to its end would take quadratic time


def named_secrets(text: str) -> Iterator[Span]:
    done = 0
    for found in re.finditer(_NAME, text.replace("İ", "I").lower()):  # İ would become two letters
        start, end = found.span()
        if end == len(text):  # no value can follow, as in the command `pwd`
            break
        if start < done or not kind_of(name := text[start:end]) or text.endswith(("--- PASS", "[PASS"), 0, end):
            continue
        before = text[max(0, start - 160) : start]
        if name.lower() in ("key", "secret") and (qualifier := re.search(r"\b[A-Za-z]+[. ]\Z", before)):  # API Key
            name = qualifier[0] + name
        spans = [*_assigned(text, name, before.rpartition("\n")[2], end)] or [*_nearby(text, name, end)]
        for span in (*spans, *_in_other_shapes(text, name, before, end)):
            done = max(done, span[1])
            yield span


def _in_other_shapes(text: str, name: str, before: str, end: int) -> Iterator[Span]:
    for leading, following, test in _SHAPES:
        match = re.compile(following).match(text, end)
        if match and test(name, match[match.lastindex or 0][:_JUDGED]) and re.search(rf"(?:{leading})\Z", before):
            yield match.span(match.lastindex or 0)


def _nearby(text: str, name: str, end: int) -> Iterator[Span]:
    """Whatever the syntax between them, a value goes with the name if it stands out and is no mere identifier."""
    if kind_of(name) != "maybe" and (reach := re.compile(_NEARBY).match(text, end)):
        for word in re.compile(_WORD).finditer(text, end, reach.end() + _JUDGED):
            value = word[group := word.lastindex or 0]
            is_marked = word[0] != value or is_generated(value) or re.search(r"\w[!@#$%*]", value)
            if word.start() <= reach.end() and is_marked and stands_out(name, value):
                yield word.span(group)


def _assigned(text: str, name: str, lead: str, end: int) -> Iterator[Span]:
    """The secrets after `name =`, `name:`, a flag, or a setting that needs no sign. `lead` is the line so far."""
    # `password x` may be a sentence or a command, but `requirepass x` is a setting.
    is_compound = re.search(r"[_-]|\w(?:pass|pw|auth)$", name) or " set " in lead
    is_setting = is_compound and re.search(rf"(?:{_DIRECTIVE})(?<!define )\Z", lead)
    sign = re.compile(_SIGN + (r"| +\\\n\s*|[ \t]+" if is_setting or name[0] == "-" else "")).match(text, end)
    if not sign or re.search(r"\$\{[\w.]*\Z", lead):  # in ${NAME:?message}, the colon is no sign
        return
    # YAML's block scalar, a list, or a wrapped value. Each level of nesting reads it again, so the depth is limited.
    if len(lead) < 80 and (block := re.compile(_BLOCK).match(text, sign.end())):
        is_scalar = block[0].startswith(("|", ">"))
        # Two columns, since a line number in the margin grows by one from 9 to 10.
        indent = rf"\s*\n[ \t]{{{len(lead) - len(lead.lstrip(' -')) + 2},}}+"
        label = r"\S{1,80}: " if name.endswith("s") else ""  # passwords: {alice: x, bob: y}
        line = re.compile(indent + (r"(.*\S)" if is_scalar else rf"(?:- |{label})?{_VALUE}[,;]?{_LINE_END}"))
        position = block.end()
        while item := line.match(text, position):
            position, value = item.end(), item[group := item.lastindex or 0]
            is_sure = is_scalar or (kind_of(name) == "password" and not (block[0].strip() or re.search("[_.(]", value)))
            if (is_secret if is_sure else stands_out)(name, value):
                yield item.span(group)
    elif quoted := re.compile(_QUOTED).match(text, sign.end()):
        if _is_quoted_secret(name, sign[0], quoted):
            yield quoted.span(quoted.lastindex or 0)
    elif span := _bare_secret(text, name, lead, sign):
        yield span


def _is_quoted_secret(name: str, sign: str, quoted: re.Match[str]) -> bool:
    value = quoted[quoted.lastindex or 0]
    is_template = quoted.string.startswith((" % ", ".format(", ".join("), quoted.end())
    # In print("Password: ", name, "!") the quote closes a string and opens none.
    is_between_strings = sign.strip() in (":", "=") and value.startswith((",", ")", " +", " ."))
    is_sentence = " " in value and kind_of(name) != "password" and not (name.isupper() or name.endswith("ecret"))
    # In single quotes and in JSON, '$ecret' is no variable, though '$NAME' was meant as one.
    if (quoted[0][0] == "'" or sign.startswith('":')) and re.match(r"\$(?![{(]|[A-Z_]+$)", value):
        value = value[1:]
    is_constant = sign == " = " and kind_of(name) == "variable" and not looks_random(value)  # SPAN_KEY = "span-name"
    return is_secret(name, value) and not (is_template or is_between_strings or is_sentence or is_constant)


def _bare_secret(text: str, name: str, lead: str, sign: re.Match[str]) -> Span | None:
    start, starts_line = sign.end(), re.fullmatch(r"[\s#-]*(?:export |[\w.]+\.)?", lead)
    is_shell = name[0] == "-" or (sign[0] == "=" and name.isupper())
    is_reference = re.match(_REFERENCE, name + text[sign.start() : start + _JUDGED])
    # `--password= sets it`, `--password   sets it` and `[-pass arg]` are from a manual. psql's --password only asks.
    is_spaced = sign[0] == "= " or (sign[0].startswith("  ") and re.compile("[A-Za-z]+ [a-z]").match(text, start))
    is_usage = name[0] == "-" and (is_spaced or (sign[0] == " " and re.search(_NO_VALUE_FOLLOWS, lead)))
    if is_reference or is_usage or (not is_shell and re.compile(_EXPRESSION).match(text, start)):
        return None
    may_be_phrase = starts_line and not is_shell and sign[0].strip() and name.endswith(("word", "phrase"))
    if may_be_phrase and (phrase := re.compile(_PHRASE).match(text, start)):
        return phrase.span(1) if is_secret(name, phrase[1]) else None
    pattern = re.compile(_IN_SETTINGS if starts_line else _IN_A_COMMAND if is_shell else _IN_CODE)
    if not (bare := pattern.match(text, start, start + _JUDGED)):
        return None
    ends_line = bool(re.compile(_LINE_END).match(text, bare.end()))
    is_found = _is_literal(name, sign[0], bare[1], ends_line) and is_secret(name, bare[1])
    return (pattern.match(text, start) or bare).span(1) if is_found else None


def _is_literal(name: str, sign: str, value: str, ends_line: bool) -> bool:
    """Whether an unquoted value is meant as it stands, rather than as a variable or as a word of a sentence."""
    is_joined, is_password = sign == "=", kind_of(name) == "password"
    if (name.isupper() and is_joined) or is_generated(value):
        return True
    if not re.fullmatch("[A-Za-z_]+" if is_joined else _WORD_OR_TYPE, value):
        return not re.search(r"^-|\\u", value) and (is_joined or ends_line or name[0] == "-" or looks_random(value))
    is_variable = kind_of(value) and not name.isupper() and re.fullmatch(r".{1,7}|[a-z_]+[_A-Z]\w*", value)
    if is_variable or value.isupper() or not re.fullmatch(r"\w+(?<!Str)", value):
        return False  # password=new_password, --token TOKEN, password: SecretStr
    if name[0] == "-":
        return is_joined or is_password or ends_line
    if "_" in value or not (is_password or name.isupper()):
        is_compound = len(words_of(name)) > 1 and value.islower()
        return ends_line and (is_compound if sign in (": ", " ") else is_joined and "_" not in value)
    return is_joined or ends_line
