"""The user's unsent input: form values, review edits and files.

It is held in Python, so that it survives a page reload. Everything here runs on the background loop.
"""

from collections.abc import Callable, Hashable
from typing import Any

from lessonflow.chat.draft_store import DraftStore, DraftValues
from lessonflow.chat.protocol import action, to_json
from lessonflow.chat.roster import RosterActions
from lessonflow.chat.uploads import Uploads
from lessonflow.chat.values import build_shape, iter_value_errors, remove_blank_fields
from lessonflow.chat.views import ButtonView, FieldView, InputView, RequestView, ReviewView
from lessonflow.engine import ATTACHED, Answer, EditableValue, InputRequest, Run, RunSnapshot
from lessonflow.errors import RunError
from lessonflow.files.formats import ContentType, get_suffixes
from lessonflow.languages import Phrase
from lessonflow.submissions import Submissions
from lessonflow.workflow.fields import FormField

MAX_DRAFT_LENGTH = 4_000_000
"""In characters of JSON."""


def _get_question_id(snapshot: RunSnapshot) -> str | None:
    """Return the id of the message that requests a form or a review, ignoring any later reply from the watch."""
    if not (snapshot.request and (snapshot.request.fields or snapshot.request.editable)):
        return None
    return next((message.id for message in reversed(snapshot.messages) if message.step is not None), None)


class Draft:
    def __init__(self, run: Run, uploads: Uploads, store: DraftStore) -> None:
        self._run, self.uploads, self._store = run, uploads, store
        self._saved = DraftValues(None, {}, None)
        self._sending_keys: list[str] = []
        """The keys of the attachments that are being sent to the run."""
        self._review_cache: tuple[Hashable, EditableValue, ReviewView] | None = None
        self._edit_count = 0
        self.rosters = RosterActions(
            self._get_submissions,
            self._save_decisions,
            lambda: run.flow.version.definition.language,
            uploads.wait_until_restored,
        )
        if saved := store.load_values():
            self._saved = saved
            uploads.add_accepted_files(run.snapshot().form_files)
        uploads.restore_uploads()

    def _sync_with_run(self, snapshot: RunSnapshot) -> None:
        """Reset the draft for a new question. Skipped while the run is busy, as the watch may reject the answer."""
        if (snapshot.request or snapshot.status == "finished") and (
            question_id := _get_question_id(snapshot)
        ) != self._saved.question_id:
            self._save_values(DraftValues(question_id, dict(snapshot.form_draft), None))
            self.uploads.begin_form(snapshot.form_files)

    def _save_values(self, values: DraftValues) -> None:
        if len(to_json(values)) > MAX_DRAFT_LENGTH:
            raise RunError(Phrase("form.tooLong", most=MAX_DRAFT_LENGTH))
        self._store.save_values(values)
        self._saved, self._edit_count = values, self._edit_count + 1

    def _is_open(self, question_id: str | None) -> bool:
        self._sync_with_run(snapshot := self._run.snapshot())
        return _get_question_id(snapshot) is not None and question_id in (None, self._saved.question_id)

    @property
    def edited_value(self) -> Any:
        """The value under review, with the draft's edits applied."""
        request = self._run.request
        if not (request and request.editable and self._is_open(None)):
            return None
        return request.editable.stored_value if self._saved.edited_value is None else self._saved.edited_value

    async def set_edited_value(self, value: Any) -> None:
        await self._edit_review(value)

    @action
    async def _edit_review(self, value: Any, question_id: str | None = None) -> None:
        if self._is_open(question_id) and (request := self._run.request) and request.editable:
            self._save_values(self._saved._replace(edited_value=value))

    @action
    async def _set_field_value(self, name: str, value: Any, question_id: str | None = None) -> None:
        if self._is_open(question_id) and (request := self._run.request) and name in request.fields:
            self._save_values(self._saved._replace(values=self._saved.values | {name: value}))

    def _get_submissions(self, name: str) -> Submissions:
        request = self._run.request
        if not (self._is_open(None) and request and name in request.fields):
            raise RunError(Phrase("upload.formClosed"))
        return Submissions(self.uploads.get_contents(name), self._saved.values.get(name) or {})

    def _save_decisions(self, name: str, decisions: dict[str, Any]) -> None:
        self._save_values(self._saved._replace(values=self._saved.values | {name: decisions}))

    async def send_message(self, text: str, edited: Any = None, precondition: Callable[[], None] | None = None) -> None:
        """Send `text` with the attachments and any review edits."""
        await self.uploads.wait_until_restored()
        self._sync_with_run(snapshot := self._run.snapshot())
        editable = snapshot.request and snapshot.request.editable
        if editable and edited is not None:
            await self._edit_review(edited)
        edited = remove_blank_fields(editable.type, self._saved.edited_value) if editable else None
        files, self._sending_keys = self.uploads.get_files(ATTACHED), self.uploads.get_keys(ATTACHED)
        try:
            await self._run.aanswer(Answer(text, files, edited=edited), precondition)
        finally:
            if len(self._run.snapshot().messages) > len(snapshot.messages):
                self.uploads.remove_uploads(self._sending_keys)
            self._sending_keys = []

    async def submit_form(self, values: dict[str, Any], precondition: Callable[[], None] | None = None) -> None:
        """If the form has closed, the run rejects the values, after its watch has received them."""
        await self.uploads.wait_until_restored()
        if self._is_open(None) and (request := self._run.request) and request.fields:
            declared_values = {name: value for name, value in values.items() if name in request.fields}
            self._save_values(self._saved._replace(values=self._saved.values | declared_values))
            values = {name: self._get_field_value(name, spec) for name, spec in request.fields.items()}
        await self._run.aanswer(Answer(values=values), precondition)

    def _get_field_value(self, name: str, spec: FormField) -> Any:
        value, files = self._saved.values.get(name), self.uploads.get_files(name)
        if spec.type == "submissions" and files and len(contents := self.uploads.get_contents(name)) == len(files):
            return Submissions(contents, self.rosters.get_decisions(name))
        return files if spec.takes_files else value

    def build_view(self, snapshot: RunSnapshot) -> InputView:
        self._sync_with_run(snapshot)
        definition = snapshot.version.definition
        language, request = definition.language, snapshot.request
        content_types: list[ContentType] = ["document", "table"] if definition.allow_user_files else []
        content_types += ["image"] if definition.allow_user_images else []
        return InputView(
            self._build_request_view(request, language) if request else None,
            [file for file in self.uploads.build_views(ATTACHED, language) if file.key not in self._sending_keys],
            [suffix for content_type in content_types for suffix in get_suffixes(content_type)],
            list(get_suffixes()) if request and request.fields else [],
            self.uploads.has_library,
        )

    def _build_request_view(self, request: InputRequest, language: str) -> RequestView:
        return RequestView(
            self._saved.question_id or "",
            request.takes_text,
            [ButtonView(*button) for button in request.buttons],
            request.allows_multiple,
            list(request.suggestions),
            [self._build_field_view(name, spec, language) for name, spec in request.fields.items()],
            self._build_review_view(request.editable, language) if request.editable else None,
        )

    def _build_field_view(self, name: str, spec: FormField, language: str) -> FieldView:
        value = self._saved.values.get(name)
        view = FieldView(name, spec.label or name, spec.description, spec.required, "value", None, None, "", [])
        if spec.type in ("file", "files", "submissions"):
            view.input_type, view.files = spec.type, self.uploads.build_views(name, language)
        else:
            view.shape, view.value = build_shape(value_type := spec.get_value_type(), []), value
            if value is not None and str(value).strip():
                view.error = dict(iter_value_errors(value_type, value, language)).get("", "")
        return view

    def _build_review_view(self, editable: EditableValue, language: str) -> ReviewView:
        if editable.has_custom_view:
            return ReviewView(editable.name, editable.role, None, None, {})
        key = self._edit_count, language
        if not (self._review_cache and self._review_cache[0] == key and self._review_cache[1] is editable):
            value, value_type = self.edited_value, editable.type
            errors = dict(iter_value_errors(value_type, remove_blank_fields(value_type, value), language))
            self._review_cache = (
                key,
                editable,
                ReviewView(
                    editable.name, editable.role, build_shape(value_type, [editable.stored_value]), value, errors
                ),
            )
        return self._review_cache[2]
