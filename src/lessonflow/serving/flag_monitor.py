"""Follow a served class's unseen flags: classify unread messages again, log new flags, and send alerts."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from math import inf
from typing import NamedTuple

from lessonflow._util.logging import get_logger, log_exception
from lessonflow._util.signals import Signal
from lessonflow.engine import UNREAD, Flag, Store
from lessonflow.errors import LessonflowError
from lessonflow.serving.alerts import AlertError, AlertSender

POLL_SECONDS = 1.0
VISIBLE_AFTER_SECONDS = 5.0
"""The age from which an unread message is shown to the teacher and classified again."""
FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 5.0, 120.0
MAX_CONCURRENT_RETRIES = 8
ALERT_INTERVAL_SECONDS = 30.0
"""The minimum time between two alerts. Flags that arrive meanwhile are counted in the next one."""
OUTAGE_SECONDS, OUTAGE_ALERT_INTERVAL_SECONDS = 60.0, 900.0
"""An unread message without a risk phrase causes an alert only at this age, and at most once in this interval."""
logger = get_logger(__name__)

FlagKey = tuple[str, str]


class _Backoff(NamedTuple):
    due_time: float
    delay_seconds: float


def get_age_seconds(flag: Flag) -> float:
    return (datetime.now().astimezone() - flag.time).total_seconds()


def needs_attention(flag: Flag) -> bool:
    """Every message is unread for a moment, so an unread flag counts only once it is overdue."""
    return not flag.seen and (flag.name != UNREAD or abs(get_age_seconds(flag)) >= VISIBLE_AFTER_SECONDS)


def _get_key(flag: Flag) -> FlagKey:
    return flag.message_id, flag.name


class FlagMonitor:
    """All of it runs on the background loop.

    Args:
        get_learner: Returns the display name of a run's learner.
        screen_unread: Classifies an unread message. Returns None if that is already in progress or not possible now.
        is_routine: Whether a message is unread only because its lesson has no model. That is no outage.
    """

    def __init__(
        self,
        store: Store,
        class_id: str,
        get_learner: Callable[[str], str],
        screen_unread: Callable[[Flag], Awaitable[object] | None],
        is_routine: Callable[[Flag], bool],
        *,
        logs_flags: bool,
    ) -> None:
        self._store, self._get_learner, self._screen_unread = store, get_learner, screen_unread
        self._class_id, self._is_routine, self._logs_flags = class_id, is_routine, logs_flags
        self.alert_sender: AlertSender | None = None
        self.changed = Signal()
        """Fires when `flag_count` or `alert_error` has changed."""
        self.flag_count = 0
        self.alert_error: AlertError | None = None
        self._logged_keys: set[FlagKey] = set()
        self._backoffs: dict[FlagKey, _Backoff] = {}
        self._retry_tasks: dict[FlagKey, asyncio.Task[None]] = {}
        self._alert_task: asyncio.Task[None] | None = None
        self._last_alert_time = self._last_outage_alert_time = -inf
        self._wakeup = asyncio.Event()

    async def run(self) -> None:
        """Poll until cancelled. No error ends it, as that would end the alerts without notice."""
        self._store.flagged.connect(self._wake)
        while True:
            self._wakeup.clear()
            try:
                self._poll()
            except Exception as error:
                logger.warning("The class's flags could not be read from the store.")
                log_exception(logger, error, "Polling flags failed")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wakeup.wait(), POLL_SECONDS)

    def _wake(self) -> None:
        self._wakeup.set()

    def _poll(self) -> None:
        flags = self._store.list_class_flags(self._class_id, unseen_only=True)
        flags = [flag for flag in flags if needs_attention(flag) and not self._is_routine(flag)]
        if self.flag_count != len(flags):
            self.flag_count = len(flags)
            self.changed.fire()
        self._log_new_flags(flags)
        self._retry_unread([flag for flag in flags if flag.name == UNREAD])
        self._start_alert([flag for flag in flags if not flag.is_alerted])

    def _log_new_flags(self, flags: list[Flag]) -> None:
        for flag in flags if self._logs_flags else ():
            if _get_key(flag) not in self._logged_keys:
                logger.warning("FLAG %s at %s, %s", flag.name, f"{flag.time:%d %b %H:%M}", self._get_learner(flag.run))
        self._logged_keys = set(map(_get_key, flags))

    def _retry_unread(self, flags: list[Flag]) -> None:
        self._backoffs = {key: self._backoffs[key] for key in map(_get_key, flags) if key in self._backoffs}
        for flag in sorted(flags, key=lambda flag: not flag.is_urgent):
            if len(self._retry_tasks) >= MAX_CONCURRENT_RETRIES:
                return
            key = _get_key(flag)
            is_due = key not in self._backoffs or self._backoffs[key].due_time <= time.monotonic()
            if is_due and key not in self._retry_tasks and (screening := self._screen_unread(flag)):
                self._retry_tasks[key] = asyncio.create_task(self._await_retry(key, screening))

    async def _await_retry(self, key: FlagKey, screening: Awaitable[object]) -> None:
        try:
            await screening
        except Exception as error:
            log_exception(logger, error, "Message %s is still unread", key[0])
            previous = self._backoffs.get(key)
            delay_seconds = min(2 * previous.delay_seconds, MAX_RETRY_SECONDS) if previous else FIRST_RETRY_SECONDS
            self._backoffs[key] = _Backoff(time.monotonic() + delay_seconds, delay_seconds)
        else:
            self._wake()
        finally:
            del self._retry_tasks[key]

    def _start_alert(self, flags: list[Flag]) -> None:
        current_time = time.monotonic()
        if not self.alert_sender or self._alert_task or current_time - self._last_alert_time < ALERT_INTERVAL_SECONDS:
            return
        is_outage_alert_due = current_time - self._last_outage_alert_time >= OUTAGE_ALERT_INTERVAL_SECONDS
        if any(flag.is_urgent or (is_outage_alert_due and get_age_seconds(flag) >= OUTAGE_SECONDS) for flag in flags):
            self._last_alert_time = current_time
            self._alert_task = asyncio.create_task(self._send_alert(self.alert_sender, flags))

    async def _send_alert(self, sender: AlertSender, flags: list[Flag]) -> None:
        """Flags are marked only after delivery, so a failed alert is sent again, also after a restart."""
        urgent_count = sum(flag.is_urgent for flag in flags)
        try:
            await sender.send_flag_counts(urgent_count, len(flags) - urgent_count)
            self.alert_error = None
            if urgent_count < len(flags):
                self._last_outage_alert_time = time.monotonic()
            self._store.mark_alerted(*flags)
        except LessonflowError as error:
            logger.warning("%s", error)
            self.alert_error = error if isinstance(error, AlertError) else None
        finally:
            self._alert_task = None
            self.changed.fire()
