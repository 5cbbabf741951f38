"""What one learner may see of a mark sheet."""

from typing import TypedDict

from lessonflow.grading.rubric import group_by_question, sum_points
from lessonflow.grading.sheet import Learner, Sheet, get_visible_feedback, sum_marks


class CriterionResult(TypedDict):
    criterion: str
    level: str
    points: float | None
    max_points: float
    evidence: str


class QuestionResult(TypedDict):
    question: str
    points: float | None
    """None if a criterion has no mark."""
    max_points: float
    feedback: str
    criteria: list[CriterionResult]


class LearnerResult(TypedDict):
    name: str
    id: str
    total: float | None
    out_of: float
    grade: str
    questions: list[QuestionResult]


def build_learner_result(sheet: Sheet, learner: Learner) -> LearnerResult:
    """Uses only the rubric and the marks of `learner`."""
    feedback, questions = get_visible_feedback(sheet, learner), []
    for question, indices in group_by_question(sheet["rubric"]).items():
        pairs = [(sheet["rubric"][index], learner["marks"][index]) for index in indices]
        criteria = [
            CriterionResult(
                criterion=criterion["criterion"],
                level=mark["level"],
                points=mark["points"],
                max_points=criterion["points"],
                evidence=mark["evidence"],
            )
            for criterion, mark in pairs
        ]
        questions.append(
            QuestionResult(
                question=question,
                points=sum_marks(mark for _, mark in pairs),
                max_points=sum_points(criterion["points"] for criterion, _ in pairs),
                feedback=feedback[question],
                criteria=criteria,
            )
        )
    return LearnerResult(
        name=learner["name"],
        id=learner["id"],
        total=learner["total"],
        out_of=sheet["out_of"],
        grade=learner["grade"],
        questions=questions,
    )
