"""Build a workflow from a lesson plan: the model outlines the plan, and the teacher corrects the outline."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from lessonflow import drafting
from lessonflow._util.disk import PRIVATE_DIRECTORY, ensure_private_directory, write_atomically
from lessonflow.chat.protocol import View, action
from lessonflow.drafting.outlining import StageKind
from lessonflow.engine import Stream
from lessonflow.files.reading import read_content, validate_file
from lessonflow.languages import translate
from lessonflow.models import ModelChoice
from lessonflow.widgets.editor.saving import save_to_new_file
from lessonflow.widgets.editor.transfer import ChunkedUpload
from lessonflow.widgets.editor.views import PlanningView

_DRAFT_NAME = "plan.json"


class ItemView(View):
    text: str
    options: list[str]
    answer: str


class StageView(View):
    kind: StageKind
    title: str
    about: str
    items: list[ItemView]


class OutlineView(View):
    name: str
    audience: str
    language: str
    stages: list[StageView]
    plan: str


class PlanDraftView(View):
    """What the teacher has written so far. It is kept until a workflow is built from it."""

    text: str
    outline: OutlineView | None
    is_corrected: bool


class PlanController:
    def __init__(
        self, get_model: Callable[[], ModelChoice], load_workflow: Callable[[Path], None], refresh: Callable[[], None]
    ) -> None:
        self._get_model, self._load_workflow, self._refresh = get_model, load_workflow, refresh
        self._upload = ChunkedUpload()
        self._stream = Stream()
        self._task: asyncio.Task[Any] | None = None

    def build_view(self, language: str) -> PlanningView:
        notice, fraction = self._stream.waiting
        return PlanningView(translate(notice, language), fraction)

    @action
    async def _load_plan_draft(self) -> PlanDraftView | None:
        try:
            return msgspec.json.decode((PRIVATE_DIRECTORY / _DRAFT_NAME).read_bytes(), type=PlanDraftView)
        except OSError, msgspec.DecodeError:
            return None

    @action
    async def _save_plan_draft(self, draft: PlanDraftView) -> None:
        write_atomically(ensure_private_directory() / _DRAFT_NAME, msgspec.json.encode(draft), private=True)

    @action
    async def _read_plan(self, name: str, size: int, offset: int, chunk: memoryview) -> str | None:
        """Receive one chunk. After the last, return the file's text, for review before a model sees it."""
        validate_file(name, size)
        data = self._upload.add_chunk(size, offset, chunk)
        return None if data is None else (await asyncio.to_thread(read_content, name, data)).text

    @action
    async def _generate_outline(self, plan: str) -> OutlineView:
        await self._stop_outlining()
        self._task, self._stream = asyncio.current_task(), Stream()
        self._stream.changed.connect(self._refresh)
        # The trailing newline prevents `plan` from being interpreted as a file name.
        outline = await drafting.outline(f"{plan}\n", self._get_model(), stream=self._stream)
        return msgspec.convert(outline.model_dump(mode="json"), OutlineView)

    @action
    async def _stop_outlining(self) -> None:
        if self._task:
            self._task.cancel()

    @action
    async def _build_workflow(self, outline: dict[str, Any]) -> str:
        """Build the workflow, save it to a new file so that it persists, open it, and return the file's name."""
        path = await asyncio.to_thread(
            lambda: save_to_new_file(drafting.build(drafting.Outline.model_validate(outline)))
        )
        (PRIVATE_DIRECTORY / _DRAFT_NAME).unlink(missing_ok=True)
        self._load_workflow(path)
        return path.name
