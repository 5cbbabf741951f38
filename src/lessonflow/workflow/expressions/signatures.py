"""The parameter and result types of each function. The checker reads them without importing cel-python."""

from collections.abc import Callable
from typing import NamedTuple

from lessonflow.workflow.types import ANY, BOOLEAN, NUMBER, TEXT, Type

# These three are compared by identity.
SIZED = Type("any")
"""Text, a list or a record."""
LIST = Type("list")
"""As a result, a list with the item type of the first argument."""
INTEGER = Type("number")

_TEXTS, _NUMBERS = Type("list", item=TEXT), Type("list", item=NUMBER)


class Signature(NamedTuple):
    parameters: tuple[Type, ...]
    result: Type
    optional_count: int = 0
    """The number of trailing parameters that may be omitted."""


SIGNATURES: dict[str, Signature] = {
    # Standard CEL.
    "size": Signature((SIZED,), NUMBER),
    "contains": Signature((SIZED, ANY), BOOLEAN),
    **dict.fromkeys(("startsWith", "endsWith", "matches"), Signature((TEXT, TEXT), BOOLEAN)),
    "string": Signature((ANY,), TEXT),
    "bool": Signature((ANY,), BOOLEAN),
    **dict.fromkeys(("int", "uint", "double"), Signature((ANY,), NUMBER)),
    **dict.fromkeys(("dyn", "type", "bytes", "timestamp", "duration"), Signature((ANY,), ANY)),
    # Added functions.
    **dict.fromkeys(("list_items", "words"), Signature((TEXT,), _TEXTS)),
    **dict.fromkeys(("sum", "average", "lowest", "highest"), Signature((_NUMBERS,), NUMBER)),
    "round": Signature((NUMBER, NUMBER), NUMBER, 1),
    "percent": Signature((NUMBER, NUMBER), NUMBER),
    "abs": Signature((NUMBER,), NUMBER),
    **dict.fromkeys(("bullets", "numbered"), Signature((LIST,), TEXT)),
    **dict.fromkeys(("first", "last"), Signature((LIST, NUMBER), LIST)),
    **dict.fromkeys(("distinct", "shuffle"), Signature((LIST,), LIST)),
    "flatten": Signature((Type("list", item=LIST),), LIST),
    "positions": Signature((LIST,), _NUMBERS),
    "points": Signature((TEXT,), NUMBER),
    "after": Signature((TEXT, TEXT), TEXT),
    "random_int": Signature((INTEGER, INTEGER), NUMBER),
    "sample": Signature((LIST, INTEGER), LIST),
    "calculate": Signature((TEXT, TEXT), TEXT, 1),
    "check_number": Signature((TEXT, TEXT, TEXT), TEXT, 1),
    # The string extension.
    **dict.fromkeys(("lowerAscii", "upperAscii", "trim", "reverse", "strings.quote"), Signature((TEXT,), TEXT)),
    **dict.fromkeys(("indexOf", "lastIndexOf"), Signature((TEXT, TEXT, INTEGER), NUMBER, 1)),
    "charAt": Signature((TEXT, INTEGER), TEXT),
    "format": Signature((TEXT, LIST), TEXT),
    "join": Signature((LIST, TEXT), TEXT, 1),
    "replace": Signature((TEXT, TEXT, TEXT, INTEGER), TEXT, 1),
    "split": Signature((TEXT, TEXT, INTEGER), _TEXTS, 1),
    "substring": Signature((TEXT, INTEGER, INTEGER), TEXT, 1),
    # The math extension.
    **{
        f"math.{name}": Signature((NUMBER,), NUMBER)
        for name in ("abs", "ceil", "floor", "round", "sign", "sqrt", "trunc")
    },
    **{f"math.{name}": Signature((NUMBER,), BOOLEAN) for name in ("isFinite", "isInf", "isNaN")},
    **{
        f"math.bit{name}": Signature((INTEGER, INTEGER), NUMBER)
        for name in ("And", "Or", "Xor", "ShiftLeft", "ShiftRight")
    },
    "math.bitNot": Signature((INTEGER,), NUMBER),
    **dict.fromkeys(("math.greatest", "math.least"), Signature((_NUMBERS,), NUMBER)),
}
_TIMESTAMP_PARTS = ("Date", "DayOfMonth", "DayOfWeek", "DayOfYear", "FullYear", "Month", "Hours", "Minutes", "Seconds")
SIGNATURES |= {f"get{part}": Signature((ANY, TEXT), NUMBER, 1) for part in _TIMESTAMP_PARTS}
ANSWER_FUNCTIONS: dict[str, Callable[..., str]] = {}
"""The implementations of `calculate` and `check_number`, which the higher layer `answers` registers."""


def get_signature(name: str, argument_count: int, is_first_list: bool) -> Signature:
    """Return the overload of the function `name`. `math.greatest` and `math.least` take a list, or its items."""
    if name in ("math.greatest", "math.least") and not (is_first_list and argument_count == 1):
        return Signature((NUMBER,) * max(argument_count, 1), NUMBER)
    return SIGNATURES[name]
