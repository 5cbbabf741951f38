"""Redact secrets from text that is displayed, stored or sent to a model. Always redact before truncating."""

import os
import re

from lessonflow.errors import LessonflowError

_PLACEHOLDER = "[hidden]"
_MIN_SECRET_LENGTH = 8
_MAX_ERROR_LENGTH = 1000
_SECRET_TERMS = "KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL"
_SECRET_VARIABLE_PATTERN = re.compile(rf"({_SECRET_TERMS})S?(?![A-Z]|_(FILE|PATH|DIR|NAME)$)", re.IGNORECASE)
"""Matches PGPASSWORD and AWS_SECRET_ACCESS_KEY, but not PYTHON_KEYRING_BACKEND or SSH_KEY_PATH."""
_WORD = r"[A-Za-z][a-z]{0,14}"
"""Generated passwords in lower case, such as Google's app passwords, have 16 letters or more."""
_CREDENTIAL_PREFIX = rf"(?i:{_SECRET_TERMS})[\"']?\s*[=:]\s*[\"']?|://[^/\s:]*:"
_SECRET_FORMAT_PATTERN = re.compile(
    rf"\bsk-[\w*.-]{{8,}}|(?<=Bearer )(?!{_WORD}[.,]?(?!\S))\S+|(?<=[?&]key=)[\w-]+|(?<=://)[^/\s:]+:[^/\s]+(?=@)"
)
_registered_secrets: set[str] = set()


def register_secret(secret: str) -> None:
    """Make `redact_secrets` replace `secret` from now on."""
    _registered_secrets.add(secret)


def redact_secrets(text: str, *, match_formats: bool = True) -> str:
    """Replace registered secrets and the values of secret environment variables in `text`.

    A secret that is a plain word, such as the password "postgres", is replaced only where it is used as a credential:
    after `password=` or the like, and in a URL.

    Args:
        text: The complete text. A secret that has been truncated no longer matches.
        shapes: Also replace anything that has the format of a key.
    """
    environment_secrets = (value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE_PATTERN.search(name))
    # Longest first, as one secret may contain another.
    for secret in sorted({*_registered_secrets, *environment_secrets}, key=len, reverse=True):
        if len(secret) < _MIN_SECRET_LENGTH or secret not in text:
            continue
        if re.fullmatch(_WORD, secret):
            text = re.sub(rf"({_CREDENTIAL_PREFIX}){secret}\b", rf"\1{_PLACEHOLDER}", text)
        else:
            text = text.replace(secret, _PLACEHOLDER)
    return _SECRET_FORMAT_PATTERN.sub(_PLACEHOLDER, text) if match_formats else text


def format_exception(error: BaseException) -> str:
    """Return the type and message of an unexpected exception, redacted and truncated."""
    return redact_secrets(f"{type(error).__name__}: {error}")[:_MAX_ERROR_LENGTH]


def get_error_message(error: BaseException) -> str:
    """Return the message to show to the user for any exception."""
    return str(error) if isinstance(error, LessonflowError) else format_exception(error)
