"""Constrain the embedded model's reply to a JSON Schema, and decode only the tokens that the schema leaves open."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

# With flexible whitespace, a small model can emit it without end. Unless it is lenient, LLGuidance drops the whole
# schema for one keyword that it does not know.
_GUIDANCE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}

Decode = Callable[[str, str, bool], Awaitable[str]]
"""Takes text to append to the reply, a grammar for what follows it, and whether to stop after one token."""


def _build_grammar(rule: str) -> str:
    return f"%llguidance {{}}\nstart: {rule}"


def _build_json_rule(schema: dict[str, Any]) -> str:
    return f"%json {json.dumps({**schema, 'x-guidance': _GUIDANCE})}"


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def build_grammar_options(schema: dict[str, Any], *, is_sentencepiece: bool) -> dict[str, Any]:
    """LLGuidance needs fewer tokens than llama.cpp's own grammars, and enforces the bounds of any number.

    But it fails at the space that SentencePiece puts before a text, and then constrains nothing.
    """
    if is_sentencepiece:
        return {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}}
    return {"grammar": _build_grammar(_build_json_rule(schema))}


def is_record(schema: dict[str, Any]) -> bool:
    """Whether `schema` is an object whose fields are all required, and can be decoded one at a time."""
    fields = schema.get("properties", {})
    return bool(fields) and set(schema.get("required", ())) == set(fields) and '"$ref"' not in json.dumps(schema)


async def decode_record(schema: dict[str, Any], decode: Decode) -> str:
    """Decode each field's value, and return the text that completes the object.

    Names and punctuation are read with the prompt, in a batch. A choice ends at the token that decides it.
    """
    forced_text = "{"
    for index, (name, field) in enumerate(schema["properties"].items(), 1):
        forced_text += f"{_to_json(name)}:"
        separator = "}" if index == len(schema["properties"]) else ","
        if "enum" in field and all(isinstance(value, str) for value in field["enum"]):
            choices = [_to_json(value)[1:] for value in field["enum"]]
            forced_text = await _decode_choice(f'{forced_text} "', choices, decode) + separator
        elif field.get("type") == "boolean" and not field.keys() & {"enum", "const"}:
            forced_text = await _decode_choice(forced_text, [" true", " false"], decode) + separator
        else:
            await decode(forced_text, _build_grammar(f'" " {_build_json_rule(field)} "{separator}"'), False)
            forced_text = ""
        forced_text += " " if separator == "," else ""
    return forced_text


async def _decode_choice(forced_text: str, choices: list[str], decode: Decode) -> str:
    """Return the part of the chosen text that has not been decoded."""
    # A token that is part of a character has no text, so choices beyond ASCII are decoded whole.
    is_single_token = all(choice.isascii() for choice in choices)
    while True:
        text = await decode(forced_text, _build_grammar(" | ".join(map(_to_json, choices))), is_single_token)
        choices = [choice.removeprefix(text) for choice in choices if choice.startswith(text)]
        if len(choices) <= 1:
            return "".join(choices)
        forced_text, is_single_token = "", False
