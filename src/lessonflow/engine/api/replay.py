"""Play a recorded run, with no model."""

import time
from os import PathLike
from pathlib import Path

import msgspec

from lessonflow._util.ids import generate_id
from lessonflow.engine.api.resuming import load_stored_workflow, resume
from lessonflow.engine.api.run import Run
from lessonflow.engine.api.workflow import Workflow
from lessonflow.engine.events import Recording, UserEvent, WorkEvent, WorkflowEvent
from lessonflow.engine.storage.sqlite import FORMAT, MEMORY, Commit, Owner, Store
from lessonflow.errors import ModelError, RunError
from lessonflow.files.reading import wrap_file_errors
from lessonflow.models import Request
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.file import list_presets

RECORDING_SUFFIX = ".recording"


def reject_model_request(request: Request) -> str:
    """The model of a run that is played from a recording."""
    raise ModelError('This run is a recording. To continue from here, choose a model: run.model = "local".')


def find_recording(flow: EditableWorkflow) -> Path | None:
    """Find the recording beside the workflow's file, or that of the preset from which it was copied."""
    adjacent_paths = [flow.path.with_suffix(RECORDING_SUFFIX)] if flow.path else []
    names = (flow.preset, "-".join(flow.name.lower().split()))
    preset_paths = [path.with_suffix(RECORDING_SUFFIX) for name, path in list_presets().items() if name in names]
    return next((path for path in (*adjacent_paths, *preset_paths) if path.is_file()), None)


class Playback:
    """Rebuilds a recorded run in memory, one user message at a time."""

    def __init__(self, source: str | PathLike[str], flow: Workflow | None = None) -> None:
        store, run_id = Store.open(MEMORY), generate_id()
        try:
            data = msgspec.json.decode(_read_recording(source))
            if data["format"] > FORMAT:
                raise RunError("This run was recorded by a newer lessonflow. Upgrade to replay it.")
            recording = msgspec.convert(data, Recording)
            self._events = events = recording.events
            shared = {"workflows": [recording.workflows.items], "files": [recording.files.items]}
            store.append(Commit(run_id, 0, events[:1], [time.time()], shared, Owner()))
            workflow_event = next(event for event in reversed(events) if isinstance(event, WorkflowEvent))
        except msgspec.MsgspecError, ValueError, LookupError, TypeError, StopIteration:
            raise RunError("That is not a recording. Make one with run.save_recording().") from None
        self.run = resume(run_id, store, reject_model_request, flow or load_stored_workflow(store, workflow_event))
        self._played_count = 1
        self.models = list({event.model: None for event in events if isinstance(event, WorkEvent) and event.model})
        self._play_to(next(iter(self._list_remaining_answer_indexes()), len(events)))

    def _list_remaining_answer_indexes(self) -> list[int]:
        """The event indexes of the user's answers that have not been played yet."""
        return [
            index
            for index in range(self._played_count, len(self._events))
            if isinstance(self._events[index], UserEvent)
        ]

    @property
    def has_more(self) -> bool:
        return bool(self._list_remaining_answer_indexes())

    def advance(self, *, to_end: bool = False) -> None:
        """Play the user's next message and the steps that followed it. With `to_end`, play all remaining events."""
        later_indexes = [] if to_end else self._list_remaining_answer_indexes()[1:]
        self._play_to(later_indexes[0] if later_indexes else len(self._events))

    def _play_to(self, end: int) -> None:
        start, self._played_count = self._played_count, end
        self.run._runner.log.append(*self._events[start : self._played_count])
        self.run._runner.update_status()


def _read_recording(source: str | PathLike[str]) -> str | bytes:
    if isinstance(source, str) and source.startswith("{"):
        return source
    path = list_presets()[source].with_suffix(RECORDING_SUFFIX) if source in list_presets() else Path(source)
    with wrap_file_errors(path.name):
        return path.read_bytes()


def replay(recorded: str | PathLike[str]) -> Run:
    """Rebuild a recorded run in memory, without calling a model.

    Args:
        recorded: The path or the text of a recording, or a preset's name.

    Returns:
        The run at the end of the recording. Assign to its `model` to continue it.

    Raises:
        FileError: The file cannot be read.
        RunError: It is not a recording, or it was written by a newer version.
    """
    playback = Playback(recorded)
    playback.advance(to_end=True)
    return playback.run
