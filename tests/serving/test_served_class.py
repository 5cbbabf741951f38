"""Variant assignment, and the models that a class accepts."""

from collections import Counter
from pathlib import Path

import pytest

import lessonflow as lf
from support.served import CHAT_WORKFLOW


def test_variants_are_balanced_and_persist_across_a_restart(harness):
    for name in "ab":
        Path(f"{name}.yaml").write_text(CHAT_WORKFLOW.replace("Talk.", f"Variant {name}."))

    def echo_prompt(request):
        return request.prompt

    harness.serve([lf.load("a.yaml"), lf.load("b.yaml")], echo_prompt)
    learners = [harness.open_tab() for _ in range(6)]
    for learner in learners:
        learner.send_message("Hello")
    assert Counter(run.variant for run in lf.runs()) == {"a": 3, "b": 3}
    harness.serve([lf.load("b.yaml"), lf.load("a.yaml")], echo_prompt)
    for original_tab in learners:
        reopened_tab = harness.open_tab(same_browser_as=original_tab)
        reopened_tab.call_action("_start_new_run")
        reopened_tab.send_message("Hello")
        assert reopened_tab.texts == original_tab.texts


class CustomModel:
    def __init__(self, **capabilities):
        self.capabilities = lf.ModelCapabilities(**capabilities)

    async def complete(self, request, listener):
        return lf.Reply("Go on")


def test_a_model_that_does_not_support_unattended_calls_is_rejected(harness):
    with pytest.raises(lf.ModelError, match="would show learners the prompts"):
        harness.serve(CHAT_WORKFLOW, CustomModel(supports_unattended_calls=False))


def test_a_class_starts_while_its_models_capabilities_are_unavailable(harness, monkeypatch):
    async def raise_model_error(self):
        raise lf.ModelError("The model server is unreachable.")

    with monkeypatch.context() as patch:
        patch.setattr("lessonflow.models.function.CustomModelAdapter.get_capabilities", raise_model_error)
        harness.serve(CHAT_WORKFLOW, CustomModel())
    tab = harness.open_tab()
    assert (tab.send_message("Hello"), tab.texts) == (None, ["Hello", "Go on"])
