"""The model requests that grade one answer, and that write its evidence and feedback."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from lessonflow.engine import ItemJob, ItemRequest, Prompt, SharedResources, StepContext, build_prompt, compute_digest
from lessonflow.files.content import quote_document
from lessonflow.grading.node import Mark
from lessonflow.grading.rubric import Criterion, group_by_question, sum_level_points
from lessonflow.models import Reply
from lessonflow.models.protocol import SafetyRefusalError
from lessonflow.submissions import WorkPart, split_test
from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.fields import FieldSpec

REFUSED_OUTPUT = {"refused": True}
"""The output of an item that failed because a provider's safety filter blocked it."""
_FEEDBACK_WORDS_PER_CRITERION = 15
_MIN_CONFIDENCE = 0.8
"""A level with a lower probability counts as unsure. A small model rarely reports `unsure` itself."""
_MIN_PROBABILITY = 1e-6
_PLACEHOLDER = re.compile(r"\[\w+ \d+\]")


class Example(NamedTuple):
    """Another learner's answer, with the teacher's decisions."""

    text: str
    levels: Mapping[int, str]
    """By the criterion's number within its question."""


@dataclass(frozen=True)
class QuestionRequest:
    """The part of the requests for one question that is the same for every learner."""

    question: str
    question_text: str
    criteria: Sequence[Criterion]
    base: Prompt
    shared: SharedResources
    is_second_pass: bool = False

    @cached_property
    def key(self) -> str:
        parts = [self.question_text, self._format_scheme(), self.base.settings, self.is_second_pass]
        names = [[level["level"] for level in criterion["levels"]] for criterion in self.criteria]
        keys = [criterion.get("keys") for criterion in self.criteria]
        return compute_digest([self.shared.digest, self.base.text, *parts, names, keys])

    def _format_scheme(self) -> str:
        lines = [f"Mark question {self.question} only. The marking scheme:"]
        for number, criterion in enumerate(self.criteria, 1):
            # An identical request would get the same reply, so the second pass reverses the levels.
            levels = criterion["levels"][:: -1 if self.is_second_pass else 1]
            lines.append(f"Criterion {number}: {criterion['criterion']}")
            lines += [f'- "{level["level"]}": {level["description"]}' for level in levels if level["description"]]
            lines += [f"- An accepted final answer: {key['answer']}" for key in criterion.get("keys", ())]
        return "\n".join(lines)

    def build_prompt(self, context: StepContext, answer: WorkPart, label: str, sections: Sequence[str]) -> Prompt:
        """`sections` go between the scheme and the answer."""
        resources = self.shared.get_for_item(answer.to_record(), label)
        context.trace.omitted_image_files = list(resources.unseen)
        heading = (
            f"The learner's whole work, in which you must find the answer to question {self.question}:"
            if answer.is_whole
            else "The learner's answer:"
        )
        question = [f"The question:\n{self.question_text}"] if self.question_text else []
        return replace(
            self.base,
            lead="\n\n".join([*question, self._format_scheme(), *sections, heading]),
            searches=dict.fromkeys(self.base.searches, " ".join(row["criterion"] for row in self.criteria)),
            input_text=answer.text,
            images=resources.images,
            quotable=None,
        )

    def get_level_field(self, criterion: Criterion) -> FieldSpec:
        names = tuple(level["level"] for level in criterion["levels"])[:: -1 if self.is_second_pass else 1]
        field_spec = FieldSpec.model_construct(type="enum", values=names)
        field_spec._is_rendered = True  # noqa: SLF001
        return field_spec

    def get_evidence_field(self, answer: WorkPart) -> FieldSpec:
        """A quote is verified against the answer's text, unless the answer is images alone."""
        description = "The learner's words that decide it."
        if answer.pictures and self.shared.supports_images:
            if not _PLACEHOLDER.sub("", answer.text).strip():
                return FieldSpec.model_construct(type="string", description=description)
            description += " If only an image shows it, that image's placeholder in the text, with its brackets."
        return FieldSpec.model_construct(type="quote", description=description)

    def get_feedback_field(self) -> FieldSpec:
        word_count = len(self.criteria) * _FEEDBACK_WORDS_PER_CRITERION
        length = f"At most {word_count}" if self.criteria[1:] else f"One sentence of at most {word_count}"
        description = f"To the learner, in their language. {length} words, unless the instructions ask for more."
        return FieldSpec.model_construct(type="string", description=description)


async def create_question_requests(
    node: Mark, context: StepContext, rubric: Sequence[Criterion]
) -> dict[str, QuestionRequest]:
    """Return the first pass's request for each question of `rubric`."""
    shared, questions = await SharedResources.load(node, context), group_by_question(rubric)
    base = build_prompt(node, context, shared.get_for_item(None, ""), history=0)
    test_text = format_for_model(evaluate_expression(node.test, context.variables)) if node.test.strip() else ""
    texts = split_test(test_text, list(questions))
    return {
        question: QuestionRequest(question, texts[question].strip(), [rubric[index] for index in indices], base, shared)
        for question, indices in questions.items()
    }


@dataclass
class AnswerJob(ItemJob):
    """Grades one learner's answer to one question."""

    label: str
    request: QuestionRequest
    answer: WorkPart
    key: str
    is_levels_only: bool = False
    examples: Sequence[Example] = ()

    async def build_request(self, context: StepContext, index: int) -> ItemRequest:
        request, fields = self.request, dict[str, FieldSpec]()
        for number, criterion in enumerate(request.criteria, 1):
            # The level precedes the evidence, as a small model awards points for whatever it has quoted.
            fields[f"level_{number}"] = request.get_level_field(criterion)
            if not self.is_levels_only:
                fields[f"evidence_{number}"] = request.get_evidence_field(self.answer)
        if not self.is_levels_only:
            fields["unsure"] = FieldSpec.model_construct(
                type="boolean", description="True if the teacher should check it."
            )
            fields["feedback"] = request.get_feedback_field()
        prompt = request.build_prompt(context, self.answer, self.label, _format_examples(self.examples))
        return ItemRequest(self.key, prompt, fields)

    def get_error_output(self, error: Exception) -> Any:
        return REFUSED_OUTPUT if isinstance(error, SafetyRefusalError) else None

    def get_output(self, context: StepContext, reply: Any) -> Any:
        criteria, replies = self.request.criteria, context.trace.replies
        numbers = range(1, len(criteria) + 1)
        levels = [reply[f"level_{number}"] for number in numbers]
        # Use every reply: a repair copies the first attempt's levels, which inflates their probability.
        confidence = min((value for model_reply in replies for value in model_reply.confidence.values()), default=1)
        return {
            "points": sum_level_points(criteria, levels),
            "levels": levels,
            "evidence": [reply.get(f"evidence_{number}", "").strip() for number in numbers],
            "log_odds": [_get_log_odds(replies, f"level_{number}", criteria[number - 1]) for number in numbers],
            "feedback": reply.get("feedback", "").strip(),
            "feedback_levels": [] if self.is_levels_only else levels,
            "unsure": reply.get("unsure", False) or bool(context.trace.dropped_quotes) or confidence < _MIN_CONFIDENCE,
        }


def _format_examples(examples: Sequence[Example]) -> list[str]:
    sections = [
        quote_document(f"Example {position}", example.text)
        + "".join(f'\nThe teacher\'s level for criterion {number}: "{name}"' for number, name in example.levels.items())
        for position, example in enumerate(examples, 1)
    ]
    introduction = "The teacher has marked these answers of other learners. Mark to that standard, and never cite them."
    return [introduction, *sections] if sections else []


def _get_log_odds(replies: Sequence[Reply], field_name: str, criterion: Criterion) -> float | None:
    """Return the logit of the expected rank of the level, scaled to 0 for the lowest and 1 for the best."""
    probabilities = next(
        (reply.probabilities[field_name] for reply in replies if field_name in reply.probabilities), {}
    )
    if not probabilities:
        return None
    names = [level["level"] for level in reversed(criterion["levels"])]
    rank = sum(index * probabilities.get(name, 0) for index, name in enumerate(names)) / (len(names) - 1)
    return round(math.log(max(rank, _MIN_PROBABILITY) / max(1 - rank, _MIN_PROBABILITY)), 2)


@dataclass
class FeedbackJob(ItemJob):
    """Writes the evidence and the feedback for an answer whose `levels` are given."""

    label: str
    request: QuestionRequest
    answer: WorkPart
    levels: Sequence[str]

    async def build_request(self, context: StepContext, index: int) -> ItemRequest:
        request, lines = self.request, ["The levels are final. Write feedback that agrees with them:"]
        fields = {}
        for number, (criterion, name) in enumerate(zip(request.criteria, self.levels, strict=True), 1):
            points = sum_level_points([criterion], [name])
            lines.append(f'- Criterion {number} is "{name}": {points} of {criterion["points"]} points.')
            fields[f"evidence_{number}"] = request.get_evidence_field(self.answer)
        prompt = request.build_prompt(context, self.answer, self.label, ["\n".join(lines)])
        return ItemRequest("", prompt, fields | {"feedback": request.get_feedback_field()})

    def get_output(self, context: StepContext, reply: Any) -> Any:
        evidence = [reply[f"evidence_{number}"].strip() for number in range(1, len(self.levels) + 1)]
        return {"evidence": evidence, "feedback": reply["feedback"].strip(), "feedback_levels": list(self.levels)}
