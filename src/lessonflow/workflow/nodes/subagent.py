"""The subagent node."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.fields import FieldSpec, build_record_type
from lessonflow.workflow.nodes.base import (
    Compute,
    Expression,
    LookUp,
    ModelNode,
    SearchQuery,
    SequentialNode,
    Without,
)
from lessonflow.workflow.schema import ADVANCED, Name, Template, use_control
from lessonflow.workflow.types import ANY, TEXT, Type


class Subagent(SequentialNode, ModelNode):
    """Runs the same prompt for each item of a list, independently and concurrently."""

    type: Literal["subagent"]
    title = Phrase("kind.subagent")
    colour = "#0e7490"
    icon = "users"
    required_keys = ("items", "prompt")
    calls_tools = True
    items: Expression = ""
    """The list to process, such as state.learners."""
    label_field: Annotated[str, ADVANCED] = ""
    """The field that names each item. By default its name, or its first field."""
    prompt: Template = ""
    """What to do with one item. The model gets the item, and never the chat or another item."""
    fields: Annotated[dict[Name, FieldSpec], use_control("fields")] = {}
    """What to fill in for each item. Without any, the output is text."""
    compute_each: Annotated[Compute, ADVANCED] = {}
    """Values to add to each output, calculated from output and item."""
    save_as: Name | None = None
    """The memory field that gets a label, an output and an error for each item."""
    max_parallel: Annotated[int, Field(ge=1, le=256), ADVANCED] = 5
    """How many items are processed concurrently."""
    on_error: Annotated[Literal["stop", "continue"], ADVANCED] = "stop"
    """What happens after the last item if any has failed."""
    look_up: LookUp = {}
    """Searches to make for each item before the model is asked."""
    search_query: SearchQuery = ""
    """What to search for in documents that are too long to give whole. By default the user's recent messages."""
    without: Without = ()
    """The tools, servers and files that each item gets."""

    @cached_property
    def output_type(self) -> Type:
        if not self.fields:
            return TEXT
        return Type(
            "record", fields=dict.fromkeys(self.compute_each, ANY) | dict(build_record_type(self.fields).fields or {})
        )

    def iter_errors(self) -> Iterator[tuple[KeyPath, str]]:
        if self.compute_each and not self.fields:
            yield ("fields",), Phrase("problem.eachNeedsField")

    def get_declared_fields(self) -> dict[str, FieldSpec]:
        return self.fields

    def get_written_types(self) -> dict[str, Type]:
        source = Type("record", fields={"title": TEXT, "url": TEXT})
        fields = {"label": TEXT, "output": self.output_type, "error": ANY, "sources": Type("list", item=source)}
        result = Type("record", fields=fields, optional=("sources",))
        return {self.save_as: Type("list", item=result)} if self.save_as else {}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        if self.items.strip():
            yield ExpressionSource(("items",), self.items, "items")
        yield from iter_template_sources(prompt=self.prompt)
        for name, text in self.compute_each.items():
            yield ExpressionSource(("compute_each", name), text, "value")

    def get_items_expression(self) -> str:
        return self.items

    def get_item_output_type(self) -> Type:
        return self.output_type

    def get_item_variables(self, source: ExpressionSource, item: Type) -> dict[str, Type]:
        if source.is_after_result or source.kind == "items":
            return {}
        return {"item": item} | ({"output": self.output_type} if source.path[0] == "compute_each" else {})

    def get_search_queries(self) -> dict[str, str]:
        return self.look_up

    def get_document_query(self) -> str:
        return self.search_query

    def get_excluded_resources(self) -> tuple[str, ...]:
        return self.without

    def get_result_types(self) -> dict[str, Type]:
        return dict(self.output_type.fields or {self.result_name: TEXT})

    def get_required_case_input(self) -> Literal["item"]:
        return "item"
