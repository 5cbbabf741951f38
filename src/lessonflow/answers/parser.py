"""Parse normalized notation into every syntax tree that it can stand for."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from lessonflow.answers.notation import (
    FUNCTION_ALIASES,
    FUNCTION_PATTERN,
    LETTER_PATTERN,
    NotationError,
    TooLargeError,
    replace_greek_names,
)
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
    create_integer,
    get_integer,
    get_variables,
)

_MAX_DEPTH = 60
_MAX_AMBIGUITIES = 3
_MAX_DECIMAL_EXPONENT = 1000
_GRAMMAR = rf"""
?sum: term ((PLUS | MINUS) term)*
?term: signed ((TIMES | DIVIDE) signed)*
?signed: chain | (PLUS | MINUS) signed -> sign
chain: (power | head)+
?power: postfix | postfix "^" exponent
?exponent: power | (PLUS | MINUS) exponent -> sign
?postfix: atom | atom "%" -> percentage | atom "°" -> degrees
?atom: NUMBER | MIXED | SYMBOL | group
    | head group -> call
    | "\\frac" group group -> fraction
    | "\\root" group group -> root
group: "(" sum ")" | "[" sum "]" | "{{" sum "}}"
head: FUNCTION ["_" (NUMBER | SYMBOL | group)] ["^" exponent]

PLUS: "+"
MINUS: "-"
TIMES: "*"
DIVIDE: "/"
MIXED.2: /\d+&\d+\/\d+/
NUMBER: /\.?\d+([.,]\d+)*([eE][-+]?\d+)?/
FUNCTION.2: /log(10|2)(?=\()|(?i:{FUNCTION_PATTERN})/
SYMBOL: /{LETTER_PATTERN}(_(\d+|[A-Za-z]|\{{[A-Za-z\d]+\}}))?/
%ignore " "
"""
_NUMERAL_PATTERNS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?"),
}
_COORDINATES = re.compile(r"[(\[{][^()\[\]{}]*,[^()\[\]{}]*[)\]}]")
# A rendered key can contain "3 + -2" or "3+-2", which are sums.
_PLUS_OR_MINUS = re.compile(r"^\+-|\+- | \+-")
_SIGNED_EXPONENT = re.compile(r"(?<=\d)e(?=[-+]\d)")


@dataclass(frozen=True)
class Conventions:
    """What the context says about notation that is ambiguous by itself."""

    decimal_separator: str = "."
    is_key: bool = False
    is_algebra: bool = False
    """Whether "2e+3" may be a sum."""
    is_log_decimal: bool = True
    """If false, "log" may also be the natural logarithm."""


@cache
def _get_parser() -> Lark:
    return Lark(_GRAMMAR, start="sum", parser="lalr", lexer="basic")


def parse_readings(text: str, conventions: Conventions) -> list[Node]:
    """Return the distinct readings of `text`. Raise `NotationError` or `TooLargeError` if it has none."""
    if _COORDINATES.fullmatch(text) or _PLUS_OR_MINUS.search(text):
        raise NotationError
    text = replace_greek_names(text)
    readings: list[Node] = []
    for variant in dict.fromkeys([text, _SIGNED_EXPONENT.sub(" e ", text) if conventions.is_algebra else text]):
        try:
            parse_tree = _get_parser().parse(variant)
        except UnexpectedInput:
            raise NotationError from None
        builder = _TreeBuilder(conventions, ())
        readings.append(builder.build(parse_tree))
        if len(builder.ambiguities) > _MAX_AMBIGUITIES:
            raise TooLargeError
        for count in range(1, len(builder.ambiguities) + 1):
            for alternatives in combinations(sorted(builder.ambiguities), count):
                readings.append(_TreeBuilder(conventions, alternatives).build(parse_tree))
    return list(dict.fromkeys(readings))


@dataclass(frozen=True)
class _FunctionHead:
    """A function name before its argument, as in "sin^2" or "log_2"."""

    name: str
    base: Node | None
    exponent: Node | None


def _multiply_factors(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Product(tuple(factors))


def _get_rule(item: Any) -> str:
    return str(item.data if isinstance(item, Tree) else item.type)


class _TreeBuilder:
    """Builds one reading. It takes the second interpretation of the ambiguities named in `alternatives`."""

    def __init__(self, conventions: Conventions, alternatives: tuple[str, ...]) -> None:
        self._conventions = conventions
        self._alternatives = alternatives
        self._depth = 0
        self.ambiguities: set[str] = set()

    def _takes_alternative(self, ambiguity: str) -> bool:
        self.ambiguities.add(ambiguity)
        return ambiguity in self._alternatives

    def build(self, item: Any) -> Node:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise TooLargeError
        node = self._build_token(item) if isinstance(item, Token) else self._build_rule(item)
        self._depth -= 1
        return node

    def _build_token(self, token: Token) -> Node:
        if token.type == "NUMBER":
            return self._build_number(token)
        if token.type == "MIXED":
            return MixedNumber(*map(int, re.split("[&/]", token)))
        return Symbol(re.sub("[{}]", "", token))

    def _build_number(self, numeral: str) -> Number:
        mantissa, marker, exponent = numeral.lower().partition("e")
        if abs(int(exponent or 0)) > _MAX_DECIMAL_EXPONENT:
            raise TooLargeError
        separators = [separator for separator, pattern in _NUMERAL_PATTERNS.items() if pattern.fullmatch(mantissa)]
        if not separators:
            raise NotationError
        separator = separators[0]
        if len(separators) == 2 and not mantissa.isdigit():
            separator = self._choose_decimal_separator(mantissa)
        text = re.sub(rf"[^\d{separator}]", "", mantissa).replace(",", ".") + marker + exponent
        return Number(Fraction(text), text)

    def _choose_decimal_separator(self, numeral: str) -> str:
        """`numeral` has one separator before three digits, such as "1,250"."""
        used, unused = (".", ",") if "." in numeral else (",", ".")
        if used == self._conventions.decimal_separator:
            return used
        if self._conventions.is_key and used == ",":
            return unused
        # A template renders a decimal point in every language, and no trailing zero.
        if self._conventions.is_key and not numeral.endswith("0"):
            return used
        return used if self._takes_alternative("separator") else unused

    def _build_rule(self, tree: Tree[Token]) -> Node:
        children: list[Any] = tree.children
        match tree.data:
            case "sum":
                terms = map(self._apply_sign, children[1::2], map(self.build, children[2::2]), strict=True)
                return Sum((self.build(children[0]), *terms))
            case "term":
                return self._build_term(children)
            case "sign":
                return self._apply_sign(children[0], self.build(children[1]))
            case "chain":
                return _multiply_factors(self._build_chain(children))
            case "power":
                return Power(*map(self.build, children))
            case "percentage":
                return Percentage(self.build(children[0]))
            case "degrees":
                return Product((self.build(children[0]), Symbol("°")))
            case "call":
                return self._apply_function(self._build_head(children[0]), self.build(children[1]))
            case "fraction":
                return Quotient(*map(self.build, children))
            case "root":
                return Call("root", self.build(children[1]), self.build(children[0]))
        return self.build(children[0])

    @staticmethod
    def _apply_sign(sign: str, node: Node) -> Node:
        return Negation(node) if sign == "-" else node

    def _build_term(self, children: list[Any]) -> Node:
        factors = [self.build(children[0])]
        for left, operator, right in zip(children[::2], children[1::2], children[2::2], strict=False):
            if operator == "*":
                factors.append(self.build(right))
                continue
            is_negative = False
            while right.data == "sign":
                is_negative ^= right.children[0] == "-"
                right = right.children[1]
            divisors, remainder = self._build_chain(right.children), []
            if divisors[1:] and not self._takes_alternative("divisor"):  # 1/2x
                divisors, remainder = divisors[:1], divisors[1:]
            divisor = Negation(_multiply_factors(divisors)) if is_negative else _multiply_factors(divisors)
            dividend = _multiply_factors(factors)
            if (
                isinstance(dividend, Power)
                and _get_rule(last := left.children[-1]) == "power"
                and last.children[1] == "1"
                and self._takes_alternative("root")  # x^1/2
            ):
                factors = [Power(dividend.base, Quotient(dividend.exponent, divisor)), *remainder]
            else:
                factors = [Quotient(dividend, divisor), *remainder]
        return _multiply_factors(factors)

    def _build_chain(self, items: list[Any]) -> list[Node]:
        """Return the factors of an implicit product, in which a function may have no brackets."""
        factors: list[Node] = []
        index = 0
        while index < len(items):
            item, previous = items[index], items[index - 1] if index else None
            index += 1
            if _get_rule(item) != "head":
                factor = self.build(item)
                merged = None if previous is None else self._merge_adjacent(previous, item, factors[-1], factor)
                factors[-1:] = [*factors[-1:], factor] if merged is None else [merged]
                continue
            if index == len(items) or _get_rule(items[index]) == "head":
                raise NotationError
            head, end = self._build_head(item), index + 1
            while end < len(items) and _get_rule(items[end]) not in ("head", "call", "group"):
                end += 1
            if end > index + 1 and head.name in ("sqrt", "cbrt") and not self._takes_alternative("radicand"):  # √2x
                end = index + 1
            factors.append(self._apply_function(head, _multiply_factors(self._build_chain(items[index:end]))))
            index = end
        return factors

    def _merge_adjacent(self, left_item: Any, right_item: Any, left: Node, right: Node) -> Node | None:
        """Return the reading of two adjacent factors as something other than a product, if it is taken."""
        match _get_rule(left_item), _get_rule(right_item), left, right:
            case "NUMBER", "NUMBER", Number(), Number():  # 2 3
                if not (left.text + right.text).isdigit():
                    raise NotationError
                return self._build_number(left.text + right.text) if self._takes_alternative("digits") else None
            case "SYMBOL", "NUMBER", Symbol(), _ if left_item.end_pos == right_item.start_pos:  # x2
                if self._conventions.is_key:
                    raise NotationError
                return Power(left, right) if self._takes_alternative("superscript") else None
            case "power", "SYMBOL", Power(base, exponent), _:  # e^2x, but not x^2y
                if not get_variables(base) and _get_rule(left_item.children[1]) != "group":
                    return Power(base, Product((exponent, right))) if self._takes_alternative("exponent") else None
        return None

    def _build_head(self, tree: Tree[Token]) -> _FunctionHead:
        children: list[Any] = tree.children
        name = FUNCTION_ALIASES.get(children[0].lower(), children[0].lower())
        base, exponent = (None if child is None else self.build(child) for child in children[1:])
        if base is not None and name != "log":
            raise NotationError
        if name in ("log2", "log10"):
            name, base = "log", create_integer(int(name[3:]))
        return _FunctionHead(name, base, exponent)

    def _apply_function(self, head: _FunctionHead, argument: Node) -> Node:
        if head.name in ("sin", "cos", "tan") and head.exponent is not None and get_integer(head.exponent) == -1:
            return Call(f"a{head.name}", argument)
        call: Node
        match head.name:
            case "sqrt" | "cbrt":
                call = Call("root", argument, create_integer(2 if head.name == "sqrt" else 3))
            case "exp":
                call = Power(Symbol("e"), argument)
            case "log" if head.base is None:
                is_natural = not self._conventions.is_log_decimal and self._takes_alternative("logarithm")
                call = Call("ln", argument) if is_natural else Call("log", argument, create_integer(10))
            case _:
                call = Call(head.name, argument, head.base)
        return call if head.exponent is None else Power(call, head.exponent)
