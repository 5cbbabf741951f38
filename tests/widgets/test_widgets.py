"""What the widgets do in the kernel. tests/browser has what they do on screen."""

from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell

import lessonflow as lf


@pytest.fixture
def notebook():
    yield InteractiveShell.instance().user_ns
    InteractiveShell.clear_instance()


def test_studio_never_overwrites_a_users_variable(notebook):
    notebook["steps"] = user_steps = ["mine"]
    first = lf.Studio("blank")
    assert (notebook["run"], notebook["steps"]) == (first.run, user_steps)
    notebook["run"] = user_run = lf.load("blank").start()
    second = lf.Studio("blank")
    assert notebook["run"] is user_run
    assert notebook["state"] is second.state


def test_a_studio_stores_no_run_before_the_first_message():
    studio = lf.Studio("blank")
    assert lf.runs() == []
    studio.run.send("hi")
    assert [run.status for run in lf.runs()] == ["finished"]


def test_unsaved_edits_are_restored_until_they_are_saved():
    lf.Editor("blank").flow.configure(name="Mine")
    reopened = lf.Editor("blank")
    assert reopened.flow.name == "Mine"
    reopened.flow.save("mine.yaml")
    assert lf.Editor("blank").flow.name == "My workflow"


def test_a_notebook_that_edits_its_workflow_can_be_run_again():
    for _ in range(2):
        flow = lf.load("blank")
        editor = lf.Editor(flow)
        flow.add_node("pass", "mine")
        assert list(editor.flow.nodes) == ["start", "end", "mine"]


def test_edits_of_a_file_that_has_changed_since_are_offered_and_not_applied():
    lf.load("blank").save("flow.yaml")
    editor = lf.Editor("flow.yaml")
    editor.flow.configure(name="Mine")
    Path("flow.yaml").write_text("name: Theirs\n")
    reopened = lf.Editor("flow.yaml")
    assert (reopened.flow.name, reopened._navigation.current.autosave.notice) == ("Theirs", "offered")
    reopened._resolve_draft(True)
    assert (reopened.flow.name, Path("flow.yaml").read_text()) == ("Mine", "name: Theirs\n")


def test_a_large_graph_has_every_node_and_both_of_two_parallel_edges():
    flow = lf.Workflow("nodes:\n" + "".join(f"  n{i}: {{type: approval, on_yes: n0, on_no: n0}}\n" for i in range(50)))
    graph = flow.graph().graph
    assert (len(graph.nodes), len(graph.edges)) == (50, 100)
