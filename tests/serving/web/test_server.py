"""HTTPS, tokens and port selection."""

import asyncio
import re
import socket
import ssl
import subprocess
from types import SimpleNamespace

import aiohttp
import pytest
from yarl import URL

import lessonflow as lf
from lessonflow._util import background
from lessonflow.serving.web.addresses import find_default_route_address
from lessonflow.serving.web.server import ClassServer
from support.lab import find_free_port
from support.served import CHAT_WORKFLOW, reply_with_constant


def test_https_with_a_token_rejects_cross_origin_connections(harness):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    openssl_command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subprocess.run(
        [*openssl_command, "-keyout", "key.pem", "-out", "cert.pem", *subject], check=True, capture_output=True
    )
    with pytest.raises(lf.LessonflowError, match=r"cert\.pem cannot be used"):
        harness.serve(CHAT_WORKFLOW, reply_with_constant, {"certificate": "cert.pem"})
    server = harness.serve(
        CHAT_WORKFLOW,
        reply_with_constant,
        {"certificate": "cert.pem", "key": "key.pem", "token": "7b & co", "base_url": "x"},
    )
    ssl_context = ssl.create_default_context(cafile="cert.pem")
    learner = harness.open_tab(ssl=ssl_context)
    assert (server.link[:8], learner.send_message("Hello")) == ("https://", None)

    async def connect(**options):
        async with aiohttp.ClientSession() as http:
            await http.ws_connect(learner.link.join(URL("chat/")), ssl=ssl_context, **options)

    for options in ({}, {"origin": "https://another.example", "headers": learner.target._build_headers()}):
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            asyncio.run(connect(**options))


def fetch_page_status(url, **headers):
    async def fetch_status():
        async with aiohttp.ClientSession() as http, http.get(url, headers=headers) as response:
            return "the chat" if "lf-chat" in await response.text() else response.status

    return asyncio.run(fetch_status())


def test_without_a_token_only_a_loopback_host_header_is_accepted(harness):
    link = harness.serve(CHAT_WORKFLOW, reply_with_constant).link
    assert re.fullmatch(r"http://127.0.0.1:\d+/\w{12}/", link)
    assert (fetch_page_status(link), fetch_page_status(link, Host="another.example")) == ("the chat", 403)


@pytest.fixture
def interfaces(monkeypatch):
    """A laptop whose default route is its Wi-Fi, and which lists VirtualBox's and Tailscale's interfaces first."""
    ip_addresses = {"lo": "127.0.0.1", "vboxnet0": "192.168.56.1", "tailscale0": "100.64.0.7", "wlan0": "172.16.4.9"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in ip_addresses.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: entries)
    monkeypatch.setattr("psutil.net_if_stats", lambda: dict.fromkeys(entries, SimpleNamespace(isup=True)))
    monkeypatch.setattr("lessonflow.serving.web.addresses.find_default_route_address", lambda: "172.16.4.9")


@pytest.mark.usefixtures("interfaces")
def test_the_link_has_the_default_routes_address_and_the_others_follow(harness):
    server = harness.serve(CHAT_WORKFLOW, reply_with_constant, {"host": "0.0.0.0"})
    assert [URL(origin).host for origin in server.origins] == ["172.16.4.9", "192.168.56.1", "100.64.0.7"]
    assert server.link.startswith(server.origins[0])


def test_the_source_address_is_that_of_the_route_to_the_probed_address(monkeypatch):
    monkeypatch.setattr("lessonflow.serving.web.addresses._DOCUMENTATION_ADDRESS", ("127.0.0.1", find_free_port()))
    assert find_default_route_address() == "127.0.0.1"


@pytest.mark.usefixtures("interfaces")
def test_a_non_loopback_host_requires_a_token_that_persists_across_a_restart(harness):
    tokens = []
    for _ in range(2):
        port, token = re.search(
            r":(\d+)/\w+/\?token=(.{20,})", harness.serve(CHAT_WORKFLOW, reply_with_constant, {"host": "0.0.0.0"}).link
        ).groups()
        url = f"http://127.0.0.1:{port}/"
        assert (fetch_page_status(url), fetch_page_status(f"{url}?token={token}")) == (403, "the chat")
        tokens.append(token)
    assert tokens[0] == tokens[1]


def test_the_next_port_is_used_if_the_requested_one_is_in_use(harness):
    used_port = URL(harness.serve(CHAT_WORKFLOW, reply_with_constant).link).port
    second = ClassServer(harness.server.service, port=used_port)
    background.run_blocking(second.start())
    assert (URL(second.link).port > used_port, fetch_page_status(second.link)) == (True, "the chat")
    background.run_blocking(second.stop())
