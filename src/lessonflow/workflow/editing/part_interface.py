"""Work out the inputs and outputs of nodes that move to a sub-workflow."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from lessonflow.workflow.checks.definite_assignment import DefiniteAssignment
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.source import ExpressionSource
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.types import Type
from lessonflow.workflow.version import Version

_MAX_DEFAULT_LENGTH = 2_000
_BLANK_VALUES = {"number": 0, "boolean": False}


class PartInterface(NamedTuple):
    variables: dict[str, Any]
    """The part's start values, which declare the types of its inputs."""
    inputs: dict[str, str]
    outputs: dict[str, str]


def infer_interface(caller: Version, entry: str, part: Definition) -> PartInterface:
    """`part` has the moved nodes, and no variables. `entry` is the first of them."""
    types, assignment = caller.memory.types, DefiniteAssignment(part)
    modified_fields = {field for node in part.nodes.values() for field in node.get_modified_fields()}
    cleared_fields = {field for node in part.nodes.values() for field in node.get_cleared_fields()}
    reads = list(_iter_reads(part, set(types)))
    reads += [(end, field) for end, node in part.nodes.items() if node.is_end for field in modified_fields]
    # `max_iterations` counts across calls, so `on_limit` can be taken before the node has written anything.
    has_limit = any(
        output.name == "on_limit" and output.target for n in part.nodes.values() for output in n.get_outputs()
    )
    input_fields = {field for name, field in reads if has_limit or assignment.find_unassigned_route(field, name)}
    caller_assignment = DefiniteAssignment(caller.definition)
    optional_fields = {field for field in input_fields if caller_assignment.find_unassigned_route(field, entry)}
    for node in caller.definition.nodes.values():
        # A field that an earlier call passes on can be missing, although the checks count it as assigned.
        guarded = (field for field, text in getattr(node, "outputs", {}).items() if text.endswith(": null"))
        optional_fields |= input_fields.intersection(guarded)
    return PartInterface(
        {field: _choose_default(caller, field) for field in types if field in input_fields},
        {field: _format_read(field, field in optional_fields) for field in types if field in input_fields},
        {
            field: _format_read(field, field in optional_fields | cleared_fields)
            for field in types
            if field in modified_fields
        },
    )


def _iter_reads(part: Definition, all_fields: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each node with each field that it reads before it writes that field itself."""
    for name, node in part.nodes.items():
        yield from ((name, field) for field in node.get_edited_fields().values())
        own_fields: set[str] = set()
        for source in (*(part.iter_sources() if node.uses_instructions else ()), *node.iter_sources()):
            if source.is_after_result:
                own_fields |= node.get_written_types().keys() - node.get_cleared_fields()
            yield from ((name, field) for field in _collect_fields(source, all_fields) - own_fields)
            own_fields.update([source.defined_field] if source.defined_field else [])


def _collect_fields(source: ExpressionSource, all_fields: set[str]) -> set[str]:
    fields: set[str] = set()
    with suppress(ExpressionError):
        for start, end in source.find_spans():
            read_fields = parse_expression(source.text[start:end]).fields
            fields |= all_fields if read_fields is None else read_fields
    return fields


def _format_read(field: str, is_optional: bool) -> str:
    if re.fullmatch(r"[^\W\d]\w*", field):
        return f"has(state.{field}) ? state.{field} : null" if is_optional else f"state.{field}"
    literal = json.dumps(field, ensure_ascii=False)
    return f"{literal} in state ? state[{literal}] : null" if is_optional else f"state[{literal}]"


def _choose_default(caller: Version, field: str) -> Any:
    value, value_type = caller.definition.variables.get(field), caller.memory.types[field]
    is_usable = value is not None and Type.from_value(value) == value_type
    return value if is_usable and len(json.dumps(value)) <= _MAX_DEFAULT_LENGTH else _build_sample(value_type)


def _build_sample(value_type: Type, *, has_optional_fields: bool = True) -> Any:
    """Return a value from which `value_type` is inferred."""
    if value_type.kind == "list":
        item = value_type.item
        variants = () if item is None or item.kind == "any" else (True, False) if item.optional else (True,)
        return [_build_sample(item, has_optional_fields=variant) for variant in variants if item]
    if value_type.kind == "record":
        fields = (value_type.fields or {}).items()
        return {key: _build_sample(t) for key, t in fields if has_optional_fields or key not in value_type.optional}
    return _BLANK_VALUES.get(value_type.kind, next(iter(value_type.values), ""))
