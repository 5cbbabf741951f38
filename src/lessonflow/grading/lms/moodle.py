"""Fill in a Moodle assignment's grading worksheet, and pack its feedback files."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape

from lessonflow.errors import FileError
from lessonflow.files.export import encode_csv, export_zip
from lessonflow.files.readers.sheets import read_csv
from lessonflow.files.reading import wrap_parser_errors
from lessonflow.grading.lms.grades import LearnerGrade, LmsExport, list_notices
from lessonflow.languages import Phrase
from lessonflow.submissions.names import tokenize_name

_IDENTIFIER = re.compile(r"\D+(\d+)")
"""Such as "Participant 12", in any language."""
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_TIMESTAMP = re.compile(r"'?-|(?=[^<]*\d{4})[^<]*\d[:.]\d\d[^<]*")
"""A date with a time, or a hyphen for none."""


class _Worksheet:
    """The headings are in the teacher's language, so each column is identified by its position and its values."""

    def __init__(self, data: bytes) -> None:
        with wrap_parser_errors("worksheet"):
            cells = [row for row in read_csv(data).sheets[0][0].cells if any(row)]
        self.header, *rows = cells or [[]]
        self.rows = [row + [""] * (len(self.header) - len(row)) for row in rows]
        id_matches = [_IDENTIFIER.fullmatch(row[0]) for row in self.rows]
        self.ids = [match[1] for match in id_matches if match]
        columns = [set(column) for column in zip(*self.rows, strict=False)]
        limit_indices = [index for index in range(3, len(columns)) if _is_grade_limit(*columns[index - 1 : index + 1])]
        time_indices = [index for index, column in enumerate(columns) if all(map(_TIMESTAMP.fullmatch, column))]
        if not (all(id_matches) and limit_indices and time_indices and limit_indices[-1] < time_indices[-1]):
            raise FileError(Phrase("lms.notWorksheet"))
        self.grade_index = limit_indices[-1] - 1
        self.grade_limit = self.rows[0][limit_indices[-1]]
        """The maximum grade, or the names of a scale's grades with one on each line."""
        self.feedback_index = time_indices[-1] + 1 if time_indices[-1] + 1 < len(self.header) else None
        self._row_indices = defaultdict[tuple[str, str], list[int]](list)
        for index, row in enumerate(self.rows):
            details = {("detail", cell.casefold()) for cell in row[2 : self.grade_index]}
            groups = {("group", _normalize_name(cell)) for cell in row[2 : self.grade_index]}
            for key in {("id", self.ids[index]), ("name", _normalize_name(row[1])), *details, *groups}:
                self._row_indices[key].append(index)

    def _find_rows(self, key_type: str, value: str) -> list[int]:
        return self._row_indices.get((key_type, value), []) if value else []

    def find_group_rows(self, grade: LearnerGrade) -> list[int]:
        """A group's submission has the group's name and id, and its id may equal that of an unrelated participant."""
        name = _normalize_name(identity.name) if (identity := grade.get_identity("moodle")) else ""
        return [] if self._find_rows("name", name) else self._find_rows("group", name)

    def find_learner_rows(self, grade: LearnerGrade) -> list[int]:
        if identity := grade.get_identity("moodle"):
            return self._find_rows("id", identity.id)
        return self._find_rows("detail", grade.id.casefold()) or self._find_rows("name", _normalize_name(grade.name))

    def format_grade(self, grade: LearnerGrade) -> str | None:
        """Return None if the assignment has a scale that lacks the learner's grade."""
        if _NUMBER.fullmatch(self.grade_limit):
            return grade.format_points(float(self.grade_limit.replace(",", ".")))
        scale = {name.strip().casefold(): name.strip() for name in self.grade_limit.splitlines()}
        return scale.get(grade.grade.casefold())


def _is_grade_limit(previous_values: set[str], values: set[str]) -> bool:
    """Whether a column is Maximum grade or Scale: it has one value, which admits all those of the previous column."""
    limit, *other_values = values
    grades = previous_values - {""}
    if _NUMBER.fullmatch(limit):
        return not other_values and all(map(_NUMBER.fullmatch, grades))
    return not other_values and "\n" in limit and grades <= {name.strip() for name in limit.splitlines()}


def _normalize_name(name: str) -> str:
    return "".join(tokenize_name(name))


def _render_feedback(grade: LearnerGrade) -> str:
    """Moodle stores the cell as HTML."""
    return "".join(
        f"<p><strong>{escape(heading)}</strong><br>{'<br>'.join(map(escape, text.splitlines()))}</p>"
        for heading, text in grade.feedback.items()
    )


def _get_feedback_file_name(name: str, moodle_id: str) -> str:
    """The importer splits a name at its underscores, and expects the id second, and then the plugin's type and name."""
    return f"{name.replace('_', ' ').lstrip('.~ ')[:40] or 'learner'}_{moodle_id}_assignfeedback_file_feedback.html"


def fill_moodle_worksheet(grades: Sequence[LearnerGrade], data: bytes) -> LmsExport:
    """Points are rescaled to the worksheet's maximum grade. The rows of other learners are left as they are."""
    worksheet = _Worksheet(data)
    group_rows = list(map(worksheet.find_group_rows, grades))
    matched_rows = [rows or worksheet.find_learner_rows(grade) for rows, grade in zip(group_rows, grades, strict=True)]
    if not any(matched_rows):
        raise FileError(Phrase("lms.otherWorksheet"))
    match_counts = Counter(index for indices in matched_rows for index in indices)
    omitted_names, feedback_files = defaultdict[str, list[str]](list), []
    for grade, is_group, indices in zip(grades, map(bool, group_rows), matched_rows, strict=True):
        if grade.points is None:
            omitted_names["lms.noResult"].append(grade.name)
        elif not indices:
            omitted_names["lms.notInWorksheet"].append(grade.name)
        elif (indices[1:] and not is_group) or any(match_counts[index] > 1 for index in indices):
            omitted_names["lms.ambiguous"].append(grade.name)
        elif (grade_text := worksheet.format_grade(grade)) is None:
            omitted_names["lms.notOnScale"].append(grade.name)
        else:
            for index in indices:
                worksheet.rows[index][worksheet.grade_index] = grade_text
                if worksheet.feedback_index and grade.feedback:
                    worksheet.rows[index][worksheet.feedback_index] = _render_feedback(grade)
            moodle_id = grade.identity.id if is_group and grade.identity else worksheet.ids[indices[0]]
            if grade.feedback_page and moodle_id:
                feedback_files.append((_get_feedback_file_name(grade.name, moodle_id), grade.feedback_page))
            elif grade.feedback_page:
                omitted_names["lms.noFeedbackFile"].append(grade.name)
    notices = list_notices(omitted_names)
    if worksheet.feedback_index is None and any(grade.feedback for grade in grades):
        notices.append(Phrase("lms.noFeedbackColumn"))
    # Moodle's CSV parser takes a backslash before a quote as an escape. The cells that can have one hold HTML.
    rows = [[cell.replace("\\", "&#92;") for cell in row] for row in worksheet.rows]
    table = encode_csv([worksheet.header, *rows], "utf-8-sig")
    return LmsExport(table, export_zip(feedback_files) if feedback_files else None, notices)
