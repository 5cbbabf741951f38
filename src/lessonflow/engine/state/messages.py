"""A run's messages, and the read-only view of its memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from lessonflow._util.clock import to_local_datetime
from lessonflow._util.html_table import render_html_table
from lessonflow.errors import format_suggestion


@dataclass(frozen=True, slots=True)
class Message:
    """One message of the user or the assistant."""

    id: str
    role: Literal["user", "assistant"]
    text: str
    node: str
    """The node that wrote it, or that it answers."""
    folded: bool = field(default=False, repr=False)
    files: tuple[str, ...] = field(default=(), repr=False)
    """The names of the attached files."""
    step: int | None = field(default=None, repr=False)
    """The index in `run.steps` of the step that wrote it."""
    saved_as: str = field(default="", repr=False)
    """The memory field in which it was saved."""
    timestamp: float = field(default=0, repr=False, compare=False)
    model_text: str | None = field(default=None, repr=False)
    """The text that is sent to models instead of `text`."""
    is_private: bool = field(default=False, repr=False)
    """True if it is not sent to models."""

    @property
    def time(self) -> datetime:
        return to_local_datetime(self.timestamp)


def get_latest_user_text(messages: Sequence[Message]) -> str:
    return next(
        (message.text for message in reversed(messages) if message.role == "user" and not message.is_private), ""
    )


class State(Mapping[str, Any]):
    """The memory, read by key or by attribute. Values are returned as deep copies."""

    __slots__ = ("_get_memory",)

    def __init__(self, get_memory: Callable[[], Mapping[str, Any]]) -> None:
        self._get_memory = get_memory

    def __getitem__(self, name: str) -> Any:
        return deepcopy(self._get_memory()[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._get_memory())

    def __len__(self) -> int:
        return len(self._get_memory())

    def __getattribute__(self, name: str) -> Any:
        # A field named "items" or "values" takes precedence over the method of that name.
        if not name.startswith("_") and name != "keys" and name in self._get_memory():
            return self[name]
        return super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        field_names = () if name.startswith("_") else self
        raise AttributeError(f'The memory has no "{name}" yet.{format_suggestion(name, field_names)}')

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and dict(self) == dict(other)

    __hash__ = None  # type: ignore[assignment]

    def __dir__(self) -> list[str]:
        return list(self)

    _ipython_key_completions_ = __dir__

    def __repr__(self) -> str:
        return f"State({dict(self)!r})"

    def _repr_html_(self) -> str:
        return (
            render_html_table(("field", "value"), self._get_memory().items()) if self else "The memory is empty so far."
        )
