"""Convert values that users type in a form or a table to their declared types."""

import json
import math
import re
from contextlib import suppress
from functools import cache
from typing import Any

from lessonflow.languages import LANGUAGES, Phrase, load_phrases
from lessonflow.workflow.numerals import NUMERAL_PATTERNS, parse_numeral
from lessonflow.workflow.types import Type, ValuePath

_UNGROUPED_NUMBER = re.compile(r"-?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)[eE][-+]?\d{1,3}|[.,]\d+)")
"""Scientific notation, or a fraction without an integer part. In both, a separator can only be the decimal one."""


def convert_to_type(value_type: Type, value: Any, *, partial: bool = True) -> Any:
    """Convert `value` recursively to `value_type`, or raise a ValueError that holds a phrase.

    If `partial` is true, a record is converted but not validated, so it may omit fields.
    """
    value = _convert_value(value_type, value)
    if not (partial and value_type.kind == "record") and (
        type_error := next(value_type.iter_type_errors(value, _describe_path), None)
    ):
        raise ValueError(Phrase("value.fault", fault=type_error))
    return value


def _describe_path(path: ValuePath) -> str:
    if not path:
        return Phrase("value.it")
    last_part = Phrase("value.row", number=path[-1] + 1) if isinstance(path[-1], int) else path[-1]
    return Phrase("value.within", outer=_describe_path(path[:-1]), inner=last_part) if path[:-1] else last_part


@cache
def _load_boolean_words() -> dict[str, bool]:
    """Map the words for yes and no in every language to booleans."""
    keys = {"value.trueWords": True, "value.falseWords": False}
    words = {
        word: boolean for key, boolean in keys.items() for code in LANGUAGES for word in load_phrases(code)[key].split()
    }
    return words | {"1": True, "0": False}


def _convert_nested_value(value_type: Type | None, value: Any) -> Any:
    """Convert an item of a list or record. Strings keep their whitespace, as they may be a learner's own text."""
    if value_type is None or (value_type.kind == "string" and not value_type.values and isinstance(value, str)):
        return value
    return _convert_value(value_type, "" if value is None and value_type.kind != "any" else value)


def _convert_value(value_type: Type, value: Any) -> Any:
    if isinstance(value, list):
        return [_convert_nested_value(value_type.item, item) for item in value]
    if isinstance(value, dict):
        return {key: _convert_nested_value((value_type.fields or {}).get(key), item) for key, item in value.items()}
    is_integer = isinstance(value, float) and value.is_integer()
    text = str(int(value) if is_integer else value).strip()
    if value_type.kind == "boolean":
        return _load_boolean_words().get(text.lower(), value)
    if value_type.kind == "number":
        return _parse_number(text) if isinstance(value, str) else value
    if value_type.values:
        spellings = [text, *(word for word, boolean in _load_boolean_words().items() if boolean is value)]
        # Letter case is ignored only where that leaves one option, so "aA" matches neither "AA" nor "Aa".
        candidates = ([option for option in value_type.values if option.lower() == word.lower()] for word in spellings)
        return text if text in value_type.values else next((match[0] for match in candidates if len(match) == 1), text)
    if value_type.kind in ("list", "record"):
        with suppress(ValueError):
            return json.loads(text)
        return [part.strip() for part in re.split("[;\n]" if re.search("[;\n]", text) else ",", text) if part.strip()]
    return text if value_type.kind == "string" else value


def _parse_number(text: str) -> Any:
    """Parse a number, or return `text` unchanged. The type rules out an identifier, so zero padding is allowed."""
    digits = re.sub(r"\d", lambda digit: str(int(digit[0])), text)  # Normalize the digits of any script to ASCII.
    digits = digits.replace("\u2212", "-").removeprefix("+")
    if _UNGROUPED_NUMBER.fullmatch(digits) and math.isfinite(number := float(digits.replace(",", "."))):
        return int(number) if number.is_integer() and abs(number) < 1e15 else number
    unpadded_digits = re.sub(r"^(-?)0+(?=\d)", r"\1", digits)
    candidates = {
        parse_numeral(unpadded_digits, decimal)
        for decimal, pattern in NUMERAL_PATTERNS.items()
        if pattern.fullmatch(unpadded_digits)
    }
    if not candidates:
        return text
    if (
        len(candidates) > 1 and unpadded_digits == digits
    ):  # After a leading zero, as in 01.000, the separator must be decimal.
        raise ValueError(Phrase("value.ambiguous", text=text))
    value = min(candidates, key=abs)
    return int(value) if value.is_integer() else value
