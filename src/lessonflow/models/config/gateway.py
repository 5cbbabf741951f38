"""A workshop host's LiteLLM proxy, with a key that is stored only in this process's environment."""

import os
from getpass import getpass

from lessonflow._util import background
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase

ADDRESS_VARIABLE, KEY_VARIABLE = "LITELLM_PROXY_API_BASE", "LITELLM_PROXY_API_KEY"


def gateway(address: str = "", key: str = "") -> str:
    """Connect to a workshop's gateway, and return the name of its model. Prompts for missing arguments."""
    address = address or os.environ.get(ADDRESS_VARIABLE) or input("The gateway's address: ")
    return background.run_blocking(
        connect_gateway(address, key or get_environment_key(address) or getpass("The workshop's key: "))
    )


def get_environment_key(address: str) -> str:
    """Return the key in the environment only if `address` is the address in the environment."""
    return os.environ.get(KEY_VARIABLE, "") if address == os.environ.get(ADDRESS_VARIABLE) else ""


async def connect_gateway(address: str, key: str) -> str:
    import aiohttp

    address, key = address.strip().rstrip("/").removesuffix("/v1"), key.strip()
    address = address if "://" in address else f"https://{address}"
    if not key or not key.isascii() or not key.isprintable():
        raise ModelError(Phrase("connect.gatewayMissingKey"))
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(15), trust_env=True) as session,
            session.get(f"{address}/v1/models", headers={"Authorization": f"Bearer {key}"}) as response,
        ):
            if response.status in (400, 401, 403):
                raise ModelError(Phrase("connect.gatewayInvalidKey"))
            model_name = (await response.json())["data"][0]["id"]
    except aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError:
        raise ModelError(Phrase("connect.gatewayUnreachable")) from None
    os.environ[ADDRESS_VARIABLE], os.environ[KEY_VARIABLE] = address, key
    return f"litellm_proxy/{model_name}"
