import gc
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

BRANCHING = """
    start: {type: start, next: triage}
    triage: {type: evaluate, fields: {left: boolean}, next: route}
    route: {type: condition, branches: [{if: state.left, next: left}], else: right}
    left: {type: llm, prompt: Left., wait: true, next: end}
    right: {type: llm, prompt: Right., next: end}
    end: {type: end, message: Bye}
"""


def run_in_subprocess(code):
    return subprocess.run(
        [sys.executable, "-c", f"import os, lessonflow as lf\n{code}"], capture_output=True, text=True
    )


def start_run(*texts, store="runs.db"):
    run = build_workflow(BRANCHING).start(ScriptedModel(triage={"left": True}), store)
    for text in texts:
        run.send(text)
    return run


def test_resuming_runs_no_earlier_step_and_takes_one_branch():
    with start_run("hi") as run:
        request = run.steps.left.request.messages
    result = run_in_subprocess(f"""
run = lf.resume({run.id!r}, store="runs.db", model=lambda request: 1 / 0)
assert (run.status, run.node, run.state.left) == ("waiting", "left", True)
assert run.steps.left.request.messages == {request!r}
run.send("ok")
print(*[step.node for step in run.steps], run.status)""")
    assert result.stdout == "start triage route left end finished\n", result.stderr


def test_crash_keeps_the_message_and_retry_runs_only_the_unfinished_step():
    build_workflow(BRANCHING).save("flow.yaml")
    run_in_subprocess('lf.load("flow.yaml").start(lambda r: {"left": True} if r.schema else os._exit(9)).send("hi")')
    (stored,) = lf.runs()
    model = ScriptedModel()
    run = lf.resume(stored.id, model=model)
    assert (stored.status, run.status, run.state.left, run.messages[0].text) == ("failed", "failed", True, "hi")
    assert "interrupted" in run.error
    run.retry()
    assert model.nodes == ["left"]


def test_second_process_is_rejected_until_the_lock_is_released():
    run = start_run("hi")
    for call in ("resume", "delete_run"):
        assert "open in another process" in run_in_subprocess(f"lf.{call}({run.id!r}, 'runs.db')").stderr
    assert lf.resume(run.id, "runs.db") is run
    run.close()
    assert run_in_subprocess(f"lf.resume({run.id!r}, 'runs.db')").returncode == 0
    with pytest.raises(lf.RunError, match="closed"):
        run.send("more")


def test_run_referenced_only_through_its_state_can_be_resumed():
    state = start_run("hi").state
    gc.collect()
    assert lf.resume(lf.runs("runs.db")[0].id, "runs.db").state is state


def test_runs_can_be_listed_and_deleted():
    first, second = start_run("one"), start_run("two", "end")
    summaries = [(run.id, run.status, run.first_message) for run in lf.runs("runs.db")]
    assert summaries == [(second.id, "finished", "two"), (first.id, "waiting", "one")]
    lf.delete_run(second.id, "runs.db")
    assert [run.id for run in lf.runs("runs.db")] == [first.id]
    with pytest.raises(lf.RunError, match="no run"):
        lf.resume(second.id, "runs.db")


def test_rewind_and_delete_erase_content_from_the_disk():
    def is_on_disk(word):
        return any(word in path.read_bytes() for path in Path().rglob("*") if path.is_file())

    other, run = start_run("stays"), start_run("first-secret")
    run.flow.update_node("end", message="edited-secret")
    run.send("second-secret " * 2000)
    assert is_on_disk(b"second-secret")
    run.rewind(run.messages[1].id)
    assert [is_on_disk(word) for word in (b"first-secret", b"second-secret", b"edited-secret")] == [True, False, False]
    lf.delete_run(run.id, "runs.db")
    assert not is_on_disk(b"first-secret")
    assert other.send("still here")[0].text == "Bye"


@pytest.mark.parametrize("store", [None, "data/runs.db"])
def test_the_store_is_private_and_out_of_git(store):
    subprocess.run(["git", "init", "-q"], check=True)
    run = start_run("hi", store=store)
    files = [path for path in Path().rglob("runs.db*") if path.is_file()]
    assert (len(files), run.status) == (3, "waiting")
    assert {path.stat().st_mode & 0o077 for path in files} == {0}
    assert "runs.db" not in subprocess.run(["git", "status", "-suall"], capture_output=True, text=True).stdout


def test_a_prompt_is_stored_once_however_often_it_is_sent():
    workflow = build_workflow(BRANCHING)
    workflow.update_node("left", prompt="A long prompt. " * 200, next="left")
    with workflow.start(ScriptedModel(triage={"left": True}), "runs.db") as run:
        run.store.erase_journal()
        initial_size = Path("runs.db").stat().st_size
        for _ in range(200):
            run.send("more")
    assert Path("runs.db").stat().st_size - initial_size < 150_000
    assert len(lf.resume(run.id, "runs.db").steps[-1].request.messages) == 400


def test_full_disk_loses_no_message_and_retry_continues():
    run = build_workflow(BRANCHING).start(ScriptedModel(triage={"left": True}, left="long " * 20_000), "runs.db")
    database = run.store._db
    database.execute(f"PRAGMA max_page_count = {database.execute('PRAGMA page_count').fetchone()[0]}")
    with pytest.raises(lf.StepError, match="disk is full"):
        run.send("hi")
    assert (run.status, len(run.messages)) == ("failed", 1)
    database.execute("PRAGMA max_page_count = 100000")
    assert len(run.retry()) == 1


def test_invalid_store_file_is_rejected_and_not_modified():
    Path("notes.txt").write_text("My notes, which are no database at all.")
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE marks (learner)")
    start_run().close()
    with closing(sqlite3.connect("runs.db")) as newer:
        newer.execute("PRAGMA user_version = 99")
    for name, message in [("notes.txt", "not a database"), ("other.db", "another program"), ("runs.db", "newer")]:
        before = Path(name).read_bytes()
        assert message in run_in_subprocess(f"lf.load('blank').start(store={name!r})").stderr
        assert Path(name).read_bytes() == before
    with pytest.raises(lf.RunError, match="no store"):
        lf.runs("typo.db")


def test_recording_and_notebook_are_readable_only_by_their_owner():
    run = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel())
    run.send("hi")
    assert {
        path.stat().st_mode & 0o777 for path in (run.save_recording("a.recording"), run.to_notebook("a.ipynb"))
    } == {0o600}
