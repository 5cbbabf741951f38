"""Save a subagent's items as they finish."""

import asyncio
from collections.abc import Awaitable, Callable

from lessonflow.engine.events import Event, ItemEvent
from lessonflow.engine.state.projection import Projection


class ItemWriter:
    """Items that finish in the same event loop iteration share one synced commit."""

    def __init__(
        self, projection: Projection, append: Callable[..., Awaitable[None]], max_items: int | None = None
    ) -> None:
        self.projection = projection
        self.max_items = max_items
        """The maximum number of items to process. None for all."""
        self.append = append
        self._events: list[ItemEvent] = []

    @classmethod
    def create_in_memory(cls, projection: Projection, max_items: int | None = None) -> ItemWriter:
        async def apply_events(*events: Event) -> None:
            for event in events:
                projection.apply(event)

        return cls(projection, apply_events, max_items)

    async def save(self, event: ItemEvent) -> None:
        self._events.append(event)
        try:
            await asyncio.sleep(0)
        finally:
            # Save on cancellation too, as the item's request has been paid for.
            if self._events:
                events, self._events = self._events, []
                await self.append(*events)
