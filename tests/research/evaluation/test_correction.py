import math
import runpy

import numpy as np
import pytest

import lessonflow as lf
from lessonflow.research.statistics.correction import JudgedSample
from support.lab import ROOT
from support.scripted import build_workflow
from support.studies import create_judge, evaluate_tutor, parse_reply_number

PROMPTS = {"old": "0", "new": "1000"}


def is_good(number):
    """People accept 30% of the old prompt's replies, and 60% of the new one's."""
    return number % 10 < (6 if number >= 1000 else 3)


def is_accepted(number):
    """The judge also accepts three in ten of the old prompt's bad replies, and so sees no difference."""
    return number % 10 < 6


def label_sample(items, count, choose_label=is_good, rubrics=("guides",)):
    labeller = lf.Labeller(items, rubrics, "a", sample=count)
    for index in range(labeller._build_views()["_item"].total):
        labeller._go_to_item(index)
        item = labeller._build_views()["_item"]
        label = choose_label(parse_reply_number(item.reply or item.turns[-1][1]))
        labeller._save_label(index, 0, item.questions[0].options.index({True: "yes", False: "no"}.get(label, label)))
    return lf.labels()


def test_a_sample_of_labels_corrects_a_biased_judges_rates_and_difference():
    results = evaluate_tutor(300, prompts=PROMPTS, judge=create_judge(is_accepted), group="question")
    labels = label_sample(results, 120)
    old, new = results.summary(correct_with=labels).itertuples()
    assert (old.uncorrected, old.labels, new.labels, old.scored_by) == (0.6, 60, 60, "corrected")
    assert old.low < 0.3 < old.high < 0.5
    assert new.high - new.low < 0.75 * (new.labels_high - new.labels_low)
    assert 0.1 < new.difference_low < 0.3 < new.difference_high
    assert (results.compare().p[0], results.compare(correct_with=labels).p[0] < 0.001) == (1, True)
    assert "prediction-powered" in results.report("report.ipynb", correct_with=labels).read_text()

    old_count = results.summary(correct_with=labels, precision=0.07).more_labels[0]
    more_labels = label_sample(results, 2 * int(60 + old_count))
    assert set(labels.item) < set(more_labels.item)
    old, _ = results.summary(correct_with=more_labels).itertuples()
    assert (old.high - old.low) / 2 == pytest.approx(0.07, abs=0.01)
    assert results.summary(correct_with=labels, precision=0.01).more_labels[0] == math.inf


def test_with_every_reply_labelled_the_rate_is_the_labels_and_a_failed_call_counts_as_not_met():
    results = evaluate_tutor(20, judge=create_judge(is_accepted), failing_numbers={0, 1})
    assert results.summary(correct_with=label_sample(results, None)).rate[0] == pytest.approx(4 / 20)


def test_a_scale_is_corrected():
    rubrics = {"clarity": {"criterion": "Clarity", "scale": [1, 5]}}
    results = evaluate_tutor(60, rubrics=rubrics, judge=create_judge(lambda number: number % 3 + 3))
    summary = results.summary(correct_with=label_sample(results, 20, lambda number: str(number % 3 + 1), rubrics))
    assert (summary.uncorrected[0], summary["mean"][0]) == pytest.approx((4, 2))


def test_too_few_labels_are_rejected_and_a_selected_sample_causes_a_warning():
    results = evaluate_tutor(80, judge=create_judge(is_accepted))
    with pytest.raises(lf.CaseError, match="has at most 5"):
        results.summary(correct_with=label_sample(results, 5))
    label_sample(results, None)
    labels = lf.labels(results)
    with pytest.warns(UserWarning, match="not look like a random sample"):
        results.summary(correct_with=labels[labels.label == "yes"])


def test_judged_transcripts_are_corrected():
    flow = build_workflow("start: {type: start, next: end}\nend: {type: end, message: 'Reply {{ message }}'}")
    for number in (*range(30), *range(1000, 1030)):
        flow.new_run(None, None, variant="old" if number < 1000 else "young").send(str(number))
    comparison = lf.compare_runs(lf.runs(), measures=[], rubrics=["guides"], judge=create_judge(is_accepted))
    labels = label_sample(lf.runs(), None)
    assert list(comparison.summary(correct_with=labels)["mean"]) == pytest.approx([0.3, 0.6])
    assert comparison.compare(correct_with=labels).difference[0] == pytest.approx(0.3)


def test_a_judge_that_agrees_with_a_small_sample_is_not_trusted_blindly():
    judged = np.arange(10_000) % 2.0
    labels = np.where(np.arange(10_000) < 20, judged, np.nan)
    estimate = JudgedSample(judged, labels, range(10_000), range(10_000)).estimate()
    assert estimate.low < 0.4 < 0.6 < estimate.high


@pytest.mark.slow
def test_corrected_intervals_cover_the_truth():
    coverage = runpy.run_path(ROOT / "tests/benchmarks/corrected_rates.py")["measure_coverage"](600, "lenient")
    assert all(0.93 <= coverage[name] <= 0.97 for name in ("rate", "difference")), coverage
    assert coverage["judge alone"] < 0.1
