"""Export a mark sheet as a table with a row for each learner."""

from typing import Any

from lessonflow.files.export import export_table, export_workbook
from lessonflow.grading.rubric import group_by_question
from lessonflow.grading.sheet import Learner, Sheet, is_corrected, is_feedback_edited, sum_marks
from lessonflow.languages import format_phrase


def build_gradebook_rows(sheet: Sheet, language: str) -> list[dict[str, Any]]:
    """A missing mark leaves its cell and the total empty."""
    questions = {
        format_phrase(language, "marks.question", question=question): indices
        for question, indices in group_by_question(sheet["rubric"]).items()
    }
    return [
        {
            **_get_identity_columns(learner, language),
            **{title: sum_marks(learner["marks"][index] for index in indices) for title, indices in questions.items()},
            format_phrase(language, "marks.total"): learner["total"],
            format_phrase(language, "marks.maximum"): sheet["out_of"],
            format_phrase(language, "marks.grade"): learner["grade"],
            format_phrase(language, "marks.changes"): _format_changes(sheet, learner, language),
            format_phrase(language, "marks.note"): learner["problem"],
            format_phrase(language, "marks.checked"): _format_checked_marks(sheet, learner),
        }
        for learner in sheet["pupils"]
    ]


def export_gradebook(sheet: Sheet, language: str, suffix: str) -> bytes:
    """An .xlsx file has a second sheet, with the points for each criterion."""
    rows = build_gradebook_rows(sheet, language)
    if suffix.lower() != ".xlsx":
        return export_table(rows, suffix)
    titles = [
        f"{number}. {criterion['question']}: {criterion['criterion']}"
        for number, criterion in enumerate(sheet["rubric"], 1)
    ]
    details = [
        _get_identity_columns(learner, language)
        | {title: mark["points"] for title, mark in zip(titles, learner["marks"], strict=True)}
        for learner in sheet["pupils"]
    ]
    return export_workbook(
        {format_phrase(language, "marks.gradebook"): rows, format_phrase(language, "marks.criteria"): details}
    )


def _get_identity_columns(learner: Learner, language: str) -> dict[str, Any]:
    return {format_phrase(language, "marks.name"): learner["name"], format_phrase(language, "marks.id"): learner["id"]}


def _format_checked_marks(sheet: Sheet, learner: Learner) -> str:
    """List the questions that a person checked. One that is checked in part has its criteria's numbers after it."""
    entries = []
    for question, indices in group_by_question(sheet["rubric"]).items():
        numbers = [str(number) for number, index in enumerate(indices, 1) if learner["marks"][index]["decided"]]
        if numbers:
            entries.append(question if len(numbers) == len(indices) else f"{question} ({', '.join(numbers)})")
    return "; ".join(entries)


def _format_changes(sheet: Sheet, learner: Learner, language: str) -> str:
    levels = (
        format_phrase(
            language,
            "marks.change",
            question=criterion["question"],
            criterion=criterion["criterion"],
            before=mark["proposed"] or format_phrase(language, "marks.unmarked"),
            after=mark["level"],
        )
        for criterion, mark in zip(sheet["rubric"], learner["marks"], strict=True)
        if is_corrected(mark)
    )
    edited_questions = (entry["question"] for entry in learner["questions"] if is_feedback_edited(entry))
    return "\n".join(
        [
            *levels,
            *(format_phrase(language, "marks.feedbackChanged", question=question) for question in edited_questions),
        ]
    )
