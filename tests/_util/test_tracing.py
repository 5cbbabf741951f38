import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import lessonflow as lf
from lessonflow import disable_tracing, enable_tracing
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_tool_call_reply, build_workflow
from support.studies import ConstantModel, run_study


@pytest.fixture
def record_spans():
    def start_recording(**options):
        provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        enable_tracing(tracer_provider=provider, **options)
        return exporter.get_finished_spans

    yield start_recording
    disable_tracing()


def run_lesson():
    """Run one turn with a tool call, and one whose model raises an error that quotes the learner."""

    def look_up(word: str) -> str:
        """Define a word."""
        return f"{word} is a word"

    flow = build_workflow(CHAT_LOOP_NODES, "name: Levers\nmodel_settings: {temperature: 0.5}")
    flow.add_tool(look_up)
    replies = [build_tool_call_reply("look_up", word="SECRET"), lf.Reply("SECRET?", 7, 2), ValueError("SECRET")]
    run = flow.start(ScriptedModel(talk=replies))
    run.send("SECRET")
    with pytest.raises(lf.StepError):
        run.send("SECRET again")
    return run


def test_model_and_tool_spans_have_no_content_by_default(record_spans):
    get_spans = record_spans()
    run_lesson()
    tool_span = next(span for span in get_spans() if span.name == "execute_tool look_up")
    _, replied, failed = (span for span in get_spans() if span.name == "chat ScriptedModel()")
    assert tool_span.attributes["gen_ai.tool.name"] == "look_up"
    assert (replied.attributes["gen_ai.usage.input_tokens"], replied.attributes["gen_ai.request.temperature"]) == (
        7,
        0.5,
    )
    assert (failed.status.is_ok, failed.attributes["error.type"]) == (False, "ModelError")
    assert not [span.name for span in get_spans() if "SECRET" in span.to_json()]


def test_a_turn_is_a_trace_of_steps_with_their_model_and_tool_calls(record_spans):
    get_spans = record_spans()
    run = run_lesson()
    names = {span.context.span_id: span.name for span in get_spans()}
    assert {(span.parent and names[span.parent.span_id], span.name) for span in get_spans()} == {
        (None, "invoke_workflow Levers"),
        ("invoke_workflow Levers", "step start"),
        ("invoke_workflow Levers", "step talk"),
        ("step talk", "chat ScriptedModel()"),
        ("step talk", "execute_tool look_up"),
    }
    assert {span.attributes["gen_ai.conversation.id"] for span in get_spans()} == {run.id}


def test_content_is_recorded_on_request(record_spans):
    get_spans = record_spans(capture_content=True)
    run_lesson()
    attributes = [span.attributes for span in get_spans() if span.name.startswith("chat")][1]
    messages = json.loads(attributes["gen_ai.input.messages"])
    assert [part["type"] for message in messages for part in message["parts"]] == [
        *("text", "text", "tool_call", "tool_call_response")
    ]
    assert json.loads(attributes["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "SECRET?"}]


def test_a_cached_reply_has_no_span(record_spans):
    get_spans = record_spans()
    for _ in range(2):
        run_study(model=ConstantModel(1, version=1))
    assert [span.name for span in get_spans()] == ["chat ConstantModel()"] * 2


def test_spans_are_sent_to_an_otlp_endpoint_until_tracing_is_disabled(provider):
    requests = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append((self.path, ExportTraceServiceRequest.FromString(body)))
            self.send_response(200)
            self.end_headers()

    provider.queue = ["One", "Two"]
    run = build_workflow(CHAT_LOOP_NODES).start("openai/gpt-4o-mini")
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        enable_tracing(f"http://127.0.0.1:{server.server_port}")
        run.send("hi")
        disable_tracing()
        run.send("again")
        server.shutdown()
    spans = [span for _, request in requests for span in request.resource_spans[0].scope_spans[0].spans]
    (chat_span,) = (span for span in spans if span.name == "chat gpt-4o-mini")
    attributes = {entry.key: entry.value.string_value for entry in chat_span.attributes}
    assert (requests[0][0], attributes["gen_ai.provider.name"]) == ("/v1/traces", "openai")


@pytest.mark.parametrize("endpoint", [None, "localhost:4318"])
def test_an_invalid_endpoint_is_rejected(endpoint):
    with pytest.raises(lf.LessonflowError, match="http://localhost:4318"):
        enable_tracing(endpoint)


@pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"])
def test_a_litellm_callback_receives_the_reply(provider, monkeypatch, model):
    from lessonflow.models.providers.litellm_model import _import_litellm
    from lessonflow.models.providers.litellm_stream import _CALLBACK_LISTS, _has_callbacks

    litellm, texts, is_logged = _import_litellm(), [], threading.Event()

    class Logger(litellm.integrations.custom_logger.CustomLogger):
        async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
            texts.append(response_obj.choices[0].message.content)
            is_logged.set()

    provider.queue = ["Without", "With a callback"]
    run = build_workflow(CHAT_LOOP_NODES).start(model)
    run.send("hi")
    assert not _has_callbacks()  # Otherwise the raw path would be unused.
    for name in (*_CALLBACK_LISTS, "input_callback"):
        monkeypatch.setattr(litellm, name, [Logger()] if name == "callbacks" else [])
    assert run.send("again")[0].text == "With a callback"
    assert is_logged.wait(20)
    assert texts[-1] == "With a callback"
