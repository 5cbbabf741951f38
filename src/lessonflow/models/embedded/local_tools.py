"""Tools for any model, whatever its chat template knows of them: one call at most, chosen through a schema.

The list of tools is in every request and the rest follows the chat, so that choosing and answering share a cache.
"""

import json
from typing import Any

from lessonflow.models.json_reply import parse_json_object
from lessonflow.models.request import Request, Turn, add_turn, as_text


def build_messages(request: Request) -> list[Turn]:
    """The request's messages, with no role but system, user and assistant."""
    turns: list[Turn] = []
    names = {call["id"]: call["function"]["name"] for turn in request.follow_up for call in turn.get("tool_calls", ())}
    for turn in request.messages:
        if turn["role"] == "tool":
            used = f"The tool {names[turn['tool_call_id']]} has been used already. Answer from its result, which is:"
            add_turn(turns, "user", f"{used}\n{turn['content']}")
        elif not turn.get("tool_calls"):
            add_turn(turns, turn["role"], as_text(turn))
    if request.tools:
        tool_list = "\n".join(
            f"- {tool['name']}({', '.join(tool['parameters'].get('properties', ()))}): {tool['description']}"
            for tool in _get_functions(request)
        )
        system = turns.pop(0)["content"] if turns[0]["role"] == "system" else ""
        turns.insert(0, {"role": "system", "content": f"{system}\n\nThere are these tools:\n{tool_list}".lstrip()})
    return turns


def build_choice_request(request: Request) -> tuple[list[Turn], dict[str, Any]]:
    """The messages and the schema that ask which tool, if any, the instructions call for."""

    def build_option(name: str, **fields: Any) -> dict[str, Any]:
        properties = {"tool": {"const": name}, **fields}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    tools, turns = _get_functions(request), build_messages(request)
    options = [
        build_option(tool["name"], arguments=tool["parameters"] | {"additionalProperties": False}) for tool in tools
    ]
    definitions = {name: part for tool in tools for name, part in tool["parameters"].get("$defs", {}).items()}
    replies = [json.dumps({"tool": tool["name"], "arguments": {}}) for tool in tools]
    question = f"If your instructions or the last message call for a tool, reply {' or '.join(replies)}"
    add_turn(turns, "user", f'({question}, with its arguments filled in. If not, reply {{"tool": "none"}}.)')
    return turns, {"anyOf": [*options, build_option("none")], "$defs": definitions}


def parse_tool_calls(text: str) -> list[dict[str, Any]]:
    choice = parse_json_object(text) or {}
    return [{"name": choice["tool"], "arguments": choice["arguments"]}] if "arguments" in choice else []


def _get_functions(request: Request) -> list[dict[str, Any]]:
    return [tool["function"] for tool in request.tools]
