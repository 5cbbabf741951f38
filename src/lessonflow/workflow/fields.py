"""The declarations of the fields that a model or a user fills in."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, FiniteFloat, model_validator

from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression, render_string_list, render_template
from lessonflow.workflow.schema import Name, Names, SchemaModel
from lessonflow.workflow.types import BOOLEAN, FILE, SUBMISSION, TEXT, Type

_VALUE_TYPES = {
    "string": TEXT,
    "quote": TEXT,
    "boolean": BOOLEAN,
    "file": FILE,
    "files": Type("list", item=FILE),
    "submissions": Type("list", item=SUBMISSION),
}


def _wrap_single_template(values: Any) -> Any:
    """Wrap a template in a list, so that it is not split at the commas inside its expression."""
    return [values] if isinstance(values, str) and "{{" in values else values


class BaseField(SchemaModel):
    type: str
    description: str = ""
    """Says what belongs here."""
    values: Annotated[Names, BeforeValidator(_wrap_single_template)] = ()
    """The allowed values of an enum."""
    minimum: FiniteFloat | None = None
    """The lowest number that is allowed."""
    maximum: FiniteFloat | None = None
    """The highest number that is allowed."""
    _is_rendered: bool = False
    """True after rendering. The values are then literal text, even if they contain braces."""

    @model_validator(mode="before")
    @classmethod
    def _expand_type_shorthand(cls, data: Any) -> Any:
        return {"type": data} if data is None or isinstance(data, str) else data

    @property
    def takes_files(self) -> bool:
        return self.type in ("file", "files", "submissions")

    def get_nested_fields(self) -> Mapping[str, BaseField]:
        return {}

    def get_value_type(self) -> Type:
        if self.type == "number":
            return Type("number", minimum=self.minimum, maximum=self.maximum)
        if self.type == "enum":
            return Type("string", values=self.values) if self._is_rendered else build_enum_type(self.values)
        return _VALUE_TYPES[self.type]

    def iter_sources(self, path: KeyPath) -> Iterator[ExpressionSource]:
        yield from iter_template_sources(*path, description=self.description)
        yield from (ExpressionSource((*path, "values", i), text, "template") for i, text in enumerate(self.values))

    def render_templates(self, variables: Mapping[str, Any], language: str | None = None) -> Self:
        """Return a copy with its templates and expressions evaluated, for a user in `language` or else for a model."""
        values = tuple(render_string_list(self.values, variables))
        if self.values and not values:
            raise ExpressionError(f"There is nothing to choose from: {', '.join(self.values)} is empty.")
        copy = self.model_copy(
            update={"description": render_template(self.description, variables, language), "values": values}
        )
        copy._is_rendered = True
        return copy


class FormField(BaseField):
    """One question of a form."""

    type: Literal["string", "number", "boolean", "enum", "file", "files", "submissions"] = "string"
    """The kind of answer."""
    label: str = ""
    """The question as the user sees it."""
    required: bool = True
    """The form cannot be sent without it."""
    adds: bool = False
    """For submissions: the work that was handed in earlier stays, and this is added to it."""

    @property
    def empty_value(self) -> Any:
        """The value stored for an empty answer, or None if the type has no neutral value."""
        return {"string": "", "boolean": False, "files": [], "submissions": []}.get(self.type)

    def iter_sources(self, path: KeyPath) -> Iterator[ExpressionSource]:
        yield from iter_template_sources(*path, label=self.label)
        yield from super().iter_sources(path)

    def render_templates(self, variables: Mapping[str, Any], language: str | None = None) -> Self:
        return (
            super()
            .render_templates(variables, language)
            .model_copy(update={"label": render_template(self.label, variables, language)})
        )


class FieldSpec(BaseField):
    """One value that the model is asked for."""

    type: Literal["string", "number", "boolean", "enum", "list", "quote"] = "string"
    """The kind of value. A quote is text that stands in what the user or the item wrote."""
    fields: dict[Name, FieldSpec] = {}
    """The fields of each record in a list. A list without them holds text."""
    length: str = ""
    """How many items a list must have: a number or an expression."""
    required: bool = True
    """If false, a reply that omits it is accepted."""

    @property
    def fixed_length(self) -> int | None:
        return int(self.length) if self.length.isdecimal() else None

    def get_nested_fields(self) -> Mapping[str, FieldSpec]:
        return self.fields

    def get_value_type(self) -> Type:
        if self.type == "list":
            return Type("list", item=build_record_type(self.fields) if self.fields else TEXT, length=self.fixed_length)
        return super().get_value_type()

    def iter_sources(self, path: KeyPath) -> Iterator[ExpressionSource]:
        yield from super().iter_sources(path)
        if self.length:
            yield ExpressionSource((*path, "length"), self.length, "number")
        yield from iter_field_sources(self.fields, path)

    def render_templates(self, variables: Mapping[str, Any], language: str | None = None) -> Self:
        length = self.length
        if (
            length
            and self.fixed_length is None
            and not (length := str(evaluate_expression(length, variables))).isdecimal()
        ):
            raise ExpressionError(f"A list's length must be a whole number, and {self.length} gave {length}.")
        nested_fields = {name: spec.render_templates(variables, language) for name, spec in self.fields.items()}
        return (
            super().render_templates(variables, language).model_copy(update={"length": length, "fields": nested_fields})
        )

    def to_json_schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": "string" if self.type == "quote" else self.type}
        if self.type == "enum":
            schema = {"type": "string", "enum": list(self.values)}
        elif self.type == "number":
            bounds = {"minimum": self.minimum, "maximum": self.maximum}
            schema |= {
                key: int(bound) if bound.is_integer() else bound for key, bound in bounds.items() if bound is not None
            }
        elif self.type == "list":
            schema = {"type": "array", "items": build_object_schema(self.fields) if self.fields else {"type": "string"}}
            schema |= (
                {} if self.fixed_length is None else {"minItems": self.fixed_length, "maxItems": self.fixed_length}
            )
        return schema | ({"description": self.description} if self.description else {})


def iter_field_sources(fields: Mapping[str, BaseField], path: KeyPath = ()) -> Iterator[ExpressionSource]:
    for name, spec in fields.items():
        yield from (source for source in spec.iter_sources((*path, "fields", name)) if _may_contain_code(source))


def _may_contain_code(source: ExpressionSource) -> bool:
    """Return whether `source` contains an expression, or a possible mistyped one such as `{score}`."""
    return source.kind != "template" or "{" in source.text or "state." in source.text


def build_enum_type(values: Iterable[str]) -> Type:
    """Return the enum's type, or plain text if a value is a template and so is unknown until run time."""
    values = tuple(values)
    return TEXT if any("{{" in value for value in values) else Type("string", values=values)


def build_record_type(fields: Mapping[str, BaseField]) -> Type:
    optional = tuple(name for name, spec in fields.items() if isinstance(spec, FieldSpec) and not spec.required)
    return Type("record", fields={name: spec.get_value_type() for name, spec in fields.items()}, optional=optional)


def build_object_schema(fields: Mapping[str, FieldSpec]) -> dict[str, Any]:
    """Return a JSON Schema in the form that OpenAI's strict mode requires."""
    return {
        "type": "object",
        "properties": {name: spec.to_json_schema() for name, spec in fields.items()},
        "required": list(fields),
        "additionalProperties": False,
    }
