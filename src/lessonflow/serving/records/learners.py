"""Learners, their membership of classes, their devices, and the variants that were drawn for them."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lessonflow.engine import Store, adelete_run
from lessonflow.errors import StoreError
from lessonflow.languages import Phrase
from lessonflow.serving.records.classes import ClassRecords, normalize_name

RELEASE_TIMEOUT_SECONDS = 15
_CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
"""Omits characters that are easily confused, such as O and 0."""
_IN_CLASS = "learner = ? AND assignment IN (SELECT id FROM assignments WHERE class = ?)"


class Member(NamedTuple):
    """A learner in one class."""

    learner: str
    name: str
    code: str
    """Empty for a learner who comes from an LMS."""
    participant: str
    """In a study, the id from their link."""
    consent: bool | None
    """As the teacher has recorded it."""
    is_preview: bool
    """An instructor who tries an assignment. Their runs are not attempts, and count in no figure."""
    is_removed: bool
    """Their data is being deleted."""

    @property
    def display_name(self) -> str:
        return self.name or self.participant


class Device(NamedTuple):
    learner: str | None
    """None after it has signed out."""
    last_seen: float


def _format_code(characters: str) -> str:
    return f"{characters[:4]}-{characters[4:]}"


class LearnerRecords:
    def __init__(self, store: Store) -> None:
        self.store = store

    def create_learner(
        self, class_id: str, name: str = "", *, has_code: bool = True, is_preview: bool = False, participant: str = ""
    ) -> str:
        """Add a learner to the class, and return their id."""
        learner, code = secrets.token_hex(8), None
        with self.store.transaction(sync=False):
            while has_code and (code is None or self.find_learner_by_code(code)):
                code = _format_code("".join(secrets.choice(_CODE_ALPHABET) for _ in range(8)))
            self.store.execute_sql("INSERT INTO learners VALUES (?, ?, ?)", learner, normalize_name(name), code)
            self.store.execute_sql(
                "INSERT INTO members (class, learner, participant, preview) VALUES (?, ?, ?, ?)",
                *(class_id, learner, participant or None, is_preview),
            )
        return learner

    def add_member(self, class_id: str, learner: str) -> None:
        self.store.execute_sql("INSERT OR IGNORE INTO members (class, learner) VALUES (?, ?)", class_id, learner)

    def _select_members(self, condition: str, *values: object) -> list[Member]:
        rows = self.store.execute_sql(
            "SELECT learner, name, coalesce(code, ''), coalesce(participant, ''), consent, preview, removed "
            f"FROM members JOIN learners ON id = learner WHERE class = ? AND {condition}",
            *values,
        )
        return [Member._make([*row[:4], *(None if flag is None else bool(flag) for flag in row[4:])]) for row in rows]

    def list_members(self, class_id: str) -> list[Member]:
        return self._select_members("true", class_id)

    def get_member(self, class_id: str, learner: str) -> Member | None:
        return next(iter(self._select_members("learner = ?", class_id, learner)), None)

    def find_participant(self, class_id: str, participant: str) -> Member | None:
        return next(iter(self._select_members("participant = ?", class_id, participant)), None)

    def find_learner_by_code(self, entered_code: str) -> str | None:
        code = _format_code("".join(filter(str.isalnum, entered_code.upper())))
        return next((row[0] for row in self.store.execute_sql("SELECT id FROM learners WHERE code = ?", code)), None)

    def get_name(self, learner: str) -> str:
        return next((row[0] for row in self.store.execute_sql("SELECT name FROM learners WHERE id = ?", learner)), "")

    def rename_learner(self, learner: str, name: str) -> None:
        self.store.execute_sql("UPDATE learners SET name = ? WHERE id = ?", normalize_name(name[:1000]), learner)

    def set_consent(self, class_id: str, learner: str, consent: bool | None) -> None:
        with self.store.transaction():
            self.store.execute_sql(
                "UPDATE members SET consent = ? WHERE class = ? AND learner = ?", consent, class_id, learner
            )

    def has_any_data(self, learner: str) -> bool:
        """Whether the learner has a name, a run or an upload, in any class."""
        return bool(self.get_name(learner)) or any(
            self.store.execute_sql(f"SELECT 1 FROM {table} WHERE learner = ? LIMIT 1", learner)
            for table in ("runs", "draft_files")
        )

    def has_work(self, class_id: str, learner: str) -> bool:
        """Whether the learner has an answer, a flag or an upload in the class."""
        queries = (
            f"SELECT 1 FROM runs JOIN events ON run = key WHERE {_IN_CLASS} AND kind IN ('user', 'answers') LIMIT 1",
            f"SELECT 1 FROM runs JOIN flags ON run = key WHERE {_IN_CLASS} LIMIT 1",
            f"SELECT 1 FROM draft_files WHERE {_IN_CLASS} LIMIT 1",
        )
        return any(self.store.execute_sql(query, learner, class_id) for query in queries)

    async def delete_member(self, class_id: str, learner: str) -> None:
        """Erase the learner's data in the class. Their name and code go too, unless they are in another class."""
        with self.store.transaction():  # Makes every server close their pages and release their runs.
            self.store.execute_sql("UPDATE members SET removed = 1 WHERE class = ? AND learner = ?", class_id, learner)
            ClassRecords(self.store).notify_servers(class_id)
        for _ in range(RELEASE_TIMEOUT_SECONDS * 10):
            try:
                for (run_id,) in self.store.execute_sql(f"SELECT id FROM runs WHERE {_IN_CLASS}", learner, class_id):
                    await adelete_run(run_id, self.store)
            except StoreError:  # A server has not released the run's lock yet.
                await asyncio.sleep(0.1)
            else:
                return self._erase_member(class_id, learner)
        raise StoreError(Phrase("class.stillOpen"))

    def _erase_member(self, class_id: str, learner: str) -> None:
        with self.store.transaction():
            for table in ("drafts", "draft_files", "drawn_variants", "scores"):
                self.store.execute_sql(f"DELETE FROM {table} WHERE {_IN_CLASS}", learner, class_id)
            self.store.execute_sql("DELETE FROM members WHERE learner = ? AND class = ?", learner, class_id)
            self.store.execute_sql(
                "DELETE FROM learners WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM members WHERE learner = ?1)", learner
            )
        self.store.erase_journal()

    # Devices.

    def get_device(self, device: str) -> Device | None:
        rows = self.store.execute_sql("SELECT learner, last_seen FROM devices WHERE device = ?", device)
        return Device(*rows[0]) if rows else None

    def count_devices(self, learner: str) -> int:
        return int(self.store.execute_sql("SELECT count(*) FROM devices WHERE learner = ?", learner)[0][0])

    def assign_device(self, device: str, learner: str | None) -> None:
        self.store.execute_sql("INSERT OR REPLACE INTO devices VALUES (?, ?, ?)", device, learner, time.time())

    def set_last_seen(self, device: str, timestamp: float) -> None:
        self.store.execute_sql("UPDATE devices SET last_seen = ? WHERE device = ?", timestamp, device)

    # Experiments.

    def list_drawn_variants(self, assignment_id: str) -> dict[str, str]:
        """Return the variant by learner, without previews."""
        return dict(
            self.store.execute_sql(
                "SELECT learner, variant FROM drawn_variants JOIN assignments ON id = assignment "
                "JOIN members USING (class, learner) WHERE assignment = ? AND NOT preview",
                assignment_id,
            )
        )

    def get_drawn_variant(self, assignment_id: str, learner: str) -> str | None:
        query = "SELECT variant FROM drawn_variants WHERE learner = ? AND assignment = ?"
        return next((row[0] for row in self.store.execute_sql(query, learner, assignment_id)), None)

    def draw_variant(self, assignment_id: str, learner: str, variants: Sequence[str]) -> str:
        """Return the learner's variant. A new learner gets a random one of those with the fewest learners."""
        with self.store.transaction(sync=False):
            if (variant := self.get_drawn_variant(assignment_id, learner)) is None:
                counts = Counter(self.list_drawn_variants(assignment_id).values())
                min_count = min(counts[name] for name in variants)
                variant = secrets.choice([name for name in variants if counts[name] == min_count])
                self.store.execute_sql("INSERT INTO drawn_variants VALUES (?, ?, ?)", assignment_id, learner, variant)
        return variant
