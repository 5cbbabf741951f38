"""A run's result is unaffected by process kills, provider errors and a full disk."""

import json
import random
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack, suppress

import pytest

import lessonflow as lf
from support.kills import run_kill_trials
from support.provider import ErrorResponse, MalformedStream, Stream
from support.scripted import respond_as_tutor

LESSON_ANSWERS = ["hello", "levers", "make them harder", True, "the fulcrum", "the fulcrum", "1 2", "Finish"]


def test_run_recovers_from_kills_at_random_times():
    assert run_kill_trials(24, seed=7)["kills after a call"] > 0


def run_lesson(model):
    run, failure_count = lf.load("lesson-assistant").start(model), 0
    for answer in LESSON_ANSWERS:
        with suppress(lf.StepError):
            run.approve(answer) if isinstance(answer, bool) else run.send(answer)
        while run.status == "failed":
            assert (failure_count := failure_count + 1) < 10, run.error
            with suppress(lf.StepError):
                run.retry()
    return run.status, [(message.role, message.text) for message in run.messages], dict(run.state)


@pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "anthropic/claude-sonnet-4-5"])
@pytest.mark.parametrize("failure_rate", [0.2, 0.5])
def test_result_is_unchanged_by_intermittent_provider_errors(provider, monkeypatch, model, failure_rate):
    monkeypatch.setenv("LESSONFLOW_TIMEOUT", "0.5")
    monkeypatch.setattr("lessonflow.models.providers.provider_errors.random.uniform", lambda *_: 0)
    rng, release_event, error_counts = random.Random(5), threading.Event(), Counter()
    error_responses = {
        "429": lambda text: ErrorResponse(429, headers={"Retry-After": "0"}),
        "500": lambda text: ErrorResponse(500),
        "stall": lambda text: Stream(text, release_event=release_event),
        "cut": lambda text: Stream(text[: len(text) // 2], finish_reason=None),
        "garbled stream": MalformedStream,
        "malformed answer": lambda text: Stream(text[:-1]) if text.startswith("{") else ErrorResponse(503),
    }

    def respond_correctly(body):
        reply = respond_as_tutor(convert_to_openai_body(body))
        return reply if isinstance(reply, str) else json.dumps(reply)

    def respond_unreliably(body):
        if rng.random() >= failure_rate:
            return respond_correctly(body)
        error_counts[error_type := list(error_responses)[error_counts.total() % len(error_responses)]] += 1
        return error_responses[error_type](respond_correctly(body))

    provider.respond = respond_correctly
    expected = run_lesson(model)
    provider.respond = respond_unreliably
    try:
        while len(error_counts) < len(error_responses):
            assert run_lesson(model) == expected
    finally:
        release_event.set()
    assert expected[0] == "finished"


def convert_to_openai_body(body):
    """Convert a request in either protocol to the keys that `respond_as_tutor` reads, without a repair's two turns."""

    def extract_text(content):
        return content if isinstance(content, str) else "".join(part["text"] for part in content)

    turns = [
        extract_text(turn["content"])
        for turn in ([{"content": body["system"]}] if "system" in body else []) + body["messages"]
    ]
    while "does not fit" in turns[-1]:
        del turns[-2:]
    schema = body.get("output_format") or body.get("output_config", {}).get("format") or {}
    return {"response_format": {"json_schema": schema}} | body | {"messages": [{"content": turn} for turn in turns]}


FULL_DISK_SCRIPT = """
import resource, signal, lessonflow as lf
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
flow = lf.Workflow("nodes: {start: {type: start, next: talk}, talk: {type: llm, prompt: Talk., wait: true, next: talk}}")
flow.save("flow.yaml")
run = flow.start(lambda request: "reply to " + request.messages[-1]["content"], "runs.db")
unlimited, refused = resource.getrlimit(resource.RLIMIT_FSIZE), set()
for turn in range(24):
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    run.store.erase_journal()
    resource.setrlimit(resource.RLIMIT_FSIZE, (turn * 2000, unlimited[1]))
    try:
        run.send(str(turn))
    except lf.LessonflowError as error:
        assert "cannot be used" in str(error), error
        refused.add(type(error).__name__)
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        run.retry() if run.status == "failed" else run.send(str(turn))
resource.setrlimit(resource.RLIMIT_FSIZE, (10, unlimited[1]))
flow.configure(name="Edited")
try:
    flow.save()
except lf.WorkflowError:
    refused.add("save")
print(sorted(refused))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size to set")
def test_write_error_at_each_point_of_a_turn_loses_no_message():
    result = subprocess.run([sys.executable, "-c", FULL_DISK_SCRIPT], capture_output=True, text=True)
    assert result.stdout == "['StepError', 'StoreError', 'save']\n", result.stderr
    texts = [message.text for message in lf.resume(lf.runs("runs.db")[0].id, "runs.db").messages]
    assert texts == [text for turn in range(24) for text in (str(turn), f"reply to {turn}")]
    assert lf.load("flow.yaml").name == "Untitled"


SHARED_STORE_SCRIPT = """
import sys, lessonflow as lf
flow = lf.Workflow("nodes: {start: {type: start, next: talk}, talk: {type: llm, prompt: Talk., wait: true, next: talk}}")
flow.check()
print(flush=True)
for store in sys.stdin:
    with flow.start(lambda request: "reply", store.strip()) as run:
        for turn in range(10):
            run.send(sys.argv[1])
        run.rewind(run.messages[9].id)
    print(flush=True)
"""


def test_processes_can_create_and_use_one_store_concurrently():
    pipe_options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", SHARED_STORE_SCRIPT, name], **pipe_options))
            for name in "abc"
        ]
        for store_index in range(16):
            assert [process.stdout.readline() for process in processes] == ["\n"] * 3
            for process in processes:
                process.stdin.write(f"{store_index}.db\n")
        assert [process.stdout.readline() for process in processes] == ["\n"] * 3
    for store_index in range(16):
        user_texts = lf.runs(f"{store_index}.db").messages().query("role == 'user'").groupby("run")["text"].sum()
        assert sorted(user_texts) == ["aaaaa", "bbbbb", "ccccc"]
