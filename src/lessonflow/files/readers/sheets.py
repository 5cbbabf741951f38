"""Read CSV files and workbooks as grids of cells."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

from lessonflow._util.disk import decode_text
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.files.content import Content, Row, UnreadableError, Worksheet, join_notes
from lessonflow.files.limits import MAX_CELLS, MAX_CHARACTERS, check_limit
from lessonflow.files.readers import odf
from lessonflow.files.readers.cell_formats import check_dimensions, read_displayed_text
from lessonflow.files.readers.hidden_cells import HiddenCells, find_hidden_cells
from lessonflow.files.readers.xml_package import XmlPackage
from lessonflow.files.table import Grid, Table, normalize_number
from lessonflow.languages import Phrase

_SEPARATORS = "\t;,|"


@dataclass(frozen=True)
class Workbook:
    sheets: list[tuple[Worksheet, Grid]]
    """Each sheet with its cell values, which in a workbook may be numbers."""
    decimal: str = ""
    """The decimal separator for a number such as 1,234, if the rest of its column is ambiguous too."""
    note: str = ""

    def to_content(self, name: str) -> Content:
        tables = [
            (table, values) for sheet, values in self.sheets if not sheet.is_hidden and (table := Table(sheet)).text
        ]
        if not tables:
            raise UnreadableError(Phrase("file.noText"))
        largest, _ = max(tables, key=lambda pair: len(pair[0].body) * len(pair[0].header))
        matching_tables = {table: values for table, values in tables if table.header == largest.header}
        rows = [row for table, values in matching_tables.items() for row in table.build_records(values, self.decimal)]
        notes = [self.note, *(table.note for table in matching_tables)]
        if len(matching_tables) < len(tables):
            notes.append(Phrase("table.otherSheets", sheets=", ".join(table.title for table in matching_tables)))
        parts = [(table.title and f"sheet {table.title}", table.text) for table, _ in tables]
        return Content(name, parts, rows, note=join_notes(notes))

    def get_all_rows(self) -> list[Row]:
        """Return all rows below the header, also summaries and hidden ones, without converting text to numbers."""
        rows: list[Row] = []
        for sheet, values in (pair for pair in self.sheets if not pair[0].is_hidden):
            table = Table(replace(sheet, hidden_rows=[], hidden_columns=[]), keep_summaries=True)
            if rows and table.body and table.header != list(rows[0]):
                raise UnreadableError(Phrase("table.unlikeSheet", sheet=sheet.title))
            rows += table.build_records(values, None)
        return rows


def build_workbook(rows: Iterable[Iterable[Any]]) -> Workbook:
    """Convert the rows that a registered table reader returns."""
    grid: Grid = []
    cell_count = 0
    for row in rows:
        if isinstance(row, str | bytes | Mapping):
            raise TypeError(f"A table reader must return rows that are lists of cells, not {type(row).__name__}.")
        grid.append([_convert_cell(value) for value in row])
        cell_count += len(grid[-1]) or 1
        check_limit(cell_count, MAX_CELLS, "cells")
    return Workbook([_build_sheet("", grid, {}, [])])


def _convert_cell(value: Any) -> Any:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return value if isinstance(value, int | float) else replace_surrogates(str(_format_temporal_value(value)))


def read_csv(data: bytes) -> Workbook:
    text = decode_text(data)
    # A Markdown code fence, as copied from a chatbot.
    if fence_match := re.fullmatch(r"(?s)\s*```\w*\r?\n(.*\n)```\s*", text):
        text = fence_match[1]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    if declaration := re.match(r'(?i)"?sep=(.)"?\r?\n', text):
        separator, text = declaration[1], text[declaration.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _score_separator(text, candidate))
        separator = separator if _score_separator(text, separator) else ";"
    check_limit(text.count(separator) + text.count("\n"), MAX_CELLS * 5, "separators")
    reader = csv.reader(io.StringIO(text + "\n\0", newline=None), delimiter=separator, skipinitialspace=True)
    *grid, last_row = reader
    if last_row != ["\0"]:  # An unclosed quote has consumed the remaining rows and the sentinel.
        raise UnreadableError(Phrase("table.openQuote", row=len(grid) + 1))
    return Workbook([(Worksheet("", grid), grid)], decimal="," if separator == ";" else ".")


def _score_separator(text: str, separator: str) -> int:
    """Score `separator` by how many of the first rows it splits into the same number of cells."""
    rows = islice(
        csv.reader(io.StringIO(text[:200_000], newline=None), delimiter=separator, skipinitialspace=True), 200
    )
    widths = [len(row) for row in rows if len(row) > 1]
    # Rows that omit their trailing empty cells still add to the score.
    return max(Counter(widths).values(), default=0) + len(widths)


def read_workbook(data: bytes) -> Workbook:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    check_dimensions(data)
    grids, merges, hidden_titles = dict[str, Grid](), odf.find_merged_ranges(data), set()
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for metadata in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=metadata.name not in merges)
            check_limit(sheet.total_height * sheet.total_width, MAX_CELLS, "cells")
            grids[metadata.name] = [
                list(map(_format_temporal_value, row)) for row in sheet.to_python(skip_empty_area=False)
            ]
            if metadata.name not in merges:
                merges[metadata.name] = sheet.merged_cell_ranges or []
            if metadata.visible != SheetVisibleEnum.Visible:
                hidden_titles.add(metadata.name)
    hidden_cells, sheets, notes = find_hidden_cells(data), [], []
    visible_grids = {title: grid for title, grid in grids.items() if title not in hidden_titles}
    displayed_text = read_displayed_text(data, visible_grids, hidden_cells)
    for title, grid in grids.items():
        worksheet, values = _build_sheet(title, grid, displayed_text.get(title, {}), merges[title])
        worksheet = _apply_hidden_cells(
            replace(worksheet, is_hidden=title in hidden_titles), values, hidden_cells[title]
        )
        sheets.append((worksheet, values))
        notes += _describe_hidden_cells(worksheet, hidden_cells[title])
    drawing_count = len(
        set(re.findall(rb"(?:xl/media/image|xl/charts/chart|Pictures/|ObjectReplacements/)[\w ]+", data))
    )
    notes.append(Phrase("file.picturesUnread", count=drawing_count) if drawing_count else "")
    notes.append(Phrase("table.comments") if _has_comments(data) else "")
    return Workbook(sheets, note=join_notes(notes))


def _has_comments(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return False
    package = XmlPackage(data)
    has_annotation = any(part.find(".//{*}annotation") is not None for part in package.parse_parts(r"content\.xml"))
    return has_annotation or bool(package.list_paths(r"xl/(comments/)?comments?\d*\.xml"))


def _apply_hidden_cells(sheet: Worksheet, values: Grid, hidden: HiddenCells) -> Worksheet:
    """Clear invisible cells and fill in formulas, in place. Return `sheet` with its hidden rows and columns."""
    for (row, column), text in (dict.fromkeys(hidden.invisible_cells, "") | hidden.formulas).items():
        for grid in (sheet.cells, values):
            grid += [[] for _ in range(row + 1 - len(grid))]
            grid[row] += [""] * (column + 1 - len(grid[row]))
            grid[row][column] = text
    filled_columns = {column for row in sheet.cells for column, cell in enumerate(row) if cell}
    return replace(
        sheet,
        hidden_rows=[
            row
            for rows in hidden.rows
            for row in range(rows.start, min(rows.stop, len(sheet.cells)))
            if any(sheet.cells[row])
        ],
        hidden_columns=sorted(
            column for column in filled_columns if any(column in columns for columns in hidden.columns)
        ),
        uncalculated_cells=list(map(list, hidden.formulas)),
    )


def _describe_hidden_cells(sheet: Worksheet, hidden: HiddenCells) -> list[str]:
    from openpyxl.utils import get_column_letter

    if sheet.is_hidden:
        return [Phrase("table.hiddenSheet", sheet=sheet.title)] if any(map(any, sheet.cells)) else []
    names_by_key = {
        "table.hiddenColumns": [get_column_letter(column + 1) for column in sheet.hidden_columns],
        "table.hiddenRows": [str(row + 1) for row in sheet.hidden_rows],
        "table.uncalculated": [f"{get_column_letter(column + 1)}{row + 1}" for row, column in sheet.uncalculated_cells],
    }
    return [
        *(
            Phrase(key, names=", ".join(names[:20]) + " …" * bool(names[20:]))
            for key, names in names_by_key.items()
            if names
        ),
        Phrase("file.hiddenText") if hidden.invisible_cells else "",
    ]


def _build_sheet(
    title: str, values: Grid, displayed_text: dict[tuple[int, int], str], merges: list[Any]
) -> tuple[Worksheet, Grid]:
    cells = [
        [f"{value:.15g}" if isinstance(value, float) else str(normalize_number(value)) for value in row]
        for row in values
    ]
    for (row, column), text in displayed_text.items():
        if row < len(cells) and column < len(cells[row]):
            cells[row][column] = text
            if re.fullmatch(r"0\d+", text):  # Keep the leading zeros of a learner's ID.
                values[row][column] = text
    spans = []
    for (top, left), (bottom, right) in merges:
        if top < len(cells) and left < len(cells[top]):
            for row in range(top + 1, min(bottom + 1, len(cells))):
                cells[row][left], values[row][left] = cells[top][left], values[top][left]
            spans += [[top, left, right]] if right > left else []
    return Worksheet(title, cells, spans), values


def _format_temporal_value(value: Any) -> Any:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return str(value) if isinstance(value, date | time | timedelta) else value
