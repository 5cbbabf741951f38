"""In-place operations on a workflow's plain data, for use inside an edit."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lessonflow.errors import WorkflowError, format_suggestion
from lessonflow.languages import Phrase
from lessonflow.workflow.definition import Group, parse_node
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.nodes import KeyPath, Output
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.yaml.plain_data import PlainData

_GRAPH_SECTIONS = ("nodes", "groups", "layout")


def ensure_section(data: PlainData, key: str) -> PlainData:
    data[key] = data.get(key) or {}
    section: PlainData = data[key]
    return section


def resolve_key(mapping: PlainData, name: str) -> str:
    """Return the key of `mapping` that equals `name` after NFC normalization, or `name` if there is none."""
    return (
        name if name in mapping else next((key for key in mapping if normalize_nfc(key) == normalize_nfc(name)), name)
    )


def get_node_data(data: PlainData, name: str) -> PlainData:
    nodes = ensure_section(data, "nodes")
    if (key := resolve_key(nodes, name)) not in nodes:
        raise WorkflowError(f'There is no node "{name}".{format_suggestion(name, nodes)}')
    node: PlainData = nodes[key]
    return node


def get_mapping(data: PlainData, path: Sequence[str]) -> PlainData:
    for part in path:
        if not isinstance(data := data.get(resolve_key(data, part)), dict):  # type: ignore[assignment]
            raise WorkflowError(f'There is no "{part}" at that path in the workflow.')
    return data


def get_output(data: PlainData, name: str, output: str | None) -> Output:
    outputs = {candidate.name: candidate for candidate in parse_node(get_node_data(data, name)).get_outputs()}
    output_name = output or next(iter(outputs), "next")
    if output_name not in outputs:
        raise WorkflowError(f'"{name}" has no output "{output_name}".{format_suggestion(output_name, outputs)}')
    return outputs[output_name]


def set_value(data: Any, path: KeyPath, value: Any) -> None:
    """Set the value at `path`, or remove it if `value` is None. An index equal to a list's length appends.

    An integer also selects a mapping's key by index, which remains valid while that key is being renamed.
    """
    key, *remaining_path = path or [""]
    if isinstance(data, dict) and isinstance(key, int) and 0 <= key < len(data):
        key = list(data)[key]
    if isinstance(data, dict) and isinstance(key, str) and path:
        key = resolve_key(data, key)
        exists = key in data
    elif isinstance(data, list) and isinstance(key, int) and 0 <= key <= len(data):
        exists = key < len(data)
    else:
        raise WorkflowError(f'There is no "{key}" at that path in the workflow.')
    if value is None and not exists:
        return
    if remaining_path:
        child = data[key] if exists else None
        if isinstance(child, str) and isinstance(remaining_path[0], int):
            child = [child]  # Expand the shorthand for a list of one item.
        elif isinstance(child, str):
            child = {"type": child}  # Expand the shorthand for a field that has only a type.
        child = child or ([] if isinstance(remaining_path[0], int) else {})
        set_value(child, tuple(remaining_path), value)
        value = child
    if value is None:
        del data[key]
    elif isinstance(data, list) and not exists:
        data.append(value)
    else:
        data[key] = value


def set_setting(data: PlainData, key: str, value: Any) -> None:
    """Set a top-level key, or remove it if `value` is None. A new setting is inserted above the graph's sections."""
    if key not in data and value is not None:
        later_sections = (
            _GRAPH_SECTIONS[_GRAPH_SECTIONS.index(key) + 1 :] if key in _GRAPH_SECTIONS else _GRAPH_SECTIONS
        )
        moved_sections = {name: data.pop(name) for name in list(data) if name in later_sections}
        data.update({key: value, **moved_sections})
    set_value(data, (key,), value)


def rename_key(mapping: PlainData, name: str, new_name: str, path: Sequence[str] = ()) -> None:
    """Rename a key in place, preserving the order of the keys. An EditError is reported at `path`."""
    if (key := resolve_key(mapping, name)) in mapping and key != new_name:
        if not new_name:
            raise EditError(Phrase("edit.nameNeeded"), path)
        if resolve_key(mapping, new_name) in mapping.keys() - {key}:
            raise EditError(Phrase("edit.taken", name=new_name), path)
        entries = [(new_name if other == key else other, value) for other, value in mapping.items()]
        mapping.clear()
        mapping.update(entries)


def rename_in_without(node: PlainData, name: str, new_name: str, *, keep_old_name: bool = False) -> None:
    if name in (without := parse_node(node).get_excluded_resources()):
        node["without"] = (
            [*without, new_name] if keep_old_name else [new_name if other == name else other for other in without]
        )


def retarget_connections(nodes: PlainData, new_targets: Mapping[str, str | None]) -> None:
    """Redirect connections. A mention of a deleted node is kept, so that the checks can report it."""
    for node in nodes.values():
        parsed = parse_node(node)
        mentions = {path: name for path, name in parsed.get_node_references().items() if new_targets.get(name)}
        for path, target in ({output.path: output.target for output in parsed.get_outputs()} | mentions).items():
            if target is not None and target in new_targets:
                set_value(node, path, new_targets[target])


def get_group_data(data: PlainData, name: str) -> PlainData:
    groups = data.get("groups") or {}
    if (key := resolve_key(groups, name)) not in groups:
        raise WorkflowError(f'There is no group "{name}".{format_suggestion(name, groups)}')
    return ensure_section(groups, key)


def list_group_nodes(group: PlainData | None) -> list[str]:
    return list(Group.model_validate(group or {}).nodes)


def find_common_group(data: PlainData, names: Collection[str]) -> str | None:
    """Return the id of the group that contains all of `names`, or None if there is none."""
    members = set(map(normalize_nfc, names))
    groups = (data.get("groups") or {}).items()
    return next((name for name, group in groups if members <= set(list_group_nodes(group))), None)


def replace_group_nodes(data: PlainData, new_names: Mapping[str, str | None]) -> None:
    """Rename the nodes that the groups list, or remove those whose new name is None. An emptied group is deleted."""
    new_names = {normalize_nfc(name): new_name for name, new_name in new_names.items()}
    for name, group in list((data.get("groups") or {}).items()):
        if not new_names.keys().isdisjoint(nodes := list_group_nodes(group)):
            group["nodes"] = [new_name for node in nodes if (new_name := new_names.get(node, node))]
            if not group["nodes"]:
                delete_group(data, name)


def delete_group(data: PlainData, name: str) -> None:
    get_group_data(data, name)
    del data["groups"][resolve_key(data["groups"], name)]
    if not data["groups"]:
        del data["groups"]
