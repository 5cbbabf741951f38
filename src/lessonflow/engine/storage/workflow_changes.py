"""What changes in a run when it goes on with another version of its workflow."""

from collections.abc import Mapping
from typing import Any

from lessonflow.engine.events import Renamed
from lessonflow.engine.state.snapshot import MemorySnapshot, compute_item_key
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.editing.rename_detection import Renames, detect_renames
from lessonflow.workflow.version import Version


class WorkflowChanges:
    def __init__(self, old: Version, new: Version) -> None:
        self._scopes: dict[str, tuple[str, Definition, Definition, Renames]] = {}
        """By old prefix: the new prefix, both definitions, and their renames."""
        self.nodes: dict[str, str] = {}
        """The new qualified name of each node whose name has changed."""
        self._compare_scopes(old, new, "", "")

    def _compare_scopes(self, old: Version, new: Version, old_prefix: str, new_prefix: str) -> None:
        before, after = old.scopes[old_prefix], new.scopes[new_prefix]
        renames = Renames() if before.text == after.text else detect_renames(before.definition, after.definition)
        self._scopes[old_prefix] = new_prefix, before.definition, after.definition, renames
        for name in before.definition.nodes:
            old_name, new_name = old_prefix + name, new_prefix + renames.nodes.get(name, name)
            if old_name != new_name:
                self.nodes[old_name] = new_name
            if f"{old_name}/" in old.scopes and f"{new_name}/" in new.scopes:
                self._compare_scopes(old, new, f"{old_name}/", f"{new_name}/")

    @property
    def renamed(self) -> Renamed | None:
        """None if nothing has been renamed."""
        all_renames = [renames for *_, renames in self._scopes.values()]
        if not (self.nodes or any(all_renames)):
            return None
        fields = {old: new for (old, *nested_keys), new in all_renames[0].fields.items() if not nested_keys}
        documents = {old: new for renames in all_renames for old, new in renames.documents.items()}
        return Renamed(self.nodes, fields, documents)

    def update_memories(self, snapshot: MemorySnapshot) -> dict[str, dict[str, Any]]:
        """Return the new value of each memory in `snapshot.memories`, by the new name of its calling node."""
        delivered_keys = {key for loop in snapshot.loops.values() for key in loop.delivered_keys}
        memories = {}
        for caller, memory in snapshot.memories.items():
            if scope := self._scopes.get(caller and f"{caller}/"):
                new_prefix, old, new, renames = scope
                renamed_memory = renames.rename_memory(memory)
                updates = _select_variable_updates(
                    renames.rename_memory(old.variables), new.variables, renamed_memory, delivered_keys
                )
                memories[new_prefix.removesuffix("/")] = renamed_memory | updates
        return memories


def _collect_item_keys(items: Any) -> set[str]:
    return set(map(compute_item_key, items)) if isinstance(items, list) else set()


def _select_variable_updates(
    old: Mapping[str, Any], new: Mapping[str, Any], memory: Mapping[str, Any], delivered_keys: set[str]
) -> dict[str, Any]:
    """Return the `new` variables that `memory` lacks, and those that the author has edited and the run has not."""
    edited_names = {name for name, value in old.items() if memory.get(name) == value != new.get(name)}
    # A loop would treat a reworded item as new, so that it would be answered and scored twice.
    updatable_names = {
        name
        for name in edited_names
        if not delivered_keys & (_collect_item_keys(old[name]) - _collect_item_keys(new.get(name)))
    }
    return {name: value for name, value in new.items() if name in updatable_names or name not in memory}
