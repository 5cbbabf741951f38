"""File locks beside a store: one for each open run, and one for migrations."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lessonflow.errors import StoreError

ReleaseLock = Callable[[], None]
_PROBE_LOCK_NAME = "probing"
"""Held while run locks are probed, so that no process mistakes a probe for an open run."""


def _get_lock_path(store_path: Path, name: str) -> Path:
    return store_path.with_name(f"{store_path.name}-locks") / name


def _try_acquire_lock(store_path: Path, name: str, timeout: float = 0) -> ReleaseLock | None:
    from filelock import FileLock, Timeout

    lock = FileLock(path := _get_lock_path(store_path, name), mode=0o600, thread_local=False)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        lock.acquire(timeout, poll_interval=0.002)
    except Timeout:
        return None
    except OSError as error:
        raise StoreError(f"The store {store_path} cannot be used: {error}.") from None
    return lock.release


@contextmanager
def hold_exclusive_lock(store_path: Path | None, name: str) -> Iterator[None]:
    """Hold the lock `name` for a short operation, which other processes wait for."""
    release = _try_acquire_lock(store_path, name, timeout=30) if store_path else lambda: None
    if release is None:
        raise StoreError(f"{store_path} is held by another process. Shut down that kernel.")
    try:
        yield
    finally:
        release()


def acquire_run_lock(store_path: Path | None, run_id: str) -> ReleaseLock:
    """Acquire the lock of `run_id`. The operating system releases it if the process dies."""
    if store_path is None:
        return lambda: None
    if (release := _try_acquire_lock(store_path, run_id)) is None:
        with hold_exclusive_lock(store_path, _PROBE_LOCK_NAME):
            release = _try_acquire_lock(store_path, run_id)
    if release is None:
        raise StoreError(
            f"Run {run_id} is open in another process. Close it there with run.close(), or shut down that kernel."
        )
    return release


def find_locked_runs(store_path: Path | None, run_ids: Iterable[str]) -> set[str]:
    """Return the `run_ids` whose lock is held by any process, including this one."""
    locked_ids = set(run_ids)
    if store_path and locked_ids:
        with hold_exclusive_lock(store_path, _PROBE_LOCK_NAME):
            for run_id in list(locked_ids):
                if release := _try_acquire_lock(store_path, run_id):
                    release()
                    locked_ids.remove(run_id)
    return locked_ids
