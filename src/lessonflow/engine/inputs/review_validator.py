"""A memory field under review, and the validation of edits to it."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import Type

Patch = tuple[list[str | int], Any]
"""A key path and the new value at it."""


def iter_patches(old: Any, new: Any, key_path: list[str | int]) -> Iterator[Patch]:
    """Yield a patch for each part of `new` that differs from `old`. `new` must have every key that `old` has."""
    if isinstance(new, dict) and isinstance(old, dict):
        for key, value in new.items():
            if key not in old:
                yield [*key_path, key], value
            elif old[key] is not value:
                yield from iter_patches(old[key], value, [*key_path, key])
    elif isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        for index, value in enumerate(new):
            if old[index] is not value:
                yield from iter_patches(old[index], value, [*key_path, index])
    elif old != new:
        yield key_path, new


class ReviewValidator:
    """The default rules. A node type registers a subclass for each role that it gives a memory field.

    A method rejects an edit by raising `ValueError` or `RunError`, and the review then stays open.
    """

    def coerce_value(self, editable: EditableValue, value: Any) -> Any:
        """Return the value to store for the edited `value`."""
        return convert_to_type(editable.type, value)

    def validate_approved(self, value: Any) -> None:
        """Reject a `value` that a later step could not use."""

    def get_patches(self, editable: EditableValue, key_path: list[str | int], value: Any) -> list[Patch] | None:
        """Return the patches for setting `key_path` to `value`, or None to pass the whole value to `coerce_value`."""
        return None

    def finalize_value(self, editable: EditableValue, edited: Any) -> Any:
        """Return the value to write when the review is answered, or None to write nothing. `edited` may be None."""
        return edited

    def format_summary(self, editable: EditableValue, language: str) -> str:
        """Return the text that the terminal prints for a field with a custom view."""
        return ""


DEFAULT_VALIDATOR = ReviewValidator()


@dataclass(frozen=True)
class EditableValue:
    """A memory field under review."""

    name: str
    stored_value: Any
    """Shared with the run: do not mutate."""
    type: Type
    role: str = ""
    """The role that a node gives the field, such as "rubric"."""
    validator: ReviewValidator = DEFAULT_VALIDATOR
    has_custom_view: bool = False
    """The value is too large for the generic table, and has a view of its own."""

    @property
    def value(self) -> Any:
        """A deep copy, to edit and submit."""
        return deepcopy(self.stored_value)
