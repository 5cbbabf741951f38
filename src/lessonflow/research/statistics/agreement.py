"""Agreement between raters or judges."""

import math
from collections.abc import Mapping
from itertools import combinations
from statistics import fmean
from typing import Any, Literal

from lessonflow.errors import CaseError
from lessonflow.research.statistics.estimates import Estimate, estimate_cohen_kappa, to_interval_columns

MeasurementLevel = Literal["nominal", "ordinal", "interval"]


def compute_agreement(
    items: dict[Any, dict[str, Any]],
    options: tuple[Any, ...],
    level: MeasurementLevel,
    groups: Mapping[Any, Any] | None,
) -> dict[str, Any]:
    """Measure the agreement on `items`, each of which has at least two labels by rater."""
    import krippendorff
    import numpy as np
    from statsmodels.stats.inter_rater import fleiss_kappa

    raters = list({rater: None for labels_by_rater in items.values() for rater in labels_by_rater})
    used_labels = list({label: None for labels_by_rater in items.values() for label in labels_by_rater.values()})
    is_numeric = all(isinstance(label, int | float) for label in used_labels)
    if level != "nominal" and not is_numeric and (level == "interval" or not options):
        raise CaseError(f'level="{level}" requires numeric labels.')
    scale = sorted(used_labels) if is_numeric else [label for label in options or used_labels if label in used_labels]
    counts = np.array(
        [[list(labels_by_rater.values()).count(label) for label in scale] for labels_by_rater in items.values()]
    )
    kappa, alpha = Estimate(), math.nan
    if scale[1:]:
        domain = scale if level == "interval" else None
        alpha = float(krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level))
    if len(raters) == 2:
        first_labels, second_labels = (
            [labels_by_rater[rater] for labels_by_rater in items.values()] for rater in raters
        )
        kappa = estimate_cohen_kappa(first_labels, second_labels, [groups[item] for item in items] if groups else None)
    elif np.count_nonzero((complete_counts := counts[counts.sum(axis=1) == len(raters)]).sum(axis=0)) > 1:
        kappa = Estimate(float(fleiss_kappa(complete_counts)))
    observed_agreement = fmean(
        fmean(a == b for a, b in combinations(labels_by_rater.values(), 2)) for labels_by_rater in items.values()
    )
    columns = {"raters": len(raters), "items": len(items), "agreement": observed_agreement}
    return columns | to_interval_columns("kappa", kappa) | {"alpha": alpha}
