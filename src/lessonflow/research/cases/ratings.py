"""Parse a table of people's labels, and apply its labels as expected values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from lessonflow.errors import CaseError
from lessonflow.research.cases.case import Case
from lessonflow.research.cases.saved_cases import parse_expected
from lessonflow.workflow.types import Type


def parse_ratings(table: Any) -> list[dict[str, Any]]:
    """Return one row per item, rater and question, from any table with the columns item, rater and label."""
    import pandas as pd

    dataframe = pd.DataFrame(table)
    if missing_columns := [name for name in ("item", "rater", "label") if name not in dataframe]:
        raise CaseError(
            f"labels must be a table like lessonflow.labels(). Missing columns: {', '.join(missing_columns)}."
        )
    rows: list[Any] = dataframe[dataframe["label"].notna() & (dataframe["label"] != "")].to_dict("records")
    rows = [{"question": "label", "options": ()} | row for row in rows]
    return list({(row["item"], row["rater"], row["question"]): row for row in rows}.values())


def apply_labels(table: Any, cases: Iterable[tuple[str, Case]], result_types: Mapping[str, Type]) -> list[str]:
    """Set each case's expected values to the majority labels. Return warnings about ties and unlabelled cases."""
    votes: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
    for row in parse_ratings(table):
        name = next(iter(result_types)) if row["question"] == "label" and len(result_types) == 1 else row["question"]
        votes[row["item"], name][row["label"]] += 1
    label_count = tie_count = unlabelled_count = 0
    for item_id, case in cases:
        top_votes = {name: votes[item_id, name].most_common(2) for name in result_types if (item_id, name) in votes}
        majority_labels = {name: top[0][0] for name, top in top_votes.items() if not top[1:] or top[0][1] > top[1][1]}
        case.expected |= parse_expected(majority_labels, result_types)
        label_count, tie_count, unlabelled_count = (
            label_count + len(top_votes),
            tie_count + len(top_votes) - len(majority_labels),
            unlabelled_count + (not top_votes),
        )
    if not label_count:
        raise CaseError(f"No label matches these cases. A label's question must be one of: {', '.join(result_types)}.")
    counts_by_note = {
        "Cases that nobody has labelled": unlabelled_count,
        "Labels left out, as their raters were evenly split": tie_count,
    }
    return [f"{note}: {count:,}." for note, count in counts_by_note.items() if count]
