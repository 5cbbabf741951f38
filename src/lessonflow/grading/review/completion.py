"""The model calls that complete a sheet during its review: deferred watch requests, evidence and feedback."""

import asyncio
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from lessonflow.engine import ReviewJob, ReviewJobs, ReviewScope, StepContext, compute_digest
from lessonflow.grading.node import Mark
from lessonflow.grading.request import FeedbackJob, create_question_requests
from lessonflow.grading.review.queue import ReviewQueue
from lessonflow.grading.rubric import group_by_question
from lessonflow.grading.sheet import (
    Learner,
    Sheet,
    WatchResult,
    get_answer_digest,
    get_doubt,
    is_feedback_edited,
    is_feedback_outdated,
    needs_feedback,
)
from lessonflow.grading.watch import WatchJob, report_unread_parts
from lessonflow.grading.work import Submission, evaluate_submissions, match_submissions, split_graded_work
from lessonflow.languages import format_phrase


@dataclass(frozen=True)
class _WatchUpdate:
    job: WatchJob
    submission: Submission
    learner_index: int

    def __call__(self, sheet: Sheet, output: Any) -> Sheet:
        results = list(sheet["watch"])
        result = report_unread_parts(self.job.get_result(output), self.submission)
        results[self.learner_index] = results[self.learner_index] | result
        return sheet | {"watch": results}


@dataclass(frozen=True)
class _FeedbackUpdate:
    """Applies to every learner with this answer and these levels, as marks may move while the model writes."""

    question_index: int
    answer_digest: str
    levels: tuple[str, ...]

    def __call__(self, sheet: Sheet, output: Any) -> Sheet:
        criterion_indices = list(group_by_question(sheet["rubric"]).values())[self.question_index]
        learners = [self._update_learner(learner, criterion_indices, output) for learner in sheet["pupils"]]
        return sheet | {"pupils": learners}

    def _update_learner(self, learner: Learner, criterion_indices: Sequence[int], output: Any) -> Learner:
        entry, marks, questions = learner["questions"][self.question_index], learner["marks"], learner["questions"]
        levels = tuple(marks[index]["level"] for index in criterion_indices)
        if (get_answer_digest(entry), levels) != (self.answer_digest, self.levels):
            return learner
        marks, questions = list(marks), list(questions)
        entry = entry | {"levels": list(levels)}
        if not is_feedback_edited(entry):
            entry |= {"feedback": output["feedback"], "proposed": output["feedback"]}
        questions[self.question_index] = entry
        for index, evidence in zip(criterion_indices, output["evidence"], strict=True):
            marks[index] = mark = marks[index] | {"evidence": evidence or marks[index]["evidence"]}
            if not mark["decided"] and mark["doubt"] != "set_aside":
                mark["doubt"] = get_doubt(mark, entry)
        return learner | {"marks": marks, "questions": questions}


def _iter_feedback_updates(
    sheet: Sheet, submissions: Sequence[Submission | None], scope: ReviewScope
) -> Iterator[tuple[_FeedbackUpdate, int]]:
    """Yield each missing feedback with its learner's index. In the background, levels that are final come first."""
    queue, postponed = ReviewQueue(sheet), []
    for question_index, criterion_indices in enumerate(group_by_question(sheet["rubric"]).values()):
        updates = []
        for index, learner in enumerate(sheet["pupils"]):
            entry, marks = learner["questions"][question_index], [learner["marks"][i] for i in criterion_indices]
            if not (submissions[index] and needs_feedback(entry, marks)):
                continue
            update = _FeedbackUpdate(question_index, get_answer_digest(entry), tuple(mark["level"] for mark in marks))
            pairs = zip(marks, criterion_indices, strict=True)
            if scope != "background" or all(mark["decided"] or not queue.criteria[i].next_item for mark, i in pairs):
                updates.append((update, index))
            elif entry.get("levels") == []:  # Feedback is not rewritten for a level that may move again.
                postponed.append((update, index))
        # Requests with equal levels share a longer prompt prefix.
        yield from sorted(updates, key=lambda pair: pair[0].levels)
    yield from postponed


async def create_jobs(
    context: StepContext, field_name: str, sheet: Sheet, scope: ReviewScope, skipped_keys: Container[str]
) -> ReviewJobs:
    """Return the next jobs for `sheet`, the value of the memory field `field_name`. The watch's come first."""
    definition = context.environment.definition
    name, node = next(
        (name, node) for name, node in definition.nodes.items() if isinstance(node, Mark) and node.save_as == field_name
    )
    node_name = context.environment.prefix + name
    submissions = match_submissions(sheet, evaluate_submissions(node, context.variables))
    jobs = []
    for index, result in enumerate(sheet.get("watch", ())):
        if result["status"] == "pending" and (submission := submissions[index]):
            watch_job = WatchJob.create(definition, submission)
            jobs.append(ReviewJob(f"watch {index}", watch_job, _WatchUpdate(watch_job, submission, index)))
    jobs = [job for job in jobs if job.key not in skipped_keys]
    updates: dict[str, tuple[_FeedbackUpdate, int]] = {}
    if scope not in ("required", "rejected"):
        for update, index in await asyncio.to_thread(lambda: list(_iter_feedback_updates(sheet, submissions, scope))):
            if (key := compute_digest(vars(update))) not in skipped_keys:
                updates.setdefault(key, (update, index))
    remaining_count = len(jobs) + len(updates)
    if not remaining_count or not await _may_call_model(context, sheet, scope):
        return ReviewJobs(node_name, [], 0)
    batch_size = node.max_parallel if (await context.model().get_capabilities()).supports_parallel_calls else 1
    if not jobs:
        batch = dict(islice(updates.items(), batch_size))
        jobs = await _create_feedback_jobs(node, replace(context, node=node_name), sheet, submissions, batch)
    return ReviewJobs(node_name, jobs[:batch_size], remaining_count)


async def _may_call_model(context: StepContext, sheet: Sheet, scope: ReviewScope) -> bool:
    """Until the review is answered, work goes only to the model that graded it. A resumed run may have another."""
    model = context.model()
    is_permitted = scope in ("approved", "rejected") or model.name == sheet.get("model")
    return is_permitted and (await model.get_capabilities()).supports_unattended_calls


async def _create_feedback_jobs(
    node: Mark,
    context: StepContext,
    sheet: Sheet,
    submissions: Sequence[Submission | None],
    updates: Mapping[str, tuple[_FeedbackUpdate, int]],
) -> list[ReviewJob]:
    requests, jobs = list((await create_question_requests(node, context, sheet["rubric"])).values()), []
    for key, (update, index) in updates.items():
        request, submission = requests[update.question_index], submissions[index]
        assert submission
        label = format_phrase(context.language, "marks.item", name=submission["name"], question=request.question)
        answer = split_graded_work(sheet, submission)[request.question]
        jobs.append(ReviewJob(key, FeedbackJob(label, request, answer, update.levels), update))
    return jobs


def clear_outdated_feedback(sheet: Sheet) -> Sheet:
    """Return `sheet` without generated feedback that does not fit its marks, so that no later step reads any."""
    criterion_indices = group_by_question(sheet["rubric"]).values()
    learners: list[Learner] = []
    for learner in sheet["pupils"]:
        questions = [
            entry | {"feedback": "", "proposed": "", "levels": []}
            if entry["feedback"] and is_feedback_outdated(entry, [learner["marks"][index] for index in indices])
            else entry
            for entry, indices in zip(learner["questions"], criterion_indices, strict=True)
        ]
        learners.append(learner | {"questions": questions})
    return sheet | {"pupils": learners}


def close_pending_watch(sheet: Sheet) -> Sheet:
    """Return `sheet` with the work that the watch has failed to read reported as unread."""
    if "watch" not in sheet:
        return sheet
    unread = WatchResult(status="unread", request="")
    return sheet | {
        "watch": [result | unread if result["status"] == "pending" else result for result in sheet["watch"]]
    }
