"""Polynomial algebra with SymPy. Expressions are built from a syntax tree, because SymPy's parsers call `eval`."""

import threading
from math import comb, prod
from typing import Any

from lessonflow.answers.key import RequiredForm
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
    get_children,
    get_integer,
    get_variables,
    iter_nodes,
    strip_sign,
)

_MAX_DEGREE = 24
_MAX_TERMS = 300
_MAX_VARIABLES = 6
_import_lock = threading.Lock()
_sympy: Any = None


def is_sympy_loaded() -> bool:
    return _sympy is not None


def load_sympy() -> Any:
    global _sympy
    with _import_lock:
        if _sympy is None:
            import sympy

            sympy.factor_list(sympy.Symbol("x") ** 2 - 1)  # The first call imports further modules.
            _sympy = sympy
    return _sympy


def _estimate_expansion(node: Node) -> tuple[int, int]:
    """Return upper bounds on the degree and term count of `node` when expanded, or raise `TooLargeError`."""
    sizes = [_estimate_expansion(child) for child in get_children(node)]
    degrees, term_counts = [degree for degree, _ in sizes], [term_count for _, term_count in sizes]
    match node:
        case Sum():
            degree, term_count = max(degrees), sum(term_counts)
        case Power(_, exponent):
            literals = [child.value for child in iter_nodes(exponent) if isinstance(child, Number)]
            is_nested = any(isinstance(child, Power) for child in iter_nodes(exponent))
            bound = int(prod(max(literal, 1 / literal) + 1 for literal in literals if literal))
            power = abs(get_integer(exponent) or bound)
            if is_nested or power > _MAX_DEGREE:
                raise TooLargeError
            degree, term_count = max(degrees[0], 1) * power, comb(term_counts[0] + power - 1, power)
        case _:
            degree, term_count = sum(degrees) + isinstance(node, Symbol), prod(term_counts)
    if degree > _MAX_DEGREE or term_count > _MAX_TERMS:
        raise TooLargeError
    return degree, term_count


def _convert_to_sympy(node: Node) -> Any:
    _estimate_expansion(node)
    if len(get_variables(node)) > _MAX_VARIABLES:
        raise TooLargeError
    return _convert_node(node, load_sympy())


def _convert_node(node: Node, sympy: Any) -> Any:
    operands = [_convert_node(child, sympy) for child in get_children(node)]
    match node:
        case Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case MixedNumber(whole, numerator, denominator):
            return whole + sympy.Rational(numerator, denominator)
        case Symbol(name):
            constants = {"π": sympy.pi, "e": sympy.E, "°": sympy.pi / 180}
            return constants[name] if name in constants else sympy.Symbol(name, real=True)
        case Negation():
            return -operands[0]
        case Percentage():
            return operands[0] / 100
        case Sum():
            return sympy.Add(*operands)
        case Product():
            return sympy.Mul(*operands)
        case Quotient():
            return operands[0] / operands[1]
        case Power():
            return operands[0] ** operands[1]
        case Call(function):
            return getattr(sympy, "Abs" if function == "abs" else function)(*operands)


def _convert_to_polynomials(*nodes: Node) -> list[Any]:
    """Convert `nodes` to polynomials over the rationals, in which any other subexpression is a variable."""
    generators: dict[Node, Node] = {}

    def replace_generators(node: Node) -> Node:
        match node:
            case Number() | MixedNumber():
                return node
            case Negation(operand) | Percentage(operand):
                return type(node)(replace_generators(operand))
            case Sum(operands) | Product(operands):
                return type(node)(tuple(map(replace_generators, operands)))
            case Quotient(numerator, denominator) if isinstance(strip_sign(denominator), Number):
                return Quotient(replace_generators(numerator), denominator)
            case Power(base, exponent) if (get_integer(exponent) or 0) > 0:
                return Power(replace_generators(base), exponent)
        return generators.setdefault(node, Symbol(f"x_{len(generators)}"))

    expressions = [_convert_to_sympy(replace_generators(node)) for node in nodes]
    symbols = [_convert_to_sympy(symbol) for symbol in generators.values()] or [load_sympy().Dummy()]
    return [load_sympy().Poly(expression, *symbols) for expression in expressions]


def is_irreducible(node: Node) -> bool:
    """Return whether `node` has no polynomial factor over the rationals, and no common integer factor."""
    [polynomial] = _convert_to_polynomials(node)
    content, factors = polynomial.factor_list()
    has_integer_factor = polynomial.domain.is_ZZ and abs(content) != 1
    return not has_integer_factor and [multiplicity for _, multiplicity in factors] == [1]


def are_coprime(numerator: Node, denominator: Node) -> bool:
    left, right = _convert_to_polynomials(numerator, denominator)
    return bool(left.gcd(right).is_one)


def render_in_form(node: Node, required_form: RequiredForm) -> str:
    """Return the LaTeX of `node`, rewritten in `required_form`."""
    sympy, expression = load_sympy(), _convert_to_sympy(node)
    if required_form == "factored":
        expression = sympy.factor(expression)
    elif required_form == "expanded":
        expression = sympy.expand(expression)
    else:
        expression = sympy.cancel(expression) if expression.free_symbols else sympy.expand(sympy.radsimp(expression))
    return str(sympy.latex(expression, ln_notation=True, inv_trig_style="full"))
