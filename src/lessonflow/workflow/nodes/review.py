"""The review node."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import field_validator

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.nodes.base import (
    ExecutableNode,
    Output,
    WaitsFor,
)
from lessonflow.workflow.schema import Target, Template, normalize_nfc, use_control


class Review(ExecutableNode):
    """Shows a value from memory as a list or a table, for the user to change and approve."""

    type: Literal["review"]
    title = Phrase("kind.review")
    colour = "#4d7c0f"
    icon = "list-checks"
    required_keys = ("question", "value")
    question: Template = ""
    """Shown above the value."""
    value: Annotated[str, use_control("memory_field")] = ""
    """The memory field to show."""
    on_yes: Target = None
    """Where to go once it is approved."""
    on_no: Target = None
    """Where to go after no, or after a typed change request."""

    @field_validator("value")
    @classmethod
    def _strip_state_prefix(cls, value: str) -> str:
        return normalize_nfc(value.strip().removeprefix("state."))

    def get_outputs(self) -> list[Output]:
        return [
            Output("on_yes", Phrase("arrow.yes"), self.on_yes, ("on_yes",)),
            Output("on_no", Phrase("arrow.no"), self.on_no, ("on_no",)),
        ]

    def waits_for(self) -> WaitsFor:
        return "review"

    def get_edited_fields(self) -> dict[KeyPath, str]:
        return {("value",): self.value} if self.value else {}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter_template_sources(question=self.question)
