"""All edit operations of the Python API and the canvas. Those of settings and field names are defined here."""

from collections.abc import Sequence
from typing import Any

from lessonflow.workflow.checks import Fix
from lessonflow.workflow.editing.clipboard_edits import ClipboardEdits
from lessonflow.workflow.editing.data_edits import (
    ensure_section,
    get_mapping,
    rename_in_without,
    rename_key,
    set_setting,
    set_value,
)
from lessonflow.workflow.editing.field_renamer import FieldRenamer, is_declaration_path
from lessonflow.workflow.editing.node_edits import NodeEdits
from lessonflow.workflow.schema import normalize_nfc

EDIT_METHODS = {
    "add_group",
    "add_node",
    "configure",
    "connect",
    "copy_nodes",
    "duplicate",
    "insert_node",
    "move",
    "move_branch",
    "move_onto",
    "move_to_group",
    "nudge",
    "paste",
    "redo",
    "remove_group",
    "remove_nodes",
    "rename_field",
    "rename_field_at",
    "rename_group",
    "rename_key",
    "rename_node",
    "rename_server",
    "revert",
    "set",
    "tidy",
    "undo",
    "update_node",
}
"""The methods that the browser may call."""


class EditableWorkflow(NodeEdits, ClipboardEdits):
    def apply(self, fix: Fix) -> None:
        """Apply a problem's fix, or one of the choices of a rejected edit, as one undo step.

        Args:
            fix: `problem.fix`, or an item of the error's `choices`.

        Raises:
            WorkflowError: One of the edits is invalid. The workflow is unchanged.
        """
        with self.edit():
            for method, arguments, keywords in fix.calls:
                getattr(self, method)(*arguments, **keywords)

    def configure(self, **settings: Any) -> None:
        """Set top-level keys of the workflow, such as `name` or `model`.

        Args:
            **settings: The value of each key. None removes the key.

        Raises:
            WorkflowError: A key is unknown, or its value is invalid.
        """
        with self.edit() as data:
            for key, value in settings.items():
                set_setting(data, key, value)

    def set(self, path: Sequence[str | int], value: Any) -> None:
        """Set one value at any depth.

        Args:
            path: The keys and list indexes that lead to it, such as `("nodes", "triage", "fields", "topic", "type")`.
            value: The new value. None removes the key or list item.

        Raises:
            WorkflowError: `path` or `value` is invalid.
        """
        with self.edit() as data:
            set_value(data, tuple(path), value)

    def rename_field(self, name: str, new: str, *, merge: bool = False) -> None:
        """Rename a memory field wherever it is written or read.

        Args:
            name: The current name. "learners.name" refers to a field of the records in the list `learners`.
            new: The new name.
            merge: Whether `new` may be a field that another node writes.

        Raises:
            WorkflowError: The field does not exist, or `new` is empty or in use.
        """
        with self.edit() as data:
            FieldRenamer(data, new, merge=merge).rename_by_name(normalize_nfc(name))

    def rename_field_at(
        self, path: Sequence[str], new: str, *, everywhere: bool | None = None, merge: bool = False
    ) -> None:
        """Rename the field or document that is declared at a path.

        Args:
            path: The path of the declaration, such as `("nodes", "triage", "fields", "topic")`.
            new: The new name.
            everywhere: Required if other nodes write the same name. True renames it in all of them. False renames it in
                this node, and in the nodes that can get the value only from this one.
            merge: Whether `new` may be a field that another node writes.

        Raises:
            WorkflowError: Nothing is declared at `path`, `new` is empty or in use, or `everywhere` is required.
        """
        with self.edit() as data:
            FieldRenamer(data, new, merge=merge).rename_at_path(path, everywhere)

    def rename_key(self, path: Sequence[str], new: str) -> None:
        """Rename a user-defined key, such as the name of a watch or the title of a recorded document.

        Args:
            path: The path of the key. A field or document is renamed as by `rename_field_at`.
            new: The new name.

        Raises:
            WorkflowError: `path` is invalid, `new` is empty or in use, or other nodes write the same field.
        """
        with self.edit() as data:
            if is_declaration_path(path):
                self.rename_field_at(path, new)
            else:
                rename_key(get_mapping(data, path[:-1]), path[-1], normalize_nfc(new.strip()), path)

    def rename_server(self, name: str, new: str) -> None:
        """Rename an MCP server, and update each node's `without`.

        Args:
            name: The current name.
            new: The new name.

        Raises:
            WorkflowError: `new` is empty or in use.
        """
        new = normalize_nfc(new.strip())
        with self.edit() as data:
            rename_key(data.get("mcp_servers") or {}, name, new, ("mcp_servers", name))
            for node in ensure_section(data, "nodes").values():
                rename_in_without(node, name, new)
