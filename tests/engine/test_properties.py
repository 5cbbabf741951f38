"""Any order of calls, on any workflow that passes its checks."""

import asyncio
import os
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import lessonflow as lf
from lessonflow._util import background
from support.generated import generate_response, generate_workflow

SCALE = int(os.environ.get("LESSONFLOW_TEST_SCALE", "1"))
LIMIT_ERRORS = ("max_iterations", "steps without waiting")
"""Errors that are possible although the checks passed, because they depend on the model's replies."""


def start_run(flow, model, store):
    run = flow.new_run(model, store, seed=0)
    with suppress(lf.StepError):
        background.run_blocking(run.abegin())
    return run


def answer_request(run, choice):
    if run.waiting_for == "form":
        required = run.flow.nodes[run.node].fields["hours"].required
        return run.submit({"hours": choice if choice or required else None})
    if run.waiting_for in ("approval", "review") and choice < 2:
        return run.approve(bool(choice))
    return run.send(["a", "b", "perhaps"][choice])


def get_outcome(run):
    """The state that must not depend on errors, stops, rewinds or forks."""
    steps = [
        (step.node, step.output, step.exit, dict(step.state))
        for step in run.steps
        if step.status in ("done", "waiting")
    ]
    return (
        run.node,
        [(message.role, message.text) for message in run.messages],
        steps,
        {document.title: document.text for document in run.documents},
    )


def get_full_state(run):
    steps = [(step.status, step.error, step.request and step.request.messages, step.seconds) for step in run.steps]
    return get_outcome(run), run.status, run.error, run.messages, run.progress, steps


class Conversation(RuleBasedStateMachine):
    """The oracle is an in-memory run without `run_ahead`, which gets the same answers and no injected errors."""

    @initialize(seed=st.integers(0, 10**6))
    def start_conversation(self, seed):
        self.directory, self.model_mode, self.call_event = tempfile.TemporaryDirectory(), "working", threading.Event()
        self.store, self.flow = Path(self.directory.name, "runs.db"), generate_workflow(seed)
        self.oracle_workflow = lf.Workflow(self.flow.text)
        self.oracle_workflow.configure(run_ahead=False)
        self.run, self.choices, self.forked_runs = start_run(self.flow, self.model, self.store), [], []

    async def model(self, request):
        if self.model_mode == "failing":
            raise lf.ModelError("on purpose")
        if self.model_mode == "stalling":
            self.call_event.set()
            await asyncio.Event().wait()
        return generate_response(request)

    def is_waiting(self):
        return self.run.status == "waiting"

    @precondition(is_waiting)
    @rule(choice=st.integers(0, 2), model_mode=st.sampled_from(["working", "working", "failing", "stalling"]))
    def send_answer(self, choice, model_mode):
        self.model_mode = model_mode
        self.choices.append(choice)
        self.call_event.clear()
        with ThreadPoolExecutor(1) as pool, suppress(lf.StepError):
            send_future = pool.submit(answer_request, self.run, choice)
            send_future.add_done_callback(lambda _: self.call_event.set())
            self.call_event.wait()
            self.run.stop()
            send_future.result()
        self.model_mode = "working"

    @precondition(lambda self: not self.is_waiting())
    @rule()
    def send_while_not_waiting(self):
        before = get_full_state(self.run)
        with pytest.raises(lf.RunError):
            self.run.send("a")
        assert get_full_state(self.run) == before

    @precondition(lambda self: not self.is_at_limit())
    @rule()
    def retry(self):
        with suppress(lf.StepError):
            self.run.retry()
        assert self.run.status != "failed" or self.is_at_limit()

    @precondition(lambda self: self.run.messages)
    @rule(position=st.integers(0, 100), fork=st.booleans())
    def rewind_or_fork(self, position, fork):
        messages = self.run.messages[: position % len(self.run.messages) + 1]
        del self.choices[sum(message.role == "user" for message in messages) :]
        try:
            if fork:
                self.forked_runs.append((self.run, get_full_state(self.run)))
                self.run = self.run.fork(messages[-1].id)
            else:
                self.run.rewind(messages[-1].id)
        except lf.StepError as error:
            self.run = lf.resume(error.run_id, self.store)
        # The watch reads a user's message again, and may then withhold it from the model.
        assert [(m.id, m.text) for m in self.run.messages[: len(messages)]] == [(m.id, m.text) for m in messages]

    @precondition(lambda self: self.run.messages)
    @rule()
    def resume(self):
        before = get_full_state(self.run)
        self.run.close()
        self.run = lf.resume(self.run.id, self.store, self.model)
        assert get_full_state(self.run) == before

    def is_at_limit(self):
        return any(fragment in (self.run.error or "") for fragment in LIMIT_ERRORS)

    @invariant()
    def check_run_matches_oracle(self):
        with start_run(self.oracle_workflow, generate_response, ":memory:") as oracle, suppress(lf.StepError):
            for choice in self.choices:
                answer_request(oracle, choice)
        if self.run.status == "failed" and not self.is_at_limit():
            assert "on purpose" in self.run.error or "Stopped" in self.run.error
            messages_so_far = get_outcome(self.run)[1]
            assert get_outcome(oracle)[1][: len(messages_so_far)] == messages_so_far
        elif not self.is_at_limit():
            assert get_outcome(self.run) == get_outcome(oracle)

    def teardown(self):
        if hasattr(self, "run"):
            assert [get_full_state(run) for run, _ in self.forked_runs] == [before for _, before in self.forked_runs]
            for run in (self.run, *(run for run, _ in self.forked_runs)):
                run.close()
            self.directory.cleanup()


TestConversation = Conversation.TestCase
TestConversation.settings = settings(
    max_examples=15 * SCALE, stateful_step_count=20, suppress_health_check=list(HealthCheck)
)


def test_workflow_that_passes_its_checks_has_no_runtime_error():
    errors, node_types = {}, set()
    for seed in range(150 * SCALE):
        run = start_run(generate_workflow(seed), generate_response, ":memory:")
        with suppress(lf.StepError):
            for turn in range(12):
                if run.status == "waiting":
                    answer_request(run, (seed + turn * turn) % 3)
        node_types |= {run.flow.nodes[step.node].type for step in run.steps}
        if run.error and not any(fragment in run.error for fragment in LIMIT_ERRORS):
            errors[run.error] = seed
    assert (errors, len(node_types)) == ({}, 14)
