"""The workflow file as a JSON Schema."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import Field, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from lessonflow.workflow.definition import MAX_NODES, Definition
from lessonflow.workflow.nodes import NODE_CLASSES
from lessonflow.workflow.schema import Name


class _ShorthandSchemaGenerator(GenerateJsonSchema):
    """Accepts the shorthand forms of the file format, so that a text editor rejects no valid workflow."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> dict[str, Any]:
        return {key: value for key, value in super().dict_schema(schema).items() if key != "propertyNames"}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> dict[str, Any]:
        generated = super().function_before_schema(schema)
        return generated | {"type": ["array", "string"]} if generated.get("type") == "array" else generated


def build_json_schema() -> dict[str, Any]:
    """Return the schema with every registered node type, including those of plugins."""
    node_union: Any = Annotated[reduce(or_, NODE_CLASSES.values()), Field(discriminator="type")]
    nodes_field: Any = Field({}, max_length=MAX_NODES, description=Definition.model_fields["nodes"].description)
    model = create_model(
        "Definition", __base__=Definition, __doc__=Definition.__doc__, nodes=(dict[Name, node_union], nodes_field)
    )
    schema = model.model_json_schema(schema_generator=_ShorthandSchemaGenerator)
    definitions = schema["$defs"]
    for definition in (schema, *definitions.values()):
        for key in definition.get("properties", {}).values():
            key.pop("control", None)
    for name in ("FieldSpec", "FormField"):
        definitions[name] = {
            "anyOf": [definitions[name], {"enum": [*definitions[name]["properties"]["type"]["enum"], None]}]
        }
    del schema["properties"]["nodes"]["additionalProperties"]["discriminator"]  # An OpenAPI keyword.
    return {"$schema": _ShorthandSchemaGenerator.schema_dialect, **schema, "title": "lessonflow workflow"}
