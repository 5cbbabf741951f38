"""Prediction-powered inference: correct a judge's scores with a random sample of people's labels.

The estimate is the labels' mean, plus `slope` times the judge's mean over all replies minus its mean over the labelled
ones. That difference averages zero in a random sample, whatever the judge does. `slope` regresses the labels on the
judge's scores and is limited to 0 to 1, so an uninformative judge is ignored. The jackknife refits it.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lessonflow.research.statistics.estimates import (
    Z_95,
    Array,
    Difference,
    Estimate,
    Groups,
    compute_jackknife_error,
    compute_wilson_interval,
    encode_categories,
)

MIN_LABELS = 10
_PSEUDO_ERROR_COUNT = 2
"""Disagreements that are added to the variance, because a small sample can miss all of a judge's errors."""


@dataclass(frozen=True)
class JudgedSample:
    """One rubric's scores for one variant. Each sequence has an entry for every trial."""

    judged: Array
    """NaN where the judge failed."""
    labels: Array
    """NaN where nobody has labelled the reply."""
    item_ids: Sequence[Hashable]
    """Equal for equal replies, which share a label. None for a failed call, which scores 0 for judge and people."""
    units: Sequence[Hashable]
    """The case or the learner. Each counts once, however many trials it has."""
    groups: Groups = None
    bounds: tuple[int, int] | None = None
    """The scale's lowest and highest level, or None for yes and no."""

    @cached_property
    def _is_labelled(self) -> Any:
        return ~np.isnan(self.labels)

    @cached_property
    def _item_indexes(self) -> Any:
        """The index of one trial for each distinct reply."""
        indexes = {item_id: index for index, item_id in enumerate(self.item_ids) if item_id is not None}
        return np.array(list(indexes.values()), dtype=np.intp)

    @cached_property
    def label_count(self) -> int:
        return int(self._is_labelled[self._item_indexes].sum())

    @cached_property
    def labelled_cluster_count(self) -> int:
        return len(set(encode_categories(self.units if self.groups is None else self.groups)[self._is_labelled]))

    @property
    def has_enough_labels(self) -> bool:
        return self.label_count >= min(MIN_LABELS, len(self._item_indexes)) and self.labelled_cluster_count > 1

    @cached_property
    def _predictions(self) -> Array:
        is_judged = ~np.isnan(self.judged)
        return np.where(is_judged, self.judged, self.judged[is_judged].mean() if is_judged.any() else 0)

    @cached_property
    def terms(self) -> Array:
        """A row for each trial, whose column sums are the arguments of `_fit_totals`."""
        unit_codes, predictions, labels = encode_categories(self.units), self._predictions, np.nan_to_num(self.labels)
        has_reply = np.array([item_id is not None for item_id in self.item_ids])
        labelled_terms = [
            self._is_labelled * term for term in (1, labels, predictions, predictions**2, predictions * labels)
        ]
        terms = np.column_stack([np.ones(len(labels)), has_reply, has_reply * predictions, *labelled_terms])
        return np.asarray(terms / np.bincount(unit_codes)[unit_codes, None])

    @cached_property
    def _fit(self) -> tuple[float, float]:
        value, slope = _fit_totals(self.terms.sum(axis=0, keepdims=True))
        return float(value[0]), float(slope[0])

    @property
    def _unlabelled_share(self) -> float:
        return 1 - self.label_count / len(self._item_indexes)

    @property
    def pseudo_variance(self) -> float:
        return _PSEUDO_ERROR_COUNT * self._unlabelled_share * (self._fit[1] / self.label_count) ** 2

    @cached_property
    def _standard_error(self) -> float:
        return math.sqrt(_compute_variance([self], lambda values: values[0]) + self.pseudo_variance)

    @cached_property
    def _critical_value(self) -> float:
        return _get_critical_value([self])

    def estimate(self) -> Estimate:
        """Return the mean that people would have given to all replies. A rate gets Wilson's interval."""
        low, high = self.bounds or (0, 1)
        value, standard_error = min(max(self._fit[0], low), high), self._standard_error
        if self.bounds:
            margin = self._critical_value * max(standard_error, _get_error_floor([self]))
            return Estimate(value, max(value - margin, low), min(value + margin, high))
        label_rate, size = float(self.labels[self._is_labelled].mean()), float(self.label_count)
        if standard_error > 1e-9 and 0 < label_rate < 1:
            # An estimate at 0 or 1 has no variance to derive the effective sample size from.
            fallback_size = min(size, label_rate * (1 - label_rate) / standard_error**2)
            size = max(value * (1 - value) / standard_error**2, fallback_size)
        return compute_wilson_interval(value, min(size * (Z_95 / self._critical_value) ** 2, len(set(self.units))))

    def count_missing_labels(self, margin: float) -> float:
        """Estimate how many more labels narrow the interval to ± `margin`. Infinite if labelling all would not."""
        estimate, indexes = self.estimate(), self._item_indexes[self._is_labelled[self._item_indexes]]
        if (current_margin := (estimate.high - estimate.low) / 2) <= margin:
            return 0
        residual_variance = float(np.var(self.labels[indexes] - self._fit[1] * self._predictions[indexes], ddof=1))
        label_variance = float(np.var(self.labels[indexes], ddof=1))
        variance, target_variance = ((value / self._critical_value) ** 2 for value in (current_margin, margin))
        # Labels reduce the variance in proportion to 1/labels - 1/items, down to that of the fully labelled cases.
        item_count, missing_share = len(self._item_indexes), self._unlabelled_share / self.label_count
        final_variance = max(variance - residual_variance * missing_share, label_variance / item_count)
        if not label_variance:  # Equal labels have an interval whose width is proportional to 1/labels.
            required_count = self.label_count * current_margin / margin
        elif final_variance < min(target_variance, variance):
            reduction = (target_variance - final_variance) / (variance - final_variance)
            required_count = 1 / (1 / item_count + reduction * missing_share)
        else:
            return math.inf
        return math.ceil(required_count) - self.label_count if required_count <= item_count else math.inf

    def is_representative(self) -> bool:
        """Return False if the judge scores the labelled replies so differently that they cannot be a random sample."""
        predictions, is_labelled = self._predictions[self._item_indexes], self._is_labelled[self._item_indexes]
        standard_error = math.sqrt(predictions.var() * self._unlabelled_share / self.label_count)
        return bool(abs(predictions[is_labelled].mean() - predictions.mean()) <= 4 * standard_error + 1e-9)

    def compare_with(self, other: JudgedSample) -> Difference:
        """Estimate `other` minus `self`. Trials with the same unit or group are paired."""
        from scipy.special import stdtr

        samples, value = [self, other], other.estimate().value - self.estimate().value
        variance = _compute_variance(samples, lambda values: values[1] - values[0])
        variance += self.pseudo_variance + other.pseudo_variance
        standard_error = max(math.sqrt(variance), _get_error_floor(samples))
        margin, (low, high) = _get_critical_value(samples) * standard_error, self.bounds or (0, 1)
        p_value = 2 * stdtr(_count_degrees_of_freedom(samples), -abs(value) / standard_error)
        interval = max(value - margin, low - high), min(value + margin, high - low)
        return Difference(value, *interval, float(p_value), "prediction-powered")


def _fit_totals(totals: Array) -> tuple[Array, Array]:
    """Return the estimate and the slope for each row of `totals`."""
    weight, reply_weight, prediction_sum = totals[:, :3].T
    label_mean, prediction_mean, mean_square, mean_product = (totals[:, 4:] / totals[:, 3:4]).T
    variance = mean_square - prediction_mean**2
    covariance = mean_product - label_mean * prediction_mean
    slope = np.clip(np.divide(covariance, variance, out=np.zeros(len(totals)), where=variance > 1e-9), 0, 1)
    return reply_weight / weight * (label_mean + slope * (prediction_sum / reply_weight - prediction_mean)), slope


def _compute_variance(samples: Sequence[JudgedSample], combine: Callable[[list[Array]], Array]) -> float:
    """Return the jackknife variance over groups, or that over units if it is larger."""

    def compute_statistic(totals: Array) -> Array:
        return combine([_fit_totals(part)[0] for part in np.split(totals, len(samples), axis=1)])

    def compute_over(clusters: Sequence[Sequence[Hashable]]) -> float:
        codes = encode_categories([cluster for sample_clusters in clusters for cluster in sample_clusters])
        parts = np.split(codes, np.cumsum(list(map(len, clusters)))[:-1])
        sums = [
            np.bincount(part, column, codes.max() + 1)
            for sample, part in zip(samples, parts, strict=True)
            for column in sample.terms.T
        ]
        return compute_jackknife_error(np.column_stack(sums), compute_statistic).value ** 2

    variance, groups = compute_over([sample.units for sample in samples]), [sample.groups or () for sample in samples]
    return max(variance, compute_over(groups)) if all(groups) else variance


def _count_degrees_of_freedom(samples: Sequence[JudgedSample]) -> int:
    return min(sample.labelled_cluster_count for sample in samples) - 1


def _get_critical_value(samples: Sequence[JudgedSample]) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(_count_degrees_of_freedom(samples), 0.975))


def _get_error_floor(samples: Sequence[JudgedSample]) -> float:
    """Return the standard error that one deviating label would cause, for labels that happen to be all equal."""
    return math.sqrt(sum(_PSEUDO_ERROR_COUNT / sample.label_count**2 for sample in samples))
