"""The views that a chat sends to the browser. `src/frontend/chat/views.gen.ts` is generated from this module."""

from datetime import datetime
from typing import Any, Literal

from lessonflow.chat.protocol import View
from lessonflow.engine import Progress

Activity = Literal["waiting", "running", "finished", "failed", "stopped", "paused", "rehearsal"]


class StatusView(View):
    run: str
    name: str
    description: str
    language: str
    activity: Activity
    step: str
    error: str
    partial_reply: str
    """What had been streamed when the step was stopped."""
    can_skip: bool
    """Whether a subagent's failed items can be skipped."""
    has_documents: bool
    progress: list[tuple[str, Progress]]
    loops: list[str]
    """As in "Goal 2 of 4", the outermost first."""


class ToolCallView(View):
    name: str
    about: str
    arguments: str
    result: str
    status: Progress


class TableView(View):
    step: int
    columns: list[str]
    rows: list[list[str]]
    count: int


class MessageView(View):
    id: str
    role: Literal["user", "assistant"]
    text: str
    collapsed_title: str
    """The title of a collapsed message, or "" if it is not collapsed."""
    files: list[str]
    flags: list[str]
    """The names of the watches that it triggered. Always empty for a learner."""
    images: list[str] = []
    """The targets of the Markdown images that may be displayed."""
    notes: list[str] = []
    calls: list[ToolCallView] = []
    table: TableView | None = None
    value: Any = None
    """The value that was reviewed."""


class TranscriptView(View):
    hidden: int
    """The number of earlier messages that are omitted."""
    messages: list[MessageView]


class ItemsView(View):
    shown: list[tuple[str, Progress]]
    finished: int
    count: int


class LiveView(View):
    """The step that is running."""

    text: str
    notice: str
    fraction: float | None
    calls: list[ToolCallView]
    items: ItemsView | None


class UploadView(View):
    key: str
    name: str
    status: Literal["sending", "processing", "ready", "failed"]
    detail: str


class Shape(View):
    """A value's type, from which the browser selects an input, a list or a table."""

    kind: Literal["string", "number", "boolean", "list", "record", "any"]
    values: list[str]
    minimum: float | None
    maximum: float | None
    item: Shape | None
    fields: list[tuple[str, Shape]]


class FieldView(View):
    name: str
    label: str
    description: str
    required: bool
    input_type: Literal["value", "file", "files", "submissions"]
    shape: Shape | None
    """None for a file field."""
    value: Any
    error: str
    files: list[UploadView]


class ReviewView(View):
    name: str
    role: str
    """The field's role, which selects a custom view. A value that has one is not sent here."""
    shape: Shape | None
    value: Any
    """The value with the draft's edits applied."""
    errors: dict[str, str]
    """Validation errors by key path, such as "0/points"."""


class ButtonView(View):
    label: str
    is_affirmative: bool | None


class RequestView(View):
    """The run's `InputRequest`, with the draft's values."""

    question: str
    """The id of the message that requests the input."""
    takes_text: bool
    buttons: list[ButtonView]
    allows_multiple: bool
    suggestions: list[str]
    fields: list[FieldView]
    review: ReviewView | None


class InputView(View):
    request: RequestView | None
    attached: list[UploadView]
    attachable: list[str]
    accept: list[str]
    library: bool


class EarlierChat(View):
    id: str
    text: str
    activity: Activity
    time: datetime


class DocumentView(View):
    title: str
    text: str
    editable: bool = False


class LibraryFileView(View):
    id: str
    name: str
    size: int


class ToolView(View):
    name: str
    parameters: Any


class CueView(View):
    """In a rehearsal, the model call that waits for the author's reply."""

    id: str
    title: str
    request: list[tuple[str, str]]
    prompt: str
    input: str
    schema: Any
    default_reply: Any
    """The default reply, for a call that nearly always has the same one."""
    tools: list[ToolView]


class RecordingView(View):
    label: str
    more: bool


class AuthorView(View):
    """Never sent to a learner."""

    model: str
    small: bool
    blocking_error: str | None
    """The reason why the model is unavailable."""
    recording: RecordingView | None
    untrusted: list[Any]
    """The MCP servers that wait for approval."""
    problems: list[str]
    ignored_settings: list[str]
    needs_model: bool
    has_variables: bool


class StartValuesView(View):
    shape: Shape
    values: dict[str, Any]
