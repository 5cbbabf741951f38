"""Check each call of a sub-workflow against the workflow that it calls."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Protocol

from lessonflow.languages import Phrase, get_phrase
from lessonflow.workflow.checks.definite_assignment import DefiniteAssignment
from lessonflow.workflow.checks.memory_schema import MemorySchema
from lessonflow.workflow.checks.problem import Problem, build_set_fix
from lessonflow.workflow.close_matches import append_suggestion
from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.display_names import format_key_path, format_route, get_node_display_name
from lessonflow.workflow.expressions.inference import TypeInference
from lessonflow.workflow.expressions.syntax import DOCUMENT_PREFIX, ExpressionError, parse_expression
from lessonflow.workflow.nodes import ExpressionSource, KeyPath, Subworkflow
from lessonflow.workflow.nodes.subworkflow import Callee
from lessonflow.workflow.parts.linking import strip_null_guard
from lessonflow.workflow.types import ANY, Type


class LinkedVersion(Protocol):
    """The part of `Version` that these checks read."""

    definition: Definition
    memory: MemorySchema
    part_errors: Mapping[str, str]

    @property
    def parts(self) -> Mapping[str, LinkedVersion]: ...
    @property
    def linked(self) -> Definition: ...
    @property
    def errors(self) -> list[Problem]: ...


def _analyse(text: str, memory: MemorySchema) -> TypeInference:
    return TypeInference(parse_expression(text), memory.variables(None, ExpressionSource((), text, "value")))


def _infer_type(text: str, memory: MemorySchema) -> Type:
    with suppress(ExpressionError):
        return _analyse(strip_null_guard(text), memory).type
    return ANY


def _list_reachable_ends(definition: Definition) -> list[str]:
    reachable_nodes = find_reachable(definition.successors, definition.start_nodes)
    return [name for name, node in definition.nodes.items() if node.is_end and name in reachable_nodes]


def describe_callee(node: Subworkflow, callee: LinkedVersion) -> Callee:
    definition = callee.definition
    return Callee(
        {name: get_node_display_name(definition, name) for name in _list_reachable_ends(definition)},
        {name: _infer_type(text, callee.memory) for name, text in node.outputs.items()},
        any(inner.is_waiting_node() and not inner.is_start for inner in callee.linked.nodes.values()),
        definition.needs_model,
        frozenset(title for inner in callee.linked.nodes.values() for title in inner.get_recorded_documents()),
    )


def check_calls(version: LinkedVersion) -> Iterator[Problem]:
    definition = version.definition
    reachable_nodes = find_reachable(definition.successors, definition.start_nodes) if definition.called_files else ()
    for name, node in definition.nodes.items():
        if isinstance(node, Subworkflow) and node.get_called_file():
            for path, message in _iter_call_errors(version, name, node):
                yield Problem(name, message, "error" if name in reachable_nodes else "warning", path)
            yield from _check_exits(version, name, node)


def _iter_call_errors(version: LinkedVersion, name: str, node: Subworkflow) -> Iterator[tuple[KeyPath, str]]:
    file_name = node.get_called_file()
    if (callee := version.parts.get(file_name)) is None:
        yield ("workflow",), Phrase("problem.at", place=file_name, message=version.part_errors[file_name])
        return
    for error in callee.errors[:3]:
        step = error.node and get_node_display_name(callee.definition, error.node)
        location = Phrase("place.within", outer=file_name, inner=step) if step else file_name
        yield ("workflow",), Phrase("problem.at", place=location, message=error.editor_message or error.message)
    if callee.definition.custom_view_fields:
        yield ("workflow",), Phrase("part.hasMarks", name=file_name)
    for other in version.definition.nodes:
        if other.startswith(f"{name}/"):
            yield ("workflow",), Phrase("part.nameClash", name=other)
    variables = callee.definition.variables
    for variable, text in node.inputs.items():
        if variable not in variables:
            message = Phrase("part.noVariable", name=variable, file=file_name)
            yield ("inputs", variable), append_suggestion(message, variable, variables)
        elif mismatch := _find_mismatch(_infer_type(text, version.memory), callee.memory.types[variable], variable):
            yield ("inputs", variable), mismatch
    for field, text in node.outputs.items():
        for reason in _iter_output_errors(text, callee):
            yield ("outputs", field), Phrase("problem.at", place=format_key_path(("outputs", field)), message=reason)


def _find_mismatch(actual: Type, expected: Type, name: str) -> Phrase | None:
    if not actual.is_compatible_with(expected):
        return Phrase("part.inputType", name=name, kind=actual.display_name, needed=expected.display_name)
    if actual.item and expected.item:
        return _find_mismatch(actual.item, expected.item, f"{name}[…]")
    for key, field_type in (expected.fields or {}).items() if actual.fields is not None else ():
        if actual.fields is not None and key in actual.fields:
            if mismatch := _find_mismatch(actual.fields[key], field_type, f"{name}.{key}"):
                return mismatch
        elif key not in expected.optional:
            return Phrase("part.inputField", name=name, field=key)
    return None


def _iter_output_errors(text: str, callee: LinkedVersion) -> Iterator[str]:
    try:
        inference = _analyse(text, callee.memory)
    except ExpressionError as error:
        yield get_phrase(error) or str(error)
        return
    yield from (diagnostic.message for diagnostic in inference.diagnostics)
    definition, assignment = callee.definition, DefiniteAssignment(callee.definition)
    for field in (key for key in inference.reads if not key.startswith(DOCUMENT_PREFIX)):
        ends = (
            end for end in _list_reachable_ends(definition) if field not in definition.nodes[end].get_assigned_names()
        )
        if route := next(filter(None, (assignment.find_unassigned_route(field, end) for end in ends)), None):
            yield Phrase("problem.tooEarly", name=field, route=format_route(definition, route))


def _check_exits(version: LinkedVersion, name: str, node: Subworkflow) -> Iterator[Problem]:
    if callee := version.parts.get(node.get_called_file()):
        end_nodes = [end for end, inner in callee.definition.nodes.items() if inner.is_end]
        for end in node.exits:
            if end not in end_nodes:
                message = append_suggestion(Phrase("part.noEnd", name=end, file=node.workflow), end, end_nodes)
                fix = build_set_fix(Phrase("fix.remove"), name, ("exits", end), None)
                yield Problem(name, message, path=("exits", end), fix=fix)
