"""The details that a failed step keeps: its traceback and its translated error."""

import pytest

import lessonflow as lf
from lessonflow.languages import Phrase, translate
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

SECRET = "a-secret-value-0123456789"


def raise_unexpected_error(*arguments, **keywords):
    raise KeyError(f"unexpected {SECRET}")


@pytest.fixture
def failed_run(monkeypatch):
    """A run whose node raised an unexpected exception, with the resulting `StepError`."""
    monkeypatch.setenv("SOME_API_KEY", SECRET)
    monkeypatch.setattr("lessonflow.engine.execution.executor._create_event", raise_unexpected_error)
    with build_workflow(CHAT_LOOP_NODES).start(ScriptedModel(), "runs.db") as run:
        with pytest.raises(lf.StepError) as error_info:
            run.send("hi")
        yield run, error_info.value


def test_unexpected_exception_keeps_its_redacted_traceback(failed_run):
    run, error = failed_run
    traceback = run.steps[-1].traceback
    assert "in raise_unexpected_error" in traceback
    assert "KeyError: 'unexpected " in traceback
    assert SECRET not in traceback + str(error)
    assert error.__notes__ == [traceback]
    assert lf.runs("runs.db")[0].snapshot().failure.traceback == traceback


def test_recording_contains_no_traceback(failed_run):
    run, _ = failed_run
    path = run.save_recording("failed.recording")
    assert "raise_unexpected_error" not in path.read_text()
    replayed_step = lf.replay(path).steps[-1]
    assert (replayed_step.error, replayed_step.traceback) == (run.error, None)


@pytest.mark.parametrize("language", ["da", "en"])
def test_expected_error_is_stored_in_the_workflow_language_without_a_traceback(language):
    phrase = Phrase("run.busy")
    with build_workflow(CHAT_LOOP_NODES, f"language: {language}").start(
        ScriptedModel(talk=lf.ModelError(phrase)), "runs.db"
    ) as run:
        with pytest.raises(lf.StepError):
            run.send("hi")
        step = lf.runs("runs.db")[0].snapshot().failure
    assert translate(phrase, "da") != phrase
    assert step.event.translated_error == (translate(phrase, "da") if language == "da" else None)
    assert (step.error, step.traceback) == (phrase, None)
