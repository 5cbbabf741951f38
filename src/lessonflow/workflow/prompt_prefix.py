"""The prefixes of a prompt that a model can cache."""

from collections.abc import Mapping
from typing import Any

from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.expressions.syntax import parse_expression
from lessonflow.workflow.expressions.template import find_expression_spans


def get_fixed_prefix(definition: Definition, template: str, memory: Mapping[str, Any]) -> str:
    """`template` up to the first expression that reads anything but unchanged values of `definition.variables`."""
    initial = definition.variables
    for start, end in find_expression_spans(template):
        expression = parse_expression(template[start:end])
        if (
            expression.names - {"state"}
            or expression.is_random
            or expression.fields is None
            or any(name not in initial or memory.get(name) != initial[name] for name in expression.fields)
        ):
            return template[: start - len("{{")]
    return template


def get_stable_prefix(definition: Definition, node: str, template: str) -> str:
    """`template` up to the first line that reads something which a loop through `node` can change."""
    if not find_expression_spans(template):
        return template
    loop = find_reachable(definition.successors, definition.successors.get(node, ())) & find_reachable(
        definition.predecessors, [node]
    )
    changing = {field for name in loop for field in definition.nodes[name].get_modified_fields()}
    line = position = 0
    for start, end in find_expression_spans(template) if loop else ():
        line, position = template.rfind("\n", position, start) + 1 or line, end
        expression = parse_expression(template[start:end])
        is_volatile = expression.is_random or expression.names & {"message", "score"}
        if is_volatile or expression.fields is None or expression.fields & changing:
            return template[:line]
    return template
