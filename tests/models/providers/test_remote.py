"""Provider-specific constraints and errors, enforced by a loopback server with each provider's error messages."""

import json
import socket
import threading

import pytest
import yaml

import lessonflow as lf
from lessonflow import models
from lessonflow._util import background
from lessonflow.errors import ModelError
from lessonflow.languages import get_phrase, translate
from lessonflow.models.protocol import TooLongError
from lessonflow.models.providers.litellm_model import load_litellm
from support.lab import ROOT
from support.provider import ErrorResponse, Stream
from support.provider_client import (
    AZURE,
    BEDROCK,
    CLAUDE,
    COMPATIBLE,
    DEEPSEEK,
    GEMINI,
    GPT,
    GROQ,
    LM_STUDIO,
    OLLAMA,
    OPENROUTER,
    SCHEMA,
    TOOLS,
    RecordingListener,
    route_providers_to_loopback,  # noqa: F401
    send_request,
)
from support.scripted import CHAT_LOOP_NODES, build_workflow

GRADING_NODES = """
    start: {type: start, next: mark}
    mark: {type: evaluate, prompt: Mark it., fields: {søjle: number}, next: end}
    end: {type: end}
"""


def run_with_tool(model):
    workflow = build_workflow(CHAT_LOOP_NODES)

    @workflow.add_tool
    def add(a: int, b: int) -> int:
        return a + b

    return workflow.start(model).send("hi")[-1].text


ADD_CALLS = (("add", {"a": 1, "b": 2}),)


@pytest.mark.parametrize("model", [GPT, "azure/gpt-6-luna"])
@pytest.mark.parametrize("tools", [(), TOOLS], ids=["chat", "responses"])
def test_openai_requests_set_store_to_false(provider, model, tools):
    provider.respond = lambda body: "Kept." if body.get("store", True) else "Not kept."
    assert send_request(model, tools=tools, settings={"reasoning": "low"}).text == "Not kept."
    assert ("/responses" in provider.paths[0]) == bool(tools)


def test_the_gateway_config_sets_store_to_false(provider):
    config = yaml.safe_load((ROOT / "docs/gateway/config.yaml").read_text())
    call = config["model_list"][0]["litellm_params"] | {"messages": [{"role": "user", "content": "hi"}]}
    list(background.run_blocking(load_litellm()).completion(**call, tools=TOOLS, reasoning_effort="low", stream=True))
    assert (provider.paths, provider.requests[0]["store"]) == (["/v1/responses"], False)


def test_store_is_omitted_after_a_compatible_server_rejects_it(provider):
    provider.respond = lambda body: ErrorResponse(400, 'Unknown name "store"') if "store" in body else "Hello"
    assert send_request(COMPATIBLE).text == "Hello"


@pytest.mark.parametrize("model", [COMPATIBLE, OLLAMA])
@pytest.mark.parametrize(
    ("raw_text", "expected_text"),
    [
        ("<think>It is 7.</think>Try again", "Try again"),
        ("\n[THINK]It is 7.[/THINK]\n\nTry again", "Try again"),
        ("Hm. <thinking>It is 7.</thinking>Try again", "Hm. Try again"),
        ("Write `<think>` and `</think>` if a <th b", None),
        ("The <think> tag is not HTML.", None),
        ('{"reply": "You wrote </think>{}", "mark": 1}', None),
    ],
)
def test_tagged_reasoning_is_stripped_across_chunk_boundaries(provider, model, raw_text, expected_text):
    provider.queue, listener = (
        [Stream(raw_text[start : start + 3] for start in range(0, len(raw_text), 3))],
        RecordingListener(),
    )
    assert send_request(model, listener).text == listener.all_text == (expected_text or raw_text)


def test_reasoning_without_an_opening_tag_is_retracted_once_and_then_buffered(provider):
    provider.respond, first, second = (
        lambda body: "It is 7. </think> Try again",
        RecordingListener(),
        RecordingListener(),
    )
    assert (
        send_request(COMPATIBLE, first).text
        == send_request(COMPATIBLE, second).text
        == first.displayed_text
        == second.all_text
        == "Try again"
    )


def test_a_brace_in_reasoning_does_not_fail_an_evaluate_step(provider):
    provider.queue = [raw_text := '<think>Perhaps {"søjle": 1}? No.</think>{"søjle": 2}']
    for model in (COMPATIBLE, lambda request: raw_text):
        run = build_workflow(GRADING_NODES).start(model)
        run.send("hi")
        assert run.state.søjle == 2


def test_a_reply_with_fields_streams(provider):
    class SignallingListener(RecordingListener):
        def text(self, piece):
            super().text(piece)
            if self.displayed_text.endswith("Well"):
                text_received.set()

    text_received = threading.Event()
    provider.queue = [Stream('<think>Hm.</think> {"mark": 3, "reply": "Well done"}', release_event=text_received)]
    assert json.loads(send_request(COMPATIBLE, SignallingListener(), schema=SCHEMA).text)["reply"] == "Well done"
    assert text_received.is_set()


TEXT_DETAIL = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
ENCRYPTED_DETAIL = {"type": "reasoning.encrypted", "index": 1, "data": "xyz"}


@pytest.mark.parametrize(
    ("model", "deltas", "expected_fields"),
    [
        (DEEPSEEK, [{"reasoning_content": "I "}, {"reasoning_content": "add."}], {"reasoning_content": "I add."}),
        (
            OPENROUTER,
            [
                {"reasoning": "I ", "reasoning_details": [TEXT_DETAIL | {"text": "I "}]},
                {"reasoning": "add.", "reasoning_details": [TEXT_DETAIL | {"text": "add."}]},
                {"reasoning_details": [TEXT_DETAIL | {"signature": "signed"}]},
                {"reasoning_details": [ENCRYPTED_DETAIL]},
            ],
            {"reasoning_details": [TEXT_DETAIL | {"text": "I add.", "signature": "signed"}, ENCRYPTED_DETAIL]},
        ),
    ],
)
def test_reasoning_is_sent_back_with_a_tool_result(provider, model, deltas, expected_fields):
    def respond(body):
        has_reasoning = all(body["messages"][-2].get(key) == value for key, value in expected_fields.items())
        return "Three" if has_reasoning else ErrorResponse(400, "The reasoning must be passed back to the API.")

    provider.queue, provider.respond = [Stream("", tool_calls=ADD_CALLS, deltas=deltas)], respond
    assert run_with_tool(model) == "Three"


def test_reasoning_is_omitted_after_a_server_rejects_it(provider):
    rejection = ErrorResponse(400, "'messages.2' : property 'reasoning_content' is unsupported")
    provider.queue = [Stream("", tool_calls=ADD_CALLS, deltas=[{"reasoning_content": "I add."}])]
    provider.respond = lambda body: rejection if "reasoning_content" in json.dumps(body) else "Three"
    assert run_with_tool(COMPATIBLE) == "Three"


def test_gemini_gets_its_thought_signature_back(provider):
    provider.queue = [Stream("", tool_calls=ADD_CALLS)]
    provider.respond = lambda body: (
        "Three" if "c2lnbmVk" in json.dumps(body) else ErrorResponse(400, "No thought_signature")
    )
    assert run_with_tool(GEMINI) == "Three"


@pytest.mark.parametrize(
    "rejection",
    [
        ErrorResponse(400, "This response_format type is unavailable now"),
        ErrorResponse(422, "Input should be 'text' or 'json_object', not json_schema"),
        ErrorResponse(404, "No endpoints found that support structured outputs"),
    ],
)
def test_a_rejected_schema_is_omitted_from_later_requests(provider, rejection):
    provider.respond = lambda body: rejection if "response_format" in body else 'Sure!\n```json\n{"søjle": 4}\n```'
    for _ in range(2):
        run = build_workflow(GRADING_NODES).start(COMPATIBLE)
        run.send("hi")
        assert run.state.søjle == 4
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("model", "schema_key", "message"),
    [
        (CLAUDE, "json_schema", "The compiled grammar is too large, which would cause performance issues."),
        (GEMINI, "Schema", "The specified schema produces a constraint that has too many states for serving."),
        (GROQ, "json_schema", "Failed to generate JSON. Please adjust your prompt."),
    ],
)
def test_a_schema_that_is_too_complex_is_omitted_and_other_schemas_are_still_sent(provider, model, schema_key, message):
    provider.queue, provider.respond = [ErrorResponse(400, message)], lambda body: {"reply": "Good", "mark": 3}
    assert json.loads(send_request(model, schema=SCHEMA).text)["mark"] == 3
    send_request(model, schema=SCHEMA)
    send_request(model, schema=SCHEMA | {"properties": {"reply": {"type": "string"}}, "required": ["reply"]})
    has_schema = [schema_key.lower() in json.dumps(body).lower() for body in provider.requests]
    assert has_schema == [True, False, False, True]


@pytest.mark.parametrize("schema", [None, SCHEMA], ids=["text", "schema"])
def test_groq_gets_stream_options_only_with_stream_and_reports_usage(provider, schema):
    provider.respond = lambda body: {"reply": "Good", "mark": 3}
    reply = send_request(GROQ, schema=schema)
    assert (json.loads(reply.text)["mark"], reply.input_tokens, reply.output_tokens) == (3, 100, 20)
    (body,) = provider.requests
    assert ("stream_options" in body, "response_format" in body) == (bool(body.get("stream")), bool(schema))


def test_stream_options_are_omitted_after_a_server_rejects_them(provider):
    rejection = ErrorResponse(422, "stream_options: Extra inputs are not permitted")
    provider.respond = lambda body: rejection if "stream_options" in body else "Hello"
    assert send_request(COMPATIBLE).text == "Hello"


@pytest.mark.parametrize("request_fields", [{}, {"schema": SCHEMA}, {"tools": TOOLS, "settings": {"reasoning": "low"}}])
def test_openrouter_requests_deny_data_collection(provider, request_fields):
    send_request(OPENROUTER, **request_fields)
    assert provider.requests[0]["provider"] == {"data_collection": "deny"}


@pytest.mark.parametrize("model", [CLAUDE, COMPATIBLE])
def test_a_schema_has_no_bounds_on_numbers(provider, model):
    rejection = ErrorResponse(400, "For 'integer' type, properties maximum, minimum are not supported")
    provider.respond = lambda body: rejection if '"minimum":' in json.dumps(body) else {"reply": "Good", "mark": 3}
    assert json.loads(send_request(model, schema=SCHEMA).text)["mark"] == 3


@pytest.mark.parametrize(("model", "key"), [(AZURE, "response_format"), (OLLAMA, "format")])
def test_a_request_with_tools_has_a_schema_only_for_a_repair(provider, model, key):
    repair = [{"role": "assistant", "content": "Good"}, {"role": "user", "content": "Send JSON."}]
    provider.respond = lambda body: {"reply": "Good", "mark": 3} if key in body else Stream("", tool_calls=ADD_CALLS)
    assert send_request(model, schema=SCHEMA, tools=TOOLS).tool_calls[0]["name"] == "add"
    assert json.loads(send_request(model, schema=SCHEMA, tools=TOOLS, follow_up=repair).text)["mark"] == 3


ALL_SETTINGS = {"temperature": 0.2, "seed": 7, "max_tokens": 4000, "reasoning": "low"}


@pytest.mark.parametrize(
    ("model", "ignored", "expected_fragments"),
    [
        (GPT, ["temperature"], ['"seed": 7', '"max_completion_tokens": 4000', '"reasoning_effort": "low"']),
        ("anthropic/claude-sonnet-5", ["temperature", "seed"], ['"max_tokens": 4000', '"effort": "low"']),
        ("mistral/ministral-8b-latest", ["reasoning"], ['"temperature": 0.2', '"random_seed": 7']),
        (OLLAMA, ["reasoning"], ['"temperature": 0.2', '"seed": 7', '"num_predict": 4000']),
        ("ollama_chat/large:8b", [], ['"think": true']),
    ],
)
def test_supported_settings_are_sent_and_the_rest_are_reported_as_ignored(provider, model, ignored, expected_fragments):
    reply = send_request(model, settings=ALL_SETTINGS)
    assert (list(reply.ignored), reply.settings) == (
        ignored,
        {name: value for name, value in ALL_SETTINGS.items() if name not in ignored},
    )
    (body_json,) = map(json.dumps, provider.requests)
    assert (
        [part for part in expected_fragments if part not in body_json]
        == [name for name in ignored if name in body_json]
        == []
    )


def test_a_rejected_setting_is_omitted_and_reported_as_ignored(provider):
    rejection = ErrorResponse(400, "`temperature` may only be set to 1 when thinking is enabled.")
    provider.respond = lambda body: rejection if "temperature" in body and "thinking" in body else "Hello"
    reply = send_request(CLAUDE, settings={"temperature": 0.2, "reasoning": "low"})
    assert (reply.settings, list(reply.ignored)) == ({"reasoning": "low"}, ["temperature"])
    assert send_request(CLAUDE, settings={"temperature": 0.2}).settings == {"temperature": 0.2}


@pytest.mark.parametrize(
    ("model", "version"),
    [
        (GPT, "gpt-6-luna-0001"),
        (CLAUDE, "claude-haiku-4-5-0001"),
        (GEMINI, "gemini-0001"),
        (OPENROUTER, "some/model-0001"),
        (OLLAMA, "small:1b@0123456789ab"),
    ],
)
def test_a_reply_names_the_version_that_answered(model, version):
    assert send_request(model).version == version


def test_a_stream_preserves_unicode_line_separators_and_raises_mid_stream_errors(provider):
    provider.queue = [Stream(iter(["a\u2028", "\x85ø"]))]
    assert send_request(COMPATIBLE).text == "a\u2028\x85ø"
    provider.queue = [Stream("Half", error={"message": "Context size has been exceeded."})]
    with pytest.raises(TooLongError):
        send_request(COMPATIBLE)


def test_claudes_cached_tokens_are_priced_as_cached(provider):
    provider.queue = [Stream("Hello", cached_tokens=10_000)]
    assert send_request(CLAUDE).cost == pytest.approx(100 * 1e-6 + 10_000 * 0.1e-6 + 20 * 5e-6)


def test_openrouters_reported_cost_is_used(provider):
    provider.queue = [Stream("Hello", cost=0.0042)]
    assert send_request(OPENROUTER).cost == 0.0042


@pytest.mark.parametrize(
    ("model", "ending"),
    [(COMPATIBLE, "error"), (OPENROUTER, "error"), (GEMINI, "MALFORMED_FUNCTION_CALL"), (GEMINI, None), (OLLAMA, None)],
)
def test_an_interrupted_reply_is_retried(provider, model, ending):
    provider.queue, listener = [Stream("Half a", ending), "Whole"], RecordingListener()
    assert send_request(model, listener).text == listener.displayed_text == "Whole"
    assert translate(listener.notices[0], "da").startswith("Modellen svarede ikke")


def create_google_quota_error(period, delay):
    details = [
        {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]},
        {"retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return ErrorResponse(429, message, extra_fields={"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details})


def test_geminis_per_minute_limit_is_retried_after_its_delay(provider):
    provider.queue = [create_google_quota_error("Minute", "0.1s")]
    assert send_request(GEMINI).text == "Hello there."


@pytest.mark.parametrize(
    ("model", "error"),
    [
        (OPENROUTER, ErrorResponse(400, "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000")),
        (LM_STUDIO, ErrorResponse(400, "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 2048 tokens")),
        (LM_STUDIO, ErrorResponse(400, "Cannot truncate prompt with n_keep (9000) >= n_ctx (2048)")),
        (OLLAMA, ErrorResponse(400, "the input length exceeds the context length")),
        (CLAUDE, Stream("It was", "model_context_window_exceeded")),
    ],
)  # fmt: skip
def test_a_context_overflow_raises_too_long_error(provider, model, error):
    provider.queue = [error]
    with pytest.raises(TooLongError) as raised:
        send_request(model)
    assert get_phrase(raised.value).key == "model.tooLong"


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (GEMINI, create_google_quota_error("Minute", "75s"), "pause of 75 seconds"),
        (GEMINI, create_google_quota_error("Day", "20s"), "limit for today"),
        (GEMINI, ErrorResponse(400, "API key not valid. Please pass a valid API key."), "did not accept the key"),
        (CLAUDE, ErrorResponse(400, "Your credit balance is too low to access the Anthropic API."), "no credit left"),
        (OPENROUTER, ErrorResponse(403, 'some/model requires moderation on OpenAI. Your input was flagged for "violence".'), "refused to answer"),
        (OPENROUTER, ErrorResponse(404, "No endpoints found matching your data policy (Free model training)."), "no host .* data policy"),
        (OPENROUTER, ErrorResponse(404, "No endpoints found that support tool use."), "cannot use tools"),
        (COMPATIBLE, ErrorResponse(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'), "cannot use tools"),
        (COMPATIBLE, ErrorResponse(400, "`tool calling` is not supported with this model"), "cannot use tools"),
        (COMPATIBLE, ErrorResponse(403, "Country, region, or territory not supported"), "let this key use .*: Country, region, or territory not supported$"),
        (AZURE, ErrorResponse(404, "Resource not found"), 'no deployment "my-deployment".*AZURE_API_VERSION'),
        (AZURE, ErrorResponse(400, "Odd request"), "rejected the request to azure/my-deployment: Odd request$"),
        (GEMINI, ErrorResponse(400, "Odd request"), "rejected the request to .*: Odd request$"),
        (CLAUDE, ErrorResponse(400, "It's odd"), "rejected the request to .*: It's odd$"),
        (OLLAMA, ErrorResponse(400, "Odd request"), "rejected the request to .*: Odd request$"),
        (BEDROCK, ErrorResponse(400, "Odd request"), "rejected the request to .*: Odd request$"),
        (BEDROCK, ErrorResponse(403, "Bearer Token has expired"), "did not accept the key"),
    ],
)  # fmt: skip
def test_an_error_has_a_translatable_message_that_names_its_cause(provider, model, error, message):
    provider.queue = [error]
    with pytest.raises(ModelError, match=message) as raised:
        send_request(model, tools=TOOLS)
    assert len(provider.requests) == 1
    assert translate(raised.value, "da") != str(raised.value)


@pytest.mark.parametrize("model", [AZURE, BEDROCK, LM_STUDIO, OLLAMA])
def test_warm_accepts_each_providers_credentials(model):
    assert background.run_blocking(models.get_remote_model(model).warm()) is None


def test_missing_bedrock_credentials_are_reported(monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    with pytest.raises(ModelError, match=r"no key.*AWS_BEARER_TOKEN_BEDROCK"):
        send_request(BEDROCK)


def test_a_missing_azure_address_is_reported(monkeypatch):
    monkeypatch.delenv("AZURE_API_BASE")
    with pytest.raises(ModelError, match=r"no address.*AZURE_API_BASE"):
        send_request(AZURE)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("ollama/absent", "ollama pull absent"),
        ("lm_studio/absent", "It has: small:1b, large:8b\\."),
        ("ollama_chat/large:8b", "cannot use tools"),
    ],
)
def test_a_missing_or_unsuitable_local_model_gets_no_request(provider, model, message):
    with pytest.raises(lf.StepError, match=message):
        run_with_tool(model)
    assert provider.requests == []


def test_an_unreachable_ollama_is_reported(monkeypatch):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_API_BASE", f"http://127.0.0.1:{closed_socket.getsockname()[1]}")
        with pytest.raises(ModelError, match="Ollama does not answer"):
            send_request(OLLAMA)


def test_ollama_requests_set_num_ctx_and_fit_within_it(provider):
    def respond(body):
        fits = sum(len(message["content"]) for message in body["messages"]) / 4 <= body["options"].get("num_ctx", 0)
        return "Whole" if fits and body["truncate"] is body["shift"] is False else "Silently truncated"

    provider.respond, run = respond, build_workflow(CHAT_LOOP_NODES).start(OLLAMA)
    assert {run.send("word " * 400)[0].text for _ in range(8)} == {"Whole"}
    with pytest.raises(lf.StepError, match="too long for this model"):
        run.send("word " * 4200)
    assert [body["options"]["num_ctx"] for body in provider.requests] == [2048] * 8
    assert (send_request("ollama/large:8b").text, provider.requests[-1]["options"]["num_ctx"]) == ("Whole", 16_384)


def test_ollama_receives_tool_calls_and_images_in_its_own_format(provider):
    provider.queue = [Stream("", tool_calls=ADD_CALLS), "Three"]
    assert run_with_tool(OLLAMA) == "Three"
    called, result = provider.requests[1]["messages"][-2:]
    assert called["tool_calls"] == [{"function": {"name": "add", "arguments": {"a": 1, "b": 2}}}]
    assert result == {"role": "tool", "content": "3", "tool_name": "add"}
    send_request(OLLAMA, images=[("a.png", "data:image/png;base64,AAAA")])
    assert provider.requests[2]["messages"][-1] == {"role": "user", "content": "a.png\nhi", "images": ["AAAA"]}


@pytest.mark.parametrize("model", [OLLAMA, LM_STUDIO])
def test_requests_to_a_local_server_are_serialized(provider, model):
    def respond(body):
        try:
            barrier.wait(0.3)
        except threading.BrokenBarrierError:
            return "Alone"
        return "Together"

    provider.respond, barrier = respond, threading.Barrier(2)
    request = lf.Request("talk", "Talk.", list)
    calls = [
        background.submit_coroutine(models.get_remote_model(model).complete(request, RecordingListener()))
        for _ in range(2)
    ]
    assert [call.result().text for call in calls] == ["Alone", "Alone"]
    abilities = background.run_blocking(models.get_remote_model(model).get_capabilities())
    assert (abilities.context_window, abilities.supports_parallel_calls) == (2048, False)
