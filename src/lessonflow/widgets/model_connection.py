"""The actions behind "Connect a model". A key is sent in a comm message, so it is never part of the widget state."""

import asyncio
from typing import Any

from lessonflow import models
from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow
from lessonflow.models import connection
from lessonflow.models.config import consent
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow


class ModelConnection:
    def __init__(self, flow: Workflow) -> None:
        self._workflow = flow

    @property
    def _flow(self) -> EditableWorkflow:
        return self._workflow

    @property
    def _workflow_model(self) -> str | None:
        return self._flow.version.definition.model

    @action
    def _list_connections(self) -> dict[str, Any]:
        return connection.get_connections() | {"question": consent.request_consent(None, self._workflow_model)}

    @action
    async def _list_models(self, prefix: str) -> list[str]:
        return await connection.list_models(prefix)

    @action
    async def _connect_model(self, name: str, key: str, address: str) -> dict[str, Any]:
        return await connection.connect_model(name, key, address)

    @action
    async def _disconnect_provider(self, prefix: str) -> None:
        await asyncio.to_thread(connection.disconnect_provider, prefix)

    @action
    async def _allow_provider(self, model: str) -> None:
        consent.grant_consent(model)

    @action
    async def _test_model(self) -> dict[str, Any]:
        consent.require_consent(None, self._workflow_model)
        return await connection.probe_model(models.resolve_model(None, self._workflow_model, self._flow.directory))
