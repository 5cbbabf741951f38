"""The shape of a value that a user edits, and its validation errors by key path."""

from collections.abc import Iterator
from typing import Any

from lessonflow.chat.views import Shape
from lessonflow.languages import translate
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import Type


def _resolve_type(value_type: Type | None, examples: list[Any]) -> Type:
    """Return `value_type`, or infer the type from `examples` if the workflow does not declare one."""
    if value_type and value_type.kind != "any":
        return value_type
    return Type.from_value(examples).item or Type("string")


def build_shape(value_type: Type, examples: list[Any]) -> Shape:
    value_type = _resolve_type(value_type, examples)
    item_shape, fields = None, []
    if value_type.kind == "list":
        items = [element for example in examples if isinstance(example, list) for element in example]
        item_shape = build_shape(_resolve_type(value_type.item, items), items)
    elif value_type.kind == "record":
        records = [example for example in examples if isinstance(example, dict)]
        field_types = value_type.fields if value_type.fields is not None else _resolve_type(None, records).fields
        for name, field_type in (field_types or {}).items():
            fields.append((name, build_shape(field_type, [record[name] for record in records if name in record])))
    return Shape(value_type.kind, list(value_type.values), value_type.minimum, value_type.maximum, item_shape, fields)


def remove_blank_fields(value_type: Type | None, value: Any) -> Any:
    """Remove the optional record fields whose value is an empty string, recursively."""
    if value_type and isinstance(value, list):
        return [remove_blank_fields(value_type.item, item) for item in value]
    if value_type and value_type.fields and isinstance(value, dict):
        present_fields = {name: item for name, item in value.items() if item != "" or name not in value_type.optional}
        return {name: remove_blank_fields(value_type.fields.get(name), item) for name, item in present_fields.items()}
    return value


def iter_value_errors(
    value_type: Type, value: Any, language: str, key_path: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    """Yield the key path, such as "0/points", and the error message of each value that does not match its type."""
    if value_type.kind == "list" and isinstance(value, list):
        for index, item in enumerate(value if value_type.item else ()):
            yield from iter_value_errors(value_type.item or value_type, item, language, (*key_path, str(index)))
    elif value_type.kind == "record" and isinstance(value, dict):
        for name, field_type in (value_type.fields or {}).items():
            if name in value or name not in value_type.optional:
                yield from iter_value_errors(field_type, value.get(name, ""), language, (*key_path, name))
    else:
        try:
            convert_to_type(value_type, value)
        except ValueError as error:
            message = translate(error, language)
            yield "/".join(key_path), message[:1].upper() + message[1:]
