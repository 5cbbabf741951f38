"""Convert between Python values and CEL values.

Lists and maps convert an item on first access, so the cost of reading one cell is independent of the table's size.
"""

from collections.abc import Iterator
from typing import Any

from celpy import celtypes as cel
from celpy.evaluation import CELEvalError

from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.schema import normalize_nfc

MAX_SIZE = 60_000_000
ITEM_SIZE = 60
"""The size of one item of a list or a map, in characters."""
_CONVERTIBLE_TYPES = (bool, int, float, str, list, tuple, dict)


class _LazyList(cel.ListType):
    def __getitem__(self, index: Any) -> Any:
        self[index] = item = to_cel(list.__getitem__(self, index))
        return item

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


class _LazyMap(cel.MapType):
    def __getitem__(self, key: Any) -> Any:
        self[key] = item = to_cel(super().__getitem__(key))
        return item

    def items(self) -> Any:
        return [(key, self[key]) for key in self]


def to_cel(value: Any) -> Any:
    if not isinstance(value, _CONVERTIBLE_TYPES) or type(value).__module__ in (cel.__name__, __name__):
        return value
    if isinstance(value, bool):
        return cel.BoolType(value)
    if isinstance(value, int | float):
        is_integer = isinstance(value, int) or (value.is_integer() and abs(value) < 2**53)
        return cel.IntType(int(value)) if is_integer and -(2**63) <= value < 2**63 else cel.DoubleType(value)
    if isinstance(value, str):
        return cel.StringType(normalize_nfc(value))
    if isinstance(value, dict):
        return _LazyMap({to_cel(key): item for key, item in value.items()})
    return _LazyList(value)


def from_cel(value: Any) -> Any:
    """Items that the expression never accessed are still Python values, and are copied without a conversion to CEL."""
    if type(value) is str:
        return normalize_nfc(value)
    if isinstance(value, CELEvalError):
        raise value
    if isinstance(value, cel.BoolType | bool):
        return bool(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
    if isinstance(value, list | tuple):
        return list(map(from_cel, list.__iter__(value) if isinstance(value, list) else value))
    if isinstance(value, dict):
        return {normalize_nfc(str(key)): from_cel(item) for key, item in dict.items(value)}
    return None if value is None else str.__str__(value) if isinstance(value, str) else str(value)


def check_size(value: Any) -> Any:
    """Return `value` unless it exceeds MAX_SIZE. CEL has no cost limit, and a value can grow exponentially."""
    size, pending = 0, [value]
    while pending:
        part = pending.pop()
        if isinstance(part, str | bytes):
            size += len(part)
        elif isinstance(part, list | dict):
            size += ITEM_SIZE * len(part)
            pending.extend(dict.values(part) if isinstance(part, dict) else list.__iter__(part))
        check_total_size(size)
    return value


def check_total_size(size: int) -> None:
    if size > MAX_SIZE:
        raise ExpressionError("The expression builds a value that is too large.")
