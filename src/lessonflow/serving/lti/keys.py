"""The tool's private key, and the tokens that the tool signs for itself."""

import hashlib
import time
from contextlib import suppress
from typing import Any, Literal, cast

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from filelock import FileLock
from pylti1p3.dynamic_registration import generate_key_pair
from pylti1p3.registration import Registration

from lessonflow.models.config.user_config import get_config_directory, get_secret, save_secret
from lessonflow.serving.lti.platforms import LtiError, Platform

KEY_VARIABLE = "LESSONFLOW_LTI_KEY"
TokenType = Literal["state", "session"]


def _load_or_create_pem() -> str:
    (directory := get_config_directory()).mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(directory / "lti-key.lock"):  # Two servers that start together must get the same key.
        if not get_secret(KEY_VARIABLE):
            save_secret(KEY_VARIABLE, generate_key_pair(2048)[0])
        return get_secret(KEY_VARIABLE)


class ToolKey:
    """The key is a secret of the user's configuration, like a provider's key, so no store or backup contains it."""

    def __init__(self) -> None:
        pem = _load_or_create_pem().strip().encode()
        private_key = None
        with suppress(jwt.PyJWTError, ValueError, TypeError):
            self._private_key = jwt.Key.load(pem, "RS256")
            private_key = self._private_key.prepared
        if not isinstance(private_key, RSAPrivateKey):
            raise LtiError(f"{KEY_VARIABLE} must be an unencrypted RSA private key in PEM format.")
        public_format = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        self._public_pem = private_key.public_key().public_bytes(*public_format).decode()
        self._token_secret = jwt.Key.from_secret(hashlib.sha256(b"lessonflow token " + pem).digest())
        self.key_set = {"keys": [Registration.get_jwk(self._public_pem)]}

    def create_registration(self, platform: Platform) -> Registration:
        """Return the library's description of `platform`, with this key."""
        return (
            Registration()
            .set_issuer(platform.issuer)
            .set_client_id(platform.client_id)
            .set_auth_token_url(platform.token_url)
            .set_auth_audience(platform.token_audience)
            .set_key_set_url(platform.key_set_url)
            .set_tool_public_key(self._public_pem)
            # The library passes it on to PyJWT, which would parse a PEM text again for each signature.
            .set_tool_private_key(cast(str, self._private_key))
        )

    def sign_token(self, token_type: TokenType, lifetime_seconds: int, **claims: str) -> str:
        payload = {**claims, "aud": token_type, "exp": int(time.time()) + lifetime_seconds}
        return jwt.encode(payload, self._token_secret)

    def verify_token(self, token_type: TokenType, token: str) -> dict[str, Any] | None:
        """Return the claims of `token`, or None if it has expired or is not this tool's."""
        try:
            return jwt.decode(token.encode(errors="replace"), self._token_secret, audience=token_type)
        except jwt.InvalidTokenError:
            return None
