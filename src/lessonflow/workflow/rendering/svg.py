"""Render a workflow as a static SVG, for viewers without widgets, such as GitHub and nbviewer."""

from html import escape
from textwrap import shorten

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.rendering.geometry import (
    CARD_WIDTH,
    HEADER_HEIGHT,
    OUTPUT_ROW_HEIGHT,
    Box,
    Point,
    count_output_rows,
    get_card_box,
    get_frame_box,
)
from lessonflow.workflow.rendering.layout import compute_positions, get_group_members

_HALF_WIDTH, _HALF_HEIGHT, _MARGIN = CARD_WIDTH // 2, HEADER_HEIGHT // 2, 50


def render_svg(definition: Definition) -> str:
    points = compute_positions(definition)
    boxes = {name: get_card_box(node.get_outputs(), points[name]) for name, node in definition.nodes.items()}
    left, top, right, bottom = Box.enclose(boxes.values() or [get_card_box([])], _MARGIN)
    width, height = right - left, bottom - top
    frames, arrows, cards = [], [], []
    for name, members in get_group_members(definition).items():
        frame = get_frame_box(boxes[member] for member in members)
        title = _escape_label(definition.groups[name].label or name, 28)
        frames.append(
            f'<rect {_format_bounds(frame)} rx="14" fill="#e9eef6"/><text x="{frame.left + 12:g}" '
            f'y="{frame.top + 18:g}" font-weight="bold">{title}</text>'
        )
    for name, node in definition.nodes.items():
        box, outputs = boxes[name], node.get_outputs()
        label = definition.get_label(name) if node.is_executable else node.get_value("text")
        cards.append(
            f'<rect {_format_bounds(box)} rx="9" fill="#fff" stroke="{node.colour}"/>'
            f'<g transform="translate({box.left + 12:g} {box.top:g})">'
            f'<text y="18" font-size="10" fill="{node.colour}">{node.title.upper()}</text>'
            f'<text y="36">{_escape_label(label, 25)}</text></g>'
        )
        for index, output in enumerate(outputs):
            if (target := points.get(output.target or "")) is None:
                continue
            if count_output_rows(outputs):
                y = box.top + HEADER_HEIGHT + (index + 0.4) * OUTPUT_ROW_HEIGHT
                path, label_x, label_y = _build_row_edge_path(box, y, target), box.left + 12, y + 4
            else:
                x = box.left + CARD_WIDTH * (index + 1) / (len(outputs) + 1)
                path, label_x, label_y = _build_edge_path((x, box.bottom), target), x + 5, box.bottom + 13
            arrows.append(f'<path d="{path}" marker-end="url(#lf-arrow)"/>')
            cards.append(
                f'<text x="{label_x:g}" y="{label_y:g}" font-size="11">{_escape_label(output.label, 26)}</text>'
            )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:g} {top:g} {width:g} {height:g}" '
        f'width="{min(width, 900):g}" height="{height * min(1, 900 / width):g}" '
        f'font-family="sans-serif" font-size="13" fill="#222" role="img">'
        f"<title>{_escape_label(definition.name, 200)}</title>"
        '<marker id="lf-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">'
        '<path d="M0 0L8 4L0 8z" fill="#778"/></marker>'
        f'<rect x="{left:g}" y="{top:g}" width="{width:g}" height="{height:g}" fill="#f8f9fb"/>{"".join(frames)}'
        f'<g fill="none" stroke="#778" stroke-width="1.4">{"".join(arrows)}</g>{"".join(cards)}</svg>'
    )


def _format_bounds(box: Box) -> str:
    return f'x="{box.left:g}" y="{box.top:g}" width="{box.right - box.left:g}" height="{box.bottom - box.top:g}"'


def _escape_label(text: str, width: int) -> str:
    return escape(
        shorten("".join(character if character.isprintable() else " " for character in text), width, placeholder="…")
    )


def _build_row_edge_path(source: Box, y: float, target: Point) -> str:
    """Return the path from the side of the output row at `y` to the top of the card at `target`."""
    to_x, top = target[0], target[1] - _HALF_HEIGHT
    x, direction = (source.right, 1) if to_x > source.right else (source.left, -1)
    return f"M{x:g} {y:g}h{14 * direction}V{top - 14:g}H{to_x:g}V{top:g}"


def _build_edge_path(start: Point, target: Point) -> str:
    (x, y), (to_x, to_y) = start, target
    top = to_y - _HALF_HEIGHT
    if 0 < top - y < 90:
        entry_x = x if abs(x - to_x) < _HALF_WIDTH else to_x
        return f"M{x:g} {y:g}v22H{entry_x:g}V{top:g}"
    direction = 1 if x >= to_x else -1
    return f"M{x:g} {y:g}v{20 if top < y else 28}H{to_x + direction * (_HALF_WIDTH + 19):g}V{to_y:g}h{-19 * direction}"
