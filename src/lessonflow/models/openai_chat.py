"""OpenAI's chat protocol in plain dicts: build a request body, and accumulate a stream's chunks into a `Reply`."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.content_filter import create_block_error
from lessonflow.models.protocol import Listener, Reply, TooLongError
from lessonflow.models.reasoning import ReasoningFilter
from lessonflow.models.request import Request

_ERROR_FINISH_REASONS = {
    "error",
    "network_error",
    "insufficient_system_resource",
    "malformed_function_call",
    "malformed_response",
    "unexpected_tool_call",
    "too_many_tool_calls",
    "missing_thought_signature",
}
"""Finish reasons of a generation that failed midway. LiteLLM reports each as "stop"."""
_BLOCK_FINISH_REASONS = {"content_filter", "refusal", "sensitive"}
_GENERIC_FINISH_REASONS = {"content_filter", "stop", "length", "tool_calls"}
"""OpenAI's finish reasons, which do not say why a reply was blocked."""


def build_request_body(request: Request, *, schema_with_tools: bool = False) -> dict[str, Any]:
    """Return the messages, tools and response format of `request`.

    Most servers cannot call a tool under a response schema. So unless `schema_with_tools` is true, a request with
    tools gets the schema only when it asks to repair an invalid reply.
    """
    body: dict[str, Any] = {"messages": deepcopy(request.messages)}
    if request.tools:
        body["tools"] = deepcopy(list(request.tools))
    is_repair = bool(request.follow_up) and request.follow_up[-1]["role"] == "user"
    if request.schema and (schema_with_tools or is_repair or not request.tools):
        json_schema = {"name": "answer", "schema": deepcopy(request.schema), "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
    return body


def create_interrupted_error(finish_reasons: Iterable[str] = ()) -> ConnectionError:
    return ConnectionError(Phrase("model.interrupted", reason=", ".join(sorted(finish_reasons)) or "EOF"))


class UsageListener(Listener):
    """A listener that also learns what a provider bills for a reply that fails or is cancelled."""

    def record_usage(self, usage: Mapping[str, Any]) -> None:
        """Called for each chunk. `usage` is empty until the provider has reported its token counts."""


class ReplyStream:
    def __init__(self, request: Request, listener: Listener, *, starts_in_reasoning: bool = False) -> None:
        self._max_tokens = request.settings.get("max_tokens")
        self._usage_listener = listener if isinstance(listener, UsageListener) else UsageListener()
        self.reasoning_filter = ReasoningFilter(listener, starts_in_reasoning=starts_in_reasoning)
        self._tool_calls: list[dict[str, Any]] = []
        self._tool_calls_by_index: dict[int, dict[str, Any]] = {}
        self._reasoning_parts: list[str] = []
        self._reasoning_details: list[dict[str, Any]] = []
        self.usage: Mapping[str, Any] = {}
        self._model_version = ""
        self.finish_reasons: set[str] = set()
        """The finish reasons received, both OpenAI's and the provider's native ones."""
        self._filtered_categories: set[str] = set()

    def add_chunk(self, chunk: Mapping[str, Any]) -> None:
        self.usage = chunk.get("usage") or self.usage
        self._usage_listener.record_usage(self.usage)
        self._model_version = self._model_version or chunk.get("model") or ""
        for choice in (chunk.get("choices") or ())[:1]:
            delta = choice.get("delta") or {}
            refusal = "refusal" if delta.get("refusal") else None
            provider_fields = choice.get("provider_specific_fields") or {}
            native_reason = choice.get("native_finish_reason") or provider_fields.get("native_finish_reason")
            self.finish_reasons.update(filter(None, [choice.get("finish_reason"), native_reason, refusal]))
            for category, result in (choice.get("content_filter_results") or {}).items():
                if isinstance(result, dict) and result.get("filtered"):
                    self._filtered_categories.add(category)
            self._add_tool_calls(delta.get("tool_calls") or ())
            self._add_reasoning_details(delta.get("reasoning_details") or ())
            if delta.get("reasoning_content"):
                self._reasoning_parts.append(delta["reasoning_content"])
            if delta.get("content"):
                self.reasoning_filter.add_text(delta["content"])

    def build_reply(self) -> Reply:
        """Return the complete reply.

        Raises:
            ConnectionError: The stream was interrupted, and a retry may succeed.
            ModelError: The reply was blocked or truncated.
        """
        reasons = {reason.lower() for reason in self.finish_reasons}
        if reasons & _BLOCK_FINISH_REASONS:
            raise create_block_error(self._filtered_categories | (reasons - _GENERIC_FINISH_REASONS))
        if "model_context_window_exceeded" in reasons or "model_length" in reasons:
            raise TooLongError
        if "length" in reasons:
            message = Phrase("model.cutOff")
            if self._max_tokens:
                message = Phrase("model.maxTokens", message=message, limit=str(self._max_tokens))
            raise ModelError(message)
        if not reasons or reasons & _ERROR_FINISH_REASONS:
            raise create_interrupted_error(reasons & _ERROR_FINISH_REASONS)
        # DeepSeek and OpenRouter reject a tool result unless the preceding reasoning is sent back with it.
        reasoning: dict[str, Any] = {"reasoning_content": "".join(self._reasoning_parts)}
        if self._reasoning_details:
            reasoning = {"reasoning_details": self._reasoning_details}
        return Reply(
            self.reasoning_filter.flush_text(),
            self.usage.get("prompt_tokens"),
            self.usage.get("completion_tokens"),
            tool_calls=self._tool_calls or (),
            thoughts=reasoning if self._tool_calls and any(reasoning.values()) else None,
            version=self._model_version,
        )

    def _add_tool_calls(self, deltas: Iterable[Mapping[str, Any]]) -> None:
        for delta in deltas:
            function, index, call_id = delta.get("function") or {}, delta.get("index") or 0, delta.get("id")
            call, name = self._tool_calls_by_index.get(index), function.get("name")
            # Ollama gives parallel calls the same index, so a name with a new id also starts a call.
            if call is None or (name and call["name"] and (not call_id or call_id != call["id"])):
                call = self._tool_calls_by_index[index] = {"id": call_id, "name": "", "arguments": ""}
                self._tool_calls.append(call)
            call["name"] = call["name"] or name or ""
            call["arguments"] += function.get("arguments") or ""

    def _add_reasoning_details(self, deltas: Iterable[Mapping[str, Any]]) -> None:
        """Merge OpenRouter's deltas into blocks. The last delta of a block has its signature."""
        for delta in deltas:
            block = self._reasoning_details[-1] if self._reasoning_details else {}
            text_key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(delta.get("type", ""))
            if text_key and all(block.get(key) == delta.get(key) for key in ("type", "index")):
                text = (block.get(text_key) or "") + (delta.get(text_key) or "")
                block.update({key: value for key, value in delta.items() if value}, **{text_key: text})
            else:
                self._reasoning_details.append(dict(delta))
