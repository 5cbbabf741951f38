"""Custom views for some values in the author's chat. `src/frontend/chat/requests/value-views.tsx` renders them."""

from collections.abc import Callable
from typing import Protocol

from lessonflow.chat.marks import MarkReview, RubricTotal
from lessonflow.chat.protocol import View
from lessonflow.chat.session import ChatSession


class ValueView(Protocol):
    """A view provider, which may also define actions."""

    name: str

    def view(self) -> View | None:
        """Return None if there is nothing to display. Called on every render, so cache the view until it changes."""


VALUE_VIEWS: list[Callable[[ChatSession], ValueView]] = [RubricTotal, MarkReview]
