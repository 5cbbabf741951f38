"""An immutable snapshot of a run. The cost of taking one does not depend on the length of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, overload

from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import Usage
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.state.conversation import build_variables
from lessonflow.engine.state.messages import Message, get_latest_user_text
from lessonflow.engine.state.progress import (
    PROGRESS_BY_STATUS,
    LoopProgress,
    Progress,
    Status,
    compute_node_progress,
    find_active_loops,
    find_open_loops,
)
from lessonflow.engine.state.projection import Projection
from lessonflow.engine.state.score import Score
from lessonflow.engine.state.snapshot import MemorySnapshot
from lessonflow.engine.state.steps import Step, ToolCall, sum_usage
from lessonflow.files.content import Content
from lessonflow.models import Request
from lessonflow.workflow.version import Version

WaitingFor = Literal["message", "approval", "form", "choice", "review", "debugger", "rehearsal"]
INTERRUPTED = "The run was interrupted before this step finished. Retry to go on."


class _Prefix[T](Sequence[T]):
    """A frozen view of `items`, without a copy. `items` may only be appended to, or have its last item replaced."""

    def __init__(self, items: list[T]) -> None:
        self._items, self._count = items, len(items)
        self._last = items[self._count - 1 : self._count]

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, key: int) -> T: ...
    @overload
    def __getitem__(self, key: slice) -> list[T]: ...
    def __getitem__(self, key: int | slice) -> T | list[T]:
        selection = range(self._count)[key]
        if isinstance(selection, range):
            return [self[index] for index in selection]
        return self._last[0] if selection == self._count - 1 else self._items[selection]


class StreamSnapshot(NamedTuple):
    """The part of the running step that is not saved yet."""

    text: str = ""
    notice: str = ""
    """Why the user waits. It may be a `Phrase`."""
    fraction: float | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    items: tuple[tuple[str, Progress], ...] = ()
    """The label and progress of each item of a subagent."""
    cue: Request | None = None
    """In a rehearsal, the request that waits to be played."""
    cue_id: str | None = None

    @classmethod
    def from_stream(cls, stream: Stream) -> StreamSnapshot:
        cue = next(iter(stream.cues), None)
        calls = tuple(map(ToolCall.from_record, stream.tool_calls))
        return cls(
            "".join(stream.pieces), *stream.waiting, calls, tuple(stream.items), cue and cue.request, cue and cue.id
        )


@dataclass(frozen=True, eq=False, repr=False)
class RunSnapshot:
    """The state of a run at one moment. It does not change when the run continues."""

    id: str
    version: Version
    status: Status
    node: str | None
    waiting_for: WaitingFor | None
    request: InputRequest | None
    """The input requested from the user. None unless the run waits for it, and None for a run read from a store."""
    error: str | None
    stopped: bool
    """True if `status` is "failed" only because the run was stopped."""
    failure: Step | None
    messages: Sequence[Message]
    steps: Sequence[Step]
    latest_steps: Mapping[str, Step]
    """Each node's latest step."""
    taken_outputs: tuple[tuple[str, str], ...]
    """The (node, output) pairs that the run has followed."""
    memory: Mapping[str, Any]
    """That of the outermost workflow. Shared with the run, so read only."""
    documents: Mapping[str, str]
    hidden_documents: frozenset[str]
    """The titles that a learner may not see."""
    files: Mapping[str, tuple[Content, ...]]
    """Uploaded files by form field. Message attachments are under the key `ATTACHED`."""
    decisions: Mapping[str, Mapping[str, Any]]
    """The teacher's decisions, for each field of `files` that holds a class's submissions."""
    form_draft: Mapping[str, Any]
    """The values that an open form has accepted so far, excluding `form_files`."""
    form_files: Mapping[str, tuple[Content, ...]]
    stream: StreamSnapshot
    _state: MemorySnapshot = field(repr=False)
    _open_loops: Mapping[str, LoopProgress] = field(repr=False)
    _side_calls: Sequence[Any] = field(repr=False)

    @classmethod
    def from_projection(
        cls,
        run_id: str,
        version: Version,
        projection: Projection,
        status: Status,
        halt: str | None = None,
        *,
        request: InputRequest | None = None,
        stream: Stream | None = None,
        unsaved_error: str | None = None,
        stopped: bool = False,
    ) -> RunSnapshot:
        definition, state = version.linked, projection.snapshot
        node = projection.node or next(iter(definition.start_nodes), None)
        failure = projection.failure if status == "failed" else None
        return cls(
            run_id,
            version,
            status,
            node,
            get_awaited_input(version, node, status, halt, request),
            request,
            get_error_message(projection, status, unsaved_error),
            status == "failed" and (stopped or bool(failure and failure.status == "stopped")),
            failure,
            _Prefix(projection.messages),
            _Prefix(projection.steps),
            dict(projection.latest_steps),
            tuple(projection.taken_outputs),
            state.root_memory,
            state.documents,
            projection.hidden_documents,
            state.files,
            state.decisions,
            projection.form_draft,
            projection.form_files,
            StreamSnapshot.from_stream(stream) if stream else StreamSnapshot(),
            state,
            find_open_loops(definition, state.loops, projection.run_counts),
            _Prefix(projection.side_calls),
        )

    @cached_property
    def progress(self) -> dict[str, Progress]:
        """The progress of every node, including those that `Run.progress` omits."""
        current_progress = "waiting" if self.stopped else PROGRESS_BY_STATUS[self.status]
        return compute_node_progress(
            self.version.linked, self.latest_steps, self._loop_bodies, self.node, current_progress, self.memories
        )

    @property
    def score(self) -> Score:
        """The points so far, and the response to each question that is over."""
        return self._state.score

    @property
    def memories(self) -> dict[str, Mapping[str, Any]]:
        """`memory` under "", and then the memory of each running sub-workflow, by its calling node."""
        return self._state.memories

    @cached_property
    def loops(self) -> Mapping[str, LoopProgress]:
        """The loops whose current item the run is working on, outermost first."""
        return {name: self._open_loops[name] for name in self._loop_bodies}

    @cached_property
    def _loop_bodies(self) -> dict[str, frozenset[str]]:
        return find_active_loops(self.version.linked, self._open_loops, self.latest_steps, self.messages, self.node)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """The variables that are in scope in an expression of the current node."""
        return build_variables(self._state, get_latest_user_text(self.messages))

    @cached_property
    def usage(self) -> Usage:
        """The total usage of all model calls."""
        return sum_usage([work.usage for work in (*self.steps, *self._side_calls)])


def get_awaited_input(
    version: Version, node: str | None, status: Status, halt: str | None, request: InputRequest | None
) -> WaitingFor | None:
    if status != "waiting":
        return None
    if halt:
        return "debugger" if halt == "debugger" else "rehearsal"
    current_node = version.linked.nodes.get(node or "")
    awaited_input = (current_node and current_node.waits_for()) or "message"
    # A question's `source` may give it options.
    return "choice" if awaited_input == "message" and request and request.buttons else awaited_input


def get_error_message(projection: Projection, status: Status, unsaved_error: str | None) -> str | None:
    if status != "failed":
        return None
    return unsaved_error or (projection.failure.error if projection.failure else INTERRUPTED)
