import math
from pathlib import Path

import pandas as pd
import pytest

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow, get_request_text

NODES = "mark: {type: evaluate, prompt: '{{ state.points }}', fields: {right: boolean}}"
HEAD = "variables: {points: 1}"


def label_items(items, labels, rater, choose_option, **options):
    """Label each item through the widget's actions. `choose_option` returns an option index, or None to skip the item."""
    labeller = lf.Labeller(items, labels, rater, **options)
    for item_index in range(labeller._build_views()["_item"].total):
        labeller._go_to_item(item_index)
        if (option := choose_option(labeller._build_views()["_item"])) is not None:
            labeller._save_label(item_index, 0, option)
    return labeller


def test_the_majority_label_becomes_the_expected_value():
    cases = [{"message": text, "state.points": "2"} for text in ("agreed", "outvoted", "split", "skipped")]
    votes = {"agreed": [0, 0, 0], "outvoted": [0, 1, 1], "split": [0, 1, None], "skipped": [None] * 3}
    for index, rater in enumerate("abc"):
        label_items(cases, {"right": ["yes", "no"]}, rater, lambda item, index=index: votes[item.turns[0][1]][index])
    results = lf.evaluate(
        build_workflow(NODES, HEAD), "mark", cases, labels=lf.labels(), models=[lambda _: {"right": True}]
    )
    assert [outcome.case.expected for outcome in results.outcomes] == [{"right": True}, {"right": False}, {}, {}]
    assert ("nobody has labelled: 1" in results.warning, "evenly split: 1" in results.warning) == (True, True)


def test_a_judge_is_checked_against_peoples_labels():
    def tutor_model(request):
        return f"{request.prompt} {request.messages[-1]['content']}"

    prompts = {"asks": "Why?", "tells": "It is"}
    results = lf.evaluate(
        build_workflow(CHAT_LOOP_NODES),
        "talk",
        [{"message": number} for number in range(4)],
        prompts=prompts,
        models=[tutor_model],
    )
    label_items(results, ["guides"], "a", lambda item: int("Why" not in item.reply))
    assert lf.labels(results).groupby("prompt").label.agg(set).to_dict() == {"asks": {"yes"}, "tells": {"no"}}
    judge = ScriptedModel(
        judge=lambda request: {
            "reason": ".",
            "met": "yes" if "Why" in get_request_text(request) or "is 0" in get_request_text(request) else "no",
        }
    )
    judge_results = lf.evaluate_judge(results, ["guides"], models=[judge], labels=lf.labels())
    (row,) = judge_results.summary().itertuples()
    assert (row.field, row.accuracy, row.kappa) == ("guides", 7 / 8, 0.75)
    assert not any(
        "asks" in get_request_text(request) or "tells" in get_request_text(request) for request in judge.requests
    )
    rows = [{"message": "1", "reply": "Why?", "expected.guides": "No"}]
    assert list(lf.evaluate_judge(rows, "guides", models=[judge]).summary().accuracy) == [0]


def test_labelling_transcripts_resumes_after_a_crash_and_stores_no_user_text():
    for text in ("my first secret", "my second secret"):
        build_workflow(CHAT_LOOP_NODES).start(ScriptedModel()).send(text)
    label_items(lf.runs(), [1, 2, 3], "../a", lambda item: 2 if item.position == 0 else None)
    (path,) = Path(".lessonflow/labels").glob("*.jsonl")
    path.write_text(path.read_text() + '\n{"item": "cut sho')
    resumed_labeller = lf.Labeller(lf.runs(), [1, 2, 3], "../a")
    assert (resumed_labeller._build_views()["_item"].done, resumed_labeller._build_views()["_item"].position) == (1, 1)
    resumed_labeller._save_label(1, 0, 0)
    resumed_labeller._save_label(0, 0, None)
    assert (list(lf.labels(lf.runs()).label), "secret" in path.read_text()) == ([1], False)
    with pytest.raises(lf.CaseError, match="two raters"):
        lf.agreement()


def test_alpha_matches_krippendorffs_example_with_missing_ratings():
    ratings = {"a": "123321412...", "b": "1233224125.3", "c": ".3332342251.", "d": "12332441251."}
    rows = [
        (item, rater, int(label))
        for rater, rater_labels in ratings.items()
        for item, label in enumerate(rater_labels)
        if label != "."
    ]
    table = pd.DataFrame(rows, columns=["item", "rater", "label"])
    alphas = [lf.agreement(table, level=level).alpha[0] for level in ("nominal", "ordinal")]
    assert alphas == pytest.approx([0.743, 0.815], abs=5e-4)
    assert math.isnan(lf.agreement(table.assign(label="same")).alpha[0])


def test_case_columns_named_like_label_columns_get_a_prefix():
    cases = [{"message": number, "question": number // 2, "label": "gold"} for number in range(8)]
    for rater, limit in (("a", "4"), ("b", "5")):
        label_items(cases, ["good", "bad"], rater, lambda item, limit=limit: int(item.turns[0][1] < limit))
    table = lf.labels(cases)
    assert (set(table["case.label"]), set(table["case.question"])) == ({"gold"}, {0, 1, 2, 3})
    assert lf.agreement(table, group="question").kappa_low[0] < lf.agreement(table).kappa_low[0]
    with pytest.raises(lf.CaseError, match="two groups"):
        lf.agreement(lf.labels(), group="question")


def test_agreement_accepts_reordered_options_and_rejects_different_options():
    cases = [{"message": number} for number in range(4)]
    label_items(cases, ["good", "bad"], "a", lambda item: item.position % 2)
    label_items(cases, ["bad", "good"], "b", lambda item: 1 - item.position % 2)
    assert list(lf.agreement().kappa) == [1]
    label_items(cases, ["good", "bad", "unsure"], "b", lambda item: None if item.position else 2)
    with pytest.raises(lf.CaseError, match="unsure"):
        lf.agreement()
    assert list(lf.agreement(lf.labels().drop(columns="options")).agreement) == [0.75]


def test_evaluate_judge_warns_about_unlabelled_replies_and_rubrics():
    rows = [{"message": "1", "reply": "Why?", "expected.guides": "yes"}, {"message": "2", "reply": "It is 3."}]
    judge = ScriptedModel(judge={"reason": ".", "met": "yes"})
    warning = lf.evaluate_judge(rows, ["guides", "finds_the_mistake"], models=[judge]).warning
    assert ("nobody has labelled: 1" in warning, "against: finds_the_mistake" in warning) == (True, True)


def test_the_judge_reads_the_files_that_the_step_was_given():
    Path("essay.txt").write_text("Levers lift loads.")
    judge = ScriptedModel(judge={"reason": "", "met": "yes"})
    lf.evaluate_judge([{"files": ["essay.txt"], "reply": "Good.", "expected.guides": True}], ["guides"], models=[judge])
    assert "Levers lift loads." in get_request_text(judge.requests[0])
