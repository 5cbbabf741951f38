"""Label replies or whole conversations by keyboard."""

from typing import Any, TypedDict

from lessonflow.chat.protocol import View, action
from lessonflow.research.cases.label_items import draw_sample, load_label_items
from lessonflow.research.evaluation.labelling import LabelDirectory, RaterLog, parse_questions
from lessonflow.widgets.base import Widget, view


class QuestionView(View):
    name: str
    description: str
    options: list[str]
    chosen: int | None


class LabellerView(View):
    """One item, without its source or other raters' labels."""

    rater: str
    position: int
    total: int
    done: int
    context: list[tuple[str, str]]
    images: list[str]
    turns: list[tuple[str, str]]
    reply: str | None
    questions: list[QuestionView]
    question: int
    """The index of the question that the digit keys answer."""


class LabellerViews(TypedDict):
    _item: LabellerView


class Labeller(Widget):
    """Shows one item at a time, and saves each label as it is given. `lessonflow.labels()` reads them.

    `items` is the results of a study, runs, a simulation, or cases with or without a `reply` column. With `node`,
    runs give that step's cases instead of their transcripts. `labels` is a list of labels, a list of ready rubrics,
    or a dict with the labels or the rubric for each question. `sample` limits the items to that many, drawn at random
    with `seed`, as `Results.summary(correct_with=)` requires. Raising it later extends the same sample.
    """

    _item = view()

    def __init__(
        self,
        items: Any,
        labels: Any,
        rater: str,
        *,
        node: str | None = None,
        folder: LabelDirectory = None,
        sample: int | None = None,
        seed: int = 0,
    ) -> None:
        self._questions, self._rater_log = parse_questions(labels), RaterLog(rater, folder)
        # Sorted by digest: that order does not reveal the prompts, and is the same for every rater.
        self._items = sorted(draw_sample(load_label_items(items, node), sample, seed), key=lambda item: item.id)
        self._unlabelled_positions = {
            index for index in range(len(self._items)) if None in self._get_chosen_options(index)
        }
        self._go_to_item(min(self._unlabelled_positions, default=0))
        super().__init__("labeller")

    def _get_chosen_options(self, position: int) -> list[int | None]:
        labels = (
            self._rater_log.latest_labels.get((self._items[position].id, question.name)) for question in self._questions
        )
        pairs = zip(labels, self._questions, strict=True)
        return [question.options.index(label) if label in question.options else None for label, question in pairs]

    def _build_views(self) -> LabellerViews:
        item, total = self._items[self._position], len(self._items)
        questions = [
            QuestionView(question.name, question.description, list(map(str, question.options)), chosen)
            for question, chosen in zip(self._questions, self._get_chosen_options(self._position), strict=True)
        ]
        item_view = LabellerView(
            self._rater_log.rater,
            self._position,
            total,
            total - len(self._unlabelled_positions),
            [*item.case.context.items(), *((file.name, file.text) for file in item.case.files if file.has_text)],
            [url for file in item.case.files for url in file.images if url.startswith("data:image/")],
            [(turn["role"], turn["content"]) for turn in item.case.messages],
            item.reply,
            questions,
            self._question,
        )
        return {"_item": item_view}

    @action
    def _go_to_item(self, position: int, question: int | None = None) -> None:
        self._position = min(max(position, 0), len(self._items) - 1)
        chosen = self._get_chosen_options(self._position)
        first_unanswered = chosen.index(None) if None in chosen else 0
        self._question = first_unanswered if question is None else question % len(self._questions)

    @action
    def _save_label(self, position: int, question: int, option: int | None) -> None:
        """The browser passes `position`, so that a label never applies to an item that the rater has not seen."""
        question_spec = self._questions[question]
        self._rater_log.append_label(
            self._items[position].id, question_spec, None if option is None else question_spec.options[option]
        )
        if None in self._get_chosen_options(position):
            self._unlabelled_positions.add(position)
            self._go_to_item(position, question if option is None else None)
            return
        self._unlabelled_positions.discard(position)
        later_positions = [index for index in self._unlabelled_positions if index > position]
        self._go_to_item(min(later_positions or self._unlabelled_positions, default=position))
