"""The details of a step that the editor displays."""

import pytest

import lessonflow as lf
from lessonflow.widgets.editor.tracing import TraceController
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow


def inspect_step(run, index):
    tracing = TraceController(lambda: "en")
    tracing.run = run
    return tracing._inspect_step(index)


def test_step_view_has_the_traceback_of_an_unexpected_exception(monkeypatch):
    run = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel())
    monkeypatch.setattr("lessonflow.engine.execution.executor._create_event", lambda *_, **__: 1 / 0)
    with pytest.raises(lf.StepError):
        run.send("hi")
    assert "ZeroDivisionError" in inspect_step(run, run.steps[-1].index).traceback


def test_step_view_lists_the_dropped_quotes():
    nodes = """
        start: {type: start, next: extract}
        extract: {type: evaluate, prompt: Extract., fields: {evidence: {type: quote}}, next: end}
        end: {type: end}
    """
    run = build_workflow(nodes).start(ScriptedModel(extract={"evidence": "fabricated"}))
    run.send("It turns on a pivot")
    step_view = inspect_step(run, run.steps.extract.index)
    assert (step_view.dropped_quotes, step_view.traceback) == (["evidence"], None)
