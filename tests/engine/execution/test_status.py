"""A run's status is consistent across threads and processes."""

import asyncio
import signal
import subprocess
import sys
import threading

import pytest

import lessonflow as lf
from lessonflow._util import background
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow


def read_status_in_subprocess():
    code = "import lessonflow as lf; print(*(run.status for run in lf.runs('runs.db')))"
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_status_is_running_during_a_model_call_and_its_retry():
    statuses = []

    def model(request):
        statuses.append(read_status_in_subprocess() if statuses else lf.runs("runs.db")[0].status)
        return "Hi" if statuses[1:] else 1 / 0

    run = build_workflow(CHAT_LOOP_NODES).start(model, "runs.db")
    with pytest.raises(lf.StepError):
        run.send("hi")
    assert lf.runs("runs.db")[0].status == "failed"
    run.retry()
    assert (statuses, lf.runs("runs.db")[0].status) == (["running", "running"], "waiting")


def test_paused_run_is_waiting_and_becomes_failed_when_closed():
    run = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel(), "runs.db")
    run.debug.breakpoints.add("talk")
    run.send("hi")
    assert lf.runs("runs.db")[0].snapshot().waiting_for == "debugger"
    run.close()
    assert lf.runs("runs.db")[0].status == "failed"
    resumed_run = lf.resume(run.id, "runs.db")
    assert (resumed_run.status, lf.runs("runs.db")[0].status) == ("failed", "failed")


def test_other_thread_never_reads_a_transient_failed_status():
    run, statuses, done = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel(), "runs.db"), set(), threading.Event()

    def poll_status():
        while not done.is_set():
            statuses.update([run.status, lf.runs("runs.db")[0].status])

    (thread := threading.Thread(target=poll_status)).start()
    for _ in range(60):
        run.send("hi")
    done.set()
    thread.join()
    assert statuses == {"waiting", "running"}


def test_retry_works_straight_after_an_interrupt():
    calls = []

    async def model(request):
        calls.append(request)
        if len(calls) % 2:
            threading.Timer(0.01, interrupt_main_thread).start()
            await asyncio.sleep(60)
        return "Hi"

    run = build_workflow(CHAT_LOOP_NODES).start(model, "runs.db")
    for _ in range(10):
        with pytest.raises(KeyboardInterrupt):
            run.send("hi")
        assert (run.status, run.progress["talk"], lf.runs("runs.db")[0].stopped) == ("failed", "waiting", True)
        assert [message.text for message in run.retry()] == ["Hi"]


def interrupt_main_thread():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def test_tables_omit_a_run_deleted_after_listing():
    runs = [build_workflow(CHAT_LOOP_NODES).start(ScriptedModel(), "runs.db") for _ in range(2)]
    for run in runs:
        run.send("hi")
    stored_runs = lf.runs("runs.db")
    lf.delete_run(runs[0].id, "runs.db")
    assert (list(stored_runs.to_pandas()["run"]), set(stored_runs.messages()["run"])) == ([runs[1].id], {runs[1].id})


def test_rehearsal_closed_at_a_cue_resumes_as_a_rehearsal():
    with build_workflow(CHAT_LOOP_NODES).start("rehearsal", "runs.db") as run:
        run.send("hi")
    assert read_status_in_subprocess() == "waiting"
    resumed_run = lf.resume(run.id, "runs.db")
    assert (resumed_run.waiting_for, resumed_run.cue.node) == ("rehearsal", "talk")
    assert ([message.text for message in resumed_run.play("Hello")], [step.status for step in resumed_run.steps]) == (
        ["Hello"],
        ["done", "waiting"],
    )


def test_snapshot_is_unchanged_by_later_steps():
    run = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel())
    run.send("one")
    snapshot = run.snapshot()
    run.send("two")
    run.rewind(run.messages[0].id)
    assert ([message.text for message in snapshot.messages], snapshot.steps[-1].status) == (
        ["one", "talk 1"],
        "waiting",
    )
    assert snapshot.messages[0].time <= snapshot.steps[-1].time


def test_group_commits_save_every_message_of_every_run():
    async def model(request):
        await asyncio.sleep(0)
        return request.messages[-1]["content"].upper()

    store = lf.engine.Store.open("runs.db")
    store.enable_group_commits()

    async def run_chat(number):
        run = build_workflow(CHAT_LOOP_NODES).new_run(model, store, learner=str(number))
        for turn in range(3):
            assert [message.text for message in await run.asend(f"a{number}-{turn}")] == [f"A{number}-{turn}"]
            assert len(lf.engine.read_run(store, run.id).messages) == 2 * turn + 2
        await run.aclose()

    background.run_blocking(background.run_concurrently(map(run_chat, range(20))))
    assert (len(lf.runs("runs.db").messages()), {run.status for run in lf.runs("runs.db")}) == (120, {"waiting"})
