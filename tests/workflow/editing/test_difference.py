from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lessonflow as lf
from lessonflow.workflow.editing.difference import compare_versions, diff_text

ROUTED_WORKFLOW = """\
variables: {limit: 7}
nodes:
  start: {type: start, next: mark}
  mark: {type: evaluate, prompt: Mark the answer., fields: {points: number}, next: route}
  route:
    type: condition
    branches: [{if: state.points > 7, next: end}, {if: state.points < 2, next: start_over}]
    else: help
  start_over: {type: message, text: Again., wait: true, next: mark}
  help: {type: llm, prompt: Give a hint., wait: true, next: mark}
  end: {type: end}
"""


@pytest.fixture
def flow():
    return lf.Workflow(ROUTED_WORKFLOW)


def compare_with_original(flow):
    return compare_versions(lf.Workflow(ROUTED_WORKFLOW).version, flow.version)


def test_positions_groups_and_comments_are_no_difference(flow):
    flow.replace_text(f"# A comment\n{flow.text}")
    flow.move({"end": (500, 500)})
    flow.add_group("Help", ["help"])
    difference = compare_with_original(flow)
    assert (difference.nodes, difference.settings) == ({}, [])


def test_changed_keys_have_their_old_and_new_text(flow):
    flow.update_node("help", prompt="Give a small hint.", wait=False)
    flow.configure(variables={"limit": 8})
    difference = compare_with_original(flow)
    assert difference.settings == [('Values at the start "limit"', "7", "8")]
    assert [(name, node.change_type) for name, node in difference.nodes.items()] == [("help", "changed")]
    expected = {("Prompt", "Give a hint.", "Give a small hint."), ("Wait for an answer", "Yes", "No")}
    assert set(difference.nodes["help"].changes) == expected


def test_added_and_removed_nodes_have_their_arrows(flow):
    flow.remove_nodes("start_over")
    flow.insert_node("pass", "start")
    nodes = compare_with_original(flow).nodes
    change_types = {name: node.change_type for name, node in nodes.items()}
    assert change_types == {"start": None, "route": None, "pass": "added", "start_over": "removed"}
    assert (nodes["start"].arrows, nodes["start"].changes) == ({"next": "added"}, [("Arrow to", "mark", "Pass")])
    removed_targets = {name: [arrow.target for arrow in node.removed_arrows] for name, node in nodes.items()}
    assert removed_targets == {"start": ["mark"], "route": ["start_over"], "pass": [], "start_over": ["mark"]}


def test_arrows_are_matched_by_content_and_not_by_index(flow):
    flow.set(["nodes", "route", "branches", 0], None)
    flow.set(["nodes", "route", "branches", 0, "if"], "state.points < 3")
    route = compare_with_original(flow).nodes["route"]
    assert (route.arrows, [arrow.target for arrow in route.removed_arrows]) == ({"branch 1": "changed"}, ["end"])


def test_renamed_node_is_one_change(flow):
    flow.rename_node("mark", "judge")
    nodes = compare_with_original(flow).nodes
    assert {name: node.changes for name, node in nodes.items()} == {"judge": [("Id", "mark", "judge")]}


def test_change_inside_a_part_belongs_to_the_node_that_calls_it(flow):
    flow.make_subworkflow(["help"], "hint.yaml")
    old_version = flow.version
    Path("hint.yaml").write_text(Path("hint.yaml").read_text().replace("a hint", "two hints"))
    flow.reload_parts()
    (change,) = compare_versions(old_version, flow.version).nodes["hint"].changes
    assert change == ("help, Prompt", "Give a hint.", "Give two hints.")


def test_text_is_compared_word_by_word():
    assert diff_text("Be kind and brief.\nAsk nothing.", "Be very strict and brief.\nAsk nothing.") == [
        ("equal", "Be "),
        ("removed", "kind"),
        ("added", "very strict"),
        ("equal", " and brief.\n"),
        ("equal", "Ask nothing."),
    ]


def test_long_unchanged_text_is_shortened():
    rows = "".join(f"Question {number}\n" for number in range(5_000))
    segments = diff_text(f"{rows}Old", f"{rows}New")
    assert len(segments[0][1]) < 500
    assert segments[1:] == [("removed", "Old"), ("added", "New")]


@given(*[st.text("ab æ.\n\r", max_size=40)] * 2)
def test_segments_add_up_to_both_texts(before, after):
    segments = diff_text(before, after)
    assert "".join(text for segment_type, text in segments if segment_type != "added") == before
    assert "".join(text for segment_type, text in segments if segment_type != "removed") == after
