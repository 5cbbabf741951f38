"""Evidence, feedback and watch requests that are made behind the review."""

import asyncio
import threading
import time
import zipfile

import pytest

import lessonflow as lf
from lessonflow.engine.nodes import review_jobs
from lessonflow.grading.sheet import count_missing_feedback
from support.examiner import (
    DISCLOSURE,
    RUBRIC,
    Examiner,
    SerialExaminer,
    approve_rubric,
    start_grading_run,
    write_answer_table,
)

ANSWERS = {"Ada Ek": "The fulcrum", "Bo Berg": "A pivot", "Cy Dahl": "Some stone"}


def grade(model, answers=ANSWERS, flow=None):
    model.rubric, model.grades = RUBRIC[:1], []
    run = start_grading_run(write_answer_table("7b.csv", answers), model, flow)
    model.requests.clear()
    approve_rubric(run)
    return run, lf.Marks(run)


def get_feedback(marks):
    return [marks[name]["questions"][0]["feedback"] for name in ANSWERS]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_serial_model_gives_only_levels_before_the_review_and_the_rest_on_approval():
    run, marks = grade(model := SerialExaminer())
    assert [list(request.schema["properties"]) for request in model.requests] == [["level_1"]] * 3
    assert ([row["Total"] for row in marks.rows()], marks.doubtful) == ([1, 0, 0], [])
    marks.change("Bo Berg", 0, "correct")
    run.approve(True)
    assert get_feedback(marks) == ["You are correct", "You are correct", "You are incorrect"]
    assert [request.node for request in model.requests[3:]] == ["watch"] * 3 + ["mark"] * 3 + ["summary"]
    assert run.state.marks["overview"][0]["mistakes"] == ["Some"]


def test_feedback_is_written_behind_the_review_and_follows_a_mark_that_changes_meanwhile(monkeypatch):
    is_writing, may_reply = threading.Event(), threading.Event()

    class SlowExaminer(SerialExaminer):
        async def complete(self, request, listener):
            if request.input == "A pivot" and "feedback" in request.schema["properties"]:
                is_writing.set()
                await asyncio.to_thread(may_reply.wait, 30)
            return self(request)

    monkeypatch.setattr(review_jobs, "DELAY_SECONDS", 0)
    run, marks = grade(model := SlowExaminer())
    assert is_writing.wait(30)
    marks.change("Bo Berg", 0, "correct")
    marks.set_feedback("Cy Dahl", "1", "See me.")
    may_reply.set()
    wait_until(lambda: not count_missing_feedback(marks.sheet))
    assert (run.node, get_feedback(marks)) == ("check", ["You are correct", "You are correct", "See me."])
    assert marks["Cy Dahl"]["marks"][0]["evidence"] == "Some"
    run.close()
    run, model.requests = lf.resume(run.id, model=model), []
    run.approve(True)
    assert [request.node for request in model.requests] == ["summary"]


def test_hosted_models_feedback_is_hidden_at_once_and_rewritten_for_the_export():
    _, marks = grade(model := Examiner())
    marks.change("Bo Berg", 0, "correct")
    assert get_feedback(marks) == ["=On fulcrum", "", "=On stone"]
    model.requests.clear()
    with zipfile.ZipFile(marks.export_feedback("feedback.zip")) as archive:
        assert "You are correct" in archive.read("Bo Berg.html").decode()
    assert [request.input for request in model.requests] == ["A pivot"]
    marks.change("Bo Berg", 0, None)
    assert marks.get_results()[1]["questions"][0]["feedback"] == "You are incorrect"


def test_failed_feedback_is_reported_and_outdated_feedback_reaches_no_later_step():
    run, marks = grade(model := Examiner())
    marks.change("Bo Berg", 0, "correct")
    model.refused_text = "pivot"
    with pytest.warns(UserWarning, match="without feedback.*: 1"):
        marks.export_feedback("feedback.zip")
    assert "without feedback" in run.approve(True)[0].text
    assert run.state.marks["pupils"][1]["questions"][0]["feedback"] == ""


def test_export_sends_no_work_to_another_model_than_the_one_that_graded():
    run, marks = grade(SerialExaminer())
    run.model = other_model = Examiner()
    with pytest.warns(UserWarning, match="without feedback.*: 3"):
        marks.export_feedback("feedback.zip")
    assert other_model.requests == []


def test_copy_that_predates_the_written_feedback_can_be_approved():
    run, marks = grade(SerialExaminer())
    sheet = run.request.editable.value
    marks.get_results()
    sheet["pupils"][1]["marks"][0]["level"] = "correct"
    run.approve(True, sheet)
    assert get_feedback(marks) == ["You are correct", "You are correct", "You are incorrect"]
    assert [learner["marks"][0]["decided"] for learner in marks.sheet["pupils"]] == [False, True, False]


class KeenExaminer(SerialExaminer):
    def __call__(self, request):
        reply = super().__call__(request)
        return {"wellbeing": "concern"} if request.node == "watch" and "stone" in request.input else reply


def test_risk_phrase_is_read_before_the_review_and_python_waits_for_the_rest():
    run, marks = grade(KeenExaminer(), ANSWERS | {"Bo Berg": DISCLOSURE})
    assert run.steps.mark.event.text.startswith("Read this work yourself today. It may be a call for help: Bo Berg")
    assert "still being checked for a call for help: 2" in repr(marks)
    assert (marks.flagged, marks.unread) == (["Bo Berg", "Cy Dahl"], [])


@pytest.mark.parametrize("is_approved", [True, False])
def test_answering_the_review_finishes_the_watch_and_reports_its_flags(is_approved):
    run, _ = grade(KeenExaminer())
    message = run.approve(is_approved)[0]
    assert ("call for help: Cy Dahl" in message.text, "Dahl" in message.model_text) == (True, False)


def test_workflow_without_a_review_gets_feedback_in_the_step():
    flow = lf.load("grading")
    flow.update_node("mark", next="summary")
    _, marks = grade(SerialExaminer(), flow=flow)
    assert get_feedback(marks) == ["=On fulcrum", "=On pivot", "=On stone"]
