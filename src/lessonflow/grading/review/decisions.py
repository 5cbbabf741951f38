"""Apply a teacher's edits to a mark sheet. Points, totals and grades are recomputed, never taken from the input."""

from collections.abc import Iterator, Mapping
from typing import Any

from lessonflow.errors import RunError
from lessonflow.grading.review.queue import CriterionReview, apply_learning
from lessonflow.grading.rubric import group_by_question
from lessonflow.grading.sheet import (
    Learner,
    Mark,
    Question,
    Sheet,
    apply_decision,
    find_level_by_name,
    find_level_by_points,
    get_basis,
    reset_mark,
    update_total,
)
from lessonflow.languages import Phrase

MAX_FEEDBACK_LENGTH = 10_000


def apply_sheet_edits(sheet: Sheet, edited: Any) -> Sheet:
    """Apply `edited`, a copy of the whole sheet."""
    if isinstance(edited, dict) and edited.get("revision") != sheet.get("revision"):
        raise RunError(
            "This copy of the marks is older than your latest change, and would undo it. "
            "Take a new copy of run.request.editable.value, and edit that."
        )
    _require_unchanged(sheet, edited, "pupils", "overview", "watch")
    for saved, copy in _zip_same_length(sheet.get("watch", []), edited.get("watch", []), "watch"):
        if copy != saved and not (isinstance(copy, dict) and copy.get("status") == "pending"):
            raise RunError(Phrase("marks.readOnly", name="watch"))
    rows = enumerate(_zip_same_length(sheet["pupils"], edited["pupils"], "pupils"))
    return apply_learner_edits(sheet, {index: new for index, (old, new) in rows if new != old})


def apply_learner_edits(sheet: Sheet, edits: Mapping[int, Any]) -> Sheet:
    """Apply the edited record of each learner, by index, and update the marks that follow from the decisions."""
    learners, criterion_indices = list(sheet["pupils"]), set[int]()
    for index, edited in edits.items():
        old, learners[index] = learners[index], _apply_learner_edit(sheet, index, edited)
        pairs = enumerate(zip(old["marks"], learners[index]["marks"], strict=True))
        criterion_indices.update(criterion_index for criterion_index, (before, after) in pairs if before != after)
    if learners == sheet["pupils"]:
        return sheet
    return apply_learning(sheet | {"pupils": learners, "revision": sheet.get("revision", 0) + 1}, criterion_indices)


def _apply_learner_edit(sheet: Sheet, index: int, edited: Any) -> Learner:
    old = sheet["pupils"][index]
    _require_unchanged(old, edited, "marks", "questions", "total", "grade")
    mark_pairs = list(_zip_same_length(old["marks"], edited["marks"], "marks"))
    entry_pairs = _zip_same_length(old["questions"], edited["questions"], "questions")
    marks, questions = list(old["marks"]), []
    for (saved, copy), criterion_indices in zip(entry_pairs, group_by_question(sheet["rubric"]).values(), strict=True):
        # The evidence and the feedback may have been written since the copy was taken.
        is_rewritten = isinstance(copy, dict) and copy.get("levels") != saved.get("levels")
        _require_unchanged(saved, copy, "feedback", *("levels", "proposed") * is_rewritten)
        feedback = saved["feedback"] if is_rewritten and copy["feedback"] == copy["proposed"] else copy["feedback"]
        if not isinstance(feedback, str) or len(feedback) > MAX_FEEDBACK_LENGTH:
            raise RunError(Phrase("marks.longFeedback", most=MAX_FEEDBACK_LENGTH))
        questions.append(saved | {"feedback": feedback})
        for criterion_index in criterion_indices:
            saved_mark, mark_copy = mark_pairs[criterion_index]
            editable_keys = ("level", "points", "decided", "doubt", "is_shared", *["evidence"] * is_rewritten)
            _require_unchanged(saved_mark, mark_copy, *editable_keys)
            compared_keys = ("level", "points", "decided", "is_shared", *["doubt"] * (not is_rewritten))
            if any(mark_copy.get(key) != saved_mark.get(key) for key in compared_keys):
                marks[criterion_index] = _apply_mark_edit(sheet, index, criterion_index, saved, mark_copy)
    new = update_total(old | {"marks": marks, "questions": questions}, sheet["grades"])
    if edited["total"] not in (old["total"], new["total"]) or edited["grade"] not in (old["grade"], new["grade"]):
        raise RunError(Phrase("marks.readOnly", name="total, grade"))
    return new


def _apply_mark_edit(sheet: Sheet, index: int, criterion_index: int, entry: Question, edited: Any) -> Mark:
    learner, criterion = sheet["pupils"][index], sheet["rubric"][criterion_index]
    old = learner["marks"][criterion_index]
    points_changed = edited["points"] != old["points"]
    if edited["level"] == old["level"] and not points_changed and not edited["decided"]:
        return reset_mark(old, criterion, entry)
    if points_changed and edited["level"] == old["level"]:
        level = find_level_by_points(criterion, edited["points"])
    else:
        level = find_level_by_name(criterion, edited["level"])
    if not level or (points_changed and level["points"] != edited["points"]):
        levels = ", ".join(f'"{level["level"]}" ({level["points"]})' for level in criterion["levels"])
        value = f'"{edited["level"]}"' + f" ({edited['points']})" * points_changed
        raise RunError(
            Phrase("marks.noLevel", name=learner["name"], criterion=criterion["criterion"], value=value, levels=levels)
        )
    audit = (
        old.get("audit") if get_basis(old) == "teacher" else CriterionReview(sheet, criterion_index).get_audit(index)
    )
    return apply_decision(old, level) | {"audit": audit}


def _require_unchanged(old: Mapping[str, Any], edited: Any, *editable_keys: str) -> None:
    edited_record = edited if isinstance(edited, dict) else {}
    for key in {**old, **edited_record}:
        if key not in edited_record or key not in old or (key not in editable_keys and edited_record[key] != old[key]):
            raise RunError(Phrase("marks.readOnly", name=key))


def _zip_same_length(old: list[Any], edited: Any, name: str) -> Iterator[tuple[Any, Any]]:
    if not isinstance(edited, list) or len(edited) != len(old):
        raise RunError(Phrase("marks.readOnly", name=name))
    return zip(old, edited, strict=True)
