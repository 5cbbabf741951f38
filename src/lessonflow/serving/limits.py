"""Rate, concurrency and cost limits on the model calls of a learner and of a class."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lessonflow.languages import Phrase
from lessonflow.models import Listener, Model, Reply, Request
from lessonflow.models.protocol import ModelWrapper
from lessonflow.serving.class_budget import ClassBudget

DEFAULT_MAX_CALLS = 200
"""The default limit on concurrent model calls."""


class RateLimit:
    def __init__(self, max_per_minute: int) -> None:
        self._event_times: deque[float] = deque(maxlen=max_per_minute)

    @property
    def is_reached(self) -> bool:
        return len(self._event_times) == self._event_times.maxlen and time.monotonic() - self._event_times[0] < 60

    def record_event(self) -> None:
        self._event_times.append(time.monotonic())


class FairQueue:
    """Semaphore with `max_concurrency` slots, granted round-robin per learner, and to priority calls first."""

    def __init__(self, max_concurrency: int) -> None:
        self._free_count = max_concurrency
        self._waiters: dict[bool, dict[str, deque[asyncio.Future[None]]]] = {True: {}, False: {}}
        """By priority and learner."""

    @asynccontextmanager
    async def acquire_slot(self, learner: str, listener: Listener, *, priority: bool = False) -> AsyncIterator[None]:
        if self._free_count:
            self._free_count -= 1
        else:
            grant = asyncio.get_running_loop().create_future()
            self._waiters[priority].setdefault(learner, deque()).append(grant)
            listener.notice(Phrase("learner.queued"))
            try:
                await grant
            except asyncio.CancelledError:
                if not grant.cancelled():
                    self._release_slot()
                raise
            listener.notice("")
        try:
            yield
        finally:
            self._release_slot()

    def _release_slot(self) -> None:
        while waiters := self._waiters[True] or self._waiters[False]:
            grants = waiters.pop(learner := next(iter(waiters)))
            grant = grants.popleft()
            if grants:
                waiters[learner] = grants
            if not grant.cancelled():
                grant.set_result(None)
                return
        self._free_count += 1


class MeteredModel(ModelWrapper):
    """The class's model for one learner, behind the shared queue and budget."""

    def __init__(self, model: Model, learner: str, queue: FairQueue, budget: ClassBudget, *, is_watch: bool) -> None:
        """The watch's calls go first in the queue, and may spend the budget's last share."""
        super().__init__(model)
        self._learner, self._queue, self._budget, self._is_watch = learner, queue, budget, is_watch

    async def complete(self, request: Request, listener: Listener) -> Reply:
        async with self._queue.acquire_slot(self._learner, listener, priority=self._is_watch):
            return await self._budget.run_call(self.model, request, listener, is_watch=self._is_watch)
