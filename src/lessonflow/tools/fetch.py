"""Fetch a web page as text, never from a private address."""

import asyncio
import ipaddress
import socket
from typing import Any

from lessonflow.files.reading import read_content
from lessonflow.tools.tool import ToolError

MAX_PAGE_BYTES = 10_000_000
PRIVATE_ADDRESS_MESSAGE = "That address is on a private network, and is not read."
_NAT64_NETWORK = ipaddress.ip_network("64:ff9b::/96")


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        nat64_address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64_NETWORK else None
        address = address.ipv4_mapped or address.sixtofour or nat64_address or address
    return address.is_global and not address.is_multicast


def _create_public_socket(address_info: Any) -> socket.socket:
    # Checked at socket creation, so that neither a redirect nor DNS rebinding bypasses it.
    family, socket_type, protocol, _, address = address_info
    if not is_public(address[0]):
        raise ToolError(PRIVATE_ADDRESS_MESSAGE)
    return socket.socket(family, socket_type, protocol)


async def fetch_text(url: str) -> str:
    import aiohttp

    connector = aiohttp.TCPConnector(socket_factory=_create_public_socket, happy_eyeballs_delay=None)
    async with (
        aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(20)) as session,
        session.get(url, headers={"User-Agent": "lessonflow"}) as response,
    ):
        if response.status >= 400:
            raise ToolError(f"The server returned HTTP {response.status} {response.reason}.")
        data = bytearray()
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > MAX_PAGE_BYTES:
                raise ToolError(f"The page is larger than {MAX_PAGE_BYTES // 1_000_000} MB.")
    return await asyncio.to_thread(_extract_text, bytes(data), response.content_type, response.charset)


def _extract_text(data: bytes, content_type: str, charset: str | None) -> str:
    from bs4 import BeautifulSoup

    if content_type in ("application/pdf", "text/plain"):
        return read_content("The page.pdf" if content_type.endswith("pdf") else "The page.txt", data).text
    if "html" not in content_type:
        raise ToolError(f"The page is {content_type}, not text.")
    page = BeautifulSoup(data, "html.parser", from_encoding=charset)
    for element in page(["script", "style", "nav", "footer", "noscript", "svg"]):
        element.decompose()
    return (page.main or page).get_text(" ", strip=True)
