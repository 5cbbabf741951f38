"""An SQLite file that is private to its owner, has a format version, and can be shared by threads and processes."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar
from weakref import finalize

from lessonflow._util.disk import add_to_gitignore
from lessonflow._util.ids import generate_id
from lessonflow._util.logging import get_logger
from lessonflow.engine.storage.file_systems import is_on_local_disk
from lessonflow.engine.storage.locks import hold_exclusive_lock
from lessonflow.errors import StoreError

logger = get_logger(__name__)

_PRAGMAS = (
    "synchronous=FULL",
    "secure_delete=ON",
    "foreign_keys=ON",
    "journal_size_limit=4000000",  # Otherwise the log stays as large as the largest upload.
    "wal_autocheckpoint=100",  # Overwriting a short write-ahead log syncs twice as fast as growing one.
)


def _split_statements(script: str) -> Iterator[str]:
    """Split at each semicolon outside a trigger. `executescript` would commit the open transaction."""
    statement = ""
    for part in script.split(";"):
        if sqlite3.complete_statement(statement := f"{statement}{part};"):
            yield statement
            statement = ""


class Database:
    application_id: ClassVar[int]
    migrations: ClassVar[Sequence[str]]
    """The format version is the number of applied migrations. Append only."""

    def __init__(self, path: Path | None) -> None:
        """If `path` is None, the database is in memory."""
        self.path = path
        self._lock = threading.RLock()
        self._is_sync_enabled = True
        self._uses_wal = False
        with self._lock_and_wrap_errors():
            if path and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # SQLite gives its journal files the same mode.
                add_to_gitignore(path.parent, f"/{path.name}*")
            self._db = sqlite3.connect(path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False)
            finalize(self, self._db.close)
            is_outdated = self._read_format_version() < len(self.migrations)
            if is_outdated and path:
                path.chmod(0o600)
            # SQLite ignores the busy timeout when it changes `journal_mode`.
            with hold_exclusive_lock(path if is_outdated else None, "setting-up"):
                self._select_journal_mode()
                for pragma in _PRAGMAS:
                    self._db.execute(f"PRAGMA {pragma}")
                if is_outdated:
                    self._migrate()

    def _select_journal_mode(self) -> None:
        """A write-ahead log needs shared memory, which two computers on one network drive do not have.

        A file that has had a rollback journal keeps it, because the drive's own server sees it as a local disk.
        """
        # `page_count` rereads the header. Before that, `journal_mode` may predate another process's set-up.
        [(page_count,)] = self._db.execute("PRAGMA page_count")
        [(journal_mode,)] = self._db.execute("PRAGMA journal_mode")
        prefers_wal = (journal_mode == "wal" or not page_count) and self.path and is_on_local_disk(self.path)
        [(journal_mode,)] = self._db.execute(f"PRAGMA journal_mode={'WAL' if prefers_wal else 'TRUNCATE'}")
        self._uses_wal = journal_mode == "wal"

    def _read_format_version(self) -> int:
        application_id, format_version, table_count = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if table_count and application_id != self.application_id:
            raise StoreError(f"{self.path} is another program's database. Choose another file as the store.")
        if format_version > len(self.migrations):
            raise StoreError(f"{self.path} was written by a newer lessonflow. Upgrade to open it.")
        return int(format_version)

    def _migrate(self) -> None:
        with self.transaction(sync=self._has_external_data()):
            old_version = self._read_format_version()
            for migration in self.migrations[old_version:]:
                for statement in _split_statements(migration):
                    self._db.execute(statement)
            self._migrate_data(old_version)
            self._db.execute(f"PRAGMA application_id={self.application_id}")
            self._db.execute(f"PRAGMA user_version={len(self.migrations)}")
        if 0 < old_version < len(self.migrations):
            logger.info("Migrated %s from format %d to %d", self.path, old_version, len(self.migrations))

    def _has_external_data(self) -> bool:
        """Whether the migration replaces another file, and so needs a sync. Otherwise a lost one runs again."""
        return False

    def _migrate_data(self, old_version: int) -> None:
        """The part of the migrations that SQL cannot express. It runs in their transaction."""

    @contextmanager
    def _lock_and_wrap_errors(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, UnicodeError) as error:
                raise StoreError(f"The store {self.path} cannot be used: {error}.") from None

    def _set_sync_mode(self, is_enabled: bool) -> None:
        # With a rollback journal, a power cut after an unsynced commit could corrupt the file.
        if self._uses_wal and is_enabled != self._is_sync_enabled:
            self._db.execute(f"PRAGMA synchronous={'FULL' if is_enabled else 'NORMAL'}")
            self._is_sync_enabled = is_enabled

    @contextmanager
    def transaction(self, *, sync: bool = True) -> Iterator[None]:
        """A write transaction, or part of the enclosing one. Without `sync`, a power cut can lose it."""
        with self._lock_and_wrap_errors():
            if self._db.in_transaction:
                yield
                return
            self._set_sync_mode(sync)
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    @contextmanager
    def read_transaction(self) -> Iterator[None]:
        """A read transaction: its queries see one consistent state, even if other processes write."""
        with self._lock_and_wrap_errors():
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN")
                yield

    def execute_sql(self, statement: str, *values: object) -> list[Any]:
        """Return the rows of `statement`. A write that must survive a power cut needs a `transaction`."""
        with self._lock_and_wrap_errors():
            if not self._db.in_transaction and not statement.startswith("SELECT"):
                self._set_sync_mode(False)
            return self._db.execute(statement, values).fetchall()

    def erase_journal(self) -> None:
        """Truncate the write-ahead log, which still contains the rows that `secure_delete` zeroed in the main file."""
        self._checkpoint("TRUNCATE")

    def update_main_file(self) -> None:
        """Copy the write-ahead log's commits into the main file, without waiting for any reader or writer."""
        self._checkpoint("PASSIVE")

    def _checkpoint(self, mode: str) -> None:
        with self._lock_and_wrap_errors():
            self._db.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()

    def write_backup(self, path: Path) -> None:
        """Write one consistent state to `path`, atomically, while other processes keep writing."""
        temporary_path = path.with_name(f".{path.name}.{generate_id()}")
        try:
            temporary_path.touch(0o600, exist_ok=False)
            with self._lock, closing(sqlite3.connect(temporary_path)) as copy:
                self._db.backup(copy)
            add_to_gitignore(path.parent, f"/{path.name}*")
            temporary_path.replace(path)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"{path} cannot be written: {getattr(error, 'strerror', None) or error}.") from None
        finally:
            temporary_path.unlink(missing_ok=True)
