import asyncio
import os
from unittest.mock import Mock

import pytest

from aish.executor import live
from aish.executor.engine import ASKING, PARKED


def test_a_question_to_a_shell_that_has_ended_waits_to_be_cancelled(monkeypatch):
    """If it came back at once, the next would ask in a loop for a turn that never comes, and aish would not end."""
    monkeypatch.setattr(live, "ProcessName", Mock())
    master, slave = os.openpty()
    relay = Mock(
        master=master, status=None, keys=bytearray(), awaits_answer=False, shell=Mock(pid=0, is_attached=False)
    )
    relay.terminal.input_fd, relay.write_to_bash.return_value = slave, False
    relay.engine.phase, relay.engine.recent_output, relay.engine.prompt.logout_seconds = PARKED, b"", 0
    relay.engine.query.side_effect = lambda _: setattr(relay.engine, "phase", ASKING)

    async def ask_after_hang_up():
        bash = live.LiveBash(relay, "aish")
        await bash._until_parked()
        relay.status = 129
        async with asyncio.timeout(0):
            await bash.query(":")

    with open(master, "rb"), open(slave, "rb"), pytest.raises(TimeoutError):
        asyncio.run(ask_after_hang_up())
