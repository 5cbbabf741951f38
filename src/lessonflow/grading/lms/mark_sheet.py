"""Convert a mark sheet to the grades that are exported."""

from collections.abc import Mapping, Sequence
from typing import Any

from lessonflow.files.blobs import Blob
from lessonflow.grading.lms.grades import LearnerGrade, LmsFormat
from lessonflow.grading.reports import render_feedback_page
from lessonflow.grading.sheet import Sheet, get_visible_feedback
from lessonflow.languages import format_phrase
from lessonflow.submissions.learners import LmsIdentity

SubmissionRecords = Sequence[Mapping[str, Any] | None]


def _list_identities(submissions: SubmissionRecords) -> list[LmsIdentity | None]:
    return [LmsIdentity(**record["lms"]) if record and record.get("lms") else None for record in submissions]


def get_lms_format(submissions: SubmissionRecords) -> LmsFormat | None:
    """Return the LMS from which `submissions` were downloaded."""
    return next((identity.platform for identity in _list_identities(submissions) if identity), None)


def find_worksheet(submissions: SubmissionRecords, blobs: Mapping[str, Blob]) -> bytes | None:
    """Return Moodle's grading worksheet, if it was handed in with `submissions`."""
    digests = (identity.worksheet for identity in _list_identities(submissions) if identity)
    return next((blobs[digest].data for digest in digests if digest and digest in blobs), None)


def list_sheet_grades(sheet: Sheet, submissions: SubmissionRecords, language: str) -> list[LearnerGrade]:
    return [
        LearnerGrade(
            learner["name"],
            learner["total"],
            sheet["out_of"],
            id=learner["id"],
            identity=identity,
            grade=learner["grade"],
            feedback={
                format_phrase(language, "marks.question", question=question): text
                for question, text in get_visible_feedback(sheet, learner).items()
                if text
            },
            feedback_page=render_feedback_page(sheet, learner, language),
        )
        for learner, identity in zip(sheet["pupils"], _list_identities(submissions), strict=True)
    ]
