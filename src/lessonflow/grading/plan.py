"""Decide how each answer is graded: by code, by an earlier result, or by a model request."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from lessonflow.answers import check_answer
from lessonflow.engine import Item, compute_digest
from lessonflow.grading.regrading import GradingResult, SheetBuilder
from lessonflow.grading.request import REFUSED_OUTPUT, AnswerJob, Example, QuestionRequest
from lessonflow.grading.rubric import Criterion, to_answer_key
from lessonflow.grading.work import Submission, compute_answer_digest, get_short_text
from lessonflow.languages import Phrase, format_phrase
from lessonflow.submissions import WorkPart

MAX_EXAMPLES = 10


def check_with_keys(criterion: Criterion, answer: WorkPart, language: str) -> str:
    """Return the level that the keys of `criterion` give, or an empty string if code cannot decide it."""
    if not ("keys" in criterion and (text := get_short_text(answer))):
        return ""
    verdicts = {check_answer(to_answer_key(key, language), text).verdict for key in criterion["keys"]}
    if "correct" in verdicts:
        return criterion["levels"][0]["level"]
    return criterion["levels"][-1]["level"] if verdicts == {"incorrect"} else ""


def grade_by_code(criteria: Sequence[Criterion], answer: WorkPart, language: str) -> GradingResult:
    """Grade a blank answer, and the criteria with keys. Any other criterion has an empty level."""
    if answer.is_blank:
        levels = [criterion["levels"][-1]["level"] for criterion in criteria]
        return GradingResult.create("", levels, "blank")._replace(feedback_levels=levels)
    levels = [check_with_keys(criterion, answer, language) for criterion in criteria]
    expected_answers = [
        criterion["keys"][0]["answer"]
        for criterion, level in zip(criteria, levels, strict=True)
        if level == criterion["levels"][-1]["level"]
    ]
    return GradingResult.create("", levels, "key")._replace(
        evidence=[get_short_text(answer)] * len(levels),
        feedback=" ".join(format_phrase(language, "marks.expected", answer=text) for text in expected_answers),
        feedback_levels=levels,
    )


def merge_results(by_model: GradingResult, by_code: GradingResult) -> GradingResult:
    """Code overrules the model on each criterion that it has decided."""
    sources = list(enumerate(by_code if level else by_model for level in by_code.levels))
    return by_model._replace(
        levels=[source.levels[position] for position, source in sources],
        evidence=[source.evidence[position] for position, source in sources],
        origins=[source.origins[position] for position, source in sources],
    )


def parse_result(key: str, output: Mapping[str, object]) -> GradingResult:
    """Convert the output of an `AnswerJob`."""
    values: dict[str, Any] = {name: value for name, value in output.items() if name != "points"}
    return GradingResult.create(key, values["levels"])._replace(**values)


def is_refused(item: Item) -> bool:
    return bool(item.event.output == REFUSED_OUTPUT)


def select_examples(
    builder: SheetBuilder, question: str, answers: Mapping[int, Mapping[str, WorkPart]]
) -> list[Example]:
    """Return the teacher's decisions on short `answers`, which are by learner index: every level, corrections first."""
    criterion_indices, examples_by_levels = builder.questions[question], dict[tuple[str, ...], list[Example]]()
    for index in sorted(answers, key=lambda index: not any(builder.is_correction(index, i) for i in criterion_indices)):
        decisions = enumerate((builder.get_decided_level(index, i) for i in criterion_indices), 1)
        levels = {number: level["level"] for number, level in decisions if level}
        if levels and (text := get_short_text(answers[index][question])):
            examples_by_levels.setdefault(tuple(levels.values()), []).append(Example(text, levels))
    interleaved = (example for row in zip_longest(*examples_by_levels.values()) for example in row if example)
    return list(interleaved)[:MAX_EXAMPLES]


class GradingPlan:
    """The model requests of one grading, and each learner's results and problems so far."""

    def __init__(
        self,
        requests: Sequence[QuestionRequest],
        examples: Mapping[str, Sequence[Example]],
        language: str,
        *,
        is_levels_first: bool,
    ) -> None:
        """`examples` are by question."""
        self._requests, self._examples, self._language = requests, examples, language
        self._is_levels_first = is_levels_first
        self.problems: list[list[str]] = []
        self.results: list[dict[tuple[str, bool], GradingResult]] = []
        self._jobs: dict[str, dict[str, AnswerJob]] = {request.key: {} for request in requests}
        self._recipients: dict[str, list[tuple[int, GradingResult]]] = {}
        """By job key, the index of each learner with that answer, and what code has decided of it."""

    @property
    def jobs(self) -> list[AnswerJob]:
        """One for each distinct answer. Grouped by question, so that a model can reuse its cached prompt prefix."""
        return [job for jobs in self._jobs.values() for job in jobs.values()]

    def add_learner(
        self, submission: Submission, answers: Mapping[str, WorkPart], previous: Mapping[str, GradingResult]
    ) -> None:
        """Plan the next learner's `answers`. `previous` has their earlier results, by request digest."""
        self.problems.append(problems := [submission["problem"]])
        self.results.append(results := {})
        if not submission["text"].strip():
            problems += [] if submission["problem"] else [Phrase("work.blank")]
            return
        for request in self._requests:
            answer, result_key = answers[request.question], (request.question, request.is_second_pass)
            by_code = grade_by_code(request.criteria, answer, self._language)
            if all(by_code.levels):
                results[result_key] = by_code
                continue
            digests = [request.key, compute_answer_digest(answer), answer.is_whole]
            key = compute_digest(digests)
            # A result from a model that supports images remains valid under one that does not.
            has_images = request.shared.supports_images or key in previous
            if omitted_files := [] if has_images else request.shared.get_image_files(answer.to_record()):
                key = compute_digest([*digests, "images omitted"])
                problems[1:] = [Phrase("file.picturesUnseen", name=submission["name"])]
                if all(file.is_image_only for file in omitted_files):
                    continue
            if key in previous:
                results[result_key] = merge_results(previous[key], by_code)
            else:
                self._recipients.setdefault(key, []).append((len(self.results) - 1, by_code))
                self._jobs[request.key].setdefault(key, self._create_job(request, submission["name"], answer, key))

    def _create_job(self, request: QuestionRequest, name: str, answer: WorkPart, key: str) -> AnswerJob:
        phrase_key = "marks.secondItem" if request.is_second_pass else "marks.item"
        label = format_phrase(self._language, phrase_key, name=name, question=request.question)
        own_text = get_short_text(answer)
        examples = [example for example in self._examples.get(request.question, ()) if example.text != own_text]
        return AnswerJob(label, request, answer, key, self._is_levels_first, examples)

    def add_item(self, job: AnswerJob, item: Item) -> list[int]:
        """Record the finished `item` of `job`, and return the indices of the learners with that answer."""
        request = job.request
        for index, by_code in self._recipients[job.key]:
            if item.error:
                # A problem goes into the gradebook, which must not reveal that a safety filter blocked the work.
                phrase_key = "marks.secondFailed" if request.is_second_pass else "marks.failed"
                error = "" if is_refused(item) else item.error
                self.problems[index].append(Phrase(phrase_key, question=request.question, error=error))
            else:
                result = merge_results(parse_result(job.key, item.event.output), by_code)
                self.results[index][request.question, request.is_second_pass] = result
        return [index for index, _ in self._recipients[job.key]]
