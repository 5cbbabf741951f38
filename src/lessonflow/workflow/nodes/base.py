"""The interface of a node schema, so that no other code has to test for a node type."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath
from lessonflow.workflow.expressions.syntax import DOCUMENT_PREFIX
from lessonflow.workflow.fields import BaseField, iter_field_sources
from lessonflow.workflow.model_settings import ModelSettings, Settings
from lessonflow.workflow.schema import ADVANCED, Name, Names, SchemaModel, Target, Template, use_control
from lessonflow.workflow.types import Type

WaitsFor = Literal["message", "approval", "form", "choice", "review"]
Compute = Annotated[dict[Name, str], use_control("compute")]
Record = Annotated[dict[Name, str], use_control("record")]
Without = Annotated[Names, use_control("without"), ADVANCED]
LookUp = Annotated[dict[Name, str], use_control("look_up"), ADVANCED]
History = Annotated[int | None, Field(ge=0), ADVANCED]
Suggestions = Annotated[tuple[str, ...] | str, use_control("suggestions")]
Expression = Annotated[str, use_control("expression")]
SearchQuery = Annotated[Template, ADVANCED]
Private = Annotated[bool, ADVANCED]


class ScoreRule(SchemaModel):
    """What a node adds to the run's score."""

    points: str = ""
    """An expression for the points that were earned."""
    max_points: str = ""
    """An expression for the points that could be earned."""


class Output(NamedTuple):
    """An outgoing edge of a node."""

    name: str
    """Its key, such as "next" or "on_yes", or "branch 1", "option 1" and so on."""
    label: str
    target: str | None
    path: KeyPath
    required: bool = True
    completes_step: bool = True
    """If false, the node writes, computes and records nothing when it takes this output."""
    limit: Literal["set", "default"] | None = None
    """Whether the number of traversals is bounded, by the author's setting or by a default."""
    condition: str = ""
    """An expression that is true on this output, and false on the later ones."""


class Node(SchemaModel):
    type: str
    label: str = ""
    """Its name on the canvas and in the chat."""

    title: ClassVar[str]
    """The node type's name in the editor."""
    colour: ClassVar[str] = "#64748b"
    """The colour of the node's card, as a hex code."""
    icon: ClassVar[str] = "box"
    """The name of an icon in the editor's bundle, or SVG path data on a 24 x 24 grid."""
    is_executable: ClassVar[bool] = False
    """Whether the node can be executed."""
    is_start: ClassVar[bool] = False
    is_end: ClassVar[bool] = False
    appears_in_progress: ClassVar[bool] = True
    """Whether the progress panel lists it."""
    required_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that must not be left empty."""
    initial_keys: ClassVar[dict[str, Any]] = {}
    """The initial keys of a newly added node."""
    prompt_key: ClassVar[str | None] = None
    """The key that contains the prompt. None if the node calls no model."""
    uses_instructions: ClassVar[bool] = False
    """Whether its prompt begins with the workflow's instructions."""
    calls_tools: ClassVar[bool] = False
    """Whether its model gets the workflow's built-in tools."""
    reads_chat_files: ClassVar[bool] = False
    """Whether its model gets the files that users have uploaded."""
    result_name: ClassVar[str] = "text"
    """The name of its result in a study, if the result is a single value."""

    def iter_errors(self) -> Iterator[tuple[KeyPath, str]]:
        """Yield the key path and message of each error that is specific to this node type."""
        return iter(())

    # Control flow.

    def get_outputs(self) -> list[Output]:
        return []

    def get_node_references(self) -> dict[KeyPath, str]:
        """Return the nodes that it references other than by an output, by key path."""
        return {}

    def waits_for(self) -> WaitsFor | None:
        """Return the type of input that the node waits for, or None if it does not wait."""
        return None

    def is_waiting_node(self) -> bool:
        return self.waits_for() is not None

    def is_visible(self) -> bool:
        """Whether the step is visible to a learner."""
        return True

    def is_private(self) -> bool:
        """Whether its messages, and the user's answers and files, are kept out of later model requests."""
        return False

    def get_called_file(self) -> str:
        """Return the name of the workflow file that it runs, or "" if there is none."""
        return ""

    # Memory writes.

    def get_declared_fields(self) -> Mapping[str, BaseField]:
        """Return the fields that a model or a user fills in."""
        return {}

    def get_written_types(self) -> dict[str, Type]:
        """Return the type of each memory field that it writes, excluding `compute`."""
        return {name: spec.get_value_type() for name, spec in self.get_declared_fields().items()}

    def get_field_key_path(self, field: str) -> KeyPath:
        """Return the path of the key that writes the memory field `field`."""
        if field in self.get_computed_fields():
            return ("compute", field)
        return ("fields", field) if field in self.get_declared_fields() else ("save_as",)

    def get_iterated_fields(self) -> dict[str, str]:
        """Return the list expression for each written field that receives an item of a list."""
        return {}

    def get_edited_fields(self) -> dict[KeyPath, str]:
        """Return the memory fields that it lets the user edit, by the path of the key that names each."""
        return {}

    def get_field_roles(self) -> dict[str, str]:
        """Return a role for each memory field whose review needs one of the node type's validators."""
        return {}

    def get_custom_view_fields(self) -> set[str]:
        """Return the memory fields that have a view of their own, which the chat does not show as a table."""
        return set()

    def get_cleared_fields(self) -> set[str]:
        """Return the memory fields that it may delete."""
        return set()

    def get_computed_fields(self) -> dict[str, str]:
        return {}

    def get_recorded_documents(self) -> dict[str, str]:
        return {}

    def get_score(self) -> ScoreRule | None:
        return None

    def get_modified_fields(self) -> set[str]:
        """Return every memory field that executing it can modify."""
        return {*self.get_written_types(), *self.get_computed_fields(), *self.get_edited_fields().values()}

    def get_assigned_names(self) -> set[str]:
        """Return the memory fields and documents that are definitely assigned after it has run."""
        return (
            self.get_modified_fields().union(DOCUMENT_PREFIX + title for title in self.get_recorded_documents())
            - self.get_cleared_fields()
        )

    # Expressions and resources.

    def iter_sources(self) -> Iterator[ExpressionSource]:
        """Yield each key that contains expressions, in evaluation order."""
        yield from self._iter_own_sources()
        yield from (
            ExpressionSource(("look_up", tool), text, "template") for tool, text in self.get_search_queries().items()
        )
        if query := self.get_document_query():
            yield ExpressionSource(("search_query",), query, "template")
        yield from iter_field_sources(self.get_declared_fields())
        for name, text in self.get_computed_fields().items():
            yield ExpressionSource(("compute", name), text, "value", is_after_result=True, defined_field=name)
        for title, text in self.get_recorded_documents().items():
            yield ExpressionSource(("record", title), text, "template", is_after_result=True)
        for key, text in self.get_score() or ():
            if text.strip():
                yield ExpressionSource(("score", key), text, "number", is_after_result=True)
        suggestions = self.get_suggestions()
        if isinstance(suggestions, tuple):
            yield from (
                ExpressionSource(("suggestions", i), text, "template", is_after_result=True)
                for i, text in enumerate(suggestions)
            )
        elif suggestions.strip():
            yield ExpressionSource(("suggestions",), suggestions, "list", is_after_result=True)

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        return iter(())

    def get_items_expression(self) -> str | None:
        """Return the expression for the list whose elements it processes as `item`."""
        return None

    def get_item_output_type(self) -> Type | None:
        """Return the type of each item's output. If not None, `fields` describes that output and not memory."""
        return None

    def get_item_variables(self, source: ExpressionSource, item: Type) -> dict[str, Type]:
        """Return the additional variables in scope for `source`, given the type `item` of a list element."""
        return {}

    def get_suggestions(self) -> tuple[str, ...] | str:
        """Return templates, or an expression that evaluates to a list."""
        return ()

    def get_search_queries(self) -> dict[str, str]:
        """Return the query for each tool that is called before the model request."""
        return {}

    def get_document_query(self) -> str:
        """Return the template for the search in documents that are too long to send whole. "" for the default."""
        return ""

    def needs_model(self, variables: Any) -> bool:
        """Whether it cannot run without a model. `variables` is the workflow's initial memory."""
        return self.prompt_key is not None

    def get_excluded_resources(self) -> tuple[str, ...]:
        """Return the tools, servers and files that are excluded for this node."""
        return ()

    def get_model_settings(self) -> dict[str, Any]:
        """Return the node's overrides of the model settings."""
        return {}

    # Evaluation.

    def get_prompt(self) -> str:
        return str(self.get_value(self.prompt_key)) if self.prompt_key else ""

    def with_prompt(self, prompt: str) -> Self:
        return self.model_copy(update={self.prompt_key: prompt}) if self.prompt_key else self

    def get_result_types(self) -> dict[str, Type]:
        """Return the type of each result that a study can score, excluding `compute`. Empty if there is none."""
        return {}

    def get_required_case_input(self) -> Literal["message", "item"] | None:
        """Return the input that a test case needs in addition to what the expressions read."""
        return None


class ExecutableNode(Node):
    """An executable node."""

    is_executable = True
    compute: Annotated[Compute, ADVANCED] = {}
    """Values to calculate afterwards, without the model."""
    record: Annotated[Record, ADVANCED] = {}
    """Documents to save afterwards, without the model."""
    score: Annotated[ScoreRule | None, use_control("score"), ADVANCED] = None
    """Points to add to the run's score afterwards."""

    def get_score(self) -> ScoreRule | None:
        return self.score

    def get_computed_fields(self) -> dict[str, str]:
        return self.compute

    def get_recorded_documents(self) -> dict[str, str]:
        return self.record


class SequentialNode(ExecutableNode):
    next: Target = None
    """The step that follows."""

    def get_outputs(self) -> list[Output]:
        return [Output("next", "", self.next, ("next",))]


class ModelNode(ExecutableNode):
    """A step that may call a model."""

    prompt_key = "prompt"
    model_settings: Settings = ModelSettings.model_construct()
    """Overrides the workflow's settings for this step."""

    def get_model_settings(self) -> dict[str, Any]:
        return self.model_settings.to_dict()
