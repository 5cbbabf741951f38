"""A run's score."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from lessonflow.engine.events import Points, Response
from lessonflow.workflow.expressions.arithmetic import from_fraction, sum_exactly


def convert_to_record(response: Response) -> dict[str, Any]:
    """Return `response` as expressions read it."""
    return structs.asdict(response) | {"answers": list(response.answers)}


@dataclass(frozen=True, slots=True)
class Score:
    """The points that a run has earned so far."""

    points: float = 0
    max_points: float = 0
    """The points of the questions that are over, and those that nodes have added with `score`."""
    responses: tuple[Response, ...] = ()
    """One for each question that is over, in order."""
    is_model_judged: bool = False
    """Whether a model's reply may have decided any of the points."""
    record: dict[str, Any] = field(
        default_factory=lambda: {"points": 0, "max_points": 0, "responses": []}, repr=False, compare=False
    )
    """The value of `score` in an expression. Shared with the run, so read only."""

    def add_points(self, added: Points, response: Response | None) -> Score:
        points = from_fraction(sum_exactly([self.points, added.points]))
        max_points = from_fraction(sum_exactly([self.max_points, added.max_points]))
        responses, records = self.responses, self.record["responses"]
        if response:
            responses, records = (*responses, response), [*records, convert_to_record(response)]
        record = {"points": points, "max_points": max_points, "responses": records}
        return Score(points, max_points, responses, self.is_model_judged or added.is_model_judged, record)
