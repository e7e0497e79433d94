"""Programs, tmux and terminals find what they would find with plain bash, which is the control throughout."""

import fcntl
import os
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from tests.terminal.driver import AISH, CTRL_C, need, wait_until
from tests.terminal.sshd import as_account

BOTH = pytest.mark.parametrize("program", ["/bin/bash", AISH], ids=["bash", "aish"])
PIXELS = "import fcntl, struct, termios; print(*struct.unpack('4H', fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))))"


@pytest.fixture
def open_shell(start, program):
    def open_shell(*arguments, before=":", **how):
        shell = start("-c", f'{before}; exec "$@"', "sh", program, *arguments, program="/bin/sh", wait=False, **how)
        shell.see_prompt() if program == AISH else shell.see_line("p> ")
        return shell

    return open_shell


def answer(shell, command):
    count = shell.text.count("=<")
    Path(shell.child.cwd, "question").write_text(command)
    shell.send('echo "="\\<"$(. ./question)>"\r')
    shell.until(lambda: shell.text.count("=<") > count and shell.line == "p> ", "an answer")
    return shell.text.rpartition("=<")[2].partition(">")[0]


@BOTH
def test_the_size_in_pixels_and_a_size_set_by_hand(open_shell):
    shell = open_shell()
    fcntl.ioctl(shell.child.child_fd, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 900, 600))
    assert answer(shell, f'{sys.executable} -c "{PIXELS}"') == "30 100 900 600"
    answer(shell, "stty rows 28")
    assert struct.unpack("4H", fcntl.ioctl(shell.child.child_fd, termios.TIOCGWINSZ, bytes(8))) == (28, 100, 900, 600)


@BOTH
def test_modes_and_speed_are_the_terminals(open_shell):
    shell = open_shell(before="stty 9600 iutf8 -ixon erase ^H; stty -g >modes")
    assert answer(shell, "stty speed; stty -g | cmp - modes") == "9600"


@BOTH
@pytest.mark.parametrize(
    "report", ["\x1b[I\x1b[O", "\x1b[<0;3;4M", "\x1b[M \udcff\udcfe", "\x1b]11;rgb:00/00/00\a", "\x1bP>|term\x1b\\"]
)
def test_what_the_terminal_reports_reaches_the_program(open_shell, home, report):
    sent, shell = report.encode(errors="surrogateescape"), open_shell()
    (home / "asks").write_text(f"stty raw -echo; printf 'asking\\e[c'; head -c {len(sent) + 5} >got; echo done$?")
    shell.send("bash ./asks\r")
    shell.see("^asking")  # the driver answers the query with five bytes
    shell.send(report)
    shell.see("done0")
    assert (home / "got").read_bytes() == b"\x1b[?6c" + sent


@BOTH
@pytest.mark.parametrize("place", ["where", "PROMPT_COMMAND=where", "PS0='$(where)'", "PS1='$(where)p> '"])
def test_a_query_from_a_start_up_file_or_a_prompt_is_answered(open_shell, home, place):
    shell = open_shell(
        rc=f"where() {{ read -sdc -p $'\\e[c' </dev/tty 2>/dev/tty; echo ${{REPLY#*6}}ok >got; }}; {place}"
    )
    assert answer(shell, "cat got") == "ok" and "6c" not in shell.text


@BOTH
def test_the_shell_is_taken_for_bash(open_shell, program, home):
    (home / ".profile").write_text("PS1='p> '")
    shell = open_shell("-l", before="export SSH_TTY=$(tty)", SHELL=program)
    assert (
        answer(shell, "echo ${0##*[/-]} ${SHELL##*/} $(ps -o comm= -p $$) $($SHELL -c 'echo ${0##*/}')")
        == "bash bash bash bash"
    )
    assert answer(shell, "[ $SSH_TTY = $(tty) ] && echo same") == "same"


@BOTH
@pytest.mark.parametrize(
    "options", [["--posix"], ["--login", "--posix"], ["--init-file", "script"], ["--rcfile", "script"]]
)
def test_a_terminal_may_inject_its_script(open_shell, home, options):
    (home / "script").write_text("was=$(shopt -po posix)+$ENV; unset ENV; set +o posix; PS1='p> '")
    shell = open_shell(*options, rc="was=bashrc", ENV="$HOME/script")
    assert answer(shell, "echo $was") == f"set {'-' if '--posix' in options else '+'}o posix+$HOME/script"


@BOTH
def test_posix_mode_may_stay_on(open_shell, home):
    (home / "script").write_text("PS1='p> '")
    assert answer(open_shell("--posix", ENV="script"), "shopt -po posix") == "set -o posix"


@pytest.fixture
def log_in(start, program, tmp_path, home):
    """On a pty that has the name of a console, within a private mount namespace."""

    def log_in(console, profile):
        (home / ".profile").write_text(profile)
        (tmp_path / "dev").mkdir()
        script = f"""mount --rbind /dev {tmp_path}/dev; real=$(tty); mount -t tmpfs none /dev; mkdir /dev/pts
            for name in null tty urandom; do ln -s {tmp_path}/dev/$name /dev; done; ln -s /proc/self/fd /dev/fd
            : >{console}; mount --bind {tmp_path}$real {console}
            mount -t devpts -o newinstance none /dev/pts; ln -s pts/ptmx /dev/ptmx
            exec {program} -l <>{console} >&0 2>&0"""
        unshare, *arguments = as_account(tmp_path, home, AISH, ["sh", "-ec", script])
        return start(*arguments, program=unshare, wait=False)

    return log_in


@BOTH
def test_a_console_login_starts_the_desktop_on_the_console(log_in):
    shell = log_in("/dev/tty1", """[ "$(tty)" = /dev/tty1 ] && exec sh -c 'echo desktop on $(tty); exit 5'""")
    shell.see("^desktop on /dev/tty1$")
    assert shell.exit_status() == 5


@BOTH
def test_on_another_console_the_profile_is_read_once_and_all_of_it_holds(log_in, program, home):
    profile = """[ "$(tty)" = /dev/tty1 ] && exec false
        echo read >>count; PS1='p> '; export GPG_TTY=$(tty); list=(a 'b c'); readonly fixed=1; alias hi='echo hello'
        shopt -s extglob globstar; set +H -C; umask 027; complete -W word hi; trap 'echo left >>count' EXIT
        bind '"\\C-t": "macro"'
        kind() { case $1 in @(a|b)) echo letter ;; esac; }"""
    shell = log_in("/dev/tty2", profile)
    shell.see_prompt() if program == AISH else shell.see_line("p> ")
    assert (
        answer(shell, "echo $(hi) ${list[1]} ${fixed@a} $(kind a) $(umask) ${-//[^HC]} $SHLVL")
        == "hello b c r letter 0027 C 1"
    )
    assert answer(shell, "shopt -q extglob globstar login_shell && complete -p hi") == "complete -W 'word' hi"
    assert answer(shell, "[ $GPG_TTY = $(tty) ] && bind -s | grep -c macro; env | grep aish_") == "1"
    assert answer(shell, "ls /proc/self/fd | xargs") == "0 1 2 3"
    shell.send("logout\r")
    assert shell.exit_status() == 0 and (home / "count").read_text() == "read\nleft\n"


@BOTH
def test_a_profile_that_asks_for_its_terminal_is_told_the_real_one(open_shell, home):
    (home / ".profile").write_text("""PS1='p> '; [ "$(tty)" = "$REAL" ] && found=yes""")
    assert answer(open_shell("-l", before="export REAL=$(tty)"), "echo $found") == "yes"


@BOTH
def test_tmux_names_the_program_and_its_directory(tmp_path, home, environ, program):
    need("tmux")
    (home / ".profile").write_text("PS1='p> '")

    def tmux(*arguments):
        command = ["tmux", "-S", tmp_path / "s", "-f", os.devnull, *arguments]
        return subprocess.run(command, env=environ | {"SHELL": program}, capture_output=True, text=True).stdout

    def shows(expected):
        wait_until(lambda: tmux("display", "-p", "#W #{pane_current_command} #{pane_current_path}") == expected + "\n")

    def short_names():
        command = ["ps", "-o", "comm=", "-t", tmux("display", "-p", "#{pane_tty}").strip()]
        return [os.path.basename(name) for name in subprocess.check_output(command, text=True).split()]

    tmux("new-session", "-d", "-c", home)
    try:
        shows(f"bash bash {home}")
        tmux("send-keys", "(cd /usr; exec sleep 600)", "Enter")
        shows("sleep sleep /usr")
        tmux("send-keys", "C-c")
        shows(f"bash bash {home}")
        tmux("send-keys", r"printf '\e[?1049h'; sleep 600", "Enter")
        wait_until(lambda: "sleep" in short_names())
        tmux("send-keys", "C-c")
        wait_until(lambda: "sleep" not in short_names())
    finally:
        tmux("kill-server")


def test_a_signal_meant_for_the_program_by_its_name_does_not_end_the_shell(start):
    shell = start()
    shell.send("sleep 600\r")
    process = Path(f"/proc/{shell.child.pid}")
    shell.until(lambda: (process / "cmdline").read_bytes().startswith(b"sleep "))
    assert (process / "comm").read_text() == "aish\n"
    os.kill(shell.child.pid, signal.SIGTERM)
    shell.press(CTRL_C)
    assert shell.value("$?") == "130"


def test_a_shell_started_through_the_variable_is_aish_too(start):
    shell = start(SHELL=AISH)
    shell.run("$SHELL")
    assert shell.value("$(cat /proc/$PPID/comm) $SHLVL") == "aish 2"
