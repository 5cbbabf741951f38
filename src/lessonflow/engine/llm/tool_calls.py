"""Run one tool call. An error is returned to the model as the result text."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from lessonflow._util.redaction import get_error_message, redact_secrets
from lessonflow._util.surrogates import replace_surrogates
from lessonflow._util.tracing import trace_tool_call
from lessonflow.engine.context.step_context import ModelContext
from lessonflow.engine.events import ToolCallRecord
from lessonflow.models.json_reply import parse_json_object
from lessonflow.tools.tool import Tool, ToolError

TOOL_TIMEOUT_SECONDS = 120
MAX_RESULT_LENGTH = 30_000


async def call_tool(context: ModelContext, tools: Mapping[str, Tool], call: Mapping[str, Any]) -> str:
    name, raw_arguments = str(call["name"]), call.get("arguments") or "{}"
    raw_arguments = replace_surrogates(raw_arguments if isinstance(raw_arguments, str) else json.dumps(raw_arguments))
    arguments = parse_json_object(raw_arguments)
    record = ToolCallRecord(name, raw_arguments if arguments is None else arguments, "", False, call.get("id"))
    context.trace.tool_calls.append(record)
    context.stream.tool_calls.append(record)
    context.stream.changed.fire()
    try:
        if name not in tools:
            raise ToolError(f'There is no tool "{name}" in this step.')
        if arguments is None:
            raise ToolError("The arguments are not a JSON object.")
        with trace_tool_call(name, record.id) as span:
            span.set_content("gen_ai.tool.call.arguments", lambda: arguments)
            async with asyncio.timeout(TOOL_TIMEOUT_SECONDS):
                result = await tools[name].run(arguments)
            span.set_content("gen_ai.tool.call.result", lambda: result[:MAX_RESULT_LENGTH])
    except TimeoutError:
        result, record.failed = "Error: the tool did not answer in time.", True
    except Exception as error:
        result, record.failed = f"Error: {get_error_message(error)}", True
    result = redact_secrets(replace_surrogates(result), match_formats=False)
    if len(result) > MAX_RESULT_LENGTH:
        result = f"{result[:MAX_RESULT_LENGTH]}\n[Cut off here. The whole result has {len(result):,} characters.]"
    record.result = result = result or "(No output.)"
    context.stream.changed.fire()
    return result
