"""A learner's chat session: only their own runs, and no workflow internals."""

import asyncio
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any, Protocol

from msgspec.structs import replace

from lessonflow._util import background
from lessonflow._util.logging import get_logger, log_exception
from lessonflow.chat.draft import Draft
from lessonflow.chat.protocol import action
from lessonflow.chat.session import ChatSession, SessionViews
from lessonflow.chat.uploads import Uploads
from lessonflow.engine import (
    Message,
    Run,
    RunSnapshot,
    Store,
    StoredRun,
    StoredRuns,
    Workflow,
    adelete_run,
    has_score,
    read_run,
    resume,
)
from lessonflow.errors import FileError, ModelError, RunError, StoreError
from lessonflow.languages import Phrase, format_phrase, get_phrase, translate
from lessonflow.models import Model
from lessonflow.serving.attempts import list_class_runs, load_persisted_values, record_grade
from lessonflow.serving.limits import RateLimit
from lessonflow.serving.records.classes import ClassRecord
from lessonflow.serving.records.drafts import PersistentDraftStore
from lessonflow.serving.records.learners import LearnerRecords
from lessonflow.serving.records.marks import ReturnedMarks, list_returned_marks
from lessonflow.serving.views import AssignmentLink, CriterionResultView, LearnerView, QuestionResultView, ResultView

MAX_UPLOAD_BYTES = 200_000_000
logger = get_logger(__name__)


class LearnerViews(SessionViews):
    _learner: LearnerView


class AssignmentContext(Protocol):
    """The state that all sessions of a served assignment share."""

    id: str
    store: Store
    flows: dict[str, Workflow]
    allow_delete: bool
    turn_limits: Mapping[str, RateLimit]

    @property
    def class_record(self) -> ClassRecord: ...

    @property
    def title(self) -> str: ...

    @property
    def blocking_error(self) -> str: ...

    def create_metered_model(self, learner: str, variant: str, *, for_watch: bool = False) -> Model: ...


def _speaks_first(flow: Workflow) -> bool:
    return not all(flow.nodes[name].is_waiting_node() for name in flow.version.definition.start_nodes)


def _build_result_view(marks: ReturnedMarks) -> ResultView:
    result = marks.result
    questions = [
        QuestionResultView(
            *(question["question"], question["points"], question["max_points"], question["feedback"]),
            [
                CriterionResultView(mark["criterion"], mark["level"], mark["points"], mark["max_points"])
                for mark in question["criteria"]
            ],
        )
        for question in result["questions"]
    ]
    return ResultView(result["total"] or 0, result["out_of"], result["grade"], questions)


def _is_file_submission(message: Message, snapshot: RunSnapshot) -> bool:
    node = snapshot.version.linked.nodes.get(message.node)
    fields = node.get_declared_fields() if node and message.role == "user" else {}
    return bool(message.files) or any(snapshot.files.get(name) for name, spec in fields.items() if spec.takes_files)


class LearnerSession(ChatSession):
    """One instance per learner and assignment, shared by all their tabs and devices."""

    for_author = False

    def __init__(self, context: AssignmentContext, learner: str, run_id: str) -> None:
        """Resume `run_id`, which the page displayed before it reconnected, or the latest run if it is empty."""
        self._context, self.learner, self.store = context, learner, context.store
        self._learners, self.class_id = LearnerRecords(self.store), context.class_record.id
        member = self._learners.get_member(self.class_id, learner)
        assert member
        self._member = member
        self._drawn_variant = self._learners.get_drawn_variant(context.id, learner) if len(context.flows) > 1 else ""
        """None in an experiment, until the learner's first answer."""
        self._logged_failure: object = None
        self._recorded_score: object = None
        run = None
        stored_run = next((stored for stored in self._list_accessible_runs() if run_id in ("", stored.id)), None)
        if stored_run and not self._has_outdated_start_values(stored_run):
            with suppress(StoreError):  # Another process has locked the run. It stays listed as an earlier chat.
                run = self._resume_run(stored_run.id)
        super().__init__(run or self._create_run(), context.store)

    def is_member(self) -> bool:
        member = self._learners.get_member(self.class_id, self.learner)
        return bool(member and not member.is_removed)

    @property
    def _variant(self) -> str:
        """Until a variant is drawn, the first one stands in, for the watch and the help text."""
        flows = self._context.flows
        return self._drawn_variant if self._drawn_variant in flows else next(iter(flows))

    @property
    def _published_flow(self) -> Workflow:
        return self._context.flows[self._variant]

    def _has_outdated_start_values(self, run: StoredRun) -> bool:
        """Whether `run` has no answer yet, and the learner's persisted values have changed since it began."""
        if run.attempt or run.first_message or not self._published_flow.version.definition.persist:
            return False
        values = load_persisted_values(self.store, self.class_id, self.learner, self._published_flow)
        return values != self.store.read_start_values(run.id)

    def attach_run(self, run: Run) -> None:
        run.watch.model = self._context.create_metered_model(self.learner, self._variant, for_watch=True)
        super().attach_run(run)
        if self._context.class_record.is_external:
            run.changed.connect(self._record_grade)
        self._continue_run()

    def refresh(self) -> None:
        """Apply the teacher's changes: a published version, returned marks, or the end of a pause."""
        if self.run.flow is not self._published_flow:
            self._resume_run(self.run.id)
        self._cache.invalidate("results")
        self._continue_run()

    def _continue_run(self) -> None:
        """Run what needs no learner input: the greeting, or a step that a restart interrupted."""
        if self._drawn_variant is not None and not self._get_blocking_error():
            self.begin_run()
            snapshot = self.run.snapshot()
            if snapshot.status == "failed" and snapshot.failure is None and not snapshot.stopped:
                self._run_in_background(self.run.aretry())
        self.changed.fire()

    def _record_grade(self) -> None:
        if self.run.status != "running" and has_score(snapshot := self.run.snapshot()):
            score = snapshot.id, snapshot.score, snapshot.status
            if score != self._recorded_score:
                self._recorded_score = score
                write = self.store.run_write(lambda store: record_grade(store, self._context.id, self.learner))
                self._run_in_background(background.run_shielded(write))

    def _list_attempts(self) -> dict[str, int]:
        """Return the attempt's number by run id."""
        query = "SELECT id, attempt FROM runs WHERE assignment = ? AND learner = ? AND attempt NOT NULL"
        return dict(self.store.execute_sql(query, self._context.id, self.learner))

    def _has_runs_left(self, attempts: Mapping[str, int]) -> bool:
        max_runs = self._published_flow.version.definition.max_runs
        return max_runs is None or len(attempts) < max_runs

    def _require_runs_left(self) -> None:
        if not self._has_runs_left(self._list_attempts()):
            raise RunError(Phrase("learner.noRunsLeft"))

    def _get_blocking_error(self, attempts: Mapping[str, int] | None = None) -> str:
        attempts = self._list_attempts() if attempts is None else attempts
        can_answer = self.run.id in attempts or self._has_runs_left(attempts)
        return self._context.blocking_error or ("" if can_answer else Phrase("learner.noRunsLeft"))

    def _create_run(self) -> Run:
        flow, model = self._published_flow, self._context.create_metered_model(self.learner, self._variant)
        # The seed changes only with an attempt, so that a new chat cannot be used to draw easier questions.
        seed = zlib.crc32(f"{self._context.id} {self.learner} {len(self._list_attempts())}".encode())
        return flow.new_run(
            model,
            self.store,
            variables=load_persisted_values(self.store, self.class_id, self.learner, flow),
            seed=None if self._member.is_preview else seed,
            learner=self.learner,
            variant=self._drawn_variant or None,
            assignment=self._context.id,
        )

    def _resume_run(self, run_id: str) -> Run:
        model = self._context.create_metered_model(self.learner, self._variant)
        return resume(run_id, self.store, model, self._published_flow)

    def _list_accessible_runs(self) -> list[StoredRun]:
        runs = StoredRuns(self.store, self.learner, assignment=self._context.id)
        return [run for run in runs if not run.hidden and (run.variant or not self._drawn_variant)]

    def _create_draft(self, run: Run) -> Draft:
        # A run without messages is not stored and gets a new id after a restart, so its draft's run id is "".
        store = PersistentDraftStore(
            self.store, self._context.id, self.learner, lambda: run.id if run.snapshot().messages else ""
        )
        return Draft(run, Uploads(run, self.changed, store, has_library=False, max_bytes=MAX_UPLOAD_BYTES), store)

    def _acquire_turn(self) -> None:
        turn_limit = self._context.turn_limits[self.learner]
        if blocking_error := self._get_blocking_error() or (turn_limit.is_reached and Phrase("learner.tooFast")):
            raise RunError(blocking_error)
        turn_limit.record_event()

    def _check_turn(self, previous_message_id: str | None, *, is_form: bool) -> None:
        super()._check_turn(previous_message_id, is_form=is_form)
        if self._drawn_variant is None:  # The class was paused when the message arrived.
            raise RunError(Phrase("run.movedOn"))

    @action
    async def _start_lesson(self) -> None:
        """Draw the learner's variant, if they have none yet."""
        if self._drawn_variant is None and not self._get_blocking_error():
            variants = list(self._context.flows)
            self._drawn_variant = self._learners.draw_variant(self._context.id, self.learner, variants)
            await self._switch_run(self._create_run())
            await asyncio.sleep(0)  # Yield, so that a greeting starts before a message is checked.

    @action
    async def _send_message(self, text: str, previous_message_id: str | None, edited: Any = None) -> None:
        await self._start_lesson()
        await super()._send_message(text, previous_message_id, edited)

    @action
    async def _start_new_run(self) -> None:
        self._require_runs_left()
        await super()._start_new_run()

    def _is_editable(self, title: str) -> bool:
        """True only if a step reads the document. Others are reports, which the teacher must be able to trust."""
        name, definition = re.escape(title), self.flow.version.linked
        reference_pattern = re.compile(rf"""\bdocuments\s*(\.{name}\b|\[\s*["']{name}["']\s*\])""")
        sources = [
            *definition.iter_sources(),
            *(source for node in definition.nodes.values() for source in node.iter_sources()),
        ]
        return any(reference_pattern.search(source.text) for source in sources if source.path[:1] != ("record",))

    @action
    async def _rewind_run(self, message_id: str) -> None:
        """Restoring past a scored answer keeps the attempt as it is for the teacher, and continues as the next one."""
        if not self.flow.version.definition.allow_restore:
            raise RunError(Phrase("learner.noRestore"))
        self._acquire_turn()
        run, snapshot = self.run, self.run.snapshot()
        if any(message.id == message_id for message in snapshot.messages):
            later_messages = takewhile(lambda message: message.id != message_id, reversed(snapshot.messages))
            if not self._context.allow_delete and any(_is_file_submission(one, snapshot) for one in later_messages):
                raise RunError(Phrase("learner.handedIn"))
            await run.astop()
            if run.id in self._list_attempts() and self.store.has_scored_step_after(run.id, message_id):
                self._require_runs_left()
                self.store.archive_attempt(run.id)
        await run.arewind(message_id)

    async def _remove_run(self, run_id: str) -> None:
        """A scored, graded or counted attempt is the teacher's record, so it is only hidden."""
        is_record = (
            self._published_flow.version.definition.max_runs
            or has_score(read_run(self.store, run_id))
            or any(marks.run_id == run_id for marks in list_returned_marks(self.store, self._context.id, self.learner))
        )
        if self._context.allow_delete and not is_record:
            await adelete_run(run_id, self.store, keep_unseen_flags=True)
        else:
            self.store.hide_run(run_id)
        PersistentDraftStore(self.store, self._context.id, self.learner, lambda: run_id).erase()

    def build_views(self) -> LearnerViews:
        views, context, member = super().build_views(), self._context, self._member
        definition, is_external = self._published_flow.version.definition, context.class_record.is_external
        if self._drawn_variant is None:
            views["_status"] = replace(views["_status"], name=context.title, description="", step="", progress=[])
        attempts = self._cache.get_or_build("attempts", (views["_status"], views["_transcript"]), self._list_attempts)
        results, links = self._cache.get_or_build("results", None, lambda: (self._list_results(), self._list_links()))
        learner_view = LearnerView(
            name=member.display_name,
            code=member.code,
            can_rename=not (member.participant or is_external),
            is_external=is_external,
            is_preview=member.is_preview,
            blocking_error=translate(self._get_blocking_error(attempts), self.language),
            allows_delete=context.allow_delete,
            allows_restore=definition.allow_restore,
            can_start_run=self._has_runs_left(attempts),
            needs_start=self._drawn_variant is None and any(map(_speaks_first, context.flows.values())),
            attempt=attempts.get(self.run.id) or max(attempts.values(), default=0) + 1,
            max_runs=None if member.is_preview else definition.max_runs,
            results=results,
            assignments=links,
        )
        return {**views, "_learner": learner_view}

    def _list_results(self) -> list[ResultView]:
        returned_marks = list_returned_marks(self.store, self._context.id, self.learner)
        return list(map(_build_result_view, returned_marks))

    def _list_links(self) -> list[AssignmentLink]:
        """An experiment's name may list its variants, so it has the name of the learner's own workflow."""
        runs = (
            [] if self._context.class_record.is_external else list_class_runs(self.store, self.class_id, self.learner)
        )
        names = {str(run.assignment_id): run.workflow if run.variant else str(run.assignment) for run in runs}
        return [
            AssignmentLink(assignment_id, name, bool(list_returned_marks(self.store, assignment_id, self.learner)))
            for assignment_id, name in names.items()
            if assignment_id != self._context.id
        ]

    def _format_step_error(self, snapshot: RunSnapshot) -> str:
        if self._logged_failure != (failure := (snapshot.id, len(snapshot.steps), snapshot.error)):
            self._logged_failure = failure
            # An error's text can quote the learner, so it is logged at DEBUG level only.
            logger.warning("Run %s failed at node %r. The teacher's view shows the error.", snapshot.id, snapshot.node)
            logger.debug("Run %s: %r", snapshot.id, snapshot.error)
        return format_phrase(self.language, "learner.wentWrong")

    def format_error(self, error: Exception) -> str:
        """Return only errors that have a learner-facing phrase, because others can quote the workflow."""
        if isinstance(error, RunError | FileError | ModelError) and get_phrase(error):
            return translate(error, self.language)
        log_exception(logger, error, "An action failed in run %s", self.run.id)
        return format_phrase(self.language, "learner.wentWrong")

    @action
    async def _request_help(self) -> None:
        """No pause, limit or budget applies to this."""
        await self.run.watch.request_help()

    @action
    async def _set_name(self, name: str) -> None:
        if not (self._member.participant or self._context.class_record.is_external):
            self._learners.rename_learner(self.learner, name)
            self._member = self._member._replace(name=self._learners.get_name(self.learner))
