"""HTTP requests to a local model server (Ollama or LM Studio), and its concurrency limit."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.config.catalogue import Provider
from lessonflow.models.providers.provider_errors import ServerError

if TYPE_CHECKING:
    from aiohttp import ClientResponse

IDLE_TIMEOUT_SECONDS = 600.0
"""A laptop can take minutes to load a model and process a long prompt."""


@cache
def get_semaphore(address: str, max_concurrency: int = 1) -> asyncio.Semaphore:
    """Requests queue here and not in the server, where the wait would count towards the idle timeout."""
    return asyncio.Semaphore(max_concurrency)


@asynccontextmanager
async def open_response(
    server: Provider, path: str, body: Any = None, timeout_seconds: float = 5
) -> "AsyncIterator[ClientResponse]":
    import aiohttp

    key = os.environ.get(server.key_variable)
    try:
        async with aiohttp.request(
            "GET" if body is None else "POST",
            server.get_address().removesuffix("/v1") + path,
            json=body,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=timeout_seconds),
            read_bufsize=2**22,  # A tool call arrives as a single line.
        ) as response:
            if not response.ok:
                raise ServerError(response.status, (await response.text()).replace('"error"', '"message"'))
            yield response
    except aiohttp.ClientConnectorError, aiohttp.InvalidURL:
        raise _create_unreachable_error(server) from None


def _create_unreachable_error(server: Provider) -> ModelError:
    return ModelError(Phrase("model.serverDown", title=server.title, name=server.address_variable))


async def fetch_json(server: Provider, path: str, body: Any = None) -> dict[str, Any]:
    import aiohttp

    try:
        async with open_response(server, path, body) as response:
            return dict(await response.json())
    except aiohttp.ClientError, TimeoutError, ValueError, TypeError:
        raise _create_unreachable_error(server) from None
