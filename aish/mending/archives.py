"""Mends the program or the flag that an archive is opened with, going by the archive's first bytes."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

from aish.mending.suspect import Edit, Suspect
from aish.syntax.values import Word


class _Format(NamedTuple):
    name: str
    magic: bytes
    tar_flags: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()  # those that print it, search it and unpack it
    offset: int = 0


_ZIP = _Format("zip", b"PK\x03\x04")
_FORMATS = (
    _Format("gzip", b"\x1f\x8b", ("-z", "--gzip"), ("zcat", "zgrep", "gunzip")),
    _Format("bzip2", b"BZh", ("-j", "--bzip2"), ("bzcat", "bzgrep", "bunzip2")),
    _Format("xz", b"\xfd7zXZ\0", ("-J", "--xz"), ("xzcat", "xzgrep", "unxz")),
    _Format("zstd", b"\x28\xb5\x2f\xfd", ("--zstd",), ("zstdcat", "zstdgrep", "unzstd")),
    _Format("tar", b"ustar", offset=257),
    _ZIP,
)
_JOBS = {tool: job for each in _FORMATS for job, tool in enumerate(each.tools)} | {"grep": 1, "unzip": 2}
_PACKERS = ("gzip", "bzip2", "xz", "zstd")


async def mend_archive(suspect: Suspect) -> AsyncIterator[Edit]:
    invocation, program = suspect.invocation, suspect.invocation.program
    if program == "tar":
        files = invocation.values("-f") if invocation.has("-x", "-t", "--list") else []
    elif program in _PACKERS:
        files = list(invocation.operands) if invocation.has("-d") else []
    else:
        files = list(invocation.operands[_JOBS[program] == 1 :]) if program in _JOBS else []
    if len(files) != 1 or not suspect.starts_line or not (real := await _format_of(suspect, files[0])):
        return
    file, reason = files[0], f"{files[0].text} is in {real.name} format"
    is_tar = real.name == "tar" or ".tar." in file.text or file.text.endswith((".tgz", ".tbz2", ".txz"))
    if program == "tar" and real is _ZIP:
        into = [f"-d {folder.source}" for folder in invocation.values("-C")]
        words = ["unzip", *["-l"] * (not invocation.has("-x")), file.source]
        yield suspect.replace(" ".join([*words, *(word.source for word in invocation.operands), *into]), reason)
    elif program in _PACKERS:
        if real.name in _PACKERS and real.name != program:
            yield suspect.respell(suspect.name, real.name, reason)
    elif program == "tar" and not is_tar and re.search(r"\.(sql|log|txt|csv|json)\.", file.text):
        tool = f"{real.tools[2]} -k" if invocation.has("-x") else real.tools[0]
        yield suspect.replace(f"{tool} {file.source}", f"{file.text} is one packed file, and no archive")
    elif program == "tar":
        # tar finds the format by itself, if it is not told the wrong one.
        for option in invocation.given(*(flag for each in _FORMATS if each is not real for flag in each.tar_flags)):
            source, letter = option.word.source, next((flag[1] for flag in real.tar_flags if len(flag) == 2), "")
            mended = "" if source.startswith("--") else source.replace(option.name[1], letter, 1)
            yield suspect.rewrite([(option.word, mended if mended != "-" else "")], reason)
    elif program == "unzip" and is_tar and real is not _ZIP:
        into = [f"-C {folder.source}" for folder in invocation.values("-d")]
        yield suspect.replace(" ".join(["tar", "-tf" if invocation.has("-l") else "-xf", file.source, *into]), reason)
    elif program not in real.tools and not (invocation.options and _JOBS[program] == 2):
        tools = ("", "", "unzip") if real is _ZIP else real.tools
        if tools and (tool := tools[_JOBS[program]]) not in ("", program):
            yield suspect.respell(suspect.name, tool, reason)


async def _format_of(suspect: Suspect, word: Word) -> _Format | None:
    with suppress(OSError):
        start = await suspect.host.read_file(suspect.path(word.text), 512) if word.is_fixed else b""
        return next((each for each in _FORMATS if start.startswith(each.magic, each.offset)), None)
    return None
