"""The user's consent to send learners' messages to a provider, as a workflow file can name any provider."""

import os
from urllib.parse import urlsplit

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.config import user_config
from lessonflow.models.config.catalogue import get_provider
from lessonflow.models.protocol import Listener, ModelWrapper, Reply
from lessonflow.models.rehearsal import REHEARSAL
from lessonflow.models.request import Request

pending_prefixes: set[str] = set()
"""Prefixes for which a widget has requested consent. Until it is granted, no workflow in this process can use them."""


def get_prefix(model: str) -> str:
    return model.strip().partition("/")[0]


def get_recipient(model: str) -> str:
    """Return the organisation or host that receives requests to `model`, or "" if it runs locally."""
    provider = get_provider(model.strip())
    if get_prefix(model).lower() in ("local", REHEARSAL):
        return ""
    if provider is None:
        return get_prefix(model)
    if not provider.recipient and model.strip().endswith("cloud"):
        return f"{provider.title} Cloud (USA)"
    host = urlsplit(provider.get_address()).hostname
    if not provider.recipient:
        return "" if host in (None, "localhost", "127.0.0.1", "::1") else host
    return f"{provider.title} ({host})" if host else provider.recipient


def has_consent(model: str) -> bool:
    """Consent is implied for a model server or gateway, since only the user can configure its address."""
    provider, prefix = get_provider(model.strip()), get_prefix(model)
    if not get_recipient(model) or prefix == "litellm_proxy":
        return True
    if provider and not provider.recipient and not model.strip().endswith("cloud"):
        return True
    return prefix in (get_prefix(os.environ.get("LESSONFLOW_MODEL", "")), *user_config.load_config().providers)


def request_consent(model_override: object, workflow_model: str | None) -> dict[str, str] | None:
    """Return the consent request that a widget must show before `workflow_model` is used, and mark it as pending.

    Args:
        model_override: The caller's `model=`. If it is set, the workflow's model is not used and None is returned.
        workflow_model: The `model` in the workflow file.
    """
    if model_override or not workflow_model or has_consent(workflow_model):
        return None
    pending_prefixes.add(get_prefix(workflow_model))
    return {"model": workflow_model, "recipient": get_recipient(workflow_model)}


def require_consent(model_override: object, workflow_model: str | None) -> None:
    if consent_request := request_consent(model_override, workflow_model):
        raise ModelError(Phrase("model.noConsent", **consent_request))


def grant_consent(model: str) -> None:
    user_config.update_config(providers=sorted({*user_config.load_config().providers, get_prefix(model)}))


class AwaitingConsent(ModelWrapper):
    async def warm(self) -> None:
        require_consent(None, self.name)
        await super().warm()

    async def complete(self, request: Request, listener: Listener) -> Reply:
        require_consent(None, self.name)
        return await self.model.complete(request, listener)
