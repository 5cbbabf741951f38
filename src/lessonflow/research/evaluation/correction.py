"""Join a judge's scores with people's labels, and build the corrected rows of a summary."""

import math
import warnings
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from lessonflow.errors import CaseError
from lessonflow.research.cases.ratings import parse_ratings
from lessonflow.research.rubrics import Rubric
from lessonflow.research.statistics.correction import MIN_LABELS, JudgedSample

DEFAULT_PRECISION = 0.05
"""The half-width of an interval, as a share of the scale."""


class JudgedTrial(NamedTuple):
    score: float | None
    item_id: str | None
    """None if the call failed, so that there is no reply to label."""
    unit: Hashable
    group: Hashable = None


def build_samples[K](
    table: Any, rubrics: Mapping[str, Rubric], trials_by_key: Mapping[tuple[str, K], Sequence[JudgedTrial]]
) -> dict[tuple[str, K], JudgedSample]:
    """Return a sample for each rubric and variant that has enough labels. Several raters' labels are averaged."""
    if not trials_by_key:
        raise CaseError("correct_with corrects a judge's scores, but no rubric was judged.")
    item_ids = {trial.item_id for trials in trials_by_key.values() for trial in trials}
    scores_by_item = defaultdict(list)
    for row in parse_ratings(table):
        name = next(iter(rubrics)) if row["question"] == "label" and len(rubrics) == 1 else row["question"]
        if name in rubrics and row["item"] in item_ids:
            try:
                scores_by_item[name, row["item"]].append(rubrics[name].parse_label(row["label"]))
            except ValueError as error:
                raise CaseError(f'A label does not fit the rubric "{name}": {error}') from None
    samples = {}
    for (name, variant), trials in trials_by_key.items():
        scores, ids, units, groups = zip(*trials, strict=True)
        labels = [fmean(scores_by_item.get((name, item_id), [math.nan])) for item_id in ids]
        samples[name, variant] = JudgedSample(
            np.array(scores, dtype=float),
            np.array(labels),
            ids,
            units,
            groups if any(groups) else None,
            rubrics[name].bounds,
        )
    usable_samples = {key: sample for key, sample in samples.items() if sample.has_enough_labels}
    if not usable_samples:
        raise CaseError(
            f"correct_with needs {MIN_LABELS} labelled replies of a variant, from at least two groups, and has at most "
            f"{max(sample.label_count for sample in samples.values())}. A label's question must be one of: "
            f"{', '.join(rubrics)}. Draw the replies with lessonflow.Labeller(results, rubrics, rater, sample=60)."
        )
    if uncorrected_names := dict.fromkeys(key[0] for key in samples if key not in usable_samples):
        _warn(
            f"Some rows of {', '.join(uncorrected_names)} have fewer than {MIN_LABELS} labels, and are not corrected."
        )
    if not all(sample.is_representative() for sample in usable_samples.values()):
        _warn("The labelled replies do not look like a random sample, so the corrected figures may be biased.")
    return usable_samples


def _warn(message: str) -> None:
    warnings.warn(message, skip_file_prefixes=(__file__.rpartition("research")[0],), stacklevel=2)


def build_corrected_columns(
    sample: JudgedSample, reference: JudgedSample, estimate_name: str, precision: float | None
) -> dict[str, Any]:
    """Return the summary columns of `sample`, with its difference from `reference`, the rubric's first variant."""
    if precision is not None and not precision > 0:
        raise CaseError(f"precision is the half-width of an interval, such as 0.05, not {precision!r}.")
    (low, high), labels_only = sample.bounds or (0, 1), replace(sample, judged=np.zeros(len(sample.judged))).estimate()
    columns: dict[str, Any] = dict(zip((estimate_name, "low", "high"), sample.estimate(), strict=True))
    columns |= {"labels": sample.label_count, "labels_low": labels_only.low, "labels_high": labels_only.high}
    columns["more_labels"] = sample.count_missing_labels(precision or DEFAULT_PRECISION * (high - low))
    if sample is not reference:
        difference = reference.compare_with(sample)
        columns |= dict(zip(("difference", "difference_low", "difference_high"), difference, strict=False))
    return columns
