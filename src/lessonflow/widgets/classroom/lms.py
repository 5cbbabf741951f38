"""The part of the teacher's view that concerns an LMS: the state of score deliveries, and the export of scores."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from lessonflow.chat.protocol import View, action
from lessonflow.grading.lms import LearnerGrade, LmsExport, LmsFormat, export_grades
from lessonflow.serving.lti.deliveries import DeliveryQueue, DeliveryState, DeliveryStatus
from lessonflow.serving.records.classes import Assignment
from lessonflow.serving.teacher.class_manager import ClassManager, LearnerRow


class PendingScoreView(View):
    learner: str
    name: str
    points: float
    max_points: float


class DeliveryErrorView(View):
    names: list[str]
    cause: str
    status: DeliveryStatus


class DeliveriesView(View):
    assignment_id: str
    assignment_name: str
    has_line_item: bool
    sent_count: int
    queued_count: int
    pending: list[PendingScoreView]
    """The finished attempts that a model judged."""
    unfinished: list[PendingScoreView]
    errors: list[DeliveryErrorView]


def _create_grade(row: LearnerRow) -> LearnerGrade:
    name = row.member.display_name or row.member.learner
    if (grade := row.grade) is None or not grade.is_finished:
        return LearnerGrade(name, None, 0)
    return LearnerGrade(name, grade.points, grade.max_points, id=row.member.participant)


def _build_deliveries_view(assignment: Assignment, has_line_item: bool, states: list[DeliveryState]) -> DeliveriesView:
    names_by_error = defaultdict(list)
    for state in states:
        if state.status in ("retrying", "refused"):
            names_by_error[state.error, state.status].append(state.name)
    statuses = [state.status for state in states if not state.is_pending]
    return DeliveriesView(
        assignment.id,
        assignment.name,
        has_line_item,
        statuses.count("sent"),
        statuses.count("queued") + statuses.count("retrying"),
        [PendingScoreView(*state[:4]) for state in states if state.is_pending and state.is_finished],
        [PendingScoreView(*state[:4]) for state in states if state.is_pending and not state.is_finished],
        [DeliveryErrorView(names, *error) for error, names in names_by_error.items()],
    )


class LmsActions:
    def __init__(self, manager: ClassManager, get_language: Callable[[], str]) -> None:
        self._manager, self._queue, self._get_language = manager, DeliveryQueue(manager.store), get_language

    def export_scores(self, lms_format: str, title: str | None, worksheet: bytes | None) -> LmsExport:
        assignment = self._manager.require_assignment()
        grades = list(map(_create_grade, self._manager.list_rows(assignment)))
        return export_grades(grades, lms_format, title or assignment.name, worksheet)

    def _list_deliveries(self) -> list[DeliveriesView]:
        """Return the selected assignment's, and those of the class's others that need the teacher."""
        selected, views = self._manager.require_assignment(), []
        for assignment in self._manager.records.list_assignments(selected.class_id):
            has_line_item = self._queue.has_line_item(assignment.id)
            if has_line_item is not None and (states := self._queue.list_states(assignment.id)):
                view = _build_deliveries_view(assignment, has_line_item, states)
                if assignment.id == selected.id or (has_line_item and (view.pending or view.errors)):
                    views.append(view)
        return views

    @action
    async def _poll_deliveries(self) -> list[DeliveriesView]:
        return await asyncio.to_thread(self._list_deliveries)

    @action
    async def _release_scores(self, assignment_id: str, scores: list[tuple[str, float, float]]) -> None:
        await asyncio.to_thread(self._queue.release_scores, assignment_id, scores)

    @action
    async def _retry_deliveries(self, assignment_id: str, status: DeliveryStatus, cause: str) -> None:
        await asyncio.to_thread(self._queue.retry_deliveries, assignment_id, status, cause)

    @action
    async def _export_scores_to_lms(self, lms_format: LmsFormat, worksheet: bytes) -> tuple[dict[str, str], list[str]]:
        export = await asyncio.to_thread(self.export_scores, lms_format, None, bytes(worksheet) or None)
        return export.encode_download(f"{self._manager.require_assignment().name}.csv", self._get_language())
