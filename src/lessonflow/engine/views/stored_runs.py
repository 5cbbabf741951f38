"""The runs in a store, as a list and as tables. Reading them acquires no run's lock."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from lessonflow._util.clock import to_local_datetime
from lessonflow.engine.events import StepEvent, WatchEvent
from lessonflow.engine.state.progress import Status
from lessonflow.engine.state.score import Score
from lessonflow.engine.storage.event_log import load_projection
from lessonflow.engine.storage.flags import Flag
from lessonflow.engine.storage.locks import find_locked_runs
from lessonflow.engine.storage.sqlite import Halt, Listing, Store, StoreChoice
from lessonflow.engine.views.run_snapshot import RunSnapshot
from lessonflow.engine.views.run_tables import build_step_table, build_xapi_statements
from lessonflow.errors import NoSuchRunError
from lessonflow.models.protocol import sum_if_known
from lessonflow.workflow.version import Version

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [
    *("run", "learner", "workflow", "variant", "version", "status", "node"),
    *("turns", "started", "updated", "tokens", "cost", "error", "flags"),
    *("class_name", "assignment", "attempt", "points", "max_points"),
]
_parse_version = lru_cache(maxsize=16)(Version)


@dataclass(frozen=True)
class StoredRun:
    """The summary of one run in a store."""

    id: str
    workflow: str
    """The workflow's name."""
    source: str
    """The workflow's path, or the preset's name."""
    status: Status
    """The same as `run.status` in the process that has it open. A run that crashed is "failed"."""
    first_message: str
    started: datetime
    updated: datetime
    store: Path | None = field(repr=False)
    learner: str | None = None
    """For a run on a served page, the learner's pseudonymous id."""
    variant: str | None = field(default=None, repr=False)
    """The workflow variant that the learner was assigned in an experiment."""
    version: str = field(default="", repr=False)
    """A digest of the workflow's text, as the run last followed it."""
    stopped: bool = field(default=False, repr=False)
    """True if `status` is "failed" only because the run was stopped."""
    hidden: bool = field(default=False, repr=False)
    """True if the learner has deleted it, and only the teacher can see it."""
    halt: Halt | None = field(default=None, repr=False)
    class_name: str | None = field(default=None, repr=False)
    assignment: str | None = field(default=None, repr=False)
    """For a run on a served page, the assignment's name."""
    assignment_id: str | None = field(default=None, repr=False)
    attempt: int | None = field(default=None, repr=False)
    """The number of this run among the learner's runs of the assignment, from 1. None before their first answer."""

    def snapshot(self) -> RunSnapshot:
        """Read the whole run from the store, even if another process has it open.

        Returns:
            Its current status, messages, steps and memory.

        Raises:
            RunError: The run has been deleted.
        """
        return read_run(Store.open(self.store, create=False), self.id)


class StoredRuns(list[StoredRun]):
    """A list of stored runs, newest first."""

    def __init__(
        self, store: Store, learner: str | None = None, run_id: str | None = None, assignment: str | None = None
    ) -> None:
        self._store = store
        super().__init__(_iter_stored_runs(store, store.list_runs(learner, run_id, assignment)))

    def snapshots(self) -> Iterator[tuple[StoredRun, RunSnapshot]]:
        """Yield each run with its snapshot, skipping those that were deleted after they were listed."""
        for run in self:
            with suppress(NoSuchRunError):
                yield run, read_run(self._store, run.id)

    def flags(self) -> list[Flag]:
        """List the flags of these runs.

        Returns:
            The flags, oldest first.
        """
        run_ids = {run.id for run in self}
        return [flag for flag in self._store.list_flags() if flag.run in run_ids]

    def to_pandas(self) -> "pd.DataFrame":
        """Tabulate the runs.

        Returns:
            One row per run, with its memory in the `state.` columns.
        """
        import pandas as pd

        rows = [_build_row(run, snapshot, self._store.list_flags(run.id)) for run, snapshot in self.snapshots()]
        return pd.DataFrame(rows, columns=None if rows else _COLUMNS)

    def messages(self) -> "pd.DataFrame":
        """Tabulate the messages of all these runs.

        Returns:
            One row per message, with the columns run, learner, role, node, text and time.
        """
        import pandas as pd

        rows = [
            (run.id, run.learner, message.role, message.node, message.text, message.time)
            for run, snapshot in self.snapshots()
            for message in snapshot.messages
        ]
        return pd.DataFrame(rows, columns=["run", "learner", "role", "node", "text", "time"])

    def get_steps(self) -> "pd.DataFrame":
        """Tabulate the steps of all these runs.

        Returns:
            One row per step, with its run, node, text, answer, points and usage. The `changes.` columns have the
            values that it wrote to memory.
        """
        return build_step_table(self.snapshots())

    def to_xapi(self, base_url: str, *, include_answers: bool = False) -> list[dict[str, Any]]:
        """Convert the scored responses to xAPI 1.0.3 statements. Runs that lack a requested `consent` are left out.

        Args:
            base_url: A URL of your own, which prefixes the ids of learners and activities. It is never contacted.
            include_answers: Whether to include what each learner answered.

        Returns:
            An "answered" statement for each response and a "completed" one for each finished run, oldest first.

        Raises:
            RunError: `base_url` is not an HTTP URL.
        """
        return build_xapi_statements(self.snapshots(), base_url, includes_answers=include_answers)


def read_run(store: Store, run_id: str) -> RunSnapshot:
    """Take a snapshot of a stored run, even if another process has it open."""
    while True:
        with store.read_transaction():
            store.require_run(run_id)
            listings = store.list_runs(run_id=run_id)
            projection = load_projection(store, run_id, store.read_file)
            text = store.read_workflow(listings[0].workflow.digest)
        for run in _iter_stored_runs(store, listings):
            if run.updated == to_local_datetime(listings[0].updated):
                return RunSnapshot.from_projection(run_id, _parse_version(text), projection, run.status, run.halt)


class Scored(Protocol):
    @property
    def score(self) -> Score: ...


def has_score(snapshot: Scored) -> bool:
    return bool(snapshot.score.points or snapshot.score.max_points or snapshot.score.responses)


def select_first_attempts[T: Scored](pairs: Iterable[tuple[StoredRun, T]]) -> list[tuple[StoredRun, T]]:
    """Keep one run for each learner and assignment: the first attempt with a score, or else the first attempt.

    Runs outside a class are all kept. The order is unchanged.
    """
    all_pairs = list(pairs)
    first_ids: dict[tuple[str | None, str | None], str] = {}
    for run, _ in sorted(all_pairs, key=lambda pair: (not has_score(pair[1]), pair[0].attempt or 0)):
        if run.attempt:
            first_ids.setdefault((run.assignment_id, run.learner), run.id)
    return [
        (run, snapshot)
        for run, snapshot in all_pairs
        if not run.assignment_id or first_ids.get((run.assignment_id, run.learner)) == run.id
    ]


def _build_row(run: StoredRun, snapshot: RunSnapshot, flags: list[Flag]) -> dict[str, Any]:
    turn_count = sum(message.role == "user" for message in snapshot.messages)
    identifiers = [run.id, run.learner, run.workflow, run.variant, run.version, snapshot.status, snapshot.node]
    metrics = [turn_count, run.started, run.updated, sum_if_known(snapshot.usage[:2]), snapshot.usage.cost]
    points = (snapshot.score.points, snapshot.score.max_points) if has_score(snapshot) else (None, None)
    outcome = [snapshot.error, [flag.name for flag in flags], run.class_name, run.assignment, run.attempt, *points]
    row = dict(zip(_COLUMNS, [*identifiers, *metrics, *outcome], strict=True))
    return row | {f"state.{name}": deepcopy(value) for name, value in snapshot.memory.items()}


def _get_idle_status(listing: Listing) -> Status | None:
    match listing.last:
        case None | StepEvent(status="waiting") | WatchEvent(message_id=str()):
            return "waiting"
        case StepEvent(status="done", next=None):
            return "finished"
    return None


def _was_stopped(listing: Listing) -> bool:
    match listing.last:
        case StepEvent(status="stopped") | WatchEvent(stopped=True):
            return True
    return False


def _iter_stored_runs(store: Store, listings: list[Listing]) -> Iterator[StoredRun]:
    """A run in the middle of a step is "running" if its lock is held and it has no `halt` reason."""
    undetermined_ids = {
        listing.id for listing in listings if not _get_idle_status(listing) and listing.halt in (None, "debugger")
    }
    locked_ids = find_locked_runs(store.path, undetermined_ids)
    for listing in listings:
        # Its process may have finished the step and released the lock after it was listed.
        if listing.id in undetermined_ids - locked_ids and (current_listings := store.list_runs(run_id=listing.id)) != [
            listing
        ]:
            yield from _iter_stored_runs(store, current_listings)
            continue
        status = _get_idle_status(listing)
        halt = None if status else listing.halt
        if not status and (halt == "rehearsal" or listing.id in locked_ids):
            status = "waiting" if halt else "running"
        yield StoredRun(
            listing.id,
            listing.workflow.name,
            listing.workflow.source,
            status or "failed",
            listing.first_message or "",
            to_local_datetime(listing.started),
            to_local_datetime(listing.updated),
            store.path,
            listing.learner,
            listing.variant,
            listing.workflow.digest,
            not status and _was_stopped(listing),
            bool(listing.hidden),
            halt,
            listing.class_name,
            listing.assignment,
            listing.assignment_id,
            listing.attempt,
        )


def runs(store: StoreChoice = None) -> StoredRuns:
    """List the runs in a store. A served run that its learner never answered is omitted, unless it has a flag.

    Args:
        store: The path of the store. None uses the default store.

    Returns:
        The runs, newest first.

    Raises:
        RunError: There is no store at that path.
    """
    stored_runs = StoredRuns(run_store := Store.open(store, create=False))
    stored_runs[:] = [
        run for run in stored_runs if run.attempt or not run.assignment_id or run_store.list_flags(run.id)
    ]
    return stored_runs
