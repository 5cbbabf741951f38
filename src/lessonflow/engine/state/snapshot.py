"""A run's memory, documents, files, loop positions and score at one moment."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lessonflow.engine.events import RETURN, LoopPosition, Renamed, Response, StepEvent, compute_digest
from lessonflow.engine.state.score import Score
from lessonflow.files.content import Content

ATTACHED = ""
"""The key in `files` for message attachments."""
WITHHELD = "(withheld)"
"""The key in `files` for the attachments of a flagged or private message. The teacher can open them, and no model is
sent them."""


def rename_keys[T](values: Mapping[str, T], names: Mapping[str, str]) -> dict[str, T]:
    return {names.get(name, name): value for name, value in values.items()}


def compute_item_key(item: Any) -> str:
    """Return the digest that identifies a loop item. It excludes field names, so that they can be renamed."""
    if isinstance(item, dict):
        return compute_digest(sorted(map(compute_item_key, item.values())))
    return compute_digest(list(map(compute_item_key, item)) if isinstance(item, list) else item)


class LoopState(NamedTuple):
    position: LoopPosition
    delivered_keys: tuple[str, ...]
    """The keys of the items that this pass has delivered."""


class Frame(NamedTuple):
    """A call of a sub-workflow that has not returned yet."""

    node: str
    """The qualified name of the calling node."""
    caller_memory: Mapping[str, Any]
    end_node: str | None = None
    """The qualified name of the end node that the callee has reached."""


class OpenResponse(NamedTuple):
    """The attempts at a question that is not over."""

    response: Response
    is_displayed: bool
    """False if the run has left the node since the question was asked."""


class MemorySnapshot(Struct, frozen=True, gc=False):
    """Immutable, so each step can reference its input state without a copy."""

    memory: Mapping[str, Any] = {}
    """The memory of the workflow or sub-workflow that is running."""
    documents: Mapping[str, str] = {}
    """The recorded documents, by title."""
    files: Mapping[str, tuple[Content, ...]] = {}
    """The uploaded files, by form field."""
    loops: Mapping[str, LoopState] = {}
    """The loops that are in the middle of a pass."""
    decisions: Mapping[str, Mapping[str, Any]] = {}
    """The teacher's decisions, for each field of `files` that holds a class's submissions."""
    private_fields: frozenset[str] = frozenset()
    """The fields of `files` that a private form has filled."""
    frames: tuple[Frame, ...] = ()
    """Outermost first."""
    score: Score = Score()
    open_responses: Mapping[str, OpenResponse] = {}
    """By node."""
    seed: int = 0
    random_epoch: int = 0
    has_model_output: bool = False
    """Whether any step has called a model."""

    @property
    def root_memory(self) -> Mapping[str, Any]:
        """The memory of the outermost workflow."""
        return self.frames[0].caller_memory if self.frames else self.memory

    @property
    def memories(self) -> dict[str, Mapping[str, Any]]:
        """The memory of each open call by its node, after the outermost workflow's under ""."""
        names = ["", *(frame.node for frame in self.frames)]
        return dict(zip(names, [*(frame.caller_memory for frame in self.frames), self.memory], strict=True))

    @property
    def readable_files(self) -> dict[str, tuple[Content, ...]]:
        """The files that a model may be sent. Submissions contain learners' names, and are sent only as records."""
        excluded_fields = {*self.decisions, *self.private_fields, WITHHELD}
        return {name: files for name, files in self.files.items() if name not in excluded_fields}

    def replace_memories(self, memories: Mapping[str, Mapping[str, Any]]) -> MemorySnapshot:
        """`memories` has some of the keys of `self.memories`."""
        *caller_memories, memory = (memories.get(name, memory) for name, memory in self.memories.items())
        frames = (frame._replace(caller_memory=m) for frame, m in zip(self.frames, caller_memories, strict=True))
        return replace(self, memory=memory, frames=tuple(frames))

    def apply_writes(
        self, values: Mapping[str, Any], documents: Mapping[str, str], cleared: Iterable[str] = ()
    ) -> MemorySnapshot:
        if not (values or documents or cleared):
            return self
        memory = {**self.memory, **values}
        for name in cleared:
            memory.pop(name, None)
        return replace(self, memory=memory, documents={**self.documents, **documents} if documents else self.documents)

    def apply_renames(self, names: Renamed) -> MemorySnapshot:
        nodes, renamed = names.nodes, self.replace_memories({"": rename_keys(self.root_memory, names.fields)})
        frames = (
            Frame(nodes.get(node, node), memory, end and nodes.get(end, end)) for node, memory, end in renamed.frames
        )
        return replace(
            renamed,
            documents=rename_keys(self.documents, names.documents),
            files=rename_keys(self.files, names.fields),
            loops=rename_keys(self.loops, nodes),
            decisions=rename_keys(self.decisions, names.fields),
            private_fields=frozenset(names.fields.get(name, name) for name in self.private_fields),
            frames=tuple(frames),
            open_responses=rename_keys(self.open_responses, nodes),
        )

    def leave_frame(self) -> MemorySnapshot:
        """Return to the caller's memory. The callee's loops start over at its next call."""
        frame = self.frames[-1]
        loops = {name: state for name, state in self.loops.items() if not name.startswith(f"{frame.node}/")}
        return replace(self, memory=frame.caller_memory, frames=self.frames[:-1], loops=loops)

    def apply_step(self, event: StepEvent, cleared: Sequence[str] = ()) -> MemorySnapshot:
        snapshot = self.leave_frame() if event.returns else self
        snapshot = snapshot.apply_writes(event.writes, event.documents, cleared or event.cleared)
        if event.enters is not None:
            snapshot = replace(snapshot, memory=event.enters, frames=(*self.frames, Frame(event.node, self.memory)))
        elif event.exit == RETURN and self.frames:
            snapshot = replace(snapshot, frames=(*self.frames[:-1], self.frames[-1]._replace(end_node=event.node)))
        if event.loop or (event.status == "done" and event.node in self.loops):
            snapshot = replace(snapshot, loops=self._get_loops_after(event))
        if event.response or event.points:
            snapshot = snapshot._apply_scoring(event)
        if event.ends_draws:
            snapshot = replace(snapshot, random_epoch=self.random_epoch + 1)
        if not self.has_model_output and (event.request or event.items):
            snapshot = replace(snapshot, has_model_output=True)
        return snapshot

    def _get_loops_after(self, event: StepEvent) -> dict[str, LoopState]:
        loops = {name: state for name, state in self.loops.items() if name != event.node}
        if position := event.loop:
            earlier_keys = self.loops[event.node].delivered_keys if not position.first else ()
            loops[event.node] = LoopState(position, (*earlier_keys, position.key))
        return loops

    def _apply_scoring(self, event: StepEvent) -> MemorySnapshot:
        open_responses = {name: entry for name, entry in self.open_responses.items() if name != event.node}
        if event.points:
            return replace(
                self, score=self.score.add_points(event.points, event.response), open_responses=open_responses
            )
        assert event.response
        open_responses[event.node] = OpenResponse(event.response, is_displayed=event.next == event.node)
        return replace(self, open_responses=open_responses)
