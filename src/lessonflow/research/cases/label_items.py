"""The items that raters label and a judge rates: a reply with its context, a case, or a whole conversation."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

from lessonflow.errors import CaseError
from lessonflow.research.cases.case import CASE_RUBRIC_COLUMN, Case, compute_digest, compute_item_id
from lessonflow.research.cases.loading import CaseRow, CaseSource, iter_entries
from lessonflow.research.cases.run_cases import SourceRun, select_consenting_runs, to_model_messages


@dataclass(frozen=True)
class LabelItem:
    case: Case
    reply: str | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)
    """The case number, prompt and model that produced the reply. They are hidden from raters."""
    pair_key: str | None = None
    """Equal for items that are sampled together, such as the replies of all prompts to one case."""

    @classmethod
    def from_case(cls, case: Case) -> LabelItem:
        return cls(case, str(case.other["reply"]) if "reply" in case.other else None)

    @cached_property
    def id(self) -> str:
        return compute_item_id(self.case, self.reply)

    def to_case(self, number: int) -> Case:
        columns = {
            name: value for name, value in self.case.other.items() if name not in ("assert", CASE_RUBRIC_COLUMN)
        } | dict(self.origin)
        columns |= {} if self.reply is None else {"reply": self.reply}
        return replace(self.case, number=number, other=columns, expected=dict(self.case.expected))


@runtime_checkable
class SupportsLabelItems(Protocol):
    """Results, which this module cannot import."""

    def iter_label_items(self) -> Iterator[LabelItem]: ...


def draw_sample(items: Iterable[LabelItem], size: int | None, seed: int) -> list[LabelItem]:
    """Return `size` distinct items at random, or all if it is None. A larger sample contains every smaller one."""
    if size is not None and (isinstance(size, bool) or not isinstance(size, int) or size < 1):
        raise CaseError(f"sample must be a number of items, at least 1, not {size!r}.")
    distinct_items = {item.id: item for item in items}.values()
    return sorted(distinct_items, key=lambda item: (compute_digest([seed, item.pair_key or item.id]), item.id))[:size]


def build_transcript_case(run: SourceRun, number: int) -> Case:
    """Omit private messages, so that a test's answers influence neither a judge nor a rater."""
    messages = [message for message in run.snapshot.messages if not message.is_private]
    return Case(number, to_model_messages(messages), other=dict(run.columns), store=run.store)


def load_label_items(source: Any, node: str | None = None) -> list[LabelItem]:
    """Return the replies of `Results`, or the transcripts of runs. With `node`, runs yield that node's cases."""
    if not (items := list(_iter_items(source, node))):
        raise CaseError("items contains nothing to label.")
    return items


def _iter_items(source: Any, node: str | None) -> Iterator[LabelItem]:
    if isinstance(source, SupportsLabelItems):
        yield from source.iter_label_items()
        return
    if node:
        yield from map(LabelItem.from_case, CaseSource.read(source, node).parse_cases())
        return
    entries = list(iter_entries(source))
    case_source = CaseSource([entry for entry in entries if isinstance(entry, CaseRow)])
    case_source.normalize_rows()
    yield from map(LabelItem.from_case, case_source.parse_cases())
    runs = [entry for entry in entries if isinstance(entry, SourceRun) and entry.snapshot.messages]
    conversations, notes = select_consenting_runs(runs)
    for note in notes:
        warnings.warn(note, stacklevel=1)
    yield from (LabelItem(build_transcript_case(run, number)) for number, run in enumerate(conversations, 1))
