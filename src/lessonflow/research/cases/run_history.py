"""The optional case columns for what a run had accumulated before a step: its score and its random draws."""

import json
from collections.abc import Mapping
from typing import Any

from lessonflow.engine import NodeInput, Score
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import NUMBER

SCORE_COLUMNS = ("score.points", "score.max_points", "score.responses")
HISTORY_COLUMNS = (*SCORE_COLUMNS, "random.seed", "random.epoch")


def parse_history_cell(column: str, cell: Any) -> Any:
    """Convert a cell of one of the `HISTORY_COLUMNS`. Raises `ValueError`."""
    if column.startswith("random."):
        return int(cell)  # A seed can have more digits than a float keeps.
    if column != "score.responses":
        return convert_to_type(NUMBER, cell)
    if not isinstance(responses := json.loads(cell) if isinstance(cell, str) else cell, list):
        raise ValueError("it must be a list of responses.")
    return responses


def build_random_columns(node_input: NodeInput) -> dict[str, int]:
    return {"random.seed": node_input.seed, "random.epoch": node_input.random_epoch}


def get_history_arguments(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments of a `NodeInput`."""
    if columns.keys().isdisjoint(HISTORY_COLUMNS):
        return {}
    record = Score().record | {name.partition(".")[2]: columns[name] for name in SCORE_COLUMNS if name in columns}
    score = Score(record["points"], record["max_points"], record=record)
    return {"score": score, "seed": columns.get("random.seed", 0), "random_epoch": columns.get("random.epoch", 0)}
