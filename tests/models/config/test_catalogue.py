"""The models that the project names and lists are current, according to the metadata bundled with LiteLLM."""

import re
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from lessonflow._util import background
from lessonflow.models.config.catalogue import (
    HOSTED_PROVIDERS,
    PROVIDERS,
    get_age_restriction,
    get_model_metadata,
    is_deprecated_by,
    list_current_models,
)
from lessonflow.models.providers.litellm_model import load_litellm
from support.lab import ROOT

REFERENCE_DATE = date(2027, 1, 9)
"""Fixed, so that a commit's result does not change over time. Advance it when LiteLLM is upgraded."""
MODEL_NAME_PATTERN = re.compile(r"(?<![\w/.])(?:openai|anthropic|gemini|mistral)/[a-z][\w.-]*\w")


@pytest.fixture(scope="module")
def litellm():
    return background.run_blocking(load_litellm())


def find_outdated_models(litellm, text):
    deadline = REFERENCE_DATE + timedelta(days=30)
    models = {name: get_model_metadata(litellm, name) for name in MODEL_NAME_PATTERN.findall(text)}
    return [name for name, metadata in models.items() if not metadata or is_deprecated_by(metadata, deadline)]


def test_a_retired_or_unknown_name_is_detected(litellm):
    text = "Use `openai/gpt-4`, or openai/gpt-none."
    assert find_outdated_models(litellm, text) == ["openai/gpt-4", "openai/gpt-none"]


def test_the_project_recommends_no_retired_model(litellm):
    patterns = ["README.md", "docs/**/*.md", "docs/**/*.yaml", "notebooks/*.ipynb", "presets/*.yaml", "src/**/*.py"]
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    outdated = {path: find_outdated_models(litellm, path.read_text().replace("openai/gpt-oss", "")) for path in paths}
    assert {path: names for path, names in outdated.items() if names} == {}


@pytest.mark.parametrize("prefix", [provider.prefix for provider in HOSTED_PROVIDERS if not provider.needs_address])
def test_the_list_starts_with_the_default_model_and_has_only_current_chat_models(litellm, prefix):
    names = list_current_models(litellm, PROVIDERS[prefix], REFERENCE_DATE)
    assert names[0] == (PROVIDERS[prefix].default_model or min(names))
    excluded_names = {"gpt-4", "gpt-4o-mini", "gpt-audio-1.5", "claude-sonnet-4-5", "lyria-3.5", "voxtral-small-latest"}
    assert excluded_names.isdisjoint(names)


@pytest.mark.parametrize(("today", "expected"), [(date(2030, 1, 1), ["old"]), (date(2030, 1, 2), [])])
def test_a_model_is_listed_until_90_days_before_its_deprecation(today, expected):
    metadata = {"litellm_provider": "openai", "mode": "chat", "supports_function_calling": True}
    litellm = SimpleNamespace(model_cost={"old": metadata | {"deprecation_date": "2030-04-02"}})
    assert list_current_models(litellm, PROVIDERS["openai"], today) == expected


@pytest.mark.parametrize(
    ("model", "expected_key"),
    [
        ("gemini/gemma-3-27b-it", "connect.ageGemini"),
        ("vertex_ai/gemini-flash-latest", "connect.ageGemini"),
        ("openrouter/google/gemini-flash-latest", "connect.ageGemini"),
        ("anthropic/claude-haiku-5-5", "connect.ageAnthropic"),
        ("bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0", "connect.ageAnthropic"),
        ("openai/gpt-6-luna", "connect.ageOpenAi"),
        ("openrouter/some/model", "connect.ageOpenRouter"),
        ("openai/my-own-model", None),
        ("groq/openai/gpt-oss-120b", None),
        ("ollama_chat/someone/gemini-distilled", None),
        ("local", None),
    ],
)
def test_the_age_restriction_follows_the_model_through_resellers(model, expected_key):
    assert getattr(get_age_restriction(model), "key", None) == expected_key


def test_no_default_model_is_barred_for_learners_under_18():
    defaults = [
        f"{provider.prefix}/{provider.default_model}" for provider in HOSTED_PROVIDERS if provider.default_model
    ]
    assert [model for model in defaults if "do not allow" in (get_age_restriction(model) or "")] == []
