"""Checking a learner's answer against a key, with no model, and importing question banks."""

from lessonflow.answers.banks.bank import QuestionBank
from lessonflow.answers.banks.importing import get_bank_suffixes, import_questions, parse_questions
from lessonflow.answers.banks.tables import is_quantity
from lessonflow.answers.checking import check_answer, format_answer, load_libraries, needs_libraries, validate_key
from lessonflow.answers.functions import register_functions
from lessonflow.answers.key import AnswerKey, AnswerKeyError, CheckResult
from lessonflow.answers.texts import find_options

register_functions()

__all__ = [
    "AnswerKey",
    "AnswerKeyError",
    "CheckResult",
    "QuestionBank",
    "check_answer",
    "find_options",
    "format_answer",
    "get_bank_suffixes",
    "import_questions",
    "is_quantity",
    "load_libraries",
    "needs_libraries",
    "parse_questions",
    "validate_key",
]
