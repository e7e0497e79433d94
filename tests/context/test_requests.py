"""From a request in a project to what the model is told, and to a recipe that does what was asked."""

import asyncio
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.context.cleaning import GLIMPSE, without_glimpses
from aish.context.grounding import Earlier, edits_last, goal_grounding, grounding_for, part_notes
from aish.context.intent import goes_on, wants_command, wants_words
from aish.context.links import best_links, links_by_name
from aish.executor.batch import BatchHost
from aish.ports import Facts
from aish.syntax.parser import parse
from tests.terminal.driver import need
from tests.trees import bash, make_tree, picture


def grounded(folder, request, last=None):
    return asyncio.run(grounding_for(request, BatchHost(), Facts(cwd=str(folder)), last and Earlier(last)))


def printed(command, folder):
    need("jq", "sqlite3", "unzip", "make")
    return " ".join(bash(command, folder).stdout.decode().split())


@pytest.mark.parametrize(
    ("request_", "output"),
    [
        ("average age of the crew", "30"),
        ("how many of the crew are aft", "2"),
        ("how many of the crew are not aft", "1"),
        ("names of the crew older than 25", "Ann Cy"),
        ("total tons of cargo", "42"),
        ("items of the cargo for cork", "rum"),
        ("count the signals over 100 ms", "1"),
        ("the mast height in rigging.json", "30"),
        ("how many voyages are unbilled", "2"),
        ("total cost of the voyages to riga", "10"),
        ("the 7 busiest pages in the harbour log", "1 /pier"),
        ("count the lines of the engine log on june 2", "1"),
        ("how many lines mention the pump in old.log.gz", "1"),
        ("read the rope from kit.zip", "hemp"),
        ("count the map files, except drafts", "2"),
        ("how many commits since v1.0", "2"),
        ("which files does the refit branch change", "new"),
        ("run launch", "afloat"),
        ("cost of the voyages in june", "4 6"),
        ("the goal of voyage 1", "Oslo"),
        ("average rpm in the engine log", "70"),
        ("count the warn and info lines of the engine log", "2"),
        ("find empty files", ""),
        ("cost per goal of the voyages", "Oslo|9 Riga|10"),
        ("names of the crew with an age between 20 and 41", "Ann Cy"),
        ("the last line of spare.txt", "rope"),
        ("first line of the latest issue", "fresh news"),
        ("print the 1.9.0 gazette", "old news"),
        ("which charts mention ice", "charts/Baltic.map"),
        ("how many times does shoal appear in the charts", "1"),
        ("run the hail script", "ahoy"),
        ("count the ferry log per status", "2 200 1 503"),
        ("urls of the ferry log that took over a second", "/quay"),
        ("peak hour of the ferry log", "2 11"),
        ("peak hour of the harbour log", "1 09"),
        ("any zero byte files", ""),
        ("goal of the voyages before 2023-06-01", "Oslo"),
        ("count the voyages since 2024", "0"),
        ("count the voyages after 2023-06-01", "1"),
        ("count the signals under a minute", "2"),
        ("launch with make", "afloat"),
    ],
)
def test_a_recipe_that_accounts_for_every_word_gives_the_answer(ship, request_, output):
    grounding = grounded(ship, request_)
    assert grounding.is_exact and printed(grounding.recipes[0], ship) == output


@pytest.mark.parametrize(
    ("request_", "look", "seen"),
    [
        ("set the port in the helm config to 9", "cat etc/helm.conf", "# steering port = 9 lights = on"),
        ("turn off the lights in helm.conf", "tail -n 1 etc/helm.conf", "lights = off"),
        ("replace shoal with reef everywhere", "cat charts/N*", "reef"),
        ("rename helm.conf to wheel.conf", "ls etc/*.conf", "etc/wheel.conf"),
        ("move spare.txt into a folder called attic", "ls attic", "spare.txt"),
        ("remove empty folders in charts", "ls charts", "Baltic.map North Sea.map drafts"),
        ("export the voyages to all.json", "jq length all.json", "3"),
        ("compress charts to c.zip", "unzip -Z1 c.zip charts/B*", "charts/Baltic.map"),
        ("remove spare.txt from the repo", "ls spare.txt; git ls-files spare.txt", "spare.txt"),
        ("delete the cargo for cork", "jq -c 'map(.item)' hold/cargo.json", '["tea"]'),
        ("delete the aft crew", "cut -d';' -f2 crew*", "deck fore"),
        ("revert the commit that added more", "ls more", ""),
        ("bring back the oil stash", "tail -n 1 var/engine.log", "x"),
        ("delete the voyages to riga", "sqlite3 book.db 'select goal from voyages'", "Oslo"),
        ("save the name and age of the aft crew to aft.csv", "cat aft.csv", "\ufeffname;age Bo;19 Cy;30"),
        ("turn stores.tsv into kegs.csv", "cat kegs.csv", "name,kegs ale,3"),
        ("make the shell scripts executable", "find . -name '*.sh' -perm -u+x", "./hail.sh"),
        ("set the mark to 1.2", "cat etc/mark", "1.2"),
        ("turn stores.tsv into a csv", "cat hold/stores.csv", "name,kegs ale,3"),
        ("set the cost of the riga voyages to 5", "sqlite3 book.db 'select cost from voyages'", "9 5 5"),
        ("unpack old.log.gz but keep it", "ls old*", "old.log old.log.gz"),
        ("back up spare.txt and gzip engine.log", "ls spare.txt.bak var/e*", "spare.txt.bak var/engine.log.gz"),
    ],
)
def test_an_order_is_carried_out_on_the_real_thing(ship, tmp_path, request_, look, seen):
    ship = shutil.copytree(ship, tmp_path / "ship")
    grounding = grounded(ship, request_)
    assert grounding.is_exact and printed(f"({grounding.recipes[0]}) >/dev/null; {look}", ship) == seen


@pytest.mark.parametrize(
    ("last", "request_", "output"),
    [
        ("git log --format=%s", "oldest first", "1 2 Add more"),
        ("git log --format=%s", "only the last 2", "Add more 2"),
        ("grep -r PORT etc", "ignore case", "etc/helm.conf:port = 80"),
        ("find charts -name '*.map'", "how many", "3"),
        ("cut -d';' -f2 'crew list.csv'", "skip the header", "fore aft aft"),
        ("find . -name '*.sql'", "conf files too", "./etc/helm.conf ./upgrade.sql"),
        ("grep -c 2023-06 var/engine.log", "what about july", "0"),
        ("wc -l spare.txt", "same for helm.conf", "3 etc/helm.conf"),
        ("jq -r '.[].item' hold/cargo.json", "only for hull", "tea"),
        ("jq '.[] | select(.port == \"Hull\").tons' hold/cargo.json", "now cork", "2"),
        ("sqlite3 book.db 'select count(*) from voyages'", "split by goal", "Oslo|1 Riga|2"),
        ("grep -h 09: var/engine.log", "without the warn lines", ""),
        ("grep PUT var/ferry.log", "which pages were those", "/ramp"),
        ("sqlite3 book.db 'select id from voyages'", "just the riga ones", "2 3"),
    ],
)
def test_a_follow_up_edits_the_last_command(ship, last, request_, output):
    grounding = grounded(ship, request_, last)
    assert f"Last command: {last}\n" in grounding.notes
    assert grounding.is_exact and printed(grounding.recipes[0] + " | sort" * ("find" in last), ship) == output


@pytest.mark.parametrize(
    ("last", "request_"),
    [
        ("rm -r hold", "now list the charts"),
        ("rm -r hold", "count them"),
        ("find . -maxdepth 1 -type d", "delete them"),
        ("find . -name '*.map'", "delete that one"),
        ("find . -name '*.map'", "delete one of them"),
        ("find . -name '*.map' > list", "delete them"),
        ("sed 1q spare.txt", "save it"),
        ("sqlite3 book.db \"DELETE FROM voyages WHERE goal = 'Oslo'\"", "what about riga"),
        ("sqlite3 book.db 'select * from voyages where id > 0 limit 1'", "delete them"),
    ],
)
def test_no_follow_up_destroys_what_it_did_not_mean(ship, last, request_):
    recipes = " ".join(grounded(ship, request_, last).recipes)
    assert not [word for word in ("-delete", "DELETE", "sed -i", "rm ") if word in recipes]


@pytest.mark.parametrize(
    ("request_", "recipes"),
    [
        ("how much disk space is free on this machine", ("df -h",)),
        ("print the load averages", ("cat /proc/loadavg",)),
        ("show the disk space that is not free", ()),
        ("wait for 7 seconds", ()),
        ("what is my id", ()),
        ("open the file", ()),
        ("add the user docker to the group deploy", ()),
    ],
)
def test_a_worked_example_is_exact_only_if_it_says_just_the_same(ship, request_, recipes):
    grounding = grounded(ship, request_)
    assert grounding.recipes * grounding.is_exact == recipes


def test_a_path_in_quotes_is_not_searched_for(ship):
    assert "grep" not in grounded(ship, f'search the files below "{ship}/charts" by age').notes


def test_a_request_that_stands_alone_edits_nothing(ship):
    def edits(request):
        return asyncio.run(edits_last(request, "git log", BatchHost(), Facts(cwd=str(ship))))

    assert edits("hide merges") and not edits("how many commits")


@pytest.mark.parametrize(
    "request_",
    [
        "average age of the crew who can swim",
        "how many of the crew are aft or fore",
        "voyages to riga or oslo",
        "files larger than 10 MB or older than 3 days",
        "files no larger than 5 MB",
        "signals of no more than 100 ms or red",
        "change the steering to 9",
        "merge main into work/refit",
        "commits on main that are not on work/refit",
        "what is in the npm hoist script",
        "compress all the noise",
        "convert the crew list to csv",
        "set the mark to root",
        "change the scrap to uppercase",
        "raise the cost of the riga voyages by 5",
        "is there a launch in make",
        "set the rudder in the helm config to 9",
    ],
)
def test_a_recipe_that_leaves_a_word_unread_is_not_exact(ship, request_):
    assert not grounded(ship, request_).is_exact


@pytest.mark.parametrize(
    "request_",
    [
        "old files in charts",
        "was the refit branch merged",
        "deleted voyages",
        "which maps would a cleanup delete",
        "delete the duplicate map files",
        "delete the map files that the pilot has seen",
        "remove the rope from spare.txt and its like",
        "don't delete spare.txt",
        "kill the engine",
        "clean up charts",
        "clean spare.txt",
        "clean up the map files",
        "empty charts?",
        "delete the spares",
        "delete voyages older than 2 years",
        "delete unbilled voyages that are not to oslo",
        "clear the goal of the riga voyages",
        "delete one of the refit and main branches",
        "delete the voyages to riga that sank",
    ],
)
def test_no_recipe_deletes_more_than_was_plainly_ordered(ship, request_):
    grounding = grounded(ship, request_)
    shown = " ".join([grounding.notes, *grounding.recipes])
    assert not [word for word in ("-delete", "DELETE", " -D ", "rm ") if word in shown]


@pytest.mark.parametrize(
    ("request_", "note"),
    [
        ("who of the crew can swim", "'crew list.csv' has a header and the columns $1 name, $2 deck, $3 age"),
        ("which cargo is fragile", "hold/cargo.json is an array with the keys .item .port .tons"),
        ("which voyages were stormy", "book.db is SQLite: voyages(id, goal, cost, billed, day)"),
        ("merge refit", "Branches: work/refit main"),
        ("bring back the oil stash", "stash@{0}: oil change"),
        ("run the hoist script with npm", "npm scripts in package.json: hoist"),
        ("double the port in the helm config", f"File: etc/helm.conf\n{GLIMPSE}port = 80"),
        ("when did the valve shut", "var/engine.log"),
    ],
)
def test_the_model_is_told_of_the_things_that_a_request_means(ship, request_, note):
    assert note in grounded(ship, request_).notes


@pytest.mark.parametrize("request_", ["what is in .env", "find the password in .env", "where is the password"])
def test_no_line_of_a_private_file_is_shown(ship, request_):
    assert "hidden" not in str(grounded(ship, request_))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crew.csv", "name,password\nann,swordfish\n"),
        ("crew.yaml", "kind: Secret\ndata:\n  ann: c3dvcmRmaXNo\n"),
        ("crew.yaml", "password: |\n  ann swordfish\n"),
    ],
)
def test_a_line_is_not_shown_if_what_stands_above_it_makes_it_a_secret(tmp_path, name, content):
    last = content.splitlines()[-1].strip()
    for text, is_shown in ((content, False), (content.replace("password", "motto").replace("Secret", "Map"), True)):
        (tmp_path / name).write_text(text)
        assert (last in grounded(tmp_path, f"can ann swim, by {name}").notes) == is_shown


def test_no_recipe_is_exact_for_a_table_whose_cells_are_quoted(tmp_path):
    for name, is_exact in (("Bo", True), ('"Bo, Jr"', False)):
        (tmp_path / "crew.csv").write_text(f"name,age\n{name},19\n")
        assert grounded(tmp_path, "average age of the crew").is_exact == is_exact


def test_a_word_is_not_taken_for_the_start_of_a_longer_one(tmp_path):
    for request, left in (("remove web1 from hosts", "web10"), ("rename web1 to db in hosts", "db web10")):
        (tmp_path / "hosts").write_text("web1\nweb10\n")
        assert printed(f"{grounded(tmp_path, request).recipes[0]}; cat hosts", tmp_path) == left


@pytest.mark.parametrize(
    ("name", "content"), [("crew.csv", "ann,Tr0ub4dor\nbo,horse\n"), ("secrets.csv", "id,Tr0ub4dor\n")]
)
def test_a_first_row_that_may_be_data_is_not_told_as_names(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert "Tr0ub4dor" not in without_glimpses(grounded(tmp_path, f"who can swim, by {name}").notes)


def test_a_strange_name_stays_one_word_in_a_recipe(tmp_path):
    folder = make_tree(tmp_path / "a", {"-n $(touch x) it's notes.txt": "a\nb\n"})
    before = picture(folder)
    assert printed(grounded(folder, "last line of the touch notes text file").recipes[0], folder).endswith("b")
    assert picture(folder) == before


def test_the_files_in_it_are_not_those_of_the_whole_project(ship):
    part = "chmod the files in it to 600"
    assert not asyncio.run(part_notes(part, f"make a folder, {part}", BatchHost(), Facts(cwd=str(ship))))


def test_to_update_a_file_is_not_to_make_it_a_link(tmp_path):
    make_tree(tmp_path, {"a.txt": "mine", "b.txt": "theirs"})
    assert "ln -s" not in grounded(tmp_path, "update a.txt from b.txt").notes


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("in a.json turn tracing on", "jq '.tracing = true' a.json > tmp.json && mv tmp.json a.json"),
        ("copy a.json to b.json in the same folder", "cp a.json b.json"),
        ("sum the prices", "awk -F, 'NR>1 {s += $2} END {print s}' bill.csv"),
    ],
)
def test_the_file_may_come_first_go_unnamed_or_stay_where_it_is(tmp_path, request_, command):
    make_tree(tmp_path, {"a.json": '{"tracing": false}', "bill.csv": "part,price\nbolt,2\nnut,5\n"})
    assert grounded(tmp_path, request_).recipes[0] == command


def test_a_goal_starts_with_the_recipe_for_its_first_part_alone(ship):
    goal = "gzip the engine log, then make a folder named old"
    notes = asyncio.run(goal_grounding(goal, BatchHost(), Facts(cwd=str(ship)))).notes
    assert notes.count("Recipe") == 1 and "gzip var/engine.log" in notes and "Files here: " in notes


def test_the_advice_of_agents_md_is_told_from_any_subfolder_and_frees_the_model_from_the_recipe(tmp_path):
    rules = "".join(f"Paint wall {number} blue.\n" for number in range(60))
    make_tree(tmp_path, {".git/": "", "AGENTS.md": rules + "Count lines with cloc.\n", "src/a.txt": "a\n"})
    grounding = grounded(tmp_path / "src", "count the lines of a.txt")
    assert f"{GLIMPSE}Count lines with cloc." in grounding.notes and "Paint" not in grounding.notes
    assert not grounding.is_exact and grounded(tmp_path / "src", "size of a.txt").is_exact


def test_agents_md_above_the_repository_is_not_read(tmp_path):
    make_tree(tmp_path, {"AGENTS.md": "Count with cloc.\n", "app/.git/": "", "app/a.txt": "a\n"})
    assert "cloc" not in grounded(tmp_path / "app", "count the lines of a.txt").notes


@pytest.mark.parametrize(
    ("request_", "paths"),
    [
        ("tail the app log", ["var/app.log"]),
        ("rename load_app to start", []),
        ('commit as "tidy the app"', []),
        ("vacuum the sqlite db", ["var/x.sqlite"]),
        ("how large is the database", ["var/x.sqlite"]),
        ("count the user profiles", ["src/UserProfile.ts"]),
    ],
)
def test_the_best_fitting_path_takes_its_words(request_, paths):
    names = ["src/", "src/app.py", "src/db.py", "src/UserProfile.ts", "var/app.log", "var/x.sqlite"]
    assert list(best_links(links_by_name(request_, names))) == paths


@pytest.mark.parametrize("request_", ["newest first", "only the big ones", "delete them", "same for lib", "top 5"])
def test_a_fragment_goes_on_from_the_last_command(request_):
    assert goes_on(request_)


@pytest.mark.parametrize("request_", ["disk usage", "zip this folder", "open a.txt and count it", "why is that"])
def test_a_request_of_its_own_does_not(request_):
    assert not goes_on(request_)


def test_an_order_is_one_whatever_its_things_are_called():
    assert wants_command("delete the review branch") and wants_words("review my changes")


WORDS = """delete set replace count rename move to with in not than 3 0 june 31 2023 crew aft voyages riga
helm.conf port charts cargo tons commits by since it's " ' ` \\ $(x) ; * / . - into called without"""


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=9).map(" ".join), st.booleans())
def test_whatever_the_request_a_recipe_is_a_whole_command_that_runs_none_of_its_words(ship, request_, follows):
    for recipe in grounded(ship, request_, "grep -r a charts" if follows else None).recipes:
        script = parse(recipe)
        assert not script.problems and "x" not in [command.name for command in script.commands]
