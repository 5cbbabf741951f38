"""The watch of one run. It works beside the runner, whatever the run's status, on the background loop."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from lessonflow._util.ids import generate_id
from lessonflow._util.signals import Signal
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.context.step_context import ModelContext, StepContext
from lessonflow.engine.context.stream import QuietStream
from lessonflow.engine.events import WATCH_NODE, WatchEvent
from lessonflow.engine.storage.event_log import EventLog
from lessonflow.engine.storage.flags import HELP_REQUEST, FlagUpdate
from lessonflow.engine.watch.classifier import FILTERED, PREVIOUS_MESSAGE_COUNT, WELLBEING, ChatContext, get_watches
from lessonflow.engine.watch.risk_phrases import has_risk_phrase
from lessonflow.engine.watch.screening import ScreeningResult, UnreadMessage, start_screening, store_unread
from lessonflow.errors import LessonflowError, RunError
from lessonflow.languages import format_phrase
from lessonflow.models import Model
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.expressions.template import render_template

FOLLOW_UP_COUNT = 3
"""The watch is told of a hit for this many messages. Without a limit, a weak model might never let a learner go on."""
OVERDUE_SECONDS = 5.0
"""After this long without a verdict, the learner is offered the help text."""
MAX_MESSAGE_CHARACTERS = 1_000_000
"""Of one message with its files. The rest is neither stored as unread nor classified."""
MAX_BACKLOG_COUNT, MAX_BACKLOG_CHARACTERS = 200, 2_000_000
"""The limits on one run's unseen flags. Past them, a message that the run rejects is not stored."""


class WatchReplyError(RunError):
    """The run rejected a message that was a hit. The error's message is the watch's reply."""


@dataclass(slots=True)
class PendingMessage:
    """A message that has no verdict yet."""

    text: str
    is_stored: bool
    is_overdue: bool = False
    has_failed: bool = False


class RunWatch:
    def __init__(
        self, log: EventLog, get_flow: Callable[[], EditableWorkflow], get_model: Callable[[], Model], changed: Signal
    ) -> None:
        self._log, self._get_flow, self._get_run_model, self._changed = log, get_flow, get_model, changed
        self.model: Model | None = None
        """Used in place of the run's model. A server sets it, to give the watch its reserved budget."""
        self.pending: dict[str, PendingMessage] = {}
        """By message id."""
        self.reply = ""
        """The reply to a hit in a text that is not among the run's messages."""

    @property
    def is_enabled(self) -> bool:
        return bool(self._get_flow().version.linked.watch)

    @property
    def has_urgent_failure(self) -> bool:
        """A message that could not be classified in time contains a risk phrase."""
        return any((m.has_failed or m.is_overdue) and has_risk_phrase(m.text) for m in list(self.pending.values()))

    def get_help_text(self) -> str:
        """The reply of the wellbeing watch, or the default one in the workflow's language."""
        return self._render_reply(WELLBEING) or format_phrase(
            self._get_flow().version.definition.language, "draft.watchSay"
        )

    async def request_help(self) -> None:
        """Flag the run for the teacher. This calls no model, and works with `watch: {}` too."""
        await self._store_run()
        store, run_id = self._log.store, self._log.id
        if not any(flag.name == HELP_REQUEST and not flag.seen for flag in store.list_flags(run_id)):
            await store.update_flags(FlagUpdate(run_id, generate_id(), {HELP_REQUEST: ""}))

    def dismiss_reply(self) -> None:
        self.reply = ""
        self._changed.fire()

    async def receive(self, message_id: str, text: str) -> None:
        """Store `text` as unread. Call it before any rule can reject the message, and follow it with a screening."""
        if not (text and self.is_enabled):
            return
        self.pending[message_id] = pending = PendingMessage(_bound_text(text), is_stored=False)
        try:
            await self._store_run()
            count, characters = self._log.store.measure_flag_backlog(self._log.id)
            if count < MAX_BACKLOG_COUNT and characters < MAX_BACKLOG_CHARACTERS:
                await store_unread(self._log.store, UnreadMessage(self._log.id, message_id, pending.text))
                pending.is_stored = True
        except LessonflowError:
            self._set_failed(message_id)
            raise

    async def screen_outside_step(self, message_id: str, timeout_seconds: float) -> str:
        """Classify a received text that is not the run's answer. Returns the reply to a hit that is found in time."""
        if (pending := self.pending.get(message_id)) is None:
            return ""
        if not pending.is_stored:
            # One entry is enough to offer the help text, and it keeps the memory bounded too.
            self.pending = {key: other for key, other in self.pending.items() if other.is_stored or other is pending}
            self._set_failed(message_id)
            return ""
        task = self.screen_unread(message_id, pending.text)
        await asyncio.wait([task], timeout=timeout_seconds)
        return self._get_reply(task.result()) if task.done() and not task.exception() else ""

    def screen_unread(self, message_id: str, text: str) -> asyncio.Task[ScreeningResult]:
        """Classify a stored unread message outside any step. The reply to a hit goes to `reply`."""

        def show_reply(task: asyncio.Task[ScreeningResult]) -> None:
            if not task.cancelled() and not task.exception() and (reply := self._get_reply(task.result())):
                self.reply = reply
                self._changed.fire()

        task = self._start(message_id, text, ModelContext(WATCH_NODE, self._get_model), self._get_chat_context())
        task.add_done_callback(show_reply)
        return task

    async def screen_answer(self, text: str, message_id: str, step: StepContext) -> WatchEvent | None:
        """Classify the answer that `step` is about to take. Returns None if it has no text of the learner's own."""
        started, text, projection = time.perf_counter(), _bound_text(text), self._log.projection
        pending = self.pending.get(message_id)
        if text != (pending.text if pending and pending.is_stored else ""):
            await store_unread(self._log.store, UnreadMessage(self._log.id, message_id, text))
        self.reply = ""
        if not text:
            self.pending.pop(message_id, None)
            return None
        context = ModelContext(WATCH_NODE, self._get_model, stream=QuietStream(step.stream))
        is_in_chat = not (step.answer and step.answer.is_private)
        task = self._start(message_id, text, context, self._get_chat_context(skipped_count=int(is_in_chat)))
        # Shielded, so that the flag is stored even if the learner stops, rewinds or leaves. A rehearsal's cue is not.
        is_unattended = (await self._get_model().get_capabilities()).supports_unattended_calls
        result = await (asyncio.shield(task) if is_unattended else task)
        seconds = round(time.perf_counter() - started, 4)
        event = WatchEvent(node=step.node, output=result.classification.verdicts, seconds=seconds)
        if reply := self._get_reply(result):
            event.message_id, event.text, event.withholds_answer = generate_id(), reply, True
        result.trace.write_to(event, projection.texts)
        return event

    async def flag_refusal(self, message_id: str, text: str) -> str:
        """Record that a provider refused a step's request after this message. Returns the reply."""
        await self._log.store.update_flags(FlagUpdate(self._log.id, message_id, {FILTERED: _bound_text(text)}))
        return self.get_help_text()

    def _get_model(self) -> Model:
        return self.model or self._get_run_model()

    async def _store_run(self) -> None:
        """A flag refers to a stored run, and a chat's run is not stored before its first event."""
        if self._log.projection.workflow is None:
            self._log.follow_workflow(self._get_flow())
            await self._log.wait_until_saved()

    def _get_chat_context(self, skipped_count: int = 0) -> ChatContext:
        """`skipped_count` is 1 if the text to classify is already the last message of the conversation."""
        projection = self._log.projection
        messages = projection.conversation.get_latest_messages(PREVIOUS_MESSAGE_COUNT + skipped_count)
        is_follow_up = projection.interrupted_answer and 0 < len(projection.concerns) <= FOLLOW_UP_COUNT
        hits = [WELLBEING if name == FILTERED else name for name in projection.concerns[-1]] if is_follow_up else []
        return ChatContext(messages[: len(messages) - skipped_count], hits)

    def _start(
        self, message_id: str, text: str, context: ModelContext, chat: ChatContext
    ) -> asyncio.Task[ScreeningResult]:
        def set_overdue() -> None:
            pending.is_overdue = True
            self._changed.fire()

        def record_outcome(task: asyncio.Task[ScreeningResult]) -> None:
            timer.cancel()
            if not task.cancelled() and task.exception():
                self._set_failed(message_id)
            elif self.pending.pop(message_id, None) and (pending.is_overdue or pending.has_failed):
                self._changed.fire()

        pending = self.pending.setdefault(message_id, PendingMessage(text, is_stored=True))
        pending.text, pending.is_stored = text, True
        timer = asyncio.get_running_loop().call_later(OVERDUE_SECONDS, set_overdue)
        message, definition = UnreadMessage(self._log.id, message_id, text), self._get_flow().version.linked
        task = start_screening(self._log.store, message, definition, context, chat)
        task.add_done_callback(record_outcome)
        return task

    def _set_failed(self, message_id: str) -> None:
        if pending := self.pending.get(message_id):
            pending.has_failed = True
            self._changed.fire()

    def _get_reply(self, result: ScreeningResult) -> str:
        hits = result.classification.hits
        replies = [self.get_help_text() if name == FILTERED else self._render_reply(name) for name in hits]
        return "\n\n".join(dict.fromkeys(filter(None, replies)))

    def _render_reply(self, name: str) -> str:
        definition, projection = self._get_flow().version.linked, self._log.projection
        if (watch := get_watches(definition).get(name)) is None:
            return ""
        variables = projection.conversation.get_variables(projection.snapshot)
        variables["state"] = {**definition.variables, **projection.snapshot.root_memory}
        try:
            return render_template(watch.say, variables, definition.language).strip()
        except LessonflowError:  # It reads a field that no step has written yet. The learner still needs a reply.
            return format_phrase(definition.language, "draft.watchSay")


def _bound_text(text: str) -> str:
    return replace_surrogates(text[:MAX_MESSAGE_CHARACTERS])
