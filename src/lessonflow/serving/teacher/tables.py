"""A class's results as tables: its learners, its gradebook, and how each question went."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import fsum
from typing import Any, NamedTuple

from lessonflow.engine import Response
from lessonflow.serving.records.classes import Assignment
from lessonflow.serving.teacher.class_manager import LearnerRow

Row = dict[str, Any]
LEARNER_COLUMNS = (
    *("name", "learner", "variant", "standing", "node", "chats", "last_active", "cost", "flags"),
    *("class_name", "assignment", "attempt_count", "points", "max_points", "participant"),
)
_MAX_WRONG_ANSWERS = 3


class QuestionSummary(NamedTuple):
    """One question, over the learners' first scored attempts."""

    variant: str
    node: str
    """Empty for a question of a graded hand-in."""
    question: str
    """If its text differs between learners, one of the texts."""
    response_count: int
    correct_count: int
    """For a graded hand-in, the number with full points."""
    first_try_count: int | None
    """The number that were correct without a hint or a second try."""
    mean_points: float
    max_points: float
    wrong_answers: list[tuple[str, int]]
    """The most common ones, with their counts. Empty if the text differs between learners."""


def build_learner_columns(row: LearnerRow, class_name: str) -> Row:
    """Omits the sign-in code, with which anyone could impersonate the learner."""
    member, grade = row.member, row.grade
    values = [
        *(member.display_name, member.learner, row.variant, row.status, row.node, len(row.runs)),
        *(row.last_active and row.last_active.isoformat(timespec="seconds"), row.cost, len(row.flags)),
        *(class_name, row.assignment.name, row.attempt_count, *(grade[:2] if grade else (None, None))),
        member.participant,
    ]
    return dict(zip(LEARNER_COLUMNS, values, strict=True))


def build_gradebook(rows_by_assignment: Mapping[Assignment, Sequence[LearnerRow]]) -> list[Row]:
    gradebook: dict[str, Row] = {}
    for assignment, rows in rows_by_assignment.items():
        for row in rows:
            member, grade = row.member, row.grade
            cells = gradebook.setdefault(member.learner, {"name": member.display_name, "learner": member.learner})
            values = dict(zip(("points", "max_points", "finished"), grade or (None,) * 3, strict=False))
            cells |= {f"{assignment.name}.{key}": value for key, value in values.items()}
    return sorted(gradebook.values(), key=lambda cells: (not cells["name"], cells["name"].casefold()))


def _summarize_responses(variant: str, responses: Sequence[Response]) -> QuestionSummary:
    correct_responses = [response for response in responses if response.verdict == "correct"]
    wrong_answers = Counter(
        answer
        for response in responses
        for answer in dict.fromkeys(response.answers[: -1 if response.verdict == "correct" else None])
    )
    has_one_text = len({response.question for response in responses}) == 1
    return QuestionSummary(
        *(variant, responses[0].node, responses[0].question, len(responses), len(correct_responses)),
        sum(response.attempts == 1 and not response.hints for response in correct_responses),
        fsum(response.points for response in responses) / len(responses),
        max(response.max_points for response in responses),
        wrong_answers.most_common(_MAX_WRONG_ANSWERS) if has_one_text else [],
    )


def summarize_questions(rows: Sequence[LearnerRow]) -> list[QuestionSummary]:
    responses, marks = defaultdict(list), defaultdict(list)
    for row in rows:
        if summary := row.first_attempt:
            for response in summary.score.responses:
                text = response.question if response.node in summary.bank_nodes else ""
                responses[row.variant, response.node, text].append(response)
        for question in (question for entry in row.marks for question in entry.result["questions"]):
            marks[row.variant, question["question"], question["max_points"]].append(question["points"] or 0)
    summaries = [_summarize_responses(variant, group) for (variant, *_), group in responses.items()]
    summaries += [
        QuestionSummary(variant, "", text, len(points), points.count(most), None, fsum(points) / len(points), most, [])
        for (variant, text, most), points in marks.items()
    ]
    return sorted(summaries, key=lambda summary: summary.variant)
