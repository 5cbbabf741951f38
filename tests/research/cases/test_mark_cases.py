import pytest

import lessonflow as lf
from lessonflow.research.cases.mark_cases import build_manual_row, find_withdrawn_rows, validate_manual_row
from support.examiner import Examiner, approve_rubric, start_grading_run, write_question_table

INPUTS = {"item.question": "1", "item.text": "It has a load"}


@pytest.fixture
def run():
    run = start_grading_run(write_question_table("7b.csv", {"Ada Ek": ["A pivot", "Its length"]}), Examiner())
    approve_rubric(run)
    return run


def test_manual_case_takes_the_rubric_from_the_run_or_a_kept_case_and_can_pass(run):
    row = build_manual_row(run, "mark", [], INPUTS) | {"expected": {"points": 2}}
    validate_manual_row(row, "state.rubric", "en")
    (result,) = lf.evaluate(run.flow, "mark", [row], models=[Examiner()]).get_rows()
    assert result["output.points"] == result["expected.points"] == 2
    assert build_manual_row(None, "mark", [row], INPUTS)["state"] == row["state"]
    with pytest.raises(lf.CaseError, match="needs a rubric"):
        build_manual_row(None, "mark", [], INPUTS)


@pytest.mark.parametrize(
    ("question", "expected", "message"),
    [
        ("9", {}, "one of 1, 2"),
        ("2", {"points": 2}, "one of 0, 1.5, 3"),
        ("1", {"levels": ["correct"]}, "one name from each"),
        ("2", {"levels": ["clear"], "points": 1.5}, "one of 3"),
    ],
)
def test_manual_case_that_could_never_pass_is_refused(run, question, expected, message):
    row = build_manual_row(run, "mark", [], INPUTS | {"item.question": question}) | {"expected": expected}
    with pytest.raises(lf.CaseError, match=message):
        validate_manual_row(row, "state.rubric", "en")


@pytest.mark.parametrize("later_level", [None, "incorrect"])
def test_only_a_withdrawn_correction_is_found(run, later_level):
    marks = lf.Marks(run)
    marks.change("Ada Ek", 0, "correct")
    marks.change("Ada Ek", 2, "clear")
    rows = dict(zip("ab", marks.corrections(), strict=True))
    assert find_withdrawn_rows(marks, rows) == []
    marks.change("Ada Ek", 0, later_level)
    assert find_withdrawn_rows(marks, rows) == ["a"]
