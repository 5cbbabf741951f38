"""The guided review, and how a teacher's decisions move the other marks."""

import pytest

import lessonflow as lf
from lessonflow.grading.review.queue import ReviewQueue
from lessonflow.grading.sheet import get_basis
from support.examiner import (
    RUBRIC,
    Examiner,
    approve_rubric,
    create_lever_answers,
    create_names,
    is_lever_correct,
    start_grading_run,
    write_answer_table,
)

ANSWERS = create_lever_answers(30)
PIVOT_NAMES = [name for name, text in ANSWERS.items() if "pivot" in text]


def grade(answers=ANSWERS, rubric=RUBRIC[:1]):
    run = start_grading_run(write_answer_table("7b.csv", answers), Examiner(rubric, []))
    approve_rubric(run)
    return run, lf.Marks(run)


def get_marks(marks):
    return {learner["name"]: learner["marks"][0] for learner in marks.sheet["pupils"]}


def review(marks, answers=ANSWERS, is_correct=is_lever_correct):
    """Follow the queue to its end, and return the reason for each check."""
    reasons = []
    while item := marks.get_next_review():
        reasons.append(ReviewQueue(marks.sheet).get_next_item().reason)
        marks.change(*item, "correct" if is_correct(answers[item[0]]) else "incorrect")
        assert len(reasons) <= len(answers)
    return reasons


def test_queue_ends_with_the_teachers_standard_before_half_is_checked():
    _, marks = grade()
    assert marks.estimate_error_rate() > 0.05
    reasons = review(marks)
    audit_results = [mark["audit"]["level"] == mark["level"] for mark in get_marks(marks).values() if mark.get("audit")]
    assert (len(reasons) <= 15, reasons.count("random"), sum(audit_results)) == (True, len(audit_results), 2)
    assert [row["Total"] for row in marks.rows()] == list(map(is_lever_correct, ANSWERS.values()))
    assert 0 < marks.estimate_error_rate() < 0.05
    assert "learned" in {get_basis(mark) for mark in get_marks(marks).values()}


def test_confirmations_move_nothing_and_withdrawing_a_correction_moves_everything_back():
    _, marks = grade()
    marks.change("Ada Askberg", 0, "correct")
    before = get_marks(marks)
    assert all(mark["level"] == mark["proposed"] for mark in before.values())
    for name in PIVOT_NAMES[:3]:
        marks.change(name, 0, "correct")
    assert {get_marks(marks)[name]["level"] for name in PIVOT_NAMES} == {"correct"}
    for name in PIVOT_NAMES[:3]:
        marks.change(name, 0, None)
    assert get_marks(marks) == before


def test_a_decision_and_a_mark_with_the_teachers_feedback_never_move():
    _, marks = grade()
    marks.change(PIVOT_NAMES[0], 0, "incorrect")
    marks.set_feedback(PIVOT_NAMES[1], "1", "That is not its name.")
    for name in PIVOT_NAMES[2:-1]:
        marks.change(name, 0, "correct")
    levels = [get_marks(marks)[PIVOT_NAMES[index]]["level"] for index in (0, 1, -1)]
    assert levels == ["incorrect", "incorrect", "correct"]


def test_equal_answers_are_decided_together_but_letter_case_counts():
    _, marks = grade({"Ada Ek": "CO  gas", "Bo Berg": "CO gas", "Cy Dahl": "Co gas", "Di Falk": "CO gas"})
    marks.change("Bo Berg", 0, "correct")
    assert [get_basis(mark) for mark in get_marks(marks).values()] == ["equal", "teacher", "model", "equal"]
    assert marks.get_next_review() == ("Cy Dahl", 0)
    assert [row["Checked by the teacher"] for row in marks.rows()] == ["1", "1", "", "1"]
    marks.change("Di Falk", 0, "correct")
    marks.change("Bo Berg", 0, "incorrect")
    assert [row["Total"] for row in marks.rows()] == [0, 0, 0, 1]
    for name in ("Bo Berg", "Di Falk"):
        marks.change(name, 0, None)
    assert [get_basis(mark) for mark in get_marks(marks).values()] == ["model"] * 4


def test_random_check_that_finds_an_error_reopens_the_queue():
    _, marks = grade()
    while (item := ReviewQueue(marks.sheet).get_next_item()).reason != "random":
        name = marks.sheet["pupils"][item.learner_index]["name"]
        marks.change(name, 0, int(is_lever_correct(ANSWERS[name])))
    before, (name, _) = marks.estimate_error_rate(), marks.get_next_review()
    marks.change(name, 0, 1 - get_marks(marks)[name]["points"])
    assert marks.estimate_error_rate() > max(before, 0.05)
    assert review(marks).count("random") >= 2


@pytest.mark.parametrize(
    ("limitation", "answers", "points"),
    [
        ("essays", {name: f"{text} {'And so on. ' * 60}" for name, text in create_lever_answers(16).items()}, 1),
        ("small_class", create_lever_answers(9), 1),
        ("language", {name: f"De hefboom draait om het punt bij {n} op de balk" for n, name in enumerate(ANSWERS)}, 1),
        ("levels", create_lever_answers(16), 4),
    ],
)
def test_every_mark_is_checked_where_learning_has_no_evidence(limitation, answers, points):
    _, marks = grade(answers, [RUBRIC[0] | {"points": points}])
    assert ReviewQueue(marks.sheet).criteria[0].limitation == limitation
    assert len(review(marks, answers)) == len(answers)
    assert marks.estimate_error_rate() == 0


def test_every_mark_is_checked_without_the_bundled_embeddings(monkeypatch, tmp_path):
    monkeypatch.setattr("lessonflow.files.embeddings.BUNDLED_MODEL_DIRECTORY", tmp_path)
    _, marks = grade()
    assert ReviewQueue(marks.sheet).criteria[0].limitation == "no_embeddings"
    assert len(review(marks)) == len(ANSWERS)


def test_answers_without_words_are_reviewed_with_the_others():
    answers = ANSWERS | {"Ada Askberg": "???", "Bo Askberg": "🙂", "Cy Askberg": "."}
    _, marks = grade(answers)
    review(marks, answers)
    assert [row["Total"] for row in marks.rows()[:3]] == [0, 0, 0]
    assert 0 < marks.estimate_error_rate() < 0.05


def test_queue_and_moved_marks_survive_a_restart_and_a_regrading():
    run, marks = grade()
    for name in PIVOT_NAMES[:3]:
        marks.change(name, 0, "correct")
    expected = (marks.get_next_review(), marks.estimate_error_rate(), marks.rows())
    run.close()
    run = lf.resume(run.id, model=Examiner())
    run.approve(False)
    run.send("Change the rubric")
    approve_rubric(run)
    marks = lf.Marks(run)
    assert (marks.get_next_review(), marks.estimate_error_rate(), marks.rows()) == expected


def test_learned_marks_are_neither_corrections_nor_checked():
    _, marks = grade()
    for name in PIVOT_NAMES[:3]:
        marks.change(name, 0, "correct")
    rows = [row for row in marks.rows() if row["Changed by the teacher"] or row["Checked by the teacher"]]
    assert ([row["Name"] for row in rows], len(marks.corrections())) == (PIVOT_NAMES[:3], 3)


def test_missing_work_is_not_queued_and_a_partly_checked_question_lists_its_criteria():
    _, marks = grade(dict(zip(create_names(2), ["A fulcrum", ""], strict=True)), RUBRIC[:2])
    marks.change("Ada Askberg", 1, 0)
    assert (marks.rows()[0]["Checked by the teacher"], marks.get_next_review()) == ("1 (2)", ("Ada Askberg", 0))
    marks.change("Ada Askberg", 0, 1)
    assert (marks.get_next_review(), marks.estimate_error_rate()) == (None, 0)


def test_early_approval_reports_the_estimate():
    run, marks = grade()
    wrong_count = round(30 * marks.estimate_error_rate())
    text = run.approve(True)[0].text
    assert f"before enough had been checked. Marks checked: 0 of 30. Estimated to be still wrong: {wrong_count}" in text
    run.send("Back to the marks")
    review(marks)
    assert "before enough" not in run.approve(True)[0].text
