"""The events of a run. These types are the format of the store and of recordings.

Each is one JSON object with its `kind`. A key at its default is left out, and `name=` gives the key where it differs
from the attribute. A new key needs a default and a new store format; no key ever changes its meaning.
"""

import hashlib
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import astuple, replace

WATCH_NODE = "watch"
"""The value of `Request.node` in the watch's requests."""
WITHHELD_NOTE = "(The learner wrote something that is not schoolwork. It has been answered, and is left out here.)"
"""Stored requests are rebuilt with this text, so changing it needs a new store format."""
CALL, RETURN = "call", "return"
"""The `exit` of the step that starts a sub-workflow, and of that sub-workflow's end node."""
FileReferences = dict[str, list[list[str]]]
"""By form field, each file's name, its digest, and the digests of its images and its original."""
TextReference = str | int
"""A long text in full at its first use, and afterwards its index in the run's `TextTable`."""


class Usage(NamedTuple):
    """Token counts, and the cost in US dollars. None means unknown, which differs from 0."""

    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class ToolCallRecord(Struct, omit_defaults=True):
    name: str
    arguments: Any
    result: str
    """The result that was sent to the model. Empty while the call is running."""
    failed: bool
    id: str | None = None
    """None for a search that the step made before it asked the model."""


class StoredRequest(Struct, omit_defaults=True, gc=False):
    """A `Request` without its chat, which is the messages before the event."""

    prompt: TextReference
    schema: TextReference | None = None
    tools: TextReference | None = None
    left_out: TextReference | None = None
    context: list[TextReference] = []
    images: list[tuple[str, TextReference]] = []
    history: int | None = None
    """The number of recent messages that were sent, or None for all."""
    follow_up: list[dict[str, Any]] = []
    input: str = ""
    front: list[int] | None = None
    prompt_last: bool = False
    settings: dict[str, Any] = {}


class LoopPosition(Struct, omit_defaults=True):
    """The current item of a loop."""

    key: str
    """A digest of the item."""
    number: int
    total: int
    epoch: int = 0
    """The run count of the node in `restart_after`. The loop restarts when it changes."""
    first: bool = False
    """True for the first item of a pass through the list."""
    random_epoch: int = 0
    """The epoch from which this pass draws its list, if that is random."""


class Response(Struct, frozen=True, omit_defaults=True, gc=False):
    """A learner's attempts at one question."""

    node: str
    question: str
    """The text that was asked."""
    answer_type: str
    answers: tuple[str, ...] = ()
    """The reply of each attempt. A reply that was asked again is no attempt."""
    attempts: int = 0
    hints: int = 0
    """The number of hints that were given."""
    verdict: Literal["correct", "incorrect"] = "incorrect"
    """That of the last attempt."""
    points: int | float = 0
    max_points: int | float = 0


class Points(NamedTuple):
    """What one step adds to the score."""

    points: int | float
    max_points: int | float
    is_model_judged: bool


class Renamed(Struct, omit_defaults=True):
    """The renames in a version of the workflow, as maps from old name to new name."""

    nodes: dict[str, str] = {}
    fields: dict[str, str] = {}
    documents: dict[str, str] = {}


class _Event(Struct, tag_field="kind", omit_defaults=True, kw_only=True, gc=False):
    """Events contain only plain data, so the garbage collector does not track them."""


class WorkflowEvent(_Event, tag="workflow"):
    """The version of the workflow that later steps follow."""

    digest: str
    name: str
    source: str
    variables: dict[str, Any] = {}
    """This version's variables, and the values with renamed keys. Written to memory after `renamed` is applied."""
    renamed: Renamed | None = None
    frames: dict[str, dict[str, Any]] = {}
    """The whole new memory of each open sub-workflow, by its calling node."""
    seed: int | None = None
    """The seed of the run's random values, in its first event."""
    start_values: dict[str, Any] = {}
    """The variables that `start` has overridden, in the run's first event. They are in `variables` too."""


class UserEvent(_Event, tag="user"):
    """The user's answer to the node that waits."""

    id: str
    node: str
    text: str
    files: FileReferences = {}
    values: dict[str, Any] | None = None
    """A form's values. For a submissions field, the learners' records."""
    single: dict[str, bool] = {}
    """For each file field of a form, whether it takes a single file."""
    decisions: dict[str, dict[str, Any]] = {}
    """For each submissions field, the teacher's decisions on which file belongs to which learner."""
    edited: Any = None
    """The value under review, if the user has changed it."""
    is_private: bool = False
    """Later requests contain neither its text nor its files."""


class FormDraftEvent(_Event, tag="answers"):
    """The accepted values of a form that stayed open."""

    values: dict[str, Any]
    """For a field that takes submissions, the teacher's decisions."""
    files: FileReferences = {}


class WorkEvent(_Event, kw_only=True):
    """The fields of any execution that may call a model."""

    node: str
    seconds: float = 0
    output: Any = None
    error: str | None = None
    request: StoredRequest | None = None
    """The last request, after any repairs and tool calls."""
    model: str | None = None
    model_version: str | None = None
    settings: dict[str, Any] = {}
    """The model settings that were sent."""
    ignored: list[str] = []
    """The settings that the model does not support."""
    usage: Usage | None = None
    tool_calls: list[ToolCallRecord] = []
    sources: dict[str, str] = {}
    """The title of each search result, by URL."""
    documents: dict[str, str] = {}
    """The recorded documents, by title."""
    unseen: list[str] = []
    """The files whose images were omitted, because the model does not support images."""
    dropped_quotes: list[str] = []
    """The key paths of the quote fields that were emptied, because their text is not in the source."""
    translated_error: str | None = None
    """`error` in the workflow's language, if that differs."""
    traceback: str | None = None
    """The redacted traceback of an unexpected exception."""
    withholds_answer: bool = False
    """Later requests get `WITHHELD_NOTE` in place of the user's latest answer, and none of its attachments."""


class ItemEvent(WorkEvent, tag="item", kw_only=True):
    """One finished item of the current subagent node."""

    index: int
    key: str
    """A digest of the item's model request."""
    label: str


class WatchEvent(WorkEvent, tag="watch", kw_only=True):
    """The watch's classification of the latest answer. `output` has its verdicts, unless there is an `error`."""

    stopped: bool = False
    message_id: str | None = field(default=None, name="id")
    text: str | None = None
    """The watch's reply. If it is set, the answer is not processed, and the run waits at the same node."""


class JobEvent(WorkEvent, tag="job", kw_only=True):
    """A model call that completes the value under review. An `EditEvent` after it holds its result."""

    label: str


class StepEvent(WorkEvent, tag="step", kw_only=True):
    """One execution of a node. A node that waits has two, and the second completes the first."""

    status: Literal["done", "waiting", "failed", "stopped"]
    message_id: str | None = field(default=None, name="id")
    text: str | None = None
    """Its message in the chat, which is also its output unless `output` is given."""
    model_text: str | None = None
    """The text that later steps read instead of `text`, which may name learners."""
    folded: bool = False
    shows: str | None = None
    """The memory field that is shown with the message."""
    output_fields: list[str] = field(default_factory=list, name="kept")
    """The memory fields that get the output, or its keys of those names."""
    wrote: dict[str, Any] = {}
    """The other memory fields that it writes."""
    exit: str | None = None
    next: str | None = None
    """None when the run waits, fails or ends here."""
    at_limit: bool = False
    items: int | None = None
    """The number of a subagent's items. Their events precede this one, and its output is their results."""
    loop: LoopPosition | None = None
    carried: list[str] = []
    """The submissions fields that a form is prefilled with, from its previous answer."""
    partial_text: str = ""
    """The text that had been streamed when the step was stopped. It is not sent to a model."""
    wasted: int = 0
    """Tokens spent on speculative requests that were not used."""
    is_private: bool = False
    """Later requests do not contain its message."""
    cleared: list[str] = []
    """The memory fields that lose their value."""
    response: Response | None = None
    """The attempts at its question so far. The question is over if there are `points`."""
    points: Points | None = None
    ends_draws: bool = False
    """It has drawn random values, and is complete. The next draws give other values."""
    has_drawn: bool = False
    """It has drawn random values, which it draws again when it continues."""
    enters: dict[str, Any] | None = None
    """The initial memory of the sub-workflow that it calls."""
    returns: bool = False
    """It ends the call, and writes to the caller's memory."""
    reopens: str | None = None
    """The id of an answer that is asked again. The memory and the score go back to before that answer."""

    @property
    def result(self) -> Any:
        return self.text if self.output is None else self.output

    @property
    def writes(self) -> dict[str, Any]:
        if not self.output_fields:
            return self.wrote
        result = self.result
        return {name: result[name] if isinstance(result, dict) else result for name in self.output_fields} | self.wrote

    def merge_completion(self, later: StepEvent) -> StepEvent:
        field_values = zip(later.__struct_fields__, astuple(later), _STEP_EVENT_DEFAULTS, strict=True)
        changes = {name: value for name, value, default in field_values if value != default}
        changes.update(seconds=self.seconds + later.seconds, wrote=self.wrote | later.wrote)
        return replace(self, **changes)


class GrantEvent(_Event, tag="grant"):
    """Resets a node's `max_iterations` count."""

    node: str
    waive: bool = False
    """True if a subagent continues without its failed items."""


class EditEvent(_Event, tag="edit"):
    """A manual change to the memory or the documents."""

    wrote: dict[str, Any] = {}
    documents: dict[str, str] = {}
    patches: list[tuple[list[str | int], Any]] = []
    """Pairs of a key path, which starts with the field's name, and the new value."""


Event = (
    WorkflowEvent | UserEvent | FormDraftEvent | ItemEvent | WatchEvent | JobEvent | StepEvent | GrantEvent | EditEvent
)


class Recording(Struct):
    """A run as one file, with the workflows and files that its events name by digest."""

    format: int
    events: list[Event]
    workflows: dict[str, str]
    files: dict[str, str]


def _encode_str_subclass(value: object) -> str:
    if isinstance(value, str):  # A subclass, such as a phrase.
        return str.__str__(value)
    raise TypeError(f"A run cannot hold {type(value).__name__}.")


_STEP_EVENT_DEFAULTS = astuple(StepEvent(node="", status="waiting"))
encode = msgspec.json.Encoder(enc_hook=_encode_str_subclass).encode
decode = msgspec.json.Decoder(Event).decode
_encode_sorted = msgspec.json.Encoder(enc_hook=_encode_str_subclass, order="sorted").encode


def compute_digest(value: Any) -> str:
    """Hash plain data, independently of the order of its keys."""
    return hashlib.sha256(_encode_sorted(value)).hexdigest()[:12]
