"""The loop node."""

from collections.abc import Iterator
from typing import Annotated, Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath
from lessonflow.workflow.nodes.base import (
    ExecutableNode,
    Expression,
    Output,
)
from lessonflow.workflow.schema import ADVANCED, Name, Target, use_control
from lessonflow.workflow.types import ANY, Type


class Loop(ExecutableNode):
    """Iterates over a list, one item on each visit."""

    type: Literal["loop"]
    title = Phrase("kind.loop")
    colour = "#9333ea"
    icon = "repeat"
    required_keys = ("items", "save_as")
    items: Expression = ""
    """The list to iterate over, such as state.questions."""
    save_as: Name | None = None
    """The memory field that gets the item."""
    unit: str = ""
    """What an item is called in the chat, as in "Goal 2 of 4". By default the step's label."""
    restart_after: Annotated[Name | None, use_control("step"), ADVANCED] = None
    """Start over each time that this other step has run."""
    next: Target = None
    """Where to go with each item."""
    on_done: Target = None
    """Where to go when none is left."""

    def get_outputs(self) -> list[Output]:
        return [
            Output("next", Phrase("arrow.each"), self.next, ("next",), limit="set"),
            Output("on_done", Phrase("arrow.done"), self.on_done, ("on_done",), completes_step=False),
        ]

    def get_node_references(self) -> dict[KeyPath, str]:
        return {("restart_after",): self.restart_after} if self.restart_after else {}

    def get_written_types(self) -> dict[str, Type]:
        return dict.fromkeys(self.get_iterated_fields(), ANY)

    def get_iterated_fields(self) -> dict[str, str]:
        return {self.save_as: self.items} if self.save_as else {}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        if self.items.strip():
            yield ExpressionSource(("items",), self.items, "list")
