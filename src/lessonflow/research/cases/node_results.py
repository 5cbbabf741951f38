"""Extract the fields that are scored from a node's result."""

from typing import Any

from lessonflow.engine import Step, Work
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.types import Type
from lessonflow.workflow.version import Version


def resolve_node(version: Version, name: str) -> tuple[Node, Version]:
    """Return the node with a qualified `name` such as "help/show", and the version of the workflow that has it."""
    scope, local_name = version.resolve(name)
    return scope.definition.nodes[local_name], scope


def get_result_types(node: Node, version: Version) -> dict[str, Type]:
    """Return each result field's type. A per-item node is tested on one item, so its `compute` is excluded."""
    computed_names = () if node.get_items_expression() else node.get_computed_fields()
    return node.get_result_types() | {name: version.memory.types[name] for name in computed_names}


def get_result_fields(node: Node, work: Work) -> dict[str, Any]:
    """Return the result of a step or an item by field name, or an empty dict if it failed."""
    if work.error is not None:
        return {}
    output = work.output
    fields = dict(output) if isinstance(output, dict) else {node.result_name: output}
    if isinstance(work, Step):
        scored_names = {*node.get_declared_fields(), *node.get_computed_fields()}
        fields |= {name: value for name, value in work.changes.items() if name in scored_names}
    return fields
