"""Alerts to a teacher by e-mail or chat, through Apprise. An alert never contains text that a learner wrote."""

import asyncio
from collections.abc import Callable, Sequence

from lessonflow._util.redaction import redact_secrets, register_secret
from lessonflow.errors import RunError
from lessonflow.languages import Phrase, format_phrase

URL_VARIABLE = "LESSONFLOW_NOTIFY"
_TIMEOUT_SECONDS = 30


class AlertError(RunError):
    """An alert address is invalid, or an alert was not delivered."""


class AlertSender:
    def __init__(self, urls: Sequence[str], class_name: str, get_language: Callable[[], str]) -> None:
        """Importing Apprise takes seconds, so call this off the background loop.

        Raises:
            AlertError: Apprise does not accept one of `urls`. The message omits the URL, which may hold a password.
        """
        from apprise import Apprise

        self._apprise, self._class_name, self._get_language = Apprise(), class_name, get_language
        for number, url in enumerate(urls, 1):
            register_secret(url)
            if not self._apprise.add(url):
                raise AlertError(Phrase("alert.invalidUrl", number=number))

    async def send_flag_counts(self, urgent_count: int, unread_count: int) -> None:
        counts = {"alert.urgentCount": urgent_count, "alert.unreadCount": unread_count}
        lines = [format_phrase(self._get_language(), key, count=count) for key, count in counts.items() if count]
        await self._send("alert.title", "\n".join([*lines, format_phrase(self._get_language(), "alert.openView")]))

    async def send_test(self) -> None:
        await self._send("alert.testTitle", format_phrase(self._get_language(), "alert.testBody"))

    async def _send(self, title_key: str, body: str) -> None:
        title = format_phrase(self._get_language(), title_key, name=" ".join(self._class_name.split()))
        result = await asyncio.to_thread(
            self._apprise.notify, f"{title}\n{body}", title, "warning", "text", timeout=_TIMEOUT_SECONDS
        )
        if not result:
            reason = " ".join(entry.message for entry in result.logs())
            raise AlertError(Phrase("alert.notDelivered", reason=redact_secrets(reason)[:300]))
