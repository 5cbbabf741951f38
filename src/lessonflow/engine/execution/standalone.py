"""Call a model, or execute one node, outside any run. Nothing is stored."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lessonflow._util.redaction import get_error_message
from lessonflow.engine.context.environment import Environment
from lessonflow.engine.context.item_writer import ItemWriter
from lessonflow.engine.context.step_context import ModelContext, StepContext
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import WATCH_NODE, ItemEvent, StepEvent, Usage, UserEvent, WatchEvent
from lessonflow.engine.execution.executor import create_failure_event, execute_node
from lessonflow.engine.llm.generate import generate_fields, generate_text
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.engine.nodes.subagent import evaluate_items
from lessonflow.engine.state.conversation import Conversation, build_variables
from lessonflow.engine.state.messages import Message, get_latest_user_text
from lessonflow.engine.state.projection import Projection
from lessonflow.engine.state.score import Score
from lessonflow.engine.state.snapshot import MemorySnapshot
from lessonflow.engine.state.steps import Item, Step, Work, sum_usage
from lessonflow.engine.views.run_snapshot import RunSnapshot
from lessonflow.engine.watch.classifier import PREVIOUS_MESSAGE_COUNT, ChatContext, request_verdicts
from lessonflow.files.content import Content
from lessonflow.models import Model
from lessonflow.workflow.expressions.randomness import RANDOM, RandomSource
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes import Node

TRIAL_ITEMS = 3


class ModelResult(NamedTuple):
    value: Any
    """The text, or a dict with the fields."""
    usage: Usage


async def call_model(
    model: Model,
    prompt: str,
    input_text: str = "",
    fields: Mapping[str, FieldSpec] | None = None,
    *,
    name: str = "ask",
    settings: Mapping[str, Any] | None = None,
    stream: Stream | None = None,
) -> ModelResult:
    """Send `input_text` as the input after `prompt`, with `name` as the request's `node`. Raises `ModelError`.

    `stream` receives progress notices, such as that of a download.
    """
    context = ModelContext(name, lambda: model, stream=stream or Stream())
    full_prompt = Prompt(prompt, input_text, history=0, settings=settings or {})
    value = await (
        generate_fields(context, full_prompt, dict(fields)) if fields else generate_text(context, full_prompt)
    )
    return ModelResult(value, sum_usage(context.trace.replies))


@dataclass(frozen=True, slots=True)
class NodeInput:
    """The complete input of a node."""

    messages: Sequence[Message] = ()
    """For a node that asks the user, the last is the answer."""
    memory: Mapping[str, Any] = field(default_factory=dict)
    """Overrides the workflow's variables."""
    documents: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, tuple[Content, ...]] = field(default_factory=dict)
    item: Any = None
    """For a node with items. If None, the node processes the first `TRIAL_ITEMS` of its list."""
    score: Score = field(default_factory=Score)
    seed: int = 0
    random_epoch: int = 0

    @classmethod
    def from_step(cls, run: RunSnapshot, step: Step) -> NodeInput:
        """Return the input of the past `step`."""
        node, before, count = run.version.linked.nodes[step.node], step.before, step.messages_before
        if BEHAVIOURS[node.type].result_is_answer:
            end = run.steps[step.index + 1].messages_before if step.index + 1 < len(run.steps) else len(run.messages)
            count = max((index + 1 for index in range(count, end) if run.messages[index].role == "user"), default=end)
        files = before.readable_files if node.reads_chat_files else before.files
        history = before.score, before.seed, before.random_epoch
        return cls(run.messages[:count], before.memory, before.documents, files, None, *history)

    @property
    def _variables(self) -> dict[str, Any]:
        snapshot = MemorySnapshot(self.memory, self.documents, score=self.score)
        random = RandomSource(self.seed, self.random_epoch)
        return build_variables(snapshot, get_latest_user_text(self.messages)) | {RANDOM: random}

    def evaluate_items(self, node: Node) -> list[Any]:
        """Evaluate the complete item list of `node`."""
        return evaluate_items(node.get_items_expression() or "[]", self._variables)

    def get_item_inputs(self, node: Node, step: Step, language: str) -> list[tuple[Any, Item]]:
        """Pair each finished item of `step` with the `item` value that reproduces it."""
        get_item_inputs = BEHAVIOURS[node.type].get_item_inputs
        return get_item_inputs(node, step.items, self._variables, language) if get_item_inputs and step.items else []


def _create_context(
    environment: Environment, name: str, node_input: NodeInput, model: Model, projection: Projection
) -> StepContext:
    environment = environment.resolve(name)
    memory = {**environment.definition.variables, **node_input.memory}
    projection.snapshot = MemorySnapshot(memory, node_input.documents, node_input.files, score=node_input.score)
    _append_messages(projection.conversation, node_input.messages)
    return StepContext(
        name,
        lambda: model,
        projection.conversation,
        environment=environment,
        snapshot=projection.snapshot,
        random=RandomSource(node_input.seed, node_input.random_epoch),
        item_writer=ItemWriter.create_in_memory(projection, TRIAL_ITEMS),
    )


def _append_messages(conversation: Conversation, messages: Sequence[Message]) -> None:
    for message in messages:
        conversation.add_message(message)


async def try_node(environment: Environment, name: str, node: Node, node_input: NodeInput, model: Model) -> Step | Item:
    """Execute `node` as a run would, tool calls included. A failure is reported in the result's `error`."""
    projection, messages = Projection(), node_input.messages
    answer = messages[-1] if messages and BEHAVIOURS[node.type].result_is_answer else None
    if answer:  # Replace the original question with the one under test.
        node_input = replace(
            node_input, messages=messages[: -2 if messages[1:] and messages[-2].role == "assistant" else -1]
        )
    context = _create_context(environment, name, node_input, model, projection)
    event: StepEvent | ItemEvent
    try:
        if answer:
            _append_messages(
                context.conversation,
                [Message("", "assistant", context.render_localized(node.get_prompt()), name), answer],
            )
            context.answer = UserEvent(answer.id, name, answer.text)
        if node_input.item is not None and (run_item := BEHAVIOURS[node.type].run_item):
            projection.apply(await run_item(node, context, node_input.item))
            return projection.items[0]
    except Exception as error:
        event = create_failure_event(name, error)
    else:
        event, cause = await execute_node(node, context, projection.texts)
        if cause and not isinstance(cause, Exception):
            raise cause
        event.status = "done" if event.status == "waiting" else event.status
    projection.apply(event)
    return projection.steps[-1]


async def try_watch(environment: Environment, node_input: NodeInput, model: Model) -> Work:
    """Run the workflow's watches on the last message. `output` has "concern" or "fine" for each."""
    start_time, projection = time.perf_counter(), Projection()
    _append_messages(projection.conversation, node_input.messages)
    context = ModelContext(WATCH_NODE, lambda: model)
    chat = ChatContext(projection.conversation.get_latest_messages(PREVIOUS_MESSAGE_COUNT + 1)[:-1])
    try:
        verdicts = await request_verdicts(context, environment.root.linked, node_input.messages[-1].text, chat)
    except Exception as error:
        event = WatchEvent(node=WATCH_NODE, error=get_error_message(error))
    else:
        event = WatchEvent(node=WATCH_NODE, output=verdicts, seconds=round(time.perf_counter() - start_time, 4))
        context.trace.write_to(event, projection.texts)
    projection.apply(event)
    return projection.side_calls[0]
