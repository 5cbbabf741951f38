import pytest

import lessonflow as lf
from lessonflow.workflow.rendering.layout import compute_positions

GROUPED_WORKFLOW = """\
name: Grouped
nodes:
  start: {type: start, next: ask}
  ask: {type: message, text: Why?, wait: true, next: reply}
  reply: {type: llm, prompt: Reply., next: end}
  end: {type: end}
groups:
  talk: {label: Talk, nodes: [ask, reply]}
"""


@pytest.fixture
def flow():
    return lf.Workflow(GROUPED_WORKFLOW)


def list_groups(flow):
    return {group.label: list(group.nodes) for group in flow.version.definition.groups.values()}


def test_group_is_added_renamed_and_dissolved(flow):
    name = flow.add_group(" Ending ", ["reply", "end"])
    assert list_groups(flow) == {"Talk": ["ask"], "Ending": ["reply", "end"]}
    flow.rename_group(name, "Goodbye")
    flow.remove_group("talk")
    assert (list_groups(flow), len(flow.nodes), flow.check()) == ({"Goodbye": ["reply", "end"]}, 4, [])
    flow.remove_group(name)
    assert "groups" not in flow.text


def test_regrouping_every_node_of_the_only_group_replaces_it(flow):
    flow.add_group("Chat", ["reply", "ask"])
    assert list_groups(flow) == {"Chat": ["reply", "ask"]}


def test_group_follows_renamed_and_deleted_nodes(flow):
    flow.rename_node("ask", "question")
    assert flow.text == GROUPED_WORKFLOW.replace("ask", "question")
    flow.remove_nodes("reply")
    assert list_groups(flow) == {"Talk": ["question"]}
    flow.remove_nodes("question")
    assert list_groups(flow) == {}


def test_node_joins_a_group_only_if_it_is_inserted_inside(flow):
    inner_name = flow.insert_node("pass", "ask")
    flow.insert_node("pass", "reply")
    flow.move_onto(moved_name := flow.add_node("pass"), "ask")
    assert list_groups(flow) == {"Talk": ["ask", "reply", inner_name, moved_name]}
    flow.move_to_group([inner_name, "ask"], None)
    assert list_groups(flow) == {"Talk": ["reply", moved_name]}


@pytest.mark.parametrize(
    ("method", "arguments", "expected_message"),
    [
        ("add_group", ("Empty", []), "non-empty list"),
        ("add_group", ("Text", "ask"), "non-empty list"),
        ("add_group", (" ", ["ask"]), "name"),
        ("add_group", ("Typo", ["aks"]), 'no node "aks"'),
        ("add_group", ("Again", ["end"], "talk"), "already a group"),
        ("rename_group", ("tlak", "Chat"), 'no group "tlak"'),
        ("move_to_group", (["end"], "other"), 'no group "other"'),
    ],
)
def test_invalid_group_edit_changes_nothing(flow, method, arguments, expected_message):
    with pytest.raises(lf.WorkflowError, match=expected_message):
        getattr(flow, method)(*arguments)
    assert flow.text == GROUPED_WORKFLOW


def test_two_moves_in_one_edit_are_both_saved(flow):
    with flow.edit():
        flow.move({"start": (-900, 0)})
        flow.move({"end": (900, 0)})
    positions = compute_positions(flow.version.definition)
    assert (positions["start"], positions["end"]) == ((-900, 0), (900, 0))
