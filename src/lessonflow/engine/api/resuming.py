"""Resume and delete stored runs."""

import os
from pathlib import Path

from lessonflow._util import background
from lessonflow._util.logging import get_logger
from lessonflow.engine.api.run import OPEN_RUNS, Run
from lessonflow.engine.api.workflow import Workflow
from lessonflow.engine.events import WorkflowEvent
from lessonflow.engine.storage.event_log import EventLog
from lessonflow.engine.storage.locks import acquire_run_lock
from lessonflow.engine.storage.sqlite import Store, StoreChoice
from lessonflow.models import ModelChoice
from lessonflow.models.rehearsal import REHEARSAL

logger = get_logger(__name__)


def load_stored_workflow(store: Store, event: WorkflowEvent) -> Workflow:
    flow, source = Workflow(store.read_workflow(event.digest)), event.source
    flow.path, flow.preset = (Path(source), None) if Path(source).is_absolute() else (None, source or None)
    return flow


def resume(run_id: str, store: StoreChoice = None, model: ModelChoice = None, flow: Workflow | None = None) -> Run:
    """Open a stored run at the point where it stopped.

    Args:
        run_id: The run's `id`.
        store: The path of the store. None uses the default store.
        model: The model to continue with.
        flow: The workflow to follow. None uses the version that the run last followed.

    Returns:
        The run. If it is already open in this process, the same object.

    Raises:
        RunError: The store or the run does not exist.
        StoreError: The run is open in another process, or the store cannot be read.
    """
    run_store = Store.open(store, create=False)
    if run := OPEN_RUNS.get((os.getpid(), run_store.path, run_id)):
        run._runner.set_flow(flow or run.flow)
        run.model = model or run.model
        return run
    log = EventLog(run_store, run_id)
    assert log.projection.workflow
    logger.info("Run %s: resumed at node %r, with %d events", run_id, log.projection.node, log.projection.event_count)
    is_rehearsal = log.halt == "rehearsal" and model in (None, REHEARSAL)
    run = Run(
        log, flow or load_stored_workflow(run_store, log.projection.workflow), REHEARSAL if is_rehearsal else model
    )
    if is_rehearsal:  # Run the step again, up to the request that waits for `play`.
        cue_future = background.submit_coroutine(run._runner.advance(skip_breakpoint=True))
        if not background.is_loop_thread():
            cue_future.exception()
    return run


async def adelete_run(run_id: str, store: StoreChoice = None, *, keep_unseen_flags: bool = False) -> None:
    """The awaitable form of `delete_run`. With `keep_unseen_flags`, flags that no teacher has seen are kept."""
    run_store = Store.open(store, create=False)
    if run := OPEN_RUNS.get((os.getpid(), run_store.path, run_id)):
        await run.aclose()
    run_store.require_run(run_id)
    release_lock = acquire_run_lock(run_store.path, run_id)
    try:
        (run_store.delete_except_unseen_flags if keep_unseen_flags else run_store.delete)(run_id)
    finally:
        release_lock()
    logger.info("Run %s: deleted", run_id)


def delete_run(run_id: str, store: StoreChoice = None) -> None:
    """Permanently delete a run, and erase its content from the store's files.

    Args:
        run_id: The run's `id`.
        store: The path of the store. None uses the default store.

    Raises:
        RunError: The store or the run does not exist.
        StoreError: The run is open in another process.
    """
    background.run_blocking(adelete_run(run_id, store))
