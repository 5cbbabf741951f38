"""Exact rational arithmetic, so that results match those of a calculator.

Each float is converted to the decimal or simple fraction that it was rounded from, and only the result is rounded. So
29 / 50 * 100 is 58, and a stored 1 / 3 multiplied by 3 is 1.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

_MAX_LITERAL_DIGITS = 12


@lru_cache(maxsize=4096, typed=True)
def to_fraction(number: float) -> Fraction:
    decimal = Fraction(repr(number))
    if isinstance(number, int) or float(f"{number:.{_MAX_LITERAL_DIGITS}g}") == number:
        return decimal
    # This bound on the denominator makes an accidental match with a simple fraction unlikely.
    simple_fraction = Fraction(number).limit_denominator(max(1, int(min(1e-3 / math.ulp(number), 1e24) ** 0.5)))
    return simple_fraction if float(simple_fraction) == number else decimal


def from_fraction(number: Fraction) -> float:
    return int(number) if number.denominator == 1 and abs(number) < 2**63 else float(number)


def compute_remainder(left: Fraction, right: Fraction) -> Fraction:
    """Return the remainder with the sign of `left`, as CEL specifies."""
    return left - right * math.trunc(left / right)


def sum_exactly(numbers: Iterable[float]) -> Fraction:
    return sum(map(to_fraction, numbers), Fraction())


def round_half_away_from_zero(number: float, digits: int) -> float:
    scale = Fraction(10) ** max(-400, min(digits, 400))
    magnitude = math.floor(abs(to_fraction(number)) * scale + Fraction(1, 2)) / scale
    return from_fraction(-magnitude if number < 0 else magnitude)
