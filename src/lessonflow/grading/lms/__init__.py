"""Export grades as the files that Moodle and Canvas import."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

from lessonflow._util.disk import write_atomically
from lessonflow._util.logging import get_logger
from lessonflow.errors import FileError, format_suggestion
from lessonflow.files.reading import wrap_file_errors
from lessonflow.grading.lms.canvas import export_canvas_gradebook
from lessonflow.grading.lms.grades import LearnerGrade, LmsExport, LmsFormat
from lessonflow.grading.lms.moodle import fill_moodle_worksheet
from lessonflow.languages import Phrase

__all__ = ["LearnerGrade", "LmsExport", "LmsFormat", "export_grades", "read_worksheet", "write_export"]
logger = get_logger(__name__)


def export_grades(grades: Sequence[LearnerGrade], lms_format: str, title: str, worksheet: bytes | None) -> LmsExport:
    """`title` names the assignment's column in Canvas. `worksheet` is Moodle's grading worksheet."""
    if lms_format not in get_args(LmsFormat):
        raise FileError(f'There is no format "{lms_format}".{format_suggestion(lms_format, get_args(LmsFormat))}')
    if lms_format == "canvas":
        return export_canvas_gradebook(grades, title)
    if worksheet is None:
        raise FileError(Phrase("lms.needsWorksheet"))
    return fill_moodle_worksheet(grades, worksheet)


def read_worksheet(path: str | PathLike[str] | None) -> bytes | None:
    if path is None:
        return None
    with wrap_file_errors(Path(path).name):
        return Path(path).expanduser().read_bytes()


def write_export(export: LmsExport, path: str | PathLike[str]) -> Path:
    """Write the table to `path` and any feedback files beside it, and log each notice as a warning."""
    target = Path(path)
    if target.suffix.lower() != ".csv":
        raise FileError(f"Moodle and Canvas import a file that ends in .csv, not {target.name}.")
    for name, content in export.get_files(target.name).items():
        with wrap_file_errors(name):
            write_atomically(target.with_name(name), content, private=True)
    for notice in export.notices:
        logger.warning("%s", notice)
    return target
