"""Prefetch: while a run waits for input, fill the model's prompt cache with the requests that will probably follow."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from lessonflow.engine.context.step_context import ModelContext, StepContext
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import WATCH_NODE, UserEvent
from lessonflow.engine.execution.speculation import guess_reply, iter_speculative_steps
from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.engine.watch.classifier import PREVIOUS_MESSAGE_COUNT, ChatContext, request_verdicts
from lessonflow.errors import LessonflowError, ModelError
from lessonflow.models import Listener, Model, Reply, Request
from lessonflow.models.protocol import ModelWrapper, SupportsPrefetch

DELAY_SECONDS = 0.5
"""Idle time before a prefetch starts, so that it does not delay a program that answers at once."""
_PLACEHOLDER = "\ufffc"
"""Replaces the user's next message."""


class _RequestCollector(ModelWrapper):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.requests: dict[str, Request] = {}
        """The first request of each node."""
        self.memory: Mapping[str, Any] | None = None
        """The values from which the next reply is guessed. None to end the walk at that request."""

    async def complete(self, request: Request, listener: Listener) -> Reply:
        is_first = self.requests.setdefault(request.node, request) is request
        if self.memory is None or not is_first or not request.schema:
            raise ModelError("A prefetched request has no reply.")
        return guess_reply(request.schema, self.memory)


class Prefetcher:
    """Owns the prefetch task of one run. `get_context` returns the context of the step that waits for input."""

    def __init__(self, get_context: Callable[[], StepContext]) -> None:
        self._get_context = get_context
        self._pending: asyncio.TimerHandle | asyncio.Task[None] | None = None

    def schedule(self) -> None:
        self.cancel()
        self._pending = asyncio.get_running_loop().call_later(DELAY_SECONDS, self._start_task)

    def cancel(self) -> None:
        if self._pending:
            self._pending.cancel()
            self._pending = None

    def _start_task(self) -> None:
        self._pending = asyncio.create_task(_prefetch_requests(self._get_context()))


async def _prefetch_requests(context: StepContext) -> None:
    """Errors are ignored, because the real step reports them."""
    with suppress(LessonflowError):
        model = context.model()
        if isinstance(model, SupportsPrefetch) and model.is_idle():
            await model.prefetch(await _predict_requests(context, model), until=_PLACEHOLDER)


async def _predict_requests(context: StepContext, model: Model) -> list[Request]:
    """The watch's request, those up to the next reply, and the waiting step's own, whose chat other steps share."""
    collector, conversation = _RequestCollector(model), deepcopy(context.conversation)
    definition = context.environment.definition
    if (linked := context.environment.root.linked).watch:
        chat = ChatContext(conversation.get_latest_messages(PREVIOUS_MESSAGE_COUNT))
        with suppress(ModelError):
            await request_verdicts(ModelContext(WATCH_NODE, lambda: collector), linked, _PLACEHOLDER, chat)
    conversation.add("user", _PLACEHOLDER)
    # The memory of a run that has not begun lacks the workflow's variables.
    snapshot = context.snapshot.apply_writes({**definition.variables, **context.snapshot.memory}, {})
    unanswered = replace(
        context, model=lambda: collector, conversation=conversation, snapshot=snapshot, stream=Stream()
    )
    answered = replace(unanswered, answer=UserEvent("", context.node, _PLACEHOLDER))
    for first in (answered, unanswered):
        async for node, step in iter_speculative_steps(first, collector):
            collector.memory = step.snapshot.memory if BEHAVIOURS[node.type].is_predictable else None
    return list(collector.requests.values())
