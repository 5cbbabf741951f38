"""The editor's forms, generated from the schemas of the workflow and of each registered node type."""

import inspect
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from lessonflow.languages import LANGUAGES, format_phrase, translate
from lessonflow.widgets.editor.views import ControlView, FormsView, NodeTypeView
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import get_key_title
from lessonflow.workflow.nodes import NODE_CLASSES, Node
from lessonflow.workflow.nodes.registry import is_built_in
from lessonflow.workflow.schema import ADVANCED

_PHRASE_KEYS = frozenset(
    """
    about.approval about.choice about.condition about.end about.evaluate about.form about.llm about.loop about.mark
    about.message about.note about.pass about.review about.start about.subagent
    help.branches help.compute help.compute_each help.curriculum help.description help.documents help.evaluate.fields
    help.evaluate.prompt help.form.prompt help.history help.images help.input help.instructions help.label_field
    help.language help.llm.fields help.llm.prompt help.look_up help.loop.next help.loop.save_as help.max_iterations
    help.mcp_servers help.message help.model_settings help.on_other help.record help.restart_after help.review.on_no
    help.run_ahead help.save_as help.show help.start.wait help.subagent.fields help.subagent.prompt
    help.subagent.save_as help.temperature help.unit help.variables help.watch
    help.append help.grades help.mark.prompt help.mark.save_as help.rubric help.test help.twice help.work
    option.boolean option.chat option.continue option.enum option.file option.files option.folded option.hidden
    option.high option.list option.low option.medium option.minimal option.none option.number option.quote option.stop
    option.string option.submissions
    about.question about.subworkflow help.allow_restore help.answer help.exits help.explanation help.feedback help.hints
    help.inputs help.max_attempts help.max_runs help.outputs help.persist help.private help.question.next
    help.question.on_other help.question.options help.question.save_as help.required_form help.score help.search_query
    help.source help.subworkflow.next help.tolerance help.workflow
    option.choice option.expanded option.expression option.factored option.open option.simplified option.text
    """.split()  # noqa: SIM905
)
"""The phrase keys for built-in help and options. A plugin's help comes from its docstrings."""
_CONTROL_TYPES = {
    ("question", "answer"): "answers",
    ("question", "options"): "answer_options",
    ("question", "hints"): "hints",
    ("question", "source"): "source",
    # The templates that the chat displays, which may contain images.
    **dict.fromkeys(
        [
            *((owner, "question") for owner in ("approval", "choice", "review")),
            *(("question", "text"), ("question", "explanation"), ("message", "text"), ("end", "message")),
            *(("form", "prompt"), ("llm", "append")),
        ],
        "chat_template",
    ),
}
"""The controls that are specific to one key of one node type."""
_CANVAS_KEYS = ("type", "format", "nodes", "groups", "layout")
"""The keys that no form edits."""


def get_forms(language: str) -> FormsView:
    """Return the same object until a node type is registered."""
    return _build_forms(language, tuple(NODE_CLASSES.items()))


@cache
def _build_forms(language: str, node_types: tuple[tuple[str, type[Node]], ...]) -> FormsView:
    return FormsView(
        workflow=_build_controls(Definition, "workflow", language),
        node_types={
            name: NodeTypeView(
                title=translate(node_class.title, language),
                colour=node_class.colour,
                help=_translate_first(language, f"about.{name}") or inspect.cleandoc(node_class.__doc__ or ""),
                runs=node_class.is_executable,
                begins=node_class.is_start,
                ends=node_class.is_end,
                controls=_build_controls(node_class, name, language),
                icon=node_class.icon,
            )
            for name, node_class in sorted(node_types, key=lambda entry: (not entry[1].is_executable, entry[1].is_end))
        },
    )


def _translate_first(language: str, *keys: str) -> str:
    return next((format_phrase(language, key) for key in keys if key in _PHRASE_KEYS), "")


def _build_controls(model: type[BaseModel], owner: str, language: str) -> list[ControlView]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    built_in_base: Any = next((base for base in model.__mro__ if is_built_in(base)), BaseModel)
    plugin_keys = {
        field.alias or name for name, field in model.model_fields.items() if name not in built_in_base.model_fields
    }
    controls = [
        ControlView(
            key=key,
            title=translate(get_key_title(key), language),
            help=(field.description or "")
            if key in plugin_keys
            else _translate_first(language, f"help.{owner}.{key}", f"help.{key}"),
            control=_CONTROL_TYPES.get((owner, key)) or _get_control_type(model, key, field),
            options=[(value, _get_option_label(value, language)) for value in _get_options(field.annotation)],
            default=field.default if isinstance(field.default, str | int) else None,
            is_advanced=ADVANCED in field.metadata and (owner, key) != ("question", "source"),
            parts=_build_controls(type(field.default), key, language) if isinstance(field.default, BaseModel) else [],
        )
        for key, field in fields.items()
        if key not in _CANVAS_KEYS
    ]
    # The label, and then in execution order: the node's own keys, what it does afterwards, and the outputs.
    ranks = {"compute": 1, "record": 1, "score": 1, "exits": 2, "target": 2}
    return sorted(controls, key=lambda control: -1 if control.key == "label" else ranks.get(control.control, 0))


def _get_option_label(value: str, language: str) -> str:
    return (
        format_phrase(value, "language.name")
        if value in LANGUAGES
        else _translate_first(language, f"option.{value}") or value
    )


def _get_options(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    # A table of fields offers the types that its rows can have.
    if row_type := getattr(annotation, "model_fields", {}).get("type"):
        return _get_options(row_type.annotation)
    return tuple(option for inner in get_args(annotation) for option in _get_options(inner))


def _get_control_type(model: type[BaseModel], key: str, field: FieldInfo) -> str:
    if field.json_schema_extra == {"control": "expression"} and issubclass(model, Node):
        # The node declares the result type of each expression.
        sample: dict[str, Any] = {key: "sample"}
        source_types = {source.path: source.kind for source in model.model_construct(**sample).iter_sources()}
        return "condition" if source_types.get((key,)) == "condition" else "list"
    if isinstance(field.json_schema_extra, dict):
        return str(field.json_schema_extra["control"])
    if _get_options(field.annotation):
        return "menu"
    if field.annotation is bool:
        return "switch"
    if {int, float} & {field.annotation, *get_args(field.annotation)}:
        return "number"
    return "new_field" if key == "save_as" else "line"
