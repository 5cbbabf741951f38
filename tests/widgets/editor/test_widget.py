"""The views that the editor sends to the browser, and the edits that it receives."""

import json
import re
import threading
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.languages import LANGUAGES
from lessonflow.widgets.editor.forms import get_forms
from lessonflow.workflow import file
from lessonflow.workflow.nodes import NODE_CLASSES
from support.lab import ROOT
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

EDITOR_DIRECTORY = ROOT / "src/frontend/editor"


def send_edit(editor, method, *arguments):
    return editor._apply_edits([(method, list(arguments), {})])


def test_frontend_has_an_icon_for_every_node_type_and_a_control_for_every_key():
    icons, form = (EDITOR_DIRECTORY / "node-types.tsx").read_text(), (EDITOR_DIRECTORY / "panel/form.tsx").read_text()
    known_controls = {"line", *re.findall(r'case "(\w+)"', form), *re.findall(r"(?m)^  (\w+): [A-Z]\w+,$", form)}
    forms_view = get_forms("en")
    controls = [
        *forms_view.workflow,
        *(control for node_type_view in forms_view.node_types.values() for control in node_type_view.controls),
    ]
    assert {part.control for control in controls for part in (control, *control.parts)} <= known_controls
    known_icons = set(re.findall(r'(?m)^  "?([\w-]+)"?: [A-Z]\w+,$', icons))
    assert {forms_view.node_types[node_type].icon for node_type in NODE_CLASSES} <= known_icons


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_help_of_every_node_type_is_translated(language):
    english = get_forms("en").node_types
    assert [name for name, view in get_forms(language).node_types.items() if view.help == english[name].help] == []


@pytest.mark.parametrize("preset", file.list_presets())
def test_document_view_lists_every_node_of_a_preset(preset):
    editor = lf.Editor(preset)
    assert [node["id"] for node in json.loads(editor._document)["nodes"]] == list(editor.flow.nodes)


def test_consecutive_relative_edits_of_a_list_are_both_applied():
    editor = lf.Editor(build_workflow("pick: {type: choice}\nmark: {type: evaluate}"))
    for tool in ("web_search", "recording"):
        send_edit(editor, "set_listed", ["tools"], tool, True)
        send_edit(editor, "append", ["nodes", "pick", "options"], {"label": tool})
        send_edit(editor, "add_entry", ["nodes", "mark", "fields"], "field", {"type": "string"})
    definition = editor.flow.version.definition
    assert definition.tools == ("web_search", "recording")
    assert [option.label for option in definition.nodes["pick"].options] == ["web_search", "recording"]
    assert list(definition.nodes["mark"].fields) == ["field", "field_2"]


def test_columns_are_added_to_and_removed_from_a_table_variable():
    editor = lf.Editor(build_workflow(CHAT_LOOP_NODES, "variables: {quiz: [{ask: '7'}, {ask: b, points: 2}]}"))
    send_edit(editor, "add_column", ["variables", 0], "key")
    send_edit(editor, "remove_column", ["variables", 0], "points")
    assert editor.flow.version.definition.variables == {"quiz": [{"ask": "7", "key": ""}, {"ask": "b", "key": ""}]}


def test_removing_a_row_keeps_a_column_that_only_it_had():
    editor = lf.Editor(build_workflow(CHAT_LOOP_NODES, "variables: {quiz: [{ask: a, options: [x, y]}, {ask: b}]}"))
    send_edit(editor, "remove_row", ["variables", "quiz"], 0)
    assert editor.flow.version.definition.variables == {"quiz": [{"ask": "b", "options": []}]}


def test_set_number_rejects_text():
    editor = lf.Editor(build_workflow(CHAT_LOOP_NODES, "variables: {score: 0, quiz: [{points: 1}]}"))
    assert send_edit(editor, "set_number", ["variables", 0], "none").rejection.path == ["variables", "score"]
    assert (
        "expected a number"
        in send_edit(editor, "set_number", ["variables", "quiz", 0, "points"], "two").rejection.message
    )
    send_edit(editor, "set_number", ["variables", "quiz", 0, "points"], 2)
    assert editor.flow.version.definition.variables == {"score": 0, "quiz": [{"points": 2}]}


def test_rejected_edit_has_its_path_and_a_translated_message(monkeypatch):
    monkeypatch.setattr(lf.Editor, "_language", "da")
    editor = lf.Editor(build_workflow("mark: {type: evaluate}"))
    refusal = send_edit(editor, "set", ["nodes", "mark", "max_iterations"], "x").rejection
    assert (refusal.node, refusal.path) == ("mark", ["max_iterations"])
    assert refusal.message.startswith("Højeste antal kørsler")


def test_rejected_watch_or_server_name_has_the_path_of_its_row():
    editor = lf.Editor(build_workflow(CHAT_LOOP_NODES, "watch: {a: {for: x}, b: {for: y}}\nmcp_servers: {atlas: {}}"))
    assert send_edit(editor, "rename_key", ["watch", "a"], "b").rejection.path == ["watch", "a"]
    assert send_edit(editor, "rename_server", "atlas", "").rejection.path == ["mcp_servers", "atlas"]


def test_preview_renders_initial_values_before_a_run():
    editor = lf.Editor(
        build_workflow("each: {type: loop, items: state.all, save_as: one}", "variables: {all: [Why?, How?]}")
    )
    segments = editor._preview_template("Ask {{ state.one }} after {{ message }}")
    assert [segment for segment in segments if segment[0]] == [
        ("Ask ", False),
        ("Why?", True),
        (" after ", False),
        ("{{ message }}", False),
    ]


def upload_document(editor, name, data):
    background.run_blocking(editor._transfer._upload_document(name, len(data), 0, memoryview(data)))


def test_upload_overwrites_no_file_and_rejects_an_unreadable_one():
    editor = lf.Editor("blank")
    Path("notes.txt").write_text("Theirs")
    upload_document(editor, "C:\\notes.txt", b"Mine")
    upload_document(editor, "notes.txt", b"Theirs")
    with pytest.raises(lf.FileError, match=r"broken\.pdf"):
        upload_document(editor, "broken.pdf", b"%PDF-1.4 and no more")
    assert editor.flow.version.definition.documents == ("notes (2).txt", "notes.txt")
    assert {path.name: path.read_text() for path in Path().glob("[!.]*")} == {
        "notes.txt": "Theirs",
        "notes (2).txt": "Mine",
    }


def test_unreadable_document_is_a_problem_with_a_fix():
    Path("broken.pdf").write_text("%PDF-1.4 and no more")
    editor, problem_published = lf.Editor(build_workflow(CHAT_LOOP_NODES)), threading.Event()
    editor.observe(lambda change: '"path":["documents"]' in change.new and problem_published.set(), "_document")
    editor.flow.configure(documents=["broken.pdf"])
    assert problem_published.wait(60)
    problem = json.loads(editor._document)["problems"][0]
    assert "broken.pdf" in problem["message"]
    editor._apply_edits(problem["fix"]["calls"])
    assert editor.flow.version.definition.documents == ()


def test_trace_has_loop_progress_and_paused_state():
    nodes = """
        start: {type: start, wait: false, next: each}
        each: {type: loop, items: state.all, save_as: one, next: ask, on_done: end}
        ask: {type: message, text: "{{ state.one }}", wait: true, next: each}
        end: {type: end}
    """
    editor = lf.Editor(build_workflow(nodes, "variables: {all: [a, b, c, d]}"))
    editor.watch(run := editor.flow.start(ScriptedModel()))
    run.debug.breakpoints.add("ask")
    run.send("one")
    trace = editor._tracing.build_view()
    assert (trace.loops, trace.paused, trace.nodes["ask"]) == ({"each": (2, 4)}, True, "waiting")
