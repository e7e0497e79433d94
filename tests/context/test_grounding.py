import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.context.examples import BANK
from aish.context.grounding import Grounding, grounding_for
from aish.context.prompt import opening
from aish.context.terms import terms
from aish.programs.manual import Page
from aish.syntax.parser import parse
from tests.pretend_host import PAGES, PretendHost


class HostWithFolders(PretendHost):
    async def file_kind(self, path):
        return "folder" if path in ("/a", "/b") or path.endswith("/x") else await super().file_kind(path)


def grounded(request):
    host = HostWithFolders()
    return asyncio.run(grounding_for(request, host, host.known))


@pytest.mark.parametrize(
    ("request_", "notes"),
    [
        ("compile src/main.c", ""),
        ("compile main.c", "File: src/main.c"),
        ("mail report_2024.txt", "File: Report_2024.txt"),
        ("the median of sales.csv", "sales.csv has a header and the columns $1 day, $2 price\n  » 1,2"),
        (
            "delete logs older than a week in ./build",
            "build/ is a folder: a.log\nRecipe: find build -type f -name '*.log' -mtime +7 -delete",
        ),
    ],
)
def test_the_model_is_told_what_names_do_not_show(request_, notes):
    assert grounded(request_).notes == notes


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("unpack backup.tar.gz into /tmp/x", "tar -xzf site.tar.gz -C /tmp/x"),
        ("what is using port 8080", "lsof -i :8080"),
        ("take back my last commit, keeping the changes", "git reset --soft HEAD~1"),
    ],
)
def test_the_nearest_example_comes_last(request_, command):
    assert grounded(request_).examples[-1].command == command


@pytest.mark.parametrize("request_", ["why is the disk full", "write a commit message", "thanks", "list files " * 500])
def test_nothing_is_added_where_no_command_is_wanted(request_):
    assert grounded(request_) == Grounding()


def test_every_example_parses_and_is_indexed():
    rows = [line.split("\t") for line in BANK.read_text().splitlines() if "\t" in line]
    assert len(rows) > 400
    assert [command for _, command, _ in rows if parse(command).problems] == []
    assert [request for request, _, known in rows if set(known.split()) != terms(request)] == [], "see the bank's head"


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("files changed this week", "find . -type f -mtime -7"),
        ("files not accessed in two hours under ~/x", "find ~/x -type f -amin +120"),
        (
            "count jpg and png files over 2 MB",
            "find . -type f \\( -name '*.jpg' -o -name '*.png' \\) -size +2M | wc -l",
        ),
        ("list files smaller than 1 MB", "find . -type f -size -1024k"),
        ("delete *.o files except main.o", "find . -type f -name '*.o' ! -name 'main.o' -delete"),
        ("remove empty folders in /a", "find /a -type d -empty -delete"),
        ("delete the directories in /a", None),
        ("move .iso files from /a to '/b c/'", None),
        ("copy hidden files from /a to /b", "find /a -type f -name '.*' -exec cp -it /b {} +"),
        ("top-level files owned by root in /a", "find /a -maxdepth 1 -type f -user root"),
        ('files that contain "it\'s"', "find . -type f -exec grep -q 'it'\\''s' {} \\; -print"),
        ("show the five biggest files here", "find . -type f -exec du -bh {} + | sort -rh | head -n 5"),
        ("in /a and its subfolders, count the files", "find /a -type f | wc -l"),
        ("remove all 'tmp' folders", "find . -type d -name 'tmp' -prune -exec rm -r {} +"),
        ("folders that hold .c files", None),
        ("search for 'a b' in the .c files", "find . -type f -name '*.c' -exec grep -Hn 'a b' {} +"),
        ("list files", None),
        ("files larger than 10 MB or older than 3 days", None),
        ("files no larger than 5 MB", None),
        ("show the staged .py files", None),
        ("delete files that are not older than 2 days", None),
    ],
)
def test_a_search_is_put_together_from_its_clauses(request_, command):
    grounding = grounded(request_)
    assert (grounding.recipes[0] if grounding.is_exact else None) == command


@pytest.mark.parametrize(
    "request_",
    [
        "delete duplicate files in /a",
        "remove trailing spaces from the .c files in /a",
        "remove 'DRAFT' from the .md files in /a",
        "delete the 3 oldest files in /a",
        "delete files",
        "delete those .txt files",
        "delete the .c files except those containing 'keep'",
        "delete the files from last week in /a",
        "delete 2 files in /a",
        "show the deleted files in /a",
    ],
)
def test_no_recipe_deletes_more_than_was_understood(request_):
    assert "-delete" not in grounded(request_).notes


@given(st.integers(0, len(PAGES["ls"])), st.text(max_size=20))
def test_a_damaged_page_yields_only_flags_that_it_holds(cut, noise):
    page = Page(PAGES["ls"][:cut] + noise)
    assert all(flag in page.text for flag in page.entries)


def test_the_opening_alternates_and_gives_way_to_a_persona_or_a_small_context():
    system, *turns = opening("SomeOS", persona=None)
    assert "SomeOS" in system.content
    assert [turn.role for turn in turns] == ["user", "assistant"] * (len(turns) // 2)
    assert len(opening("SomeOS", persona=None, context_size=1024)) == 1
    (alone,) = opening("SomeOS", persona="You review code.")
    assert alone.content.startswith("You review code.")
