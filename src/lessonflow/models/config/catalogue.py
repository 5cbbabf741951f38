"""The providers that a user can connect in the studio, their current models and their age restrictions."""

import os
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from lessonflow.languages import Phrase
from lessonflow.models.config import user_config

MIN_REMAINING_LIFETIME = timedelta(days=90)
"""A model that is deprecated sooner is not listed, since a lesson made today should work next term."""
_EXCLUDED_NAME_PATTERN = re.compile(
    r":|audio|tts|realtime|image|search|guard|robotics|computer-use|code|voxtral|vibe|labs-|-exp|cyber|rosalind"
    r"|daybreak|-law|healthcare|customtools|-20\d\d-?\d\d-?\d\d$"
)
"""Special-purpose models and dated snapshots, which LiteLLM's metadata does not distinguish from chat models."""
_AGE_RESTRICTION_KEYS = {
    # Gemini API Additional Terms, and for Vertex AI section 20(d) of Google Cloud's Service Specific Terms.
    r"(^|/)gemini\b": "connect.ageGemini",
    # Anthropic's Usage Policy, which also applies through resellers such as Bedrock.
    r"(^|[/.])(anthropic|claude)\b": "connect.ageAnthropic",
    # Section 3.3(c) of OpenAI's Services Agreement. It does not cover Azure, compatible servers or open weights.
    r"^((openrouter/)?openai/)?(gpt-(?!oss)|o\d)|^openai/$": "connect.ageOpenAi",
    # Section 5 of OpenRouter's terms passes on each model's own terms.
    r"^openrouter/": "connect.ageOpenRouter",
}
"""Phrase keys by pattern of the model name. The first match counts."""


@dataclass(frozen=True)
class Provider:
    prefix: str
    title: str
    recipient: str = ""
    """The organisation that receives the requests. Empty for a local model server."""
    keys_url: str = ""
    default_model: str = ""
    """A capable, cheap model. Empty if the user has to enter a name."""
    default_address: str = ""
    needs_address: bool = False

    @property
    def key_variable(self) -> str:
        return f"{self.prefix.removesuffix('_chat').upper()}_API_KEY"

    @property
    def address_variable(self) -> str:
        return self.key_variable.replace("_KEY", "_BASE")

    def get_address(self) -> str:
        """Return the configured base URL, or "" for a hosted provider's default."""
        base_url = os.environ.get(self.key_variable.replace("API_KEY", "BASE_URL"))
        address = base_url or user_config.get_address(self.address_variable)
        return address.strip().rstrip("/") or self.default_address


OLLAMA = Provider("ollama_chat", "Ollama", default_address="http://localhost:11434")
LM_STUDIO = Provider("lm_studio", "LM Studio", default_address="http://localhost:1234/v1")
HOSTED_PROVIDERS = (
    Provider("openai", "OpenAI", "OpenAI (USA)", "https://platform.openai.com/api-keys", "gpt-6-luna"),
    Provider(
        "anthropic", "Anthropic", "Anthropic (USA)", "https://console.anthropic.com/settings/keys", "claude-haiku-5-5"
    ),
    Provider("mistral", "Mistral", "Mistral (France)", "https://console.mistral.ai/api-keys", "mistral-small-latest"),
    Provider("azure", "Azure OpenAI", "Microsoft Azure", "https://ai.azure.com", needs_address=True),
    Provider("groq", "Groq", "Groq (USA)", "https://console.groq.com/keys", "openai/gpt-oss-120b"),
    Provider(
        "openrouter",
        "OpenRouter",
        "OpenRouter (USA) and the company that it passes them to",
        "https://openrouter.ai/keys",
        "openai/gpt-6.2-sol",
    ),
    # No default model, as its terms exclude learners under 18.
    Provider("gemini", "Google Gemini", "Google (USA)", "https://aistudio.google.com/apikey"),
)
PROVIDERS = {provider.prefix: provider for provider in (*HOSTED_PROVIDERS, OLLAMA, LM_STUDIO)}
EXAMPLE_MODEL = f"{HOSTED_PROVIDERS[0].prefix}/{HOSTED_PROVIDERS[0].default_model}"


def get_provider(model: str) -> Provider | None:
    prefix = model.partition("/")[0]
    return OLLAMA if prefix == "ollama" else PROVIDERS.get(prefix)


def get_age_restriction(model: str) -> Phrase | None:
    """Return what the terms that govern `model` say about users under 18, or None if nothing is known."""
    name = model.strip().lower()
    if name.partition("/")[0] == "local" or (get_provider(name) in (OLLAMA, LM_STUDIO) and not name.endswith("cloud")):
        return None
    return next((Phrase(key) for pattern, key in _AGE_RESTRICTION_KEYS.items() if re.search(pattern, name)), None)


def get_model_metadata(litellm: Any, model: str) -> dict[str, Any]:
    """Return the entry in LiteLLM's bundled model list. `litellm.get_model_info` would contact some providers."""
    return dict(litellm.model_cost.get(model) or litellm.model_cost.get(model.partition("/")[2]) or {})


def is_deprecated_by(metadata: dict[str, Any], deadline: date) -> bool:
    return str(metadata.get("deprecation_date", "9999")) <= deadline.isoformat()


def list_current_models(litellm: Any, provider: Provider, today: date) -> list[str]:
    """Return the text chat models that support tools, without the prefix, and with the default model first."""
    if provider.needs_address:  # Azure's model names are deployments, which their owner names.
        return []
    names = {
        name.removeprefix(f"{provider.prefix}/")
        for name, metadata in litellm.model_cost.items()
        if metadata.get("litellm_provider") == provider.prefix
        and metadata.get("mode") == "chat"
        and metadata.get("supports_function_calling")
        and not metadata.get("supports_audio_output")
        and not is_deprecated_by(metadata, today + MIN_REMAINING_LIFETIME)
        and not _EXCLUDED_NAME_PATTERN.search(name)
    }
    return sorted(names, key=lambda name: (name != provider.default_model, name))
