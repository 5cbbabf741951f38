"""The OpenID Connect login, and the validation of the launch that answers it."""

import re
import secrets
import time
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, cast

import jwt
import msgspec
from pylti1p3.exception import LtiException, LtiKeyException
from pylti1p3.message_launch import MessageLaunch
from pylti1p3.registration import Registration, TKeySet
from yarl import URL

from lessonflow.languages import Phrase
from lessonflow.serving.lti.client import PlatformSession, describe_response
from lessonflow.serving.lti.keys import ToolKey
from lessonflow.serving.lti.platforms import LtiError, Platform, PlatformRecords

LOGIN_LIFETIME_SECONDS = 600
MAX_CLOCK_SKEW_SECONDS = 30
KEY_SET_LIFETIME_SECONDS = 600
_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_COURSE_ROLE = re.compile(r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/])?(\w+)(?:#\w+)?")
"""Captures the principal role. For a teaching assistant, that is Instructor."""
_STAFF_ROLES = {"Instructor", "ContentDeveloper", "Administrator"}
_TEST_USER_ROLE = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
Role = Literal["staff", "learner", "test_learner", "other"]


class Resource(msgspec.Struct):
    """A course or a link."""

    id: str
    title: str | None = None


class GradeService(msgspec.Struct):
    scope: list[str] = []
    lineitem: str | None = None


class Claims(msgspec.Struct):
    sub: str
    nonce: str
    message_type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = msgspec.field(
        name=f"{_CLAIM}message_type"
    )
    deployment_id: str = msgspec.field(name=f"{_CLAIM}deployment_id")
    roles: list[str] = msgspec.field(name=f"{_CLAIM}roles")
    name: str | None = None
    course: Resource | None = msgspec.field(name=f"{_CLAIM}context", default=None)
    link: Resource | None = msgspec.field(name=f"{_CLAIM}resource_link", default=None)
    custom: dict[str, Any] | None = msgspec.field(name=f"{_CLAIM}custom", default=None)
    grade_service: GradeService | None = msgspec.field(
        name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint", default=None
    )
    deep_linking_settings: dict[str, Any] | None = msgspec.field(
        name="https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings", default=None
    )

    def get_role(self) -> Role:
        """A role in the course overrides one in the institution, where a student may also be an instructor."""
        course_roles = {match[1] for role in self.roles if (match := _COURSE_ROLE.fullmatch(role))}
        is_administrator = any(role.endswith("/person#Administrator") for role in self.roles)
        if course_roles & _STAFF_ROLES or (is_administrator and not course_roles):
            return "staff"
        if "Learner" not in course_roles:
            return "other"
        return "test_learner" if _TEST_USER_ROLE in self.roles else "learner"


class Login(NamedTuple):
    authorization_url: str
    nonce: str


class Launch(NamedTuple):
    platform: Platform
    claims: Claims


class _LaunchMessage(MessageLaunch[Any, Any, Any, Any]):
    """The library's parser, key selection and message validators, without its cookies and session."""

    def __init__(self, id_token: str, registration: Registration) -> None:
        unused = cast(Any, object())
        super().__init__(unused, unused, session_service=unused, cookie_service=unused)
        self._id_token, self._registration = id_token, registration
        self.set_auto_validation(False)

    def _get_request_param(self, key: str) -> str:
        return self._id_token


class LaunchValidator:
    """The state parameter is signed, so a login, which anyone can request, stores nothing. Its methods block."""

    def __init__(self, records: PlatformRecords, key: ToolKey, lti_url: str) -> None:
        self._records, self._key, self._lti_url = records, key, lti_url
        self._key_sets: dict[str, tuple[TKeySet, float]] = {}
        """The key set and its expiry time, by URL."""

    def start_login(self, parameters: Mapping[str, str]) -> Login:
        issuer, client_id = parameters.get("iss", ""), parameters.get("client_id", "")
        platforms = [
            platform
            for platform in self._records.list_platforms()
            if platform.issuer == issuer and client_id in ("", platform.client_id)
        ]
        deployed = [
            platform for platform in platforms if parameters.get("lti_deployment_id") in platform.deployment_ids
        ]
        if (platform := next(iter(deployed or platforms), None)) is None:
            raise LtiError(Phrase("lti.unknownPlatform", issuer=issuer[:200], client=client_id[:200]))
        nonce = secrets.token_urlsafe(24)
        query = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": platform.client_id,
            "redirect_uri": f"{self._lti_url}launch",
            "state": self._key.sign_token("state", LOGIN_LIFETIME_SECONDS, platform=platform.id, nonce=nonce),
            "nonce": nonce,
            **{name: parameters[name] for name in ("login_hint", "lti_message_hint") if name in parameters},
        }
        return Login(str(URL(platform.authorization_url).update_query(query)), nonce)

    def validate_launch(self, parameters: Mapping[str, str]) -> Launch:
        """Raise an `LtiError` with the cause, unless the launch is the first valid answer to a login."""
        if error_code := parameters.get("error"):
            raise LtiError(Phrase("lti.platformError", cause=(parameters.get("error_description") or error_code)[:200]))
        state = self._key.verify_token("state", parameters.get("state", ""))
        if not (state and (platform := self._records.find_platform(state["platform"]))):
            raise LtiError(Phrase("lti.unknownLogin"))
        claims = self._decode_id_token(platform, parameters.get("id_token", ""))
        if claims.deployment_id not in platform.deployment_ids:
            raise LtiError(Phrase("lti.wrongDeployment", deployment=claims.deployment_id, platform=platform.id))
        if claims.nonce != state["nonce"] or not self._records.consume_nonce(claims.nonce, state["exp"]):
            raise LtiError(Phrase("lti.replayed"))
        return Launch(platform, claims)

    def _decode_id_token(self, platform: Platform, id_token: str) -> Claims:
        """The library's own check ignores the audience, allows a missing expiry time, and has no leeway."""
        registration = self._key.create_registration(platform)
        message = _LaunchMessage(id_token, registration)
        try:
            message.validate_jwt_format()
            registration.set_key_set(self._get_key_set(platform, jwt.get_unverified_header(id_token).get("kid")))
            payload = jwt.decode(
                id_token,
                jwt.Key.load(message.get_public_key()[0], "RS256"),
                audience=platform.client_id,
                issuer=platform.issuer,
                leeway=MAX_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iat"]},
            )
            if payload.get("azp", platform.client_id) != platform.client_id:
                raise jwt.InvalidAudienceError
            message.validate_message()
            return msgspec.convert(payload, Claims)
        except jwt.InvalidSignatureError, LtiKeyException:
            raise LtiError(Phrase("lti.wrongSignature")) from None
        except jwt.InvalidAudienceError:
            raise LtiError(Phrase("lti.wrongAudience", client=platform.client_id)) from None
        except jwt.ExpiredSignatureError:
            raise LtiError(Phrase("lti.expired")) from None
        except (jwt.PyJWTError, LtiException, msgspec.MsgspecError, ValueError, AttributeError) as error:
            raise LtiError(Phrase("lti.invalidMessage", cause=str(error)[:200])) from None

    def _get_key_set(self, platform: Platform, key_id: str | None) -> TKeySet:
        """An unknown `key_id` bypasses the cache, because the platform may have rotated its keys."""
        key_set, expiry_time = self._key_sets.get(platform.key_set_url, (TKeySet(keys=[]), 0))
        if time.time() > expiry_time or all(key.get("kid") != key_id for key in key_set["keys"]):
            with PlatformSession(self._lti_url) as session:
                response = session.get(platform.key_set_url)
            if not response.ok:
                raise LtiError(describe_response(response))
            key_set = cast(TKeySet, {"keys": msgspec.json.decode(response.content, type=_KeySet).keys})
            self._key_sets[platform.key_set_url] = key_set, time.time() + KEY_SET_LIFETIME_SECONDS
        return key_set


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]
