"""Format results as HTML tables, or as a notebook with stored outputs that contains no case or reply."""

import base64
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lessonflow._util.disk import write_atomically
from lessonflow._util.html_table import render_html_table
from lessonflow.errors import CaseError
from lessonflow.files.reading import wrap_file_errors
from lessonflow.research.statistics.plot import Plot

if TYPE_CHECKING:
    import pandas as pd

Rows = Sequence[Mapping[str, Any]]
ESTIMATE_COLUMNS = ("accuracy", "rate", "mean")
HOLM_SENTENCE = "The p values were corrected by Holm's method over all {count} tests, and the intervals were not."


def to_dataframe(rows: Rows) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def replace_nan(rows: Rows) -> list[dict[str, Any]]:
    return [{name: None if _is_blank(cell) else cell for name, cell in row.items()} for row in rows]


def drop_empty_columns(rows: Rows) -> list[dict[str, Any]]:
    filled_columns = {name for row in rows for name, cell in row.items() if not _is_blank(cell)}
    return [{name: cell for name, cell in row.items() if name in filled_columns} for row in rows]


def get_estimate(row: Mapping[str, Any]) -> float:
    """Return the value of whichever of `ESTIMATE_COLUMNS` a summary row has."""
    return next((row[name] for name in ESTIMATE_COLUMNS if not _is_blank(row.get(name))), math.nan)


def render_table(rows: Rows) -> str:
    """Render `rows` as HTML without empty columns. Values below 0.01 keep two significant digits."""

    def format_cell(cell: Any) -> str:
        if isinstance(cell, float) and not _is_blank(cell):
            return f"{cell:.2g}" if abs(cell) < 0.01 else f"{round(cell, 3):.12g}"
        return "" if _is_blank(cell) else str(cell)[:200]

    columns = [
        name for name in {name: None for row in rows for name in row} if any(format_cell(row.get(name)) for row in rows)
    ]
    return render_html_table(
        list(map(str, columns)), ([format_cell(row.get(name)) for name in columns] for row in rows)
    )


def render_results(warning: str, plot: Plot | None, tables: Mapping[str, Rows]) -> str:
    parts = [
        f'<p style="white-space:pre-wrap"><b>{escape(warning)}</b></p>' * bool(warning),
        plot.to_html() if plot else "",
    ]
    return "".join(parts + [f"<h4>{escape(title)}</h4>{render_table(rows)}" for title, rows in tables.items() if rows])


def format_code_span(name: str) -> str:
    """Format `name` as a Markdown code span, so that it cannot inject markup or math."""
    return f"`{re.sub(r'[`$]', '', ' '.join(name.split()))}`"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def write_report(
    path: str | PathLike[str],
    title: str,
    methods: Iterable[str],
    plot: Plot,
    tables: Mapping[str, Rows],
    texts: Mapping[str, Mapping[str, str]],
) -> Path:
    """Write the notebook. `title` and `methods` are Markdown. Each table's cell recreates it as a DataFrame."""
    import nbformat

    if (path := Path(path).expanduser()).suffix.lower() != ".ipynb":
        raise CaseError(f"path must end in .ipynb, because a report is a notebook. Got {path.name}.")
    v4: Any = nbformat.v4

    def create_collapsed_cell(source: str, output: Any) -> Any:
        return v4.new_code_cell(source, outputs=[output], metadata={"jupyter": {"source_hidden": True}})

    package_versions = ", ".join(
        f"{name} {version(name)}" for name in ("lessonflow", "scipy", "statsmodels", "scikit-learn")
    )
    attachments = {"figure.png": {"image/png": base64.b64encode(plot.render(".png")).decode()}}
    cells = [
        v4.new_markdown_cell(
            f"# {title}\n\n## Methods\n\n{' '.join(filter(None, methods))} Software: {package_versions}."
        ),
        v4.new_markdown_cell(
            "## Results\n\n![Estimates with intervals](attachment:figure.png)", attachments=attachments
        ),
    ]
    for heading, rows in ((heading, rows) for heading, rows in tables.items() if rows):
        data = json.dumps(replace_nan(rows), default=str)
        source = f"import json\n\nimport pandas as pd\n\npd.DataFrame(json.loads({data!r}))"
        table_output = v4.new_output(
            "display_data", {"text/html": render_table(rows), "text/plain": to_dataframe(rows).to_string()}
        )
        cells += [v4.new_markdown_cell(f"### {heading}"), create_collapsed_cell(source, table_output)]
    for heading, entries in ((heading, entries) for heading, entries in texts.items() if entries):
        cells.append(v4.new_markdown_cell(f"## {heading}"))
        for text in (f"{name}:\n\n{text}" for name, text in entries.items()):
            cells.append(create_collapsed_cell(f"print({text!r})", v4.new_output("stream", text=f"{text}\n")))
    kernel = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    with wrap_file_errors(path.name):
        write_atomically(path, nbformat.writes(v4.new_notebook(cells=cells, metadata=kernel)).encode())  # type: ignore[no-untyped-call]
    return path
