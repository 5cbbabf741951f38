"""The OpenTelemetry span of a model call."""

from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import markcoroutinefunction
from typing import Any, Protocol

from lessonflow._util import tracing
from lessonflow.models.protocol import Listener, Reply
from lessonflow.models.request import Request, Turn, as_text

type _Complete[M] = Callable[[M, Request, Listener], Coroutine[Any, Any, Reply]]

_PROVIDER_NAMES = {
    "azure": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "watsonx": "ibm.watsonx.ai",
    "xai": "x_ai",
}
"""The conventions' name of each provider whose model prefix differs from it."""


class _NamedModel(Protocol):
    @property
    def name(self) -> str: ...


def trace_completion[M: _NamedModel](complete: _Complete[M]) -> _Complete[M]:
    """Decorate `complete` of a model that generates replies. Wrappers, such as a cache, get no span of their own."""

    async def complete_in_span(model: M, request: Request, listener: Listener) -> Reply:
        prefix, _, model_name = model.name.partition("/")
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDER_NAMES.get(prefix, prefix) if model_name else "lessonflow",
            "gen_ai.request.model": model_name or prefix,
            "gen_ai.output.type": "json" if request.schema else "text",
            "lessonflow.node": request.node,
        } | {f"gen_ai.request.{name}": request.settings.get(name) for name in ("temperature", "max_tokens", "seed")}
        is_remote = bool(model_name) and prefix != "local"
        with tracing.open_span(f"chat {model_name or prefix}", attributes, is_client=is_remote) as span:
            span.set_content("gen_ai.input.messages", lambda: list(map(_convert_turn, request.messages)))
            reply = await complete(model, request, listener)
            span.set_attributes(
                {
                    "gen_ai.response.model": reply.version or None,
                    "gen_ai.usage.input_tokens": reply.input_tokens,
                    "gen_ai.usage.output_tokens": reply.output_tokens,
                    "lessonflow.cost": reply.cost,
                }
            )
            span.set_content("gen_ai.output.messages", lambda: [_convert_reply(reply)])
            return reply

    @wraps(complete)
    @markcoroutinefunction
    def dispatch(model: M, request: Request, listener: Listener) -> Coroutine[Any, Any, Reply]:
        return (complete_in_span if tracing.is_tracing() else complete)(model, request, listener)

    return dispatch


def _build_parts(text: str, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "content": text}] * bool(text) + [
        {"type": "tool_call", "id": call.get("id"), "name": call["name"], "arguments": call.get("arguments")}
        for call in calls
    ]


def _convert_turn(turn: Turn) -> dict[str, Any]:
    text = as_text({"content": turn["content"]})
    if turn["role"] == "tool":
        return {"role": "tool", "parts": [{"type": "tool_call_response", "id": turn["tool_call_id"], "response": text}]}
    calls = [{"id": call["id"]} | call["function"] for call in turn.get("tool_calls", ())]
    return {"role": turn["role"], "parts": _build_parts(text, calls)}


def _convert_reply(reply: Reply) -> dict[str, Any]:
    parts = _build_parts(reply.text, list(reply.tool_calls))
    return {"role": "assistant", "parts": parts, "finish_reason": "tool_call" if reply.tool_calls else "stop"}
