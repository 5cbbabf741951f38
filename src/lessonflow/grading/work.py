"""A class's work as the mark node reads it: submissions, their answers, and the digests that identify both."""

from collections.abc import Mapping
from typing import Any

from lessonflow.engine import ItemsError, compute_digest
from lessonflow.files.content import get_image_digests
from lessonflow.grading.node import Mark
from lessonflow.grading.rubric import group_by_question
from lessonflow.grading.sheet import Sheet
from lessonflow.submissions import WorkPart, is_submission_record, split_work
from lessonflow.workflow.expressions.template import evaluate_expression

MAX_SHORT_ANSWER_LENGTH = 600
Submission = Mapping[str, Any]


def evaluate_submissions(node: Mark, variables: Mapping[str, Any]) -> list[dict[str, Any]]:
    submissions = evaluate_expression(node.work, variables)
    if not isinstance(submissions, list) or not all(map(is_submission_record, submissions)):
        raise ItemsError(f"{node.work} must be the value of a form field of type submissions.")
    return submissions


def compute_text_digest(submission: Submission) -> str:
    """The digest of the redacted work, which changes with the learner's name. Older sheets hold this one."""
    return compute_digest([submission["text"], get_image_digests(submission)])


def get_work_digest(submission: Submission) -> str:
    return submission.get("source_digest") or compute_text_digest(submission)


def match_submissions(sheet: Sheet, submissions: list[dict[str, Any]]) -> list[dict[str, Any] | None]:
    """Return each learner's graded submission, or None if it has been replaced and not regraded yet."""
    by_name = {submission["name"]: submission for submission in submissions}
    pairs = ((learner["work"], by_name.get(learner["name"])) for learner in sheet["pupils"])
    return [
        work if work and (digest == get_work_digest(work) or digest == compute_text_digest(work)) else None
        for digest, work in pairs
    ]


def split_graded_work(sheet: Sheet, submission: Submission) -> dict[str, WorkPart]:
    """Return the answers in `submission` by question, as they were split for `sheet`."""
    return split_work(submission, list(group_by_question(sheet["rubric"])), sheet.get("image_questions", {}))


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def compute_answer_digest(answer: WorkPart) -> str:
    """Equal for answers that differ only in whitespace. Case counts, as CO is not Co. Empty for a blank answer."""
    return "" if answer.is_blank else compute_digest([_collapse_whitespace(answer.text), answer.pictures])


def get_short_text(answer: WorkPart) -> str:
    """Return the text of an answer that can be compared with others by its wording, or else an empty string."""
    is_comparable = not (answer.is_whole or answer.pictures) and len(answer.text) <= MAX_SHORT_ANSWER_LENGTH
    return _collapse_whitespace(answer.text) if is_comparable else ""


def create_item_input(answer: WorkPart, question: str) -> dict[str, Any]:
    """Return the `item` with which a study grades `answer`."""
    item = {"question": question, "text": answer.text, "pictures": list(answer.pictures), "is_whole": answer.is_whole}
    return {key: value for key, value in item.items() if value or key == "text"}
