"""A layered layout of a directed graph, wrapped into side-by-side bands so that it fits a screen in reading order."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from lessonflow.workflow.rendering.geometry import Point

_BAND_GAP = 10
_UNSHIFTED_CUT_PENALTY = 1.15


class _RowBounds(NamedTuple):
    xs: list[float]
    """The left side of each cell, followed by the right side of the last."""
    top: float
    bottom: float


def assign_rows[T](successors: Mapping[T, Sequence[T]]) -> list[list[T]]:
    """Return the vertices by depth. The keys of `successors` are tried as roots in their order."""
    forward_edges, order = _remove_back_edges(successors)
    depth = dict.fromkeys(order, 0)
    # A vertex with only back edges, such as "ask again", shares the row of the vertex that branches to it.
    side_vertices = {vertex for vertex in order if successors[vertex] and not forward_edges[vertex]}
    for vertex in order:
        for target in forward_edges[vertex]:
            if len(set(forward_edges[vertex])) == 1:
                side_vertices.discard(target)
            depth[target] = max(depth[target], depth[vertex] + (target not in side_vertices))
    rows: dict[int, list[T]] = {}
    for vertex in sorted(order, key=lambda vertex: vertex in side_vertices):
        rows.setdefault(depth[vertex], []).append(vertex)
    return [rows[level] for level in sorted(rows)]


def arrange_rows[T](
    rows: Sequence[Sequence[T]],
    successors: Mapping[T, Collection[T]],
    sizes: Mapping[T, Point],
    *,
    aspect_ratio: float,
    min_height: float,
    align_bands: bool,
) -> dict[T, Point]:
    """Return the top left corner of each vertex, using the number of bands that needs the least zoom-out.

    Args:
        rows: The vertices of each row, from the top.
        successors: The targets of each vertex.
        sizes: The width and height of each vertex, including the gaps to its neighbours.
        aspect_ratio: The width of the viewport divided by its height.
        min_height: The height of the viewport. Rows that fit in it are not wrapped.
        align_bands: Whether the rows of all bands share their heights, as in a table.
    """
    row_index = {vertex: index for index, row in enumerate(rows) for vertex in row}
    row_heights = [max(sizes[vertex][1] for vertex in row) for row in rows]
    row_cells = [_stack_vertices(row, sizes, height) for row, height in zip(rows, row_heights, strict=True)]
    cell_widths = [[max(sizes[vertex][0] for vertex in cell) for cell in cells] for cells in row_cells]
    row_centers = [bottom - height / 2 for bottom, height in zip(accumulate(row_heights), row_heights, strict=True)]
    crossing_counts = Counter(
        cut
        for vertex, targets in successors.items()
        for target in targets
        for cut in range(min(row_index[vertex], row_index[target]) + 1, max(row_index[vertex], row_index[target]) + 1)
    )

    def place_rows(cuts: Collection[int]) -> list[_RowBounds]:
        bands = [slice(top, bottom) for top, bottom in pairwise(sorted({0, *cuts, len(rows)}))]
        shared_heights = _get_maximums([row_heights[band] for band in bands]) if align_bands else []
        placed_rows: list[_RowBounds] = []
        previous_rows: list[_RowBounds] = []
        for band in bands:
            ys = list(accumulate(shared_heights or row_heights[band], initial=0.0))
            # A short band can stand above the wide rows of the previous one, unless another band follows it.
            limit = ys[-1] if band is bands[-1] else math.inf
            left = max((row.xs[-1] + _BAND_GAP for row in previous_rows if row.top < limit), default=0.0)
            xs = list(accumulate(_get_maximums(cell_widths[band]), initial=left))
            previous_rows = [
                _RowBounds(xs[: len(widths) + 1], *y_range)
                for widths, y_range in zip(cell_widths[band], pairwise(ys), strict=False)
            ]
            placed_rows += previous_rows
        return placed_rows

    def measure_extent(cuts: Collection[int]) -> float:
        placed_rows = place_rows(cuts)
        width, height = max(row.xs[-1] for row in placed_rows), max(row.bottom for row in placed_rows)
        return max(width / aspect_ratio, height, min_height)

    candidates = []
    # More bands than this are too wide to be the best choice.
    max_band_count = 2 + math.isqrt(int(2 * aspect_ratio * sum(row_heights) / min(map(sum, cell_widths))))
    for band_count in range(1, min(len(rows), max_band_count) + 1):
        cuts = [bisect(row_centers, sum(row_heights) * part / band_count) for part in range(1, band_count)]
        # Shift a cut by one row if fewer edges cross it there, which keeps a loop in one band.
        shifted_cuts = [
            min((cut, cut - 1, cut + 1), key=lambda option: crossing_counts[option] or math.inf) for cut in cuts
        ]
        candidates += [
            (measure_extent(shifted_cuts), shifted_cuts),
            (measure_extent(cuts) * _UNSHIFTED_CUT_PENALTY, cuts),
        ]

    corners: dict[T, Point] = {}
    for cells, bounds in zip(row_cells, place_rows(min(candidates, key=lambda entry: entry[0])[1]), strict=True):
        for cell, x in zip(cells, bounds.xs, strict=False):
            ys = accumulate((sizes[vertex][1] for vertex in cell), initial=bounds.top)
            corners |= {vertex: (x, y) for vertex, y in zip(cell, ys, strict=False)}
    return corners


def _stack_vertices[T](row: Sequence[T], sizes: Mapping[T, Point], height: float) -> list[list[T]]:
    """Split `row` into cells. Short vertices share a cell, one above the other, if they fit in `height`."""
    cells: list[list[T]] = []
    for vertex in row:
        if cells and sum(sizes[other][1] for other in (*cells[-1], vertex)) <= height:
            cells[-1].append(vertex)
        else:
            cells.append([vertex])
    return cells


def _get_maximums(sequences: Sequence[Sequence[float]]) -> list[float]:
    return [max(values) for values in zip_longest(*sequences, fillvalue=0)]


def _remove_back_edges[T](successors: Mapping[T, Sequence[T]]) -> tuple[dict[T, list[T]], list[T]]:
    """Return the edges that close no cycle, and the vertices in a topological order of those edges."""
    forward_edges: dict[T, list[T]] = {}
    order: list[T] = []
    for root in successors:
        if root in forward_edges:
            continue
        forward_edges[root] = []
        path, finished = {root: reversed(successors[root])}, []
        while path:
            vertex = next(reversed(path))
            target = next(path[vertex], None)
            if target is None:
                finished.append(path.popitem()[0])
            elif target not in path:
                forward_edges[vertex].append(target)
                if target not in forward_edges:
                    forward_edges[target] = []
                    path[target] = reversed(successors[target])
        order += reversed(finished)
    return forward_edges, order
