"""Token prices, and bounds on the cost of a request before it is sent."""

import json
import re
from typing import NamedTuple

from lessonflow.models.config.catalogue import get_model_metadata
from lessonflow.models.protocol import Model, ModelWrapper
from lessonflow.models.providers.litellm_model import ProviderModel, load_litellm
from lessonflow.models.request import Request, as_text

_TIER = r"(_above_\d+k_tokens)?"
_INPUT_PRICE_KEY = re.compile(f"(input_cost_per_token|cache_creation_input_token_cost){_TIER}")
_OUTPUT_PRICE_KEY = re.compile(f"output_cost_per_(reasoning_)?token{_TIER}")
_TOKENS_PER_MESSAGE = 10
_TOKENS_PER_TOOL_PROMPT = 1_000
"""Providers add instructions of their own to a request with tools or a schema."""
_TOKENS_PER_IMAGE = 50_000
"""gpt-4o-mini, which counts the most, takes 48,169 for an image of 8 tiles."""


class TokenPrices(NamedTuple):
    """In US dollars per token. Of a model's tiers, these are the highest."""

    input: float
    output: float
    max_output_tokens: int | None

    def compute_cost(self, input_tokens: int, output_tokens: int) -> float:
        return input_tokens * self.input + output_tokens * self.output


async def get_token_prices(model: Model) -> TokenPrices | None:
    """None unless `model` is a provider's, and LiteLLM lists a price for it."""
    while isinstance(model, ModelWrapper):
        model = model.model
    if not isinstance(model, ProviderModel):
        return None
    metadata = get_model_metadata(await load_litellm(), model.name)
    input_price, output_price = (
        max((price for key, price in metadata.items() if price and pattern.fullmatch(key)), default=0)
        for pattern in (_INPUT_PRICE_KEY, _OUTPUT_PRICE_KEY)
    )
    return TokenPrices(input_price, output_price, metadata.get("max_output_tokens")) if output_price > 0 else None


def count_text_bytes(request: Request) -> int:
    texts = [*map(as_text, request.messages), json.dumps([request.schema, list(request.tools)], ensure_ascii=False)]
    return sum(len(text.encode(errors="replace")) for text in texts)


def count_max_input_tokens(request: Request) -> int:
    """An upper bound, as no token is shorter than a byte."""
    return (
        count_text_bytes(request)
        + len(request.messages) * _TOKENS_PER_MESSAGE
        + bool(request.tools or request.schema) * _TOKENS_PER_TOOL_PROMPT
        + len(request.images) * _TOKENS_PER_IMAGE
    )
