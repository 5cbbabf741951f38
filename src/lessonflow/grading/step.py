"""The behaviour of the mark node."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lessonflow.engine import (
    MAX_ITEMS,
    Item,
    ItemEvent,
    ItemsError,
    Outcome,
    StepContext,
    Usage,
    raise_item_errors,
    run_items,
)
from lessonflow.errors import format_suggestion
from lessonflow.files.content import get_image_digests, join_notes
from lessonflow.grading.locating import locate_images
from lessonflow.grading.node import Mark
from lessonflow.grading.plan import (
    GradingPlan,
    grade_by_code,
    is_refused,
    merge_results,
    parse_result,
    select_examples,
)
from lessonflow.grading.regrading import SheetBuilder, SubmissionKey, get_max_points
from lessonflow.grading.reports import (
    escape_markdown,
    format_grading_summary,
    format_list,
    format_watch_notices,
    get_watch_notices,
)
from lessonflow.grading.request import AnswerJob, FeedbackJob, QuestionRequest, create_question_requests
from lessonflow.grading.review.queue import ReviewQueue, apply_learning
from lessonflow.grading.rubric import Criterion, group_by_question, parse_grades, parse_rubric, sum_level_points
from lessonflow.grading.sheet import (
    FLAGGED,
    Sheet,
    ShortAnswers,
    WatchResult,
    get_watch_status,
    update_overview,
    update_total,
)
from lessonflow.grading.watch import WorkWatch
from lessonflow.grading.work import (
    Submission,
    compute_answer_digest,
    compute_text_digest,
    create_item_input,
    evaluate_submissions,
    get_short_text,
    get_work_digest,
    split_graded_work,
)
from lessonflow.languages import Phrase, format_phrase, translate
from lessonflow.models.protocol import sum_if_known
from lessonflow.submissions import WorkPart, check_columns, split_work
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.nodes import Review

_MAX_QUESTION_LENGTH = 1000
"""Of a question's text in the sheet. The start is cut off, as it may be a passage that every question has."""


async def run_step(node: Mark, context: StepContext) -> Outcome:
    assert context.item_writer
    variables, language = context.variables, context.language
    submissions = evaluate_submissions(node, variables)[: context.item_writer.max_items]
    rubric = await _evaluate_rubric(node, context)
    grade_rows = evaluate_expression(node.grades, variables) if node.grades.strip() else []
    sheet = Sheet(rubric=rubric, grades=[], out_of=get_max_points(rubric), pupils=[], overview=[])
    sheet["grades"] = parse_grades(grade_rows, sheet["out_of"])
    column_check = check_columns(submissions, list(group_by_question(rubric)))
    if column_check.errors:
        return _report_unmatched_columns(node, column_check.errors, language)

    previous_sheet = _get_previous_sheet(node, context, submissions)
    requests = list((await create_question_requests(node, context, rubric)).values())
    question_texts = {request.question: request.question_text for request in requests}
    if node.twice.strip() and evaluate_expression(node.twice, variables):
        requests += [replace(request, is_second_pass=True) for request in requests]
    if (answer_count := len(requests) * len(submissions)) > MAX_ITEMS:
        raise ItemsError(f"A step grades at most {MAX_ITEMS:,} answers, and this one has {answer_count:,}.")
    has_same_questions = previous_sheet and group_by_question(previous_sheet["rubric"]).keys() == question_texts.keys()
    known_images = previous_sheet.get("image_questions", {}) if previous_sheet and has_same_questions else {}
    descriptions = {
        request.question: " ".join([request.question_text, *(row["criterion"] for row in request.criteria)])
        for request in requests
    }
    sheet["image_questions"] = await locate_images(
        context, submissions, descriptions, requests[0].shared, known_images, node.max_parallel
    )

    capabilities, is_levels_first = await context.model().get_capabilities(), await _is_levels_first(node, context)
    answers = await asyncio.to_thread(lambda: [split_graded_work(sheet, submission) for submission in submissions])
    builder, plan = await asyncio.to_thread(
        _plan_grading,
        rubric,
        requests,
        submissions,
        answers,
        previous_sheet,
        language,
        is_levels_first=is_levels_first,
        uses_examples=not capabilities.is_small,
    )
    watch = WorkWatch(
        context.environment.definition,
        submissions,
        previous_sheet,
        can_call_model=capabilities.supports_unattended_calls,
        can_defer=is_levels_first,
    )
    sheet["watch"] = await _run_jobs(node, context, plan, watch, submissions)

    def build_sheet() -> Sheet:
        for index, results in enumerate(plan.results):
            problem = translate(join_notes(plan.problems[index]), language).strip()
            sheet["pupils"].append(update_total(builder.build_learner(index, results, problem), sheet["grades"]))
        sheet["short_answers"] = [
            ShortAnswers(
                question_text=text[-_MAX_QUESTION_LENGTH:], answers=[get_short_text(parts[name]) for parts in answers]
            )
            for name, text in question_texts.items()
        ]
        learned_sheet = apply_learning(sheet, range(len(rubric)))
        # This fills the caches of the predictions on a thread, so that the review opens at once.
        _ = ReviewQueue(learned_sheet).error_rate
        return update_overview(learned_sheet)

    sheet |= {"model": context.model().name, "revision": previous_sheet.get("revision", 0) + 1 if previous_sheet else 0}
    sheet = await asyncio.to_thread(build_sheet)
    summary = format_grading_summary(sheet, builder.count_discarded_decisions(sheet["pupils"]), language)
    unsplit_names = [
        submission["name"]
        for submission, parts in zip(submissions, answers, strict=True)
        if submission["text"].strip() and any(answer.is_whole for answer in parts.values())
    ]
    return _create_outcome(node, sheet, summary, column_check.notes, unsplit_names, language)


async def _evaluate_rubric(node: Mark, context: StepContext) -> list[Criterion]:
    """On a thread, because validating a key may import SymPy."""
    return await asyncio.to_thread(parse_rubric, evaluate_expression(node.rubric, context.variables), context.language)


async def _is_levels_first(node: Mark, context: StepContext) -> bool:
    """Whether evidence, feedback and the watch are left to the review, as the model serves one request at a time."""
    capabilities = await context.model().get_capabilities()
    next_node = context.environment.definition.nodes.get(node.next or "")
    is_reviewed = isinstance(next_node, Review) and next_node.value == node.save_as
    return is_reviewed and capabilities.supports_unattended_calls and not capabilities.supports_parallel_calls


def _report_unmatched_columns(node: Mark, errors: Sequence[str], language: str) -> Outcome:
    title = format_phrase(language, "marks.unmatched")
    text = format_list(title, [translate(error, language) for error in errors], language)
    if not node.on_unmatched:
        raise ItemsError(text)
    return Outcome("on_unmatched", text=text, model_text=title)


def _get_previous_sheet(node: Mark, context: StepContext, submissions: Sequence[Submission]) -> Sheet | None:
    """Return the sheet in `save_as`, with the work digests of an older sheet replaced by the current ones."""
    sheet: Sheet | None = context.snapshot.memory.get(node.save_as or "")
    if not (isinstance(sheet, dict) and sheet.keys() - Sheet.__optional_keys__ == Sheet.__required_keys__):
        return None
    digests = {compute_text_digest(submission): get_work_digest(submission) for submission in submissions}
    return sheet | {"pupils": [row | {"work": digests.get(row["work"], row["work"])} for row in sheet["pupils"]]}


def _plan_grading(
    rubric: list[Criterion],
    requests: Sequence[QuestionRequest],
    submissions: Sequence[Submission],
    answers: Sequence[Mapping[str, WorkPart]],
    previous_sheet: Sheet | None,
    language: str,
    *,
    is_levels_first: bool,
    uses_examples: bool,
) -> tuple[SheetBuilder, GradingPlan]:
    keys = [SubmissionKey(work["name"], work["id"], get_work_digest(work)) for work in submissions]
    digests = [{question: compute_answer_digest(answer) for question, answer in parts.items()} for parts in answers]
    builder, examples = SheetBuilder(rubric, keys, digests, previous_sheet), {}
    if previous_sheet and uses_examples:
        # Work that may be a call for help is shown in no other learner's request.
        rows = enumerate(previous_sheet["pupils"])
        cleared_work = {learner["work"] for index, learner in rows if not get_watch_status(previous_sheet, index)}
        cleared = {index: answers[index] for index, key in enumerate(keys) if key.digest in cleared_work}
        examples = {question: select_examples(builder, question, cleared) for question in builder.questions}
    plan = GradingPlan(requests, examples, language, is_levels_first=is_levels_first)
    for index, submission in enumerate(submissions):
        plan.add_learner(submission, answers[index], builder.get_previous_results(index))
    return builder, plan


async def _run_jobs(
    node: Mark, context: StepContext, plan: GradingPlan, watch: WorkWatch, submissions: Sequence[Submission]
) -> list[WatchResult]:
    """Add the model's results to `plan`, and return the watch's. Raises `ItemsError` if an answer failed."""
    jobs = plan.jobs
    items = await run_items(context, [*jobs, *watch.jobs.values()], node.max_parallel)
    refused_indices, failed_items = set[int](), []
    for job, item in zip(jobs, items, strict=False):
        learner_indices = plan.add_item(job, item)
        if watch.is_enabled and is_refused(item):  # A retry would be blocked too, and would delay the flag.
            refused_indices.update(learner_indices)
        elif item.error:
            failed_items.append(item)
    results = watch.get_results(items[len(jobs) :], refused_indices)
    # A failed step writes no sheet, so its error reports the flagged work.
    flagged = [submissions[index]["name"] for index, result in enumerate(results) if result["status"] in FLAGGED]
    pending = [submissions[index]["name"] for index, result in enumerate(results) if result["status"] == "pending"]
    preamble = "".join(f"{notice}\n" for notice in format_watch_notices(flagged, pending, context.language))
    raise_item_errors(context, failed_items, len(jobs), preamble)
    return results


def _create_outcome(
    node: Mark, sheet: Sheet, summary: str, notes: Sequence[str], unsplit_names: Sequence[str], language: str
) -> Outcome:
    paragraphs = [*map(escape_markdown, get_watch_notices(sheet, language)), summary]
    paragraphs += [escape_markdown(translate(note, language)) for note in notes]
    if problems := [f"{row['name']}: {row['problem']}" for row in sheet["pupils"] if row["problem"]]:
        paragraphs.append(format_list(format_phrase(language, "marks.problems"), problems, language))
    if unsplit_names:
        paragraphs.append(translate(Phrase("marks.unsplit", count=len(unsplit_names)), language))
    text = "\n\n".join(paragraphs)
    # Later model requests get the summary alone, which has no names.
    model_text = None if text == summary else summary
    return Outcome("next", wrote={node.save_as: sheet} if node.save_as else {}, text=text, model_text=model_text)


def get_item_inputs(
    node: Mark, items: Sequence[Item], variables: dict[str, Any], language: str
) -> list[tuple[Any, Item]]:
    """Pair each item that graded an answer with its input for `run_item`."""
    questions = list(group_by_question(parse_rubric(evaluate_expression(node.rubric, variables), language)))
    inputs_by_label = {
        format_phrase(language, "marks.item", name=work["name"], question=question): create_item_input(answer, question)
        for work in evaluate_submissions(node, variables)
        for question, answer in split_work(work, questions).items()
    }
    return [(inputs_by_label[item.label], item) for item in items if item.label in inputs_by_label]


async def run_item(node: Mark, context: StepContext, item: Any) -> ItemEvent:
    """Grade `item`: a record with `text` and `question`, or just the text if the rubric has one question."""
    work = item if isinstance(item, dict) else {"text": str(item)}
    requests = await create_question_requests(node, context, await _evaluate_rubric(node, context))
    question = str(work.get("question", next(iter(requests)) if len(requests) == 1 else ""))
    if question not in requests or not isinstance(work.get("text"), str):
        raise ItemsError(
            f'item needs a "text", and a "question" that is in the rubric.{format_suggestion(question, requests)}'
        )
    request = requests[question]
    answer = WorkPart(work["text"], tuple(get_image_digests(work)), bool(work.get("is_whole")))
    result = await asyncio.to_thread(grade_by_code, request.criteria, answer, context.language)
    event = ItemEvent(node=context.node, index=0, key="", label=question)
    if not all(result.levels):
        event = await AnswerJob(question, request, answer, "", await _is_levels_first(node, context)).run(context)
        if event.error:
            return event
        result = merge_results(parse_result("", event.output), result)
    event.output = {
        "points": sum_level_points(request.criteria, result.levels),
        "levels": result.levels,
        "evidence": result.evidence,
        "feedback": result.feedback,
        "unsure": result.unsure,
    }
    if result.feedback_levels != result.levels:
        feedback_event = await FeedbackJob(question, request, answer, result.levels).run(context)
        event.error, event.seconds = feedback_event.error, event.seconds + feedback_event.seconds
        if not event.error:
            event.output |= {name: feedback_event.output[name] for name in ("evidence", "feedback")}
        if event.usage and feedback_event.usage:
            totals: list[Any] = [sum_if_known(pair) for pair in zip(event.usage, feedback_event.usage, strict=True)]
            event.usage = Usage(*totals)
    return event
