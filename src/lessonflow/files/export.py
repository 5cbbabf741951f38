"""Export rows as an Excel or CSV file in which no text becomes a formula, and files as a zip archive."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from os import PathLike
from os.path import splitext
from pathlib import Path
from typing import Any

from lessonflow._util.disk import write_atomically
from lessonflow.errors import FileError
from lessonflow.files.content import Row
from lessonflow.files.reading import wrap_file_errors
from lessonflow.files.unique_names import UniqueNames

_RESERVED_NAME = re.compile(r"(?i)|con|prn|aux|nul|(com|lpt)\d")
"""File names that Windows reserves."""
_MAX_CELL_LENGTH = 32_767
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def flatten_value(value: Any) -> Any:
    """Convert `value` to a scalar that fits in one cell."""
    if isinstance(value, list):
        return "\n".join(str(flatten_value(item)) for item in value)
    if isinstance(value, dict):
        return "; ".join(f"{key}: {flatten_value(item)}" for key, item in value.items())
    return None if isinstance(value, float) and math.isnan(value) else value


def write_table(path: str | PathLike[str], rows: Sequence[Row]) -> Path:
    target = Path(path)
    with wrap_file_errors(target.name):
        write_atomically(target, export_table(rows, target.suffix), private=True)
    return target


def export_table(rows: Sequence[Row], suffix: str) -> bytes:
    if suffix.lower() == ".xlsx":
        return export_workbook({"Results": rows})
    if suffix.lower() != ".csv":
        raise FileError("A table is exported to a file that ends in .xlsx or .csv.")
    grid = (map(escape_formula, row) for row in _build_grid(rows))
    return encode_csv(grid, "utf-8-sig", csv.QUOTE_NONNUMERIC)  # Excel detects UTF-8 only by the byte order mark.


def _build_grid(rows: Sequence[Row]) -> list[list[Any]]:
    header = list(dict.fromkeys(key for row in rows for key in row))
    return [header, *([flatten_value(row.get(key)) for key in header] for row in rows)]


def export_zip(files: Iterable[tuple[str, str | bytes]]) -> bytes:
    """Build a zip archive without directories, with file names that are unique and valid on every platform."""
    buffer, names = io.BytesIO(), UniqueNames()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            stem, suffix = splitext(re.sub(r'[\0-\x1f<>:"/\\|?*]', "_", name).strip(". "))  # noqa: PTH122
            stem = f"_{stem}" if _RESERVED_NAME.fullmatch(stem) else stem.encode()[:200].decode(errors="ignore")
            archive.writestr(names.reserve_name(stem, suffix), content)
    return buffer.getvalue()


def escape_formula(cell: Any) -> Any:
    """Prefix text that a spreadsheet would evaluate in a CSV file with an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-=+@]|[\t\r]", cell) else cell


def encode_csv(rows: Iterable[Iterable[Any]], encoding: str, quoting: Any = csv.QUOTE_MINIMAL) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=quoting).writerows(rows)
    return buffer.getvalue().encode(encoding)


def export_workbook(sheets: Mapping[str, Sequence[Row]]) -> bytes:
    from openpyxl import Workbook

    workbook, buffer = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        _write_sheet(
            workbook.create_sheet(re.sub(r"[][\\*?:/]", " ", title)[:31]), _split_long_cells(_build_grid(rows))
        )
    workbook.save(buffer)
    return buffer.getvalue()


def _split_long_cells(grid: list[list[Any]]) -> list[list[Any]]:
    """Continue a text that exceeds Excel's limit in added columns, such as "text (2)", to the right of its own."""
    headings, columns = UniqueNames(map(str, grid[0])), []
    for heading, *cells in zip(*grid, strict=True):
        chunks = [_split_text(cell) if isinstance(cell, str) else [cell] for cell in cells]
        first, *continuations = list(zip_longest(*chunks)) or [()]
        columns += [[heading, *first], *([headings.reserve_name(str(heading)), *rest] for rest in continuations)]
    return list(map(list, zip(*columns, strict=True))) or grid


def _split_text(text: str) -> list[str]:
    """Excel counts UTF-16 code units, of which a character has at most two."""
    if len(text.encode("utf-16-le", "surrogatepass")) <= 2 * _MAX_CELL_LENGTH:
        return [text]
    length = _MAX_CELL_LENGTH if max(text) <= "\uffff" else _MAX_CELL_LENGTH // 2
    return [text[start : start + length] for start in range(0, len(text), length)]


def _write_sheet(sheet: Any, grid: list[list[Any]]) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "B2"
    for column_number, column in enumerate(zip(*grid[:100], strict=True), 1):
        sheet.column_dimensions[get_column_letter(column_number)].width = min(
            60, 3 + max(len(str(value or "")) for value in column)
        )
    alignment, header_font = Alignment(wrap_text=True, vertical="top"), Font(bold=True)

    def create_cell(value: Any, is_header: bool) -> Any:
        output_cell = WriteOnlyCell(sheet, _CONTROL_CHARACTER.sub("", value) if isinstance(value, str) else value)
        output_cell.alignment = alignment
        if isinstance(value, str):
            output_cell.data_type = "s"
        if is_header:
            output_cell.font = header_font
        return output_cell

    for row in [[create_cell(value, row is grid[0]) for value in row] for row in grid]:
        sheet.append(row)
