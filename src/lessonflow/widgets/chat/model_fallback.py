"""What the chat offers when its model cannot answer."""

import os
from collections.abc import Awaitable, Callable
from typing import Any

from lessonflow import models
from lessonflow._util import background
from lessonflow.chat.protocol import action
from lessonflow.engine import Run, find_recording
from lessonflow.errors import LessonflowError
from lessonflow.models import connection
from lessonflow.models.config import consent, gateway, user_config
from lessonflow.models.embedded.local_files import SMALLER
from lessonflow.models.rehearsal import REHEARSAL
from lessonflow.widgets.model_connection import ModelConnection
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow

_EMBEDDED = {"local": "", "smaller": SMALLER}


class ModelFallback(ModelConnection):
    def __init__(
        self, run: Callable[[], Run], use: Callable[[str], Awaitable[None]], refresh: Callable[[], None]
    ) -> None:
        self._run, self._use, self._refresh = run, use, refresh
        self._warmed: object = None
        self._override: tuple[str, str | None] | None = None
        """The model that was chosen here, and the workflow's own at that time."""
        self.blocking_error: str | None = None
        """Why the chat's model cannot answer, where that is known before it is asked."""
        user_config.changed.connect(self._recheck_model)

    @property
    def _flow(self) -> EditableWorkflow:
        return self._run().flow

    def _recheck_model(self) -> None:
        if self._warmed is not None:
            background.submit_coroutine(self.warm(keeping=True))

    def _get_consent_question(self) -> dict[str, str] | None:
        return consent.request_consent(self._run().model, self._workflow_model)

    def _get_model_choice(self) -> object:
        run = self._run()
        return run.model, run.flow.version.definition.model, run.flow.version.needs_model, run.status == "failed"

    def follow(self) -> None:
        """Check the model again if another model has been chosen, or a step has failed."""
        run = self._run()
        if self._override and self._override != (run.model, run.flow.version.definition.model):
            if run.model == self._override[0]:  # A later choice in the workflow's settings wins.
                run.model = None
            self._override = None
        if self._warmed != self._get_model_choice():
            self._get_consent_question()  # From here on, nothing is sent without a yes.
        if self._warmed not in (None, self._get_model_choice()):
            self._warmed = self._get_model_choice()
            background.submit_coroutine(self.warm())

    async def warm(self, *, keeping: bool = False) -> None:
        """With `keeping`, the obstacle stays on screen meanwhile, and with it a dialog that was opened from there."""
        self._warmed = choice = self._get_model_choice()
        self.blocking_error = self.blocking_error if keeping else None
        error_message = None
        try:
            self._get_consent_question()
            if self._flow.version.needs_model or self._run().status == "failed":
                await self._run().get_model().warm()
                self._run().schedule_prefetch()
        except LessonflowError as error:
            error_message = str(error)
        self.blocking_error = error_message if choice == self._warmed else self.blocking_error
        self._refresh()

    async def _switch_model(self, model: str) -> None:
        await self._use(model)
        self._override = model, self._run().flow.version.definition.model

    @action
    def _get_model_options(self) -> dict[str, Any]:
        address = os.environ.get(gateway.ADDRESS_VARIABLE, "")
        return {
            "question": self._get_consent_question(),
            "connect": not connection.is_on_binder(),
            "embedded": [
                name for name, source in _EMBEDDED.items() if not models.get_embedded_model(source).get_blocking_error()
            ],
            "recording": find_recording(self._run().flow) is not None,
            "gateway": {"address": bool(address), "key": bool(gateway.get_environment_key(address))},
        }

    @action
    async def _use_model(self, name: str) -> None:
        await self._switch_model(models.get_embedded_model(_EMBEDDED[name]).name if name in _EMBEDDED else REHEARSAL)

    @action
    async def _use_gateway(self, address: str, key: str) -> None:
        """The key comes in a message, so it is never part of the widget's state."""
        address = address or os.environ.get(gateway.ADDRESS_VARIABLE, "")
        await self._switch_model(await gateway.connect_gateway(address, key or gateway.get_environment_key(address)))

    @action
    async def _connect_model(self, name: str, key: str, address: str) -> dict[str, Any]:
        greeting = await super()._connect_model(name, key, address)
        await self._switch_model(name)
        return greeting

    @action
    async def _disconnect_provider(self, prefix: str) -> None:
        if (
            self._override
            and self._override[0] == self._run().model
            and consent.get_prefix(self._override[0]) == prefix
        ):
            self._run().model = None
        await super()._disconnect_provider(prefix)

    @action
    async def _allow_provider(self, model: str) -> None:
        await super()._allow_provider(model)
        if self._run().status == "failed":
            background.submit_coroutine(self._run().aretry())
