"""The client of the process that serves or converts the embedded model."""

import asyncio
import itertools
import json
import os
import sys
from collections.abc import AsyncGenerator, Callable
from typing import Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.embedded import local_worker
from lessonflow.models.protocol import TooLongError

# llama.cpp's threads spin at each barrier. Long spins make it many times slower when two threads share a core.
_OPENMP_ENVIRONMENT = {"GOMP_SPINCOUNT": "2000"}
_LOG_BYTES = 700
_MAX_LINE_BYTES = 1 << 26
"""A rendered prompt comes back as one line."""


class Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self._request_ids = itertools.count()
        self._log_tail = b""
        self._log_task = asyncio.create_task(self._read_log())

    @classmethod
    async def start(
        cls,
        *arguments: object,
        options: dict[str, Any] | None = None,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> Worker:
        """Returns once the worker has loaded the model, or converted it."""
        pipe = asyncio.subprocess.PIPE
        # A new session, because interrupting a cell signals the kernel's whole process group.
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            local_worker.__file__,
            *map(str, arguments),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            limit=_MAX_LINE_BYTES,
            start_new_session=True,
            env=_OPENMP_ENVIRONMENT | dict(os.environ),
        )
        worker = cls(process)
        if options:
            worker._send_message(options)
        while "fraction" in (message := await worker._receive_message()):
            on_progress(message["fraction"])
        if "error" in message:
            raise ModelError(Phrase(message["error"], **message["values"]))
        return worker

    async def stream_chunks(self, path: str, body: dict[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        """Call the endpoint `path` of llama.cpp's server. Cancelling the caller cancels the request."""
        request_id = next(self._request_ids)
        self._send_message({"id": request_id, "path": path, "body": body})
        try:
            while True:
                message = await self._receive_message()
                if message["id"] != request_id:
                    continue
                if (chunk := message["chunk"]) is None:
                    return
                if error := chunk.get("error"):
                    if error["type"] == "exceed_context_size_error":
                        raise TooLongError
                    raise ModelError(Phrase("local.failed", reason=error["message"]))
                yield chunk
        except asyncio.CancelledError:
            self._send_message({})
            raise

    async def post_json(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        (response,) = [chunk async for chunk in self.stream_chunks(path, body)]
        return response

    def close(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def _send_message(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    async def _receive_message(self) -> Any:
        assert self.process.stdout
        if line := await self.process.stdout.readline():
            return json.loads(line)
        if await self.process.wait() == -9:
            raise ModelError(Phrase("local.killed"))
        await self._log_task
        reason = " ".join(self._log_tail.decode(errors="replace").split()) or f"exit status {self.process.returncode}"
        raise ModelError(Phrase("local.failed", reason=reason))

    async def _read_log(self) -> None:
        assert self.process.stderr
        while data := await self.process.stderr.read(4096):
            self._log_tail = (self._log_tail + data)[-_LOG_BYTES:]
