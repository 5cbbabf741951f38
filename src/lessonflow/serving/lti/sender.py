"""Send queued scores to their platforms, and retry until each is accepted or refused."""

import asyncio
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, cast

from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade

from lessonflow._util.logging import get_logger, log_exception
from lessonflow.engine import Store
from lessonflow.languages import Phrase
from lessonflow.serving.lti.client import (
    AccessTokenCache,
    CachingConnector,
    PlatformSession,
    describe_response,
    run_in_thread,
)
from lessonflow.serving.lti.deliveries import Delivery, DeliveryQueue, DeliveryStatus
from lessonflow.serving.lti.keys import ToolKey
from lessonflow.serving.lti.platforms import LtiError, PlatformRecords
from lessonflow.serving.lti.registration import SCORE_SCOPE

POLL_SECONDS = 0.5
MAX_CONCURRENT_DELIVERIES = 8
_TRANSIENT_STATUSES = (HTTPStatus.UNAUTHORIZED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
logger = get_logger(__name__)


def _create_grade(delivery: Delivery) -> Grade:
    points = delivery.message.points
    grade = (
        Grade()
        .set_user_id(delivery.subject)
        .set_timestamp(datetime.fromtimestamp(delivery.timestamp, UTC).isoformat(timespec="milliseconds"))
        .set_activity_progress("Completed")
        .set_grading_progress("PendingManual" if points is None else "FullyGraded")
        .set_score_maximum(delivery.message.max_points)
    )
    return grade if points is None else grade.set_score_given(points)


class ScoreSender:
    def __init__(self, store: Store, key: ToolKey, lti_url: str) -> None:
        self._queue, self._platforms = DeliveryQueue(store), PlatformRecords(store)
        self._key, self._lti_url = key, lti_url
        self._access_tokens: AccessTokenCache = {}

    async def run(self) -> None:
        """Send until cancelled. The store is polled, because other processes also queue deliveries."""
        while True:
            try:
                await self.send_due_scores()
            except Exception as error:
                log_exception(logger, error, "The queue of scores for the LMS could not be processed")
            await asyncio.sleep(POLL_SECONDS)

    async def send_due_scores(self) -> None:
        while deliveries := await run_in_thread(self._queue.claim_due_deliveries, MAX_CONCURRENT_DELIVERIES):
            await asyncio.gather(*(run_in_thread(self._deliver_score, delivery) for delivery in deliveries))

    def _deliver_score(self, delivery: Delivery) -> None:
        status, error = self._send_score(delivery)
        self._queue.record_outcome(delivery, status, error)
        if error and delivery.try_count == 1:
            logger.warning("A score has not reached the LMS: %s The teacher's view lists it.", error)

    def _send_score(self, delivery: Delivery) -> tuple[DeliveryStatus, str]:
        try:
            platform = self._platforms.get_platform(delivery.platform_id)
            with PlatformSession(self._lti_url) as session:
                registration = self._key.create_registration(platform)
                connector = CachingConnector(registration, session, self._access_tokens, platform.id)
                connector.get_access_token([SCORE_SCOPE])
                return self._post_score(connector, delivery)
        except LtiServiceException as error:  # Moodle also denies a token while it cannot fetch the tool's keys.
            return "retrying", describe_response(error.response)
        except LtiError as error:
            return "retrying", error.args[0]
        except (ValueError, LookupError, TypeError) as error:  # Such as a maintenance page in place of JSON.
            return "retrying", Phrase("lti.invalidMessage", cause=type(error).__name__)

    def _post_score(self, connector: CachingConnector, delivery: Delivery) -> tuple[DeliveryStatus, str]:
        endpoint = {"scope": [SCORE_SCOPE], "lineitem": delivery.message.line_item_url}
        try:
            AssignmentsGradesService(connector, cast(Any, endpoint)).put_grade(_create_grade(delivery))
        except LtiServiceException as error:
            status_code = error.response.status_code
            if status_code == HTTPStatus.CONFLICT:
                # The platform has a grade that is at least as new. After a lost response, it is this one.
                return ("sent", "") if delivery.try_count > 1 else ("refused", Phrase("lti.newerGrade"))
            if status_code == HTTPStatus.UNAUTHORIZED:
                self._access_tokens.pop(delivery.platform_id, None)
            is_transient = status_code >= HTTPStatus.INTERNAL_SERVER_ERROR or status_code in _TRANSIENT_STATUSES
            return "retrying" if is_transient else "refused", describe_response(error.response)
        return "sent", ""
