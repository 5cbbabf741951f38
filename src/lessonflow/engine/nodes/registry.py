"""Registration of node types, and the behaviour of each."""

import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.events import ItemEvent
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.inputs.review_validator import ReviewValidator
from lessonflow.engine.state.steps import Item
from lessonflow.errors import WorkflowError
from lessonflow.workflow.nodes import NODE_CLASSES, Node

type StepFunction[N] = Callable[[N, StepContext], Awaitable[Outcome]]
type InputRequestFunction[N] = Callable[[N, StepContext], InputRequest]
type ItemFunction[N] = Callable[[N, StepContext, Any], Awaitable[ItemEvent]]
type ItemInputsFunction[N] = Callable[[N, Sequence[Item], dict[str, Any], str], list[tuple[Any, Item]]]

# The editor interpolates both into SVG markup.
_COLOUR_PATTERN = r"#[0-9a-fA-F]{6}"
_ICON_PATTERN = r"[a-z][a-z-]*|M[0-9MmLlHhVvCcSsQqTtAaZz ,.-]+"


class Behaviour(NamedTuple):
    """The arguments of `register_node_type` that the engine uses."""

    run_step: StepFunction[Any]
    get_input_request: InputRequestFunction[Any] | None = None
    result_is_answer: bool = False
    can_speculate: bool = False
    is_predictable: bool = False
    run_item: ItemFunction[Any] | None = None
    get_item_inputs: ItemInputsFunction[Any] | None = None
    validators: Mapping[str, ReviewValidator] = {}


async def _reject_step(node: Node, context: StepContext) -> Outcome:
    raise WorkflowError(f'The node type "{node.type}" has no registered run_step.')


class _BehaviourRegistry(dict[str, Behaviour]):
    def __missing__(self, type_name: str) -> Behaviour:
        """A stored run can be opened although one of its node types is not installed."""
        return Behaviour(_reject_step)


BEHAVIOURS = _BehaviourRegistry()


def register_node_type[N: Node](
    node_class: type[N],
    run_step: StepFunction[N] | None = None,
    *,
    get_input_request: InputRequestFunction[N] | None = None,
    result_is_answer: bool = False,
    can_speculate: bool = False,
    is_predictable: bool = False,
    run_item: ItemFunction[N] | None = None,
    get_item_inputs: ItemInputsFunction[N] | None = None,
    validators: Mapping[str, ReviewValidator] | None = None,
    replace: bool = False,
) -> None:
    """Add a node type to the workflow format, the checks, the editor and the engine.

    Args:
        node_class: The schema, with `type: Literal["name"]`, `title`, `colour`, `icon` and a docstring as its help.
        run_step: An async function of the node and a `StepContext` that returns an `Outcome`. For a node that waits
            it is called twice: on arrival, and with `context.answer` set. None for a node that never runs.
        get_input_request: Returns what the node asks for while it waits, if that is more than text.
        result_is_answer: Evaluate `compute` and `record` after the answer, and not before the node waits.
        can_speculate: `run_step` has no side effect before its first model call, so it may be started early.
        is_predictable: The model's reply often equals the previous one, so `run_ahead` may assume that it does.
        run_item: For a study: processes one item in place of the node's list.
        get_item_inputs: For a study: pairs each finished item of a step with its input for `run_item`. It is called
            with the node, the items, the step's variables and the language.
        validators: The `ReviewValidator` for each role that the node gives a memory field.
        replace: Replace an earlier registration of this type name. A built-in type cannot be replaced.

    Raises:
        TypeError: `node_class` is not a node schema, or `run_step` is not an async function.
        ValueError: The type name is taken, or the name, `title`, `colour` or `icon` is invalid.
    """
    if not (isinstance(node_class, type) and issubclass(node_class, Node)):
        raise TypeError(f"node_class must be a subclass of lf.CustomNode, not {node_class!r}.")
    if node_class.is_executable and not inspect.iscoroutinefunction(run_step):
        raise TypeError(f"run_step must be an async function, not {run_step!r}.")
    _validate_appearance(node_class)
    type_name = _get_type_name(node_class)
    NODE_CLASSES.add(type_name, node_class, replace=replace)
    BEHAVIOURS[type_name] = Behaviour(
        run_step or _reject_step,
        get_input_request,
        result_is_answer,
        can_speculate,
        is_predictable,
        run_item,
        get_item_inputs,
        validators or {},
    )


def _get_type_name(node_class: type[Node]) -> str:
    match get_args(node_class.model_fields["type"].annotation):
        case [str(type_name)] if type_name.isidentifier() and type_name.islower():
            return type_name
    raise ValueError(f'{node_class.__name__} needs type: Literal["name"], with one lower-case identifier as the name.')


def _validate_appearance(node_class: type[Node]) -> None:
    for attribute, pattern, expected in (
        ("title", r".*\S.*", "the name to display"),
        ("colour", _COLOUR_PATTERN, 'a hex colour such as "#2563eb"'),
        ("icon", _ICON_PATTERN, 'the name of a bundled icon, or SVG path data that starts with "M"'),
    ):
        value = getattr(node_class, attribute, None)
        if not (isinstance(value, str) and (re.fullmatch(pattern, value))):
            raise ValueError(f"{node_class.__name__}.{attribute} must be {expected}, not {value!r}.")
