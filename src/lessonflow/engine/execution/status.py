"""The status of a run in the process that holds it."""

from typing import NamedTuple

from lessonflow.engine.state.progress import Status
from lessonflow.engine.state.projection import Phase
from lessonflow.engine.storage.sqlite import Halt


class RunnerStatus(NamedTuple):
    """Replaced as a whole, so that another thread never reads a partial update."""

    status: Status
    halt: Halt | None = None


WAITING_FOR_INPUT = RunnerStatus("waiting")
_WAITING_FOR_CUE = RunnerStatus("waiting", "rehearsal")
_WAITING_FOR_DEBUGGER = RunnerStatus("waiting", "debugger")
_RUNNING = RunnerStatus("running")
_FAILED = RunnerStatus("failed", "retry")
_IDLE_STATUSES = {"waiting": WAITING_FOR_INPUT, "finished": RunnerStatus("finished")}


def derive_status(phase: Phase, *, has_cue: bool, has_task: bool, is_paused: bool) -> RunnerStatus:
    if has_cue:
        return _WAITING_FOR_CUE
    if has_task:
        return _RUNNING
    return _WAITING_FOR_DEBUGGER if is_paused else _IDLE_STATUSES.get(phase, _FAILED)
