"""Check and format answers of type "number" and "expression"."""

import re
from contextlib import suppress
from dataclasses import replace
from decimal import Context, Decimal
from fractions import Fraction

from lessonflow.answers.forms import has_required_form
from lessonflow.answers.formulas import (
    ExpectedFormula,
    Statement,
    find_words,
    get_decimal_separator,
    parse_key,
    split_statement,
)
from lessonflow.answers.key import AnswerKey, CheckResult
from lessonflow.answers.latex import render_latex
from lessonflow.answers.notation import MAX_LENGTH, NotationError, TooLargeError
from lessonflow.answers.parser import Conventions, parse_readings
from lessonflow.answers.polynomials import render_in_form
from lessonflow.answers.tree import (
    CONSTANTS,
    Node,
    Number,
    Percentage,
    Symbol,
    get_variables,
    has_function,
    iter_nodes,
    strip_sign,
)
from lessonflow.answers.units import Unit, convert_value, find_unknown_name, is_standard_spelling, parse_unit
from lessonflow.answers.values import (
    UndefinedError,
    Value,
    are_equal,
    compare_formulas,
    convert_to_fraction,
    count_function_calls,
    evaluate_node,
    find_rational,
)
from lessonflow.languages import Phrase

_CONVERSION_TOLERANCE = Fraction(1, 10**12)
_MAX_FUNCTION_CALLS = 24
_MAX_DISPLAYED_BITS = 200
_PLAIN_DIGIT_COUNT = 12
_NUMERIC_TEXT = re.compile(r"[\d\s.,+\-*/^()%]+")
_LETTER_WITH_DIGITS = re.compile(r"([^\W\d_])(\d+)")
_CORRECT = CheckResult("correct")
_INCORRECT = CheckResult("incorrect")
_VERDICT_RANKS = {"correct": 0, "unclear": 1, "incorrect": 2, "other": 3}


def is_numeric_text(text: str) -> bool:
    return bool(_NUMERIC_TEXT.fullmatch(text))


def _ask_again(message: Phrase) -> CheckResult:
    return CheckResult("unclear", message=message)


def check_formula(key: AnswerKey, reply: str) -> CheckResult:
    expected_formulas = parse_key(key)
    try:
        if len(reply) <= MAX_LENGTH:
            return _check_statement(key, split_statement(reply, key), expected_formulas)
        if is_numeric_text(reply):
            raise TooLargeError
    except TooLargeError:
        return CheckResult("unclear", message=Phrase("answer.tooLarge"), is_plain=is_numeric_text(reply))
    except NotationError:
        pass
    if key.answer_type == "expression":
        message = Phrase("answer.enterExpression")
    else:
        message = Phrase("answer.enterQuantity" if expected_formulas[0].unit else "answer.enterNumber")
    return CheckResult("other", message=message, is_plain=is_numeric_text(reply))


def _check_statement(key: AnswerKey, reply: Statement, expected_formulas: tuple[ExpectedFormula, ...]) -> CheckResult:
    key_variables = frozenset().union(*(get_variables(expected.node) for expected in expected_formulas))
    known_letters = {name[0].lower() for name in key_variables | CONSTANTS}
    words = find_words(reply.formula)
    if reply.label in key_variables - {expected.statement.label for expected in expected_formulas}:
        raise NotationError
    if any(word[1:] and set(word.lower()) - known_letters for word in words):
        raise NotationError
    separator = get_decimal_separator(key)
    conventions = Conventions(
        separator,
        is_algebra=any(Symbol("e") in iter_nodes(expected.node) for expected in expected_formulas),
        is_log_decimal=any(has_function(expected.node, "log") for expected in expected_formulas),
    )
    formula = _LETTER_WITH_DIGITS.sub(
        lambda match: name + " " if (name := f"{match[1]}_{match[2]}") in key_variables else match[0], reply.formula
    )
    readings = parse_readings(formula, conventions)
    if sum(map(count_function_calls, readings)) > _MAX_FUNCTION_CALLS:
        raise TooLargeError
    variables = frozenset().union(*map(get_variables, readings))
    if variables and key.answer_type == "number":
        raise NotationError
    is_plain = len(variables - key_variables) <= 1 and all(len(word) <= 2 for word in words)

    unit = None
    if reply.unit:
        unit = parse_unit(reply.unit)
        has_key_unit = any(expected.unit for expected in expected_formulas)
        if not has_key_unit or find_unknown_name(unit):
            if len(reply.unit.split()) > 2:
                raise NotationError
            return _ask_again(Phrase("answer.unknownUnit" if has_key_unit else "answer.numberOnly"))
        is_plain = is_plain and is_standard_spelling(unit) and len(unit.factors) <= 2
    for name in sorted(key_variables - variables):
        if name.swapcase() in variables - key_variables:
            message = Phrase("answer.variableCase", expected=name, typed=name.swapcase())
            return CheckResult("unclear", message=message, is_plain=is_plain)

    results = []
    for node in readings:
        candidates = (_check_reading(key, reply, node, unit, expected) for expected in expected_formulas)
        result = min(candidates, key=lambda candidate: _VERDICT_RANKS[candidate.verdict])
        latex = render_latex(node, separator) + (rf"\ {unit.render_latex()}" if unit else "")
        results.append(replace(result, latex=latex, is_plain=is_plain))
    for result in results[1:]:
        if result.verdict != results[0].verdict:
            message = Phrase("answer.ambiguous", first=results[0].latex, second=result.latex)
            if re.fullmatch(r"-?[\d.,]+", reply.formula):
                numerals = [result.latex.replace("{,}", ",").partition("\\")[0] for result in results]
                message = Phrase("answer.ambiguousNumeral", first=numerals[0], second=numerals[1])
            return CheckResult("unclear", message=message, is_plain=is_plain)
    return results[0]


def _check_reading(
    key: AnswerKey, reply: Statement, node: Node, unit: Unit | None, expected: ExpectedFormula
) -> CheckResult:
    if reply.label and expected.statement.label and reply.label.lower() != expected.statement.label.lower():
        return _INCORRECT
    if reply.currency and expected.statement.currency not in ("", reply.currency):
        return _INCORRECT
    try:
        if key.answer_type == "number":
            result = _compare_numbers(node, unit, expected)
        else:
            comparison = compare_formulas(node, expected.node, expected.relative_tolerance)
            if comparison == "different domains":
                return _ask_again(Phrase("answer.domain"))
            result = _CORRECT if comparison == "equal" else _INCORRECT
        if result is _CORRECT and key.required_form and not has_required_form(node, key.required_form, expected.node):
            return _ask_again(Phrase(f"answer.form.{key.required_form}"))
    except UndefinedError:
        return _INCORRECT
    return result


def _compare_numbers(node: Node, unit: Unit | None, expected: ExpectedFormula) -> CheckResult:
    value, expected_value = evaluate_node(node, {}), evaluate_node(expected.node, {})
    relative_tolerance = expected.relative_tolerance
    if expected.unit is None and unit is not None:
        return _INCORRECT
    if expected.unit is not None and unit != expected.unit:
        if unit is None:
            return _ask_again(Phrase("answer.missingUnit"))
        if (value := convert_value(convert_to_fraction(value), unit, expected.unit)) is None:
            return _INCORRECT
        relative_tolerance = max(relative_tolerance, _CONVERSION_TOLERANCE)

    def is_accepted(candidate: Value) -> bool:
        if are_equal(candidate, expected_value, relative_tolerance):
            return True
        distance = abs(convert_to_fraction(candidate) - convert_to_fraction(expected_value))
        return expected.absolute_tolerance is not None and distance <= expected.absolute_tolerance

    if is_accepted(value):
        return _CORRECT
    is_percentage = isinstance(strip_sign(node), Percentage)
    if is_percentage != isinstance(strip_sign(expected.node), Percentage):
        if is_percentage and is_accepted(value * 100):
            return _ask_again(Phrase("answer.numberOnly"))
        if not is_percentage and is_accepted(value / 100):
            return _ask_again(Phrase("answer.missingPercent"))
    if expected.absolute_tolerance is None and _is_rounded_value(node, value, expected, expected_value):
        return _ask_again(Phrase("answer.rounded"))
    return _INCORRECT


def _is_terminating(value: Fraction) -> bool:
    return pow(10, value.denominator.bit_length(), value.denominator) == 0


def _is_rounded_value(node: Node, value: Value, expected: ExpectedFormula, expected_value: Value) -> bool:
    """Return whether `node` is a rounding, or a truncation to two or more decimals, of an infinite decimal."""
    numeral, rational = strip_sign(node), find_rational(expected_value)
    if rational is not None and _is_terminating(rational) and not expected.relative_tolerance:
        return False
    if not isinstance(numeral, Number) or not (match := re.fullmatch(r"\d*\.(\d+)", numeral.text)):
        return False
    distance = abs(convert_to_fraction(value) - convert_to_fraction(expected_value))
    return bool(value) and distance < Fraction(1, 10 ** len(match[1])) / (1 if match[1][1:] else 2)


def format_formula(key: AnswerKey, *, as_plain_text: bool = False) -> str:
    """Return the first accepted answer as Markdown, evaluated or in the required form.

    With `as_plain_text`, a number that needs a formula is rounded instead.
    """
    expected = parse_key(key)[0]
    statement, separator = expected.statement, get_decimal_separator(key)
    text = None if get_variables(expected.node) or key.required_form == "factored" else _format_number(expected)
    if text is None and as_plain_text:
        text = _format_decimal(convert_to_fraction(evaluate_node(expected.node, {})), _PLAIN_DIGIT_COUNT)
    if text is None:
        latex = render_latex(expected.node, separator)
        with suppress(TooLargeError, UndefinedError):  # The key is then displayed as it was written.
            if key.required_form and not has_required_form(expected.node, key.required_form, expected.node):
                latex = render_in_form(expected.node, key.required_form)
        text = f"${latex}$"
    else:
        text = text.replace(".", separator)
    unit = re.sub(r"\^[({]?([23])[)}]?", lambda match: "²³"[int(match[1]) - 2], statement.unit).replace("*", "·")
    if statement.currency == "kr":
        unit = "kr."
    elif statement.currency:
        text = statement.currency.replace("$", r"\$") + text
    return (f"{statement.label} = " if statement.label else "") + f"{text} {unit}".strip()


def _format_number(expected: ExpectedFormula) -> str | None:
    """Return the value as a decimal if the key uses decimals or has a tolerance, and otherwise as a fraction."""
    value = evaluate_node(expected.node, {})
    rational, exact_value = find_rational(value), convert_to_fraction(value)
    if max(exact_value.numerator.bit_length(), exact_value.denominator.bit_length()) > 4 * _MAX_DISPLAYED_BITS:
        return None
    if isinstance(numeral := strip_sign(expected.node), Number) and "e" not in numeral.text:
        return ("-" if value < 0 else "") + numeral.text
    scale, suffix = (100, "%") if isinstance(numeral, Percentage) else (1, "")
    has_decimals = any(isinstance(child, Number) and not child.text.isdigit() for child in iter_nodes(expected.node))
    if rational is not None and _is_terminating(rational) and (has_decimals or suffix):
        return _format_decimal(rational * scale, _MAX_DISPLAYED_BITS) + suffix
    if expected.absolute_tolerance:
        digit_count = len(str(int(abs(exact_value) / expected.absolute_tolerance))) + 1
        return _format_decimal((rational or exact_value) * scale, max(digit_count, 3)) + suffix
    return None if rational is None else f"{rational * scale}{suffix}"


def _format_decimal(value: Fraction, digit_count: int) -> str:
    context = Context(prec=digit_count)
    decimal = context.divide(Decimal(value.numerator), Decimal(value.denominator)).normalize(context)
    return f"{decimal:f}" if -7 < decimal.adjusted() < 15 else f"{decimal:e}".replace("e+", "e")
