"""The note node."""

from typing import Annotated, Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.nodes.base import Node
from lessonflow.workflow.schema import use_control


class Note(Node):
    """A comment on the canvas."""

    type: Literal["note"]
    title = Phrase("kind.note")
    colour = "#a16207"
    icon = "sticky-note"
    appears_in_progress = False
    text: Annotated[str, use_control("text")] = ""
    """For whoever edits the workflow."""
