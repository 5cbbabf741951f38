"""The views and actions of the marks screen. The browser fetches a few learners at a time, at any class size."""

import asyncio
import base64
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from lessonflow.chat.protocol import View, action
from lessonflow.chat.session import ChatSession
from lessonflow.errors import RunError
from lessonflow.files.content import collect_blobs, get_image_digests
from lessonflow.grading import Marks
from lessonflow.grading.lms import LmsFormat
from lessonflow.grading.lms.mark_sheet import get_lms_format
from lessonflow.grading.marks import ExportType
from lessonflow.grading.reports import format_estimate, get_watch_notices
from lessonflow.grading.review.queue import CriterionReview, Limitation, Reason, ReviewQueue
from lessonflow.grading.rubric import sum_points
from lessonflow.grading.sheet import (
    FLAGGED,
    Basis,
    Doubt,
    Sheet,
    WatchStatus,
    count_missing_feedback,
    get_basis,
    get_names_by_watch_status,
    get_visible_feedback,
    get_watch_status,
    is_doubtful,
)
from lessonflow.grading.work import split_graded_work
from lessonflow.languages import Phrase
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import NUMBER

_SIMILAR_ANSWER_COUNT = 3
_MAX_MOVED_MARKS = 12


class LevelView(View):
    level: str
    points: float
    description: str


class CriterionView(View):
    question: str
    criterion: str
    points: float
    levels: list[LevelView]


class CriterionProgressView(View):
    checked_count: int
    mark_count: int
    is_complete: bool
    limitation: Limitation


class MarksView(View):
    revision: int
    """Incremented each time that the class is graded."""
    change_count: int
    """Incremented whenever the sheet changes, so that the browser fetches the learners that it displays again."""
    rubric: list[CriterionView]
    out_of: float
    open: bool
    watch_notices: list[str]
    """The flagged, the unread and the pending work, as a sentence each."""
    has_flags: bool
    progress: list[CriterionProgressView]
    estimate: str
    """A sentence with the number of checked marks, and the estimated number of wrong ones."""
    missing_feedback_count: int


class RowView(View):
    """A learner's entry in the list."""

    index: int
    name: str
    total: float | None
    grade: str
    problem: str
    doubts: list[int]
    """The indices of the criteria to review first."""
    watch: WatchStatus


class MarkView(View):
    level: str
    points: float | None
    evidence: str
    proposed: str
    second: str
    decided: bool
    doubt: Doubt
    basis: Basis


class FeedbackView(View):
    question: str
    feedback: str
    """Empty while the generated feedback does not fit the marks."""


class LearnerMarksView(View):
    row: RowView
    marks: list[MarkView]
    questions: list[FeedbackView]


class AnswerView(View):
    text: str
    images: list[str]


class WorkView(View):
    whole: AnswerView
    answers: list[AnswerView | None]
    """In the order of the questions. None where the answer could not be located in the whole work."""
    originals: list[tuple[str, str]]
    """The name and digest of each."""


class ReviewItemView(View):
    index: int
    criterion: int
    reason: Reason
    equal_count: int
    """The number of other learners with an equal answer."""
    similar: list[int]
    learners: list[tuple[LearnerMarksView, WorkView]]
    """Those at `index` and in `similar`."""
    change_count: int
    """That of the `MarksView` for which `learners` is current."""


class MoveView(View):
    name: str
    answer: str
    before: str
    after: str


class DecisionView(View):
    learner: LearnerMarksView
    moves: list[MoveView]
    """The first of the other learners' marks that the decision changed."""
    move_count: int


class TotalView(View):
    points: float


class RubricTotal:
    """The total of a rubric, while it is being edited."""

    name = "rubric"

    def __init__(self, session: ChatSession) -> None:
        self._session = session

    def view(self) -> TotalView | None:
        request = self._session.run.request
        if not (request and request.editable and request.editable.role == "rubric"):
            return None
        rows, points = self._session.draft.edited_value, []
        for row in rows if isinstance(rows, list) else ():
            with suppress(ValueError, TypeError, KeyError):  # The table highlights a cell that is not a number.
                points.append(convert_to_type(NUMBER, row["points"]))
        return TotalView(sum_points(points))


def _build_row_view(sheet: Sheet, index: int) -> RowView:
    learner = sheet["pupils"][index]
    doubts = [criterion_index for criterion_index, mark in enumerate(learner["marks"]) if is_doubtful(learner, mark)]
    return RowView(
        index,
        learner["name"],
        learner["total"],
        learner["grade"],
        learner["problem"],
        doubts,
        get_watch_status(sheet, index),
    )


def _build_progress_view(review: CriterionReview) -> CriterionProgressView:
    return CriterionProgressView(review.checked_count, review.mark_count, not review.next_item, review.limitation)


class MarkReview:
    name = "marks"

    def __init__(self, session: ChatSession) -> None:
        self._session = session
        self._view = MarksView(0, 0, [], 0, False, [], False, [], "", 0)
        self._sheet: Sheet | None = None
        self._queue: ReviewQueue
        self._submissions: list[dict[str, Any] | None] | None = None

    @property
    def _marks(self) -> Marks:
        return Marks(self._session.run)

    def view(self) -> MarksView | None:
        if not (marks := self._marks):
            return None
        sheet, view, language = marks.sheet, self._view, self._session.language
        if not self._sheet or sheet["rubric"] is not self._sheet["rubric"]:
            rubric = msgspec.convert(sheet["rubric"], list[CriterionView])
            view = replace(view, revision=view.revision + 1, rubric=rubric, out_of=sheet["out_of"])
            self._submissions = None
        if sheet is not self._sheet:
            self._sheet, self._queue = sheet, ReviewQueue(sheet, self._queue if self._sheet else None)
            view = replace(
                view,
                change_count=view.change_count + 1,
                watch_notices=get_watch_notices(sheet, language),
                has_flags=bool(get_names_by_watch_status(sheet, *FLAGGED)),
                progress=list(map(_build_progress_view, self._queue.criteria)),
                estimate=format_estimate(self._queue, language),
                missing_feedback_count=count_missing_feedback(sheet),
            )
        self._view = view if view.open == marks.is_open else replace(view, open=marks.is_open)
        return self._view

    def _require_revision(self, revision: int) -> None:
        """Reject a stale `revision`, whose indices may refer to other learners or criteria."""
        if not (view := self.view()) or view.revision != revision:
            raise RunError(Phrase("run.movedOn"))

    def _build_learner_view(self, index: int) -> LearnerMarksView:
        sheet = self._marks.sheet
        learner = sheet["pupils"][index]
        marks = [msgspec.convert({**mark, "basis": get_basis(mark)}, MarkView) for mark in learner["marks"]]
        questions = [FeedbackView(*pair) for pair in get_visible_feedback(sheet, learner).items()]
        return LearnerMarksView(_build_row_view(sheet, index), marks, questions)

    def _build_work_view(self, index: int) -> WorkView:
        self._submissions = self._submissions or self._marks.get_submissions()
        work = self._submissions[index] or {"text": ""}
        answers = [
            None if answer.is_whole else AnswerView(answer.text, list(answer.pictures))
            for answer in split_graded_work(self._marks.sheet, work).values()
        ]
        originals = [(file["name"], file["digest"]) for file in work.get("originals", ())]
        return WorkView(AnswerView(work["text"], get_image_digests(work)), answers, originals)

    @action
    async def _list_marks(self, revision: int) -> list[RowView]:
        self._require_revision(revision)
        sheet = self._marks.sheet
        return [_build_row_view(sheet, index) for index in range(len(sheet["pupils"]))]

    @action
    async def _open_marks(self, revision: int, indices: list[int]) -> list[tuple[LearnerMarksView, WorkView]]:
        self._require_revision(revision)
        return [(self._build_learner_view(index), self._build_work_view(index)) for index in indices]

    @action
    async def _get_marks(self, revision: int, indices: list[int]) -> list[LearnerMarksView]:
        self._require_revision(revision)
        return list(map(self._build_learner_view, indices))

    @action
    async def _get_next_review(self, revision: int, criterion: int) -> ReviewItemView | None:
        """Return the next mark to check, from the criterion at index `criterion` on."""
        self._require_revision(revision)
        if not (item := self._queue.get_next_item(criterion)):
            return None
        index, review = item.learner_index, self._queue.criteria[item.criterion_index]
        similar = review.find_similar_answers(index, _SIMILAR_ANSWER_COUNT)
        learners = await self._open_marks(revision, [index, *similar])
        return ReviewItemView(*item, len(review.find_equal_answers(index)), similar, learners, self._view.change_count)

    @action
    async def _set_level(self, revision: int, index: int, criterion: int, level: str | None) -> DecisionView:
        """A `level` of None withdraws the teacher's decision."""
        self._require_revision(revision)
        before = self._queue.criteria[criterion]
        await self._marks.aset_level(index, criterion, level)
        moves = [
            MoveView(learner["name"], text, old["level"], learner["marks"][criterion]["level"])
            for other, (learner, old, text) in enumerate(
                zip(self._marks.sheet["pupils"], before.marks, before.texts, strict=True)
            )
            if other != index and old["level"] != learner["marks"][criterion]["level"]
        ]
        return DecisionView(self._build_learner_view(index), moves[:_MAX_MOVED_MARKS], len(moves))

    @action
    async def _set_level_and_advance(
        self, revision: int, index: int, criterion: int, level: str
    ) -> tuple[DecisionView, ReviewItemView | None]:
        """One call for both, which saves a round trip to the kernel."""
        decision = await self._set_level(revision, index, criterion, level)
        return decision, await self._get_next_review(revision, criterion)

    @action
    async def _set_feedback(self, revision: int, index: int, question: int, text: str) -> LearnerMarksView:
        self._require_revision(revision)
        await self._marks.aedit(["pupils", index, "questions", question, "feedback"], text)
        return self._build_learner_view(index)

    @action
    async def _get_submission_file(self, digest: str) -> str:
        """Return the image or original file with `digest`, as a data URL."""
        blobs = collect_blobs(file for files in self._session.run.snapshot().files.values() for file in files)
        if digest not in blobs:
            raise RunError(Phrase("run.movedOn"))
        return blobs[digest].text

    @action
    async def _save_corrections(self) -> int:
        from lessonflow.research.cases.saved_cases import keep_corrections

        return await asyncio.to_thread(keep_corrections, self._session.run)

    @action
    async def _get_lms_source(self) -> tuple[LmsFormat | None, bool]:
        """Return the LMS from which the work was downloaded, and whether its worksheet was handed in."""
        marks = self._marks
        return await asyncio.to_thread(lambda: (get_lms_format(marks.get_submissions()), bool(marks.find_worksheet())))

    @action
    async def _export_marks_to_lms(self, lms_format: LmsFormat, worksheet: bytes) -> tuple[dict[str, str], list[str]]:
        export = await asyncio.to_thread(self._marks.export_to_lms, lms_format, bytes(worksheet) or None)
        return export.encode_download(f"grades-{lms_format}.csv", self._session.language)

    @action
    async def _export_marks(self, export_type: ExportType, suffix: str) -> str:
        return base64.b64encode(await asyncio.to_thread(self._marks.export_bytes, export_type, suffix)).decode()
