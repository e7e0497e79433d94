"""A real sshd on loopback. Its account exists only within a private mount namespace."""

import os
import shlex
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.terminal.driver import need, unavailable, wait_until

USER, GUEST = "tester", "guest"


def as_account(folder, home, shell, command):
    """The command line that runs `command` in a world where USER has this home and shell, beside a GUEST."""
    need("unshare")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        unavailable("a private mount namespace needs root")
    # Its number is 0 so that it can read a checkout or a Python that lies in root's home.
    tables = {
        "passwd": f"{USER}:x:0:0::{home}:{shell}\nsshd:x:101:65534::/run/sshd:/bin/false\n"
        f"{GUEST}:x:4242:4242::/run/{GUEST}:/bin/bash\n",
        "shadow": f"{USER}:*:19000:0:99999:7:::\n{GUEST}:*:19000:0:99999:7:::\n",
    }
    steps = ["mount -t tmpfs none /run", "mount -t tmpfs none /var/log", "mkdir /run/sshd"]
    steps.append(f"install -d -o 4242 /run/{GUEST}")
    for name, text in tables.items():
        (folder / name).write_text(text)
        steps.append(f"mount --bind {shlex.quote(str(folder / name))} /etc/{name}")
    script = " && ".join([*steps, 'exec "$@"'])
    return ["unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh", *map(str, command)]


@dataclass
class Sshd:
    config: Path  # for ssh -F; the host is called `box`
    process: subprocess.Popen

    def client(self, program, *arguments):
        return [program, "-F", str(self.config), *map(str, arguments)]


@contextmanager
def running_sshd(folder, home, shell):
    need("sshd", "ssh", "ssh-keygen")
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        "StrictModes no\nUsePAM no\nPidFile none\nPrintMotd no\nPrintLastLog no\n"
        "Subsystem sftp /usr/lib/openssh/sftp-server\n"
    )
    (folder / "ssh_config").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {port}\nUser {USER}\nIdentityFile {folder}/client\nIdentitiesOnly yes\n"
        f"UserKnownHostsFile {os.devnull}\nStrictHostKeyChecking no\nLogLevel ERROR\nKexAlgorithms curve25519-sha256\n"
    )
    log = folder / "sshd.log"
    log.touch()
    command = as_account(folder, home, shell, ["/usr/sbin/sshd", "-D", "-E", log, "-f", folder / "sshd_config"])
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: "Server listening" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield Sshd(folder / "ssh_config", process)
        finally:
            process.terminate()
