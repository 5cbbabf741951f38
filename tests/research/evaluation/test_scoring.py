import math

import numpy as np
import pytest

import lessonflow as lf
from support.scripted import build_workflow, get_request_text
from support.studies import run_study


def test_scorers_named_like_a_field_or_each_other_keep_their_own_rows():
    summary = run_study(scorers={"score": lambda *_: 9}, assertions={"score": "false"}).summary()
    assert dict(zip(summary.field, summary.accuracy.fillna(summary["mean"]), strict=True)) == {
        "score": 1,
        "score (assertion)": 0,
        "score (function)": 9,
    }


def test_a_failed_call_is_false_for_boolean_scorers_and_excluded_for_numeric_scorers():
    scorers = {"size": lambda *_: 10, "fine": lambda *_: np.True_, "broken": lambda *_: None}
    results = run_study(
        model=lambda request: {"score": 1} if "\na" in get_request_text(request)[-2:] else "?", scorers=scorers
    )
    summary = results.summary().set_index("field")
    assert (summary["mean"]["size"], summary.cases["size"], summary.errors["size"]) == (10, 1, 1)
    assert (summary.accuracy["fine"], math.isnan(summary.accuracy["broken"])) == (0.5, True)
    assert "A scorer must return a boolean or a finite number" in results.warning


@pytest.mark.parametrize(
    ("spec", "wrap"),
    [
        ("{type: enum, values: [AA, Aa, aa]}", str),
        ("{type: list, fields: {gene: {type: enum, values: [AA, Aa, aa]}}}", lambda value: [{"gene": value}]),
    ],
)
def test_enum_values_that_differ_only_in_letter_case_are_different(spec, wrap):
    flow = build_workflow(f"mark: {{type: evaluate, fields: {{genotype: {spec}, name: string}}}}")
    cases = [{"message": "?", "expected": {"genotype": wrap(value), "name": "PEA"}} for value in ("AA", "Aa", "aa")]
    results = lf.evaluate(flow, "mark", cases, models=[lambda _: {"genotype": wrap("AA"), "name": "pea"}])
    summary = results.summary()
    assert ([*summary.accuracy, summary.baseline[0]], len(results.confusion())) == (pytest.approx([1 / 3, 1, 1 / 3]), 3)
