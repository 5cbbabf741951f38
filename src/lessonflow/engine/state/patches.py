"""Copy-on-write updates of memory values, which are shared with earlier steps and must not be mutated."""

from collections.abc import Sequence
from typing import Any


def apply_patch(value: Any, key_path: Sequence[str | int], replacement: Any) -> Any:
    """Return `value` with `replacement` at `key_path`. Only the containers along the path are copied."""
    if not key_path:
        return replacement
    copy = value.copy()
    copy[key_path[0]] = apply_patch(value[key_path[0]], key_path[1:], replacement) if key_path[1:] else replacement
    return copy
