"""The tools of one question or one goal, and the checking of a model's call against them."""

from collections.abc import Awaitable, Callable, Container, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from aish.broker.messages import LENIENT_JSON, ToolSpec
from aish.checks.verify import Checks
from aish.errors import AishError
from aish.gate.gate import RunState
from aish.ports import Outcome

_JSON_WORDS = {"true": "true", "yes": "true", "false": "false", "no": "false", "none": "null", "": "null"}
_TYPES: Mapping[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


class ToolRequest(NamedTuple):
    name: str
    arguments: str  # JSON as the model wrote it
    id: str | None = None  # of a native call
    checks: Checks | None = None  # of a command that has had them


class ToolUse(NamedTuple):
    name: str
    arguments: Mapping[str, Any]  # they agree with the tool's schema
    state: RunState
    tokens: int  # the most that the result may take
    checks: Checks | None  # of a command that has had them


class Result(NamedTuple):
    text: str  # for the model
    outcome: Outcome | None = None  # of a command


Handler = Callable[[ToolUse], Awaitable[Result]]


class Toolbox(NamedTuple):
    tools: dict[str, tuple[ToolSpec, Handler]]
    state: RunState
    unlisted: Container[str] = ()  # can be called, but are kept out of the prompt until the model looks for them

    def specs(self) -> list[ToolSpec]:
        return [spec for spec, _ in self.tools.values() if spec.name not in self.unlisted]

    async def use(self, request: ToolRequest, tokens: int) -> Result:
        """The result, in at most `tokens`. Raises Refused, or an AishError that the model can learn from."""
        name = request.name
        # A model may leave the server's name off an MCP tool, since the server's own descriptions do.
        meant = [name] if name in self.tools else [full for full in self.tools if full.endswith(f"__{name}")]
        if len(meant) != 1:
            known = ", ".join(spec.name for spec in self.specs()) or "none"
            raise AishError(f"the tool {name} is not available", f"the tools are: {known}")
        spec, handler = self.tools[meant[0]]
        arguments = arguments_of(request, spec.parameters)
        return await handler(ToolUse(spec.name, arguments, self.state, tokens, request.checks))


def arguments_of(request: ToolRequest, schema: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments, checked against the top level of the schema. The error is written for the model."""
    wanted = f"call {request.name} again with a JSON object of: {', '.join(schema.get('properties', ())) or 'nothing'}"
    try:
        given = LENIENT_JSON.decode(request.arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise AishError(f"the arguments are not JSON ({error})", wanted) from error
    if not isinstance(given := _as_meant(given, {**schema, "type": "object"}), dict):
        raise AishError("the arguments are not an object", wanted)
    required = schema.get("required", ())
    if missing := [name for name in required if name not in given]:
        raise AishError(f"{missing[0]} is missing", wanted)
    for name, described in schema.get("properties", {}).items():
        kind = described.get("type") if isinstance(described, Mapping) else None
        if name in given and isinstance(kind, str) and not isinstance(given[name], _TYPES.get(kind, object)):
            if given[name] is not None or name in required:
                raise AishError(f"{name} is not of type {kind}", wanted)
            del given[name]
    return given


def _as_meant(value: Any, schema: Any) -> Any:
    """The value in the type that the schema wants, where a model has written that type as a string."""
    if not isinstance(schema, Mapping):
        return value
    types = [each.get("type") for each in (schema, *schema.get("anyOf", ())) if isinstance(each, Mapping)]
    kinds = {kind for each in types for kind in (each if isinstance(each, list) else [each]) if isinstance(kind, str)}
    if isinstance(value, str) and kinds and "string" not in kinds:
        word = value.strip().lower()
        with suppress(ValueError, RecursionError):
            value = LENIENT_JSON.decode(_JSON_WORDS.get(word, value))
    if type(value) is int and kinds - {"null"} == {"boolean"} and value in (0, 1):
        return bool(value)
    if isinstance(value, float) and "integer" in kinds and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [_as_meant(each, schema.get("items")) for each in value]
    if isinstance(value, dict):
        return {name: _as_meant(each, schema.get("properties", {}).get(name)) for name, each in value.items()}
    return value
