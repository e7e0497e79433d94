"""How the live bash is started, here or over ssh, so that it reads hooks.bash and then the user's own files."""

import os

HOOKS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "hooks.bash")

Command = tuple[str, list[str], dict[str, str]]  # the program, its arguments from argv[0] on, its environment


class Launch:
    """What the launcher has worked out from bash's own options."""

    def __init__(self, bash: str, launcher: str, startup: str, rcfile: str, login: str) -> None:
        self.bash = bash
        self.launcher = launcher
        self.startup = startup  # rc, profile, posix or none
        self.rcfile = rcfile
        self.is_login = bool(login)


def local_bash(launch: Launch, nonce: str, environ: dict[str, str]) -> Command:
    os.stat(HOOKS)  # bash would pass over a missing file in silence, and never read the user's
    environ = environ | {
        "__aish_nonce": nonce,
        "__aish_hooks": HOOKS,
        "__aish_startup": launch.startup,
        "__aish_rcfile": launch.rcfile,
        "__aish_launcher": launch.launcher,
    }
    if descriptor := environ.pop("__aish_carried", ""):  # see console.bash
        environ |= {"__aish_startup": "carried", "__aish_rcfile": descriptor}
    elif launch.startup == "rc":
        return launch.bash, ["bash", "--rcfile", HOOKS, "-i"], environ
    # bash expands ENV, so a path with a dollar sign in it has to come through a variable.
    environ |= {"__aish_bash": launch.bash, "__aish_env": environ.get("ENV", ""), "ENV": "${__aish_hooks}"}
    return launch.bash, ["-bash" if launch.is_login else "bash", "--posix", "-i"], environ


def needs_real_terminal(terminal: str, environ: dict[str, str]) -> bool:
    """Whether the profile may act on which terminal this is, as one does that starts a desktop."""
    if "__aish_carried" in environ:
        return False
    if terminal == "/dev/console" or (terminal.startswith("/dev/tty") and not terminal.startswith("/dev/ttys")):
        return True  # macOS's ttys000 is a pty
    for name in (".bash_profile", ".bash_login", ".profile"):
        try:
            with open(os.path.join(environ.get("HOME", ""), name), "rb") as file:
                text = file.read().replace(b'"', b"").replace(b"GPG_TTY=$(tty)", b"")
        except OSError:
            continue
        return b"$(tty)" in text and b"tty1" not in text  # which this is not
    return False


def hooks_text() -> str:
    """Without comments and indents, for the way through a terminal or a command line."""
    with open(HOOKS, encoding="utf-8") as file:
        return "".join(line.lstrip() for line in file if not line.lstrip().startswith("#"))


def remote_bash(host: str, nonce: str, environ: dict[str, str]) -> Command:
    from aish.executor.engine import quote

    # The host's login shell may be fish or csh, so it gets one line with nothing in it that they would quote otherwise.
    escaped = "".join(f"\\x{ord(char):02x}" if char in "'\\!\n" else char for char in hooks_text())
    variables = f"__aish_nonce={nonce} __aish_startup=remote __aish_bash=$BASH __aish_env= ENV=/dev/fd/9"
    # bash 3 cannot read its start-up file from a pipe.
    too_old = 'echo "aish: bash $BASH_VERSION is older than 4.4, so this is plain bash"; exec -a -bash "$BASH" -i'
    script = (
        f'((BASH_VERSINFO > 3)) || {{ {too_old}; }}; {variables} exec -a -bash "$BASH" --posix -i 9< <(printf %b "$1")'
    )
    command = f"exec bash --norc -c {quote(script)} bash {quote(escaped)}"
    return "ssh", ["ssh", "-t", "-e", "none", "--", host, command], environ
