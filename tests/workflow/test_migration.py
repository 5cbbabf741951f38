"""Migration of workflow files from earlier formats."""

import re
from pathlib import Path

import pytest

import lessonflow as lf
from support.lab import ROOT
from support.scripted import ScriptedModel, get_request_text

FORMAT_1_TEXT = """\
# Mine
format: 1
nodes:
  start: {type: start, next: ask}
  ask:
    type: llm
    prompt: Ask, and end with "Answer:".
    # Only for the small model
    must_include: ["Answer:"]
    hide_from: "Answer:"  # the key
    save_as: asked
    compute: {key: 'state.asked.after("Answer:")'}
    next: ned
  end: {type: end}
"""


@pytest.mark.parametrize("name", ["lesson-1.yaml", "lesson-1-da.yaml"])
def test_format_1_file_is_unchanged_until_saved_in_the_current_format(name):
    original_bytes = (ROOT / "tests/formats" / name).read_bytes()
    Path(name).write_bytes(original_bytes)
    lesson = lf.load(name)
    assert (lesson.check(), lesson.modified, lesson.can_undo, Path(name).read_bytes()) == (
        [],
        False,
        False,
        original_bytes,
    )
    saved_text = lesson.save().read_text(encoding="utf-8")
    assert saved_text.startswith("format: 3\n")
    assert not re.search("hide_from|must_include", saved_text)
    assert re.findall("# .*", saved_text) == re.findall("# .*", original_bytes.decode())
    assert lf.load(name).text == saved_text


@pytest.mark.parametrize("hidden", ["4", "Answer: 4"])
@pytest.mark.parametrize(
    "text", [FORMAT_1_TEXT, FORMAT_1_TEXT.replace("format: 1\n", ""), FORMAT_1_TEXT.replace("{key:", "{asked:")]
)
def test_hidden_line_becomes_a_private_field_and_memory_is_preserved(text, hidden):
    lesson, model = (
        lf.Workflow(text.replace("ned", "end")),
        ScriptedModel(ask={"reply": "2 + 2?", "hidden_answer": hidden}),
    )
    run = lesson.start(model)
    assert [message.text for message in run.send("Hi")] == ["2 + 2?"]
    public_state = {name: value for name, value in run.state.items() if name != "hidden_answer"}
    assert public_state == ({"asked": "2 + 2?\nAnswer: 4", "key": "4"} if "{key:" in text else {"asked": "4"})
    assert "in the field hidden_answer, never in the reply" in get_request_text(model.requests[0])
    assert re.findall("# .*", lesson.text) == re.findall("# .*", text)


def test_line_numbers_refer_to_the_unmigrated_text():
    lesson = lf.Workflow(FORMAT_1_TEXT)
    assert lesson.version.find_problem_line(lesson.check()[0]) == 13
    with pytest.raises(lf.WorkflowError, match=r"Line 13 .*nxt"):
        lf.Workflow(FORMAT_1_TEXT.replace("next: ned", "nxt: end"))


def test_format_2_rejects_format_1_keys():
    with pytest.raises(lf.WorkflowError, match='"must_include" is not a known key'):
        lf.Workflow(FORMAT_1_TEXT.replace("format: 1", "format: 2"))


def test_format_2_file_changes_only_its_format_number():
    path = ROOT / "tests/formats/workflow-2.yaml"
    lesson = lf.load(path)
    assert (lesson.text, lesson.modified) == (
        path.read_text(encoding="utf-8").replace("format: 2", "format: 3", 1),
        False,
    )
