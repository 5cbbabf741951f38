"""The start node."""

from typing import Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.nodes.base import SequentialNode, WaitsFor


class Start(SequentialNode):
    """The run begins here."""

    type: Literal["start"]
    title = Phrase("kind.start")
    colour = "#15803d"
    icon = "play"
    is_start = True
    wait: bool = True
    """Wait for the user's first message. If not, the assistant speaks first."""

    def waits_for(self) -> WaitsFor | None:
        return "message" if self.wait else None
