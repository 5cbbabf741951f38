"""The references that the editor's menus offer, and the preview of a rendered template."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from lessonflow.languages import format_phrase
from lessonflow.widgets.editor.views import ReferenceView
from lessonflow.workflow.expressions.syntax import ExpressionError, format_column_access, format_field_access
from lessonflow.workflow.expressions.template import evaluate_expression, find_expression_spans, render_template
from lessonflow.workflow.nodes import ExpressionSource, Node, Question
from lessonflow.workflow.types import NUMBER, TEXT, Type
from lessonflow.workflow.version import Version

_MAX_PREVIEW_LENGTH = 2_000


def list_references(version: Version, language: str) -> list[ReferenceView]:
    reference_views = [
        reference
        for name, value_type in sorted(version.memory.types.items(), key=lambda entry: entry[0].casefold())
        for reference in _iter_references(format_field_access("state", name), name, value_type, language, field=name)
    ]
    for name in version.definition.variables:
        for column in (version.memory.types[name].item or TEXT).fields or ():
            code = format_column_access(format_field_access("state", name), column)
            reference_views.append(
                ReferenceView(code=code, label=f"{name} · {column}", kind="list", values=[], field=None)
            )
    reference_views += _iter_references("message", format_phrase(language, "editor.latestMessage"), TEXT, language)
    if any(node.get_score() or isinstance(node, Question) for node in version.linked.nodes.values()):
        for code, key, value_type in (
            ("score.points", "editor.pointsEarned", NUMBER),
            ("score.max_points", "editor.pointsPossible", NUMBER),
            ("score.responses", "editor.responses", Type("list")),
        ):
            reference_views += _iter_references(code, format_phrase(language, key), value_type, language)
    for title in dict.fromkeys(
        title for node in version.definition.nodes.values() for title in node.get_recorded_documents()
    ):
        reference_views += _iter_references(
            format_field_access("documents", title),
            format_phrase(language, "editor.document", name=title),
            TEXT,
            language,
        )
    return reference_views


def list_item_references(version: Version, node: Node, language: str) -> list[ReferenceView]:
    """Return the references to `item`, for a node that processes each item of a list."""
    if node.get_items_expression() is None:
        return []
    item = version.memory.variables(node, ExpressionSource((node.prompt_key or "",), "", "template")).get("item")
    return list(_iter_references("item", format_phrase(language, "editor.theItem"), item, language)) if item else []


def _iter_references(
    code: str, label: str, value_type: Type, language: str, field: str | None = None
) -> Iterator[ReferenceView]:
    yield ReferenceView(code=code, label=label, kind=value_type.kind, values=list(value_type.values), field=field)
    if value_type.kind == "list":
        yield from _iter_references(
            f"size({code})", format_phrase(language, "editor.numberOf", name=label), Type("number"), language
        )
    for name, field_type in (value_type.fields or {}).items():
        yield from _iter_references(format_field_access(code, name), f"{label} · {name}", field_type, language)


def render_preview(text: str, version: Version, variables: Mapping[str, Any]) -> list[tuple[str, bool]]:
    """Return `text` as (segment, is_rendered) pairs. An expression that cannot be evaluated yet is left unrendered."""
    memory = _build_initial_memory(version) | dict(variables.get("state", {}))
    bindings = {name: value for name, value in variables.items() if value} | {"state": memory}
    segments, offset = [], 0
    for start, end in find_expression_spans(text):
        placeholder = text[start - 2 : end + 2]
        try:
            value = (render_template(placeholder, bindings)[:_MAX_PREVIEW_LENGTH], True)
        except ExpressionError:
            value = (placeholder, False)
        segments += [(text[offset : start - 2], False), value]
        offset = end + 2
    return [*segments, (text[offset:], False)]


def _build_initial_memory(version: Version) -> dict[str, Any]:
    """Return the workflow's variables, plus the first item of each list that a loop iterates over."""
    memory = dict(version.definition.variables)
    for node in version.definition.nodes.values():
        for field, items in node.get_iterated_fields().items():
            with suppress(ExpressionError):
                memory[field] = evaluate_expression(f"({items})[0]", {"state": memory})
    return memory
