"""The kept cases of a workflow: a JSON Lines file beside it, with expected values that a person entered."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from lessonflow._util.disk import add_to_gitignore, ensure_private_directory, write_atomically
from lessonflow.engine import Item, Run, Step
from lessonflow.errors import CaseError, format_suggestion
from lessonflow.files.content import Content
from lessonflow.files.limits import MAX_BYTES, check_limit
from lessonflow.files.reading import wrap_file_errors
from lessonflow.grading import Marks
from lessonflow.research.cases.case import compute_digest
from lessonflow.research.cases.case_files import encode_json_lines, read_table
from lessonflow.research.cases.loading import CaseRow
from lessonflow.research.cases.mark_cases import find_withdrawn_rows
from lessonflow.research.cases.node_results import get_result_types, resolve_node
from lessonflow.research.cases.run_cases import (
    build_input_row,
    build_item_columns,
    get_input_images,
    get_marks_field,
    iter_step_cases,
)
from lessonflow.research.cases.run_history import HISTORY_COLUMNS
from lessonflow.research.naming import make_unique_name
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.editing.rename_detection import Renames, detect_renames
from lessonflow.workflow.types import Type
from lessonflow.workflow.version import Version

SavedRow = dict[str, Any]
KEPT_CASE_SUFFIXES = (".cases.jsonl", ".public-cases.jsonl")
PUBLIC_KEY = "(public)"
"""Tells which of the two files a loaded row belongs to. It is not written to either."""
_CORRECTION = "correction"
_INPUT_COLUMNS = ("node", "messages", "message", "state", "item", "documents", "files", "score", "random")


def get_cases_path(flow: EditableWorkflow, *, is_public: bool = False) -> Path:
    """Return the file of the private cases, which git ignores, or that of the public ones."""
    return flow.directory / f"{Path(flow.source).stem or 'workflow'}{KEPT_CASE_SUFFIXES[is_public]}"


def load_saved_rows(flow: EditableWorkflow) -> list[SavedRow]:
    """Load the kept cases, applying the renames of nodes, fields and documents since they were saved."""
    paths = {is_public: get_cases_path(flow, is_public=is_public) for is_public in (True, False)}
    rows = [
        row | {PUBLIC_KEY: is_public} for is_public, path in paths.items() if path.exists() for row in read_table(path)
    ]
    if not rows or not (snapshot_path := _get_workflow_snapshot_path(flow)).exists():
        return rows
    old_version = Version(snapshot_path.read_text(encoding="utf-8"))
    scope_renames = cache(lambda old, new: detect_renames(old.definition, new.definition))
    return [_follow_renames(row, old_version, flow.version, scope_renames) for row in rows]


def _follow_renames(
    row: SavedRow, old_version: Version, version: Version, get_renames: Callable[[Version, Version], Renames]
) -> SavedRow:
    """Rename each part of the row's qualified node name, then its fields as in the workflow that has the node."""
    name, prefix = str(row.get("node") or ""), ""
    while old_version.get_prefix(name):
        old_nodes = old_version.definition.nodes
        caller = next(
            caller for caller in old_nodes if f"{caller}/" in old_version.scopes and name.startswith(f"{caller}/")
        )
        new_caller = get_renames(old_version, version).nodes.get(caller, caller)
        if f"{new_caller}/" not in version.scopes:
            return row
        old_version, version = old_version.scopes[f"{caller}/"], version.scopes[f"{new_caller}/"]
        name, prefix = name.removeprefix(f"{caller}/"), f"{prefix}{new_caller}/"
    renames = get_renames(old_version, version)
    return _apply_renames(row, renames) | ({"node": prefix + renames.nodes.get(name, name)} if name else {})


def to_case_row(row: SavedRow, flow: EditableWorkflow) -> CaseRow:
    cells = {column: cell for column, cell in row.items() if column != PUBLIC_KEY}
    return CaseRow(cells, flow.directory, is_public=bool(row.get(PUBLIC_KEY)))


def load_kept_cases(flow: EditableWorkflow) -> list[CaseRow]:
    if not (rows := load_saved_rows(flow)):
        raise CaseError(f"No cases were given, and none are kept in {get_cases_path(flow).name}.")
    return [to_case_row(row, flow) for row in rows]


def _get_workflow_snapshot_path(flow: EditableWorkflow) -> Path:
    """Return the path of the workflow text as of the last save, from which renames are detected."""
    return ensure_private_directory() / f"cases-{compute_digest(str(get_cases_path(flow)))}.yaml"


def _apply_renames(row: SavedRow, workflow_renames: Renames) -> SavedRow:
    def rename_keys(prefix: str, values: Any) -> Any:
        if prefix not in ("state", "expected", "documents") or not isinstance(values, dict):
            return values
        if prefix == "documents":
            return {workflow_renames.documents.get(title, title): text for title, text in values.items()}
        # An expected value belongs to one node, so a field that other nodes share is renamed too.
        return (
            workflow_renames if prefix == "state" else replace(workflow_renames, retained_fields=frozenset())
        ).rename_memory(values)

    renamed_row: SavedRow = {}
    for column, value in row.items():
        prefix, _, key = column.partition(".")
        if key:
            renamed_row |= {
                f"{prefix}.{new_key}": nested_value
                for new_key, nested_value in rename_keys(prefix, {key: value}).items()
            }
        else:
            renamed_row[prefix] = rename_keys(prefix, value)
    return renamed_row


def compute_row_id(row: SavedRow) -> str:
    """Digest only the input columns, so that correcting an expected value keeps the id."""
    return compute_digest(
        {key: value for key, value in row.items() if key.partition(".")[0] in _INPUT_COLUMNS and value}
    )


def _index_by_id(rows: list[SavedRow]) -> dict[str, SavedRow]:
    rows_by_id: dict[str, SavedRow] = {}
    for row in rows:
        rows_by_id[make_unique_name(compute_row_id(row), rows_by_id)] = row  # A hand-written file may repeat an input.
    return rows_by_id


def load_node_rows(flow: EditableWorkflow, node: str) -> dict[str, SavedRow]:
    return {key: row for key, row in _index_by_id(load_saved_rows(flow)).items() if (row.get("node") or node) == node}


@contextmanager
def edit_saved_rows(flow: EditableWorkflow) -> Iterator[dict[str, SavedRow]]:
    """Lock the cases files, yield their rows by id, and save them on exit."""
    with FileLock(ensure_private_directory() / "cases.lock"):
        yield (rows := _index_by_id(load_saved_rows(flow)))
        for is_public in (True, False):
            _write_rows(get_cases_path(flow, is_public=is_public), _encode_rows(rows, is_public), is_public=is_public)
        write_atomically(_get_workflow_snapshot_path(flow), flow.version.bundle.encode(), private=True)


def _encode_rows(rows: Mapping[str, SavedRow], is_public: bool) -> bytes:
    return encode_json_lines(
        {column: cell for column, cell in row.items() if column != PUBLIC_KEY}
        for row in rows.values()
        if bool(row.get(PUBLIC_KEY)) == is_public
    )


def _write_rows(path: Path, data: bytes, *, is_public: bool) -> None:
    if not (data or path.exists()):
        return
    with wrap_file_errors(path.name):
        check_limit(len(data), MAX_BYTES, "bytes")
        if not is_public:
            add_to_gitignore(path.parent, "*.cases.jsonl")
        write_atomically(path, data, private=not is_public)


def save_rows(flow: EditableWorkflow, rows: list[SavedRow]) -> None:
    with edit_saved_rows(flow) as rows_by_id:
        rows_by_id |= _index_by_id(rows)


def parse_expected(values: Any, field_types: Mapping[str, Type]) -> SavedRow:
    """Validate and coerce expected values by field. With a single result field, a bare value is accepted."""
    if not isinstance(values, Mapping):
        if len(field_types) > 1:
            raise CaseError(f"expected must be a dict with any of these fields: {', '.join(field_types)}.")
        values = dict.fromkeys(field_types, values)
    expected = {}
    for name, value in values.items():
        if name not in field_types:
            raise CaseError(f'This step has no field "{name}".{format_suggestion(name, field_types)}')
        try:
            expected[name] = convert_to_type(field_types[name], value)
        except ValueError as error:
            raise CaseError(f'The right answer for "{name}": {error}') from None
    return expected


def keep_case(
    run: Run, step: Step, expected: Any = None, *, item: str | int | None = None, public: bool = False
) -> Path:
    """Add a step's inputs to the workflow's kept cases, which `lessonflow test` runs.

    Args:
        run: The run that contains `step`.
        step: The step. If its inputs are already kept, that case is updated.
        expected: The expected values, as in `{"points": 2}`. Without them the case is not scored, because the
            model's output is never assumed to be correct.
        item: For a subagent, the label or index of one item.
        public: Whether the case contains no learner's words. It is then kept in a file that git does not ignore.

    Returns:
        The path of the cases file.

    Raises:
        CaseError: If the step has no result or no such item, or `expected` does not fit its fields.
    """
    return save_step_cases(run.flow, run, step, expected, item=item, is_public=public)


def save_step_cases(
    flow: EditableWorkflow, run: Run, step: Step, expected: Any, *, item: str | int | None, is_public: bool = False
) -> Path:
    """Keep the cases with `flow`, which is the run's workflow or the sub-workflow that contains the step's node."""
    snapshot = run.snapshot()
    step_cases = list(iter_step_cases(snapshot, step))
    if item is not None:
        labels = [work.label for _, work in step_cases if isinstance(work, Item)]
        step_cases = [
            (row, work) for row, work in step_cases if isinstance(work, Item) and item in (work.label, work.index)
        ]
        if not step_cases:
            raise CaseError(f'This step has no item "{item}".{format_suggestion(str(item), labels)}')
    if not step_cases:
        raise CaseError("This step has no result to keep yet.")
    if expected is not None and step_cases[1:]:
        raise CaseError("expected applies to one item, but this step has several. Pass item= with a label or an index.")
    field_types = get_result_types(*resolve_node(snapshot.version, step.node))
    expected_values = {} if expected is None else parse_expected(expected, field_types)
    node = step.node if flow.source == run.flow.source else snapshot.version.resolve(step.node)[1]
    cases = [(row | {"node": node}, expected_values) for row, _ in step_cases]
    return _save_cases(flow, run.id, cases, is_public=is_public)


def _save_cases(
    flow: EditableWorkflow, run_id: str, cases: list[tuple[SavedRow, SavedRow]], *, is_public: bool = False
) -> Path:
    """Save pairs of an input row and its expected values, merging them into any case with the same inputs."""
    with edit_saved_rows(flow) as rows:
        for row, expected in cases:
            row = {key: value for key, value in row.items() if value or key in ("item", *HISTORY_COLUMNS)}
            row |= {"files": list(map(Content.to_json, row["files"]))} if "files" in row else {}
            existing_row = rows.get(compute_row_id(row), {})
            is_row_public = is_public or bool(existing_row.get(PUBLIC_KEY))
            metadata = {
                "expected": existing_row.get("expected", {}) | expected,
                "run": run_id,
                PUBLIC_KEY: is_row_public,
            }
            rows[compute_row_id(row)] = existing_row | row | metadata
    return get_cases_path(flow, is_public=is_row_public)


def _list_graded_steps(run: Run) -> list[tuple[Step, Marks]]:
    """Return the latest completed step of each grading node, with its marks."""
    snapshot = run.snapshot()
    nodes = snapshot.version.linked.nodes
    marks_fields = {name: field for name, node in nodes.items() if (field := get_marks_field(node))}
    latest_steps = {step.node: step for step in snapshot.steps if step.node in marks_fields and step.status == "done"}
    return [(step, Marks(run, marks_fields[name])) for name, step in latest_steps.items()]


def collect_corrections(run: Run) -> list[tuple[SavedRow, SavedRow]]:
    """Return a case for each mark that the teacher changed, with the inputs of the node's latest grading step."""
    snapshot, cases = run.snapshot(), list[tuple[SavedRow, SavedRow]]()
    for step, marks in _list_graded_steps(run):
        row, images = build_input_row(snapshot, step) | {"source": _CORRECTION}, get_input_images(snapshot, step)
        cases += [
            (row | build_item_columns(correction["item"], images), correction["expected"])
            for correction in marks.corrections()
            if correction["expected"]["points"] is not None
        ]
    return cases


def _remove_withdrawn_corrections(run: Run) -> None:
    with edit_saved_rows(run.flow) as rows:
        for step, marks in _list_graded_steps(run):
            own_rows = {
                row_id: row
                for row_id, row in rows.items()
                if (row.get("source"), row.get("run"), row.get("node")) == (_CORRECTION, run.id, step.node)
            }
            for row_id in find_withdrawn_rows(marks, own_rows):
                del rows[row_id]


def keep_corrections(run: Run) -> int:
    """Keep each mark that the teacher changed as a case, with that mark as the expected value.

    A case that was kept from this run is removed if its mark has been withdrawn since.

    Args:
        run: A run with a completed `mark` step.

    Returns:
        The number of cases that were added or updated.
    """
    _remove_withdrawn_corrections(run)
    if cases := collect_corrections(run):
        _save_cases(run.flow, run.id, cases)
    return len(cases)
