"""The views of the teacher's widget. `src/frontend/classroom/views.gen.ts` is generated from this module."""

from datetime import datetime
from typing import Literal

from msgspec import UNSET, UnsetType, field

from lessonflow.chat.protocol import View
from lessonflow.chat.views import DocumentView, TranscriptView
from lessonflow.serving.teacher.class_manager import LearnerStatus
from lessonflow.widgets.editor.views import FormsView, NodeView

Tab = Literal["learners", "gradebook", "questions"]


class FlagView(View):
    learner: str
    run: str
    message_id: str
    name: str
    message: str
    """An excerpt, if `is_truncated`."""
    is_truncated: bool
    is_urgent: bool
    time: datetime


class GradeView(View):
    """The points of the first scored attempt, plus any returned marks."""

    points: float
    max_points: float
    is_finished: bool
    attempt_count: int


class LearnerRowView(View):
    learner: str
    name: str
    variant: str
    node: str
    step: str
    loop: str
    status: LearnerStatus
    grade: GradeView | None
    last_active: datetime | None
    cost: float | None
    flags: list[FlagView]
    """The flags that have not been marked as seen, in any of the class's assignments."""


class ClassChoice(View):
    id: str
    name: str
    flag_count: int


class HandInView(View):
    field: str
    label: str
    count: int
    ungraded_count: int


class ClassView(View):
    id: str
    name: str
    paused: bool
    spent: float
    max_cost: float | None
    is_over_budget: bool
    classes: list[ClassChoice]
    assignments: list[tuple[str, str]]
    """The id and name of each of this class's."""
    assignment_id: str
    is_closed: bool
    hand_ins: list[HandInView]
    rows: list[LearnerRowView]


class GradebookRowView(View):
    learner: str
    name: str
    cells: list[tuple[LearnerStatus, GradeView | None]]
    """In the order of `ClassView.assignments`."""


class QuestionView(View):
    """A `QuestionSummary`."""

    variant: str
    node: str
    question: str
    response_count: int
    correct_count: int
    first_try_count: int | None
    mean_points: float
    max_points: float
    wrong_answers: list[tuple[str, int]]


class MapView(View):
    variant: str
    nodes: list[NodeView]


class ChatChoice(View):
    id: str
    started: datetime
    hidden: bool
    assignment: str
    """Its assignment's name, unless that is the selected one."""
    attempt: int | None
    points: tuple[float, float] | None


class LearnerDetailView(View):
    learner: str
    code: str
    consent: bool | None
    chats: list[ChatChoice]
    run: str
    error: str
    transcript: TranscriptView | None
    documents: list[DocumentView]
    files: list[str]
    detached_flags: list[FlagView]
    """This chat's flags on texts that are not in the transcript, such as rejected or rewound messages."""


class ClassroomView(View):
    """The response to one poll. An unset field is omitted, and the browser keeps its previous value."""

    class_view: ClassView | None = field(name="class")
    """None if no class has been served. All other fields are then unset."""
    maps: list[MapView] | UnsetType = UNSET
    forms: FormsView | UnsetType = UNSET
    learner: LearnerDetailView | UnsetType | None = UNSET
    gradebook: list[GradebookRowView] | UnsetType = UNSET
    questions: list[QuestionView] | UnsetType = UNSET
    can_return_marks: bool = False
    cache_keys: list[str] | UnsetType = UNSET
    """Cache keys of `maps` and `forms`, and of `learner`. The browser sends them with its next poll."""


class FileView(View):
    name: str
    text: str
    images: list[str]
    has_original: bool
