"""The editor's work with several files: sub-workflows, the clipboard, ready parts and other versions."""

import json
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.chat.protocol import dispatch_action, to_json
from lessonflow.serving.publishing import create_assignment
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.widgets.editor.workspace.reuse import get_ready_parts_directory
from support.scripted import ScriptedModel

CALLER = """\
name: {name}
variables: {{level: {name}}}
nodes:
  start: {{type: start, wait: false, next: call}}
  call: {{type: subworkflow, workflow: {callee}.yaml, next: end}}
  end: {{type: end}}
"""
INNERMOST = """\
name: c
variables: {level: c}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: message, text: Why?, wait: true, next: thank}
  thank: {type: message, text: Thanks., next: end}
  end: {type: end}
"""


@pytest.fixture
def editor():
    """An editor of outer.yaml, which calls a.yaml, which calls b.yaml, which calls c.yaml."""
    for name, callee in (("outer", "a"), ("a", "b"), ("b", "c")):
        Path(f"{name}.yaml").write_text(CALLER.format(name=name, callee=callee))
    Path("c.yaml").write_text(INNERMOST)
    return lf.Editor("outer.yaml")


def call_action(editor, name, *arguments):
    """Call an action as the browser does, and return its result as JSON data. An error is raised."""
    response = dispatch_action(editor._get_actors, name, list(arguments), editor._format_error)
    response = response if isinstance(response, dict) else background.run_blocking(response)

    async def publish_views():
        editor._publish_views()

    background.run_blocking(publish_views())
    assert json.loads(editor._view_error) is None
    if "error" in response:
        raise lf.WorkflowError(response["error"])
    return json.loads(to_json(response["result"]))


def send_edit(editor, method, *arguments, **keywords):
    outcome = call_action(editor, "_apply_edits", [(method, list(arguments), keywords)])
    assert outcome["rejection"] is None
    return outcome["result"]


def navigate(editor, depth):
    call_action(editor, "_navigate", ["call"] * depth)
    return json.loads(editor._document)


def test_unsaved_edits_of_a_part_reach_the_run_and_are_saved_with_the_outer_workflow(editor):
    assert [caller["workflow"] for caller in navigate(editor, 3)["callers"]] == ["outer", "a", "b"]
    send_edit(editor, "update_node", "ask", text="How?")
    assert (navigate(editor, 0)["modified"], editor.flow.name) == (True, "outer")
    assert editor.flow.start(ScriptedModel()).messages[-1].text == "How?"
    assert (Path("c.yaml").read_text(), navigate(editor, 3)["canUndo"]) == (INNERMOST, True)
    navigate(editor, 0)
    call_action(editor, "_save_workflow", None, False)
    assert (lf.load("c.yaml").nodes["ask"].text, json.loads(editor._document)["modified"]) == ("How?", False)


def test_unsaved_edits_of_a_part_are_restored_in_a_new_editor(editor):
    navigate(editor, 3)
    send_edit(editor, "update_node", "ask", text="How?")
    reopened = lf.Editor("outer.yaml")
    assert reopened.flow.version.linked.nodes["call/call/call/ask"].text == "How?"
    assert (navigate(reopened, 0)["modified"], navigate(reopened, 3)["draft"]) == (True, "restored")


def test_open_part_follows_its_file(editor):
    navigate(editor, 3)
    (part := lf.load("c.yaml")).configure(name="Changed elsewhere")
    part.save()
    assert navigate(editor, 3)["settings"]["name"] == "Changed elsewhere"


def test_part_that_is_saved_under_another_name_is_called_by_that_name(editor):
    navigate(editor, 1)
    call_action(editor, "_save_workflow", "mine.yaml", False)
    assert (editor.flow.nodes["call"].workflow, json.loads(editor._document)["file"]) == ("mine.yaml", "mine.yaml")


def test_editor_leaves_a_part_whose_call_is_deleted_and_opens_no_missing_one(editor):
    navigate(editor, 2)
    editor.flow.update_node("call", workflow="missing.yaml")
    with pytest.raises(lf.WorkflowError, match=r"missing\.yaml"):
        navigate(editor, 1)
    assert json.loads(editor._document)["callers"] == []


def test_trace_and_breakpoints_are_those_of_the_level_on_the_canvas(editor):
    editor.watch(run := editor.flow.start(ScriptedModel()))
    navigate(editor, 1)
    trace = json.loads(editor._trace)
    assert (trace["node"], trace["nodes"]["call"], trace["memory"]) == ("call", "waiting", {"level": "a"})
    with pytest.raises(lf.WorkflowError, match="that the chat is in"):
        call_action(editor, "_set_memory", "level", "edited")
    navigate(editor, 3)
    call_action(editor, "_set_memory", "level", "edited")
    assert json.loads(editor._trace)["memory"] == {"level": "edited"}
    call_action(editor, "_toggle_breakpoint", "thank")
    send_edit(editor, "rename_node", "thank", "praise")
    assert run.debug.breakpoints == {"call/call/call/praise"}
    run.send("Because.")
    navigate(editor, 3)
    trace = json.loads(editor._trace)
    assert (trace["node"], trace["paused"], trace["breakpoints"]) == ("praise", True, ["praise"])
    assert ["ask", "next"] in trace["takenEdges"]
    assert trace["locations"]["call/call/call/ask"]["callPath"] == ["call"] * 3
    assert call_action(editor, "_inspect_step", trace["latest"]["ask"])["node"] == "ask"


@pytest.mark.parametrize("file_name", sorted(path.name for path in get_ready_parts_directory().iterdir()))
def test_ready_part_starts_as_it_is_inserted(file_name):
    editor = lf.Editor("blank")
    editor.flow.update_node("start", wait=False)
    workflow = call_action(editor, "_import_ready_part", file_name)
    send_edit(editor, "insert_node", "subworkflow", "start", workflow=workflow)
    assert (editor.flow.check(), lf.load(workflow).check()) == ([], [])
    assert editor.flow.start(lambda _: "Explain it.").node.startswith("subworkflow/")


def test_ready_part_reuses_an_equal_file_and_overwrites_no_other():
    editor = lf.Editor("blank")
    assert {call_action(editor, "_import_ready_part", "exit-ticket.yaml") for _ in range(2)} == {"exit-ticket.yaml"}
    Path("exit-ticket.yaml").write_text(INNERMOST)
    assert {call_action(editor, "_import_ready_part", "exit-ticket.yaml") for _ in range(2)} == {"exit-ticket-2.yaml"}
    assert Path("exit-ticket.yaml").read_text() == INNERMOST


def test_parts_on_offer_exclude_the_open_workflow_and_its_callers(editor):
    navigate(editor, 1)
    assert [card["source"] for card in call_action(editor, "_list_parts")["files"]] == ["b.yaml", "c.yaml"]


def test_paste_in_another_directory_copies_images_and_parts_without_overwriting(editor):
    Path("line.png").write_bytes(b"mine")
    editor.flow.configure(images=["line.png"])
    editor.flow.add_node("message", "show", text="![A line](line.png)")
    clipboard = call_action(editor, "_copy_nodes", ["show", "call"])
    Path("other").mkdir()
    for name in ("line.png", "c.yaml"):
        Path("other", name).write_text("theirs")
    editor.load(lf.load("blank").save("other/blank.yaml"))
    send_edit(editor, "paste", call_action(editor, "_import_clipboard", clipboard["text"], clipboard["directory"]))
    version = editor.flow.version
    assert (version.definition.images, editor.flow.nodes["show"].text) == (("line-2.png",), "![A line](line-2.png)")
    assert (list(version.part_texts), version.part_texts["c-2.yaml"]) == (["a.yaml", "b.yaml", "c-2.yaml"], INNERMOST)
    assert [Path("other", name).read_text() for name in ("line.png", "c.yaml", "line-2.png")] == ["theirs"] * 2 + [
        "mine"
    ]


def test_preset_mentions_its_copy_while_that_exists():
    call_action(lf.Editor("quiz"), "_save_workflow", "mine.yaml", False)
    assert json.loads(lf.Editor("quiz")._document)["presetCopy"] == "mine.yaml"
    Path("mine.yaml").unlink()
    assert json.loads(lf.Editor("quiz")._document)["presetCopy"] is None


def test_comparison_has_the_removed_nodes_and_arrows(editor):
    send_edit(editor, "remove_nodes", "call")
    send_edit(editor, "connect", "start", "end")
    view = call_action(editor, "_compare_versions", "saved", "unsaved")
    labels = {node["id"]: [(output["label"], output["target"]) for output in node["outputs"]] for node in view["nodes"]}
    assert labels == {
        "start": [("+", "end"), ("\N{MINUS SIGN}", "call")],
        "end": [],
        "call": [("\N{MINUS SIGN}", "end")],
    }
    assert len({tuple(node["at"]) for node in view["nodes"]}) == 3
    assert call_action(editor, "_compare_versions", "file a.yaml", "saved")["settings"][0]["title"] == "Name"
    with pytest.raises(lf.WorkflowError, match="no longer exists"):
        call_action(editor, "_compare_versions", "file gone.yaml", "saved")


def test_part_is_compared_with_its_published_version(editor):
    editor.watch(run := editor.flow.start(ScriptedModel()))
    create_assignment(run.store, ClassRecords(run.store).create_class("7b").id, [editor.flow])
    navigate(editor, 3)
    send_edit(editor, "update_node", "ask", text="How?")
    call_action(editor, "_save_workflow", None, False)
    for depth, expected_node in ((3, "ask"), (0, "call")):
        navigate(editor, depth)
        assert ["published 7b", "Published to 7b"] in call_action(editor, "_list_versions")
        view = call_action(editor, "_compare_versions", "published 7b", "saved")
        (difference,) = view["differences"]
        assert (difference["node"], view["settings"]) == (expected_node, [])
        assert difference["changes"][0]["segments"] == [["removed", "Why"], ["added", "How"], ["equal", "?"]]
