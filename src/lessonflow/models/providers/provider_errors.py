"""Map a provider's error to a translatable `ModelError` and a retry decision.

Providers share no error codes and LiteLLM's exception classes miss many cases, so the error text is matched.
"""

import random
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from lessonflow._util.redaction import redact_secrets
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase, get_phrase
from lessonflow.models.config.catalogue import EXAMPLE_MODEL
from lessonflow.models.content_filter import INVALID_OUTPUT_PATTERN, detect_block_error
from lessonflow.models.protocol import TooLongError, create_no_vision_error
from lessonflow.models.providers.image_limits import parse_image_limit
from lessonflow.models.request import Request

MAX_RETRY_DELAY_SECONDS = 60
_MAX_DETAIL_LENGTH = 300
_CONTEXT_OVERFLOW_PATTERN = (
    r"ContextWindowExceeded|maximum context length|context_length_exceeded|exceeds the context (length|window)"
    r"|loaded with (a )?context length of only|n_keep.*>= n_ctx|context (size|length) (has been )?exceeded"
    r"|input is too long"
)
_NO_CREDIT_PATTERN = r"insufficient_quota|credit balance is too low|Budget has been exceeded|crossed budget"
_INVALID_KEY_PATTERN = r"API key not valid|API_KEY_INVALID|(bearer|security) token.* (invalid|expired)"
_NO_TOOLS_PATTERN = (
    r"support\w* (tool|function)|(tool|function)[\w`'\" ]{0,20} (not |un)supported|tool[\w ]{0,10} requires --"
)
_NO_VISION_PATTERN = (
    r"(n't|not|that) support (the )?(images|image[_ ](input|url|content)|vision|multimodal)"
    r"|(images|image[_ ](inputs?|url)|vision)\W* (is|are) (not|only) (supported|enabled)"
    r"|not a (multimodal|vision) model|unknown variant \W*image_url|required for image input|at most 0 image"
)
"""Excludes errors about an image's format, size or count, which do not mean that the model lacks vision."""
_OPTIONAL_PART_PATTERNS = {
    "temperature": r"temperature",
    "seed": r"\bseed\b|random_seed",
    "max_tokens": r"max_(completion_|output_)?tokens|maxOutputTokens",
    "reasoning": r"reasoning[_.]effort|thinking[_ .]?(level|budget|type)|support thinking",
    "schema": (
        r"schema|grammar|too many states|response_?format|structured output|output_(config\.)?format|JSON mode"
        r"|failed to (generate|validate) JSON"
    ),
    "thoughts": r"reasoning_(content|details)",
    "store": r"\bstore\b",
    "stream_options": r"stream_options",
}
"""The parts that can be omitted from a request, each with the pattern by which an error message names it."""


class Failure(NamedTuple):
    error: ModelError
    """Raised if the request is not sent again."""
    retry_delay: float | None = None
    """In seconds. None if the same request would fail again."""
    rejected_parts: Sequence[str] = ()
    """The optional parts of the request that the provider's error names."""
    max_images: int | None = None
    """The limit that the provider's error states, if the request exceeded it."""


class ServerError(Exception):
    """An HTTP or stream error. It has `status_code`, as LiteLLM's exceptions do."""

    def __init__(self, status_code: int, message: str) -> None:
        super().__init__(message)
        self.status_code = status_code


def create_unknown_model_error(model: str) -> ModelError:
    if model.startswith("azure/"):
        return ModelError(Phrase("model.unknownDeployment", name=model.partition("/")[2]))
    return ModelError(Phrase("model.unknown", model=model, example=EXAMPLE_MODEL))


def classify_error(model: str, error: Exception, request: Request, attempt: int) -> Failure:
    """Decide what `error` means for `request`.

    Args:
        model: The model's name, with its provider's prefix.
        error: The exception that the call raised.
        request: The request that was sent.
        attempt: The number of the failed attempt, from 1. It sets the exponential backoff.
    """
    cause = getattr(error, "original_exception", None) or error
    if block_error := detect_block_error(error) or detect_block_error(cause):
        return Failure(block_error)
    text = f"{type(cause).__name__}: {cause}"
    status = 500 if INVALID_OUTPUT_PATTERN in text else getattr(cause, "status_code", None) or 500
    detail = get_phrase(cause) or _extract_detail(redact_secrets(text))
    rejected_error = ModelError(Phrase("model.rejected", model=model, detail=detail))
    is_client_error = status < 500 and status not in (408, 409, 429)

    # Before the overflow check, as LiteLLM reports some image limits as ContextWindowExceededError.
    if is_client_error and (limit := parse_image_limit(text)) and limit < len(request.images):
        return Failure(rejected_error, max_images=limit)
    if status == 413 or _matches(_CONTEXT_OVERFLOW_PATTERN, text):
        return Failure(TooLongError())
    if message := _describe_account_error(model, status, text, detail):
        return Failure(ModelError(message))
    rejected_parts = _find_rejected_parts(request, status, detail)
    if request.tools and not rejected_parts and _matches(_NO_TOOLS_PATTERN, text):
        return Failure(ModelError(Phrase("model.noTools", model=model)))
    if request.images and _matches(_NO_VISION_PATTERN, text):
        return Failure(create_no_vision_error(request.images[0][0], model))
    if status == 404 or _matches("LLM Provider NOT provided|not a valid model|invalid model", text):
        return Failure(create_unknown_model_error(model), rejected_parts=rejected_parts)
    if is_client_error:
        return Failure(rejected_error, rejected_parts=rejected_parts)

    delay = _parse_retry_after(getattr(cause, "litellm_response_headers", None) or {}, text)
    if delay is None:
        delay = 2 ** (attempt - 1) * random.uniform(0.5, 1)
    elif delay > MAX_RETRY_DELAY_SECONDS:
        return Failure(ModelError(Phrase("model.retryAfter", model=model, seconds=f"{delay:.0f}")))
    if status == 408 or "Timeout" in type(cause).__name__:
        return Failure(ModelError(Phrase("model.timeout", model=model)), delay)
    if status == 429:
        return Failure(ModelError(Phrase("model.rateLimit", model=model)), delay)
    detail = get_phrase(detail) or detail.rstrip(".")
    return Failure(ModelError(Phrase("model.unreachable", model=model, detail=detail)), delay, rejected_parts)


def _matches(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def _describe_account_error(model: str, status: int, text: str, detail: str) -> Phrase | None:
    """Return the message for an error of billing, quota, credentials or permissions, else None."""
    # Gemini words its rate limit as OpenAI words an exhausted balance.
    is_quota_exhausted = _matches("exceeded your current quota", text) and not _matches("RESOURCE_EXHAUSTED", text)
    if status == 402 or is_quota_exhausted or _matches(_NO_CREDIT_PATTERN, text):
        return Phrase("model.noCredit", model=model)
    if status == 429 and _matches(r"per[-_ ]?day", text):
        return Phrase("model.dailyLimit", model=model)
    if _matches("Unable to locate credentials", text):
        return Phrase("model.noAwsCredentials", model=model)
    if status == 401 or _matches(_INVALID_KEY_PATTERN, text):
        return Phrase("model.invalidKey", model=model)
    if _matches("No endpoints .*data policy", text):
        return Phrase("model.dataPolicy", model=model)
    return Phrase("model.forbidden", model=model, detail=detail) if status == 403 else None


def _find_rejected_parts(request: Request, status: int, detail: str) -> list[str]:
    if status not in (400, 404, 422, 500, 501):
        return []
    is_validation_error = status in (400, 422)
    is_candidate = dict.fromkeys(request.settings, True) | {
        "store": is_validation_error,
        "stream_options": is_validation_error,
        "schema": bool(request.schema),
        "thoughts": bool(request.follow_up),
    }
    patterns = _OPTIONAL_PART_PATTERNS.items()
    return [part for part, pattern in patterns if is_candidate.get(part) and _matches(pattern, detail)]


def _extract_detail(text: str) -> str:
    """Return the provider's message without JSON and class names. The last one counts, as OpenRouter nests them."""
    if messages := re.findall(r"""["'](?:message|msg)\\*["']: ?\\*(["'])(.+?)\\*\1\s*(?:\\*n\s*)?[,}]""", text):
        return str(messages[-1][1]).replace("\\", "")[:_MAX_DETAIL_LENGTH]
    message = re.sub(r"^(litellm\.\w+: |\w*(Error|Exception|Timeout)(:| -) )+", "", text)
    return message.split("\n")[0][:_MAX_DETAIL_LENGTH]


def _parse_retry_after(headers: Mapping[str, str], text: str) -> float | None:
    """Return seconds from the Retry-After header (a number or a date), or from `retryDelay` in Google's body."""
    body_match = re.search(r"retryDelay\W+([\d.]+)s", text)
    header_values = (value for name, value in headers.items() if name.lower() == "retry-after")
    value = next(header_values, body_match[1] if body_match else "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
