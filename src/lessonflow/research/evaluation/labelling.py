"""Store raters' labels, load them as a table, and apply them as expected values."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lessonflow._util.clock import to_local_datetime
from lessonflow._util.disk import add_to_gitignore, ensure_private_directory
from lessonflow.errors import CaseError
from lessonflow.files.reading import wrap_file_errors
from lessonflow.research.cases.case import compute_digest
from lessonflow.research.cases.label_items import load_label_items
from lessonflow.research.rubrics import RUBRICS, Rubric, parse_rubric

if TYPE_CHECKING:
    import pandas as pd

LabelDirectory = str | PathLike[str] | None
COLUMNS = ["item", "rater", "question", "label", "options", "time"]
MAX_OPTIONS = 10
"""The labelling widget binds each option to a digit key."""


class LabelQuestion(NamedTuple):
    name: str
    options: tuple[Any, ...]
    description: str = ""


def _parse_question(name: str, spec: Any) -> LabelQuestion:
    if not isinstance(spec, str | Mapping | Rubric):
        return LabelQuestion(name, tuple(dict.fromkeys(spec)))
    is_one_word = isinstance(spec, str) and " " not in spec and spec not in RUBRICS
    rubric = Rubric(str(spec)) if is_one_word else parse_rubric(name, spec)
    return LabelQuestion(name, rubric.options, str(rubric))


def parse_questions(labels: Any) -> list[LabelQuestion]:
    """Parse a list of labels, a list of built-in rubrics, or a dict of labels or a rubric by question name."""
    if not isinstance(labels, Mapping):
        labels = [labels] if isinstance(labels, str) else list(labels)
        labels = {name: name for name in labels} if labels and RUBRICS.keys() >= set(labels) else {"label": labels}
    questions = [_parse_question(str(name), spec) for name, spec in labels.items()]
    if not questions or not all(2 <= len(question.options) <= MAX_OPTIONS for question in questions):
        raise CaseError(f'Each question in labels must have from 2 to {MAX_OPTIONS} labels, such as ["good", "bad"].')
    if not all(isinstance(option, str | int | float) for question in questions for option in question.options):
        raise CaseError("Each label must be a string, a number or a boolean.")
    return questions


def _iter_log_rows(path: Path) -> Iterator[dict[str, Any]]:
    with wrap_file_errors(path.name):
        lines = path.read_bytes().splitlines()
    for line in lines:
        with suppress(ValueError):  # A line truncated by a crash was never acknowledged, so skip it.
            yield json.loads(line)


class RaterLog:
    """An append-only file of one rater's labels. Items are identified by digest, so it holds no learner's text."""

    def __init__(self, rater: str, directory: LabelDirectory) -> None:
        self.rater = " ".join(str(rater).split())
        if not self.rater:
            raise CaseError('rater must be a non-empty name, as in rater="a".')
        log_directory = (
            ensure_private_directory("labels") if directory is None else Path(directory).expanduser().absolute()
        )
        self._path = log_directory / f"{compute_digest(self.rater)}.labels.jsonl"
        rows = _iter_log_rows(self._path) if self._path.exists() else ()
        self.latest_labels = {(row["item"], row["question"]): row["label"] for row in rows}

    def append_label(self, item_id: str, question: LabelQuestion, label: Any) -> None:
        """Append a label durably. A `label` of None withdraws the previous one."""
        row = dict(
            zip(COLUMNS, (item_id, self.rater, question.name, label, question.options, time.time()), strict=True)
        )
        with wrap_file_errors(self._path.name):
            if not self._path.exists():
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                add_to_gitignore(self._path.parent, "*.labels.jsonl")
                self._path.touch(mode=0o600)
            with self._path.open("ab", buffering=0) as file:
                file.write(b"\n" + json.dumps(row).encode())
                os.fsync(file.fileno())
        self.latest_labels[item_id, question.name] = label


def labels(items: Any = None, *, node: str | None = None, folder: LabelDirectory = None) -> "pd.DataFrame":
    """Load each rater's latest label for each item and question.

    Args:
        items: The items that were passed to a `Labeller`. If given, only their labels are returned, with each item's
            input, prompt, model and other columns. A column named like a label column becomes `case.NAME`.
        node: The `node` that was passed to the `Labeller`.
        folder: The directory of the label files. Defaults to `.lessonflow/labels`.

    Returns:
        A row for each item, rater and question.

    Raises:
        CaseError: If the directory does not exist, or `items` is empty.
    """
    import pandas as pd

    directory = ensure_private_directory("labels") if folder is None else Path(folder).expanduser()
    if not directory.is_dir():
        raise CaseError(f"The label directory {directory} does not exist.")
    log_rows = sorted(
        (row for path in directory.rglob("*.labels.jsonl") for row in _iter_log_rows(path)), key=lambda row: row["time"]
    )
    latest_rows = {(row["item"], row["rater"], row["question"]): row for row in log_rows}.values()
    rows: list[dict[str, Any]] = [
        row | {"options": tuple(row["options"]), "time": to_local_datetime(row["time"])}
        for row in latest_rows
        if row["label"] is not None
    ]
    if items is not None:
        columns_by_item = defaultdict(list)
        for item in load_label_items(items, node):
            case_columns = {
                f"case.{name}" if name in COLUMNS else name: value for name, value in item.to_case(0).other.items()
            }
            columns_by_item[item.id].append({"input": item.case.caption} | case_columns)
        rows = [row | columns for row in rows for columns in columns_by_item[row["item"]]]
    return pd.DataFrame(rows, columns=None if rows else COLUMNS)
