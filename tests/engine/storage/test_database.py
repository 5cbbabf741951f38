"""Backups, network drives, and the cost of a deletion."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import lessonflow as lf
from lessonflow.engine import Store
from lessonflow.serving.backup import backup
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow


def start_run(store=None):
    run = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel(), store)
    run.send("hi")
    return run


def test_a_backup_during_writes_has_everything_that_was_stored_before_it():
    def send_messages():
        while not is_finished.is_set():
            run.send("more")

    run, is_finished = start_run(), threading.Event()
    run_ids = {run.id, *(start_run().id for _ in range(5))}
    (writer := threading.Thread(target=send_messages)).start()
    try:
        result = CliRunner().invoke(backup, ["copy.db"])
    finally:
        is_finished.set()
        writer.join()
    assert (result.exit_code, Path("copy.db").stat().st_mode & 0o077) == (0, 0)
    assert sorted(path.name for path in Path().glob("*copy.db*")) == ["copy.db"]
    assert {stored.id for stored, snapshot in lf.runs("copy.db").snapshots() if snapshot.messages} == run_ids


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["notes.txt"], "pass --overwrite"),
        ([".lessonflow/runs.db", "--overwrite"], "in use"),
        (["copy.db", "--store", "typo.db"], "no store at typo.db"),
        (["missing/copy.db"], "cannot be written"),
    ],
)
def test_a_backup_refuses_to_destroy_a_file_or_to_copy_nothing(arguments, expected):
    start_run()
    Path("notes.txt").write_text("Notes")
    result = CliRunner().invoke(backup, arguments)
    assert (result.exit_code, expected in f"{result.output}{result.exception}") == (1, True)
    assert (Path("notes.txt").read_text(), Path("copy.db").exists()) == ("Notes", False)


def mount_working_directory(monkeypatch, file_system, options="rw"):
    mounts = [("/", "ext4", "rw"), (str(Path.cwd().resolve()), file_system, options)]
    partitions = [SimpleNamespace(mountpoint=point, fstype=name, opts=opts) for point, name, opts in mounts]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: partitions)


def open_and_get_journal_mode():
    return Store(Path("runs.db").resolve()).execute_sql("PRAGMA journal_mode")[0][0]


@pytest.mark.parametrize(
    ("file_system", "options", "expected"),
    [
        ("apfs", "rw", "wal"),
        ("NTFS", "rw,fixed", "wal"),
        ("NTFS", "rw,remote", "truncate"),
        ("nfs4", "rw", "truncate"),
        ("cifs", "rw", "truncate"),
        ("fuse.sshfs", "rw", "truncate"),
    ],
)
def test_only_a_known_local_disk_gets_a_write_ahead_log(monkeypatch, file_system, options, expected):
    mount_working_directory(monkeypatch, file_system, options)
    assert open_and_get_journal_mode() == expected


def test_a_store_that_is_moved_to_a_network_drive_leaves_the_write_ahead_log_for_good(monkeypatch):
    mount_working_directory(monkeypatch, "ext4")
    assert open_and_get_journal_mode() == "wal"
    mount_working_directory(monkeypatch, "nfs4")
    with start_run("runs.db") as run:
        run.send("Zebraword")
        run.rewind(run.messages[1].id)
    assert not any(b"Zebraword" in path.read_bytes() for path in Path().glob("runs.db*") if path.is_file())
    mount_working_directory(monkeypatch, "ext4")
    assert (open_and_get_journal_mode(), Path("runs.db-wal").exists()) == ("truncate", False)


def test_a_deletion_executes_as_many_instructions_in_a_large_store_as_in_a_small_one():
    def count_instructions():
        run, counts = start_run("runs.db"), []
        run.store._db.set_progress_handler(lambda: counts.append(1), 1)
        lf.delete_run(run.id, "runs.db")
        return len(counts)

    other = start_run("runs.db")
    initial_count = count_instructions()
    with other.store.transaction():
        for number in range(200):
            other.store.copy_run(other.id, 100, f"copy {number}")
            other.store.save_reply(str(number), {"run": [f"copy {number}"]})
    assert count_instructions() < 1.1 * initial_count
    with closing(sqlite3.connect("runs.db")) as database:
        assert database.execute("SELECT count(*) FROM workflows").fetchone() == (1,)
