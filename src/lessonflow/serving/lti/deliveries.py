"""The queue of scores for the LMS. Triggers on `scores` fill it, in the transaction that changes a score."""

import math
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from lessonflow.engine import Store

LEASE_SECONDS = 120
"""A claimed delivery becomes due again after this, in case its server was killed."""
MIN_RETRY_SECONDS, MAX_RETRY_SECONDS = 2, 900
DeliveryStatus = Literal["queued", "sent", "retrying", "refused"]
_IS_RELEASED = "(released_points IS points AND released_max_points IS max_points)"
"""A release applies to one score, so a score that changes is pending again."""
_IS_PENDING = f"((model_judged OR NOT finished) AND NOT {_IS_RELEASED})"
"""An unfinished attempt needs a release because its maximum covers only the questions so far."""


class ScoreMessage(msgspec.Struct):
    """`points` is None while the score is pending, because Canvas would display it to the student."""

    line_item_url: str
    points: float | None
    max_points: float


class Delivery(NamedTuple):
    assignment: str
    learner: str
    revision: int
    platform_id: str
    subject: str
    message: ScoreMessage
    timestamp: int
    """The same in each try of `message`, so that a repeat cannot overwrite a later grade."""
    try_count: int
    """Includes this try."""


class DeliveryState(NamedTuple):
    learner: str
    name: str
    points: float
    max_points: float
    is_pending: bool
    is_finished: bool
    status: DeliveryStatus
    error: str


class DeliveryQueue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def claim_due_deliveries(self, max_count: int) -> list[Delivery]:
        """Lease the deliveries that are due, so that no other server sends them at the same time."""
        query = "SELECT assignment, learner FROM lti_deliveries WHERE due <= ? ORDER BY due LIMIT ?"
        deliveries: list[Delivery] = []
        while not deliveries and self._store.execute_sql(query, time.time(), 1):
            with self._store.transaction():
                keys = self._store.execute_sql(query, time.time(), max_count)
                deliveries = list(filter(None, (self._claim_delivery(*key) for key in keys)))
        return deliveries

    def _claim_delivery(self, assignment: str, learner: str) -> Delivery | None:
        """Return None, and dequeue the row, if the LMS has already answered the current score."""
        key_filter = "WHERE assignment = ? AND learner = ?"
        self._store.execute_sql(f"UPDATE lti_deliveries SET due = NULL {key_filter}", assignment, learner)
        rows = self._store.execute_sql(
            f"SELECT line_item_url, iif({_IS_PENDING}, NULL, max(points, 0)), max_points, "
            "revision, platform, subject, message, timestamp, try_count, status "
            "FROM lti_deliveries JOIN scores USING (assignment, learner) JOIN lti_links USING (assignment) "
            "JOIN lti_users USING (learner, class) JOIN lti_courses USING (class) "
            f"{key_filter} AND max_points > 0 AND (finished OR {_IS_RELEASED}) AND line_item_url != ''",
            assignment,
            learner,
        )
        if not rows:
            return None
        *score, revision, platform_id, subject, stored_json, timestamp, try_count, status = rows[0]
        message_json = msgspec.json.encode(message := ScoreMessage(*score)).decode()
        if message_json != stored_json:
            # Moodle compares whole seconds, and refuses a timestamp that is not later than its last change.
            timestamp, try_count, status = max(math.ceil(time.time()), timestamp + 1), 0, "queued"
        elif status in ("sent", "refused"):
            return None
        self._store.execute_sql(
            f"UPDATE lti_deliveries SET due = ?, message = ?, timestamp = ?, try_count = ?, status = ? {key_filter}",
            *(time.time() + LEASE_SECONDS, message_json, timestamp, try_count + 1, status, assignment, learner),
        )
        return Delivery(assignment, learner, revision, platform_id, subject, message, timestamp, try_count + 1)

    def record_outcome(self, delivery: Delivery, status: DeliveryStatus, error: str = "") -> None:
        """A row whose score changed during the request stays due."""
        delay = min(MIN_RETRY_SECONDS * 2 ** min(delivery.try_count - 1, 20), MAX_RETRY_SECONDS)
        self._store.execute_sql(
            "UPDATE lti_deliveries SET status = ?, error = ?, due = iif(revision = ?, ?, 0) "
            "WHERE assignment = ? AND learner = ? AND timestamp = ?",
            *(status, error, delivery.revision, time.time() + delay if status == "retrying" else None),
            *(delivery.assignment, delivery.learner, delivery.timestamp),
        )

    def queue_assignment(self, assignment: str) -> None:
        statement = "UPDATE lti_deliveries SET due = 0, revision = revision + 1 WHERE assignment = ?"
        self._store.execute_sql(statement, assignment)

    def release_scores(self, assignment: str, scores: Sequence[tuple[str, float, float]]) -> None:
        """Each of `scores` is a learner, points and maximum that the teacher has seen. A newer score stays pending."""
        with self._store.transaction():
            for learner, points, max_points in scores:
                self._store.execute_sql(
                    "UPDATE lti_deliveries SET released_points = ?, released_max_points = ?, due = 0, "
                    "revision = revision + 1 WHERE assignment = ? AND learner = ?",
                    *(points, max_points, assignment, learner),
                )

    def retry_deliveries(self, assignment: str, status: DeliveryStatus, error: str) -> None:
        """Send again those that failed with `error`. A refused score gets a new timestamp, so it replaces any grade."""
        self._store.execute_sql(
            "UPDATE lti_deliveries SET due = 0, revision = revision + 1, "
            "message = iif(status = 'refused', '', message) WHERE assignment = ? AND status = ? AND error = ?",
            *(assignment, status, error),
        )

    def has_line_item(self, assignment: str) -> bool | None:
        """Whether the LMS accepts scores for `assignment`. None if it is not a link of an LMS."""
        rows = self._store.execute_sql("SELECT line_item_url FROM lti_links WHERE assignment = ?", assignment)
        return bool(rows[0][0]) if rows else None

    def list_states(self, assignment: str) -> list[DeliveryState]:
        """Return the state of each learner's score."""
        rows = self._store.execute_sql(
            f"SELECT learner, coalesce(nullif(name, ''), learner), points, max_points, {_IS_PENDING}, finished, "
            "iif(status = 'sent' AND due IS NOT NULL, 'queued', status), error "
            "FROM lti_deliveries JOIN scores USING (assignment, learner) JOIN learners ON learners.id = learner "
            f"WHERE assignment = ? AND max_points > 0 ORDER BY name",
            assignment,
        )
        return [DeliveryState._make([*row[:4], bool(row[4]), bool(row[5]), *row[6:]]) for row in rows]
