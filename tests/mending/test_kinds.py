"""Mending by kinds of fault: git's refusals, bash's syntax, and what a program is told about a file."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from aish.mending.jq import _mended_stages, _stages
from tests.mending.test_mend import fix_after_running, fix_of
from tests.terminal.driver import need

PROJECT = r"""
mkdir docs; echo a >'docs/user guide.md'; echo a >docs/team-notes.md
printf '%s\n' 'Sent to /srv/bin/x' 'bounced 550' >mail.log
printf '%s\n' 'part;shelf' 'vane;top' >parts.csv
printf '%s\n' a:1 b:2 >users
echo '{"meta": {"v": 1}, "shows": [{"title": "A", "size_gb": 2, "tags": ["x"]}]}' >shows.json
printf '%s\n' '{"job": "a", "n": 1}' '{"job": "b", "n": 2}' >jobs.jsonl
echo '{"scripts": {"lint": "true"}}' >package.json
printf 'STAGE ?= dev\ndeploy:\n\t@echo $(STAGE)\nprune-cache:\n\t@echo\ndb-reset:\n\t@echo\n' >Makefile
printf 'ship:\n\t@test "$(TO)" || { echo TO is not set; exit 1; }\n' >>Makefile
printf 'copy:\n\tcp users out/users\n' >>Makefile
printf 'tow:\n\t@echo no tug, try TUG=small; exit 1\n' >>Makefile; ln -s 'user guide.md' docs/latest
printf '#!/bin/sh\necho "a b"\n' >docs/ping-all
tar -czf docs.tgz docs
printf '%s\n' name,mail ann,ann@example.com >people.csv
mkdir -p .venv/bin bin; touch .venv/bin/activate .venv/bin/tidyup .env; printf '.env\n.venv\n' >.gitignore
printf '#!/bin/sh\necho usage: send.sh --to PLACE; exit 2\n' >bin/send.sh
printf '#!/bin/sh\r\necho\r\n' >bin/dos.sh; printf '#!/opt/gone/bash\necho\n' >bin/moved.sh; chmod +x bin/*
ln -s users latest; ln -s bin tools; echo a >'Q&A.md'; touch 'docs/Salt & Ash.odt' docs/part03.txt docs/SCAN.PDF
echo 'import argparse; p = argparse.ArgumentParser()
p.add_argument("--in", choices=["Q1", "Q2"]); p.parse_args()' >q.py
git init -qb main; git config user.name t; git config user.email t@example.com; git remote add hub ../hub.git
git add -A; git commit -qm one; git tag v1.0; git switch -qc topic; git commit -q --allow-empty -m two
git tag v1.1; git switch -q main; echo c:3 >>users; echo new >ideas.txt
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The commands here fail before they change anything, so they can share it."""
    need("git", "make", "jq", "sqlite3", "awk", "pkill")
    path = tmp_path_factory.mktemp("project")
    subprocess.run(["bash", "-ec", PROJECT], check=True, cwd=path)
    with closing(sqlite3.connect(path / "app.db")) as database:
        database.execute("CREATE TABLE shows (id INTEGER, title TEXT, host TEXT)")
    return path


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("LC_ALL", "C")


FAILURES = r"""
git tag 'third pass'                            => git tag third-pass
git tag --remove v1.0                           => git tag -d v1.0
cut -d: users 2                                 => cut -d: -f 2 users
make copy                                       => mkdir -p out && make copy
bin/send.sh pier                                => bin/send.sh --to pier
make tow                                        => make tow TUG=small
ln -s team-notes.md docs/latest                 => ln -f -s team-notes.md docs/latest
git log -author=t                               => git log --author=t
git branch -d main                              => git switch - && git branch -d main
python3 q.py --in 2                             => python3 q.py --in Q2
cat docs/part3.txt                              => cat docs/part03.txt
wc docs/Salt & Ash.odt                          => wc 'docs/Salt & Ash.odt'
ls docs/*.pdf                                   => ls docs/*.PDF
git log 1.0..1.1                                => git log v1.0..v1.1
git diff mian topci                             => git diff main topic
git rebase topic                                => git rebase --autostash topic
git mv ideas.txt docs/                          => mv -i ideas.txt docs/
git commit ideas.txt -m x                       => git add ideas.txt && git commit ideas.txt -m x
git push main                                   => git push hub main
git push main hub                               => git push hub main
git switch fresh                                => git switch -c fresh
git show HEAD:team-notes.md                     => git show HEAD:docs/team-notes.md
git merge absent                                =>
make deploy staging                             => make deploy STAGE=staging
make deploy --stage=live                        => make deploy STAGE=live
make deploy STAGE = live                        => make deploy STAGE=live
make ship north                                 => make ship TO=north
make ship deploy                                =>
make prune                                      => make prune-cache
make lint                                       => npm run lint
ZONE = north env                                => ZONE=north env
$ wc -l users                                   => wc -l users
[-f users] && echo yes                          => [ -f users ] && echo yes
for f in a b; echo $f                           => for f in a b; do echo $f; done
for f in a b do echo $f done                    => for f in a b; do echo $f; done
if [ -d docs ] then echo yes; fi                => if [ -d docs ]; then echo yes; fi
echo 'don't go'                                 => echo "don't go"
grep "Sent to mail.log                          => grep "Sent to" mail.log
rm -r "docs                                     =>
find docs ( -name a -o -name b )                => find docs \( -name a -o -name b \)
find -type f docs                               => find docs -type f
cat docs\team-notes.md                          => cat docs/team-notes.md
cat docs/notes.md                               => cat docs/team-notes.md
rm docs/notes.md                                =>
cat parts.tsv                                   => cat parts.csv
rm parts.tsv                                    =>
cp users parts.csv saved                        => mkdir -p saved && cp users parts.csv saved
tar -tf docs.tgz ping-all                       => tar -tf docs.tgz docs/ping-all
python3 docs/ping-all                           => sh docs/ping-all
grep 'bounced|deferred' mail.log                => grep -E 'bounced|deferred' mail.log
grep -c '[0-9]{3}' mail.log                     => grep -E -c '[0-9]{3}' mail.log
grep -E 'bounced \d+' mail.log                  => grep -P 'bounced \d+' mail.log
grep -l 'bounced|x' mail.log | xargs -r rm      =>
grep 'c++' mail.log                             =>
grep sent mail.log                              => grep -i sent mail.log
grep Sent to mail.log                           => grep 'Sent to' mail.log
sed 's//srv/bin//opt/bin/' mail.log             => sed 's|/srv/bin|/opt/bin|' mail.log
sed 's/550/a/b/g' mail.log                      => sed 's|550|a/b|g' mail.log
sed 's/p/q/r/' parts.csv                        => sed 's|p|q/r|' parts.csv
sed 's/x/y/z/' parts.csv                        =>
sed 's/([0-9]+)/<\1>/' users                    => sed -E 's/([0-9]+)/<\1>/' users
awk {print $1} mail.log                         => awk '{print $1}' mail.log
awk '$1 == bounced' mail.log                    => awk '$1 == "bounced"' mail.log
awk -F, '{print $2}' parts.csv                  => awk -F';' '{print $2}' parts.csv
cat users | cut -f2                             => cat users | cut -d: -f2
cut -f2 -d parts.csv                            => cut -f2 -d ';' parts.csv
cut -d';' -f shelf parts.csv                    => cut -d';' -f 2 parts.csv
jq '.[].title' shows.json                       => jq '.shows[].title' shows.json
jq '.shows.name' shows.json                     => jq '.shows[].title' shows.json
jq '.shows[0].size' shows.json                  => jq '.shows[0].size_gb' shows.json
jq '.shows[] | {n: .titel}' shows.json          => jq '.shows[] | {n: .title}' shows.json
jq '.[] | .title' shows.json                    => jq '.shows[] | .title' shows.json
jq '.items[] | .title' shows.json               => jq '.shows[] | .title' shows.json
jq '.shows | .title' shows.json                 => jq '.shows | .[].title' shows.json
jq 'select(.size_gb > 1)' shows.json            => jq '.shows[] | select(.size_gb > 1)' shows.json
jq 'map(.title)' shows.json                     => jq '.shows | map(.title)' shows.json
jq '.[].job' jobs.jsonl                         => jq .job jobs.jsonl
jq '.[] | .job' jobs.jsonl                      => jq -s '.[] | .job' jobs.jsonl
jq 'map(.n) | add' jobs.jsonl                   => jq -s 'map(.n) | add' jobs.jsonl
jq 'select(.job == a) | .n' jobs.jsonl          => jq 'select(.job == "a") | .n' jobs.jsonl
jq .colour jobs.jsonl                           =>
sqlite3 app.db 'select name, hots from show'    => sqlite3 app.db 'select title, host from shows'
sqlite3 app.db 'select * form shows'            => sqlite3 app.db 'select * from shows'
sqlite3 app.db 'select id from shows where host = ann'  => sqlite3 app.db "select id from shows where host = 'ann'"
sqlite3 other.db 'select id from shows'         => sqlite3 app.db 'select id from shows'
sqlite3 app.db 'select colour from shows'       =>
sqlite3 app.db 'delete from show'               =>
rmdir d*s                                       =>
rmdir docs                                      => rm -r docs
rm tools/                                       =>
rm .                                            =>
ln -s parts.csv users                           =>
ln -s parts.csv latest                          => ln -f -s parts.csv latest
git mv ideas.txt users                          => mv -i ideas.txt users
git add .env                                    =>
git switch -c topic v1.0                        =>
git st                                          => git status
git restore --cached users                      => git restore --staged users
git log --author Ann Lee                        => git log --author 'Ann Lee'
make db                                         =>
tar -zf docs.tgz docs                           =>
sed -n -i 2 users                               =>
sed -i s/a/ users                               =>
sqlite3 app.db 'delete from shows where id != other' =>
sqlite3 app.db 'select top 1 id from shows'     => sqlite3 app.db 'select id from shows limit 1'
kill tidyup                                     => pkill -x tidyup
date +%F -d 2 days ago                          => date +%F -d '2 days ago'
python3 -c print("a")                           =>
awk '{print $2)' mail.log                       => awk '{print $2}' mail.log
jq '.shows | count' shows.json                  => jq '.shows | length' shows.json
jq '.job, .n | @csv' jobs.jsonl                 => jq '[.job, .n] | @csv' jobs.jsonl
tidyup docs                                     => .venv/bin/tidyup docs
.venv/bin/activate                              => source .venv/bin/activate
bin/dos.sh                                      => sed -i 's/\r$//' bin/dos.sh && bin/dos.sh
bin/moved.sh                                    => bash bin/moved.sh
cat mail.log grep Sent                          => cat mail.log | grep Sent
cat Q&A.md                                      => cat 'Q&A.md'
"""


@pytest.mark.parametrize(
    ("typed", "fix"), [[side.strip() for side in row.split(" =>")] for row in FAILURES.strip().splitlines()]
)
def test_a_failure_gets_its_one_cure_or_none(typed, fix):
    assert fix_after_running(typed) == (fix or None)


@pytest.mark.parametrize(
    "command",
    [
        "jq '.shows[] | select(.tags[0] == \"x\") | .title' shows.json",
        "jq '.shows | map({name: .title}) | .[].name' shows.json",
        "jq '.shows[0].name = 1' shows.json",
        "jq '.meta[]' shows.json",
        "jq -s '.[] | .job' jobs.jsonl",
        "awk '$1 == last {print} {last = $1}' mail.log",
        "awk 'BEGIN {FS = \";\"} {print $2}' parts.csv",
        "cut -d';' -f2 parts.csv | cut -d- -f1",
        "cut -d@ -f2 people.csv",
        "grep = users",
        "sort -k2 mail.log",
        "grep 'a|b' mail.log",
        "sqlite3 app.db 'select title as name from shows order by name'",
        'echo "open',
    ],
)
def test_a_proposal_that_may_be_right_is_left_alone(command):
    assert fix_of(command) is None


def test_a_query_is_not_run_to_mend_it():
    fix_of("sqlite3 app.db \"vacuum into 'copy.db'\"")
    fix_of("sqlite3 app.db \"attach 'copy.db' as other\"")
    assert not os.path.exists("copy.db")


@settings(max_examples=200, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.lists(st.sampled_from([".a", ".b", ".", "[]", "[0]", "|", " ", "(", ")", '"', "map(", "select("])))
def test_a_filter_stays_as_it_is_if_the_file_is_not_known(pieces):
    text = "".join(pieces)
    assert "|".join(_mended_stages(_stages(text), [])) == text
    assert "|".join(_mended_stages(_stages(text), [".a[].b"])).count('"') == text.count('"')
