import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.checks.verify import verify
from aish.executor.batch import BatchHost
from tests.pretend_host import PretendHost


def checked(command, request="", host=None, **others):
    host = host or PretendHost()
    return asyncio.run(verify(command, request, host, host.known, **others))


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("rg x", "rg is not installed"),
        ("ls | sudo xargs rg", "rg is not installed"),
        ("find . -exec sh -c 'rg x' \\;", "rg is not installed"),
        ("ls -laG", "ls has no option -G on this system"),
        ("ls --colour", "ls has no option --colour on this system"),
        ("find . -mtiem 1", "find has no option -mtiem on this system"),
        ("find . -exec ls -G {} +", "ls has no option -G on this system"),
        ("git -C src log --online", "git log has no option --online on this system"),
        ("git stauts", "git has no subcommand stauts"),
        ("cat missing.txt", "missing.txt does not exist"),
        ("wc -l < missing.txt", "missing.txt does not exist"),
        ("cd src && cat notes.txt", "notes.txt does not exist"),
        ("echo a > one; cat two", "two does not exist"),
        ("cat ~/done", "~/done does not exist"),
        ("sed -i '' s/a/b/ notes.txt", "s/a/b/ does not exist"),
        ("tar xzf site.tgz", "site.tgz does not exist"),
        ("sort --parallel 2 gone", "gone does not exist"),
        ("tar cfb y.tar 20 gone", "gone does not exist"),
        ("./run.sh", "./run.sh does not exist"),
        ("wc -l *.py", "no file matches *.py"),
        ("grep x src", "src is a directory, so grep needs -r"),
        ("cat /path/to/file", "/path/to/file is a placeholder, not a real name"),
        ("cat <file>", "<file> is a placeholder, not a real name"),
        ("ssh <host> ls", "<host> is a placeholder, not a real name"),
        ("touch your_file.txt", "your_file.txt is a placeholder, not a real name"),
        ('rm -r "$BUILD/"', "$BUILD is not set"),
        ("echo $a; a=1", "$a is not set"),
        ("find . -name x | rm", "rm does not read names from a pipe without xargs"),
        ("find . -exec rm {}", "find's -exec must end with \\; or with {} +"),
    ],
)
def test_a_fault_is_named_exactly(command, complaint):
    assert checked(command).complaints == (complaint,)


@pytest.mark.parametrize(
    "command",
    [
        "ls -laS --al --color=auto -I -x -Ifoo --help -- src",
        "find . -mtime -1 -newermt today -name -x",
        "git log --no-merges -5",
        "ssh -4N -p22 box ls -Z",
        "ls -color=auto",
        "ls -V",
        "zgrep -i x",
        "mkdir -p a/b && cd a/b && touch c && cat c",
        "ls > list.txt; wc -l *.txt list.txt",
        "make && ./program",
        "sort --parallel 2 notes.txt; sort --batch-size 4 notes.txt",
        "tar cfb y.tar 20 notes.txt",
        "tar --delete -f notes.txt member",
        "grep --after-context 2 x notes.txt",
        "grep --reg x notes.txt",
        "chmod -x -R src",
        "sudo --chdir src cat main.c",
        "sh -c 'cd src'; cat notes.txt",
        "cp notes.txt new.txt && cat new.txt",
        "cat 'my file.txt' ~/todo - /dev/stdin",
        "test -f maybe && cat maybe",
        "cat maybe || echo none",
        "rm -f maybe",
        "sudo cat /locked/secret",
        "grep -r -e x src; head -n 5 notes.txt",
        "apt install ripgrep && rg x",
        "greet() { echo $1; }; greet",
        'for f in *; do echo "$f"; done; read -r a b; echo $b $RANDOM ${X:-none} $EDITOR',
        "for ((i = 0; i < 3; i++)); do echo $i; done",
        "source notes.txt; echo $FROM_IT",
        "echo '$single' '<b>' '<name>x</name>'",
        "cat <<'EOF' > page.html\n<title>\nEOF",
        "echo $SECRET_12345678 <SECRET_12345678>; cat SECRET_12345678",
    ],
)
def test_a_sound_command_gets_no_complaint(command):
    assert checked(command).complaints == ()


@pytest.mark.parametrize(
    ("request_", "command", "complaint"),
    [
        ("create Todo.md", "touch todo.md", "the request says Todo.md, not todo.md"),
        ("how long is src/main.c?", "touch src/main.cc", "the request says src/main.c, not src/main.cc"),
        ("show Report_2024.txt", "cat notes.txt", "the request names Report_2024.txt, but the command does not"),
        ("list /work/src", "ls", "the request names /work/src, but the command does not"),
        ('search for "needle"', "grep x notes.txt", "the request names needle, but the command does not"),
        ("show /work/src/main.c", "cat ./src/main.c", None),
        ("show src/main.c", "cd src && cat main.c", None),
        ("show ~/todo", 'cat "$HOME/todo"', None),
        ("list /work/", "ls", None),
        (
            "find the logs here",
            "find / -name x",
            "the request means the current directory, but the command starts at /",
        ),
        ("find the logs on this machine", "find / -name x", None),
        ("install node.js", "apt install nodejs", None),
        ("why does src/main.c not link", "apt install libssl-dev", None),
        ("create /path/to/x", "touch /path/to/x", None),
    ],
)
def test_names_are_used_as_the_request_gives_them(request_, command, complaint):
    assert checked(command, request_).complaints == ((complaint,) if complaint else ())


@pytest.mark.parametrize("command", ["ls |", "echo 'open", "cat <<EOF\nno end", "ls \\"])
def test_what_bash_cannot_parse_is_incomplete(command):
    checks = checked(command)
    assert not checks.is_complete
    assert checks.complaints
    assert checks.made == ()


@pytest.mark.parametrize(
    ("command", "made"),
    [
        ("ls", "syntax, programs"),
        ("ls -l src", "syntax, programs, flags, files"),
        ("ls -l | wc -l", "syntax, programs"),
        ("echo $HOME", "syntax, programs, variables"),
        ("ls -G", "syntax, programs"),
    ],
)
def test_only_checks_that_were_made_and_passed_are_listed(command, made):
    assert ", ".join(checked(command).made) == made


def test_flags_are_not_judged_without_a_page_or_behind_the_users_own_definition():
    hosts = [PretendHost(pages={}), PretendHost(aliases={"ls": "eza"}), PretendHost(functions={"ls": ""})]
    assert [checked("ls -G", host=host).complaints for host in hosts] == [(), (), ()]
    assert checked("ls -G", host=PretendHost(aliases={"ls": "ls --color"})).complaints


def test_a_wrong_flag_comes_with_the_lines_that_bear_on_it():
    manual = checked("ls --colour", "list by size").manual
    assert manual[:2] == ("--color[=WHEN]: paint the names", "-S: sort by size, largest first")


def test_the_commands_of_one_reply_count_for_each_other():
    assert checked("cat $A new", before=["A=1", "cat gone", "touch new"]).complaints == ()
    assert checked("cat other", before=["cat gone"]).complaints == ("other does not exist",)
    assert checked("mkdir out", "copy notes.txt to out/", after=["cp notes.txt out"]).complaints == ()


def test_checking_runs_nothing(tmp_path, monkeypatch):
    program = tmp_path / "unknown"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    host = BatchHost()
    host.known = asyncio.run(host.facts())
    checks = checked(f"unknown --flag $(unknown) > {tmp_path}/ran", host=host)
    assert checks.made == ("syntax", "programs")
    assert not (tmp_path / "ran").exists()


WORDS = "ls find git tar sh cd cat sudo xargs -exec -c -x -- {} \\; | && < > $A ~ / * '' x $(ls)"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join), st.text(max_size=30))
def test_any_command_gets_a_verdict(command, request_):
    checks = checked(command, request_)
    assert checks.complaints or "syntax" in checks.made


@pytest.mark.parametrize(
    ("tests", "is_wrong"),
    [("-name a -o -name b", True), (r"\( -name a -o -name b \)", False), ("-name a.c -o -name '*.c'", False)],
)
def test_an_action_of_find_after_alternatives_needs_parentheses(tests, is_wrong):
    assert ("without parentheses" in str(checked(f"find . {tests} -exec ls {{}} +").complaints)) == is_wrong


@pytest.mark.parametrize(("pattern", "is_wrong"), [("*.bak", True), ("*.txt", False), ("*.TXT", False)])
def test_another_extension_than_the_requests_is_a_fault(pattern, is_wrong):
    complaints = checked(f"find . -name '{pattern}'", "remove the .txt files").complaints
    assert complaints == (f"the request says *.txt, not {pattern}",) * is_wrong
