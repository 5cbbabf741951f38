"""What users stored with a released format opens whole."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import lessonflow as lf
from lessonflow.engine import Store
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.serving.records.drafts import PersistentDraftStore
from lessonflow.serving.records.learners import LearnerRecords

FIXTURE_DIRECTORY = Path(__file__).parent


def test_a_workflow_of_format_1():
    flow = lf.load(FIXTURE_DIRECTORY / "workflow-1.yaml")
    assert (flow.check(), len({node.type for node in flow.nodes.values()})) == ([], 10)


def load_stored_run(name):
    with closing(sqlite3.connect("runs.db")) as store:
        store.executescript((FIXTURE_DIRECTORY / name).read_text(encoding="utf-8"))
    return lf.resume(lf.runs("runs.db")[0].id, "runs.db")


def test_a_store_of_format_1():
    run = load_stored_run("store-1.sql")
    assert json.loads((FIXTURE_DIRECTORY / "store-1.json").read_text(encoding="utf-8")) == {
        "steps": [[step.node, step.status, step.output] for step in run.steps],
        "state": dict(run.state),
        "last request": run.steps.talk.request.messages,
    }
    assert (run.documents["Note"].text, run.approve(True)[0].text) == ("Two", "Bye")


def test_a_store_of_format_2():
    run = load_stored_run("store-2.sql")
    assert json.loads((FIXTURE_DIRECTORY / "store-2.json").read_text(encoding="utf-8")) == {
        "wasted": [step.wasted_tokens for step in run.steps],
        "last request": run.steps.talk.request.messages,
    }
    assert lf.runs("runs.db")[0].learner == "0123456789abcdef"


def test_a_recording_of_format_1():
    run = lf.replay((FIXTURE_DIRECTORY / "recording-1.json").read_text(encoding="utf-8"))
    assert [message.text for message in run.messages] == ["hi", "Hello"]


def answer_lesson_request(request):
    """Plays the lesson of format 1, with its answer key as the field that it has become."""
    fields = request.schema["properties"] if request.schema else ()
    if "same" in fields:
        right = "Answer: the fulcrum" in request.input and "Learner: the fulcrum" in request.input
        return {"solution": "the fulcrum", "learner_said": "the fulcrum", "same": "yes" if right else "no"}
    if "reply" in fields:
        return dict.fromkeys(fields, "the fulcrum") | {"reply": "Question: What does it turn on?"}
    return "1. Name the parts."


def test_a_stored_run_of_the_format_1_lesson_goes_on():
    run = load_stored_run("store-2-lesson.sql")
    run.model = answer_lesson_request
    replies = [message.text for text in ("the load", "the fulcrum", "the fulcrum") for message in run.send(text)]
    assert (replies, run.node, run.state.goal) == (
        ["Question: What does it turn on?"] * 2 + ["1. Name the parts."],
        "exercises",
        3,
    )


def test_a_workflow_of_format_2():
    assert lf.load(FIXTURE_DIRECTORY / "workflow-2.yaml").check() == []


def test_a_store_and_a_recording_of_format_3():
    run, replayed = (
        load_stored_run("store-3.sql"),
        lf.replay((FIXTURE_DIRECTORY / "recording-3.json").read_text(encoding="utf-8")),
    )
    assert json.loads((FIXTURE_DIRECTORY / "store-3.json").read_text(encoding="utf-8")) == {
        "messages": [message.text for message in run.messages],
        "state": dict(run.state),
        "flags": [[flag.name, flag.message] for flag in run.flags],
        "loop": str(run.loops["each"]),
        "last request": run.steps.ask.request.messages,
    }
    assert (replayed.messages, replayed.state) == (run.messages, run.state)
    assert ([lf.Marks(run)[name]["total"] for name in ("Ada Ek", "Bo Berg")], run.steps.ask.model_version) == (
        [1, 1],
        "m-1",
    )


def test_a_class_file_of_format_1():
    with closing(sqlite3.connect("runs.db-class")) as database:
        database.executescript((FIXTURE_DIRECTORY / "class-1.sql").read_text(encoding="utf-8"))
    store, learner = Store.open("runs.db"), "0123456789abcdef"
    [record], learners = ClassRecords(store).list_classes(), LearnerRecords(store)
    assert (record.name, record.is_paused, record.spent, record.max_cost) == ("Levers", True, 0.75, 2.5)
    assert [member[:3] for member in learners.list_members(record.id)] == [(learner, "Ash", "28ZU-UEWS")]
    assert learners.get_device("fedcba9876543210").learner == learner
    [assignment] = ClassRecords(store).list_assignments(record.id)
    draft = PersistentDraftStore(store, assignment.id, learner, lambda: "")
    assert (draft.load_values().values, [file.data for file in draft.load_files()]) == (
        {"title": "Mine"},
        [b"My essay"],
    )


def test_a_store_and_a_recording_of_format_4():
    run, replayed = (
        load_stored_run("store-4.sql"),
        lf.replay((FIXTURE_DIRECTORY / "recording-4.json").read_text(encoding="utf-8")),
    )
    assert json.loads((FIXTURE_DIRECTORY / "store-4.json").read_text(encoding="utf-8")) == {
        "messages": [message.text for message in run.messages],
        "flags": [[flag.name, flag.message, flag.is_urgent] for flag in lf.runs("runs.db").flags()],
        "requests": [step.request.messages for step in run.steps if step.request],
    }
    assert (replayed.messages, replayed.state) == (run.messages, run.state)


def test_a_store_and_a_recording_of_format_5():
    """The run waits inside a sub-workflow of format 3, whose file no longer exists."""
    run, replayed = (
        load_stored_run("store-5.sql"),
        lf.replay((FIXTURE_DIRECTORY / "recording-5.json").read_text(encoding="utf-8")),
    )
    assert (replayed.messages, replayed.state, replayed.score) == (run.messages, run.state, run.score)
    run.model = lambda request: {"wellbeing": "fine"}
    run.send("2")
    gradebook = lf.Classroom(store="runs.db").get_gradebook()
    assert json.loads((FIXTURE_DIRECTORY / "store-5.json").read_text(encoding="utf-8")) == {
        "messages": [message.text for message in run.messages],
        "state": dict(run.state),
        "score": run.score.record,
        "gradebook": gradebook[["name", "Halves.points"]].to_numpy().tolist(),
    }
