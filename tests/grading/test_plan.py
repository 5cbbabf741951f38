"""Which answers reach a model, and with what."""

from pathlib import Path

import pytest

import lessonflow as lf
from support import samples
from support.examiner import (
    DISCLOSURE,
    RUBRIC,
    Examiner,
    SerialExaminer,
    approve_rubric,
    create_names,
    start_grading_run,
    write_answer_table,
    write_question_table,
)
from support.scripted import get_request_text


def grade(work, model):
    run = start_grading_run(work, model)
    approve_rubric(run)
    return run, lf.Marks(run)


def add_work(run, work):
    run.approve(False)
    run.send("Add or replace work")
    return run.submit({"work": work})


def create_key_rubric(answer, answer_type="number", tolerance="", required_form="any"):
    key = {"answer": answer, "answer_type": answer_type, "tolerance": tolerance, "required_form": required_form}
    return [RUBRIC[0] | {"keys": [key]}]


def test_request_holds_one_question_and_one_answer_and_a_blank_answer_needs_none():
    answers = {"Ada Ek": ["A fulcrum", "Its arm"], "Bo Berg": ["A fulcrum", ""]}
    _, marks = grade(write_question_table("7b.csv", answers), model := Examiner())
    first, second = sorted(model.pop_grading_requests(), key=lambda request: request.input)
    assert (first.input, second.input) == ("A fulcrum", "Its arm")
    for request, expected in ((first, [True, False]), (second, [False, True])):
        assert [text in request.prompt for text in ("Name the parts", "Why does it help")] == expected
    assert [(row["Question 1"], row["Question 2"]) for row in marks.rows()] == [(1, 3), (1, 0)]


def test_request_size_does_not_depend_on_the_number_of_questions():
    def measure_request_size(question_count):
        numbers = range(1, question_count + 1)
        Path("long.txt").write_text("\n".join(f"{number}. Describe this part of a lever." for number in numbers))
        Path("Ada Ek.txt").write_text("\n".join(f"{number}. It turns on a fulcrum." for number in numbers))
        model = Examiner([RUBRIC[0] | {"question": str(number)} for number in numbers], [])
        approve_rubric(start_grading_run("Ada Ek.txt", model, test="long.txt"))
        return len(get_request_text(model.pop_grading_requests()[0]))

    assert measure_request_size(20) == measure_request_size(5)


def test_work_that_cannot_be_split_is_sent_whole_and_reported():
    Path("Ada Ek.txt").write_text("A fulcrum and an arm")
    run, _ = grade("Ada Ek.txt", model := Examiner())
    assert ["whole work" in request.prompt for request in model.pop_grading_requests()] == [True, True]
    assert "could not be split" in run.steps.mark.event.text


def test_question_without_a_column_stops_the_grading_before_any_request():
    model = Examiner([*RUBRIC, RUBRIC[0] | {"question": "3"}])
    run, marks = grade(write_question_table("7b.csv", {"Ada Ek": ["A fulcrum", "Its arm"]}), model)
    assert (run.node, bool(marks), model.pop_grading_requests()) == ("unmatched", False, [])
    run.send("Change the rubric")
    approve_rubric(run, RUBRIC)
    assert marks["Ada Ek"]["total"] == 4


@pytest.mark.parametrize(
    ("key", "correct", "incorrect", "undecided"),
    [
        (("3/4",), "0,75", "0.7", "1/2 + 1/4"),
        (("2 cm", "number", "5%"), "0.0205 m", "3 cm", "I measured it twice with a ruler"),
        (("2x + 2", "expression", "", "expanded"), "2 + 2x", "2x + 1", "2(x + 1)"),
    ],
)
def test_key_is_checked_by_code_and_what_it_cannot_decide_is_queued(key, correct, incorrect, undecided):
    names, model = create_names(3), Examiner(create_key_rubric(*key), [])
    answers = dict(zip(names, (correct, incorrect, undecided), strict=True))
    _, marks = grade(write_answer_table("7b.csv", answers), model)
    assert [request.input for request in model.pop_grading_requests()] == [undecided]
    assert [row["Total"] for row in marks.rows()[:2]] == [1, 0]
    assert marks[names[1]]["questions"][0]["feedback"] == f"The expected answer is {key[0]}."
    assert marks.get_next_review() == (names[2], 0)
    marks.change(names[2], 0, 0)
    assert marks.get_next_review() is None
    marks.change(names[1], 0, 1)
    assert marks.get_next_review() == (names[0], 0)


def test_invalid_key_keeps_the_rubric_open():
    run = start_grading_run(write_answer_table("7b.csv", {"Ada Ek": "3"}), Examiner(create_key_rubric("many?"), []))
    with pytest.raises(lf.RunError, match="Row 1"):
        run.approve(True)


@pytest.mark.parametrize("model_class", [Examiner, SerialExaminer])
def test_only_a_large_model_gets_decisions_as_examples_and_never_flagged_work(model_class):
    answers = {"Ada Ek": "On a pivot", "Bo Berg": DISCLOSURE, "Cy Dahl": "Some stone"}
    run, marks = grade(write_answer_table("7b.csv", answers), model := model_class(RUBRIC[:1], []))
    marks.change("Ada Ek", 0, "correct")
    marks.change("Bo Berg", 0, "incorrect")
    Path("Di Falk.txt").write_text("Its hinge")
    add_work(run, "Di Falk.txt")
    (text,) = (get_request_text(request) for request in model.pop_grading_requests() if request.input == "Its hinge")
    has_example = "On a pivot" in text and 'level for criterion 1: "correct"' in text
    assert has_example == (model_class is Examiner)
    assert [word for word in (DISCLOSURE, "Some stone", "Ada") if word in text] == []


def test_correcting_a_name_that_is_in_the_work_keeps_the_teachers_marks():
    Path("Ada Ek.txt").write_text("A pivot.\n\nKind regards, Adele Ekman")
    run, marks = grade("Ada Ek.txt", Examiner(RUBRIC[:1], []))
    marks.change("Ada Ek", 0, "correct")
    marks.set_feedback("Ada Ek", "1", "Good.")
    before = run.state.work[0]["text"]
    add_work(run, lf.Submissions([], {"owners": {"Ada Ek.txt": "Adele Ekman"}}))
    assert run.state.work[0]["text"] != before
    assert (marks["Adele Ekman"]["total"], marks["Adele Ekman"]["questions"][0]["feedback"]) == (1, "Good.")


def test_replaced_work_keeps_the_decisions_on_its_unchanged_answers():
    Path("Ada Ek.txt").write_text("1. A pivot\n2. No idea")
    run, marks = grade("Ada Ek.txt", Examiner())
    marks.change("Ada Ek", 0, "correct")
    marks.change("Ada Ek", 2, "vague")
    Path("new.txt").write_text("1. A pivot\n2. Its arm")
    add_work(run, lf.Submissions("new.txt", {"replace": {"Ada Ek": ["new.txt"]}}))
    assert [(mark["points"], mark["doubt"]) for mark in marks["Ada Ek"]["marks"]] == [
        (1, ""),
        (0, ""),
        (3, "set_aside"),
    ]


def test_invented_quote_is_dropped_although_the_work_has_an_image():
    def misquote(request):
        reply = model(request)
        return reply.replace("FULCRUM", "a made-up quote") if request.node == "mark" else reply

    model = Examiner(RUBRIC[:1], [])
    Path("Ada Ek").mkdir()
    Path("Ada Ek/answer.txt").write_text("The fulcrum")
    Path("Ada Ek/logo.png").write_bytes(samples.build_image())
    _, marks = grade(
        lf.Submissions("Ada Ek", {"owners": dict.fromkeys(map(str, Path("Ada Ek").iterdir()), "Ada Ek")}), misquote
    )
    assert [len(request.images) for request in model.pop_grading_requests()] == [1] * 3
    assert (marks["Ada Ek"]["marks"][0]["evidence"], marks.doubtful) == ("", ["Ada Ek"])
