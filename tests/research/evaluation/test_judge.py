import pytest
from sklearn.metrics import cohen_kappa_score

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow
from support.studies import create_judge, evaluate_tutor

CLARITY = {"clarity": "Rate from 1 to 5 how clear the reply is."}


def test_a_scale_gives_a_mean_without_failed_calls_and_an_invalid_rating_is_repaired():
    judge = ScriptedModel(judge=[{"reason": ".", "rating": rating} for rating in ("7", "2", "5")])
    tutor = ScriptedModel(talk=["a", ValueError("down"), "b"])
    cases = [{"message": text} for text in "abc"]
    flow = build_workflow(CHAT_LOOP_NODES)
    results = lf.evaluate(flow, "talk", cases, models=[tutor], rubrics=CLARITY, judge=judge, concurrency=1)
    (row,) = results.summary().to_dict("records")
    assert (row["mean"], row["low"], row["high"], row["errors"], row["cases"]) == (3.5, 1, 5, 1, 2)
    assert row.keys().isdisjoint({"accuracy", "rate"})


def test_several_judges_are_averaged_and_give_their_agreement():
    judges = {"strict": create_judge(lambda number: number < 4), "mild": create_judge(lambda number: number < 6)}
    results = evaluate_tutor(10, judge=judges)
    (row,) = results.agreement().itertuples()
    kappa = cohen_kappa_score([number < 4 for number in range(10)], [number < 6 for number in range(10)])
    assert (results.summary().rate[0], row.raters, row.agreement, row.kappa) == pytest.approx((0.5, 2, 0.8, kappa))
    assert results.to_pandas()["mild.guides"].sum() == 6
    assert "Agreement between judges" in results._repr_html_()
    with pytest.raises(lf.CaseError, match="two judges"):
        evaluate_tutor(2, judge=judges["mild"]).agreement()


def test_judges_on_a_scale_are_checked_against_labels_and_each_other():
    rows = [{"message": "?", "reply": f"Reply {number}", "expected.clarity": number} for number in range(1, 5)]
    judges = {"exact": create_judge(int), "high": create_judge(lambda number: number + 1)}
    results = lf.evaluate_judge(rows, CLARITY, models=judges)
    assert (list(results.summary().mae), results.agreement().agreement[0]) == ([0, 1], 0)
    assert results.agreement().alpha[0] > 0.5
