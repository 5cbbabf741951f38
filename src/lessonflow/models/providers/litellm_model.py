"""A model that is called through LiteLLM."""

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.config import user_config
from lessonflow.models.config.catalogue import PROVIDERS, get_model_metadata
from lessonflow.models.json_reply import parse_json_object
from lessonflow.models.openai_chat import ReplyStream, build_request_body
from lessonflow.models.protocol import ModelCapabilities, Reply
from lessonflow.models.providers import schema_aliases
from lessonflow.models.providers.litellm_stream import iter_chunks
from lessonflow.models.providers.provider_errors import create_unknown_model_error
from lessonflow.models.providers.remote import MIN_CACHED_TOKENS, RemoteModel, get_idle_timeout
from lessonflow.models.request import Request

_PARAMETER_NAMES = {
    "reasoning": "reasoning_effort",
    "max_tokens": "max_tokens",
    "seed": "seed",
    "temperature": "temperature",
}
"""Each setting's name in LiteLLM. `reasoning` is first, as it decides whether a model accepts `temperature`."""
_ALTERNATIVE_CREDENTIALS = {
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN", "AZURE_CLIENT_ID"),
    "anthropic": ("ANTHROPIC_AUTH_TOKEN",),
}
_RESPONSES_API_PROVIDERS = ("openai", "azure", "azure_ai", "bedrock_mantle", "xai")
"""LiteLLM may route these to the Responses API, which stores the conversation unless `store` is false."""


@cache
def _import_litellm() -> Any:
    # In any other mode LiteLLM loads a .env file. One that came with a shared workflow could redirect the user's key.
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    import litellm

    litellm.suppress_debug_info = True
    return litellm


async def load_litellm() -> Any:
    """Import LiteLLM lazily and on a worker thread, as the import takes seconds."""
    return _import_litellm() if _import_litellm.cache_info().currsize else await asyncio.to_thread(_import_litellm)


def _to_parameters(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {_PARAMETER_NAMES[name]: value for name, value in settings.items()}


@lru_cache(maxsize=256)
def _select_settings(provider: str, model: str, settings: tuple[tuple[str, Any], ...]) -> Mapping[str, Any]:
    """Return the `settings` that the model supports. For the others LiteLLM either raises or silently drops them."""
    litellm = _import_litellm()
    supported: dict[str, Any] = {}

    def translate_settings(candidate: dict[str, Any]) -> Any:
        return litellm.get_optional_params(model=model, custom_llm_provider=provider, **_to_parameters(candidate))

    for name, value in settings:
        candidate = supported | {name: value}
        with suppress(litellm.BadRequestError, ValueError):
            if translate_settings(candidate) != translate_settings(supported) or value == "none":
                supported = candidate
    return supported


class ProviderModel(RemoteModel):
    idle_timeout_seconds = 120.0

    def __init__(self, name: str, *, key: str = "", address: str = "") -> None:
        """`key` and `address` override the user's configuration, so that they can be tested before they are saved."""
        super().__init__(name)
        self._key, self._address = key, address
        self._route: tuple[str, str] | None = None

    def get_address(self) -> str:
        prefix = self.name.partition("/")[0]
        if prefix in PROVIDERS:
            return self._address or PROVIDERS[prefix].get_address()
        return os.environ.get(f"{prefix.upper()}_BASE_URL") or os.environ.get(f"{prefix.upper()}_API_BASE") or ""

    async def warm(self) -> None:
        await self._resolve_credentials(await load_litellm())

    async def get_capabilities(self) -> ModelCapabilities:
        metadata = get_model_metadata(await load_litellm(), self.name) or {"supports_vision": True}
        supports_images = bool(metadata.get("supports_vision"))
        return ModelCapabilities(
            metadata.get("max_input_tokens"), supports_images, MIN_CACHED_TOKENS, max_images=self._max_images
        )

    def _resolve_route(self, litellm: Any) -> tuple[str, str]:
        """Return LiteLLM's name for the provider, and the provider's name for the model."""
        if self._route is None:
            try:
                model, provider, *_ = litellm.get_llm_provider(self.name)
            except litellm.BadRequestError:
                raise create_unknown_model_error(self.name) from None
            self._route = provider, model
        return self._route

    async def _resolve_credentials(self, litellm: Any) -> dict[str, str]:
        """Return the `api_key` and `api_base` to pass to LiteLLM. Raises `ModelError` if a required one is missing."""
        prefix = self._resolve_route(litellm)[0]
        provider, credentials = PROVIDERS.get(prefix), {}
        if provider:
            key = self._key or await asyncio.to_thread(user_config.get_secret, provider.key_variable)
            credentials = {"api_key": key, "api_base": self._address or provider.get_address()}
        # validate_environment lists all of a provider's variables if one is unset, and misses most AWS credentials.
        skips_validation = credentials.get("api_key") or prefix.startswith("bedrock")
        missing_variables = [] if skips_validation else litellm.validate_environment(self.name)["missing_keys"]
        key_variables = [name for name in missing_variables if name.endswith("_KEY")]
        has_credentials = any(map(os.environ.get, (*key_variables, *_ALTERNATIVE_CREDENTIALS.get(prefix, ()))))
        if key_variables and not has_credentials and (provider is None or provider.recipient):
            phrase_key = "model.notConnected" if provider else "model.noKey"
            raise ModelError(Phrase(phrase_key, model=self.name, names=" / ".join(key_variables)))
        if provider and provider.needs_address and not credentials["api_base"]:
            raise ModelError(Phrase("model.noAddress", model=self.name, name=provider.address_variable))
        return {name: value for name, value in credentials.items() if value}

    def _build_body(self, litellm: Any, request: Request, omitted_parts: frozenset[str]) -> dict[str, Any]:
        provider, model = self._resolve_route(litellm)
        body = build_request_body(request, schema_with_tools=provider == "openai" and not self.get_address())
        if "schema" in omitted_parts:
            body.pop("response_format", None)
        elif request.schema and "response_format" in body:
            body["response_format"]["json_schema"]["schema"] = schema_aliases.sanitize_schema(request.schema)
        for message in body["messages"] if "thoughts" in omitted_parts else ():
            message.pop("reasoning_content", None)
            message.pop("reasoning_details", None)
        if request.front and provider == "anthropic":
            # Anthropic caches only up to a breakpoint. The next message differs in the following request.
            body["messages"][-2 - len(request.follow_up)]["cache_control"] = {"type": "ephemeral"}
        # `store` may be omitted only for a compatible server at a custom address, never for the provider's own.
        sends_store = provider in _RESPONSES_API_PROVIDERS and not ("store" in omitted_parts and self.get_address())
        if sends_store and "store" in litellm.get_supported_openai_params(model, provider):
            body["store"] = False
        if provider == "openrouter":  # By default it also routes to hosts that may store requests and train on them.
            body["extra_body"] = {"provider": {"data_collection": "deny"}}
        # For Groq with a schema LiteLLM removes `stream` but not `stream_options`, which is invalid without it.
        if "stream_options" not in omitted_parts and not (provider == "groq" and "response_format" in body):
            body["stream_options"] = {"include_usage": True}
        return body

    async def _send_request(self, request: Request, stream: ReplyStream, omitted_parts: frozenset[str]) -> Reply:
        litellm, timeout_seconds = await load_litellm(), get_idle_timeout(self.idle_timeout_seconds)
        credentials = await self._resolve_credentials(litellm)
        names = [name for name in _PARAMETER_NAMES if name in request.settings and name not in omitted_parts]
        requested_settings = tuple((name, request.settings[name]) for name in names)
        settings = dict(_select_settings(*self._resolve_route(litellm), requested_settings))
        async with asyncio.timeout(timeout_seconds) as idle_timeout:
            response = await litellm.acompletion(
                model=self.name,
                stream=True,
                timeout=timeout_seconds,
                # LiteLLM's retries differ by provider and can ignore Retry-After.
                num_retries=0,
                max_retries=0,
                **self._build_body(litellm, request, omitted_parts),
                **_to_parameters(settings),
                **credentials,
            )
            async with aclosing(response):
                async for chunk in iter_chunks(response):
                    idle_timeout.reschedule(asyncio.get_running_loop().time() + timeout_seconds)
                    stream.add_chunk(chunk)
        reply = stream.build_reply()
        if (
            request.schema
            and schema_aliases.needs_aliases(request.schema)
            and (fields := parse_json_object(reply.text))
        ):
            fields = schema_aliases.restore_field_names(fields, request.schema)
            reply = replace(reply, text=json.dumps(fields, ensure_ascii=False))
        if reply.tool_calls and response.chunks:
            message = litellm.stream_chunk_builder(response.chunks).choices[0].message
            if thinking_blocks := getattr(message, "thinking_blocks", None):
                reply = replace(reply, thoughts={"thinking_blocks": thinking_blocks})
        ignored = [name for name in request.settings if name not in settings]
        return replace(reply, settings=settings, ignored=ignored, cost=self._compute_cost(litellm, stream.usage))

    def _compute_cost(self, litellm: Any, usage: Mapping[str, Any]) -> float | None:
        if self.name.startswith("openrouter/") and usage.get("cost") is not None:
            return float(usage["cost"])  # The amount charged, which depends on the host that served the request.
        with suppress(Exception):  # LiteLLM raises a bare Exception for a model without a price.
            if usage and litellm.get_model_info(self.name)["key"] in litellm.model_cost:
                return float(sum(litellm.cost_per_token(model=self.name, usage_object=litellm.Usage(**usage))))
        return None
