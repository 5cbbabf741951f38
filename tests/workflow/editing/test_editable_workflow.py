from contextlib import suppress
from itertools import combinations
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import lessonflow as lf
from lessonflow.workflow.nodes import NODE_CLASSES
from lessonflow.workflow.rendering.layout import compute_positions
from support.workflows import FORMAT_1_LESSON, capture_edit_error, list_errors

MIXED_STYLE_YAML = """\
# comments, CRLF, brackets and blocks, all mixed
name: "Odd"   # here too
nodes:
    start: { type: start , next: a }
    a:
        type: evaluate
        prompt: >
            Folded
            text.

        # between
        fields: {x: number, y: {type: enum, values: [p, q]}}
        next: b
    b:
        type: condition
        branches:
        - if: state.x > 1  # one
          next: c
        -   {if: 'state.y == "p"', next: a}
        else:
    c: {type: llm,
        prompt: "{{ state.x }}", next: end}
    end: {type: end}
# the end""".replace("\n", "\r\n")

TEXTS = st.text(max_size=12) | st.lists(
    st.sampled_from(["a", " ", "\n", ": ", "#", "-", "'", '"', "{{", "no", "|"])
).map("".join)

NAMES = st.sampled_from(["x", "y", "mål", "two words", "1", "null", "a: b"])


def apply_random_edit(flow, draw):
    """Apply one random edit. The only rejection that is allowed is for a name that is in use."""
    names = list(flow.nodes)
    node_type = draw(st.sampled_from(list(NODE_CLASSES)))
    if not names:
        return flow.add_node(node_type)
    name, other = draw(st.sampled_from(names)), draw(st.sampled_from(names))
    node = flow.nodes[name]
    output = draw(st.sampled_from([output.name for output in node.get_outputs()] or ["next"]))
    key = draw(
        st.sampled_from([key for key in ("label", "prompt", "message", "question", "text") if hasattr(node, key)])
    )

    def set_text():
        text = draw(TEXTS)
        flow.update_node(name, **{key: text})
        assert getattr(flow.nodes[name], key) == text

    edits = [
        set_text,
        set_text,
        lambda: flow.update_node(name, **{key: None}),
        lambda: flow.add_node(node_type, at=(draw(st.integers(-999, 999)), 0)),
        lambda: flow.remove_nodes(name),
        lambda: flow.duplicate(*{name, other}),
        lambda: flow.move({name: (10, 20)}),
        lambda: flow.rename_node(name, draw(NAMES)),
        lambda: flow.configure(description=draw(TEXTS), tools=draw(st.lists(NAMES, unique=True))),
        flow.tidy,
    ]
    if node.get_outputs():
        edits += [lambda: flow.connect(name, other, output), lambda: flow.insert_node(node_type, name, output)]
    if node.type == "condition":
        edits += [lambda: flow.set(["nodes", name, "branches", len(node.branches)], {"if": draw(TEXTS)})]
    if node.type == "condition" and node.branches:
        edits += [lambda: flow.move_branch(name, 0, 1), lambda: flow.set(["nodes", name, "branches", 0], None)]
    if node.type == "evaluate":
        edits += [lambda: flow.set(["nodes", name, "fields", draw(NAMES), "description"], draw(TEXTS))]
    if node.type == "evaluate" and node.fields:
        edits += [lambda: flow.rename_field(next(iter(node.fields)), draw(NAMES))]
    try:
        draw(st.sampled_from(edits))()
    except lf.WorkflowError as error:
        if "is taken" not in str(error):
            raise
    return None


@pytest.mark.slow
@settings(max_examples=25)
@given(st.sampled_from([MIXED_STYLE_YAML, lf.load("lesson-assistant").text, lf.load("blank").text]), st.data())
def test_undoing_random_edits_restores_the_file_byte_for_byte(text, data):
    Path("flow.yaml").write_bytes(text.encode())
    flow = lf.load("flow.yaml")
    for _ in range(data.draw(st.integers(1, 12))):
        apply_random_edit(flow, data.draw)
        flow.check()
        assert lf.load(flow.save()).nodes == flow.nodes
    assert set(yaml.safe_load(flow.text)["nodes"]) == set(flow.nodes)
    edited = flow.text
    while flow.undo():
        pass
    assert flow.save().read_bytes() == text.encode()
    while flow.redo():
        pass
    assert flow.text == edited


def test_rename_node_preserves_connections_order_and_comments():
    lesson = lf.Workflow(FORMAT_1_LESSON)
    before = lesson.text
    lesson.rename_node("triage", "intake")
    assert lesson.text == before.replace("triage:", "intake:").replace("next: triage", "next: intake")


def test_undo_restores_a_deleted_node_with_its_connections():
    lesson = lf.Workflow(FORMAT_1_LESSON)
    lesson.remove_nodes("goals")
    assert lesson.nodes["agree"].on_no is None
    lesson.undo()
    assert not lesson.modified


def test_duplicate_keeps_only_internal_connections():
    lesson = lf.Workflow(FORMAT_1_LESSON)
    assert lesson.duplicate("goals", "agree") == ["goals_2", "agree_2"]
    agree = lesson.nodes["agree_2"]
    assert (lesson.nodes["goals_2"].next, agree.on_no, agree.on_yes) == ("agree_2", "goals_2", None)


@pytest.mark.parametrize("keys", [{"promt": "x"}, {"max_iterations": 0}, {"prompt": object()}])
def test_rejected_edit_changes_nothing(keys):
    lesson = lf.Workflow(FORMAT_1_LESSON)
    with pytest.raises(lf.WorkflowError):
        lesson.update_node("triage", label="Changed", **keys)
    with suppress(KeyError), lesson.edit() as data:
        data["name"] = "Half"
        raise KeyError
    assert not lesson.modified
    assert not lesson.can_undo


def test_deleting_the_restart_after_node_is_reported(quiz):
    (copy,) = quiz.duplicate("each")
    assert quiz.nodes[copy].restart_after == "agree"
    quiz.remove_nodes("agree")
    assert 'The step under "Start over after" does not exist. Choose another.' in list_errors(quiz)


def test_each_duplicate_gets_a_unique_label_and_position(quiz):
    copies = [quiz.duplicate("mark")[0] for _ in range(30)]
    assert [quiz.nodes[name].label for name in copies[:2]] == ["Mark 2", "Mark 3"]
    position_pairs = combinations(compute_positions(quiz.version.definition).values(), 2)
    assert all(abs(x - other_x) > 180 or abs(y - other_y) > 60 for (x, y), (other_x, other_y) in position_pairs)


def test_move_onto_inserts_a_node_into_a_connection(quiz):
    quiz.move_onto(quiz.add_node("message", "bye", text="Bye"), "agree", "on_no")
    assert (quiz.nodes["agree"].on_no, quiz.nodes["bye"].next) == ("bye", "end")
    assert "cannot stand" in capture_edit_error(quiz.move_onto, "start", "bye")[0]
