import json
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest

from lessonflow._util import background
from lessonflow.tools import fetch
from lessonflow.tools.web import MAX_SNIPPET_LENGTH, PART_LENGTH, WebSearch
from support import samples
from support.scripted import build_tool_call_reply, run_tool_calls

WEB_HEADER = "tools: [web_search]"


@pytest.fixture
def allow_loopback(monkeypatch):
    """Treat the test's loopback site as a public address."""
    monkeypatch.setattr(fetch, "is_public", lambda host: host == "127.0.0.1")


def test_search_then_read_a_result(site, allow_loopback):
    search_result, page = run_tool_calls(
        build_tool_call_reply("web_search", query="a & b"),
        build_tool_call_reply("read_page", url=f"{site.base_url}/levers"),
        header=WEB_HEADER,
    )
    assert (search_result, page) == (f"Levers\n{site.base_url}/levers\nA lever turns on a fulcrum.", "Vægtstang")
    assert "q=a+%26+b" in site.requested_paths[0]


def test_only_pages_from_a_search_or_the_user_are_read(site, allow_loopback):
    site.pages["/book"] = ("application/pdf", samples.build_pdf(*["Many words. " * 300] * 3))
    user_url, model_url = f"{site.base_url}/book", f"{site.base_url}/book?learner=Ada"
    page_text, error_text = run_tool_calls(
        build_tool_call_reply("read_page", url=user_url),
        build_tool_call_reply("read_page", url=model_url),
        header=WEB_HEADER,
        message=f"See {user_url}.",
    )
    assert (page_text.endswith("[Part 1 of 2]"), error_text.startswith("Error: Only a page"), site.requested_paths) == (
        True,
        True,
        ["/book"],
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_address_is_never_contacted(site, host):
    url = f"http://{host}:{site.server_port}/levers"
    assert run_tool_calls(build_tool_call_reply("read_page", url=url), header=WEB_HEADER, message=url) == [
        f"Error: {fetch.PRIVATE_ADDRESS_MESSAGE}"
    ]
    assert site.requested_paths == []


def test_a_redirect_is_checked_like_any_address(site, monkeypatch):
    is_public_results = iter([True, False])
    monkeypatch.setattr(fetch, "is_public", lambda host: next(is_public_results))
    site.pages["/moved"] = ("redirect", f"{site.base_url}/levers")
    url = f"{site.base_url}/moved"
    assert run_tool_calls(build_tool_call_reply("read_page", url=url), header=WEB_HEADER, message=url) == [
        f"Error: {fetch.PRIVATE_ADDRESS_MESSAGE}"
    ]
    assert site.requested_paths == ["/moved"]


def test_a_key_is_redacted_before_a_page_or_snippet_is_truncated(site, allow_loopback, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", key := "0123456789abcdefghij")
    url = f"{site.base_url}/log"
    result = {"title": "Log", "url": url, "content": "." * (MAX_SNIPPET_LENGTH - 10) + key}
    site.pages["/search"] = ("application/json", json.dumps({"results": [result]}).encode())
    site.pages["/log"] = ("text/html", ("." * (PART_LENGTH - 10) + key).encode())
    results = run_tool_calls(
        build_tool_call_reply("web_search", query="log"), build_tool_call_reply("read_page", url=url), header=WEB_HEADER
    )
    assert [result[-9:] for result in results] == [".[hidden]", ".[hidden]"]


def test_is_public_rejects_private_addresses():
    private_addresses = [
        "10.0.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "fe80::1%eth0",
    ]
    assert [address for address in [*private_addresses, "1.2.3.4"] if fetch.is_public(address)] == ["1.2.3.4"]


def search_web(language):
    return background.run_blocking(WebSearch({}, list, language).web_search("vægtstang"))


def test_a_provider_searches_safely_in_the_workflows_language(site):
    search_web("da")
    assert {"safesearch=2", "language=da"} <= set(site.requested_paths[0].split("&"))


@pytest.fixture
def engine_requests(monkeypatch):
    """Record ddgs's requests by URL. Its native HTTP client bypasses the offline guard, so it is replaced."""
    requests = {}

    def request(self, method, url, **options):
        requests[url] = options
        return SimpleNamespace(status_code=200, text="<html></html>")

    monkeypatch.setattr("ddgs.http_client.HttpClient.__init__", lambda self, **options: None)
    monkeypatch.setattr("ddgs.http_client.HttpClient.client", Mock(), raising=False)
    monkeypatch.setattr("ddgs.http_client.HttpClient.request", request)
    return requests


def test_ddgs_queries_only_safe_search_engines_and_an_empty_result_is_not_an_error(engine_requests):
    assert search_web("da") == "No results."
    assert {urlsplit(url).hostname for url in engine_requests} == {"www.startpage.com"}
    form = engine_requests["https://www.startpage.com/sp/search"]["data"]
    assert (form["qadf"], form["qsr"]) == ("heavy", "da_DK")


def test_a_failed_search_is_not_reported_as_an_empty_result(engine_requests, monkeypatch):
    monkeypatch.setattr("ddgs.http_client.HttpClient.request", Mock(side_effect=OSError("Connection reset")))
    assert run_tool_calls(build_tool_call_reply("web_search", query="levers"), header=WEB_HEADER) == [
        "Error: The search failed: Connection reset"
    ]


def test_search_fails_if_no_safe_search_engine_is_enabled(engine_requests, monkeypatch):
    monkeypatch.setattr("lessonflow.tools.web.SAFE_ENGINES", ["switched-off"])
    assert (
        "No search engine with safe search"
        in run_tool_calls(build_tool_call_reply("web_search", query="levers"), header=WEB_HEADER)[0]
    )
    assert engine_requests == {}
