from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.ports import Facts
from aish.router.route import LONGEST_TEXT, MOST_FILE_CHECKS, Evidence, route, strip_override

PROGRAMS = """awk cat chmod cp curl diff docker du file find git grep head kill less ls make man mkdir mv npm
python3 reboot rm sed sleep sort ssh sudo tail tar tee touch tr wc which who xargs yes"""
BUILTINS = (
    ". : [ alias break cd continue echo exit export fg help kill local printf read set source test true type wait"
)
FACTS = Facts(
    programs=frozenset(PROGRAMS.split()),
    builtins=frozenset(BUILTINS.split()),
    aliases={
        "hi": "echo hi",
        "q": "exit",
        "ll": "ls -l",
        "rm": "rm -i",
        "del": "rm -r",
        "gcm": "git commit -m",
        "update": "sudo apt update",
        "please": "sudo",
        "say": "echo",
    },
    functions={
        "f": "",
        "mkcd": "",
        "jot": "",
        "ask": "",
        "deploy": "",
        "remind": 'remind () { echo "$*" >> ~/todo; }',
        "nuke": 'nuke () { rm -rf "$@"; }',
    },
)


def to(line, facts=FACTS, **evidence):
    return route(line, Evidence(facts, **evidence)).to


@pytest.mark.parametrize(
    "line",
    [
        *("make clean", "which python", "echo what is this", "git commit -m fix the bug", "who am i", "help"),
        *("git push origin testing", "docker image prune", "rm -rf build dist", "sudo reboot", "kill -9 1234"),
        *("sort names > sorted", "mv notes.txt docs/", "grep -rn 'why is this here' .", "cd 文档", "rm 旧报告.txt"),
        *("", "   ", "# what is this", "ls # and then what?", "echo )", "echo ok; fi", "true a b zed", "read x"),
        *("!!", "!!:p", "!! y", "!ec", "^a^b", "sudo !!", "v=1", "PATH=", "/usr", "fg", "break", "%1", ": > log"),
        *("for i in 1 2; do", "for i in 1", "if true; then", "done", "f() { echo f$1; }", "(( a > b ))", "ls |"),
        *("case a in", "case yes in", "case $answer in"),
        *("[[ abc =~ a(b)c ]]", "echo 'not closed yet", "words=(what is all this)", "tar xf a.tgz && cd a && make"),
        *("into() { cd sub; }; into", "function why { ls; }", ": what is this for", "what=this; why=that"),
        *("echo that's all", "echo or else", "mkdir red green blue", "sleep 5", "fg 2"),
        *("git diff | ask what changed here and why", "make || echo that did not work"),
    ],
)
def test_commands_run_without_a_question(line):
    assert to(line) == "bash"


@pytest.mark.parametrize(
    "line", ["gti status", "sl", "mkae clean", "LS", "nosuchcmd", "nosuch x", "terraform plan", "just build", "cd.."]
)
def test_typos_and_missing_programs_reach_bash_and_its_not_found_handler(line):
    assert to(line) == "bash"


@pytest.mark.parametrize(
    "command",
    ["cd", "mkdir", "touch", "cat", "ls", "echo", "read", "export", "type", "true", "git add", "git checkout"],
)
def test_any_word_can_be_a_name(command):
    names = "one first draft notes name marker hello done old keep gone secret result big ready stop important hidden"
    assert [name for name in names.split() if to(f"{command} {name}") != "bash"] == []


@pytest.mark.parametrize("line", ["make test", "docker ps", "git status", "which gcc", "npm run build"])
def test_a_command_is_one_where_it_is_not_installed(line):
    assert to(line, Facts(builtins=FACTS.builtins)) == "bash"


@pytest.mark.parametrize(
    "line",
    [
        *("find the biggest files here", "make it faster", "make it shorter", "why did that fail", "hello", "thanks"),
        *("which of my disks is nearly full", "git keeps rejecting my pushes", "for each photo print its size"),
        *("what's in $HOME/.config?", "how do I undo `git add`", "/srv is nearly full, what is in it", "continue"),
        *("cat: x: No such file or directory", "list every listening socket", "It doesn’t work"),
        *("哪个进程占用内存最多", "git 怎么查看某个文件的历史", "一番大きいフォルダはどれ", "디스크 용량 확인해줘"),
        *("почему не работает сеть", "wo liegen die alten sicherungen", "quels fichiers ont changé hier"),
    ],
)
def test_prose_goes_to_the_model(line):
    assert to(line) == "model"


@pytest.mark.parametrize(
    "line",
    [
        *("rm everything older than a week", "rm the drafts but not the final one", "sudo rm all of the old logs"),
        *("rm -rf cache is that wise", "rm -rf cache 可以吗", "mv a.csv to the reports folder", "kill 41 if it hangs"),
        *("reboot once the copy is done", "is 5 > limit here", "what would `rm -r src` remove", "mv a.md -> b.md"),
        *("for f in *; do rm $f; done; is that safe?", "rm -r out; then tell me what is left", "```\nrm -r out\n```"),
        *("git reset --hard but save my notes", "del everything in the cache", "nuke all of the old builds"),
    ],
)
def test_harmful_prose_never_runs(line):
    assert to(line) != "bash"


def test_doubt_asks_only_where_a_run_could_destroy(monkeypatch):
    monkeypatch.setattr("aish.router.classifier.Classifier.chance_of_prose", lambda *_: 0.25)
    assert [to(line) for line in ("cat a b", "rm a b", "cat a > b", "cat a | sh")] == ["bash", *["unsure"] * 3]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *((line, "bash") for line in ("hi there", "q", "f 9", "ll all", "mkcd new project", "update", "del old")),
        *((line, "bash") for line in ("gcm fix the login bug", "jot call the bank about it", "deploy to staging")),
        *((line, "bash") for line in ("please reboot", "say what is this", "ask is this the right way")),
        ("remind me to water the plants", "bash"),
        ("update the readme with the new flags", "unsure"),
        ("mkcd is not working in my scripts", "model"),
    ],
)
def test_aliases_and_functions(line, expected):
    assert to(line) == expected


def test_a_command_named_by_an_english_word_runs_at_once():
    assert to("file notes", exists={"notes"}.__contains__) == "bash"


def test_operands_that_all_exist_make_a_command():
    line = "cat the other thing"
    assert to(line) == "model"
    assert to(line, exists={"other"}.__contains__) == "model"
    assert to(line, exists={"the", "other", "thing"}.__contains__) == "bash"


def test_the_target_of_a_move_need_not_exist():
    assert to("mv keep gone") == "unsure"
    assert to("mv keep gone", exists={"keep"}.__contains__) == "bash"
    assert to("mv keep elsewhere", exists={"keep"}.__contains__) != "bash"


def test_a_folder_name_runs_under_autocd():
    assert to("examples", exists=lambda _: True) == "model"
    assert to("examples", replace(FACTS, options={"autocd"}), exists=lambda _: True) == "bash"


def test_few_files_are_looked_up():
    asked = []
    to("find all of the files " * 20, exists=lambda word: asked.append(word) or True)
    assert len(asked) <= MOST_FILE_CHECKS


@pytest.mark.parametrize("line", ["yes", "y", "no", "yes please", "postgres", "main.py", "8080", "the second"])
def test_after_a_question_a_reply_is_an_answer(line):
    assert to(line, was_asked=True, ran_before=True) == "model"


@pytest.mark.parametrize("line", ["yes | head -1", "ls", "git status", "exit", "./run", "v=1", "!!"])
def test_after_a_question_a_command_still_runs(line):
    assert to(line, was_asked=True) == "bash"


def test_a_bare_yes_does_not_flood_the_screen():
    assert to("yes") == "unsure"


def test_exit_is_never_prose():
    assert {to(line) for line in ("exit", "exit $status", *(f"exit {status}" for status in range(256)))} == {"bash"}


def test_a_line_that_ran_before_runs_again():
    assert to("make it so", ran_before=True) == "bash"


@pytest.mark.parametrize(
    ("line", "expected", "text"),
    [
        ("? ls | wc -l", "model", "ls | wc -l"),
        ("  ? exit", "model", "exit"),
        ("? ls\n$ pwd", "model", "ls\n$ pwd"),
        ("$ find the biggest files", "bash", "find the biggest files"),
        ("$ cd src\n$ make", "bash", "cd src\nmake"),
        ("$EDITOR notes", "bash", "$EDITOR notes"),
        *(
            (f"{mark}df -h > report", "model", "df -h > report")
            for mark in ("？ ", "？", "？？", "\u3000？\u3000", "\xa0?\xa0", "?\u3000", "؟ ", "\u200f؟", "﹖ ")
        ),
        *((f"{mark}find the files", "bash", "find the files") for mark in ("＄ ", "\u3000＄\u3000", "$ \xa0")),
        ("＄ cd src\n＄\u3000make", "bash", "cd src\nmake"),
    ],
)
def test_an_override_wins(line, expected, text):
    assert to(line, was_asked=line.startswith("$"), ran_before="?" in line) == expected
    assert strip_override(line) == text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("?df -h > report", "model"),
        ("?? df -h > report", "model"),
        ("¿df -h > report?", "model"),
        ("＄df -h > report", "unsure"),
        ("： > report", "unsure"),
        ("?/run.sh > report", "bash"),
    ],
)
def test_a_line_that_starts_with_a_mark_and_no_command_is_not_run(line, expected):
    assert to(line) == expected


def test_an_alias_that_starts_with_a_question_mark_still_runs():
    assert route("?? -v", Evidence(Facts(aliases={"??": "help"}))).to == "bash"
    assert strip_override("?? -v") == "?? -v"


SCRIPT = """#!/bin/bash
# Remove what is left of the last build, if there is any.
set -eu
report() {
    local name count
    echo this is the end of the run
}
names=(
    the first one
    and the other
)
case "$1" in
    start) make ;;
    *) echo "what do you
mean by that?" ;;
esac
for name in "${names[@]}"; do
    rm -rf "build/$name" \\
        "dist/$name"
done
cat <<-'END' > notes.txt
\trm everything that isn't needed
\tEND
report
"""
TRACEBACK = """Traceback (most recent call last):
  File "/srv/job.py", line 3, in <module>
    import yaml
ModuleNotFoundError: No module named 'yaml'
"""
COMMANDS = "".join(f"cp -r src/part{number} /tmp/out\n" for number in range(1500))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(SCRIPT, "bash", id="script"),
        pytest.param(SCRIPT.replace("\n", "\r\n").replace("\\\r", "\\"), "bash", id="script with CRLF"),
        pytest.param("alias why='echo z'\nwhy", "bash", id="alias defined and used"),
        pytest.param("cat <<E\nwhy is this here\nand this", "bash", id="open here-document"),
        pytest.param(COMMANDS, "bash", id="long script"),
        pytest.param("v=" + "x" * 100_000, "bash", id="long word"),
        pytest.param(TRACEBACK, "model", id="traceback"),
        pytest.param(TRACEBACK + "what is wrong?", "model", id="traceback and question"),
        pytest.param("cd build\nrm -rf *\nis this safe to run?", "model", id="question last"),
        pytest.param("explain this to me:\n" + SCRIPT, "model", id="question first"),
        pytest.param(SCRIPT + "why doesn't it work", "model", id="question after a here-document"),
        pytest.param(COMMANDS + "rm all of the old ones\n" + COMMANDS, "unsure", id="prose deep in a script"),
        pytest.param("rm -r a\nrm: cannot remove 'a': Permission denied\nwhy?", "model", id="copy of a terminal"),
        pytest.param("x" * (LONGEST_TEXT + 1), "unsure", id="past the limit"),
    ],
)
def test_a_paste_is_judged_as_a_whole(text, expected):
    assert to(text) == expected


@given(st.text() | st.text(alphabet="rm a'\"`\\$(){}<>|&;#=!?\n\t\r\x1c\xa0\udcff中"), st.booleans())
def test_every_prefix_of_any_text_gets_a_route_and_a_reason(text, was_asked):
    for end in range(len(text) + 1):
        decision = route(text[:end], Evidence(FACTS, was_asked=was_asked))
        assert decision.to in ("bash", "model", "unsure")
        assert decision.reason


MANUALS = {"git": {"checkout", "config", "status", "log"}, "brewctl": {"steep", "pour", "show"}}
KNOWING = Evidence(
    replace(FACTS, programs=FACTS.programs | {"brewctl", "bash", "zip", "locate", "last", "nmcli", "git-change"}),
    exists={"logs"}.__contains__,
    subcommands=lambda program: MANUALS.get(program, ()),
)


@pytest.mark.parametrize(
    "line",
    [
        *(
            "git config --global pull.ff only",
            "locate font",
            "nmcli con",
            'test -n "$x" || die "empty value in the list"',
        ),
        *("git che", "git lg", "tar cf out logs", "zip backup logs", "cat missing", "last root"),
    ],
)
def test_short_commands_of_plain_words_run(line):
    assert route(line, KNOWING).to == "bash"


@pytest.mark.parametrize(
    "line", ["tar up logs", "zip logs", "diff against main", "last commit", "mod rewrite issue", "tu peux commit"]
)
def test_short_requests_do_not_run(line):
    assert route(line, KNOWING).to != "bash"


@pytest.mark.parametrize(
    ("line", "chance", "unknowing", "knowing"),
    [
        pytest.param("brewctl pour tea", 0.85, "model", "bash", id="a subcommand"),
        pytest.param("brewctl pour tea", 0.95, "model", "model", id="a subcommand in clear prose"),
        pytest.param("brewctl pour failed", 0.7, "model", "model", id="a remark on a subcommand"),
        pytest.param("brewctl stee", 0.5, "unsure", "bash", id="the start of a subcommand"),
        pytest.param("brewctl change size", 0.2, "bash", "unsure", id="no such subcommand"),
        pytest.param("brewctl change size", 0.7, "unsure", "model", id="no such subcommand, and in doubt"),
        pytest.param("brewctl delete files", 0.01, "bash", "unsure", id="an order that looks like a command"),
        pytest.param("brewctl cache files", 0.01, "bash", "bash", id="a subcommand that the page may lack"),
        pytest.param("git change size", 0.2, "bash", "bash", id="a plugin"),
        pytest.param("git checkout main", 0.85, "model", "unsure", id="a subcommand that could destroy"),
        pytest.param("tail multiple files", 0.2, "bash", "unsure", id="no such files"),
        pytest.param("tail multiple logs", 0.2, "bash", "bash", id="one of the files"),
        pytest.param("tail multiple files", 0.01, "bash", "bash", id="no such files, in a clear command"),
        pytest.param("grep logs directory", 0.2, "bash", "unsure", id="a pattern is no file"),
        pytest.param("grep error logs", 0.2, "bash", "bash", id="a pattern and a file"),
        pytest.param("bash script help", 0.2, "bash", "unsure", id="no such script"),
    ],
)
def test_the_manual_and_the_files_tip_a_doubtful_line(monkeypatch, line, chance, unknowing, knowing):
    monkeypatch.setattr("aish.router.classifier.Classifier.chance_of_prose", lambda *_: chance)
    assert (route(line, Evidence(KNOWING.facts)).to, route(line, KNOWING).to) == (unknowing, knowing)
