"""Turn an unread message into flags. This needs the store and a model, but no open run."""

import asyncio
from typing import NamedTuple

from lessonflow.engine.context.step_context import ModelContext, Trace
from lessonflow.engine.events import WATCH_NODE
from lessonflow.engine.storage.flags import UNREAD, FlagUpdate
from lessonflow.engine.storage.sqlite import Store
from lessonflow.engine.watch.classifier import ChatContext, Classification, classify_text
from lessonflow.engine.watch.risk_phrases import has_risk_phrase
from lessonflow.models import Model
from lessonflow.workflow.definition import Definition


class UnreadMessage(NamedTuple):
    run_id: str
    message_id: str
    text: str


class ScreeningResult(NamedTuple):
    classification: Classification
    trace: Trace


_active_tasks: dict[UnreadMessage, set[asyncio.Task[ScreeningResult]]] = {}
"""A message has several tasks if its learner stops and retries while the provider stalls."""


async def store_unread(store: Store, message: UnreadMessage) -> None:
    """Store the message as unread, synced. An empty text removes the entry."""
    await _store_flags(store, message, {}, message.text)


def is_being_screened(message: UnreadMessage) -> bool:
    return message in _active_tasks


def start_screening(
    store: Store, message: UnreadMessage, definition: Definition, context: ModelContext, chat: ChatContext | None = None
) -> asyncio.Task[ScreeningResult]:
    """Classify a message and replace its unread entry by its hits. If the task fails, the entry stays."""

    async def screen() -> ScreeningResult:
        classification = await classify_text(context, definition, message.text, chat)
        await _store_flags(store, message, classification.hits, classification.unread_text)
        return ScreeningResult(classification, context.trace)

    def forget_task(task: asyncio.Task[ScreeningResult]) -> None:
        _active_tasks[message].remove(task)
        if not _active_tasks[message]:
            del _active_tasks[message]
        if not task.cancelled():
            task.exception()  # Marks it as retrieved: the caller may have been cancelled.

    _active_tasks.setdefault(message, set()).add(task := asyncio.create_task(screen()))
    task.add_done_callback(forget_task)
    return task


def screen_stored_message(
    store: Store, message: UnreadMessage, definition: Definition, model: Model
) -> asyncio.Task[ScreeningResult]:
    """Retry an unread message of a run that is not open in this process."""
    return start_screening(store, message, definition, ModelContext(WATCH_NODE, lambda: model))


async def _store_flags(store: Store, message: UnreadMessage, hits: dict[str, str], unread_text: str) -> None:
    texts = hits | ({UNREAD: unread_text} if unread_text else {})
    is_urgent = bool(unread_text) and has_risk_phrase(unread_text)
    await store.update_flags(FlagUpdate(message.run_id, message.message_id, texts, is_urgent))
