import re
from pathlib import Path

import pytest

from tests.scripted import tool_call

JAPANESE = "# 設定の表\nport = 80\n"


def edit(old, new):
    return tool_call("edit_file", {"path": "f", "old": old, "new": new})


def write(content):
    return tool_call("write_file", {"path": "f", "content": content})


def change(sit, content, call):
    """What the model is told."""
    Path("f").write_bytes(content)
    shell = sit(call, "Done.", config='auto_run = "destroy"')
    status, told = shell.do("go"), shell.sent[-1]["content"]
    assert status == bool(re.match(r"(edit|write)_file failed", told))
    return told


@pytest.mark.parametrize("call", [edit("80", "80 # 番号"), edit("\ufffd", "x"), write("# café\n")])
@pytest.mark.parametrize(
    "content",
    [
        *(JAPANESE.encode(encoding) for encoding in ("shift_jis", "euc_jp", "iso2022_jp", "utf-16", "utf-16-be")),
        "# café\nport = 80\n".encode("latin-1"),
        "설정 80\n".encode("iso2022_kr"),
    ],
)
def test_utf_8_is_never_put_into_a_file_in_another_encoding(sit, content, call):
    assert "is not UTF-8" in change(sit, content, call)
    assert Path("f").read_bytes() == content


@pytest.mark.parametrize(
    ("content", "call"),
    [
        pytest.param("表n".encode("shift_jis"), edit("\\n", " "), id="the second byte of a character is a backslash"),
        pytest.param("設定\n".encode("iso2022_jp"), edit("Dj", "x"), id="two letters are one character"),
        pytest.param("設定".encode("utf-16"), edit("-", "+"), id="UTF-16 with no NUL"),
        pytest.param("設定".encode("utf-16"), write("plain"), id="ASCII over UTF-16"),
    ],
)
def test_ascii_is_refused_where_it_could_break_a_character(sit, content, call):
    assert "is not UTF-8" in change(sit, content, call)
    assert Path("f").read_bytes() == content


@pytest.mark.parametrize("encoding", ["shift_jis", "gb18030", "iso2022_jp", "utf-8-sig"])
def test_an_ascii_edit_leaves_every_other_byte(sit, encoding):
    change(sit, JAPANESE.encode(encoding), edit("port = 80", "port = 81"))
    assert Path("f").read_bytes() == JAPANESE.replace("80", "81").encode(encoding)


@pytest.mark.parametrize(
    ("before", "call", "after"),
    [
        ("\ufeffa\r\nb\r\n", edit("a", "é\nc"), "\ufeffé\r\nc\r\nb\r\n"),
        ("\ufeffa\r\nb\r\n", write("é\n"), "\ufeffé\r\n"),
        ("a\rb\r", edit("a\nb", "a\nc\nb"), "a\rc\rb\r"),
        ("a\nz\nb\r\nc\r\n", edit("b\nc", "b\nx\nc"), "a\nz\nb\r\nx\r\nc\r\n"),
        ("a\nb\r\nc\r\n", write("a\nb\nx\n"), "a\nb\r\nx\r\n"),
        ("\x1b[1ma\x1b(B\n", edit("a", "é"), "\x1b[1mé\x1b(B\n"),
    ],
)
def test_line_ends_and_a_byte_order_mark_survive(sit, before, call, after):
    change(sit, before.encode(), call)
    assert Path("f").read_bytes() == after.encode()
