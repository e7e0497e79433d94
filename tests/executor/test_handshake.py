import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from aish.executor.foreground import is_interactive_bash
from aish.executor.handshake import Handshake
from aish.executor.prompt_signs import may_be_bash_prompt
from aish.executor.shells import SpeakerParser

ON, OFF = b"\x1b[?2004h", b"\x1b[?2004l"
NONCE = "0123456789abcdef"
VERSION = b"\r\nGNU bash, version 5.2.15(1)-release (x86_64-pc-linux-gnu)\r\n$ "


@pytest.mark.parametrize(
    ("output", "may_be"),
    [
        pytest.param(ON + b"\x1b]0;me@db: ~\a\x1b[32mme@db\x1b[0m:~$ ", True, id="Debian"),
        pytest.param(b"[root@db ~]# ", True, id="bash 4.4, which has no bracketed paste"),
        pytest.param(ON + "~/src\r\n❯ ".encode(), True, id="two rows"),
        pytest.param(ON + b"me@db:~/token$ ", True, id="a folder named like a secret"),
        pytest.param(b"# ", False, id="dash"),
        pytest.param(b"/ # \x1b[6n", False, id="busybox"),
        pytest.param(b"me@db ~ # \x1b[K" + ON, False, id="zsh"),
        pytest.param(ON + b">>> ", False, id="Python"),
        pytest.param(ON + b"shop=# ", False, id="psql"),
        pytest.param(ON + b"(gdb) ", False, id="gdb"),
        pytest.param(ON + b"(ins)sqlite> ", False, id="SQLite behind a mode string"),
        pytest.param(ON + b"MariaDB [shop]> ", False, id="MariaDB"),
        pytest.param(ON + b"me@mysql:~> ", True, id="a host named after its database"),
        pytest.param(ON + b"\x1b[?7h\x1b[?25hme@db:~$ ", False, id="another aish"),
        pytest.param(ON + b"> ", False, id="an unfinished command"),
        pytest.param(b"me@db's password: ", False, id="ssh's password"),
        pytest.param(ON + b"me@db:~$ cat\r\n" + OFF + b"\r", False, id="a command is running"),
        pytest.param(ON + b"me@db:~$ ls", False, id="a recalled line"),
    ],
)
def test_only_what_looks_like_bashs_prompt_is_sent_a_key(output, may_be):
    assert may_be_bash_prompt(output, "", is_known_bash=False) == may_be


@pytest.mark.parametrize(
    ("answers", "name", "refusal"),
    [
        ([VERSION, b"$BASH_VERSINFO ", f"\x1b]7777;{NONCE};me@db\x1b\n\a".encode()], "me@db", ""),
        ([VERSION.replace(b"5.2", b"4.2")], "", "this bash is older than 4.4"),
        ([VERSION, b"\a$BASH_VERSIN\a"], "", "this is not a bash at its prompt"),
        ([b"\a"], "", "this is not a bash at its prompt"),
        ([b"^X^\b"], "", "this is not a bash at its prompt"),
    ],
)
def test_enter_is_sent_only_to_a_bash_that_has_proved_itself(answers, name, refusal):
    handshake = Handshake(NONCE, uses_readline=False)
    for byte in b"".join(answers):
        if not handshake.refusal:
            handshake.feed(bytes([byte]))
    assert (handshake.name, handshake.refusal, b"\r" in handshake.to_bash) == (name, refusal, bool(name))


@pytest.mark.parametrize(
    ("line", "is_one"),
    [("-bash", True), ("/bin/bash --rcfile c -il", True), ("bash -ic ls", False), ("bash x.sh", False), ("sh", False)],
)
def test_an_interactive_bash_is_told_by_its_command_line(line, is_one):
    assert is_interactive_bash(line.split()) == is_one


@settings(derandomize=True, phases=[Phase.generate])
@given(
    st.lists(st.sampled_from([b"text", b"\x1b", b"\x1b[0m", f"\x1b]7777;{NONCE};x.\a".encode()])), st.integers(1, 40)
)
def test_each_frames_speaker_is_named_wherever_reads_end(parts, size):
    parser, output = SpeakerParser(), b"".join(parts) + b"."
    pieces = [piece for at in range(0, len(output), size) for piece in parser.feed(output[at : at + size])]
    assert b"".join(text for _, text in pieces) == output
    assert [nonce for nonce, _ in pieces if nonce] == [NONCE.encode()] * output.count(b"7777")
