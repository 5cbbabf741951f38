"""The WebSocket connection of one page: it receives action calls, and sends responses and view diffs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from aiohttp import WSMsgType, web

from lessonflow.chat.protocol import BATCH_SECONDS, dispatch_action, to_json, to_plain
from lessonflow.serving.learner_session import LearnerSession
from lessonflow.serving.web.view_diff import ViewDiff, compute_diff

MAX_CONCURRENT_ACTIONS = 16
"""Per connection. At this limit, the next call is read only after one has completed."""


class _ActionCall(msgspec.Struct):
    """In a binary frame, a newline and the payload follow it. An empty `action` is a heartbeat."""

    call: str = ""
    action: str = ""
    args: list[Any] = []
    active: bool = False
    """In a heartbeat, whether the learner has touched the page since the previous one."""


class Refusal(NamedTuple):
    """The close code and reason of a WebSocket, which `page/socket.ts` reads."""

    code: int
    reason: bytes = b""


class PageConnection:
    def __init__(
        self, socket: web.WebSocketResponse, session: LearnerSession, check_access: Callable[[bool], Refusal | None]
    ) -> None:
        """`check_access` is called for each frame, with whether it shows that the learner is present."""
        self.socket, self.session, self.check_access = socket, session, check_access
        self._sent_views: dict[str, tuple[object, Any]] = {}
        """By name, the last view that was sent and its plain-data form."""
        self._responses: list[dict[str, Any]] = [{"learner": session.learner}]
        self._wakeup = asyncio.Event()
        self._call_tasks: set[asyncio.Task[None]] = set()

    def _wake(self) -> None:
        self._wakeup.set()

    async def handle_messages(self) -> None:
        """Return when the socket has closed and all its calls have completed."""
        self.session.changed.connect(self._wake)
        writer = asyncio.create_task(self._write_frames())
        try:
            with suppress(msgspec.MsgspecError, UnicodeError):
                await self._read_calls()
        finally:
            self.session.changed.disconnect(self._wake)
            writer.cancel()
        await self.socket.close()
        await asyncio.gather(*self._call_tasks)

    async def _read_calls(self) -> None:
        async for frame in self.socket:
            if frame.type is WSMsgType.TEXT:
                call = msgspec.json.decode(frame.data, type=_ActionCall)
            elif frame.type is WSMsgType.BINARY:
                header, _, data = frame.data.partition(b"\n")
                (call := msgspec.json.decode(header, type=_ActionCall)).args.append(data)
            else:
                return
            if refusal := self.check_access(bool(call.action or call.active)):
                await self.socket.close(code=refusal.code, message=refusal.reason)
                return
            self._responses = self._responses or [{}]
            self._wake()
            if call.action:
                self._call_tasks.add(task := asyncio.create_task(self._perform_call(call)))
                task.add_done_callback(self._call_tasks.discard)
            if len(self._call_tasks) >= MAX_CONCURRENT_ACTIONS:
                await asyncio.wait(self._call_tasks, return_when=asyncio.FIRST_COMPLETED)

    async def _perform_call(self, call: _ActionCall) -> None:
        response = dispatch_action(self.session.get_actors, call.action, call.args, self.session.format_error)
        outcome = response if isinstance(response, dict) else await response
        self._responses = [*filter(None, self._responses), {"call": call.call, **outcome}]
        self.session.changed.fire()

    async def _write_frames(self) -> None:
        """Diffs are computed at send time, so a slow client gets fewer, larger ones and no queue grows."""
        try:
            while True:
                self._wakeup.clear()
                frames, self._responses = self._responses, []
                if diffs := self._collect_diffs():
                    frames[:1] = [{"changes": diffs, **next(iter(frames), {})}]
                for frame in frames:
                    await self.socket.send_str(to_json(frame))
                if diffs:
                    await asyncio.sleep(BATCH_SECONDS)
                await self._wakeup.wait()
        except Exception as error:
            if not isinstance(error, ConnectionError):
                self.session.format_error(error)
            await self.socket.close()

    def _collect_diffs(self) -> dict[str, ViewDiff]:
        diffs = {}
        for name, view in self.session.build_views().items():
            previous_view, previous_data = self._sent_views.get(name, (None, None))
            if view is not previous_view and view != previous_view:
                self._sent_views[name] = view, (data := to_plain(view))
                diffs[name] = compute_diff(previous_data, data)
        return diffs
