"""Validate a user's edits to the value under review."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from typing import Any

from lessonflow._util.surrogates import replace_surrogates_in_data
from lessonflow.engine.events import EditEvent
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.inputs.review_validator import EditableValue
from lessonflow.engine.state.patches import apply_patch
from lessonflow.errors import RunError, WorkflowError
from lessonflow.languages import Phrase
from lessonflow.workflow.yaml.plain_data import copy_plain_data


@contextmanager
def _wrap_validation_errors() -> Iterator[None]:
    """Re-raise a validation error as a `RunError` that says that the review stays open."""
    try:
        yield
    except (ValueError, WorkflowError, RunError) as error:
        raise RunError(Phrase("run.reviewOpen", fault=error)) from None


def coerce_edit(editable: EditableValue, value: Any) -> Any:
    """Return `value` coerced to the field's type. Table cells may be strings, but a list or record may not."""
    value_type = editable.type
    with _wrap_validation_errors():
        if value_type.kind in ("list", "record") and not isinstance(value, list | tuple | Mapping):
            raise ValueError(next(value_type.iter_type_errors(value, editable.name)))
        return editable.validator.coerce_value(editable, replace_surrogates_in_data(copy_plain_data(value)))


def validate_approved(editable: EditableValue, value: Any) -> None:
    """Raise `RunError` if a later step would reject `value`, while the user can still correct it."""
    with _wrap_validation_errors():
        editable.validator.validate_approved(value)


def create_edit_event(request: InputRequest, key_path: Sequence[str | int], value: Any) -> EditEvent:
    """Return the event that sets `key_path` to `value`. It contains only the changed values."""
    if (editable := request.editable) is None:
        raise RunError("Only a review takes a change, and the run does not wait for one.")
    key_path, parent = list(key_path), editable.stored_value
    for key in key_path:
        keys = parent if isinstance(parent, dict) else range(len(parent)) if isinstance(parent, list) else ()
        if key not in keys:
            raise RunError(f"{editable.name} has nothing at {key_path}.")
        parent = parent[key]
    with _wrap_validation_errors():
        patches = editable.validator.get_patches(editable, key_path, replace_surrogates_in_data(copy_plain_data(value)))
    if patches is None:
        coerced = coerce_edit(editable, apply_patch(editable.stored_value, key_path, value))
        patches = [(key_path, reduce(getitem, key_path, coerced))]
    return EditEvent(patches=[([editable.name, *patch_path], new_value) for patch_path, new_value in patches])
