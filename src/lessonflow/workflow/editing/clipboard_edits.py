"""Copy nodes, and paste them into this or another workflow."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from lessonflow.workflow.definition import FORMAT, Definition, parse_definition
from lessonflow.workflow.editing.data_edits import (
    ensure_section,
    find_common_group,
    get_node_data,
    resolve_key,
    retarget_connections,
    set_setting,
)
from lessonflow.workflow.editing.layout_edits import LayoutEdits
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.images import iter_images
from lessonflow.workflow.rendering import layout
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.version import Version
from lessonflow.workflow.yaml import serializer
from lessonflow.workflow.yaml.plain_data import PlainData, copy_plain_data, make_unique_name


class ClipboardEdits(LayoutEdits):
    def copy_nodes(self, *names: str) -> str:
        """Serialize nodes, with their positions, groups and connections, and the variables and images that they use.

        Args:
            *names: The ids of the nodes.

        Returns:
            YAML text for `paste`.

        Raises:
            WorkflowError: A node does not exist.
        """
        data = copy_plain_data(self.version.tree.data)
        nodes = {name: get_node_data(data, name) for name in names}
        retarget_connections(nodes, dict.fromkeys(self.nodes.keys() - nodes.keys()))
        definition = self.version.definition
        used_fields = {field for name in nodes for field in _list_used_fields(definition, normalize_nfc(name))}
        variables = {
            name: value for name, value in (data.get("variables") or {}).items() if normalize_nfc(name) in used_fields
        }
        text = "\n".join(_iter_strings([nodes, variables]))
        used_images = {name for _, name in iter_images(text, definition.images)}
        sections = {
            "variables": variables,
            "images": [image for image in definition.images if image in used_images],
            "nodes": nodes,
            "groups": {
                name: {"label": definition.groups[name].label, "nodes": list(members)}
                for name, members in layout.get_group_members(definition).items()
                if nodes.keys() >= set(members)
            },
            "layout": {name: list(self.version.positions[normalize_nfc(name)]) for name in names},
        }
        return serializer.dump_document({"format": FORMAT} | {key: value for key, value in sections.items() if value})

    def paste(self, text: str, at: Sequence[float] | None = None, *, in_group: str | None = None) -> list[str]:
        """Add copied nodes, each with an unused id, label and position.

        The variables and images in `text` are added too. A variable that this workflow already has keeps its value.

        Args:
            text: The result of `copy_nodes`, or the text of a whole workflow.
            at: The preferred (x, y) of the top left node. By default its position in `text`.
            in_group: The id of the group that they join, unless they were copied with their own.

        Returns:
            The ids of the new nodes.

        Raises:
            WorkflowError: `text` is not a valid workflow.
        """
        copied = Version(text)
        points = copied.positions
        if not points:
            return []
        left, top = (min(axis) for axis in zip(*points.values(), strict=True))
        x, y = at or (left, top)
        points = {name: (px - left + x, py - top + y) for name, (px, py) in points.items()}
        dx, dy = layout.find_free_offset(self.version.positions.values(), points.values())
        with self.edit() as data:
            nodes = ensure_section(data, "nodes")
            new_nodes = {normalize_nfc(name): node for name, node in copy_plain_data(copied.tree.data["nodes"]).items()}
            new_ids: dict[str, str] = {}
            used_ids, used_labels = set(nodes), {node.get("label") for node in nodes.values()}
            for name, node in new_nodes.items():
                new_ids[name] = make_unique_name(name, used_ids)
                used_ids.add(new_ids[name])
                if node.get("label"):
                    node["label"] = make_unique_name(node["label"], used_labels, " ")
                    used_labels.add(node["label"])
            retarget_connections(new_nodes, new_ids)
            nodes.update({new_ids[name]: node for name, node in new_nodes.items()})
            self.move({new_ids[name]: (px + dx, py + dy) for name, (px, py) in points.items()})
            self.move_to_group(list(new_ids.values()), in_group)
            used_labels = {group.label for group in self.version.definition.groups.values()}
            for name, members in layout.get_group_members(copied.definition).items():
                label = make_unique_name(copied.definition.groups[name].label or name, used_labels, " ")
                self.add_group(label, [new_ids[member] for member in members])
            self._add_missing_settings(data, copied)
        return list(new_ids.values())

    def _add_missing_settings(self, data: PlainData, copied: Version) -> None:
        variables, copied_variables = data.get("variables") or {}, copied.tree.data.get("variables") or {}
        if missing := {
            name: value for name, value in copied_variables.items() if resolve_key(variables, name) not in variables
        }:
            set_setting(data, "variables", variables | copy_plain_data(missing))
        images = parse_definition({"images": data.get("images") or []}).images
        if missing_images := [image for image in copied.definition.images if image not in images]:
            set_setting(data, "images", [*images, *missing_images])

    def duplicate(self, *names: str) -> list[str]:
        """Copy nodes and paste them into this workflow.

        Args:
            *names: The ids of the nodes.

        Returns:
            The ids of the copies.

        Raises:
            WorkflowError: A node does not exist.
        """
        return self.paste(self.copy_nodes(*names), in_group=find_common_group(self.version.tree.data, names))


def _iter_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _iter_strings(item)


def _list_used_fields(definition: Definition, name: str) -> set[str]:
    """Return the memory fields that a node reads or modifies. An expression with a syntax error reads none."""
    node = definition.nodes[name]
    fields = node.get_modified_fields()
    for source in node.iter_sources():
        with suppress(ExpressionError):
            for start, end in source.find_spans():
                read_fields = parse_expression(source.text[start:end]).fields
                fields.update(definition.variables if read_fields is None else read_fields)
    return fields
