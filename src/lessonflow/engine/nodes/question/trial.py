"""Check a question outside any run: an author's trial answer, and the keys that the workflow's file contains."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from lessonflow import answers
from lessonflow.engine.context.environment import Environment
from lessonflow.engine.context.step_context import StepContext
from lessonflow.engine.nodes.question.rendering import create_answer_key, create_content, read_record, render_question
from lessonflow.engine.nodes.question.step import check_reply, format_expected, format_feedback
from lessonflow.engine.state.snapshot import MemorySnapshot
from lessonflow.errors import LessonflowError, ModelError, WorkflowError
from lessonflow.languages import Phrase, format_phrase, get_phrase
from lessonflow.models import Model
from lessonflow.workflow.checks import Problem
from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.expressions.randomness import RandomSource
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.nodes import Question
from lessonflow.workflow.nodes.question import QuestionContent
from lessonflow.workflow.version import Version

_BANK_PATTERN = re.compile(r"(?:(?:shuffle|sample|first)\()?state\.(\w+)(?:,[^()]*)?\)?")
_key_problems: WeakKeyDictionary[Version, list[Problem]] = WeakKeyDictionary()


class TrialAnswer(NamedTuple):
    question: str
    """The rendered question, as Markdown."""
    expected: str
    """The right answer, as Markdown."""
    verdict: str
    """The verdict of `answers.check_answer`, or "judged" if only a model can decide."""
    feedback: str
    """What the learner would be told, as Markdown."""


def _reject_model() -> Model:
    raise ModelError("A trial answer calls no model.")


def check_trial_answer(
    environment: Environment, name: str, reply: str, memory: Mapping[str, Any] | None = None, seed: int = 0
) -> TrialAnswer:
    """Check `reply` as the question node `name` would. Raises `LessonflowError` if the question is invalid.

    A field that `memory` lacks gets a value from the steps before the node, as far as those need no model or user.
    """
    environment = environment.resolve(name)
    definition, local_name = environment.definition, name.removeprefix(environment.prefix)
    if not isinstance(node := definition.nodes.get(local_name), Question):
        raise WorkflowError(f'"{name}" is not a question node.')
    context = StepContext(name, _reject_model, environment=environment, snapshot=MemorySnapshot(definition.variables))
    context.random = RandomSource(seed, 0)
    _apply_preceding_writes(definition, local_name, context)
    context.snapshot = context.snapshot.apply_writes(memory or {}, {})
    question = render_question(node, context)
    answers.validate_key(question.key)
    result = check_reply(question, reply)
    if question.content.get_answer_type() == "open" and result.verdict != "correct":
        return TrialAnswer(question.content.text, format_expected(question), "judged", "")
    phrase_key = {"correct": "question.correct", "incorrect": "question.notQuite"}.get(result.verdict)
    feedback = format_feedback(
        result, format_phrase(context.language, phrase_key) if phrase_key else "", context.language
    )
    return TrialAnswer(question.content.text, format_expected(question), result.verdict, feedback)


def _apply_preceding_writes(definition: Definition, name: str, context: StepContext) -> None:
    """Evaluate `compute` and take a loop's item, in each node that leads to `name`, from the start onwards."""
    edges = {source: targets for source, targets in definition.successors.items() if source != name}
    ancestors, queue = find_reachable(definition.predecessors, [name]), list(definition.start_nodes)
    for source in queue:
        queue += [
            target for target in dict.fromkeys(edges.get(source, ())) if target in ancestors and target not in queue
        ]
        if source == name:
            continue
        node = definition.nodes[source]
        iterated_fields = node.get_iterated_fields()
        for field, expression in (iterated_fields | node.get_computed_fields()).items():
            try:
                value = evaluate_expression(expression, context.variables, field)
            except ExpressionError:
                continue  # If the question reads the field, rendering it reports that.
            if field in iterated_fields and isinstance(value, list) and value:
                value = value[context.random.seed % len(value)]
            context.snapshot = context.snapshot.apply_writes({field: value}, {})


def list_key_problems(version: Version) -> list[Problem]:
    """Report each literal answer that cannot be checked. One with a template is checked when it is asked."""
    if (problems := _key_problems.get(version)) is None:
        definition = version.definition
        questions = ((name, node) for name, node in definition.nodes.items() if isinstance(node, Question))
        problems = [problem for name, node in questions for problem in islice(_check_keys(definition, name, node), 5)]
        _key_problems[version] = problems
    return problems


def _check_keys(definition: Definition, name: str, node: Question) -> Iterator[Problem]:
    templates = (*node.get_templates("answer"), *node.get_templates("options"))
    if next(node.iter_errors(), None) or any("{{" in text for text in templates):
        return
    own_values = {
        key: value for key, value in node if key in node.model_fields_set & QuestionContent.model_fields.keys()
    }
    own_values = {key: value for key, value in own_values.items() if value not in ("", ())}
    variable, records = _find_bank(definition, node) if node.source.strip() else ("", [{}])
    for number, record in enumerate(records, 1):
        try:
            content = create_content(read_record(record) | own_values)
            answers.validate_key(create_answer_key(content, content.get_templates("options"), definition.language))
        except LessonflowError as error:
            message = get_phrase(error) or str(error)
            if variable:
                message = Phrase(
                    "problem.at", place=Phrase("place.numbered", title=variable, number=number), message=message
                )
            yield Problem(name, message, path=("source" if variable else "answer",))


def _find_bank(definition: Definition, node: Question) -> tuple[str, list[dict[str, Any]]]:
    """Return the name and the rows of the variable whose items a loop passes unchanged to the node's `source`."""
    for other in definition.nodes.values():
        for field, items in other.get_iterated_fields().items():
            if node.source.strip() == f"state.{field}" and (match := _BANK_PATTERN.fullmatch(items.strip())):
                is_constant = all(match[1] not in writer.get_modified_fields() for writer in definition.nodes.values())
                rows = definition.variables.get(match[1])
                if is_constant and isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
                    return match[1], rows
    return "", []
