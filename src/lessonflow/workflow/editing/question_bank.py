"""Let a question node ask each record of a question bank."""

from contextlib import suppress
from typing import Any

from lessonflow.errors import WorkflowError
from lessonflow.languages import format_phrase
from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.expressions.syntax import ExpressionError, format_field_access, parse_expression
from lessonflow.workflow.nodes.question import Question, QuestionContent
from lessonflow.workflow.yaml.plain_data import make_unique_name


def attach_question_bank(flow: EditableWorkflow, name: str, records: list[dict[str, Any]], language: str) -> None:
    """Store `records` in the variable that the question node `name` goes through, as one undo step.

    If there is none, add one with a loop around the node. Their names are in `language`.
    """
    with flow.edit() as data:
        definition = flow.version.definition
        if not isinstance(node := definition.nodes.get(name), Question):
            raise WorkflowError(f'"{name}" is not a question node.')
        if (variable := _find_bank_variable(definition, node)) is None:
            variable, item_field = (
                make_unique_name(format_phrase(language, key), flow.version.memory.types)
                for key in ("editor.bankName", "editor.bankItemName")
            )
            loop = _wrap_in_loop(flow, name, node)
            flow.update_node(
                loop,
                label=format_phrase(language, "editor.bankLoop"),
                items=format_field_access("state", variable),
                save_as=item_field,
                unit=format_phrase(definition.language, "kind.question"),
            )
            # The node's own keys would override those of every record.
            own_keys = dict.fromkeys(QuestionContent.model_fields)
            flow.update_node(name, **own_keys, source=format_field_access("state", item_field))
        flow.configure(variables=(data.get("variables") or {}) | {variable: records})


def _get_read_field(expression: str) -> str | None:
    with suppress(ExpressionError):
        fields = parse_expression(expression).fields or ()
        return next(iter(fields)) if len(fields) == 1 else None
    return None


def _find_bank_variable(definition: Definition, node: Question) -> str | None:
    """Follow `source` back through a loop and through computed values, such as a random sample, to a variable."""
    expressions = {
        field: text
        for other in definition.nodes.values()
        for field, text in (other.get_iterated_fields() | other.get_computed_fields()).items()
    }
    field = _get_read_field(node.source)
    while field is not None and not (isinstance(value := definition.variables.get(field), list) and value):
        if field not in expressions:
            return field if value == [] else None
        field = _get_read_field(expressions.pop(field))
    return field


def _wrap_in_loop(flow: EditableWorkflow, name: str, node: Question) -> str:
    """Add a loop whose body is `name` and the nodes between it and its successor. Return the loop's id."""
    definition = flow.version.definition
    exit_node = node.next or node.on_correct or node.on_incorrect
    edges = {source: targets for source, targets in definition.successors.items() if source != name}
    preceding_nodes = find_reachable(edges, definition.start_nodes) - {name}
    edges = {source: targets for source, targets in definition.successors.items() if source != exit_node}
    body = find_reachable(edges, [name]) - preceding_nodes - {exit_node} | {name}
    loop = flow.add_node("loop", next=name, on_done=None if exit_node == name else exit_node)
    for source, other in definition.nodes.items():
        for output in other.get_outputs():
            is_exit = output.target == exit_node and (exit_node or (source, output.name) == (name, "next"))
            if is_exit if source in body else output.target == name:
                flow.connect(source, loop, output.name)
    return loop
