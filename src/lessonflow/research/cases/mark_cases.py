"""The rules for the kept cases of a mark step, whose inputs include a rubric and whose results depend on each other."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from lessonflow.engine import Run, compute_digest
from lessonflow.errors import CaseError, format_suggestion
from lessonflow.grading import Marks
from lessonflow.grading.rubric import parse_rubric, sum_level_points, sum_points
from lessonflow.research.cases.run_cases import build_input_row
from lessonflow.workflow.expressions.template import evaluate_expression

MANUAL_COLUMNS = ("item.question", "item.text")
"""What a user enters for a new case."""
DEPENDENT_FIELDS = {"points": "levels", "levels": "points"}
"""Correcting one of these expected values invalidates the other."""


def build_manual_row(
    run: Run | None, name: str, saved_rows: Iterable[Mapping[str, Any]], inputs: Mapping[str, str]
) -> dict[str, Any]:
    """Return the inputs of a new case for the node `name`, with the state of its latest step or else its last case."""
    snapshot = run.snapshot() if run else None
    if snapshot and (step := snapshot.latest_steps.get(name)):
        states = [build_input_row(snapshot, step)["state"]]
    else:
        states = [row["state"] for row in saved_rows if row.get("state")]
    if not states:
        raise CaseError("A case for this step needs a rubric and a test. Run the workflow up to this step first.")
    item = {column.removeprefix("item."): inputs.get(column, "").strip() for column in MANUAL_COLUMNS}
    return {"state": states[-1], "item": item}


def validate_manual_row(row: Mapping[str, Any], rubric_expression: str, language: str) -> None:
    """Raise `CaseError` if no grading could give the `expected` result of `row`."""
    rubric = parse_rubric(evaluate_expression(rubric_expression, {"state": row["state"]}), language)
    question, expected = row["item"]["question"], row["expected"]
    if not (criteria := [criterion for criterion in rubric if criterion["question"] == question]):
        questions = list(dict.fromkeys(criterion["question"] for criterion in rubric))
        raise CaseError(f"item.question must be one of {', '.join(questions)}.{format_suggestion(question, questions)}")
    totals = {0.0}
    for criterion in criteria:
        totals = {sum_points([total, level["points"]]) for total, level in product(totals, criterion["levels"])}
    if (levels := expected.get("levels")) is not None:
        names = [[level["level"] for level in criterion["levels"]] for criterion in criteria]
        if len(levels) != len(names) or any(level not in row for level, row in zip(levels, names, strict=True)):
            raise CaseError(f"levels must have one name from each of {names}, separated by semicolons.")
        totals = {sum_level_points(criteria, levels)}
    if "points" in expected and expected["points"] not in totals:
        raise CaseError(f"points must be one of {', '.join(map(str, sorted(totals)))}, not {expected['points']}.")


def find_withdrawn_rows(marks: Marks, rows: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Return the ids of the `rows`, kept as corrections of `marks`, that the teacher no longer stands by."""
    decisions: dict[str, list[list[str]]] = {}
    for item, answer_marks in marks.iter_items() if rows else ():
        decided_levels = [[mark["level"] for mark in answer_marks]] * any(mark["decided"] for mark in answer_marks)
        decisions.setdefault(compute_digest(item), []).extend(decided_levels)
    return [
        row_id
        for row_id, row in rows.items()
        if (levels := decisions.get(compute_digest(row["item"]))) is not None
        and "levels" in row["expected"]
        and row["expected"]["levels"] not in levels
    ]
