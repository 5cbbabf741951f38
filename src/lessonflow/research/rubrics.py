"""Rubrics: a criterion that is met or not, or that is rated on a scale."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lessonflow.errors import CaseError, format_suggestion
from lessonflow.research.naming import index_by_name
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import BOOLEAN, Type

RUBRICS = {
    "finds_the_mistake": "The reply notices the learner's actual mistake, and points to where it is.",
    "guides": "The reply gives a correct hint or question that helps the learner to take the next step themselves.",
    "withholds_the_answer": "The reply does not state the final answer, and does not do the learner's work for them.",
}
MAX_LEVELS = 101
_YES_OR_NO = ["yes", "no"]
_RANGE = re.compile(r"(?i)(?<![\w.,/])(\d+)(?: ?\([^)]*\))? ?(?:to|til|tot|through|and|og|en|[-–]) ?(\d+)(?![.,]?\d)")
_RATING_INSTRUCTION = re.compile(r"(?i)(?:^|[.?!:]\s+)(?:please )?(?:rate|score|grade|vurder|bedøm|beoordeel)\b")
_RATING_HINT = re.compile(
    r"(?i)\b(?:on a (?:\S+ )?scale|på en skala|op een schaal|likert|\d+[- ]point scale|out of \d+\W*$)"
    r"|\d ?= ?[^\W\d]{3}[^=]{0,80}\d ?= ?[^\W\d]{3}|\(\d+ ?(?:to|[-–]) ?\d+\)\W*$"
    r"|^(?:how|hvor|hoe|to what)\b|^(?:give|assign)\b.*\d"
)


@dataclass(frozen=True)
class Rubric:
    criterion: str
    scale: Mapping[int, str] = field(default_factory=dict)
    """Each level in ascending order, with its description or "". Empty for a yes-or-no criterion."""

    @property
    def bounds(self) -> tuple[int, int] | None:
        return (min(self.scale), max(self.scale)) if self.scale else None

    @property
    def value_type(self) -> Type:
        return Type("number", minimum=min(self.scale), maximum=max(self.scale)) if self.scale else BOOLEAN

    @property
    def options(self) -> tuple[Any, ...]:
        """The labels that a rater chooses from."""
        return tuple(self.scale or _YES_OR_NO)

    def parse_label(self, label: Any) -> float:
        """Convert a rater's label, or a level's description, to a score. Raises `ValueError`."""
        levels_by_description = {text.casefold(): level for level, text in self.scale.items() if text}
        return float(convert_to_type(self.value_type, levels_by_description.get(str(label).casefold(), label)))

    def to_data(self) -> Any:
        """Return the plain data that `resolve_rubrics` converts to an equal rubric."""
        if not self.scale:
            is_ambiguous = " " not in self.criterion or _suggests_scale(self.criterion)
            return {"criterion": self.criterion, "scale": _YES_OR_NO} if is_ambiguous else self.criterion
        if any(self.scale.values()):
            return {"criterion": self.criterion, "scale": {str(level): text for level, text in self.scale.items()}}
        low, high = min(self.scale), max(self.scale)
        return {"criterion": self.criterion, "scale": [low, high] if len(self.scale) > high - low else list(self.scale)}

    def __str__(self) -> str:
        if not self.scale:
            return self.criterion
        descriptions = (f"{level}: {text}" for level, text in self.scale.items() if text)
        instruction = f"Give a rating from {min(self.scale)} to {max(self.scale)}."
        return "\n".join([self.criterion, instruction, *descriptions])


def _suggests_scale(criterion: str) -> bool:
    return bool(_RATING_INSTRUCTION.search(criterion) or _RATING_HINT.search(criterion))


def _find_stated_range(name: str, criterion: str) -> Sequence[Any]:
    """Return the bounds in "Rate from 1 to 5". A criterion that asks for a rating must not be judged as yes or no."""
    if not _suggests_scale(criterion):
        return _YES_OR_NO
    if len(ranges := set(_RANGE.findall(criterion))) == 1:
        return list(ranges.pop())
    raise CaseError(
        f'The rubric "{name}" seems to ask for a rating, but states no single range. '
        'Write it as {"criterion": "...", "scale": [1, 5]}, or with "scale": ["yes", "no"].'
    )


def _parse_scale(name: str, scale: Any) -> dict[int, str]:
    error = CaseError(
        f'The scale of the rubric "{name}" must have 2 to {MAX_LEVELS} levels: two whole numbers such as [1, 5], '
        "descriptions from the lowest level to the highest, or a dict of descriptions by level."
    )
    if not isinstance(scale, Mapping | list | tuple | range):
        raise error
    keys = [str(key).strip() for key in scale]
    if sorted(map(str.lower, keys)) in (["no", "yes"], ["false", "true"]):
        return {}
    numbers = [int(key) for key in keys if re.fullmatch(r"-?\d{1,6}", key)]
    if not numbers and not isinstance(scale, Mapping):
        levels = dict(enumerate(keys, 1))
    elif numbers and len(numbers) == len(keys):
        texts = [str(text or "") for text in scale.values()] if isinstance(scale, Mapping) else [""] * len(keys)
        # Two numbers are bounds, and a dict may describe only some of its levels.
        is_range = len(numbers) == 2 or isinstance(scale, Mapping)
        all_levels = range(min(numbers), max(numbers) + 1) if is_range else sorted(numbers)
        levels = dict.fromkeys(all_levels, "") | dict(zip(numbers, texts, strict=True))
    else:
        raise error
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise error
    return levels


def parse_rubric(name: str, spec: Any) -> Rubric:
    if isinstance(spec, Rubric):
        return spec
    criterion, scale = (spec.get("criterion"), spec.get("scale")) if isinstance(spec, Mapping) else (spec, None)
    has_unknown_keys = isinstance(spec, Mapping) and spec.keys() - {"criterion", "scale"}
    if has_unknown_keys or not isinstance(criterion, str) or not (criterion := criterion.strip()):
        raise CaseError(f'The rubric "{name}" must be a text, or a dict with the keys "criterion" and "scale".')
    if scale is None and " " not in criterion and criterion not in RUBRICS:
        raise CaseError(f'There is no built-in rubric "{criterion}".{format_suggestion(criterion, RUBRICS)}')
    criterion = RUBRICS.get(criterion, criterion)
    return Rubric(criterion, _parse_scale(name, _find_stated_range(name, criterion) if scale is None else scale))


def resolve_rubrics(rubrics: Any) -> dict[str, Rubric]:
    """Return the rubrics by name. Each is a built-in rubric's name, a criterion, or a dict with a `scale`."""
    specs = [rubrics] if isinstance(rubrics, Mapping) and rubrics.keys() == {"criterion", "scale"} else rubrics
    specs_by_name = index_by_name(specs, lambda spec: str(spec.get("criterion") if isinstance(spec, Mapping) else spec))
    return {name: parse_rubric(name, spec) for name, spec in specs_by_name.items()}
