"""The generation settings of a model request."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from lessonflow.workflow.schema import ADVANCED, SchemaModel, use_control


class ModelSettings(SchemaModel):
    """What is not set is left to the model."""

    temperature: Annotated[float | None, Field(ge=0, le=2)] = None
    """0 gives the likeliest words, and more gives more variety."""
    seed: int | None = None
    """Asks for the same reply to the same request."""
    max_tokens: Annotated[int | None, Field(ge=1)] = None
    """The longest reply."""
    reasoning: Literal["none", "minimal", "low", "medium", "high"] | None = None
    """How long a reasoning model thinks first."""

    def to_dict(self) -> dict[str, Any]:
        return self._explicit_values.copy()

    @cached_property
    def _explicit_values(self) -> dict[str, Any]:
        return {name: value for name, value in self.model_dump().items() if value is not None}


Settings = Annotated[ModelSettings, use_control("model_settings"), ADVANCED]
