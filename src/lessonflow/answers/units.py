"""Parse and convert units. Pint receives only single names, never an expression that a learner typed."""

import re
import threading
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lessonflow.answers.notation import NotationError, TooLargeError

_MAX_FACTORS = 8
_NAME = r"°? ?[^\W\d_]+|°"
_FACTOR = re.compile(rf"({_NAME})(?:\^?(-?[1-9])|\^[({{](-?[1-9])[)}}])?(?!\d)[ *]*")
_POWER_PREFIX = re.compile(rf"\b(?:(square|sq\.?)|cubic) ({_NAME})")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r" (?:per|pr\.?) ", "/"),
        (r" squared\b", "^2"),
        (r" cubed\b", "^3"),
        (r"(?i)(?:° ?|\b(?:degrees?|deg|grader|graden) )c(?:elsius)?\b", "°C"),
        (r"(?i)(?:° ?|\b(?:degrees?|deg|grader|graden) )f(?:ahrenheit)?\b", "°F"),
        # Pint defines "Nm" as a yarn count.
        (r"\b(k?N)([ms])\b", r"\1 \2"),
        (r"\bkm/[tu]\b|\bkph\b", "km/h"),
    ]
]
_ALIASES = {
    alias: name
    for name, aliases in {
        "hour": "time timer uur uren",
        "minute": "minut minutter minuut minuten",
        "second": "sek sekund sekunder seconde seconden",
        "day": "dag dage døgn dagen",
        "week": "uge uger weken",
        "year": "år jaar",
        "degree": "° grad grader graad graden",
        "kilogram": "kilo kilos",
    }.items()
    for alias in aliases.split()
}
_TEMPERATURE_ALIASES = {"C": "°C", "F": "°F"}
# A registry fills its caches without synchronization.
_registry_lock = threading.RLock()
_registry: Any = None


@dataclass(frozen=True)
class Unit:
    factors: tuple[tuple[str, int], ...]
    """The name of each unit as it was typed, and its exponent."""

    def render_latex(self) -> str:
        return r"\,".join(
            rf"\text{{{name}}}".replace(r"\text{°", r"{}^\circ\text{") + (f"^{{{power}}}" if power != 1 else "")
            for name, power in self.factors
        )


def is_registry_loaded() -> bool:
    return _registry is not None


def load_registry() -> Any:
    global _registry
    with _registry_lock:
        if _registry is None:
            from pint import UnitRegistry

            _registry = UnitRegistry()
    return _registry


def parse_unit(text: str) -> Unit:
    """Parse a product of powers. Everything after a slash is in the denominator, as in "J/kg K"."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _POWER_PREFIX.sub(lambda match: f"{match[2]}^{2 if match[1] else 3}", text)
    factors = []
    for index, part in enumerate(text.split("/")):
        part = part.strip(" *")
        if part.startswith("(") and part.endswith(")"):
            part = part[1:-1].strip()
        if _FACTOR.sub("", part) or (index and not part):
            raise NotationError
        for name, bare_power, bracketed_power in _FACTOR.findall(part):
            factors.append((name.strip(), int(bare_power or bracketed_power or 1) * (-1 if index else 1)))
    if not 0 < len(factors) <= _MAX_FACTORS:
        raise NotationError
    return Unit(tuple(factors))


def _find_name(name: str) -> str | None:
    """Return Pint's name for `name`. Letter case matters in a symbol (mW, MW), unless only one spelling exists."""
    from pint import PintError

    for spelling in (_ALIASES.get(name.lower(), name), name.lower()):
        try:
            return str(load_registry().get_name(spelling)) or None
        except PintError:
            continue
    return None


def find_unknown_name(unit: Unit) -> str | None:
    with _registry_lock:
        return next((name for name, _ in unit.factors if _find_name(name) is None), None)


def is_standard_spelling(unit: Unit) -> bool:
    """Return whether every name is a unit's symbol or full name. Pint also accepts words such as "kms"."""
    with _registry_lock:
        return all(
            (full_name := _find_name(name)) is not None
            and (name in _ALIASES or name.removesuffix("s") == full_name or name == _registry.get_symbol(full_name))
            for name, _ in unit.factors
        )


def _build_pint_unit(unit: Unit) -> Any:
    exponents: dict[str | None, int] = {}
    for name, power in unit.factors:
        full_name = _find_name(name)
        if len(unit.factors) > 1 and full_name in ("degree_Celsius", "degree_Fahrenheit"):
            full_name = f"delta_{full_name}"
        exponents[full_name] = exponents.get(full_name, 0) + power
    return _registry.Unit(_registry.UnitsContainer({name: power for name, power in exponents.items() if power}))


def convert_value(value: Fraction, source: Unit, target: Unit) -> Fraction | None:
    """Convert `value`, to the precision of a float. Return None if the units measure different quantities."""
    from pint import PintError

    with _registry_lock:
        registry, target_unit = load_registry(), _build_pint_unit(target)
        if len(source.factors) == 1 and target_unit.dimensionality == {"[temperature]": 1}:
            source = Unit(tuple((_TEMPERATURE_ALIASES.get(name, name), power) for name, power in source.factors))
        source_unit = _build_pint_unit(source)
        if source_unit == target_unit:
            return value
        try:
            # Root units distinguish what Pint treats as dimensionless, such as an angle from a count.
            if registry.get_root_units(source_unit)[1] != registry.get_root_units(target_unit)[1]:
                return None
            converted = registry.convert(float(value), source_unit, target_unit)
            is_temperature = target_unit.dimensionality == {"[temperature]": 1}
            # An offset leaves an absolute rounding error, as in 32 °F to 0 °C.
            return Fraction(f"{converted:.10f}" if is_temperature else f"{converted:.14g}")
        except PintError:
            return None
        except OverflowError, ValueError:
            raise TooLargeError from None
