import subprocess
import sys
from pathlib import Path

import pytest

from aish.errors import AishError
from aish.setup import toolbox
from aish.setup.places import Places

CRASHES_AT_EXIT = """
import atexit, os
from unittest.mock import AsyncMock, Mock
Gateway, VirtualPackage, solve, install = Mock(), Mock(), AsyncMock(), AsyncMock(side_effect={error})
atexit.register(os._exit, 139)
"""


@pytest.mark.parametrize(("error", "succeeds"), [("None", True), ("OSError", False)])
def test_an_install_is_not_failed_by_a_crash_as_python_shuts_down(tmp_path, error, succeeds):
    (tmp_path / "rattler.py").write_text(CRASHES_AT_EXIT.format(error=error))
    command = [sys.executable, "-P", Path(toolbox.__file__).with_name("conda.py"), "prefix", "cache", "package"]
    ended = subprocess.run(command, env={"PYTHONPATH": str(tmp_path)}, capture_output=True)
    assert (ended.returncode == 0) == succeeds


def test_a_tool_that_dies_without_a_word_is_reported_with_its_status(tmp_path):
    (places := Places(tmp_path)).work.mkdir()
    with pytest.raises(AishError, match=r"installing failed \(status 137\)"):
        toolbox.Toolbox(places).run("installing", "sh", "-c", "kill -KILL $$")
