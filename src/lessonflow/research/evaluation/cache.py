"""A reply cache keyed by the whole request, so that a repeated study pays only for the requests that changed."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from lessonflow.models import Listener, Model, Reply, Request
from lessonflow.models.protocol import ModelWrapper, sum_if_known

_encode_json = json.JSONEncoder(separators=(",", ":")).encode


class ModelCall(NamedTuple):
    """One completed request: its cache key, its reply and its duration."""

    key: str
    reply: Reply
    seconds: float

    def to_json(self) -> dict[str, Any]:
        reply = {name: getattr(self.reply, name) for name in Reply.__slots__}
        return {"reply": reply | {"settings": dict(self.reply.settings)}, "seconds": self.seconds}


class CacheMissError(BaseException):
    """A request missed the cache, and `may_call` forbids calling the model.

    It derives from `BaseException` so that a step's error handling does not record it as a failed trial.
    """


class CachedModel(ModelWrapper):
    """A caching model wrapper for one trial. Replies are saved only on `commit`, as they may prove malformed."""

    def __init__(
        self,
        model: Model,
        repeat: int,
        load_reply: Callable[[str], dict[str, Any] | None],
        save_reply: Callable[[str, dict[str, Any]], None],
        may_call: Callable[[], bool],
    ) -> None:
        super().__init__(model)
        self._repeat, self._load_reply, self._save_reply, self.may_call = repeat, load_reply, save_reply, may_call
        self._uncommitted_calls: list[ModelCall] = []
        self.calls: list[ModelCall] = []
        self.paid_calls: list[ModelCall] = []
        """The subset of `calls` that missed the cache."""
        self.failure_count = 0
        """The number of calls that raised an exception."""

    async def complete(self, request: Request, listener: Listener) -> Reply:
        request_parts = [
            request.node,
            request.messages,
            request.schema,
            request.tools,
            sorted(request.settings.items()),
        ]
        key = hashlib.sha256(
            _encode_json([self.name, self.settings, self._repeat, *request_parts]).encode()
        ).hexdigest()[:32]
        if self._is_cacheable and (cache_entry := self._load_reply(key)):
            self.calls.append(ModelCall(key, Reply(**cache_entry["reply"]), cache_entry["seconds"]))
            return self.calls[-1].reply
        if not self.may_call():
            raise CacheMissError
        start_time = time.perf_counter()
        try:
            reply = await self.model.complete(request, listener)
        except Exception:
            self.failure_count += 1
            raise
        self.add_paid_call(ModelCall(key, reply, time.perf_counter() - start_time))
        return reply

    @property
    def _is_cacheable(self) -> bool:
        """Empty `settings`, as for a function without a version, would not invalidate the key on a change."""
        return bool(self.settings)

    def add_paid_call(self, call: ModelCall) -> None:
        for calls in (self.calls, self.paid_calls, self._uncommitted_calls):
            calls.append(call)

    def commit(self, is_usable: bool) -> None:
        """Save the replies since the last commit if `is_usable`, and otherwise discard them."""
        for call in self._uncommitted_calls if is_usable and self._is_cacheable else ():
            self._save_reply(call.key, call.to_json())
        self._uncommitted_calls.clear()


def sum_costs(calls: Sequence[ModelCall]) -> float | None:
    return sum_if_known(call.reply.cost for call in calls)


def sum_tokens(calls: Sequence[ModelCall]) -> int | None:
    return sum_if_known(count for call in calls for count in (call.reply.input_tokens, call.reply.output_tokens))
