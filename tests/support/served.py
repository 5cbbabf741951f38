"""A real `lessonflow serve` process, and a client for the learners' page that needs no browser."""

import asyncio
import itertools
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import aiohttp
from yarl import URL

import lessonflow as lf
from lessonflow._util import background
from support.lab import find_free_port

PHONE_OPTIONS = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
DEFAULT_WATCH_WORKFLOW = """
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., wait: true, next: talk}
"""
CHAT_WORKFLOW = "watch: {}" + DEFAULT_WATCH_WORKFLOW


def reply_with_constant(request):
    """A stand-in model for `CHAT_WORKFLOW`."""
    return "Go on"


def list_view_flags(classroom):
    """Return the flags that the teacher's browser receives, in display order."""
    class_view = background.run_blocking(classroom._poll_class("", "", [])).class_view
    return [flag for row in class_view.rows for flag in row.flags]


@contextmanager
def run_serve_command(*arguments, environment=None, port=None, **options):
    """Yield the process, with the URL that it printed as its `link` attribute."""
    command = [sys.executable, "-P", "-m", "lessonflow", "serve", "--port", str(port or find_free_port()), *arguments]
    environment = os.environ | (environment or {})
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            process.link = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.terminate()


def apply_diff(old, diff):
    if "keys" in diff:
        return old | {key: apply_diff(old[key], key_diff) for key, key_diff in diff["keys"].items()}
    if "keep" in diff:
        return old[slice(*diff["keep"])] + diff["add"]
    return old + diff["append"] if "append" in diff else diff["set"]


class TabClient:
    """Implements the protocol of page/socket.ts. Clients that share `cookies` are tabs of one browser."""

    def __init__(self, link, cookies=None, ssl=True):
        self.link, self.cookies, self.ssl = URL(link), {} if cookies is None else cookies, ssl
        self.views, self.frames, self.socket, self.http_session = {}, [], None, None
        self._responses, self._call_ids, self._frame_received = {}, itertools.count(), asyncio.Event()

    def _build_headers(self):
        return {"Cookie": "; ".join(map("=".join, self.cookies.items()))}

    async def fetch_status(self, path="", data=None):
        """Return the HTTP status code."""
        self.http_session = self.http_session or aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
        url, method = self.link.join(URL(path)), "GET" if data is None else "POST"
        async with self.http_session.request(
            method, url, data=data, headers=self._build_headers(), ssl=self.ssl
        ) as response:
            self.cookies |= {name: cookie.value for name, cookie in response.cookies.items()}
            if response.history:
                self.link = response.url
            return response.status

    async def open(self):
        """Connect, or reconnect."""
        if not self.cookies or not self.http_session:
            assert await self.fetch_status() == 200
        url = (self.link / "chat/").with_query(run=self.views.get("_status", {}).get("run", ""))
        self.socket = await self.http_session.ws_connect(url, headers=self._build_headers(), ssl=self.ssl)
        self.learner = None
        self._reader_task = asyncio.create_task(self._read_frames(self.socket))
        await self.wait_until(lambda: self.learner)
        return self

    async def _read_frames(self, socket):
        while (message := await socket.receive()).type is aiohttp.WSMsgType.TEXT:
            self.frames.append(message.data)
            frame = json.loads(message.data)
            for name, diff in frame.get("changes", {}).items():
                self.views[name] = apply_diff(self.views.get(name), diff)
            self.learner = frame.get("learner", self.learner)
            self._responses[frame.get("call")] = frame
            self._frame_received.set()
            self._frame_received.clear()
        self.close_reason = message.extra or ""
        self._frame_received.set()
        self._frame_received.clear()

    async def wait_until(self, condition, timeout_seconds=30):
        async with asyncio.timeout(timeout_seconds):
            while not condition():
                if self._reader_task.done():
                    raise ConnectionError(
                        f"The socket has closed with code {self.socket.close_code} {self.close_reason}"
                    )
                await self._frame_received.wait()

    async def request_action(self, action, *args, data=None):
        """Return the whole response frame."""
        text = json.dumps({"call": (call_id := str(next(self._call_ids))), "action": action, "args": args})
        await (self.socket.send_str(text) if data is None else self.socket.send_bytes(text.encode() + b"\n" + data))
        await self.wait_until(lambda: call_id in self._responses)
        return self._responses.pop(call_id)

    async def call_action(self, action, *args):
        """Return the error message, or None on success."""
        return (await self.request_action(action, *args)).get("error")

    async def send_message(self, text):
        return await self.call_action("_send_message", text, self.last_message_id)

    async def answer(self, *texts):
        """Send each text when the lesson waits for it."""
        for text in texts:
            await self.wait_until(lambda: self.request)
            assert await self.send_message(text) is None

    async def upload_file(self, group, name, data):
        (key,) = (await self.request_action("_announce_uploads", group, [[name, len(data)]]))["result"]
        return key and (await self.request_action("_upload_chunk", key, 0, data=data))["result"]

    async def close(self):
        if self.http_session:
            await self.http_session.close()

    @property
    def messages(self):
        return self.views["_transcript"]["messages"]

    @property
    def texts(self):
        return [message["text"] for message in self.messages]

    @property
    def last_message_id(self):
        return next((message["id"] for message in self.messages[-1:]), None)

    @property
    def request(self):
        return self.views["_input"]["request"]

    @property
    def activity(self):
        return self.views["_status"]["activity"]


QUIZ_WORKFLOW = """
name: Quiz
nodes:
  start: {type: start, wait: false, next: sum}
  sum: {type: question, text: "2 + 2?", answer_type: number, answer: "4", hints: [Count.], points: 2, next: half}
  half: {type: question, text: "1 / 2?", answer_type: number, answer: "0.5", next: end}
  end: {type: end, message: "{{ score.points }} of {{ score.max_points }}"}
"""


def save_workflow(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    return lf.load(path)


def get_columns(table, *names):
    """Return the rows of a DataFrame as lists, with None for a missing value."""
    return table[list(names)].astype(object).where(table.notna(), None).to_numpy().tolist()


def read_store_bytes():
    return b"".join(path.read_bytes() for path in Path(".lessonflow").glob("runs.db*") if path.is_file())
