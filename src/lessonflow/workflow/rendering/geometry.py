"""The sizes of cards and frames, in canvas pixels. src/frontend/editor/canvas/geometry.ts draws the same sizes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from lessonflow.workflow.nodes import Output

CARD_WIDTH, HEADER_HEIGHT, OUTPUT_ROW_HEIGHT = 172, 48, 20
COLUMN_WIDTH, ROW_HEIGHT = 210, 100
_FRAME_PADDING = 30
_MAX_PORT_LABEL_LENGTH = 8

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def enclose(cls, boxes: Iterable[Self], padding: float = 0) -> Self:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts) - padding, min(tops) - padding, max(rights) + padding, max(bottoms) + padding)

    def translate(self, dx: float, dy: float) -> Box:
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)


def count_output_rows(outputs: Sequence[Output]) -> int:
    """Return the number of rows in which a card lists its outputs, or 0 if their labels fit below the card."""
    has_rows = len(outputs) > 2 or any(len(output.label) > _MAX_PORT_LABEL_LENGTH for output in outputs)
    return len(outputs) if has_rows else 0


def get_card_box(outputs: Sequence[Output], position: Point = (0, 0)) -> Box:
    """Return the bounds of the card whose header is centered on `position`."""
    x, y = position
    bottom = y + HEADER_HEIGHT / 2 + count_output_rows(outputs) * OUTPUT_ROW_HEIGHT
    return Box(x - CARD_WIDTH / 2, y - HEADER_HEIGHT / 2, x + CARD_WIDTH / 2, bottom)


def get_frame_box(card_boxes: Iterable[Box]) -> Box:
    return Box.enclose(card_boxes, _FRAME_PADDING)
