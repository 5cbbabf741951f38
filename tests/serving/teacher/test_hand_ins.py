"""Hand-ins go to the grading preset, and each learner gets their own result back."""

import zipfile

import pytest

import lessonflow as lf
from lessonflow._util import background
from support import examiner, samples
from support.served import get_columns, read_store_bytes

HAND_IN_WORKFLOW = """
name: Essay
watch: {}
nodes:
  start: {type: start, wait: false, next: hand_in}
  hand_in: {type: form, prompt: Hand in., fields: {essay: file}, next: end}
  end: {type: end, message: Thanks}
"""


def hand_in(tab, name, data):
    tab.wait_until(lambda: tab.request)
    assert tab.upload_file("essay", name, data)
    assert tab.call_action("_submit_form", {}, tab.last_message_id) is None
    return tab


def get_results(tab):
    tab.wait_until(lambda: tab.views["_learner"]["results"])
    return [(result["points"], result["maxPoints"]) for result in tab.views["_learner"]["results"]]


def grade_submissions(submissions):
    examiner.approve_rubric(run := examiner.start_grading_run(submissions, examiner.Examiner()))
    return lf.Marks(run)


def test_namesakes_get_their_own_marks_and_the_export_has_the_original_bytes(harness):
    harness.serve(HAND_IN_WORKFLOW, class_name="7b")
    essay = samples.build_pdf("It has a fulcrum and a load.")
    first = hand_in(harness.add_learner("Ash"), "essay.pdf", essay)
    second = hand_in(harness.add_learner("Ash"), "first.txt", b"No idea")
    second.call_action("_start_new_run")
    hand_in(second, "second.txt", b"The fulcrum is Zebraword")
    absent, room = harness.add_learner("Birch"), lf.Classroom()
    with zipfile.ZipFile(room.export("7b.zip")) as archive:
        assert archive.read("Ash 1 - essay.pdf") == essay
    with pytest.raises(lf.RunError, match='Did you mean "essay"'):
        room.get_submissions("esay")

    room.return_marks(grade_submissions(room.get_submissions("essay")))
    assert (get_results(first), get_results(second), absent.views["_learner"]["results"]) == ([(3, 6)], [(1, 6)], [])
    assert "Zebraword" not in "".join(first.frames + absent.frames)
    assert sorted(get_columns(room.get_gradebook(), "name", "Essay.points"), key=str) == [
        ["Ash", 1],
        ["Ash", 3],
        ["Birch", None],
    ]
    assert get_columns(room.get_questions(), "question", "correct_count", "mean_points") == [["1", 1, 2], ["2", 0, 0]]


def test_marks_that_belong_to_no_learner_of_the_class_are_reported(harness):
    harness.serve(HAND_IN_WORKFLOW, class_name="7b")
    for name in ("Ash", "Birch"):
        hand_in(harness.add_learner(name), "essay.txt", f"The load, says {name[::-1]}".encode())
    room = lf.Classroom()
    marks = grade_submissions(room.get_submissions())
    harness.assign(HAND_IN_WORKFLOW, class_name="7a")
    with pytest.raises(lf.RunError, match="Ash: this work was not handed in"):
        lf.Classroom(class_name="7a").return_marks(marks)
    room.delete("Birch")
    with pytest.warns(UserWarning, match="Birch: this work"):
        room.return_marks(marks)
    room.delete("Ash")
    assert room._manager.store.execute_sql("SELECT * FROM marks") == []
    for run in lf.runs():
        lf.delete_run(run.id)
    assert b"The load, says" not in read_store_bytes()


def test_the_button_reopens_its_grading_chat_and_then_takes_only_late_hand_ins(harness, tmp_path):
    def open_grading_run():
        room = lf.Classroom(model=examiner.Examiner())
        background.run_blocking(room._grade_hand_ins("essay"))
        return room, room._grading_chat.run

    def grade_and_return(room, run):
        (tmp_path / "scheme.txt").write_text("1. Name the parts.\n2. Why does it help?")
        run.submit({"test": "scheme.txt", "scheme": "scheme.txt"})
        examiner.approve_rubric(run)
        assert not background.run_blocking(room._poll_class("", "", [])).can_return_marks
        run.approve(True)
        assert background.run_blocking(room._poll_class("", "", [])).can_return_marks
        assert background.run_blocking(room._return_marks()) == ""
        return [row["name"] for row in lf.Marks(run).get_results()]

    harness.serve(HAND_IN_WORKFLOW)
    ash = hand_in(harness.add_learner("Ash"), "essay.txt", b"The fulcrum")
    assert open_grading_run()[1].id == open_grading_run()[1].id
    birch = hand_in(harness.add_learner("Birch"), "essay.txt", b"The arm")
    assert [grade_and_return(*open_grading_run()) for _ in range(2)] == [["Ash"], ["Birch"]]
    assert (get_results(ash), get_results(birch)) == ([(1, 6)], [(3, 6)])
