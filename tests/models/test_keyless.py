"""Running without an API key: rehearsals, recordings, model selection by memory, and a gateway."""

import os
from pathlib import Path

import pytest

import lessonflow as lf
from support.embedded import stop_workers
from support.provider import API_KEY, ErrorResponse
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

EVALUATE_NODES = """
    start: {type: start, next: judge}
    judge: {type: evaluate, prompt: Judge., fields: {right: boolean}, next: each}
    each: {type: subagent, items: '["a", "b"]', prompt: Do., save_as: done, next: talk}
    talk: {type: llm, prompt: Talk., wait: true, next: judge}
"""


def test_rehearsal_waits_for_and_validates_each_model_response():
    run = build_workflow(EVALUATE_NODES).start("rehearsal")
    assert run.send("hi") == []
    assert (run.status, run.waiting_for, run.cue.node, run.cue.prompt[:6]) == (
        "waiting",
        "rehearsal",
        "judge",
        "Judge.",
    )
    with pytest.raises(lf.RunError, match=r"run\.play"):
        run.send("too early")
    run.play({"right": "perhaps"})
    assert "does not fit" in run.cue.messages[-1]["content"]
    run.play({"right": True})
    with pytest.raises(lf.ModelError, match="You gave dict instead of text"):
        run.play({"right": True})
    for _ in "ab":
        run.play(run.cue.input.upper())
    run.stop()
    assert (run.status, run.cue) == ("failed", None)
    run.retry()
    assert [message.text for message in run.play("Well done")] == ["Well done"]
    assert ([item["output"] for item in run.state.done], run.steps.talk.model) == (["A", "B"], "rehearsal")
    with pytest.raises(lf.RunError, match="does not wait for you"):
        run.play("again")


def test_rehearsal_model_fails_outside_a_chat():
    results = lf.evaluate(
        build_workflow(EVALUATE_NODES), "judge", [{"message": "a", "expected.right": True}], models=["rehearsal"]
    )
    assert "in a chat only" in results.outcomes[0].error


def test_recording_replays_and_rejects_new_messages():
    run = build_workflow(CHAT_LOOP_NODES).start(ScriptedModel())
    run.send("hi")
    replayed_run = lf.replay(run.save_recording("talk.recording"))
    assert (replayed_run.messages, replayed_run.steps.talk.request.messages) == (
        run.messages,
        run.steps.talk.request.messages,
    )
    with pytest.raises(lf.StepError, match="is a recording"):
        replayed_run.send("more")
    Path("other.recording").write_text("[1]")
    with pytest.raises(lf.RunError, match="not a recording"):
        lf.replay("other.recording")


def test_packaged_recording_is_finished_and_labelled_as_model_written():
    run = lf.replay("lesson-assistant")
    assert (run.status, run.flow.name) == ("finished", lf.load("lesson-assistant").name)
    assert all("model played" in step.model for step in run.steps if step.model)


@pytest.mark.parametrize(("free_gigabytes", "name"), [(2, "local/HuggingFaceTB/SmolLM2-360M-Instruct"), (0.5, None)])
def test_fitting_model_depends_on_free_memory_and_the_environment(monkeypatch, tmp_path, free_gigabytes, name):
    import psutil

    stop_workers()  # An earlier test's chat loads the default model if it is on disk, and a loaded model always fits.
    monkeypatch.setenv("MEM_LIMIT", str(psutil.Process().memory_info().rss + free_gigabytes * 1e9))
    monkeypatch.setenv("LESSONFLOW_CACHE", str(tmp_path))
    if name:
        assert lf.fitting_model() == name
    else:
        with pytest.raises(lf.ModelError, match=r"needs 1\.1 GB"):
            lf.fitting_model()
    monkeypatch.setenv("LESSONFLOW_MODEL", "openai/gpt-4o-mini")
    assert lf.fitting_model() == "openai/gpt-4o-mini"


def test_gateway_discovers_its_model_and_reports_an_exhausted_budget(provider, monkeypatch):
    monkeypatch.setenv("LITELLM_PROXY_API_BASE", "https://the-hosts-own.example")
    monkeypatch.setenv("LITELLM_PROXY_API_KEY", API_KEY)
    monkeypatch.setattr("lessonflow.models.config.gateway.getpass", lambda _: "typed")
    base_url = provider.environment["OPENAI_API_BASE"]
    with pytest.raises(lf.ModelError, match="did not accept"):  # The environment's key is for another address.
        lf.gateway(base_url)
    run = build_workflow(CHAT_LOOP_NODES).start(lf.gateway(base_url, f" {API_KEY}\n"))
    assert (run.send("hi")[0].text, provider.requests[0]["model"]) == ("Hello there.", "workshop")
    assert os.environ["LITELLM_PROXY_API_BASE"] == base_url.removesuffix("/v1")
    provider.queue.append(
        ErrorResponse(429, "No deployments available - crossed budget: Exceeded budget for deployment")
    )
    with pytest.raises(lf.StepError, match="no credit left"):
        run.send("more")
