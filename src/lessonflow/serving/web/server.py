"""Start and stop the classes' HTTP server, which runs on the background loop."""

import asyncio
import errno
import secrets
import ssl
import sys
from contextlib import suppress
from urllib.parse import quote

from aiohttp import web

from lessonflow._util.disk import ensure_private_directory, write_atomically
from lessonflow.errors import LessonflowError
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.addresses import list_network_addresses
from lessonflow.serving.web.assets import get_assets
from lessonflow.serving.web.site import MAX_CONNECTIONS, LearnerSite, is_loopback

DEFAULT_PORT = 8866
MAX_PORT_ATTEMPTS = 20


def load_or_create_token() -> str:
    """Stored per working directory, so that the class's link stays valid after a restart."""
    path = ensure_private_directory() / "token"
    if not (path.exists() and path.read_text().strip()):
        write_atomically(path, secrets.token_urlsafe(16).encode())
    return path.read_text().strip()


def _raise_open_file_limit() -> None:
    """Each learner needs a socket, a run lock and a model connection. The default limit on macOS is 256."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        for limit in (4 * MAX_CONNECTIONS, 10_240, hard_limit):
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft_limit, limit), hard_limit))
                return


def _create_ssl_context(certificate: str, key: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise LessonflowError(
            f"The certificate {certificate} cannot be used: {error.strerror}. The certificate and its key must be "
            "matching PEM files, and the key must not be encrypted."
        ) from None
    return context


class ClassServer:
    def __init__(
        self,
        service: ClassService,
        host: str = "127.0.0.1",
        port: int = DEFAULT_PORT,
        *,
        token: str | None = None,
        base_url: str = "/",
        certificate: str | None = None,
        key: str | None = None,
    ) -> None:
        """A `host` other than loopback always requires a token. Without `token`, the stored one is used."""
        self.service, self.host, self._port = service, host or "0.0.0.0", port
        self._token = token or ("" if is_loopback(self.host) else load_or_create_token())
        self._ssl_context = _create_ssl_context(certificate, key) if certificate else None
        self.site = LearnerSite(service, self._token, base_url)
        self.application = self.site.create_application()
        """Other routes can be added to it before `start`."""
        self._task: asyncio.Task[None] | None = None
        self.port = 0
        """The port that it listens on, once `start` has returned."""
        self.origins: list[str] = []
        """The scheme, host and port for each address of this computer, the likeliest first."""
        get_assets()

    def list_links(self, assignment_id: str) -> list[str]:
        """Return the learners' URL for each of `origins`."""
        query = f"?token={quote(self._token, safe='')}" if self._token else ""
        return [f"{origin}{self.site.base_path}{assignment_id}/{query}" for origin in self.origins]

    @property
    def link(self) -> str:
        """The URL of the first assignment that the service was given."""
        return self.list_links(self.service.named_assignments[0].id)[0]

    async def start(self) -> None:
        _raise_open_file_limit()
        self._runner = web.AppRunner(self.application, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await self._bind_port()
        self.port, scheme = self._runner.addresses[0][1], "https" if self._ssl_context else "http"
        hosts = list_network_addresses() if self.host in ("0.0.0.0", "::") else [self.host]
        self.origins = [f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}" for host in hosts]
        self._task = asyncio.create_task(self.service.run())

    async def _bind_port(self) -> None:
        for port in range(self._port, self._port + MAX_PORT_ATTEMPTS):
            try:
                await web.TCPSite(self._runner, self.host, port, ssl_context=self._ssl_context, backlog=2048).start()
            except (OSError, OverflowError) as error:
                reason = getattr(error, "strerror", None) or error
                if getattr(error, "errno", None) != errno.EADDRINUSE:
                    break
            else:
                return
        await self._runner.cleanup()
        raise LessonflowError(f"The page cannot be served on {self.host}, port {self._port}: {reason}.")

    async def stop(self) -> None:
        """Open pages display an offline notice, and reconnect automatically after a restart."""
        if task := self._task:
            self._task = None
            task.cancel()
            await self._runner.cleanup()
            await self.service.wait_until_settled()
