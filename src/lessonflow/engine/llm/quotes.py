"""Verify that the text in a quote field occurs in its source, and empty the fields where it does not."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.schema import normalize_nfc


def collect_strings(value: Any) -> list[str]:
    """Every string in `value`, at any depth of lists and dicts."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [text for part in parts for text in collect_strings(part)]


def _normalize_text(text: str) -> str:
    return "".join(normalize_nfc(text).casefold().split())


def _iter_quote_fields(
    fields: Mapping[str, FieldSpec], values: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, dict[str, Any], str]]:
    """For each quote field: its key path, the record that holds it, and its key in that record."""
    for name, spec in fields.items():
        if name not in values:  # An optional field.
            continue
        if spec.type == "quote":
            yield prefix + name, values, name
        for index, record in enumerate(values[name]) if spec.fields else ():
            yield from _iter_quote_fields(spec.fields, record, f"{prefix}{name}[{index}].")


def find_false_quotes(
    fields: Mapping[str, FieldSpec], values: dict[str, Any], get_sources: Callable[[], Iterable[str]]
) -> dict[str, str]:
    """An error message for each quote that is in no source, by key path. `values` must be valid for `fields`."""
    unverified = {path: record[key] for path, record, key in _iter_quote_fields(fields, values) if record[key].strip()}
    for source in map(_normalize_text, get_sources()) if unverified else ():
        if not (unverified := {path: text for path, text in unverified.items() if _normalize_text(text) not in source}):
            break
    return {
        path: f'{path} must be words copied exactly from what was written, or "", '
        f"not {json.dumps(text[:80], ensure_ascii=False)}"
        for path, text in unverified.items()
    }


def clear_quotes(fields: Mapping[str, FieldSpec], values: dict[str, Any], key_paths: Container[str]) -> None:
    """Set the quote fields at `key_paths` to the empty string, in place."""
    for path, record, key in _iter_quote_fields(fields, values):
        if path in key_paths:
            record[key] = ""
