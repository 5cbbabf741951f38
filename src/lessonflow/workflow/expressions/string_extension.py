"""CEL's string extension. Except for `format_string`, it works on plain values whose types match `signatures.py`."""

import math
import re
import string
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from celpy import celtypes as cel

from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.values import ITEM_SIZE, check_total_size, from_cel

_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TO_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_ESCAPES = str.maketrans({raw: f"\\{name}" for raw, name in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)})
_CLAUSE = re.compile(r"%(?:\.(\d{1,3}))?(.?)", re.DOTALL)
_DEFAULT_PRECISION = "6"
_TYPE_NAMES = {
    "nonetype": "null_type",
    "timestamp": "google.protobuf.Timestamp",
    "duration": "google.protobuf.Duration",
}


def _require_index(text: str, index: int) -> int:
    if not 0 <= index <= len(text):
        raise ExpressionError(f"The text has {len(text)} characters, so the index {index} is out of range.")
    return index


def _get_substring(text: str, start: int, end: int | None = None) -> str:
    end = len(text) if end is None else _require_index(text, end)
    if _require_index(text, start) > end:
        raise ExpressionError(f"The substring starts at {start}, after its end at {end}.")
    return text[start:end]


def _find_last_index(text: str, part: str, last_start: int | None = None) -> int:
    return text.rfind(part, 0, None if last_start is None else _require_index(text, last_start) + len(part))


def _replace_text(text: str, old: str, new: str, limit: int = -1) -> str:
    match_count = text.count(old) if limit < 0 else min(text.count(old), limit)
    check_total_size(len(text) + match_count * (len(new) - len(old)))
    return text.replace(old, new, match_count)


def _split_text(text: str, separator: str, limit: int = -1) -> list[str]:
    part_count = text.count(separator) + 1 if separator else len(text)
    part_count = part_count if limit < 0 else min(part_count, limit)
    check_total_size(part_count * ITEM_SIZE)
    if not part_count:
        return []
    return text.split(separator, part_count - 1) if separator else [*text[: part_count - 1], text[part_count - 1 :]]


def _join_items(items: list[Any], separator: str = "") -> str:
    check_total_size(len(items) * len(separator))
    return separator.join(map(format_for_model, items))


def format_string(template: Any, arguments: Any) -> str:
    """Implement `template.format(arguments)` on CEL values, as bytes, times and types have formats of their own."""
    if not isinstance(template, str) or not isinstance(arguments, list):
        raise TypeError
    remaining_arguments = list(arguments)[::-1]

    def format_next(clause: re.Match[str]) -> str:
        if clause[0] == "%%":
            return "%"
        if not remaining_arguments:
            raise ExpressionError(f"The list has no value for {clause[0]} in the format.")
        text = _format_clause(remaining_arguments.pop(), clause[2], clause[1] or _DEFAULT_PRECISION)
        if text is None:
            raise ExpressionError(f"{clause[0]} in the format does not exist, or does not take this type of value.")
        return text

    return _CLAUSE.sub(format_next, template)


def _format_clause(value: Any, conversion: str, precision: str) -> str | None:
    """Return None if `conversion` is unknown or does not accept `value`."""
    if conversion == "s":
        return _format_value(value)
    if isinstance(value, cel.BoolType):
        return str(int(bool(value))) if conversion == "b" else None
    if isinstance(value, str | bytes) and conversion in ("x", "X"):
        digits = (value.encode() if isinstance(value, str) else value).hex()
        return digits.upper() if conversion == "X" else digits
    if not isinstance(value, int | float):
        return None
    number = from_cel(value)
    if conversion == "d" or (conversion in ("e", "f") and not math.isfinite(number)):
        return _format_value(value)
    if conversion in ("e", "f"):
        # Decimal rounds the number as it was written, and not its binary approximation.
        return format(Decimal(repr(number)) if conversion == "f" else number, f".{precision}{conversion}")
    return format(number, conversion) if conversion in ("b", "o", "x", "X") and isinstance(number, int) else None


def _format_value(value: Any) -> str:
    match value:
        case cel.BoolType():
            return "true" if value else "false"
        case int() | float():
            return format(Decimal(repr(from_cel(value))), "f")
        case bytes():
            return re.sub("\ufffd+", "\ufffd", value.decode(errors="replace"))
        case timedelta():
            return f"{_format_value(value.total_seconds())}s"
        case datetime():
            return datetime.fromtimestamp(value.timestamp(), UTC).isoformat().replace("+00:00", "Z")
        case list():
            return f"[{', '.join(map(_format_value, value))}]"
        case dict():
            entries = sorted((_format_value(key), _format_value(item)) for key, item in value.items())
            return "{" + ", ".join(f"{key}: {item}" for key, item in entries) + "}"
        case type():
            name = value.__name__.lower()
            return _TYPE_NAMES.get(name) or _TYPE_NAMES.get(name := name.removesuffix("type"), name)
    return "null" if value is None else str(from_cel(value))


STRING_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "charAt": lambda text, index: text[_require_index(text, index) : index + 1],
    "indexOf": lambda text, part, start=0: text.find(part, _require_index(text, start)),
    "join": _join_items,
    "lastIndexOf": _find_last_index,
    "lowerAscii": lambda text: text.translate(_TO_LOWER),
    "replace": _replace_text,
    "reverse": lambda text: text[::-1],
    "split": _split_text,
    "strings.quote": lambda text: f'"{text.translate(_ESCAPES)}"',
    "substring": _get_substring,
    "trim": str.strip,
    "upperAscii": lambda text: text.translate(_TO_UPPER),
}
