"""Write the CSV file that Canvas's gradebook imports."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from lessonflow.files.export import encode_csv, escape_formula
from lessonflow.grading.lms.grades import LearnerGrade, LmsExport, format_number, list_notices

_STUDENT_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
"""The importer requires these English headings, in this order."""


def _get_identifiers(grade: LearnerGrade) -> list[str]:
    """Return ID, SIS User ID and SIS Login ID. The importer tries each, and then the name.

    Only Canvas's own number may be the ID: any other number would select whichever student happens to have it.
    """
    identity, is_email = grade.get_identity("canvas"), "@" in grade.id
    student_number = "" if is_email or grade.identity else grade.id
    return [identity.id if identity else "", student_number, grade.id if is_email else ""]


def export_canvas_gradebook(grades: Sequence[LearnerGrade], title: str) -> LmsExport:
    """A learner without a result gets no row, because an empty cell would erase the grade that Canvas has."""
    max_points = max((grade.max_points for grade in grades), default=0)
    padding = [""] * (len(_STUDENT_COLUMNS) - 1)
    rows = [[*_STUDENT_COLUMNS, escape_formula(title)], ["Points Possible", *padding, format_number(max_points)]]
    name_counts = Counter(grade.name.casefold() for grade in grades)
    omitted_names = defaultdict[str, list[str]](list)
    for grade in grades:
        identifiers = _get_identifiers(grade)
        if grade.points is None:
            omitted_names["lms.noResult"].append(grade.name)
        elif not any(identifiers) and name_counts[grade.name.casefold()] > 1:
            omitted_names["lms.ambiguous"].append(grade.name)
        else:
            rows.append([*map(escape_formula, [grade.name, *identifiers]), "", grade.format_points(max_points)])
    return LmsExport(encode_csv(rows, "utf-8"), None, list_notices(omitted_names))
