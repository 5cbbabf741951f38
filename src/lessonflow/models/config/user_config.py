"""The user's settings and secrets. They are stored outside project directories, so no workflow is shared with them."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from lessonflow._util.disk import write_atomically
from lessonflow._util.redaction import format_exception, register_secret
from lessonflow._util.signals import Signal
from lessonflow.errors import LessonflowError
from lessonflow.languages import Phrase

changed = Signal()
_KEYRING_SERVICE = "lessonflow"
_keyring_cache: dict[tuple[str, str], str] = {}


class UserConfig(BaseModel, extra="allow"):
    model: str = ""
    """The model for workflows that name none."""
    providers: list[str] = []
    """Prefixes of the providers to which the user has consented to send learners' messages."""
    addresses: dict[str, str] = {}
    """Keyed by the name of the equivalent environment variable, as the secrets are."""
    in_keyring: dict[str, str] = {}
    """A version id for each secret in the system keyring. Reading it may prompt, so values are cached by version."""
    in_file: dict[str, str] = {}
    """The secret values, on a system without a keyring."""


def get_config_directory() -> Path:
    from platformdirs import user_config_path

    return Path(os.environ.get("LESSONFLOW_CONFIG") or user_config_path("lessonflow"))


def load_config() -> UserConfig:
    path = get_config_directory() / "config.json"
    try:
        return UserConfig.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return UserConfig()
    except OSError, ValidationError:
        raise LessonflowError(Phrase("connect.invalidConfig", path=str(path))) from None


def update_config(**changes: Any) -> None:
    path = get_config_directory() / "config.json"
    text = json.dumps(load_config().model_dump() | changes, indent=2)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, text.encode(), private=True)
    changed.fire()


def get_address(name: str) -> str:
    return os.environ.get(name) or load_config().addresses.get(name, "")


def get_secret_source(name: str) -> str:
    """Return where `get_secret` finds `name`: "environment", "keyring", "file", or "" if it is not set."""
    config = load_config()
    sources = {
        "environment": os.environ.get(name),
        "keyring": name in config.in_keyring,
        "file": name in config.in_file,
    }
    return next((source for source, has_secret in sources.items() if has_secret), "")


def get_secret(name: str) -> str:
    """Return the environment variable `name`, else the saved secret. May block until the user unlocks the keyring."""
    config = load_config()
    value = os.environ.get(name, "").strip() or config.in_file.get(name, "")
    if not value and name in config.in_keyring:
        cache_key = name, config.in_keyring[name]
        value = _keyring_cache[cache_key] = _keyring_cache.get(cache_key) or _call_keyring("get_password", name) or ""
    register_secret(value)
    return value


def parse_secret(pasted_text: str) -> str:
    """Return the key in `pasted_text`, without whitespace, quotes or a leading `NAME=`."""
    value = pasted_text.strip().removeprefix("export ").removeprefix("Bearer ")
    name, _, assigned_value = value.partition("=")
    value = (assigned_value if name.isupper() and "_" in name and assigned_value.strip("=") else value).strip(
        "\"'“” \u200b"
    )
    if not (value and value.isascii() and value.isprintable()):
        raise LessonflowError(Phrase("connect.invalidKey"))
    register_secret(value)
    return value


def save_secret(name: str, value: str) -> None:
    from keyring import set_password
    from keyring.errors import KeyringError, NoKeyringError

    config = load_config()
    try:
        set_password(_KEYRING_SERVICE, name, value)
    except NoKeyringError:  # As on JupyterHub and other servers.
        config.in_keyring.pop(name, None)
        config.in_file[name] = value
    except KeyringError as error:
        raise _create_keyring_error(error) from None
    else:
        config.in_file.pop(name, None)
        config.in_keyring[name] = os.urandom(8).hex()
    update_config(in_keyring=config.in_keyring, in_file=config.in_file)


def delete_secret(name: str) -> None:
    config = load_config()
    if config.in_keyring.pop(name, None) and _call_keyring("get_password", name):
        _call_keyring("delete_password", name)
    config.in_file.pop(name, None)
    update_config(in_keyring=config.in_keyring, in_file=config.in_file)


def _call_keyring(operation: str, name: str) -> str | None:
    import keyring

    try:
        result: str | None = getattr(keyring, operation)(_KEYRING_SERVICE, name)
    except keyring.errors.KeyringError as error:
        raise _create_keyring_error(error) from None
    return result


def _create_keyring_error(error: Exception) -> LessonflowError:
    return LessonflowError(Phrase("connect.keyringLocked", detail=format_exception(error)))
