import difflib
import json

import pytest

import lessonflow as lf
from support.workflows import COMMENTED_LESSON, write_and_load


def list_changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


@pytest.mark.parametrize(
    ("path", "value", "line"),
    [
        (["name"], "Levers", "name:   Levers     # spaced as I like it"),
        (["nodes", "triage", "prompt"], "Find the topic.\nBe kind.\n", "            Be kind."),
        (["nodes", "ask", "wait"], False, "    ask: {type: llm, prompt: Which level?, wait: false, next: triage}"),
        (["nodes", "enough", "branches", 0, "if"], "!state.x", '        - if: "!state.x"   # the usual case'),
        (["nodes", "end", "message"], "That's all", "    end: {type: end, message: 'That''s all'}"),
    ],
)
def test_editing_one_value_changes_one_line(path, value, line):
    flow = write_and_load()
    flow.set(path, value)
    removed, added = sorted(list_changed_lines(COMMENTED_LESSON, flow.save().read_text()), reverse=True)
    assert (removed[0], added) == ("-", f"+ {line}")


def test_moving_a_node_changes_only_the_layout_section():
    flow = write_and_load()
    flow.move({"ask": (40, 50)})
    assert flow.text.startswith(COMMENTED_LESSON + "layout:\n")
    before = flow.text
    flow.move({"ask": (60, 50)})
    assert list_changed_lines(before, flow.text) == ["-   ask: [40, 50]", "+   ask: [60, 50]"]


def test_json_workflow_remains_json_after_an_edit():
    data = {"name": "🙂 \\ud83d", "nodes": {"s": {"type": "start", "next": "e"}, "e": {"type": "end"}}}
    flow = write_and_load(json.dumps(data, indent="\t"), name="flow.json")
    assert flow.name == data["name"]
    flow.insert_node("llm", "s", prompt="a: b\nc", wait=True)
    saved = json.loads(flow.save().read_text())
    assert saved["nodes"]["llm"] == {"type": "llm", "prompt": "a: b\nc", "wait": True, "next": "e"}


def test_editing_an_anchored_value_preserves_its_aliases():
    flow = lf.Workflow("nodes:\n  a: {type: llm, prompt: &p Teach.}\n  b: {type: llm, prompt: *p}\n")
    flow.update_node("a", prompt="Ask.")
    assert [node.prompt for node in flow.nodes.values()] == ["Ask.", "Teach."]
