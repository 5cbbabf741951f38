"""The form node."""

from collections.abc import Iterator
from typing import Annotated, Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, iter_template_sources
from lessonflow.workflow.fields import FormField
from lessonflow.workflow.nodes.base import (
    Private,
    SequentialNode,
    WaitsFor,
)
from lessonflow.workflow.schema import Name, Template, use_control


class Form(SequentialNode):
    """Asks the user for values and files, and writes them to memory."""

    type: Literal["form"]
    title = Phrase("kind.form")
    colour = "#be185d"
    icon = "clipboard-list"
    required_keys = ("fields",)
    prompt: Template = ""
    """Shown above the form."""
    fields: Annotated[dict[Name, FormField], use_control("fields")] = {}
    """The questions."""
    private: Private = False
    """Keep the form, its answers and its files out of later model requests."""

    def is_private(self) -> bool:
        return self.private

    def waits_for(self) -> WaitsFor:
        return "form"

    def get_declared_fields(self) -> dict[str, FormField]:
        return self.fields

    def get_cleared_fields(self) -> set[str]:
        return {name for name, field in self.fields.items() if not field.required and field.empty_value is None}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter_template_sources(prompt=self.prompt)
