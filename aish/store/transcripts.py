"""Stored conversations as text: the work behind `aish --sessions` and `:sessions`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from aish.errors import AishError, UsageError
from aish.store import sessions
from aish.store.sessions import Record

Warn = Callable[[str], None]

USAGE = "[show ID [N] | search TEXT | delete ID]"
_SNIPPET = 70


def sessions_command(folder: Path, words: Sequence[str], warn: Warn, as_json: bool = False) -> str:
    """What to print, which is empty if nothing was found. With `as_json` it is one object a line."""
    match list(words):
        case [] | ["list"]:
            rows = [_overview(id, records) for id, records in _conversations(folder, warn)]
            text = "\n".join(map(_overview_line, rows))
        case ["show", name, *count] if len(count) <= 1:
            last = _count(count[0]) if count else 0
            rows = sessions.read(folder, sessions.find(folder, name))[-last:]
            text = transcript(rows)
        case ["search", *terms] if any(map(str.strip, terms)):
            pattern = re.compile(r"\s+".join(map(re.escape, " ".join(terms).split())), re.IGNORECASE)
            hits = [
                (id, record, match)
                for id, records in _conversations(folder, warn)
                for record in records
                if (match := pattern.search(record["content"]) or pattern.search(str(record.get("context", ""))))
            ]
            rows = [{"id": id} | record for id, record, _ in hits]
            text = "\n".join(f"{id}  {record['role']}: {_snippet(match)}" for id, record, match in hits)
        case ["delete", name]:
            sessions.delete(folder, id := sessions.find(folder, name))
            rows, text = [{"deleted": id}], f"deleted {id}"
        case _:
            raise UsageError(f"cannot make sense of {' '.join(words)!r}", f"give {USAGE}, or nothing for a list")
    return "\n".join(map(json.dumps, rows)) if as_json else text


def openings(folder: Path) -> dict[str, str]:
    """The first question of each conversation, by its id. The latest comes first."""
    overviews = [_overview(id, records) for id, records in _conversations(folder, lambda _: None)]
    return {overview["id"]: overview["title"] for overview in reversed(overviews)}


def transcript(records: Iterable[Record]) -> str:
    return "\n\n".join(map(_entry, records))


def _entry(record: Record) -> str:
    speaker, calls = "summary" if "keeps" in record else record["role"], record.get("tool_calls")
    lines = [json.dumps(call, ensure_ascii=False) for call in calls] if isinstance(calls, list) else []
    said = "\n".join(filter(None, (record["content"].strip("\n"), *lines)))
    return f"{speaker}  {_minute(record.get('ts'))}\n{said}"


def _conversations(folder: Path, warn: Warn) -> Iterator[tuple[str, list[Record]]]:
    for id in sessions.all_ids(folder):
        try:
            yield id, sessions.read(folder, id)
        except AishError as error:
            warn(str(error))


def _overview(id: str, records: list[Record]) -> Record:
    opening = next((record["content"] for record in records if record["role"] == "user"), "")
    return {
        "id": id,
        "messages": len(records),
        "started": records[0].get("ts") if records else None,
        "updated": records[-1].get("ts") if records else None,
        "title": " ".join(opening.split())[:_SNIPPET],
    }


def _overview_line(row: Record) -> str:
    noun = "message " if row["messages"] == 1 else "messages"
    return f"{row['id']}  {_minute(row['updated']):16}  {row['messages']:3} {noun}  {row['title']}".rstrip()


def _count(word: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", word):
        raise UsageError(f"{word!r} is not a number of messages", "give 1 or more, as in `show ID 10`")
    return int(word)


def _minute(timestamp: object) -> str:
    return timestamp[:16].replace("T", " ") if isinstance(timestamp, str) else ""


def _snippet(match: re.Match[str]) -> str:
    start, end = max(0, match.start() - _SNIPPET // 2), match.end() + _SNIPPET // 2
    before, after = "…" if start else "", "…" if end < len(match.string) else ""
    return before + " ".join(match.string[start:end].split()) + after
