"""The workflow author's chat session, with workflow internals, rehearsals and recordings."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lessonflow._util import background
from lessonflow._util.redaction import format_exception
from lessonflow.chat.draft import Draft
from lessonflow.chat.draft_store import DraftStore
from lessonflow.chat.library import LibraryPicker
from lessonflow.chat.protocol import action
from lessonflow.chat.session import ChatSession, SessionViews
from lessonflow.chat.start_values import StartValues
from lessonflow.chat.transcript import get_step_label
from lessonflow.chat.uploads import Uploads
from lessonflow.chat.value_views import VALUE_VIEWS
from lessonflow.chat.views import AuthorView, CueView, RecordingView, ToolView
from lessonflow.engine import (
    Flag,
    Playback,
    Run,
    RunSnapshot,
    StoredRun,
    StoredRuns,
    Workflow,
    find_recording,
    reject_model_request,
    resume,
)
from lessonflow.errors import LessonflowError, ModelError, RunError
from lessonflow.languages import Phrase, format_phrase, translate
from lessonflow.models import ModelChoice
from lessonflow.models.embedded.local_files import DEFAULT
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow


class AuthorViews(SessionViews):
    _cue: CueView | None
    _extras: dict[str, Any]


class AuthorSession(ChatSession):
    for_author = True

    def __init__(self, run: Run, *, is_borrowed: bool) -> None:
        """If `is_borrowed`, the caller owns `run`, and this session never closes it."""
        self._borrowed_run = run if is_borrowed else None
        self._playback: Playback | None = None
        self._model_before_recording: ModelChoice = None
        self._flows_by_run_id: dict[str, EditableWorkflow] = {}
        """The workflow of each run that this session has displayed."""
        super().__init__(run, run.store)
        self._value_views = [create_view(self) for create_view in VALUE_VIEWS]

    @property
    def model(self) -> ModelChoice:
        """The model for a new run."""
        return self._model_before_recording if self.run.model is reject_model_request else self.run.model

    def switch_to_new_run(self, flow: Workflow | None = None) -> Run:
        self.attach_run((flow or self.flow).new_run(self.model, self.store))
        return self.run

    def attach_run(self, run: Run) -> None:
        self._flows_by_run_id[run.id] = run.flow
        super().attach_run(run)

    def format_error(self, error: Exception) -> str:
        return translate(error, self.language) if isinstance(error, LessonflowError) else format_exception(error)

    def _create_run(self) -> Run:
        return self.flow.new_run(self.model, self.store)

    def _resume_run(self, run_id: str) -> Run:
        return resume(run_id, self.store, self.model, self.flow)

    def _list_accessible_runs(self) -> list[StoredRun]:
        """Excludes learners' runs, because opening one would lock the learner out of it."""
        return [run for run in StoredRuns(self.store) if not run.learner and self._is_workflow_run(run)]

    def _is_workflow_run(self, run: StoredRun) -> bool:
        """Whether `run` is of this file or preset, also after a save under another name, a rename or a move."""
        flow = self.flow
        if (flow.source and run.source == flow.source) or self._flows_by_run_id.get(run.id) is flow:
            return True
        if run.workflow != flow.name or flow.preset:
            return False
        is_orphaned = not run.source or (Path(run.source).is_absolute() and not Path(run.source).exists())
        return is_orphaned or run.version == flow.version.digest

    def _create_draft(self, run: Run) -> Draft:
        return Draft(run, Uploads(run, self.changed, store := DraftStore()), store)

    def _format_step_error(self, snapshot: RunSnapshot) -> str:
        return (snapshot.failure and snapshot.failure.event.translated_error) or snapshot.error or ""

    def _get_visible_flags(self) -> Sequence[Flag]:
        return self.run.flags

    async def _release_run(self, run: Run) -> None:
        await (run.astop() if run is self._borrowed_run else run.aclose())

    def get_actors(self) -> list[object]:
        start_values = StartValues(self.flow, self._start_run_with)
        return [*super().get_actors(), LibraryPicker(self.draft.uploads), start_values, *self._value_views]

    async def _start_run_with(self, variables: dict[str, Any]) -> None:
        await self._switch_run(self.flow.new_run(self.model, self.store, variables=variables))

    def build_views(self) -> AuthorViews:
        snapshot = self.run.snapshot()
        extras = {view.name: content for view in self._value_views if (content := view.view()) is not None}
        return {
            **super().build_views(),
            "_cue": self._cache.get_or_build("_cue", snapshot.stream.cue_id, lambda: self._build_cue_view(snapshot)),
            "_extras": self._cache.get_or_build("_extras", extras, lambda: extras),
        }

    def _build_cue_view(self, snapshot: RunSnapshot) -> CueView | None:
        if (request := snapshot.stream.cue) is None:
            return None
        definition = snapshot.version.linked
        watches = definition.watch or {}
        is_watch = (
            request.node == "watch" and set((request.schema or {}).get("properties", ())) == set(watches) != set()
        )
        return CueView(
            snapshot.stream.cue_id or "",
            format_phrase(self.language, "key.watch") if is_watch else get_step_label(definition, request.node),
            request.readable(),
            request.prompt,
            request.input,
            request.schema,
            dict.fromkeys(watches, "fine") if is_watch else None,
            [ToolView(tool["function"]["name"], tool["function"]["parameters"]) for tool in request.tools],
        )

    def build_author_view(self, blocking_error: str | None, untrusted_servers: list[Any]) -> AuthorView:
        snapshot = self.run.snapshot()
        try:
            model = self.run.get_model()
            name, is_small = model.name, model.is_small
        except ModelError as error:
            name, is_small = self.format_error(error), False
        return AuthorView(
            name,
            is_small,
            blocking_error and translate(blocking_error, self.language),
            self._build_recording_view() if self.run.model is reject_model_request else None,
            untrusted_servers,
            [] if snapshot.messages else self._list_error_messages(),
            sorted(
                {
                    setting
                    for step in snapshot.latest_steps.values()
                    if step.model == name
                    for setting in step.ignored_settings
                }
            ),
            snapshot.version.needs_model,
            bool(snapshot.version.definition.variables),
        )

    def _list_error_messages(self) -> list[str]:
        get_label = partial(get_step_label, self.flow.version.definition)
        errors = [problem for problem in self.flow.check() if problem.severity == "error"][:3]
        return [
            (f"{get_label(error.node)}: " if error.node else "")
            + translate(error.editor_message or error.message, self.language)
            for error in errors
        ]

    def _build_recording_view(self) -> RecordingView:
        playback = self._playback if self._playback and self._playback.run is self.run else None
        names = playback.models if playback else list({step.model: None for step in self.run.steps if step.model})
        models = ", ".join(DEFAULT if name == "local" else name for name in names)
        label = format_phrase(self.language, "chat.recordingFrom", models=models)
        return RecordingView(label, bool(playback and playback.has_more))

    async def use_model(self, model: str) -> None:
        """Switch to `model`, and retry the step that failed or was interrupted."""
        if self.run.model is reject_model_request:
            self.switch_to_new_run()
        await self.run.astop()
        self.run.model = model
        if self.run.status == "failed":
            background.submit_coroutine(self.run.aretry())

    @action
    async def _answer_cue(self, cue: str, answer: str | dict[str, Any]) -> None:
        if cue == self.run.snapshot().stream.cue_id:  # Otherwise the cue was already answered, as by a double click.
            await self.run.aplay(answer)

    @action
    async def _play_recording(self) -> None:
        if (path := find_recording(self.flow)) is None:
            raise RunError(Phrase("chat.noRecording"))
        self._playback, self._model_before_recording = Playback(path, self.flow), self.model
        if not self._playback.run.messages:
            self._playback.advance()
        await self._switch_run(self._playback.run)

    @action
    async def _advance_recording(self) -> None:
        if self._playback:
            self._playback.advance()
