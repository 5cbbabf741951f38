"""Extract the learner's own words from an answer. Buttons, quick replies, numbers and formulas are not."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from lessonflow.engine.events import UserEvent
from lessonflow.engine.inputs.input_request import Answer, InputRequest
from lessonflow.engine.llm.quotes import collect_strings
from lessonflow.engine.state.projection import Projection
from lessonflow.engine.state.snapshot import ATTACHED
from lessonflow.files.content import Content
from lessonflow.workflow.fields import FormField

_ARITHMETIC = re.compile(r"(?=\D*\d)[\d\s.,/*+×÷%=^()\u2212-]{1,60}")


def _is_plain(text: str, request: InputRequest) -> bool:
    return bool(_ARITHMETIC.fullmatch(text) or (text and request.is_plain_answer and request.is_plain_answer(text)))


def get_answer_text(answer: Answer, request: InputRequest, excluded: Collection[str] = ()) -> str:
    """The typed message, followed by each form value, edit and file that is not in `excluded`."""
    text = answer.text if isinstance(answer.text, str) else ""
    has_no_words = request.find_button(text) or text.strip() in request.suggestions or _is_plain(text, request)
    parts = [part for part in _iter_prepared_parts(answer, request) if part not in excluded]
    return "\n".join(parts if has_no_words else [text, *parts]).strip()


def get_latest_answer_text(projection: Projection, request: InputRequest) -> str:
    """The text of the run's latest answer.

    A value or a file that is sent again unchanged after a hit is excluded. Otherwise a false positive would keep it
    from ever being submitted.
    """
    if projection.answer is None:
        return ""
    saved_value = None
    opening_step = next((step for step in projection.steps[-2:] if step.status == "waiting"), None)
    if opening_step and (editable := request.editable):
        # Edits that were saved while the review was open count too, so compare with the value that it opened with.
        saved_value, request = (
            editable.stored_value,
            replace(request, editable=replace(editable, stored_value=opening_step.shown)),
        )
    flagged = projection.interrupted_answer
    excluded = set(_iter_prepared_parts(_restore_answer(flagged, projection, saved_value), request)) if flagged else ()
    return get_answer_text(_restore_answer(projection.answer, projection, saved_value), request, excluded)


def _restore_answer(event: UserEvent, projection: Projection, saved_value: Any) -> Answer:
    files = projection.load_files({name: files for name, files in event.files.items() if name not in event.decisions})
    if event.values is None:
        return Answer(event.text, files.get(ATTACHED, ()), edited=saved_value if event.edited is None else event.edited)
    return Answer(values=event.values | {name: list(contents) for name, contents in files.items()})


def _iter_prepared_parts(answer: Answer, request: InputRequest) -> Iterator[str]:
    yield from _iter_file_texts(answer.files)
    for name, value in answer.values.items() if isinstance(answer.values, Mapping) else ():
        yield from _iter_field_texts(request.fields.get(name), value)
    if request.editable and answer.edited is not None:
        original_texts = set(collect_strings(request.editable.stored_value))
        yield from (text for text in collect_strings(answer.edited) if text not in original_texts)


def _iter_field_texts(spec: FormField | None, value: Any) -> Iterator[str]:
    """Words typed into a number field count too. Submissions are read by the node that grades them."""
    if spec and spec.takes_files:
        yield from _iter_file_texts(() if spec.type == "submissions" else value)
    elif isinstance(value, str) and any(map(str.isalpha, value)) and not (spec and value in spec.values):
        yield value


def _iter_file_texts(files: object) -> Iterator[str]:
    for file in files if isinstance(files, list | tuple) else [files]:
        if isinstance(file, Content) and file.has_text:
            yield file.text
