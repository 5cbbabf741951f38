"""The metrics of one result field, for one prompt and model."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from lessonflow.research.evaluation.scoring import Score, ScoredBy
from lessonflow.research.evaluation.trials import TrialOutcome
from lessonflow.research.statistics.estimates import (
    MAX_CLASSES,
    Groups,
    estimate_cohen_kappa,
    estimate_mean,
    estimate_paired_difference,
    estimate_proportion,
    estimate_quadratic_kappa,
    to_interval_columns,
)

FAILED_LABEL = "(failed)"
METRIC_COLUMNS = (
    *("accuracy", "rate", "mean", "low", "high", "macro_f1", "kappa", "kappa_low", "kappa_high", "mae"),
    *("quadratic_kappa", "quadratic_kappa_low", "quadratic_kappa_high", "baseline", "agreement"),
)


class ScoreKey(NamedTuple):
    prompt: str
    model: str
    field: str


def format_label(value: Any) -> str:
    return FAILED_LABEL if value is None else f"{value:.12g}" if type(value) in (int, float) else str(value)


@dataclass(frozen=True)
class FieldScores:
    """The scores of one field across trials."""

    trials: Sequence[tuple[TrialOutcome, Score]]
    groups: Mapping[int, str] | None
    """Each case's group, by case number."""
    is_numeric: bool
    """Whether the scorer returns numbers rather than booleans."""

    @cached_property
    def mean_by_case(self) -> dict[int, float]:
        """The mean score by case number, because repeats of one case are not independent.

        A failed call scores 0 for a boolean scorer, and is excluded for a numeric one.
        """
        values_by_case = defaultdict(list)
        for outcome, score in self.trials:
            if score.value is not None or (outcome.error and not self.is_numeric):
                values_by_case[outcome.case.number].append(float(score.value or 0))
        return {number: fmean(values) for number, values in values_by_case.items()}

    def get_groups(self, case_numbers: Sequence[int]) -> list[Hashable] | None:
        return [self.groups[number] for number in case_numbers] if self.groups else None

    @property
    def scored_by(self) -> ScoredBy:
        return self.trials[0][1].scored_by

    @property
    def estimate_name(self) -> str:
        """The summary column of the mean. A judge's yes is no right answer, so its share is not an accuracy."""
        return "mean" if self.is_numeric else "rate" if self.scored_by == "model-judged" else "accuracy"

    @cached_property
    def is_proportion(self) -> bool:
        return not self.is_numeric or all(score.value in (None, 0, 1) and not score.bounds for _, score in self.trials)

    def get_labels(self) -> tuple[list[str], list[str]]:
        """Return the expected and the actual labels. A correct trial gets the expected one."""
        spellings: dict[str, str] = {}
        is_case_sensitive = self.trials[0][1].is_case_sensitive

        def normalize_label(value: Any) -> str:
            label = format_label(value)
            return label if is_case_sensitive else spellings.setdefault(label.casefold(), label)

        expected = [normalize_label(score.expected) for _, score in self.trials]
        return expected, [normalize_label(score.expected if score.value else score.actual) for _, score in self.trials]

    def compute_metrics(self) -> dict[str, float]:
        metrics = dict.fromkeys(METRIC_COLUMNS, math.nan)
        if means := self.mean_by_case:
            estimator = estimate_proportion if self.is_proportion else estimate_mean
            estimate = estimator(list(means.values()), self.get_groups(list(means)))
            if bounds := self.trials[0][1].bounds:
                estimate = estimate.clip(*bounds)
            metrics |= zip((self.estimate_name, "low", "high"), estimate, strict=True)
        answers_by_case = defaultdict(list)
        for outcome, score in self.trials:
            if score.actual is not None:
                answers_by_case[outcome.case.number].append(score.actual)
        if repeat_agreements := [
            fmean(a == b for a, b in combinations(answers, 2)) for answers in answers_by_case.values() if answers[1:]
        ]:
            metrics["agreement"] = fmean(repeat_agreements)
        return metrics | (
            self._compute_classification_metrics() | self._compute_numeric_metrics()
            if self.scored_by == "expected"
            else {}
        )

    def _compute_classification_metrics(self) -> dict[str, float]:
        from sklearn.metrics import f1_score

        expected, actual = self.get_labels()
        metrics = {"baseline": max(Counter(expected).values()) / len(expected)}
        if len(classes := sorted({*expected, *actual} - {FAILED_LABEL})) <= MAX_CLASSES:
            metrics["macro_f1"] = f1_score(expected, actual, labels=classes, average="macro", zero_division=0)
        case_numbers = [outcome.case.number for outcome, _ in self.trials]
        return metrics | to_interval_columns(
            "kappa", estimate_cohen_kappa(expected, actual, self.get_groups(case_numbers), case_numbers)
        )

    def _compute_numeric_metrics(self) -> dict[str, float]:
        """Compute the mean absolute error and quadratic kappa, over the trials that returned a number."""
        samples = [
            (score.expected, score.actual, outcome.case.number)
            for outcome, score in self.trials
            if {type(score.expected), type(score.actual)} <= {int, float}
        ]
        if not samples:
            return {}
        expected, actual, case_numbers = zip(*samples, strict=True)
        kappa = estimate_quadratic_kappa(expected, actual, self.get_groups(case_numbers), case_numbers)
        return {
            "mae": fmean(abs(expected_value - actual_value) for expected_value, actual_value, _ in samples)
        } | to_interval_columns("quadratic_kappa", kappa)

    def compare_with(self, other: FieldScores) -> dict[str, Any]:
        """Run a paired test on the common cases. `difference` is the mean of `other` minus the mean of `self`."""
        case_numbers = [number for number in self.mean_by_case if number in other.mean_by_case]
        is_proportion = self.is_proportion and other.is_proportion
        differences = [round(other.mean_by_case[number] - self.mean_by_case[number], 12) for number in case_numbers]
        return compare_pairs(differences, self.get_groups(case_numbers), is_proportion=is_proportion)


def compare_pairs(differences: Sequence[float], groups: Groups, *, is_proportion: bool) -> dict[str, Any]:
    """Return a row of a comparison table, from each case's score under `b` minus its score under `a`."""
    return (
        {"cases": len(differences)}
        | estimate_paired_difference(differences, groups, is_proportion=is_proportion)._asdict()
        | {
            "a_better": sum(difference < 0 for difference in differences),
            "b_better": sum(difference > 0 for difference in differences),
        }
    )
