"""Base class of the models behind an HTTP server: retries, and fallbacks for rejected parts of a request."""

import asyncio
import hashlib
import os
from abc import ABC, abstractmethod

from lessonflow.errors import LessonflowError, ModelError
from lessonflow.languages import Phrase
from lessonflow.models.call_spans import trace_completion
from lessonflow.models.openai_chat import ReplyStream
from lessonflow.models.protocol import Listener, Reply
from lessonflow.models.providers.image_limits import MAX_IMAGES_BY_PREFIX, fit_images
from lessonflow.models.providers.provider_errors import classify_error
from lessonflow.models.request import Request

MAX_ATTEMPTS = 4
MIN_CACHED_TOKENS = 1024
"""The length of the shortest prompt prefix that OpenAI caches."""


def get_idle_timeout(default_seconds: float) -> float:
    """Return the maximum number of seconds between two chunks of a response."""
    value = os.environ.get("LESSONFLOW_TIMEOUT")
    try:
        return float(value or default_seconds)
    except ValueError:
        raise ModelError(Phrase("model.invalidTimeout", value=value)) from None


class RemoteModel(ABC):
    is_small = False

    def __init__(self, name: str) -> None:
        self.name = name
        self._max_images = MAX_IMAGES_BY_PREFIX.get(name.partition("/")[0])
        self._rejected_parts: dict[int, set[str]] = {}
        """By hash of settings and schema: one setting can rule out another, and only some schemas are too complex."""
        self._omits_opening_tag = False

    @property
    def settings(self) -> str:
        """Includes the address, which decides what the name refers to. It is hashed, as it may contain a secret."""
        address = self.get_address()
        return "the provider's defaults" + (
            f", at server {hashlib.sha256(address.encode()).hexdigest()[:8]}" if address else ""
        )

    @abstractmethod
    def get_address(self) -> str:
        """Return the base URL, or "" for the provider's default."""

    @abstractmethod
    async def _send_request(self, request: Request, stream: ReplyStream, omitted_parts: frozenset[str]) -> Reply:
        """Make one call, without the settings and other optional parts in `omitted_parts`."""

    @trace_completion
    async def complete(self, request: Request, listener: Listener) -> Reply:
        request_key = hash(repr((sorted(request.settings.items()), request.schema)))
        rejected_parts, attempt = self._rejected_parts.setdefault(request_key, set()), 1
        while True:
            fitted_request = await fit_images(request, self.name, self._max_images)
            stream = ReplyStream(request, listener, starts_in_reasoning=self._omits_opening_tag)
            omitted_parts = frozenset(rejected_parts)
            try:
                reply = await self._send_request(fitted_request, stream, omitted_parts)
            except LessonflowError:
                raise
            except Exception as error:
                failure = classify_error(self.name, error, fitted_request, attempt)
            else:
                self._omits_opening_tag = stream.reasoning_filter.has_unmatched_closing_tag
                return reply
            if failure.max_images:
                self._max_images = failure.max_images
            elif part := next((part for part in failure.rejected_parts if part not in omitted_parts), None):
                rejected_parts.add(part)
                listener.restart()
            elif failure.retry_delay is None or attempt == MAX_ATTEMPTS:
                rejected_parts.clear()  # The request also failed without them, so send them next time.
                raise failure.error  # Outside `except`, so that the provider's error, with any key, is not chained.
            else:
                attempt += 1
                listener.restart()
                listener.notice(Phrase("model.retrying", seconds=max(1, round(failure.retry_delay))))
                await asyncio.sleep(failure.retry_delay)
                listener.notice("")
