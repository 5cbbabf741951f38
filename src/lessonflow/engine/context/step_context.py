"""The inputs, trace and outcome of one execution of a node."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from lessonflow.engine.context.environment import Environment
from lessonflow.engine.context.stream import Stream
from lessonflow.engine.events import LoopPosition, Points, Response, ToolCallRecord, UserEvent, WorkEvent
from lessonflow.engine.state.conversation import Conversation
from lessonflow.engine.state.request_codec import TextTable
from lessonflow.engine.state.snapshot import MemorySnapshot
from lessonflow.engine.state.steps import sum_usage
from lessonflow.models import Model, Reply, Request
from lessonflow.workflow.expressions.randomness import RANDOM, RandomSource
from lessonflow.workflow.expressions.template import render_template

if TYPE_CHECKING:
    from lessonflow.engine.context.item_writer import ItemWriter

AGAIN = "again"
"""The exit that leads back to the same node."""


@dataclass(slots=True)
class Outcome:
    """The result of one execution of a node."""

    exit: str | None = None
    """The name of the output to follow. None to wait for the user, or to end the run."""
    output: Any = None
    output_fields: Sequence[str] = ()
    """The memory fields that get the output, or its keys of those names."""
    wrote: dict[str, Any] = field(default_factory=dict)
    """Other values for memory."""
    derived: Callable[[], Mapping[str, Any]] | None = None
    """Returns memory values that are derived from earlier events, and are therefore not stored again."""
    text: str | None = None
    """A message for the chat."""
    model_text: str | None = None
    """The text that later steps read instead of `text`."""
    carried: Sequence[str] = ()
    folded: bool = False
    shows: str | None = None
    loop: LoopPosition | None = None
    cleared: Sequence[str] = ()
    response: Response | None = None
    points: Points | None = None
    enters: dict[str, Any] | None = None
    returns: bool = False


class LimitError(Exception):
    """A node has reached `max_iterations` and has no `on_limit` target."""


@dataclass(slots=True)
class Trace:
    """The model requests, replies and tool calls of a step or an item."""

    request: Request | None = None
    history: int | None = None
    model: str = ""
    replies: list[Reply] = field(default_factory=list)
    tool_calls: list[ToolCallRecord] = field(default_factory=list)
    documents: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    omitted_image_files: list[str] = field(default_factory=list)
    dropped_quotes: list[str] = field(default_factory=list)
    items: int | None = None

    def write_to(self, event: WorkEvent, texts: TextTable) -> None:
        """Copy the trace to `event`. A failed execution records no documents."""
        event.tool_calls, event.sources, event.unseen = self.tool_calls, self.sources, self.omitted_image_files
        event.dropped_quotes = self.dropped_quotes
        event.documents = self.documents if event.error is None else {}
        if self.request:
            event.request, event.model = texts.pack(self.request, self.history), self.model
        if self.replies:
            last_reply, usage = self.replies[-1], sum_usage(self.replies)
            event.usage = None if usage == (None, None, None) else usage
            event.model_version, event.settings, event.ignored = (
                last_reply.version or None,
                {**last_reply.settings},
                [*last_reply.ignored],
            )


@dataclass(slots=True)
class ModelContext:
    """The state that a model request needs."""

    node: str
    """The value of `Request.node`."""
    model: Callable[[], Model]
    conversation: Conversation = field(default_factory=Conversation)
    stream: Stream = field(default_factory=Stream)
    trace: Trace = field(default_factory=Trace)


@dataclass(slots=True, kw_only=True)
class StepContext(ModelContext):
    """The input of a node's `run_step` function: the memory, the conversation, the model and the user's answer."""

    environment: Environment
    snapshot: MemorySnapshot
    run_counts: Mapping[str, int] = field(default_factory=dict)
    """The run count of each node."""
    exempt_run_count: int = 0
    """The number of this node's executions that no longer count towards `max_iterations`."""
    answer: UserEvent | None = None
    """The user's answer, if the node was waiting for one."""
    has_watch_replied: bool = False
    """True if a watch has replied since the node asked."""
    known_pages: Mapping[str, str] = field(default_factory=dict)
    item_writer: "ItemWriter | None" = None
    extra_variables: Mapping[str, Any] = field(default_factory=dict)
    """Variables besides the usual ones, such as `item`."""
    random: RandomSource = field(default_factory=lambda: RandomSource(0, 0))

    @property
    def local_node(self) -> str:
        """The node's id in its own file. Inside a sub-workflow, `node` is its qualified name."""
        return self.node.removeprefix(self.environment.prefix)

    @property
    def variables(self) -> dict[str, Any]:
        """The variables in an expression's scope: `state`, `documents`, `message`, `score` and `extra_variables`."""
        variables = {**self.conversation.get_variables(self.snapshot), RANDOM: self.random, **self.extra_variables}
        if self.answer and self.answer.is_private:  # Only the node that asked for it can read it.
            variables["message"] = self.answer.text
        return variables

    @property
    def language(self) -> str:
        return self.environment.definition.language

    def may_answer_watch(self, label: str) -> bool:
        """Whether the answer may be meant for a watch's reply: it follows one, and is not the button's `label`."""
        return self.has_watch_replied and self.answer is not None and self.answer.text.strip() != label

    def render_localized(self, template: str) -> str:
        """Render `template` for display, with lists, numbers and booleans in the workflow's language."""
        return render_template(template, self.variables, self.language).strip()

    def render(self, template: str) -> str:
        """Render a template for a model or for memory.

        Args:
            template: Text with `{{ expression }}` placeholders, which can use `variables`.

        Returns:
            The rendered text, without leading and trailing whitespace.

        Raises:
            ExpressionError: An expression cannot be evaluated.
        """
        return render_template(template, self.variables).strip()
