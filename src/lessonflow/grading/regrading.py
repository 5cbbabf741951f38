"""Build a mark sheet, and carry over what still applies from the previous one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from lessonflow.grading.rubric import Criterion, Level, group_by_question, match_criteria, sum_points
from lessonflow.grading.sheet import (
    Learner,
    Mark,
    Origin,
    Question,
    Sheet,
    apply_decision,
    find_level_by_name,
    find_level_by_points,
    get_answer_digest,
    get_basis,
    get_feedback_levels,
    is_feedback_edited,
    reset_mark,
)


class GradingResult(NamedTuple):
    """The proposed result for one learner's answer to one question. Each sequence has an entry for each criterion."""

    request: str
    """The digest of the model request. Empty if no model was needed."""
    levels: Sequence[str]
    evidence: Sequence[str]
    origins: Sequence[Origin]
    log_odds: Sequence[float | None]
    feedback: str = ""
    feedback_levels: Sequence[str] = ()
    """The levels that `feedback` and `evidence` were written for. Empty if they are not written yet."""
    unsure: bool = False

    @classmethod
    def create(cls, request: str, levels: Sequence[str], origin: Origin = "model") -> GradingResult:
        """Return a result with nothing but `levels`."""
        count = len(levels)
        return cls(request, levels, [""] * count, [origin] * count, [None] * count)


class SubmissionKey(NamedTuple):
    name: str
    id: str
    digest: str


class SheetBuilder:
    def __init__(
        self,
        rubric: list[Criterion],
        work: Sequence[SubmissionKey],
        answer_digests: Sequence[Mapping[str, str]],
        previous: Sheet | None,
    ) -> None:
        """`answer_digests` has the digest of each learner's answers, by question."""
        self.rubric, self.questions, self._work = rubric, group_by_question(rubric), work
        self._answer_digests = answer_digests
        self._old_rubric, self._old_learners = (previous["rubric"], previous["pupils"]) if previous else ([], [])
        self._old_questions = group_by_question(self._old_rubric)
        self._old_criteria = match_criteria(rubric, self._old_rubric)
        moves = [
            (self._old_rubric[old]["question"], new["question"])
            for new, old in zip(rubric, self._old_criteria, strict=True)
            if old is not None
        ]
        self._successors = {name: name for name in self.questions} | dict(reversed(moves))
        """Maps each previous question to the question that inherits the teacher's feedback on it."""
        self._successors |= {old: new for old, new in moves if old == new}
        self._matched_learners = _match_learners(work, self._old_learners)

    def get_previous_results(self, index: int) -> dict[str, GradingResult]:
        """Return the previous sheet's results for the learner at `index`, by request digest."""
        results, old_learner = dict[str, GradingResult](), self._matched_learners[index]
        for entry in old_learner["questions"] if old_learner else ():
            assert old_learner
            marks = [
                old_learner["marks"][criterion_index] for criterion_index in self._old_questions[entry["question"]]
            ]
            first, second = entry["request"], entry["second_request"]
            results[second] = GradingResult.create(second, [mark["second"] for mark in marks])
            results[first] = GradingResult(
                first,
                [mark["proposed"] for mark in marks],
                [mark["evidence"] for mark in marks],
                [mark.get("origin", "model") for mark in marks],
                [mark.get("log_odds") for mark in marks],
                entry["proposed"],
                get_feedback_levels(entry, marks),
                entry["unsure"],
            )
        return results

    def _is_unchanged(self, index: int, old_question: str) -> bool:
        """Whether the learner at `index` has the same work as before, or the same answer to `old_question`."""
        if not (old_learner := self._matched_learners[index]):
            return False
        digest = self._answer_digests[index].get(self._successors.get(old_question, ""))
        return old_learner["work"] == self._work[index].digest or any(
            entry["question"] == old_question and digest and get_answer_digest(entry) == digest
            for entry in old_learner["questions"]
        )

    def _get_old_mark(self, index: int, criterion_index: int) -> tuple[Mark, Criterion] | None:
        old_learner, old_index = self._matched_learners[index], self._old_criteria[criterion_index]
        if old_learner and old_index is not None:
            return old_learner["marks"][old_index], self._old_rubric[old_index]
        return None

    def get_decided_level(self, index: int, criterion_index: int) -> Level | None:
        """Return the teacher's previous decision, unless the answer has changed or its level no longer exists."""
        if not (old := self._get_old_mark(index, criterion_index)):
            return None
        (old_mark, old_criterion), criterion = old, self.rubric[criterion_index]
        if get_basis(old_mark) != "teacher" or not self._is_unchanged(index, old_criterion["question"]):
            return None
        return find_level_by_name(criterion, old_mark["level"]) or find_level_by_points(criterion, old_mark["points"])

    def is_correction(self, index: int, criterion_index: int) -> bool:
        """Whether the previous sheet's level differs from the one that was proposed."""
        old = self._get_old_mark(index, criterion_index)
        return bool(old and old[0]["level"] != old[0]["proposed"])

    def build_learner(self, index: int, results: Mapping[tuple[str, bool], GradingResult], problem: str) -> Learner:
        """`results` is keyed by question and by whether the result is from the second pass. The total is not set."""
        work, marks, questions = self._work[index], dict[int, Mark](), list[Question]()
        for question, indices in self.questions.items():
            blank = GradingResult.create("", [""] * len(indices))
            first, second = (results.get((question, is_second_pass), blank) for is_second_pass in (False, True))
            teacher_feedback = [
                entry["feedback"]
                for entry in self._get_kept_feedback(index)
                if self._successors[entry["question"]] == question
            ]
            entry = Question(
                question=question,
                feedback="\n".join(teacher_feedback) if teacher_feedback else first.feedback,
                proposed=first.feedback,
                unsure=first.unsure,
                request=first.request,
                second_request=second.request,
                answer=self._answer_digests[index][question],
                levels=list(first.feedback_levels),
            )
            questions.append(entry)
            for position, criterion_index in enumerate(indices):
                mark = Mark(
                    level="",
                    points=None,
                    evidence=first.evidence[position],
                    proposed=first.levels[position],
                    second=second.levels[position],
                    decided=False,
                    doubt="",
                    origin=first.origins[position],
                    log_odds=first.log_odds[position],
                )
                mark = reset_mark(mark, self.rubric[criterion_index], entry)
                marks[criterion_index] = self._carry_over_decision(mark, index, criterion_index)
        return Learner(
            name=work.name,
            id=work.id,
            total=None,
            grade="",
            problem=problem,
            marks=[marks[criterion_index] for criterion_index in range(len(self.rubric))],
            questions=questions,
            work=work.digest,
        )

    def _carry_over_decision(self, mark: Mark, index: int, criterion_index: int) -> Mark:
        if not (old := self._get_old_mark(index, criterion_index)):
            return mark
        old_mark, old_criterion = old
        if not (level := self.get_decided_level(index, criterion_index)):
            is_set_aside = get_basis(old_mark) == "teacher" or old_mark["doubt"] == "set_aside"
            return mark | {"doubt": "set_aside"} if is_set_aside else mark
        if self.rubric[criterion_index] == old_criterion and old_mark["doubt"] != "changed":
            return apply_decision(mark, level) | {"audit": old_mark.get("audit")}
        return apply_decision(mark, level, "changed" if level["level"] != mark["proposed"] else "")

    def _get_kept_feedback(self, index: int) -> list[Question]:
        """Return the previous entries with the teacher's feedback that still apply to the learner at `index`."""
        old_learner = self._matched_learners[index]
        return [
            entry
            for entry in filter(is_feedback_edited, old_learner["questions"] if old_learner else ())
            if entry["question"] in self._successors and self._is_unchanged(index, entry["question"])
        ]

    def count_discarded_decisions(self, learners: Sequence[Learner]) -> int:
        """Count the teacher's levels and feedback texts that were not carried over to `learners`."""
        previous_count = sum(
            sum(map(is_feedback_edited, learner["questions"])) + _count_decided(learner)
            for learner in self._old_learners
        )
        kept_feedback_count = sum(len(self._get_kept_feedback(index)) for index in range(len(learners)))
        return previous_count - sum(map(_count_decided, learners)) - kept_feedback_count


def _count_decided(learner: Learner) -> int:
    return sum(get_basis(mark) == "teacher" for mark in learner["marks"])


def get_max_points(rubric: Sequence[Criterion]) -> float:
    return sum_points(criterion["points"] for criterion in rubric)


def _match_learners(work: Sequence[SubmissionKey], previous: Sequence[Learner]) -> list[Learner | None]:
    """Return each submission's previous record. The name is tried last, as learners can share one."""
    matches: list[Learner | None] = [None] * len(work)
    unmatched_old = {SubmissionKey(learner["name"], learner["id"], learner["work"]): learner for learner in previous}
    for fields in (("id",), ("name", "digest"), ("digest",), ("name",)):
        get_key, unmatched_new = attrgetter(*fields), [index for index, learner in enumerate(matches) if not learner]
        counts = Counter(map(get_key, unmatched_old)) | Counter(get_key(work[index]) for index in unmatched_new)
        by_key = {get_key(old): old for old in unmatched_old if get_key(old) and counts[get_key(old)] == 1}
        for index in unmatched_new:
            new, old = work[index], by_key.get(get_key(work[index]))
            # If name and work both match, a different id is a correction.
            if old and (len(fields) > 1 or len({new.id, old.id} - {""}) < 2):
                matches[index] = unmatched_old.pop(old)
    return matches
