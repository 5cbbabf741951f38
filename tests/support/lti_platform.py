"""An LMS on loopback, around the LTI 1.3 platform of Open edX (the package lti-consumer-xblock).

Open edX's code creates the login request, validates the authentication request, builds and signs every launch,
publishes the keys, verifies the deep linking response and the client assertion against the tool's key set, and issues
and checks access tokens. This module adds what that package lacks or keeps in Django views: the HTTP routes and pages,
dynamic registration, and the gradebook, which refuses a timestamp that is not newer, as Moodle's does.
"""

import json
import sys
import threading
import uuid
from contextlib import suppress
from datetime import datetime
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qsl, urlencode, urlsplit

from pylti1p3.dynamic_registration import generate_key_pair

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
REGISTRATION_TOKEN = "registration-token"
_launch_cache = {}


@cache
def get_private_key(name):
    return generate_key_pair(2048)[0]


def _cache_launch(launch):
    _launch_cache[key := uuid.uuid4().hex] = launch
    return key


@cache
def import_consumer_class():
    """The package is installed without its 43 dependencies, so its monitoring, settings and cache are replaced."""
    replacements = {
        "lti_consumer": module_from_spec(find_spec("lti_consumer")),  # Its __init__ imports the XBlock.
        "lti_consumer.utils": SimpleNamespace(
            cache_lti_1p3_launch_data=_cache_launch, get_data_from_cache=_launch_cache.get, check_token_claim=None
        ),
        "edx_django_utils.monitoring": SimpleNamespace(function_trace=lambda name: lambda function: function),
        "django.conf": SimpleNamespace(settings=SimpleNamespace(PLATFORM_NAME="Example School")),
    }
    with patch.dict(sys.modules, replacements):
        return import_module("lti_consumer.lti_1p3.consumer").LtiAdvantageConsumer


def render_form(url, values):
    inputs = "".join(f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in values.items())
    return f'<form method="post" action="{escape(url)}">{inputs}</form><script>document.forms[0].submit()</script>'


def render_frame(url):
    return (
        "<script>onmessage = ({data}) => document.title = data.subject</script>"
        f'<iframe src="{escape(url)}" style="width: 900px; height: 600px"></iframe>'
    )


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = "json" in self.headers.get("Content-Type", "")
        values = dict(parse_qsl(url.query)) | (json.loads(body) if is_json else dict(parse_qsl(body)))
        platform, token = self.server.platform, self.headers.get("Authorization", "").removeprefix("Bearer ")
        platform.requested_paths.append(url.path)
        result = getattr(platform, f"handle_{url.path.split('/')[-1]}", lambda *_: 404)(values, token)
        content = (result if isinstance(result, str) else json.dumps(result)).encode()
        with suppress(ConnectionError):
            self.send_response(result if isinstance(result, int) else 200)
            self.send_header(
                "Content-Type", "text/html; charset=utf-8" if isinstance(result, str) else "application/json"
            )
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET


class Platform:
    client_id, deployment_id = "client-1", "deployment-1"

    def __init__(self):
        self.port, self.key_id, self._server = 0, "key-1", None
        self.tool = None
        """The configuration that the tool has registered."""
        self.links = []
        """The content items that deep linking has returned. A link's id is its index."""
        self.grades = {}
        """The latest score, by course, link and user."""
        self.requested_paths = []
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.platform, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def create_consumer(self):
        consumer = import_consumer_class()(
            iss=self.url,
            lti_oidc_url=self.tool["initiate_login_uri"],
            lti_launch_url=self.tool[TOOL_CONFIGURATION]["target_link_uri"],
            client_id=self.client_id,
            deployment_id=self.deployment_id,
            rsa_key=None,
            rsa_key_id=None,
            redirect_uris=self.tool["redirect_uris"],
            tool_keyset_url=self.tool["jwks_uri"],
        )
        consumer.key_handler = _create_key_handler(type(consumer.key_handler), self.key_id)
        consumer.enable_deep_linking(consumer.launch_url, f"{self.url}/content")
        return consumer

    def get_registration_url(self, invitation_url):
        query = {"openid_configuration": f"{self.url}/configuration", "registration_token": REGISTRATION_TOKEN}
        return f"{invitation_url}?{urlencode(query)}"

    def get_login_url(self, user, role="student", course="7b", link=None):
        """Without `link`, this starts deep linking."""
        message_type = "LtiDeepLinkingRequest" if link is None else "LtiResourceLinkRequest"
        launch = SimpleNamespace(
            user_id=user, external_user_id=None, role=role, course=course, link=link, message_type=message_type
        )
        return self.create_consumer().prepare_preflight_url(launch)

    def get_frame_url(self, url):
        return f"{self.url}/course?{urlencode({'frame': url})}"

    def create_launch(self, authentication_request):
        """Return the form values of the launch. A user's name is their id, and their subject is opaque."""
        consumer, launch = self.create_consumer(), _launch_cache[authentication_request["lti_message_hint"]]
        consumer.set_user_data(get_subject(launch.user_id), launch.role, launch.user_id)
        consumer.set_context_claim(launch.course, context_title=f"Science {launch.course}")
        if launch.link is not None:
            item = self.links[launch.link]
            consumer.set_resource_link_claim(str(launch.link), title=item["title"])
            consumer.set_dl_content_launch_parameters(item["url"], item["custom"])
            if "lineItem" in item:
                query = urlencode({"course": launch.course, "link": launch.link})
                consumer.enable_ags(f"{self.url}/items", f"{self.url}/item?{query}")
        return consumer.generate_launch_request(authentication_request)

    def handle_course(self, values, _):
        return render_frame(values["frame"])

    def handle_configuration(self, *_):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "registration_endpoint": f"{self.url}/register",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": {"product_family_code": "test"},
        }

    def handle_register(self, values, token):
        if token != REGISTRATION_TOKEN:
            return 401
        self.tool = values
        configuration = values[TOOL_CONFIGURATION] | {"deployment_id": self.deployment_id}
        return values | {"client_id": self.client_id, TOOL_CONFIGURATION: configuration}

    def handle_keys(self, *_):
        return self.create_consumer().get_public_keyset()

    def handle_authorize(self, values, _):
        return render_form(values["redirect_uri"], self.create_launch(values))

    def handle_content(self, values, _):
        self.links += self.create_consumer().check_and_decode_deep_linking_token(values["JWT"])
        return "<p>The link was added."

    def handle_token(self, values, _):
        return self.create_consumer().access_token(values)

    def handle_scores(self, values, token):
        if not self.create_consumer().check_token(token, [SCORE_SCOPE]):
            return 403
        key = values["course"], int(values["link"]), values["userId"]
        if key in self.grades and _get_seconds(self.grades[key]) >= _get_seconds(values):
            return 409
        self.grades[key] = values
        return 200

    def get_grade(self, user, course="7b", link=0):
        """Return the grading progress, the points and the maximum, or None if no score has arrived."""
        score = self.grades.get((course, link, get_subject(user)))
        return score and (score["gradingProgress"], score.get("scoreGiven"), score["scoreMaximum"])


@cache
def _create_key_handler(handler_class, key_id):
    """Cached, because loading an RSA key takes longer than a whole launch."""
    return handler_class(get_private_key(key_id), key_id)


def get_subject(user):
    return uuid.uuid5(uuid.NAMESPACE_OID, user).hex


def _get_seconds(score):
    return int(datetime.fromisoformat(score["timestamp"]).timestamp())
