"""Inter-rater agreement."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from lessonflow.errors import CaseError, format_suggestion
from lessonflow.research.cases.ratings import parse_ratings
from lessonflow.research.evaluation.labelling import labels as load_labels
from lessonflow.research.statistics.agreement import MeasurementLevel, compute_agreement

if TYPE_CHECKING:
    import pandas as pd


def agreement(labels: Any = None, *, level: MeasurementLevel = "nominal", group: str | None = None) -> "pd.DataFrame":
    """Measure how well raters agree, over the items that at least two of them have labelled.

    Args:
        labels: A table with the columns `item`, `rater` and `label`. Defaults to `lessonflow.labels()`.
        level: The level of measurement for Krippendorff's alpha: "nominal", "ordinal" or "interval".
        group: A column that related items share. The interval of Cohen's kappa accounts for the groups.

    Returns:
        A row for each question. `kappa` is Cohen's for two raters. For more it is Fleiss's, over the items that
        every rater has labelled. `alpha` is Krippendorff's.

    Raises:
        CaseError: If no item has two raters, an item's raters had different options, or `level` or `group` does not
            fit the labels.
    """
    import pandas as pd

    if level not in ("nominal", "ordinal", "interval"):
        raise CaseError(f'level must be "nominal", "ordinal" or "interval", not {level!r}.')
    ratings = parse_ratings(load_labels() if labels is None else labels)
    groups = _get_item_groups(ratings, group) if group and ratings else None
    items_by_question: dict[Any, dict[Any, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for row, options in zip(ratings, _get_scales(ratings), strict=True):
        items_by_question[row["question"], options][row["item"]][row["rater"]] = row["label"]
    rows = [
        {"question": question} | compute_agreement(shared_items, options, level, groups)
        for (question, options), items in items_by_question.items()
        if (
            shared_items := {
                item: labels_by_rater for item, labels_by_rater in items.items() if len(labels_by_rater) > 1
            }
        )
    ]
    if not rows:
        raise CaseError("No item has been labelled by two raters yet.")
    return pd.DataFrame(rows)


def _get_scales(ratings: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    """Return each rating's options, in the order in which the first rater with those options saw them."""
    scale_by_options: dict[tuple[Any, frozenset[Any]], tuple[Any, ...]] = {}
    scale_by_item: dict[tuple[Any, Any], tuple[Any, ...]] = {}
    scales = []
    for row in ratings:
        options = row["options"] if isinstance(row["options"], tuple) else ()
        scales.append(scale := scale_by_options.setdefault((row["question"], frozenset(options)), options))
        if (first_scale := scale_by_item.setdefault((row["question"], row["item"]), scale)) != scale:
            raise CaseError(
                f"One rater chose from {list(first_scale)} and another from {list(scale)}, for the same item. "
                'To compare them anyway, pass lessonflow.labels().drop(columns="options").'
            )
    return scales


def _get_item_groups(ratings: list[dict[str, Any]], column: str) -> dict[Any, Any]:
    """Return each item's group. A case column takes precedence over a label column of the same name."""
    if not (column_name := next((name for name in (f"case.{column}", column) if name in ratings[0]), None)):
        raise CaseError(f'The labels have no column "{column}".{format_suggestion(column, ratings[0])}')
    groups = {row["item"]: row[column_name] for row in ratings}
    if len(set(groups.values())) < 2:
        raise CaseError(f'All items have the same "{column}". Grouped intervals require at least two groups.')
    return groups
