"""Parse a key or a reply of type "number" or "expression" into its label, formula and unit."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from lessonflow.answers.key import AnswerKey, AnswerKeyError
from lessonflow.answers.latex import render_latex
from lessonflow.answers.notation import (
    FUNCTION_PATTERN,
    MAX_LENGTH,
    NotationError,
    TooLargeError,
    normalize_notation,
    replace_greek_names,
    split_label,
)
from lessonflow.answers.parser import Conventions, parse_readings
from lessonflow.answers.tree import Node, Percentage, get_variables, strip_sign
from lessonflow.answers.units import Unit, find_unknown_name, parse_unit
from lessonflow.answers.values import UndefinedError, compare_formulas, convert_to_fraction, evaluate_node, has_value
from lessonflow.languages import Phrase, load_phrases

_CURRENCY = re.compile(r"^(-?) ?([$€£]|kr\b\.?) ?|()( ?[$€£]| ?\bkr)$")
_TIMES_LETTER = re.compile(r"(?<=[\d)]) ?[xX] ?(?=[-\d(])")
_PERCENT_WORD = re.compile(r" ?(?:per ?cent|procent|pct)$", re.IGNORECASE)
# The longest prefix of numerals, operators, constants, and functions that have an argument.
_NUMERIC_PREFIX = re.compile(
    rf"(?:\d[eE](?=[-+]?\d)|\\frac|\\root|(?i:{FUNCTION_PATTERN})(?= ?[\d(\[{{_πe]|\^\S+\(| pi| abs)"
    r"|(?:[pP]i|π|e)(?![^\W\d_])|°(?= ?\))|[_\d]|[^\w°])*"
)
_ROUNDED_DECIMAL = re.compile(r"(?<![\d.,])\d+\.\d{6,}(?:e[-+]?\d{1,3})?(?![\d.,])")
_ROUNDED_DIGIT_COUNT = 10
_ROUNDING_TOLERANCE = Fraction(1, 10**11)
_MAX_VARIABLE_RUN = 4


@dataclass(frozen=True)
class Statement:
    """A normalized text, split into its parts, such as "v", "3/4" and "m/s"."""

    label: str
    formula: str
    unit: str = ""
    currency: str = ""


@dataclass(frozen=True)
class ExpectedFormula:
    statement: Statement
    node: Node
    unit: Unit | None
    relative_tolerance: Fraction
    """Nonzero if the key has a decimal that a template rounded."""
    absolute_tolerance: Fraction | None


def get_decimal_separator(key: AnswerKey) -> str:
    return load_phrases(key.language)["number.decimal"]


def split_statement(text: str, key: AnswerKey) -> Statement:
    label, formula = split_label(normalize_notation(text))
    if key.answer_type == "expression":
        return Statement(label, formula)
    currency = ""
    if match := _CURRENCY.search(formula):
        currency = (match[2] or match[4]).strip(" .")
        formula = formula[: match.start()] + (match[1] or "") + formula[match.end() :]
    formula = _PERCENT_WORD.sub("%", _TIMES_LETTER.sub("*", formula))
    prefix = _NUMERIC_PREFIX.match(formula)
    number = prefix[0] if prefix else ""
    if number != formula:
        number = number.rstrip(" */(")
    return Statement(label, number, formula[len(number) :].strip(), currency)


def find_words(formula: str) -> list[str]:
    """Return the runs of letters in `formula`, without function names and subscripts."""
    text = re.sub(rf"\\frac|\\root|(?i:{FUNCTION_PATTERN})|_\{{\w+\}}|_[A-Za-z]", " ", replace_greek_names(formula))
    return re.findall(r"[^\W\d_]+", text)


@lru_cache(maxsize=2048)
def parse_key(key: AnswerKey) -> tuple[ExpectedFormula, ...]:
    """Return the formula of each accepted answer, or raise `AnswerKeyError`."""
    return tuple(_parse_answer(answer, key) for answer in key.answers)


def _parse_answer(answer: str, key: AnswerKey) -> ExpectedFormula:
    try:
        if len(answer) > MAX_LENGTH:
            raise TooLargeError
        statement = split_statement(answer, key)
        is_algebra = key.answer_type == "expression"
        if is_algebra and any(len(word) > _MAX_VARIABLE_RUN for word in find_words(statement.formula)):
            raise NotationError
        conventions = Conventions(get_decimal_separator(key), is_key=True, is_algebra=is_algebra)
        node, *alternatives = parse_readings(_ROUNDED_DECIMAL.sub(_restore_fraction, statement.formula), conventions)
        if not has_value(node):
            raise UndefinedError
        for alternative in alternatives:
            if compare_formulas(alternative, node) != "equal":
                readings = {"first": f"${render_latex(node)}$", "second": f"${render_latex(alternative)}$"}
                raise AnswerKeyError(Phrase("answerKey.ambiguous", answer=answer, **readings))
        if not is_algebra and get_variables(node):
            raise NotationError
        unit = parse_unit(statement.unit) if statement.unit else None
    except NotationError:
        phrase_key = "answerKey.notNumber" if key.answer_type == "number" else "answerKey.notExpression"
        raise AnswerKeyError(Phrase(phrase_key, answer=answer)) from None
    except UndefinedError:
        raise AnswerKeyError(Phrase("answerKey.undefined", answer=answer)) from None
    except TooLargeError:
        raise AnswerKeyError(Phrase("answerKey.tooLarge", answer=answer[:60])) from None
    if unit and (name := find_unknown_name(unit)):
        raise AnswerKeyError(Phrase("answerKey.unknownUnit", answer=answer, unit=name))
    is_rounded = any(map(_is_rounded, _ROUNDED_DECIMAL.findall(statement.formula)))
    tolerance = _parse_tolerance(key, statement, node) if key.tolerance.strip() and not is_algebra else None
    return ExpectedFormula(statement, node, unit, _ROUNDING_TOLERANCE if is_rounded else Fraction(0), tolerance)


def _is_rounded(numeral: str) -> bool:
    return len(numeral.partition("e")[0].replace(".", "").lstrip("0")) >= _ROUNDED_DIGIT_COUNT


def _restore_fraction(match: re.Match[str]) -> str:
    """A template renders 1/3 as 0.333333333333. Return the fraction that such a numeral was rounded from, if any."""
    value = Fraction(match[0])
    fraction = value.limit_denominator(1000)
    return (
        f"({fraction})" if _is_rounded(match[0]) and abs(fraction - value) < value * _ROUNDING_TOLERANCE else match[0]
    )


def _parse_tolerance(key: AnswerKey, answer: Statement, answer_node: Node) -> Fraction:
    """Return the absolute tolerance. A number is in the answer's unit, or in percentage points for a percentage."""
    try:
        statement = split_statement(re.sub(r"^\s*(±|\+/?-)", "", key.tolerance[:MAX_LENGTH]), key)
        node, *alternatives = parse_readings(statement.formula, Conventions(get_decimal_separator(key), is_key=True))
        if alternatives or get_variables(node) or statement.unit not in ("", answer.unit):
            raise NotationError
        if (tolerance := convert_to_fraction(evaluate_node(node, {}))) < 0:
            raise NotationError
    except NotationError, UndefinedError, TooLargeError:
        raise AnswerKeyError(Phrase("answerKey.tolerance", tolerance=key.tolerance)) from None
    if isinstance(node, Percentage):
        return tolerance * abs(convert_to_fraction(evaluate_node(answer_node, {})))
    return tolerance / 100 if isinstance(strip_sign(answer_node), Percentage) else tolerance
