"""The target of a study: a node or the watch, executed on a case by the same code as in a chat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lessonflow.engine import ATTACHED, Environment, Message, NodeInput, Workflow, try_node, try_watch
from lessonflow.errors import CaseError, WorkflowError, format_suggestion
from lessonflow.models import Model
from lessonflow.research.cases.case import Case
from lessonflow.research.cases.foreign_formats import NodeSignature
from lessonflow.research.cases.node_results import get_result_fields, get_result_types, resolve_node
from lessonflow.research.cases.required_columns import (
    check_chat,
    check_columns,
    check_files_are_read,
    get_required_columns,
)
from lessonflow.research.cases.run_history import get_history_arguments
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.fields import build_enum_type
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.types import Type
from lessonflow.workflow.version import Version

WATCH = "watch"


class TargetResult(NamedTuple):
    fields: dict[str, Any]
    """The result by field name. Empty if the call failed."""
    error: str | None = None


class Target(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def prompt(self) -> str: ...

    @property
    def result_types(self) -> dict[str, Type]:
        """The fields that can be scored."""

    async def run(self, case: Case, model: Model) -> TargetResult: ...

    def get_output(self, fields: dict[str, Any]) -> Any:
        """Return the `output` value that scorers and assertions receive."""


def resolve_target(flow: Workflow, name: str) -> NodeTarget | WatchTarget:
    """Return the target for `name`: a node id, "watch" for all watches, or "watch.NAME" for one."""
    version = flow.version
    environment_spec = _EnvironmentSpec(version.bundle, flow.directory, dict(flow.environment.functions))
    if name in version.linked.nodes:
        if not (node := resolve_node(version, name)[0]).get_result_types():
            raise CaseError(f"A {node.type} node has no result to test.")
        return NodeTarget(environment_spec, name, node)
    watches = tuple(version.linked.watch or ())
    watches_by_target = {f"{WATCH}.{watch}": (watch,) for watch in watches} | ({WATCH: watches} if watches else {})
    if name in watches_by_target:
        return WatchTarget(environment_spec, watches_by_target[name])
    if name == WATCH:
        raise WorkflowError("This workflow has no watch to test.")
    known_names = [*version.linked.nodes, *watches_by_target]
    raise WorkflowError(f'There is no node "{name}".{format_suggestion(name, known_names)}')


def get_signature(target: NodeTarget | WatchTarget) -> NodeSignature:
    return NodeSignature(target.version.memory.types, target.result_types, target.get_required_columns())


_parse_version = lru_cache(maxsize=8)(Version)


class _EnvironmentSpec(NamedTuple):
    """The picklable arguments of an `Environment`, for sending to a worker process."""

    bundle: str
    directory: Path
    functions: dict[str, Any]

    @property
    def version(self) -> Version:
        return _parse_version(self.bundle)

    @property
    def environment(self) -> Environment:
        return Environment(self.version, self.directory, self.functions)


def _to_node_input(case: Case) -> NodeInput:
    messages = [
        Message("", "user" if turn["role"] == "user" else "assistant", turn["content"], "") for turn in case.messages
    ]
    return NodeInput(
        messages, case.state, case.documents, {ATTACHED: case.files}, case.item, **get_history_arguments(case.other)
    )


@dataclass(frozen=True)
class NodeTarget:
    environment_spec: _EnvironmentSpec
    name: str
    node: Node

    @property
    def prompt(self) -> str:
        return self.node.get_prompt()

    @property
    def version(self) -> Version:
        """The workflow or sub-workflow that contains the node."""
        return self.environment_spec.version.resolve(self.name)[0]

    @property
    def part_file(self) -> str:
        """The file of the sub-workflow that contains the node, or "" for the outermost workflow."""
        prefix = (root := self.environment_spec.version).get_prefix(self.name)
        return prefix and root.linked.nodes[prefix.removesuffix("/")].get_called_file()

    @property
    def prompt_path(self) -> tuple[str, ...] | None:
        """The key path of the prompt in the node's own file, or None if the node has no prompt."""
        local_name = self.environment_spec.version.resolve(self.name)[1]
        return ("nodes", local_name, self.node.prompt_key) if self.node.prompt_key else None

    @property
    def instructions(self) -> str:
        return self.version.definition.instructions if self.node.uses_instructions else ""

    def needs_model(self, cases: Sequence[Case] = ()) -> bool:
        return self.node.needs_model([self.version.definition.variables, *(case.state for case in cases)])

    @cached_property
    def result_types(self) -> dict[str, Type]:
        return get_result_types(self.node, self.version)

    def with_prompt(self, prompt: str) -> NodeTarget:
        if not self.prompt_path and prompt:
            raise CaseError(f"A {self.node.type} node asks no model, so it has no prompt to vary.")
        return replace(self, node=self.node.with_prompt(prompt))

    def get_required_columns(self, prompt_name: str = "current") -> list[str]:
        """Return the columns that every case must have."""
        try:
            return get_required_columns(self.node, self.version)
        except ExpressionError as error:
            raise WorkflowError(f'The prompt "{prompt_name}" is invalid. {error}') from None

    def validate_cases(self, cases: Sequence[Case], prompt_name: str) -> list[str]:
        """Raise `CaseError` if a case lacks an input, and return warnings."""
        check_columns(self.get_required_columns(prompt_name), prompt_name, cases)
        check_files_are_read(self.node, cases)
        return check_chat(self.node, prompt_name, cases)

    async def run(self, case: Case, model: Model) -> TargetResult:
        work = await try_node(self.environment_spec.environment, self.name, self.node, _to_node_input(case), model)
        return TargetResult(get_result_fields(self.node, work), work.error)

    def get_output(self, fields: dict[str, Any]) -> Any:
        return fields if self.node.get_declared_fields() else fields.get(self.node.result_name)


@dataclass(frozen=True)
class WatchTarget:
    environment_spec: _EnvironmentSpec
    watches: tuple[str, ...]
    """The watches whose `for` text is the prompt. The request still covers all watches, as in a chat."""
    name = WATCH
    part_file = instructions = ""

    @property
    def version(self) -> Version:
        return self.environment_spec.version

    def needs_model(self, cases: Sequence[Case] = ()) -> bool:
        return True

    @property
    def prompt(self) -> str:
        watches = self.version.linked.watch or {}
        if not self.watches[1:]:
            return watches[self.watches[0]].for_
        return "\n".join(f"{name}: {watches[name].for_}" for name in self.watches)

    @property
    def prompt_path(self) -> tuple[str, ...] | None:
        is_editable = not self.watches[1:] and self.watches[0] in (self.version.definition.watch or ())
        return (WATCH, self.watches[0], "for") if is_editable else None

    @property
    def result_types(self) -> dict[str, Type]:
        return dict.fromkeys(self.version.linked.watch or (), build_enum_type(("concern", "fine")))

    def with_prompt(self, prompt: str) -> WatchTarget:
        if prompt == self.prompt:
            return self
        if not self.prompt_path and not self.watches[1:]:
            raise CaseError(
                f'The watch "{self.watches[0]}" belongs to a sub-workflow. Evaluate that file to reword it.'
            )
        if not self.prompt_path:
            raise CaseError(f'There are several watches. Name the one to reword, as in "{WATCH}.{self.watches[0]}".')
        (edited_flow := Workflow(self.environment_spec.bundle)).set(self.prompt_path, prompt)
        return replace(self, environment_spec=self.environment_spec._replace(bundle=edited_flow.version.bundle))

    def get_required_columns(self) -> list[str]:
        return ["message"]

    def validate_cases(self, cases: Sequence[Case], prompt_name: str) -> list[str]:
        check_columns(self.get_required_columns(), prompt_name, cases)
        return []

    async def run(self, case: Case, model: Model) -> TargetResult:
        work = await try_watch(self.environment_spec.environment, _to_node_input(case), model)
        return TargetResult({} if work.error else work.output, work.error)

    def get_output(self, fields: dict[str, Any]) -> Any:
        return fields
