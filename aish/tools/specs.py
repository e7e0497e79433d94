"""aish's own tools, as the model is told of them. The words are few, since a small model reads them all each time."""

from aish import ports
from aish.broker.messages import ToolSpec
from aish.context import persona


def _spec(name: str, description: str, /, **types: str) -> ToolSpec:
    """A type that ends in `?` is optional."""
    properties = {key: {"type": kind.removesuffix("?")} for key, kind in types.items()}
    required = [key for key, kind in types.items() if not kind.endswith("?")]
    return ToolSpec(name, description, {"type": "object", "properties": properties, "required": required})


RUN_COMMAND = _spec(
    ports.RUN_COMMAND, "Run bash. Set background only for a job of minutes.", command="string", background="boolean?"
)
READ_FILE = _spec("read_file", "Read a text file.", path="string", from_line="integer?")
WRITE_FILE = _spec("write_file", "Create or replace a file.", path="string", content="string")
EDIT_FILE = _spec("edit_file", "Replace text that is in a file just once.", path="string", old="string", new="string")
READ_MANUAL = _spec("read_manual", "Read a manual page, or its parts with a word.", topic="string", word="string?")
CHECK_TASK = _spec("check_task", "See a background task's output.", number="integer", wait="boolean?")
LOAD_SKILL = _spec(persona.LOAD_SKILL, "Read the instructions of a skill.", name="string")
