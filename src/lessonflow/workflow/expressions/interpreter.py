"""cel-python's interpreter with an operation limit. Its compiled runner is not thread-safe.

Identifiers, field access and operators are overridden, because cel-python's versions spend most of their time copying
scopes and building type annotations. The method names are those of its grammar rules.
"""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from celpy.celtypes import BoolType, MapType
from celpy.evaluation import Activation, CELEvalError, Evaluator, base_functions

from lessonflow.workflow.expressions.functions import FUNCTIONS, bind_random_function
from lessonflow.workflow.expressions.syntax import RANDOM_FUNCTION_NAMES, Ast, Call, ExpressionError, match_call
from lessonflow.workflow.expressions.values import check_size

MAX_OPERATIONS = 200_000
_FUNCTIONS: dict[str, Any] = {**base_functions, **FUNCTIONS}
_ACTIVATION = Activation(functions=FUNCTIONS)
_OPERATOR_FUNCTIONS = {"lt": "_<_", "le": "_<=_", "gt": "_>_", "ge": "_>=_", "eq": "_==_", "ne": "_!=_", "in": "_in_"}
_OPERATOR_FUNCTIONS |= {"add": "_+_", "sub": "_-_", "mul": "_*_", "div": "_/_", "mod": "_%_"}


class Interpreter(Evaluator):
    def __init__(
        self, ast: Ast, scope: Mapping[str, Any], get_generator: Callable[[], Random], root: Interpreter | None = None
    ) -> None:
        super().__init__(ast, _ACTIVATION)
        self._get_generator = get_generator
        self._outer_scope = self._scope = scope
        self._root: Interpreter = root or self
        self._operation_count = 0

    def sub_evaluator(self, ast: Ast) -> Evaluator:
        return Interpreter(ast, self._scope, self._get_generator, self._root)

    def set_activation(self, values: Any) -> Evaluator:
        self._scope = {**self._outer_scope, **values}
        return self

    def visit(self, tree: Ast) -> Any:
        return getattr(self, tree.data)(tree)

    def ident_value(self, name: str, root_scope: bool = False) -> Any:
        return self._scope[name] if name in self._scope else _FUNCTIONS[name]

    def primary(self, tree: Ast) -> Any:
        self._root._operation_count += 1
        if self._root._operation_count > MAX_OPERATIONS:
            raise ExpressionError(f"The expression takes more than {MAX_OPERATIONS:,} operations.")
        (inner,) = tree.children
        if hasattr(inner, "value"):
            return inner.value
        if str(inner.data) == "ident" and inner.children[0].value in self._scope:
            return self._scope[inner.children[0].value]
        if (call := match_call(inner)) and call.name in RANDOM_FUNCTION_NAMES:
            return self._call_function(call)
        return super().primary(tree)

    def _call_function(self, call: Call) -> Any:
        """Call a function that cel-python cannot resolve: one that is random, or has a namespace."""
        if call.name in RANDOM_FUNCTION_NAMES:
            function = bind_random_function(call.name, self._get_generator())
        elif call.name in FUNCTIONS:
            function = FUNCTIONS[call.name]
        else:
            return CELEvalError(f"there is no function {call.name}")
        try:
            return function(*map(self.visit, call.arguments))
        except TypeError:
            return CELEvalError("no such overload")

    def literal(self, tree: Ast) -> Any:
        tree.value = super().literal(tree)
        return tree.value

    def member_dot(self, tree: Ast) -> Any:
        record, name = self.visit(tree.children[0]), tree.children[1].value
        if isinstance(record, MapType):
            return record[name] if name in record else CELEvalError(f'no such field: "{name}"')
        return (
            record if isinstance(record, CELEvalError) else CELEvalError(f'only a record has a field, such as "{name}"')
        )

    def member_dot_arg(self, tree: Ast) -> Any:
        if (call := match_call(tree)) and ("." in call.name or call.name in RANDOM_FUNCTION_NAMES):
            return self._call_function(call)
        return check_size(super().member_dot_arg(tree))

    def relation(self, tree: Ast) -> Any:
        operator_node, right = tree.children
        return _apply_operator(
            _OPERATOR_FUNCTIONS[operator_node.data.partition("_")[2]],
            self.visit(operator_node.children[0]),
            self.visit(right),
        )

    addition = multiplication = relation

    def conditionaland(self, tree: Ast) -> Any:
        left, is_or = self.visit(tree.children[0]), tree.data == "conditionalor"
        if isinstance(left, BoolType) and bool(left) == is_or:
            return left
        return _apply_operator("_||_" if is_or else "_&&_", left, self.visit(tree.children[1]))

    conditionalor = conditionaland


def _apply_operator(operator: str, left: Any, right: Any) -> Any:
    try:
        return _FUNCTIONS[operator](left, right)
    except TypeError:
        return CELEvalError("no such overload")
    except ZeroDivisionError:
        return CELEvalError("it cannot divide by zero")
    except ValueError, OverflowError:
        return CELEvalError("a number in it overflows")
