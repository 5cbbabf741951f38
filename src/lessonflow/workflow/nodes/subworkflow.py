"""The subworkflow node."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource
from lessonflow.workflow.expressions.syntax import DOCUMENT_PREFIX
from lessonflow.workflow.nodes.base import ExecutableNode, Output
from lessonflow.workflow.schema import Name, Target, use_control
from lessonflow.workflow.types import ANY, Type


class Callee(NamedTuple):
    """What the caller's checks need to know of the called workflow."""

    end_labels: Mapping[str, str]
    """The label of each end node that a run can reach, by id."""
    output_types: Mapping[str, Type]
    waits: bool
    """Whether any of its nodes waits for the user."""
    needs_model: bool
    documents: frozenset[str]
    """The titles that its nodes record."""


class Subworkflow(ExecutableNode):
    """Runs another workflow in the same chat, with a memory of its own."""

    type: Literal["subworkflow"]
    title = Phrase("kind.subworkflow")
    colour = "#4338ca"
    icon = "workflow"
    required_keys = ("workflow",)
    workflow: Annotated[str, use_control("workflow")] = ""
    """The name of a workflow file in this workflow's directory."""
    inputs: Annotated[dict[Name, str], use_control("inputs")] = {}
    """An expression, read here, for each variable of that workflow that it sets."""
    outputs: Annotated[dict[Name, str], use_control("outputs")] = {}
    """An expression, read in that workflow when it ends, for each memory field that it sets here."""
    exits: Annotated[dict[Name, Name | None], use_control("exits")] = {}
    """Where to go after each end node of that workflow."""
    next: Target = None
    """Where to go after an end node that is not in `exits`."""
    _callee: Callee | None = None

    def bind_callee(self, callee: Callee | None) -> Self:
        copy = self.model_copy()
        copy._callee = callee
        return copy

    def get_called_file(self) -> str:
        return self.workflow.strip()

    def get_outputs(self) -> list[Output]:
        callee = self._callee
        # A cycle through a part that waits is no busy loop. A missing part has an error of its own.
        limit: Literal["set"] | None = "set" if callee is None or callee.waits else None
        end_labels = callee.end_labels if callee else {}
        outputs = [
            Output(f"exit {end}", end_labels.get(end, end), target, ("exits", end), required=not self.next, limit=limit)
            for end, target in self.exits.items()
        ]
        needs_next = bool(end_labels.keys() - self.exits.keys())
        if needs_next or self.next or callee is None or not self.exits:
            label = Phrase("arrow.else") if self.exits else ""
            outputs.append(Output("next", label, self.next, ("next",), required=needs_next, limit=limit))
        return outputs

    def get_exit_output(self, end_node: str) -> str:
        return f"exit {end_node}" if self.exits.get(end_node) else "next"

    def needs_model(self, variables: Any) -> bool:
        return bool(self._callee and self._callee.needs_model)

    def get_written_types(self) -> dict[str, Type]:
        output_types = self._callee.output_types if self._callee else {}
        return {name: output_types.get(name, ANY) for name in self.outputs}

    def get_assigned_names(self) -> set[str]:
        titles = self._callee.documents if self._callee else ()
        return super().get_assigned_names().union(DOCUMENT_PREFIX + title for title in titles)

    def get_field_key_path(self, field: str) -> tuple[str | int, ...]:
        return ("compute", field) if field in self.compute else ("outputs", field)

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return (ExpressionSource(("inputs", name), text, "value") for name, text in self.inputs.items())
