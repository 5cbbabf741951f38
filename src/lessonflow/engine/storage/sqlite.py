"""The SQLite store, with one append-only event log for each run."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary

from lessonflow._util.clock import to_local_datetime
from lessonflow._util.disk import PRIVATE_DIRECTORY, ensure_private_directory
from lessonflow._util.ids import generate_id
from lessonflow._util.signals import Signal
from lessonflow.engine.events import Event, StepEvent, UserEvent, WorkflowEvent, decode, encode
from lessonflow.engine.storage.class_file import delete_class_file, get_class_file_path, import_classes
from lessonflow.engine.storage.class_tables import CLASS_TABLES, REFERENCE_TABLES
from lessonflow.engine.storage.database import Database
from lessonflow.engine.storage.flags import UNREAD, Flag, FlagUpdate
from lessonflow.engine.storage.group_commit import GroupCommit
from lessonflow.engine.storage.locks import ReleaseLock, acquire_run_lock, find_locked_runs
from lessonflow.engine.storage.lti_tables import LTI_TABLES
from lessonflow.engine.storage.sources import decode_source, encode_source
from lessonflow.errors import NoSuchRunError, RunError
from lessonflow.files.blobs import encode_data_url
from lessonflow.models.protocol import sum_if_known

Entries = Callable[[], Iterable[tuple[str, str | bytes]]]
"""Yields (digest, content) pairs lazily, because a class's images may not fit in memory."""
SharedContent = Mapping[str, Sequence[Entries]]
"""The content that events reference by digest, for the tables "files" and "workflows"."""
MEMORY = ":memory:"

_MIGRATIONS = (
    """
    CREATE TABLE runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, started REAL NOT NULL);
    CREATE TABLE workflows (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE events (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        kind TEXT NOT NULL,
        time REAL NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (run, seq)
    );
    CREATE TABLE files (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
    CREATE TABLE replies (key TEXT PRIMARY KEY, data TEXT NOT NULL);
    CREATE INDEX file_events ON events (run, seq) WHERE kind IN ('user', 'answers');
    CREATE INDEX workflow_events ON events (run, seq) WHERE kind = 'workflow'
    """,
    """
    ALTER TABLE runs ADD COLUMN learner TEXT;
    CREATE INDEX learners ON runs (learner) WHERE learner IS NOT NULL
    """,
    """
    ALTER TABLE runs ADD COLUMN halt TEXT;
    ALTER TABLE runs ADD COLUMN variant TEXT;
    ALTER TABLE runs ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE flags (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        name TEXT NOT NULL,
        message TEXT NOT NULL,
        time REAL NOT NULL,
        message_id TEXT NOT NULL,
        seen INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (run, message_id, name)
    )
    """,
    """
    ALTER TABLE flags ADD COLUMN urgent INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE flags ADD COLUMN alerted INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX unseen_flags ON flags (time) WHERE NOT seen
    """,
    CLASS_TABLES + REFERENCE_TABLES + LTI_TABLES,
)
FORMAT = len(_MIGRATIONS)
_FIRST_FORMAT_WITH_CLASSES = 5
_RUN_KEY_QUERY = "(SELECT key FROM runs WHERE id = ?)"
_NEXT_ATTEMPT_QUERY = (
    "(SELECT coalesce(max(attempt), 0) + 1 FROM runs AS other "
    "WHERE other.assignment = runs.assignment AND other.learner = runs.learner)"
)
_open_stores: WeakValueDictionary[tuple[int, Path], Store] = WeakValueDictionary()
_open_stores_lock = threading.Lock()


Halt = Literal["debugger", "rehearsal", "retry"]
"""What a run that is halted in the middle of a step waits for. Without one, it is running if its lock is held."""


class Owner(NamedTuple):
    """The learner, the workflow variant and the assignment's id of a served run."""

    learner: str | None = None
    variant: str | None = None
    assignment: str | None = None


class Commit(NamedTuple):
    """Events to add to one run."""

    run_id: str
    position: int
    events: Sequence[Event]
    times: Sequence[float]
    shared: SharedContent
    owner: Owner
    """Saved with the run's first event."""


class Listing(NamedTuple):
    id: str
    learner: str | None
    variant: str | None
    hidden: bool
    halt: Halt | None
    started: float
    updated: float
    first_message: str | None
    assignment_id: str | None
    assignment: str | None
    class_name: str | None
    attempt: int | None
    workflow: WorkflowEvent
    last: Event | None
    """The latest user, step or watch event."""


type Write = Commit | FlagUpdate | Callable[[Store], None]


def _starts_attempt(commit: Commit) -> bool:
    """An answer starts an attempt, and so do the drawing of a variant and the end of a run that asks nothing."""
    return (not commit.position and bool(commit.owner.variant)) or any(
        isinstance(event, UserEvent) or (isinstance(event, StepEvent) and event.status == "done" and not event.next)
        for event in commit.events
    )


class Store(Database):
    application_id, migrations = 0x4C464C57, _MIGRATIONS

    def __init__(self, path: Path | None) -> None:
        self._has_imported_classes = False
        super().__init__(path)
        if path and self._has_imported_classes:
            with self._lock_and_wrap_errors():
                delete_class_file(path)
        self.flagged = Signal()
        """Fires when this process adds a flag other than `UNREAD`."""
        self.writer: GroupCommit[Write] | None = None
        self.writer_connection: Store | None = None
        """The connection that `writer` uses. Slow work on it does not block this connection."""

    def _has_external_data(self) -> bool:
        return bool(self.path and get_class_file_path(self.path).exists())

    def _migrate_data(self, old_version: int) -> None:
        if self.path and old_version < _FIRST_FORMAT_WITH_CLASSES:
            import_classes(self, self.path)
            self._has_imported_classes = True

    @classmethod
    def open(cls, choice: StoreChoice, *, create: bool = True) -> Store:
        """Return the store for `choice`. A process has one connection for each file."""
        if isinstance(choice, Store):
            return choice
        if choice == MEMORY:
            return cls(None)
        path = (ensure_private_directory() / "runs.db" if choice is None else Path(choice).expanduser()).resolve()
        with _open_stores_lock:
            if not path.exists():
                if choice is not None and not create:
                    raise RunError(f"There is no store at {path}.")
                _open_stores.pop((os.getpid(), path), None)
            store = _open_stores[os.getpid(), path] = _open_stores.get((os.getpid(), path)) or cls(path)
            return store

    @classmethod
    def open_if_exists(cls, choice: StoreChoice) -> Store | None:
        """Like `open`, but it creates nothing."""
        if isinstance(choice, Store):
            return choice
        path = PRIVATE_DIRECTORY / "runs.db" if choice is None else Path(choice).expanduser()
        return cls.open(path) if path.is_file() else None

    def encode_source(self, source: str) -> str:
        return encode_source(source, self.path)

    def decode_source(self, source: str) -> str:
        return decode_source(source, self.path)

    def acquire_lock(self, name: str) -> ReleaseLock:
        """Acquire a lock that the operating system releases if this process dies."""
        return acquire_run_lock(self.path, name)

    def find_held_locks(self, names: Iterable[str]) -> set[str]:
        return find_locked_runs(self.path, names)

    def enable_group_commits(self) -> None:
        """Enable group commits, which a worker thread writes, so that a sync does not block a server's event loop."""
        if self.path and not self.writer:
            self.writer_connection = Store(self.path)
            self.writer = GroupCommit(self.writer_connection.append)

    async def run_write[T](self, operation: Callable[[Store], T]) -> T:
        """Run `operation` in an unsynced transaction. With group commits, it gets the worker thread's connection."""
        results: list[T] = []

        def write(store: Store) -> None:
            results.append(operation(store))

        if self.writer:
            await self.writer.commit(write)
        else:
            self.append(write)
        return results[-1]

    def require_run(self, run_id: str) -> None:
        if not self.execute_sql("SELECT 1 FROM runs WHERE id = ?", run_id):
            raise NoSuchRunError(f'There is no run "{run_id}" in {self.path}. lessonflow.runs() lists those that are.')

    def _insert_run(self, run_id: str, owner: Owner) -> None:
        self._db.execute(
            "INSERT INTO runs (id, started, learner, variant, assignment) VALUES (?, ?, ?, ?, ?)",
            (run_id, time.time(), *owner),
        )

    def copy_run(self, source: str, count: int, run_id: str) -> None:
        """Add a run with the first `count` events of another."""
        with self.transaction():
            self._insert_run(run_id, Owner())
            self._db.execute(
                f"INSERT INTO events SELECT {_RUN_KEY_QUERY}, seq, kind, time, data "
                f"FROM events WHERE run = {_RUN_KEY_QUERY} AND seq < ?",
                (run_id, source, count),
            )

    def archive_attempt(self, run_id: str) -> None:
        """Keep a learner's attempt as a hidden copy, and make the run `run_id` their next attempt."""
        with self.transaction():
            self.copy_run(run_id, sys.maxsize, copy_id := generate_id())
            columns = "started, learner, variant, assignment, attempt"
            self.execute_sql(
                f"UPDATE runs SET hidden = 1, ({columns}) = (SELECT {columns} FROM runs WHERE id = ?) WHERE id = ?",
                *(run_id, copy_id),
            )
            statement = f"UPDATE runs SET attempt = {_NEXT_ATTEMPT_QUERY}, started = ? WHERE id = ?"
            self.execute_sql(statement, time.time(), run_id)

    def append(self, *writes: Write, sync: bool = True) -> None:
        """Write in one transaction. Without `sync` it survives a crash, but not a power cut before the next sync."""
        with self.transaction(sync=sync and not all(map(callable, writes))):
            for write in writes:
                if isinstance(write, Commit):
                    self._write_events(write)
                elif isinstance(write, FlagUpdate):
                    self._write_flags(write)
                else:
                    write(self)

    def _write_events(self, commit: Commit) -> None:
        run_id, position, events, times, shared, owner = commit
        if not position:
            self._insert_run(run_id, owner)
        for table, sources in shared.items():
            for entry in (entry for entries in sources for entry in entries()):
                self._db.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", entry)
        rows = [
            (run_id, seq, event.__struct_config__.tag, timestamp, encode(event).decode())
            for seq, (event, timestamp) in enumerate(zip(events, times, strict=True), position)
        ]
        self._db.executemany(f"INSERT INTO events VALUES ({_RUN_KEY_QUERY}, ?, ?, ?, ?)", rows)
        if _starts_attempt(commit):
            self._db.execute(
                f"UPDATE runs SET attempt = {_NEXT_ATTEMPT_QUERY} WHERE id = ? AND attempt IS NULL AND EXISTS "
                "(SELECT 1 FROM assignments JOIN members USING (class) "
                "WHERE assignments.id = runs.assignment AND members.learner = runs.learner AND NOT preview)",
                (run_id,),
            )

    def _write_flags(self, update: FlagUpdate) -> None:
        if UNREAD not in update.texts:
            statement = f"DELETE FROM flags WHERE run = {_RUN_KEY_QUERY} AND message_id = ? AND name = ?"
            self._db.execute(statement, (update.run_id, update.message_id, UNREAD))
        for name, text in update.texts.items():
            # An unread flag keeps its time, which is when the message arrived. A hit keeps its first text.
            self._db.execute(
                "INSERT INTO flags (run, name, message, time, message_id, urgent) "
                "SELECT key, ?, ?, ?, ?, ? FROM runs WHERE id = ? "
                "ON CONFLICT DO UPDATE SET message = excluded.message, urgent = excluded.urgent WHERE name = ?",
                (
                    *(name, text, time.time(), update.message_id, name != UNREAD or update.is_unread_urgent),
                    *(update.run_id, UNREAD),
                ),
            )

    def read_events(self, run_id: str, start: int = 0) -> list[tuple[Event, float]]:
        """Return the run's events from index `start`, each with its timestamp."""
        rows = self.execute_sql(
            f"SELECT data, time FROM events WHERE run = {_RUN_KEY_QUERY} AND seq >= ? ORDER BY seq", run_id, start
        )
        return [(decode(data), timestamp) for data, timestamp in rows]

    def read_start_values(self, run_id: str) -> dict[str, Any]:
        event, _ = self.read_events(run_id)[0]
        return event.start_values if isinstance(event, WorkflowEvent) else {}

    def has_scored_step_after(self, run_id: str, message_id: str) -> bool:
        """Whether a rewind to the message would remove points, or a try at a question."""
        events = (event for event, _ in reversed(self.read_events(run_id)))
        later_events = takewhile(lambda e: message_id != getattr(e, "message_id", getattr(e, "id", None)), events)
        steps = (event for event in later_events if isinstance(event, StepEvent))
        return any(step.points or (step.response and step.response.attempts) for step in steps)

    def sum_costs(self, run_ids: Sequence[str]) -> float | None:
        """None if a cost is unknown. A call that one run has copied from another counts once."""
        rows = self.execute_sql(
            "SELECT DISTINCT json_extract(data, '$.usage[2]'), seq, time FROM runs CROSS JOIN events ON run = key "
            "WHERE id IN (SELECT value FROM json_each(?)) "
            "AND coalesce(json_type(data, '$.usage'), json_type(data, '$.request')) NOT NULL",
            json.dumps(run_ids),
        )
        return sum_if_known(row[0] for row in rows)

    def read_file(self, digest: str) -> str:
        """Stored bytes are returned as a data URL."""
        content = self.execute_sql("SELECT content FROM files WHERE digest = ?", digest)[0][0]
        return encode_data_url(content) if isinstance(content, bytes) else str(content)

    def read_workflow(self, digest: str) -> str:
        return str(self.execute_sql("SELECT text FROM workflows WHERE digest = ?", digest)[0][0])

    def read_halt(self, run_id: str) -> Halt | None:
        return next((row[0] for row in self.execute_sql("SELECT halt FROM runs WHERE id = ?", run_id)), None)

    def set_halt(self, run_id: str, halt: Halt | None) -> None:
        self.execute_sql("UPDATE runs SET halt = ? WHERE id = ?", halt, run_id)

    def hide_run(self, run_id: str) -> None:
        """Remove a run from its learner's list, and keep it for the teacher."""
        with self.transaction():
            self.execute_sql("UPDATE runs SET hidden = 1 WHERE id = ?", run_id)

    async def update_flags(self, update: FlagUpdate) -> None:
        """A new flag is synced. A removal alone is not: if it is lost, the message is classified again."""
        if self.writer:
            await self.writer.commit(update)
        else:
            self.append(update, sync=bool(update.texts))
        if update.texts.keys() - {UNREAD}:
            self.flagged.fire()

    def list_flags(self, run_id: str | None = None) -> list[Flag]:
        """Return the flags of `run_id`, or of all runs, oldest first."""
        return self._select_flags("id = ?", run_id) if run_id else self._select_flags("true")

    def list_class_flags(self, class_id: str, *, unseen_only: bool = False) -> list[Flag]:
        """Omits the flags of an instructor's preview."""
        condition = (
            "assignment IN (SELECT id FROM assignments WHERE class = ?1) "
            "AND +learner NOT IN (SELECT learner FROM members WHERE class = ?1 AND preview)"
        )
        return self._select_flags(f"{condition} AND NOT seen" if unseen_only else condition, class_id)

    def _select_flags(self, condition: str, *values: object) -> list[Flag]:
        columns = "name, message, time, message_id, seen, id, urgent, alerted"
        # CROSS JOIN fixes the order of the loops, so that other runs' flags are not scanned.
        rows = self.execute_sql(
            f"SELECT {columns} FROM runs CROSS JOIN flags ON run = key WHERE {condition} ORDER BY time", *values
        )
        return [
            Flag(name, message, to_local_datetime(timestamp), message_id, bool(seen), run, bool(urgent), bool(alerted))
            for name, message, timestamp, message_id, seen, run, urgent, alerted in rows
        ]

    def measure_flag_backlog(self, run_id: str) -> tuple[int, int]:
        """The number of a run's unseen flags, and the length of their texts."""
        query = f"SELECT count(*), total(length(message)) FROM flags WHERE run = {_RUN_KEY_QUERY} AND seen = 0"
        count, characters = self.execute_sql(query, run_id)[0]
        return count, int(characters)

    def mark_seen(self, *flags: Flag) -> None:
        self._set_flag_column("seen", flags)

    def mark_alerted(self, *flags: Flag) -> None:
        self._set_flag_column("alerted", flags)

    def _set_flag_column(self, column: Literal["seen", "alerted"], flags: Iterable[Flag]) -> None:
        statement = f"UPDATE flags SET {column} = 1 WHERE run = {_RUN_KEY_QUERY} AND message_id = ? AND name = ?"
        with self.transaction():
            self._db.executemany(statement, [(flag.run, flag.message_id, flag.name) for flag in flags])

    def read_reply(self, key: str) -> dict[str, Any] | None:
        """Return the reply that a study has cached under `key`."""
        return next(
            (json.loads(row[0]) for row in self.execute_sql("SELECT data FROM replies WHERE key = ?", key)), None
        )

    def save_reply(self, key: str, reply: Mapping[str, Any]) -> None:
        """Cache `reply` without a sync: it survives a crash, and after a power cut the last few are requested again.

        Its key "run" may list the runs that it quotes. It is deleted when one of those is rewound or deleted.
        """
        self.execute_sql("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, json.dumps(reply))

    def delete_replies(self) -> None:
        self._delete_securely("DELETE FROM replies")

    def truncate(self, run_id: str, count: int) -> None:
        self._delete_securely(f"DELETE FROM events WHERE run = {_RUN_KEY_QUERY} AND seq >= ?", run_id, count)

    def delete(self, run_id: str) -> None:
        self._delete_securely("DELETE FROM runs WHERE id = ?", run_id)

    def delete_except_unseen_flags(self, run_id: str) -> None:
        """Delete a run. If it has flags that no teacher has seen, they stay, on a hidden run with no messages."""
        if not self.measure_flag_backlog(run_id)[0]:
            self.delete(run_id)
            return
        self.hide_run(run_id)
        self.execute_sql(f"DELETE FROM flags WHERE run = {_RUN_KEY_QUERY} AND seen", run_id)
        self.truncate(run_id, 1)

    def _delete_securely(self, statement: str, *values: str | int) -> None:
        """Execute `statement`. Triggers erase the content that it leaves unreferenced. `values[0]` is a run id."""
        with self.transaction():
            self._db.execute(statement, values)
            if values:
                self._db.execute(
                    "DELETE FROM replies WHERE key IN (SELECT reply FROM quoted_runs WHERE run = ?)", values[:1]
                )
        self.erase_journal()

    def list_runs(
        self, learner: str | None = None, run_id: str | None = None, assignment: str | None = None
    ) -> list[Listing]:
        """List the runs that match all given arguments, newest first. Reads a fixed number of events per run."""

        def select_event(column: str, where: str, order: str) -> str:
            return f"(SELECT {column} FROM events WHERE run = key AND {where} ORDER BY seq {order} LIMIT 1)"

        columns = (
            select_event("time", "true", "DESC"),
            select_event("json_extract(data, '$.text')", "kind = 'user'", "ASC"),
            "assignment, assignments.name, classes.name, attempt",
            select_event("data", "kind = 'workflow'", "DESC"),
            select_event("data", "kind IN ('user', 'step', 'watch')", "DESC"),
        )
        arguments = {"learner": learner, "runs.id": run_id, "assignment": assignment}
        filters = {name: value for name, value in arguments.items() if value}
        rows = self.execute_sql(
            f"SELECT runs.id, learner, variant, hidden, halt, started, {', '.join(columns)} FROM runs "
            "LEFT JOIN assignments ON assignments.id = assignment LEFT JOIN classes ON classes.id = class "
            f"WHERE {' AND '.join(['true', *(f'{name} = ?' for name in filters)])} ORDER BY 7 DESC, attempt DESC",
            *filters.values(),
        )
        return [
            Listing._make([*row, decode(workflow), last and decode(last)]) for *row, workflow, last in rows if workflow
        ]


StoreChoice = str | PathLike[str] | Store | None
