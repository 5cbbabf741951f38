"""Detect the rows of a case table that summarize other rows, such as a spreadsheet's "Total"."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from lessonflow.files.table import SUMMARY_LABEL

_FIGURE = re.compile(r"[-+\d.,%/ ]+")
_TOTAL_LABEL = re.compile(r"(?i)total|totaal|i alt")
_INPUT_COLUMN = re.compile(r"(?i)\s*(?:messages?|input|item|(?:state|item|documents)\W.*)\s*")
_EXPECTED_COLUMN = re.compile(r"(?i)\s*(?:_*expected|target)")

Row = Mapping[str, Any]


def get_filled_cells(row: Row) -> dict[str, str]:
    texts = {column: "" if cell is None else str(cell).strip() for column, cell in row.items()}
    return {column: text for column, text in texts.items() if text}


def find_summary_rows(rows: Sequence[Row]) -> list[int]:
    """Return the indexes of the rows that have a label such as "Total" or "Mean", and otherwise only figures.

    A learner can answer "mean" too. So a label in an input column counts only at the end of the table, and only if
    the row's expected values differ from a case's.
    """
    indexes: list[int] = []
    for index in reversed(range(len(rows))):
        first_cell = next((cell for cell in rows[index].values() if cell is not None and str(cell).strip()), None)
        if not (isinstance(first_cell, str) and SUMMARY_LABEL.fullmatch(first_cell.strip())):
            continue
        (label_column, label), *cells = get_filled_cells(rows[index]).items()
        if not all(_FIGURE.fullmatch(text) for _, text in cells):
            continue
        is_last = index + len(indexes) + 1 == len(rows)
        if not _INPUT_COLUMN.fullmatch(str(label_column)):
            is_summary = is_last or not any(_INPUT_COLUMN.fullmatch(str(column)) for column, _ in cells)
        elif not is_last:
            is_summary = False
        elif expected_cells := [(column, text) for column, text in cells if _EXPECTED_COLUMN.match(str(column))]:
            is_summary = any(_is_aggregate(text, column, rows[:index]) for column, text in expected_cells)
        else:
            is_summary = bool(_TOTAL_LABEL.search(label))
        if is_summary:
            indexes.append(index)
    return indexes[::-1]


def _is_aggregate(text: str, column: str, rows: Sequence[Row]) -> bool:
    """Return whether `text` occurs nowhere in the `column` of `rows`, or equals its sum."""
    texts = [str(row.get(column)).strip() for row in rows]
    numbers = [float(other) for other in texts if re.fullmatch(r"\d+(\.\d+)?", other)]
    return text not in texts or (len(numbers) > 1 and text.removesuffix(".0") == f"{sum(numbers):g}")
