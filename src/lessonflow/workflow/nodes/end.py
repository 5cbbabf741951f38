"""The end node."""

from collections.abc import Iterator
from typing import Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, iter_template_sources
from lessonflow.workflow.nodes.base import (
    ExecutableNode,
)
from lessonflow.workflow.schema import Template


class End(ExecutableNode):
    """Ends the run."""

    type: Literal["end"]
    title = Phrase("kind.end")
    colour = "#64748b"
    icon = "flag"
    is_end = True
    message: Template = ""
    """A last message to the user."""

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter_template_sources(message=self.message)
