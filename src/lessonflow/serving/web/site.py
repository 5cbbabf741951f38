"""The HTTP routes and authentication of the learners' page. There are no teacher routes."""

import asyncio
import ipaddress
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from urllib.parse import urlsplit

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from lessonflow._util import background
from lessonflow._util.logging import get_logger
from lessonflow.errors import LessonflowError
from lessonflow.serving.served_assignment import ServedAssignment
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.assets import get_assets, render_chat_page, render_notice_page
from lessonflow.serving.web.devices import BREAK_SECONDS, PARTICIPANT_ID, SIGNED_OUT, Devices, hash_secret
from lessonflow.serving.web.page_connection import PageConnection, Refusal

DEVICE_COOKIE = "lessonflow-learner"
VISIT_COOKIE = "lessonflow-visit"
"""Expires when the browser closes, which then counts as a break."""
MAX_CONNECTIONS = 5_000
MAX_CONNECTIONS_PER_LEARNER = 10
MAX_FRAME_BYTES = 8_000_000
CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'"
)
HEADERS = {
    "Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
logger = get_logger(__name__)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _create_notice(status: int, phrase_key: str = "learner.wholeLink") -> web.Response:
    return web.Response(status=status, text=render_notice_page(phrase_key), content_type="text/html", headers=HEADERS)


class LearnerSite:
    def __init__(self, service: ClassService, token: str, base_url: str) -> None:
        self._service, self._token, self._devices = service, token, Devices(service.store)
        self.base_path = f"/{base_url.strip('/')}/".replace("//", "/")
        # The name depends on the token, because cookies are not scoped by port and a host can run several servers.
        self._access_cookie_name = f"lessonflow-class-{hash_secret(token)[:8]}"
        self._access_cookie = hash_secret(f"pass {token}") + hash_secret(token)
        self._connections: defaultdict[str, set[PageConnection]] = defaultdict(set)
        self._connection_count = 0
        self._close_tasks: set[asyncio.Task[bool]] = set()
        service.changed.connect(self._close_refused_connections)

    def create_application(self) -> web.Application:
        application, prefix = web.Application(client_max_size=100_000), self.base_path + "{assignment:[0-9a-f]{12}}"
        application.add_routes(
            [
                *(web.get(path, self._redirect_to_page) for path in {self.base_path, self.base_path[:-1] or "/"}),
                web.get(self.base_path + "assets/{name}", self.serve_asset),
                web.get(prefix, self._redirect_to_page),
                web.get(f"{prefix}/", self._guard(self._serve_page)),
                web.get(f"{prefix}/chat/", self._guard(self._serve_socket)),
                web.post(f"{prefix}/leave", self._guard(self._sign_out)),
                web.post(f"{prefix}/code", self._guard(self._sign_in)),
                web.post(f"{prefix}/confirm", self._guard(self._confirm_learner)),
            ]
        )
        application.on_shutdown.append(self._close_all_connections)
        return application

    def _is_authorized(self, request: web.Request) -> bool:
        origin = request.headers.get("Origin")
        if origin and urlsplit(origin).netloc not in (request.host, request.headers.get("X-Forwarded-Host")):
            return False
        if not self._token:  # Check the Host header, to prevent DNS rebinding.
            return is_loopback(urlsplit(f"//{request.host}").hostname or "")
        credentials = {
            self._token: request.query.get("token", ""),
            self._access_cookie: request.cookies.get(self._access_cookie_name, ""),
        }
        return any(
            secrets.compare_digest(hash_secret(expected), hash_secret(actual))
            for expected, actual in credentials.items()
        )

    def _guard(self, handler: Callable[[web.Request, ServedAssignment], Awaitable[web.StreamResponse]]) -> Handler:
        async def handle_request(request: web.Request) -> web.StreamResponse:
            if not self._is_authorized(request):
                return _create_notice(403)
            try:
                assignment = await self._service.get_assignment(request.match_info["assignment"])
            except LessonflowError as error:
                logger.warning("A learner opened an assignment that cannot be served. %s", error)
                return _create_notice(503, "learner.unavailable")
            if assignment is None or assignment.class_record.is_external:
                return _create_notice(404, "learner.unavailable")
            return await handler(request, assignment)

        return handle_request

    async def _redirect_to_page(self, request: web.Request) -> web.Response:
        """A link without an assignment leads to the server's named one. With several classes, it leads nowhere."""
        if not self._is_authorized(request):
            return _create_notice(403)
        if not (assignment_id := request.match_info.get("assignment")):
            named_assignments = self._service.named_assignments
            if not named_assignments or self._service.classes.keys() != {named_assignments[0].class_id}:
                return _create_notice(404)
            assignment_id = named_assignments[0].id
        raise web.HTTPFound(request.rel_url.with_path(f"{self.base_path}{assignment_id}/", keep_query=True))

    def _get_device(self, request: web.Request, assignment: ServedAssignment) -> str | None:
        """Return the device id, or None if the cookie is missing, malformed or signed out."""
        secret = request.cookies.get(DEVICE_COOKIE, "")
        device = hash_secret(secret)
        is_valid = (
            len(secret) == 32 and secret.isalnum() and not self._devices.is_signed_out(device, assignment.class_id)
        )
        return device if is_valid else None

    def _set_cookies(self, request: web.Request, response: web.Response, secret: str) -> web.Response:
        is_secure = request.secure or request.headers.get("X-Forwarded-Proto") == "https"
        cookies = {DEVICE_COOKIE: secret} | ({self._access_cookie_name: self._access_cookie} if self._token else {})
        for name, value in cookies.items():
            response.set_cookie(name, value, max_age=400 * 86_400, httponly=True, samesite="Lax", secure=is_secure)
        response.set_cookie(VISIT_COOKIE, "1", httponly=True, samesite="Lax", secure=is_secure)
        return response

    def render_page(self, request: web.Request, assignment: ServedAssignment, attributes: Mapping[str, str]) -> str:
        depth = request.path.removeprefix(self.base_path).count("/")
        return render_chat_page(assignment.title, assignment.language, "../" * depth + "assets/", attributes)

    async def _serve_page(self, request: web.Request, assignment: ServedAssignment) -> web.Response:
        device, attributes = self._get_device(request, assignment), {"data-break-seconds": str(BREAK_SECONDS)}
        secret = request.cookies[DEVICE_COOKIE] if device else self._devices.create_secret()
        if device and VISIT_COOKIE not in request.cookies:
            self._devices.start_break(device)
        if parameter := assignment.class_record.participant_parameter:
            learner = self._devices.get_learner(device) if device else None
            member = self._service.learners.get_member(assignment.class_id, learner or "")
            participant = request.query.get(parameter, "").strip()
            if not (PARTICIPANT_ID.fullmatch(participant) or (member and not participant)):
                return _create_notice(400)
            if participant and not (member and member.participant == participant):
                self._sign_out_device(device)
                learner = self._devices.find_participant(assignment.class_id, participant)
                secret = self._devices.create_secret(learner)
            if learner:
                attributes["data-participant-parameter"] = parameter
        page = self.render_page(request, assignment, attributes)
        return self._set_cookies(request, web.Response(text=page, content_type="text/html", headers=HEADERS), secret)

    async def serve_asset(self, request: web.Request) -> web.Response:
        """The assets are the package's own files, so they need no token."""
        if (asset := get_assets().get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        headers = HEADERS | {"Cache-Control": "private, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            headers["Content-Encoding"] = "gzip"
        body = asset.gzip_content if "Content-Encoding" in headers else asset.content
        return web.Response(body=body, content_type=asset.content_type, headers=headers)

    async def prepare_socket(self, request: web.Request, protocols: Sequence[str] = ()) -> web.WebSocketResponse:
        # Compression would more than double the memory per learner.
        socket = web.WebSocketResponse(heartbeat=30, compress=False, max_msg_size=MAX_FRAME_BYTES, protocols=protocols)
        await socket.prepare(request)
        return socket

    async def _serve_socket(self, request: web.Request, assignment: ServedAssignment) -> web.WebSocketResponse:
        socket, device = await self.prepare_socket(request), self._get_device(request, assignment)
        admission = self._devices.admit(device, assignment.class_record) if device else SIGNED_OUT
        if isinstance(admission, Refusal):
            await socket.close(code=admission.code, message=admission.reason)
        else:
            await self.serve_connection(socket, assignment, admission, request.query.get("run", ""), device or "")
        return socket

    async def serve_connection(
        self, socket: web.WebSocketResponse, assignment: ServedAssignment, learner: str, run_id: str, device: str = ""
    ) -> None:
        """Serve an authenticated learner until `socket` closes. Without a `device`, there are no breaks."""

        def check_access(is_active: bool) -> Refusal | None:
            member = self._service.learners.get_member(assignment.class_id, learner)
            if not member or member.is_removed:
                return SIGNED_OUT
            if assignment.class_id not in self._service.classes:
                return Refusal(WSCloseCode.GOING_AWAY)
            return self._devices.check_presence(device, learner, is_active) if device else None

        async def handle_connection() -> None:
            if refusal := check_access(False):
                await socket.close(code=refusal.code, message=refusal.reason)
                return
            connection = PageConnection(socket, assignment.acquire_session(learner, run_id), check_access)
            self._connections[learner].add(connection)
            self._connection_count += 1
            try:
                await connection.handle_messages()
            finally:
                self._connection_count -= 1
                self._connections[learner].discard(connection)
                if not self._connections[learner]:
                    del self._connections[learner]
                await assignment.release_session(connection.session)

        learner_connection_count = len(self._connections.get(learner, ()))
        if self._connection_count >= MAX_CONNECTIONS or learner_connection_count >= MAX_CONNECTIONS_PER_LEARNER:
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER)
        else:  # Shielded, so that a reply in progress is completed and stored after a disconnect or a shutdown.
            await background.run_shielded(handle_connection())

    def _close_connection(self, connection: PageConnection, refusal: Refusal) -> None:
        task = asyncio.create_task(connection.socket.close(code=refusal.code, message=refusal.reason))
        self._close_tasks.add(task)
        task.add_done_callback(self._close_tasks.discard)

    def _close_refused_connections(self, learner: str | None = None) -> None:
        groups = self._connections.values() if learner is None else [self._connections.get(learner, set())]
        for connection in chain.from_iterable(groups):
            if refusal := connection.check_access(False):
                self._close_connection(connection, refusal)

    async def _close_all_connections(self, _: web.Application) -> None:
        for connection in chain.from_iterable(self._connections.values()):
            self._close_connection(connection, Refusal(WSCloseCode.GOING_AWAY))

    def _sign_out_device(self, device: str | None) -> str | None:
        """Revoke the cookie, which also closes the browser's other tabs. Returns the learner that it had."""
        if device is None:
            return None
        learner = self._devices.get_learner(device)
        self._service.learners.assign_device(device, None)
        self._close_refused_connections(learner or "")
        return learner

    async def _sign_out(self, request: web.Request, assignment: ServedAssignment) -> web.Response:
        self._sign_out_device(self._get_device(request, assignment))
        return self._set_cookies(request, web.Response(headers=HEADERS), self._devices.create_secret())

    async def _check_guess[T](
        self, request: web.Request, assignment: ServedAssignment, check: Callable[[str], T | None]
    ) -> T:
        """Return what `check` gives for the request's text. A false result counts towards the class's limit."""
        text = (await request.read())[:200].decode(errors="replace")
        limit = self._service.classes[assignment.class_id].failed_code_limit
        if limit.is_reached:
            raise web.HTTPTooManyRequests
        if not (result := check(text)):
            limit.record_event()
            raise web.HTTPNotFound
        return result

    async def _sign_in(self, request: web.Request, assignment: ServedAssignment) -> web.Response:
        learners, class_id = self._service.learners, assignment.class_id

        def find_learner(code: str) -> str | None:
            member = learners.get_member(class_id, (learner := learners.find_learner_by_code(code)) or "")
            is_refused = member.is_removed if member else assignment.class_record.participant_parameter
            return None if is_refused else learner

        learners.add_member(class_id, learner := await self._check_guess(request, assignment, find_learner))
        secret = self._devices.create_secret(learner)
        if previous_learner := self._sign_out_device(self._get_device(request, assignment)):
            await self._devices.discard_visitor(class_id, previous_learner)
        return self._set_cookies(request, web.Response(headers=HEADERS), secret)

    async def _confirm_learner(self, request: web.Request, assignment: ServedAssignment) -> web.Response:
        device, class_id = self._get_device(request, assignment) or "", assignment.class_id
        is_outsider = not self._service.learners.get_member(class_id, self._devices.get_learner(device) or "")
        if is_outsider and assignment.class_record.participant_parameter:
            raise web.HTTPNotFound
        await self._check_guess(request, assignment, lambda text: self._devices.try_confirm(device, class_id, text))
        return web.Response(headers=HEADERS)
