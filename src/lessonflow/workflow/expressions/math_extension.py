"""CEL's math extension, on plain Python values whose types match `signatures.py`."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from lessonflow.workflow.expressions.arithmetic import from_fraction, round_half_away_from_zero, to_fraction
from lessonflow.workflow.expressions.syntax import ExpressionError

_BIT_COUNT = 64


def _build_rounding(round_number: Callable[[float], float]) -> Callable[[float], float]:
    return lambda number: round_number(number) if math.isfinite(number) else number


def _build_extreme(select: Callable[[Any], float]) -> Callable[..., float]:
    def wrapper(first: Any, *others: float) -> float:
        numbers = first if isinstance(first, list) else [first, *others]
        if not numbers:
            raise ExpressionError("An empty list has no greatest or least number.")
        if any(type(number) not in (int, float) for number in numbers):
            raise TypeError
        return select(numbers)

    return wrapper


def _compute_square_root(number: float) -> float:
    if number < 0:
        raise ExpressionError("A negative number has no square root.")
    if math.isfinite(number):
        square = to_fraction(number)
        root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
        if root * root == square:
            return from_fraction(root)
    return math.sqrt(number)


def _build_shift(shift: Callable[[int, int], int]) -> Callable[[int, int], int]:
    """Return a logical shift of a 64-bit two's complement integer."""

    def wrapper(number: int, offset: int) -> int:
        if offset < 0:
            raise ExpressionError("The offset of a bit shift must not be negative.")
        modulus = 1 << _BIT_COUNT
        bits = shift(number % modulus, min(offset, _BIT_COUNT)) % modulus
        return bits - modulus if bits >= modulus // 2 else bits

    return wrapper


MATH_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "math.abs": abs,
    "math.bitAnd": operator.and_,
    "math.bitNot": operator.invert,
    "math.bitOr": operator.or_,
    "math.bitShiftLeft": _build_shift(operator.lshift),
    "math.bitShiftRight": _build_shift(operator.rshift),
    "math.bitXor": operator.xor,
    "math.ceil": _build_rounding(math.ceil),
    "math.floor": _build_rounding(math.floor),
    "math.greatest": _build_extreme(max),
    "math.isFinite": math.isfinite,
    "math.isInf": math.isinf,
    "math.isNaN": math.isnan,
    "math.least": _build_extreme(min),
    "math.round": _build_rounding(lambda number: round_half_away_from_zero(number, 0)),
    "math.sign": lambda number: number if math.isnan(number) else (number > 0) - (number < 0),
    "math.sqrt": _compute_square_root,
    "math.trunc": _build_rounding(math.trunc),
}
