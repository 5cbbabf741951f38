"""The background event loop on which all runs execute, so that a busy notebook cell does not block a chat."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

MAX_THREADS = 256
"""The maximum number of synchronous model and tool calls that can run concurrently."""

_loops_by_pid: dict[int, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}
_startup_lock = threading.Lock()
_shielded_tasks: set[asyncio.Task[Any]] = set()


def _ensure_loop() -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    with _startup_lock:
        # Keyed by PID, because a forked child inherits the loop but not its thread.
        if os.getpid() not in _loops_by_pid:
            # On Windows, Jupyter selects an event loop that cannot spawn the embedded model's subprocess.
            event_loop = getattr(asyncio, "ProactorEventLoop", asyncio.new_event_loop)()
            event_loop.set_default_executor(ThreadPoolExecutor(MAX_THREADS, "lessonflow"))
            thread = threading.Thread(target=event_loop.run_forever, name="lessonflow", daemon=True)
            thread.start()
            _loops_by_pid[os.getpid()] = event_loop, thread
        return _loops_by_pid[os.getpid()]


def get_loop() -> asyncio.AbstractEventLoop:
    return _ensure_loop()[0]


def is_loop_thread() -> bool:
    return threading.current_thread() is _ensure_loop()[1]


def submit_coroutine[T](coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(coroutine, get_loop())


class _CancellableTask[T]:
    """A coroutine on the loop whose cancellation can be awaited. A cancelled Future is done before its task is."""

    def __init__(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._coroutine = coroutine
        self._task: asyncio.Task[Any] | None = None

    def start(self) -> Future[T]:
        return submit_coroutine(self._run_coroutine())

    async def _run_coroutine(self) -> T:
        self._task = asyncio.current_task()
        return await self._coroutine

    async def _cancel_and_wait(self) -> None:
        await asyncio.sleep(0)  # Yield once, so that a coroutine that was just submitted has started.
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._coroutine.close()

    def cancel(self) -> Future[None]:
        return submit_coroutine(self._cancel_and_wait())


def run_blocking[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Block until `coroutine` returns. On KeyboardInterrupt, cancel it and wait until it has stopped."""
    if is_loop_thread():
        coroutine.close()
        raise RuntimeError("Inside an async model or tool, use the await form, such as `await run.asend(...)`.")
    task = _CancellableTask(coroutine)
    try:
        return task.start().result()
    except KeyboardInterrupt:
        task.cancel().result()
        raise


async def run_shielded[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Await `coroutine`, which keeps running if the caller is cancelled."""
    _shielded_tasks.add(task := asyncio.create_task(coroutine))
    task.add_done_callback(_shielded_tasks.discard)
    task.add_done_callback(lambda task: task.cancelled() or task.exception())
    return await asyncio.shield(task)


async def run_concurrently(coroutines: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run `coroutines` concurrently. If one fails, cancel the others and raise its exception unwrapped."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def await_on_loop[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run `coroutine` on the background loop, and await it from any event loop."""
    if is_loop_thread():
        return await coroutine
    task = _CancellableTask(coroutine)
    try:
        return await asyncio.shield(asyncio.wrap_future(task.start()))
    except asyncio.CancelledError:
        await asyncio.wrap_future(task.cancel())
        raise
