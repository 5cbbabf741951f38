"""The protocol between Python and a browser: views go out, and calls to actions come in.

Each view's name and type are declared in a TypedDict whose name ends in `Views`. The browser's types are generated from
those declarations and from the signature of each `@action`.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

import msgspec

from lessonflow.errors import LessonflowError, StepError

BATCH_SECONDS = 0.05
"""The minimum interval between two view updates. Jupyter silently drops messages that exceed its rate limit."""

type Response = dict[str, Any]
"""The outcome of an action: `{"result": ...}`, `{"error": ...}`, or `{}` if the run's status reports the failure."""


class View(msgspec.Struct, rename="camel"):
    """Data for the browser, whose TypeScript type is generated from this one."""


class ViewCache:
    """Holds each view with the source that it was built from, so that it is rebuilt only when that source changes."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[object, Any]] = {}

    def get_or_build[T](self, name: str, source: object, build_view: Callable[[], T]) -> T:
        """Return the same object for as long as `source` compares equal, so that callers can compare by identity."""
        entry = self._entries.get(name)
        if entry is None or entry[0] != source:
            self._entries[name] = entry = source, build_view()
        view: T = entry[1]
        return view

    def update_source(self, name: str, source: object) -> bool:
        """Record `source` for a view that the caller stores itself, and return whether it differs from the last."""
        previous = self._entries.get(name)
        self.get_or_build(name, source, lambda: None)
        return self._entries[name] is not previous

    def invalidate(self, name: str) -> None:
        self._entries.pop(name, None)

    def clear(self) -> None:
        self._entries.clear()


def action[F: Callable[..., Any]](method: F) -> F:
    """Mark a method that the browser may call. An async one runs on the background loop."""
    method.is_action = True  # type: ignore[attr-defined]
    return method


def find_action(actors: Iterable[object], name: str) -> Callable[..., Any]:
    for actor in actors:
        if getattr(getattr(type(actor), name, None), "is_action", False):
            handler: Callable[..., Any] = getattr(actor, name)
            return handler
    raise LessonflowError(f'There is no action "{name}".')


def dispatch_action(
    get_actors: Callable[[], Iterable[object]],
    name: str,
    arguments: Sequence[Any],
    format_error: Callable[[Exception], str],
) -> Response | Awaitable[Response]:
    """Call the action `name`, and convert its result or exception to a response.

    A synchronous action runs on the calling thread. For an async one, the return value is an awaitable.
    """

    def build_error_response(error: Exception) -> Response:
        return {} if isinstance(error, StepError) else {"error": format_error(error)}

    async def await_response(result: Awaitable[Any]) -> Response:
        try:
            return {"result": to_plain(await result)}
        except asyncio.CancelledError:  # The run was stopped, which its status reports.
            return {}
        except Exception as error:
            return build_error_response(error)

    try:
        result = find_action(get_actors(), name)(*arguments)
        return await_response(result) if inspect.isawaitable(result) else {"result": to_plain(result)}
    except Exception as error:
        return build_error_response(error)


def _encode_subclass(value: object) -> object:
    if isinstance(value, str):  # Such as `Phrase`.
        return str.__str__(value)
    if isinstance(value, float):  # Such as `numpy.float64`.
        return float(value)
    raise TypeError(f"A view cannot hold a value of type {type(value).__name__}.")


def to_plain(value: object) -> Any:
    """Convert views to dicts and lists."""
    return msgspec.to_builtins(value, enc_hook=_encode_subclass)


def to_json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=_encode_subclass).decode()
