"""The base class and the annotated types of the workflow file's schemas."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from lessonflow.errors import format_suggestion
from lessonflow.languages import Phrase

_ENUM_KEYS = ("type", "language", "show", "on_error", "reasoning", "answer_type", "required_form")
"""The keys with enum values, which are case-insensitive."""


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known_keys: list[str]) -> None:
        super().__init__(f'"{key}" is not a known key.{format_suggestion(key, known_keys)}')
        self.key = key


class SchemaModel(BaseModel):
    """An immutable part of a workflow. A null value is equivalent to an absent key."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known_keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known_keys:
                raise UnknownKeyError(key, known_keys)
        return {
            key: normalize_enum_value(value) if key in _ENUM_KEYS else value
            for key, value in data.items()
            if value is not None
        }

    def get_value(self, key: str) -> Any:
        """Return the value of the file's key `key`."""
        return self.__dict__[key]


def normalize_enum_value(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def normalize_nfc(text: str) -> str:
    """Normalize to NFC, as letters such as å have two Unicode encodings."""
    return unicodedata.normalize("NFC", text)


def _validate_name(text: str) -> str:
    if not text.strip():
        raise ValueError(Phrase("edit.noName"))
    return normalize_nfc(text)


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def use_control(control_type: str) -> Any:
    """Return the annotation that selects the editor's control `control_type` for a key."""
    return Field(json_schema_extra={"control": control_type})


class _AdvancedMarker:
    """Annotates a rarely needed key, which the editor collapses."""


ADVANCED = _AdvancedMarker()
Name = Annotated[str, AfterValidator(_validate_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_split_commas)]
Target = Annotated[Name | None, use_control("target")]
Template = Annotated[str, use_control("template")]
