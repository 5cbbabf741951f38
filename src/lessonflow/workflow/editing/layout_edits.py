"""Edits that change only how a workflow is drawn: positions and groups."""

from collections.abc import Mapping, Sequence

from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase
from lessonflow.workflow.editing.buffer import WorkflowBuffer
from lessonflow.workflow.editing.data_edits import (
    delete_group,
    ensure_section,
    get_group_data,
    get_node_data,
    list_group_nodes,
    replace_group_nodes,
    set_setting,
)
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.yaml.plain_data import make_unique_name


class LayoutEdits(WorkflowBuffer):
    def move(self, positions: Mapping[str, Sequence[float]]) -> None:
        """Set the canvas positions of nodes. The other nodes keep theirs.

        Args:
            positions: The (x, y) of each node, by id.

        Raises:
            WorkflowError: A node does not exist.
        """
        with self.edit() as data:
            saved_positions = ensure_section(data, "layout")
            definition = self.version.definition
            # Save each position that is only computed, unless an earlier call in this edit has set it.
            unsaved_positions = {
                name: position
                for name, position in self.version.positions.items()
                if name in data["nodes"]
                and position != definition.layout.get(name)
                and saved_positions.get(name) == (self.version.tree.data.get("layout") or {}).get(name)
            }
            for name, (x, y) in {**unsaved_positions, **positions}.items():
                get_node_data(data, name)
                saved_positions[name] = [round(x), round(y)]

    def nudge(self, names: Sequence[str], right: float, down: float) -> None:
        """Move nodes relative to their current positions.

        Args:
            names: The ids of the nodes.
            right: The horizontal offset, in canvas pixels.
            down: The vertical offset, in canvas pixels.
        """
        current_positions = self.version.positions
        self.move({name: (x + right, y + down) for name, (x, y) in current_positions.items() if name in names})

    def tidy(self) -> None:
        """Discard the saved positions, so that the nodes are laid out automatically."""
        with self.edit() as data:
            data.pop("layout", None)

    def add_group(self, label: str, nodes: Sequence[str], name: str | None = None) -> str:
        """Put nodes in a new group: a frame on the canvas, which collapses to one card. It changes nothing in a run.

        Args:
            label: The group's name on the canvas.
            nodes: The ids of its nodes. They leave the groups that they were in.
            name: The group's id. By default an unused one.

        Returns:
            The id of the new group.

        Raises:
            WorkflowError: `label` or `nodes` is empty, a node does not exist, or `name` is in use.
        """
        if isinstance(nodes, str) or not nodes:
            raise WorkflowError(f"nodes must be a non-empty list of node ids, not {nodes!r}.")
        with self.edit() as data:
            set_setting(data, "groups", groups := data.get("groups") or {})
            if name is not None and normalize_nfc(name) in map(normalize_nfc, groups):
                raise WorkflowError(f'There is already a group "{name}".')
            name = normalize_nfc(name or make_unique_name("group", groups))
            groups[name] = {}
            self.rename_group(name, label)
            self.move_to_group(nodes, name)
        return name

    def rename_group(self, name: str, label: str) -> None:
        """Change a group's label.

        Args:
            name: The group's id.
            label: Its new name on the canvas.

        Raises:
            WorkflowError: The group does not exist, or `label` is empty.
        """
        if not label.strip():
            raise EditError(Phrase("edit.nameNeeded"))
        with self.edit() as data:
            get_group_data(data, name)["label"] = label.strip()

    def move_to_group(self, nodes: Sequence[str], group: str | None) -> None:
        """Move nodes into a group, or out of theirs. A group is deleted when its last node leaves.

        Args:
            nodes: The ids of the nodes.
            group: The id of the group, or None for no group.

        Raises:
            WorkflowError: A node or `group` does not exist.
        """
        with self.edit() as data:
            for name in nodes:
                get_node_data(data, name)
            members = list_group_nodes(get_group_data(data, group)) if group else []
            moved_nodes = [name for name in dict.fromkeys(map(normalize_nfc, nodes)) if name not in members]
            replace_group_nodes(data, dict.fromkeys(moved_nodes))
            if group:
                get_group_data(data, group)["nodes"] = [*members, *moved_nodes]

    def remove_group(self, name: str) -> None:
        """Dissolve a group. Its nodes remain.

        Args:
            name: The group's id.

        Raises:
            WorkflowError: The group does not exist.
        """
        with self.edit() as data:
            delete_group(data, name)
