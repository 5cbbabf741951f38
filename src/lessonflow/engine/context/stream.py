"""The part of the running step that is not in the log yet."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from lessonflow._util.ids import generate_id
from lessonflow._util.signals import Signal
from lessonflow.engine.events import ToolCallRecord
from lessonflow.engine.state.progress import Progress
from lessonflow.models import Listener, Reply, Request


class Cue(NamedTuple):
    """A call that waits for the designer to play the model."""

    id: str
    request: Request
    reply: asyncio.Future[Reply]


class Stream(Listener):
    def __init__(self, changed: Signal | None = None, on_cue: Callable[[], None] | None = None) -> None:
        self.pieces: list[str] = []
        self.waiting: tuple[str, float | None] = ("", None)
        self.tool_calls: list[ToolCallRecord] = []
        self.items: list[tuple[str, Progress]] = []
        """A subagent's, each with its label."""
        self.changed = changed or Signal()
        self.cues: list[Cue] = []
        self._on_cue = on_cue
        self._settled = 0

    def text(self, piece: str) -> None:
        self.pieces.append(piece)
        self.changed.fire()

    def commit_text(self) -> None:
        """What has been said so far stays, whatever happens to the model's next reply."""
        self.pieces += ["\n\n"] if self.pieces[self._settled :] else []
        self._settled = len(self.pieces)

    def restart(self) -> None:
        self.pieces = self.pieces[: self._settled]

    def notice(self, message: str, fraction: float | None = None) -> None:
        self.waiting = (message, fraction)
        self.changed.fire()

    async def ask(self, request: Request) -> Reply:
        if self._on_cue is None:
            return await super().ask(request)
        self.cues.append(cue := Cue(generate_id(), request, asyncio.get_running_loop().create_future()))
        self._on_cue()
        try:
            return await cue.reply
        finally:
            self.cues = [other for other in self.cues if other is not cue]


class QuietStream(Stream):
    """For work beside a step: it shows why the user waits, such as a download, and nothing else."""

    def __init__(self, parent: Stream) -> None:
        super().__init__()
        self._parent = parent

    def notice(self, message: str, fraction: float | None = None) -> None:
        self._parent.notice(message, fraction)

    async def ask(self, request: Request) -> Reply:
        return await self._parent.ask(request)
