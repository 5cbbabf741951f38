"""The mark sheet: a class's marks with their rubric. The keys are a stored format, and older sheets lack some."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NotRequired, TypedDict

from lessonflow.grading.rubric import Criterion, Grade, Level, group_by_question, sum_points

Doubt = Literal["", "unmarked", "disagree", "no_evidence", "unsure", "changed", "set_aside"]
Origin = Literal["model", "key", "blank"]
Basis = Literal["model", "key", "blank", "learned", "teacher", "equal"]
WatchStatus = Literal["", "concern", "refused", "unread", "pending"]
"""With "refused" a provider's safety filter blocked the work. With "unread" the watch could not read all of it."""
FLAGGED: tuple[WatchStatus, ...] = ("concern", "refused")
_MAX_MISTAKES = 6
_MAX_MISTAKE_LENGTH = 200


class Audit(TypedDict):
    """The prediction that a random check tested."""

    level: str
    risk: float
    """The estimated probability that `level` was wrong."""


class Mark(TypedDict):
    """One learner's mark for one criterion."""

    level: str
    """Empty until the model or the teacher has chosen a level."""
    points: float | None
    evidence: str
    proposed: str
    """The level that `origin` gave."""
    second: str
    """The level that the model chose in the second pass, with `twice`."""
    decided: bool
    """The teacher has set or confirmed the level, so regrading keeps it."""
    doubt: Doubt
    origin: NotRequired[Origin]
    log_odds: NotRequired[float | None]
    """The model's log odds of a high level against a low one. None if the model reports no probabilities."""
    is_shared: NotRequired[bool]
    """The decision was made on an equal answer, and follows it."""
    audit: NotRequired[Audit | None]


class Question(TypedDict):
    """One learner's feedback on one question."""

    question: str
    feedback: str
    proposed: str
    unsure: bool
    request: str
    """The digest of the model request. Empty if there was no reply."""
    second_request: str
    answer: NotRequired[str]
    """The digest of the answer, equal for equal answers. Empty if there is none."""
    levels: NotRequired[list[str]]
    """The levels for which `proposed` and the evidence were written. Empty until they are."""


class Learner(TypedDict):
    name: str
    id: str
    total: float | None
    """None while any criterion has no level."""
    grade: str
    problem: str
    """Why part of the work was not read or not graded."""
    marks: list[Mark]
    """In the order of the rubric."""
    questions: list[Question]
    work: str
    """The digest of the graded work."""


class CriterionSummary(TypedDict):
    """The class's result on one criterion, without names."""

    question: str
    criterion: str
    percent: int | None
    mistakes: list[str]


class WatchResult(TypedDict):
    """What the wellbeing watch found in one learner's work."""

    status: WatchStatus
    request: str
    """The digest of the watch request. Empty if there was no reply."""
    is_deferred: NotRequired[bool]
    """The work is read during the review, so the mark step's message does not report it."""


class ShortAnswers(TypedDict):
    """The texts from which the review learns the teacher's standard for one question."""

    question_text: str
    answers: list[str]
    """In the order of `pupils`. Empty for an answer that cannot be compared by its wording."""


class Sheet(TypedDict):
    rubric: list[Criterion]
    grades: list[Grade]
    out_of: float
    pupils: list[Learner]
    overview: list[CriterionSummary]
    """As of the latest grading or approval."""
    watch: NotRequired[list[WatchResult]]
    """In the order of `pupils`, and outside their records so that no feedback step gets it. Empty with `watch: {}`."""
    short_answers: NotRequired[list[ShortAnswers]]
    """In the order of the questions."""
    image_questions: NotRequired[dict[str, list[str]]]
    """By the digest of an image, the questions that are answered on it."""
    model: NotRequired[str]
    """The name of the model that graded."""
    revision: NotRequired[int]
    """The number of the teacher's edits, by which an outdated copy is detected."""


def get_watch_status(sheet: Sheet, index: int) -> WatchStatus:
    """Return the status of the learner at `index`. A sheet without a `watch` key was never read by the watch."""
    if "watch" not in sheet:
        return "unread"
    return sheet["watch"][index]["status"] if sheet["watch"] else ""


def get_names_by_watch_status(sheet: Sheet, *statuses: WatchStatus) -> list[str]:
    return [
        learner["name"] for index, learner in enumerate(sheet["pupils"]) if get_watch_status(sheet, index) in statuses
    ]


def find_level_by_name(criterion: Criterion, name: object) -> Level | None:
    normalized_name = str(name).strip().casefold()
    return next((level for level in criterion["levels"] if level["level"].casefold() == normalized_name), None)


def find_level_by_points(criterion: Criterion, points: object) -> Level | None:
    return next((level for level in criterion["levels"] if level["points"] == points), None)


def get_doubt(mark: Mark, entry: Question) -> Doubt:
    """Return the reason to distrust an undecided `mark`, which belongs to the question `entry`."""
    is_evidence_written = entry.get("levels") != []
    doubts: dict[Doubt, object] = {
        "unmarked": not mark["level"],
        "disagree": mark["second"] not in ("", mark["proposed"]),
        "no_evidence": is_evidence_written and mark["points"] and not mark["evidence"].strip(),
        "unsure": entry["unsure"] and mark.get("origin", "model") == "model",
        "": True,
    }
    return next(name for name, applies in doubts.items() if applies)


def reset_mark(mark: Mark, criterion: Criterion, entry: Question) -> Mark:
    """Return `mark` undecided, and at its proposed level."""
    level = find_level_by_name(criterion, mark["proposed"])
    mark = mark | {"level": mark["proposed"], "points": level["points"] if level else None, "decided": False}
    return mark | {"doubt": get_doubt(mark, entry), "is_shared": False, "audit": None}


def apply_decision(mark: Mark, level: Level, doubt: Doubt = "", *, is_shared: bool = False) -> Mark:
    return mark | {
        "level": level["level"],
        "points": level["points"],
        "decided": True,
        "doubt": doubt,
        "is_shared": is_shared,
    }


def get_basis(mark: Mark) -> Basis:
    """Return what determined the current level of `mark`."""
    if mark["decided"]:
        return "equal" if mark.get("is_shared") else "teacher"
    return mark.get("origin", "model") if mark["level"] == mark["proposed"] else "learned"


def is_corrected(mark: Mark) -> bool:
    """Whether the teacher has decided on another level than the proposed one."""
    return mark["decided"] and mark["level"] != mark["proposed"]


def get_answer_digest(entry: Question) -> str:
    """In an older sheet the request's digest stands in, as it is equal for equal work."""
    return entry.get("answer", entry["request"])


def get_feedback_levels(entry: Question, marks: Sequence[Mark]) -> list[str]:
    """Return the levels that the generated feedback of `entry` was written for. `marks` are that question's."""
    return entry["levels"] if "levels" in entry else [mark["proposed"] for mark in marks]


def is_feedback_edited(entry: Question) -> bool:
    return entry["feedback"] != entry["proposed"]


def is_feedback_outdated(entry: Question, marks: Sequence[Mark]) -> bool:
    """Whether the generated feedback is in use, and was not written for the current levels of `marks`."""
    return not is_feedback_edited(entry) and get_feedback_levels(entry, marks) != [mark["level"] for mark in marks]


def needs_feedback(entry: Question, marks: Sequence[Mark]) -> bool:
    """Whether a model has yet to write the evidence, or feedback for the current levels, on a graded answer."""
    is_missing = entry.get("levels") == [] or is_feedback_outdated(entry, marks)
    return is_missing and bool(get_answer_digest(entry)) and all(mark["proposed"] for mark in marks)


def iter_answers(sheet: Sheet, learners: Iterable[Learner]) -> Iterator[tuple[Question, list[Mark]]]:
    """Yield each question of each of `learners`, with its marks."""
    criterion_indices = group_by_question(sheet["rubric"]).values()
    for learner in learners:
        for entry, indices in zip(learner["questions"], criterion_indices, strict=True):
            yield entry, [learner["marks"][index] for index in indices]


def count_missing_feedback(sheet: Sheet) -> int:
    return sum(needs_feedback(entry, marks) for entry, marks in iter_answers(sheet, sheet["pupils"]))


def get_visible_feedback(sheet: Sheet, learner: Learner) -> dict[str, str]:
    """Return the feedback by question, without any that was generated for other levels than the current ones."""
    return {
        entry["question"]: "" if is_feedback_outdated(entry, marks) else entry["feedback"]
        for entry, marks in iter_answers(sheet, [learner])
    }


def sum_marks(marks: Iterable[Mark]) -> float | None:
    """Return None if any mark has no points, so that ungraded work never counts as 0."""
    points = [mark["points"] for mark in marks]
    return None if None in points else sum_points(filter(None, points))


def update_total(learner: Learner, grades: Sequence[Grade]) -> Learner:
    total = sum_marks(learner["marks"])
    earned_grades = (grade["grade"] for grade in grades if total is not None and total >= grade["minimum"])
    return learner | {"total": total, "grade": next(earned_grades, "")}


def update_overview(sheet: Sheet) -> Sheet:
    return sheet | {"overview": [_summarize_criterion(sheet, index) for index in range(len(sheet["rubric"]))]}


def _summarize_criterion(sheet: Sheet, index: int) -> CriterionSummary:
    criterion = sheet["rubric"][index]
    marks = [mark for learner in sheet["pupils"] if (mark := learner["marks"][index])["points"] is not None]
    mistakes = (mark["evidence"] for mark in marks if mark["points"] != criterion["points"])
    mistake_counts = Counter(" ".join(text.split())[:_MAX_MISTAKE_LENGTH] for text in mistakes if text.strip())
    return CriterionSummary(
        question=criterion["question"],
        criterion=criterion["criterion"],
        percent=round(100 * (sum_marks(marks) or 0) / criterion["points"] / len(marks)) if marks else None,
        mistakes=[text for text, _ in mistake_counts.most_common(_MAX_MISTAKES)],
    )


def needs_review(learner: Learner) -> bool:
    """True if any mark is doubtful. Partly read work is, until the teacher has decided each of its marks."""
    return any(is_doubtful(learner, mark) for mark in learner["marks"])


def is_doubtful(learner: Learner, mark: Mark) -> bool:
    return bool(mark["doubt"] or (learner["problem"] and not mark["decided"]))
