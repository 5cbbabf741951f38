"""Connecting a model as the user's default, and consent to a workflow's provider."""

import os
import subprocess
import sys
from pathlib import Path

import keyring
import keyring.backend
import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.models import connection
from lessonflow.models.config import consent, user_config
from support.provider import API_KEY, ErrorResponse
from support.scripted import CHAT_LOOP_NODES, build_workflow

GPT, PASTED_KEY = "openai/gpt-6-luna", "pasted-0123456789"


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority, viable = 1, False
    passwords = {}

    def get_password(self, service, name):
        return self.passwords.get(name)

    def set_password(self, service, name, value):
        self.passwords[name] = value

    def delete_password(self, service, name):
        del self.passwords[name]


@pytest.fixture
def provider_without_key(provider, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    rejection = ErrorResponse(401, "Incorrect API key provided")
    provider.respond = lambda body: "Hello there." if provider.keys[-1] == f"Bearer {PASTED_KEY}" else rejection
    return provider


def connect_model(*arguments):
    return background.run_blocking(connection.connect_model(*arguments))


def find_files_containing(secret):
    return [path for path in Path().rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_key_is_saved_only_if_it_works_and_another_process_uses_it(provider_without_key):
    with pytest.raises(lf.ModelError, match="did not accept the key"):
        connect_model(GPT, "mistyped-0123456789")
    assert (find_files_containing("mistyped"), user_config.load_config().model) == ([], "")
    assert connect_model(GPT, f' export OPENAI_API_KEY="{PASTED_KEY}"\n')["text"] == "Hello there."
    build_workflow(CHAT_LOOP_NODES).save("talk.yaml")
    code = "import lessonflow as lf; print(lf.load('talk.yaml').start().send('hi')[0].text)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Hello there.\n"
    (config,) = find_files_containing(PASTED_KEY)
    assert (config.stat().st_mode & 0o777, PASTED_KEY in str(connection.get_connections()) + str(os.environ)) == (
        0o600,
        False,
    )


def test_a_key_is_saved_in_an_available_keyring_and_can_be_deleted(provider_without_key, monkeypatch):
    monkeypatch.setattr("keyring.core._keyring_backend", MemoryKeyring())
    connect_model(GPT, PASTED_KEY)
    assert (MemoryKeyring.passwords, find_files_containing(PASTED_KEY), lf.fitting_model()) == (
        {"OPENAI_API_KEY": PASTED_KEY},
        [],
        GPT,
    )
    provider_without_key.queue, run = (
        [ErrorResponse(400, f"Bad header {PASTED_KEY}")],
        build_workflow(CHAT_LOOP_NODES).start(),
    )
    with pytest.raises(lf.StepError, match=r"Bad header \[hidden\]"):
        run.send("hi")
    assert run.retry()[0].text == "Hello there."
    connection.disconnect_provider("openai")
    assert (MemoryKeyring.passwords, user_config.load_config()) == ({}, user_config.UserConfig())
    with pytest.raises(lf.StepError, match="There is no key"):
        build_workflow(CHAT_LOOP_NODES).start(GPT).send("hi")


@pytest.mark.parametrize("pasted_text", ["sk-…abcd", '""', "two\nlines"])
def test_a_malformed_key_is_not_sent(provider_without_key, pasted_text):
    with pytest.raises(lf.LessonflowError, match="not a whole key"):
        connect_model(GPT, pasted_text)
    assert provider_without_key.requests == []


def test_the_probe_request_has_a_schema_and_its_reply_field_is_displayed(provider):
    provider.respond = lambda body: {"reply": "Hi!"} if "response_format" in body else ErrorResponse(400, "No schema")
    assert connect_model(GPT)["text"] == "Hi!"


def test_a_model_that_fails_only_on_requests_with_a_schema_is_not_connected(provider):
    provider.respond = lambda body: ErrorResponse(400, "Odd request") if "response_format" in body else "Hello"
    with pytest.raises(lf.ModelError, match="Odd request"):
        connect_model(GPT)
    assert user_config.load_config().model == ""


def test_a_personal_key_is_rejected_on_binder(provider_without_key, monkeypatch):
    monkeypatch.setenv("BINDER_SERVICE_HOST", "binder")
    with pytest.raises(lf.ModelError, match="not a safe place"):
        connect_model(GPT, PASTED_KEY)


def test_azure_accepts_the_portal_url_and_its_key_is_not_sent_to_another_address(provider, site):
    connect_model(
        "azure/mine", API_KEY, f"{provider.base_url}/openai/deployments/mine/chat/completions?api-version=2025-01-01"
    )
    assert build_workflow(CHAT_LOOP_NODES).start().send("hi")[0].text == "Hello there."
    assert provider.paths[1].startswith("/openai/deployments/mine/chat/completions?api-version=")
    with pytest.raises(lf.ModelError, match="Paste it again"):
        connect_model("azure/mine", "", site.base_url)


@pytest.mark.parametrize(
    ("prefix", "variable"), [("ollama_chat", "OLLAMA_API_BASE"), ("lm_studio", "LM_STUDIO_API_BASE")]
)
def test_a_local_servers_models_are_listed(provider, monkeypatch, prefix, variable):
    assert background.run_blocking(connection.list_models(prefix)) == []
    monkeypatch.setenv(variable, provider.base_url)
    provider.installed_models = {"small": (2048, [])}
    assert background.run_blocking(connection.list_models(prefix)) == ["small"]
    connect_model(f"{prefix}/small")
    assert (lf.fitting_model(), consent.get_recipient(f"{prefix}/small")) == (f"{prefix}/small", "")


def test_a_chat_sends_nothing_to_a_workflows_provider_without_consent(provider):
    chat = lf.Chat(build_workflow(CHAT_LOOP_NODES, f"model: {GPT}"))
    with pytest.raises(lf.StepError, match=r"to OpenAI .*which you have not chosen"):
        chat.run.send("hi")
    assert provider.requests == []
    consent.grant_consent(GPT)
    assert chat.run.retry()[0].text == "Hello there."
    assert consent.request_consent(None, "openai/another") is None


@pytest.mark.parametrize(
    ("model", "recipient"),
    [
        ("mistral/any", "Mistral (France)"),
        ("gpt-6-luna", "gpt-6-luna"),
        ("ollama_chat/gpt-oss:120b-cloud", "Ollama Cloud (USA)"),
        ("ollama_chat/small", None),
        ("local/some/model", None),
    ],
)
def test_only_a_remote_model_requires_consent(model, recipient):
    assert consent.request_consent(None, model) == (recipient and {"model": model, "recipient": recipient})
    assert consent.request_consent("local", model) is None


def test_a_corrupt_config_file_is_reported():
    user_config.update_config(model=GPT)
    (user_config.get_config_directory() / "config.json").write_text("{")
    with pytest.raises(lf.LessonflowError, match=r"config\.json cannot be read"):
        lf.fitting_model()
