import pytest

from aish.assistant.doubts import overreach, trouble_in
from aish.ports import Facts
from aish.rehearsal.result import Change, Doubt, Rehearsal

FACTS = Facts(cwd="/home/a/shop", variables={"HOME": "/home/a"})


@pytest.mark.parametrize(
    ("request_", "command", "doubt"),
    [
        ("correct the word teh", "rm -r .", "did not ask to delete"),
        ("list old logs", "find . -mtime +9 -delete", "did not ask to delete"),
        ("remove the cache", "rm -rf ./*", "deletes everything"),
        ("remove the cache", "find / -name cache -delete", "outside this folder"),
        ("tar up the logs folder", "tar -cf /var/log/site.tar logs", "/var/log/site.tar"),
        ("what have I changed", "git reset --hard", "did not ask for this"),
        ("show the word teh", "sed -i s/teh/the/ a", "did not ask for this"),
        ("display the owner and mode of a", "chmod g+w a", "only asked to see"),
        ("list the logs and save that", "ls > logs.txt", ""),
        ("list the logs and archive them", "tar czf logs.tgz logs", ""),
        ("show me how to make run.sh executable", "chmod +x run.sh", ""),
        ("is there a build folder? if not create it", "mkdir -p build", ""),
        ("the doc says teh, should be the", "sed -i s/teh/the/ a", ""),
        ("bill voyage 2", "sqlite3 a.db 'UPDATE voyages SET billed = 1 WHERE id = 2'", ""),
        ("tabs to spaces in a", "sed -i 's/\\t/ /g' a", ""),
        ("print the date to a.txt", "date > a.txt", ""),
        ("correct the word teh", "sed -i s/teh/the/ a", ""),
        ("delete everything here", "rm -rf ./*", ""),
        ("get rid of the .o files", "find . -name '*.o' -delete", ""),
        ("copy a to /srv/b", "cp a /srv/b", ""),
        ("add an alias to my bashrc", "echo x >> ~/.bashrc", ""),
        ("save a list", "ls > /tmp/list", ""),
        ("stop nginx", "systemctl stop nginx", ""),
    ],
)
def test_doing_more_than_was_asked_is_a_doubt(request_, command, doubt):
    found = overreach(command, request_, "", FACTS)
    assert doubt in found and bool(doubt) == bool(found)


def test_what_the_last_command_did_counts_as_asked_for():
    assert not overreach("rm -r build", "fix that", "rm build", FACTS)
    assert overreach("rm -r build", "fix that", "ls build", FACTS)


@pytest.mark.parametrize(
    ("request_", "seen", "badness"),
    [
        ("count the rows", {"output": "3\n"}, 0),
        ("count the rows", {"output": "0\n"}, 1),
        ("count the rows", {"status": 2, "errors": "no such file"}, 2),
        ("count the rows", {"status": 6, "errors": "no host", "doubts": (Doubt("network", ""),)}, 0),
        ("count the rows", {"output": "3", "changes": (Change("modified", "/a"),)}, 2),
        ("strip the spaces in a", {"output": "text"}, 1),
        ("strip the spaces in a", {"changes": (Change("modified", "/a"),)}, 0),
    ],
)
def test_a_rehearsal_tells_candidates_apart(request_, seen, badness):
    usual = dict(status=0, stopped_by=None, output="", errors="", changes=(), diff=(), doubts=(), seconds=0)  # noqa: C408
    assert trouble_in(Rehearsal(**usual | seen), request_)[0] == badness
