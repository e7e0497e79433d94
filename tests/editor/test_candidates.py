import pytest
from hypothesis import given
from hypothesis import strategies as st

from aish.editor.candidates import Candidate, best_matches, command_words, last_word, listed_candidates
from aish.editor.menu import menu_item
from aish.executor.snapshot import Snapshot


@pytest.mark.parametrize(
    ("word", "names", "matches"),
    [
        pytest.param("re", "Readme report more", "report", id="a prefix hides all else"),
        pytest.param("re", "Readme more", "Readme", id="another case before a part"),
        pytest.param("re", "more CORE", "more", id="a part before a part in another case"),
        pytest.param("re", "CORE x", "CORE", id="a part in another case"),
        pytest.param("src/rc", "src/a src/.bashrc", "src/.bashrc", id="the folder is not searched"),
        pytest.param("--all", "--install -all", "--install", id="a flag keeps its dashes"),
        pytest.param(r"y\ f", r"my\ file", r"my\ file", id="quoting does not count"),
        pytest.param("zz", "a b", "", id="nothing"),
    ],
)
def test_the_closest_kind_of_match_wins(word, names, matches):
    candidates = map(Candidate, listed_candidates("", names))
    assert " ".join(each.text for each in best_matches(word, candidates)) == matches


@pytest.mark.parametrize(
    ("start", "words"),
    [("ls | A=1 git 'log' ", ["git", "log"]), ("if tar x=1 ", ["tar", "x=1"]), ("a && ", []), ("echo $(du ", ["du"])],
)
def test_the_program_is_that_of_the_last_simple_command(start, words):
    assert command_words(start) == words


def test_a_menu_shows_plain_names_and_inserts_quoted_ones():
    texts = listed_candidates("cp --to=d/a", "cp --to=d/a\\ b d/ax/ d/a\x1b[2J ")
    items = [menu_item("d/a", Candidate(text), Snapshot(), True) for text in texts]
    assert [(item.text, item.display_text, item.start_position) for item in items] == [
        (r"d/a\ b", "a b", -3),
        ("d/ax/", "ax/", -3),
        ("d/a\x1b[2J", r"a\x1b[2J", -3),
    ]


@given(st.text("a -/$'\"\\=:(`\n"))
def test_any_half_typed_line_has_a_last_word_that_matches_itself(before):
    word = last_word(before)
    assert before.endswith(word) and all(isinstance(each, str) for each in command_words(before))
    assert best_matches(word, [Candidate(word)]) == [Candidate(word)]
