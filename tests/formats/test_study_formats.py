"""A study that was saved with a released format loads to the same figures, and runs again."""

import json
from pathlib import Path

import pandas as pd

import lessonflow as lf
from lessonflow.research.ci.checks import check_baseline
from lessonflow.research.evaluation.saved_results import load_baseline

DIRECTORY = Path(__file__).with_name("study-1")


def tutor(request):
    """The stub that wrote the fixture's replies."""
    number = int(request.messages[-1]["content"])
    if number == 11:
        raise ValueError("down")
    is_right = number % (5 if "carefully" in request.prompt else 2) != 0
    reply = {"reply": "Hm" + "?" * number, "parity": "Even" if (number % 2 == 0) == is_right else "Odd"}
    return lf.Reply(json.dumps(reply), 20, number, 0.001, version="stub-1", settings=request.settings)


def create_judge(offset):
    def judge(request):
        level = request.input.count("?") + offset * (request.input.count("?") % 4 == 0)
        return {"reason": "A stub.", "met": "yes" if level % 3 else "no", "rating": str(level % 5 + 1)}

    return judge


JUDGES = {"first": create_judge(0), "second": create_judge(1)}


def test_a_study_of_format_1_loads_to_equal_figures():
    results, figures = lf.load_results(DIRECTORY), json.loads((DIRECTORY / "figures.json").read_text())
    for name, rows in figures.items():
        table, expected = getattr(results, name)(), pd.DataFrame(rows)
        pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False, rtol=1e-9)


def test_a_study_of_format_1_runs_again_and_serves_as_a_baseline():
    results = lf.run_study(DIRECTORY, models=[tutor], judge=JUDGES)
    assert results.summary().low.equals(lf.load_results(DIRECTORY).summary().low)
    checks = list(check_baseline(results, load_baseline(DIRECTORY)))
    assert [check.status for check in checks] == ["passed"] * 8
    assert all("worse on 0 and better on 0" in check.message for check in checks)
