"""A model in LM Studio, which reports the context window that the model was loaded with."""

from typing import Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.config.catalogue import LM_STUDIO
from lessonflow.models.openai_chat import ReplyStream
from lessonflow.models.protocol import ModelCapabilities, Reply
from lessonflow.models.providers import model_servers
from lessonflow.models.providers.litellm_model import ProviderModel
from lessonflow.models.providers.provider_errors import ServerError
from lessonflow.models.providers.remote import MIN_CACHED_TOKENS
from lessonflow.models.request import Request


async def _fetch_models() -> dict[str, dict[str, Any]]:
    try:
        models = (await model_servers.fetch_json(LM_STUDIO, "/api/v0/models")).get("data") or ()
    except ServerError as error:
        raise ModelError(Phrase("model.listFailed", status=error.status_code)) from None
    return {model["id"]: model for model in models if model.get("type") != "embeddings"}


async def list_installed_models() -> list[str]:
    return list(await _fetch_models())


class LMStudioModel(ProviderModel):
    idle_timeout_seconds = model_servers.IDLE_TIMEOUT_SECONDS

    async def warm(self) -> None:
        await self.get_capabilities()
        await super().warm()

    async def get_capabilities(self) -> ModelCapabilities:
        """Not cached, as the user can reload the model. LM Studio would serve an unknown name with any model."""
        models, name = await _fetch_models(), self.name.partition("/")[2]
        if name not in models:
            names = ", ".join(models) or Phrase("model.noModels")
            raise ModelError(Phrase("model.notInLmStudio", name=name, names=names))
        metadata = models[name]
        return ModelCapabilities(
            metadata.get("loaded_context_length"),
            metadata.get("type") == "vlm",
            MIN_CACHED_TOKENS,
            supports_parallel_calls=False,
        )

    async def _send_request(self, request: Request, stream: ReplyStream, omitted_parts: frozenset[str]) -> Reply:
        async with model_servers.get_semaphore(self.get_address()):
            return await super()._send_request(request, stream, omitted_parts)

    def _compute_cost(self, litellm: Any, usage: Any) -> float:
        return 0.0
