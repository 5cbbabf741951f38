"""A signal that notifies listeners of a change."""

from collections.abc import Callable
from weakref import WeakMethod


class Signal:
    """Holds bound methods by weak reference, so that a connection does not keep a widget alive."""

    def __init__(self) -> None:
        self._listeners: list[WeakMethod[Callable[[], None]]] = []

    def connect(self, method: Callable[[], None]) -> None:
        self.disconnect(method)
        self._listeners = [*self._listeners, WeakMethod(method)]

    def disconnect(self, method: Callable[[], None]) -> None:
        self._listeners = [ref for ref in self._listeners if ref() not in (None, method)]

    def fire(self) -> None:
        for ref in self._listeners:
            if listener := ref():
                listener()
