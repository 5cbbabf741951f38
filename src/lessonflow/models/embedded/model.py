"""The embedded model: a small model from Hugging Face, run by llama.cpp, with no key."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lessonflow.errors import ModelError
from lessonflow.models.call_spans import trace_completion
from lessonflow.models.embedded import local_files, local_tools
from lessonflow.models.embedded.local_files import Source
from lessonflow.models.embedded.local_generation import FIELD_SETTINGS, SAMPLING, TEXT_SETTINGS, Generation
from lessonflow.models.embedded.local_runtime import Runtime
from lessonflow.models.protocol import Listener, ModelCapabilities, NoticeOnlyListener, Reply, sum_if_known
from lessonflow.models.request import Request, Turn


class LocalModel:
    is_small = True

    def __init__(self, source: Source) -> None:
        self.name = f"local/{source}" if source else "local"
        self._runtime = Runtime(source or local_files.DEFAULT)
        self._prefetch_task: asyncio.Task[object] | None = None

    @property
    def settings(self) -> str:
        weights = local_files.get_model_directory(self._runtime.source).name
        return f"weights: {weights}, text: {TEXT_SETTINGS}, fields: {FIELD_SETTINGS}, sampling: {SAMPLING}"

    def get_blocking_error(self) -> str | None:
        """Why the model cannot start on this computer now."""
        return self._runtime.get_blocking_error()

    async def warm(self) -> None:
        if error := self.get_blocking_error():
            raise ModelError(error)
        if local_files.find_model_file(self._runtime.source):
            await self._runtime.load_model()

    async def get_capabilities(self) -> ModelCapabilities:
        return ModelCapabilities(
            self._runtime.get_window(),
            supports_images=False,
            min_cached_tokens=200,
            supports_parallel_calls=False,
            is_small=True,
        )

    def is_idle(self) -> bool:
        return bool(self._runtime.get_loaded_model()) and not self._runtime.lock.locked()

    async def prefetch(self, requests: Sequence[Request], *, until: str) -> None:
        if not self.is_idle():
            return
        async with self._runtime.lock:
            self._prefetch_task = asyncio.current_task()
            try:
                async with self._runtime.use_model(Listener()) as model:
                    for request in requests:
                        messages = local_tools.build_messages(request)
                        await Generation(model, request, messages, None, Listener()).prefetch(until)
            finally:
                self._prefetch_task = None

    @trace_completion
    async def complete(self, request: Request, listener: Listener) -> Reply:
        if self._prefetch_task:
            self._prefetch_task.cancel()
        async with self._runtime.lock:
            messages = local_tools.build_messages(request)
            if not request.tools or request.follow_up:
                return await self._generate_reply(request, messages, request.schema, listener)
            # `max_tokens` is meant for the reply, and could truncate the choice of a tool.
            settings = {name: value for name, value in request.settings.items() if name != "max_tokens"}
            choice = await self._generate_reply(
                replace(request, settings=settings),
                *local_tools.build_choice_request(request),
                NoticeOnlyListener(listener),
            )
            if tool_calls := local_tools.parse_tool_calls(choice.text):
                return replace(choice, text="", tool_calls=tool_calls)
            reply = await self._generate_reply(request, messages, request.schema, listener)
        return replace(
            reply,
            input_tokens=sum_if_known([choice.input_tokens, reply.input_tokens]),
            output_tokens=sum_if_known([choice.output_tokens, reply.output_tokens]),
        )

    async def _generate_reply(
        self, request: Request, messages: list[Turn], schema: dict[str, Any] | None, listener: Listener
    ) -> Reply:
        async with self._runtime.use_model(listener) as model:
            return await Generation(model, request, messages, schema, listener).generate_reply()
