"""The displayed text of a workbook's cells: a learner who typed 75% or 2.50 did not write 0.75 or 2.5."""

import io
import math
import re
import zipfile
from collections import deque
from datetime import datetime
from fractions import Fraction
from typing import Any

from lessonflow.files.limits import MAX_CELLS, check_limit
from lessonflow.files.readers import odf
from lessonflow.files.readers.hidden_cells import HiddenCells
from lessonflow.files.table import Grid

DisplayedText = dict[str, dict[tuple[int, int], str]]
"""For each sheet, the text of the cells whose number format changes it, by row and column."""
_FORMAT_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_DIGIT_PLACEHOLDERS = re.compile(r"([#,0]*0|#)(?:\.([0#]+))?(E\+0+)?")


def check_dimensions(data: bytes) -> None:
    """Reject an Excel sheet whose declared dimensions would not fit in memory."""
    from openpyxl.utils import range_boundaries

    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.namelist():
                head = archive.open(entry).read(2000) if entry.startswith("xl/worksheets/") else b""
                if dimension := re.search(rb'<dimension ref="([A-Z0-9:]+)"', head):
                    _, _, column_count, row_count = range_boundaries(dimension[1].decode())
                    # Formatted empty cells inflate the dimensions, so this limit is higher than `MAX_CELLS`.
                    check_limit((column_count or 1) * (row_count or 1), MAX_CELLS * 25, "cells")


def read_displayed_text(data: bytes, values: dict[str, Grid], hidden_cells: dict[str, HiddenCells]) -> DisplayedText:
    if not data.startswith(b"PK"):
        return _collect_differences(values, _read_xls_text(data, values, hidden_cells))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _collect_differences(values, _read_ods_text(data, values))
        format_or_error = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="(?!0"|49")| t="e"')
        if not any(
            format_or_error.search(archive.read(entry)) for entry in archive.namelist() if entry.endswith(".xml")
        ):
            return {}
    return _read_xlsx_text(data)


def _read_ods_text(data: bytes, values: dict[str, Grid]) -> dict[str, Grid]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_filelike(io.BytesIO(odf.convert_values_to_text(data))) as workbook:
        sheets = {title: workbook.get_sheet_by_name(title, load_merged_cells=False) for title in values}
        return {title: sheet.to_python(skip_empty_area=False) for title, sheet in sheets.items()}


def _read_xls_text(data: bytes, values: dict[str, Grid], hidden_cells: dict[str, HiddenCells]) -> dict[str, Grid]:
    """anydoc applies number formats but omits hidden rows, so its rows are matched by their text."""
    import anydoc

    def get_slot_text(slot: Any) -> str:
        blocks = slot.cell.blocks if slot.cell else ()
        return "".join(inline.text or "" for block in blocks for inline in block.content or ())

    tables = (block.table.grid for block in anydoc.to_document(data).blocks if block.table)
    displayed_text: dict[str, Grid] = {}
    for title, grid in filter(lambda pair: pair[1], values.items()):
        rows = deque(list(map(get_slot_text, row)) for row in next(tables, ()))
        hidden_rows = {index for indexes in hidden_cells[title].rows for index in indexes}
        displayed_text[title] = [
            rows.popleft() if rows and index not in hidden_rows and _matches_row(rows[0], row) else []
            for index, row in enumerate(grid)
        ]
    return displayed_text


def _matches_row(texts: list[str], values: list[Any]) -> bool:
    return len(texts) == len(values) and all(
        text.split() == value.split() or (not value and text.startswith("#"))
        for text, value in zip(texts, values, strict=True)
        if isinstance(value, str)
    )


def _collect_differences(values: dict[str, Grid], displayed_text: dict[str, Grid]) -> DisplayedText:
    return {
        title: {
            (row, column): _restore_precision(text, value) if isinstance(value, float) else text
            for row, pair in enumerate(zip(values[title], grid, strict=False))
            for column, (value, text) in enumerate(zip(*pair, strict=False))
            if text and isinstance(text, str) and text.split() != str(value).split() and not isinstance(value, bool)
        }
        for title, grid in displayed_text.items()
    }


def _restore_precision(text: str, value: float) -> str:
    """Return `text`, or `value` in full precision if `text` is rounded."""
    is_percentage = text.endswith("%")
    digits = re.sub(r"\D", "", text.partition("E")[0]).strip("0")
    if "/" in text or digits == re.sub(r"\D", "", f"{value:.14e}".partition("e")[0]).strip("0"):
        return text
    return f"{value * 100:.15g}%" if is_percentage else f"{value:.15g}"


def _read_xlsx_text(data: bytes) -> DisplayedText:
    import openpyxl

    displayed_text: DisplayedText = {}
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some writers declare the dimension A1 regardless of the size.
        displayed_text[sheet.title] = {
            (cell.row - 1, cell.column - 1): text
            for row in sheet.iter_rows()
            for cell in row
            if cell.value is not None and cell.row and cell.column and (text := _format_cell(cell))
        }
    return displayed_text


def _format_cell(cell: Any) -> str:
    value, number_format = cell.value, cell.number_format.partition(";")[0]
    if cell.data_type == "e":
        return str(value)
    if isinstance(value, datetime):  # A spreadsheet parses the fraction 1/2 as a date without a year.
        date_match = re.fullmatch(r"(?i)([dm])\1?\W*?([-/.])\W*([dm])\3?", number_format)
        date_fields = {"d": value.day, "m": value.month}
        return (
            f"{date_fields[date_match[1].lower()]}{date_match[2]}{date_fields[date_match[3].lower()]}"
            if date_match
            else ""
        )
    if type(value) not in (int, float) or not math.isfinite(value):
        return ""
    if "?/" in number_format:
        whole, remainder = divmod(fraction := Fraction(abs(value)).limit_denominator(999), 1)
        fraction_text = (
            " ".join(str(part) for part in (whole, remainder) if part)
            if number_format.startswith("#")
            else str(fraction)
        )
        return "-" * (value < 0) + fraction_text if math.isclose(fraction, abs(value)) else ""
    masked = _FORMAT_LITERAL.sub(lambda literal: " " * len(literal[0]), number_format)
    if not (digits := _DIGIT_PLACEHOLDERS.search(masked)) or _DIGIT_PLACEHOLDERS.search(masked, digits.end()):
        return ""
    decimal_places, scaled = len((digits[2] or "").rstrip("#")), value * 100 if "%" in masked else value
    width = digits[1].count("0") + (decimal_places and decimal_places + 1)
    number = (
        f"{scaled:.{decimal_places}E}"
        if digits[3]
        else f"{scaled:0{width}{',' * (',' in digits[1])}.{decimal_places}f}"
    )
    prefix, suffix = (
        _FORMAT_LITERAL.sub(r"\1\2\3", affix)
        for affix in (number_format[: digits.start()], number_format[digits.end() :])
    )
    return _restore_precision(f"{prefix}{number}{suffix}".strip(), value)
