"""Produce the event of one step: the watch's verdict on the answer first, then the node, with speculation."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lessonflow._util.ids import generate_id
from lessonflow._util.logging import format_traceback
from lessonflow._util.redaction import redact_secrets
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.context.step_context import LimitError, StepContext
from lessonflow.engine.events import EditEvent, StepEvent, WatchEvent
from lessonflow.engine.execution.breakpoints import Breakpoints
from lessonflow.engine.execution.executor import create_failure_event, execute_node
from lessonflow.engine.execution.reopening import create_reopening_event
from lessonflow.engine.execution.speculation import AdoptingModel, Speculation
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.engine.state.projection import Projection
from lessonflow.engine.storage.event_log import EventLog
from lessonflow.engine.watch.learner_text import get_latest_answer_text
from lessonflow.engine.watch.run_watch import RunWatch
from lessonflow.errors import LessonflowError
from lessonflow.languages import get_phrase, translate
from lessonflow.models import Model
from lessonflow.models.protocol import SafetyRefusalError
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.version import Version

MAX_UNATTENDED_STEPS = 200


class StepResult(NamedTuple):
    event: StepEvent | WatchEvent
    cause: BaseException | None = None
    """The exception behind a failed or stopped step."""


class MemoizedModelGetter:
    """Returns the model that a step first asked for. Creating a `functools.cache` costs more than many steps."""

    def __init__(self, get_model: Callable[[], Model]) -> None:
        self._get_model = get_model
        self._model: Model | None = None

    def __call__(self) -> Model:
        self._model = self._model or self._get_model()
        return self._model


class StepRunner:
    def __init__(
        self, log: EventLog, watch: RunWatch, breakpoints: Breakpoints, get_request: Callable[[], InputRequest]
    ) -> None:
        self._log, self._watch, self._breakpoints, self._get_request = log, watch, breakpoints, get_request
        self._speculation: Speculation | None = None

    async def run_step(self, version: Version, context: StepContext) -> StepResult | None:
        """Returns the event for the caller to append, or None if the watch has replied and the run waits again."""
        projection, name = self._log.projection, context.node
        if version.linked.watch and context.answer and not projection.is_answer_screened:
            try:
                await self._screen_answer(context)
            except (Exception, asyncio.CancelledError) as error:
                failure_event = create_failure_event(name, error)
                watch_event = WatchEvent(
                    node=name, error=failure_event.error, stopped=failure_event.status == "stopped"
                )
                _add_failure_details(watch_event, error, context)
                return StepResult(watch_event, error)
            if projection.phase == "waiting":
                return None
        if blocking_error := _find_blocking_error(projection, version, name):
            return StepResult(create_failure_event(name, blocking_error))
        event, cause = await self._execute_node(version, context)
        if isinstance(cause, ExpressionError) and (reopening_event := self._reopen_answer(version, event)):
            return StepResult(reopening_event)
        if cause:
            _add_failure_details(event, cause, context)
        if isinstance(cause, SafetyRefusalError) and await self._flag_refusal(event):
            return StepResult(event)
        return StepResult(event, cause)

    def _reopen_answer(self, version: Version, event: StepEvent) -> StepEvent | None:
        """The first failure is reported, so that an author can fix the expression and retry."""
        projection = self._log.projection
        is_repeated = projection.failure is not None and projection.failure.error == event.error
        return create_reopening_event(projection, version, event.node) if is_repeated else None

    def drop_speculation(self) -> int:
        """Returns the number of tokens that were spent on unused requests."""
        speculation, self._speculation = self._speculation, None
        return speculation.drop() if speculation else 0

    async def _screen_answer(self, context: StepContext) -> None:
        """The next reply is requested concurrently, and held back until the watch has its verdict."""
        answer, request = context.answer, self._get_request()
        assert answer
        if text := get_latest_answer_text(self._log.projection, request):
            self._start_speculation(context)
        if event := await self._watch.screen_answer(text, answer.id, context):
            keeps_edit = event.message_id and answer.edited is not None
            edits = [EditEvent({request.editable.name: answer.edited})] if keeps_edit and request.editable else []
            self._log.append(event, *edits)
            await self._log.wait_until_saved()

    async def _flag_refusal(self, event: StepEvent) -> bool:
        """Treat a provider's refusal as a hit on the latest answer, unless that answer is withheld already.

        The step is stopped instead of failed. When the learner goes on, it runs again without their text.
        """
        projection = self._log.projection
        if (
            not (self._watch.is_enabled and projection.answer and projection.is_answer_screened)
            or projection.is_answer_withheld
        ):
            return False
        text = get_latest_answer_text(projection, InputRequest())
        event.text = await self._watch.flag_refusal(projection.answer.id, text)
        event.message_id, event.status, event.withholds_answer = generate_id(), "stopped", True
        return True

    def _start_speculation(self, context: StepContext) -> None:
        if context.environment.root.needs_model and not (self._speculation or self._breakpoints.is_active):
            self._speculation = Speculation(context, guess=context.environment.definition.run_ahead)

    async def _execute_node(self, version: Version, context: StepContext) -> tuple[StepEvent, BaseException | None]:
        node = context.environment.definition.nodes[context.local_node]
        if version.definition.run_ahead and BEHAVIOURS[node.type].is_predictable:
            self._start_speculation(replace(context))
        if speculation := self._speculation:
            get_model = context.model
            context = replace(context, model=MemoizedModelGetter(lambda: AdoptingModel(get_model(), speculation)))
        event, cause = await execute_node(node, context, self._log.projection.texts)
        if speculation and speculation.is_over(event.next):
            event.wasted = self.drop_speculation()
        return event, cause


def _add_failure_details(event: StepEvent | WatchEvent, cause: BaseException, context: StepContext) -> None:
    if isinstance(cause, asyncio.CancelledError):
        if isinstance(event, StepEvent):
            event.partial_text = replace_surrogates("".join(context.stream.pieces).strip())
        return
    if get_phrase(cause) and context.language != "en":
        event.translated_error = replace_surrogates(redact_secrets(translate(cause, context.language)))
    if unexpected := cause.__cause__ if isinstance(cause, LessonflowError | LimitError) else cause:
        event.traceback = replace_surrogates(format_traceback(unexpected))


def _find_blocking_error(projection: Projection, version: Version, name: str) -> str | None:
    nodes = version.linked.nodes
    if name not in nodes or not nodes[name].is_executable:
        return "This step is no longer in the workflow. Put it back and retry, or restore an earlier message."
    # Iterating over a list is not an infinite loop, however long the list is.
    step_count = len(projection.unattended_nodes)
    if step_count >= MAX_UNATTENDED_STEPS and (
        step_count >= MAX_UNATTENDED_STEPS + len(nodes) * sum(projection.unattended_loops.values())
    ):
        recent_nodes = projection.unattended_nodes[::-1]
        cycle = reversed(recent_nodes[: recent_nodes.index(name) + 1 if name in recent_nodes else 10])
        return (
            f"The run took {step_count} steps without waiting for its user, in the loop "
            f"{' → '.join([*cycle, name])}. Let a step in it wait, or give it a way out."
        )
    scope, local_name = version.resolve(name)
    for problem in scope.errors:
        if problem.node == local_name:
            return problem.editor_message or problem.message
    return None
