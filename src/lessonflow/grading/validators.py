"""Validation of a teacher's edits to a rubric, to grade boundaries and to a mark sheet."""

from collections.abc import Container
from typing import Any

from lessonflow.engine import (
    CompletingValidator,
    EditableValue,
    Patch,
    ReviewJobs,
    ReviewNotice,
    ReviewScope,
    ReviewValidator,
    StepContext,
    apply_patch,
    iter_patches,
)
from lessonflow.errors import RunError
from lessonflow.grading.reports import escape_markdown, format_estimate, format_sheet_summary, format_watch_notices
from lessonflow.grading.review.completion import clear_outdated_feedback, close_pending_watch, create_jobs
from lessonflow.grading.review.decisions import apply_learner_edits, apply_sheet_edits
from lessonflow.grading.review.queue import ReviewQueue
from lessonflow.grading.rubric import parse_grades, parse_rubric
from lessonflow.grading.sheet import FLAGGED, Sheet, count_missing_feedback, update_overview
from lessonflow.languages import Phrase, format_phrase


class RubricValidator(ReviewValidator):
    def coerce_value(self, editable: EditableValue, value: Any) -> Any:
        """Default the `levels` column to an empty list, as most criteria have no custom levels."""
        row_type = editable.type.item
        if isinstance(value, list) and row_type and "levels" in (row_type.fields or ()):
            value = [{"levels": []} | row if isinstance(row, dict) else row for row in value]
        return super().coerce_value(editable, value)

    def validate_approved(self, value: Any) -> None:
        parse_rubric(value)


class GradesValidator(ReviewValidator):
    def validate_approved(self, value: Any) -> None:
        parse_grades(value)


class SheetValidator(CompletingValidator):
    def coerce_value(self, editable: EditableValue, value: Any) -> Any:
        return apply_sheet_edits(editable.stored_value, value)

    def get_patches(self, editable: EditableValue, key_path: list[str | int], value: Any) -> list[Patch]:
        """Validate only the edited learner. The patches include the other marks that the edit moves."""
        if key_path[:1] != ["pupils"] or not key_path[1:]:
            raise RunError(Phrase("marks.readOnly", name=next(iter(key_path), editable.name)))
        sheet, index = editable.stored_value, int(key_path[1])
        updated = apply_learner_edits(sheet, {index: apply_patch(sheet["pupils"][index], key_path[2:], value)})
        return list(iter_patches(sheet, updated, []))

    async def create_jobs(
        self, context: StepContext, editable: EditableValue, scope: ReviewScope, skipped_keys: Container[str]
    ) -> ReviewJobs:
        return await create_jobs(context, editable.name, editable.stored_value, scope, skipped_keys)

    def get_notice(self, value: Sheet, error: str, language: str, *, is_approved: bool) -> ReviewNotice:
        """Report what the deferred watch has found, and what an approval leaves unchecked or unwritten."""
        rows = zip(value["pupils"], value.get("watch", ()), strict=False)
        statuses = {learner["name"]: result["status"] for learner, result in rows if result.get("is_deferred")}
        flagged = [name for name, status in statuses.items() if status in FLAGGED]
        unread = [name for name, status in statuses.items() if status in ("pending", "unread")]
        queue, paragraphs = ReviewQueue(value), []
        if is_approved and queue.get_next_item():
            paragraphs.append(f"{format_phrase(language, 'marks.approvedEarly')} {format_estimate(queue, language)}")
        if is_approved and (missing_count := count_missing_feedback(value)):
            paragraphs.append(format_phrase(language, "marks.noFeedback", count=missing_count))
        # Later model requests get no names, and no provider's message, which could reveal a safety refusal.
        model_text = "\n\n".join(paragraphs) or format_phrase(language, "marks.title")
        paragraphs = [*format_watch_notices(flagged, unread, language), *paragraphs, error]
        text = "\n\n".join(map(escape_markdown, filter(None, paragraphs)))
        return ReviewNotice(text, model_text) if text else ReviewNotice()

    def finalize_value(self, editable: EditableValue, edited: Any) -> Any:
        sheet = update_overview(clear_outdated_feedback(close_pending_watch(edited or editable.stored_value)))
        return None if sheet == editable.stored_value else sheet

    def format_summary(self, editable: EditableValue, language: str) -> str:
        return f"{format_sheet_summary(editable.stored_value, language)}\n{format_phrase(language, 'terminal.marks')}"
