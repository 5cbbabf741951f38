"""Migrate the classes of stores up to format 4, which kept them in a second file, `STORE-class`.

A class of that file was one workflow, or an experiment's variants. It becomes a class with one assignment.
"""

import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePath
from typing import Any

from lessonflow._util.ids import generate_id
from lessonflow.engine.storage.database import Database
from lessonflow.engine.storage.sources import encode_source

_TABLES = ("classes", "variants", "members", "pupils", "devices", "drafts", "draft_files")
type _Row = dict[str, Any]


@dataclass
class _OldClass:
    id: str
    """The id of both the class and its assignment."""
    sources: set[str]
    """Absolute paths, preset names, or the name of a workflow that had neither."""
    members: dict[str, str] = field(default_factory=dict)
    """The variant by learner."""


def get_class_file_path(store_path: Path) -> Path:
    return store_path.with_name(f"{store_path.name}-class")


def import_classes(store: Database, store_path: Path) -> None:
    """Import the class file, if there is one, and give each served run an assignment. Call it in a transaction."""
    tables = _read_tables(get_class_file_path(store_path))
    for row in tables["pupils"]:
        store.execute_sql("INSERT INTO learners VALUES (?, ?, ?)", row["learner"], row["name"], row["code"])
    # A device without a row was the learner with its own id.
    devices = {row["learner"]: row["learner"] for row in tables["pupils"]}
    for device, learner in (devices | {row["device"]: row["learner"] for row in tables["devices"]}).items():
        store.execute_sql("INSERT INTO devices VALUES (?, (SELECT id FROM learners WHERE id = ?), 0)", device, learner)
    classes: list[_OldClass] = []
    for row in sorted(tables["classes"], key=lambda row: -row["opened"]):
        _import_class(store, store_path, row, tables, classes)
    _assign_runs(store, store_path, classes, set(devices))
    for old_class in classes:
        _import_members(store, old_class)
    for row in tables["pupils"]:
        if row["removed"]:
            store.execute_sql("UPDATE members SET removed = 1 WHERE learner = ?", row["learner"])
    for table in ("drafts", "draft_files"):
        for row in tables[table]:
            # The draft of a run with no message has an empty run id. It goes to the learner's latest class.
            assignments = store.execute_sql("SELECT assignment FROM runs WHERE id = ?", row["run"])
            assignments += [(old_class.id,) for old_class in classes if row["learner"] in old_class.members]
            for (assignment,) in assignments[:1]:
                store.execute_sql(f"INSERT INTO {table} VALUES (?{', ?' * len(row)})", assignment, *row.values())


def delete_class_file(store_path: Path) -> None:
    path = get_class_file_path(store_path)
    for suffix in ("-wal", "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _read_tables(path: Path) -> dict[str, list[_Row]]:
    if not path.exists():
        return defaultdict(list)
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {name: list(map(dict, database.execute(f"SELECT * FROM {name} ORDER BY rowid"))) for name in _TABLES}


def _get_file_names(sources: set[str]) -> set[str]:
    return {PurePath(source).name for source in sources}


def _import_class(
    store: Database, store_path: Path, row: _Row, tables: dict[str, list[_Row]], classes: list[_OldClass]
) -> None:
    key = row["key"]
    sources = set(key.split("\n"))
    members = {member["learner"]: member["variant"] for member in tables["members"] if member["class"] == key}
    # Serving a moved directory made a second class with the same learners.
    for newer in classes:
        if (
            _get_file_names(newer.sources) == _get_file_names(sources)
            and newer.members.keys() & members.keys()
            and any(Path(source).exists() for source in newer.sources)
            and not any(Path(source).exists() for source in sources)
        ):
            newer.sources, newer.members = newer.sources | sources, members | newer.members
            store.execute_sql("UPDATE classes SET spent = spent + ? WHERE id = ?", row["spent"], newer.id)
            return
    variants = [variant for variant in tables["variants"] if variant["class"] == key]
    name = " / ".join(variant["name"] or PurePath(variant["source"]).stem or key for variant in variants)
    classes.append(old_class := _OldClass(_create_class(store, store_path, name or key, variants), sources, members))
    store.execute_sql(
        "UPDATE classes SET served = ?, paused = ?, max_cost = ?, spent = ?, highest_cost = ? WHERE id = ?",
        *(row["opened"], row["paused"], row["max_cost"], row["spent"], row.get("estimated_cost"), old_class.id),
    )


def _create_class(store: Database, store_path: Path, name: str, variants: list[_Row]) -> str:
    class_id = generate_id()
    candidates = (f"{name} ({number})" if number > 1 else name for number in count(1))
    unique_name = next(
        text for text in candidates if not store.execute_sql("SELECT 1 FROM classes WHERE name = ?", text)
    )
    store.execute_sql("INSERT INTO classes (id, name) VALUES (?, ?)", class_id, unique_name)
    store.execute_sql("INSERT INTO assignments (id, class, name) VALUES (?, ?, ?)", class_id, class_id, name)
    for variant in variants:
        store.execute_sql(
            "INSERT INTO variants (assignment, name, source, bundle) VALUES (?, ?, ?, ?)",
            *(class_id, variant["name"], encode_source(variant["source"], store_path), variant["text"]),
        )
    return class_id


def _assign_runs(store: Database, store_path: Path, classes: list[_OldClass], known_learners: set[str]) -> None:
    """A run belongs to the class of the file that it began with. One without such a class gets a class of its own."""
    runs = store.execute_sql(
        "SELECT id, learner, coalesce(variant, ''), json_extract(data, '$.source'), json_extract(data, '$.name'), "
        "json_extract(data, '$.digest'), EXISTS (SELECT 1 FROM events WHERE run = key AND kind = 'user') "
        "FROM runs JOIN events ON run = key AND seq = 0 WHERE learner IS NOT NULL ORDER BY started"
    )
    for run_id, learner, variant, source, workflow_name, digest, has_answer in runs:
        if learner not in known_learners:  # From before there were class files.
            known_learners.add(learner)
            store.execute_sql("INSERT INTO learners (id) VALUES (?)", learner)
            store.execute_sql("INSERT OR IGNORE INTO devices VALUES (?, ?, 0)", learner, learner)
        candidates = [old_class for old_class in classes if (source or workflow_name) in old_class.sources]
        old_class = max(candidates, key=lambda old_class: old_class.members.get(learner) == variant, default=None)
        if old_class is None:
            [(text,)] = store.execute_sql("SELECT text FROM workflows WHERE digest = ?", digest)
            variants = [{"name": "", "source": source, "text": text}]
            class_id = _create_class(store, store_path, PurePath(source).stem or workflow_name, variants)
            classes.append(old_class := _OldClass(class_id, {source or workflow_name}))
        old_class.members.setdefault(learner, variant)
        store.execute_sql(
            "UPDATE runs SET assignment = ?1, attempt = CASE WHEN ?2 THEN "
            "(SELECT count(attempt) + 1 FROM runs WHERE assignment = ?1 AND learner = ?3) END WHERE id = ?4",
            *(old_class.id, has_answer, learner, run_id),
        )


def _import_members(store: Database, old_class: _OldClass) -> None:
    for learner, variant in old_class.members.items():
        store.execute_sql("INSERT INTO members (class, learner) VALUES (?, ?)", old_class.id, learner)
        # A variant was drawn for every visitor. It is kept for those who have seen it.
        if variant and store.execute_sql(
            "SELECT 1 FROM runs WHERE assignment = ? AND learner = ?", old_class.id, learner
        ):
            store.execute_sql("INSERT INTO drawn_variants VALUES (?, ?, ?)", old_class.id, learner, variant)
