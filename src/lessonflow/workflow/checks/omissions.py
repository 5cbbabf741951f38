"""Warn about nodes that can run, but lack something that their author probably intended."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lessonflow.languages import Phrase
from lessonflow.workflow.checks.problem import Problem, build_set_fix
from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.display_names import get_key_title, get_node_display_name
from lessonflow.workflow.expressions.syntax import Ast, ExpressionError, get_field_name, parse_expression
from lessonflow.workflow.expressions.template import find_expression_spans
from lessonflow.workflow.nodes import Evaluate, Message, Node

_QUESTION_MARK = re.compile(r"[?\uff1f\u061f](?!\w)")
_FINAL_QUESTION_MARK = re.compile(r"[?\uff1f\u061f][\s*_\"'”’»)]*$")


def check_omissions(definition: Definition) -> Iterator[Problem]:
    for name, node in definition.nodes.items():
        if isinstance(node, Evaluate) and not node.prompt.strip():
            yield Problem(name, Phrase("problem.empty", title=get_key_title("prompt")), "warning", ("prompt",))
        # Text that cannot be parsed has an error of its own.
        with suppress(ExpressionError):
            if isinstance(node, Message) and not node.wait and _expects_answer(definition, name, node.text):
                label = Phrase("fix.wait", step=get_node_display_name(definition, name))
                fix = build_set_fix(label, name, ("wait",), True)
                yield Problem(name, Phrase("problem.asksWithoutWaiting"), "warning", ("wait",), fix=fix)
            for items in filter(None, [*node.get_iterated_fields().values(), node.get_items_expression()]):
                if _is_always_empty(definition, items):
                    yield Problem(name, Phrase("problem.emptyList"), "warning", ("items",))


def _is_always_empty(definition: Definition, items: str) -> bool:
    field = get_field_name(parse_expression(items).ast)
    if field is None or not isinstance(value := definition.variables.get(field), list):
        return "".join(items.split()) == "[]"
    return _is_blank(value) and not any(field in node.get_modified_fields() for node in definition.nodes.values())


def _is_blank(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_blank, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and not value.strip()


def _expects_answer(definition: Definition, name: str, template: str) -> bool:
    """Return whether the message `name` asks a question that no node directly after it lets the user answer."""
    text = _insert_initial_values(definition, template)
    if not _QUESTION_MARK.search(text):
        return False
    nodes = definition.nodes
    silent_edges = {
        other: targets for other, targets in definition.successors.items() if other == name or _is_silent(nodes[other])
    }
    following_nodes = [nodes[other] for other in find_reachable(silent_edges, definition.successors[name])]
    if not _FINAL_QUESTION_MARK.search(text):
        return any(isinstance(node, Evaluate) for node in following_nodes)  # The question may be rhetorical.
    return any(not _is_silent(node) and not _waits_at_once(node) for node in following_nodes)


def _is_silent(node: Node) -> bool:
    return not (node.prompt_key or node.is_end or node.is_waiting_node() or isinstance(node, Message))


def _waits_at_once(node: Node) -> bool:
    return node.is_waiting_node() and not node.uses_instructions


def _insert_initial_values(definition: Definition, template: str) -> str:
    """Replace each expression by its text in `variables`, if it has one. A loop's item is the first of its list."""
    for start, end in reversed(find_expression_spans(template)):
        value = _find_initial_value(definition, parse_expression(template[start:end]).ast)
        template = template[: start - 2] + (value if isinstance(value, str) else "…") + template[end + 2 :]
    return template


def _find_initial_value(definition: Definition, tree: Ast) -> Any:
    if (field := get_field_name(tree)) is None:
        record = _find_initial_value(definition, tree.children[0]) if tree.data == "member_dot" else None
        return record.get(str(tree.children[1])) if isinstance(record, dict) else None
    for node in definition.nodes.values():
        if text := node.get_iterated_fields().get(field):
            items = definition.variables.get(get_field_name(parse_expression(text).ast) or "")
            return items[0] if isinstance(items, list) and items else None
    return definition.variables.get(field)
