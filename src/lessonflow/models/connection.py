"""Connect and disconnect a provider or a local model server for the current user."""

import asyncio
import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from lessonflow._util.redaction import redact_secrets
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models import get_remote_model
from lessonflow.models.config import consent, user_config
from lessonflow.models.config.catalogue import (
    HOSTED_PROVIDERS,
    LM_STUDIO,
    OLLAMA,
    PROVIDERS,
    get_age_restriction,
    get_provider,
    list_current_models,
)
from lessonflow.models.json_reply import parse_json_object
from lessonflow.models.protocol import Listener, Model
from lessonflow.models.providers import lm_studio, ollama
from lessonflow.models.providers.litellm_model import ProviderModel, load_litellm
from lessonflow.models.providers.provider_errors import ServerError
from lessonflow.models.request import Request

_PROBE_PROMPT = 'Answer in one short sentence, as a JSON object with the key "reply".'
_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"reply": {"type": "string"}},
    "required": ["reply"],
    "additionalProperties": False,
}
_MAX_PROBE_TEXT_LENGTH = 200


def is_on_binder() -> bool:
    """A public Binder tells its users never to enter their own API keys."""
    return "BINDER_SERVICE_HOST" in os.environ


def get_connections() -> dict[str, Any]:
    """Return the saved choice and each provider's status. It contains no key and makes no request."""
    config = user_config.load_config()
    providers = [
        {
            "prefix": provider.prefix,
            "title": provider.title,
            "recipient": consent.get_recipient(f"{provider.prefix}/"),
            "suggested": provider.default_model,
            "ageRestriction": getattr(get_age_restriction(f"{provider.prefix}/"), "key", None),
            "needsAddress": provider.needs_address and not os.environ.get(provider.address_variable),
            "usesDeployments": provider.needs_address,
            "address": config.addresses.get(provider.address_variable, ""),
            "hosted": provider in HOSTED_PROVIDERS,
            "keysUrl": provider.keys_url,
            "keyVariable": provider.key_variable,
            "key": user_config.get_secret_source(provider.key_variable),
            "connected": provider.prefix in config.providers or config.model.startswith(f"{provider.prefix}/"),
        }
        for provider in PROVIDERS.values()
    ]
    return {"model": config.model, "overruled": os.environ.get("LESSONFLOW_MODEL", ""), "providers": providers}


async def list_models(prefix: str) -> list[str]:
    """Return model names without the prefix. Only a local model server is queried."""
    if (provider := PROVIDERS.get(prefix)) is None:
        return []
    if provider in HOSTED_PROVIDERS:
        return list_current_models(await load_litellm(), provider, datetime.now(UTC).date())
    with suppress(ModelError, ServerError):
        return await {OLLAMA: ollama.list_installed_models, LM_STUDIO: lm_studio.list_installed_models}[provider]()
    return []


async def probe_model(model: Model) -> dict[str, Any]:
    """Send a test request. It has a schema, as a workflow's requests do, since providers handle those differently."""
    start_time = time.perf_counter()
    request = Request("test", _PROBE_PROMPT, lambda: [{"role": "user", "content": "Hello!"}], _PROBE_SCHEMA)
    reply = await model.complete(request, Listener())
    text = redact_secrets(str((parse_json_object(reply.text) or {}).get("reply", reply.text)))[:_MAX_PROBE_TEXT_LENGTH]
    return {"model": model.name, "text": text, "seconds": round(time.perf_counter() - start_time, 1)}


async def connect_model(name: str, key: str = "", address: str = "") -> dict[str, Any]:
    """Probe the model. Only if it answers, save `name`, `key` and `address` as the user's default."""
    provider = get_provider(name)
    if provider is None or not name.partition("/")[2].strip():
        raise ModelError(Phrase("connect.missingModel"))
    if key and is_on_binder():
        raise ModelError(Phrase("connect.binder"))
    key = user_config.parse_secret(key) if key.strip() else ""
    address = _parse_origin(address) if provider.needs_address and address.strip() else ""
    if address not in ("", provider.get_address()) and not key:
        raise ModelError(Phrase("connect.addressChanged"))
    model = ProviderModel(name, key=key, address=address) if provider in HOSTED_PROVIDERS else get_remote_model(name)
    await model.get_capabilities()
    probe_result = await probe_model(model)
    if key:
        await asyncio.to_thread(user_config.save_secret, provider.key_variable, key)
    addresses = user_config.load_config().addresses | ({provider.address_variable: address} if address else {})
    user_config.update_config(model=name, addresses=addresses)
    if provider in HOSTED_PROVIDERS or not consent.has_consent(name):
        consent.grant_consent(name)
    return probe_result


def disconnect_provider(prefix: str) -> None:
    """Delete the provider's key, address and consent, and the default model if it is one of the provider's."""
    provider = PROVIDERS[prefix]
    user_config.delete_secret(provider.key_variable)
    config = user_config.load_config()
    config.addresses.pop(provider.address_variable, None)
    user_config.update_config(
        model="" if get_provider(config.model) is provider else config.model,
        providers=[other_prefix for other_prefix in config.providers if other_prefix != prefix],
        addresses=config.addresses,
    )


def _parse_origin(url: str) -> str:
    """Return the scheme and host of `url`. Azure's portal shows it with a deployment path and an API version."""
    with suppress(ValueError):
        parts = urlsplit(url.strip() if "://" in url else f"https://{url.strip()}")
        if parts.hostname and (parts.scheme == "https" or parts.hostname in ("localhost", "127.0.0.1")):
            return f"{parts.scheme}://{parts.netloc}"
    raise ModelError(Phrase("connect.invalidAddress"))
