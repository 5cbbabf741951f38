"""The interface between the engine and a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.request import Request

BYTES_PER_TOKEN = 3
"""On the low side, as Danish and Dutch take more tokens than English."""


class TooLongError(ModelError):
    def __init__(self, message: str = "") -> None:
        super().__init__(message or Phrase("model.tooLong"))


class SafetyRefusalError(ModelError):
    """The provider's content filter, or the model's own safety policy, blocked the request or the reply."""


def create_no_vision_error(name: str, model: str) -> ModelError:
    return ModelError(Phrase("model.blind", name=name, model=model))


class ModelCapabilities(NamedTuple):
    """What a model supports. The engine reads these fields, and never a model's class or name."""

    context_window: int | None = None
    """The context window in tokens. None if it is unknown."""
    supports_images: bool = True
    """Whether the model accepts images."""
    min_cached_tokens: int | None = None
    """The minimum prefix length, in tokens, that its prompt cache stores. None if it has no prompt cache."""
    supports_parallel_calls: bool = True
    """Whether concurrent requests run in parallel."""
    max_images: int | None = None
    """The provider's limit on images in one request. None if there is no known limit."""
    is_small: bool = False
    """Whether it is for trials only. Such a model gets shorter requests, with instructions next to the input."""
    supports_unattended_calls: bool = True
    """False if a person writes each reply, as in a rehearsal."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's output for one request, with its usage."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """In US dollars. None when unknown, which is not the same as free."""
    tool_calls: Sequence[dict[str, Any]] = ()
    """Each with a `name` and `arguments` (a dict or JSON text), and an `id` if the provider gave one."""
    thoughts: dict[str, Any] | None = None
    """What the provider wants back with the tool calls, such as Claude's signed thinking."""
    version: str = ""
    """The exact model that answered, as its provider names it. Empty when unknown."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The model settings that were sent."""
    ignored: Sequence[str] = ()
    """The names of the request's settings that were left out, as the model does not support them."""
    confidence: Mapping[str, float] = field(default_factory=dict)
    """For each enum field, the probability that the model gave to the value it chose. Empty when unknown."""
    probabilities: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each enum field, the probability of each of its values. They sum to 1. Empty when unknown."""


def sum_if_known[N: (int, float)](values: Iterable[N | None]) -> N | None:
    """Sum token counts or costs. None if any value is None."""
    parts = list(values)
    return None if None in parts else sum(filter(None, parts))


class Listener:
    """Receives a reply while it is generated. The base class discards it."""

    def text(self, piece: str) -> None:
        """Append `piece` to the reply."""

    def restart(self) -> None:
        """Discard the text received so far, because the request is sent again."""

    def notice(self, message: str, fraction: float | None = None) -> None:
        """Report the reason for a delay as a `Phrase`, which a learner may read. An empty `message` clears it."""

    async def ask(self, request: Request) -> Reply:
        """Request the reply from a person instead of a model."""
        raise ModelError("A rehearsal works in a chat only, where you can play the model. Choose a real model here.")


class NoticeOnlyListener(Listener):
    """Forwards notices, and discards the reply's text."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def notice(self, message: str, fraction: float | None = None) -> None:
        self._listener.notice(message, fraction)

    async def ask(self, request: Request) -> Reply:
        return await self._listener.ask(request)


class CustomModel(Protocol):
    """The interface that `model=` accepts, exported as `lf.Model`. Only `complete` is required.

    Optional attributes: `name` (by default the class name), `capabilities` (a `ModelCapabilities`), `version` (lets a
    study cache replies; change it when the model changes) and `async warm()`, which is called before the first request.
    """

    async def complete(self, request: Request, listener: Listener) -> Reply | str | dict[str, Any]:
        """Return the reply, optionally streaming it to `listener.text`. Raise `ModelError` with a user message."""


@runtime_checkable
class Model(Protocol):
    """The full interface that the engine calls. `models.resolve_model` adapts a function or a `CustomModel` to it."""

    @property
    def name(self) -> str: ...

    @property
    def is_small(self) -> bool:
        """`is_small` of its capabilities, for a client that labels the model and cannot await them."""

    @property
    def settings(self) -> str:
        """Everything besides the name and the request that determines a reply. Empty if that is unknown."""

    async def complete(self, request: Request, listener: Listener) -> Reply:
        """Raises `ModelError`, with a message for the user."""

    async def get_capabilities(self) -> ModelCapabilities: ...

    async def warm(self) -> None:
        """Do the initialisation that would delay the first reply, without downloading anything.

        Raises `ModelError` if it is already known that the model cannot answer.
        """


@runtime_checkable
class SupportsPrefetch(Protocol):
    """A model whose prompt cache can be filled at no charge. A `ModelWrapper` hides this capability."""

    def is_idle(self) -> bool:
        """Whether the model is loaded and serves no request."""

    async def prefetch(self, requests: Sequence[Request], *, until: str) -> None:
        """Cache each request up to the text `until`. A call of `complete` cancels the calling task."""


class ModelWrapper:
    """Delegates to `model`. Subclasses override `complete`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name, self.is_small = model.name, model.is_small

    @property
    def settings(self) -> str:
        return self.model.settings

    async def complete(self, request: Request, listener: Listener) -> Reply:
        return await self.model.complete(request, listener)

    async def get_capabilities(self) -> ModelCapabilities:
        capabilities = await self.model.get_capabilities()
        return capabilities._replace(is_small=True) if self.is_small else capabilities

    async def warm(self) -> None:
        await self.model.warm()
