"""Decide whether a formula is written in a required form. The formula must have a value."""

from collections import Counter
from dataclasses import dataclass, field
from math import gcd, isqrt

from lessonflow.answers.key import RequiredForm
from lessonflow.answers.notation import TooLargeError
from lessonflow.answers.polynomials import are_coprime, is_irreducible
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
    iter_nodes,
    strip_sign,
)
from lessonflow.answers.values import evaluate_node, find_rational

_MAX_TRIAL_DIVISOR = 100_000
_ONE = create_integer(1)


@dataclass
class _Term:
    """A product, flattened."""

    numerator: list[Node] = field(default_factory=list)
    denominator: list[Node] = field(default_factory=list)
    sign_count: int = 0

    @property
    def factors(self) -> list[Node]:
        return self.numerator + self.denominator


def _flatten_term(node: Node) -> _Term:
    term = _Term()

    def visit(child: Node, upper: list[Node], lower: list[Node]) -> None:
        match child:
            case Negation(operand):
                term.sign_count += 1
                visit(operand, upper, lower)
            case Product(factors):
                for factor in factors:
                    visit(factor, upper, lower)
            case Quotient(numerator, denominator):
                visit(numerator, upper, lower)
                visit(denominator, lower, upper)
            case _:
                upper.append(child)

    visit(node, term.numerator, term.denominator)
    return term


def _get_terms(node: Node) -> tuple[Node, ...]:
    return node.terms if isinstance(node, Sum) else (node,)


def _split_power(node: Node) -> tuple[Node, Node]:
    return (node.base, node.exponent) if isinstance(node, Power) else (node, _ONE)


def _is_literal(node: Node) -> bool:
    return isinstance(node, Number | MixedNumber | Percentage)


def _is_expandable(factor: Node) -> bool:
    base, exponent = _split_power(factor)
    return isinstance(strip_sign(base), Sum | Product) and (get_integer(exponent) or 0) > 0


def has_required_form(node: Node, required_form: RequiredForm, expected: Node) -> bool:
    """`expected` is the key's formula, which is equal in value."""
    if required_form == "factored":
        if not get_variables(node):
            return _is_prime_factorization(node)
        return (_is_polynomial(node) or not _is_polynomial(expected)) and _is_factored(node)
    if required_form == "expanded":
        terms = map(_flatten_term, _get_terms(node))
        return not any(_is_expandable(factor) for term in terms for factor in term.numerator)
    # An identity such as sin(x)^2 + cos(x)^2 = 1 is not visible in the structure.
    return _count_calls(node) <= _count_calls(expected) and _is_simplified(node)


def _count_calls(node: Node) -> int:
    return sum(isinstance(child, Call) and child.function not in ("root", "abs") for child in iter_nodes(node))


def _is_polynomial(node: Node) -> bool:
    for child in iter_nodes(node):
        match child:
            case Quotient(_, operand) | Call(_, operand) if get_variables(operand):
                return False
            case Power(_, exponent) if (get_integer(exponent) or 0) <= 0 and get_variables(child):
                return False
    return True


def _is_prime_factorization(node: Node) -> bool:
    term = _flatten_term(node)
    powers = [(get_integer(base), get_integer(exponent)) for base, exponent in map(_split_power, term.factors)]
    return all(base and base > 1 and exponent and _is_prime(base) for base, exponent in powers)


def _is_prime(number: int) -> bool:
    if isqrt(number) > _MAX_TRIAL_DIVISOR:
        raise TooLargeError
    return all(number % divisor for divisor in range(2, isqrt(number) + 1))


def _is_factored(node: Node) -> bool:
    for factor in _flatten_term(node).factors:
        base = strip_sign(_split_power(factor)[0])
        if isinstance(base, Sum):
            if not (_is_simplified(base) and is_irreducible(base)):
                return False
        elif isinstance(base, Product | Quotient | Power) and not _is_factored(base):
            return False
    return True


def _is_simplified(node: Node) -> bool:
    if not isinstance(node, Sum):
        return _is_simplified_term(node)
    signatures = set()
    for child in node.terms:
        term = _flatten_term(child)
        if get_integer(child) == 0 or any(map(_is_expandable, term.factors)) or not _is_simplified_term(child):
            return False
        signatures.add(
            tuple(
                frozenset(Counter(factor for factor in factors if not _is_literal(factor)).items())
                for factors in (term.numerator, term.denominator)
            )
        )
    return len(signatures) == len(node.terms)


def _is_simplified_term(node: Node) -> bool:
    term = _flatten_term(node)
    if term.sign_count > 1:
        return False
    match term:
        case _Term([Number(mantissa), Power(Number(base), exponent)], []) if base == 10 and 1 <= mantissa < 10:
            if get_integer(exponent) is not None:
                return True
    others = [factor for factor in term.factors if not _is_literal(factor)]
    bases = [_split_power(factor)[0] for factor in others]
    root_indexes = [factor.parameter for factor in others if _is_numeric_root(factor) and isinstance(factor, Call)]
    if (
        not _has_simplified_coefficient(term)
        or len(set(bases)) < len(bases)
        or len(set(root_indexes)) < len(root_indexes)
        or any(map(_is_numeric_root, term.denominator))
        or not all(map(_is_simplified_factor, others))
    ):
        return False
    if not any(map(_is_expandable, others)):
        return True
    if not any(map(get_variables, term.denominator)):
        # Brackets remain only around a whole numerator, as in (x + 1)/2.
        is_single_sum = len(term.numerator) == 1 and isinstance(term.numerator[0], Sum)
        if not (is_single_sum and term.denominator) or any(map(_is_expandable, term.denominator)):
            return False
    inner_terms = [inner for base in bases if isinstance(base, Sum) for inner in base.terms]
    if any(_flatten_term(inner).denominator for inner in inner_terms):
        return False
    return are_coprime(Product((_ONE, *term.numerator)), Product((_ONE, *term.denominator)))


def _has_simplified_coefficient(term: _Term) -> bool:
    upper, lower = ([*filter(_is_literal, factors)] for factors in (term.numerator, term.denominator))
    if len(upper) > 1 or len(lower) > 1:
        return False
    if lower:
        numerator, denominator = get_integer(upper[0]) if upper else 1, get_integer(lower[0])
        return bool(numerator and denominator and denominator > 1 and gcd(numerator, denominator) == 1)
    match upper:
        case [MixedNumber(_, numerator, denominator)]:
            return numerator < denominator and gcd(numerator, denominator) == 1
        case [Percentage(operand)]:
            return _is_simplified(operand)
        case [Number(value)]:
            return len(term.factors) == 1 or (value != 0 and (value != 1 or len(term.numerator) == 1))
    return True


def _is_numeric_root(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "root" and not get_variables(node)


def _is_simplified_factor(node: Node) -> bool:
    if isinstance(node, Symbol):
        return True
    if not get_variables(node) and find_rational(evaluate_node(node, {})) is not None:
        return False
    match node:
        case Power(base, exponent):
            power = get_integer(exponent)
            is_reducible = isinstance(base, Product | Quotient | Power | Negation) or (
                isinstance(base, Call) and base.function == "root"
            )
            if power in (0, 1) or (power is not None and is_reducible):
                return False
            return _is_simplified(base) and _is_simplified(exponent)
        case Call("root", radicand, index) if index is not None:
            return _is_simplified(radicand) and not _has_perfect_power(radicand, get_integer(index) or 2)
        case Call(_, argument):
            return _is_simplified(argument)
    return _is_simplified(node)


def _has_perfect_power(radicand: Node, index: int) -> bool:
    for base, exponent in map(_split_power, _flatten_term(radicand).factors):
        if (get_integer(exponent) or 0) >= index:
            return True
        number = get_integer(base) or 1
        if index < number.bit_length():
            divisors = range(2, min(1 << (number.bit_length() // index + 1), 1000))
            if any(number % divisor**index == 0 for divisor in divisors):
                return True
    return False
