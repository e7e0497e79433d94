"""Whatever is broken, the user gets a working shell and at most one line of warning."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import aish
from tests.terminal.driver import AISH, CTRL_C, wait_until


@pytest.fixture
def install(tmp_path):
    """A copy of aish that a test may damage."""
    folder = tmp_path / "an install"
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    shutil.copytree(Path(aish.__file__).parent, packages / "aish")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib") + "\n" + str(Path(pytest.__file__).parents[1]))
    for name in ("aish", "aish-stub"):
        shutil.copy(Path(AISH).with_name(name), folder / "bin")
    return folder


def package(install):
    return next(install.glob("lib/*/site-packages/aish"))


def assert_works(shell, warnings):
    shell.see(r"p>\Z")
    shell.send("echo works-$((6 * 7))\r")
    shell.see("^works-42$")
    assert shell.text.count("aish: ") == warnings and "Traceback" not in shell.text


def replace_python(install, script):
    (install / "bin/python").unlink()
    (install / "bin/python").write_text(script)
    (install / "bin/python").chmod(0o755)


DAMAGE = {
    "no Python": lambda install: (install / "bin/python").unlink(),
    "a Python that dies": lambda install: replace_python(install, "#!/bin/sh\necho no libpython >&2; exit 127\n"),
    "no stub": lambda install: (install / "bin/aish-stub").unlink(),
    "an empty stub": lambda install: (install / "bin/aish-stub").write_text(""),
    "a broken start": lambda install: (package(install) / "boot.py").write_text("def ("),
    "no hooks": lambda install: (package(install) / "executor/hooks.bash").unlink(),
    "a broken dependency": lambda install: (package(install).parent / "prompt_toolkit.py").write_text("1 / 0"),
    "a broken editor": lambda install: (package(install) / "editor/line.py").write_text("import gone"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_broken_install(start, install, environ, damage):
    DAMAGE[damage](install)
    shell = start(program=install / "bin/aish", wait=False)
    shell.see("aish: ")
    assert_works(shell, warnings=1)
    shell.send("exit 5\r")
    assert shell.exit_status() == 5
    assert (
        subprocess.run([install / "bin/aish", "-l", "-c", "echo ok"], env=environ, capture_output=True).stdout
        == b"ok\n"
    )


def test_the_standalone_launcher_outlives_the_install(start, install, tmp_path):
    standalone = tmp_path / "aish-login"
    standalone.write_bytes(subprocess.run([install / "bin/aish", "--launcher"], capture_output=True).stdout)
    standalone.chmod(0o755)
    assert start(program=standalone).value("routed") == "routed"
    shutil.rmtree(install)
    assert_works(start(program=standalone, wait=False), warnings=1)


def test_the_standalone_launcher_remembers_aish_bash(install, tmp_path):
    standalone, newer = tmp_path / "aish-login", tmp_path / "newer bash"
    shutil.copy(shutil.which("bash"), newer)
    environ = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    launcher = [install / "bin/aish", "--launcher"]
    standalone.write_bytes(subprocess.check_output(launcher, env=environ | {"AISH_BASH": str(newer)}))
    standalone.chmod(0o755)
    login = [standalone, "-c", 'echo "$AISH_BASH"']
    assert subprocess.check_output(login, env=environ, text=True) == f"{newer}\n"
    newer.unlink()
    assert subprocess.check_output(login, env=environ, text=True) == "\n"


@pytest.mark.parametrize("config", ["def (", "raise SystemExit(3)", "temprature = 0", "temperature = 'hot'"])
def test_a_broken_config(start, config):
    shell = start(config=config)
    shell.see(r"config\.py,\s+line 2")
    assert_works(shell, warnings=1)


def test_ctrl_c_gets_past_a_config_that_hangs(start, home):
    shell = start(config=f"open({str(home / 'hanging')!r}, 'w')\nwhile True: pass", wait=False)
    wait_until((home / "hanging").exists)
    shell.press(CTRL_C)
    assert_works(shell, warnings=1)


@pytest.mark.parametrize("fault", ["cannot be made", "is full"])
def test_a_state_folder_that(start, state, fault):
    if fault == "is full":
        state.mkdir(parents=True)
        for name in ("history.jsonl", "audit.jsonl"):
            (state / name).symlink_to("/dev/full")
    else:
        state.parent.parent.write_text("a file")
    shell = start()
    shell.run("true")
    assert_works(shell, warnings=1)


def test_a_deleted_directory(start, home):
    (home / "gone").mkdir()
    shell = start("-c", 'rmdir ../gone; exec "$0"', AISH, program="/bin/sh", cwd=home / "gone")
    assert_works(shell, warnings=0)


def test_nothing_is_loaded_from_the_working_directory_or_pythons_variables(start, home):
    (home / "aish").mkdir()
    for name in ("config.py", "aish/__init__.py", "sitecustomize.py", "os.py", "prompt_toolkit.py"):
        (home / name).write_text("open('loaded', 'w')\nraise SystemExit\n")
    shell = start(PYTHONPATH=str(home), PYTHONHOME="/nowhere", PYTHONSTARTUP="config.py", VIRTUAL_ENV=str(home))
    assert shell.value("$PYTHONHOME") == "/nowhere" and not (home / "loaded").exists()


def test_no_locale_is_added(start, environ):
    del environ["LANG"]
    assert start().value("${LC_CTYPE-unset}") == "unset"


def test_a_bash_that_is_too_old(start, install):
    hooks = package(install) / "executor/hooks.bash"
    hooks.write_text(hooks.read_text().replace("BASH_VERSINFO[0] * 100", "300"))
    shell = start(program=install / "bin/aish", wait=False)
    assert_works(shell, warnings=1)
    assert "older than 4.4" in shell.text


@pytest.mark.parametrize("how", ["variable", "file"])
def test_aish_can_be_switched_off(start, home, how):
    if how == "file":
        (home / ".config/aish/off").touch()
    shell = start(wait=False, AISH_OFF="1" if how == "variable" else "")
    assert_works(shell, warnings=0)
    assert os.readlink(f"/proc/{shell.child.pid}/exe").endswith("bash")


BUGS = {
    "editor": ("aish.editor.recall", "Recall._show", "\x1b[A"),
    "drawing": ("aish.editor.view", "LineView.draw", "x"),
    "router": ("aish.repl.routing", "route", "true\r"),
    "assistant": ("aish.assistant.assistant", "Assistant.ask", "? hello\r"),
}


@pytest.mark.parametrize("part", BUGS)
def test_a_bug_is_logged_and_bash_carries_on_with_its_jobs(start, state, home, part):
    module, name, keys = BUGS[part]
    config = f"""import os, {module} as _m
_real = _m.{name}
_m.{name} = lambda *a, **k: 1 / 0 if os.path.exists({str(home / "bug")!r}) else _real(*a, **k)"""
    shell = start(config=config)
    shell.run("sleep 600 &")
    (home / "bug").touch()
    shell.send(keys)
    shell.until(
        lambda: (state / "errors.jsonl").exists() and "ZeroDivisionError" in (state / "errors.jsonl").read_text()
    )
    shell.see({"drawing": "plain bash", "router": "true"}.get(part, "internal error") + r"[\s\S]*p>\Z")
    shell.send("\x15jobs\r")
    shell.see(r"Running +sleep 600")


def test_the_doctor_names_what_is_wrong_and_how_to_chsh(home, environ, server):
    def doctor():
        return subprocess.run([AISH, "--doctor"], env=environ, capture_output=True, text=True)

    assert doctor().returncode == 0
    (home / ".config/aish/config.py").write_text("temprature = 0\n")
    done = doctor()
    assert done.returncode == 1 and "FAIL  config" in done.stdout
    assert "--launcher" in done.stdout and "/etc/shells" in done.stdout and "chsh -s" in done.stdout


def test_nothing_heavy_is_on_the_way_to_a_prompt(start, home):
    def loaded_by(module):
        script = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.run([sys.executable, "-I", "-c", script], capture_output=True, text=True).stdout.split())

    assert (loaded_by("aish.boot, aish.main") - loaded_by("os")).isdisjoint({"re", "typing", "asyncio", "dataclasses"})
    listing = "lambda *_: open('modules', 'w').write(' '.join(sys.modules) + ' end')"
    shell = start(config=f"import signal, sys\nsignal.signal(signal.SIGUSR1, {listing})")
    shell.run("true")
    shell.run("kill -USR1 $PPID")
    modules = wait_until(lambda: (home / "modules").exists() and (home / "modules").read_text().split())
    assert "prompt_toolkit" in modules
    assert {"httpx", "h11", "tree_sitter", "bashlex", "yaml", "mcp", "aish.assistant", "aish.guard"}.isdisjoint(modules)
