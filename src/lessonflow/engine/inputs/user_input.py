"""Validate an answer against the input request, and create its event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.events import FormDraftEvent, UserEvent
from lessonflow.engine.inputs.attachments import File, build_file_references, normalize_file_list, read_file_content
from lessonflow.engine.inputs.edits import coerce_edit, validate_approved
from lessonflow.engine.inputs.input_request import Answer, InputRequest
from lessonflow.engine.state.snapshot import ATTACHED
from lessonflow.errors import FileError, RunError, format_suggestion
from lessonflow.files.content import Content
from lessonflow.languages import Phrase, format_phrase, get_phrase
from lessonflow.submissions import Roster, Submissions, resolve_roster
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.fields import FormField

MAX_TEXT_LENGTH = 200_000


def create_message_event(
    message_id: str, node: str, request: InputRequest, answer: Answer, files: Sequence[Content]
) -> UserEvent:
    text = answer.text
    if not isinstance(text, str) or not (text.strip() or files):
        raise RunError(Phrase("run.emptyMessage"))
    if len(text) > MAX_TEXT_LENGTH:
        raise RunError(Phrase("run.longMessage", most=MAX_TEXT_LENGTH, length=len(text)))
    event = UserEvent(
        message_id, node, replace_surrogates(text), build_file_references({ATTACHED: files}) if files else {}
    )
    if editable := request.editable:
        edited = editable.stored_value if answer.edited is None else coerce_edit(editable, answer.edited)
        if (button := request.find_button(text)) and button.agrees:
            validate_approved(editable, edited)
        event.edited = None if edited == editable.stored_value else edited
    elif answer.edited is not None:
        raise RunError("An edited value was passed, but the current node is not a review.")
    return event


@dataclass
class ValidatedForm:
    fields: Mapping[str, FormField]
    values: dict[str, Any] = field(default_factory=dict)
    files: dict[str, tuple[Content, ...]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    """The validation errors that keep the form open."""
    skipped_file_errors: list[FileError] = field(default_factory=list)
    """The errors of unreadable files in optional fields. Those files are not in `files`."""
    rosters: dict[str, Roster] = field(default_factory=dict)
    """For the fields that take submissions, whose files are in `files` too."""

    def _collect_decisions(self) -> dict[str, Any]:
        return {name: dict(roster.decisions) for name, roster in self.rosters.items()}

    def create_draft_event(self) -> FormDraftEvent:
        return FormDraftEvent(self.values | self._collect_decisions(), build_file_references(self.files))

    def create_user_event(self, message_id: str, node: str, language: str) -> UserEvent:
        is_single_file = {
            name: spec.type == "file" for name, spec in self.fields.items() if spec.type in ("file", "files")
        }
        entered_values = self.values | {name: roster.to_records(language) for name, roster in self.rosters.items()}
        values = {
            name: entered_values.get(name, spec.empty_value)
            for name, spec in self.fields.items()
            if name not in is_single_file
        }
        files = build_file_references(
            {name: self.files.get(name, ()) for name, spec in self.fields.items() if spec.takes_files}
        )
        return UserEvent(
            message_id,
            node,
            replace_surrogates(self._format_summary(language)),
            files,
            values,
            is_single_file,
            self._collect_decisions(),
        )

    def _format_summary(self, language: str) -> str:
        displayed_values = self.values | {
            name: ", ".join(file.name for file in files) for name, files in self.files.items()
        }
        # Later steps read this text, and these file names contain learners' names.
        displayed_values |= {
            name: Phrase("form.pupils", count=len(roster.pupils)) for name, roster in self.rosters.items()
        }
        lines = [
            # An integer may be a year, which must have no thousands separator.
            format_phrase(
                language,
                "form.line",
                label=_format_field_title(name, spec),
                value=str(value) if type(value) is int else value,
            )
            for name, spec in self.fields.items()
            if (value := displayed_values.get(name, "")) != ""
        ]
        lines += [format_phrase(language, "form.leftOut", reason=reason) for reason in self.skipped_file_errors]
        return "\n".join(lines) or format_phrase(language, "form.noAnswers")

    def add_submissions(self, name: str, value: Any) -> None:
        self.rosters[name] = roster = resolve_roster(value)
        self.files[name] = tuple(roster.files)
        roster.check()

    def add_files(self, name: str, files: list[File]) -> None:
        spec = self.fields[name]
        if spec.type == "file" and len(files) > 1:
            raise ValueError(Phrase("form.oneFile", count=len(files)))
        contents, read_errors = [], []
        for file in files:
            try:
                contents.append(read_file_content(file))
            except FileError as error:
                read_errors.append(error)
        if read_errors and spec.required:
            raise ValueError(Phrase("form.lines", lines=read_errors))
        self.files[name] = tuple(contents)
        self.skipped_file_errors += read_errors


def _format_field_title(name: str, spec: FormField) -> str:
    return (spec.label or name).rstrip("?:")


def get_draft_answers(
    fields: Mapping[str, FormField], values: Mapping[str, Any], files: Mapping[str, Sequence[Content]]
) -> dict[str, Any]:
    """Convert a form's draft to answers that can be validated again."""
    answers = {name: value for name, value in {**values, **files}.items() if name in fields}
    submission_fields = (name for name in answers if fields[name].type == "submissions")
    return answers | {name: Submissions(files.get(name, ()), values.get(name) or {}) for name in submission_fields}


def merge_answers(
    fields: Mapping[str, FormField], accepted: Mapping[str, Any], answers: Mapping[str, Any]
) -> dict[str, Any]:
    """A new answer replaces an accepted one, unless its field has `adds`."""
    additive_fields = (name for name, spec in fields.items() if spec.adds and name in accepted and name in answers)
    return {**accepted, **answers} | {
        name: _merge_submissions(accepted[name], answers[name]) for name in additive_fields
    }


def _merge_submissions(earlier: Submissions, answer: Any) -> Any:
    submissions = answer if isinstance(answer, Submissions | Roster) else Submissions(answer or ())
    files: list[Any] = normalize_file_list(submissions.files)
    # The chat sends the complete list as `Content`. Merging would restore the files that the teacher removed.
    if files and all(isinstance(file, Content) for file in files):
        return answer
    earlier_decisions, decisions = earlier.decisions, submissions.decisions
    merged_decisions = {
        decision_type: {**earlier_decisions.get(decision_type, {}), **decisions.get(decision_type, {})}
        for decision_type in (*earlier_decisions, *decisions)
    }
    files[:0] = normalize_file_list(earlier.files)
    return Submissions(files, merged_decisions)


def validate_form(fields: Mapping[str, FormField], answers: Mapping[str, Any]) -> ValidatedForm:
    """Reads files, so call it in a worker thread."""
    unknown_field_errors = [
        f'The form has no field "{name}".{format_suggestion(name, fields)}' for name in answers if name not in fields
    ]
    form = ValidatedForm(fields, errors=unknown_field_errors)
    for name, spec in fields.items():
        value = answers.get(name)
        try:
            if value is None or value in ([], ()) or (isinstance(value, str) and not value.strip()):
                if spec.required:
                    raise ValueError(Phrase("form.needed"))
            elif spec.type == "submissions":
                form.add_submissions(name, value)
            elif spec.takes_files:
                form.add_files(name, normalize_file_list(value))
            elif isinstance(value, str) and len(value := replace_surrogates(value)) > MAX_TEXT_LENGTH:
                raise ValueError(Phrase("form.tooLong", most=MAX_TEXT_LENGTH))
            else:
                form.values[name] = convert_to_type(spec.get_value_type(), value)
        except (ValueError, TypeError, FileError) as error:
            form.errors.append(Phrase("form.line", label=spec.label or name, value=get_phrase(error) or str(error)))
    return form
