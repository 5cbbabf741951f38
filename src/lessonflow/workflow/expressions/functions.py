"""The operators and functions that lessonflow overrides in cel-python, or adds to it.

A model may return either 7 or 7.0, so ints and doubles are treated as one number type.
"""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from random import Random
from typing import Any

from celpy import celtypes as cel
from celpy.evaluation import CELEvalError, base_functions

from lessonflow.workflow.expressions import arithmetic, formatting, list_parsing
from lessonflow.workflow.expressions.math_extension import MATH_FUNCTIONS
from lessonflow.workflow.expressions.signatures import ANSWER_FUNCTIONS, INTEGER, get_signature
from lessonflow.workflow.expressions.string_extension import STRING_FUNCTIONS, format_string
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.values import check_size, from_cel, to_cel

_PYTHON_TYPES = {"string": (str,), "number": (int, float), "list": (list,)}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, cel.BoolType | bool)


def _to_python_number(number: Any) -> Any:
    return int(number) if isinstance(number, int) else float(number)


def _are_equal(left: Any, right: Any) -> bool:
    if _is_number(left) or _is_number(right):
        return _is_number(left) and _is_number(right) and _to_python_number(left) == _to_python_number(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_are_equal, left, right, strict=True))
    if isinstance(left, dict) and isinstance(right, dict):
        left, right = (
            {_to_python_number(k) if _is_number(k) else k: v for k, v in operand.items()} for operand in (left, right)
        )
        return len(left) == len(right) and all(
            key in right and _are_equal(item, right[key]) for key, item in left.items()
        )
    try:
        return bool(left == right)
    except TypeError:
        return False


def _propagate_errors(function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapper(*arguments: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, CELEvalError):
                return argument
        return function(*arguments)

    return wrapper


def _build_comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def wrapper(left: Any, right: Any) -> Any:
        if _is_number(left) != _is_number(right):
            raise TypeError
        return cel.BoolType(
            compare(_to_python_number(left), _to_python_number(right)) if _is_number(left) else compare(left, right)
        )

    return wrapper


def _build_arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def wrapper(left: Any, right: Any) -> Any:
        if _is_number(left) and _is_number(right):
            if type(left) is type(right) and operation is not operator.truediv and isinstance(left, int):
                return operation(left, right)
            if not (math.isfinite(left) and math.isfinite(right)):
                return to_cel(operation(_to_python_number(left), _to_python_number(right)))
            exact_operation = arithmetic.compute_remainder if operation is operator.mod else operation
            return to_cel(
                arithmetic.from_fraction(
                    exact_operation(*(arithmetic.to_fraction(_to_python_number(operand)) for operand in (left, right)))
                )
            )
        if operation not in (operator.add, operator.sub) or _is_number(left) or _is_number(right):
            raise TypeError
        result = operation(left, right)
        return check_size(type(left)(result) if isinstance(left, str | bytes) else to_cel(result))

    return wrapper


def _contains_item(item: Any, container: Any) -> Any:
    if not isinstance(container, list | dict):
        raise TypeError
    return cel.BoolType(any(_are_equal(item, candidate) for candidate in container))


def _get_item(container: Any, key: Any) -> Any:
    if isinstance(container, list):
        if not _is_number(key) or _to_python_number(key) != int(key):
            raise TypeError
        if not 0 <= int(key) < len(container):
            return CELEvalError(f"the list has {len(container)} items, so there is none at position {int(key)}")
        return container[int(key)]
    if not isinstance(container, dict):
        raise TypeError
    return container[key]


def _require_numbers(items: Any, result_name: str = "") -> list[float]:
    """Return `items` if it is a list of numbers. If `result_name` is set, an empty list is an error that names it."""
    if not isinstance(items, list) or not all(map(_is_number, items)):
        raise TypeError
    if result_name and not items:
        raise ExpressionError(f"An empty list has no {result_name}.")
    return items


def _wrap_python_function(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` on CEL values. It checks the arguments against the signature of `name`."""

    def wrapper(*arguments: Any) -> Any:
        values = [from_cel(argument) for argument in arguments]
        signature = get_signature(name, len(values), bool(values) and isinstance(values[0], list))
        for value, parameter in zip(values, signature.parameters, strict=False):
            if type(value) not in _PYTHON_TYPES[parameter.kind]:
                raise TypeError
            if parameter is INTEGER and not isinstance(value, int):
                raise ExpressionError(f"{name} needs a whole number, not {value}.")
        return check_size(to_cel(function(*values)))

    return wrapper


def _build_conversion(name: str, type_name: str) -> Callable[[Any], Any]:
    """Return cel-python's conversion `name`, which reports text that it cannot parse as an overflow."""

    def wrapper(value: Any) -> Any:
        try:
            return base_functions[name](value)
        except ValueError:
            if not isinstance(value, str):
                raise
            return CELEvalError(f"{name}() was given text that is not {type_name}")

    return wrapper


def _draw_integer(generator: Random, low: int, high: int) -> int:
    if low > high:
        raise ExpressionError(f"random_int needs low <= high, not {low} and {high}.")
    return generator.randint(low, high)


def _draw_sample(generator: Random, items: list[Any], count: int) -> list[Any]:
    return generator.sample(items, min(max(count, 0), len(items)))


def bind_random_function(name: str, generator: Random) -> Callable[..., Any]:
    """Return the random function `name`, which draws from `generator`."""
    return _propagate_errors(_wrap_python_function(name, partial(_RANDOM_FUNCTIONS[name], generator)))


def _compute_percent(part: float, total: float) -> float:
    return (
        arithmetic.from_fraction(100 * arithmetic.to_fraction(part) / arithmetic.to_fraction(total))
        if part or total
        else 0
    )


def _convert_to_string(value: Any) -> Any:
    if isinstance(value, cel.BoolType):
        return cel.StringType("true" if value else "false")
    return to_cel(str(from_cel(value))) if _is_number(value) else base_functions["string"](value)


_OVERRIDES: dict[str, Callable[..., Any]] = {
    "_==_": lambda left, right: cel.BoolType(_are_equal(left, right)),
    "_!=_": lambda left, right: cel.BoolType(not _are_equal(left, right)),
    "_<_": _build_comparison(operator.lt),
    "_<=_": _build_comparison(operator.le),
    "_>_": _build_comparison(operator.gt),
    "_>=_": _build_comparison(operator.ge),
    "_+_": _build_arithmetic(operator.add),
    "_-_": _build_arithmetic(operator.sub),
    "_*_": _build_arithmetic(operator.mul),
    "_/_": _build_arithmetic(operator.truediv),
    "_%_": _build_arithmetic(operator.mod),
    "_in_": _contains_item,
    "_[_]": _get_item,
    "string": _convert_to_string,
    "double": _build_conversion("double", "a number"),
    "int": _build_conversion("int", "a whole number"),
    "format": lambda template, arguments: check_size(to_cel(format_string(template, arguments))),
    "timestamp": lambda time: cel.TimestampType(datetime.fromtimestamp(time, UTC) if _is_number(time) else time),
    "type": lambda value: next(
        (cel_type for cel_type in (cel.ListType, cel.MapType) if isinstance(value, cel_type)),
        base_functions["type"](value),
    ),
    "positions": lambda items: to_cel(list(range(len(items)))),
}
_EXTENSIONS: dict[str, Callable[..., Any]] = {
    "sum": lambda items: arithmetic.from_fraction(arithmetic.sum_exactly(_require_numbers(items))),
    "average": lambda items: arithmetic.from_fraction(
        arithmetic.sum_exactly(_require_numbers(items, "average")) / len(items)
    ),
    "lowest": lambda items: min(_require_numbers(items, "lowest number")),
    "highest": lambda items: max(_require_numbers(items, "highest number")),
    "round": lambda number, digits=0: arithmetic.round_half_away_from_zero(number, int(digits)),
    "abs": abs,
    "percent": _compute_percent,
    "list_items": list_parsing.parse_list_items,
    "points": list_parsing.parse_points,
    "words": lambda text: re.findall(r"\w+", str.lower(text)),
    "after": lambda text, marker: str.rpartition(text, marker)[2].strip(),
    "bullets": lambda items: formatting.format_list(items, "en"),
    "numbered": lambda items: formatting.format_list(items, "en", numbered=True),
    "first": lambda items, count: items[: max(int(count), 0)],
    "last": lambda items, count: items[max(len(items) - int(count), 0) :],
    "flatten": lambda lists: [item for inner in lists for item in list.__iter__(inner)],
    "distinct": lambda items: list({formatting.format_for_model([item]): item for item in items}.values()),
    "calculate": lambda *arguments: ANSWER_FUNCTIONS["calculate"](*arguments),
    "check_number": lambda *arguments: ANSWER_FUNCTIONS["check_number"](*arguments),
    **STRING_FUNCTIONS,
    **MATH_FUNCTIONS,
}
_RANDOM_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "random_int": _draw_integer,
    "sample": _draw_sample,
    "shuffle": lambda generator, items: _draw_sample(generator, items, len(items)),
}
_OVERRIDES |= {name: _wrap_python_function(name, function) for name, function in _EXTENSIONS.items()}
FUNCTIONS = {name: _propagate_errors(function) for name, function in _OVERRIDES.items()}
