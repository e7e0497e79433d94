"""Parsed manual pages on disk, since `man` takes a tenth of a second for each. Any of the files may be deleted."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from aish.programs import manual
from aish.programs.manual import Entry, read_page
from aish.store.jsonl import make_private_folder, open_privately

VERSION = 1
_USUAL_ROOTS = ("/usr/share/man", "/usr/local/share/man", "/usr/local/man")


class PageCache:
    """One file for each topic. It holds while the page's source, the folders of the manual and the parser are as they
    were, so a page that is installed, upgraded or removed is noticed."""

    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self._folder = folder
        # man looks beside each folder of PATH, unless MANPATH says otherwise.
        beside = (os.path.dirname(each) for each in environ.get("PATH", "").split(":") if os.path.isabs(each))
        named = filter(os.path.isabs, environ.get("MANPATH", "").split(":"))
        roots = [*named, *(f"{prefix}/{name}" for prefix in beside for name in ("man", "share/man")), *_USUAL_ROOTS]
        self._watched = [manual.__file__, *(f"{root}/man{number}" for root in roots for number in "18657")]
        self._search_path = environ.get("MANPATH", "")

    def load(self, topic: str) -> str | None:
        """The page's text, "" if it is known to have none, or None if `man` must be asked."""
        try:
            record = json.loads((self._folder / f"{topic}.json").read_bytes())
            if record["v"] != VERSION or record["stamp"] != self._stamp(record["source"]):
                return None
            text: str = record["text"] + ""
            parsed = {
                "entries": {flag: Entry(*entry) for flag, entry in record["entries"].items()},
                "mentioned_flags": frozenset(record["mentioned_flags"]),
                "headings": dict(record["headings"]),
                "subcommands": dict(record["subcommands"]),
            }
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        vars(read_page(text)).update(parsed)  # where `cached_property` keeps them
        return text

    def save(self, topic: str, text: str, source: str) -> None:
        page = read_page(text)
        record = {
            "v": VERSION,
            "source": source,
            "stamp": self._stamp(source),
            "text": text,
            "entries": {flag: [entry.heading, entry.meaning] for flag, entry in page.entries.items()},
            "mentioned_flags": sorted(page.mentioned_flags),
            "headings": page.headings,
            "subcommands": page.subcommands,
        }
        with suppress(OSError):
            make_private_folder(self._folder)
            # A file that is read while it is half written does not parse, and so counts as missing.
            with open(self._folder / f"{topic}.json", "w", encoding="ascii", opener=open_privately) as file:
                file.write(json.dumps(record))

    def _stamp(self, source: str) -> int:
        states = []
        for path in (*self._watched, source):
            with suppress(OSError):
                state = os.stat(path)
                states.append((state.st_ino, state.st_size, state.st_mtime_ns))
        return zlib.crc32(ascii((self._search_path, *dict.fromkeys(states))).encode())
