"""The values that a form writes to memory. They are derived from the user's event, and not stored in the step's."""

from collections.abc import Mapping, Sequence
from typing import Any

from lessonflow.engine.events import UserEvent
from lessonflow.files.content import Content


def extract_form_values(answer: UserEvent, files: Mapping[str, Sequence[Content]]) -> dict[str, Any]:
    """An empty field has the value None, which removes an earlier value from memory."""
    values = dict(answer.values or {})
    for name, is_single_file in answer.single.items():
        records = [file.to_record() for file in files[name]]
        values[name] = next(iter(records), None) if is_single_file else records
    return values
