"""Decide whether results pass: case by case, against thresholds, or against a baseline."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from lessonflow.errors import CaseError, format_suggestion
from lessonflow.research.evaluation.metrics import ScoreKey, compare_pairs
from lessonflow.research.evaluation.results import Results
from lessonflow.research.evaluation.saved_results import Baseline, compute_case_keys
from lessonflow.research.evaluation.scoring import Score
from lessonflow.research.statistics.estimates import add_holm_correction, is_significant
from lessonflow.research.statistics.plot import format_estimate
from lessonflow.research.statistics.report import format_count, get_estimate

MIN_PAIRS = 6
"""An exact test on fewer pairs cannot reach p < 0.05."""


class CheckOutcome(NamedTuple):
    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str = ""
    is_case: bool = False


def _format_key(key: ScoreKey) -> str:
    return f"{key.field} ({key.prompt}, {key.model})"


def _describe_mismatch(score: Score) -> str:
    if score.scored_by == "expected":
        return f"{score.field} is {score.actual!r}, not {score.expected!r}"
    return score.error or ("the assertion is false" if score.scored_by == "assertion" else f"{score.field} is not met")


def check_cases(results: Results) -> Iterator[CheckOutcome]:
    """Require every trial to be right. A number is neither right nor wrong, and several judges need a majority."""
    numeric_fields = {key.field for key, scores in results.scores.items() if scores.is_numeric}
    has_variants = len(results.prompts) * len(results.settings) > 1
    for outcome in results.outcomes:
        scores = [score for score in outcome.scores if score.field not in numeric_fields]
        errors = [outcome.error] if outcome.error else [_describe_mismatch(s) for s in scores if (s.value or 0) <= 0.5]
        name = f"{results.design.node}, case {outcome.case.number}"
        name += f" ({outcome.prompt}, {outcome.model})" * has_variants
        name += f", repeat {outcome.repeat}" * (results.design.repeats > 1)
        yield CheckOutcome(name, "failed" if errors else "passed" if scores else "skipped", "; ".join(errors), True)


def check_completeness(results: Results) -> Iterator[CheckOutcome]:
    """Fail a study whose figures are missing, which no threshold or test would notice."""
    if results.stopped:
        yield CheckOutcome("all trials ran", "failed", results.stopped)
    elif not results.scores:
        yield CheckOutcome("something was scored", "failed", "No case has an expected value, assertion or rubric.")
    for key, scores in results.scores.items():
        unscored_count = sum(bool(outcome.error) or score.value is None for outcome, score in scores.trials)
        if 2 * unscored_count > len(scores.trials):
            message = f"The model or the judge failed in {unscored_count:,} of {len(scores.trials):,} trials."
            yield CheckOutcome(f"{_format_key(key)} was scored", "failed", message)


def reaches_threshold(summary_row: Mapping[str, Any], threshold: float) -> bool:
    return get_estimate(summary_row) >= threshold - 1e-9


def check_thresholds(results: Results) -> Iterator[CheckOutcome]:
    for field, threshold in results.design.thresholds.items():
        if not (rows := [row for row in results.summary_rows if row["field"] == field]):
            hint = format_suggestion(field, (key.field for key in results.scores))
            yield CheckOutcome(f"{field} reaches {threshold:g}", "failed", f"No such field was scored.{hint}")
        for row in rows:
            name = f"{_format_key(ScoreKey(row['prompt'], row['model'], field))} reaches {threshold:g}"
            figure = format_estimate(get_estimate(row), row["low"], row["high"])
            yield CheckOutcome(name, "passed" if reaches_threshold(row, threshold) else "failed", figure)


def _match_keys(results: Results, baseline: Baseline) -> dict[ScoreKey, ScoreKey]:
    """Return each key's counterpart in the baseline. A baseline's only prompt or model matches any name."""
    prompts, models = {key.prompt for key in baseline.scores}, {key.model for key in baseline.scores}

    def match_name(name: str, names: set[str]) -> str:
        return next(iter(names)) if len(names) == 1 else name

    pairs = (
        (key, ScoreKey(match_name(key.prompt, prompts), match_name(key.model, models), key.field))
        for key in results.scores
    )
    return {key: baseline_key for key, baseline_key in pairs if baseline_key in baseline.scores}


def check_baseline(results: Results, baseline: Baseline) -> Iterator[CheckOutcome]:
    """Fail each field that is significantly worse on the shared cases.

    The tests are two-sided at 0.05 with Holm's correction, and only a decline fails. So an unchanged prompt fails
    about 2.5% of the time at most, however many fields there are.
    """
    case_keys, matches = compute_case_keys(results.outcomes), _match_keys(results, baseline)
    rows: list[dict[str, Any]] = []
    for key, baseline_key in matches.items():
        scores, old_means = results.scores[key], baseline.scores[baseline_key]
        numbers = [number for number in scores.mean_by_case if case_keys[number] in old_means]
        differences = [round(scores.mean_by_case[number] - old_means[case_keys[number]], 12) for number in numbers]
        comparison = compare_pairs(differences, scores.get_groups(numbers), is_proportion=scores.is_proportion)
        rows.append(comparison | {"key": key, "unpaired": len(scores.mean_by_case) - len(numbers)})
    if not any(row["cases"] for row in rows):
        raise CaseError("The baseline shares no scored case with this study. Save a new one with --save.")
    for row in add_holm_correction(rows):
        yield _check_comparison(row)
    for key in (key for key in results.scores if key not in matches):
        yield CheckOutcome(f"{_format_key(key)} is no worse than the baseline", "skipped", "It is not in the baseline.")
    fields = {key.field for key in results.scores}
    for field in dict.fromkeys(key.field for key in baseline.scores if key.field not in fields):
        yield CheckOutcome(f"{field} is no worse than the baseline", "skipped", "Only the baseline has it.")


def _check_comparison(row: Mapping[str, Any]) -> CheckOutcome:
    name = f"{_format_key(row['key'])} is no worse than the baseline"
    counts = f"worse on {row['a_better']:,} and better on {row['b_better']:,} of {format_count(row['cases'], 'case')}"
    if row["cases"] < MIN_PAIRS:
        return CheckOutcome(name, "skipped", f"It is {counts}, but a test needs {MIN_PAIRS} cases.")
    message = (
        f"Difference {format_estimate(row['difference'], row['low'], row['high'])}, p = {row['p_holm']:.2g}: {counts}."
    )
    message += f" Not in the baseline: {format_count(row['unpaired'], 'case')}." * bool(row["unpaired"])
    return CheckOutcome(name, "failed" if row["difference"] < 0 and is_significant(row) else "passed", message)


def describe_scoring_changes(results: Results, baseline: Baseline) -> list[str]:
    """Return warnings about changes in the measurement, which a comparison would attribute to the prompt."""
    old, new = baseline.design, results.design
    changed_names = [
        name
        for old_rules, rules in ((old.rubrics, new.rubrics), (old.assertions, new.assertions))
        for name, rule in rules.items()
        if old_rules.get(name, rule) != rule
    ]
    notes = [f"Scored by another rule than in the baseline: {', '.join(changed_names)}."] * bool(changed_names)
    old_judges, judges = ({(row["name"], row["version"]) for row in design.judge_versions} for design in (old, new))
    return notes + ["The judge is not the baseline's."] * bool(old_judges and judges and old_judges != judges)


def check_study(results: Results, baseline: Baseline | None, *, requires_every_case: bool) -> list[CheckOutcome]:
    """Return all checks. `requires_every_case` applies only if there is neither a baseline nor a threshold."""
    outcomes = [*check_completeness(results), *check_thresholds(results)]
    if baseline and any(scores.mean_by_case for scores in results.scores.values()):
        outcomes += check_baseline(results, baseline)
    elif requires_every_case and not results.design.thresholds:
        outcomes += check_cases(results)
    return outcomes
