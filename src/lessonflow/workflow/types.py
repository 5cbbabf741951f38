"""The types of values in memory."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

from lessonflow.languages import Phrase

TypeKind = Literal["string", "number", "boolean", "list", "record", "any"]
ValuePath = tuple[str | int, ...]
_KIND_PHRASES = {
    "string": "value.string",
    "number": "value.number",
    "boolean": "value.boolean",
    "list": "value.list",
    "record": "value.record",
    "any": "value.any",
}
_KIND_BY_PYTHON_TYPE: dict[type, TypeKind] = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "list",
    dict: "record",
}


@dataclass(frozen=True)
class Type:
    kind: TypeKind
    values: tuple[str, ...] = ()
    """The allowed values of an enum."""
    item: Type | None = None
    fields: Mapping[str, Type] | None = None
    optional: tuple[str, ...] = ()
    """The fields that a record may lack."""
    length: int | None = None
    minimum: float | None = None
    maximum: float | None = None
    is_empty_list: bool = False
    """Whether this is the type of an empty list, whose item type is not yet known."""

    @classmethod
    def from_value(cls, value: Any) -> Type:
        if isinstance(value, list):
            return build_list_type([cls.from_value(item) for item in value])
        if isinstance(value, dict):
            return cls("record", fields={key: cls.from_value(item) for key, item in value.items()})
        return cls(_KIND_BY_PYTHON_TYPE.get(type(value), "any"))

    @property
    def display_name(self) -> Phrase:
        return Phrase(_KIND_PHRASES[self.kind])

    def __str__(self) -> str:
        return str(self.display_name)

    def is_compatible_with(self, other: Type) -> bool:
        return self.kind == other.kind or "any" in (self.kind, other.kind)

    def merge_with(self, other: Type) -> Type:
        """Return the type of a value that has either this type or `other`."""
        if self == other:
            return self
        if self.kind != other.kind:
            return ANY
        if self.is_empty_list or other.is_empty_list:
            return Type("list", item=self.item or other.item)
        if self.values and other.values:
            return Type("string", tuple(dict.fromkeys(self.values + other.values)))
        if self.item and other.item:
            return Type("list", item=self.item.merge_with(other.item))
        if self.fields is not None and other.fields is not None:
            own_fields, other_fields = self.fields, other.fields
            fields = {
                key: own_fields.get(key, field_type).merge_with(field_type)
                for key, field_type in {**own_fields, **other_fields}.items()
            }
            optional_keys = {*self.optional, *other.optional, *(own_fields.keys() ^ other_fields.keys())}
            return Type("record", fields=fields, optional=tuple(key for key in fields if key in optional_keys))
        return Type(self.kind)

    def iter_type_errors(self, value: Any, root: str | Callable[[ValuePath], str] = "") -> Iterator[Phrase]:
        """Yield each type error in `value`. `root` is its name, or a function that describes a path in it."""
        return self._iter_errors_at(
            value, (), root if callable(root) else lambda value_path: _format_path(root, value_path)
        )

    def _iter_errors_at(
        self, value: Any, value_path: ValuePath, describe_path: Callable[[ValuePath], str]
    ) -> Iterator[Phrase]:
        actual_kind = _KIND_BY_PYTHON_TYPE.get(type(value))
        if self.kind not in (actual_kind, "any") or (isinstance(value, float) and not math.isfinite(value)):
            yield Phrase(
                "value.wrongKind", name=describe_path(value_path), kind=self.display_name, value=_quote_value(value)
            )
            return
        if self.values and value not in self.values:
            allowed = ", ".join(map(_quote_value, self.values))
            yield Phrase("value.notAllowed", name=describe_path(value_path), allowed=allowed, value=_quote_value(value))
        elif self.minimum is not None and value < self.minimum:
            yield Phrase("value.tooLow", name=describe_path(value_path), minimum=self.minimum, value=value)
        elif self.maximum is not None and value > self.maximum:
            yield Phrase("value.tooHigh", name=describe_path(value_path), maximum=self.maximum, value=value)
        elif self.length is not None and len(value) != self.length:
            yield Phrase("value.wrongLength", name=describe_path(value_path), length=self.length, value=len(value))
        elif self.item:
            for index, item in enumerate(value):
                yield from self.item._iter_errors_at(item, (*value_path, index), describe_path)
        for key, field_type in (self.fields or {}).items():
            if key in value:
                yield from field_type._iter_errors_at(value[key], (*value_path, key), describe_path)
            elif key not in self.optional:
                yield Phrase("value.missing", name=describe_path((*value_path, key)))

    def drop_undeclared_keys(self, value: Any) -> Any:
        """Return a copy of a valid `value` without the keys that this type does not declare."""
        if self.fields is not None:
            return {key: field.drop_undeclared_keys(value[key]) for key, field in self.fields.items() if key in value}
        return [self.item.drop_undeclared_keys(item) for item in value] if self.item else value


def build_list_type(items: list[Type]) -> Type:
    return Type("list", item=reduce(Type.merge_with, items)) if items else Type("list", is_empty_list=True)


def _format_path(root: str, value_path: ValuePath) -> str:
    code = root + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in value_path)
    return code.removeprefix(".") or Phrase("value.reply")


def _quote_value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=repr)[:80]


ANY, TEXT, NUMBER, BOOLEAN = Type("any"), Type("string"), Type("number"), Type("boolean")
SUBMISSION = Type("record", fields=dict.fromkeys(("name", "id", "text", "problem"), TEXT))
FILE = Type(
    "record",
    fields={"name": TEXT, "text": TEXT, "rows": Type("list", item=Type("record")), "image": TEXT},
    optional=("rows", "image"),
)
RESPONSE = Type(
    "record",
    fields={
        **dict.fromkeys(("node", "question", "answer_type"), TEXT),
        "answers": Type("list", item=TEXT),
        **dict.fromkeys(("attempts", "hints"), NUMBER),
        "verdict": Type("string", values=("correct", "incorrect")),
        **dict.fromkeys(("points", "max_points"), NUMBER),
    },
)
SCORE = Type("record", fields={"points": NUMBER, "max_points": NUMBER, "responses": Type("list", item=RESPONSE)})
