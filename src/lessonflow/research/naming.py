"""Unique names for prompts, models, scorers and other study arguments."""

from collections.abc import Callable, Container, Iterable, Mapping
from itertools import count
from typing import Any


def make_unique_name(name: str, used_names: Container[str]) -> str:
    """Return `name`, with the lowest numeric suffix that is needed to avoid `used_names`."""
    return next(
        candidate for number in count(1) if (candidate := name if number == 1 else f"{name} {number}") not in used_names
    )


def index_by_name(values: Any, get_name: Callable[[Any], str]) -> dict[str, Any]:
    """Convert a mapping, an iterable or a single value to a dict by name. Duplicate names get a numeric suffix."""
    if isinstance(values, Mapping):
        return {str(name): value for name, value in values.items()}
    values_by_name: dict[str, Any] = {}
    for value in values if isinstance(values, Iterable) and not isinstance(values, str) else [values]:
        values_by_name[make_unique_name(get_name(value), values_by_name)] = value
    return values_by_name
