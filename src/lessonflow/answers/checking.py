"""The operations on an answer key, for every answer type. All of them are thread-safe."""

import re

from lessonflow.answers.formulas import parse_key, split_statement
from lessonflow.answers.key import AnswerKey, AnswerKeyError, CheckResult
from lessonflow.answers.maths import check_formula, format_formula
from lessonflow.answers.notation import MAX_LENGTH
from lessonflow.answers.polynomials import is_sympy_loaded, load_sympy
from lessonflow.answers.texts import check_choice, check_text, get_correct_indexes
from lessonflow.answers.units import is_registry_loaded, load_registry
from lessonflow.languages import Phrase

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>$~|#]")


def validate_key(key: AnswerKey) -> None:
    """Raise `AnswerKeyError` if replies cannot be checked against `key`."""
    if not key.answers or not all(answer.strip() for answer in key.answers):
        raise AnswerKeyError(Phrase("answerKey.empty"))
    if key.answer_type == "choice":
        get_correct_indexes(key)
    elif key.answer_type != "text":
        parse_key(key)


def check_answer(key: AnswerKey, reply: str) -> CheckResult:
    """Check `reply`, which may be any text. Raise `AnswerKeyError` only if `key` is invalid."""
    validate_key(key)
    if key.answer_type == "text":
        return check_text(key, reply)
    return check_choice(key, reply) if key.answer_type == "choice" else check_formula(key, reply)


def format_answer(key: AnswerKey) -> str:
    """Return the correct answer as Markdown. A number is evaluated, so that "5/2 + 1/4" gives "11/4"."""
    validate_key(key)
    if key.answer_type == "text":
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", key.answers[0].strip())
    if key.answer_type == "choice":
        return "; ".join(key.options[index] for index in sorted(get_correct_indexes(key)))
    return format_formula(key)


def needs_libraries(key: AnswerKey) -> bool:
    """Return whether using `key` may import SymPy or Pint, which takes seconds."""
    if key.answer_type in ("text", "choice"):
        return False
    statements = [split_statement(answer[:MAX_LENGTH], key) for answer in key.answers]
    if not is_registry_loaded() and any(statement.unit for statement in statements):
        return True
    is_symbolic = any(re.search(r"[^\W\d]|[√∛]", statement.formula) for statement in statements)
    return key.required_form is not None and is_symbolic and not is_sympy_loaded()


def load_libraries() -> None:
    load_sympy()
    load_registry()
