"""The functions `calculate` and `check_number` of a workflow's expressions. Their arguments may be a model's text."""

from lessonflow.answers.checking import check_answer, validate_key
from lessonflow.answers.key import AnswerKey, AnswerKeyError
from lessonflow.answers.maths import format_formula
from lessonflow.errors import format_suggestion
from lessonflow.languages import LANGUAGES
from lessonflow.workflow.expressions.signatures import ANSWER_FUNCTIONS
from lessonflow.workflow.expressions.syntax import ExpressionError


def _create_key(answer: str, language: str) -> AnswerKey | None:
    if language not in LANGUAGES:
        raise ExpressionError(f'"{language}" is not a language code.{format_suggestion(language, LANGUAGES)}')
    key = AnswerKey("number", (answer,), required_form="simplified", language=language)
    try:
        validate_key(key)
    except AnswerKeyError:
        return None
    return key


def calculate(text: str, language: str = "en") -> str:
    """Return the value of `text` as plain text that is a valid key itself, or "" if `text` is no calculation."""
    key = _create_key(text, language)
    return format_formula(key, as_plain_text=True) if key else ""


def check_number(reply: str, answer: str, language: str = "en") -> str:
    key = _create_key(answer, language)
    return check_answer(key, reply).verdict if key else "other"


def register_functions() -> None:
    ANSWER_FUNCTIONS.update(calculate=calculate, check_number=check_number)
