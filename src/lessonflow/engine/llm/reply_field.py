"""Show one field of a JSON reply while it is being written, and none of the others."""

from pydantic_core import from_json

from lessonflow.models.protocol import Listener, NoticeOnlyListener


class FieldStreamer(NoticeOnlyListener):
    def __init__(self, listener: Listener, name: str) -> None:
        super().__init__(listener)
        self._name = name
        self._received = self._streamed = ""
        self._is_complete = False

    def text(self, piece: str) -> None:
        if self._is_complete:
            return
        self._received += piece
        try:
            values = from_json(self._received[self._received.index("{") :], allow_partial="trailing-strings")
        except ValueError:
            return  # The field is displayed once the whole reply has been parsed.
        if isinstance(value := values.get(self._name), str) and value.startswith(self._streamed):
            if value != self._streamed:
                self._listener.text(value[len(self._streamed) :])
            self._streamed, self._is_complete = value, next(reversed(values)) != self._name

    def restart(self) -> None:
        self._received, self._streamed, self._is_complete = "", "", False
        self._listener.restart()
