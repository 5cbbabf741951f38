"""Read a LiteLLM stream as OpenAI chat chunks in plain dicts, with the finish reasons that LiteLLM discards."""

import json
from collections.abc import AsyncIterator
from typing import Any

from lessonflow.models.openai_chat import create_interrupted_error
from lessonflow.models.providers.provider_errors import ServerError

Chunk = dict[str, Any]
_OPENAI_PROTOCOL_PROVIDERS = ("openai", "azure", "lm_studio")
_CALLBACK_LISTS = (
    "callbacks",
    "success_callback",
    "failure_callback",
    "_async_success_callback",
    "_async_failure_callback",
)
_FINISH_REASON_KEYS = ("finish_reason", "native_finish_reason", "stop_reason")


def _has_callbacks() -> bool:
    import litellm

    # LiteLLM moves asynchronous functions from the public lists to the private ones. It adds "cache" by itself.
    return any(callback != "cache" for name in _CALLBACK_LISTS for callback in getattr(litellm, name))


def iter_chunks(stream: Any) -> AsyncIterator[Chunk]:
    from openai import AsyncStream

    # LiteLLM calls a user's callbacks when its own iterator ends, and the raw path never runs that iterator.
    is_raw = stream.custom_llm_provider in _OPENAI_PROTOCOL_PROVIDERS and not _has_callbacks()
    if is_raw and isinstance(stream.completion_stream, AsyncStream):
        return _iter_raw_chunks(stream.completion_stream.response)
    return _iter_translated_chunks(stream)


async def _iter_raw_chunks(response: Any) -> AsyncIterator[Chunk]:
    """Bypass LiteLLM's translation. At 1 ms per chunk it would limit the number of learners per process."""
    partial_line = b""
    async for data in response.aiter_bytes():  # aiter_lines would also split at a U+2028 in the reply.
        *lines, partial_line = (partial_line + data).split(b"\n")
        for event in (line[5:].strip() for line in lines if line.startswith(b"data:")):
            chunk = {} if event in (b"", b"[DONE]") else json.loads(event)
            if error := chunk.get("error"):
                code = error.get("code") if isinstance(error, dict) else None
                raise ServerError(code if isinstance(code, int) else 500, json.dumps(error, ensure_ascii=False))
            yield chunk


async def _iter_translated_chunks(stream: Any) -> AsyncIterator[Chunk]:
    native_reasons = _capture_finish_reasons(stream.completion_stream)
    usage = None
    async for chunk in stream:
        # Without `stream_options`, LiteLLM moves the usage to the hidden parameters.
        usage = getattr(chunk, "usage", None) or chunk._hidden_params.get("usage") or usage
        # `chunk.model` is the requested name, not the version that answered.
        yield chunk.model_dump() | {"model": chunk._hidden_params.get("provider_response_model"), "usage": None}
    if not (finish_reason := stream.received_finish_reason or stream.intermittent_finish_reason):
        raise create_interrupted_error()  # For some providers LiteLLM reports a truncated stream as finished.
    for reason in (finish_reason, *native_reasons):
        yield {"choices": [{"finish_reason": reason}]}
    if usage and any(getattr(chunk, "usage", None) for chunk in stream.chunks):  # Otherwise it is LiteLLM's estimate.
        yield {"usage": usage.model_dump(exclude_none=True)}


def _capture_finish_reasons(source: Any) -> set[str]:
    """Wrap `source.chunk_parser`, and return a set that collects the provider's finish reasons as they arrive.

    Many of LiteLLM's parsers map a reason such as "error" to "stop".
    """
    reasons: set[str] = set()
    if parse_chunk := getattr(source, "chunk_parser", None):

        def capture_and_parse(chunk: Chunk) -> Any:
            if chunk.get("type") == "response.refusal.delta":  # LiteLLM passes it on as ordinary content.
                reasons.add("refusal")
            parts = [*(chunk.get("choices") or ()), chunk.get("delta")]
            values = (part.get(key) for part in parts if isinstance(part, dict) for key in _FINISH_REASON_KEYS)
            reasons.update(value for value in values if isinstance(value, str))
            return parse_chunk(chunk)

        source.chunk_parser = capture_and_parse
    return reasons
