"""Evaluate a CEL expression."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

from celpy.evaluation import CELEvalError, CELSyntaxError

from lessonflow.errors import format_suggestion
from lessonflow.workflow.expressions.interpreter import Interpreter
from lessonflow.workflow.expressions.randomness import RANDOM, RandomSource
from lessonflow.workflow.expressions.syntax import Ast, ExpressionError, get_field_name, parse_expression
from lessonflow.workflow.expressions.values import check_size, from_cel, to_cel


def evaluate_cel(text: str, variables: Mapping[str, Any], salt: str = "") -> Any:
    """Return the value of `text` as plain Python data. `variables` must contain `state`."""
    expression = parse_expression(text)
    state, bindings = variables["state"], {name: value for name, value in variables.items() if name in expression.names}
    if expression.fields:
        bindings["state"] = {name: state[name] for name in expression.fields if name in state}
    generator: Random | None = None

    def get_generator() -> Random:
        nonlocal generator
        generator = generator or (variables.get(RANDOM) or RandomSource(0, 0)).create_generator(salt + text)
        return generator

    interpreter = Interpreter(expression.ast, {name: to_cel(value) for name, value in bindings.items()}, get_generator)
    try:
        value = from_cel(check_size(interpreter.evaluate()))
    except (CELEvalError, CELSyntaxError, TypeError, ValueError, ArithmeticError, LookupError) as error:
        raise ExpressionError(f"{_describe_error(error, expression.ast, variables)} (in: {text.strip()})") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise ExpressionError(f"The result is not a number (in: {text.strip()})")
    return value


def _describe_error(error: Exception, ast: Ast, variables: Mapping[str, Any]) -> str:
    message = str(error.args[0]) if error.args else ""
    is_type_mismatch = "overload" in message or isinstance(error, TypeError)
    if is_type_mismatch or message.startswith("no such"):
        guarded_fields = {
            get_field_name(call.children[1].children[0])
            for call in ast.find_data("ident_arg")
            if call.children[0] == "has" and len(call.children) > 1
        }
        for root_name in ("state", "documents"):
            defined_names = variables.get(root_name, {})
            for name in (get_field_name(subtree, root_name) for subtree in ast.iter_subtrees_topdown()):
                if name and name not in defined_names and name not in guarded_fields:
                    return f"{root_name}.{name} has no value yet.{format_suggestion(name, defined_names)}"
    if is_type_mismatch:
        return "The expression mixes values of different types."
    return f"The expression has no value: {message.split(' (in activation')[0][:200]}."
