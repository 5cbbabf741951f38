"""Infer the types of a workflow's memory fields."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from lessonflow.languages import Phrase
from lessonflow.workflow.checks.problem import Problem
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.inference import TypeInference
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.nodes import ExpressionSource, Node
from lessonflow.workflow.types import ANY, SCORE, TEXT, Type

DOCUMENTS_TYPE = Type("record")
_CHAT_VARIABLES = {"message": TEXT, "documents": DOCUMENTS_TYPE, "score": SCORE}
_MAX_PASSES = 6


class MemorySchema:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._type_conflicts: list[Problem] = []

    @cached_property
    def types(self) -> dict[str, Type]:
        nodes = self._definition.nodes
        declared_types = {name: Type.from_value(value) for name, value in self._definition.variables.items()}
        derived_fields: list[tuple[str, str, str, bool]] = []
        for name, node in nodes.items():
            for field, field_type in node.get_written_types().items():
                if field not in node.get_iterated_fields():
                    self._add_field_type(declared_types, name, field, field_type)
            derived_fields += [(name, field, text, True) for field, text in node.get_iterated_fields().items()]
            derived_fields += [(name, field, text, False) for field, text in node.get_computed_fields().items()]
        known_types = {field: ANY for _, field, _, _ in derived_fields} | declared_types
        variables, conflict_count = (
            {"state": Type("record", fields=known_types), **_CHAT_VARIABLES},
            len(self._type_conflicts),
        )
        # An expression may read a field that a later node derives, so iterate to a fixed point.
        for _ in range(_MAX_PASSES):
            types, previous_types = dict(declared_types), dict(known_types)
            del self._type_conflicts[conflict_count:]
            for name, field, text, is_item in derived_fields:
                field_type = _infer_type(text, variables)
                if (field_type := (field_type.item or ANY) if is_item else field_type) != ANY:
                    self._add_field_type(types, name, field, field_type)
                    known_types[field] = types[field]
            if known_types == previous_types:
                break
        for field in {
            field for node in nodes.values() for field in node.get_edited_fields().values()
        } & known_types.keys():
            known_types[field] = replace(known_types[field], length=None)  # A user may add and remove items.
        return known_types

    def _add_field_type(self, types: dict[str, Type], node: str, field: str, field_type: Type) -> None:
        if not field_type.is_compatible_with(existing_type := types.get(field, field_type)):
            message = Phrase(
                "problem.twoTypes", name=field, kind=field_type.display_name, other=existing_type.display_name
            )
            self._type_conflicts.append(
                Problem(node, message, path=self._definition.nodes[node].get_field_key_path(field))
            )
        types[field] = existing_type.merge_with(field_type)

    @cached_property
    def state(self) -> Type:
        return Type("record", fields=self.types)

    @property
    def type_conflicts(self) -> list[Problem]:
        """A problem for each field that is assigned values of two incompatible types."""
        _ = self.types
        return self._type_conflicts

    def infer_item_type(self, node: Node) -> Type | None:
        """Return the item type of the list that `node` iterates over, or None if it iterates over none."""
        items = node.get_items_expression()
        return None if items is None else _infer_type(items, {"state": self.state, **_CHAT_VARIABLES}).item or ANY

    def variables(self, node: Node | None, source: ExpressionSource) -> dict[str, Type]:
        """Return the type of each variable that is in scope in `source`."""
        item = node and self.infer_item_type(node)
        return {
            "state": self.state,
            **_CHAT_VARIABLES,
            **(node.get_item_variables(source, item) if node and item else {}),
        }


def _infer_type(text: str, variables: dict[str, Type]) -> Type:
    with suppress(ExpressionError):
        return TypeInference(parse_expression(text), variables).type
    return ANY
