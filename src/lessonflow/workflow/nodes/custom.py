"""Node types from other packages: their base class, and the placeholder for a type that is not installed."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ConfigDict, model_validator

from lessonflow.languages import Phrase
from lessonflow.workflow.close_matches import find_similar_name
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath
from lessonflow.workflow.nodes.base import ExecutableNode, Output
from lessonflow.workflow.nodes.registry import NODE_CLASSES
from lessonflow.workflow.schema import Name
from lessonflow.workflow.types import ANY, Type


class CustomNode(ExecutableNode):
    """Base class for the schema of a node type. Each pydantic field is a key in the workflow file.

    A key of type `Target` is an output, one of type `Template` is checked and follows renames, and `save_as` names
    the memory field that the node writes.
    """

    def _get_values(self, control: str) -> Mapping[str, Any]:
        """Return the value of each key that the editor edits with `control`."""
        return {
            field.alias or name: getattr(self, name)
            for name, field in type(self).model_fields.items()
            if field.json_schema_extra == {"control": control}
        }

    def get_outputs(self) -> list[Output]:
        return [
            Output(key, "" if key == "next" else key.removeprefix("on_").replace("_", " "), target, (key,))
            for key, target in self._get_values("target").items()
        ]

    def needs_model(self, variables: Any) -> bool:
        """Its `run_step` may call one."""
        return True

    def get_written_types(self) -> dict[str, Type]:
        field_name = getattr(self, "save_as", None)
        return super().get_written_types() | ({field_name: ANY} if field_name else {})

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return (
            ExpressionSource((key,), text, "template") for key, text in self._get_values("template").items() if text
        )


class UnknownNode(CustomNode):
    """A node whose type is not registered. It keeps all its keys, and is an error in `check()`."""

    model_config = ConfigDict(extra="allow")

    title = Phrase("kind.unknown")
    save_as: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, data: Any) -> Any:
        return {str(key): value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    def _get_values(self, control: str) -> Mapping[str, Any]:
        """Infer outputs and templates by convention, so that they follow renames without the schema."""
        strings = {key: value for key, value in (self.model_extra or {}).items() if isinstance(value, str)}
        if control == "target":
            return {key: value for key, value in strings.items() if key in ("next", "else") or key.startswith("on_")}
        return {key: value for key, value in strings.items() if "{{" in value}

    def iter_errors(self) -> Iterator[tuple[KeyPath, str]]:
        message = Phrase("problem.unknownType", name=self.type)
        suggestion = find_similar_name(self.type, NODE_CLASSES)
        yield ("type",), Phrase("problem.nearest", message=message, name=suggestion) if suggestion else message
