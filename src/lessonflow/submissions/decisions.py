"""The teacher's decisions about submissions, and the questions that resolve ambiguities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError

from lessonflow.errors import FileError, format_suggestion
from lessonflow.languages import Phrase

LearnerName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
StringList = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class TableDecisions(BaseModel):
    """A field that is None is inferred from the table."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    name: StringList | None = None
    """The columns that make up the name. Empty for an anonymous form."""
    id: str | None = None
    answers: StringList | None = None
    questions: dict[str, str] = {}
    """By answer column, the number of its question in the test."""
    is_draft: bool = False
    """Whether the teacher is still editing these, and has yet to confirm them."""
    header_row: int | None = None
    """Numbered from 1. 0 means that the table has no header."""
    use: Literal["rows", "file"] | None = None
    """Whether the table has a row per learner, or is one learner's file."""


class Decisions(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    tables: dict[str, TableDecisions] = {}
    learners: dict[str, tuple[LearnerName, str]] = {}
    """By file key, the name and ID of a known owner. The files with one ID are one learner's."""
    owners: dict[str, LearnerName] = {}
    """The learner's name by submission key, which can merge and split learners."""
    names: dict[str, LearnerName] = {}
    """The corrected name by detected name. Learners with the same corrected name are merged."""
    ids: dict[str, str] = {}
    leave_out: dict[str, bool] = {}
    """False includes an item that is excluded by default."""
    replace: dict[LearnerName, StringList] = {}
    """By learner name, the keys of the submissions that replace all their others."""
    answers: dict[str, str] = {}
    """By a question's `key`, or by its `kind` to answer all questions of that type."""


def parse_decisions(raw_decisions: Mapping[str, Any]) -> Decisions:
    try:
        return Decisions.model_validate(raw_decisions)
    except ValidationError as error:
        first_error = error.errors()[0]
        key_path = ".".join(map(str, first_error["loc"]))
        hint = format_suggestion(key_path, Decisions.model_fields) if len(first_error["loc"]) == 1 else ""
        raise FileError(f'The decision "{key_path}" cannot be used: {first_error["msg"]}.{hint}') from None


@dataclass(frozen=True)
class RosterQuestion:
    kind: str
    subject: str
    text: Phrase
    options: dict[str, str]
    """The label of each possible answer."""
    answer: str | None = None

    @property
    def key(self) -> str:
        return f"{self.kind}: {self.subject}"


@dataclass(frozen=True)
class Exclusion:
    key: str
    text: str
    reason: Phrase


class DecisionContext:
    """The teacher's decisions, and the questions and exclusions that are collected while applying them."""

    def __init__(self, decisions: Decisions) -> None:
        self.decisions = decisions
        self.questions: dict[str, RosterQuestion] = {}
        self.exclusions: list[Exclusion] = []
        self.excludable_keys: set[str] = set()
        self.detected_names: set[str] = set()

    def ask_question(self, question_type: str, subject: str, text: Phrase, options: Mapping[str, str]) -> str | None:
        """Record a question, and return the teacher's answer if there is a valid one."""
        answers = self.decisions.answers
        answer = answers.get(f"{question_type}: {subject}", answers.get(question_type))
        question = RosterQuestion(question_type, subject, text, dict(options), answer if answer in options else None)
        return self.questions.setdefault(question.key, question).answer

    def apply_exclusion(self, key: str, text: str = "", reason: Phrase | None = None) -> bool:
        """Return whether `key` is excluded, and record it if so. With a `reason`, it is excluded by default."""
        self.excludable_keys.add(key)
        if is_excluded := self.decisions.leave_out.get(key, reason is not None):
            self.exclusions.append(Exclusion(key, text, reason or Phrase("work.byYou")))
        return is_excluded
