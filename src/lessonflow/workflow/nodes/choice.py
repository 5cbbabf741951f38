"""The choice node."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.fields import build_enum_type
from lessonflow.workflow.nodes.base import (
    ModelNode,
    Output,
    WaitsFor,
)
from lessonflow.workflow.schema import ADVANCED, Name, SchemaModel, Target, Template, use_control
from lessonflow.workflow.types import Type

OTHER = "other"
"""The result for words that match no option."""


class Option(SchemaModel):
    label: Template = ""
    """The words on its button."""
    next: Target = None
    """Where to go when it is chosen."""


class Choice(ModelNode):
    """Offers a button for each option, and follows the one that is chosen."""

    type: Literal["choice"]
    title = Phrase("kind.choice")
    colour = "#b45309"
    icon = "mouse-pointer-click"
    required_keys = ("question", "options")
    initial_keys = {"options": [{"label": ""}, {"label": ""}]}
    prompt_key = "question"
    result_name = "answer"
    question: Template = ""
    """Answered with a button or in the user's own words."""
    options: Annotated[tuple[Option, ...], use_control("options")] = ()
    """The buttons, and where each leads."""
    on_other: Target = None
    """Where to go after words that match no option. Without it, the question is asked again."""
    save_as: Annotated[Name | None, ADVANCED] = None
    """The memory field that gets the chosen option's label."""

    def iter_errors(self) -> Iterator[tuple[KeyPath, str]]:
        seen = {""}
        for index, label in enumerate(map(str.casefold, self._get_labels())):
            if label in seen:
                yield ("options", index), Phrase("problem.optionLabel", number=index + 1)
            seen.add(label)

    def get_outputs(self) -> list[Output]:
        options = [
            Output(f"option {i + 1}", option.label or str(i + 1), option.next, ("options", i, "next"))
            for i, option in enumerate(self.options)
        ]
        return [
            *options,
            Output(
                "on_other", Phrase("arrow.other"), self.on_other, ("on_other",), required=False, completes_step=False
            ),
        ]

    def waits_for(self) -> WaitsFor:
        return "choice"

    def needs_model(self, variables: Any) -> bool:
        """A pressed button needs none."""
        return False

    def _get_labels(self) -> list[str]:
        return [option.label.strip() for option in self.options]

    def get_written_types(self) -> dict[str, Type]:
        return {self.save_as: build_enum_type(self._get_labels())} if self.save_as else {}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        yield from iter_template_sources(question=self.question)
        for index, option in enumerate(self.options):
            yield from iter_template_sources("options", index, label=option.label)

    def get_result_types(self) -> dict[str, Type]:
        return {self.result_name: build_enum_type([*self._get_labels(), OTHER])}

    def get_required_case_input(self) -> Literal["message"]:
        return "message"
