"""Checks of individual keys: empty values, and references to undefined names."""

from collections.abc import Container, Iterator, Mapping
from pathlib import Path, PurePath

from lessonflow.languages import Phrase
from lessonflow.workflow.checks.problem import Fix, Problem, build_set_fix
from lessonflow.workflow.close_matches import append_suggestion, find_close_match
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import get_key_title, get_node_display_name, get_tool_title
from lessonflow.workflow.fields import BaseField
from lessonflow.workflow.nodes import KeyPath, Node


def check_keys(definition: Definition) -> Iterator[Problem]:
    yield from _check_settings(definition)
    for name, node in definition.nodes.items():
        for key in node.required_keys:
            value = node.get_value(key)
            if not (value.strip() if isinstance(value, str) else value):
                yield Problem(name, Phrase("problem.empty", title=get_key_title(key)), path=(key,))
        yield from (Problem(name, message, path=path) for path, message in node.iter_errors())
        if node.get_suggestions() and not node.is_waiting_node():
            fix = build_set_fix(Phrase("fix.wait", step=get_node_display_name(definition, name)), name, ("wait",), True)
            yield Problem(name, Phrase("problem.idleSuggestions"), "warning", ("suggestions",), fix=fix)
        yield from _check_searches(name, node, definition)
        yield from _check_fields(name, node.get_declared_fields(), ("fields",))


def check_withheld_resources(
    definition: Definition, inactive_names: Container[str], directory: Path
) -> Iterator[Problem]:
    """Check each node's `without`, which keeps the name of a resource that was removed, in case it comes back.

    `inactive_names` has the tools that can be enabled and the memory fields. A removed file is still in `directory`.
    """
    resources = definition.resources
    for name, node in definition.nodes.items():
        for resource in node.get_excluded_resources():
            if resource in resources or resource in inactive_names or (directory / resource).is_file():
                continue
            close_match = find_close_match(resource, resources)
            names = [
                corrected_name
                for other in node.get_excluded_resources()
                if (corrected_name := close_match if other == resource else other)
            ]
            label = Phrase("fix.replace", text=close_match) if close_match else Phrase("fix.remove")
            message = append_suggestion(Phrase("problem.withheld", name=resource), resource, resources)
            fix = build_set_fix(label, name, ("without",), names or None)
            is_deleted_file = PurePath(resource).suffix and not close_match
            yield Problem(name, message, "warning" if is_deleted_file else "error", ("without",), fix=fix)


def _check_settings(definition: Definition) -> Iterator[Problem]:
    if (model := definition.model) and not all(part.strip() for part in model.split("/", 1)):
        fix = build_set_fix(Phrase("fix.remove"), None, ("model",), None)
        yield Problem(None, Phrase("problem.model", name=model), path=("model",), fix=fix)
    for name, server in definition.mcp_servers.items():
        if bool(server.command) == bool(server.url):
            yield Problem(None, Phrase("problem.server", name=name), path=("mcp_servers", name))
    for name, value in definition.variables.items():
        if (text := _find_text_parsed_as_record(value)) is not None:
            yield Problem(None, Phrase("problem.colon", name=name, text=text), path=("variables", name))
    for name, watch in (definition.watch or {}).items():
        if not watch.for_.strip():
            yield Problem(None, Phrase("problem.watch", name=name), path=("watch", name))


def _find_text_parsed_as_record(value: object) -> str | None:
    """Return the text before the colon of a list item such as `- Name this: a lever`, which YAML parses as a record."""
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    if isinstance(value, list) and any(isinstance(item, str) for item in value):
        for item in value:
            if isinstance(item, dict) and len(item) == 1:
                return str(next(iter(item)))
    return next((text for part in parts if (text := _find_text_parsed_as_record(part)) is not None), None)


def _check_searches(name: str, node: Node, definition: Definition) -> Iterator[Problem]:
    available_tools = [
        tool for tool in definition.tools if tool != "recording" and tool not in node.get_excluded_resources()
    ]
    for tool in node.get_search_queries():
        if tool not in available_tools:
            fix = build_set_fix(Phrase("fix.remove"), name, ("look_up", tool), None)
            message = append_suggestion(Phrase("problem.search", name=tool), tool, available_tools)
            on_screen = Phrase("problem.search", name=title) if (title := get_tool_title(tool)) != tool else ""
            yield Problem(name, message, path=("look_up",), fix=fix, editor_message=on_screen)


def _check_fields(node: str, fields: Mapping[str, BaseField], path: KeyPath) -> Iterator[Problem]:
    for name, spec in fields.items():
        field_path = (*path, name)
        if spec.type == "enum" and not spec.values:
            yield Problem(node, Phrase("problem.noValues", name=name), path=field_path)
        explicit_keys = {
            key for key in spec.model_fields_set if spec.get_value(key) != type(spec).model_fields[key].default
        }
        for required_type, keys, message in (
            ("enum", ("values",), "problem.strayValues"),
            ("list", ("fields", "length"), "problem.strayFields"),
            ("number", ("minimum", "maximum"), "problem.strayRange"),
            ("submissions", ("adds",), "problem.strayAdds"),
        ):
            if spec.type != required_type and explicit_keys.intersection(keys):
                fix = build_set_fix(Phrase("fix.type"), node, (*field_path, "type"), required_type)
                yield Problem(node, Phrase(message, name=name), path=field_path, fix=fix)
        if spec.minimum is not None and spec.maximum is not None and spec.minimum > spec.maximum:
            swapped = {"minimum": spec.maximum, "maximum": spec.minimum}
            calls = [
                call
                for key, value in swapped.items()
                for call in build_set_fix("", node, (*field_path, key), value).calls
            ]
            yield Problem(
                node, Phrase("problem.emptyRange", name=name), path=field_path, fix=Fix(Phrase("fix.swap"), calls)
            )
        yield from _check_fields(node, spec.get_nested_fields(), (*field_path, "fields"))
