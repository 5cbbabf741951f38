"""Resolve unquoted YAML scalars to numbers and booleans, for a workflow's `variables`."""

import math
import re
from typing import Any

from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.yaml.tree import PlainScalar

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}


def is_literal(value: Any) -> bool:
    """Return whether a scalar resolves to something other than a string."""
    return not isinstance(resolve_scalars(value), str)


def resolve_scalars(value: Any) -> Any:
    """Convert unquoted numbers and booleans recursively. Other scalars, such as 007, no and 1:30, remain strings."""
    if isinstance(value, dict):
        return {normalize_nfc(key): resolve_scalars(item) for key, item in value.items()}
    if isinstance(value, list):
        return [resolve_scalars(item) for item in value]
    if not isinstance(value, PlainScalar):
        return "" if value is None else value
    if (number := _NUMBER.fullmatch(value)) and math.isfinite(float(value)):
        return float(value) if number[1] or number[2] else int(value)
    return _BOOLEANS.get(value, str(value))
