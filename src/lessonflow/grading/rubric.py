"""Parse a rubric and grade boundaries from the tables that a teacher edits."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NotRequired, TypedDict, get_args

from lessonflow.answers import AnswerKey, AnswerKeyError, validate_key
from lessonflow.errors import RunError
from lessonflow.languages import Phrase, format_phrase

MAX_CRITERIA = 200
_MAX_DEFAULT_LEVELS = 20
_MIN_SIMILARITY = 0.6


class Level(TypedDict):
    level: str
    points: float
    description: str


KeyType = Literal["number", "expression"]
KeyForm = Literal["any", "simplified", "expanded", "factored"]


class Key(TypedDict):
    """An accepted answer that code can check."""

    answer: str
    answer_type: KeyType
    tolerance: str
    required_form: KeyForm


class Criterion(TypedDict):
    question: str
    criterion: str
    points: float
    levels: list[Level]
    """Sorted by points, descending. The last is worth 0."""
    keys: NotRequired[list[Key]]


class Grade(TypedDict):
    grade: str
    minimum: float
    """In points."""


def sum_points(points: Iterable[float]) -> float:
    """Round the sum, as a floating-point error could put a total just below a grade boundary."""
    total = round(math.fsum(points), 6)
    return int(total) if total.is_integer() else total


def sum_level_points(criteria: Iterable[Criterion], level_names: Iterable[str]) -> float:
    """Sum the points of one level of each of `criteria`."""
    pairs = zip(criteria, level_names, strict=True)
    return sum_points(level["points"] for row, name in pairs for level in row["levels"] if level["level"] == name)


def parse_rubric(rows: Any, language: str = "en") -> list[Criterion]:
    """Return the criteria, with default levels where a row has none. Raises `RunError` if `rows` is invalid."""
    if not isinstance(rows, list) or not rows:
        raise RunError(Phrase("rubric.empty"))
    if len(rows) > MAX_CRITERIA:
        raise RunError(Phrase("rubric.tooLong", most=MAX_CRITERIA))
    rubric = []
    for number, row in enumerate(rows, 1):
        try:
            rubric.append(_parse_criterion(row, language))
        except (RunError, AnswerKeyError) as error:
            raise RunError(Phrase("rubric.row", number=number, fault=error)) from None
    return rubric


def _get_text(row: Any, key: str) -> str:
    value = row.get(key) if isinstance(row, dict) else None
    return "" if value is None else str(value).strip()


def _get_points(row: Any, key: str = "points") -> float:
    """Return -1 if `row[key]` is not a finite number."""
    value = row.get(key) if isinstance(row, dict) else None
    return sum_points([value]) if isinstance(value, int | float) and math.isfinite(value) else -1


def _parse_criterion(row: Any, language: str) -> Criterion:
    question, criterion_text, points = _get_text(row, "question"), _get_text(row, "criterion"), _get_points(row)
    if not (question and criterion_text and points > 0):
        raise RunError(Phrase("rubric.incomplete"))
    levels = [
        Level(level=_get_text(level, "level"), points=_get_points(level), description=_get_text(level, "description"))
        for level in row.get("levels") or ()
    ] or _create_default_levels(points, language)
    levels.sort(key=lambda level: -level["points"])
    if levels[-1]["points"] > 0:  # An unanswered question needs a level too.
        levels.append(Level(level=format_phrase(language, "marks.noCredit"), points=0, description=""))
    names = {level["level"].casefold() for level in levels} - {""}
    if len(names) < len(levels) or levels[-1]["points"] < 0:
        raise RunError(Phrase("rubric.levels"))
    if levels[0]["points"] != points:
        raise RunError(Phrase("rubric.topLevel", points=points, top=levels[0]["points"]))
    criterion = Criterion(question=question, criterion=criterion_text, points=points, levels=levels)
    if keys := [_parse_key(key, language) for key in row.get("keys") or ()]:
        criterion["keys"] = keys
    return criterion


def _parse_key(row: Any, language: str) -> Key:
    answer_type: Any = _get_text(row, "answer_type") or "number"
    required_form: Any = _get_text(row, "required_form") or "any"
    if answer_type not in get_args(KeyType) or required_form not in get_args(KeyForm):
        raise RunError(Phrase("rubric.key"))
    key = Key(
        answer=_get_text(row, "answer"),
        answer_type=answer_type,
        tolerance=_get_text(row, "tolerance"),
        required_form=required_form,
    )
    validate_key(to_answer_key(key, language))
    return key


def to_answer_key(key: Key, language: str) -> AnswerKey:
    """A number must be worked out, or else the sum in the question would pass as its own answer."""
    default_form: Literal["simplified"] | None = "simplified" if key["answer_type"] == "number" else None
    return AnswerKey(
        key["answer_type"],
        (key["answer"],),
        tolerance=key["tolerance"],
        required_form=default_form if key["required_form"] == "any" else key["required_form"],
        language=language,
    )


def _create_default_levels(max_points: float, language: str) -> list[Level]:
    step = math.ceil(max_points / _MAX_DEFAULT_LEVELS)
    partial_points = range(step, math.ceil(max_points), step)
    points_by_name = {
        format_phrase(language, "marks.partly", points=points, most=max_points): float(points)
        for points in partial_points
    }
    points_by_name |= {
        format_phrase(language, "marks.correct"): max_points,
        format_phrase(language, "marks.incorrect"): 0,
    }
    return [Level(level=name, points=sum_points([points]), description="") for name, points in points_by_name.items()]


def group_by_question(rubric: Sequence[Criterion]) -> dict[str, list[int]]:
    """Return the indices of each question's criteria."""
    indices: dict[str, list[int]] = {}
    for index, criterion in enumerate(rubric):
        indices.setdefault(criterion["question"], []).append(index)
    return indices


def match_criteria(rubric: Sequence[Criterion], previous: Sequence[Criterion]) -> list[int | None]:
    """Return each criterion's index in `previous`, or None. Rows may have been moved, added and reworded."""
    matches: list[int | None] = [None] * len(rubric)
    unmatched_old = set(range(len(previous)))
    text_counts = Counter(criterion["criterion"] for criterion in previous) | Counter(
        criterion["criterion"] for criterion in rubric
    )

    def match_by(score: Callable[[Criterion, Criterion], float]) -> None:
        unmatched_new = [new for new, old in enumerate(matches) if old is None]
        scored = [(-score(rubric[new], previous[old]), new, old) for new in unmatched_new for old in unmatched_old]
        for _, new, old in sorted(entry for entry in scored if entry[0]):
            if matches[new] is None and old in unmatched_old:
                matches[new] = old
                unmatched_old.remove(old)

    def get_similarity(new: Criterion, old: Criterion) -> float:
        if new["question"] != old["question"]:
            return 0
        ratio = SequenceMatcher(None, new["criterion"], old["criterion"]).ratio()
        return ratio if ratio > _MIN_SIMILARITY else 0

    match_by(lambda new, old: (new["question"], new["criterion"]) == (old["question"], old["criterion"]))
    # Text that several questions share, such as "Correct answer", cannot identify a moved criterion.
    match_by(lambda new, old: new["criterion"] == old["criterion"] and text_counts[new["criterion"]] == 1)
    match_by(get_similarity)
    # A rewritten row matches if it is its question's only unmatched row and has the same points.
    unmatched_counts = Counter(previous[old]["question"] for old in unmatched_old)
    unmatched_counts |= Counter(
        criterion["question"] for criterion, old in zip(rubric, matches, strict=True) if old is None
    )
    match_by(
        lambda new, old: (
            (new["question"], new["points"]) == (old["question"], old["points"])
            and unmatched_counts[new["question"]] == 1
        )
    )
    return matches


def parse_grades(rows: Any, out_of: float = 100) -> list[Grade]:
    """Return the boundaries in points, sorted by minimum, descending."""
    grades: list[Grade] = []
    for row in rows:
        name, minimum, unit = _get_text(row, "grade"), _get_points(row, "minimum"), _get_text(row, "unit") or "points"
        if not name or minimum < 0 or unit not in ("points", "percent") or (unit == "percent" and minimum > 100):
            raise RunError(Phrase("rubric.grade"))
        minimum = sum_points([minimum * out_of / 100]) if unit == "percent" else minimum
        if any(minimum == other["minimum"] or name == other["grade"] for other in grades):
            raise RunError(Phrase("rubric.grade"))
        grades.append(Grade(grade=name, minimum=minimum))
    return sorted(grades, key=lambda grade: -grade["minimum"])
