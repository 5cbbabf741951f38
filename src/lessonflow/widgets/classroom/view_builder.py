"""Build the views of the teacher's widget from a `ClassManager`."""

from functools import lru_cache

from lessonflow.chat.transcript import build_transcript_view, format_loop_label
from lessonflow.chat.views import DocumentView
from lessonflow.engine import ATTACHED, Flag, StoredRun, StoredRuns, get_excerpt, has_score, read_run
from lessonflow.languages import format_phrase, translate
from lessonflow.serving.attempts import Grade
from lessonflow.serving.records.classes import Assignment
from lessonflow.serving.teacher.class_manager import ClassManager, LearnerRow
from lessonflow.serving.teacher.hand_ins import (
    find_hand_in_run,
    list_hand_in_fields,
    list_uploaded_files,
    select_ungraded_rows,
)
from lessonflow.serving.teacher.tables import summarize_questions
from lessonflow.widgets.classroom.views import (
    ChatChoice,
    ClassChoice,
    ClassroomView,
    ClassView,
    FlagView,
    GradebookRowView,
    GradeView,
    HandInView,
    LearnerDetailView,
    LearnerRowView,
    MapView,
    QuestionView,
    Tab,
)
from lessonflow.widgets.editor.forms import get_forms
from lessonflow.widgets.editor.workflow_view import build_node_views
from lessonflow.workflow.display_names import get_node_display_name
from lessonflow.workflow.version import Version

MAX_MESSAGES = 500
"""The limit for one displayed chat. The export contains all messages."""
_EXCERPT_LENGTH = 600
_parse_version = lru_cache(maxsize=16)(Version)


@lru_cache(maxsize=256)
def _get_flag_excerpt(text: str) -> str:
    """Cached, because the view is built every second and a flag can hold a whole essay."""
    return get_excerpt(text, _EXCERPT_LENGTH)


def _create_flag_view(learner: str, flag: Flag) -> FlagView:
    excerpt, is_truncated = _get_flag_excerpt(flag.message), len(flag.message) > _EXCERPT_LENGTH
    return FlagView(learner, flag.run, flag.message_id, flag.name, excerpt, is_truncated, flag.is_urgent, flag.time)


def _create_grade_view(grade: Grade | None, attempt_count: int) -> GradeView | None:
    return grade and GradeView(grade.points, grade.max_points, grade.is_finished, attempt_count)


class ViewBuilder:
    """Builds the response to one poll."""

    def __init__(self, manager: ClassManager, assignment: Assignment, language: str) -> None:
        self._manager, self._assignment, self._language = manager, assignment, language
        self._rows = manager.list_rows(assignment)
        variants = manager.records.list_variants(assignment.id)
        self._versions = {variant.name: _parse_version(variant.bundle) for variant in variants}

    def build_response(self, learner: str, run_id: str, cached_stamps: list[str], tab: Tab) -> ClassroomView:
        row = next((row for row in self._rows if row.member.learner == learner), None)
        runs = self._list_learner_runs(row) if row else []
        stamps = [
            str(hash((self._language, *(version.digest for version in self._versions.values())))),
            str(hash(row and (row.member, row.assignment, run_id, *runs, *row.class_flags, len(row.unseen_flags)))),
        ]
        response = ClassroomView(self._build_class_view(), cache_keys=stamps)
        if stamps[0] not in cached_stamps:
            versions = self._versions.items()
            response.maps = [MapView(name, build_node_views(version, self._language)) for name, version in versions]
            response.forms = get_forms(self._language)
        if stamps[1] not in cached_stamps:
            response.learner = self._build_learner_view(row, run_id) if row else None
        if tab == "gradebook":
            response.gradebook = self._build_gradebook()
        if tab == "questions":
            response.questions = [QuestionView(*summary) for summary in summarize_questions(self._rows)]
        return response

    def _build_class_view(self) -> ClassView:
        records, assignment = self._manager.records, self._assignment
        record, flag_counts = records.get_class(assignment.class_id), records.count_urgent_flags()
        names = sorted(records.list_class_names().items(), key=lambda pair: pair[1].casefold())
        return ClassView(
            id=record.id,
            name=record.name,
            paused=record.is_paused,
            spent=record.spent,
            max_cost=record.max_cost,
            is_over_budget=record.is_over_budget,
            classes=[ClassChoice(class_id, name, flag_counts.get(class_id, 0)) for class_id, name in names],
            assignments=[(other.id, other.name) for other in records.list_assignments(record.id)],
            assignment_id=assignment.id,
            is_closed=assignment.is_closed,
            hand_ins=list(map(self._build_hand_in_view, list_hand_in_fields(self._rows))),
            rows=list(map(self._build_row_view, self._rows)),
        )

    def _build_hand_in_view(self, field: str) -> HandInView:
        label = format_phrase(self._language, "class.attachments") if field == ATTACHED else field
        count = sum(find_hand_in_run(row, field) is not None for row in self._rows)
        return HandInView(field, label, count, len(select_ungraded_rows(self._rows, field)))

    def _build_row_view(self, row: LearnerRow) -> LearnerRowView:
        definition, node = (self._versions.get(row.variant) or next(iter(self._versions.values()))).linked, row.node
        loops = row.current_run[1].loops if row.current_run else []
        return LearnerRowView(
            learner=row.member.learner,
            name=row.member.display_name,
            variant=row.variant,
            node=node.partition("/")[0],
            step=translate(get_node_display_name(definition, node), self._language)
            if node in definition.nodes
            else node,
            loop=format_loop_label(loops[0], self._language) if loops else "",
            status=row.status,
            grade=_create_grade_view(row.grade, row.attempt_count),
            last_active=row.last_active,
            cost=row.cost,
            flags=[_create_flag_view(row.member.learner, flag) for flag in row.unseen_flags],
        )

    def _build_gradebook(self) -> list[GradebookRowView]:
        columns = self._manager.list_class_rows(self._assignment.class_id).values()
        gradebook = [
            GradebookRowView(
                rows[0].member.learner,
                rows[0].member.display_name,
                [(row.status, _create_grade_view(row.grade, row.attempt_count)) for row in rows],
            )
            for rows in zip(*(sorted(rows, key=lambda row: row.member.learner) for rows in columns), strict=True)
        ]
        return sorted(gradebook, key=lambda row: (not row.name, row.name.casefold()))

    def _list_learner_runs(self, row: LearnerRow) -> list[StoredRun]:
        """Return the runs of the selected assignment, and the flagged runs of the class's others."""
        own_runs, flagged_ids = [run for run, _ in row.runs], {flag.run for flag in row.class_flags}
        other_ids = sorted(flagged_ids - {run.id for run in own_runs})
        return own_runs + [run for run_id in other_ids for run in StoredRuns(self._manager.store, run_id=run_id)]

    def _build_chat_choice(self, run: StoredRun) -> ChatChoice:
        summary = self._manager.summaries.get_summary(run)
        points = (summary.score.points, summary.score.max_points) if summary and has_score(summary) else None
        assignment = "" if run.assignment_id == self._assignment.id else run.assignment or ""
        return ChatChoice(run.id, run.started, run.hidden, assignment, run.attempt, points)

    def _build_learner_view(self, row: LearnerRow, run_id: str) -> LearnerDetailView:
        member, chats = row.member, list(map(self._build_chat_choice, self._list_learner_runs(row)))
        view = LearnerDetailView(member.learner, member.code, member.consent, chats, "", "", None, [], [], [])
        if chats:
            default_id = row.current_run[0].id if row.current_run else chats[0].id
            snapshot = read_run(self._manager.store, run_id if run_id in [chat.id for chat in chats] else default_id)
            view.run, view.error = snapshot.id, "" if snapshot.stopped else snapshot.error or ""
            flags = [f for f in row.class_flags if f.run == snapshot.id and (f.seen or f in row.unseen_flags)]
            view.transcript = build_transcript_view(snapshot, MAX_MESSAGES, flags, for_author=True)
            message_ids = {message.id for message in snapshot.messages}
            detached_flags = (flag for flag in flags if flag.message_id not in message_ids)
            view.detached_flags = [_create_flag_view(member.learner, flag) for flag in detached_flags]
            view.documents = [DocumentView(*document) for document in snapshot.documents.items()]
            view.files = [file.name for file in list_uploaded_files(snapshot)]
        return view
