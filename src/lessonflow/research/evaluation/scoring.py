"""Score a trial against expected values, assertions, scorer functions and rubrics."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple

from lessonflow._util.redaction import get_error_message
from lessonflow.errors import CaseError
from lessonflow.models.function import call_user_function
from lessonflow.research.cases.case import CASE_RUBRIC_COLUMN, Case
from lessonflow.research.evaluation.cache import CachedModel
from lessonflow.research.evaluation.judge import combine_votes, judge_rubric
from lessonflow.research.naming import index_by_name, make_unique_name
from lessonflow.research.rubrics import Rubric, resolve_rubrics
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.types import ANY, BOOLEAN, NUMBER, Type

ScoredBy = Literal["expected", "assertion", "function", "model-judged"]


class Score(NamedTuple):
    field: str
    scored_by: ScoredBy
    value: bool | float | None
    """A boolean or a scorer's number. None if there was nothing to score, or the scorer failed."""
    expected: Any = None
    actual: Any = None
    note: str = ""
    """The judge's reason."""
    error: str = ""
    """The error message if the scorer itself failed."""
    bounds: Sequence[int] | None = None
    """The lowest and highest level of a rubric's scale."""
    votes: Mapping[str, bool | int] | None = None
    """Each judge's verdict, if there are several."""
    is_case_sensitive: bool = False

    @property
    def fraction(self) -> float | None:
        """`value`, with a scale mapped to the range 0 to 1."""
        low, high = self.bounds or (0, 1)
        return None if self.value is None else (self.value - low) / (high - low)


class Check(NamedTuple):
    scored_by: ScoredBy
    rule: Any
    """A CEL expression, a function or a rubric, depending on `scored_by`."""


def _normalize_value(value: Any, value_type: Type) -> Any:
    """Fold the letter case and spacing of free text. An enum's values stay as they are, as AA and Aa can differ."""
    if isinstance(value, str):
        return value if value_type.values else " ".join(value.casefold().split())
    if isinstance(value, list):
        return [_normalize_value(item, value_type.item or ANY) for item in value]
    if isinstance(value, dict):
        return {key: _normalize_value(item, (value_type.fields or {}).get(key, ANY)) for key, item in value.items()}
    return value


def _has_enum(value_type: Type) -> bool:
    nested_types = [*filter(None, [value_type.item]), *(value_type.fields or {}).values()]
    return bool(value_type.values) or any(map(_has_enum, nested_types))


def _score_field(name: str, expected: Any, fields: Mapping[str, Any], value_type: Type) -> Score:
    actual = fields.get(name)
    if isinstance(actual, bool | int | float):
        with suppress(ValueError):  # A computed field has no declared type, so coerce to the type of `actual`.
            expected = convert_to_type(BOOLEAN if isinstance(actual, bool) else NUMBER, expected)
    if type(actual) in (int, float) and type(expected) in (int, float):
        is_equal = math.isclose(actual, expected, abs_tol=1e-9)  # type: ignore[arg-type]
    else:
        is_equal = name in fields and _normalize_value(actual, value_type) == _normalize_value(expected, value_type)
    return Score(name, "expected", is_equal, expected, actual, is_case_sensitive=_has_enum(value_type))


@dataclass(frozen=True)
class Scoring:
    checks: dict[str, Check]
    case_assertion_name: str = "assert"
    """The score name for a case's `assert` column."""
    result_types: Mapping[str, Type] = field(default_factory=dict)

    @classmethod
    def from_arguments(cls, assertions: Any, scorers: Any, rubrics: Any, result_types: Mapping[str, Type]) -> Scoring:
        """Give each check a name that no other check or result field has, as scores are aggregated by name."""
        rules_by_type: dict[ScoredBy, dict[str, Any]] = {
            "assertion": index_by_name(assertions, str),
            "function": index_by_name(scorers, lambda function: getattr(function, "__name__", "score")),
            "model-judged": resolve_rubrics(rubrics),
        }
        for text in rules_by_type["assertion"].values():
            try:
                parse_expression(text)
            except ExpressionError as error:
                raise CaseError(f"The assertion {text} is invalid. {error}") from None
        checks: dict[str, Check] = {}
        for scored_by, rules in rules_by_type.items():
            for name, rule in rules.items():
                used_names = {*result_types, *checks}
                checks[make_unique_name(f"{name} ({scored_by})", used_names) if name in used_names else name] = Check(
                    scored_by, rule
                )
        return cls(checks, make_unique_name("assert", {*result_types, *checks}), result_types)

    def get_rules(self, scored_by: ScoredBy) -> dict[str, Any]:
        return {name: check.rule for name, check in self.checks.items() if check.scored_by == scored_by}

    def get_checks(self, case: Case) -> dict[str, Check]:
        """Return the study's checks, and those that only `case` has."""
        if not case.has_own_checks:
            return self.checks
        checks = dict(self.checks)
        if assertion := case.other.get("assert"):
            checks[self.case_assertion_name] = Check("assertion", assertion)
        if criterion := case.other.get(CASE_RUBRIC_COLUMN):
            checks[CASE_RUBRIC_COLUMN] = Check("model-judged", Rubric(str(criterion)))
        return checks

    def applies_to(self, case: Case) -> bool:
        return bool(case.expected or self.get_checks(case))

    def count_rubrics(self, case: Case) -> int:
        return sum(check.scored_by == "model-judged" for check in self.get_checks(case).values())

    async def score_trial(
        self, case: Case, fields: dict[str, Any], output: Any, judges: Mapping[str, CachedModel]
    ) -> list[Score]:
        """Return a score for each expected value and each check. Empty `fields` means that the call failed."""
        scores = [
            _score_field(name, expected, fields, self.result_types.get(name, ANY))
            for name, expected in case.expected.items()
        ]
        for name, check in self.get_checks(case).items():
            bounds = check.rule.bounds if check.scored_by == "model-judged" else None
            score = Score(name, check.scored_by, None, bounds=bounds)
            if not fields:  # A failed call is false, but has no number. A function may return either.
                scores.append(score if bounds or check.scored_by == "function" else score._replace(value=False))
                continue
            try:
                if check.scored_by == "model-judged":
                    score = await _run_judges(score, check.rule, case, format_reply(fields), judges)
                else:
                    score = score._replace(value=await _run_check(check, case, fields, output))
                scores.append(score._replace(actual=score.value))
            except Exception as error:
                # A failing assertion counts as false. A failing function or judge says nothing about the result.
                fallback_value = False if check.scored_by == "assertion" else None
                scores.append(score._replace(value=fallback_value, error=get_error_message(error)))
        return scores


async def _run_judges(score: Score, rubric: Rubric, case: Case, reply: str, judges: Mapping[str, CachedModel]) -> Score:
    votes, reasons = {}, []
    for name, judge in judges.items():
        try:
            votes[name], reason = await judge_rubric(judge, rubric, case, reply)
        finally:
            judge.commit(is_usable=name in votes)
        reasons.append(f"{name}: {reason}" if len(judges) > 1 else reason)
    value = combine_votes(votes.values())
    return score._replace(value=value, note="\n".join(reasons), votes=votes if len(judges) > 1 else None)


async def _run_check(check: Check, case: Case, fields: dict[str, Any], output: Any) -> bool | float:
    if check.scored_by == "assertion":
        variables = {"output": output, "state": case.state | fields, "expected": case.expected, "item": case.item}
        reply = format_for_model(*fields.values()) if len(fields) == 1 else format_reply(fields)
        value = evaluate_expression(check.rule, variables | {"message": case.message, "reply": reply})
        if not isinstance(value, bool):
            raise ExpressionError(f"{check.rule} is neither true nor false.")
        return value
    value = await call_user_function(check.rule, output, case)
    value = value.item() if hasattr(value, "item") else value  # NumPy's scalars
    if not isinstance(value, Real) or not math.isfinite(value):
        raise CaseError(f"A scorer must return a boolean or a finite number, not {value!r:.40}.")
    return value if isinstance(value, bool) else float(value)


def format_reply(fields: Mapping[str, Any]) -> str:
    """Format a result for a judge or a rater. If it has a `text` field, the other fields are private and omitted."""
    return format_for_model(fields.get("text", dict(fields)))
