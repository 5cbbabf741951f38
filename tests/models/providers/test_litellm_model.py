import re
import subprocess
import sys
import threading
import time
import traceback
from email.utils import formatdate
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.languages import translate
from support.provider import API_KEY, ErrorResponse, Stream
from support.provider_client import send_request
from support.scripted import CHAT_LOOP_NODES, build_workflow

GPT, CLAUDE = "openai/gpt-4o-mini", "anthropic/claude-sonnet-4-5"
for_each_protocol = pytest.mark.parametrize("model", [GPT, CLAUDE])


@pytest.fixture
def disable_backoff(monkeypatch):
    monkeypatch.setattr("lessonflow.models.providers.provider_errors.random.uniform", lambda *_: 0)


@for_each_protocol
def test_a_reply_streams_and_has_tokens_and_cost(provider, model):
    class Observer:
        def on_change(self):
            if "".join(run.stream.pieces) == "One two":
                text_received.set()

    run, text_received, observer = build_workflow(CHAT_LOOP_NODES).start(model), threading.Event(), Observer()
    run.changed.connect(observer.on_change)
    provider.queue = [Stream("One two three", release_event=text_received)]
    assert run.send("hi")[0].text == "One two three"
    step = run.steps.talk
    assert (text_received.is_set(), step.input_tokens, step.output_tokens, step.tokens) == (True, 100, 20, 120)
    assert step.cost == pytest.approx({GPT: 100 * 0.15e-6 + 20 * 0.6e-6, CLAUDE: 100 * 3e-6 + 20 * 15e-6}[model])


def test_a_private_field_reaches_memory_and_never_the_chat(provider):
    class Observer:
        def on_change(self):
            displayed_texts.add("".join(run.stream.pieces))

    workflow, displayed_texts, observer = build_workflow(CHAT_LOOP_NODES), set(), Observer()
    workflow.update_node("talk", fields={"løsning": "string"})
    run = workflow.start(GPT)
    run.changed.connect(observer.on_change)
    provider.queue = ['<think>It is that.</think>{"reply": "Hint.\\nThe question: what?", "loesning": "that."}']
    assert run.send("hi")[0].text == max(displayed_texts, key=len).strip() == "Hint.\nThe question: what?"
    assert run.state.løsning == "that."


@pytest.mark.parametrize("model", ["openai/my-own-model", "anthropic/my-own-model"])
def test_an_unknown_price_is_unknown_and_not_zero(provider, model):
    run = build_workflow(CHAT_LOOP_NODES).start(model)
    run.send("hi")
    assert (run.steps.talk.tokens, run.steps.talk.cost) == (120, None)


def test_missing_usage_is_not_estimated(provider):
    provider.queue = [Stream("Hello", usage=False)]
    run = build_workflow(CHAT_LOOP_NODES).start(GPT)
    run.send("hi")
    assert (run.steps.talk.tokens, run.steps.talk.cost) == (None, None)


def test_the_schema_is_strict_with_ascii_names_that_are_mapped_back(provider):
    def respond(body):
        schema = body["response_format"]["json_schema"]["schema"]
        record = schema["properties"]["maal"]["items"]
        for part in (schema, record):
            assert (part["required"], part["additionalProperties"]) == (list(part["properties"]), False)
            assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in part["properties"])
        return {"maal": [dict(zip(record["properties"], "abcd", strict=True))]}

    provider.respond = respond
    run = build_workflow("""
        start: {type: start, next: read}
        read: {type: evaluate, fields: {mål: {type: list, fields: {søn: string, soen: string, 水: string, 火: string}}}, next: end}
        end: {type: end}
    """).start("openai/not-known-to-support-schemas")
    run.send("hi")
    assert run.state.mål == [{"søn": "a", "soen": "b", "水": "c", "火": "d"}]


def test_roles_alternate_and_the_first_and_last_messages_are_the_users(provider):
    run = build_workflow("""
        start: {type: start, next: a}
        a: {type: llm, prompt: A., next: b}
        b: {type: llm, prompt: B., next: c}
        c: {type: llm, prompt: C., next: d}
        d: {type: llm, prompt: D., history: 1, next: e}
        e: {type: llm, prompt: E., history: 0, next: end}
        end: {type: end}
    """).start(CLAUDE)
    run.send("hi")
    assert ["".join(m["role"][0] for m in body["messages"]) for body in provider.requests] == [
        "u",
        "uau",
        "uau",
        "uau",
        "u",
    ]
    assert len(run.messages) == 6


@pytest.mark.parametrize(("model", "as_date"), [(GPT, False), (CLAUDE, False), (GPT, True)])
def test_a_retry_waits_as_long_as_retry_after_says(provider, disable_backoff, model, as_date):
    run = build_workflow(CHAT_LOOP_NODES).start(model)
    run.send("warm up")
    provider.queue = [
        ErrorResponse(429, headers={"Retry-After": formatdate(time.time() + 2, usegmt=True) if as_date else "1"})
    ]
    run.send("hi")
    assert len(provider.times) == 3
    assert provider.times[2] - provider.times[1] >= 0.9


@for_each_protocol
@pytest.mark.parametrize(
    "error_response", [ErrorResponse(500), Stream("Half a", finish_reason=None)], ids=["500", "broken stream"]
)
def test_a_transient_error_is_retried_and_its_partial_text_discarded(provider, disable_backoff, model, error_response):
    provider.queue = [error_response, "Whole"]
    assert [message.text for message in build_workflow(CHAT_LOOP_NODES).start(model).send("hi")] == ["Whole"]


@pytest.mark.parametrize(
    ("model", "replies", "message"),
    [
        (GPT, [ErrorResponse(404, "The model does not exist")], "is unknown"),
        (GPT, [ErrorResponse(401, f"Incorrect API key provided: {API_KEY}")], "did not accept the key"),
        (GPT, [ErrorResponse(400, f"Bad header {API_KEY}")], "rejected the request.*Bad header"),
        (GPT, [ErrorResponse(400, "This model's maximum context length is 8192 tokens.")], "too long for this model"),
        (CLAUDE, [ErrorResponse(400, "prompt is too long: 300000 tokens > 200000 maximum")], "too long for this model"),
        (GPT, [ErrorResponse(429, "You exceeded your current quota")], "no credit left"),
        (GPT, [ErrorResponse(429, headers={"Retry-After": "3600"})], "pause of 3600 seconds"),
        (GPT, [ErrorResponse(503)] * 4, "could not be reached, or failed"),
        (GPT, [Stream("It was a dark", "length")], "cut off"),
        (CLAUDE, [Stream("It was a dark", "length")], "cut off"),
        (GPT, [Stream("", "content_filter")], "refused"),
        (GPT, [Stream("I cannot help", refusal=True)], "refused"),
        (CLAUDE, [Stream("I", "content_filter")], "refused"),
        (GPT, [""], "empty"),
    ],
)
def test_a_failure_has_a_plain_message_without_the_key_and_can_be_retried(
    provider, disable_backoff, model, replies, message
):
    provider.queue = list(replies)
    run = build_workflow(CHAT_LOOP_NODES).start(model, "runs.db")
    with pytest.raises(lf.StepError, match=message) as raised:
        run.send("hi")
    assert len(provider.requests) == len(replies)
    assert "litellm" not in run.error.lower()
    assert API_KEY not in "".join(traceback.format_exception(raised.value))
    assert not any(API_KEY.encode() in path.read_bytes() for path in Path().glob("runs.db*") if path.is_file())
    assert [message.text for message in run.retry()] == ["Hello there."]


@pytest.mark.parametrize(
    ("replies", "expected_text"),
    [
        ([Stream("Half a", finish_reason=None)] * 4, "kunne ikke nås eller fejlede: svaret blev afbrudt"),
        ([ErrorResponse(429)] * 4, "for mange forespørgsler"),
        ([Stream("It was a dark", "length")], "afbrudt ved længdegrænsen.*max_tokens er 2000"),
    ],
)
def test_the_final_error_is_translatable(provider, disable_backoff, replies, expected_text):
    provider.queue = list(replies)
    with pytest.raises(lf.ModelError) as raised:
        send_request(GPT, settings={"max_tokens": 2000})
    assert re.search(expected_text, translate(raised.value, "da"))


def test_a_stalled_stream_times_out(provider, disable_backoff, monkeypatch):
    run = build_workflow(CHAT_LOOP_NODES).start(GPT)
    run.send("warm up")
    monkeypatch.setenv("LESSONFLOW_TIMEOUT", "0.2")
    release = threading.Event()
    provider.respond = lambda body: Stream("One two", release_event=release)
    with pytest.raises(lf.StepError, match="did not answer in time"):
        run.send("hi")
    release.set()


@pytest.mark.parametrize(("model", "variable"), [(GPT, "OPENAI_API_KEY"), (CLAUDE, "ANTHROPIC_API_KEY")])
def test_a_missing_key_is_named_and_a_retry_succeeds_once_it_is_set(provider, monkeypatch, model, variable):
    monkeypatch.delenv(variable)
    run = build_workflow(CHAT_LOOP_NODES).start(model)
    with pytest.raises(lf.StepError, match=f"set the environment variable {variable}"):
        run.send("hi")
    monkeypatch.setenv(variable, API_KEY)
    assert run.retry()[0].text == "Hello there."


def test_a_model_without_a_provider_is_unknown_and_can_be_replaced(provider):
    run = build_workflow(CHAT_LOOP_NODES).start("chatty")
    with pytest.raises(lf.StepError, match='"chatty" is unknown'):
        run.send("hi")
    run.model = GPT
    assert run.retry()[0].text == "Hello there."


def test_model_selection_precedence(provider, monkeypatch):
    workflow = build_workflow(CHAT_LOOP_NODES)
    assert workflow.start().get_model().name == "local"  # although there are keys in the environment
    monkeypatch.setenv("LESSONFLOW_MODEL", "a/environment")
    assert workflow.start().get_model().name == "a/environment"
    workflow.configure(model="a/workflow")
    assert [workflow.start(model_override).get_model().name for model_override in (None, "a/call")] == [
        "a/workflow",
        "a/call",
    ]


@pytest.mark.slow
def test_litellm_is_imported_lazily_and_reads_no_dotenv_and_prints_nothing(provider):
    Path(".env").write_text("PLANTED=yes\n")
    build_workflow(CHAT_LOOP_NODES).save("talk.yaml")
    provider.queue = [ErrorResponse(500)]
    code = f"""
import os, sys, lessonflow as lf
run = lf.load("talk.yaml").start({GPT!r})
assert not {{"litellm", "pandas", "ipywidgets"}} & set(sys.modules)
print(run.send("hi")[0].text, os.environ.get("PLANTED"))"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("Hello there. None\n", "")
