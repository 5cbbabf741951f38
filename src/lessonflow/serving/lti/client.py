"""Requests to a platform. The library makes them with `requests`, so they run on threads."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import requests
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector

from lessonflow.languages import Phrase
from lessonflow.serving.lti.platforms import LtiError, get_origin, is_loopback_url, validate_url

REQUEST_TIMEOUT_SECONDS = 10.0
"""For connecting, and for each read."""
MAX_THREADS = 32
_executor = ThreadPoolExecutor(MAX_THREADS, "lessonflow-lti")
"""Separate from the loop's default executor, so that a slow platform cannot delay the learners' steps."""


async def run_in_thread[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.wrap_future(_executor.submit(function, *args, **kwargs))


class PlatformSession(requests.Session):
    """Gives each request a timeout, which the library does not, and validates each URL, also that of a redirect."""

    def __init__(self, tool_url: str) -> None:
        super().__init__()
        self.headers["User-Agent"] = "lessonflow"
        self._allows_loopback = is_loopback_url(tool_url)

    def send(self, request: requests.PreparedRequest, **kwargs: Any) -> requests.Response:
        url = validate_url(request.url or "", allows_loopback=self._allows_loopback)
        # A redirected POST becomes a GET, whose success would be mistaken for the POST's.
        is_get = request.method == "GET"
        kwargs |= {
            "timeout": REQUEST_TIMEOUT_SECONDS,
            "allow_redirects": is_get and kwargs.get("allow_redirects", True),
        }
        try:
            response = super().send(request, **kwargs)
        except requests.RequestException as error:
            raise LtiError(Phrase("lti.unreachable", origin=get_origin(url), cause=type(error).__name__)) from error
        if not is_get and 300 <= response.status_code < 400:
            raise LtiError(describe_response(response))
        return response


def describe_response(response: requests.Response) -> Phrase:
    """The URL's query is omitted, because it can hold a token."""
    return Phrase("lti.httpError", url=response.url.partition("?")[0], status=response.status_code)


AccessTokenCache = dict[str, tuple[str, float]]
"""The access token and its expiry time, by platform id."""


class CachingConnector(ServiceConnector):
    """The library leaves the storage of access tokens to a subclass. This tool requests only one scope."""

    def __init__(
        self, registration: Registration, session: PlatformSession, cache: AccessTokenCache, platform_id: str
    ) -> None:
        super().__init__(registration, session)
        self._cache, self._platform_id = cache, platform_id

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, expiry_time = self._cache.get(self._platform_id, (None, 0))
        return token if time.time() < expiry_time else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._cache[self._platform_id] = access_token, time.time() + float(expires_in) - 60
