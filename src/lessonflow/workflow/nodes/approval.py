"""The approval node."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, iter_template_sources
from lessonflow.workflow.fields import build_enum_type
from lessonflow.workflow.nodes.base import (
    ModelNode,
    Output,
    WaitsFor,
)
from lessonflow.workflow.schema import ADVANCED, Target, Template
from lessonflow.workflow.types import Type


class Approval(ModelNode):
    """Asks a yes or no question, and follows the answer."""

    type: Literal["approval"]
    title = Phrase("kind.approval")
    colour = "#0f766e"
    icon = "user-check"
    required_keys = ("question",)
    prompt_key = "question"
    result_name = "answer"
    question: Template = ""
    """Answered with a button or in the user's own words."""
    on_yes: Target = None
    """Where to go after yes."""
    on_no: Target = None
    """Where to go after no."""
    on_other: Annotated[Target, ADVANCED] = None
    """Where to go after words that are neither. Without it, the question is asked again."""

    def get_outputs(self) -> list[Output]:
        return [
            Output("on_yes", Phrase("arrow.yes"), self.on_yes, ("on_yes",)),
            Output("on_no", Phrase("arrow.no"), self.on_no, ("on_no",)),
            Output(
                "on_other", Phrase("arrow.other"), self.on_other, ("on_other",), required=False, completes_step=False
            ),
        ]

    def waits_for(self) -> WaitsFor:
        return "approval"

    def needs_model(self, variables: Any) -> bool:
        """A pressed button needs none."""
        return False

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter_template_sources(question=self.question)

    def get_result_types(self) -> dict[str, Type]:
        return {self.result_name: build_enum_type(("yes", "no", "unclear"))}

    def get_required_case_input(self) -> Literal["message"]:
        return "message"
