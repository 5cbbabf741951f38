"""Format values as text: JSON for a model, and inline text or Markdown for a user."""

import json
from typing import Any

from lessonflow.languages import load_phrases

_EMPTY_PLACEHOLDER = "–"


def format_for_model(value: Any) -> str:
    value = float(f"{value:.12g}") if isinstance(value, float) else value
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def format_inline(value: Any, language: str) -> str:
    """Format `value` for use inside a sentence."""
    if value is None or value in ([], {}):
        return _EMPTY_PLACEHOLDER
    if isinstance(value, bool):
        return load_phrases(language)["chat.yes" if value else "chat.no"]
    if isinstance(value, float):
        return format_for_model(value).replace(".", load_phrases(language)["number.decimal"])
    if isinstance(value, dict):
        return ", ".join(f"{_format_heading(key)}: {format_inline(item, language)}" for key, item in value.items())
    if isinstance(value, list):
        items = [format_inline(item, language) for item in value]
        return ("; " if any("," in item for item in items) else ", ").join(items)
    return str(value)


def format_block(value: Any, language: str) -> str:
    """Format `value` as a Markdown block: a list, a table or a paragraph."""
    if isinstance(value, dict) and value:
        return format_list([{key: item} for key, item in value.items()], language)
    if not isinstance(value, list):
        return format_inline(value, language)
    return (
        format_table(value, language) if all(isinstance(item, dict) for item in value) else format_list(value, language)
    )


def format_list(items: list[Any], language: str, *, numbered: bool = False) -> str:
    markers = [f"{number}. " if numbered else "- " for number in range(1, len(items) + 1)]
    texts = (format_inline(item, language).strip() for item in items)
    lines = (marker + text.replace("\n", "\n" + " " * len(marker)) for marker, text in zip(markers, texts, strict=True))
    return "\n".join(lines) or _EMPTY_PLACEHOLDER


def format_table(records: list[dict[str, Any]], language: str) -> str:
    columns = list({key: None for record in records for key in record})
    rows = [list(map(_format_heading, columns)), ["---"] * len(columns)]
    rows += [[format_inline(record.get(key), language) for key in columns] for record in records]
    return "\n".join(f"| {' | '.join(map(_escape_cell, row))} |" for row in rows) if columns else _EMPTY_PLACEHOLDER


def _format_heading(key: str) -> str:
    return key[:1].upper() + key[1:].replace("_", " ")


def _escape_cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())
