"""The author's form for starting a chat with other start values, such as those that a returning learner would have."""

from collections.abc import Awaitable, Callable
from typing import Any

from lessonflow.chat.protocol import action
from lessonflow.chat.values import build_shape, iter_value_errors, remove_blank_fields
from lessonflow.chat.views import StartValuesView
from lessonflow.engine import Workflow
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import Type


class StartValues:
    def __init__(self, flow: Workflow, start_run: Callable[[dict[str, Any]], Awaitable[None]]) -> None:
        self._flow, self._start_run = flow, start_run

    def _get_type(self) -> Type:
        version = self._flow.version
        return Type("record", fields={name: version.memory.types[name] for name in version.definition.variables})

    @action
    async def _get_start_values(self) -> StartValuesView:
        variables = self._flow.version.definition.variables
        return StartValuesView(build_shape(self._get_type(), [variables]), variables)

    @action
    async def _start_with_values(self, values: dict[str, Any]) -> dict[str, str]:
        """Return the error of each invalid value by its key path, such as "goals/0". With any, nothing starts."""
        definition, record_type = self._flow.version.definition, self._get_type()
        values = remove_blank_fields(record_type, values)
        if errors := dict(iter_value_errors(record_type, values, definition.language)):
            return errors
        converted_values = convert_to_type(record_type, values)
        variables = definition.variables.items()
        await self._start_run({name: converted_values[name] for name, value in variables if values[name] != value})
        return {}
