"""Set a value together with everything that depends on it, so that the workflow keeps its meaning."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from lessonflow.languages import Phrase
from lessonflow.workflow.checks import Fix
from lessonflow.workflow.definition import Definition, parse_definition
from lessonflow.workflow.editing.data_edits import rename_key, resolve_key, set_value
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.editing.values.value_flow import Occurrence, ValueFlow
from lessonflow.workflow.expressions.syntax import (
    ExpressionError,
    format_column_access,
    format_field_access,
    get_field_name,
    match_call,
    parse_expression,
)
from lessonflow.workflow.nodes import ExpressionSource, KeyPath
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.version import Version
from lessonflow.workflow.yaml.plain_data import PlainData

_Replacement = tuple[int, int, str]
"""A start offset, an end offset and the new text."""


def set_with_dependents(
    data: PlainData, path: KeyPath, value: Any, renames: Mapping[str, str] | None, parts: Mapping[str, Version]
) -> None:
    """Set `value` at `path`, and update the expressions that read a text which it renames or a list which it tabulates.

    `renames` has the new text for each renamed one. If it is None, they are inferred. `parts` has the
    sub-workflows, which are not changed.

    Raises:
        EditError: It is ambiguous which texts were renamed, or a part uses one. Its `choices` repeat this edit with
            `renames`.
    """
    if path[:1] == ("variables",) and len(path) == 2:
        _carry_table_conversion(data, path[1], value)
    elif path[:1] == ("nodes",) and (
        "values" in path[4:] or path[2:3] == ("suggestions",) or (path[2:3], path[4:]) == (("options",), ("label",))
    ):
        _carry_renamed_texts(data, path, value, renames, parts)
    set_value(data, path, value)


def _resolve_path(root: Any, path: KeyPath) -> tuple[KeyPath, Any]:
    """Return `path` with each index into a mapping replaced by its key, and the value there, or None if it has none."""
    resolved_path: list[str | int] = []
    try:
        for part in path:
            if isinstance(root, dict):
                part = list(root)[part] if isinstance(part, int) else resolve_key(root, part)
            root = root[part]
            resolved_path.append(part)
    except LookupError, TypeError:
        return path, None
    return tuple(resolved_path), root


def _apply_replacements(text: str, replacements: list[_Replacement]) -> str:
    for start, end, replacement in sorted(set(replacements), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _carry_renamed_texts(
    data: PlainData, path: KeyPath, value: Any, renames: Mapping[str, str] | None, parts: Mapping[str, Version]
) -> None:
    definition = parse_definition(data)
    dump = definition.model_dump(mode="json", by_alias=True)
    path, old_value = _resolve_path(dump, path)
    if type(old_value) is not type(value) or not isinstance(value, str | list):
        return
    old_texts, new_texts = (
        [normalize_nfc(str(text).strip()) for text in (texts if isinstance(texts, list) else [texts])]
        for texts in (old_value, value)
    )
    removed = [text for text in old_texts if text and text not in new_texts]
    added = [text for text in new_texts if text and text not in old_texts and "{{" not in text]
    if not (removed and added):
        return
    flow = ValueFlow(definition)
    declaration_path = (*path, 0) if isinstance(value, list) else path
    occurrences = {text: flow.find_occurrences(declaration_path, text) for text in removed}
    used_texts = [text for text in removed if any(use.role not in ("allowed", "offered") for use in occurrences[text])]
    if renames is None:
        renames = dict(zip(removed, added, strict=False))
        is_ambiguous = len(removed + added) > 2 or [renames.get(text, text) for text in old_texts] != new_texts
        part_note = next(_iter_part_notes(parts, removed), None)
        if used_texts and is_ambiguous:
            raise _build_ambiguity_error(path, value, removed, added, used_texts, part_note)
        if part_note:
            raise EditError(part_note, path, [Fix.from_call(Phrase("edit.thisWorkflow"), "set", path, value, renames)])
    if not used_texts:
        return
    for new_text in renames.values():
        if any(use.role in ("allowed", "offered", "key") for use in flow.find_occurrences(declaration_path, new_text)):
            raise EditError(Phrase("edit.taken", name=new_text), path)
    _rewrite_occurrences(
        data, dump, flow, {use: new for old, new in renames.items() for use in occurrences.get(old, ())}
    )


def _iter_part_notes(parts: Mapping[str, Version], texts: list[str]) -> Iterator[Phrase]:
    """Yield a message for each of `texts` that is a string literal in a part, at any depth."""
    for file_name, part in parts.items():
        code = [source.text for node in part.definition.nodes.values() for source in node.iter_sources()]
        for text in texts:
            if any(f"{quote}{text}{quote}" in source_text for source_text in code for quote in "\"'"):
                yield Phrase("edit.valueInPart", name=text, file=file_name)
        yield from _iter_part_notes(part.parts, texts)


def _build_ambiguity_error(
    path: KeyPath, value: Any, removed: list[str], added: list[str], used_texts: list[str], part_note: Phrase | None
) -> EditError:
    candidates = [{old: new} for old in used_texts for new in added]
    if min(len(removed), len(added)) > 1:
        candidates = [dict(zip(removed, texts, strict=False)) for texts in (added, added[::-1])]
    choices = [
        Fix.from_call(", ".join(f'"{old}" → "{new}"' for old, new in renames.items()), "set", path, value, renames)
        for renames in candidates
    ]
    choices.append(Fix.from_call(Phrase("edit.notRenamed"), "set", path, value, {}))
    message = Phrase("edit.whichValue", names=", ".join(f'"{text}"' for text in used_texts))
    return EditError(Phrase("file.lines", lines=[message, part_note]) if part_note else message, path, choices)


def _rewrite_occurrences(data: PlainData, dump: PlainData, flow: ValueFlow, new_texts: dict[Occurrence, str]) -> None:
    replacements: dict[KeyPath, list[_Replacement]] = defaultdict(list)
    # Keys come last, and the deepest first, because the other paths lead through them.
    for use, text in sorted(new_texts.items(), key=lambda entry: (entry[0].role == "key", -len(entry[0].path))):
        if use.role in ("literal", "selector"):
            code = json.dumps(text, ensure_ascii=False) if use.role == "literal" else format_field_access("", text)
            replacements[use.path].append((*use.span, code))
        elif use.role == "key":
            rename_key(_resolve_path(data, use.path[:-1])[1], use.text, text)
        else:
            if use.role == "allowed" and isinstance(_resolve_path(data, use.path[:-1])[1], str):
                set_value(data, use.path[:-1], _resolve_path(dump, use.path[:-1])[1])  # Expand "a, b" to a list.
            set_value(data, use.path, text)
    for path, edits in replacements.items():
        set_value(data, path, _apply_replacements(flow.source_texts[path], edits))


def _carry_table_conversion(data: PlainData, key: str | int, rows: Any) -> None:
    """If a list of texts becomes a table with one column, let its readers read that column and no later one."""
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) and len(row) == 1 for row in rows)):
        return
    definition = parse_definition(data)
    (name,), items = _resolve_path(definition.variables, (key,))
    if not isinstance(items, list) or any(isinstance(item, dict) for item in items):
        return
    column = next(iter(rows[0]))
    item_fields = _find_item_fields(definition, str(name))
    sources: list[tuple[KeyPath, ExpressionSource]] = [((), source) for source in definition.iter_sources()]
    for node_name, node in definition.nodes.items():
        is_item_loop = not item_fields.isdisjoint(node.get_iterated_fields())
        sources += [
            (("nodes", node_name), source)
            for source in node.iter_sources()
            if not (is_item_loop and source.path == ("items",))
        ]
    for path, source in sources:
        source = source._replace(text=normalize_nfc(source.text))
        if edits := list(_iter_column_reads(source, str(name), item_fields, column)):
            set_value(data, (*path, *source.path), _apply_replacements(source.text, edits))


def _find_item_fields(definition: Definition, list_name: str) -> set[str]:
    """Return the memory fields that get only the items of `list_name`."""
    item_fields, other_fields = set(), set(definition.variables)
    for node in definition.nodes.values():
        iterated = {
            field
            for field, items in node.get_iterated_fields().items()
            if items.strip() == format_field_access("state", list_name)
        }
        item_fields |= iterated
        other_fields |= node.get_modified_fields() - iterated
    return item_fields - other_fields


def _iter_column_reads(
    source: ExpressionSource, list_name: str, item_fields: set[str], column: str
) -> Iterator[_Replacement]:
    with suppress(ExpressionError):
        for start, end in source.find_spans():
            subtrees = list(parse_expression(source.text[start:end]).ast.iter_subtrees())
            unchanged = [
                argument
                for call in map(match_call, subtrees)
                if call and call.name in ("has", "size")
                for argument in call.arguments
                if call.name == "has" or get_field_name(argument) == list_name
            ]
            for tree in subtrees:
                if (field := get_field_name(tree)) in (list_name, *item_fields) and not any(
                    tree is other for other in unchanged
                ):
                    suffix = (format_column_access if field == list_name else format_field_access)("", column)
                    yield start + tree.meta.end_pos, start + tree.meta.end_pos, suffix
