"""What the end of a program's output says of who is waiting for keys: a bash, a question, or a password prompt."""

import re

from aish.executor.noise import PASTE_OFF, PASTE_ON

_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]_Pk].*?(?:\a|\x1b\\)|[ -/]*[0-~])|[\x00-\x07\x0e\x0f]")
_SECRET = re.compile(
    r"(?i)(\b(pass(word|phrase|code|wort|e)|pin|otp|token|secret|contraseña|senha|пароль)\b|密码|パスワード)[^$#]*$"
)
_QUESTION = re.compile(r"[:?\uff1a]\s*$|^> $")  # or bash's own prompt for the rest of a command
# Readline's mode string may stand in front. `shop=# ` is psql's, and `host:6379> ` Redis's.
_OTHER_PROMPT = re.compile(
    r"(>>>|\.\.\.|\((gdb|lldb|Pdb)\)|\w[=-][*!]?[#>]|:\d+(\[\d+\])?>"
    r"|\b(sqlite|mysql|MariaDB|[ls]?ftp|irb|pry|ghci|gnuplot|php)\b[^/~]*>) $"
)
_FAREWELL = re.compile(rb"Connection to \S+ closed|client_loop: send disconnect|timed out waiting for input")
_USUAL_PROMPT = re.compile(r"(\S@\S.*|bash-[\d.]+)[$#] $")
_OTHER_EDITOR = re.compile(rb"\x1b\[\?7[hl]")  # those that draw the line themselves, as aish's, set the wrapping


def without_escapes(output: bytes) -> bytes:
    return _ESCAPE.sub(b"", output)


def last_row(output: bytes) -> str:
    """The text of the cursor's row, up to the cursor, as far as plain typing and erasing go."""
    row = ""
    for char in without_escapes(output.rpartition(b"\n")[2]).decode(errors="replace"):
        row = row[:-1] if char == "\b" else "" if char == "\r" else row + char
    return row


def since_readline_began(output: bytes) -> bytes:
    """From 5.1 on, bash switches bracketed paste on before it draws its prompt. zsh does so afterwards."""
    _, found, drawn = output.rpartition(PASTE_ON)
    return drawn if found and PASTE_OFF not in drawn else b""


def asks_for_secret(output: bytes) -> bool:
    return bool(_SECRET.search(last_row(output)))


def may_be_bash_prompt(output: bytes, typed: str, *, is_known_bash: bool) -> bool:
    """Whether this output ends as a prompt of bash's does, with `typed` behind it, or a start of that."""
    row, drawn = last_row(output), since_readline_began(output)
    row = next(row.removesuffix(typed[:end]) for end in range(len(typed), -1, -1) if row.endswith(typed[:end]))
    if not row.strip() or _QUESTION.search(row) or _SECRET.search(row) or _OTHER_EDITOR.search(drawn):
        return False
    if row[-1].isalnum():  # a recalled line, or the answer that `read -i` proposes
        return False
    if is_known_bash or _USUAL_PROMPT.search(row):
        return not output.endswith(PASTE_ON)
    return bool(last_row(drawn)) and not _OTHER_PROMPT.search(row)


def ends_like(output: bytes, outer_prompt: bytes) -> bool:
    """Nothing but this tells the prompt of a nested bash from a `read -e` in its start-up files."""
    return last_row(output).rstrip().endswith(("$", "#", last_row(outer_prompt).rstrip()[-1:] or "$"))


def shows_successor(output: bytes) -> bool:
    """Whether what comes while a shell is at its prompt means that it has ended, and no job of its own wrote that."""
    is_password = asks_for_secret(output) and _QUESTION.search(last_row(output))
    return bool(is_password or _FAREWELL.search(output)) or may_be_bash_prompt(output, "", is_known_bash=False)
