"""Ask the model for text or for fields, with its rounds of tool calls and repairs."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lessonflow._util.surrogates import replace_surrogates, replace_surrogates_in_data
from lessonflow.engine.context.step_context import ModelContext
from lessonflow.engine.llm.context_window import complete_within_window, truncate_tool_results
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.engine.llm.quotes import clear_quotes, find_false_quotes
from lessonflow.engine.llm.reply_field import FieldStreamer
from lessonflow.engine.llm.tool_calls import call_tool
from lessonflow.errors import ModelError
from lessonflow.files.content import quote_document
from lessonflow.models import Listener, Reply, Request
from lessonflow.models.json_reply import parse_json_object
from lessonflow.models.protocol import NoticeOnlyListener
from lessonflow.workflow.fields import FieldSpec, build_object_schema, build_record_type

REPAIRS = 2
TOOL_ROUNDS = 8
CALLS_PER_ROUND = 16
_TOOL_LIMIT_RESULT = "Not run: the limit on tool calls is reached. Answer now with what you have."


async def generate_text(context: ModelContext, prompt: Prompt, listener: Listener | None = None) -> str:
    """Generate free text, and stream it to `listener`."""
    request = await _build_request(context, prompt, None)
    text = await _run_tool_rounds(context, prompt, request, listener or NoticeOnlyListener(context.stream))
    if not text and not context.trace.tool_calls:
        raise ModelError("The model's reply was empty. Retry, or change the prompt.")
    return text


async def generate_fields(
    context: ModelContext, prompt: Prompt, fields: dict[str, FieldSpec], *, reply: str = "", shown: bool = False
) -> dict[str, Any]:
    """Generate values for `fields`. An invalid reply is sent back for repair, and a false quote is finally cleared.

    The field named in `reply` may not be empty, and is streamed if it is `shown`.
    """
    request, expected = await _build_request(context, prompt, fields), build_record_type(fields)
    listener = NoticeOnlyListener(context.stream)
    if prompt.tools_first and prompt.tools:
        # Some providers mix tools and a schema up when they get both, so tool calls get a separate request.
        tool_request = replace(
            request, prompt=_append_lead(prompt.text, prompt), schema=None, front=None, fixed_length=0
        )
        notes = await _run_tool_rounds(context, prompt, tool_request, listener)
        results = [
            quote_document(f"Result of {call.name}", call.result) for call in context.trace.tool_calls if call.id
        ]
        request = replace(
            request, context=(*request.context, *results, *([quote_document("Your notes", notes)] if notes else []))
        )
    listener = FieldStreamer(context.stream, reply) if shown else listener
    fallback = None  # The latest reply whose only errors are false quotes.
    for _ in range(REPAIRS + 1):
        text = (await _call_model(context, prompt, request, listener)).text
        parsed, values, misquoted = parse_json_object(text), {}, {}
        if parsed is None:
            errors = ["it is not a JSON object"]
        elif not (errors := list(map(str, expected.iter_type_errors(parsed)))):
            values = replace_surrogates_in_data(expected.drop_undeclared_keys(parsed))
            misquoted = find_false_quotes(fields, parsed, prompt.quotable or (lambda: [prompt.input_text]))
            errors = [*misquoted.values(), *([f"{reply} is empty"] if reply and not parsed[reply].strip() else [])]
        if not errors:
            return values
        if len(misquoted) == len(errors):
            fallback = values, list(misquoted)
        listener.restart()
        error_summary = "; ".join(errors[:10])
        request = request.followed_by(
            {"role": "assistant", "content": text or "(empty)"},
            {
                "role": "user",
                "content": f"That reply does not fit: {error_summary}. Send the corrected JSON object only.",
            },
        )
    if fallback is None:
        raise ModelError(f"The model's reply did not fit the fields in {REPAIRS + 1} tries: {error_summary}.")
    values, context.trace.dropped_quotes = fallback
    clear_quotes(fields, values, context.trace.dropped_quotes)
    return values


def _get_fixed_length(prompt: Prompt, text: str) -> int:
    """How many characters of `text`, which is `prompt.text` with any field descriptions, hold no user's words."""
    fixed_text = prompt.get_fixed_text()
    if fixed_text == prompt.text and prompt.has_fixed_fields and not prompt.lead:
        return len(text)
    return len(fixed_text) if text.startswith(fixed_text) else 0


def _append_lead(text: str, prompt: Prompt) -> str:
    return f"{text}\n\n{prompt.lead}" if prompt.lead else text


async def _build_request(context: ModelContext, prompt: Prompt, fields: dict[str, FieldSpec] | None) -> Request:
    """The step's first request, with the results of `prompt.searches`. `fields` is None for free text."""
    capabilities = await context.model().get_capabilities()
    # A small model compares far better when the prompt, its lead and the input are adjacent.
    is_lead_adjacent = bool(prompt.lead) and capabilities.is_small
    text = prompt.text
    if fields is not None:
        parts = [text, f"Answer with a JSON object that has these fields:\n{_describe_fields(fields)}"]
        text = "\n\n".join(reversed(parts) if is_lead_adjacent else parts).strip()
    tools, results = prompt.tools, []
    for name, query in prompt.searches.items():
        parameter = next(iter(tools[name].parameters.get("properties", ())), "query") if name in tools else "query"
        result = await call_tool(context, tools, {"name": name, "arguments": {parameter: query}})
        results.append(result)
    context.trace.model = context.model().name
    request = Request(
        context.node,
        _append_lead(text, prompt),
        context.conversation.capture_window(prompt.history),
        None if fields is None else build_object_schema(fields),
        input=prompt.input_text,
        context=prompt.documents,
        images=prompt.images,
        settings=prompt.settings,
        front=(len(text), len(prompt.documents) + len(results)) if is_lead_adjacent else None,
        fixed_length=0 if capabilities.min_cached_tokens is None else _get_fixed_length(prompt, text),
    )
    if not results:
        return request
    parsed = zip(prompt.searches, await truncate_tool_results(context, request, results), strict=True)
    return replace(
        request, context=[*prompt.documents, *(quote_document(f"Result of {name}", part) for name, part in parsed)]
    )


async def _run_tool_rounds(context: ModelContext, prompt: Prompt, request: Request, listener: Listener) -> str:
    """The text of all replies, up to the first one that calls no tool."""
    tools = prompt.tools
    request, texts = (
        replace(request, tools=[tool.get_definition() for tool in tools.values()]) if tools else request,
        [],
    )
    for round_index in range(TOOL_ROUNDS + 2):
        reply = await _call_model(context, prompt, request, listener)
        texts.append(reply.text)
        if not reply.tool_calls:
            return "\n\n".join(filter(None, texts))
        context.stream.commit_text()
        calls = [
            {**call, "id": call.get("id") or f"call{round_index:02}{index:03}"}
            for index, call in enumerate(reply.tool_calls)
        ]
        allowed = calls[:CALLS_PER_ROUND] if round_index < TOOL_ROUNDS else []
        results = await asyncio.gather(*(call_tool(context, tools, call) for call in allowed))
        results = await truncate_tool_results(context, request, results)
        results += [_TOOL_LIMIT_RESULT] * (len(calls) - len(allowed))
        request = request.followed_by(
            {
                "role": "assistant",
                "content": reply.text or None,
                "tool_calls": list(map(_format_tool_call, calls)),
                **(reply.thoughts or {}),
            },
            *(
                {"role": "tool", "tool_call_id": call["id"], "content": result}
                for call, result in zip(calls, results, strict=True)
            ),
        )
    raise ModelError(f"The model was still calling tools after {TOOL_ROUNDS} rounds. Retry, or change the prompt.")


def _format_tool_call(call: dict[str, Any]) -> dict[str, Any]:
    arguments = call.get("arguments")
    # Some providers refuse a history in which the arguments are not JSON.
    parsed = parse_json_object(arguments) if isinstance(arguments, str) else arguments
    function = {"name": call["name"], "arguments": replace_surrogates(json.dumps(parsed or {}, ensure_ascii=False))}
    return {"id": call["id"], "type": "function", "function": function}


async def _call_model(context: ModelContext, prompt: Prompt, request: Request, listener: Listener) -> Reply:
    reply = await complete_within_window(context, prompt, request, listener)
    if (text := replace_surrogates(reply.text).strip()) != reply.text:
        reply = replace(reply, text=text)
    context.trace.replies.append(reply)
    return reply


def _describe_fields(fields: Mapping[str, FieldSpec], indent: str = "") -> str:
    """Not every server shows the schema to its model, so the prompt spells the fields out."""
    lines = []
    for name, spec in fields.items():
        type_text = " or ".join(json.dumps(value, ensure_ascii=False) for value in spec.values) or str(
            spec.get_value_type()
        )
        bounds = {"from": spec.minimum, "up to": spec.maximum}
        type_text += "".join(f" {word} {bound:g}" for word, bound in bounds.items() if bound is not None)
        if spec.type == "quote":
            type_text = "words copied exactly from what the user wrote, or empty"
        if spec.type == "list":
            type_text += (
                f" of {f'exactly {spec.length} ' if spec.length else ''}{'objects' if spec.fields else 'texts'}"
            )
        lines.append(f"{indent}- {name} ({type_text}){f': {spec.description}' if spec.description else ''}")
        if spec.fields:
            lines.append(_describe_fields(spec.fields, indent + "  "))
    return "\n".join(lines)
