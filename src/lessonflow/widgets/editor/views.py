"""The views that the editor sends to the browser. src/frontend/editor/views.gen.ts is generated from these types."""

from typing import Any, Literal

from lessonflow.chat.protocol import View
from lessonflow.engine import Progress
from lessonflow.workflow.editing.difference import ChangeType, SegmentType
from lessonflow.workflow.types import TypeKind

KeyPath = list[str | int]
StepStatus = Literal["done", "waiting", "failed", "stopped"]


class ControlView(View):
    """The form control for one key of a schema."""

    key: str
    title: str
    help: str
    control: str
    options: list[tuple[str, str]]
    """The value and label of each option."""
    default: Any
    is_advanced: bool
    parts: list[ControlView]
    """The controls for the nested keys of a mapping."""


class NodeTypeView(View):
    title: str
    colour: str
    help: str
    runs: bool
    begins: bool
    ends: bool
    controls: list[ControlView]
    icon: str = ""
    """The name of a bundled icon, or SVG path data on a 24 x 24 grid."""


class FormsView(View):
    workflow: list[ControlView]
    node_types: dict[str, NodeTypeView]


class OutputView(View):
    name: str
    label: str
    target: str | None
    required: bool


class ReferenceView(View):
    """A value that a menu can insert into a template or an expression."""

    code: str
    label: str
    kind: TypeKind
    values: list[str]
    field: str | None
    """The field's name, if the value is a top-level memory field."""


class NodeView(View):
    id: str
    name: str
    data: dict[str, Any]
    """The node's keys, including defaults."""
    at: tuple[float, float]
    outputs: list[OutputView]
    has_output_rows: bool
    """Whether the card lists its outputs in rows, instead of below it."""
    called_file: str
    """The file of the sub-workflow that it runs, or ""."""
    comment: str | None
    """The text of a node that does not run."""
    accepts_edges: bool
    """Whether a connection can lead to the node."""
    prompt_key: str | None
    testable: bool
    resources: list[str]
    """The tools, servers and files that are available to the node."""
    references: list[ReferenceView]
    """The references that are in scope only in this node."""


class GroupView(View):
    id: str
    label: str
    nodes: list[str]


class CallerView(View):
    """A workflow above the one on the canvas, with the node that calls the next level."""

    workflow: str
    node: str
    label: str


class FixView(View):
    label: str
    calls: list[tuple[str, list[Any], dict[str, Any]]]


class ProblemView(View):
    node: str | None
    path: KeyPath
    severity: Literal["error", "warning"]
    message: str
    span: tuple[int, int] | None
    fix: FixView | None


class RejectionView(ProblemView):
    """The reason why an edit was rejected. With `choices`, the browser asks the user to pick one."""

    choices: list[FixView]


class EditOutcome(View):
    result: Any
    rejection: RejectionView | None


class SaveOutcome(View):
    outcome: Literal["saved", "exists", "changed", "missing"]
    file: str


class WorkflowView(View):
    identity: str
    file: str | None
    preset: str | None
    preset_copy: str | None
    """The newest file that was saved from the preset."""
    callers: list[CallerView]
    """Empty for the outer workflow."""
    modified: bool
    draft: Literal["restored", "offered"] | None
    draft_time: float | None
    can_undo: bool
    can_redo: bool
    nodes: list[NodeView]
    groups: list[GroupView]
    settings: dict[str, Any]
    tools: dict[str, str]
    """The label of each built-in tool."""
    references: list[ReferenceView]
    untrusted: list[Any]
    problems: list[ProblemView]


class NodeLocationView(View):
    call_path: list[str]
    """The ids of the call nodes that lead from the outer workflow to the node's."""
    node: str
    label: str


class TraceView(View):
    """A run, as seen from the workflow on the canvas. Only `steps` and `locations` have qualified node names."""

    run: str
    status: str
    node: str | None
    model: str | None
    nodes: dict[str, Progress]
    loops: dict[str, tuple[int, int]]
    """The current item number and the item count of each loop."""
    taken_edges: list[tuple[str, str]]
    steps: list[tuple[int, str, StepStatus]]
    locations: dict[str, NodeLocationView]
    latest: dict[str, int]
    memory: dict[str, Any]
    too_large: list[str]
    """The fields that are omitted from `memory` because of their size."""
    breakpoints: list[str]
    paused: bool
    stepping: bool


class ExecutionView(View):
    """The result of a step, or of one of its items."""

    status: StepStatus
    output: str | None
    error: str | None
    seconds: float
    tokens: int | None
    cost: float | None
    model: str | None
    model_version: str | None
    settings: list[tuple[str, str]]
    """The title and value of each model setting that was sent."""
    ignored: list[str]
    omitted_image_files: list[str]
    dropped_quotes: list[str]
    request: list[tuple[str, str]] | None
    calls: list[str]


class ChangeView(View):
    name: str
    before: str | None
    after: str


class StepView(ExecutionView):
    index: int
    node: str
    wasted_tokens: int
    traceback: str | None
    items: list[str]
    changes: list[ChangeView]


class CardView(View):
    source: str
    name: str
    description: str
    language: str
    node_types: list[str]


class GalleryView(View):
    presets: list[CardView]
    files: list[CardView]
    orphaned_drafts: list[CardView]
    """Drafts whose workflow file no longer exists, or never did."""


class PartsView(View):
    ready: list[CardView]
    files: list[CardView]


class ClipboardView(View):
    text: str
    directory: str
    """The directory that holds the images and parts which `text` names."""


class ValueChangeView(View):
    title: str
    segments: list[tuple[SegmentType, str]]


class DifferenceView(View):
    node: str
    change_type: ChangeType | None
    """None if only the node's arrows differ."""
    arrows: dict[str, ChangeType]
    """By output name."""
    changes: list[ValueChangeView]


class ComparisonView(View):
    """The newer version's graph, with the nodes and arrows that only the older one has."""

    nodes: list[NodeView]
    groups: list[GroupView]
    differences: list[DifferenceView]
    settings: list[ValueChangeView]


class PlanningView(View):
    """The progress of a pending outline request."""

    notice: str
    fraction: float | None
