"""The marks and feedback that a teacher has returned on hand-ins."""

import json
import time
from typing import NamedTuple

from lessonflow.engine import Store
from lessonflow.grading.results import LearnerResult


class ReturnedMarks(NamedTuple):
    assignment_id: str
    learner: str
    field: str
    """The form field of the hand-in."""
    run_id: str
    result: LearnerResult


def list_returned_marks(store: Store, assignment_id: str, learner: str) -> list[ReturnedMarks]:
    query = "SELECT field, run, result FROM marks WHERE learner = ? AND assignment = ? ORDER BY field"
    return [
        ReturnedMarks(assignment_id, learner, field, run_id, json.loads(result))
        for field, run_id, result in store.execute_sql(query, learner, assignment_id)
    ]


def save_returned_marks(store: Store, marks: ReturnedMarks) -> None:
    statement = "INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?)"
    store.execute_sql(statement, *marks[:4], time.time(), json.dumps(marks.result))
