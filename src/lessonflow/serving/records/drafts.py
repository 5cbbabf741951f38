"""A learner's half-filled forms and unsent uploads. They survive a killed server, but are not synced."""

import json
from collections.abc import Callable

from lessonflow.chat.draft_store import DraftFile, DraftStore, DraftValues
from lessonflow.engine import Store

_OF_RUN = "assignment = ? AND learner = ? AND run = ?"


class PersistentDraftStore(DraftStore):
    def __init__(self, store: Store, assignment_id: str, learner: str, get_run_id: Callable[[], str]) -> None:
        self._store, self._assignment_id, self._learner, self._get_run_id = store, assignment_id, learner, get_run_id

    def _get_key(self) -> tuple[str, str, str]:
        return self._assignment_id, self._learner, self._get_run_id()

    def load_values(self) -> DraftValues | None:
        rows = self._store.execute_sql(f"SELECT data FROM drafts WHERE {_OF_RUN}", *self._get_key())
        return next((DraftValues(*json.loads(data)) for (data,) in rows), None)

    def save_values(self, values: DraftValues) -> None:
        statement = "INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?)"
        self._store.execute_sql(statement, *self._get_key(), json.dumps(values))

    def load_files(self) -> list[DraftFile]:
        query = f"SELECT key, field, name, data FROM draft_files WHERE {_OF_RUN} ORDER BY rowid"
        return [DraftFile(*row) for row in self._store.execute_sql(query, *self._get_key())]

    def save_file(self, file: DraftFile) -> None:
        self._store.execute_sql("INSERT INTO draft_files VALUES (?, ?, ?, ?, ?, ?, ?)", *self._get_key(), *file)

    def remove_files(self, keys: list[str]) -> None:
        statement = "DELETE FROM draft_files WHERE key IN (SELECT value FROM json_each(?))"
        self._store.execute_sql(statement, json.dumps(keys))

    def erase(self) -> None:
        for table in ("drafts", "draft_files"):
            self._store.execute_sql(f"DELETE FROM {table} WHERE {_OF_RUN}", *self._get_key())
        self._store.erase_journal()
