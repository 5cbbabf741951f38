"""A workflow as plain dicts, lists and scalars."""

import re
from collections.abc import Container, Mapping
from typing import Any

from lessonflow.errors import WorkflowError

PlainData = dict[str, Any]


def make_unique_name(name: str, used_names: Container[Any], separator: str = "_") -> str:
    stem, number = re.sub(rf"{separator}\d+$", "", name), 1
    while name in used_names:
        number += 1
        name = f"{stem}{separator}{number}"
    return name


def copy_plain_data(value: Any) -> Any:
    """Return a deep copy in which no value is shared, as those of a YAML anchor and its aliases are."""
    if isinstance(value, Mapping):
        return {str(key): copy_plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [copy_plain_data(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise WorkflowError(f"A workflow holds text, numbers, lists and keys, not {value!r}.")
