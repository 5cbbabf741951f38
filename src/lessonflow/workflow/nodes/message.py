"""The message node."""

from collections.abc import Iterator
from typing import Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, iter_template_sources
from lessonflow.workflow.nodes.base import (
    SequentialNode,
    Suggestions,
    WaitsFor,
)
from lessonflow.workflow.schema import Template


class Message(SequentialNode):
    """Says a fixed text. No model is asked."""

    type: Literal["message"]
    title = Phrase("kind.message")
    colour = "#0369a1"
    icon = "message-square"
    required_keys = ("text",)
    text: Template = ""
    """What to say."""
    wait: bool = False
    """Wait for the user's answer before going on."""
    suggestions: Suggestions = ()
    """Quick replies to offer while it waits."""

    def waits_for(self) -> WaitsFor | None:
        return "message" if self.wait else None

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter_template_sources(text=self.text)

    def get_suggestions(self) -> tuple[str, ...] | str:
        return self.suggestions
