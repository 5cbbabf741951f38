"""The condition node."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource
from lessonflow.workflow.fields import build_enum_type
from lessonflow.workflow.nodes.base import (
    ExecutableNode,
    Output,
)
from lessonflow.workflow.schema import SchemaModel, Target, use_control
from lessonflow.workflow.types import Type

MAX_LABEL_LENGTH = 32
_SHORT_FORMS = {"state.": "", "==": "=", "!=": "≠", ">=": "≥", "<=": "≤", "&&": "&", "||": "|", "!": "¬", "_": " "}
_SHORT_FORM_PATTERN = re.compile(r"""("[^"]*"|'[^']*')|state\["([^"]*)"\]|""" + "|".join(map(re.escape, _SHORT_FORMS)))


def _shorten_token(match: re.Match[str]) -> str:
    string_literal, field_name = match.groups()
    if string_literal:
        return string_literal[1:-1] or string_literal
    return field_name or _SHORT_FORMS.get(match[0], match[0])


def shorten_condition(condition: str) -> str:
    """Return `verdict = correct` for `state.verdict == "correct"`."""
    text = _SHORT_FORM_PATTERN.sub(_shorten_token, " ".join(condition.split()))
    return text if len(text) <= MAX_LABEL_LENGTH else f"{text[: MAX_LABEL_LENGTH - 1].rstrip()}…"


class Branch(SchemaModel):
    if_: Annotated[str, Field(alias="if")] = ""
    """A CEL expression that is true or false."""
    label: str = ""
    """The text on its arrow. By default a short form of the condition."""
    next: Target = None
    """Where to go when it is true."""


class Condition(ExecutableNode):
    """Chooses a route by what is in memory. The first true branch wins."""

    type: Literal["condition"]
    title = Phrase("kind.condition")
    colour = "#c2410c"
    icon = "split"
    appears_in_progress = False
    required_keys = ("branches",)
    initial_keys = {"branches": [{"if": ""}]}
    result_name = "branch"
    branches: Annotated[tuple[Branch, ...], use_control("branches")] = ()
    """Tried from the top."""
    else_: Annotated[Target, Field(alias="else")] = None
    """Where to go when no branch is true."""

    def get_outputs(self) -> list[Output]:
        branches = [
            Output(f"branch {i + 1}", self._get_branch_label(i), b.next, ("branches", i, "next"), condition=b.if_)
            for i, b in enumerate(self.branches)
        ]
        return [*branches, Output("else", Phrase("arrow.else"), self.else_, ("else",))]

    def _get_branch_label(self, index: int) -> str:
        branch = self.branches[index]
        if text := branch.label.strip() or shorten_condition(branch.if_):
            return text
        label = Phrase("arrow.if")
        return Phrase("place.numbered", title=label, number=index + 1) if len(self.branches) > 1 else label

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        for index, branch in enumerate(self.branches):
            yield ExpressionSource(("branches", index, "if"), branch.if_, "condition")

    def get_result_types(self) -> dict[str, Type]:
        return {self.result_name: build_enum_type(output.name for output in self.get_outputs())}
