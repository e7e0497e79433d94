"""A kill at any point, or a full disk, loses nothing."""

import itertools
import os
import resource
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest

from aish.errors import FAILED, REFUSED
from aish.undo.copies import locked, remove_tree
from tests.trees import bash, make_tree, picture
from tests.undo.test_command_line import AISH

TREE = {"a": "first", "b": "second", "c": "third", "d/e": "fourth", "d/link": "-> e", "m": "moved"}
COMMAND = "rm -r d; echo x > a; mkdir new; mv m new; mv b c"
CHANGES_TO_DISK = ("os.link", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.symlink", "os.chmod", "os.utime")

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def in_child(work):
    """Its exit status, which is negative for a signal."""
    if (pid := os.fork()) == 0:
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def is_killed(work, at):
    """Send SIGKILL just before the work changes the disk for the `at`th time."""
    changes = itertools.count()

    def count(event, arguments):
        is_change = event in CHANGES_TO_DISK or (event == "open" and arguments[2] & os.O_CREAT)
        if is_change and next(changes) == at:
            os.kill(os.getpid(), signal.SIGKILL)

    status = in_child(lambda: (sys.addaudithook(count), work()))
    assert status in (0, -signal.SIGKILL)
    return status != 0


def start_again(user):
    remove_tree(user.folder)
    remove_tree(user.tree)
    return picture(make_tree(user.tree, TREE), folder_times=False)


def test_a_kill_in_mid_snapshot_leaves_the_files_and_no_step(user):
    before = start_again(user)
    preview, offered = user.preview(COMMAND), user.offer(COMMAND)
    for at in itertools.count():
        if not is_killed(lambda: user.store.keep(COMMAND, preview, offered), at):
            break
        assert picture(user.tree, folder_times=False) == before
        user.store.prune()
        assert user.store.steps() or not user.stored()
        remove_tree(user.folder)
    assert at > 5


def test_a_kill_in_mid_restore_is_finished_by_the_next_undo(user):
    for at in itertools.count():
        before = start_again(user)
        user.run(COMMAND)
        if not is_killed(user.undo, at):
            break
        if not user.store.steps()[0].is_undone:
            assert user.undo() == 0, (at, user.said)
        assert picture(user.tree, folder_times=False) == before, at
        assert b"x\n" in user.stored()
    assert at > 20


def test_a_kill_while_the_command_runs_leaves_a_step_that_asks(user):
    before = start_again(user)
    assert in_child(lambda: (user.keep(COMMAND), bash(COMMAND, user.tree))) == 0
    assert user.undo() != 0
    assert user.undo(answer=True) == 0
    assert picture(user.tree, folder_times=False) == before


@contextmanager
def no_file_larger_than(size):
    """Writes fail part of the way through, as they do on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room", [0, 5000], ids=["not even the record", "not the copy"])
def test_a_full_disk_is_reported_before_the_command_runs(user, room):
    before = picture(make_tree(user.tree, {"big": "b" * 10_000}))
    with no_file_larger_than(room):
        step = user.keep("echo x > big")
    assert "cannot take this back" in step.shortfall
    user.store.discard(step)
    assert (picture(user.tree), user.stored()) == (before, [])


def test_undo_needs_no_space_on_the_store_s_own_file_system(user):
    before = picture(make_tree(user.tree, TREE))
    user.run(COMMAND)
    with no_file_larger_than(0):
        assert user.undo() == 0
    assert picture(user.tree) == before


def test_a_restore_that_runs_out_of_space_can_be_tried_again(user, other_file_system):
    before = picture(make_tree(user.tree, {"big": "b" * 10_000}), folder_times=False)
    user.run("echo x > big")
    with no_file_larger_than(5000):
        assert user.undo() == FAILED
    assert [path.read_text() for path in user.tree.iterdir()] == ["x\n"]
    assert user.undo() == 0
    assert picture(user.tree, folder_times=False) == before


@pytest.mark.parametrize(
    "command",
    [
        "chmod -R 000 d",
        "chmod -R u+w d; rm -r d",
        "echo x > d/locked/f",
        "rm -f d/read-only",
        "cp -a d new",
        "chmod u+w d/locked; rm d/locked/f; echo n > d/locked/new; chmod u-w d/locked",
        "chmod 000 d/read-only",
        "chmod 644 d",
    ],
)
@pytest.mark.parametrize("is_hidden", [False, True], ids=["foreseen", "in a script"])
def test_undo_needs_no_root(user, tmp_path, command, is_hidden):
    deletes = "rm " in command
    if is_hidden:
        (tmp_path / "script").write_text(command)
        command = f"bash {tmp_path}/script"
    make_tree(user.tree, {"d/locked/f": "f", "d/read-only": "r"})
    bash("chmod 555 d/locked; chmod 444 d/read-only", user.tree)
    if os.geteuid() == 0 and bash("setpriv --bounding-set=-all true", "/").returncode:
        pytest.skip("cannot shed root's privileges")
    script = (
        "import sys; from pathlib import Path; from tests.undo.conftest import User;"
        "user = User(Path(sys.argv[1]), Path(sys.argv[2]), watches=sys.argv[3].startswith('bash'));"
        "changes = user.run(sys.argv[3]).changes; print(*changes);"
        "sys.exit(user.undo())"
    )
    before = picture(user.tree)
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    words = [*unprivileged, sys.executable, "-c", script, user.tree, user.folder, command]
    done = subprocess.run(words, cwd=Path(__file__).parents[2], check=True, stdout=subprocess.PIPE, text=True)
    assert ("deleted" in done.stdout) == deletes
    assert picture(user.tree) == before


@pytest.mark.parametrize("command", ["cp big a", "cp big linked", "mkdir new; cp big new", "rm -r d; cp big d"])
def test_when_the_store_cannot_hold_the_new_version_undo_asks_to_delete_it(user, other_file_system, command):
    make_tree(user.tree, TREE | {"big": "b" * 100_000, "linked": "l", "twin": "=> linked"})
    before = picture(user.tree, folder_times=False)
    user.run(command)
    after = picture(user.tree, folder_times=False)
    with no_file_larger_than(50_000):
        assert [user.undo(), user.undo(answer=False)] == [FAILED, FAILED]
        assert "no room" in user.heard and "set aside is in" not in user.heard
        assert picture(user.tree, folder_times=False) == after
        assert user.undo(answer=True) == 0
    assert "delete the present versions" in user.consent.questions[-1]
    assert picture(user.tree, folder_times=False) == before
    assert not any(content.startswith(b"bbb") for content in user.stored())


def test_a_command_that_ran_while_the_store_was_full_is_not_passed_over(user):
    make_tree(user.tree, TREE)
    user.run("rm a")
    with no_file_larger_than(0):
        assert user.run("rm b").coverage.extent == "none"
    assert (user.undo(), (user.tree / "a").exists()) == (REFUSED, False)


@pytest.mark.parametrize(
    ("store", "command"),
    [
        pytest.param("store", "rm a; cat /dev/zero > z", id="the command filled the project's disk"),
        pytest.param("disk/store", "rm a", id="the disk of both has filled since"),
    ],
)
def test_undo_works_on_a_disk_that_is_really_full(tmp_path, store, command):
    make_tree(tmp_path, {"disk/": "", "script": command})
    mounted = "unshare -Urm bash -ec 'mount -t tmpfs -o size=2m small disk; {}'"
    if bash(mounted.format("true"), tmp_path).returncode:
        pytest.skip("cannot mount a file system")
    steps = f"""export XDG_STATE_HOME=$PWD/{store}; mkdir disk/shop; cd disk/shop; seq 20000 > a
        {AISH} --run "bash ../../script" --allow unknown || true; test ! -e a
        test -e z || cat /dev/zero > ../other || true
        {AISH} --undo; seq 20000 | cmp - a"""
    done = bash(mounted.format(steps), tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_lock_ends_though_a_program_was_being_started_meanwhile(tmp_path):
    reader, writer = os.pipe()
    with locked(tmp_path):
        if not (child := os.fork()):  # it stays as a child is before its exec, with every descriptor
            os.read(reader, 1)
            os._exit(0)
        with pytest.raises(BlockingIOError), locked(tmp_path):
            pass
    try:
        with locked(tmp_path):
            assert os.waitpid(child, os.WNOHANG) == (0, 0)
    finally:
        os.write(writer, b".")
        os.waitpid(child, 0)
        os.close(reader)
        os.close(writer)
