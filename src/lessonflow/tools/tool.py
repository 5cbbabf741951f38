"""The `Tool` type, and conversion of a typed function to a tool."""

import inspect
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, cast

from pydantic import PydanticUserError, TypeAdapter, ValidationError, validate_call
from pydantic_core import to_jsonable_python

from lessonflow.errors import LessonflowError, WorkflowError
from lessonflow.models.function import call_user_function


class ToolError(LessonflowError):
    """A tool call failed. The message is returned to the model."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    run: Callable[[dict[str, Any]], Awaitable[str]]

    def get_definition(self) -> dict[str, Any]:
        """Return the tool definition in OpenAI's format."""
        definition = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": definition}


def sanitize_tool_name(name: str) -> str:
    """Providers accept only these characters in a tool's name."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64]


def create_function_tool(function: Callable[..., Any], name: str = "") -> Tool:
    """Create a tool whose schema is the signature of `function` and whose description is its docstring."""
    name = name or function.__name__
    try:
        parameters = TypeAdapter(cast(Any, function)).json_schema()
        validated_function = validate_call(function)
    except PydanticUserError as error:
        raise WorkflowError(f"{name} cannot be a tool: its parameters must have JSON-serializable types.") from error

    async def run(arguments: dict[str, Any]) -> str:
        try:
            result = await call_user_function(validated_function, **arguments)
        except ValidationError as error:
            details = "; ".join(f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in error.errors())
            raise ToolError(f"The arguments are invalid. {details}") from None
        return (
            result
            if isinstance(result, str)
            else json.dumps(to_jsonable_python(result, fallback=str), ensure_ascii=False)
        )

    return Tool(sanitize_tool_name(name), inspect.getdoc(function) or name, parameters, run)


class Toolbox:
    """Built-in tools that share state. Each public async method is a tool, and its schema is built once per class."""

    def get_tools(self) -> list[Tool]:
        return [
            replace(tool, run=partial(_run_bound_tool, tool, self))
            for tool in _build_unbound_tools(cast(Any, type(self)))
        ]


async def _run_bound_tool(tool: Tool, toolbox: Toolbox, arguments: dict[str, Any]) -> str:
    return await tool.run(arguments | {"self": toolbox})


@cache
def _build_unbound_tools(toolbox_class: type[Toolbox]) -> list[Tool]:
    tools = [
        create_function_tool(method)
        for name, method in vars(toolbox_class).items()
        if inspect.iscoroutinefunction(method) and name[0] != "_"
    ]
    for tool in tools:
        del tool.parameters["properties"]["self"]
        tool.parameters["required"].remove("self")
    return tools
