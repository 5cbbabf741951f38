"""The base class of the author's and the learners' chat sessions."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, TypedDict

from lessonflow._util import background
from lessonflow._util.ids import generate_id
from lessonflow._util.signals import Signal
from lessonflow.chat.draft import Draft
from lessonflow.chat.help import HelpView, get_help_offer
from lessonflow.chat.images import load_image
from lessonflow.chat.protocol import ViewCache, action
from lessonflow.chat.transcript import (
    build_live_view,
    build_transcript_view,
    encode_result_table,
    format_loop_label,
    get_activity,
    get_step_label,
)
from lessonflow.chat.views import DocumentView, EarlierChat, InputView, LiveView, StatusView, TranscriptView
from lessonflow.engine import Flag, Run, RunSnapshot, Store, StoredRun, WatchReplyError, Workflow, adelete_run
from lessonflow.errors import LessonflowError, RunError
from lessonflow.languages import Phrase

MESSAGE_PAGE_SIZE = 60
"""The number of messages displayed initially, so that the cost of an update does not grow with the chat."""
_REJECTION_PHRASES = {
    "running": "chat.rejectedBusy",
    "failed": "chat.rejectedFailed",
    "finished": "chat.rejectedFinished",
}
"""By run status, the key of the phrase that explains why a message was rejected."""


def _has_content(message_text: str, content: str | dict[str, Any]) -> bool:
    """A form's message is a summary that reformats numbers, so only values with letters are compared."""
    if isinstance(content, str):
        return content == message_text
    texts = (value for value in content.values() if isinstance(value, str) and any(map(str.isalpha, value)))
    return all(text.strip() in message_text for text in texts)


class SessionViews(TypedDict):
    _help: HelpView
    _status: StatusView
    _transcript: TranscriptView
    _live: LiveView
    _input: InputView
    _earlier_chats: list[EarlierChat]
    _documents: list[DocumentView]


class ChatSession(ABC):
    """One user's chat: the displayed run, its views, and the actions that a browser can call."""

    for_author: ClassVar[bool]
    """Whether workflow internals may be displayed."""

    def __init__(self, run: Run, store: Store) -> None:
        self.changed = Signal()
        """Fires when a view may have changed."""
        self.switched = Signal()
        """Fires when the session switches to another run, and when the user sends an answer."""
        self.run, self.store = run, store
        self._cache = ViewCache()
        self._active_answers: list[tuple[str | None, object]] = []
        """The answers in progress, as pairs of the preceding message's id and the content."""
        self._started_run: Run | None = None
        self.attach_run(run)

    @property
    def flow(self) -> Workflow:
        assert isinstance(self.run.flow, Workflow)
        return self.run.flow

    @property
    def language(self) -> str:
        return self.flow.version.definition.language

    @abstractmethod
    def format_error(self, error: Exception) -> str:
        """Return the message that this user sees for an action's `error`."""

    @abstractmethod
    def _create_run(self) -> Run: ...

    @abstractmethod
    def _resume_run(self, run_id: str) -> Run: ...

    @abstractmethod
    def _list_accessible_runs(self) -> list[StoredRun]:
        """Return the stored runs that this user may open, the most recent first."""

    @abstractmethod
    def _create_draft(self, run: Run) -> Draft: ...

    @abstractmethod
    def _format_step_error(self, snapshot: RunSnapshot) -> str:
        """Return the message that this user sees for a failed step."""

    def _acquire_turn(self) -> None:  # noqa: B027
        """Count one turn towards this user's limits, or raise `RunError` if model calls are not allowed."""

    def _is_editable(self, title: str) -> bool:
        return True

    def _get_visible_flags(self) -> Sequence[Flag]:
        return ()

    async def _release_run(self, run: Run) -> None:
        await run.aclose()

    async def _remove_run(self, run_id: str) -> None:
        await adelete_run(run_id, self.store, keep_unseen_flags=not self.for_author)

    def attach_run(self, run: Run) -> None:
        for signal in (self.run.changed, self.flow.changed):
            signal.disconnect(self.changed.fire)
        self.run, self._message_limit, self.draft = run, MESSAGE_PAGE_SIZE, self._create_draft(run)
        self._cache, self._active_answers = ViewCache(), []
        for signal in (run.changed, run.flow.changed):
            signal.connect(self.changed.fire)
        self.switched.fire()
        self.changed.fire()

    async def _switch_run(self, run: Run) -> None:
        previous_run = self.run
        self.attach_run(run)
        await self._release_run(previous_run)

    def begin_run(self) -> None:
        """Start the run if the assistant sends the first message. Call this once the model is available."""
        if self._started_run is not self.run and self.run.speaks_first:
            self._started_run = self.run
            self._run_in_background(self.run.abegin())

    def _run_in_background(self, awaitable: Awaitable[object]) -> None:
        async def await_suppressing_errors() -> None:
            with suppress(LessonflowError):  # The run's status reports the error.
                await awaitable

        if background.is_loop_thread():  # Scheduled directly, so that no view is built from the stale run state.
            self._task = asyncio.create_task(await_suppressing_errors())
        else:
            background.submit_coroutine(await_suppressing_errors())

    def get_actors(self) -> list[object]:
        """Return the objects whose actions the browser may call."""
        return [self, self.draft, self.draft.uploads, self.draft.rosters]

    def build_views(self) -> SessionViews:
        snapshot = self.run.snapshot()
        last_message_id = snapshot.messages[-1].id if snapshot.messages else None
        cache_key = (
            snapshot.id,
            snapshot.version,
            last_message_id,
            len(snapshot.steps),
            snapshot.node,
            snapshot.status,
            snapshot.waiting_for,
            snapshot.error,
        )
        documents, watch = self._get_visible_documents(snapshot), self.run.watch
        offer = get_help_offer(self.run, includes_overdue=not self.for_author)
        return {
            "_help": self._cache.get_or_build(
                "_help", (cache_key, watch.reply, offer), lambda: HelpView(watch.get_help_text(), watch.reply, offer)
            ),
            "_status": self._cache.get_or_build(
                "_status", (cache_key, snapshot.stopped, bool(documents)), lambda: self._build_status_view(snapshot)
            ),
            "_transcript": self._cache.get_or_build(
                "_transcript",
                (cache_key, self._message_limit),
                lambda: build_transcript_view(
                    snapshot, self._message_limit, self._get_visible_flags(), for_author=self.for_author
                ),
            ),
            "_live": build_live_view(snapshot, for_author=self.for_author),
            "_input": self.draft.build_view(snapshot),
            "_earlier_chats": self._cache.get_or_build("_earlier_chats", self.flow.source, self._list_earlier_chats),
            "_documents": self._cache.get_or_build(
                "_documents",
                (documents, snapshot.version),
                lambda: [DocumentView(title, text, self._is_editable(title)) for title, text in documents.items()],
            ),
        }

    def _build_status_view(self, snapshot: RunSnapshot) -> StatusView:
        definition = snapshot.version.linked
        labels = {
            name: get_step_label(definition, name)
            for name, node in definition.nodes.items()
            if self.for_author or node.is_visible()
        }
        progress_nodes = [name for name in snapshot.version.progress_nodes if name in labels]
        return StatusView(
            snapshot.id,
            definition.name,
            definition.description,
            definition.language,
            get_activity(snapshot),
            labels.get(snapshot.node or "", ""),
            self._format_step_error(snapshot) if snapshot.error and not snapshot.stopped else "",
            snapshot.failure.event.partial_text if snapshot.failure else "",
            bool(snapshot.failure and any(item.error for item in snapshot.failure.items)),
            "recording" in definition.tools or bool(self._get_visible_documents(snapshot)),
            [(labels[name], snapshot.progress[name]) for name in progress_nodes],
            [format_loop_label(loop, definition.language) for loop in snapshot.loops.values()],
        )

    def _list_earlier_chats(self) -> list[EarlierChat]:
        nonempty_runs = [run for run in self._list_accessible_runs() if run.first_message][:100]
        return [EarlierChat(run.id, run.first_message[:120], get_activity(run), run.updated) for run in nonempty_runs]

    def _get_visible_documents(self, snapshot: RunSnapshot) -> dict[str, str]:
        hidden_titles = () if self.for_author else snapshot.hidden_documents
        return {title: text for title, text in snapshot.documents.items() if title not in hidden_titles}

    @action
    async def _write_document(self, title: str, text: str) -> None:
        run = self.run
        previous_text = self._get_visible_documents(run.snapshot()).get(title)
        previous_lines = set((previous_text or "").splitlines())
        new_text = "\n".join(line for line in text.splitlines() if line not in previous_lines).strip()
        await run.watch.receive(message_id := generate_id(), new_text)
        try:
            if previous_text is None:
                raise RunError(Phrase("chat.noSuchDocument"))
            if not self._is_editable(title):
                raise RunError(Phrase("chat.readOnly"))
            await run.documents[title].awrite(text)
        finally:
            await run.watch.screen_outside_step(message_id, timeout_seconds=0)

    @action
    async def _dismiss_help(self) -> None:
        self.run.watch.dismiss_reply()

    @action
    async def _export_table(self, step: int, suffix: str) -> str:
        return await asyncio.to_thread(
            encode_result_table, self.run.snapshot(), step, suffix, for_author=self.for_author
        )

    @action
    async def _load_image(self, message_id: str, target: str) -> str:
        return await asyncio.to_thread(load_image, self.run.snapshot(), self.flow.directory, message_id, target)

    def _is_duplicate(self, previous_message_id: str | None, content: str | dict[str, Any]) -> bool:
        """Whether `content` was already accepted, as after a double click or a reconnect.

        `previous_message_id` is the id of the last message that the user saw.
        """
        if (previous_message_id, content) in self._active_answers:
            return True
        messages = self.run.snapshot().messages
        if previous_message_id == (messages[-1].id if messages else None):
            return False
        for index in reversed(range(len(messages))):
            if (messages[index - 1].id if index else None) == previous_message_id:
                return messages[index].role == "user" and _has_content(messages[index].text, content)
        return False

    def _check_turn(self, previous_message_id: str | None, *, is_form: bool) -> None:
        """Raise `RunError` if the run cannot accept an answer that follows the message `previous_message_id`."""
        self._acquire_turn()
        snapshot = self.run.snapshot()
        if key := _REJECTION_PHRASES.get(snapshot.status):
            raise RunError(Phrase(key))
        if previous_message_id != (snapshot.messages[-1].id if snapshot.messages else None):
            raise RunError(Phrase("run.movedOn"))
        if snapshot.request and snapshot.request.takes_text == is_form:
            raise RunError(Phrase("upload.formClosed" if is_form else "chat.rejectedForm"))

    async def _submit_answer(
        self,
        previous_message_id: str | None,
        content: str | dict[str, Any],
        send: Callable[[Callable[[], None]], Awaitable[None]],
    ) -> None:
        """`send` gets the turn check as a precondition, so that the watch has the text before any rule applies."""
        if self._is_duplicate(previous_message_id, content):
            return
        self.switched.fire()
        (active_answers := self._active_answers).append((previous_message_id, content))
        try:
            with suppress(WatchReplyError):  # The help view displays the reply.
                await send(lambda: self._check_turn(previous_message_id, is_form=isinstance(content, dict)))
        finally:
            active_answers.remove((previous_message_id, content))

    @action
    async def _send_message(self, text: str, previous_message_id: str | None, edited: Any = None) -> None:
        await self._submit_answer(previous_message_id, text, partial(self.draft.send_message, text, edited))

    @action
    async def _submit_form(self, values: dict[str, Any], previous_message_id: str | None) -> None:
        await self._submit_answer(previous_message_id, values, partial(self.draft.submit_form, values))

    @action
    async def _stop_run(self) -> None:
        await self.run.astop()

    @action
    async def _retry_step(self, skip_failed: bool = False) -> None:
        if self.run.status == "failed":  # Otherwise it is a double click, or another tab has retried.
            self._acquire_turn()
            await self.run.aretry(skip_failed=skip_failed)

    @action
    async def _rewind_run(self, message_id: str) -> None:
        self._acquire_turn()
        await self.run.arewind(message_id)

    @action
    async def _show_more_messages(self) -> None:
        self._message_limit += 4 * MESSAGE_PAGE_SIZE

    @action
    async def _list_runs(self) -> None:
        self._cache.invalidate("_earlier_chats")

    @action
    async def _start_new_run(self) -> None:
        self._acquire_turn()
        await self._switch_run(self._create_run())

    @action
    async def _open_run(self, run_id: str) -> None:
        if run_id != self.run.id:
            await self._switch_run(self._resume_run(self._require_accessible_run(run_id)))

    @action
    async def _delete_run(self, run_id: str) -> None:
        if self._require_accessible_run(run_id) == self.run.id:
            await self._start_new_run()
        await self._remove_run(run_id)
        await self._list_runs()

    def _require_accessible_run(self, run_id: str) -> str:
        if all(run.id != run_id for run in self._list_accessible_runs()):
            raise RunError(Phrase("chat.noSuchChat"))
        return run_id
