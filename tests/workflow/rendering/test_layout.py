from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lessonflow as lf
from lessonflow.workflow.definition import Group
from lessonflow.workflow.file import list_presets
from lessonflow.workflow.rendering.geometry import get_card_box, get_frame_box
from lessonflow.workflow.rendering.layout import compute_positions, get_group_members
from support.workflows import FORMAT_1_LESSON


def test_automatic_layout_gives_every_node_a_distinct_position():
    lesson = lf.Workflow(FORMAT_1_LESSON)
    lesson.move({"start": (210, 100)})
    lesson.add_node("note")
    lesson.add_node("llm")
    assert len(set(compute_positions(lesson.version.definition).values())) == 16


def find_overlaps(definition):
    """Return the pairs of cards that overlap, and those of a frame and a frame or card outside it."""
    positions = compute_positions(definition)
    cards = {(name,): get_card_box(node.get_outputs(), positions[name]) for name, node in definition.nodes.items()}
    frames = {
        (*members, "frame"): get_frame_box(cards[name,] for name in members)
        for members in get_group_members(definition).values()
    }
    return [
        (names, other_names)
        for (names, box), (other_names, other) in combinations((cards | frames).items(), 2)
        if names[0] not in other_names
        and max(box.left, other.left) < min(box.right, other.right)
        and max(box.top, other.top) < min(box.bottom, other.bottom)
    ]


@pytest.mark.parametrize("preset", list_presets())
def test_nothing_overlaps_in_a_preset(preset):
    assert find_overlaps(lf.load(preset).version.definition) == []


@settings(max_examples=30)
@given(st.data())
def test_frames_and_output_rows_overlap_nothing_in_any_saved_layout(data):
    definition = lf.load("lesson-assistant").version.definition
    names = data.draw(st.permutations(list(definition.nodes)))
    groups = {f"group {index}": Group(nodes=tuple(names[index:12:3])) for index in range(data.draw(st.integers(0, 3)))}
    grid = {name: (210 * (index % 5), 100 * (index // 5)) for index, name in enumerate(names)}
    layout = data.draw(st.sampled_from([grid, {}]))
    definition = definition.replace_keys(groups=groups, layout=layout)
    assert find_overlaps(definition) == []
    positions = compute_positions(definition)
    assert compute_positions(definition.replace_keys(layout=positions)) == positions
