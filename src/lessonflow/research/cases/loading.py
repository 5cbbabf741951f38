"""Load test cases from dicts, DataFrames, table files and runs."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow.engine import Run, StoredRun, Workflow, read_file_content
from lessonflow.errors import CaseError, FileError, format_suggestion
from lessonflow.files.content import Content
from lessonflow.files.reading import resolve_workflow_path
from lessonflow.research.cases.case import Case
from lessonflow.research.cases.case_files import is_table, read_table
from lessonflow.research.cases.foreign_formats import NodeSignature, convert_foreign_rows
from lessonflow.research.cases.run_cases import SourceRun, iter_run_rows, select_consenting_runs
from lessonflow.research.cases.run_history import HISTORY_COLUMNS, parse_history_cell
from lessonflow.research.cases.summary_rows import find_summary_rows, get_filled_cells
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.types import TEXT, Type

_COLUMN_PREFIXES = ("state", "item", "expected", "documents")
_RESERVED_COLUMNS = ("assert", "reference", "reply")
_UNDOTTED_COLUMN_PATTERN = re.compile(r"(?i)(expected|state)[\s_:-]+(.+)")


class CaseRow(NamedTuple):
    cells: Mapping[str, Any]
    directory: Path | None = None
    """The directory of the table file. The table may be untrusted, so its file paths must stay inside it."""
    store: str | None = None
    is_tabular: bool = False
    """Whether it is a row of a spreadsheet or a DataFrame, which can also be a total."""
    is_public: bool = False
    """Whether the user has declared that it contains no learner's words."""
    origin: str = "the kept cases"
    """For a row that is passed as a `CaseRow`, its source as a report names it."""


@dataclass
class CaseSource:
    """Raw case rows, before their cells are parsed."""

    rows: list[CaseRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Warnings about runs or labels that were skipped."""

    @classmethod
    def read(
        cls, source: Any, node: str | None, flow: Workflow | None = None, signature: NodeSignature | None = None
    ) -> CaseSource:
        """Read the rows for `node` from `source`, or all rows if `node` is None."""
        case_source, runs = cls(), list[SourceRun]()
        for entry in iter_entries(source):
            if isinstance(entry, SourceRun):
                runs.append(entry)
            elif node is None or (entry.cells.get("node") or node) == node:
                case_source.rows.append(entry)
        case_source.normalize_rows(signature)
        runs, consent_notes = select_consenting_runs(runs)
        case_source.notes += consent_notes
        for run in case_source._select_matching_runs(runs, node or "", flow):
            for row in iter_run_rows(run, node or ""):
                if signature:  # The run's workflow version may have fields that were removed since.
                    state = row.get("state", {})
                    row["state"] = {name: value for name, value in state.items() if name in signature.memory_types}
                case_source.rows.append(CaseRow(row, store=run.store))
        if not case_source.rows:
            message = f'There are no cases for "{node}".' if node else "There are no cases."
            raise CaseError(" ".join([message, *case_source.notes]))
        return case_source

    def normalize_rows(self, signature: NodeSignature | None = None) -> None:
        """Remove a table's empty rows and summary rows, and convert the rows of another tool's format."""
        if all(row.is_tabular for row in self.rows):
            rows = [
                row for row in self.rows if any(cell not in (None, "") for cell in map(_to_python, row.cells.values()))
            ]
            summary_indexes = find_summary_rows([row.cells for row in rows])
            self.rows = [row for index, row in enumerate(rows) if index not in summary_indexes]
            if labels := [next(iter(get_filled_cells(rows[index].cells).values())) for index in summary_indexes]:
                self.notes.append(f"Rows left out, as they summarize the table: {', '.join(labels[:10])}.")
        if self.rows:
            first_row, cell_rows = self.rows[0], [row.cells for row in self.rows]
            converted_rows, notes = convert_foreign_rows(cell_rows, signature or NodeSignature(), first_row.directory)
            if converted_rows is not cell_rows:
                self.rows = [first_row._replace(cells=cells) for cells in converted_rows]
                self.notes += notes

    def _select_matching_runs(self, runs: list[SourceRun], node: str, flow: Workflow | None) -> list[SourceRun]:
        """Filter `runs` by workflow, as a store mixes workflows whose node ids may coincide."""
        if flow is None:
            return runs

        def has_same_step(run: SourceRun) -> bool:
            recorded_node, current_node = (
                run.snapshot.version.linked.nodes.get(node),
                flow.version.linked.nodes.get(node),
            )
            return not current_node or bool(
                recorded_node
                and recorded_node.type == current_node.type
                and recorded_node.get_result_types().keys() & current_node.get_result_types()
            )

        workflow_runs = [run for run in runs if run.matches_workflow(flow)]
        selected_runs = list(filter(has_same_step, workflow_runs or runs))
        if selected_runs and not workflow_runs:
            self.notes.append("The cases come from runs of another workflow, with a step like this one.")
        skipped_counts = Counter(run.snapshot.version.definition.name for run in runs)
        skipped_counts -= Counter(run.snapshot.version.definition.name for run in selected_runs)
        if skipped_counts:
            skipped_summary = ", ".join(f'{count} of "{name}"' for name, count in skipped_counts.most_common(5))
            self.notes.append(f"Runs of another workflow, or without this step, are left out: {skipped_summary}.")
        return selected_runs

    def parse_cases(
        self, memory_types: Mapping[str, Type] | None = None, result_types: Mapping[str, Type] | None = None
    ) -> list[Case]:
        """Parse the rows. `state` and `expected` values are coerced only where their types are passed."""
        parser = _RowParser(memory_types, result_types)
        return [parser.parse_case(number, row) for number, row in enumerate(self.rows, 1)]


def iter_entries(source: Any) -> Iterator[CaseRow | SourceRun]:
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        yield from (CaseRow(cells, path.parent, is_tabular=is_table(path)) for cells in read_table(path))
    elif hasattr(source, "to_dict"):
        records = source.astype(object).where(source.notna(), None).to_dict("records")
        yield from (CaseRow(cells, is_tabular=True) for cells in records)
    elif hasattr(source, "conversations"):  # A Simulation, which this module cannot import.
        yield from source.conversations
    elif isinstance(source, Run | StoredRun):
        yield from filter(None, [SourceRun.from_run(source)])
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        for row in source:
            if isinstance(row, CaseRow):
                yield row
            elif isinstance(row, Case):
                cells = {name: getattr(row, name) for name in ("messages", "files", *_COLUMN_PREFIXES)}
                yield CaseRow(cells | row.other, store=row.store)
            elif isinstance(row, Mapping | Run | StoredRun):
                yield from [CaseRow(row)] if isinstance(row, Mapping) else iter_entries(row)
            else:
                raise CaseError(
                    f'Each case must be a dict such as {{"message": ...}} or a run, not {type(row).__name__}.'
                )
    else:
        raise CaseError(f"cases must be a list of dicts, a DataFrame, a file or a run, not {type(source).__name__}.")


def describe_source(source: Any) -> str:
    """Name the origin of the cases for a report, without a directory, which could identify the user."""
    if isinstance(source, str | PathLike):
        return f"the file {Path(source).name}"
    first_entry = source[0] if isinstance(source, list) and source else source
    if isinstance(first_entry, CaseRow):
        return first_entry.origin
    if hasattr(source, "to_dict"):
        return "a DataFrame"
    is_recorded = isinstance(first_entry, Run | StoredRun)
    return "recorded runs" if is_recorded else "simulated runs" if hasattr(source, "conversations") else "a list"


class _RowParser:
    def __init__(self, memory_types: Mapping[str, Type] | None, result_types: Mapping[str, Type] | None) -> None:
        self._types_by_prefix = {"state": memory_types, "expected": result_types}
        self._headings: dict[str, tuple[str, str]] = {}

    def parse_case(self, number: int, row: CaseRow) -> Case:
        case = Case(number, store=row.store)
        for column, value in _iter_flat_cells(row.cells):
            value = _to_python(value)
            if value is None or (isinstance(value, float) and math.isnan(value)):
                value = ""
            try:
                if column not in self._headings:
                    self._headings[column] = self._parse_heading(column)
                self._set_value(case, *self._headings[column], value, row)
            except (ValueError, TypeError, KeyError, FileError) as error:
                raise CaseError(f'Case {number}, column "{column}": {error}') from None
        if [turn["role"] for turn in case.messages[-2:]] == ["user", "user"] and not case.message:
            case.messages.pop()  # The table has both `message` and `messages`, and `message` is empty here.
        return case

    def _parse_heading(self, column: str) -> tuple[str, str]:
        """Split a column name into its prefix and key. Pass-through columns get the prefix "other"."""
        prefix, _, key = column.partition(".")
        prefix, key = prefix.strip().lower(), normalize_nfc(key.strip())
        # Statistics programs replace the dot in a column name with an underscore or a space.
        if (undotted := _UNDOTTED_COLUMN_PATTERN.fullmatch(normalize_nfc(column.strip()))) and (
            field_types := self._types_by_prefix[undotted[1].lower()]
        ):
            prefix, key = undotted[1].lower(), undotted[2]
            if not get_close_matches(key.lower(), [name.lower() for name in field_types], cutoff=0.8):
                return "other", column
        if prefix == "expected" and (result_types := self._types_by_prefix[prefix]) is not None:
            return prefix, _resolve_field_name(
                key or (next(iter(result_types)) if len(result_types) == 1 else key), result_types
            )
        if prefix in ("expected", "item") or prefix in (_COLUMN_PREFIXES if key else ("message", "messages", "files")):
            return prefix, key
        if key and (suggestions := get_close_matches(prefix, _COLUMN_PREFIXES, cutoff=0.8)):
            raise ValueError(f'did you mean "{suggestions[0]}.{key}"?')
        return "other", prefix if prefix in _RESERVED_COLUMNS and not key else column

    def _set_value(self, case: Case, prefix: str, key: str, value: Any, row: CaseRow) -> None:
        match prefix:
            case "expected":
                value_type = (self._types_by_prefix[prefix] or {}).get(key)
                # An empty cell means no expected value. Only an `expected` dict can specify an empty string.
                if value != "" or (value_type == TEXT and isinstance(row.cells.get("expected"), Mapping)):
                    case.expected[key] = convert_to_type(value_type, value) if value_type else value
            case "state":
                _set_state_value(case.state, key, self._types_by_prefix[prefix], value)
            case "documents":
                case.documents[key] = str(value)
            case "files":
                case.files = tuple(_load_file(file, row.directory) for file in _parse_file_list(value))
            case "item":
                case.item = {**(case.item or {}), key: value} if key else None if value == "" else value
            case "messages":
                case.messages = [*_parse_messages(value), *case.messages]
            case "message":
                case.messages = [*case.messages, {"role": "user", "content": convert_to_type(TEXT, value)}]
            case _ if key in HISTORY_COLUMNS:
                case.other |= {} if value == "" else {key: parse_history_cell(key, value)}
            case _:
                case.other[key] = value


def _to_python(value: Any) -> Any:
    """Convert NumPy's scalars and arrays."""
    return value.tolist() if hasattr(value, "tolist") else value


def _iter_flat_cells(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for column, value in row.items():
        if column in _COLUMN_PREFIXES and isinstance(value, Mapping):
            yield from ((f"{column}.{key}", nested_value) for key, nested_value in value.items())
        elif column != "node":
            yield str(column), value


def _resolve_field_name(name: str, field_types: Mapping[str, Type]) -> str:
    if (
        name not in field_types
        and (name := next((field_name for field_name in field_types if field_name.lower() == name.lower()), name))
        not in field_types
    ):
        raise ValueError(f'there is no field "{name}".{format_suggestion(name, field_types)}')
    return name


def _set_state_value(state: dict[str, Any], key: str, memory_types: Mapping[str, Type] | None, value: Any) -> None:
    if memory_types is None:
        state[key] = value
        return
    name, *nested_keys = [key] if key in memory_types else key.split(".")
    name = _resolve_field_name(name, memory_types)
    if nested_keys:
        for part in (name, *nested_keys[:-1]):
            state = state.setdefault(part, {})
        state[nested_keys[-1]] = value
    elif isinstance(value, list) and value and all(entry is None for entry in value):
        state[name] = value  # Placeholders for records of which the step read only the count.
    elif value != "" or memory_types[name] == TEXT:
        state[name] = convert_to_type(memory_types[name], value)


def _parse_file_list(files: Any) -> list[Any]:
    """Parse a `files` cell: a JSON list, or names separated by semicolons or newlines."""
    if not isinstance(files, str):
        return list(files) if isinstance(files, list | tuple) else [files]
    if files.lstrip().startswith('["'):
        return list(json.loads(files))
    return [name.strip() for name in re.split("[;\n]", files) if name.strip()]


def _load_file(file: Any, directory: Path | None) -> Content:
    if isinstance(file, Mapping):
        return Content.from_json(file)
    return read_file_content(resolve_workflow_path(directory, file) if directory else file)


def _parse_messages(value: Any) -> list[dict[str, str]]:
    """Parse OpenAI-style messages, or alternating texts that end with the user's. Either list may be JSON text."""
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("[") else [value] * bool(value)
    turns = []
    for index, turn in enumerate(value):
        if not isinstance(turn, Mapping):
            turn = {"role": "user" if (len(value) - index) % 2 else "assistant", "content": turn}
        if turn.get("role") not in ("user", "assistant") or "content" not in turn:
            raise ValueError('each message must have a "content", and a "role" of user or assistant.')
        content = turn["content"]
        if isinstance(content, list):
            if not all(isinstance(part, Mapping) and "text" in part for part in content):
                raise ValueError('a message can only have text parts. Put other files in the column "files".')
            content = "\n".join(str(part["text"]) for part in content)
        turns.append({"role": turn["role"], "content": "" if content is None else str(content)})
    return turns


def resolve_column_name(name: str, cases: Iterable[Case]) -> str:
    """Return `name` in the letter case that the cases use."""
    columns = dict.fromkeys(column for case in cases for column in case.columns)
    if (
        name not in columns
        and (name := next((candidate for candidate in columns if candidate.lower() == name.lower()), name))
        not in columns
    ):
        raise CaseError(f'The cases have no column "{name}".{format_suggestion(name, columns)}')
    return name


def get_case_groups(cases: list[Case], column: str, *, min_count: int = 2) -> dict[int, str]:
    """Return each case's group, by case number."""
    column = resolve_column_name(column, cases)
    if missing_numbers := [str(case.number) for case in cases if case.get_column(column) is None]:
        raise CaseError(f'The group column "{column}" is empty in case {", ".join(missing_numbers[:10])}.')
    groups = {case.number: format_for_model(case.get_column(column)).strip() for case in cases}
    if len(set(groups.values())) < min_count:
        raise CaseError(f'All cases have the same "{column}". Grouped intervals require at least two groups.')
    return groups
