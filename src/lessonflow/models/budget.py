"""A limit on the cost of a study's model calls, shared by concurrent callers on one event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass


@dataclass(slots=True)
class Reservation:
    """The outcome of `Budget.reserve`."""

    is_granted: bool
    cost: float | None = 0.0
    """The holder sets this to the actual cost, or to None if a reply had no price."""
    is_complete: bool = True
    """False if `cost` says nothing about the price of the next call, as after a failed request."""


class Budget:
    """Admits a call only if its estimated cost fits within the limit, together with that of all active calls.

    The estimate is the highest cost so far.

    Args:
        max_cost: The limit in US dollars, or None to record costs without limiting them.
    """

    def __init__(self, max_cost: float | None = None) -> None:
        self.max_cost, self.spent = max_cost, 0.0
        self.unpriced = False
        """True once a reply has had no price. `max_cost` cannot be enforced then, so every call is refused."""
        self._highest_cost: float | None = None
        self._active_count = 0
        self._changed = asyncio.Event()

    @property
    def estimated_cost(self) -> float:
        return self._highest_cost or 0.0

    def is_exhausted(self) -> bool:
        """Return whether a call would be refused, even if no other call were active."""
        return not self._can_afford(0)

    def record_cost(self, cost: float | None) -> None:
        """Add a cost to `spent` without changing the estimate. None means that the price is unknown."""
        self.unpriced |= cost is None
        self.spent += cost or 0

    @asynccontextmanager
    async def reserve(self) -> AsyncIterator[Reservation]:
        """Hold the estimated cost for the duration of the block, then record `Reservation.cost`.

        This waits while only the active calls' estimates are in the way, as their actual costs may be lower.
        """
        while self._must_wait():
            await self._changed.wait()
        reservation = Reservation(is_granted=not self.is_exhausted())
        if not reservation.is_granted:
            yield reservation
            return
        self._active_count += 1
        try:
            yield reservation
        except asyncio.CancelledError:
            # Providers bill a cancelled request but never report its cost.
            if reservation.cost is not None:
                reservation.cost = max(reservation.cost, self.estimated_cost)
            raise
        finally:
            self._active_count -= 1
            if reservation.is_complete and reservation.cost is not None:
                self._highest_cost = max(self.estimated_cost, reservation.cost)
            self.record_cost(reservation.cost)
            self._changed.set()
            self._changed.clear()

    def _can_afford(self, pending_cost: float) -> bool:
        if self.max_cost is None:
            return True
        committed_cost = self.spent + pending_cost
        is_within_limit = committed_cost < self.max_cost and committed_cost + self.estimated_cost <= self.max_cost
        return is_within_limit and not self.unpriced

    def _must_wait(self) -> bool:
        if self.max_cost is None or self.is_exhausted():
            return False
        # Without an estimate, concurrent calls could exceed the limit by any amount.
        awaits_estimate = self._highest_cost is None and self._active_count > 0
        return awaits_estimate or not self._can_afford(self._active_count * self.estimated_cost)
