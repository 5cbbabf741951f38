"""Export a summary as a spreadsheet or a LaTeX table."""

import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from lessonflow._util.disk import write_atomically
from lessonflow.files.export import write_table
from lessonflow.files.reading import wrap_file_errors
from lessonflow.research.statistics.report import ESTIMATE_COLUMNS, Rows, drop_empty_columns, to_dataframe

_OMITTED_COLUMNS = ("n", "tokens", "cost", "seconds", "labels_low", "labels_high", "more_labels")


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float) and not math.isnan(cell)


def _format_row(row: dict[str, Any]) -> dict[str, str]:
    """Format the cells, with each interval in the cell of its estimate."""
    texts = {}
    for name, cell in row.items():
        if name in (*_OMITTED_COLUMNS, "low", "high") or name.endswith(("_low", "_high")):
            continue
        prefix = "" if name in ESTIMATE_COLUMNS else f"{name}_"
        text = " ".join(str("" if cell is None else cell).split())
        if isinstance(cell, float):
            text = f"{cell:.2f}" if _is_number(cell) else ""
        if text and _is_number(low := row.get(f"{prefix}low")):
            text += f" [{low:.2f}, {row[f'{prefix}high']:.2f}]"
        texts[name.replace("_", " ")] = text
    return texts


def render_latex(rows: Rows) -> str:
    """Return a `tabular` for the booktabs package. Every text is escaped."""
    table = to_dataframe([_format_row(row) for row in drop_empty_columns(rows)]).fillna("")
    # The braces keep a leading [ or * from being read as an argument of the preceding line break.
    styler = table.style.hide().format("{{{}}}", escape="latex").format_index(escape="latex", axis="columns")
    latex = styler.to_latex(hrules=True, column_format="l" * len(table.columns))
    return latex.replace("<", r"\textless{}").replace(">", r"\textgreater{}").replace("|", r"\textbar{}")


def export_rows(path: str | PathLike[str], summary_rows: Rows, get_detail_rows: Callable[[], Rows] | None) -> Path:
    """Write the detail rows, or the summary if `get_detail_rows` is None. A `.tex` file always gets the summary."""
    if (path := Path(path).expanduser()).suffix.lower() != ".tex":
        return write_table(
            path, [*map(dict, get_detail_rows())] if get_detail_rows else drop_empty_columns(summary_rows)
        )
    with wrap_file_errors(path.name):
        write_atomically(path, render_latex(summary_rows).encode())
    return path
