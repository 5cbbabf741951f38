"""Edits of a workflow's nodes and their connections."""

from collections.abc import Sequence
from typing import Any

from lessonflow.errors import WorkflowError, format_suggestion
from lessonflow.languages import Phrase
from lessonflow.workflow.definition import parse_node
from lessonflow.workflow.display_names import get_node_display_name
from lessonflow.workflow.editing.data_edits import (
    ensure_section,
    find_common_group,
    get_node_data,
    get_output,
    rename_key,
    replace_group_nodes,
    resolve_key,
    retarget_connections,
    set_value,
)
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.editing.layout_edits import LayoutEdits
from lessonflow.workflow.nodes import NODE_CLASSES
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.yaml.plain_data import copy_plain_data, make_unique_name


class NodeEdits(LayoutEdits):
    def add_node(
        self,
        type: str,
        name: str | None = None,
        *,
        at: Sequence[float] | None = None,
        in_group: str | None = None,
        **keys: Any,
    ) -> str:
        """Add an unconnected node.

        Args:
            type: The node type, such as "llm".
            name: The node's id. By default an unused id based on `type`.
            at: The (x, y) position on the canvas. By default it is chosen automatically.
            in_group: The id of the group that it joins.
            **keys: The node's keys, as in `update_node`. By default the starter keys of its type.

        Returns:
            The id of the new node.

        Raises:
            WorkflowError: `type` is unknown, `name` is in use, or a key is invalid.
        """
        if type not in NODE_CLASSES:
            raise WorkflowError(f'"{type}" is not a node type.{format_suggestion(type, NODE_CLASSES)}')
        with self.edit() as data:
            nodes = ensure_section(data, "nodes")
            if name is not None and normalize_nfc(name) in map(normalize_nfc, nodes):
                raise WorkflowError(f'There is already a node "{name}".')
            name = normalize_nfc(name or make_unique_name(type, nodes))
            nodes[name] = {"type": type, **({} if keys else copy_plain_data(NODE_CLASSES[type].initial_keys))}
            self.update_node(name, **keys)
            if at is not None:
                self.move({name: at})
            if in_group:
                self.move_to_group([name], in_group)
        return name

    def update_node(self, name: str, /, **keys: Any) -> None:
        """Set keys of a node, such as `prompt`.

        Args:
            name: The node's id.
            **keys: The value of each key. None removes the key. Write `else_` for `else`.

        Raises:
            WorkflowError: The node does not exist, a key is unknown, or its value is invalid.
        """
        with self.edit() as data:
            node = get_node_data(data, name)
            for key, value in keys.items():
                set_value(node, (key.removesuffix("_"),), value)

    def rename_node(self, name: str, new: str) -> None:
        """Change a node's id, and update the connections that lead to it.

        Args:
            name: The current id.
            new: The new id.

        Raises:
            WorkflowError: The node does not exist, or `new` is empty or in use.
        """
        new = normalize_nfc(new.strip())
        with self.edit() as data:
            get_node_data(data, name)
            rename_key(data["nodes"], name, new)
            rename_key(data.get("layout") or {}, name, new)
            retarget_connections(data["nodes"], {name: new})
            replace_group_nodes(data, {name: new})

    def remove_nodes(self, *names: str) -> None:
        """Delete nodes, and the connections that lead to them.

        Args:
            *names: The ids of the nodes.

        Raises:
            WorkflowError: A node does not exist.
        """
        with self.edit() as data:
            if data.get("layout"):
                self.move({})
            for name in names:
                get_node_data(data, name)
                del data["nodes"][resolve_key(data["nodes"], name)]
                (data.get("layout") or {}).pop(name, None)
            retarget_connections(data["nodes"], dict.fromkeys(names))
            replace_group_nodes(data, dict.fromkeys(names))

    def connect(self, source: str, target: str | None, output: str | None = None) -> None:
        """Connect an output of one node to another node.

        Args:
            source: The id of the node that has the output.
            target: The id of the node that it leads to. None disconnects the output.
            output: The output's name, such as "next", "on_yes", "else" or "branch 1". By default the first output.

        Raises:
            WorkflowError: `source`, `target` or `output` does not exist.
        """
        with self.edit() as data:
            if target is not None:
                get_node_data(data, target)
            set_value(get_node_data(data, source), get_output(data, source, output).path, target)

    def insert_node(self, type: str, source: str, output: str | None = None, **keys: Any) -> str:
        """Add a node on a connection, between an output and its current target. It joins a group that has both.

        Args:
            type: The node type, such as "llm".
            source: The id of the node that will precede it.
            output: The output of `source`, as in `connect`. By default its first.
            **keys: The remaining arguments of `add_node`.

        Returns:
            The id of the new node.

        Raises:
            WorkflowError: `type`, `source`, `output` or a key is invalid.
        """
        with self.edit() as data:
            target = get_output(data, source, output).target
            group = keys.pop("in_group", None) or find_common_group(data, [source, target or source])
            name = self.add_node(type, in_group=group, **keys)
            self.connect(source, name, output)
            if target in data["nodes"] and parse_node(data["nodes"][name]).get_outputs():
                self.connect(name, target)
        return name

    def move_onto(self, name: str, source: str, output: str | None = None) -> None:
        """Insert an existing node into a connection. Its first unconnected output leads to the former target.

        Args:
            name: The id of the node to insert.
            source: The id of the node that will precede it.
            output: The output of `source`, as in `connect`. By default its first.

        Raises:
            WorkflowError: A node or `output` does not exist, or `name` is a start, a note or an end of this connection.
        """
        with self.edit() as data:
            node, target = parse_node(get_node_data(data, name)), get_output(data, source, output).target
            if not node.is_executable or node.is_start or name in (source, target):
                raise EditError(Phrase("edit.notOnArrow", step=get_node_display_name(self.version.definition, name)))
            self.connect(source, name, output)
            outputs = sorted(
                (candidate for candidate in node.get_outputs() if candidate.required),
                key=lambda candidate: candidate.target is not None,
            )
            if target in data["nodes"] and outputs:
                self.connect(name, target, outputs[0].name)
            if group := find_common_group(data, [source, target or source]):
                self.move_to_group([name], group)

    def move_branch(self, name: str, position: int, to: int) -> None:
        """Reorder a condition's branches or a choice's options.

        Args:
            name: The node's id.
            position: The zero-based index of the branch to move.
            to: Its new index.

        Raises:
            WorkflowError: The node does not exist, or has no branch at `position`.
        """
        with self.edit() as data:
            node = get_node_data(data, name)
            branches = node.get("branches") or node.get("options") or []
            if not 0 <= position < len(branches):
                raise WorkflowError(f'"{name}" has no branch at position {position}.')
            branches.insert(to, branches.pop(position))
