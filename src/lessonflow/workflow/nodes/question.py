"""The question node."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.fields import build_enum_type
from lessonflow.workflow.nodes.base import ModelNode, Output, Private, WaitsFor
from lessonflow.workflow.schema import ADVANCED, Name, SchemaModel, Target, Template, use_control
from lessonflow.workflow.types import RESPONSE, Type

AnswerType = Literal["text", "number", "expression", "choice", "open"]
Templates = Annotated[tuple[str, ...] | str, use_control("templates")]
LIST_KEYS = ("answer", "options", "hints")


class QuestionContent(SchemaModel):
    """The keys that a node and the record in its `source` have in common."""

    text: Template = ""
    """The question."""
    answer_type: AnswerType | None = None
    """How a reply is compared with the answer. By default "choice" if there are options, and otherwise "text"."""
    options: Templates = ()
    """The buttons of a choice."""
    answer: Templates = ()
    """The right answer, or a list of accepted ones. In a choice, all of them must be chosen."""
    tolerance: str = ""
    """How far a number may be off: an amount, or a percentage such as "1%"."""
    required_form: Literal["simplified", "expanded", "factored"] | None = None
    """The form that an equivalent answer must have."""
    case_sensitive: bool = False
    """Whether letter case counts in a text."""
    hints: Templates = ()
    """One is given after each wrong answer."""
    explanation: Template = ""
    """Shown when the question is over."""
    points: Annotated[FiniteFloat, Field(ge=0)] = 1
    """The points for a right answer."""
    max_attempts: Annotated[int | None, Field(ge=1), ADVANCED] = None
    """By default one more than there are hints."""

    def get_answer_type(self) -> AnswerType:
        return self.answer_type or ("choice" if self.options else "text")

    def get_templates(self, key: str) -> tuple[str, ...]:
        """Return the non-empty entries of a key in `LIST_KEYS`."""
        value = self.get_value(key)
        return tuple(filter(str.strip, (value,) if isinstance(value, str) else value))


class Question(QuestionContent, ModelNode):
    """Asks a question, checks the answer, gives a hint after a wrong one, and scores it."""

    type: Literal["question"]
    title = Phrase("kind.question")
    colour = "#a21caf"
    icon = "circle-help"
    initial_keys = {"answer_type": "number"}
    prompt_key = "text"
    result_name = "verdict"
    source: Annotated[str, use_control("expression"), ADVANCED] = ""
    """A record with a question's keys, such as a loop's item. The node's own keys win."""
    shuffle_options: Annotated[bool, ADVANCED] = False
    """Show the options in random order."""
    feedback: Annotated[bool, ADVANCED] = True
    """If false, there is one attempt, and the learner is not told whether it was right."""
    private: Private = False
    """Keep the question and its answers out of later model requests."""
    save_as: Annotated[Name | None, ADVANCED] = None
    """The memory field that gets the response, as in score.responses."""
    next: Target = None
    """Where to go when the question is over, unless its verdict has a target of its own."""
    on_correct: Target = None
    """Where to go after a right answer."""
    on_incorrect: Target = None
    """Where to go after the last attempt."""
    on_other: Annotated[Target, ADVANCED] = None
    """Where to go after a reply that is no answer. Without it, the learner is told what to enter."""

    def iter_errors(self) -> Iterator[tuple[KeyPath, str]]:
        if self.source.strip():
            return
        if not self.text.strip():
            yield ("text",), Phrase("question.noText")
        if not self.get_templates("answer"):
            yield ("answer",), Phrase("question.noAnswer")
        if self.get_answer_type() == "choice" and not self.get_templates("options"):
            yield ("options",), Phrase("question.noOptions")

    def get_outputs(self) -> list[Output]:
        outputs = [
            Output("on_correct", Phrase("arrow.correct"), self.on_correct, ("on_correct",), required=False),
            Output("on_incorrect", Phrase("arrow.incorrect"), self.on_incorrect, ("on_incorrect",), required=False),
            Output(
                "on_other", Phrase("arrow.other"), self.on_other, ("on_other",), required=False, completes_step=False
            ),
        ]
        if self.on_correct and self.on_incorrect and not self.next:
            return outputs
        label = Phrase("arrow.else") if self.on_correct or self.on_incorrect else ""
        return [Output("next", label, self.next, ("next",)), *outputs]

    def waits_for(self) -> WaitsFor:
        return "choice" if self.get_answer_type() == "choice" else "message"

    def is_private(self) -> bool:
        return self.private

    def needs_model(self, variables: Any) -> bool:
        is_type_from_source = bool(self.source.strip()) and self.answer_type is None
        return self.answer_type == "open" or (is_type_from_source and _has_open_question(variables))

    def get_written_types(self) -> dict[str, Type]:
        return {self.save_as: RESPONSE} if self.save_as else {}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        if self.source.strip():
            yield ExpressionSource(("source",), self.source, "value")
        yield from iter_template_sources(text=self.text, explanation=self.explanation)
        for key in LIST_KEYS:
            if isinstance(value := self.get_value(key), str):
                yield from iter_template_sources(**{key: value})
            else:
                yield from (ExpressionSource((key, index), text, "template") for index, text in enumerate(value))

    def get_result_types(self) -> dict[str, Type]:
        return {self.result_name: build_enum_type(("correct", "incorrect", "other"))}

    def get_required_case_input(self) -> Literal["message"]:
        return "message"


def _has_open_question(value: Any) -> bool:
    if isinstance(value, dict):
        return str(value.get("answer_type")).strip().lower() == "open" or _has_open_question(list(value.values()))
    return isinstance(value, list) and any(map(_has_open_question, value))
