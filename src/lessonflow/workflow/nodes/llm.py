"""The llm node."""

from collections.abc import Iterator
from typing import Annotated, Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes.base import (
    History,
    LookUp,
    ModelNode,
    SearchQuery,
    SequentialNode,
    Suggestions,
    WaitsFor,
    Without,
)
from lessonflow.workflow.schema import ADVANCED, Name, Template, use_control
from lessonflow.workflow.types import TEXT, Type

REPLY = "reply"
"""The field that holds what the user is shown, when the step has fields."""


class Llm(SequentialNode, ModelNode):
    """The model writes a reply."""

    type: Literal["llm"]
    title = Phrase("kind.llm")
    colour = "#2563eb"
    icon = "sparkles"
    required_keys = ("prompt",)
    initial_keys = {"wait": True}
    uses_instructions = True
    calls_tools = True
    reads_chat_files = True
    prompt: Template = ""
    """What the model should do."""
    wait: bool = False
    """Wait for the user's answer before going on."""
    suggestions: Suggestions = ()
    """Quick replies to offer while it waits."""
    fields: Annotated[dict[Name, FieldSpec], use_control("fields"), ADVANCED] = {}
    """Private values, such as the right answer. They go to memory, and the user sees only those in `append`."""
    append: Annotated[Template, ADVANCED] = ""
    """Text to show after the reply. It can read this step's fields, such as a question that a later step judges."""
    show: Annotated[Literal["chat", "folded", "hidden"], ADVANCED] = "chat"
    """How the reply appears. Later steps see a hidden reply only through memory."""
    save_as: Name | None = None
    """The memory field that gets the reply."""
    history: History = None
    """How many of the latest messages it sees. Empty for all."""
    look_up: LookUp = {}
    """Searches to make before the model is asked."""
    search_query: SearchQuery = ""
    """What to search for in documents that are too long to give whole. By default the user's recent messages."""
    without: Without = ()
    """The tools, servers and files that this step gets."""

    def iter_errors(self) -> Iterator[tuple[KeyPath, str]]:
        for name in self.fields.keys() & {REPLY, self.save_as}:
            yield ("fields", name), Phrase("problem.reserved", name=name)

    def waits_for(self) -> WaitsFor | None:
        return "message" if self.wait else None

    def is_visible(self) -> bool:
        return self.show != "hidden"

    def get_declared_fields(self) -> dict[str, FieldSpec]:
        return self.fields

    def get_cleared_fields(self) -> set[str]:
        return {name for name, field in self.fields.items() if not field.required}

    def get_written_types(self) -> dict[str, Type]:
        return super().get_written_types() | ({self.save_as: TEXT} if self.save_as else {})

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        yield from iter_template_sources(prompt=self.prompt)
        yield from (source._replace(is_after_result=True) for source in iter_template_sources(append=self.append))

    def get_suggestions(self) -> tuple[str, ...] | str:
        return self.suggestions

    def get_search_queries(self) -> dict[str, str]:
        return self.look_up

    def get_document_query(self) -> str:
        return self.search_query

    def get_excluded_resources(self) -> tuple[str, ...]:
        return self.without

    def get_result_types(self) -> dict[str, Type]:
        return {self.result_name: TEXT} | super().get_written_types()
