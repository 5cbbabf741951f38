"""Estimates with 95% confidence intervals, and significance tests for differences.

Values in one group, such as answers to one question, are not independent. Their standard error comes from a
leave-one-group-out jackknife, with Student's t on (group count - 1) degrees of freedom. A grouped interval is never
narrower than the ungrouped one.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Groups = Sequence[Hashable] | None
MAX_CLASSES = 100
"""A field with more distinct values is treated as free text, for which kappa and F1 are meaningless."""
Z_95 = 1.959963984540054


class Estimate(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def widen(self, margin: float) -> Estimate:
        """Extend the interval to at least `value` ± `margin`. A NaN margin makes both bounds NaN."""
        low, high = np.minimum(self.low, self.value - margin), np.maximum(self.high, self.value + margin)
        return Estimate(self.value, float(low), float(high))

    def clip(self, low: float = -1, high: float = 1) -> Estimate:
        return Estimate(*(float(np.clip(value, low, high)) for value in self))


class Difference(NamedTuple):
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    test: str = ""


class _StandardError(NamedTuple):
    value: float
    degrees_of_freedom: int

    @property
    def critical_value(self) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees_of_freedom, 0.975)) if self.degrees_of_freedom else math.nan

    @property
    def margin(self) -> float:
        return self.critical_value * self.value


def encode_categories(values: Sequence[Hashable]) -> NDArray[np.intp]:
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], dtype=np.intp)


def compute_jackknife_error(sums: Array, statistic: Callable[[Array], Array]) -> _StandardError:
    """Compute the leave-one-group-out standard error in linear time.

    `sums` has a row of totals for each group, and `statistic` maps each row of totals to a value.
    """
    if (group_count := len(sums)) < 2:
        return _StandardError(math.nan, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _StandardError(
            math.sqrt((group_count - 1) * np.var(statistic(sums.sum(axis=0) - sums))), group_count - 1
        )


def _sum_by_group(columns: Sequence[Any], groups: Groups) -> Array:
    """Return a row for each group: its size, then the sum of each column."""
    codes = np.arange(len(columns[0])) if groups is None else encode_categories(groups)
    return np.column_stack([np.bincount(codes), *(np.bincount(codes, column) for column in columns)])


def _compute_mean_error(values: Sequence[float], groups: Groups) -> _StandardError:
    return compute_jackknife_error(_sum_by_group([values], groups), lambda totals: totals[:, 1] / totals[:, 0])


def compute_wilson_interval(proportion: float, sample_size: float) -> Estimate:
    from statsmodels.stats.proportion import proportion_confint

    if math.isnan(sample_size):
        return Estimate(proportion)
    low, high = proportion_confint(proportion * sample_size, sample_size, method="wilson")
    return Estimate(proportion, min(float(low), proportion), max(float(high), proportion))


def estimate_proportion(values: Sequence[float], groups: Groups = None) -> Estimate:
    """Return Wilson's interval. With `groups` it uses the effective sample size, reduced for few groups."""
    proportion, sample_size = float(np.mean(values)), float(len(values))
    if groups is not None:
        standard_error = _compute_mean_error(values, groups)
        effective_size = (
            proportion * (1 - proportion) / standard_error.value**2 if standard_error.value > 1e-12 else sample_size
        )
        sample_size = float(np.minimum(sample_size, effective_size * (Z_95 / standard_error.critical_value) ** 2))
    return compute_wilson_interval(proportion, sample_size)


def estimate_mean(values: Sequence[float], groups: Groups = None) -> Estimate:
    """Return the mean with Student's interval."""
    value = float(np.mean(values))
    ungrouped = Estimate(value, value, value).widen(_compute_mean_error(values, None).margin)
    return ungrouped if groups is None else ungrouped.widen(_compute_mean_error(values, groups).margin)


def estimate_cohen_kappa(
    first: Sequence[Hashable], second: Sequence[Hashable], groups: Groups = None, case_ids: Groups = None
) -> Estimate:
    """Return kappa with the large-sample interval of Fleiss, Cohen and Everitt. Repeated `case_ids` count once."""
    from statsmodels.stats.inter_rater import cohens_kappa

    first_codes, second_codes = np.split(encode_categories([*first, *second]), 2)
    if not len(first_codes) or not 1 < (class_count := max(first_codes.max(), second_codes.max()) + 1) <= MAX_CLASSES:
        return Estimate()
    table = np.bincount(first_codes * class_count + second_codes, minlength=class_count**2).reshape(
        class_count, class_count
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        kappa_result = cohens_kappa(table)
    unique_indexes = list(
        {
            case_id: index for index, case_id in enumerate(range(len(first_codes)) if case_ids is None else case_ids)
        }.values()
    )
    value, repeats = float(kappa_result.kappa), len(first_codes) / len(unique_indexes)
    # A constant rater yields zero variance, which must not produce a zero-width interval.
    margin = Z_95 * math.sqrt(kappa_result.var_kappa * repeats) if kappa_result.var_kappa > 1e-12 else math.nan
    estimate = Estimate(value, value, value).widen(margin)
    if np.array_equal(
        first_codes, second_codes
    ):  # At full agreement the large-sample variance is 0 for any sample size.
        chance_agreement = float(table.sum(axis=0) @ table.sum(axis=1)) / len(first_codes) ** 2
        agreement = estimate_proportion(
            [1.0] * len(unique_indexes), None if groups is None else [groups[index] for index in unique_indexes]
        )
        estimate = Estimate(1.0, (agreement.low - chance_agreement) / (1 - chance_agreement), 1.0)
    elif groups is not None:

        def compute_kappa(totals: Array) -> Array:
            proportions = totals[:, 1:] / totals[:, :1]
            expected_agreement = (proportions[:, 1 : class_count + 1] * proportions[:, class_count + 1 :]).sum(axis=1)
            return np.asarray((proportions[:, 0] - expected_agreement) / (1 - expected_agreement))

        columns = [
            first_codes == second_codes,
            *(codes == label for codes in (first_codes, second_codes) for label in range(class_count)),
        ]
        estimate = estimate.widen(compute_jackknife_error(_sum_by_group(columns, groups), compute_kappa).margin)
    return estimate.clip()


def estimate_quadratic_kappa(
    first: Sequence[float], second: Sequence[float], groups: Groups = None, case_ids: Groups = None
) -> Estimate:
    """Return kappa weighted by the squared difference of the values. scikit-learn weights by their ranks instead."""
    a, b = np.array(first, dtype=float), np.array(second, dtype=float)
    if np.ptp([*a, *b]) == 0:
        return Estimate()

    def compute_kappa(totals: Array) -> Array:
        mean_a, mean_b, mean_squares, mean_squared_error = (totals[:, 1:] / totals[:, :1]).T
        return np.asarray(1 - mean_squared_error / (mean_squares - 2 * mean_a * mean_b))

    sums = _sum_by_group(columns := [a, b, a * a + b * b, (a - b) ** 2], case_ids)
    value, margin = (
        float(compute_kappa(sums.sum(axis=0, keepdims=True))[0]),
        compute_jackknife_error(sums, compute_kappa).margin,
    )
    if groups is not None:
        margin = float(
            np.maximum(margin, compute_jackknife_error(_sum_by_group(columns, groups), compute_kappa).margin)
        )
    return Estimate(value, value, value).widen(margin if margin > 1e-12 else math.nan).clip()


def estimate_paired_difference(
    differences: Sequence[float], groups: Groups = None, *, is_proportion: bool
) -> Difference:
    """Estimate the mean of `differences`, which are between proportions if `is_proportion`.

    Binary outcomes get McNemar's exact test and Bonett and Price's interval. Others get Wilcoxon's test and Student's
    interval.
    """
    from scipy import stats

    if not differences:
        return Difference()
    value, count = float(np.mean(differences)), len(differences)
    nonzero = [difference for difference in np.round(differences, 12) if difference]
    win_count = sum(difference > 0 for difference in nonzero)
    if is_proportion and all(abs(difference) == 1 for difference in nonzero):
        win_rate, loss_rate = (win_count + 1) / (count + 2), (len(nonzero) - win_count + 1) / (count + 2)
        margin = Z_95 * math.sqrt((win_rate + loss_rate - (win_rate - loss_rate) ** 2) / (count + 2))
        estimate = Estimate(value, win_rate - loss_rate - margin, win_rate - loss_rate + margin)
        test_name, p_value = "McNemar", stats.binomtest(win_count, len(nonzero)).pvalue if nonzero else 1
    else:
        estimate = estimate_mean(differences)
        test_name, p_value = "Wilcoxon", stats.wilcoxon(nonzero).pvalue if nonzero else 1
    if groups is not None:
        standard_error = _compute_mean_error(differences, groups)
        estimate, test_name = estimate.widen(standard_error.margin), f"{test_name}, grouped"
        if standard_error.value > 1e-12:
            p_value = max(p_value, 2 * stats.t.sf(abs(value) / standard_error.value, standard_error.degrees_of_freedom))
        elif nonzero:  # The jackknife variance is 0, so fall back to a sign test on the groups.
            p_value = max(p_value, 0.5**standard_error.degrees_of_freedom)
    return Difference(*(estimate.clip() if is_proportion else estimate), float(p_value), test_name)


def estimate_unpaired_difference(first: Sequence[float], second: Sequence[float], *, is_proportion: bool) -> Difference:
    """Estimate the mean of `second` minus the mean of `first`.

    Binary outcomes get Fisher's exact test and Newcombe's interval. Others get Welch's test and interval.
    """
    from scipy import stats
    from statsmodels.stats.proportion import confint_proportions_2indep

    if not first or not second:
        return Difference()
    value = float(np.mean(second) - np.mean(first))
    if is_proportion and {*first, *second} <= {0, 1}:
        table = [[int(sum(sample)), len(sample) - int(sum(sample))] for sample in (second, first)]
        low, high = confint_proportions_2indep(table[0][0], len(second), table[1][0], len(first), method="newcomb")
        return Difference(value, float(low), float(high), float(stats.fisher_exact(table).pvalue), "Fisher")
    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        return Difference(value, test="Welch")
    welch = stats.ttest_ind(second, first, equal_var=False)
    estimate = Estimate(value, *map(float, welch.confidence_interval()))
    return Difference(*(estimate.clip() if is_proportion else estimate), float(welch.pvalue), "Welch")


def to_interval_columns(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def is_significant(row: Mapping[str, Any]) -> bool:
    """Return whether a comparison's test and its interval both rule out chance. Every verdict uses this rule."""
    return bool(row.get("p_holm", row["p"]) < 0.05 and (row["low"] > 0 or row["high"] < 0))


def add_holm_correction(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return `rows` with a `p_holm` column: `p` corrected for all the tests in `rows`."""
    # statsmodels' version runs a full garbage collection on each call, which takes longer than a study's summary.
    p_values = np.array([row["p"] for row in rows if not math.isnan(row["p"])], dtype=float)
    order = np.argsort(p_values)
    p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    corrected = iter(p_values)
    return [row | {"p_holm": math.nan if math.isnan(row["p"]) else float(next(corrected))} for row in rows]
