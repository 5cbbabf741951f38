"""Detect renames between two versions of a workflow, so that a run started on the old one can continue.

Renames are derived from the two definitions alone, so they are also detected after an undo, a restart or an edit in a
text editor. An entry counts as renamed if it keeps its index and its content is similar.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from lessonflow.workflow.checks import MemorySchema
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.fields import BaseField
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.types import Type


@dataclass(frozen=True)
class Renames:
    nodes: dict[str, str] = field(default_factory=dict)
    fields: dict[tuple[str, ...], str] = field(default_factory=dict)
    """The new name of each field, by its old path. A path omits list indexes."""
    documents: dict[str, str] = field(default_factory=dict)
    retained_fields: frozenset[str] = frozenset()
    """The old names of renamed memory fields that other nodes still write."""

    def __bool__(self) -> bool:
        return bool(self.nodes or self.fields or self.documents)

    def rename_memory(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return a run's memory under the new names. An existing value under a new name is not overwritten."""
        unchanged = {
            name: value for name, value in values.items() if name in self.retained_fields or (name,) not in self.fields
        }
        renamed = {
            new_name: (name, values[name])
            for name in values
            if (new_name := self.fields.get((name,))) and new_name not in unchanged
        }
        entries = {name: (name, value) for name, value in unchanged.items()} | renamed
        return {name: self._rename_nested_fields(value, (old_name,)) for name, (old_name, value) in entries.items()}

    def _rename_nested_fields(self, value: Any, path: tuple[str, ...]) -> Any:
        if not any(other[: len(path)] == path != other for other in self.fields):
            return value
        if isinstance(value, dict):
            return {
                self.fields.get((*path, k), k): self._rename_nested_fields(item, (*path, k))
                for k, item in value.items()
            }
        return [self._rename_nested_fields(item, path) for item in value] if isinstance(value, list) else value


def detect_renames(old: Definition, new: Definition) -> Renames:
    def is_same_node(old_name: str, new_name: str) -> bool:
        old_node, new_node = old.nodes[old_name], new.nodes[new_name]
        has_same_label = old_node.label and old_node.label == new_node.label
        has_same_text = _list_source_texts(old_node) == _list_source_texts(new_node)
        common_edges = _find_incoming_edges(old, old_name) & _find_incoming_edges(new, new_name)
        return old_node.type == new_node.type and bool(has_same_label or has_same_text or common_edges)

    nodes = dict(_iter_replacements(old.nodes, new.nodes, is_same_node))
    variable_renames = _iter_replacements(
        old.variables, new.variables, lambda a, b: _strip_keys(old.variables[a]) == _strip_keys(new.variables[b])
    )
    fields: dict[tuple[str, ...], str] = {(old_name,): new_name for old_name, new_name in variable_renames}
    documents: dict[str, str] = {}
    for name, node in old.nodes.items():
        if (new_node := new.nodes.get(nodes.get(name, name))) and new_node.type == node.type and new_node != node:
            fields |= _detect_field_renames(node, new_node)
            documents |= _iter_replacements(
                node.get_recorded_documents(), new_node.get_recorded_documents(), lambda *_: True
            )
    new_types = MemorySchema(new).types
    for name, old_type in MemorySchema(old).types.items():
        if new_type := new_types.get(fields.get((name,), name)):
            fields |= _detect_nested_renames(old_type, new_type, (name,))
    return Renames(
        nodes, fields, documents, frozenset(path[0] for path in fields if path[0] in new_types and not path[1:])
    )


def _strip_keys(value: Any) -> Any:
    """Return `value` with each dict replaced by the list of its values."""
    parts = value.values() if isinstance(value, dict) else value
    return list(map(_strip_keys, parts)) if isinstance(value, dict | list) else value


def _list_source_texts(node: Node) -> list[str]:
    return [source.text for source in node.iter_sources()]


def _find_incoming_edges(definition: Definition, target: str) -> set[tuple[str, str]]:
    outputs = (
        (name, output)
        for name in definition.predecessors.get(target, ())
        for output in definition.nodes[name].get_outputs()
    )
    return {(name, output.name) for name, output in outputs if output.target == target}


def _iter_replacements(
    old: Iterable[str], new: Iterable[str], is_similar: Callable[[str, str], bool]
) -> Iterator[tuple[str, str]]:
    """Yield each removed name with the added name that replaces it at the same index."""
    old_names, new_names = list(old), list(new)
    for tag, i, i_end, j, j_end in SequenceMatcher(None, old_names, new_names, autojunk=False).get_opcodes():
        for old_name, new_name in zip(old_names[i:i_end], new_names[j:j_end], strict=False) if tag == "replace" else ():
            if old_name not in new_names and new_name not in old_names and is_similar(old_name, new_name):
                yield old_name, new_name


def _detect_field_renames(node: Node, new_node: Node) -> dict[tuple[str, ...], str]:
    def is_similar(old_name: str, new_name: str) -> bool:
        old_spec, new_spec = node.get_declared_fields().get(old_name), new_node.get_declared_fields().get(new_name)
        return _get_signature(old_spec) == _get_signature(new_spec)

    pairs = [
        *_iter_replacements(node.get_written_types(), new_node.get_written_types(), is_similar),
        *_iter_replacements(node.get_computed_fields(), new_node.get_computed_fields(), is_similar),
    ]
    return {(old_name,): new_name for old_name, new_name in pairs}


def _get_signature(spec: BaseField | None) -> tuple[str, str] | None:
    return (spec.type, spec.description) if spec else None


def _detect_nested_renames(old: Type, new: Type, path: tuple[str, ...]) -> dict[tuple[str, ...], str]:
    old_fields, new_fields = (old.item or old).fields or {}, (new.item or new).fields or {}
    pairs = dict(_iter_replacements(old_fields, new_fields, lambda a, b: old_fields[a].kind == new_fields[b].kind))
    field_renames = {(*path, name): new_name for name, new_name in pairs.items()}
    for name, old_type in old_fields.items():
        if new_type := new_fields.get(pairs.get(name, name)):
            field_renames |= _detect_nested_renames(old_type, new_type, (*path, name))
    return field_renames
