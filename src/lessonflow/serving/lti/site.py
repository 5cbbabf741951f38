"""The HTTP routes under `lti/`. They take no class token and no cookie: each request has its own credential."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence

from aiohttp import web
from aiohttp.typedefs import Handler

from lessonflow._util.logging import get_logger
from lessonflow.engine import Store
from lessonflow.errors import LessonflowError
from lessonflow.languages import LANGUAGES, Phrase
from lessonflow.serving.lti.client import run_in_thread
from lessonflow.serving.lti.courses import CourseRecords, Enrolment
from lessonflow.serving.lti.deep_linking import list_choices
from lessonflow.serving.lti.keys import ToolKey
from lessonflow.serving.lti.launch import LaunchValidator
from lessonflow.serving.lti.pages import PageRenderer, create_frame_policy
from lessonflow.serving.lti.platforms import LtiError, PlatformRecords, get_lti_url, get_origin
from lessonflow.serving.lti.registration import register_platform
from lessonflow.serving.lti.sender import ScoreSender
from lessonflow.serving.records.classes import Assignment, ClassRecords
from lessonflow.serving.web.devices import SIGNED_OUT
from lessonflow.serving.web.server import ClassServer
from lessonflow.serving.web.site import CONTENT_POLICY, HEADERS

SESSION_SECONDS = 4 * 3600
"""How long after a launch its page may connect. The LMS has to vouch for the user again after that."""
SOCKET_PROTOCOL = "lessonflow"
"""The page offers this and its session token as WebSocket subprotocols, which a proxy does not log as it does a URL."""
logger = get_logger(__name__)


async def _read_parameters(request: web.Request) -> dict[str, str]:
    values = await request.post() if request.method == "POST" else request.query
    return {name: value for name, value in values.items() if isinstance(value, str)}


def _select_language(request: web.Request) -> str:
    codes = re.findall(r"(?:^|,)\s*([a-z]+)", request.headers.get("Accept-Language", ""))
    return next((code for code in codes if code in LANGUAGES), "en")


def _get_session_key(assignment_id: str) -> str:
    return f"lti-session-{assignment_id}"


class LtiSite:
    def __init__(self, server: ClassServer, public_url: str) -> None:
        """`public_url` is where platforms and browsers reach the base path of `server`."""
        self._server, self._service, self._site = server, server.service, server.site
        self._lti_url, self._key = get_lti_url(public_url), ToolKey()
        # A separate connection, so that a transaction on a thread does not block the event loop's queries.
        store = Store(path) if (path := server.service.store.path) else server.service.store
        self._platforms, self._courses, self._classes = (
            PlatformRecords(store),
            CourseRecords(store),
            ClassRecords(store),
        )
        self._validator = LaunchValidator(self._platforms, self._key, self._lti_url)
        self._sender = ScoreSender(store, self._key, self._lti_url)

    def list_templates(self) -> list[Assignment]:
        """Return what a teacher may choose: the open assignments of the classes that the server serves by link."""
        return [
            assignment
            for class_id in self._service.classes
            if not self._classes.get_class(class_id).is_external
            for assignment in self._classes.list_assignments(class_id)
            if not assignment.is_closed
        ]

    def add_routes(self) -> None:
        """Call this before the server starts. Scores are sent for as long as it runs."""
        application = web.Application(middlewares=[self._render_errors])
        application.add_routes(
            [
                web.get("/keys", self._serve_keys),
                web.get("/register/{invitation}", self._register_platform, allow_head=False),
                web.get("/login", self._start_login),
                web.post("/login", self._start_login),
                web.get("/launch", self._refuse_direct_visit),
                web.post("/launch", self._accept_launch),
                web.get("/{assignment}/", self._serve_page),
                web.get("/{assignment}/chat/", self._serve_socket),
            ]
        )
        application.cleanup_ctx.append(self._run_sender)
        self._server.application.add_subapp(f"{self._site.base_path}lti/", application)

    async def _run_sender(self, _: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(self._sender.run())
        yield
        task.cancel()

    async def _create_renderer(self, request: web.Request, extra_origins: Sequence[str] = ()) -> PageRenderer:
        platforms = await run_in_thread(self._platforms.list_platforms)
        origins = [origin for platform in platforms for origin in platform.list_origins()]
        return PageRenderer(_select_language(request), [*origins, *extra_origins])

    @web.middleware
    async def _render_errors(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except LtiError as error:
            logger.warning("An LTI request was refused: %r", str(error))
            return (await self._create_renderer(request)).render_error(error, 403)
        except LessonflowError as error:  # Its message may name a file or quote the workflow.
            logger.warning("An LTI launch cannot be served. %s", error)
            return (await self._create_renderer(request)).render_error(LtiError(Phrase("learner.unavailable")), 503)

    async def _serve_keys(self, _: web.Request) -> web.Response:
        return web.json_response(self._key.key_set)

    async def _register_platform(self, request: web.Request) -> web.Response:
        """The platform that frames this page is not registered yet, so the page admits the one that opened it."""
        configuration_url = request.query.get("openid_configuration", "")
        frame_origin = get_origin(request.headers.get("Referer", ""))
        renderer = await self._create_renderer(request, [frame_origin, get_origin(configuration_url)])
        if not configuration_url:
            return renderer.render_error(LtiError(Phrase("lti.pasteInLms")), 400)
        try:
            platform = await run_in_thread(
                register_platform,
                self._platforms,
                self._lti_url,
                request.match_info["invitation"],
                configuration_url=configuration_url,
                token=request.query.get("registration_token"),
                frame_origin=frame_origin,
            )
        except LtiError as error:
            logger.warning("A registration was refused: %r", str(error))
            return renderer.render_error(error, 403)
        logger.warning("%r has registered as platform %s.", platform.issuer, platform.id)
        return renderer.render_registered()

    async def _start_login(self, request: web.Request) -> web.Response:
        login = await run_in_thread(self._validator.start_login, await _read_parameters(request))
        return (await self._create_renderer(request)).render_login(login.nonce, login.authorization_url)

    async def _refuse_direct_visit(self, _: web.Request) -> web.Response:
        raise LtiError(Phrase("lti.noCourse"))

    async def _accept_launch(self, request: web.Request) -> web.Response:
        launch = await run_in_thread(self._validator.validate_launch, await _read_parameters(request))
        renderer = PageRenderer(_select_language(request), launch.platform.list_origins())
        templates = await run_in_thread(self.list_templates)
        if launch.claims.message_type == "LtiDeepLinkingRequest":
            arguments = launch, self._key, self._classes, templates, self._lti_url
            return renderer.render_picker(*await run_in_thread(list_choices, *arguments))
        assignment, learner = await run_in_thread(self._courses.enrol_user, launch, templates)
        session = self._key.sign_token("session", SESSION_SECONDS, assignment=assignment, learner=learner)
        return renderer.render_launch(launch.claims.nonce, f"{assignment}/", _get_session_key(assignment), session)

    async def _serve_page(self, request: web.Request) -> web.Response:
        """The page holds only the workflow's title. Its socket needs the session token."""
        assignment_id = request.match_info["assignment"]
        platform = await run_in_thread(self._courses.find_platform, assignment_id)
        if not (platform and (assignment := await self._service.get_assignment(assignment_id))):
            raise LtiError(Phrase("lti.noCourse"))
        page = self._site.render_page(request, assignment, {"data-session-key": _get_session_key(assignment_id)})
        policy = f"{CONTENT_POLICY}; {create_frame_policy(platform.list_origins())}"
        return web.Response(text=page, content_type="text/html", headers=HEADERS | {"Content-Security-Policy": policy})

    async def _serve_socket(self, request: web.Request) -> web.WebSocketResponse:
        token = request.headers.get("Sec-WebSocket-Protocol", "").rpartition(",")[2].strip()
        session = self._key.verify_token("session", token) or {}
        enrolment = Enrolment(request.match_info["assignment"], session.get("learner", ""))
        is_valid = session.get("assignment") == enrolment.assignment and await run_in_thread(
            self._courses.is_enrolled, enrolment
        )
        assignment = await self._service.get_assignment(enrolment.assignment) if is_valid else None
        socket = await self._site.prepare_socket(request, [SOCKET_PROTOCOL])
        if assignment:
            await self._site.serve_connection(socket, assignment, enrolment.learner, request.query.get("run", ""))
        else:
            await socket.close(code=SIGNED_OUT.code)
        return socket
