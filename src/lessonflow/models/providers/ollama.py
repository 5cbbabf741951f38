"""A model in Ollama, through Ollama's own API.

LiteLLM cannot make Ollama reject an overlong request, and it returns reasoning as untagged reply text.
"""

import json
import os
import re
import time
from dataclasses import replace
from typing import Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.config.catalogue import OLLAMA
from lessonflow.models.openai_chat import ReplyStream, build_request_body
from lessonflow.models.protocol import ModelCapabilities, Reply, TooLongError
from lessonflow.models.providers import model_servers
from lessonflow.models.providers.provider_errors import ServerError, classify_error
from lessonflow.models.providers.remote import MIN_CACHED_TOKENS, RemoteModel, get_idle_timeout
from lessonflow.models.request import Request, Turn, as_text

DEFAULT_CONTEXT_WINDOW = 16_384
"""Ollama allocates memory for the whole context window, and most models' maximum would not fit a laptop."""
MAX_BYTES_PER_TOKEN = 4
_OPTION_NAMES = {"temperature": "temperature", "seed": "seed", "max_tokens": "num_predict"}


async def list_installed_models() -> list[str]:
    """Return the chat models that run locally. Ollama also lists embedding models and cloud models."""
    models = (await model_servers.fetch_json(OLLAMA, "/api/tags")).get("models") or ()
    return [model["name"] for model in models if not model.get("remote_host") and "embed" not in model["name"]]


def _get_positive_int(variable: str, default: int) -> int:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() and int(value) else default


class OllamaModel(RemoteModel):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = name.partition("/")[2]
        self._metadata: dict[str, Any] = {}
        self._metadata_expiry = 0.0
        self._max_concurrency = _get_positive_int("OLLAMA_NUM_PARALLEL", 1)

    def get_address(self) -> str:
        return OLLAMA.get_address()

    async def warm(self) -> None:
        await self.get_capabilities()

    async def get_capabilities(self) -> ModelCapabilities:
        await self._refresh_metadata()
        return ModelCapabilities(
            self._get_context_window(),
            self._has_capability("vision"),
            MIN_CACHED_TOKENS,
            supports_parallel_calls=self._max_concurrency > 1,
        )

    async def _refresh_metadata(self) -> None:
        if time.monotonic() < self._metadata_expiry:
            return
        try:
            metadata = await model_servers.fetch_json(OLLAMA, "/api/show", {"model": self._model})
            models = (await model_servers.fetch_json(OLLAMA, "/api/tags")).get("models") or ()
        except ServerError as error:
            if error.status_code == 404:
                raise ModelError(Phrase("model.notInOllama", name=self._model)) from None
            raise classify_error(self.name, error, Request("", "", list), 1).error from None
        tags = (self._model.lower(), f"{self._model.lower()}:latest")
        digests = (f"{model['name']}@{model['digest'][:12]}" for model in models if model["name"].lower() in tags)
        self._metadata = metadata | {"version": next(digests, self._model)}
        self._metadata_expiry = time.monotonic() + 60  # The user can pull a new version under the same name.

    def _has_capability(self, capability: str) -> bool:
        return capability in self._metadata.get("capabilities", [capability])

    def _get_context_window(self) -> int:
        """Return the Modelfile's `num_ctx`, else OLLAMA_CONTEXT_LENGTH, capped at the model's trained length."""
        modelfile_match = re.search(r"^num_ctx\s+(\d+)", self._metadata.get("parameters", ""), re.MULTILINE)
        default_length = _get_positive_int("OLLAMA_CONTEXT_LENGTH", DEFAULT_CONTEXT_WINDOW)
        configured_length = int(modelfile_match[1]) if modelfile_match else default_length
        model_info = self._metadata.get("model_info") or {}
        trained_length = model_info.get(f"{model_info.get('general.architecture')}.context_length", configured_length)
        return min(configured_length, int(trained_length))

    async def _send_request(self, request: Request, stream: ReplyStream, omitted_parts: frozenset[str]) -> Reply:
        await self._refresh_metadata()
        if request.tools and not self._has_capability("tools"):
            raise ModelError(Phrase("model.noTools", model=self.name))
        request_bytes = sum(len(as_text(turn).encode()) for turn in request.messages)
        if request_bytes > self._get_context_window() * MAX_BYTES_PER_TOKEN:
            raise TooLongError
        ignored = [
            name
            for name in request.settings
            if name in omitted_parts or (name == "reasoning" and not self._has_capability("thinking"))
        ]
        settings = {name: value for name, value in request.settings.items() if name not in ignored}
        body = self._build_body(
            replace(request, settings=settings, schema=None if "schema" in omitted_parts else request.schema)
        )
        async with (
            model_servers.get_semaphore(self.get_address(), self._max_concurrency),
            model_servers.open_response(
                OLLAMA, "/api/chat", body, get_idle_timeout(model_servers.IDLE_TIMEOUT_SECONDS)
            ) as response,
        ):
            async for line in response.content:
                event = json.loads(line)
                if event.get("prompt_eval_count", 0) >= self._get_context_window():  # Older versions ignore `truncate`.
                    raise TooLongError
                stream.add_chunk(_to_openai_chunk(event))
        cost = None if self._metadata.get("remote_host") else 0.0
        return replace(
            stream.build_reply(), cost=cost, version=self._metadata["version"], settings=settings, ignored=ignored
        )

    def _build_body(self, request: Request) -> dict[str, Any]:
        openai_body, settings = build_request_body(request), request.settings
        tool_calls = (call for turn in request.follow_up for call in turn.get("tool_calls", ()))
        tool_names = {call["id"]: call["function"]["name"] for call in tool_calls}
        body = {
            "model": self._model,
            "messages": [_to_ollama_message(turn, tool_names) for turn in openai_body["messages"]],
            "options": {"num_ctx": self._get_context_window()}
            | {_OPTION_NAMES[name]: settings[name] for name in _OPTION_NAMES if name in settings},
            # Otherwise Ollama silently drops the oldest tokens, including the system prompt.
            "truncate": False,
            "shift": False,
        }
        if request.tools:
            body["tools"] = openai_body["tools"]
        if "response_format" in openai_body:
            body["format"] = request.schema
        if effort := settings.get("reasoning"):
            # Only gpt-oss has reasoning levels, and its reasoning cannot be disabled.
            level = effort if effort in ("medium", "high") else "low"
            body["think"] = level if "gpt-oss" in self._model else effort != "none"
        return body


def _to_ollama_message(turn: Turn, tool_names: dict[str, str]) -> dict[str, Any]:
    content = turn["content"] or ""
    parts: list[dict[str, Any]] = [{"text": content}] if isinstance(content, str) else content
    optional_fields = {
        "images": [part["image_url"]["url"].partition(",")[2] for part in parts if "image_url" in part],
        "thinking": turn.get("reasoning_content"),
        "tool_name": tool_names.get(turn.get("tool_call_id", "")),
        "tool_calls": [
            {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
            for call in turn.get("tool_calls", ())
        ],
    }
    text = "\n".join(part["text"] for part in parts if "text" in part)
    return {"role": turn["role"], "content": text} | {name: value for name, value in optional_fields.items() if value}


def _to_openai_chunk(event: dict[str, Any]) -> dict[str, Any]:
    if "error" in event:
        raise ServerError(500, event["error"])
    message = event.get("message", {})
    tool_calls = [
        {"function": call["function"] | {"arguments": json.dumps(call["function"].get("arguments") or {})}}
        for call in message.get("tool_calls") or ()
    ]
    delta = {"content": message.get("content"), "reasoning_content": message.get("thinking"), "tool_calls": tool_calls}
    if not event.get("done"):
        return {"choices": [{"delta": delta}]}
    usage = {"prompt_tokens": event.get("prompt_eval_count"), "completion_tokens": event.get("eval_count")}
    return {"choices": [{"delta": delta, "finish_reason": event.get("done_reason") or "stop"}], "usage": usage}
