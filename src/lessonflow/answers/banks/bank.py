"""The result of an import, and the validation that all formats share."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lessonflow.answers.checking import validate_key
from lessonflow.answers.key import AnswerKey, AnswerKeyError
from lessonflow.files.content import UnreadableError
from lessonflow.languages import Phrase

MAX_QUESTIONS = 5_000
_EXCERPT_LENGTH = 60

Record = dict[str, Any]


class QuestionError(Exception):
    """One question cannot be imported. The argument is a `Phrase` with the reason."""


@dataclass(frozen=True)
class ImportProblem:
    """A question that was not imported, or was imported without one of its parts.

    Attributes:
        message: The location in the file, the start of the question and the reason.
        is_skipped: Whether the question is missing from the result.
    """

    message: Phrase
    is_skipped: bool

    def __str__(self) -> str:
        return str(self.message)


class QuestionBank(list[Record]):
    """A list of records for a question node's `source`.

    Attributes:
        problems: Each question that was skipped or changed. An entry has `message` and `is_skipped`.
    """

    def __init__(self, records: Iterable[Record] = ()) -> None:
        super().__init__(records)
        self.problems: list[ImportProblem] = []


class BankBuilder:
    def __init__(self, language: str) -> None:
        self.language = language
        self.bank = QuestionBank()

    def add_question(self, location: Phrase, text: str, convert: Callable[[list[Phrase]], list[Record]]) -> None:
        """Add the records that `convert` returns. It appends to its argument a note on each part that it omits."""
        if len(self.bank) + len(self.bank.problems) > 2 * MAX_QUESTIONS or len(self.bank) >= MAX_QUESTIONS:
            raise UnreadableError(Phrase("bank.tooMany", limit=MAX_QUESTIONS))
        notes: list[Phrase] = []
        try:
            records = [self._validate_record(record) for record in convert(notes)]
        except (QuestionError, AnswerKeyError) as error:
            self.add_problem(location, text, error.args[0], is_skipped=True)
            return
        self.bank += records
        if notes:
            self.add_problem(location, text, Phrase("file.lines", lines=list(dict.fromkeys(notes))), is_skipped=False)

    def add_problem(self, location: Phrase, text: str, reason: Phrase, *, is_skipped: bool) -> None:
        excerpt = " ".join(re.sub(r"</?[a-z][^<>]*>", " ", text).split())
        excerpt = excerpt if len(excerpt) <= _EXCERPT_LENGTH else f"{excerpt[:_EXCERPT_LENGTH]}…"
        phrase_key = "bank.skipped" if is_skipped else "bank.changed"
        message = Phrase(phrase_key, location=location, text=excerpt, reason=reason)
        self.bank.problems.append(ImportProblem(message, is_skipped))

    def _validate_record(self, record: Record) -> Record:
        """`record["answer"]` is a list. The result has no empty keys, and a single answer is a string."""
        if not record["text"].strip():
            raise QuestionError(Phrase("bank.noText"))
        answers = record["answer"]
        validate_key(
            AnswerKey(
                "text" if record["answer_type"] == "open" else record["answer_type"],
                tuple(answers),
                tuple(record.get("options", ())),
                record.get("tolerance", ""),
                language=self.language,
            )
        )
        points = record.get("points", 1)
        record |= {
            "answer": answers if answers[1:] else answers[0],
            "points": int(points) if points % 1 == 0 else points,
        }
        return {key: value for key, value in record.items() if value or key == "points"}


def parse_points(text: str) -> float:
    try:
        points = float(text.replace(",", ".") or 1)
    except ValueError:
        points = -1
    if not 0 <= points < 1e9:
        raise QuestionError(Phrase("bank.badValue", key="points", value=text))
    return points
