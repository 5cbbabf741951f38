import pytest
from scipy import stats

import lessonflow as lf
from lessonflow.engine import Store
from lessonflow.serving.publishing import create_assignment
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.serving.records.learners import LearnerRecords
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow, get_request_text

NODES = """
    start: {type: start, next: mark}
    mark: {type: pass, compute: {score: 'size(message)', said: '[message]'}, next: route}
    route: {type: condition, branches: [{if: state.score > 2, next: end}], else: hint}
    hint: {type: message, text: Try again., wait: true, next: mark}
    end: {type: end, message: Bye}
"""


def judge_model(request):
    return {"reason": "So.", "met": "yes" if "Think" in get_request_text(request) else "no"}


@pytest.mark.slow
def test_variants_get_the_same_learners_and_the_judge_is_not_told_the_variant():
    variants = {
        "plain": build_workflow(NODES),
        "kind": build_workflow(NODES.replace("Try again", "Think").replace("> 2", "> 1")),
    }
    learners = [["a"] * count + ["bb", "ccc"] for count in range(1, 8)]
    simulation = lf.simulate(
        variants, learners, runs=14, rubrics=["guides"], judge=(model := ScriptedModel(judge=judge_model))
    )
    test_table = simulation.compare().set_index("measure")
    assert test_table.difference.to_dict() == {"finished": 0, "turns": -1, "model-judged.guides": 1}
    assert (test_table.p["model-judged.guides"], test_table.p_holm["model-judged.guides"]) == pytest.approx(
        (2 / 2**7, 6 / 2**7)
    )
    assert (len(simulation.rows), simulation.summary().loc["kind"]["model-judged.guides"].min()) == (28, 1)
    assert not any(
        "plain" in get_request_text(request) or "kind" in get_request_text(request) for request in model.requests
    )
    assert (list(simulation.compare(["state.score"]).difference), simulation.variant("kind").never_taken) == (
        [-1, 1],
        [],
    )
    assert "learners were simulated" in simulation.report("report.ipynb").read_text()
    assert "Never taken in kind" in simulation._repr_html_()


def test_a_served_experiment_is_compared_by_learner():
    answers = {
        "a": {"1": ["xxx", "xxxxx"], "2": ["xxx"], "3": ["xxxxx"]},
        "b": {"4": ["x" * 9], "5": ["x" * 7], "6": ["x"]},
    }
    for variant, learners in answers.items():
        for learner, texts in learners.items():
            for text in texts:
                build_workflow(NODES).new_run(None, None, learner=learner, variant=variant).send(text)
    build_workflow(NODES).start().send("The teacher's own try")
    comparison = lf.compare_runs(lf.runs(), measures=["state.score", "finished", "seconds", "size(state.said)"])
    welch = stats.ttest_ind([9, 7, 1], [4, 3, 5], equal_var=False)
    score, finished, *_ = comparison.compare().itertuples()
    assert (score.p, score.low, score.high) == pytest.approx((welch.pvalue, *welch.confidence_interval()))
    assert (finished.difference, finished.test) == (pytest.approx(-1 / 3), "Fisher")
    assert (list(comparison.summary().runs[:2]), list(comparison.summary().learners[:2])) == ([4, 3], [3, 3])
    assert 'no "variant": 1' in comparison.warning
    assert list(lf.compare_runs(lf.runs(), "state.score > 4", ["turns"]).summary().runs) == [3, 5]
    for measure, message in {"state.scroe": 'Did you mean "state.score"', "state.said": r"size\(state.said\)"}.items():
        with pytest.raises(lf.CaseError, match=message):
            lf.compare_runs(lf.runs(), measures=[measure])


def test_methods_paragraph_counts_only_tests_with_a_p_value():
    for variant, text in zip("aabb", ("xxx", "xxxx", "xxxxx", "xxxxxxx"), strict=True):
        build_workflow(NODES).new_run(None, None, variant=variant).send(text)
    comparison = lf.compare_runs(lf.runs(), measures=["state.score", "finished", "turns"])
    assert (comparison.compare().p.count(), "over all 2 tests" in comparison.report("report.ipynb").read_text()) == (
        2,
        True,
    )


def test_open_runs_keep_their_learner_and_flags_and_a_failed_watch_is_not_a_flag():
    watched_flow = build_workflow(CHAT_LOOP_NODES, "watch: {danger: {for: Danger.}}")
    flagged_run = watched_flow.new_run(ScriptedModel(watch={"danger": "concern"}), ":memory:", learner="1", variant="a")
    flagged_run.send("x")
    with pytest.raises(lf.StepError):
        watched_flow.new_run(ScriptedModel(watch=ValueError("down")), None, learner="2", variant="b").send("x")
    rows = lf.compare_runs([flagged_run, *lf.runs()]).rows
    assert [(row["learner"], row["variant"], row["flagged"]) for row in rows] == [("1", "a", True), ("2", "b", False)]


def test_a_learners_first_scored_attempt_is_compared_by_default():
    flow = build_workflow("""
        start: {type: start, next: ask}
        ask: {type: question, text: "Two?", answer_type: number, answer: 2, next: end}
        end: {type: end}
    """)
    store = Store.open(None)
    assignment = create_assignment(store, class_id := ClassRecords(store).create_class("7b").id, [flow])
    for variant, attempts in {"a": [["hi"], ["hi", "3"], ["hi", "2"]], "b": [["hi", "2"]]}.items():
        learner = LearnerRecords(store).create_learner(class_id)
        for replies in attempts:
            run = flow.new_run(None, store, learner=learner, variant=variant, assignment=assignment.id)
            for reply in replies:
                run.send(reply)
    first, every = (lf.compare_runs(lf.runs(), measures=["points"], attempts=rule) for rule in ("first", "all"))
    assert (list(first.summary()["mean"]), list(every.summary()["mean"])) == ([0, 1], [0.5, 1])
    assert "first scored attempt is used. Other attempts left out: 2." in first.warning
    assert "first scored attempt" in first.report("report.ipynb").read_text()
