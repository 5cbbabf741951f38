"""A model whose replies the workflow's author writes."""

from dataclasses import replace

from lessonflow.models.protocol import Listener, ModelCapabilities, Reply
from lessonflow.models.request import Request

REHEARSAL = "rehearsal"


class Rehearsal:
    name = REHEARSAL
    is_small = False
    settings = ""

    async def complete(self, request: Request, listener: Listener) -> Reply:
        return replace(await listener.ask(request), input_tokens=0, output_tokens=0, cost=0.0)

    async def get_capabilities(self) -> ModelCapabilities:
        return ModelCapabilities(supports_parallel_calls=False, supports_unattended_calls=False)

    async def warm(self) -> None:
        pass
