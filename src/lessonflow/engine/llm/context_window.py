"""Fit a request's conversation history and tool results into the model's context window."""

import json
from dataclasses import replace

from lessonflow.engine.context.step_context import ModelContext
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.engine.state.conversation import count_bytes
from lessonflow.models import Listener, Reply, Request
from lessonflow.models.protocol import BYTES_PER_TOKEN, ModelCapabilities, TooLongError

MIN_RESULT_BYTES = 200
_CUT_OFF_NOTE = "\n[Cut off here, as the model has no room for more.]"
REPLY_TOKENS = 8192
"""Reserved for the reply, or a fifth of the context window if that is less."""


async def complete_within_window(context: ModelContext, prompt: Prompt, request: Request, listener: Listener) -> Reply:
    """Make one model call, with as much of the history as fits the context window."""
    model, conversation, trace = context.model(), context.conversation, context.trace
    abilities = await model.get_capabilities()
    request = _set_cacheable_prefix(context, prompt, request, abilities)
    trace.request, trace.history = _truncate_history(context, prompt, request, abilities)
    while True:
        try:
            return await model.complete(trace.request, listener)
        except TooLongError:
            # The context window is unknown, or the text has more tokens than BYTES_PER_TOKEN estimates.
            rejected_history_size = conversation.get_size(trace.history)
            conversation.rejected_sizes[model.name] = rejected_history_size + _get_size_without_history(trace.request)
            truncated_request, message_count = _truncate_history(context, prompt, request, abilities)
            if conversation.get_size(message_count) >= rejected_history_size:
                del conversation.rejected_sizes[model.name]
                raise
            trace.request, trace.history = truncated_request, message_count
            listener.restart()


def _set_cacheable_prefix(
    context: ModelContext, prompt: Prompt, request: Request, abilities: ModelCapabilities
) -> Request:
    """Put only the part of the prompt that is constant across turns before a history that is long enough to cache.

    A local model has slow prefill, so steps use a common prefix where possible and share the cached history.
    """
    if abilities.min_cached_tokens is None or prompt.history is not None or prompt.stable_length is None:
        return request
    shared_length = None if abilities.supports_parallel_calls else prompt.shared_length
    if shared_length is None and context.conversation.get_size() < abilities.min_cached_tokens * BYTES_PER_TOKEN:
        return request
    lengths = (len(request.prompt), prompt.stable_length(), shared_length)
    return replace(request, front=(min(length for length in lengths if length is not None), len(prompt.documents)))


def _truncate_history(
    context: ModelContext, prompt: Prompt, request: Request, abilities: ModelCapabilities
) -> tuple[Request, int | None]:
    """Return the truncated request, and the number of most recent messages in it (None for all)."""
    conversation, window, limits = context.conversation, abilities.context_window, []
    if window:
        limits.append(_get_request_capacity(window))
    if rejected_size := conversation.rejected_sizes.get(context.model().name):
        limits.append(rejected_size * 2 // 3)
    if not limits or prompt.history == 0:
        return request, prompt.history
    message_count, note = conversation.fit_to_capacity(prompt.history, min(limits) - _get_size_without_history(request))
    if note:
        request = replace(request, conversation=conversation.capture_window(message_count), left_out=note)
    return request, message_count


def _get_request_capacity(window: int) -> int:
    """Return the maximum size in bytes of a request, for a context window of `window` tokens."""
    return (window - min(window // 5, REPLY_TOKENS)) * BYTES_PER_TOKEN


async def truncate_tool_results(context: ModelContext, request: Request, results: list[str]) -> list[str]:
    """Truncate `results` to half of the remaining capacity, which leaves some for the history and later results."""
    if not results or not (window := (await context.model().get_capabilities()).context_window):
        return results
    remaining_capacity = _get_request_capacity(window) - _get_size_without_history(request)
    max_bytes = max(remaining_capacity // 2 // len(results), MIN_RESULT_BYTES)
    return [
        result
        if count_bytes(result) <= max_bytes
        else result.encode()[:max_bytes].decode(errors="ignore") + _CUT_OFF_NOTE
        for result in results
    ]


def _get_size_without_history(request: Request) -> int:
    structured_parts = json.dumps([request.schema, request.tools, request.follow_up], ensure_ascii=False, default=str)
    return sum(map(count_bytes, (request.prompt, request.input, request.left_out, structured_parts, *request.context)))
