"""The pass node."""

from typing import Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.nodes.base import Compute, Record, SequentialNode


class Pass(SequentialNode):
    """Joins routes, and calculates. No model, and nothing shown."""

    type: Literal["pass"]
    title = Phrase("kind.pass")
    colour = "#64748b"
    icon = "merge"
    appears_in_progress = False
    compute: Compute = {}
    """Values to calculate, without the model."""
    record: Record = {}
    """Documents to save, without the model."""
