"""Serialize values as YAML in a hand-written style."""

import json
import re
from typing import Any

from lessonflow.workflow.yaml.scalars import is_literal
from lessonflow.workflow.yaml.tree import PlainScalar

_PLAIN_SCALAR = re.compile(r"(?!(?i:true|false|null|yes|no|on|off)$)[^\W\d](?!.*(: | #)).*(?<![: ])")
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def dump_inline(value: Any, *, in_brackets: bool = True, as_json: bool = False, quote: str = "") -> str:
    """Serialize `value` on one line."""
    if isinstance(value, dict):
        entries = (f"{dump_inline(k, as_json=as_json)}: {dump_inline(v, as_json=as_json)}" for k, v in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(dump_inline(item, as_json=as_json) for item in value) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, PlainScalar) and (_LITERAL.fullmatch(value) or is_literal(value)):
        return str(value)
    if value.isprintable() and not as_json and quote != '"':
        if not quote and _PLAIN_SCALAR.fullmatch(value) and not (in_brackets and re.search(r"[][{},?]", value)):
            return value
        if quote == "'" or '"' in value:
            return "'" + value.replace("'", "''") + "'"
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def dump_block_scalar(value: Any, indent: int) -> str | None:
    """Serialize `value` as a `|` block scalar, or return None if that style cannot represent it exactly."""
    if not isinstance(value, str) or _UNPRINTABLE.search(value) or not value[:1].strip():
        return None
    lines = value.removesuffix("\n").split("\n")
    if not lines[-1].strip():
        return None
    body = "".join("\n" + (" " * indent + line if line else "") for line in lines)
    return ("|" if value.endswith("\n") else "|-") + body


def dump_mapping_value(value: Any, indent: int) -> str:
    """Serialize the text that follows `key:`, for a key at column `indent`."""
    line_prefix = "\n" + " " * (indent + 2)
    if isinstance(value, dict) and value:
        return "".join(line_prefix + dump_entry(key, item, indent + 2) for key, item in value.items())
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "".join(line_prefix + "- " + dump_inline(item, in_brackets=False) for item in value)
    block = dump_block_scalar(value, indent + 2) if isinstance(value, str) and "\n" in value else None
    return " " + (block or dump_inline(value, in_brackets=False))


def dump_entry(key: str, value: Any, indent: int) -> str:
    return dump_inline(key) + ":" + dump_mapping_value(value, indent)


def dump_document(data: dict[str, Any]) -> str:
    return "".join(dump_entry(key, value, 0) + "\n" for key, value in data.items())
