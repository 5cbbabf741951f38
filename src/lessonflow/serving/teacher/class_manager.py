"""The class and the assignment that a teacher looks at, and their rows. Reading them locks no run."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from lessonflow.engine import (
    Flag,
    Store,
    StoreChoice,
    StoredRun,
    StoredRuns,
    Workflow,
    adelete_run,
    select_first_attempts,
)
from lessonflow.errors import NoSuchRunError, RunError, format_suggestion
from lessonflow.languages import Phrase
from lessonflow.serving.attempts import Grade, compute_grade
from lessonflow.serving.flag_monitor import needs_attention
from lessonflow.serving.publishing import find_assignments
from lessonflow.serving.records.classes import Assignment, ClassRecord, ClassRecords
from lessonflow.serving.records.learners import LearnerRecords, Member
from lessonflow.serving.records.marks import ReturnedMarks, list_returned_marks
from lessonflow.serving.teacher.summaries import RunSummary, SummaryCache

LearnerStatus = Literal["new", "working", "waiting", "stuck", "failed", "finished"]
STUCK_ANSWER_COUNT = 3
"""A learner is stuck after this many answers to one loop item, such as a goal."""
STUCK_IDLE_TIME = timedelta(minutes=5)


@dataclass
class LearnerRow:
    """One learner in one assignment."""

    member: Member
    assignment: Assignment
    variant: str
    runs: list[tuple[StoredRun, RunSummary]]
    """The most recently active first, including those that are hidden from the learner."""
    class_flags: list[Flag]
    """The learner's flags in all of the class's assignments."""
    marks: list[ReturnedMarks]
    cost: float | None

    @property
    def flags(self) -> list[Flag]:
        run_ids = {run.id for run, _ in self.runs}
        return [flag for flag in self.class_flags if flag.run in run_ids]

    @property
    def unseen_flags(self) -> list[Flag]:
        return list(filter(needs_attention, self.class_flags))

    @property
    def attempt_count(self) -> int:
        return sum(run.attempt is not None for run, _ in self.runs)

    @property
    def first_attempt(self) -> RunSummary | None:
        """The first with a score, or else the first."""
        return next((summary for _, summary in select_first_attempts(self.runs)), None)

    @property
    def grade(self) -> Grade | None:
        return compute_grade(self.runs, self.marks)

    @property
    def current_run(self) -> tuple[StoredRun, RunSummary] | None:
        return min(self.runs, key=lambda pair: pair[0].hidden, default=None)

    @property
    def node(self) -> str:
        return self.current_run[1].node if self.current_run else ""

    @property
    def last_active(self) -> datetime | None:
        return self.runs[0][0].updated if self.runs else None

    @property
    def status(self) -> LearnerStatus:
        if self.current_run is None:
            return "new"
        run, summary = self.current_run
        if run.status == "waiting" or run.stopped:
            is_idle = datetime.now().astimezone() - max(run.updated, run.started) > STUCK_IDLE_TIME
            return "stuck" if is_idle or summary.answer_count >= STUCK_ANSWER_COUNT else "waiting"
        return "working" if run.status == "running" else run.status


def _get_sort_key(row: LearnerRow) -> tuple[bool, bool, str, str]:
    name = row.member.display_name
    return not any(flag.is_urgent for flag in row.unseen_flags), not name, name.casefold(), row.member.learner


class ClassManager:
    def __init__(
        self,
        store: StoreChoice = None,
        flow: Workflow | None = None,
        class_name: str | None = None,
        assignment_name: str | None = None,
    ) -> None:
        """Select the most recently served assignment that matches the arguments, as soon as there is one."""
        self.store = Store.open(store, create=False)
        self.records, self.learners = ClassRecords(self.store), LearnerRecords(self.store)
        self.summaries = SummaryCache(self.store)
        self._flow, self._class_name, self._assignment_name = flow, class_name, assignment_name
        self._assignment_id: str | None = None

    def _find_assignment(self) -> Assignment | None:
        class_record = None if self._class_name is None else self.records.find_class(self._class_name)
        if self._class_name is not None and class_record is None:
            return None
        class_id = class_record and class_record.id
        if self._flow:
            candidates = find_assignments(self.records, self._flow, class_id)
        else:
            candidates = [assignment for assignment, *_ in self.records.list_sources(class_id)]
        name = self._assignment_name
        return next((one for one in candidates if name is None or one.name.casefold() == name.casefold()), None)

    @property
    def assignment(self) -> Assignment | None:
        """None until a matching one exists. It then changes only with `select`."""
        if self._assignment_id:
            return self.records.get_assignment(self._assignment_id)
        if assignment := self._find_assignment():
            self._assignment_id = assignment.id
        return assignment

    def require_assignment(self) -> Assignment:
        if assignment := self.assignment:
            return assignment
        names = [record.name for record in self.records.list_classes()]
        if names and self._class_name is not None and not self.records.find_class(self._class_name):
            raise RunError(f'There is no class "{self._class_name}".{format_suggestion(self._class_name, names)}')
        raise RunError(Phrase("class.noAssignment" if names else "class.none"))

    def require_class(self) -> ClassRecord:
        return self.records.get_class(self.require_assignment().class_id)

    def select(self, class_id: str, assignment_id: str) -> None:
        """Without `assignment_id`, select the class's most recently served assignment."""
        assignment = self.records.get_assignment(assignment_id) or self.records.get_latest_assignment(class_id)
        self._assignment_id = assignment.id if assignment else self._assignment_id

    async def delete_class(self) -> None:
        """Delete the selected class with all its learners' data, and each assignment's latest grading run."""
        class_id = self.require_assignment().class_id
        self.records.set_paused(class_id, True)
        while members := self.learners.list_members(class_id):  # A learner may join meanwhile.
            await asyncio.gather(*(self.learners.delete_member(class_id, member.learner) for member in members))
        for assignment in self.records.list_assignments(class_id):
            with suppress(NoSuchRunError):
                await adelete_run((assignment.grading_run or "").partition(".")[0], self.store)
        self.records.delete_empty_class(class_id)

    def list_roster(self, class_id: str) -> list[tuple[Member, list[Flag]]]:
        """Return the learners who have a name, an attempt or a flag in the class, each with their flags."""
        query = "SELECT id, learner, attempt FROM runs WHERE assignment IN (SELECT id FROM assignments WHERE class = ?)"
        flags = defaultdict(list)
        with self.store.read_transaction():
            runs = self.store.execute_sql(query, class_id)
            learners_by_run = {run_id: learner for run_id, learner, _ in runs}
            for flag in self.store.list_class_flags(class_id):
                flags[learners_by_run[flag.run]].append(flag)
        active_ids = {learner for _, learner, attempt in runs if attempt}
        return [
            (member, flags[member.learner])
            for member in self.learners.list_members(class_id)
            if not member.is_preview and (member.name or member.learner in active_ids or flags[member.learner])
        ]

    def list_rows(
        self, assignment: Assignment, roster: list[tuple[Member, list[Flag]]] | None = None
    ) -> list[LearnerRow]:
        """Learners with an unseen urgent flag come first, then the rest by name."""
        roster = self.list_roster(assignment.class_id) if roster is None else roster
        flagged_run_ids = {flag.run for _, flags in roster for flag in flags}
        runs, variants = defaultdict(list), self.learners.list_drawn_variants(assignment.id)
        for run in StoredRuns(self.store, assignment=assignment.id):
            if (run.attempt or run.id in flagged_run_ids) and (summary := self.summaries.get_summary(run)):
                runs[run.learner].append((run, summary))
        rows = [
            LearnerRow(
                member,
                assignment,
                variants.get(member.learner, ""),
                runs[member.learner],
                flags,
                list_returned_marks(self.store, assignment.id, member.learner),
                self.summaries.get_cost([run for run, _ in runs[member.learner]]),
            )
            for member, flags in roster
        ]
        return sorted(rows, key=_get_sort_key)

    def list_class_rows(self, class_id: str) -> dict[Assignment, list[LearnerRow]]:
        """Return the rows of each assignment. The learners are in the same order in each."""
        roster = self.list_roster(class_id)
        return {
            assignment: self.list_rows(assignment, roster) for assignment in self.records.list_assignments(class_id)
        }

    def find_member(self, name: str) -> Member:
        """`name` is a learner's name, participant id or id, in the selected class."""
        members = [member for member, _ in self.list_roster(self.require_assignment().class_id)]
        matches = [member for member in members if name and name in (member.learner, member.name, member.participant)]
        if not matches:
            suggestion = format_suggestion(name, filter(None, (member.display_name for member in members)))
            raise RunError(f'The class has no learner "{name}".{suggestion}')
        if matches[1:]:
            learner_ids = ", ".join(member.learner for member in matches)
            raise RunError(f'Several learners are named "{name}". Pass one of these ids: {learner_ids}.')
        return matches[0]
