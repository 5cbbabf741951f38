"""Adapters from a user's function or object to the engine's model interface."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any

from lessonflow._util.redaction import format_exception
from lessonflow.errors import ModelError
from lessonflow.models.call_spans import trace_completion
from lessonflow.models.protocol import CustomModel, Listener, ModelCapabilities, Reply
from lessonflow.models.reasoning import strip_reasoning
from lessonflow.models.request import Request


async def call_user_function(function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    """Call a user's function. A synchronous one runs in a thread, so that it blocks no other run."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **keywords)

    def call_guarded() -> Any:
        try:
            return function(*args, **keywords)
        except (StopIteration, SystemExit) as error:
            # StopIteration cannot pass through a future, and SystemExit would stop the event loop.
            raise RuntimeError(repr(error)) from error

    result = await asyncio.to_thread(call_guarded)
    return await result if inspect.isawaitable(result) else result


def convert_to_reply(result: Any, request: Request, source: str) -> Reply:
    """Convert `result`, from a function or a person, to a `Reply`. `source` begins the error message."""
    if isinstance(result, dict) and "tool_calls" in result and (request.tools or not request.schema):
        return Reply(result.get("text", ""), tool_calls=result["tool_calls"])
    if isinstance(result, dict) and request.schema:
        return Reply(json.dumps(result, ensure_ascii=False))
    if not isinstance(result, str | Reply):
        raise ModelError(f"{source} {type(result).__name__} instead of {'a dict' if request.schema else 'text'}.")
    return Reply(strip_reasoning(result)) if isinstance(result, str) else result


async def _await_user_code(pending: Awaitable[Any], description: str) -> Any:
    try:
        return await pending
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"{description} raised {format_exception(error)}") from error


def _get_version_label(source: object) -> str:
    """Empty unless `source` has a `version`, as nothing else shows whether a user's code has changed."""
    version = getattr(source, "version", None)
    return "" if version is None else f"version {version}"


class FunctionModel:
    is_small = False

    def __init__(self, function: Callable[[Request], Any]) -> None:
        self._function = function
        self.name = f"{getattr(function, '__name__', type(function).__name__)}()"

    @property
    def settings(self) -> str:
        return _get_version_label(self._function)

    @trace_completion
    async def complete(self, request: Request, listener: Listener) -> Reply:
        description = f"The model function {self.name}"

        async def get_reply() -> Reply:
            return convert_to_reply(
                await call_user_function(self._function, request), request, f"{description} returned"
            )

        reply: Reply = await _await_user_code(get_reply(), description)
        return reply

    async def get_capabilities(self) -> ModelCapabilities:
        return ModelCapabilities()

    async def warm(self) -> None:
        pass


class _LoopListener(Listener):
    """Forwards to `listener` on the event loop, also from the thread of a synchronous `complete`."""

    def __init__(self, listener: Listener) -> None:
        self._listener, self._loop = listener, asyncio.get_running_loop()
        self.is_open = True

    def _forward(self, method: Callable[..., None], *arguments: object) -> None:
        self._loop.call_soon_threadsafe(lambda: method(*arguments) if self.is_open else None)

    def text(self, piece: str) -> None:
        self._forward(self._listener.text, piece)

    def restart(self) -> None:
        self._forward(self._listener.restart)

    def notice(self, message: str, fraction: float | None = None) -> None:
        self._forward(self._listener.notice, message, fraction)


class CustomModelAdapter:
    """Supplies defaults for the optional members of a `CustomModel`."""

    def __init__(self, model: CustomModel) -> None:
        self._model = model
        self.name = str(getattr(model, "name", type(model).__name__))
        capabilities = getattr(model, "capabilities", ModelCapabilities())
        if not isinstance(capabilities, ModelCapabilities):
            raise ModelError(f"{self.name}.capabilities is {type(capabilities).__name__}, not lf.ModelCapabilities.")
        self._capabilities, self.is_small = capabilities, capabilities.is_small

    @property
    def settings(self) -> str:
        return _get_version_label(self._model)

    @trace_completion
    async def complete(self, request: Request, listener: Listener) -> Reply:
        description, forwarder = f"The model {self.name}", _LoopListener(listener)
        try:
            result = await _await_user_code(call_user_function(self._model.complete, request, forwarder), description)
            await asyncio.sleep(0)  # Runs the forwarded calls that are still queued.
        finally:
            forwarder.is_open = False
        return convert_to_reply(result, request, f"{description} returned")

    async def get_capabilities(self) -> ModelCapabilities:
        return self._capabilities

    async def warm(self) -> None:
        if warm := getattr(self._model, "warm", None):
            await _await_user_code(call_user_function(warm), f"The model {self.name}")
