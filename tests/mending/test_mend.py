"""Mending, on real files. Every failure here is that of a real program, in a throwaway folder."""

import asyncio
import os
import shlex
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aish.executor.batch import BatchHost
from aish.mending import mend
from aish.mending.rows import rows_of
from aish.mending.spelling import meant_by, nearest
from aish.mending.suspect import quote
from aish.ports import Outcome
from aish.syntax.parser import parse
from tests.pretend_host import PretendHost
from tests.terminal.driver import need

PROJECT = r"""
mkdir -p logs docs src lib bin
echo hit >logs/access.log; echo a >'docs/user guide.md'; echo b >report-2024.txt; echo c >src/main.c
touch src/util.py lib/util.py "docs/it's \$(here).txt"
printf 'build:\n\t@echo built\nclean:\n\t@echo cleaned\n' >Makefile
printf '#!/bin/bash\nall=(a b)\n' >bin/task.sh; echo 'print(1)' >bin/plain.py
tar -cjf old.tar.bz2 src; gzip -k logs/access.log; mv logs/access.log.gz past.gz
git init -qb main; git config user.name t; git config user.email t@example.com; git remote add hub ../hub.git
git add -A; git commit -qm one; git switch -qc topic/search; git commit -q --allow-empty -m two; git switch -q main
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    need("git", "make", "bzip2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")
    subprocess.run(["bash", "-ec", PROJECT], check=True)
    return tmp_path


def fix_of(command, failure=None, host=None, **facts):
    async def work():
        machine = host or BatchHost()
        return await mend(command, machine, replace(await machine.facts(), **facts), failure)

    return (mended := asyncio.run(work())) and mended.command


def fix_after_running(command):
    done = subprocess.run(["bash", "-c", command], input=b"", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return fix_of(command, Outcome(command, done.returncode, os.getcwd(), done.stdout))


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("gti stauts", "git status"),
        ("ls-l", "ls -l"),
        ("git stash lsit", "git stash list"),
        ("ls --sort=szie", "ls --sort=size"),
        ("ls –l", "ls -l"),
        ("echo é && wc -l <access.log", "wc -l <logs/access.log"),
        ("cat acess.log | wc -l", "cat logs/access.log | wc -l"),
        ("cat makefile", "cat Makefile"),
        ("cat docs/user guide.md", "cat 'docs/user guide.md'"),
        ("rm docs/user guide.md", "rm 'docs/user guide.md'"),
        ("wc -l *.log", "wc -l logs/*.log"),
        ("grep hit logs", "grep -r hit logs"),
        ("rm lib", "rm -r lib"),
        ("mkdir a/b", "mkdir -p a/b"),
        ("cp Makefile new/", "mkdir -p new && cp Makefile new/"),
        ("cp Makefile dosc/", "cp Makefile docs/"),
        ("tar tzf old.tar.bz2", "tar tjf old.tar.bz2"),
        ("tar -t --file=odl.tar.bz2", "tar -t --file=old.tar.bz2"),
        ("tar -czf src", "tar -czf src.tar.gz src"),
        ("grep hit past.gz", "zgrep hit past.gz"),
        ("grep Makefile built", "grep built Makefile"),
        ("ln -s latest Makefile", "ln -s Makefile latest"),
        ("git switch search", "git switch topic/search"),
        ("git log master", "git log main"),
        ("git push origin main", "git push hub main"),
        ("git branch -d topic/search", "git branch -D topic/search"),
        ("git commit -m two more words", "git commit -m 'two more words'"),
        ("make claen", "make clean"),
        ("bin/task.sh", "chmod +x bin/task.sh && bin/task.sh"),
        ("bin/plain.py", "python3 bin/plain.py"),
        ("cd/tmp", "cd /tmp"),
        ("git diff main..topic/serach", "git diff main..topic/search"),
        ("head 2 Makefile >out", "head -n 2 Makefile >out"),
        ("cut -d; -f1 Makefile", "cut -d';' -f1 Makefile"),
        ("cut -d '\\t' -f1 Makefile", "cut -d $'\\t' -f1 Makefile"),
        pytest.param("echo a >>x; gti log && echo b; echo c >>x", "git log && echo b", id="what has run is left out"),
    ],
)
def test_a_failure_with_one_cure_gets_it(project, typed, fix):
    assert fix_after_running(typed) == fix


@pytest.mark.parametrize(
    "typed",
    [
        pytest.param("grep absent Makefile", id="nothing is wrong"),
        pytest.param("cat util.py", id="two files have the name"),
        pytest.param("cat report-2023.txt", id="another number"),
        pytest.param("cat src/main.cc", id="another format"),
        pytest.param("cat /nowhere/access.log", id="a whole path is meant"),
        pytest.param("rm access.log", id="deleting a file elsewhere"),
        pytest.param("rm reprot-2024.txt", id="deleting a file of another name"),
        pytest.param("git branch -D topic/serach", id="deleting a branch of another name"),
        pytest.param("git checkout srcc", id="discarding edits"),
        pytest.param("echo x >log/access.log", id="overwriting a file elsewhere"),
        pytest.param("cta absent", id="the fix would fail too"),
    ],
)
def test_a_failure_with_no_sure_cure_gets_none(project, typed):
    assert fix_after_running(typed) is None


@pytest.mark.parametrize(
    ("proposal", "fix"),
    [
        ("sort /var/nowhere/access.log | head", "sort logs/access.log | head"),
        ("sed -i s/a/b/ access.log", "sed -i s/a/b/ logs/access.log"),
        ("diff main.c access.log", "diff src/main.c logs/access.log"),
        ("git log -1 -- main.c", "git log -1 -- src/main.c"),
        ("make biuld", "make build"),
        ("find . -name '*.a' -o -name '*.b' -exec ls {} +", r"find . \( -name '*.a' -o -name '*.b' \) -exec ls {} +"),
        ("tar -xf old.tar.bz2 -C out", "mkdir -p out && tar -xf old.tar.bz2 -C out"),
        *(
            (right, None)
            for right in ("cat Makefile", "touch access.log && cat access.log", "cd src && cat access.log")
        ),
        *((nested, None) for nested in ("sh -c 'cat access.log'", "echo `cat access.log`")),
        *((harmful, None) for harmful in ("rm access.log", "rm src", "find log -delete", "mr Makefile", "make claen")),
        *((harmful, None) for harmful in ("sed -i d acess.log", "sed -i d /nowhere/access.log", "mv main.c /dev/null")),
        *((harmful, None) for harmful in ("truncate -s0 access.log", "sort access.log -o access.log")),
    ],
)
def test_a_proposal_is_mended_by_the_checks_alone_and_never_into_harm(project, proposal, fix):
    assert fix_of(proposal) == fix


@pytest.mark.parametrize(
    ("name", "fix"),
    [("htop", None), ("gsed", None), ("rn", None), ("sl", "ls"), ("python", "python3"), ("srve", "serve")],
)
def test_a_program_that_is_not_installed_is_no_typo(project, name, fix):
    programs = {"top", "sed", "rm", "ln", "ls", "python3"}
    failure = Outcome(name, 127, str(project), f"bash: {name}: command not found".encode())
    assert fix_of(name, failure, programs=programs, aliases={"serve": "ls"}) == fix


@pytest.mark.parametrize(
    ("output", "fix"),
    [
        ("To go on, use\n    git push --tags", "git push --tags"),
        ("To go on, use\n    git push --force", None),
        ("To go on, use\n    git push; touch x", None),
        ("To go on, use\n    git push $(touch x)", None),
        ("To go on, use\n    curl example.com", None),
        ("To go on, use\n    git push --tags\n    git push --all", None),
        ("    git push --set-upstream hub a;touch$IFS/x", "git push --set-upstream hub 'a;touch$IFS/x'"),
        ("    git push --set-upstream hub --force", None),
        ("    git push --set-upstream hub a\u202eb", None),
    ],
)
def test_what_an_output_suggests_stays_text(project, output, fix):
    assert fix_of("git push", Outcome("git push", 1, str(project), output.encode())) == fix


def test_a_missing_script_is_no_misspelt_subcommand(project):
    output = b'npm error Missing script: "start"\nnpm error Did you mean one of these?\n  npm star # Mark your favorite'
    assert fix_of("npm start", Outcome("npm start", 1, str(project), output), programs={"npm"}) is None


def test_a_real_name_is_quoted(project):
    assert shlex.split(fix_of(r"cat it\'s\ \$\(here\).txt")) == ["cat", "docs/it's $(here).txt"]


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("cat main.c", "cat src/main.c"),
        ("cat ~/tood", "cat ~/todo"),
        ("git log --onelien", "git log --oneline"),
        ("find . --name x", "find . -name x"),
    ],
)
def test_files_and_manuals_are_those_of_the_host(command, fix):
    assert fix_of(command, host=PretendHost()) == fix


@pytest.mark.parametrize(
    ("word", "names", "meant"),
    [
        ("tset", "test set", "test"),
        ("cst", "cat cut", "cat"),
        ("bat", "bar.x hut", None),
        ("instal", "install uninstall", "install"),
        ("uninstall", "install", None),
        ("tes", "test yes", None),
        ("test", "test tests", None),
        ("recursvie", "recursive", "recursive"),
        ("dependecnis", "dependencies", "dependencies"),
    ],
)
def test_a_near_miss_has_one_nearest_name(word, names, meant):
    assert nearest(word, names.split()) == meant


def test_every_cure_is_well_formed():
    verbs = {"write", "before", "after", "join", "exchange", "put", "swap", "edit", "choose", "nothing"}
    assert {row.cure.removeprefix("else ").split()[0] for row in rows_of("cures.txt")} <= verbs
    for row in (*rows_of("cures.txt"), *rows_of("slips.txt")):
        assert row.complaint is None or row.said(None) is None
        assert row.said("") in (None, {})


@pytest.mark.parametrize(
    ("word", "names", "meant"),
    [
        ("size", "id size_gb", "size_gb"),
        ("size", "size_gb size_mb", None),
        ("hostname", "host port", "host"),
        ("name", "id title", "title"),
        ("name", "title label", None),
        ("colour", "id title", None),
        ("install", "uninstall", None),
    ],
)
def test_a_name_is_known_by_a_part_or_by_another_word_for_it(word, names, meant):
    assert meant_by(word, names.split()) == meant


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("a '\"$`\\!\t~*;é", min_size=1))
def test_quoted_text_is_one_fixed_word(text):
    (command,) = parse(f"echo {quote(text)}").commands
    assert [(word.text, word.is_fixed) for word in command.words[1:]] == [(text, True)]


PIECES = (
    "git tar cat find sudo chmod sqlite3 make ln -f -x -m -s -C -exec main.c my file.txt * ~ / '' ' | && ; > ( ) $x é"
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=6), st.sampled_from([None, b"", b"main.c: No such file"]))
def test_any_line_gets_no_fix_or_one_that_parses(pieces, output):
    line = " ".join(pieces)
    fix = fix_of(line, None if output is None else Outcome(line, 1, "/work", output), PretendHost())
    assert fix is None or (fix != line and not parse(fix).problems)
