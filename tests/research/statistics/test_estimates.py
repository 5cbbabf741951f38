"""Each statistic is compared with a published worked example."""

import math
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from scipy.stats import t
from statsmodels.stats.multitest import multipletests

import lessonflow as lf
from benchmarks.interval_coverage import measure_coverage
from lessonflow.research.statistics.estimates import (
    add_holm_correction,
    estimate_paired_difference,
    estimate_quadratic_kappa,
    estimate_unpaired_difference,
)
from support.scripted import build_workflow

NODES = "mark: {type: evaluate, prompt: '0', fields: {value: string}}"


def run_study(rows, prompts=("0",), **options):
    """Each row is the expected value, each prompt's output, and optionally a dict of other columns."""
    cases = [
        {"message": " ".join(map(str, outputs)), "expected.value": str(expected)} | dict(*other_columns)
        for expected, outputs, *other_columns in rows
    ]

    def model(request):
        return {"value": request.messages[-1]["content"].split()[int(request.prompt[0])]}

    return lf.evaluate(
        build_workflow(NODES), "mark", cases, prompts={prompt: prompt for prompt in prompts}, models=[model], **options
    )


def test_wilsons_interval_matches_newcombes_example():
    (row,) = run_study([(1, [1])] * 81 + [(1, [0])] * 182).summary().itertuples()
    assert (row.low, row.high) == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_kappas_interval_matches_the_sas_example_that_statsmodels_quotes():
    table = [[0, 4, 1], [0, 8, 0], [0, 1, 5]]
    (row,) = (
        run_study([(a, [b]) for a in range(3) for b in range(3) for _ in range(table[a][b])]).summary().itertuples()
    )
    assert (row.kappa, row.kappa_low, row.kappa_high) == pytest.approx((0.4842, 0.2137, 0.7547), abs=5e-5)


def test_zero_variance_does_not_give_kappa_a_zero_width_interval():
    (row,) = run_study([(0, [0]), (1, [1])] * 3).summary().itertuples()
    assert (row.kappa, row.kappa_low < 0.3) == (1, True)
    (row,) = run_study([(0, [0]), (1, [0])] * 3).summary().itertuples()
    assert (row.kappa, "kappa_high" not in row._fields) == (0, True)


def test_paired_difference_matches_the_cavo_example_in_contingencytables():
    counts = {(1, 1): 59, (0, 1): 6, (1, 0): 16, (0, 0): 80}
    (row,) = run_study([(1, pair) for pair, count in counts.items() for _ in range(count)], "01").compare().itertuples()
    assert (row.difference, row.low, row.high) == pytest.approx((-0.0621, -0.1195, -0.0032), abs=5e-5)
    assert row.p == pytest.approx(2 * sum(math.comb(22, k) for k in range(7)) / 2**22)


def test_unpaired_difference_matches_fagerlands_example():
    result = estimate_unpaired_difference([1] + [0] * 33, [1] * 7 + [0] * 27, is_proportion=True)
    assert (round(result.low, 3), round(result.high, 2)) == (0.019, 0.34)


def test_wilcoxons_test_matches_darwins_plant_data():
    result = estimate_paired_difference(
        [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75], is_proportion=False
    )
    assert (result.test, result.p) == ("Wilcoxon", pytest.approx(0.04126, abs=5e-6))


def test_welchs_test_matches_students_sleep_data():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    result = estimate_unpaired_difference(first, second, is_proportion=False)
    assert result[:4] == pytest.approx((1.58, -0.20548, 3.36548, 0.07939), abs=5e-6)


def test_quadratic_kappa_matches_stuarts_eyesight_data():
    table = [[1520, 266, 124, 66], [234, 1512, 432, 78], [117, 362, 1772, 205], [36, 82, 179, 492]]
    right, left = zip(*[(a, b) for a in range(4) for b in range(4) for _ in range(table[a][b])], strict=True)
    assert estimate_quadratic_kappa(right, left) == pytest.approx((0.7023, 0.6859, 0.7188), abs=1e-4)


def test_fleiss_kappa_matches_the_textbook_example_with_fourteen_raters():
    counts = [(0, 0, 0, 0, 14), (0, 2, 6, 4, 2), (0, 0, 3, 5, 6), (0, 3, 9, 2, 0), (2, 2, 8, 1, 1)]
    counts += [(7, 7, 0, 0, 0), (3, 2, 6, 3, 0), (2, 5, 3, 2, 2), (6, 5, 2, 1, 0), (0, 2, 2, 3, 7)]
    labels_by_item = [[label for label, count in enumerate(item) for _ in range(count)] for item in counts]
    rows = [
        (item, f"r{rater}", label) for item, labels in enumerate(labels_by_item) for rater, label in enumerate(labels)
    ]
    (row,) = lf.agreement(pd.DataFrame(rows, columns=["item", "rater", "label"])).itertuples()
    assert (row.agreement, row.kappa) == pytest.approx((0.378, 0.210), abs=5e-4)


def test_holms_correction_rejects_the_two_hypotheses_of_the_textbook_example():
    rows = add_holm_correction([{"p": p} for p in (0.01, 0.03, 0.04, 0.005)])
    assert [row["p_holm"] for row in rows] == pytest.approx([0.03, 0.06, 0.06, 0.02])
    test_table = run_study([(1, [0, 1, 1])] * 8, "012").compare()
    assert list(test_table.p_holm) == pytest.approx([3 / 128, 3 / 128, 1])


def test_a_grouped_mean_has_the_standard_error_of_the_cluster_sample_of_grade_points():
    points = "3.08 2.60 3.44 3.04 2.36 3.04 3.28 2.68 2.00 2.56 2.52 1.88 3.00 2.88 3.44 3.64 2.68 1.92 3.28 3.20"
    rows = [(1, [gpa], {"suite": index // 4}) for index, gpa in enumerate(points.split())]
    row = run_study(rows, group="Suite", scorers=[lambda output, _: float(output["value"])]).summary().iloc[1]
    # The suites' totals have the mean 11.304 and the variance 2.25568.
    assert (row["mean"], row.groups) == pytest.approx((11.304 / 4, 5))
    assert row.high - row["mean"] == pytest.approx(t.ppf(0.975, 4) * math.sqrt(2.25568 / 5) / 4)


def test_a_gain_within_one_group_is_not_significant():
    rows = [
        (index % 2, [index % 2 if index >= 20 else 1 - index % 2, index % 2], {"question": index // 20})
        for index in range(100)
    ]
    ungrouped, grouped = run_study(rows, "01"), run_study(rows, "01", group="question")
    assert (ungrouped.compare().p[0] < 0.001, grouped.compare().p[0] > 0.3, grouped.compare().low[0] < 0) == (True,) * 3
    assert (
        grouped.summary()[["low", "kappa_low"]].iloc[0] < ungrouped.summary()[["low", "kappa_low"]].iloc[0] - 0.2
    ).all()
    summary_by_question = grouped.summary(by="question")
    assert (
        list(summary_by_question[summary_by_question.prompt == "0"].accuracy),
        "low" not in summary_by_question,
    ) == ([0, 1, 1, 1, 1], True)
    with pytest.raises(lf.CaseError, match='Did you mean "question"'):
        run_study(rows, group="questoin")


@pytest.mark.slow
def test_grouped_intervals_have_nominal_coverage():
    coverage = measure_coverage(study_count=1000, group_count=30, seed=0)
    assert all(0.93 <= coverage[name] <= 0.97 for name in ("accuracy", "kappa", "difference")), coverage
    assert coverage["accuracy, ignoring the groups"] < 0.9


def test_a_report_has_methods_plot_tables_and_prompts_and_no_learner_text():
    rows = [
        (index % 2, [index % 2, 1, "SECRET"], {"question": index // 4, "subject": "ab"[index % 2]})
        for index in range(20)
    ]
    results = run_study(rows, ["0 <b>Mark</b>", "1"], group="question")
    notebook = nbformat.read(results.report("report.ipynb", by="subject"), 4)
    nbformat.validate(notebook)
    for phrase in ("20 cases with 2 prompts", "5 groups by `question`", "McNemar's exact test", "No trial failed"):
        assert phrase in notebook.cells[0].source
    assert (list(notebook.cells[1].attachments), "SECRET" in Path("report.ipynb").read_text()) == (
        ["figure.png"],
        False,
    )
    summary, by_subject, _, models, prompt, _, _ = (cell for cell in notebook.cells if cell.cell_type == "code")
    *setup, last_line = summary.source.split("\n")
    exec("\n".join(setup), namespace := {})
    assert list(eval(last_line, namespace).accuracy) == [1, 0.5]
    assert ("subject" in by_subject.source, "model()" in models.source) == (True, True)
    assert prompt.outputs[0].text.endswith("0 <b>Mark</b>\n")


@pytest.mark.parametrize("incorrect_indexes", [(), (3, 8, 13)])
@pytest.mark.parametrize("group", [None, "question"])
def test_repeating_a_case_does_not_narrow_the_interval_of_kappa(incorrect_indexes, group):
    rows = [(index % 2, [(index + (index in incorrect_indexes)) % 2], {"question": index // 4}) for index in range(20)]
    single_repeat_low, five_repeats_low = (
        run_study(rows, group=group, repeats=repeats).summary().kappa_low[0] for repeats in (1, 5)
    )
    assert five_repeats_low == pytest.approx(single_repeat_low)


def test_groups_do_not_narrow_the_interval_of_quadratic_kappa():
    marks = [0, 1, 2, 3] * 10, [0, 1, 2, 1] * 9 + [0, 1, 1, 1]
    assert estimate_quadratic_kappa(*marks, [index // 4 for index in range(40)]) == estimate_quadratic_kappa(*marks)


def test_holm_correction_matches_statsmodels_and_skips_missing_values():
    p_values = [0.04, 0.001, 0.6, 0.03, 0.03, 0.9]
    missing, *rows = add_holm_correction([{"p": p} for p in (math.nan, *p_values)])
    assert math.isnan(missing["p_holm"])
    assert [row["p_holm"] for row in rows] == pytest.approx(multipletests(p_values, method="holm")[1])
