"""Process the items of a step concurrently, and save each as it finishes."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import structs

from lessonflow._util import background
from lessonflow._util.redaction import get_error_message
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.context.resources import Resources
from lessonflow.engine.context.step_context import StepContext, Trace
from lessonflow.engine.context.stream import QuietStream
from lessonflow.engine.events import ItemEvent, Usage, compute_digest
from lessonflow.engine.llm.generate import generate_fields, generate_text
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.engine.llm.step_prompt import gather_step_resources
from lessonflow.engine.state.conversation import Conversation
from lessonflow.engine.state.steps import Item
from lessonflow.errors import LessonflowError
from lessonflow.files.content import Content, collect_blobs, get_image_digests
from lessonflow.models.protocol import create_no_vision_error
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes import Node

MAX_ITEMS = 100_000
_ZERO_USAGE = Usage(0, 0, 0)


class ItemsError(LessonflowError):
    """The items are invalid for the node, or some of them failed."""


class ItemRequest(NamedTuple):
    key: str
    """The digest of the model request."""
    prompt: Prompt
    fields: dict[str, FieldSpec]


class ItemJob(ABC):
    """Processes one item, with an empty conversation."""

    label: str

    @abstractmethod
    async def build_request(self, context: StepContext, index: int) -> ItemRequest:
        """`context` belongs to this item alone."""

    async def call_model(self, context: StepContext, prompt: Prompt, fields: dict[str, FieldSpec]) -> Any:
        return await (generate_fields(context, prompt, fields) if fields else generate_text(context, prompt))

    def get_output(self, context: StepContext, reply: Any) -> Any:
        return reply

    def get_error_output(self, error: Exception) -> Any:
        """Return data to store beside the message of `error`."""
        return None

    def refresh_output(self, context: StepContext, output: Any) -> Any:
        """Recompute a previous attempt's `output` for the current node, without calling the model."""
        return output

    async def run(
        self, parent: StepContext, index: int = 0, previous: ItemEvent | None = None, *, waived: bool = False
    ) -> ItemEvent:
        """Reuse `previous` if its request is identical, or if it failed and the user has `waived` failed items."""
        assert parent.item_writer
        start_time, event = time.perf_counter(), ItemEvent(node=parent.node, index=index, key="", label=self.label)
        if previous and previous.error and waived and previous.label == event.label:
            return previous
        context = replace(
            parent,
            conversation=Conversation(),
            stream=QuietStream(parent.stream),
            trace=Trace(),
            known_pages={},
            extra_variables={"message": parent.conversation.latest_user_text},
        )
        try:
            event.key, prompt, fields = await self.build_request(context, index)
            if previous and (previous.key, previous.label) == (event.key, event.label) and not previous.error:
                output = self.refresh_output(context, previous.output)
                return (
                    previous
                    if output == previous.output
                    else structs.replace(previous, output=output, usage=_ZERO_USAGE)
                )
            event.output = self.get_output(context, await self.call_model(context, prompt, fields))
        except Exception as error:
            event.error, event.output = replace_surrogates(get_error_message(error)), self.get_error_output(error)
        context.trace.write_to(event, parent.item_writer.projection.texts)
        event.seconds = round(time.perf_counter() - start_time, 4)
        return event


async def run_items(context: StepContext, jobs: Sequence[ItemJob], max_parallel: int) -> list[Item]:
    """Return an item for each job, in order. A failed item has an `error`, and does not stop the others.

    The items of a further call in the same step follow those of the earlier calls.
    """
    assert context.item_writer
    writer, projection, stream = context.item_writer, context.item_writer.projection, context.stream
    start = context.trace.items or 0
    stream.items[start:] = [(job.label, "pending") for job in jobs]
    context.trace.items = start + len(jobs)
    finished: dict[int, Item] = {}

    async def run_worker(queue: Iterator[tuple[int, ItemJob]]) -> None:
        for index, job in queue:
            stream.items[index] = job.label, "active"
            stream.changed.fire()
            previous = projection.items.get(index)
            event = await job.run(
                context, index, previous.event if previous else None, waived=projection.skips_failed_items
            )
            if not previous or event is not previous.event:
                await writer.save(event)
            finished[index] = Item(event, None, 0, 0)
            stream.items[index] = job.label, "error" if event.error else "done"
            stream.changed.fire()

    # With a model that serves one request at a time, concurrent requests would time out in its queue.
    worker_count = min(
        max_parallel if (await context.model().get_capabilities()).supports_parallel_calls else 1, len(jobs)
    )
    queue = enumerate(jobs, start)
    await background.run_concurrently(run_worker(queue) for _ in range(worker_count))
    return [finished[index] for index in range(start, start + len(jobs))]


def raise_item_errors(context: StepContext, failed: Sequence[Item], item_count: int, preamble: str = "") -> None:
    """Raise `ItemsError` for the `failed` items, unless the user has chosen to skip them."""
    assert context.item_writer
    if failed and not context.item_writer.projection.skips_failed_items:
        details = "".join(f"\n{item.label}: {item.error}" for item in failed[:20]) + ("\n…" if failed[20:] else "")
        raise ItemsError(f"{preamble}{len(failed)} of {item_count} failed. Retry runs only those.{details}")


class SharedResources:
    """The resources that all items of a step share, and the lookup of each item's images."""

    def __init__(self, context: StepContext, resources: Resources, *, supports_images: bool) -> None:
        self._context, self._resources, self.supports_images = context, resources, supports_images
        large_digests = [file.digest for file in resources.large]
        self.digest = compute_digest([resources.context, resources.images, large_digests, resources.named])

    @cached_property
    def _files_by_digest(self) -> dict[str, Content]:
        files = (file for files in self._context.snapshot.files.values() for file in files)
        return {key: file for file in files for key in (file.digest, *(blob.digest for blob in file.pictures))}

    def get_image_files(self, item: Any) -> list[Content]:
        """Return the files that contain the images of `item`."""
        return [self._files_by_digest[key] for key in get_image_digests(item) if key in self._files_by_digest]

    def get_for_item(self, item: Any, label: str) -> Resources:
        resources = self._resources
        if not (image_files := self.get_image_files(item)):
            return resources
        if not self.supports_images:
            if all(file.is_image_only for file in image_files):
                raise create_no_vision_error(label, self._context.model().name)
            return replace(resources, unseen=[*resources.unseen, label])
        blobs = collect_blobs(image_files)
        numbered_images = enumerate((blobs[key].text for key in get_image_digests(item) if key in blobs), 1)
        images = [*resources.images, *((f"picture {number}", data_url) for number, data_url in numbered_images)]
        return replace(resources, images=images)

    @classmethod
    async def load(cls, node: Node, context: StepContext) -> SharedResources:
        return cls(
            context,
            await gather_step_resources(node, context),
            supports_images=(await context.model().get_capabilities()).supports_images,
        )
