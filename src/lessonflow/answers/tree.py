"""The syntax tree of a formula. It preserves the written form: nothing is evaluated or reordered."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction


@dataclass(frozen=True)
class Number:
    value: Fraction
    text: str = field(compare=False)
    """The numeral, with a decimal point and no group separators."""


@dataclass(frozen=True)
class MixedNumber:
    whole: int
    numerator: int
    denominator: int


@dataclass(frozen=True)
class Symbol:
    """A variable, or one of `CONSTANTS`."""

    name: str


@dataclass(frozen=True)
class Negation:
    operand: "Node"


@dataclass(frozen=True)
class Percentage:
    operand: "Node"


@dataclass(frozen=True)
class Sum:
    terms: tuple["Node", ...]


@dataclass(frozen=True)
class Product:
    factors: tuple["Node", ...]


@dataclass(frozen=True)
class Quotient:
    numerator: "Node"
    denominator: "Node"


@dataclass(frozen=True)
class Power:
    base: "Node"
    exponent: "Node"


@dataclass(frozen=True)
class Call:
    function: str
    argument: "Node"
    parameter: "Node | None" = None
    """The base of "log", or the index of "root"."""


type Node = Number | MixedNumber | Symbol | Negation | Percentage | Sum | Product | Quotient | Power | Call

CONSTANTS = frozenset({"π", "e", "°"})


def create_integer(value: int) -> Number:
    return Number(Fraction(value), str(value))


def get_children(node: Node) -> tuple[Node, ...]:
    match node:
        case Sum(children) | Product(children):
            return children
        case Quotient(left, right) | Power(left, right):
            return left, right
        case Negation(operand) | Percentage(operand):
            return (operand,)
        case Call(_, argument, parameter):
            return (argument,) if parameter is None else (argument, parameter)
    return ()


def iter_nodes(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(get_children(current))


def get_variables(node: Node) -> frozenset[str]:
    return frozenset(child.name for child in iter_nodes(node) if isinstance(child, Symbol)) - CONSTANTS


def has_function(node: Node, function: str) -> bool:
    return any(isinstance(child, Call) and child.function == function for child in iter_nodes(node))


def strip_sign(node: Node) -> Node:
    while isinstance(node, Negation):
        node = node.operand
    return node


def get_integer(node: Node) -> int | None:
    """Return the value of an integer literal with an optional sign, or None for any other node."""
    if isinstance(node, Negation):
        return None if (value := get_integer(node.operand)) is None else -value
    return int(node.value) if isinstance(node, Number) and node.value.denominator == 1 else None
