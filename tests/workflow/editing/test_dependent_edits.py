"""An edit in the editor keeps the meaning of what depends on the edited value."""

from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.workflow.file import list_presets
from support.scripted import ScriptedModel

GRADED_QUIZ = """
variables:
  questions: [What is 2 + 2?, What is 3 + 3?]
  shares: {correct: 1, incorrect: 0}
  previous: correct
  mode: correct
  rows: []
nodes:
  start: {type: start, wait: false, next: intro}
  intro: {type: message, text: "{{ size(state.questions) }}: {{ state.questions }}", next: each}
  each: {type: loop, items: state.questions, save_as: question, next: ask, on_done: more}
  ask: {type: message, text: "{{ state.question }}", wait: true, suggestions: [Skip], next: skipped}
  skipped: {type: condition, branches: [{if: message == "Skip", next: skip}], else: judge}
  skip: {type: pass, compute: {verdict: 'size(state.rows) > 0 ? "incorrect" : "correct"'}, next: note}
  judge: {type: evaluate, prompt: Be correct., fields: {verdict: {type: enum, values: "correct, incorrect"}}, next: note}
  note:
    type: pass
    compute:
      previous: state.verdict
      rows: 'state.rows + [{"verdict": state.verdict, "points": state.shares[state.verdict]}]'
    next: route
  route: {type: condition, branches: [{if: 'state.verdict in ["correct"] && state.mode == "correct"', next: each}], else: each}
  more: {type: choice, question: More?, save_as: wish, options: [{label: More, next: end}, {label: Stop, next: end}]}
  end:
    type: end
    message: "{{ size(state.rows.filter(r, r.verdict == 'correct')) }} {{ state.shares.correct }} {{ state.wish == 'Stop' }}"
"""
VALUES_PATH = ["nodes", "judge", "fields", 0, "values"]


@pytest.fixture
def editor():
    flow = lf.Workflow(GRADED_QUIZ)
    assert flow.check() == []
    return lf.Editor(flow)


def set_value(editor, path, value):
    return editor._apply_edits([("set", [path, value], {})]).rejection


def test_renamed_enum_value_is_carried_to_everything_that_meets_it(editor):
    assert set_value(editor, VALUES_PATH, ["quite right", "incorrect"]) is None
    flow, nodes = editor.flow, editor.flow.nodes
    assert nodes["route"].branches[0].if_ == 'state.verdict in ["quite right"] && state.mode == "correct"'
    assert nodes["skip"].compute == {"verdict": 'size(state.rows) > 0 ? "incorrect" : "quite right"'}
    variables = flow.version.definition.variables
    assert (variables["previous"], variables["mode"], nodes["judge"].prompt) == (
        "quite right",
        "correct",
        "Be correct.",
    )
    run = flow.start(ScriptedModel(judge=[{"verdict": "quite right"}, {"verdict": "incorrect"}]))
    for reply in ("4", "7", "Stop"):
        run.send(reply)
    assert ([row["points"] for row in run.state["rows"]], run.messages[-1].text) == ([1, 0], "1 1 Yes")
    flow.undo()
    assert flow.text == lf.Workflow(GRADED_QUIZ).text


@pytest.mark.parametrize(
    ("values", "label", "expected"),
    [
        (["wrong", "right"], '"correct" → "right", "incorrect" → "wrong"', '["right"]'),
        (["almost", "right", "incorrect"], '"correct" → "right"', '["right"]'),
        (["incorrect", "skipped"], "No, these are new values", '["correct"]'),
    ],
)
def test_ambiguous_rename_asks_first(editor, values, label, expected):
    rejection = set_value(editor, VALUES_PATH, values)
    assert not editor.flow.can_undo
    editor._apply_edits(next(choice.calls for choice in rejection.choices if choice.label == label))
    assert editor.flow.nodes["judge"].fields["verdict"].values == tuple(values)
    assert editor.flow.nodes["route"].branches[0].if_.startswith(f"state.verdict in {expected}")


def test_renaming_a_value_that_a_subworkflow_uses_asks_first(editor):
    editor.flow.make_subworkflow(["route"], "route.yaml")
    rejection = set_value(editor, VALUES_PATH, ["right", "incorrect"])
    assert 'route.yaml also uses "correct"' in rejection.message
    assert editor._apply_edits(rejection.choices[0].calls).rejection is None
    assert editor.flow.version.definition.variables["previous"] == "right"


@pytest.mark.parametrize("preset", list_presets())
def test_each_enum_of_a_preset_can_be_renamed_without_a_problem(preset):
    editor = lf.Editor(preset)
    for name, node in editor.flow.nodes.items():
        for field in node.get_declared_fields():
            values = editor.flow.nodes[name].get_declared_fields()[field].values
            if values and "{{" not in values[0]:
                assert (
                    set_value(editor, ["nodes", name, "fields", field, "values"], [f"{values[0]}!", *values[1:]])
                    is None
                )
    assert editor.flow.check() == []


def test_value_in_a_contains_call_is_carried(editor):
    editor.flow.update_node(
        "end", message="{{ state.rows.map(r, r.verdict).contains('correct') && !message.contains(message) }}"
    )
    set_value(editor, VALUES_PATH, ["right", "incorrect"])
    assert '.contains("right")' in editor.flow.nodes["end"].message


def test_renamed_button_is_carried_to_its_conditions(editor):
    set_value(editor, ["nodes", "ask", "suggestions"], ["Pass"])
    set_value(editor, ["nodes", "more", "options", 1, "label"], "Quit")
    assert editor.flow.nodes["skipped"].branches[0].if_ == 'message == "Pass"'
    assert editor.flow.nodes["end"].message.endswith('{{ state.wish == "Quit" }}')
    assert "taken" in set_value(editor, ["nodes", "more", "options", 1, "label"], "More").message


def test_list_that_becomes_a_table_shows_no_later_column(editor):
    expected_texts = [message.text for message in editor.flow.start(ScriptedModel()).messages]
    set_value(editor, ["variables", 0], [{"text": "What is 2 + 2?"}, {"text": "What is 3 + 3?"}])
    editor._apply_edits([("add_column", [["variables", "questions"], "answer"], {})])
    set_value(editor, ["variables", "questions", 0, "answer"], "four")
    assert editor.flow.check() == []
    assert [message.text for message in editor.flow.start(ScriptedModel()).messages] == expected_texts


def upload_document(editor, name, data):
    return background.run_blocking(editor._transfer._upload_document(name, len(data), 0, memoryview(data)))


@pytest.mark.parametrize("removal", ["none", "from the list", "from the disk"])
@pytest.mark.parametrize(("name", "data"), [("key.txt", b"4"), ("key.txt", b"4 and 6"), ("Key (1).md", b"4 and 6")])
def test_document_that_is_uploaded_again_stays_withheld(editor, removal, name, data):
    upload_document(editor, "key.txt", b"4")
    editor.flow.update_node("judge", without=["key.txt"])
    if removal != "none":
        editor._apply_edits([("set_listed", [["documents"], "key.txt", False], {})])
        assert editor.flow.check() == []
    if removal == "from the disk":
        Path("key.txt").unlink()
    stored_name = upload_document(editor, name, data)
    assert stored_name in editor.flow.version.definition.documents
    assert stored_name in editor.flow.nodes["judge"].without
    assert upload_document(editor, "notes.txt", b"Levers") not in editor.flow.nodes["judge"].without
