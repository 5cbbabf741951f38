"""Send requests to the loopback provider under each real provider's name."""

import pytest

import lessonflow as lf
from lessonflow import models
from lessonflow._util import background
from support.provider import API_KEY

GPT, CLAUDE, GEMINI = "openai/gpt-6-luna", "anthropic/claude-haiku-4-5", "gemini/gemini-flash-latest"
OPENROUTER, DEEPSEEK, COMPATIBLE = "openrouter/some/model", "deepseek/deepseek-flash", "openai/my-own-model"
OLLAMA, LM_STUDIO, AZURE = "ollama_chat/small:1b", "lm_studio/small:1b", "azure/my-deployment"
MISTRAL, GROQ, GATEWAY = "mistral/mistral-small-latest", "groq/openai/gpt-oss-120b", "litellm_proxy/workshop"
BEDROCK = "bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0"
TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object", "properties": {}}}}]
SCHEMA = {
    "type": "object",
    "properties": {"reply": {"type": "string"}, "mark": {"type": "integer", "minimum": 0, "maximum": 10}},
    "required": ["reply", "mark"],
    "additionalProperties": False,
}


@pytest.fixture(autouse=True)
def route_providers_to_loopback(provider, monkeypatch):
    for prefix in ("GEMINI", "OPENROUTER", "DEEPSEEK", "AZURE", "AZURE_AI", "MISTRAL", "GROQ", "LITELLM_PROXY"):
        monkeypatch.setenv(f"{prefix}_API_BASE", provider.base_url)
        monkeypatch.setenv(f"{prefix}_API_KEY", API_KEY)
    monkeypatch.setenv("OLLAMA_API_BASE", provider.base_url)
    monkeypatch.setenv("LM_STUDIO_API_BASE", f"{provider.base_url}/v1")
    monkeypatch.setenv("AWS_BEDROCK_RUNTIME_ENDPOINT", provider.base_url)
    monkeypatch.setenv("AWS_REGION_NAME", "eu-west-1")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", API_KEY)
    monkeypatch.setattr("lessonflow.models.providers.provider_errors.random.uniform", lambda *_: 0)
    provider.installed_models = {"small:1b": (2048, ["tools"]), "large:8b": (131_072, ["thinking"])}


class RecordingListener(models.Listener):
    def __init__(self):
        self.displayed_text, self.all_text, self.notices = "", "", []

    def text(self, piece):
        self.displayed_text, self.all_text = self.displayed_text + piece, self.all_text + piece

    def restart(self):
        self.displayed_text = ""

    def notice(self, message, fraction=None):
        self.notices += [message] if message else []


def send_request(model, listener=None, user_text="hi", **request_fields):
    request = lf.Request("talk", "Talk.", lambda: [{"role": "user", "content": user_text}], **request_fields)
    return background.run_blocking(models.get_remote_model(model).complete(request, listener or RecordingListener()))
