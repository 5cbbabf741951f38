"""The Python interface to a run's marks: read, edit and export."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from html import escape
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lessonflow._util import background
from lessonflow._util.disk import write_atomically
from lessonflow._util.html_table import render_html_table
from lessonflow.engine import ReviewScope, Run
from lessonflow.errors import FileError, RunError, format_suggestion
from lessonflow.files.content import collect_blobs
from lessonflow.files.reading import wrap_file_errors
from lessonflow.grading.gradebook import build_gradebook_rows, export_gradebook
from lessonflow.grading.lms import LmsExport, LmsFormat, export_grades, read_worksheet, write_export
from lessonflow.grading.lms.mark_sheet import find_worksheet, list_sheet_grades
from lessonflow.grading.node import Mark
from lessonflow.grading.reports import export_feedback_zip, format_sheet_summary, get_watch_notices, render_class_report
from lessonflow.grading.results import LearnerResult, build_learner_result
from lessonflow.grading.review.queue import ReviewQueue
from lessonflow.grading.rubric import group_by_question
from lessonflow.grading.sheet import (
    FLAGGED,
    Learner,
    Sheet,
    count_missing_feedback,
    get_basis,
    get_names_by_watch_status,
    get_visible_feedback,
    is_corrected,
    iter_answers,
    needs_review,
    sum_marks,
)
from lessonflow.grading.sheet import Mark as SheetMark
from lessonflow.grading.work import create_item_input, evaluate_submissions, match_submissions, split_graded_work
from lessonflow.languages import Phrase, format_phrase

if TYPE_CHECKING:
    import pandas as pd

ExportType = Literal["gradebook", "feedback", "report"]
_SUFFIXES = {"gradebook": (".xlsx", ".csv"), "feedback": (".zip",), "report": (".html",)}
_MAX_HTML_ROWS = 200


class _Source(NamedTuple):
    node: Mark
    memory: Mapping[str, Any]
    """That of the workflow or sub-workflow that `node` is in."""


class Marks:
    """The current mark sheet of `run`. If it has several mark steps, `field` selects one by its `save_as`.

    Edits are saved immediately, and are allowed while the run waits for the review of the marks.
    """

    def __init__(self, run: Run, field: str | None = None) -> None:
        self._run, self._field = run, field
        self._queue: ReviewQueue | None = None

    def _find_source(self) -> _Source | None:
        """A running sub-workflow's sheet takes precedence."""
        snapshot = self._run.snapshot()
        editable = snapshot.request and snapshot.request.editable
        current_version, _ = snapshot.version.resolve(snapshot.node or "")
        for version, memory in (
            (current_version, [*snapshot.memories.values()][-1]),
            (snapshot.version, snapshot.memory),
        ):
            nodes = {node.save_as: node for node in version.definition.nodes.values() if isinstance(node, Mark)}
            for name in [self._field] if self._field else [editable and editable.name, *reversed(nodes)]:
                if name in nodes and name in memory:
                    return _Source(nodes[name], memory)
        return None

    def __bool__(self) -> bool:
        """Whether a mark step has written a sheet."""
        return self._find_source() is not None

    def _require_source(self) -> _Source:
        if (source := self._find_source()) is None:
            raise RunError("This run has no marks yet.")
        return source

    @property
    def sheet(self) -> Sheet:
        """The complete sheet. It is shared with the run: do not mutate."""
        node, memory = self._require_source()
        sheet: Sheet = memory[str(node.save_as)]
        return sheet

    @property
    def is_open(self) -> bool:
        """Whether the run waits for the review of these marks."""
        editable = (request := self._run.request) and request.editable
        return bool(editable and editable.name == self._require_source().node.save_as)

    def _complete_sheet(self, scope: ReviewScope) -> Sheet:
        """Wait for the model calls of `scope` that an open review has yet to make, and return the sheet."""
        if self.is_open:
            background.run_blocking(self._run.acomplete_review(scope))
        return self.sheet

    def _complete_feedback(self) -> Sheet:
        sheet = self._complete_sheet("all")
        if missing_count := count_missing_feedback(sheet):
            warnings.warn(format_phrase(self._language, "marks.noFeedback", count=missing_count), stacklevel=3)
        return sheet

    @property
    def _language(self) -> str:
        return self._run.flow.version.definition.language

    @property
    def flagged(self) -> list[str]:
        """The learners whose work the wellbeing watch flagged, or a provider's safety filter blocked.

        It waits for the watch, if that is still reading.
        """
        return get_names_by_watch_status(self._complete_sheet("required"), *FLAGGED)

    @property
    def unread(self) -> list[str]:
        """The learners whose work the wellbeing watch could not read in full."""
        return get_names_by_watch_status(self._complete_sheet("required"), "unread", "pending")

    @property
    def doubtful(self) -> list[str]:
        """The learners with a mark to review first."""
        return [learner["name"] for learner in self.sheet["pupils"] if needs_review(learner)]

    @property
    def problems(self) -> dict[str, str]:
        """The reason, for each learner whose work was not read or not graded in full."""
        return {learner["name"]: learner["problem"] for learner in self.sheet["pupils"] if learner["problem"]}

    def __getitem__(self, name: str) -> Learner:
        sheet = self.sheet
        learner = deepcopy(sheet["pupils"][self._get_learner_index(name)])
        for entry, feedback in zip(learner["questions"], get_visible_feedback(sheet, learner).values(), strict=True):
            entry["feedback"] = feedback
        return learner

    def get_submissions(self) -> list[dict[str, Any] | None]:
        """Return each learner's graded submission, or None if it has been replaced and not regraded yet."""
        node, memory = self._require_source()
        variables = {**self._run.snapshot().variables, "state": memory}
        return match_submissions(self.sheet, evaluate_submissions(node, variables))

    def get_results(self) -> list[LearnerResult]:
        """Return each learner's marks and feedback, as that learner may see them. Missing feedback is written first."""
        sheet = self._complete_feedback()
        return [build_learner_result(sheet, learner) for learner in sheet["pupils"]]

    def get_next_review(self) -> tuple[str, int] | None:
        """Find the mark that is most worth checking.

        Returns:
            The learner's name and the criterion's index in the rubric, or None if enough marks have been checked.
        """
        sheet = self.sheet
        item = self._update_queue(sheet).get_next_item()
        return (sheet["pupils"][item.learner_index]["name"], item.criterion_index) if item else None

    def estimate_error_rate(self) -> float:
        """Estimate how many marks the teacher would still change.

        Returns:
            The expected share of all marks, the checked ones included, from 0 to 1.
        """
        return self._update_queue(self.sheet).error_rate

    def _update_queue(self, sheet: Sheet) -> ReviewQueue:
        self._queue = ReviewQueue(sheet, self._queue)
        return self._queue

    def _get_learner_index(self, name: str) -> int:
        return _get_unique_index(name, (learner["name"] for learner in self.sheet["pupils"]), "learner")

    def _get_criterion_index(self, criterion: int | str) -> int:
        rubric = self.sheet["rubric"]
        if isinstance(criterion, int):
            if not 0 <= criterion < len(rubric):
                raise RunError(f"criterion must be an index from 0 to {len(rubric) - 1}, not {criterion}.")
            return criterion
        key: Literal["question", "criterion"] = "question" if criterion in group_by_question(rubric) else "criterion"
        return _get_unique_index(criterion, (row[key] for row in rubric), "criterion")

    def change(self, name: str, criterion: int | str, level: str | float | None) -> None:
        """Decide on a level, by its name or its points. The current level confirms it, and None withdraws a decision.

        Equal answers get the same level, and other unchecked marks on the criterion may change.
        `criterion` is an index in the rubric, a criterion's text, or a question that has exactly one criterion.
        """
        background.run_blocking(
            self.aset_level(self._get_learner_index(name), self._get_criterion_index(criterion), level)
        )

    async def aset_level(self, learner_index: int, criterion_index: int, level: str | float | None) -> None:
        """The async form of `change`, with indices."""
        mark = self.sheet["pupils"][learner_index]["marks"][criterion_index]
        update = {} if level is None else {"level" if isinstance(level, str) else "points": level}
        if level is None and get_basis(mark) != "teacher":
            return
        edited = {**mark, **update, "decided": level is not None, "doubt": ""}
        edited |= {"is_shared": False} if "is_shared" in mark else {}
        await self.aedit(["pupils", learner_index, "marks", criterion_index], edited)

    def set_feedback(self, name: str, question: str, text: str) -> None:
        """Replace the feedback that the learner `name` gets on `question` with `text`."""
        index = _get_unique_index(str(question), group_by_question(self.sheet["rubric"]), "question")
        background.run_blocking(
            self.aedit(["pupils", self._get_learner_index(name), "questions", index, "feedback"], text)
        )

    async def aedit(self, key_path: list[Any], value: Any) -> None:
        if not self.is_open:
            raise RunError(Phrase("marks.closed"))
        await self._run.aedit(key_path, value)

    def corrections(self) -> list[dict[str, Any]]:
        """Return the `item` and the `expected` result for each answer whose mark the teacher has changed.

        Work that the model did not receive in full is excluded, as its errors are not the prompt's.
        """
        return [
            {"item": item, "expected": {"points": sum_marks(marks), "levels": [mark["level"] for mark in marks]}}
            for item, marks in self.iter_items()
            if any(is_corrected(mark) and get_basis(mark) == "teacher" for mark in marks)
        ]

    def iter_items(self) -> Iterator[tuple[dict[str, Any], list[SheetMark]]]:
        """Yield each answer that was read in full, as the `item` of a study, with its marks."""
        sheet = self.sheet
        for learner, submission in zip(sheet["pupils"], self.get_submissions(), strict=True):
            if submission and not learner["problem"]:
                answers = split_graded_work(sheet, submission)
                for entry, marks in iter_answers(sheet, [learner]):
                    yield create_item_input(answers[entry["question"]], entry["question"]), marks

    def rows(self) -> list[dict[str, Any]]:
        """Return the gradebook's rows."""
        return build_gradebook_rows(self.sheet, self._language)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the gradebook, with a row for each learner."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def export_bytes(self, export_type: ExportType, suffix: str) -> bytes:
        if suffix.lower() not in _SUFFIXES[export_type]:
            raise FileError(
                f"The {export_type} is written to a file that ends in {' or '.join(_SUFFIXES[export_type])}."
            )
        if export_type == "gradebook":
            return export_gradebook(self.sheet, self._language, suffix)
        if export_type == "feedback":
            return export_feedback_zip(self._complete_feedback(), self._language)
        return render_class_report(self.sheet, self._language, self._get_current_documents()).encode()

    def _get_current_documents(self) -> dict[str, str]:
        """Return the documents recorded since the latest grading. Earlier ones describe outdated marks."""
        snapshot, field = self._run.snapshot(), self._require_source().node.save_as
        steps = takewhile(lambda step: step.event.items is None or field not in step.event.wrote, snapshot.steps[::-1])
        titles = {title for step in steps for title in step.event.documents}
        return {title: text for title, text in snapshot.documents.items() if title in titles}

    def _write_export(self, export_type: ExportType, path: str | PathLike[str]) -> Path:
        target = Path(path)
        with wrap_file_errors(target.name):
            write_atomically(target, self.export_bytes(export_type, target.suffix), private=True)
        return target

    def find_worksheet(self) -> bytes | None:
        """Return Moodle's grading worksheet, if it was handed in with the work."""
        blobs = collect_blobs(file for files in self._run.snapshot().files.values() for file in files)
        return find_worksheet(self.get_submissions(), blobs)

    def export_to_lms(self, lms_format: str, worksheet: bytes | None, title: str | None = None) -> LmsExport:
        """Only Moodle imports feedback, so only it waits for any that is missing."""
        sheet = self._complete_feedback() if lms_format == "moodle" else self.sheet
        grades = list_sheet_grades(sheet, self.get_submissions(), self._language)
        worksheet = self.find_worksheet() if worksheet is None else worksheet
        return export_grades(grades, lms_format, title or self._run.flow.name, worksheet)

    def export_gradebook(
        self,
        path: str | PathLike[str],
        format: LmsFormat | None = None,
        *,
        worksheet: str | PathLike[str] | None = None,
        title: str | None = None,
    ) -> Path:
        """Write an .xlsx or .csv file, or with `format` the .csv file that an LMS imports.

        Args:
            path: The file to write. For Moodle, the feedback files are written beside it, as `NAME-feedback.zip`.
            format: "moodle" or "canvas". A warning names each learner who gets no grade.
            worksheet: For Moodle, the grading worksheet to fill in. By default, the one that was handed in.
            title: For Canvas, the assignment's title there. By default, the workflow's name.
        """
        if format is None:
            return self._write_export("gradebook", path)
        return write_export(self.export_to_lms(format, read_worksheet(worksheet), title), path)

    def export_feedback(self, path: str | PathLike[str]) -> Path:
        """Write a .zip file with an HTML page for each learner. Missing feedback is written first."""
        return self._write_export("feedback", path)

    def export_report(self, path: str | PathLike[str]) -> Path:
        """Write an .html file."""
        return self._write_export("report", path)

    def __repr__(self) -> str:
        return format_sheet_summary(self.sheet, self._language) if self else "Nothing has been marked yet."

    def _repr_html_(self) -> str:
        if not (rows := self.rows() if self else []):
            return repr(self)
        notices = (f"<p><strong>{escape(text)}</strong></p>" for text in get_watch_notices(self.sheet, self._language))
        cells = [["" if value is None else value for value in row.values()] for row in rows[:_MAX_HTML_ROWS]]
        return "".join(notices) + render_html_table(list(rows[0]), cells + [["…"]] * bool(rows[_MAX_HTML_ROWS:]))


def _get_unique_index(name: str, names: Iterable[str], noun: str) -> int:
    names = list(names)
    indices = [index for index, candidate in enumerate(names) if candidate == name]
    if not indices:
        raise RunError(f'There is no {noun} "{name}".{format_suggestion(name, names)}')
    if indices[1:]:
        raise RunError(f'"{name}" matches more than one {noun}. Pass one of their indices: {indices}.')
    return indices[0]
