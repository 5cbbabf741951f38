"""The studio: an editor and a chat, side by side."""

from os import PathLike
from typing import Any

import ipywidgets

from lessonflow.engine import Run, State, Steps, StoreChoice, Workflow
from lessonflow.models import ModelChoice
from lessonflow.widgets import namespace
from lessonflow.widgets.chat.widget import Chat
from lessonflow.widgets.editor.widget import Editor, add_static_preview


class Studio(ipywidgets.Box):  # type: ignore[misc]
    """An editor and a chat, side by side. `run`, `state` and `steps` in the notebook follow the current chat.

    Args:
        flow: A workflow, a preset's name or a file's path. By default the start screen is shown.
        model: The model for the chat's runs. Defaults to the workflow's model, or else the user's.
        store: The file in which runs are saved. Defaults to `.lessonflow/runs.db`.
    """

    def __init__(
        self,
        flow: str | PathLike[str] | Workflow | None = None,
        *,
        model: ModelChoice = None,
        store: StoreChoice = None,
    ) -> None:
        self.editor = Editor(flow)
        self.chat = Chat(self.editor.flow, model=model, store=store)
        super().__init__([self.editor, self.chat], _dom_classes=["lf-studio"])
        self.editor.opened.connect(self._start_new_chat)
        self.chat.switched.connect(self._track_current_run)
        self._track_current_run()

    @property
    def flow(self) -> Workflow:
        """The workflow that is open in `editor`."""
        return self.editor.flow

    @property
    def run(self) -> Run:
        """The run that is open in `chat`."""
        return self.chat.run

    @property
    def state(self) -> State:
        """The memory of `run`."""
        return self.run.state

    @property
    def steps(self) -> Steps:
        """The executed steps of `run`."""
        return self.run.steps

    def _start_new_chat(self) -> None:
        self.chat.new(self.flow)

    def _track_current_run(self) -> None:
        self.editor.watch(self.run)
        namespace.publish_run_variables(self.run)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        return add_static_preview(super()._repr_mimebundle_(**kwargs), self.flow)

    def __repr__(self) -> str:
        return f"<Studio of {self.flow.name!r}>"
