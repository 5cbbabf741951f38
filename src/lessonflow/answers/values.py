"""Evaluate a syntax tree over the real numbers, and compare two trees, in bounded time.

A value is a `Fraction` while it is exact, and otherwise an mpmath float. SymPy's `simplify` is not used, because it
has no bound on its cost and a thread cannot be interrupted.
"""

import random
import threading
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal

from lessonflow.answers.notation import TooLargeError
from lessonflow.answers.tree import (
    Call,
    MixedNumber,
    Negation,
    Node,
    Number,
    Percentage,
    Power,
    Product,
    Quotient,
    Sum,
    Symbol,
    get_integer,
    get_variables,
    has_function,
    iter_nodes,
)

type Value = Any
"""A `Fraction`, or an mpmath float, which has no static type."""
Comparison = Literal["equal", "different", "different domains"]

_PRECISION_BITS = 400
_NOISE_BITS = 300
"""An inexact result that is this many bits smaller than its operands is rounding error."""
_MAX_LOST_BITS = 80
"""After more cancellation than this, the rounding error could be mistaken for a difference."""
_ABSORPTION_BITS = 200
"""An inexact term that is this many bits smaller than another is too small to be compared reliably."""
_MAX_EXACT_BITS = 4096
_MAX_MAGNITUDE_BITS = 100_000
_MAX_ANGLE_BITS = 64
_MIN_COMMON_POINTS = 3
_SAMPLE_COUNT = 28
_MAX_SAMPLE_COUNT = 196
_RECIPROCAL_FUNCTIONS = {"sec": "cos", "csc": "sin"}
_DOMAIN_TESTS: dict[str, Callable[[Value], bool]] = {
    "asin": lambda value: abs(value) <= 1,
    "acos": lambda value: abs(value) <= 1,
    "acosh": lambda value: value >= 1,
    "atanh": lambda value: abs(value) < 1,
}
_thread_state = threading.local()


class UndefinedError(ArithmeticError):
    """A formula has no real value, as for a division by zero."""


def _get_context() -> Any:
    """mpmath changes a context's precision during a call, so each thread has its own."""
    if not hasattr(_thread_state, "context"):
        from mpmath import MPContext

        _thread_state.context = MPContext()
        _thread_state.context.prec = _PRECISION_BITS
    return _thread_state.context


def _convert_to_float(value: Value) -> Value:
    context = _get_context()
    return context.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else context.mpf(value)


def convert_to_fraction(value: Value) -> Fraction:
    if isinstance(value, Fraction):
        return value
    mantissa, exponent = abs(value).man_exp
    return Fraction(int(mantissa) * (-1 if value < 0 else 1)) * Fraction(2) ** int(exponent)


def _count_bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _get_magnitude(value: Value) -> int:
    """Return approximately log2 of a nonzero `value`."""
    if isinstance(value, Fraction):
        return value.numerator.bit_length() - value.denominator.bit_length()
    return int(_get_context().mag(value))


def _limit_size(value: Value) -> Value:
    if value and abs(_get_magnitude(value)) > _MAX_MAGNITUDE_BITS:
        raise TooLargeError
    return _convert_to_float(value) if isinstance(value, Fraction) and _count_bits(value) > _MAX_EXACT_BITS else value


def _remove_noise(result: Value, operand: Value) -> Value:
    lost_bits = _get_magnitude(operand) - _get_magnitude(result) if result and operand else 0
    if _MAX_LOST_BITS < lost_bits <= _NOISE_BITS:
        raise TooLargeError
    return result if result and lost_bits <= _NOISE_BITS else Fraction(0)


def _add(left: Value, right: Value) -> Value:
    if not (left and right):
        return left or right
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return _limit_size(left + right)
    if abs(_get_magnitude(left) - _get_magnitude(right)) > _ABSORPTION_BITS:
        raise TooLargeError
    return _remove_noise(_convert_to_float(left) + _convert_to_float(right), left)


def _multiply(left: Value, right: Value) -> Value:
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return _limit_size(left * right)
    return _limit_size(_convert_to_float(left) * _convert_to_float(right)) or Fraction(0)


def _divide(left: Value, right: Value) -> Value:
    if not right:
        raise UndefinedError
    return _multiply(left, 1 / right)


def _exponentiate(base: Value, exponent: Value) -> Value:
    if not base:
        if exponent <= 0:
            raise UndefinedError
        return base
    is_rational = isinstance(exponent, Fraction)
    if base < 0 and not (is_rational and exponent.denominator % 2):
        raise UndefinedError
    if abs(exponent) > _MAX_MAGNITUDE_BITS:
        raise TooLargeError
    is_integer_power = is_rational and exponent.denominator == 1 and isinstance(base, Fraction)
    if is_integer_power and _count_bits(base) * abs(exponent) <= _MAX_EXACT_BITS:
        return base ** int(exponent)
    result = _limit_size(_convert_to_float(abs(base)) ** _convert_to_float(exponent))
    return -result if base < 0 and exponent.numerator % 2 else result


def _apply_function(function: str, argument: Value) -> Value:
    if function == "abs":
        return abs(argument)
    if function in _RECIPROCAL_FUNCTIONS:
        return _divide(Fraction(1), _apply_function(_RECIPROCAL_FUNCTIONS[function], argument))
    if function in ("tan", "cot"):
        sine, cosine = _apply_function("sin", argument), _apply_function("cos", argument)
        return _divide(sine, cosine) if function == "tan" else _divide(cosine, sine)
    if function == "ln":
        if argument <= 0:
            raise UndefinedError
        return _remove_noise(_get_context().ln(_convert_to_float(argument)), Fraction(1))
    if function in _DOMAIN_TESTS and not _DOMAIN_TESTS[function](argument):
        raise UndefinedError
    if argument and abs(_get_magnitude(argument)) > _MAX_ANGLE_BITS:
        raise TooLargeError
    return _limit_size(_remove_noise(getattr(_get_context(), function)(_convert_to_float(argument)), argument))


def evaluate_node(node: Node, variables: Mapping[str, Fraction]) -> Value:
    """Return the value of `node`, or raise `UndefinedError` or `TooLargeError`."""
    match node:
        case Number(value):
            return value
        case MixedNumber(whole, numerator, denominator):
            return whole + _divide(Fraction(numerator), Fraction(denominator))
        case Symbol("e"):
            return +_get_context().e
        case Symbol("π" | "°" as name):
            return _get_context().pi / (180 if name == "°" else 1)
        case Symbol(name):
            return variables[name]
        case Negation(operand):
            return -evaluate_node(operand, variables)
        case Percentage(operand):
            return evaluate_node(operand, variables) / 100
        case Sum(operands) | Product(operands):
            result = evaluate_node(operands[0], variables)
            for operand in operands[1:]:
                result = (_add if isinstance(node, Sum) else _multiply)(result, evaluate_node(operand, variables))
            return result
        case Quotient(left, right):
            return _divide(evaluate_node(left, variables), evaluate_node(right, variables))
        case Power(left, right):
            return _exponentiate(evaluate_node(left, variables), evaluate_node(right, variables))
        case Call(function, argument, parameter):
            operand_value = evaluate_node(argument, variables)
            if parameter is None:
                return _apply_function(function, operand_value)
            parameter_value = evaluate_node(parameter, variables)
            if function == "root":
                return _exponentiate(operand_value, _divide(Fraction(1), parameter_value))
            return _divide(_apply_function("ln", operand_value), _apply_function("ln", parameter_value))


def are_equal(left: Value, right: Value, relative_tolerance: Fraction = Fraction(0)) -> bool:
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return abs(left - right) <= relative_tolerance * abs(right)
    left, right = _convert_to_float(left), _convert_to_float(right)
    tolerance = _convert_to_float(relative_tolerance or Fraction(1, 2**_NOISE_BITS))
    return bool(abs(left - right) <= tolerance * abs(right))


def find_rational(value: Value) -> Fraction | None:
    """Return `value` as a fraction if it is exact, or equals one with a small denominator."""
    if isinstance(value, Fraction):
        return value
    if abs(_get_magnitude(value)) > _MAX_ANGLE_BITS:
        return None
    candidate = convert_to_fraction(value).limit_denominator(10**6)
    return candidate if are_equal(candidate, value) else None


@lru_cache(maxsize=4096)
def _get_sample(variable: str, index: int, literal_bound: int) -> Fraction:
    """Return the value of `variable` at sample point `index`.

    The points cover several scales, one of them beyond every literal, so that |x - 500| differs from 500 - x. Half of
    them are positive in all variables, for roots and logarithms, and some are integers, for (-1)^n.
    """
    generator = random.Random(f"{variable} {index}")
    scale = (1, 4, 2, 12, 100, literal_bound**2, 0)[index % 7]
    if not scale:
        return Fraction(generator.randrange(5, 20) * 2 + (index // 7 + generator.randrange(2) * (index > 14)) % 2)
    magnitude = Fraction(generator.randrange(1 << 19 if index % 7 == 5 else 1 << 15, 1 << 20) * 2 + 1, 1 << 21) * scale
    magnitude += Fraction(1, 1 << 22)  # An even denominator makes a negative base undefined.
    return -magnitude if index % 2 and (index % 4 == 1 or generator.random() < 0.5) else magnitude


def count_function_calls(node: Node) -> int:
    """Count the functions and non-integer powers, which dominate the cost of an evaluation."""
    return sum(
        isinstance(child, Call) or (isinstance(child, Power) and get_integer(child.exponent) is None)
        for child in iter_nodes(node)
    )


def _sample_value(node: Node, point: Mapping[str, Fraction]) -> Value | UndefinedError | TooLargeError:
    try:
        return evaluate_node(node, point)
    except (UndefinedError, TooLargeError) as error:
        return error


def _get_literal_bound(nodes: Sequence[Node]) -> int:
    literals = (child.value for node in nodes for child in iter_nodes(node) if isinstance(child, Number))
    return min(int(max(literals, default=0)) + 5, 10**9)


def has_value(node: Node) -> bool:
    """Return whether `node` is defined at enough sample points to be compared."""
    variables, literal_bound, defined_count = get_variables(node), _get_literal_bound([node]), 0
    for index in range(_MAX_SAMPLE_COUNT if variables else _MIN_COMMON_POINTS):
        value = _sample_value(node, {variable: _get_sample(variable, index, literal_bound) for variable in variables})
        if isinstance(value, TooLargeError) and (index >= _SAMPLE_COUNT or not variables):
            raise value
        defined_count += not isinstance(value, ArithmeticError)
        if defined_count == _MIN_COMMON_POINTS:
            return True
    return False


def compare_formulas(reply: Node, expected: Node, relative_tolerance: Fraction = Fraction(0)) -> Comparison:
    """Compare two formulas at every sample point where both are defined.

    Their domains are compared for positive variables only, so that ln(xy) equals ln(x) + ln(y) as it does at school.
    With an absolute value in either, they are compared everywhere, so that ln|x| is not ln(x).
    """
    variables = get_variables(reply) | get_variables(expected)
    if not variables:
        is_equal = has_value(reply) and are_equal(
            evaluate_node(reply, {}), evaluate_node(expected, {}), relative_tolerance
        )
        return "equal" if is_equal else "different"
    has_absolute_value = has_function(reply, "abs") or has_function(expected, "abs")
    # Different rational functions agree at almost no point, but a root or an absolute value can differ on an interval.
    sample_count = _SAMPLE_COUNT if count_function_calls(reply) or count_function_calls(expected) else 6
    literal_bound = _get_literal_bound([reply, expected])
    common_count, extra_count, do_domains_differ = 0, 0, False
    for index in range(_MAX_SAMPLE_COUNT):
        if index >= sample_count and common_count >= _MIN_COMMON_POINTS:
            break
        point = {variable: _get_sample(variable, index, literal_bound) for variable in variables}
        expected_value = _sample_value(expected, point)
        if index >= _SAMPLE_COUNT:  # Further points serve only to find a narrow domain of `expected`.
            if isinstance(expected_value, UndefinedError):
                continue
            if (extra_count := extra_count + 1) > _MIN_COMMON_POINTS:
                break
        values = _sample_value(reply, point), expected_value
        undefined_count = sum(isinstance(value, UndefinedError) for value in values)
        if any(isinstance(value, TooLargeError) for value in values):
            if index >= _SAMPLE_COUNT:
                raise TooLargeError
        elif not undefined_count:
            if not are_equal(*values, relative_tolerance):
                return "different"
            common_count += 1
        elif undefined_count == 1 and all(value.denominator > 1 for value in point.values()):
            # An integer point may be a removable singularity.
            do_domains_differ |= has_absolute_value or min(point.values()) > 0
    if common_count < _MIN_COMMON_POINTS:
        return "different"
    return "different domains" if do_domains_differ else "equal"
