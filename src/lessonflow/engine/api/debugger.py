"""Pause a run between steps, change its memory, and try a prompt on a past step."""

import builtins
from collections.abc import Callable, Mapping
from typing import Any

from lessonflow._util import background
from lessonflow.engine.events import EditEvent
from lessonflow.engine.execution.runner import Runner
from lessonflow.engine.execution.standalone import NodeInput, try_node
from lessonflow.engine.state.messages import Message
from lessonflow.engine.state.steps import Step
from lessonflow.engine.views.run_snapshot import RunSnapshot
from lessonflow.errors import RunError, format_suggestion
from lessonflow.workflow.yaml.plain_data import copy_plain_data


class Debugger:
    """The debugger of a run, as `run.debug`. A paused run has the status "waiting"."""

    def __init__(self, runner: Runner, take_snapshot: Callable[[], RunSnapshot]) -> None:
        self._runner, self._take_snapshot = runner, take_snapshot

    @property
    def breakpoints(self) -> builtins.set[str]:
        """The ids of the nodes before which the run pauses."""
        return self._runner.breakpoints.nodes

    @breakpoints.setter
    def breakpoints(self, nodes: builtins.set[str]) -> None:
        self._runner.breakpoints.nodes = nodes

    @property
    def stepping(self) -> bool:
        """Whether the run pauses before every step."""
        return self._runner.breakpoints.is_stepping

    def pause(self) -> None:
        """Pause before every step from now on."""
        self._runner.breakpoints.is_stepping = True
        self._runner.changed.fire()

    def step(self) -> list[Message]:
        """Run one step, and pause again.

        Returns:
            The assistant's new messages. Empty if the run was not paused.

        Raises:
            StepError: The step failed.
        """
        return background.run_blocking(self.aproceed(single_step=True))

    def proceed(self) -> list[Message]:
        """Continue until the next breakpoint, or until the run waits or ends.

        Returns:
            The assistant's new messages. Empty if the run was not paused.

        Raises:
            StepError: A step failed.
        """
        return background.run_blocking(self.aproceed())

    async def aproceed(self, *, single_step: bool = False) -> list[Message]:
        """The awaitable form of `proceed`, and with `single_step` of `step`."""
        self._runner.breakpoints.is_stepping = single_step
        if not self._runner.breakpoints.is_paused:
            self._runner.changed.fire()
            return []
        return await background.await_on_loop(self._runner.advance(skip_breakpoint=True))

    def set(self, values: Mapping[str, Any] | None = None, /, **keyword_values: Any) -> None:
        """Change the memory, in a sub-workflow its own. The change is saved, and `rewind` reverts it.

        Args:
            values: The new values, by field name.
            **keyword_values: More values, as keyword arguments.

        Raises:
            RunError: A step is running, no step writes a field, or a value has the wrong type.
        """
        background.run_blocking(self.aset({**(values or {}), **keyword_values}))

    async def aset(self, values: Mapping[str, Any]) -> None:
        """The awaitable form of `set`."""
        await background.await_on_loop(self._write_memory(copy_plain_data(values)))

    async def _write_memory(self, values: dict[str, Any]) -> None:
        runner = self._runner
        runner.require_idle()
        types = runner.log.follow_workflow(runner.flow).resolve(runner.node or "")[0].memory.types
        for name, value in values.items():
            if name not in types:
                raise RunError(f"No step writes state.{name}.{format_suggestion(name, types)}")
            if type_error := next(types[name].iter_type_errors(value, f"state.{name}"), None):
                raise RunError(f"{type_error}.")
        await runner.save_events(EditEvent(values))

    def try_prompt(self, step: Step, prompt: str | None = None) -> Step:
        """Run a past step again on its original input. The run is unchanged, and nothing is stored.

        Args:
            step: An element of `run.steps`. A subagent's step processes its first three items.
            prompt: The prompt template to try. None uses the node's current prompt.

        Returns:
            The new step.

        Raises:
            RunError: The step's node has no prompt, or is no longer in the workflow.
        """
        return background.run_blocking(self.atry_prompt(step, prompt))

    async def atry_prompt(self, step: Step, prompt: str | None = None) -> Step:
        """The awaitable form of `try_prompt`."""
        flow = self._runner.flow
        scope, local_name = flow.version.resolve(step.node)
        node = scope.definition.nodes.get(local_name)
        if node is None or node.prompt_key is None:
            raise RunError(f'"{step.node}" has no prompt to try.')
        node_input, node = (
            NodeInput.from_step(self._take_snapshot(), step),
            node if prompt is None else node.with_prompt(prompt),
        )
        trial_step = await background.await_on_loop(
            try_node(flow.environment, step.node, node, node_input, self._runner.get_model())
        )
        assert isinstance(trial_step, Step)
        return trial_step
