import os
import re
from pathlib import Path

import pytest

from aish.errors import AishError
from aish.repl.meta import COMMANDS
from tests.scripted import tool_call

FREE = 'auto_run = "destroy"\n'


def setup(*lines):
    return "from aish import api as _api\ndef setup(aish):\n" + "".join(f"    {line}\n" for line in lines)


def put(home, name, text):
    path = home / ".config/aish" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_the_example_in_the_manual_works(sit):
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    Path("TODO").write_text("feed the cat\n")
    replies = ("CMD: pip install httpx", tool_call("todo", {}), "Done.", "CMD: rm TODO", "Done.")
    shell = sit(*replies, config=example)
    assert shell.meta(":todo") == "feed the cat\n"
    assert shell.do("work", "run", "run") == 0
    assert "use uv" in shell.told and "feed the cat" in shell.told and "TODO is still there" in shell.told


def test_hooks_see_each_request_and_each_outcome(sit):
    config = setup(
        "aish.before_request(lambda question: f'about {question.text}')",
        "async def note(outcome): open('noted', 'wb').write(outcome.output)",
        "aish.after_command(note)",
    )
    shell = sit("CMD: echo hi", "Done.", config=config)
    shell.do("greeting", "run")
    assert shell.told.count("about greeting") == 2 and Path("noted").read_text() == "hi\n"


@pytest.mark.parametrize("hook", ["lambda command: 'not today'", "lambda command: 1 / 0", "lambda command: exit(0)"])
@pytest.mark.parametrize("reply", ["CMD: touch f", tool_call("write_file", {"path": "f", "content": ""})])
def test_a_veto_or_a_failing_veto_hook_stops_a_command_and_a_file_change(sit, hook, reply):
    shell = sit(reply, "Done.", config=FREE + setup(f"aish.before_command({hook})"))
    assert shell.do("go") == 0
    assert not os.listdir() and "vetoed" in shell.screen and "vetoed" in shell.told


@pytest.mark.parametrize("register", ["before_request", "after_command", "after_goal"])
def test_any_other_failing_hook_is_reported_with_its_line_and_the_work_goes_on(sit, register):
    shell = sit("CMD: touch f", "Done.", config=FREE + setup(f"aish.{register}(lambda event: 1 / 0)"))
    assert shell.do("go") == 0
    assert Path("f").exists() and "config.py, line 6: ZeroDivisionError" in shell.screen


def test_a_setup_that_fails_may_have_lost_a_veto_so_nothing_runs_unasked(sit):
    shell = sit("CMD: touch f", config=FREE + setup("1 / 0"))
    shell.ask("go", "skip")
    assert not os.listdir() and "ZeroDivisionError" in shell.screen


def test_an_added_tool_needs_consent_unless_a_rule_allows_it(sit):
    tools = [f"aish.add_tool(_api.Tool(name='{name}', description='', call=lambda _: 1 / 0))" for name in "ab"]
    shell = sit(tool_call("a", {}), tool_call("b", {}), "Done.", config='allow = ["tool:a"]\n' + setup(*tools))
    assert shell.do("go", "skip") == 1  # the last step that ran has failed
    assert [offer.text for offer in shell.user.offers] == ["b {}"] and "ZeroDivisionError" in shell.told
    assert re.search(r"(?m)^a\b", shell.meta(":tools"))


def test_what_is_added_cannot_replace_what_is_aishs_own(sit):
    config = setup(
        "aish.add_command(_api.MetaCommand(name='status', help='', call=lambda _: 'mine'))",
        "aish.add_tool(_api.Tool(name='read_file', description='mine', call=str))",
    )
    shell = sit(config=config)
    shown = shell.meta(":status") + shell.meta(":tools")
    assert "mine" not in shown and shown.count("another name") == 2


def test_installed_packages_are_plugins_and_a_broken_one_costs_one_message(sit, tmp_path_factory, monkeypatch):
    site = tmp_path_factory.mktemp("site")
    (site / "waving-1.dist-info").mkdir()
    (site / "waving-1.dist-info/METADATA").write_text("Name: waving\nVersion: 1\n")
    (site / "waving-1.dist-info/entry_points.txt").write_text(
        "[aish.plugins]\nbad = absent:setup\nwave = waving:setup\n"
    )
    (site / "waving.py").write_text(setup("aish.add_command(_api.MetaCommand(name='wave', help='', call=str.upper))"))
    monkeypatch.syspath_prepend(site)
    shell = sit()
    assert shell.meta(":wave hello").endswith("HELLO\n")
    assert shell.meta(":wave again") == "AGAIN\n" and shell.screen.count("the plugin bad failed") == 1


def test_an_agent_sets_the_prompt_the_temperature_and_the_tools_and_is_audited(sit, home):
    put(home, "agents/reader.md", "---\ntemperature: 0.7\ntools: [read_*, Bash]\n---\nYou only read.")
    Path("f").write_text("")
    shell = sit("CMD: touch marker", tool_call("read_file", {"path": "f"}), "Done.", config=FREE)
    shell.meta(":agent reader")
    shell.do("go")
    request = shell.server.requests[0]
    assert request["messages"][0]["content"].startswith("You only read.") and request["temperature"] == 0.7
    assert [tool["function"]["name"] for tool in request["tools"]] == ["read_file", "read_manual"]
    assert not Path("marker").exists() and shell.records("audit.jsonl")[-1]["agent"] == "reader"
    assert shell.screen.count("no such tool") == 1 and "allows Bash" in shell.screen
    with pytest.raises(AishError, match="reader"):
        shell.meta(":agent raeder")
    shell.meta(":agent none")
    shell.ask("hello")
    assert "You only read." not in shell.told


def test_a_missing_agent_stops_questions_but_not_the_meta_commands_that_mend_it(sit):
    shell = sit("Fine.", config="default_agent = 'gone'")
    assert shell.ask("hello") == 1 and "no agent named 'gone'" in shell.screen
    assert ":agent" in shell.meta(":help")
    shell.meta(":agent none")
    assert shell.ask("hello") == 0


def test_help_lists_every_command_and_a_wrong_name_gets_the_nearest(sit):
    shell = sit(config=setup("aish.add_command(_api.MetaCommand(name='wave', help='', call=str))"))
    assert re.findall(r"(?m)^:(\w+)", shell.meta(":help")) == [*COMMANDS, "wave"]
    with pytest.raises(AishError, match="did you mean :wave"):
        shell.meta(":wvae")
    with pytest.raises(AishError, match="takes none"):
        shell.meta(":new one")


def test_a_skills_body_is_sent_only_once_it_is_used(sit, home):
    put(home, "skills/ship/SKILL.md", "---\nname: ship\ndescription: How we release\n---\nTag it first.")
    shell = sit('TOOL: load_skill {"name": "ship"}', "CMD: date")
    shell.ask("release it", "skip")
    first = str(shell.server.requests[0])
    assert "How we release" in first and "Tag it first." not in first
    assert "Tag it first." in shell.told and [offer.text for offer in shell.user.offers] == ["date"]


def test_many_skills_leave_room_for_the_one_that_is_loaded(sit, home):
    body = "".join(f"Step {number}: check the figures, then write them into the report.\n" for number in range(130))
    for number in range(17):
        (folder := home / f".config/aish/skills/skill-{number}").mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\ndescription: {'Use it for one kind of document. ' * 13}\n---\n{body}")
    shell = sit('TOOL: load_skill {"name": "skill-3"}', "It is written.")
    shell.ask("write the report")
    assert all(f"skill-{number}:" in shell.sent[0]["content"] for number in range(17))
    assert len(shell.sent[-1]["content"]) > len(body) / 2
