"""What is derived from a learner's attempts: their grade, and the values that `persist` carries to the next run."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from math import fsum
from typing import Any, NamedTuple

from lessonflow._util.logging import get_logger
from lessonflow.engine import Scored, Store, StoredRun, StoredRuns, Workflow, has_score, read_run, select_first_attempts
from lessonflow.errors import NoSuchRunError, WorkflowError
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.serving.records.marks import ReturnedMarks, list_returned_marks

logger = get_logger(__name__)


class Grade(NamedTuple):
    """A cell of the gradebook: the first scored attempt's score, plus the marks that were returned on hand-ins."""

    points: float
    max_points: float
    """For an unfinished attempt, only of the questions so far."""
    is_finished: bool
    is_model_judged: bool


def compute_grade(attempts: Iterable[tuple[StoredRun, Scored]], marks: Sequence[ReturnedMarks]) -> Grade | None:
    """`attempts` are one learner's, of one assignment. None if they have no score and no marks."""
    first_attempts = [(run, scored.score) for run, scored in select_first_attempts(attempts) if has_score(scored)]
    parts = [(score.points, score.max_points) for _, score in first_attempts]
    parts += [(entry.result["total"] or 0, entry.result["out_of"]) for entry in marks]
    if not parts:
        return None
    points, max_points = (round(fsum(column), 9) for column in zip(*parts, strict=True))
    is_finished = all(run.status == "finished" for run, _ in first_attempts)
    return Grade(points, max_points, is_finished, any(score.is_model_judged for _, score in first_attempts))


def get_grade(store: Store, assignment_id: str, learner: str) -> Grade | None:
    attempts = StoredRuns(store, learner, assignment=assignment_id).snapshots()
    return compute_grade(attempts, list_returned_marks(store, assignment_id, learner))


def record_grade(store: Store, assignment_id: str, learner: str) -> None:
    """Bring the learner's row of `scores` up to date. Triggers on that table queue its delivery to an LMS."""
    with store.transaction(sync=False):
        if grade := get_grade(store, assignment_id, learner):
            store.execute_sql(
                "INSERT INTO scores VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET (points, max_points, finished, model_judged, updated) = (?3, ?4, ?5, ?6, ?7) "
                "WHERE (points, max_points, finished, model_judged) != (?3, ?4, ?5, ?6)",
                *(assignment_id, learner, *grade, time.time()),
            )


def record_missed_grades(store: Store, class_id: str) -> None:
    """Record the grades that a killed server may have left out: those of runs that are newer than their row."""
    for assignment in ClassRecords(store).list_assignments(class_id):
        times = dict(store.execute_sql("SELECT learner, updated FROM scores WHERE assignment = ?", assignment.id))
        runs = (run for run in StoredRuns(store, assignment=assignment.id) if run.attempt)
        for learner in {run.learner for run in runs if run.updated.timestamp() > times.get(run.learner, 0)}:
            record_grade(store, assignment.id, str(learner))


def list_class_runs(store: Store, class_id: str, learner: str) -> list[StoredRun]:
    """Return the learner's answered runs in the class, the most recently active first."""
    assignment_ids = {assignment.id for assignment in ClassRecords(store).list_assignments(class_id)}
    return [
        run
        for run in StoredRuns(store, learner)
        if run.assignment_id in assignment_ids and (run.attempt or run.first_message)
    ]


@lru_cache(maxsize=256)
def _get_persisted_names(bundle: str) -> frozenset[str]:
    return frozenset(Workflow(bundle).version.definition.persist)


def load_persisted_values(store: Store, class_id: str, learner: str, flow: Workflow) -> dict[str, Any]:
    """Return the start values for `flow`. Each comes from the learner's latest run in the class that persists it.

    They are read from the runs, so that a value is gone when its run is restored or deleted.
    """
    missing_names, values = set(flow.version.definition.persist), dict[str, Any]()
    for run in list_class_runs(store, class_id, learner) if missing_names else ():
        if names := missing_names & _get_persisted_names(store.read_workflow(run.version)):
            with suppress(NoSuchRunError):
                memory = read_run(store, run.id).memory
                values |= {name: memory[name] for name in names if name in memory}
                missing_names -= values.keys()
    for name, value in list(values.items()):
        try:
            flow.validate_variables({name: value})
        except WorkflowError:
            logger.warning('The saved value of "%s" does not fit its type in %r, and is not loaded.', name, flow.name)
            del values[name]
    return values
