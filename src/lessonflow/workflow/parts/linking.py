"""Join a workflow and its sub-workflows into one graph, in which a part's nodes have names such as "help/show"."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.model_settings import ModelSettings
from lessonflow.workflow.nodes import KeyPath, Node, Subworkflow

_OPTIONAL_READ = re.compile(r'(?:has\(state\.\w+\)|".*" in state) \? (state\.\w+|state\[".*"\]) : null')


def strip_null_guard(expression: str) -> str:
    """Return `state.x` for `has(state.x) ? state.x : null`, which passes on a field that may have no value."""
    match = _OPTIONAL_READ.fullmatch(expression.strip())
    return match[1] if match else expression


def inherit_settings(definition: Definition, caller: Definition) -> Definition:
    """Return `definition` with the settings that a sub-workflow takes from its caller."""
    settings = ModelSettings.model_construct(**caller.model_settings.to_dict() | definition.model_settings.to_dict())
    return definition.replace_keys(language=caller.language, run_ahead=caller.run_ahead, model_settings=settings)


def link_definitions(definitions: Mapping[str, Definition]) -> Definition:
    """Merge the `definitions`, which are keyed by the prefix of their nodes' names. The root's prefix is ""."""
    root = definitions[""]
    nodes: dict[str, Node] = {}
    successors: dict[str, list[str]] = {}

    def add_nodes(prefix: str, caller: Subworkflow | None) -> None:
        definition = definitions[prefix]
        for local_name, node in definition.nodes.items():
            name = prefix + local_name
            nodes[name] = node = _qualify_targets(node, prefix) if prefix else node
            successors[name] = [prefix + target for target in definition.successors[local_name]]
            if caller and node.is_end:
                successors[name] = list(filter(None, [caller.exits.get(local_name) or caller.next]))
            if isinstance(node, Subworkflow) and (callee := definitions.get(f"{name}/")):
                successors[name] = [f"{name}/{start}" for start in callee.start_nodes]
                add_nodes(f"{name}/", node)

    add_nodes("", None)
    watches = [definition.watch for definition in reversed([*definitions.values()]) if definition.watch]
    # A part can add a watch, and cannot switch one off.
    watch = {name: entry for entries in watches for name, entry in entries.items()} if watches else root.watch
    linked = root.replace_keys(nodes=nodes, watch=watch)
    linked.__dict__.update(
        start_nodes=root.start_nodes,
        needs_model=root.needs_model,
        successors={name: [target for target in targets if target in nodes] for name, targets in successors.items()},
    )
    return linked


def _qualify_targets(node: Node, prefix: str) -> Node:
    targets = {output.path: output.target for output in node.get_outputs()} | node.get_node_references()
    for path, target in targets.items():
        if target:
            node = _replace_value(node, path, prefix + target)
    return node


def _replace_value(container: Any, path: KeyPath, value: Any) -> Any:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(container, BaseModel):
        name = next((name for name, field in type(container).model_fields.items() if field.alias == key), str(key))
        return container.model_copy(update={name: _replace_value(getattr(container, name), rest, value)})
    if isinstance(container, dict):
        return container | {key: _replace_value(container[key], rest, value)}
    return tuple(_replace_value(item, rest, value) if index == key else item for index, item in enumerate(container))
