"""One class in a server: its budget, its flags, and the assignments that have been opened."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lessonflow._util.logging import get_logger
from lessonflow._util.signals import Signal
from lessonflow.engine import (
    Flag,
    Store,
    StoredRun,
    StoredRuns,
    UnreadMessage,
    is_being_screened,
    screen_stored_message,
)
from lessonflow.errors import LessonflowError
from lessonflow.models import ModelChoice
from lessonflow.serving.alerts import AlertSender
from lessonflow.serving.attempts import record_missed_grades
from lessonflow.serving.class_budget import ClassBudget
from lessonflow.serving.flag_monitor import FlagMonitor
from lessonflow.serving.limits import FairQueue, RateLimit
from lessonflow.serving.records.classes import Assignment, ClassRecords
from lessonflow.serving.records.learners import LearnerRecords
from lessonflow.serving.served_assignment import ServedAssignment

MAX_TURNS_PER_MINUTE = 30
MAX_FAILED_CODES_PER_MINUTE = 120
"""Per class, because a client can always get a new cookie. There are 8.5e11 possible codes."""
logger = get_logger(__name__)


@dataclass(frozen=True)
class ClassOptions:
    model: ModelChoice = None
    max_cost: float | None = None
    """None keeps the class's limit, and infinity removes it."""
    allow_delete: bool = False
    alert_urls: Sequence[str] = ()
    logs_flags: bool = True


class ServedClass:
    """The constructor and `load_assignment` block. Everything else runs on the background loop."""

    def __init__(self, store: Store, class_id: str, queue: FairQueue, options: ClassOptions) -> None:
        self.store, self.id, self.queue, self.allow_delete = store, class_id, queue, options.allow_delete
        self._records, self._learners, self._model_choice = ClassRecords(store), LearnerRecords(store), options.model
        self.budget = ClassBudget(store, class_id)
        self.turn_limits: defaultdict[str, RateLimit] = defaultdict(lambda: RateLimit(MAX_TURNS_PER_MINUTE))
        self.failed_code_limit = RateLimit(MAX_FAILED_CODES_PER_MINUTE)
        self.functions: dict[str, Callable[..., Any]] = {}
        """The function tools of the workflows that were passed from Python."""
        self.assignments: dict[str, ServedAssignment] = {}
        self.changed = Signal()
        """Fires when the teacher's changes have been applied. A learner may have been removed."""
        self._load_lock = asyncio.Lock()
        self._revision, self._was_exhausted = self.budget.record.revision, False
        self._flagged_runs: dict[str, StoredRun | None] = {}
        self.flag_monitor = FlagMonitor(
            store,
            class_id,
            self._get_learner_name,
            self._screen_unread,
            self._is_routine,
            logs_flags=options.logs_flags,
        )
        self.apply_options(options)
        if self.budget.record.is_external:
            record_missed_grades(store, class_id)

    def apply_options(self, options: ClassOptions) -> None:
        """Set the limit and the alert addresses, where `options` has them."""
        if options.alert_urls:
            self.flag_monitor.alert_sender = AlertSender(
                options.alert_urls, self.budget.record.name, self._get_language
            )
        if options.max_cost is not None:
            self._records.set_max_cost(self.id, options.max_cost)
            self.budget.refresh_record()

    def _get_language(self) -> str:
        return next((assignment.language for assignment in self.assignments.values()), "en")

    def load_assignment(self, record: Assignment, model: ModelChoice = None) -> ServedAssignment:
        if record.id not in self.assignments:
            assignment = ServedAssignment(self, record, model or self._model_choice, self.functions)
            self.assignments = {record.id: assignment} | self.assignments
        return self.assignments[record.id]

    async def open_assignment(self, record: Assignment) -> ServedAssignment:
        if assignment := self.assignments.get(record.id):
            return assignment
        async with self._load_lock:
            return await asyncio.to_thread(self.load_assignment, record)

    async def apply_records(self) -> None:
        """Apply the teacher's changes, and record whether the budget is exhausted."""
        record, is_exhausted = self.budget.refresh_record(), self.budget.is_exhausted()
        if (record.revision, is_exhausted) == (self._revision, self._was_exhausted):
            return
        if is_exhausted != record.is_over_budget:
            self._records.set_over_budget(self.id, is_exhausted)
        member_ids = {member.learner for member in self._learners.list_members(self.id) if not member.is_removed}
        for assignment in self.assignments.values():
            assignment.record = self._records.get_assignment(assignment.id) or assignment.record
            try:
                await asyncio.to_thread(assignment.load_variants)
            except LessonflowError as error:
                logger.warning("%r keeps its previous version in this server. %s", assignment.record.name, error)
            for learner, session in list(assignment.sessions.items()):
                if learner not in member_ids and not session.is_member():
                    await session.run.astop()
                elif assignment.sessions.get(learner) is session:
                    session.refresh()
        if is_exhausted and not self._was_exhausted:
            self._log_exhausted_budget()
        self._revision, self._was_exhausted = record.revision, is_exhausted
        self.changed.fire()

    def _log_exhausted_budget(self) -> None:
        name, spent = self.budget.record.name, self.budget.record.spent
        if self.budget.is_unpriced:
            logger.warning("The model's price is unknown, so --max-cost cannot be enforced. %s is stopped.", name)
        else:
            logger.warning("%s has spent $%.2f. Serve it with a higher --max-cost to continue.", name, spent)

    def _get_run(self, run_id: str) -> StoredRun | None:
        if run_id not in self._flagged_runs:
            self._flagged_runs[run_id] = next(iter(StoredRuns(self.store, run_id=run_id)), None)
        return self._flagged_runs[run_id]

    def _get_learner_name(self, run_id: str) -> str:
        learner = str((run := self._get_run(run_id)) and run.learner)
        member = self._learners.get_member(self.id, learner)
        return f"{(member and member.display_name) or f'learner {learner}'} in {self.budget.record.name}"

    def _is_routine(self, flag: Flag) -> bool:
        assignment = self.assignments.get(str((run := self._get_run(flag.run)) and run.assignment_id))
        return not flag.is_urgent and assignment is not None and assignment.lacks_watch_model

    def _screen_unread(self, flag: Flag) -> Awaitable[object] | None:
        message, run = UnreadMessage(flag.run, flag.message_id, flag.message), self._get_run(flag.run)
        if not (run and run.learner) or is_being_screened(message) or self.budget.is_exhausted(is_watch=True):
            return None
        if (assignment := self.assignments.get(str(run.assignment_id))) is None:
            record = self._records.get_assignment(str(run.assignment_id))
            return record and self.open_assignment(record)  # The next poll screens the message.
        variant = run.variant if run.variant in assignment.flows else next(iter(assignment.flows))
        if assignment.lacks_watch_model or not (definition := assignment.flows[variant].version.linked).watch:
            return None
        if (session := assignment.sessions.get(run.learner)) and session.run.id == run.id:
            return session.run.watch.screen_unread(message.message_id, message.text)
        model = assignment.create_metered_model(run.learner, variant, for_watch=True)
        return screen_stored_message(self.store, message, definition, model)
