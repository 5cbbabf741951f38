"""The guided review: how likely each mark is to be wrong, which to check next, and how decisions move the others."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from lessonflow.files.embeddings import has_bundled_model
from lessonflow.grading.rubric import group_by_question
from lessonflow.grading.sheet import (
    Audit,
    Mark,
    Sheet,
    apply_decision,
    get_answer_digest,
    is_corrected,
    is_feedback_edited,
    reset_mark,
    update_total,
)

if TYPE_CHECKING:
    from lessonflow.grading.review.corpus import AnswerCorpus

MAX_ERROR_RATE = 0.05
MIN_DISTINCT_ANSWERS = 15
MAX_LEARNED_LEVELS = 3
LEARNED_LANGUAGES = ("en",)
"""Learning is used only where tests/benchmarks/grading.py has measured it."""
AUDIT_COUNT = 2
_AUDIT_ERROR_RATE = 0.06
"""Random checks begin just before `MAX_ERROR_RATE`, as they lower the error rate too."""
_PRIOR_ERROR_RATE, _PRIOR_WEIGHT = 0.3, 5
"""A beta prior on the share of wrong marks, for those that learning does not cover."""
_CONFLICT_RISK = 0.5
_VERDICT_LOG_ODDS, _UNSURE_LOG_ODDS = 8, 3
"""For a model that reports no probabilities."""
_MIN_SIMILARITY = 0.25

Reason = Literal["doubt", "uncertain", "random", "level", "every"]
Limitation = Literal["", "essays", "small_class", "language", "levels", "key", "no_embeddings"]


class ReviewItem(NamedTuple):
    learner_index: int
    criterion_index: int
    reason: Reason


class CriterionReview:
    """The state of the review of one criterion. Lists are in the order of the sheet's learners."""

    def __init__(self, sheet: Sheet, index: int) -> None:
        self._index, self._criterion, self._learners = index, sheet["rubric"][index], sheet["pupils"]
        position = list(group_by_question(sheet["rubric"])).index(self._criterion["question"])
        self.marks = [learner["marks"][index] for learner in self._learners]
        self._entries = [learner["questions"][position] for learner in self._learners]
        question = sheet["short_answers"][position] if "short_answers" in sheet else None
        self.texts = question["answers"] if question else [""] * len(self.marks)
        self._question_text = question["question_text"] if question else ""
        self._levels = self._criterion["levels"][::-1]
        self._ranks = {level["level"]: rank for rank, level in enumerate(self._levels)}

    def has_same_inputs(self, other: CriterionReview) -> bool:
        """Every grading creates its own criteria, so equal ones from another grading do not count."""
        return self._criterion is other._criterion and (self.marks, self._entries) == (other.marks, other._entries)

    @cached_property
    def _group_keys(self) -> list[str | int]:
        """Equal for equal answers. Work that was read only in part equals no other."""
        pairs = enumerate(zip(self._learners, self._entries, strict=True))
        return [("" if learner["problem"] else get_answer_digest(entry)) or index for index, (learner, entry) in pairs]

    @cached_property
    def _groups(self) -> dict[str | int, list[int]]:
        groups: dict[str | int, list[int]] = {}
        for index, key in enumerate(self._group_keys):
            groups.setdefault(key, []).append(index)
        return groups

    @cached_property
    def _decisions(self) -> dict[str | int, Mark]:
        """The teacher's first decision in each group that has one."""
        pairs = zip(reversed(self._group_keys), reversed(self.marks), strict=True)
        return {key: mark for key, mark in pairs if mark["decided"] and not mark.get("is_shared")}

    @cached_property
    def _short_groups(self) -> dict[str | int, int]:
        """The first learner of each group whose answer is short and was graded by the model, in the corpus's order."""
        return {
            key: index
            for key, (index, *_) in self._groups.items()
            if isinstance(key, str)
            and self.texts[index]
            and self.marks[index]["proposed"]
            and self.marks[index].get("origin") == "model"
        }

    @cached_property
    def _corpus(self) -> AnswerCorpus:
        from lessonflow.grading.review.corpus import load_corpus

        texts = tuple(self.texts[index] for index in self._short_groups.values())
        return load_corpus(texts, self._question_text)

    @cached_property
    def limitation(self) -> Limitation:
        """Why decisions on this criterion move no other marks, or an empty string if they do."""
        if "keys" in self._criterion:
            return "key"
        if len(self._short_groups) < MIN_DISTINCT_ANSWERS:
            return (
                "essays" if sum(isinstance(key, str) for key in self._groups) >= MIN_DISTINCT_ANSWERS else "small_class"
            )
        if len(self._levels) > MAX_LEARNED_LEVELS:
            return "levels"
        if self._corpus.language not in LEARNED_LANGUAGES:
            return "language"
        return "" if has_bundled_model() else "no_embeddings"

    def _get_log_odds(self, index: int) -> float:
        mark = self.marks[index]
        if (log_odds := mark.get("log_odds")) is not None:
            return log_odds
        signed_rank = 2 * self._ranks.get(mark["proposed"], 0) / (len(self._levels) - 1) - 1
        return signed_rank * (_UNSURE_LOG_ODDS if self._entries[index]["unsure"] else _VERDICT_LOG_ODDS)

    @cached_property
    def _probabilities(self) -> dict[str | int, list[float]]:
        """The probability of each rank, for each group that learning covers."""
        if self.limitation:
            return {}
        from lessonflow.grading.review.learning import Observation, predict_levels

        observations = tuple(
            Observation(position, self._ranks[self._decisions[key]["level"]])
            for position, key in enumerate(self._short_groups)
            if key in self._decisions
        )
        log_odds = tuple(map(self._get_log_odds, self._short_groups.values()))
        reference = f"{self._criterion['criterion']} {self._levels[-1]['description']}"
        rows = predict_levels(self._corpus, reference, log_odds, len(self._levels), observations)
        return dict(zip(self._short_groups, rows, strict=True))

    def iter_moved_marks(self) -> Iterator[tuple[int, Mark]]:
        """Yield each mark that the decisions change, with its learner's index."""
        # Until the teacher has corrected the model, nothing shows that a prediction is better than its verdict.
        has_correction = any(map(is_corrected, self._decisions.values()))
        for index, (key, old, entry) in enumerate(zip(self._group_keys, self.marks, self._entries, strict=True)):
            # The teacher's own feedback was written for the current level.
            if (old["decided"] and not old.get("is_shared")) or is_feedback_edited(entry):
                continue
            if decision := self._decisions.get(key):
                mark = apply_decision(old, self._levels[self._ranks[decision["level"]]], is_shared=True)
            else:
                mark = reset_mark(old, self._criterion, entry) if old["decided"] else old
                rank = self._ranks.get(mark["proposed"])
                if has_correction and (probabilities := self._probabilities.get(key)):
                    rank = probabilities.index(max(probabilities))
                if rank is not None and (level := self._levels[rank])["level"] != mark["level"]:
                    mark = mark | {"level": level["level"], "points": level["points"]}
            if mark != old:
                yield index, mark

    @cached_property
    def _audits(self) -> list[tuple[Audit, bool]]:
        """Each random check, and whether it found a wrong mark."""
        return [(audit, audit["level"] != mark["level"]) for mark in self.marks if (audit := mark.get("audit"))]

    @cached_property
    def _assessments(self) -> dict[int, tuple[float, Reason]]:
        """For each mark that may still be wrong, by learner index: that probability, and the reason to check it."""
        # Random checks that find more errors than predicted scale the predictions up.
        failure_count = sum(is_failure for _, is_failure in self._audits)
        scale = max((1 + failure_count) / (1 + sum(audit["risk"] for audit, _ in self._audits)), 1)
        corrections = [mark for mark in self._decisions.values() if is_corrected(mark) and mark["proposed"]]
        base_rate = (_PRIOR_ERROR_RATE * _PRIOR_WEIGHT + len(corrections)) / (_PRIOR_WEIGHT + len(self._decisions))
        is_key_trusted = not any(mark.get("origin") == "key" for mark in corrections)
        assessments: dict[int, tuple[float, Reason]] = {}
        for index, (key, mark) in enumerate(zip(self._group_keys, self.marks, strict=True)):
            origin, doubt = mark.get("origin"), mark["doubt"]
            if doubt in ("changed", "set_aside", "disagree"):
                assessments[index] = _CONFLICT_RISK, "doubt"
            elif mark["decided"]:
                continue
            elif not mark["level"]:
                if self._entries[index].get("answer"):  # Work that is missing altogether is no mark.
                    assessments[index] = 1, "doubt"
            elif self._learners[index]["problem"]:
                assessments[index] = base_rate, "doubt"
            elif probabilities := self._probabilities.get(key):
                assessments[index] = min((1 - probabilities[self._ranks[mark["level"]]]) * scale, 1), "uncertain"
            elif not (origin == "blank" or (origin == "key" and is_key_trusted)):
                assessments[index] = base_rate, "doubt" if doubt else "every"
        return assessments

    @cached_property
    def expected_error_count(self) -> float:
        return sum(risk for risk, _ in self._assessments.values())

    @cached_property
    def mark_count(self) -> int:
        return sum(bool(mark["level"]) or index in self._assessments for index, mark in enumerate(self.marks))

    @cached_property
    def checked_count(self) -> int:
        return sum(mark["decided"] for mark in self.marks)

    @cached_property
    def next_item(self) -> ReviewItem | None:
        """The mark that is most worth checking, or None if enough have been checked."""
        candidates: dict[Reason, list[int]] = {"doubt": [], "every": [], "uncertain": []}
        for index, (_, reason) in self._assessments.items():
            candidates[reason].append(index)
        for reason in ("doubt", "every"):
            if candidates[reason]:
                return ReviewItem(max(candidates[reason], key=self._get_priority), self._index, reason)
        if not (unchecked := candidates["uncertain"]):
            return None
        error_rate = self.expected_error_count / self.mark_count
        if error_rate < _AUDIT_ERROR_RATE and sum(not is_failure for _, is_failure in self._audits) < AUDIT_COUNT:
            # A hash of the answer is independent of its risk, and selects the same answer after a restart.
            index = min(unchecked, key=lambda index: zlib.crc32(f"{self._group_keys[index]}{self._index}".encode()))
            return ReviewItem(index, self._index, "random")
        if error_rate >= MAX_ERROR_RATE:
            return ReviewItem(max(unchecked, key=self._get_priority), self._index, "uncertain")
        checked_levels = {mark["level"] for mark in self._decisions.values()}
        untested = [index for index in unchecked if self.marks[index]["level"] not in checked_levels]
        return ReviewItem(max(untested, key=self._get_priority), self._index, "level") if untested else None

    def _get_priority(self, index: int) -> tuple[float, float]:
        """The expected number of errors that checking it removes, and then the model's uncertainty."""
        risk, _ = self._assessments[index]
        return risk * len(self._groups[self._group_keys[index]]), -abs(self._get_log_odds(index))

    def get_audit(self, index: int) -> Audit | None:
        """Return the prediction under test, if the mark of the learner at `index` is the pending random check."""
        item = self.next_item
        if not (item and item.reason == "random" and self._group_keys[item.learner_index] == self._group_keys[index]):
            return None
        return Audit(
            level=self.marks[item.learner_index]["level"], risk=round(self._assessments[item.learner_index][0], 4)
        )

    def find_equal_answers(self, index: int) -> list[int]:
        return [other for other in self._groups[self._group_keys[index]] if other != index]

    def find_similar_answers(self, index: int, count: int) -> list[int]:
        """Return a learner for each of the `count` distinct answers that are most like the one at `index`."""
        keys = list(self._short_groups)
        if (key := self._group_keys[index]) not in keys:
            return []
        similarities = zip(self._corpus.get_similarities(keys.index(key)), keys, strict=True)
        ranked = sorted(similarities, key=lambda pair: -pair[0])
        return [self._short_groups[other] for value, other in ranked if other != key and value >= _MIN_SIMILARITY][
            :count
        ]


class ReviewQueue:
    """The state of the review of a whole sheet."""

    def __init__(self, sheet: Sheet, previous: ReviewQueue | None = None) -> None:
        """The results of `previous` are reused for each criterion whose marks have not changed since."""
        self.criteria = [CriterionReview(sheet, index) for index in range(len(sheet["rubric"]))]
        if previous and len(previous.criteria) == len(self.criteria):
            pairs = zip(previous.criteria, self.criteria, strict=True)
            self.criteria = [old if old.has_same_inputs(new) else new for old, new in pairs]

    def get_next_item(self, first_index: int = 0) -> ReviewItem | None:
        """Criteria are reviewed one at a time, from the one at `first_index`."""
        reviews = self.criteria[first_index:] + self.criteria[:first_index]
        return next((review.next_item for review in reviews if review.next_item), None)

    @property
    def mark_count(self) -> int:
        return sum(review.mark_count for review in self.criteria)

    @property
    def checked_count(self) -> int:
        return sum(review.checked_count for review in self.criteria)

    @property
    def expected_error_count(self) -> float:
        return sum(review.expected_error_count for review in self.criteria)

    @property
    def error_rate(self) -> float:
        return self.expected_error_count / max(self.mark_count, 1)


def apply_learning(sheet: Sheet, criterion_indices: Iterable[int]) -> Sheet:
    """Return `sheet` with the undecided marks of those criteria updated from the teacher's decisions."""
    learners = list(sheet["pupils"])
    for criterion_index in criterion_indices:
        for index, mark in CriterionReview(sheet, criterion_index).iter_moved_marks():
            marks = list(learners[index]["marks"])
            marks[criterion_index] = mark
            learners[index] = update_total(learners[index] | {"marks": marks}, sheet["grades"])
    return sheet | {"pupils": learners}
