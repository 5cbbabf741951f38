"""Advance a run from step to step, until it waits, fails or ends. Runs on the background loop."""

import asyncio
from collections.abc import Callable

from lessonflow import models
from lessonflow._util import background, tracing
from lessonflow._util.logging import get_logger, log_exception
from lessonflow._util.signals import Signal
from lessonflow.engine.context.item_writer import ItemWriter
from lessonflow.engine.context.step_context import StepContext
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import Event, StepEvent
from lessonflow.engine.execution.breakpoints import Breakpoints
from lessonflow.engine.execution.executor import get_input_request
from lessonflow.engine.execution.prefetch import Prefetcher
from lessonflow.engine.execution.runnable_workflow import RunnableWorkflow
from lessonflow.engine.execution.status import WAITING_FOR_INPUT, derive_status
from lessonflow.engine.execution.step_runner import MemoizedModelGetter, StepRunner
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.nodes.review_jobs import ReviewWorker
from lessonflow.engine.state.messages import Message
from lessonflow.engine.storage.event_log import EventLog
from lessonflow.engine.storage.workflow_changes import WorkflowChanges
from lessonflow.engine.watch.run_watch import RunWatch
from lessonflow.errors import LessonflowError, RunError, StepError
from lessonflow.languages import Phrase
from lessonflow.models.function import convert_to_reply
from lessonflow.workflow.expressions.randomness import RandomSource
from lessonflow.workflow.version import Version

logger = get_logger(__name__)


class Runner:
    def __init__(self, log: EventLog, flow: RunnableWorkflow, model: models.ModelChoice) -> None:
        self.log = log
        self.flow = flow
        self.model_choice = model
        self.changed = Signal()
        self.stream = Stream(self.changed, self._notify_idle)
        self.breakpoints = Breakpoints()
        self.watch = RunWatch(log, lambda: self.flow, self.get_model, self.changed)
        self.task: asyncio.Task[object] | None = None
        self.unsaved_error: str | None = None
        """The cause of a failure that could not be saved as an event."""
        self.is_stopped = False
        self.status = WAITING_FOR_INPUT
        self._step_runner = StepRunner(log, self.watch, self.breakpoints, self.get_input_request)
        self._prefetcher = Prefetcher(lambda: self._create_context(self.node or ""))
        self.review_worker = ReviewWorker(
            lambda: self._create_context(self.node or ""),
            lambda: self.get_input_request() if self.status is WAITING_FOR_INPUT else None,
            self.save_events,
        )
        self._is_closing_at_cue = False
        self._breakpoint_version = flow.version
        """The version whose node names `breakpoints` has."""
        self._idle_future: asyncio.Future[None] | None = None
        self._cached_request: tuple[object, InputRequest] = (None, InputRequest())
        self.update_status()
        self.set_flow(flow)

    @property
    def node(self) -> str | None:
        return self.log.projection.node or next(iter(self.flow.version.definition.start_nodes), None)

    def get_model(self) -> models.Model:
        return models.resolve_model(self.model_choice, self.flow.version.definition.model, self.flow.directory)

    def set_flow(self, flow: RunnableWorkflow) -> None:
        self.flow.changed.disconnect(self._on_flow_changed)
        self.flow = flow
        flow.changed.connect(self._on_flow_changed)
        self._on_flow_changed()

    def _on_flow_changed(self) -> None:
        old_version, self._breakpoint_version = self._breakpoint_version, self.flow.version
        if self.breakpoints.nodes and old_version is not self._breakpoint_version:
            self.breakpoints.apply_renames(WorkflowChanges(old_version, self._breakpoint_version).nodes)
        if self.log.projection.node and not self.task:
            background.submit_coroutine(self.apply_workflow_renames())

    async def apply_workflow_renames(self) -> None:
        """Apply the workflow's node and field renames to an idle run."""
        if not (self.task or self.log.closed) and self.log.has_pending_renames(self.flow):
            self.log.follow_workflow(self.flow)
            await self.save_events()

    def update_status(self) -> None:
        """Derive the status again, and notify listeners and other processes."""
        self.status = derive_status(
            self.log.projection.phase,
            has_cue=bool(self.stream.cues) or self._is_closing_at_cue,
            has_task=self.task is not None,
            is_paused=self.breakpoints.is_paused,
        )
        self.log.set_halt(self.status.halt)
        self.changed.fire()

    def get_input_request(self) -> InputRequest:
        """The input that the current node asks for."""
        version, projection = self.flow.version, self.log.projection
        if self._cached_request[0] != (key := (version, projection, projection.event_count)):
            node = version.linked.nodes.get(name := self.node or "")
            try:
                request = (
                    get_input_request(node, self._create_context(name))
                    if node and node.is_waiting_node()
                    else InputRequest()
                )
            except LessonflowError:
                request = InputRequest()  # The node was edited while it waited. The next answer reports the error.
            self._cached_request = key, request
        return self._cached_request[1]

    async def save_events(self, *events: Event) -> None:
        if events:
            self.log.append(*events)
        await self.log.wait_until_saved()
        self.changed.fire()

    def require_idle(self) -> None:
        if self.stream.cues:
            raise RunError("The run waits for you to play the model. Answer with run.play(), or stop it.")
        if self.task:
            raise RunError(Phrase("run.busy"))

    def schedule_prefetch(self) -> None:
        """Start the work that uses the model while the run waits for input."""
        if self.status is WAITING_FOR_INPUT and self.flow.version.needs_model:
            self._prefetcher.schedule()
            if self.flow.version.definition.custom_view_fields:
                self.review_worker.schedule()

    def _cancel_idle_work(self) -> None:
        self._prefetcher.cancel()
        self.review_worker.cancel()

    async def advance(
        self, prepare: Callable[[], None] | None = None, *, skip_breakpoint: bool = False, is_opening: bool = False
    ) -> list[Message]:
        """Call `prepare`, then execute steps until the run waits or ends. Returns the assistant's new messages."""
        self.require_idle()
        if prepare:
            prepare()
        self._cancel_idle_work()
        self.unsaved_error, self.breakpoints.is_paused, self.is_stopped = None, False, False
        # A separate task, so that stop() cancels the step and not the caller.
        self.task = asyncio.create_task(self._run_turn(skip_breakpoint, is_opening))
        self.task.add_done_callback(self._on_task_done)
        self.update_status()
        return await self._wait_until_idle(self.task)

    async def answer_cue(self, answer: object) -> list[Message]:
        """Answer a rehearsal's request in place of the model, and continue."""
        if not self.task or not self.stream.cues:
            raise RunError('The run does not wait for you to play the model. That needs model="rehearsal".')
        reply = convert_to_reply(answer, self.stream.cues[0].request, "You gave")
        self.stream.cues.pop(0).reply.set_result(reply)
        self.update_status()
        return [] if self.stream.cues else await self._wait_until_idle(self.task)

    async def stop(self, *, is_closing: bool = False) -> None:
        """A rehearsal that is closed at a cue saves no stopped step, so that it resumes as a rehearsal."""
        if self.task:  # Let an accepted answer reach the disk, and the watch start on it.
            await asyncio.sleep(0)
            await self.log.wait_until_saved()
        if task := self.task:
            self._is_closing_at_cue = is_closing and bool(self.stream.cues)
            if not self.is_stopped:
                self.is_stopped = True
                task.cancel()
            await asyncio.wait([task])
        self._cancel_idle_work()
        await self.log.wait_until_saved()

    async def _wait_until_idle(self, task: asyncio.Task[object]) -> list[Message]:
        messages = self.log.projection.messages
        message_count = len(messages)
        self._idle_future = asyncio.get_running_loop().create_future()
        try:
            await self._idle_future
        except asyncio.CancelledError:
            await self.stop()
            raise
        if task.done() and not (task.cancelled() and self.is_stopped):
            task.result()
        return [message for message in messages[message_count:] if message.role == "assistant"]

    def _on_task_done(self, task: asyncio.Task[object]) -> None:
        if not task.cancelled():
            task.exception()  # Marks it as retrieved: in a rehearsal nothing may await it. The status reports it.
        self.task = None
        self._notify_idle()
        if self.flow.version is not self.log.version:
            self._on_flow_changed()
        self.schedule_prefetch()

    def _notify_idle(self) -> None:
        self.update_status()
        if self._idle_future and not self._idle_future.done():
            self._idle_future.set_result(None)

    async def _run_turn(self, skip_breakpoint: bool, is_opening: bool) -> None:
        with tracing.trace_turn(self.log.id, self.flow.name):
            await self._run_steps(skip_breakpoint, is_opening)

    async def _run_steps(self, skip_breakpoint: bool, is_opening: bool) -> None:
        log, projection = self.log, self.log.projection
        await log.wait_until_saved()
        try:
            while is_opening or projection.phase in ("ready", "answered"):
                if projection.phase == "ready" and not skip_breakpoint and self.breakpoints.should_pause_at(self.node):
                    self.breakpoints.is_paused = True
                    return
                skip_breakpoint = is_opening = False
                self.changed.fire()
                version = log.follow_workflow(self.flow)
                await log.wait_until_saved()
                await self._run_step(version, str(self.node))
                if projection.failure:  # The watch has stopped the step, after a provider's refusal.
                    return
        except RunError as error:
            self.unsaved_error = str(error)
            raise StepError(str(error), str(self.node), log.id) from None
        finally:
            self._step_runner.drop_speculation()
            await log.wait_until_saved()

    async def _run_step(self, version: Version, name: str) -> None:
        with tracing.trace_step(name) as span:
            result = await self._step_runner.run_step(version, self._create_context(name))
            span.record_failure(result.cause if result else None)
        self.stream = Stream(self.changed, self._notify_idle)
        if result is None:
            return
        event, cause = result
        if isinstance(event, StepEvent) and event.next and not event.request and not event.message_id:
            self.log.append_deferred(event)
        elif not self._is_closing_at_cue:
            self.log.append(event)
        await self.log.wait_until_saved()
        logger.debug("Run %s: node %r took %.4f s on model %s", self.log.id, name, event.seconds, event.model)
        if isinstance(cause, asyncio.CancelledError):
            raise cause
        if event.error is not None and not event.withholds_answer:
            log_exception(logger, cause, "Run %s: node %r failed", self.log.id, name)
            error = StepError(f'The step "{name}" failed. {event.error}', name, self.log.id)
            if event.traceback:  # A note instead of a chained exception, whose message would not be redacted.
                error.add_note(event.traceback)
            raise error from (cause and cause.__cause__)

    def _create_context(self, name: str) -> StepContext:
        projection = self.log.projection
        snapshot = projection.snapshot
        # A node that drew values before it waited ends its epoch, whether or not it draws again.
        has_drawn = projection.phase == "answered" and bool(projection.steps) and projection.steps[-1].event.has_drawn
        return StepContext(
            name,
            MemoizedModelGetter(self.get_model),
            projection.conversation,
            self.stream,
            environment=self.flow.environment.resolve(name),
            snapshot=snapshot,
            random=RandomSource(snapshot.seed, snapshot.random_epoch, has_drawn),
            run_counts=projection.run_counts,
            exempt_run_count=projection.exempt_run_counts[name],
            answer=projection.answer if projection.phase == "answered" else None,
            has_watch_replied=projection.interrupted_answer is not None,
            known_pages=projection.sources,
            item_writer=ItemWriter(projection, self.save_events),
        )
