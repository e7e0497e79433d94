import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.context.agenda import deletes, only_looks, parts_left, parts_of, with_its_name


@pytest.mark.parametrize(
    "marked",
    [
        "gzip a.log|, |move it to old|, and then |list old",
        "gzip a.log| then |move it to old",
        "Check which is newest|. |Copy that to b.txt",
        "in a.json turn tracing on| and |set depth to 2",
        "sort the list, biggest first, names and sizes only",
        'commit it as "fix this, and then tag that"| and |push',
        "commit everything as 'fix the parser and sort the list'",
        "In docs: replace a with b and commit that",
        "write a script to gzip a.log and move it to old",
        "pack src, build and docs into all.tar",
        "drop the last commit, keep the changes",
        "run ./setup, and if it fails, delete the cache",
        "save a copy before you sort, and then delete the rest",
    ],
)
def test_a_goal_is_parted_where_an_order_starts(marked):
    assert parts_of(marked.replace("|", "")) == marked.split("|")[::2]


def test_what_only_sets_the_scene_is_no_part():
    assert parts_of("The disk is full. Gzip a.log and move it to old.") == ["Gzip a.log", "move it to old"]


@given(st.lists(st.sampled_from(["copy", "find the", "it", "a.txt", "to", "and", "then", ",", ".", '"', "\\1", ""])))
def test_parts_are_the_user_s_own_words_in_order(words):
    rest = goal = " ".join(words)
    for part in (parts := parts_of(goal)):
        assert part in rest
        rest = rest.partition(part)[2] if part else rest
        assert with_its_name(part, goal) == part or "it" in part
    left = parts_left(parts, "cp a.txt b.txt", has_changed=True)
    assert len(left) < len(parts) and left == parts[len(parts) - len(left) :]


@pytest.mark.parametrize(
    ("goal", "step", "has_changed", "left"),
    [
        ("gzip a.log and move it to old", "gzip a.log", True, 1),
        ("gzip a.log and move it to old", "gzip a.log && mv a.log.gz old", True, 0),
        ("gzip a.log and move it to old", "ls", False, 2),
        ("move a.log to old and gzip it", "mkdir old", True, 2),
        ("make a folder old and move a.log there", "mkdir old", True, 1),
        ("count the lines and put the number in n.txt", "wc -l a", False, 1),
        ("count the lines and put the number in n.txt", "wc -l a > n.txt", True, 0),
        ("copy a.txt into bak, copy b.txt into bak, then delete b.txt", "cp a.txt bak", True, 2),
        ("amend the commit and change the message to 'Fix it'", 'git commit --amend -m "Fix it"', True, 0),
        ("go to docs and list the files", "cd docs", False, 1),
        ("run the tests, then commit", "./test", False, 1),
        ("make clean, then make the docs", "make clean", True, 1),
    ],
)
def test_a_step_takes_off_the_parts_that_it_did(goal, step, has_changed, left):
    assert len(parts_left(parts_of(goal), step, has_changed=has_changed)) == left


@pytest.mark.parametrize(
    ("goal", "last"),
    [
        ("sort a.txt, then gzip it", "gzip a.txt"),
        ("find the newest log and gzip it", "gzip the newest log"),
        ("count the lines of a.txt and add it to b.txt", "add it to b.txt"),
        ("copy a.txt to b.txt and gzip it", "gzip it"),
        ("pack src into a.tar and delete it", "delete it"),
        ("sort a.txt and commit it", "commit it"),
    ],
)
def test_it_gets_a_name_only_where_that_is_plain(goal, last):
    assert with_its_name(parts_of(goal)[-1], goal) == last


@pytest.mark.parametrize("part", ["delete it", "can you delete it", "please purge them", "I want to get rid of it"])
def test_a_deletion_is_seen_however_it_is_put(part):
    assert deletes(part) and not deletes(f"say how to {part}")


@pytest.mark.parametrize("part", ["apply sum.patch", "apply cleanup.patch", "cleanly stop it"])
def test_a_word_that_ends_like_an_adverb_misleads_nothing(part):
    assert not deletes(part) and not only_looks(part)
