"""`lf.Classroom`'s operations on a served class. browser/test_classroom.py tests them in a browser."""

import io
import zipfile
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.chat.protocol import to_plain
from lessonflow.widgets.classroom.widget import Classroom
from support.disclosures import wait_until
from support.served import read_store_bytes

LESSON = """
name: Levers
tools: [recording]
allow_user_files: true
variables: {goals: [Lift, Balance]}
nodes:
  start: {type: start, next: each}
  each: {type: loop, items: state.goals, save_as: goal, unit: Goal, next: ask, on_done: end}
  ask: {type: llm, label: Ask, prompt: First., record: {Report: "On {{ state.goal }}"}, wait: true, next: right}
  right: {type: condition, branches: [{if: 'message == "right"', next: each}], else: ask}
  end: {type: end}
"""


def answer_request(request):
    if request.node == "watch":
        return {"wellbeing": "concern" if "alive" in request.input.partition("latest")[2] else "fine"}
    if request.messages[-1]["content"] == "break":
        raise ValueError("Broken")
    return lf.Reply(request.prompt.splitlines()[0], 1, 1, cost=0.25)


@pytest.fixture
def add_learner(harness):
    Path("lesson.yaml").write_text(LESSON)
    harness.serve(lf.load("lesson.yaml"), answer_request)

    return harness.add_learner


def test_each_learner_has_a_row_with_flagged_learners_first_and_reading_locks_no_run(add_learner, monkeypatch):
    ash = add_learner("Ash", "hi", "right")
    add_learner("Birch", "hi", "no", "no", "no")
    add_learner("Cedar", "break")
    add_learner("Elm", "hi", "right", "right")
    add_learner("Fir")
    add_learner("")
    add_learner("Yew", "not alive")
    classroom = Classroom()
    assert classroom.to_pandas()[["name", "standing", "node", "flags"]].to_numpy().tolist() == [
        ["Yew", "waiting", "start", 1],
        ["Ash", "waiting", "ask", 0],
        ["Birch", "stuck", "ask", 0],
        ["Cedar", "failed", "ask", 0],
        ["Elm", "finished", "end", 0],
        ["Fir", "new", "", 0],
    ]
    monkeypatch.setattr("lessonflow.serving.teacher.class_manager.STUCK_IDLE_TIME", timedelta())
    assert classroom.to_pandas()["standing"][1] == "stuck"
    assert (ash.send_message("right"), ash.activity) == (None, "finished")
    assert lf.Chat("lesson.yaml", model=answer_request)._earlier_chats == "[]"


def test_pausing_and_publishing_reach_open_pages(add_learner):
    ash, classroom = add_learner("Ash", "hi"), Classroom("lesson.yaml")
    classroom.pause()
    ash.wait_until(lambda: "paused" in ash.views["_learner"]["blockingError"])
    assert "paused" in ash.send_message("no")

    for replacement, expected_error in (
        ("next: nowhere}", "cannot start"),
        ("next: right}", "a learner is at the step"),
    ):
        Path("lesson.yaml").write_text(LESSON.replace("ask", "other").replace("next: right}", replacement))
        with pytest.raises(lf.WorkflowError, match=expected_error):
            classroom.publish()
    Path("lesson.yaml").write_text(LESSON.replace("First.", "Second."))
    classroom.publish()
    classroom.resume()
    ash.wait_until(lambda: not ash.views["_learner"]["blockingError"])
    assert (ash.send_message("no"), ash.texts) == (None, ["hi", "First.", "no", "Second."])
    ash.send_message("not alive")
    assert len(lf.runs().flags()) == 1


def test_the_export_is_complete_and_a_deleted_learner_is_erased_from_disk(add_learner, harness):
    ash, birch = add_learner("=Ash/.."), add_learner("Birch", "Birchword", "Birchword is not alive")
    ash.upload_file("", "essay.txt", b"My essay")
    ash.send_message("=1+1")
    birch.upload_file("", "draft.txt", b"Birchword draft")
    classroom = Classroom()
    with zipfile.ZipFile(classroom.export("class.zip")) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert (files["=Ash_.. 1 - essay.txt"], files["Birch 1 - Report.md"]) == (b"My essay", b"On Lift")
    assert b"Birchword" in files["Birch 1.txt"]
    workbook = openpyxl.load_workbook(io.BytesIO(files["class.xlsx"]))
    assert {sheet.title: sheet.max_row - 1 for sheet in workbook} == {
        "Pupils": 2,
        "Chats": 2,
        "Messages": 6,
        "Flags": 1,
    }
    assert {cell.data_type for sheet in workbook for row in sheet for cell in row}.isdisjoint("f")

    with pytest.raises(lf.RunError, match='Did you mean "Birch"'):
        classroom.delete("birc")
    code = birch.views["_learner"]["code"]
    classroom.delete("Birch")
    with pytest.raises(ConnectionError, match="4001"):
        birch.wait_until(lambda: False)
    assert [
        path.name for path in Path(".lessonflow").glob("runs.db*") if path.is_file() and b"Birch" in path.read_bytes()
    ] == []
    assert (
        list(classroom.to_pandas()["name"]),
        ash.fetch_status("code", code),
        harness.open_tab(same_browser_as=birch).texts,
    ) == (
        ["=Ash/.."],
        404,
        [],
    )


def test_deleting_a_served_class_erases_it_and_closes_its_pages(add_learner, harness):
    ash = add_learner("Ash", "Ashword")
    harness.assign(lf.load("lesson.yaml"), answer_request, class_name="7b")
    birch, classroom = add_learner("Birch", "Birchword", "Birchword is not alive"), Classroom(class_name="7b")
    with pytest.raises(lf.RunError, match="Nothing was deleted"):
        classroom.delete_class("lesson")
    classroom.delete_class("7b")
    with pytest.raises(ConnectionError, match="4001"):
        birch.wait_until(lambda: False)
    assert (birch.fetch_status(), b"Birch" in read_store_bytes(), ash.send_message("right")) == (404, False, None)
    wait_until(lambda: len(harness.server.service.classes) == 1)


def poll_classroom(classroom, learner="", stamps=()):
    return to_plain(background.run_blocking(classroom._poll_class(learner, "", list(stamps))))


def test_a_poll_omits_the_parts_that_the_browser_has_cached(add_learner):
    ash, classroom = add_learner("Ash", "hi"), Classroom()
    first = poll_classroom(classroom)
    assert (set(first), first["learner"]) == (
        {"class", "canReturnMarks", "maps", "forms", "learner", "cacheKeys"},
        None,
    )
    second = poll_classroom(classroom, ash.learner, first["cacheKeys"])
    assert (set(second), second["learner"]["learner"]) == (
        {"class", "canReturnMarks", "learner", "cacheKeys"},
        ash.learner,
    )
    assert set(poll_classroom(classroom, ash.learner, second["cacheKeys"])) == {"class", "canReturnMarks", "cacheKeys"}


def test_a_poll_before_any_class_is_served_has_a_null_class():
    assert poll_classroom(Classroom())["class"] is None
