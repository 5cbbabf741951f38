"""Convert a grid of cells to named rows, detecting the header, titles and summary rows."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from time import strftime, strptime
from typing import Any

from lessonflow.files.content import Row, UnreadableError, Worksheet, join_notes
from lessonflow.files.limits import MAX_CELLS, check_limit
from lessonflow.languages import Phrase
from lessonflow.workflow.numerals import NUMERAL_PATTERNS, parse_numeral

Grid = list[list[Any]]
SUMMARY_LABEL = re.compile(
    r"(?i)((overall|class|group|grand|sub|samlet|klassens|klasse|gruppe|algemeen|totaal|totale|groeps|klas)[ -]?)?"
    r"(totals?|sum|average|mean|median|i alt|gennemsnit|totaal|gemiddelde?)( \(\d+\))?:?"
)
_DATE_FORMATS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y", "%d %B %Y")


@dataclass(frozen=True)
class SkippedRow:
    number: int
    text: str
    reason: Phrase


class Table:
    """Rows are numbered from 1, as in a spreadsheet."""

    def __init__(self, sheet: Worksheet, header_row: int | None = None, *, keep_summaries: bool = False) -> None:
        """`header_row` is detected if it is None. 0 means that the table has no header."""
        check_limit(sum(map(len, sheet.cells)), MAX_CELLS, "cells")
        self.title = sheet.title
        self._hidden_columns = hidden_columns = set(sheet.hidden_columns)
        grid = [
            ["" if column in hidden_columns else _trim_cell(cell) for column, cell in enumerate(row)]
            for row in sheet.cells
        ]
        self._grid = {row_number: row for row_number, row in enumerate(grid, 1) if _count_nonempty_cells(row)}
        self.header_row = _detect_header_index(grid) + 1 if header_row is None else header_row
        header_rows = self._find_header_rows(sheet.spans) if header_row is None else [header_row]
        self.skipped: list[SkippedRow] = []
        self.body = [row_number for row_number in self._grid if row_number > header_rows[-1]]
        self._skip_rows([row_number for row_number in self._grid if row_number < header_rows[0]], Phrase("table.title"))
        headers = [self._grid.get(row_number, []) for row_number in header_rows]
        self._skip_rows(
            [row_number for row_number in self.body if self._grid[row_number] in headers],
            Phrase("table.repeatedHeader"),
        )
        hidden_rows = set(sheet.hidden_rows)
        self._skip_rows([number for number in self.body if number - 1 in hidden_rows], Phrase("table.hidden"))
        self._hidden_numbers = {index + 1 for index in hidden_rows}
        if not keep_summaries:
            self._skip_summaries()
        self.skipped.sort(key=lambda row: row.number)
        self._columns = self._name_columns(header_rows, sheet.spans)
        self.header = list(self._columns)
        last_header = self._grid.get(header_rows[-1], [])
        self.labels = {name: _get_cell(last_header, column) or name for name, column in self._columns.items()}
        """Each column's lowest heading, without the parent heading or the number that makes it unique."""

    def _find_header_rows(self, spans: list[list[int]]) -> list[int]:
        """Return the header's row numbers: two if a heading such as "Question 1" spans "a" and "b"."""
        for row_number in (self.header_row - 1, self.header_row):
            upper_row, lower_row = self._grid.get(row_number, []), self._grid.get(row_number + 1, [])
            pairs = list(zip_longest(upper_row, lower_row, fillvalue=""))
            spanned_columns = [
                index
                for index, (upper_cell, lower_cell) in enumerate(pairs)
                if lower_cell and not upper_cell and any(upper_row[:index])
            ]
            if not spanned_columns or any(len(cell) > 40 for cell in lower_row) or row_number + 1 == max(self._grid):
                continue
            labels = [cell for cell in lower_row if cell]
            is_merged = any(row + 1 == row_number and left > 0 for row, left, _ in spans)
            is_grouped = (_count_nonempty_cells(upper_row) > 1 and len(set(labels)) < len(labels)) or is_merged
            if row_number == self.header_row and upper_row[0]:
                # Any other value there indicates the first learner's row.
                is_grouped = lower_row[0] in ("", upper_row[0])
            if is_grouped:
                return [row_number, row_number + 1]
        return [self.header_row]

    def _skip_rows(self, row_numbers: list[int], reason: Phrase) -> None:
        for row_number in row_numbers:
            self.skipped.append(SkippedRow(row_number, " | ".join(filter(None, self._grid[row_number])), reason))
        skipped_numbers = set(row_numbers)
        self.body = [row_number for row_number in self.body if row_number not in skipped_numbers]

    def _skip_summaries(self) -> None:
        while self.body and SUMMARY_LABEL.fullmatch(next(filter(None, self._grid[self.body[-1]]))):
            self._skip_rows(self.body[-1:], Phrase("table.summary"))
        if _has_unit_row([self._grid[row_number] for row_number in self.body]):
            self._skip_rows(self.body[:1], Phrase("table.units"))

    def _name_columns(self, header_rows: list[int], spans: list[list[int]]) -> dict[str, int]:
        headers = [list(self._grid.get(row_number, [])) for row_number in header_rows]
        width = max(map(len, headers)) or max(map(len, self._grid.values()), default=0)
        for row_number in self.body:
            if any(self._grid[row_number][width:]):
                raise UnreadableError(Phrase("table.ragged", row=row_number))
        top_header = headers[0]
        merged_columns = {
            column for row, left, right in spans if row + 1 == header_rows[0] for column in range(left + 1, right + 1)
        }
        for column in range(1, len(top_header)):
            if not top_header[column] and (column in merged_columns or (header_rows[1:] and not merged_columns)):
                top_header[column] = top_header[column - 1]
        columns: dict[str, int] = {}
        for column in range(width):
            if column in self._hidden_columns:
                continue
            name = " ".join(" ".join(dict.fromkeys(_get_cell(header, column) for header in headers)).split())
            if name or any(_get_cell(self._grid[row_number], column) for row_number in self.body):
                name = name or f"column {column + 1}"
                while name in columns:
                    name = f"{name} {column + 1}"
                columns[name] = column
        return columns

    def get_row(self, row_number: int) -> dict[str, str]:
        """Return the displayed text of a row's cells, by column name."""
        return {name: _get_cell(self._grid[row_number], column) for name, column in self._columns.items()}

    def get_column_index(self, name: str) -> int:
        return self._columns[name]

    def build_records(self, values: Grid, decimal: str | None) -> list[Row]:
        """Return the body rows. If `decimal` is None, text is not converted to numbers or dates."""
        columns = [
            [_trim_cell(_get_cell(values[row_number - 1], column)) for row_number in self.body]
            for column in self._columns.values()
        ]
        columns = [
            list(map(normalize_number, cells)) if decimal is None else _convert_column(cells, decimal)
            for cells in columns
        ]
        return [dict(zip(self.header, row, strict=True)) for row in zip(*columns, strict=True)]

    @cached_property
    def text(self) -> str:
        visible_rows = [row for row in self.skipped if row.number not in self._hidden_numbers]
        leading_lines = [row.text for row in visible_rows if not self.body or row.number < self.body[0]]
        trailing_lines = [row.text for row in visible_rows if self.body and row.number > self.body[-1]]
        rows = (" | ".join(self.get_row(row_number).values()) for row_number in self.body)
        return "\n".join([*leading_lines, " | ".join(self.header), *rows, *trailing_lines]).strip()

    @property
    def note(self) -> str:
        return join_notes(
            Phrase("table.skipped", row=row.number, text=row.text[:60], reason=row.reason)
            for row in self.skipped
            if row.number not in self._hidden_numbers
        )


def _trim_cell(cell: Any) -> Any:
    return cell.replace("\u00a0", " ").strip() if isinstance(cell, str) else cell


def _get_cell(row: list[Any], column: int) -> Any:
    return row[column] if column < len(row) else ""


def _count_nonempty_cells(row: list[Any]) -> int:
    return len(row) - row.count("")


def _detect_header_index(grid: Grid) -> int:
    """Return the index of the first row that is not a title. Titles are short and start in the first column."""
    sample = [(index, row) for index, row in enumerate(grid[:500]) if _count_nonempty_cells(row)]
    width = max((_count_nonempty_cells(row) for _, row in sample), default=0)
    start_columns = {index: next(column for column, cell in enumerate(row) if cell != "") for index, row in sample}
    first_column = min(
        (start_columns[index] for index, row in sample if _count_nonempty_cells(row) == width), default=0
    )
    for index, row in sample:
        precedes_blank_row = index + 1 < len(grid) and not _count_nonempty_cells(grid[index + 1])
        is_short = _count_nonempty_cells(row) <= width / 2 or (
            precedes_blank_row and _count_nonempty_cells(row) < width
        )
        if not (is_short and (start_columns[index] <= first_column or (_count_nonempty_cells(row) == 1 and width > 2))):
            return index
    return 0


def _has_unit_row(body: Grid) -> bool:
    """Return whether the first row has no name, and only units such as "kg" above numeric columns."""

    def is_number(cell: Any) -> bool:
        return not isinstance(cell, str) or any(pattern.fullmatch(cell) for pattern in NUMERAL_PATTERNS.values())

    if len(body) < 3 or body[0][0] != "" or not all(row[0] != "" for row in body[1:]):
        return False
    labelled_columns = (column for column in zip_longest(*body, fillvalue="") if column[0] != "")
    return all(
        not is_number(first) and len(first) < 13 and all(map(is_number, rest)) for first, *rest in labelled_columns
    )


def normalize_number(cell: Any) -> Any:
    """Convert a float with an exact integer value to `int`, and return any other cell unchanged."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _convert_column(cells: list[Any], decimal: str) -> list[Any]:
    """Convert a numeric column to numbers and a date column to ISO dates. Any other column stays text."""
    texts = {cell for cell in cells if isinstance(cell, str) and cell}
    decimal_separators = [
        separator for separator, pattern in NUMERAL_PATTERNS.items() if all(map(pattern.fullmatch, texts))
    ]
    if len(decimal_separators) == 2 and (used_separators := set(re.findall("[.,]", "".join(texts)))):
        decimal_separators = [decimal] if used_separators == {decimal} else []
    if not decimal_separators:
        dates = _parse_dates(texts)
        return [cell if isinstance(cell, bool) else dates.get(cell, str(normalize_number(cell))) for cell in cells]
    numbers = {text: parse_numeral(text, decimal_separators[0]) for text in texts}
    return [normalize_number(numbers.get(cell, cell)) for cell in cells]


def _parse_dates(texts: set[str]) -> dict[str, str]:
    """Map each text to its ISO date. The result is empty unless all texts are unambiguous dates."""
    candidates = []
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            candidates.append({text: strftime("%Y-%m-%d", strptime(text, date_format)) for text in texts})
    return candidates[0] if candidates and all(candidate == candidates[0] for candidate in candidates) else {}
