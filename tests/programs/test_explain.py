import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.errors import AishError
from aish.programs.explain import explain
from aish.programs.manual import Page
from aish.programs.modes import mode_in_words
from aish.programs.scripts import awk_rows, sed_rows
from tests.pretend_host import PAGES, PretendHost


def explained(command, **facts):
    return asyncio.run(explain(command, PretendHost(**facts)))


def test_a_pipeline_is_laid_out_stage_by_stage():
    assert explained("find . -mtime +7 -exec ls -lI x {} + 2>/dev/null | wc -l > n").splitlines() == [
        "1. find . -mtime +7 -exec ls -lI x {} +",
        "   find          walk a tree",
        "   -mtime +7     was modified at least 8 days ago",
        "   -exec …       Runs the command",
        "   2> /dev/null  discards the errors",
        "   find runs: ls -lI x {}",
        "      ls    list a folder",
        "      -l    one entry to a line, with details",
        "      -I x  leave out what matches",
        "2. wc -l",
        "   |    reads the output of the stage before",
        "   wc   no manual page here",
        "   > n  writes the output to n, replacing what it held",
    ]


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("git log --oneline", "--oneline A line for each commit"),
        ("git log --no-merges", "--no-merges Choose merges"),
        ("ls --ign=x", "--ignore x leave out what matches"),
        ("ls -G", "-G not in the manual page"),
        ("read -r x", "read built into bash: Takes a line"),
        ("read -r x", "-r Keeps backslashes as they are"),
        ("rg x", "rg not installed, and no manual page here"),
        ("ll", "ll your alias for: ls -l"),
        ("ls && ls", "&& runs only if the stage before succeeded"),
        ("ls 2>&1", "2>&1 merges the errors into the output"),
        ("A=1 ls", "A=1 sets a variable for this command"),
        ("for f in *.c; do ls; done", "for f runs once for each of: *.c"),
        ("chmod 640 f", "640 the owner may read and write; the group may read; others may do nothing"),
        ("chmod -R u+x,go-rw d", "go-rw the group and others may no longer read or write"),
        ("chmod -x f", "-x nobody may any longer execute, as far as the umask allows"),
        ("chmod o= f", "o= others may do nothing"),
        ("chmod g-s f", "g-s no longer setgid"),
        ("chown me: f", "me: the owner becomes me and the group becomes me's own"),
        ("ps aux", "x processes without a terminal too, such as services"),
        ("kill -s sigint 5", "-s sigint sends INT, as Ctrl-C does"),
        ("head -n -2", "-n -2 all but the last 2 lines"),
        ("tail -1", "-1 the last line"),
        ("cut -f1,3-", "-f 1,3- keep fields 1 and 3 to the last"),
        ("sort -k2nr", "-k 2nr sort by fields 2 to the last, as numbers, in reverse"),
        ("find -mtime -1", "-mtime -1 was modified less than 1 day ago"),
        ("find -size -2k", "-size -2k its size is at most 1 KiB"),
        ("sed s/a/b/ f", 's/a/b/ in each line, replace the first "a" with "b"'),
        (
            "sed -e '2,$s|x*||gI'",
            "2,$s|x*||gI in the lines from line 2 to the last line, remove every match of x*, in any case",
        ),
        ("sed '/^a/!d'", '/^a/!d delete all but a line that starts with "a"'),
        ("sed '/a;b/{p}'", "/a;b/{ for each line that matches a;b:"),
        ("sed 'p;K'", "… aish cannot read the rest of this script"),
        (
            "awk '$3>=9{print $1,$NF}'",
            "$3>=9{print $1, $NF} if field 3 is at least 9: print field 1 and the last field",
        ),
        ("awk '{s+=$2}END{print s}'", "{s+=$2} for each line: add field 2 to s"),
        ("awk 'END{print NR}'", "END{print NR} at the end: print the number of lines"),
        ("awk '{print $1 $2}'", "{print $1 $2} for each line: print field 1 followed by field 2"),
        ("awk '!a[$1]++'", "!a[$1]++ if field 1 was not seen before: print the line"),
        ("awk '{print > $1}'", "{print>$1} for each line: print>$1"),
    ],
)
def test_each_part_gets_its_meaning(command, line):
    assert line in [" ".join(each.split()) for each in explained(command, aliases={"ll": "ls -l"}).splitlines()]


@pytest.mark.parametrize("command", ["", "# a comment", "ls |"])
def test_what_is_no_command_is_refused(command):
    with pytest.raises(AishError, match="give"):
        explained(command)


@pytest.mark.parametrize("margin", [7, 5])
def test_a_builtin_has_its_flags_however_far_groff_indents(margin):
    lines = [
        "These are built in.",
        "",
        "read [-r] [name ...]",
        "       Read a line.",
        "       -r     Keep backslashes.",
        "",
        "mapfile [-t] [-c quan-",
        "tum] [array]",
        "readarray [-t] [array]",
        "       Read lines.",
        "       -t     Trim them.",
        "",
        "times  Print the times.",
        "",
    ]
    page = Page("NAME\n bash\nSHELL BUILTIN COMMANDS\n" + "".join(f"{' ' * margin}{line}\n" for line in lines))
    assert page.builtin("read").entries["-r"].meaning == "Keep backslashes"
    for name in ("mapfile", "readarray"):
        assert (page.builtin(name).purpose, *page.builtin(name).entries) == ("built into bash: Read lines", "-t")
    assert page.builtin("times").purpose == "built into bash: Print the times"


def test_an_operator_of_find_keeps_its_place():
    labels = [line.split()[0] for line in explained("find ! -name a -mtime 1 ! -name a").splitlines()[1:]]
    assert labels == ["find", "!", "-name", "-mtime", "!", "-name"]


def test_a_builtin_is_not_explained_by_another_page_of_its_name():
    assert "Takes a line" in explained("read x", pages=PAGES | {"read": "NAME\n       read - a system call\n"})


def test_the_fields_of_a_format_are_looked_up_in_the_page():
    page = "NAME\n       date - tell the time\n\nDESCRIPTION\n       %d     day\n\n       %H     hour\n"
    assert explained("date +%-d.%H%Q", pages={"date": page}).split()[-4:] == ["%-d", "day", "%H", "hour"]


@pytest.mark.parametrize("mode", ["", "8", "77777", "u", "u+q", "$MODE"])
def test_what_is_no_mode_gets_no_guess(mode):
    assert mode_in_words(mode) == ""


@given(st.lists(st.sampled_from([*'sy/{}()[];,!$1~\\\n"=<&a+ ', "print", "if", "for", "++", "END"])).map("".join))
def test_any_script_is_read_to_its_end(script):
    assert all(label for label, _ in (*sed_rows(script), *awk_rows(script)))
