"""Generate the methods paragraph of a report, naming only the methods that were used."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from lessonflow.research.cases.case import compute_digest
from lessonflow.research.evaluation.metrics import FieldScores
from lessonflow.research.evaluation.saved_results import compute_case_keys
from lessonflow.research.evaluation.trials import TrialOutcome
from lessonflow.research.statistics.report import HOLM_SENTENCE, format_code_span, format_count
from lessonflow.research.studies.design import StudyDesign

TEST_DESCRIPTIONS = {
    "McNemar": "McNemar's exact test with Bonett and Price's interval for the difference",
    "Wilcoxon": "Wilcoxon's signed-rank test with Student's interval for the mean difference",
    "Fisher": "Fisher's exact test with Newcombe's interval for the difference",
    "Welch": "Welch's t test and interval",
    "prediction-powered": "Student's test and interval for the prediction-powered difference",
}
CORRECTION_SENTENCES = (
    "The figures marked as corrected are prediction-powered estimates from the judge's scores and a random sample of "
    "people's labels, with a tuned weight on the judge and jackknife standard errors."
)


def describe_tests(rows: list[dict[str, Any]]) -> Iterator[str]:
    if tests := [text for name, text in TEST_DESCRIPTIONS.items() if any(row["test"].startswith(name) for row in rows)]:
        yield f"Comparisons used {', and '.join(tests)}."
        test_count = sum(not math.isnan(row["p"]) for row in rows)
        yield HOLM_SENTENCE.format(count=test_count) if test_count > 1 else ""


def describe_judges(version_rows: Sequence[Mapping[str, Any]], judge_count: int, withheld: str) -> str:
    versions = dict.fromkeys(f"{row['model']} {row['version']}".removesuffix(" not given") for row in version_rows)
    names = ", ".join(map(format_code_span, versions))
    if judge_count == 1:
        return f"Rubrics were judged by a model ({names}), which was not told {withheld}."
    return f"Rubrics got the mean score of {judge_count} models ({names}), which were not told {withheld}."


def describe_study(
    design: StudyDesign,
    outcomes: Sequence[TrialOutcome],
    *,
    prompt_count: int,
    model_names: Collection[str],
    stop_message: str | None,
    field_scores: Collection[FieldScores],
    summary_rows: list[dict[str, Any]],
    comparison_rows: list[dict[str, Any]],
    is_corrected: bool,
) -> Iterator[str]:
    case_numbers = {outcome.case.number for outcome in outcomes}
    workflow_clause = (
        f" of the workflow {format_code_span(design.workflow.name)} (version {design.workflow.digest[:8]})"
    )
    case_digest = compute_digest(list(compute_case_keys(outcomes).values()))
    yield design.preface
    yield (
        f"The step {format_code_span(design.node)}{workflow_clause if design.workflow.digest else ''} was run on "
        f"{format_count(len(case_numbers), 'case')} with {format_count(prompt_count, 'prompt')} and "
        f"{format_count(len(model_names), 'model')} ({', '.join(map(format_code_span, model_names))}), "
        f"{format_count(len(outcomes), 'trial')} in all."
    )
    yield f"The cases came from {format_code_span(design.case_source)} (digest {case_digest[:8]})."
    yield stop_message or ""
    if design.repeats > 1:
        yield f"Each case was repeated {design.repeats} times and counted once, with its mean."
    if unscored_count := len({outcome.case.number for outcome in outcomes if not outcome.scores}):
        yield f"{format_count(unscored_count, 'case')} had no expected value and went unscored."
    yield from map(format_code_span, design.notes)
    failed_count = sum(outcome.error is not None for outcome in outcomes)
    yield (
        f"{format_count(failed_count, 'trial')} failed, and counted as wrong but gave no number."
        if failed_count
        else "No trial failed."
    )
    if missing_count := sum(
        bool(score.error) and score.value is None for outcome in outcomes for score in outcome.scores
    ):
        yield f"{format_count(missing_count, 'score')} had to be left out, as a scorer or the judge failed."
    if design.judge_versions:
        yield describe_judges(design.judge_versions, len(design.judges), "the prompt or the model")
    if is_corrected:
        yield CORRECTION_SENTENCES
    if any(scores.is_proportion for scores in field_scores):
        yield "Shares have Wilson's 95% interval."
    if not all(scores.is_proportion for scores in field_scores):
        yield "Means have Student's 95% interval."
    if any(math.isfinite(row["kappa"]) for row in summary_rows):
        yield "Cohen's kappa has the large-sample interval, or at full agreement one that follows from Wilson's."
    if any(math.isfinite(row["quadratic_kappa"]) for row in summary_rows):
        yield "Quadratically weighted kappa has a jackknife interval."
    yield from describe_tests(comparison_rows)
    if design.groups:
        yield (
            f"The cases fell into {format_count(len({design.groups[number] for number in case_numbers}), 'group')} by "
            f"{format_code_span(str(design.group))}. Standard errors came from a jackknife that left out one "
            "group at a time, with Student's t on one degree of freedom fewer than there were groups, and "
            "Wilson's interval used the "
            "effective sample size. Where that gave a narrower interval or a smaller p than independent cases would, "
            "the latter was kept."
        )
    else:
        yield "The cases were treated as independent."
