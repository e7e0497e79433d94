"""Asks a server what it is, which models it has, and how large their context is."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from aish.api import Model
from aish.broker import faults
from aish.broker.endpoints import Endpoint
from aish.broker.json_fields import dig, parse_json
from aish.broker.messages import Server
from aish.broker.thinking import thinking_of_template
from aish.broker.transport import exchange, get
from aish.errors import AishError

_SMALL_CONTEXT = 4096  # Ollama's default, beyond which it drops messages in silence
_HOSTED_CONTEXT = 32768
_CONTEXT_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")
_SOFTWARE = {"vllm": "vLLM", "sglang": "SGLang", "library": "Ollama", "organization_owner": "LM Studio"}  # by owned_by

Pick = Callable[[list[str]], str]  # one of the models of a server whose list changes


@dataclass
class Probe:
    endpoint: Endpoint
    headers: Mapping[str, str]
    served: dict[str, Any] = field(default_factory=dict)  # the list of models, if it was needed and there is one
    has_no_models: bool = False

    async def server(self, model: Model, pick: Pick, *, must_list: bool) -> Server:
        """Only the chat route must exist."""
        endpoint = self.endpoint
        props = None if endpoint.is_hosted else await self._get(f"{endpoint.root}/props")
        is_router = dig(props, "role", "") == "router"
        is_llama_cpp = is_router or (isinstance(props, dict) and "default_generation_settings" in props)
        name = model.name or ("" if is_router else dig(props, "model_alias", ""))
        if must_list or not name or not (is_llama_cpp or endpoint.is_hosted):
            listing = await self._get(f"{endpoint.base}/models")
            self.served = {id: entry for entry in dig(listing, "data", []) if (id := dig(entry, "id", ""))}
            self.has_no_models = isinstance(listing, dict) and "data" in listing and not self.served
        software = "" if is_llama_cpp or endpoint.is_hosted else await self._software()
        if not name:
            names = [id for id in self.served if "embed" not in id]
            if not names and software == "Ollama":
                raise self.no_models()
            name = (
                pick(names) if names and (is_router or software in ("Ollama", "LM Studio")) else [*names, "default"][0]
            )
        if is_router:  # its own /props describes no model, and this one answers once the model has loaded
            props = await self._wait_for(f"model={quote(name, safe='')}", "/props")
        stated = dig(props, "default_generation_settings.n_ctx", 0) or await self.loaded_context(software, name)
        listed = next(filter(None, (dig(self.served.get(name), key, 0) for key in _CONTEXT_FIELDS)), 0)
        usual_size = _HOSTED_CONTEXT if endpoint.is_hosted else _SMALL_CONTEXT
        # Some templates list the tools but drop the calls, so that the model never sees what it has done.
        has_tools = dig(props, "chat_template_caps.supports_tools", not is_llama_cpp)
        has_tools &= dig(props, "chat_template_caps.supports_tool_calls", True)
        return Server(
            url=str(endpoint),
            model=name,
            is_llama_cpp=is_llama_cpp,
            is_loopback=endpoint.is_loopback,
            context_size=min(filter(None, (stated or listed, model.context_size)), default=usual_size),
            is_context_stated=bool(stated or listed),
            native_tools=has_tools if model.native_tools is None else model.native_tools,
            has_system_role=dig(props, "chat_template_caps.supports_system_role", True),
            software=software,
            thinks=thinking_of_template(dig(props, "chat_template", "")),
        )

    async def loaded_context(self, software: str, name: str, *, may_load: bool = False) -> int:
        """Ollama and LM Studio settle a model's context as they load it. Until then this is 0."""
        if software == "LM Studio":
            models = dig(await self._get(f"{self.endpoint.root}/api/v0/models"), "data", [])
            return next((dig(each, "loaded_context_length", 0) for each in models if dig(each, "id", "") == name), 0)
        if software != "Ollama":
            return 0
        if may_load:
            await self._wait_for("", "/api/generate", {"model": name})  # with no prompt, it only loads
        models = dig(await self._get(f"{self.endpoint.root}/api/ps"), "models", [])
        return next((dig(each, "context_length", 0) for each in models if is_named(dig(each, "name", ""), name)), 0)

    async def has_model(self, name: str) -> bool:
        """True as well where the server has no list. A hosted list may leave out other names of a model."""
        if not (self.served or self.has_no_models) or any(is_named(id, name) for id in self.served):
            return True
        return bool(dig(await self._get(f"{self.endpoint.base}/models/{quote(name)}"), "id", ""))

    def no_models(self) -> AishError:
        return AishError(f"{self.endpoint} has no model to chat with", "add one there, or run aish --setup")

    async def _software(self) -> str:
        for entry in self.served.values():
            if software := _SOFTWARE.get(dig(entry, "owned_by", "")):
                return software
        running = await self._get(f"{self.endpoint.root}/api/ps")
        return "Ollama" if isinstance(running, dict) and "models" in running else ""

    async def _get(self, path: str) -> Any:
        """The JSON at a path, or None. It raises only if the server is out of reach or is loading its model."""
        return self._document(*await get(self.endpoint, path, self.headers))

    async def _wait_for(self, query: str, path: str, fields: object = None) -> Any:
        """Like `_get`, for what takes as long as loading a model."""
        endpoint = self.endpoint._replace(query="&".join(filter(None, (self.endpoint.query, query))))
        body = json.dumps(fields).encode() if fields else b""
        with suppress(TimeoutError, faults.Dropped):
            async with asyncio.timeout(faults.LOADING_SECONDS):
                async with exchange(endpoint, endpoint.root + path, self.headers, body) as response:
                    return self._document(response.status, await response.read())
        return None

    def _document(self, status: int, body: bytes) -> Any:
        if status == 503:
            error = faults.from_status(str(self.endpoint), status, {}, body)
            if isinstance(error, faults.Fault) and error.remedy == "wait":
                raise error
        return parse_json(body) if status == 200 else None


def is_named(id: str, name: str) -> bool:
    """Ollama adds `:latest` to a name, Gemini puts `models/` before it, and OpenRouter takes `NAME:nitro` too."""
    forms = (name, f"{name}:latest", f"models/{name}", re.sub(r"(/.*):\w+$", r"\1", name))
    return id.lower() in map(str.lower, forms)
