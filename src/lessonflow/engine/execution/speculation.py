"""Speculative requests: ask for the next reply before it is certain to be needed."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import Any

from lessonflow.engine.context.step_context import StepContext, Trace
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.execution.executor import execute_node
from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.engine.state.conversation import count_bytes
from lessonflow.engine.state.request_codec import TextTable
from lessonflow.errors import ModelError
from lessonflow.models import Listener, Model, Reply, Request
from lessonflow.models.protocol import BYTES_PER_TOKEN, ModelWrapper, sum_if_known
from lessonflow.workflow.expressions.randomness import RandomSource
from lessonflow.workflow.nodes import Node

MAX_ROUTE = 20
_BLANKS = {"string": "", "number": 0, "boolean": False, "array": []}


async def iter_speculative_steps(first: StepContext, model: Model) -> AsyncIterator[tuple[Node, StepContext]]:
    """Runs steps and saves nothing, until one fails or speaks. Each is given just before it runs."""
    name, answer, snapshot, completed = first.node, first.answer, first.snapshot, Counter(first.run_counts)
    for _ in range(MAX_ROUTE):
        environment = first.environment.resolve(name)
        node = environment.definition.nodes.get(name.removeprefix(environment.prefix))
        # A search that goes before the call is a tool's work, which has to wait for the real step.
        if not (node and node.is_executable and BEHAVIOURS[node.type].can_speculate) or node.get_search_queries():
            return
        context = replace(first, node=name, model=lambda: model, stream=Stream(), trace=Trace(), answer=answer)
        context.environment, context.snapshot, context.run_counts = environment, snapshot, completed
        context.random = RandomSource(snapshot.seed, snapshot.random_epoch, name == first.node and first.random.is_used)
        yield node, context
        event, _ = await execute_node(node, context, TextTable())
        if event.next is None or event.message_id:
            return
        completed[name] += 1
        name, answer, snapshot = event.next, None, snapshot.apply_step(event)


def guess_reply(schema: Mapping[str, Any], memory: Mapping[str, Any]) -> Reply:
    """A reply in which each field keeps its value in `memory`, or is blank."""
    fields = schema["properties"].items()
    blanks = {name: part["enum"][0] if "enum" in part else _BLANKS[part["type"]] for name, part in fields}
    return Reply(json.dumps({name: memory.get(name, blank) for name, blank in blanks.items()}))


class Speculation:
    """Walks on from a step as far as its first call to the model, which is made and held back.

    With `guess`, it goes on past an evaluate step as if the fields kept their values, and holds the next reply too.
    The walk never gets a real reply, so it runs no tool and saves nothing. The real steps adopt the calls that fit.
    """

    def __init__(self, context: StepContext, *, guess: bool) -> None:
        self.route = {context.node}
        """The nodes that are expected."""
        self._calls: list[_DeferredCall] = []
        self._has_deferred_call = False
        self._wasted_tokens = 0
        self._walk = asyncio.create_task(self._walk_route(context, guess))

    async def _walk_route(self, context: StepContext, guess: bool) -> None:
        try:
            model = context.model()
            if not (await model.get_capabilities()).supports_parallel_calls:
                return
        except ModelError:
            return  # The real step reports it.
        deferring_model = _DeferringModel(model, self)
        async for node, step in iter_speculative_steps(context, deferring_model):
            self.route.add(step.node)
            deferring_model.memory = step.snapshot.memory if guess and BEHAVIOURS[node.type].is_predictable else None

    def hold(self, model: Model, request: Request, *, guessed: bool) -> None:
        """Of the calls whose replies are guessed, only the first is sure to be needed."""
        if not (guessed and self._has_deferred_call):
            self._calls.append(_DeferredCall(model, request))
            self._has_deferred_call = True

    async def adopt(self, model: Model, request: Request) -> _DeferredCall | None:
        """The held call that is this very call. Another of the same node is dropped."""
        if not self._walk.done():
            await asyncio.wait([self._walk])
        call = next((call for call in self._calls if call.node == request.node), None)
        if call:
            self._calls.remove(call)
            if call.is_for(model, request):
                return call
            self._wasted_tokens += call.cancel()
        return None

    def is_over(self, next_node: str | None) -> bool:
        """Whether nothing more can come of it, now that the run goes on to `next_node`."""
        return next_node is None or (self._walk.done() and (not self._calls or next_node not in self.route))

    def drop(self) -> int:
        """Cancel all calls, and return the number of wasted tokens."""
        self._walk.cancel()
        calls, self._calls = self._calls, []
        return self._wasted_tokens + sum(call.cancel() for call in calls)


class _DeferringModel(ModelWrapper):
    def __init__(self, model: Model, speculation: Speculation) -> None:
        super().__init__(model)
        self.memory: Mapping[str, Any] | None = None
        """What to guess the reply from. None to stop at this call."""
        self._speculation = speculation

    async def complete(self, request: Request, listener: Listener) -> Reply:
        guessed = self.memory is not None and not request.follow_up
        if not request.follow_up:
            self._speculation.hold(self.model, request, guessed=guessed)
        if self.memory is None or not guessed or not request.schema:
            raise asyncio.CancelledError  # Ends the walk.
        return guess_reply(request.schema, self.memory)


class AdoptingModel(ModelWrapper):
    """The model of a real step."""

    def __init__(self, model: Model, speculation: Speculation) -> None:
        super().__init__(model)
        self._speculation = speculation

    async def complete(self, request: Request, listener: Listener) -> Reply:
        call = await self._speculation.adopt(self.model, request)
        return await (call.release(listener) if call else self.model.complete(request, listener))


class _DeferredCall(Listener):
    """A model call whose streamed text is buffered until a step adopts it."""

    def __init__(self, model: Model, request: Request) -> None:
        self.node, self._name, self._request = request.node, model.name, request
        self._pieces: list[str] = []
        self._listener = Listener()
        self._task = asyncio.create_task(model.complete(request, self))
        self._task.add_done_callback(lambda task: task.cancelled() or task.exception())

    def text(self, piece: str) -> None:
        self._pieces.append(piece)
        self._listener.text(piece)

    def restart(self) -> None:
        self._pieces.clear()
        self._listener.restart()

    def notice(self, message: str, fraction: float | None = None) -> None:
        self._listener.notice(message, fraction)

    def is_for(self, model: Model, request: Request) -> bool:
        keys = ("tools", "settings", "schema", "messages")
        return model.name == self._name and all(getattr(request, key) == getattr(self._request, key) for key in keys)

    async def release(self, listener: Listener) -> Reply:
        self._listener = listener
        if self._pieces:
            listener.text("".join(self._pieces))
        return await self._task

    def cancel(self) -> int:
        """The provider's count of its tokens or, as a call that is cut short gets none, an estimate."""
        self._task.cancel()
        if self._task.done() and not self._task.cancelled() and not self._task.exception():
            reply = self._task.result()
            self._pieces = [reply.text]
            if (tokens := sum_if_known([reply.input_tokens, reply.output_tokens])) is not None:
                return tokens
        texts = [*(text for _, text in self._request.readable()), *self._pieces]
        return sum(map(count_bytes, texts)) // BYTES_PER_TOKEN + 1
