"""Find the partial operations on what a learner types, such as `double(message)`, that no condition guards."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Literal

from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.expressions.inference import MACROS, TypeInference
from lessonflow.workflow.expressions.syntax import (
    Ast,
    ExpressionError,
    ParsedExpression,
    get_field_name,
    get_identifier,
    get_string_literal,
    match_call,
    parse_expression,
)

_Inputs = frozenset[str]
"""The typed inputs from which a value is derived: "message", or a form's field as "state.name"."""
_Guard = Literal["pattern", "range"]
"""What makes an operation safe: a test of the text's syntax, or any test of its size or value."""
_NO_INPUTS: _Inputs = frozenset()
_PARSING_FUNCTIONS = {"double", "int", "uint", "bool", "timestamp", "duration", "points", "format"}
_RANGE_FUNCTIONS = {
    *("charAt", "substring", "average", "lowest", "highest", "math.sqrt", "random_int", "percent"),
    *("math.bitShiftLeft", "math.bitShiftRight"),
}
"""The functions that fail on an index, an empty list or a number outside their domain."""
_RANGE_TESTS = {"contains", "startsWith", "endsWith", "exists", "all"}


class TypedInputAnalysis:
    """A taint analysis. It is lenient about guards: a test in any node that can precede the operation counts."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    @cached_property
    def _inputs_by_field(self) -> dict[str, _Inputs]:
        nodes = self._definition.nodes.values()
        inputs_by_field = {
            name: frozenset([f"state.{name}"])
            for node in nodes
            if node.is_waiting_node() and not node.prompt_key
            for name, spec in node.get_declared_fields().items()
            if spec.type == "string" or (spec.type == "number" and spec.minimum is None)
        }
        assignments = [
            (field, expression)
            for node in nodes
            for field, text in (node.get_iterated_fields() | node.get_computed_fields()).items()
            if (expression := _try_parse(text))
        ]
        previous_inputs = None
        while inputs_by_field != previous_inputs:
            previous_inputs = dict(inputs_by_field)
            for field, expression in assignments:
                if _may_read_input(expression, inputs_by_field) and (
                    inputs := _Tracer(inputs_by_field).trace_inputs(expression.ast)
                ):
                    inputs_by_field[field] = inputs | inputs_by_field.get(field, _NO_INPUTS)
        return inputs_by_field

    def find_unguarded_operation(self, node: str, inference: TypeInference) -> Ast | None:
        """Return the innermost operation of the expression that some typed input makes fail at `node`."""
        if not _may_read_input(inference.expression, self._inputs_by_field):
            return None
        tracer = _Tracer(self._inputs_by_field, inference)
        tracer.trace_inputs(inference.expression.ast)
        if tracer.operations:
            guards = {*tracer.guards, *self._iter_upstream_guards(node)}
            for tree, guard, inputs in tracer.operations:
                if not all({(guard, name), ("pattern", name)} & guards for name in inputs):
                    return tree
        return None

    def _iter_upstream_guards(self, node: str) -> Iterator[tuple[_Guard, str]]:
        for name in find_reachable(self._definition.predecessors, [node]):
            for output in self._definition.nodes[name].get_outputs():
                if expression := output.condition and _try_parse(output.condition):
                    tracer = _Tracer(self._inputs_by_field)
                    tracer.trace_inputs(expression.ast)
                    yield from tracer.guards


class _Tracer:
    """Traces the typed inputs through one expression, and collects its partial operations and its guards."""

    def __init__(self, inputs_by_field: dict[str, _Inputs], inference: TypeInference | None = None) -> None:
        self._inputs_by_field, self._inference = inputs_by_field, inference
        self._scope: dict[str, _Inputs] = {"message": frozenset(["message"])}
        self.operations: list[tuple[Ast, _Guard, _Inputs]] = []
        self.guards: set[tuple[_Guard, str]] = set()

    def trace_inputs(self, tree: Ast) -> _Inputs:
        if (name := get_identifier(tree)) is not None:
            return self._scope.get(name, _NO_INPUTS)
        if (name := get_field_name(tree)) is not None:
            return self._inputs_by_field.get(name, _NO_INPUTS)
        operation_count = len(self.operations)
        if call := match_call(tree):
            inputs = self._trace_call(tree, call.name, call.arguments)
            is_test = call.name in _RANGE_TESTS
        else:
            inputs, is_test = self._trace_operator(tree), tree.data == "relation"
        # A test that can itself fail guards nothing.
        if is_test and len(self.operations) == operation_count:
            self.guards.update(("range", name) for name in inputs)
        return _NO_INPUTS if is_test else inputs

    def _trace_operator(self, tree: Ast) -> _Inputs:
        inputs = [self.trace_inputs(child) for child in tree.children if not isinstance(child, str)]
        if tree.data == "expr":
            inputs = inputs[1:]
        elif tree.data == "multiplication" and tree.children[0].data != "multiplication_mul":
            self._add_operation(tree, "range", inputs[1])
        elif tree.data == "member_index" and get_string_literal(tree.children[1]) is None:
            self._add_operation(tree, "range", inputs[0] | inputs[1])
            inputs = inputs[:1]
        return _NO_INPUTS.union(*inputs)

    def _trace_call(self, tree: Ast, name: str, arguments: list[Ast]) -> _Inputs:
        if name in MACROS and len(arguments) == 3 and (variable := get_identifier(arguments[1])):
            outer_scope, item_inputs = self._scope, self.trace_inputs(arguments[0])
            self._scope = outer_scope | {variable: item_inputs}
            body_inputs, self._scope = self.trace_inputs(arguments[2]), outer_scope
            return item_inputs | body_inputs
        inputs = [self.trace_inputs(argument) for argument in arguments] or [_NO_INPUTS]
        if name == "matches":
            self.guards.update(("pattern", input_name) for input_name in inputs[0])
            self._add_operation(tree, "pattern", inputs[-1])
            return _NO_INPUTS
        if name in _PARSING_FUNCTIONS and arguments and not self._is_number(arguments[0]):
            self._add_operation(tree, "pattern", inputs[0])
        elif name in _RANGE_FUNCTIONS:
            self._add_operation(tree, "range", inputs[-1] if name == "percent" else _NO_INPUTS.union(*inputs))
        return _NO_INPUTS.union(*inputs)

    def _is_number(self, tree: Ast) -> bool:
        return bool(self._inference and self._inference.get_type(tree).kind == "number")

    def _add_operation(self, tree: Ast, guard: _Guard, inputs: _Inputs) -> None:
        if inputs:
            self.operations.append((tree, guard, inputs))


def _try_parse(text: str) -> ParsedExpression | None:
    with suppress(ExpressionError):
        return parse_expression(text)
    return None


def _may_read_input(expression: ParsedExpression, inputs_by_field: dict[str, _Inputs]) -> bool:
    return "message" in expression.names or not inputs_by_field.keys().isdisjoint(expression.fields or ())
