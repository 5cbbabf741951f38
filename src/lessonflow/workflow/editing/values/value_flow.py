"""Find the texts in a workflow that are compared with or assigned to one another.

Types cannot tell, because an enum that meets other text is just text. This analysis unifies instead: values that meet
share one `Cell`, which lists where each of their texts is written.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.inference import MACROS
from lessonflow.workflow.expressions.signatures import LIST, SIGNATURES
from lessonflow.workflow.expressions.syntax import (
    Ast,
    Call,
    ExpressionError,
    get_arguments,
    get_identifier,
    get_string_literal,
    match_call,
    parse_expression,
)
from lessonflow.workflow.fields import BaseField
from lessonflow.workflow.nodes import ExpressionSource, KeyPath, Node
from lessonflow.workflow.schema import normalize_nfc

_ITEM, _KEY = 0, 1
"""The names of a cell's parts other than its fields: its items or values, and its keys."""


class Occurrence(NamedTuple):
    text: str
    role: Literal["allowed", "offered", "value", "key", "literal", "selector"]
    """An entry of `values`; a button; a value or a key in `variables`; a string or a `.name` in an expression."""
    path: KeyPath
    """The path from the root of the workflow."""
    span: tuple[int, int] = (0, 0)
    """For a literal or a selector, its offsets in the text at `path`."""


class Cell:
    """A set of values, in a union-find structure."""

    def __init__(self, *occurrences: Occurrence) -> None:
        self._parent: Cell | None = None
        self._occurrences = list(occurrences)
        self._parts: dict[str | int, Cell] = {}

    def _find_root(self) -> Cell:
        root = self
        while root._parent:
            root = root._parent
        self._parent = None if root is self else root
        return root

    @property
    def occurrences(self) -> list[Occurrence]:
        return self._find_root()._occurrences

    def get_part(self, name: str | int) -> Cell:
        return self._find_root()._parts.setdefault(name, Cell())

    def list_fields(self) -> list[Cell]:
        return [part for name, part in self._find_root()._parts.items() if isinstance(name, str)]

    def unify(self, other: Cell) -> Cell:
        root, other = self._find_root(), other._find_root()
        if root is not other:
            other._parent = root
            root._occurrences += other._occurrences
            for name, part in other._parts.items():
                # No cell is created here, so that unifying a cell with one of its own parts terminates.
                root._find_root()._parts.setdefault(name, part).unify(part)
        return root


class ValueFlow:
    def __init__(self, definition: Definition) -> None:
        self._state, self._message = Cell(), Cell()
        self._cells_by_path: dict[KeyPath, Cell] = {}
        self._lookups: list[Cell] = []
        """The containers that are indexed by a computed key, which can select any of their fields."""
        self._path: KeyPath = ()
        self._offset = 0
        self.source_texts: dict[KeyPath, str] = {}
        for name, value in definition.variables.items():
            self._state.get_part(name).unify(self._add_value(value, ("variables", name)))
        for source in definition.iter_sources():
            self._add_source((), source, {})
        for name, node in definition.nodes.items():
            self._add_node(("nodes", name), node)
        for container in self._lookups:
            for field in container.list_fields():
                container.get_part(_ITEM).unify(field)

    def find_occurrences(self, path: KeyPath, text: str) -> list[Occurrence]:
        """Return each occurrence of `text` that can meet the one that is declared at `path`."""
        cell = self._cells_by_path.get(path, Cell())
        return [occurrence for occurrence in dict.fromkeys(cell.occurrences) if occurrence.text == text]

    def _declare_text(self, cell: Cell, occurrence: Occurrence) -> None:
        self._cells_by_path[occurrence.path] = cell.unify(Cell(occurrence))

    def _add_value(self, value: Any, path: KeyPath) -> Cell:
        cell = Cell(Occurrence(value, "value", path)) if isinstance(value, str) else Cell()
        for index, item in enumerate(value) if isinstance(value, list) else ():
            cell.get_part(_ITEM).unify(self._add_value(item, (*path, index)))
        for key, item in value.items() if isinstance(value, dict) else ():
            cell.get_part(key).unify(self._add_value(item, (*path, key)))
            cell.get_part(_KEY).unify(Cell(Occurrence(key, "key", (*path, key))))
        return cell

    def _add_fields(self, record: Cell, fields: Mapping[str, BaseField], path: KeyPath) -> None:
        for name, spec in fields.items():
            cell, field_path = record.get_part(name), (*path, "fields", name)
            for index, value in enumerate(spec.values):
                self._declare_text(cell, Occurrence(value, "allowed", (*field_path, "values", index)))
            self._add_fields(cell.get_part(_ITEM), spec.get_nested_fields(), field_path)

    def _add_node(self, path: KeyPath, node: Node) -> None:
        scope, record = {"item": Cell(), "output": Cell()}, self._state
        written_types = node.get_written_types()
        if node.get_item_output_type():
            record = scope["output"]
            for name in written_types:
                self._state.get_part(name).get_part(_ITEM).get_part("output").unify(record)
        self._add_fields(record, node.get_declared_fields(), path)
        for source in node.iter_sources():
            cell, key = self._add_source(path, source, scope), source.path[0]
            if source.defined_field:
                self._state.get_part(source.defined_field).unify(cell)
            elif key == "compute_each":
                record.get_part(source.path[1]).unify(cell)
            elif key == "items":
                for item in (scope["item"], *map(self._state.get_part, node.get_iterated_fields())):
                    item.unify(cell.get_part(_ITEM))
            elif key == "suggestions" or (key == "options" and source.path[-1] == "label"):
                targets = map(self._state.get_part, written_types) if key == "options" else [self._message]
                for target in targets:
                    self._declare_text(target, Occurrence(source.text.strip(), "offered", (*path, *source.path)))

    def _add_source(self, path: KeyPath, source: ExpressionSource, scope: dict[str, Cell]) -> Cell:
        """Return the cell of the source's last expression."""
        source, cell = source._replace(text=normalize_nfc(source.text)), Cell()
        self._path = (*path, *source.path)
        self.source_texts[self._path] = source.text
        with suppress(ExpressionError):
            for self._offset, end in source.find_spans():
                with suppress(ExpressionError):
                    ast = parse_expression(source.text[self._offset : end]).ast
                    cell = self._visit(ast, scope | {"state": self._state, "message": self._message})
        return cell

    def _create_cell(self, text: str, role: Literal["literal", "selector"], start: int, end: int) -> Cell:
        return Cell(Occurrence(text, role, self._path, (self._offset + start, self._offset + end)))

    def _visit(self, tree: Ast, scope: dict[str, Cell]) -> Cell:
        if (text := get_string_literal(tree)) is not None:
            return self._create_cell(text, "literal", tree.meta.start_pos, tree.meta.end_pos)
        if (name := get_identifier(tree)) is not None:
            return scope.get(name) or Cell()
        if call := match_call(tree):
            return self._visit_call(call, scope)
        if tree.data in ("list_lit", "map_lit"):
            return self._visit_collection(tree, scope)
        operands = [self._visit(child, scope) for child in tree.children if not isinstance(child, str)] or [Cell()]
        operator = tree.children[0].data if tree.data in ("relation", "addition") else ""
        if tree.data in ("member_dot", "member_index"):
            return self._visit_access(tree, operands)
        if tree.data == "expr":
            return operands[1].unify(operands[2])
        if operator in ("relation_eq", "relation_ne"):
            operands[0].unify(operands[1])
        elif operator == "relation_in":
            operands[0].unify(operands[1].get_part(_ITEM)).unify(operands[1].get_part(_KEY))
        elif operator == "addition_add":
            result = Cell()
            for operand in operands:
                result.get_part(_ITEM).unify(operand.get_part(_ITEM))
            return result
        return operands[0] if len(tree.children) == 1 else Cell()

    def _visit_collection(self, tree: Ast, scope: dict[str, Cell]) -> Cell:
        cell, parts = Cell(), get_arguments(tree, 0)
        for index, part in enumerate(parts):
            name: str | int = _ITEM
            if tree.data == "map_lit":
                name = (get_string_literal(parts[index - 1]) or _ITEM) if index % 2 else _KEY
            cell.get_part(name).unify(self._visit(part, scope))
        return cell

    def _visit_access(self, tree: Ast, operands: list[Cell]) -> Cell:
        container, key = tree.children
        name = str(key) if tree.data == "member_dot" else get_string_literal(key)
        if name is None:
            self._lookups.append(operands[0])
            operands[0].get_part(_KEY).unify(operands[1])
            return operands[0].get_part(_ITEM)
        if get_identifier(container) != "state":
            selector = self._create_cell(name, "selector", container.meta.end_pos, tree.meta.end_pos)
            operands[0].get_part(_KEY).unify(selector)
        return operands[0].get_part(name)

    def _visit_call(self, call: Call, scope: dict[str, Cell]) -> Cell:
        name, arguments = call
        result = Cell()
        if name in MACROS and len(arguments) == 3 and (variable := get_identifier(arguments[1])):
            items = self._visit(arguments[0], scope)
            result.get_part(_ITEM).unify(self._visit(arguments[2], scope | {variable: items.get_part(_ITEM)}))
            return items if name == "filter" else result
        first, *others = [self._visit(argument, scope) for argument in arguments] or [result]
        if name in ("contains", "startsWith", "endsWith") and others:
            others[0].unify(first.get_part(_ITEM)).unify(first)
        if name == "flatten":
            return first.get_part(_ITEM)
        is_passed_through = name in ("string", "dyn", "trim") or (
            name in SIGNATURES and SIGNATURES[name].result is LIST
        )
        return first if is_passed_through else result
