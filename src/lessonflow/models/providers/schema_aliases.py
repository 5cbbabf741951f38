"""Convert a JSON Schema to the subset that every provider accepts: ASCII field names, and no bounds."""

import re
import unicodedata
from typing import Any

_VALID_NAME_PATTERN = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_BOUND_KEYWORDS = ("minItems", "maxItems", "minimum", "maximum")
_TRANSLITERATIONS = str.maketrans({"æ": "ae", "ø": "oe", "å": "aa", "Æ": "Ae", "Ø": "Oe", "Å": "Aa", "ß": "ss"})


def _build_aliases(properties: dict[str, Any]) -> dict[str, str]:
    """Map each field name to a unique ASCII alias. A valid name maps to itself."""
    aliases: dict[str, str] = {}
    for number, name in enumerate(properties, 1):
        alias = name
        if not _VALID_NAME_PATTERN.fullmatch(name):
            decomposed_name = unicodedata.normalize("NFKD", name.translate(_TRANSLITERATIONS))
            alias = re.sub(r"[^a-zA-Z0-9_]", "", decomposed_name)[:50] or "field"
            while alias in properties or alias in aliases.values():
                alias += f"_{number}"
        aliases[name] = alias
    return aliases


def needs_aliases(schema: dict[str, Any]) -> bool:
    if "items" in schema:
        return needs_aliases(schema["items"])
    properties = schema.get("properties", {}).items()
    return any(not _VALID_NAME_PATTERN.fullmatch(name) or needs_aliases(subschema) for name, subschema in properties)


def sanitize_schema(schema: dict[str, Any]) -> dict[str, Any]:
    # Anthropic and Bedrock reject bounds. The prompt states them, and the reply is validated against them.
    schema = {keyword: value for keyword, value in schema.items() if keyword not in _BOUND_KEYWORDS}
    if "items" in schema:
        return {**schema, "items": sanitize_schema(schema["items"])}
    if "properties" not in schema:
        return schema
    aliases = _build_aliases(schema["properties"])
    properties = {}
    for name, subschema in schema["properties"].items():
        description = {"description": f'The field "{name}". {subschema.get("description", "")}'.strip()}
        properties[aliases[name]] = sanitize_schema(subschema) | (description if aliases[name] != name else {})
    return {**schema, "properties": properties, "required": [aliases[name] for name in schema["required"]]}


def restore_field_names(value: Any, schema: dict[str, Any]) -> Any:
    """Replace the aliases in `value` with the field names of the original `schema`."""
    if isinstance(value, list):
        return [restore_field_names(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    names = {alias: name for name, alias in _build_aliases(properties).items()}
    return {
        names.get(key, key): restore_field_names(item, properties.get(names.get(key), {}))
        for key, item in value.items()
    }
