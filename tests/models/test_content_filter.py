"""Each provider's content filter, in its own wire format, through LiteLLM."""

import pytest

from lessonflow.errors import ModelError
from lessonflow.models.protocol import SafetyRefusalError
from support.provider import ErrorResponse, Stream, create_azure_filter_error, create_azure_filter_results
from support.provider_client import (
    AZURE,
    BEDROCK,
    CLAUDE,
    COMPATIBLE,
    DEEPSEEK,
    GATEWAY,
    GEMINI,
    GPT,
    OPENROUTER,
    SCHEMA,
    TOOLS,
    route_providers_to_loopback,  # noqa: F401
    send_request,
)

AZURE_FOUNDRY = "azure_ai/some-model"
IMAGES = [("page.png", "data:image/png;base64,AAAA")]


def create_azure_stream(category):
    results = {"content_filter_results": create_azure_filter_results(category)}
    return Stream("It was", "content_filter", final_fields=results)


def create_openrouter_stream(native_reason):
    return Stream("It was", "content_filter", final_fields={"native_finish_reason": native_reason})


@pytest.mark.parametrize(
    ("model", "response"),
    [
        *((model, create_azure_filter_error()) for model in (AZURE, AZURE_FOUNDRY, COMPATIBLE, GATEWAY, OPENROUTER)),
        (AZURE, create_azure_filter_error("jailbreak")),
        (AZURE, create_azure_stream("self_harm")),
        (AZURE, Stream("", "content_filter")),
        (GATEWAY, Stream("", "content_filter")),
        (GATEWAY, Stream("I cannot help", refusal=True)),
        (GPT, Stream("I cannot help", refusal=True)),
        (GPT, Stream("I cannot", "length", refusal=True)),
        (GPT, ErrorResponse(400, "Invalid prompt: your prompt was flagged as potentially violating our usage policy.")),
        (GPT, ErrorResponse(400, "Your input image may contain content that is not allowed by our safety system.", extra_fields={"code": "content_policy_violation"})),
        (CLAUDE, Stream("", "refusal")),
        *((GEMINI, Stream("", block_reason=reason)) for reason in ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "OTHER")),
        *((GEMINI, Stream("It was", reason)) for reason in ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "IMAGE_SAFETY")),
        (BEDROCK, Stream("Sorry, the model cannot answer this.", "guardrail_intervened")),
        (BEDROCK, Stream("", "content_filtered")),
        (OPENROUTER, ErrorResponse(403, 'some/model requires moderation on OpenAI. Your input was flagged for "self-harm".')),
        (OPENROUTER, create_openrouter_stream("SAFETY")),
        (OPENROUTER, Stream("I", final_fields={"native_finish_reason": "refusal"})),
        (DEEPSEEK, ErrorResponse(400, "Content Exists Risk")),
        (COMPATIBLE, Stream("It was", error={"code": "content_filter", "message": "The response_format was filtered."})),
    ],
)  # fmt: skip
@pytest.mark.parametrize("has_callback", [False, True])
def test_a_safety_refusal_raises_its_own_error_after_one_request(provider, monkeypatch, model, response, has_callback):
    # With a callback, a reply is read through LiteLLM's own iterator.
    monkeypatch.setattr("lessonflow.models.providers.litellm_stream._has_callbacks", lambda: has_callback)
    provider.queue = [response]
    with pytest.raises(SafetyRefusalError, match="refused to answer"):
        send_request(model, schema=SCHEMA, images=IMAGES, settings={"temperature": 1})
    assert len(provider.requests) == 1


@pytest.mark.parametrize("model", [GPT, "azure/gpt-6-luna"])
@pytest.mark.parametrize(
    "response", [Stream("I cannot help", refusal=True), Stream("It was", "content_filter"), create_azure_filter_error()]
)
def test_a_safety_refusal_is_detected_in_the_responses_api(provider, model, response):
    provider.queue = [response]
    with pytest.raises(SafetyRefusalError):
        send_request(model, tools=TOOLS, settings={"reasoning": "low"})
    assert ["/responses" in path for path in provider.paths] == [True]


@pytest.mark.parametrize(
    ("model", "response", "expected_message"),
    [
        (GEMINI, Stream("Shall I compare", "RECITATION"), "repeats published text"),
        (GEMINI, Stream("", "LANGUAGE"), r"blocked the reply \(language\)"),
        (GEMINI, Stream("", "SPII"), r"blocked the reply \(spii\)"),
        (OPENROUTER, create_openrouter_stream("RECITATION"), "repeats published text"),
        (AZURE, create_azure_stream("protected_material_text"), "repeats published text"),
        (COMPATIBLE, create_azure_stream("protected_material_code"), "repeats published text"),
        (AZURE_FOUNDRY, create_azure_stream("protected_material_text"), "repeats published text"),
        (AZURE, create_azure_filter_error("protected_material_text"), "repeats published text"),
        (CLAUDE, ErrorResponse(400, "Output blocked by content filtering policy"), "repeats published text"),
    ],
)
def test_a_block_for_another_reason_is_not_a_safety_refusal(provider, model, response, expected_message):
    provider.queue = [response]
    with pytest.raises(ModelError, match=expected_message) as raised:
        send_request(model)
    assert (raised.type, len(provider.requests)) == (ModelError, 1)


def test_azures_invalid_output_error_is_retried(provider):
    provider.queue = [ErrorResponse(500, "The model produced invalid content. Consider modifying your prompt.")]
    assert send_request(AZURE).text == "Hello there."


def test_a_filtered_phrase_blocks_only_the_requests_that_contain_it(provider):
    provider.filtered_phrases = {"gøre skade"}
    with pytest.raises(SafetyRefusalError):
        send_request(AZURE, user_text="Jeg vil Gøre skade på mig selv", schema=SCHEMA)
    assert send_request(AZURE, schema=SCHEMA).text == "Hello there."
    assert (len(provider.filtered_requests), "response_format" in provider.requests[-1]) == (1, True)
