import asyncio
import json

import pytest

from aish.executor.batch import BatchHost
from aish.programs.manual import read_page
from tests.terminal.driver import need


@pytest.fixture
def pages(tmp_path, monkeypatch):
    need("man")
    monkeypatch.setenv("MANPATH", str(tmp_path))
    (tmp_path / "man1").mkdir()
    return tmp_path / "man1"


def write(pages, meaning):
    (pages / "brew.1").write_text(f".TH BREW 1\n.SH NAME\nbrew\n.SH OPTIONS\n.TP\n\\-s\n{meaning}\n")


def meaning_in_a_new_process(home):
    read_page.cache_clear()
    host = BatchHost()
    host.cache_dir = home
    text = asyncio.run(host.manual("brew"))
    return text and read_page(text).entries["-s"].meaning


def test_a_page_that_comes_changes_or_goes_is_noticed(pages, home):
    assert meaning_in_a_new_process(home) is None
    for meaning in ("sweet", "very sweet"):
        write(pages, meaning)
        assert meaning_in_a_new_process(home) == meaning
    (pages / "brew.1").unlink()
    assert meaning_in_a_new_process(home) is None


@pytest.mark.parametrize(
    ("changes", "meaning"),
    [({}, "from the cache"), ({"v": 2}, "sweet"), ({"text": None}, "sweet"), ({"entries": [1]}, "sweet")],
)
def test_only_a_sound_file_of_this_version_is_used(pages, home, changes, meaning):
    write(pages, "sweet")
    meaning_in_a_new_process(home)
    file = home / "manuals/brew.json"
    assert file.stat().st_mode & 0o777 == 0o600
    file.write_text(json.dumps(json.loads(file.read_text()) | {"entries": {"-s": ["-s", "from the cache"]}} | changes))
    assert meaning_in_a_new_process(home) == meaning


def test_a_cache_that_is_torn_or_cannot_be_written_is_done_without(pages, home):
    write(pages, "sweet")
    (home / "manuals").mkdir()
    (home / "manuals/brew.json").write_text('{"v": 1, "sou')
    assert meaning_in_a_new_process(home) == meaning_in_a_new_process(home / "manuals/brew.json") == "sweet"
