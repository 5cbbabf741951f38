"""One version of a workflow, validated and read-only."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    SerializeAsAny,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from lessonflow.errors import WorkflowError
from lessonflow.languages import LANGUAGES, Phrase, get_phrase
from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath, iter_template_sources
from lessonflow.workflow.model_settings import ModelSettings, Settings
from lessonflow.workflow.nodes import NODE_CLASSES, Node, UnknownNode
from lessonflow.workflow.schema import (
    ADVANCED,
    Name,
    Names,
    SchemaModel,
    Template,
    UnknownKeyError,
    normalize_enum_value,
    use_control,
)
from lessonflow.workflow.yaml.scalars import resolve_scalars

FORMAT = 3
MAX_NODES = 2_000
_EXPECTED_TYPE_PHRASES = {
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "edit.mapping"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "edit.wholeNumber"),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "value.number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "value.boolean"),
    "tuple_type": "value.list",
    "string_type": "edit.quoted",
    "greater_than_equal": "edit.atLeast",
    "less_than_equal": "edit.atMost",
}


class InvalidKeyError(WorkflowError):
    """A key has an invalid value. `path` and `reason` describe the first such key."""

    def __init__(self, message: str, path: Sequence[str | int] = (), reason: str = "") -> None:
        super().__init__(message)
        self.path, self.reason = tuple(path), reason


def _validate_node(data: Any) -> Any:
    """Validate `data` with the class that is registered for its `type`."""
    if not isinstance(data, dict):
        return data
    if not (isinstance(type_name := normalize_enum_value(data.get("type")), str) and type_name):
        raise ValueError(f'a node needs a "type": {", ".join(NODE_CLASSES)}.')
    return NODE_CLASSES.get(type_name, UnknownNode).model_validate(data)


_Node = Annotated[SerializeAsAny[Node], BeforeValidator(_validate_node)]
if TYPE_CHECKING:
    Language = str
else:
    Language = Literal[LANGUAGES]


class Server(SchemaModel):
    """An MCP server: a command to start, or an address."""

    command: str = ""
    """The program to start."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    url: str = ""
    """The address of a server that is already running."""
    secrets: Names = ()
    """The names of the keys that it needs. Each user keeps their values outside the workflow."""

    @model_validator(mode="after")
    def _validate_secrets(self) -> Self:
        if not all(name.isascii() and name.isidentifier() for name in self.secrets):
            raise ValueError(Phrase("edit.secretName"))
        if self.url and len(self.secrets) > 1:
            raise ValueError(Phrase("edit.oneSecret"))
        return self


class Watch(SchemaModel):
    """A concern to detect in users' messages."""

    for_: Annotated[str, Field(alias="for")] = ""
    """The description of the concern."""
    say: str = ""
    """The only answer to such a message. Without it, the message is flagged and the chat goes on."""


class Group(SchemaModel):
    """A frame on the canvas, which collapses to one card. It changes nothing in a run."""

    label: str = ""
    """Its name on the canvas."""
    nodes: Names = ()
    """The ids of the nodes in it."""


class Definition(SchemaModel):
    """A lessonflow workflow."""

    format: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    """The version of the file format."""
    name: str = "Untitled"
    """Shown above the chat."""
    description: Annotated[str, use_control("text")] = ""
    """What the workflow is for. Shown before the first message."""
    language: Language = "en"
    """The language of the chat's own labels."""
    model: Annotated[str | None, use_control("model")] = None
    """One model for every step."""
    model_settings: Settings = ModelSettings.model_construct()
    """How the model answers. A step may have its own."""
    instructions: Template = ""
    """Begins the prompt of every step in which the model writes a reply."""
    variables: Annotated[dict[Name, Any], BeforeValidator(resolve_scalars), use_control("variables")] = {}
    """The memory at the start."""
    persist: Annotated[Names, use_control("persist"), ADVANCED] = ()
    """The variables that are saved for each learner, and loaded into their next run in the same class."""
    watch: Annotated[dict[Name, Watch] | None, use_control("watch")] = None
    """The concerns to detect in users' messages."""
    tools: Annotated[Names, use_control("tools")] = ()
    """What the model may use."""
    curriculum: Annotated[str, ADVANCED] = ""
    """A CASE file, a table or a directory beside the workflow for curriculum_search. By default SLO's."""
    mcp_servers: Annotated[dict[Name, Server], use_control("servers"), ADVANCED] = {}
    """Servers whose tools the model may use."""
    documents: Annotated[tuple[Name, ...], use_control("files")] = ()
    """Files beside the workflow that the model may consult."""
    images: Annotated[tuple[Name, ...], use_control("files")] = ()
    """Images beside the workflow that a message may display, and that the model may see."""
    allow_user_files: bool = False
    """Users may add files in the chat."""
    allow_user_images: bool = False
    """Users may add images in the chat."""
    allow_restore: Annotated[bool, ADVANCED] = True
    """Learners on the served page may go back to an earlier message."""
    max_runs: Annotated[int | None, Field(ge=1), ADVANCED] = None
    """How often a learner on the served page may begin it. By default there is no limit."""
    run_ahead: Annotated[bool, ADVANCED] = False
    """Start the likely reply while an evaluate step runs. It is quicker, and a wrong guess costs tokens."""
    nodes: Annotated[dict[Name, _Node], Field(max_length=MAX_NODES)] = {}
    """The steps, by id."""
    groups: dict[Name, Group] = {}
    """The frames on the canvas, by id."""
    layout: dict[Name, tuple[FiniteFloat, FiniteFloat]] = {}
    """The position of each node on the canvas."""

    @field_validator("model")
    @classmethod
    def _reject_url(cls, model: str | None) -> str | None:
        if model and ("://" in model or "http:" in model.lower() or "https:" in model.lower()):
            raise ValueError(Phrase("edit.address"))
        return model

    def replace_keys(self, **values: Any) -> Self:
        """Return an unvalidated copy. Unlike `model_copy`, it drops the cached properties."""
        return self.model_construct(**{name: getattr(self, name) for name in type(self).model_fields} | values)

    @cached_property
    def called_files(self) -> Counter[str]:
        """For each workflow file that a node runs, the number of such nodes."""
        return Counter(filter(None, (node.get_called_file() for node in self.nodes.values())))

    @cached_property
    def needs_model(self) -> bool:
        """Whether a node, here or in a sub-workflow, cannot run without a model. A watch does not count."""
        return any(node.needs_model(self.variables) for node in self.nodes.values())

    @cached_property
    def start_nodes(self) -> list[str]:
        return [name for name, node in self.nodes.items() if node.is_start]

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        return {
            name: [output.target for output in node.get_outputs() if output.target and output.target in self.nodes]
            for name, node in self.nodes.items()
        }

    @cached_property
    def predecessors(self) -> dict[str, list[str]]:
        predecessors: dict[str, list[str]] = {}
        for name, targets in self.successors.items():
            for target in targets:
                predecessors.setdefault(target, []).append(name)
        return predecessors

    @property
    def resources(self) -> list[str]:
        """The names that are valid in a node's `without`."""
        return [*self.tools, *self.mcp_servers, *self.documents, *self.images, *self.file_fields]

    @cached_property
    def file_fields(self) -> list[str]:
        fields = (field for node in self.nodes.values() for field in node.get_declared_fields().items())
        return list({name: None for name, field in fields if field.takes_files})

    @cached_property
    def custom_view_fields(self) -> frozenset[str]:
        """The memory fields that have a view of their own, which the chat does not show as a table."""
        return frozenset(name for node in self.nodes.values() for name in node.get_custom_view_fields())

    def iter_sources(self) -> Iterator[ExpressionSource]:
        """Yield the workflow-level keys that contain expressions."""
        return iter_template_sources(instructions=self.instructions)

    def get_model_settings(self, node: Node) -> dict[str, Any]:
        return self.model_settings.to_dict() | node.get_model_settings()

    def get_label(self, node: str) -> str:
        return (self.nodes[node].label if node in self.nodes else "") or node


def find_reachable(edges: dict[str, list[str]], roots: Iterable[str]) -> set[str]:
    visited = set(roots)
    queue = list(visited)
    for name in queue:
        for target in edges.get(name, ()):
            if target not in visited:
                visited.add(target)
                queue.append(target)
    return visited


def validate_definition(data: Any, get_line_number: Callable[[KeyPath], int]) -> Definition:
    if not isinstance(data, dict) or not data:
        raise WorkflowError('This is not a workflow: it needs keys such as "name" and "nodes".')
    if (version := str(data.get("format")).removesuffix(".0")).isdecimal() and int(version[:9]) > FORMAT:
        raise WorkflowError(
            f"This workflow has format {version}, and this lessonflow reads format {FORMAT}. Upgrade lessonflow."
        )
    return parse_definition(data, lambda path: f"Line {get_line_number(path)}")


def parse_definition(data: dict[str, Any], locate: Callable[[KeyPath], str] = lambda _: "") -> Definition:
    try:
        return Definition.model_validate(data)
    except ValidationError as error:
        errors = [_describe_error(detail) for detail in error.errors()[:10]]
    lines = (
        f"{locate(path)}{f' ({dotted_key})' if dotted_key else ''}: {reason}".lstrip()
        for dotted_key, path, reason in errors
    )
    raise InvalidKeyError("\n".join(lines), *errors[0][1:])


def parse_node(data: dict[str, Any]) -> Node:
    """Validate one node's plain data, during an edit."""
    return parse_definition({"nodes": {"node": data}}).nodes["node"]


def _describe_error(detail: ErrorDetails) -> tuple[str, KeyPath, str]:
    """Return the dotted key for the message, the key path of the error, and the reason."""
    path = [part for part in detail["loc"] if part not in ("[key]", "tuple[str, ...]")]
    dotted_key = ".".join(map(str, path))
    context: dict[str, Any] = detail.get("ctx", {})
    message = get_phrase(context.get("error", "")) or detail["msg"].removeprefix("Value error, ")
    if isinstance(context.get("error"), UnknownKeyError):
        path.append(context["error"].key)
    elif detail["type"] == "too_long" and path == ["nodes"]:
        message = f"a workflow has at most {MAX_NODES:,} nodes."
    elif detail["type"] in _EXPECTED_TYPE_PHRASES:
        limit = context.get("ge", context.get("le"))
        message = Phrase("edit.expected", kind=Phrase(_EXPECTED_TYPE_PHRASES[detail["type"]], limit=limit))
    return dotted_key, tuple(path), message
