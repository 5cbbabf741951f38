"""Dynamic registration: the platform opens an invitation's URL, and the two exchange their configurations."""

from typing import Any, cast
from urllib.parse import urlsplit

import msgspec
from pylti1p3.dynamic_registration import DynamicRegistration
from pylti1p3.exception import LtiException, LtiServiceException

from lessonflow.languages import Phrase
from lessonflow.serving.lti.client import PlatformSession, describe_response
from lessonflow.serving.lti.platforms import LtiError, Platform, PlatformRecords, get_origin

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
_TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"


class _Configuration(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None


class _Registration(DynamicRegistration):
    def __init__(self, lti_url: str, configuration_url: str, token: str | None, frame_origin: str) -> None:
        self._lti_url, self._configuration_url = lti_url, configuration_url
        self._token, self._frame_origin = token, frame_origin

    def get_request_session(self) -> PlatformSession:
        return PlatformSession(self._lti_url)

    def get_openid_configuration_endpoint(self) -> str:
        return self._configuration_url

    def get_registration_token(self) -> Any:
        return self._token

    def get_openid_configuration(self) -> dict[str, Any]:
        """Unlike the library, send the token, which Canvas requires, and check that the issuer serves the URL."""
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        with self.get_request_session() as session:
            response = session.get(self._configuration_url, headers=headers)
        if not response.ok:
            raise LtiError(describe_response(response))
        issuer = msgspec.json.decode(response.content, type=_Configuration).issuer
        if get_origin(issuer) != get_origin(self._configuration_url):
            raise LtiError(Phrase("lti.otherIssuer", issuer=issuer, origin=get_origin(self._configuration_url)))
        return dict(response.json())

    def lti_registration_data(self) -> dict[str, Any]:
        launch_url = f"{self._lti_url}launch"
        return {
            "application_type": "web",
            "client_name": "lessonflow",
            "response_types": self.response_types,
            "grant_types": self.grant_types,
            "token_endpoint_auth_method": "private_key_jwt",
            "initiate_login_uri": f"{self._lti_url}login",
            "redirect_uris": [launch_url],
            "jwks_uri": f"{self._lti_url}keys",
            "scope": SCORE_SCOPE,
            _TOOL_CONFIGURATION: {
                "domain": urlsplit(self._lti_url).netloc,
                "target_link_uri": launch_url,
                "claims": ["iss", "sub", "name"],
                "messages": [
                    {
                        "type": "LtiDeepLinkingRequest",
                        "target_link_uri": launch_url,
                        "label": "lessonflow",
                        "placements": ["ContentArea", "assignment_selection"],
                    }
                ],
            },
        }

    def complete_registration(
        self, openid_configuration: dict[str, Any], openid_registration: dict[str, Any]
    ) -> Platform:
        configuration = msgspec.convert(openid_configuration, _Configuration)
        # The specification puts it in the tool's configuration. It is also accepted at the top level.
        deployment_ids = (
            part.get("deployment_id") for part in (openid_registration[_TOOL_CONFIGURATION], openid_registration)
        )
        return Platform(
            issuer=configuration.issuer,
            client_id=str(openid_registration["client_id"]),
            authorization_url=configuration.authorization_endpoint,
            token_url=configuration.token_endpoint,
            key_set_url=configuration.jwks_uri,
            token_audience=configuration.authorization_server or "",
            deployment_ids=frozenset(map(str, filter(None, deployment_ids))),
            frame_origins=frozenset(filter(None, [self._frame_origin])),
        )


def register_platform(
    records: PlatformRecords,
    lti_url: str,
    invitation: str,
    *,
    configuration_url: str,
    token: str | None,
    frame_origin: str,
) -> Platform:
    """Make no request without a valid `invitation`. It stays valid if the registration fails.

    `frame_origin` is that of the administrator's page, which in a hosted Canvas is not the issuer's.
    """
    expiry_time = records.consume_invitation(invitation)
    try:
        platform = _exchange_configurations(_Registration(lti_url, configuration_url, token, frame_origin))
        records.save_platform(platform)
    except Exception:
        records.restore_invitation(invitation, expiry_time)
        raise
    return platform


def _exchange_configurations(registration: _Registration) -> Platform:
    try:
        return cast(Platform, registration.register())  # The result of `complete_registration`.
    except LtiServiceException as error:
        raise LtiError(describe_response(error.response)) from error
    # The library checks the platform's replies with assertions.
    except (
        LtiException,
        AssertionError,
        msgspec.MsgspecError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise LtiError(Phrase("lti.invalidMessage", cause=str(error))) from error
