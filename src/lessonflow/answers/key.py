"""The key of a question, and the result of checking a reply against it."""

from dataclasses import dataclass
from typing import Literal

from lessonflow.errors import LessonflowError
from lessonflow.languages import Phrase

RequiredForm = Literal["simplified", "expanded", "factored"]
Verdict = Literal["correct", "incorrect", "unclear", "other"]


class AnswerKeyError(LessonflowError):
    """Replies cannot be checked against an answer key."""


@dataclass(frozen=True)
class AnswerKey:
    """A question's key, with its templates rendered. A field that `answer_type` does not use is ignored."""

    answer_type: Literal["text", "number", "expression", "choice"]
    answers: tuple[str, ...]
    """Alternatives, except for a choice, where all of them must be chosen."""
    options: tuple[str, ...] = ()
    tolerance: str = ""
    required_form: RequiredForm | None = None
    case_sensitive: bool = False
    language: str = "en"


@dataclass(frozen=True)
class CheckResult:
    verdict: Verdict
    """An "unclear" reply must be entered again, and an "other" reply is no answer of this type."""
    latex: str = ""
    """How the reply was parsed, without dollar signs."""
    message: Phrase | None = None
    """Markdown that says what to enter, if `verdict` is "unclear" or "other"."""
    is_plain: bool = False
    """Whether the reply is only notation or options, with no words of the learner's own."""
