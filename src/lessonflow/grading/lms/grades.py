"""The input and the result of an export, which are the same for every LMS."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from lessonflow.languages import Phrase, translate
from lessonflow.submissions.learners import LmsIdentity

LmsFormat = Literal["moodle", "canvas"]


@dataclass(frozen=True)
class LearnerGrade:
    name: str
    points: float | None
    """None if the learner has no complete result."""
    max_points: float
    id: str = ""
    """An email address or a student number."""
    identity: LmsIdentity | None = None
    grade: str = ""
    """The grade's name, for an assignment that is graded on a scale."""
    feedback: Mapping[str, str] = field(default_factory=dict)
    """Plain text, by heading."""
    feedback_page: str = ""
    """An HTML document."""

    def get_identity(self, platform: LmsFormat) -> LmsIdentity | None:
        return self.identity if self.identity and self.identity.platform == platform else None

    def format_points(self, max_points: float) -> str:
        """Return the points rescaled to `max_points`, with at most two decimals. Both systems read a decimal point."""
        share = (self.points or 0) / self.max_points if self.max_points else 0
        return format_number(share * max_points)


@dataclass(frozen=True)
class LmsExport:
    table: bytes
    feedback_zip: bytes | None
    notices: Sequence[Phrase]
    """Names each learner who has no grade in `table`, with the cause."""

    def get_files(self, table_name: str) -> dict[str, bytes]:
        zip_name = f"{PurePath(table_name).stem}-feedback.zip"
        return {table_name: self.table} | ({zip_name: self.feedback_zip} if self.feedback_zip else {})

    def encode_download(self, table_name: str, language: str) -> tuple[dict[str, str], list[str]]:
        """Return the files in base64 by name, and the translated notices, for a browser."""
        files = {name: base64.b64encode(content).decode() for name, content in self.get_files(table_name).items()}
        return files, [translate(notice, language) for notice in self.notices]


def format_number(number: float) -> str:
    return f"{number:.2f}".rstrip("0").removesuffix(".")


def list_notices(names_by_phrase_key: Mapping[str, Sequence[str]]) -> list[Phrase]:
    return [Phrase(key, names=", ".join(names)) for key, names in names_by_phrase_key.items() if names]
