"""The editor's view of a run: the path taken, each step, and the debugger."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from lessonflow.chat.protocol import action
from lessonflow.engine import Item, Run, RunSnapshot, Step
from lessonflow.errors import RunError
from lessonflow.languages import Phrase, format_phrase, translate
from lessonflow.widgets.editor.views import ChangeView, ExecutionView, NodeLocationView, StepView, TraceView
from lessonflow.workflow.display_names import get_key_title, get_node_display_name
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.version import Version

MAX_TIMELINE_STEPS = 150
MAX_LISTED_ITEMS = 2_000
MAX_VALUE_SIZE = 20_000
"""Larger values, such as the files of a whole class, are too expensive to send after every step."""


class TraceController:
    def __init__(self, get_language: Callable[[], str], get_scope: Callable[[], str] = str) -> None:
        """`get_scope` returns the prefix that the nodes on the canvas have in the run, such as "help/"."""
        self.run: Run | None = None
        self.breakpoints: set[str] = set()
        self._get_language, self._get_scope = get_language, get_scope

    @property
    def current_run(self) -> Run:
        if self.run is None:
            raise RunError(Phrase("editor.noRun"))
        return self.run

    def get_variables(self) -> dict[str, Any]:
        """Return the values that the expressions of the workflow on the canvas would read now."""
        if self.run is None:
            return {}
        snapshot = self.run.snapshot()
        return snapshot.variables | {"state": _get_memory(snapshot, self._get_scope())}

    def build_view(self) -> TraceView | None:
        if (run := self.run) is None:
            return None
        snapshot, scope, version = run.snapshot(), self._get_scope(), run.flow.version
        memory = _get_memory(snapshot, scope)
        local_names = (
            {scope + name: name for name in version.scopes[scope].definition.nodes} if scope in version.scopes else {}
        )

        def localize[T](values: Mapping[str, T]) -> dict[str, T]:
            return {local_names[name]: value for name, value in values.items() if name in local_names}

        progress = snapshot.progress if snapshot.messages or snapshot.steps else {}
        # While the run is inside a part, the node that calls it stands for the current node.
        active_name = next((name for name in _list_call_chain(version, snapshot.node or "") if name in local_names), "")
        if active_name and snapshot.node in progress:
            progress = progress | {active_name: progress[snapshot.node]}
        steps = [(step.index, step.node, step.status) for step in snapshot.steps[-MAX_TIMELINE_STEPS:]]
        oversized_fields = [
            name for name, value in memory.items() if _estimate_size(value, MAX_VALUE_SIZE) > MAX_VALUE_SIZE
        ]
        return TraceView(
            run=run.id,
            status="stopped" if snapshot.stopped else snapshot.status,
            node=local_names.get(active_name),
            model=run.get_model().name if run.model else None,
            nodes=localize(progress),
            loops={name: (loop.number, loop.total) for name, loop in localize(snapshot.loops).items()},
            taken_edges=[(local_names[name], output) for name, output in snapshot.taken_outputs if name in local_names],
            steps=steps,
            locations={
                name: _build_location_view(version, name, self._get_language())
                for name in dict.fromkeys(name for _, name, _ in steps)
            },
            latest={name: step.index for name, step in localize(snapshot.latest_steps).items()},
            memory={name: value for name, value in memory.items() if name not in oversized_fields},
            too_large=oversized_fields,
            breakpoints=sorted(local_names[name] for name in self.breakpoints & local_names.keys()),
            paused=snapshot.waiting_for == "debugger",
            stepping=run.debug.stepping,
        )

    @action
    def _inspect_step(self, index: int) -> StepView | None:
        steps = self.current_run.snapshot().steps
        return _build_step_view(steps[index], self._get_scope(), self._get_language()) if index < len(steps) else None

    @action
    def _inspect_item(self, index: int, item_index: int) -> ExecutionView:
        return _build_work_view(self.current_run.steps[index].items[item_index], self._get_language())

    @action
    async def _try_prompt(self, index: int, prompt: str) -> StepView:
        return _build_step_view(
            await self.current_run.debug.atry_prompt(self.current_run.steps[index], prompt),
            self._get_scope(),
            self._get_language(),
        )

    @action
    def _evaluate_branches(self, name: str) -> list[bool | None]:
        """Evaluate each output's condition on the current memory. A result that is not a boolean becomes None."""
        node, variables = self.current_run.flow.version.linked.nodes.get(self._get_scope() + name), self.get_variables()
        return [_evaluate_condition(output.condition, variables) for output in (node.get_outputs() if node else ())]

    @action
    def _toggle_breakpoint(self, name: str) -> None:
        self.breakpoints ^= {self._get_scope() + name}

    @action
    def _pause_run(self) -> None:
        self.current_run.debug.pause()

    @action
    async def _continue_run(self, single_step: bool) -> None:
        await self.current_run.debug.aproceed(single_step=single_step)

    @action
    async def _set_memory(self, name: str, value: Any) -> None:
        snapshot = self.current_run.snapshot()
        if snapshot.version.get_prefix(snapshot.node or "") != self._get_scope():
            raise RunError(Phrase("editor.otherLevelMemory"))
        await self.current_run.debug.aset({name: value})


def _get_memory(snapshot: RunSnapshot, scope: str) -> Mapping[str, Any]:
    """A part has a memory only while the run is inside it."""
    return snapshot.memories.get(scope.removesuffix("/"), {})


def _list_call_chain(version: Version, name: str) -> list[str]:
    """Return the qualified `name`, followed by those of the nodes that call its workflow, from the innermost."""
    prefix = version.get_prefix(name)
    return [name, *(_list_call_chain(version, prefix.removesuffix("/")) if prefix else ())]


def _build_location_view(version: Version, name: str, language: str) -> NodeLocationView:
    ids, labels = [], []
    for scope_version, node in map(version.resolve, reversed(_list_call_chain(version, name))):
        definition = scope_version.definition
        ids.append(node)
        labels.append(
            translate(get_node_display_name(definition, node), language) if node in definition.nodes else node
        )
    return NodeLocationView(ids[:-1], ids[-1], " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ".join(labels))


def _evaluate_condition(condition: str, variables: dict[str, Any]) -> bool | None:
    try:
        value = evaluate_expression(condition, variables)
    except ExpressionError:
        return None
    return value if isinstance(value, bool) else None


def _estimate_size(value: Any, limit: int) -> int:
    size = len(value) if isinstance(value, str) else 8
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        if (size := size + _estimate_size(part, limit - size)) > limit:
            break
    return size


def _format_value(value: Any, language: str) -> str:
    if _estimate_size(value, MAX_VALUE_SIZE) > MAX_VALUE_SIZE:
        return format_phrase(language, "editor.tooLarge")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1)


def _build_work_view(step_or_item: Step | Item, language: str) -> ExecutionView:
    request, output = step_or_item.request, step_or_item.output
    return ExecutionView(
        status=step_or_item.status if isinstance(step_or_item, Step) else "failed" if step_or_item.error else "done",
        output=None if output is None else _format_value(output, language),
        error=step_or_item.error and translate(step_or_item.error, language),
        seconds=step_or_item.seconds,
        tokens=step_or_item.tokens,
        cost=step_or_item.cost,
        model=step_or_item.model,
        model_version=step_or_item.model_version,
        settings=[
            (translate(get_key_title(key), language), str(value)) for key, value in step_or_item.model_settings.items()
        ],
        ignored=[translate(get_key_title(key), language) for key in step_or_item.ignored_settings],
        omitted_image_files=step_or_item.unseen_pictures,
        dropped_quotes=step_or_item.dropped_quotes,
        request=list(request.readable()) if request else None,
        calls=[
            f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})\n{call.result}"
            for call in step_or_item.tool_calls
        ],
    )


def _build_step_view(step: Step, scope: str, language: str) -> StepView:
    previous_memory = step.before.memory
    return StepView(
        **msgspec.structs.asdict(_build_work_view(step, language)),
        index=step.index,
        node=step.node.removeprefix(scope),
        wasted_tokens=step.wasted_tokens,
        traceback=step.traceback,
        items=[item.label for item in step.items[:MAX_LISTED_ITEMS]],
        changes=[
            ChangeView(
                name=name,
                before=_format_value(previous_memory[name], language)
                if name in previous_memory and previous_memory[name] != new_value
                else None,
                after=_format_value(new_value, language),
            )
            for name, new_value in step.changes.items()
        ],
    )
