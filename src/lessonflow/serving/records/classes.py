"""Classes, their assignments, and each assignment's published version."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from math import isinf
from typing import Any, NamedTuple

from lessonflow._util.ids import generate_id
from lessonflow.engine import Store
from lessonflow.errors import RunError
from lessonflow.languages import Phrase

MAX_NAME_LENGTH = 80
_CLASS_COLUMNS = (
    "id, name, paused, external, participant_parameter, revision, "
    "max_cost, spent, over_budget, highest_cost, highest_watch_cost"
)


class NoSuchClassError(RunError):
    """A class was deleted while it was in use."""


class ClassRecord(NamedTuple):
    id: str
    name: str
    is_paused: bool
    is_external: bool
    """Its learners come from an LMS. No link or personal code opens it."""
    participant_parameter: str | None
    """In a study, the link's query parameter that holds a participant's id."""
    revision: int
    """Increases with each change that a server has to apply."""
    max_cost: float | None
    spent: float
    is_over_budget: bool
    """A server refuses the lesson's calls. That happens below `max_cost`, as a share is reserved for the watch."""
    highest_cost: float | None
    """Of a lesson's call so far. It stands in for the worst case on a model that has no token prices."""
    highest_watch_cost: float | None


class Assignment(NamedTuple):
    id: str
    class_id: str
    name: str
    is_closed: bool
    grading_run: str | None
    """The id of the run in which hand-ins were last graded, followed by "." and their form field."""


class Variant(NamedTuple):
    name: str
    """Empty in an assignment that has one workflow."""
    source: str
    """As `flow.source`."""
    file_digest: str | None
    """Of the workflow's saved text at the time of publication, which `bundle` may be ahead of."""
    files: Mapping[str, str] | None
    """By file name, the digest of each document and image. None if it was migrated and has not been served since."""
    bundle: str


def normalize_name(text: str) -> str:
    printable_text = "".join(character if character.isprintable() else " " * character.isspace() for character in text)
    return " ".join(printable_text.split())[:MAX_NAME_LENGTH]


def compute_content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _require_name(text: str) -> str:
    if not (name := normalize_name(text)):
        raise RunError(Phrase("class.emptyName"))
    return name


def _make_unique(text: str, find: Callable[[str], object]) -> str:
    name = _require_name(text)
    candidates = (f"{name[: MAX_NAME_LENGTH - 10]} ({number})" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if not find(candidate))


def _create_class_record(row: Sequence[Any]) -> ClassRecord:
    fields = zip(ClassRecord._fields, row, strict=True)
    return ClassRecord._make(bool(value) if name.startswith("is_") else value for name, value in fields)


def _create_assignment(row: Sequence[Any]) -> Assignment:
    return Assignment(row[0], row[1], row[2], bool(row[3]), row[4])


class ClassRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def _select_classes(self, condition: str, *values: object) -> list[ClassRecord]:
        query = f"SELECT {_CLASS_COLUMNS} FROM classes WHERE {condition} ORDER BY served DESC"
        return list(map(_create_class_record, self.store.execute_sql(query, *values)))

    def list_classes(self) -> list[ClassRecord]:
        """The most recently served is first."""
        return self._select_classes("true")

    def list_class_names(self) -> dict[str, str]:
        """Return the name by id."""
        return dict(self.store.execute_sql("SELECT id, name FROM classes"))

    def get_class(self, class_id: str) -> ClassRecord:
        if not (records := self._select_classes("id = ?", class_id)):
            raise NoSuchClassError("The class has been deleted.")
        return records[0]

    def find_class(self, name: str) -> ClassRecord | None:
        """Letter case is ignored, in any alphabet."""
        folded_name = normalize_name(name).casefold()
        rows = self.list_class_names().items()
        return next((self.get_class(class_id) for class_id, other in rows if other.casefold() == folded_name), None)

    def create_class(self, name: str, *, external: bool = False) -> ClassRecord:
        """A name that is taken gets a number."""
        with self.store.transaction():
            self.store.execute_sql(
                "INSERT INTO classes (id, name, served, external) VALUES (?, ?, ?, ?)",
                *(class_id := generate_id(), _make_unique(name, self.find_class), time.time(), external),
            )
        return self.get_class(class_id)

    def _update_class(self, class_id: str, **columns: object) -> None:
        assignments = "".join(f"{name} = ?, " for name in columns)
        with self.store.transaction():
            statement = f"UPDATE classes SET {assignments} revision = revision + 1 WHERE id = ?"
            self.store.execute_sql(statement, *columns.values(), class_id)

    def notify_servers(self, class_id: str) -> None:
        self._update_class(class_id)

    def rename_class(self, class_id: str, name: str) -> None:
        if (namesake := self.find_class(name)) and namesake.id != class_id:
            raise RunError(Phrase("class.nameTaken", name=namesake.name))
        self._update_class(class_id, name=_require_name(name))

    def set_paused(self, class_id: str, is_paused: bool) -> None:
        self._update_class(class_id, paused=is_paused)

    def set_max_cost(self, class_id: str, max_cost: float) -> None:
        """Infinity removes the limit."""
        if not max_cost >= 0:
            raise RunError(f"max_cost must be 0 or more, not {max_cost}.")
        self._update_class(class_id, max_cost=None if isinf(max_cost) else max_cost, over_budget=False)

    def set_participant_parameter(self, class_id: str, parameter: str) -> None:
        self._update_class(class_id, participant_parameter=parameter or None)

    def set_over_budget(self, class_id: str, is_over_budget: bool) -> None:
        self.store.execute_sql("UPDATE classes SET over_budget = ? WHERE id = ?", is_over_budget, class_id)

    def delete_empty_class(self, class_id: str) -> None:
        """Delete a class that has no learners left, with its assignments."""
        with self.store.transaction():
            for assignment in self.list_assignments(class_id):
                digests = self._list_file_digests(assignment.id)
                self.store.execute_sql("DELETE FROM variants WHERE assignment = ?", assignment.id)
                self._delete_unused_files(digests)
            for table in ("reservations", "assignments"):
                self.store.execute_sql(f"DELETE FROM {table} WHERE class = ?", class_id)
            self.store.execute_sql("DELETE FROM classes WHERE id = ?", class_id)
        self.store.erase_journal()

    def count_urgent_flags(self) -> dict[str, int]:
        """Return the number of unseen hits and requests for help, by class id."""
        return dict(
            self.store.execute_sql(
                "SELECT class, count(*) FROM flags INDEXED BY unseen_flags CROSS JOIN runs ON run = key "
                "CROSS JOIN assignments ON assignments.id = assignment JOIN members USING (class, learner) "
                "WHERE NOT seen AND urgent AND NOT preview GROUP BY class"
            )
        )

    # Assignments.

    def _select_assignments(self, condition: str, *values: object) -> list[Assignment]:
        query = f"SELECT id, class, name, closed, grading_run FROM assignments WHERE {condition}"
        return list(map(_create_assignment, self.store.execute_sql(query, *values)))

    def list_assignments(self, class_id: str) -> list[Assignment]:
        """The oldest is first."""
        return self._select_assignments("class = ? ORDER BY rowid", class_id)

    def get_assignment(self, assignment_id: str) -> Assignment | None:
        return next(iter(self._select_assignments("id = ?", assignment_id)), None)

    def get_latest_assignment(self, class_id: str) -> Assignment | None:
        return next(iter(self._select_assignments("class = ? ORDER BY served DESC LIMIT 1", class_id)), None)

    def find_assignment(self, class_id: str, name: str) -> Assignment | None:
        folded_name = normalize_name(name).casefold()
        return next((other for other in self.list_assignments(class_id) if other.name.casefold() == folded_name), None)

    def list_sources(self, class_id: str | None = None) -> list[tuple[Assignment, str, str | None]]:
        """Return each variant's assignment, `source` and `file_digest`, the most recently served first."""
        rows = self.store.execute_sql(
            "SELECT id, class, assignments.name, closed, grading_run, source, file_digest FROM assignments "
            f"JOIN variants ON assignment = id WHERE {'class = ?' if class_id else '? IS NULL'} ORDER BY served DESC",
            class_id,
        )
        return [(_create_assignment(row), self.store.decode_source(row[5]), row[6]) for row in rows]

    def add_assignment(self, class_id: str, name: str) -> Assignment:
        """A name that is taken gets a number. Give it its variants in the same transaction."""
        unique_name = _make_unique(name, lambda candidate: self.find_assignment(class_id, candidate))
        assignment = Assignment(generate_id(), class_id, unique_name, False, None)
        statement = "INSERT INTO assignments (id, class, name, served) VALUES (?, ?, ?, ?)"
        self.store.execute_sql(statement, *assignment[:3], time.time())
        return assignment

    def mark_served(self, assignment: Assignment) -> None:
        with self.store.transaction(sync=False):
            self.store.execute_sql("UPDATE assignments SET served = ? WHERE id = ?", time.time(), assignment.id)
            self.store.execute_sql("UPDATE classes SET served = ? WHERE id = ?", time.time(), assignment.class_id)

    def set_closed(self, assignment: Assignment, is_closed: bool) -> None:
        with self.store.transaction():
            self.store.execute_sql("UPDATE assignments SET closed = ? WHERE id = ?", is_closed, assignment.id)
            self.notify_servers(assignment.class_id)

    def set_grading_run(self, assignment_id: str, run_id: str) -> None:
        self.store.execute_sql("UPDATE assignments SET grading_run = ? WHERE id = ?", run_id, assignment_id)

    # Published versions.

    def list_variants(self, assignment_id: str) -> list[Variant]:
        query = "SELECT name, source, file_digest, files, bundle FROM variants WHERE assignment = ? ORDER BY name"
        return [
            Variant(name, self.store.decode_source(source), file_digest, files and json.loads(files), bundle)
            for name, source, file_digest, files, bundle in self.store.execute_sql(query, assignment_id)
        ]

    def save_variants(self, assignment: Assignment, variants: Sequence[Variant], contents: Mapping[str, bytes]) -> None:
        """Add or replace `variants`. `contents` has, by digest, those of their files that may not be stored yet."""
        with self.store.transaction():
            old_digests = self._list_file_digests(assignment.id)
            for digest, data in contents.items():
                self.store.execute_sql("INSERT OR IGNORE INTO published_files VALUES (?, ?)", digest, data)
            for name, source, file_digest, files, bundle in variants:
                self.store.execute_sql(
                    "INSERT OR REPLACE INTO variants VALUES (?, ?, ?, ?, ?, ?)",
                    *(assignment.id, name, self.store.encode_source(source), file_digest),
                    *(None if files is None else json.dumps(files), bundle),
                )
            self._delete_unused_files(old_digests - contents.keys())
            self.notify_servers(assignment.class_id)

    def _list_file_digests(self, assignment_id: str) -> set[str]:
        return {digest for variant in self.list_variants(assignment_id) for digest in (variant.files or {}).values()}

    def _delete_unused_files(self, digests: set[str]) -> None:
        for digest in digests:
            self.store.execute_sql(
                "DELETE FROM published_files WHERE digest = ?1 AND NOT EXISTS "
                "(SELECT 1 FROM variants, json_each(files) WHERE value = ?1)",
                digest,
            )

    def read_published_file(self, digest: str) -> bytes:
        return bytes(self.store.execute_sql("SELECT data FROM published_files WHERE digest = ?", digest)[0][0])
