"""The side panel's forms for questions and sub-workflows."""

import json
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.languages import LANGUAGES
from lessonflow.widgets.editor.forms import get_forms
from support.scripted import build_workflow

QUESTION_NODES = """
    start: {type: start, wait: false, next: pick}
    pick: {type: pass, compute: {a: "random_int(1, 1000)"}, next: ask}
    ask: {type: question, text: "Halve {{ state.a }}.", answer_type: number, answer: "{{ state.a }}/2", next: end}
    end: {type: end, message: "{{ score.points }} of {{ score.max_points }}"}
"""
GIFT_BANK = (
    b"What is 2 + 2? {#4}\n\nMatch them. {=a -> 1 =b -> 2 =c -> 3 oops\n\nWhich is a lever? {=A seesaw ~A wheel}\n"
)
HINT_PART = """
variables: {number: 1}
nodes:
  start: {type: start, wait: false, next: check}
  check: {type: condition, compute: {double: state.number * 2}, branches: [{if: state.number > 1, next: high}], else: low}
  high: {type: end, label: Understood}
  low: {type: end}
"""


@pytest.fixture
def editor():
    return lf.Editor(build_workflow(QUESTION_NODES))


def send_edit(editor, method, *arguments):
    return editor._apply_edits([(method, list(arguments), {})]).rejection


def try_answer(editor, reply, seed=0):
    return background.run_blocking(editor._panel_actions._try_answer("ask", reply, seed))


def upload_bank(editor, name, data):
    return background.run_blocking(editor._panel_actions._upload_questions("ask", name, len(data), 0, memoryview(data)))


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_title_of_every_key_comes_from_the_language_files(language):
    def list_titles(forms):
        node_controls = (control for view in forms.node_types.values() for control in view.controls)
        return {control.key: control.title for control in (*forms.workflow, *node_controls)}

    english = list_titles(get_forms("en"))
    assert [
        key for key, title in list_titles(get_forms(language)).items() if "_" in key and title == english[key]
    ] == []


def test_trial_answer_is_judged_against_the_example_that_is_displayed(editor):
    example = try_answer(editor, "", seed=3)
    number = int(example.question.removeprefix("Halve ").removesuffix("."))
    verdicts = [try_answer(editor, reply, seed=3).verdict for reply in ("", f"{number}/2", str(number), "help me")]
    assert verdicts == ["", "correct", "incorrect", "other"]
    assert try_answer(editor, "", seed=4).question != example.question
    editor.flow.update_node("ask", answer="{{ state.a }}/0")
    assert "divide by zero" in try_answer(editor, "1").error


def test_right_option_stays_right_when_its_text_changes(editor):
    editor.flow.update_node("ask", answer_type="choice", options="Oxygen", answer="Oxygen")
    send_edit(editor, "append", ["nodes", "ask", "options"], "")
    send_edit(editor, "set_option", "ask", 1, "Nitrogen ")
    send_edit(editor, "set_option_correct", "ask", 1, True)
    send_edit(editor, "set_option", "ask", 0, "Argon")
    assert editor.flow.nodes["ask"].answer == ("Argon", "Nitrogen")
    assert "twice" in send_edit(editor, "set_option", "ask", 0, "Nitrogen").message
    send_edit(editor, "set_option", "ask", 1, None)
    assert (editor.flow.nodes["ask"].options, editor.flow.nodes["ask"].answer) == (("Argon",), ("Argon",))


def test_uploaded_bank_is_asked_in_a_loop_and_skipped_questions_are_reported(editor):
    flow = editor.flow
    flow.add_node("message", "help", text="Read it again.", next="end")
    flow.add_node("message", "aside", text="Just answer.", next="ask")
    flow.update_node("ask", on_incorrect="help", on_other="aside")
    text = flow.text
    report = upload_bank(editor, "levers.gift", GIFT_BANK)
    assert (report.question_count, len(report.skipped), flow.check()) == (2, 1, [])
    run = flow.start()
    for reply in ("what do I do", "5", "A seesaw"):
        run.send(reply)
    assert (run.messages[-1].text, run.score.responses[0].answers) == ("1 of 2", ("5",))
    flow.undo()
    assert flow.text == text


def test_second_bank_replaces_the_questions_and_an_invalid_one_changes_nothing(editor):
    flow = editor.flow
    upload_bank(editor, "levers.gift", GIFT_BANK)
    flow.update_node("pick", compute={"chosen": "sample(state.questions, 1)"})
    flow.update_node("loop", items="state.chosen")
    upload_bank(editor, "sums.csv", b"Question;Answer\nWhat is 3 + 3?;6\n")
    with pytest.raises(lf.FileError, match=r"notes\.gift"):
        upload_bank(editor, "notes.gift", b"// Nothing here")
    assert [record["text"] for record in flow.version.definition.variables["questions"]] == ["What is 3 + 3?"]
    assert (len(flow.nodes), flow.check()) == (5, [])


def test_score_is_among_the_references_of_a_workflow_with_a_question(editor):
    assert "score.points" in [reference["code"] for reference in json.loads(editor._document)["references"]]


def test_callee_is_described_and_its_output_can_be_renamed(editor):
    Path("part.yaml").write_text(HINT_PART)
    Path("settings.yaml").write_text("colour: red")
    flow, actions = editor.flow, editor._panel_actions
    flow.save("main.yaml")
    flow.configure(variables={"result": 0}, persist=["result"])
    flow.insert_node("subworkflow", "ask", name="call", workflow="part.yaml", outputs={"result": "state.double"})
    callee = actions._describe_callee("call")
    assert actions._list_workflow_files() == ["part.yaml"]
    assert (callee.variables, callee.end_labels) == ({"number": "number"}, {"high": "Understood", "low": "low"})
    assert "state.double" in [reference.code for reference in callee.references]
    flow.update_node("end", message="{{ state.result }}")
    flow.rename_field_at(["nodes", "call", "outputs", "result"], "twice", everywhere=True)
    assert (flow.nodes["call"].outputs, flow.version.definition.persist) == ({"twice": "state.double"}, ("twice",))
    assert (flow.nodes["end"].message, flow.check()) == ("{{ state.twice }}", [])
