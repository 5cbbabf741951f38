"""A run's events, in the store and as a projection in memory."""

import asyncio
import gc
import secrets
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from weakref import finalize

from msgspec.structs import replace

from lessonflow._util.ids import generate_id
from lessonflow._util.logging import get_logger
from lessonflow.engine.events import (
    Event,
    FormDraftEvent,
    Recording,
    UserEvent,
    WorkEvent,
    WorkflowEvent,
    encode,
)
from lessonflow.engine.state.projection import Projection
from lessonflow.engine.state.snapshot import rename_keys
from lessonflow.engine.storage.locks import acquire_run_lock
from lessonflow.engine.storage.sqlite import FORMAT, Commit, Entries, Halt, Owner, SharedContent, Store
from lessonflow.engine.storage.workflow_changes import WorkflowChanges
from lessonflow.errors import RunError
from lessonflow.files.content import Content
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.version import Version

logger = get_logger(__name__)


def load_projection(
    store: Store, run_id: str, load_file: Callable[[str], str], known_events: Iterable[tuple[Event, float]] = ()
) -> Projection:
    # Loading creates no reference cycles, but in a long run garbage collection would take most of the time.
    was_gc_enabled = gc.isenabled()
    gc.disable()
    try:
        return Projection(known_events or store.read_events(run_id), load_file)
    finally:
        if was_gc_enabled:
            gc.enable()


def _remove_local_paths(event: Event) -> Event:
    """A recording is shared with other people, so it must not name this computer's directories."""
    if isinstance(event, WorkflowEvent):
        return replace(event, source="")
    return replace(event, traceback=None) if isinstance(event, WorkEvent) and event.traceback else event


class EventLog:
    """A message or a model's reply is synced to disk before it is applied, so nothing acts on unsaved data."""

    def __init__(
        self,
        store: Store,
        run_id: str | None = None,
        owner: Owner | None = None,
        known_events: Iterable[tuple[Event, float]] = (),
    ) -> None:
        """Open the stored run `run_id`. If it is None, create a run, which is stored with its first event.

        `known_events` avoids reading the events from the store again.
        """
        self.id = run_id or generate_id()
        self.path = store.path
        self.holder: object = None
        """A strong reference to the `Run`, so that `resume` can find it for as long as the lock is held."""
        self.projection = Projection(load_file=self._load_file)
        self.halt: Halt | None = None
        self.seed: int | None = None
        """For a run that is not stored yet. None draws one."""
        self.start_values: Mapping[str, Any] = {}
        """For a run that is not stored yet: the variables to override."""
        self._store: Store | None = store
        self._owner = owner or Owner()
        self._followed_workflow: tuple[str, str] | None = None
        """The digest and source of the latest workflow event, which may not be committed yet."""
        self.version: Version | None = None
        self._unwritten_count = 0
        """The number of trailing events that are applied but not written yet."""
        self._save_task: asyncio.Task[None] | None = None
        self._release_lock: Callable[[], object] | None = None
        if run_id:
            store.require_run(run_id)  # Only an id from the store may become the name of a lock file.
            self._acquire_lock()
            store.require_run(run_id)  # The previous lock holder may have deleted it.
            self.halt = store.read_halt(run_id)
            self._load_projection(known_events)

    def _load_projection(self, known_events: Iterable[tuple[Event, float]]) -> None:
        self.projection = load_projection(self.store, self.id, self._load_file, known_events)
        workflow_event = self.projection.workflow
        self._followed_workflow = (workflow_event.digest, workflow_event.source) if workflow_event else None
        self.version = None

    @property
    def store(self) -> Store:
        if self._store is None:
            raise RunError(f'This run is closed. Open it again with lessonflow.resume("{self.id}").')
        return self._store

    @property
    def closed(self) -> bool:
        return self._store is None

    def _load_file(self, digest: str) -> str:
        return self.store.read_file(digest)

    def _acquire_lock(self) -> None:
        self._release_lock = self._release_lock or finalize(self, acquire_run_lock(self.store.path, self.id))

    def append(self, *events: Event, files: Iterable[Content] = (), workflow: Version | None = None) -> None:
        """Write `events` in one synced commit. With group commits, they are applied only when that commit completes."""
        self._acquire_lock()
        shared: dict[str, list[Entries]] = {"files": [file.iter_entries for file in files]} if files else {}
        if workflow:
            shared["workflows"] = [{workflow.digest: workflow.bundle}.items]
        if self.store.writer:
            self._save_task = asyncio.create_task(self._commit_in_group(events, shared, self._save_task))
        else:
            self.store.append(commit := self._create_commit(events, shared))
            self._apply_commit(commit, len(events))

    async def wait_until_saved(self) -> None:
        """Wait until the appended events are committed. Raises `StoreError` if the commit failed."""
        while task := self._save_task:
            await asyncio.wait([task])
            if self._save_task is task:
                self._save_task = None
                if task.exception():
                    self._followed_workflow = None
                task.result()

    async def _commit_in_group(
        self, events: Sequence[Event], shared: SharedContent, previous_task: asyncio.Task[None] | None
    ) -> None:
        if previous_task:
            await previous_task
        assert self.store.writer
        if (commit := self._create_commit(events, shared)).events:
            await self.store.writer.commit(commit)
            self._apply_commit(commit, len(events))

    def append_deferred(self, event: Event) -> None:
        """Apply a deterministic step's event now. It is written with the next event, or when the run yields to the
        loop.
        """
        if self._save_task:
            self.append(event)
            return
        self.projection.apply(event, time.time())
        self._unwritten_count += 1
        if self._unwritten_count == 1 and not self.store.writer:
            asyncio.get_running_loop().call_soon(self.flush_deferred_events)

    def flush_deferred_events(self) -> None:
        if self._unwritten_count and not self._save_task:
            with suppress(RunError):  # The next append retries the write, and reports the error.
                self.store.append(self._create_commit((), {}), sync=False)
                self._unwritten_count = 0

    def _create_commit(self, events: Sequence[Event], shared: SharedContent) -> Commit:
        projection = self.projection
        position = projection.event_count - self._unwritten_count
        times = projection.times[position:] + [time.time()] * len(events)
        return Commit(self.id, position, [*projection.events[position:], *events], times, shared, self._owner)

    def _apply_commit(self, commit: Commit, new_event_count: int) -> None:
        self._unwritten_count = 0
        for index in range(len(commit.events) - new_event_count, len(commit.events)):
            self.projection.apply(commit.events[index], commit.times[index])

    def set_halt(self, halt: Halt | None) -> None:
        """Store why the run is halted in the middle of a step, for other processes to read."""
        if halt != self.halt:
            self.flush_deferred_events()
            with suppress(RunError):  # The status in this process does not depend on the write.
                self.store.set_halt(self.id, halt)
                self.halt = halt

    def follow_workflow(self, flow: EditableWorkflow) -> Version:
        """Return the current version of `flow`, and append a workflow event if it has changed."""
        version, source = flow.version, flow.source
        if (version.digest, source) != self._followed_workflow:
            event = WorkflowEvent(version.digest, version.definition.name, source)
            self._add_memory_changes(event, version)
            self.append(event, workflow=version)
            self._followed_workflow = version.digest, source
        self.version = version
        return version

    def _add_memory_changes(self, event: WorkflowEvent, version: Version) -> None:
        projection = self.projection
        if projection.workflow is None:
            event.seed = secrets.randbits(48) if self.seed is None else self.seed
            event.start_values = dict(self.start_values)
        if changes := self._compare_versions(version):
            event.renamed, event.frames = changes.renamed, changes.update_memories(projection.snapshot)
            old_memory = rename_keys(projection.snapshot.root_memory, event.renamed.fields if event.renamed else {})
            new_values = event.frames.pop("").items()
            event.variables = {name: value for name, value in new_values if old_memory.get(name, event) is not value}
        if not projection.steps:
            variables, start_values = version.definition.variables, event.start_values or projection.start_values
            event.variables |= {name: start_values.get(name, value) for name, value in variables.items()}

    def _load_last_version(self) -> Version | None:
        if (workflow_event := self.projection.workflow) and (
            not self.version or self.version.digest != workflow_event.digest
        ):
            self.version = Version(self.store.read_workflow(workflow_event.digest))
        return self.version

    def has_pending_renames(self, flow: EditableWorkflow) -> bool:
        """Whether `flow` has renames that are not applied to the run yet."""
        changes = flow.version is not self.version and self._compare_versions(flow.version)
        return bool(changes and changes.renamed)

    def _compare_versions(self, version: Version) -> WorkflowChanges | None:
        """Return the changes since the last followed version, or None if the run has not begun or there are none."""
        workflow_event = self.projection.workflow
        if not workflow_event or not self.projection.node or workflow_event.digest == version.digest:
            return None
        last_version = self._load_last_version()
        return WorkflowChanges(last_version, version) if last_version else None

    def _get_events_through(self, message_id: str) -> list[tuple[Event, float]]:
        projection = self.projection
        if message_id not in projection.message_end_indexes:
            raise RunError(f"This run has no message with the id {message_id!r}. See run.messages.")
        return list(
            zip(projection.events[: projection.message_end_indexes[message_id]], projection.times, strict=False)
        )

    def rewind(self, message_id: str) -> None:
        kept_events = self._get_events_through(message_id)
        self.store.truncate(self.id, len(kept_events))
        self._unwritten_count = 0  # Messages are written at once, so all unwritten events came after this one.
        self._load_projection(kept_events)
        logger.info("Run %s: rewound to message %s, keeping %d events", self.id, message_id, len(kept_events))

    def fork(self, message_id: str) -> EventLog:
        kept_events, run_id = self._get_events_through(message_id), generate_id()
        self.store.copy_run(self.id, len(kept_events), run_id)
        logger.info("Run %s: forked at message %s as run %s", self.id, message_id, run_id)
        return EventLog(self.store, run_id, known_events=kept_events)

    def encode_recording(self) -> str:
        store = self.store
        events = list(map(_remove_local_paths, self.projection.events))
        file_groups = (
            files for event in events if isinstance(event, UserEvent | FormDraftEvent) for files in event.files.values()
        )
        workflows = {
            event.digest: store.read_workflow(event.digest) for event in events if isinstance(event, WorkflowEvent)
        }
        files = {
            digest: store.read_file(digest) for files in file_groups for _, *digests in files for digest in digests
        }
        return encode(Recording(FORMAT, events, workflows, files)).decode()

    def close(self) -> None:
        if self._release_lock:
            self._release_lock()
        self._store = self.holder = None
