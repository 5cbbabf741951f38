"""Run the wellbeing watch on the work that a mark step grades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lessonflow.engine import (
    FILTERED,
    WELLBEING,
    Item,
    ItemJob,
    ItemRequest,
    ModelContext,
    Prompt,
    StepContext,
    classify_text,
    compute_digest,
    get_watches,
    has_risk_phrase,
)
from lessonflow.files.content import get_image_digests
from lessonflow.grading.sheet import FLAGGED, Sheet, WatchResult, WatchStatus
from lessonflow.languages import format_phrase
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.fields import FieldSpec


@dataclass
class WatchJob(ItemJob):
    """Classifies the text of one learner's work."""

    label: str
    definition: Definition
    text: str
    key: str

    async def build_request(self, context: StepContext, index: int) -> ItemRequest:
        return ItemRequest(self.key, Prompt("", self.text), {})

    async def call_model(self, context: StepContext, prompt: Prompt, fields: dict[str, FieldSpec]) -> Any:
        watch_context = ModelContext("watch", context.model, stream=context.stream, trace=context.trace)
        result = await classify_text(watch_context, self.definition, prompt.input_text)
        if result.hits:
            return {"watch": "refused" if result.hits.keys() == {FILTERED} else "concern"}
        return {"watch": "unread" if result.unread_text else ""}

    @classmethod
    def create(cls, definition: Definition, submission: Mapping[str, Any]) -> WatchJob:
        """Only the wellbeing watch reads work. Others, such as one for off-topic messages, are about a chat."""
        watches = {**get_watches(definition.model_copy(update={"watch": None})), **get_watches(definition)}
        return cls(
            format_phrase(definition.language, "marks.watchItem", name=submission["name"]),
            definition.model_copy(update={"watch": {WELLBEING: watches[WELLBEING]}}),
            submission["text"],
            compute_digest([watches[WELLBEING].for_, submission["text"], get_image_digests(submission)]),
        )

    def get_result(self, output: Mapping[str, WatchStatus]) -> WatchResult:
        return WatchResult(status=output["watch"], request="" if output["watch"] == "unread" else self.key)


def report_unread_parts(result: WatchResult, submission: Mapping[str, Any]) -> WatchResult:
    """The watch reads extracted text only, so work with images or an unreadable file is never cleared."""
    has_unread_parts = submission["problem"] or get_image_digests(submission)
    return result | {"status": "unread"} if has_unread_parts and not result["status"] else result


class WorkWatch:
    """The watch's jobs and results for one execution of a mark step."""

    def __init__(
        self,
        definition: Definition,
        submissions: Sequence[Mapping[str, Any]],
        previous: Sheet | None,
        *,
        can_call_model: bool,
        can_defer: bool,
    ) -> None:
        """Plan a job for each text that has no result yet.

        Args:
            definition: The workflow, with its watches.
            submissions: The learners' records.
            previous: The sheet whose results are reused.
            can_call_model: If false, as in a rehearsal, new work is reported as unread.
            can_defer: Leave work without a risk phrase pending, to be read during the review.
        """
        self.is_enabled = bool(get_watches(definition))
        self.jobs: dict[int, WatchJob] = {}
        """By learner index, for the texts that have no result in the `previous` sheet."""
        self._submissions = submissions if self.is_enabled else ()
        self._results = [WatchResult(status="", request="") for _ in self._submissions]
        previous_statuses = (
            {result["request"]: result["status"] for result in previous.get("watch", ())} if previous else {}
        )
        for index, submission in enumerate(self._submissions):
            if not (text := submission["text"]).strip():
                continue
            job = WatchJob.create(definition, submission)
            if job.key in previous_statuses:
                status = previous_statuses[job.key]
                self._results[index] = WatchResult(status=status if status in FLAGGED else "", request=job.key)
            elif not can_call_model:
                self._results[index] = WatchResult(status="unread", request="")
            elif can_defer and not has_risk_phrase(text):
                self._results[index] = WatchResult(status="pending", request="", is_deferred=True)
            else:
                self.jobs[index] = job

    def get_results(self, items: Sequence[Item], refused_indices: set[int]) -> list[WatchResult]:
        """Return a result for each learner, or none if the watch is disabled.

        Args:
            items: The finished item of each of `jobs`.
            refused_indices: The learners whose grading request a safety filter blocked.
        """
        results = list(self._results)
        for (index, job), item in zip(self.jobs.items(), items, strict=True):
            results[index] = (
                WatchResult(status="unread", request="") if item.error else job.get_result(item.event.output)
            )
        for index, submission in enumerate(self._submissions):
            if index in refused_indices and results[index]["status"] not in FLAGGED:
                results[index] = results[index] | {"status": "refused"}
            results[index] = report_unread_parts(results[index], submission)
        return results
