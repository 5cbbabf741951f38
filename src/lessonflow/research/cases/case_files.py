"""Read the rows of a case file: a table, JSON, JSON Lines or YAML."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lessonflow._util.disk import decode_text
from lessonflow.errors import CaseError, WorkflowError
from lessonflow.files.formats import get_suffixes
from lessonflow.files.limits import MAX_BYTES, check_limit
from lessonflow.files.reading import read_cells, resolve_workflow_path, wrap_file_errors
from lessonflow.research.cases.foreign_formats import FILE_PREFIX, parse_csv_test
from lessonflow.workflow.yaml.scalars import resolve_scalars
from lessonflow.workflow.yaml.tree import parse_yaml

JSON_SUFFIXES, YAML_SUFFIXES = (".jsonl", ".ndjson", ".json"), (".yaml", ".yml")


def encode_json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows).encode(
        errors="backslashreplace"
    )


def is_table(path: Path) -> bool:
    return path.suffix.lower() in get_suffixes("table") and path.suffix.lower() not in JSON_SUFFIXES


def read_table(path: Path, *, follows_references: bool = True) -> list[dict[str, Any]]:
    with wrap_file_errors(path.name):
        check_limit(path.stat().st_size, MAX_BYTES, "bytes")
        data = path.read_bytes()
    if (suffix := path.suffix.lower()) not in (*JSON_SUFFIXES, *YAML_SUFFIXES):
        return read_cells(path.name, data)
    if suffix in JSON_SUFFIXES:
        return _parse_json_rows(path.name, decode_text(data))
    try:
        document = resolve_scalars(parse_yaml(decode_text(data)).data)
    except WorkflowError as error:
        raise CaseError(f"{path.name}: {error}") from None
    # A promptfoo configuration lists its cases under `tests`, inline or as files.
    tests, defaults = (
        (document.get("tests"), document.get("defaultTest")) if isinstance(document, dict) else (document, {})
    )
    rows: list[dict[str, Any]] = []
    for entry in tests if isinstance(tests, list) else [tests]:
        if isinstance(entry, str) and entry.startswith(FILE_PREFIX) and follows_references:
            rows += read_table(
                resolve_workflow_path(path.parent, entry.removeprefix(FILE_PREFIX)), follows_references=False
            )
        elif isinstance(entry, dict):
            rows.append(entry)
        else:
            raise CaseError(f"{path.name} must hold a list of cases, at the top or under the key tests.")
    if defaults and not isinstance(defaults, dict):
        raise CaseError(f"{path.name}: defaultTest must be written in the file itself.")
    return [_apply_defaults(row, defaults) for row in rows] if defaults else rows


def _apply_defaults(row: dict[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    test = row if row.keys() & {"vars", "assert"} else parse_csv_test(row)
    return test | {
        "vars": (defaults.get("vars") or {}) | (test.get("vars") or {}),
        "assert": [*(defaults.get("assert") or ()), *(test.get("assert") or ())],
    }


def _parse_json_rows(name: str, text: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for first_line_number, line in enumerate([text] if text.lstrip().startswith("[") else text.split("\n"), 1):
        try:
            records = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            line_number = first_line_number + getattr(error, "lineno", 1) - 1
            raise CaseError(f"{name}, line {line_number}, is not valid JSON.") from None
        records = records if isinstance(records, list) else [records]
        if not all(isinstance(row, dict) for row in records):
            raise CaseError(
                f'{name}, line {first_line_number}: each case must be an object such as {{"message": ...}}.'
            )
        rows += records
    return rows
