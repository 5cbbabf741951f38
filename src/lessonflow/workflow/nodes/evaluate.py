"""The evaluate node."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, iter_template_sources
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes.base import (
    History,
    ModelNode,
    Output,
    SearchQuery,
    SequentialNode,
    Without,
)
from lessonflow.workflow.schema import ADVANCED, Name, Target, Template, use_control
from lessonflow.workflow.types import Type


class Evaluate(SequentialNode, ModelNode):
    """Reads the conversation and writes what it finds to memory. Shows nothing."""

    type: Literal["evaluate"]
    title = Phrase("kind.evaluate")
    colour = "#7c3aed"
    icon = "scan-search"
    required_keys = ("fields",)
    reads_chat_files = True
    prompt: Template = ""
    """What the model should work out."""
    input: Annotated[Template, ADVANCED] = ""
    """Something to read besides the chat, sent as the user's last message."""
    fields: Annotated[dict[Name, FieldSpec], use_control("fields")] = {}
    """The values to write to memory."""
    history: History = None
    """How many of the latest messages it sees. Empty for all."""
    search_query: SearchQuery = ""
    """What to search for in documents that are too long to give whole. By default the user's recent messages."""
    without: Without = ()
    """The files and documents that this step gets."""
    max_iterations: Annotated[int, Field(ge=1), ADVANCED] = 50
    """How often it may run in one conversation."""
    on_limit: Annotated[Target, ADVANCED] = None
    """Where to go once it has run that often."""

    def get_outputs(self) -> list[Output]:
        has_explicit_limit = self.on_limit or "max_iterations" in self.model_fields_set
        return [
            Output("next", "", self.next, ("next",), limit="set" if has_explicit_limit else "default"),
            Output(
                "on_limit", Phrase("arrow.limit"), self.on_limit, ("on_limit",), required=False, completes_step=False
            ),
        ]

    def is_visible(self) -> bool:
        return False

    def get_declared_fields(self) -> dict[str, FieldSpec]:
        return self.fields

    def get_cleared_fields(self) -> set[str]:
        return {name for name, field in self.fields.items() if not field.required}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter_template_sources(prompt=self.prompt, input=self.input)

    def get_document_query(self) -> str:
        return self.search_query

    def get_excluded_resources(self) -> tuple[str, ...]:
        return self.without

    def get_result_types(self) -> dict[str, Type]:
        return self.get_written_types()

    def get_required_case_input(self) -> Literal["message"] | None:
        return None if self.history == 0 else "message"
