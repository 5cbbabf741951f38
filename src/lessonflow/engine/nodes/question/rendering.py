"""A question with its templates, or the record in its `source`, filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from lessonflow.answers import AnswerKey
from lessonflow.engine.context.step_context import StepContext
from lessonflow.languages import Phrase
from lessonflow.workflow.display_names import get_key_title
from lessonflow.workflow.expressions.formatting import format_for_model, format_inline
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression, find_expression_spans, render_string_list
from lessonflow.workflow.nodes import Question
from lessonflow.workflow.nodes.question import LIST_KEYS, QuestionContent


@dataclass(frozen=True, slots=True)
class RenderedQuestion:
    content: QuestionContent
    """Its texts are literal, and its `LIST_KEYS` are tuples."""
    key: AnswerKey
    """For an open question, the key of a reply that equals the answer."""
    max_attempts: int

    @property
    def hints(self) -> tuple[str, ...]:
        return self.content.get_templates("hints")


def render_question(node: Question, context: StepContext) -> RenderedQuestion:
    """Every call between two completed steps gives the same random values."""
    variables = context.variables
    values = _read_source(node.source, variables) if node.source.strip() else {}
    for name in node.model_fields_set & QuestionContent.model_fields.keys():
        if (value := _render_key(node, name, context)) not in ("", ()):
            values[name] = value
    content = create_content(values)
    options = list(content.get_templates("options"))
    if node.shuffle_options:
        context.random.create_generator(content.text).shuffle(options)
    max_attempts = content.max_attempts or len(content.get_templates("hints")) + 1
    key = create_answer_key(content, tuple(options), context.language)
    return RenderedQuestion(content, key, max_attempts if node.feedback else 1)


def create_content(values: Mapping[str, Any]) -> QuestionContent:
    try:
        content = QuestionContent.model_validate(values)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        value = format_for_model(values.get(name))[:80]
        raise ExpressionError(Phrase("question.invalidKey", title=get_key_title(name), value=value)) from None
    for name, phrase_key in (("text", "question.noText"), ("answer", "question.noAnswer")):
        if not content.get_templates(name):
            raise ExpressionError(Phrase(phrase_key))
    return content


def create_answer_key(content: QuestionContent, options: tuple[str, ...], language: str) -> AnswerKey:
    answer_type = content.get_answer_type()
    return AnswerKey(
        "text" if answer_type == "open" else answer_type,
        content.get_templates("answer"),
        options if answer_type == "choice" else (),
        content.tolerance if answer_type == "number" else "",
        content.required_form if answer_type in ("number", "expression") else None,
        content.case_sensitive,
        language,
    )


def _render_key(node: Question, name: str, context: StepContext) -> Any:
    if name in ("text", "explanation"):
        return context.render_localized(node.get_value(name))
    if name == "hints":
        return tuple(hint for template in node.get_templates(name) for hint in _render_hints(template, context))
    if name in LIST_KEYS:
        return tuple(render_string_list(node.get_templates(name), context.variables))
    return node.get_value(name)


def _render_hints(template: str, context: StepContext) -> list[str]:
    """A template that is a single expression may give a list of hints."""
    template = template.strip()
    if find_expression_spans(template) != ((2, len(template) - 2),):
        return [context.render_localized(template)]
    value = evaluate_expression(template[2:-2], context.variables)
    return [format_inline(hint, context.language) for hint in (value if isinstance(value, list) else [value])]


def _read_source(expression: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    record = evaluate_expression(expression, variables)
    if not isinstance(record, dict | str):
        raise ExpressionError(Phrase("question.notRecord", text=expression))
    return read_record(record if isinstance(record, dict) else {"text": record})


def read_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return the question's keys in `record`, which may be a row of a table with other columns and empty cells."""
    values: dict[str, Any] = {}
    cells = {column.strip().lower().replace(" ", "_"): value for column, value in record.items()}
    for name, value in (cells | {"text": cells.get("text") or cells.get("question")}).items():
        if name not in QuestionContent.model_fields or value in (None, "", []):
            continue
        if name in LIST_KEYS:
            has_one_per_line = name != "answer" and isinstance(value, str)
            items = value.splitlines() if has_one_per_line else value if isinstance(value, list) else [value]
            value = tuple(format_for_model(item).strip() for item in items)
        values[name] = value
    return values
