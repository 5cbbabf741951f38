"""Compute the positions of nodes on the canvas, with every group open. The browser closes up collapsed ones."""

from collections.abc import Collection, Mapping, Sequence

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.rendering.geometry import (
    CARD_WIDTH,
    COLUMN_WIDTH,
    HEADER_HEIGHT,
    ROW_HEIGHT,
    Box,
    Point,
    get_card_box,
    get_frame_box,
)
from lessonflow.workflow.rendering.layers import arrange_rows, assign_rows

_GAP = (COLUMN_WIDTH - CARD_WIDTH, ROW_HEIGHT - HEADER_HEIGHT)
_LARGE_BLOCK_GAP = (64, 46)
"""Arrows leave a frame, or a card with output rows, at its sides, so the wider gap is the horizontal one."""
_MIN_GAP = (10, 30)
_UNWRAPPED_HEIGHT = 560

_Block = tuple[str, ...]
"""The nodes that move together: those of a group, or a single one."""


def get_group_members(definition: Definition) -> dict[str, _Block]:
    """Return the existing nodes of each group that has any. A node that is listed twice belongs to its first group."""
    members, unassigned = {}, set(definition.nodes)
    for name, group in definition.groups.items():
        if nodes := tuple(node for node in dict.fromkeys(group.nodes) if node in unassigned):
            members[name] = nodes
            unassigned.difference_update(nodes)
    return members


def compute_positions(definition: Definition) -> dict[str, Point]:
    """Return each node's saved position, or an unoccupied one if it has none, moved clear of frames and output rows."""
    node_positions = {name: definition.layout[name] for name in definition.nodes if name in definition.layout}
    if not node_positions:
        return compute_automatic_layout(definition)
    if len(node_positions) < len(definition.nodes):
        occupied_cells = {(round(x / COLUMN_WIDTH), round(y / ROW_HEIGHT)) for x, y in node_positions.values()}
        for name, (x, y) in compute_automatic_layout(definition).items():
            if name not in node_positions:
                column, row = round(x / COLUMN_WIDTH), round(y / ROW_HEIGHT)
                while (column, row) in occupied_cells:
                    column += 1
                occupied_cells.add((column, row))
                node_positions[name] = (column * COLUMN_WIDTH, row * ROW_HEIGHT)
    boxes = {name: get_card_box(node.get_outputs(), node_positions[name]) for name, node in definition.nodes.items()}
    return separate_cards(definition, boxes)


def separate_cards(definition: Definition, card_boxes: Mapping[str, Box]) -> dict[str, Point]:
    """Return the positions of `card_boxes`, moved so that no frame or output row overlaps a card."""
    boxes = dict(card_boxes)
    groups = list(get_group_members(definition).values())
    # A note may lie behind a card on purpose.
    card_names = [name for name, node in definition.nodes.items() if node.is_executable]
    for members in groups:
        _separate_blocks(boxes, [name for name in members if definition.nodes[name].is_executable], [])
    _separate_blocks(boxes, card_names, groups)
    return _get_positions(boxes)


def find_free_offset(occupied_points: Collection[Point], points: Collection[Point]) -> Point:
    """Return a small offset, down and to the right, that keeps `points` from overlapping `occupied_points`."""
    cells = {
        (x // COLUMN_WIDTH + i, y // ROW_HEIGHT + j) for x, y in occupied_points for i in (-1, 0, 1) for j in (-1, 0, 1)
    }

    def is_free(x: float, y: float) -> bool:
        is_nearby = (x // COLUMN_WIDTH, y // ROW_HEIGHT) in cells
        return not is_nearby or all(
            abs(x - other_x) >= COLUMN_WIDTH - 20 or abs(y - other_y) >= ROW_HEIGHT - 30
            for other_x, other_y in occupied_points
        )

    offsets = (
        (column_count * COLUMN_WIDTH, (distance - column_count) * ROW_HEIGHT)
        for distance in range(6)
        for column_count in range(distance + 1)
    )
    fallback_offset = (max((x for x, _ in occupied_points), default=0) - min(x for x, _ in points) + COLUMN_WIDTH, 0)
    return next(((dx, dy) for dx, dy in offsets if all(is_free(x + dx, y + dy) for x, y in points)), fallback_offset)


def compute_automatic_layout(definition: Definition) -> dict[str, Point]:
    """Lay out the nodes of each group, and then the groups and the remaining nodes."""
    if not definition.nodes:
        return {}
    boxes = {name: get_card_box(node.get_outputs()) for name, node in definition.nodes.items()}
    groups = list(get_group_members(definition).values())
    for members in groups:
        _arrange_blocks(definition, boxes, members, [], aspect_ratio=1.3)
    _arrange_blocks(definition, boxes, list(boxes), groups, aspect_ratio=1.5)
    return _get_positions(boxes)


def _get_positions(boxes: Mapping[str, Box]) -> dict[str, Point]:
    return {name: (box.left + CARD_WIDTH / 2, box.top + HEADER_HEIGHT / 2) for name, box in boxes.items()}


def _measure_blocks(boxes: Mapping[str, Box], names: Sequence[str], groups: Sequence[_Block]) -> dict[_Block, Box]:
    """Return the frame of each of `groups`, and the card of each of `names` that is in none of them."""
    grouped_names = {name for members in groups for name in members}
    frames = {members: get_frame_box(boxes[name] for name in members) for members in groups}
    return frames | {(name,): boxes[name] for name in names if name not in grouped_names}


def _move_block(boxes: dict[str, Box], block: _Block, dx: float, dy: float) -> None:
    boxes.update({name: boxes[name].translate(dx, dy) for name in block})


def _is_large(box: Box) -> bool:
    return box.bottom - box.top > HEADER_HEIGHT + 1


def _arrange_blocks(
    definition: Definition,
    boxes: dict[str, Box],
    names: Sequence[str],
    groups: Sequence[_Block],
    *,
    aspect_ratio: float,
) -> None:
    """Move the `boxes` of `names` into a layered layout, in which each of `groups` is one vertex."""
    bounds = _measure_blocks(boxes, names, groups)
    block_by_node = {name: block for block in bounds for name in block}
    successors: dict[_Block, list[_Block]] = {}
    for name in sorted(names, key=lambda name: not definition.nodes[name].is_start):
        block = block_by_node[name]
        targets = (block_by_node.get(target, block) for target in definition.successors[name])
        successors.setdefault(block, []).extend(target for target in targets if target != block)
    rows: list[list[_Block]] = []
    for row in assign_rows(successors):
        cards = [block for block in row if block not in groups]
        cards.sort(key=lambda block: not definition.nodes[block[0]].is_executable)
        # A frame has a row of its own, so that the collapsed groups read as one sequence.
        rows += filter(None, [cards, *([block] for block in row if block in groups)])
    sizes = {}
    for block, box in bounds.items():
        gap_x, gap_y = _LARGE_BLOCK_GAP if _is_large(box) else _GAP
        sizes[block] = (box.right - box.left + gap_x, box.bottom - box.top + gap_y)
    corners = arrange_rows(
        rows, successors, sizes, aspect_ratio=aspect_ratio, min_height=_UNWRAPPED_HEIGHT, align_bands=bool(groups)
    )
    for block, (x, y) in corners.items():
        _move_block(boxes, block, x - CARD_WIDTH / 2 - bounds[block].left, y - HEADER_HEIGHT / 2 - bounds[block].top)


def _separate_blocks(boxes: dict[str, Box], names: Sequence[str], groups: Sequence[_Block]) -> None:
    """Move `boxes` right or down until none overlaps a frame, a card with output rows, or a box that was moved."""
    placed: list[tuple[Box, bool]] = []
    for block, original in sorted(_measure_blocks(boxes, names, groups).items(), key=lambda entry: entry[1].top):
        placed = [entry for entry in placed if entry[0].bottom + _MIN_GAP[1] > original.top]
        box, is_solid = original, _is_large(original)
        while other := next((other for other, solid in placed if (is_solid or solid) and _overlaps(box, other)), None):
            dx, dy = other.right + _GAP[0] - box.left, other.bottom + _GAP[1] - box.top
            box, is_solid = (
                box.translate(dx, 0) if dx < min(dy, other.right - other.left) else box.translate(0, dy),
                True,
            )
        placed.append((box, is_solid))
        if box != original:
            _move_block(boxes, block, box.left - original.left, box.top - original.top)


def _overlaps(box: Box, other: Box) -> bool:
    gap_x, gap_y = _MIN_GAP
    return (
        box.left < other.right + gap_x
        and other.left < box.right + gap_x
        and box.top < other.bottom + gap_y
        and other.top < box.bottom + gap_y
    )
