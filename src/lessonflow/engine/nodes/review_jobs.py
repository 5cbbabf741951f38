"""Model calls that complete a value while its review is open, and before the review is answered."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Container, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from lessonflow._util.logging import get_logger, log_exception
from lessonflow._util.redaction import get_error_message
from lessonflow.engine.context.step_context import StepContext
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import EditEvent, Event, ItemEvent, JobEvent, WorkEvent
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.inputs.review_validator import EditableValue, ReviewValidator, iter_patches
from lessonflow.engine.nodes.items import ItemJob
from lessonflow.errors import LessonflowError
from lessonflow.languages import Phrase

DELAY_SECONDS = 0.5
"""Idle time before background jobs start, so that they do not delay a program that answers at once."""
_MAX_FAILED_BATCHES = 3
"""After this many consecutive batches without a success, the model counts as unavailable."""
logger = get_logger(__name__)

ReviewScope = Literal["background", "required", "all", "approved", "rejected"]
"""Why jobs are requested. With "required" and "all" a caller waits for them, and the review stays open."""


class ReviewJob(NamedTuple):
    key: str
    """Identifies the job, so that it is not repeated after a failure."""
    item_job: ItemJob
    apply_output: Callable[[Any, Any], Any]
    """Takes the current value and the job's output, and returns the updated value without mutating it."""


class ReviewJobs(NamedTuple):
    node: str
    """The node on whose behalf the model is called."""
    batch: Sequence[ReviewJob]
    """The jobs to run concurrently. Empty when none remain."""
    remaining_count: int


class ReviewNotice(NamedTuple):
    """A message for the chat when a review is answered."""

    text: str | None = None
    model_text: str | None = None


class CompletingValidator(ReviewValidator, ABC):
    """The rules for a value that a model goes on completing during its review."""

    @abstractmethod
    async def create_jobs(
        self, context: StepContext, editable: EditableValue, scope: ReviewScope, skipped_keys: Container[str]
    ) -> ReviewJobs:
        """Return the next batch. It is called again after each batch, with the value as it then is."""

    @abstractmethod
    def get_notice(self, value: Any, error: str, language: str, *, is_approved: bool) -> ReviewNotice:
        """`error` is the message of the latest job that failed, if any did."""


class _JobRunner:
    """Runs batches for one review, and remembers which jobs have failed."""

    def __init__(self) -> None:
        self.error = ""
        self._attempted_keys: set[str] = set()
        self._failed_batch_count = 0

    async def run_batch(
        self, context: StepContext, editable: EditableValue, scope: ReviewScope
    ) -> list[tuple[ReviewJob, ItemEvent]]:
        """Return the finished jobs, or an empty list if there are none to run."""
        if self._failed_batch_count >= _MAX_FAILED_BATCHES or not isinstance(editable.validator, CompletingValidator):
            return []
        try:
            node, batch, count = await editable.validator.create_jobs(context, editable, scope, self._attempted_keys)
        except LessonflowError as error:
            self.error = get_error_message(error)
            return []
        context.stream.notice(Phrase("run.completing", count=count) if batch else "")
        job_context = replace(context, node=node, stream=Stream())
        events = await asyncio.gather(*(job.item_job.run(job_context) for job in batch))
        finished = list(zip(batch, events, strict=True))
        self._attempted_keys.update(job.key for job, event in finished if event.error)
        self._failed_batch_count = self._failed_batch_count + 1 if batch and all(e.error for e in events) else 0
        self.error = next((event.error for event in events if event.error), self.error)
        return finished


def _apply_outputs(
    editable: EditableValue, finished: Sequence[tuple[ReviewJob, ItemEvent]]
) -> tuple[Any, list[JobEvent], EditEvent]:
    """Return the updated value, the events that record the model calls, and the event that saves the update."""
    value, events = editable.stored_value, []
    for job, event in finished:
        value = value if event.error else job.apply_output(value, event.output)
        if event.usage or not event.error:
            events.append(
                JobEvent(label=event.label, **{key: getattr(event, key) for key in WorkEvent.__struct_fields__})
            )
    return value, events, EditEvent(patches=list(iter_patches(editable.stored_value, value, [editable.name])))


async def finish_review_jobs(
    context: StepContext, editable: EditableValue, edited: Any, *, is_approved: bool
) -> tuple[Any, ReviewNotice]:
    """Run the jobs that remain when a review is answered. Returns `edited` with their outputs, and a notice."""
    if not isinstance(validator := editable.validator, CompletingValidator) or not context.item_writer:
        return edited, ReviewNotice()
    runner, editable = _JobRunner(), editable if edited is None else replace(editable, stored_value=edited)
    initial_value, is_stored = editable.stored_value, edited is None
    while finished := await runner.run_batch(context, editable, "approved" if is_approved else "rejected"):
        value, events, edit_event = _apply_outputs(editable, finished)
        # Saving each batch lets a step that is stopped continue from here.
        await context.item_writer.append(*events, *[edit_event] * (is_stored and bool(edit_event.patches)))
        editable = replace(editable, stored_value=value)
    value = editable.stored_value
    notice = validator.get_notice(value, runner.error, context.language, is_approved=is_approved)
    return edited if value is initial_value else value, notice


class ReviewWorker:
    """Runs the jobs of the review that one run waits at. Use it only on the background loop."""

    def __init__(
        self,
        get_context: Callable[[], StepContext],
        get_request: Callable[[], InputRequest | None],
        save_events: Callable[..., Awaitable[None]],
    ) -> None:
        """`get_request` returns None unless the run waits for input."""
        self._get_context, self._get_request, self._save_events = get_context, get_request, save_events
        self._tasks: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()
        self._background_runner = _JobRunner()
        self._timer: asyncio.TimerHandle | None = None

    def _get_editable(self) -> EditableValue | None:
        editable = (request := self._get_request()) and request.editable
        return editable if editable and isinstance(editable.validator, CompletingValidator) else None

    def schedule(self) -> None:
        """Run the jobs in the background, from `DELAY_SECONDS` after the last call until none remain or `cancel`."""
        self._cancel_timer()
        if self._get_editable():
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(DELAY_SECONDS, self._start_task, self._background_runner, "background")

    def cancel(self) -> None:
        self._cancel_timer()
        for task in self._tasks:
            task.cancel()
        self._background_runner = _JobRunner()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    async def run_pending(self, scope: ReviewScope) -> None:
        """Return when no job of `scope` remains, or when the review has been answered."""
        task = self._start_task(_JobRunner(), scope)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()

    def _start_task(self, runner: _JobRunner, scope: ReviewScope) -> asyncio.Task[None]:
        task = asyncio.create_task(self._run_jobs(runner, scope))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _run_jobs(self, runner: _JobRunner, scope: ReviewScope) -> None:
        try:
            while await self._run_batch(runner, scope):
                pass
        except Exception as error:  # Answering the review runs the jobs again, and reports a failure.
            log_exception(logger, error, "A review's jobs failed in scope %r", scope)

    async def _run_batch(self, runner: _JobRunner, scope: ReviewScope) -> bool:
        async with self._lock:
            if not (editable := self._get_editable()):
                return False
            finished = await runner.run_batch(replace(self._get_context(), stream=Stream()), editable, scope)
            # The user may have edited the value in the meantime.
            if not (finished and (editable := self._get_editable())):
                return False
            _, job_events, edit_event = _apply_outputs(editable, finished)
            events: list[Event] = [*job_events, *[edit_event] * bool(edit_event.patches)]
            await self._save_events(*events)
            return True
