"""Editor actions that keep a step as a test case, and add, correct and remove kept cases."""

import asyncio
from collections.abc import Mapping
from typing import Any

from lessonflow.chat.protocol import View, action
from lessonflow.engine import Item, Run, Workflow
from lessonflow.errors import CaseError
from lessonflow.grading.node import Mark
from lessonflow.research.cases.case import Case
from lessonflow.research.cases.loading import CaseSource
from lessonflow.research.cases.mark_cases import DEPENDENT_FIELDS, MANUAL_COLUMNS, build_manual_row, validate_manual_row
from lessonflow.research.cases.node_results import get_result_fields, get_result_types, resolve_node
from lessonflow.research.cases.run_cases import get_marks_field, iter_step_cases
from lessonflow.research.cases.saved_cases import (
    PUBLIC_KEY,
    SavedRow,
    collect_corrections,
    compute_row_id,
    edit_saved_rows,
    get_cases_path,
    keep_corrections,
    load_node_rows,
    parse_expected,
    save_step_cases,
    to_case_row,
)
from lessonflow.research.evaluation.targets import NodeTarget, WatchTarget, resolve_target
from lessonflow.widgets.editor.tracing import TraceController
from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.types import Type

_MAX_DISPLAYED_CASES = 200
_MAX_CAPTION_LENGTH = 300


class ResultFieldView(View):
    name: str
    options: list[str]
    """The allowed values, or empty for a field that is entered as text."""
    is_boolean: bool
    exact: bool
    """Whether the field is a number, boolean or enum. Free text rarely matches an expected value exactly."""


class CaseView(View):
    id: str
    caption: str
    values: dict[str, str]
    """A kept case's expected values, or a step's actual result."""
    is_public: bool = False


class CasesView(View):
    fields: list[ResultFieldView]
    cases: list[CaseView]
    total: int
    inputs: list[str] = []
    """The columns that a new case needs."""
    is_marking: bool = False
    """Whether this is a grading step, whose cases are the teacher's corrections and are kept together."""


def _build_field_views(field_types: Mapping[str, Type]) -> list[ResultFieldView]:
    """Describe the fields that take an expected value. A free-text reply is excluded, as rubrics judge it."""
    return [
        ResultFieldView(
            name,
            ["true", "false"] if value_type.kind == "boolean" else list(value_type.values),
            value_type.kind == "boolean",
            value_type.kind in ("boolean", "number") or bool(value_type.values),
        )
        for name, value_type in field_types.items()
        if name != "text" or value_type.values
    ]


def _format_values(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: format_for_model(value) for name, value in values.items()}


def _drop_blank_values(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in texts.items() if text.strip()}


def _get_mark_node(target: NodeTarget | WatchTarget) -> Mark | None:
    return target.node if isinstance(target, NodeTarget) and isinstance(target.node, Mark) else None


def _add_saved_case(
    flow: Workflow, run: Run | None, node: str, inputs: Mapping[str, str], expected: Mapping[str, str]
) -> None:
    """Add a case from the values that a user entered, by column name."""
    target = resolve_target(flow, node)
    row: SavedRow = {"node": target.name, "expected": parse_expected(expected, target.result_types)}
    if mark_node := _get_mark_node(target):
        row |= build_manual_row(run, target.name, load_node_rows(flow, target.name).values(), inputs)
        validate_manual_row(row, mark_node.rubric, flow.version.definition.language)
    else:
        row |= inputs
    target.validate_cases(
        CaseSource.read([row], target.name).parse_cases(target.version.memory.types, target.result_types), "current"
    )
    with edit_saved_rows(flow) as rows:
        rows[compute_row_id(row)] = row | {PUBLIC_KEY: rows.get(compute_row_id(row), {}).get(PUBLIC_KEY)}


def _set_expected_value(flow: Workflow, node: str, case_id: str, field: str, value: Any) -> None:
    """Set one expected value, or remove it if `value` is None. Values for removed fields are dropped."""
    field_types = (target := resolve_target(flow, node)).result_types
    replaced_fields = {field, DEPENDENT_FIELDS.get(field)} if _get_mark_node(target) and value is not None else {field}
    with edit_saved_rows(flow) as rows:
        if case_id not in rows:
            raise CaseError("That case has been removed.")
        previous_values = (
            CaseSource.read(
                [{column: cell for column, cell in rows[case_id].items() if _is_expected_column(column)}], None
            )
            .parse_cases()[0]
            .expected
        )
        expected = {
            name: previous_value
            for name, previous_value in previous_values.items()
            if name in field_types and name not in replaced_fields
        }
        expected |= {} if value is None else parse_expected({field: value}, field_types)
        rows[case_id] = {column: cell for column, cell in rows[case_id].items() if not _is_expected_column(column)} | {
            "expected": expected
        }


def _is_expected_column(column: str) -> bool:
    return column.partition(".")[0] == "expected"


class CaseEditing:
    def __init__(self, flow: Workflow, tracing: TraceController) -> None:
        self._flow, self._tracing = flow, tracing
        self._removed_rows: dict[str, SavedRow] = {}

    def _parse_case(self, row: SavedRow) -> Case:
        """Parse `row` without types, so that a case that no longer fits its node can be displayed and removed."""
        return CaseSource([to_case_row(row, self._flow)]).parse_cases()[0]

    @action
    def _get_step_cases(self, index: int) -> CasesView:
        snapshot = self._tracing.current_run.snapshot()
        node, version = resolve_node(snapshot.version, snapshot.steps[index].node)
        if get_marks_field(node):
            return CasesView([], [], len(collect_corrections(self._tracing.current_run)), [], True)
        cases = [
            CaseView(
                str(work.index) if isinstance(work, Item) else "",
                work.label
                if isinstance(work, Item)
                else self._parse_case(row | {"files": []}).caption[:_MAX_CAPTION_LENGTH],
                _format_values(get_result_fields(node, work)),
            )
            for row, work in iter_step_cases(snapshot, snapshot.steps[index])
        ]
        return CasesView(_build_field_views(get_result_types(node, version)), cases, len(cases))

    @action
    async def _save_case(self, index: int, item: str = "", expected: dict[str, str] | None = None) -> str:
        run, item_index = self._tracing.current_run, int(item) if item else None
        expected_values = _drop_blank_values(expected or {}) or None
        arguments = self._flow, run, run.steps[index], expected_values
        return (await asyncio.to_thread(save_step_cases, *arguments, item=item_index)).name

    @action
    async def _save_corrected_cases(self) -> str:
        await asyncio.to_thread(keep_corrections, self._tracing.current_run)
        return get_cases_path(self._flow).name

    @action
    async def _list_saved_cases(self, node: str) -> CasesView:
        return await asyncio.to_thread(self._build_cases_view, node)

    def _build_cases_view(self, node: str) -> CasesView:
        target = resolve_target(self._flow, node)
        rows = list(load_node_rows(self._flow, target.name).items())
        displayed_cases = (
            (case_id, self._parse_case(row), row[PUBLIC_KEY]) for case_id, row in rows[-_MAX_DISPLAYED_CASES:]
        )
        cases = [
            CaseView(case_id, case.caption[:_MAX_CAPTION_LENGTH], _format_values(case.expected), is_public)
            for case_id, case, is_public in displayed_cases
        ]
        return CasesView(
            _build_field_views(target.result_types),
            cases,
            len(rows),
            list(MANUAL_COLUMNS) if _get_mark_node(target) else target.get_required_columns() or ["message"],
        )

    @action
    async def _add_case(self, node: str, inputs: dict[str, str], expected: dict[str, str]) -> None:
        await asyncio.to_thread(
            _add_saved_case,
            self._flow,
            self._tracing.run,
            node,
            _drop_blank_values(inputs),
            _drop_blank_values(expected),
        )

    @action
    async def _correct_case(self, node: str, case_id: str, field: str, text: str) -> None:
        await asyncio.to_thread(_set_expected_value, self._flow, node, case_id, field, text.strip() or None)

    @action
    def _set_case_public(self, case_id: str, is_public: bool) -> None:
        with edit_saved_rows(self._flow) as rows:
            if case_id in rows:
                rows[case_id][PUBLIC_KEY] = is_public

    @action
    def _remove_case(self, case_id: str) -> None:
        with edit_saved_rows(self._flow) as rows:
            self._removed_rows = {case_id: rows.pop(case_id)} if case_id in rows else {}

    @action
    def _restore_case(self) -> None:
        with edit_saved_rows(self._flow) as rows:
            rows.update(self._removed_rows)
