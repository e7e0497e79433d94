"""Whatever PS1, PS2 and the prompt's hooks draw looks as it does in plain bash."""

import re

import pytest

from tests.terminal.driver import CTRL_C, CTRL_D, UP, pasted

RIGHT = r"\[\e[s\e[$((COLUMNS - 5))G\e[33mright\e[0m\e[u\]"
PROMPTS = {
    "right part, by saving the cursor": f"PS1='{RIGHT}p> '",
    "right part, after the prompt": r"PS1='p> \[\e7\e[500C\e[6Dright\e8\]'",
    "right part, by a carriage return": r"""PS1='\[$(printf "%*s" $COLUMNS right)\r\]p> '""",
    "right part on the upper row": r"PS1='\n\[\e[44m\] left \[\e[0m\e[500C\e[7D\e[41m\] right \[\e[0m\]\np> '",
    "right part put on the row above": r"PS1='top\n\[\e7\e[1A\e[50Gclock\e8\]p> '",
    "a clock in the corner": r"PS1='\[\e[s\e[1;50Hclock\e[u\]p> '",
    "right part from a hook": r"""PROMPT_COMMAND='printf "%*s\r" $((COLUMNS - 1)) right'""",
    "a row from a hook": "PROMPT_COMMAND='echo above'",
    "a prefix from a hook": r"""PROMPT_COMMAND='printf "\e[31m(cluster)\e[0m "'""",
    "a prefix and a title": r"""PROMPT_COMMAND='printf "(cluster) \e]0;title\a"'; PS1='top\np> '""",
    "a prefix after a failure": """PROMPT_COMMAND='(($?)) && printf "failed "'""",
    "a colour that is left on": r"PS1='p> \[\e[35m\]'; PS0='\e[0m'",
    "a row that is just full": r"""PS1="$(printf %060d 0)\np> " """,
    "wider than the window": r"""PS1="$(printf %070d 0)p> " """,
    "no brackets around its colours": r"PS1='\e[32m日本\e[0m p> '",
    "PS0": r"PS0='\e[1A\e[40Gran\n'",
    "PS2 with expansions": r"PS2='$((++row))$(echo :) '",
    "the mode": r"set -o vi; bind 'set show-mode-in-prompt on'; PS1='top\np> '",
}


def rows(shell):
    return [shell.screen.row(y) for y in range(shell.screen.lines)]


def colours(shell, text):
    y, row = max((y, row) for y, row in enumerate(rows(shell)) if text in row)
    cell = shell.screen.buffer[y][row.index(text)]
    return cell.fg, cell.bg


def enter(shell, line):
    """And wait for the next prompt, or PS2."""
    row = shell.screen.cursor.y
    shell.send(line + "\r")
    shell.until(lambda: shell.screen.cursor.y > row and re.search("[>:] $", shell.line), "the next prompt")


@pytest.mark.parametrize("rc", PROMPTS.values(), ids=PROMPTS)
def test_the_screen_is_as_in_bash(twins, rc):
    bash, aish = (twin.shell for twin in twins(rc=rc, size=(40, 60)))
    for shell in (bash, aish):
        shell.until(lambda: shell.line.endswith("p> "))  # noqa: B023
        for line in ("echo 1", "false", "", "echo 'a", "b", "c'", "echo 2"):
            enter(shell, line)
    aish.until(lambda: (rows(aish), aish.line) == (rows(bash), bash.line), f"this screen:\n{bash.text}\n")
    for text in ("right", "(cluster)", "p> ", " 2"):
        assert text not in bash.text or colours(aish, text) == colours(bash, text)


def test_the_label_and_the_suggestion_leave_the_right_part_alone(start):
    shell = start(rc=f"PS1='{RIGHT}p> '")
    shell.run(": " + "x" * 100)
    shell.send(": xy\x7f")
    shell.see(r"^p> : x+ +bash right\Z")


def test_a_line_that_runs_over_the_right_part_is_not_drawn_over(start):
    shell = start(rc=f"PS1='❤\ufe0f{RIGHT}p> '")
    shell.send(": " + "x" * 120)
    shell.until(lambda: shell.text.count("x") == 120)
    shell.send("\x01")
    shell.until(lambda: shell.screen.cursor.y == 0)
    assert shell.text.count("x") == 120


def test_the_mode_string_follows_the_mode(start):
    shell = start(
        rc=r"""set -o vi; PS1='top\np> '
        bind 'set show-mode-in-prompt on' 'set vi-ins-mode-string \1\e[6 q\2+' 'set vi-cmd-mode-string \1\e[2 q\2:'"""
    )
    for keys, line, shape in [("ab", "+p> ab", b"6"), ("\x1b0", ":p> ", b"2"), ("A", "+p> ab", b"6")]:
        shell.send(keys)
        shell.see_line(line)
        assert re.findall(rb"\x1b\[(\d) q", shell.raw)[-1] == shape
    shell.run("\x15bind 'set show-mode-in-prompt off'")
    shell.see_line("p> ")
    assert shell.text.count("top") == 2


def test_a_prefix_stays_after_an_answer_and_a_commands_last_row_does_not(start, server):
    server.add("fine")
    shell = start(rc="""PROMPT_COMMAND='printf "(cluster) "'""")
    shell.run("? hello")
    shell.see(r"^fine\n+\(cluster\) p>\Z")
    shell.press(CTRL_C)
    shell.see(r"\^C\n\(cluster\) p>\Z")


def test_output_without_a_newline_keeps_its_row_when_a_hook_only_sets_the_title(start):
    shell = start(rc=r"""PROMPT_COMMAND='printf "\e]0;title\a"'""")
    shell.run("printf two")
    assert shell.text == "p> printf two\ntwo\np>"


def test_a_hooks_right_part_is_in_its_place_after_ctrl_c(start):
    shell = start(rc=PROMPTS["right part from a hook"])
    shell.press(CTRL_C)
    shell.see(r"\^C.*\np> +right\Z")


def test_ctrl_d_leaves_the_rows_that_bash_leaves(twins):
    bash, aish = (twin.shell for twin in twins(rc="IGNOREEOF=1"))
    for shell in (bash, aish):
        shell.send(CTRL_D)
        shell.see(r"shell.\np>\Z")
        shell.send(CTRL_D)
        shell.exit_status()
    assert aish.text == bash.text


def test_clearing_the_screen_clears_a_commands_last_row(twins):
    for twin in twins(rc="PROMPT_COMMAND=:"):
        twin.shell.send("printf t''wo\r")
        twin.shell.see_line("twop> ")
        twin.shell.send("\x0c")
        twin.shell.see(r"\Ap>\Z")


# The ways in which the terminals' scripts send their marks, and the marks from the first prompt to the second.
_PREEXEC = r"""trap '[[ -z $armed || $BASH_COMMAND == before* ]] || { armed=; printf "\e]%s;C\a" $osc; }' DEBUG"""
INTEGRATIONS = {
    "all in the prompts": (
        r"PS1='\[\e]133;D;$?\a\e]133;A\a\]top\np> '; PS0='\[\e]133;C;cmdline=x\a\]'",
        "133D 133A top p> 133B 133C out 133D 133A top p> 133B",
    ),
    "hooks and a trap": (
        r"""osc=133 PS1='\[\e]133;P;k=i\a\]p> \[\e]133;B\a\]'
        before() { printf '\e]133;D;0;aid=1\a\e]133;A;aid=1\a\e]7;file:///\a'; armed=1; }
        PROMPT_COMMAND=before; """
        + _PREEXEC,
        "133D 133A 133P p> 133B 133C out 133D 133A 133P p> 133B",
    ),
    "OSC 633": (
        r"""osc=633 PS1='\[\e]633;A\a\]p> \[\e]633;B\a\]'
        before() { printf '\e]633;D;0\a'; armed=1; }
        PROMPT_COMMAND=before; """
        + _PREEXEC,
        "633D 633A p> 633B 133B 633C out 633D 633A p> 633B 133B",
    ),
    "only around the prompt": (
        r"PS1='\[\e]133;A\e\\\\\]p> \[\e]133;B\a\]'",
        "133A p> 133B 133C out 133D 133A p> 133B",
    ),
}


@pytest.mark.parametrize(("rc", "marks"), INTEGRATIONS.values(), ids=INTEGRATIONS)
def test_a_terminals_own_marks_come_once_and_in_their_order(start, rc, marks):
    shell = start(rc=rc)
    shell.run("echo o''ut")
    sent = ["".join(parts) for parts in re.findall(r"\x1b\]([16]33);(\w)|(top|p>|out)", shell.raw.decode())]
    first_drawing = sent.index("p>")  # before the editor has loaded
    assert [each for at, each in enumerate(sent) if at > first_drawing or "33" in each] == marks.split()
    assert shell.raw.count(b"\x1b]7;") == 2


def test_a_paste_taller_than_the_window_is_whole_in_the_scrollback(start):
    text = "\n".join(f": row {number}" for number in range(100))
    shell = start()
    shell.send(pasted(text))
    shell.see_line(": row 99")
    shell.send(UP * 60)
    shell.see_line(": row 39")
    shell.run("")
    assert shell.text == f"p> {text}\np>"


def test_a_long_line_is_wrapped_by_the_terminal(twins):
    line = "true " + "語x" * 45
    for twin in twins(rc="HISTSIZE=0"):
        twin.shell.send(line + "\x01\x06\x06\x06\x06 a\x1bf\x1bd")
        twin.shell.send("\x19")
        enter(twin.shell, "")
        assert twin.shell.text.replace("\n", "").replace(" ", "") == "p>truea" + "語x" * 45 + "p>"


def test_output_and_a_resize_keep_a_prompt_of_two_rows_whole(start, home):
    shell = start(rc=r"PS1='top\np> '")
    shell.run("mkfifo gate; (cat gate &)")
    shell.send("echo typed")
    shell.see_line("p> echo typed")
    (home / "gate").write_text("from the job\n")
    shell.see(r"&\)\nfrom the job\ntop\np> echo typed +bash\Z")
    shell.resize(30, 40)
    shell.until(lambda: shell.screen.row(shell.screen.cursor.y) == "p> echo typed".ljust(35) + "bash")
    shell.send("\x0c")
    shell.see(r"\Atop\np> echo typed +bash\Z")
