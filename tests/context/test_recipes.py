"""Every line of recipes.tsv and edits.tsv, filled from a real project and run in it."""

import asyncio
import re
import shutil
from functools import cache

import pytest

from aish.assistant.doubts import overreach
from aish.context.follow_ups import edit_things
from aish.context.recipes import all_recipes, filled, slots_for
from aish.context.subjects import subjects_of
from aish.context.wording import Slot
from aish.executor.batch import BatchHost
from aish.ports import Facts
from tests.terminal.driver import need
from tests.trees import bash, git, picture

# For each kind of thing, requests that find one. A recipe takes the first that fills its slots.
FINDS = {
    "table": ["the name and age of the aft crew", "pay by name in deck.csv", "stores.tsv"],
    "weblog": ["the ip and bytes of 403s in the harbour log on 1 june"],
    "records": ["item and tons of the cargo for cork", "signals"],
    "object": ["the mast in rigging.json", "set the height in rigging.json to 9"],
    "database": ["bill the goal and cost of voyages to riga", "upgrade.sql on book.db", "cost per goal of voyages"],
    "log": [
        "pump in the engine log on 1 june",
        "pump or valve in the engine log on 1 june",
        "pump rpm in the engine log",
    ],
    "text": ["set the port in helm.conf to 9", "port in helm.conf and spare.txt", "set etc/mark to 2.0"],
    "file": ["rename spare.txt to new.txt", "spare.txt and helm.conf", "hail.sh"],
    "packed": ["pump in old.log.gz"],
    "tar": ["spare in box.tar"],
    "zip": ["rope in kit.zip", "kit.zip and spare.txt"],
    "folder": ["charts", "ice in charts", "charts and hold", "tmp"],
    "files": ["the .gz files", "the .bak files"],
    "here": ["replace shoal with reef"],
    "git": ["commits by ann"],
    "tracked": ["spare.txt in v1.0"],
    "branch": ["the refit branch"],
    "commit": ["the commit that added more"],
    "tag": ["v1.0 and v1.1"],
    "stash": ["the stash"],
    "make": ["launch"],
    "npm": ["hoist"],
    "venv": ["the venv"],
}
STATED = {"count": "2", "mode": "640", "version": "v3.0", "text": "a b", "term": "o", "pattern": "o", "skip": "drafts"}
STATED |= {"into": "dock", "mkdir": "mkdir -p dock && ", "name": "gone.txt", "to": "reef"}
STATED |= {
    "old": "shoal",
    "swap": "s/shoal/reef/g",
    "suffix": ".chart",
    "lines": "1,2",
    "nth": "1",
    "added": "a",
    "called": "c",
    "fresh": "gone.txt",
}
# Last commands, each with words for its follow-ups. An edit takes the first that it matches and that fills its slots.
LASTS = {
    "cat spare.txt": "helm.conf",
    "cat var/engine.log": "pump on 1 june",
    "grep -r o charts": "without drafts",
    "grep -rl o charts": "map",
    "grep pump var/engine.log": "valve",
    "ls charts | head -n 2": "",
    "tail -n 1 spare.txt": "",
    "sort -rn spare.txt": "",
    "sort spare.txt": "",
    "ls charts": "",
    "du -s charts": "",
    "find charts -name '*.map'": "older than 2 days without drafts",
    "git log": "by ann in spare.txt and charts",
    "git diff": "spare.txt and charts",
    "git branch": "",
    "git tag": "",
    "git stash list": "",
    "sqlite3 book.db 'select count(*) from voyages'": "goal",
    "git clean -nd": "",
    "git add -n .": "",
    "for f in *.txt; do echo cp $f $f.old; done": "",
    "sed s/a/b/ spare.txt": "",
    "tar -tf box.tar": "spare",
    "unzip -l kit.zip": "rope",
    "awk -F';' 'NR>1 {print $1}' 'crew list.csv'": "age of aft",
    "awk -F';' '$3 > 1' 'crew list.csv'": "age of aft",
    "cut -d';' -f1,3 'crew list.csv'": "age",
    "jq '.[].item' hold/cargo.json": "tons for cork",
    "jq '.[] | select(.tons > 1)' hold/cargo.json": "tons for cork",
    "sqlite3 book.db 'select * from voyages'": "cost of voyages to riga",
    "sqlite3 book.db 'select * from voyages where id = 2'": "bill voyages",
    "cat deck.csv": "age of aft",
    "wc -l spare.txt": "",
    "cat spare.txt | sort -u": "",
    "grep -r o .": "charts",
    "git diff --name-only": "",
    "git diff --staged": "",
    "git status": "",
    "git add spare.txt": "",
    "git add -A": "",
    "git commit -m a": "",
    "git switch main": "",
    "ls -ltr": "",
    "mv Baltic.map charts/": "",
    "zip kit.zip more": "spare.txt",
    "git branch --merged": "",
    "tar -cf box.tar charts": "",
    "mkdir charts": "",
    "diff spare.txt more": "",
}
# What must have happened before a recipe with these words can work.
BEFORE = {
    r"git commit|stash (-u|push)|git stash$": "echo edit >> spare.txt; git add spare.txt",
    "cherry-pick [0-9a-f]": "git reset -q --hard HEAD~",
    "merge --abort": "git merge --no-commit work/refit",
    "git push.* v3.0": "git tag v3.0",
    "checkout work/refit": "git switch -q work/refit; echo > gone.txt; git add .; git commit -qm 5; git switch -q -",
    "readlink|ln -sfnr": "ln -sf more spare.txt",
    "sha256sum -c": "sha256sum more > spare.txt",
    "-exec gzip": "gunzip old.log.gz",
    "^(tar -xf|unzip kit)": "rm spare.txt",
    "deck.csv": "printf 'name,deck,age,pay,day\\nBo,aft,19,5,2023-06-01\\n' > deck.csv",
    "env/bin": "mkdir -p env/bin; touch env/pyvenv.cfg env/bin/activate; ln -s /bin/echo env/bin/python",
}


@cache
def subjects(folder, request, last=""):
    return asyncio.run(subjects_of(request, last, BatchHost(), Facts(cwd=str(folder))))


def things_for(kind, folder):
    if not kind.startswith("after "):
        for request in FINDS[kind]:
            yield from subjects(folder, request).things
    for last, words in LASTS.items():
        if kind.startswith("after ") and re.fullmatch(kind[6:], last):
            found = subjects(folder, words, last)
            yield from edit_things(words, last, found.things, found.stated, found.project)


@pytest.fixture(scope="module")
def described(ship, tmp_path_factory):
    """The ship with the files that only some recipes need, to find things in."""
    folder = shutil.copytree(ship, tmp_path_factory.mktemp("described") / "ship")
    git(folder, f"{BEFORE['deck.csv']}; {BEFORE['env/bin']}")
    return folder


@pytest.mark.parametrize("recipe", all_recipes(), ids=lambda recipe: recipe.wording)
def test_every_recipe_runs_and_changes_files_only_if_it_is_marked(ship, described, tmp_path, recipe):
    kind, stated = recipe.kinds[0], {name: Slot(text) for name, text in STATED.items()}
    stated["new"] = Slot(next(iter(re.findall(r"<new=(.*?)>", recipe.command)), "new.out"))
    choices = (slots_for(recipe, stated | dict(it.slots)) for it in things_for(kind, described) if it.kind == kind)
    slots = next(slots for slots in choices if slots is not None)
    command = filled(recipe.command, slots)
    need(*{"jq", "sqlite3", "zip", "unzip", "make", "column", "rsync"}.intersection(command.split()))
    if kind == "npm" and not shutil.which("npm"):
        pytest.skip("npm is not installed")
    # "do it" orders what the last command only showed, and one that packs is packed again.
    changes = "!" in recipe.mark or "do it" in recipe.wording or command.startswith(("tar --exclude", "zip"))
    if not kind.startswith("after "):
        request = filled(recipe.wording, slots, quotes=False)
        assert not overreach(command, request, "", Facts(cwd=str(ship))), request
    preparations = [lines for words, lines in BEFORE.items() if re.search(words, command)]
    if changes or preparations:
        ship = shutil.copytree(ship.parent, tmp_path / "sea", symlinks=True) / "ship"
        git(ship, "; ".join(["git status", *preparations]))
    before = changes or files_in(ship)
    done = bash(command, ship)
    finds_nothing = done.returncode == 1 and re.search(r"grep|check-ignore|^(diff|cmp) ", command) and not done.stderr
    assert done.returncode == 0 or finds_nothing, (command, done.stderr)
    assert changes or kind == "npm" or not done.stderr, command  # from the start of a pipeline
    assert changes or files_in(ship) == before, command


def files_in(folder):
    return [picture(path) if path.name != ".git" else None for path in sorted(folder.iterdir())]
