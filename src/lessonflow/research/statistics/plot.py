"""Plot estimates and their confidence intervals with matplotlib."""

import base64
import io
import math
import textwrap
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lessonflow._util.disk import write_atomically
from lessonflow.errors import CaseError
from lessonflow.files.reading import wrap_file_errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUPPORTED_SUFFIXES = (".png", ".pdf", ".svg")
_ESTIMATE_COLOR, _BASELINE_COLOR = "#2563eb", "#b45309"
_render_lock = threading.Lock()


class PlotPoint(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    baseline: float = math.nan


def _format_tick_label(text: str) -> str:
    """Wrap `text` to two lines, and escape dollar signs, which matplotlib would parse as mathtext."""
    return "\n".join(textwrap.wrap("".join(filter(str.isprintable, text)), 44, max_lines=2)).replace("$", r"\$")


class Plot:
    """Estimates with 95% intervals, in a panel for each measure because their scales may differ."""

    def __init__(self, panels: Mapping[str, Sequence[PlotPoint]]) -> None:

        self._panels = {
            title: points for title, points in panels.items() if any(math.isfinite(point.value) for point in points)
        }
        if not self._panels:
            raise CaseError("Nothing was scored, so there is nothing to plot.")

    @cached_property
    def figure(self) -> "Figure":
        """The matplotlib figure. Changes to it apply to `save`."""
        from matplotlib.figure import Figure

        heights = [0.3 * len(points) + 0.15 for points in self._panels.values()]
        figure = Figure((7, sum(heights) + 0.6 * len(heights) + 0.3), layout="constrained")
        grid = figure.subplots(len(heights), squeeze=False, height_ratios=heights)
        for axes, (title, points) in zip(grid[:, 0], self._panels.items(), strict=True):
            labels, values, lows, highs, baselines = zip(*points, strict=True)
            rows = range(len(points))
            axes.hlines(rows, lows, highs, color=_ESTIMATE_COLOR, linewidth=2, clip_on=False)
            axes.plot(values, rows, "o", color=_ESTIMATE_COLOR, clip_on=False)
            axes.vlines(baselines, [row - 0.5 for row in rows], [row + 0.5 for row in rows], _BASELINE_COLOR, "dashed")
            if all(0 <= value <= 1 for value in (*values, *lows, *highs) if math.isfinite(value)):
                axes.set_xlim(0, 1)
            axes.set_yticks(rows, list(map(_format_tick_label, labels)))
            axes.set_ylim(len(points) - 0.5, -0.5)
            axes.set_title(_format_tick_label(title), loc="left", fontsize=10, fontweight="bold")
            value_axis = axes.secondary_yaxis("right")
            value_axis.set_yticks(rows, [format_estimate(*point[1:4]) for point in points])
            for axis in (axes, value_axis):
                axis.tick_params(axis="y", length=0, pad=8)
                axis.spines[["top", "right", "left"]].set_visible(False)
            axes.grid(axis="x", color="#e5e5e5")
            axes.set_axisbelow(True)
        has_baseline = any(math.isfinite(point.baseline) for points in self._panels.values() for point in points)
        figure.supxlabel(
            "With 95% intervals." + " Dashed: always giving the commonest answer." * has_baseline, fontsize=9
        )
        return figure

    def render(self, suffix: str) -> bytes:
        import matplotlib

        if suffix not in SUPPORTED_SUFFIXES:
            raise CaseError(
                f"The suffix of path must be one of {', '.join(SUPPORTED_SUFFIXES)}, not {suffix or 'empty'}."
            )
        # Keep SVG text editable, and embed TrueType in a PDF because journals reject the default Type 3 fonts.
        with _render_lock, matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), io.BytesIO() as file:
            self.figure.savefig(file, format=suffix[1:], dpi=200)
            return file.getvalue()

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the plot to a file.

        Args:
            path: A `.png`, `.pdf` or `.svg` file. The suffix selects the format.

        Returns:
            The path of the file.

        Raises:
            CaseError: If `path` has another suffix.
            FileError: If the file cannot be written.
        """
        path = Path(path).expanduser()
        data = self.render(path.suffix.lower())
        with wrap_file_errors(path.name):
            write_atomically(path, data)
        return path

    def _repr_svg_(self) -> str:
        return self.render(".svg").decode()

    def to_html(self) -> str:
        encoded = base64.b64encode(self.render(".svg")).decode()
        return (
            f'<img alt="{escape(", ".join(self._panels))}, with intervals" src="data:image/svg+xml;base64,{encoded}">'
        )


def format_estimate(value: float, low: float, high: float) -> str:
    if not math.isfinite(value):
        return ""
    return f"{value:.2f}" + (f" ({low:.2f} to {high:.2f})" if math.isfinite(low) else "")
