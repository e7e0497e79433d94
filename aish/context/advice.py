"""What a project's AGENTS.md says that bears on a request. It is only advice to the model."""

import os

from aish.context.cleaning import GLIMPSE
from aish.context.project import read_text
from aish.context.wording import FILLER, words_of
from aish.ports import Host

_NAME = "AGENTS.md"
_BYTES_READ = 64 * 1024


async def advice_for(request: str, host: Host, cwd: str, characters: int) -> list[str]:
    """From the nearest one, up to the repository's top: all of it if it fits, or the lines that share most words."""
    while not (text := await read_text(host, os.path.join(cwd, _NAME), _BYTES_READ)):
        if await host.file_kind(os.path.join(cwd, ".git")) or cwd == (cwd := os.path.dirname(cwd)):
            return []
    lines = list(dict.fromkeys(line.strip() for line in text.splitlines() if words_of(line) and "```" not in line))
    wanted, kept = words_of(request) - FILLER, []
    if sum(map(len, lines)) > characters:
        lines = [line for line in lines if words_of(line) & wanted]
    for line in sorted(lines, key=lambda line: -len(words_of(line) & wanted)):
        if len(line) <= characters:
            kept.append(line)
            characters -= len(line)
    shown = [f"Advice from {_NAME}:", *(line for line in lines if line in kept)]
    return [GLIMPSE + line for line in shown] if kept else []
