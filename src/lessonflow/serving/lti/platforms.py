"""The registered platforms, and the invitations that allow a platform to register itself."""

import hashlib
import ipaddress
import re
import secrets
import time
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from lessonflow.engine import Store
from lessonflow.errors import LessonflowError, format_suggestion
from lessonflow.languages import Phrase

INVITATION_DAYS = 7


class LtiError(LessonflowError):
    """A registration, launch or request to a platform was refused. The message states the cause."""


class Platform(msgspec.Struct, frozen=True, kw_only=True):
    """One registration of this tool in an LMS. The keys are a stored format."""

    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))
    issuer: str
    client_id: str
    authorization_url: str
    token_url: str
    key_set_url: str
    token_audience: str = ""
    """The audience of a request for an access token, if it is not `token_url`."""
    deployment_ids: frozenset[str] = frozenset()
    frame_origins: frozenset[str] = frozenset()
    """The origins that may frame the tool, besides those of `issuer` and `authorization_url`."""

    def list_origins(self) -> list[str]:
        urls = (self.issuer, self.authorization_url, *self.frame_origins)
        return sorted(set(filter(None, map(get_origin, urls))))


def get_origin(url: str) -> str:
    """Return the origin of an HTTP or HTTPS `url`, or "". The result is safe to put in a header."""
    match = re.match(r"(?ai)(https?://[\w.-]+(?::\d+)?)(?:[/?#]|\Z)", url)
    return match[1].lower() if match else ""


def is_loopback_url(url: str) -> bool:
    host = urlsplit(get_origin(url)).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def validate_url(url: str, *, allows_loopback: bool = True) -> str:
    """Return `url` if it is HTTPS. A loopback URL may be HTTP, and is valid only with `allows_loopback`."""
    if not (allows_loopback if is_loopback_url(url) else get_origin(url).startswith("https:")):
        raise LtiError(Phrase("lti.notHttps", url=url[:200]))
    return url


def get_lti_url(public_url: str) -> str:
    """Return the prefix of the LTI routes, for a server whose base path is at `public_url`."""
    return f"{validate_url(public_url).rstrip('/')}/lti/"


def _hash_invitation(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class PlatformRecords:
    def __init__(self, store: Store) -> None:
        self._store = store

    def list_platforms(self) -> list[Platform]:
        rows = self._store.execute_sql("SELECT data FROM lti_platforms ORDER BY rowid")
        return [msgspec.json.decode(data, type=Platform) for (data,) in rows]

    def find_platform(self, platform_id: str) -> Platform | None:
        rows = self._store.execute_sql("SELECT data FROM lti_platforms WHERE id = ?", platform_id)
        return msgspec.json.decode(rows[0][0], type=Platform) if rows else None

    def get_platform(self, platform_id: str) -> Platform:
        if (platform := self.find_platform(platform_id)) is None:
            hint = format_suggestion(platform_id, (other.id for other in self.list_platforms()))
            raise LtiError(f'There is no platform "{platform_id}".{hint}')
        return platform

    def save_platform(self, platform: Platform) -> None:
        """Add `platform`, or replace the one with its id. No registration can take over another's client id."""
        for url in (platform.authorization_url, platform.token_url, platform.key_set_url, *platform.frame_origins):
            validate_url(url)
        key = (platform.id, platform.issuer, platform.client_id)
        with self._store.transaction():
            if self._store.execute_sql(
                "SELECT 1 FROM lti_platforms WHERE id != ? AND issuer = ? AND client_id = ?", *key
            ):
                raise LtiError(Phrase("lti.alreadyRegistered", issuer=platform.issuer, client=platform.client_id))
            self._store.execute_sql(
                "INSERT INTO lti_platforms VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data",
                *key,
                msgspec.json.encode(platform).decode(),
            )

    def delete_platform(self, platform_id: str) -> None:
        """Its courses remain as classes, which can no longer be launched."""
        with self._store.transaction():
            self._store.execute_sql("DELETE FROM lti_platforms WHERE id = ?", self.get_platform(platform_id).id)

    def create_invitation(self) -> str:
        """Return a token that registers one platform. Only its hash is stored."""
        token = secrets.token_urlsafe(24)
        self.restore_invitation(token, time.time() + INVITATION_DAYS * 86_400)
        return token

    def consume_invitation(self, token: str) -> float:
        """Delete the invitation, and return the time at which it would have expired."""
        statement = "DELETE FROM lti_invitations WHERE digest = ? AND expires > ? RETURNING expires"
        if not (rows := self._store.execute_sql(statement, _hash_invitation(token), time.time())):
            raise LtiError(Phrase("lti.invalidInvitation"))
        return float(rows[0][0])

    def restore_invitation(self, token: str, expiry_time: float) -> None:
        self._store.execute_sql("INSERT INTO lti_invitations VALUES (?, ?)", _hash_invitation(token), expiry_time)

    def consume_nonce(self, nonce: str, expiry_time: float) -> bool:
        """Return whether this is the first use of `nonce`. It is remembered until its login has expired."""
        with self._store.transaction(sync=False):
            self._store.execute_sql("DELETE FROM lti_used_nonces WHERE expires < ?", time.time() - 60)
            statement = "INSERT INTO lti_used_nonces VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1"
            return bool(self._store.execute_sql(statement, nonce, expiry_time))
