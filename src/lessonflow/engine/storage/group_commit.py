"""Combine the commits of many runs into one transaction, written in a worker thread."""

import asyncio
from collections.abc import Callable

from lessonflow.errors import StoreError


class GroupCommit[T]:
    """Commits that arrive while one transaction is syncing are queued for the next."""

    def __init__(self, write: Callable[..., None]) -> None:
        self._write = write
        self._queue: list[tuple[T, asyncio.Future[None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def commit(self, commit: T) -> None:
        self._queue.append((commit, future := asyncio.get_running_loop().create_future()))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain_queue())
        await asyncio.shield(future)

    async def _drain_queue(self) -> None:
        while group := self._queue:
            self._queue = []
            await self._write_group(group)

    async def _write_group(self, group: list[tuple[T, asyncio.Future[None]]]) -> None:
        try:
            await asyncio.to_thread(self._write, *(commit for commit, _ in group))
        except Exception as error:
            if len(group) == 1:
                group[0][1].set_exception(error if isinstance(error, StoreError) else StoreError(str(error)))
            else:  # Retry each commit alone, so that one run's error does not fail the others.
                for entry in group:
                    await self._write_group([entry])
        else:
            for _, future in group:
                future.set_result(None)
