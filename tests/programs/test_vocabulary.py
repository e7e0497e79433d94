import asyncio

import pytest

from aish.programs.manual import Page
from aish.programs.vocabulary import vocabulary_after
from tests.pretend_host import PretendHost


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("git", "-C log status"),
        ("git -C", "-C"),
        ("git -C src", "-C log status"),
        ("sudo -u me git log", "--merges --no-merges --oneline"),
        ("g log main", "--merges --no-merges --oneline"),
        ("git status", "-C"),
        ("ls", "--all -a -l -S --ignore= -I --color"),
        ("ls --", ""),
        ("read", "-r"),
        ("rg", ""),
    ],
)
def test_the_manual_says_what_may_come_next(typed, words):
    host = PretendHost(aliases={"g": "git"})
    assert " ".join(asyncio.run(vocabulary_after(typed.split(), host, host.known)).words) == words


@pytest.mark.parametrize(
    ("synopsis", "section", "names"),
    [
        ("tool <command>", "COMMANDS\n       go     Set off.\n\n       stop\n              Halt.\n", "go stop"),
        (
            "tool {go | stop}",
            "DESCRIPTION\n       It has two\n       modes.\n\n       go, run (x(8))\n           Go.\n",
            "go run",
        ),
        ("tool go\n       tool stop", "COMMANDS\n       go [N], stop [N]\n           Move.\n", "go stop"),
        ("tool [script]", "COMMANDS\n       quit\n           A key of the program.\n", ""),
    ],
)
def test_subcommands_are_read_from_each_style_of_page(synopsis, section, names):
    page = Page(f"NAME\n       tool - works\n\nSYNOPSIS\n       {synopsis}\n\n{section}")
    assert " ".join(page.subcommands) == names
