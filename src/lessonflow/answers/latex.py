"""Render a syntax tree as LaTeX."""

from lessonflow.answers.notation import GREEK_LETTERS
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
)

_SYMBOLS = {letter: f"\\{name}" for name, letter in GREEK_LETTERS.items()} | {"°": r"{}^\circ"}


def render_latex(node: Node, decimal_separator: str = ".") -> str:
    return _render_node(node).replace(".", "{,}" if decimal_separator == "," else ".")


def _render_operand(node: Node, *bracketed_types: type) -> str:
    return rf"\left({_render_node(node)}\right)" if isinstance(node, bracketed_types) else _render_node(node)


def _render_node(node: Node) -> str:
    match node:
        case Number(_, text):
            mantissa, _, exponent = text.partition("e")
            return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
        case MixedNumber(whole, numerator, denominator):
            return rf"{whole}\tfrac{{{numerator}}}{{{denominator}}}"
        case Symbol(name):
            letter, _, subscript = name.partition("_")
            return _SYMBOLS.get(letter, letter) + (f"_{{{subscript}}}" if subscript else "")
        case Negation(operand):
            return "-" + _render_operand(operand, Sum, Negation)
        case Percentage(operand):
            return _render_operand(operand, Sum, Product) + r"\%"
        case Sum(terms):
            first, *others = (_render_operand(term, Sum) for term in terms)
            return first + "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in others)
        case Product(factors):
            latex = _render_operand(factors[0], Sum)
            for factor in factors[1:]:
                factor_latex = _render_operand(factor, Sum, Negation)
                needs_dot = factor_latex.startswith((*"0123456789.-", r"\frac"))
                latex += (r" \cdot " if needs_dot else " ") + factor_latex
            return latex
        case Quotient(Negation(numerator), denominator) if not isinstance(numerator, Negation):
            return "-" + _render_node(Quotient(numerator, denominator))
        case Quotient(numerator, denominator):
            return rf"\frac{{{_render_node(numerator)}}}{{{_render_node(denominator)}}}"
        case Power(base, exponent):
            is_atom = isinstance(base, Symbol) or (isinstance(base, Number) and "e" not in base.text)
            return f"{_render_node(base) if is_atom else _render_operand(base, object)}^{{{_render_node(exponent)}}}"
        case Call():
            return _render_call(node)


def _render_call(call: Call) -> str:
    if call.function == "abs":
        return rf"\left|{_render_node(call.argument)}\right|"
    if call.parameter is None:
        name = f"arc{call.function[1:]}" if call.function.startswith("a") else call.function
        name = f"operatorname{{{name}}}" if name.startswith("arc") and name.endswith("h") else name
        return f"\\{name}{_render_operand(call.argument, object)}"
    if call.function == "log":
        return rf"\log_{{{_render_node(call.parameter)}}}{_render_operand(call.argument, object)}"
    index = "" if get_integer(call.parameter) == 2 else f"[{_render_node(call.parameter)}]"
    return rf"\sqrt{index}{{{_render_node(call.argument)}}}"
