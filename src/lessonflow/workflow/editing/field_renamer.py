"""Rename a memory field or a recorded document, in the nodes that write it and the expressions that read it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from lessonflow.errors import WorkflowError, format_suggestion
from lessonflow.languages import Phrase
from lessonflow.workflow.checks import Fix, MemorySchema
from lessonflow.workflow.checks.memory_schema import DOCUMENTS_TYPE
from lessonflow.workflow.definition import find_reachable, parse_definition
from lessonflow.workflow.display_names import get_key_title, get_node_display_name
from lessonflow.workflow.editing.data_edits import get_node_data, rename_in_without, rename_key, resolve_key, set_value
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.expressions.inference import TypeInference
from lessonflow.workflow.expressions.syntax import ExpressionError, format_field_access, parse_expression
from lessonflow.workflow.nodes import ExpressionSource, Node, Subworkflow
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.types import ANY, Type
from lessonflow.workflow.yaml.plain_data import PlainData

_Scope = Callable[[str | None, bool], bool]
"""Decides whether a read is renamed, from its node's id and whether it is evaluated after that node's result."""


def is_declaration_path(path: Sequence[str]) -> bool:
    """Return whether the key at `path` declares a name that expressions can read."""
    is_name = path[0] == "nodes" and len(path) >= 4 and len(path) % 2 == 0
    in_node = is_name and path[2] in ("fields", "compute", "compute_each", "record", "outputs")
    return in_node or (path[0] == "variables" and len(path) > 1)


class FieldRenamer:
    """Performs one rename, in place in `data`."""

    def __init__(self, data: PlainData, new_name: str, *, merge: bool) -> None:
        """If `merge` is true, `new_name` may be a field that another node writes."""
        self._data, self._new_name, self._merge = data, normalize_nfc(new_name.strip()), merge
        self._definition = parse_definition(data)
        self._memory = MemorySchema(self._definition)

    def rename_by_name(self, name: str) -> None:
        names = [name] if name in self._memory.types else name.split(".")
        self._require_unused_name(
            names, (), Fix.from_call(Phrase("edit.merge"), "rename_field", name, self._new_name, merge=True)
        )
        self._rename_field(names, list(self._definition.nodes), _match_every_read, include_variables=True)
        if names[1:] and self._new_name not in (
            _resolve_record_type(MemorySchema(parse_definition(self._data)).state, names[:-1]).fields or {}
        ):
            raise EditError(Phrase("edit.notDeclared", name=names[-1], owner=names[0]))

    def rename_at_path(self, path: Sequence[str], everywhere: bool | None) -> None:
        """Rename the declaration at `path`. If other nodes write it and `everywhere` is None, raise an EditError."""
        # Drop row indexes, because a column is renamed in every row.
        path = [normalize_nfc(part) for part in path if isinstance(part, str)]
        step, key = (None, path[0]) if path[0] == "variables" else (path[1], path[2])
        names = path[1:] if step is None else path[3::2]
        if step is not None:
            get_node_data(self._data, step)
            node = self._definition.nodes[step]
            if key == "save_as":
                names = [node.get_value(key) or ""]
            elif key in ("fields", "compute_each") and node.get_item_output_type():
                self._rename_item_field(path, step, names, everywhere)
                return
        if names[-1] == self._new_name:
            return
        is_document = key == "record"
        merge_choice = self._build_choice("edit.merge", path, everywhere=everywhere, merge=True)
        self._require_unused_name(names, path, merge_choice, is_document=is_document)
        other_writers = [other for other in self._find_writers(names[0], is_document) if other != step]
        if names[1:] and not self._definition.variables.get(names[0]):
            other_writers = [
                other for other in other_writers if other is not None
            ]  # An initially empty list declares no columns.
        scope: _Scope
        if step is None or everywhere or not other_writers:
            steps, scope, include_variables = list(self._definition.nodes), _match_every_read, True
        elif everywhere is None:
            raise self._build_scope_error(path, names[-1], other_writers)
        else:
            steps, scope, include_variables = [step], self._build_exclusive_scope(step, other_writers), False
        if is_document:
            self._rewrite_reads(DOCUMENTS_TYPE, names[0], scope)
            for name in steps:
                rename_key(get_node_data(self._data, name).get("record") or {}, names[0], self._new_name)
        else:
            self._rename_field(names, steps, scope, include_variables=include_variables)

    def _build_choice(self, label: str, path: Sequence[str], *, everywhere: bool | None, merge: bool = False) -> Fix:
        return Fix.from_call(
            Phrase(label), "rename_field_at", path, self._new_name, everywhere=everywhere, merge=merge or self._merge
        )

    def _build_scope_error(self, path: Sequence[str], name: str, other_writers: Sequence[str | None]) -> EditError:
        local_choice = self._build_choice("edit.here", path, everywhere=False)
        global_choice = self._build_choice("edit.everywhere", path, everywhere=True)
        return EditError(
            Phrase("edit.where", name=name, others=self._describe_writers(other_writers)),
            path,
            [local_choice, global_choice],
        )

    def _find_writers(self, name: str, is_document: bool) -> list[str | None]:
        """Return the ids of the nodes that write `name`. None represents the workflow's `variables`."""
        nodes = self._definition.nodes.items()
        if is_document:
            return [step for step, node in nodes if name in node.get_recorded_documents()]
        steps = [step for step, node in nodes if name in node.get_written_types() or name in node.get_computed_fields()]
        return [*steps, *[None] * (name in self._definition.variables)]

    def _describe_writers(self, steps: Sequence[str | None]) -> str:
        first_name = (
            get_key_title("variables") if steps[0] is None else get_node_display_name(self._definition, steps[0])
        )
        return Phrase("edit.steps" if steps[1:] else "edit.step", name=first_name, more=len(steps) - 1)

    def _require_unused_name(
        self, names: list[str], path: Sequence[str], merge_choice: Fix, *, is_document: bool = False
    ) -> None:
        if not self._new_name:
            raise EditError(Phrase("edit.nameNeeded"), path)
        if not is_document:
            _resolve_record_type(self._memory.state, names)
        if names[-1] == self._new_name:
            return
        writers = [] if names[1:] else self._find_writers(self._new_name, is_document)
        is_existing_column = names[1:] and self._new_name in (
            _resolve_record_type(self._memory.state, names[:-1]).fields or {}
        )
        if is_existing_column or set(writers) & set(self._find_writers(names[0], is_document)):
            raise EditError(Phrase("edit.taken", name=self._new_name), path)
        if writers and not self._merge:
            raise EditError(
                Phrase("edit.takenElsewhere", name=self._new_name, others=self._describe_writers(writers)),
                path,
                [merge_choice],
            )

    def _build_exclusive_scope(self, step: str, other_writers: Sequence[str | None]) -> _Scope:
        """Return a scope of the reads that only the write in `step` reaches (reaching definitions)."""
        successors, writers = self._definition.successors, {step, *other_writers}
        edges = {name: targets for name, targets in successors.items() if name not in writers}
        roots = [
            root for other in other_writers for root in (successors[other] if other else self._definition.start_nodes)
        ]
        exclusive_nodes = find_reachable(edges, successors[step]) - find_reachable(edges, roots)
        return lambda name, is_after_result: (
            name == step if is_after_result and name in writers else name in exclusive_nodes
        )

    def _rename_item_field(self, path: Sequence[str], step: str, names: list[str], everywhere: bool | None) -> None:
        """Rename a subagent's field, which is read through `output` in that node and through `save_as` after it."""
        *parents, old_name = names
        nodes, save_as = self._definition.nodes, self._definition.nodes[step].get_value("save_as")
        _resolve_record_type(nodes[step].get_item_output_type() or ANY, names)
        if old_name == self._new_name:
            return
        other_writers = (
            [name for name in self._find_writers(save_as, False) if name and name != step] if save_as else []
        )
        other_writers = [name for name in other_writers if _has_field(nodes[name].get_item_output_type(), names)]
        steps = [step, *other_writers] if everywhere else [step]
        if not self._new_name:
            raise EditError(Phrase("edit.nameNeeded"), path)
        if any(_has_field(nodes[name].get_item_output_type(), [*parents, self._new_name]) for name in steps):
            raise EditError(Phrase("edit.taken", name=self._new_name), path)
        if other_writers and everywhere is None:
            raise self._build_scope_error(path, old_name, other_writers)
        if save_as and _has_field(self._memory.state, [save_as, "output", *names]):
            scope = (
                self._build_exclusive_scope(step, other_writers)
                if other_writers and not everywhere
                else _match_every_read
            )
            self._rewrite_reads(
                _resolve_record_type(self._memory.state, [save_as, "output", *parents]), old_name, scope
            )
        for name in steps:
            self._rename_in_item_output(
                nodes[name].get_item_output_type() or ANY, get_node_data(self._data, name), parents, old_name
            )

    def _rename_in_item_output(self, output: Type, node_data: PlainData, parents: list[str], old_name: str) -> None:
        record_type, computed = _resolve_record_type(output, parents), node_data.get("compute_each") or {}
        for name, text in computed.items():
            source = ExpressionSource(("compute_each", name), str(text), "value")
            if (
                new_text := _rewrite_source(
                    source, {"state": ANY, "output": output}, record_type, old_name, self._new_name
                )
            ) != source.text:
                computed[name] = new_text
        rename_key(_get_field_specs(node_data, parents), old_name, self._new_name)
        if not parents:
            rename_key(computed, old_name, self._new_name)

    def _rename_field(self, names: list[str], steps: list[str], scope: _Scope, *, include_variables: bool) -> None:
        """Rename the last of `names`. The preceding names are those of the lists that contain it."""
        *parents, old_name = names
        record_type = _resolve_record_type(self._memory.state, parents)
        self._rewrite_reads(record_type, old_name, scope)
        if include_variables:
            _rename_in_values(self._data.get("variables"), parents, old_name, self._new_name)
            if not parents and old_name in (persisted := self._definition.persist):
                self._data["persist"] = [self._new_name if name == old_name else name for name in persisted]
        for name in steps:
            self._rename_declarations(self._definition.nodes[name], get_node_data(self._data, name), parents, old_name)
        for name, node in self._definition.nodes.items():
            node_data = get_node_data(self._data, name)
            if (
                self._memory.infer_item_type(node) is record_type
                and normalize_nfc(node_data.get("label_field") or "") == old_name
            ):
                node_data["label_field"] = self._new_name
            for path, field in () if parents else node.get_edited_fields().items():
                if field == old_name and scope(name, False):
                    set_value(node_data, path, self._new_name)
            if not parents and old_name in self._definition.file_fields:
                rename_in_without(node_data, old_name, self._new_name, keep_old_name=not include_variables)

    def _rename_declarations(self, node: Node, node_data: PlainData, parents: list[str], old_name: str) -> None:
        if not node.get_item_output_type():
            rename_key(_get_field_specs(node_data, parents), old_name, self._new_name)
        if not parents:
            rename_key(node_data.get("compute") or {}, old_name, self._new_name)
            if isinstance(node, Subworkflow):
                rename_key(node_data.get("outputs") or {}, old_name, self._new_name)
            if normalize_nfc(node_data.get("save_as") or "") == old_name:
                node_data["save_as"] = self._new_name

    def _rewrite_reads(self, record_type: Type, old_name: str, scope: _Scope) -> None:
        nodes = self._definition.nodes.items()
        node_sources = [(name, node, source) for name, node in nodes for source in node.iter_sources()]
        for name, node, source in [
            *node_sources,
            *((None, None, source) for source in self._definition.iter_sources()),
        ]:
            if scope(name, source.is_after_result):
                # `output` is local to the node, so it must not match `record_type`.
                variables = self._memory.variables(node, source) | {"output": ANY}
                text = _rewrite_source(source, variables, record_type, old_name, self._new_name)
                if text != normalize_nfc(source.text):
                    set_value(get_node_data(self._data, name) if name else self._data, source.path, text)


def _match_every_read(name: str | None, is_after_result: bool) -> bool:
    return True


def _resolve_record_type(record_type: Type, names: Sequence[str]) -> Type:
    """Return the type at the path `names`, descending into the item type of each list."""
    for name in names:
        fields = record_type.fields or {}
        if name not in fields:
            raise WorkflowError(f'There is no field "{name}".{format_suggestion(name, fields)}')
        record_type = fields[name].item or fields[name]
    return record_type


def _has_field(record_type: Type | None, names: Sequence[str]) -> bool:
    with suppress(WorkflowError):
        return bool(_resolve_record_type(record_type or ANY, names))
    return False


def _get_field_specs(spec: PlainData, parents: Sequence[str]) -> PlainData:
    """Return a node's `fields`, or those of the nested list at the path `parents`."""
    for part in parents:
        specs = spec.get("fields") or {}
        nested_spec = specs.get(resolve_key(specs, part))
        spec = nested_spec if isinstance(nested_spec, dict) else {}
    return spec.get("fields") or {}


def _rename_in_values(value: Any, parents: Sequence[str], old_name: str, new_name: str) -> None:
    if isinstance(value, list):
        for item in value:
            _rename_in_values(item, parents, old_name, new_name)
    elif isinstance(value, dict) and parents:
        _rename_in_values(value.get(resolve_key(value, parents[0])), parents[1:], old_name, new_name)
    elif isinstance(value, dict):
        rename_key(value, old_name, new_name)


def _rewrite_source(
    source: ExpressionSource, variables: dict[str, Type], record_type: Type, old_name: str, new_name: str
) -> str:
    source = source._replace(text=normalize_nfc(source.text))
    literal = json.dumps(new_name, ensure_ascii=False)
    selector = format_field_access("", new_name)
    replacements = []
    with suppress(ExpressionError):
        for start, end in source.find_spans():
            with suppress(ExpressionError):
                for access in TypeInference(parse_expression(source.text[start:end]), variables).field_accesses:
                    if access.record_type is record_type and access.name == old_name:
                        replacements.append(
                            (start + access.start, start + access.end, literal if access.quoted else selector)
                        )
    text = source.text
    for start, end, replacement in sorted(set(replacements), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text
