"""Ask for an answer again, if an expression cannot be evaluated with it and Retry would fail for ever."""

from contextlib import suppress

from lessonflow._util.ids import generate_id
from lessonflow.engine.events import StepEvent
from lessonflow.engine.state.projection import Projection
from lessonflow.engine.state.steps import Step
from lessonflow.languages import format_phrase
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.nodes import Node, Subworkflow
from lessonflow.workflow.version import Version

_MESSAGE = "\0message"
"""Stands for the variable `message` in a set of field names."""


def create_reopening_event(projection: Projection, version: Version, failed_node: str) -> StepEvent | None:
    """Return the event that goes back to the step whose answer `failed_node` depends on, or None if there is none."""
    if not (answer_id := _find_answer_id(projection, version, failed_node)):
        return None
    checkpoint = projection.checkpoints[answer_id]
    if checkpoint.node not in version.linked.nodes:
        return None
    question = projection.messages[checkpoint.message_count - 1] if checkpoint.message_count else None
    texts = [format_phrase(version.definition.language, "run.answerAgain"), question.text if question else ""]
    return StepEvent(
        node=checkpoint.node,
        status="waiting",
        message_id=generate_id(),
        text="\n\n".join(filter(None, texts)),
        shows=next(iter(version.linked.nodes[checkpoint.node].get_edited_fields().values()), None),
        reopens=answer_id,
        is_private=version.linked.nodes[checkpoint.node].is_private(),
    )


def _find_answer_id(projection: Projection, version: Version, failed_node: str) -> str | None:
    """Follow the fields that `failed_node` reads back through the steps that wrote them, to an answer."""
    nodes = version.linked.nodes
    names, step_count = _collect_reads(nodes[failed_node]), len(projection.steps)
    for answer_id, checkpoint in reversed(projection.checkpoints.items()):
        for step in reversed(projection.steps[checkpoint.step_index : step_count]):
            if (node := nodes.get(step.node)) and names & (written_names := _get_written_names(step)):
                is_from_chat = step.request is not None or (
                    step.index == checkpoint.step_index and step.event.output_fields
                )
                names = (names - written_names) | _collect_reads(node) | ({_MESSAGE} if is_from_chat else set())
        if _MESSAGE in names:
            return answer_id
        step_count = checkpoint.step_index
    return None


def _get_written_names(step: Step) -> set[str]:
    return {*step.event.output_fields, *step.event.wrote, *(step.event.enters or ())}


def _collect_reads(node: Node) -> set[str]:
    texts = [source.text[start:end] for source in node.iter_sources() for start, end in source.find_spans()]
    names: set[str] = set()
    for text in (*texts, *(node.outputs.values() if isinstance(node, Subworkflow) else ())):
        with suppress(ExpressionError):
            expression = parse_expression(text)
            names.update(expression.fields or (), [_MESSAGE] if "message" in expression.names else ())
    return names
