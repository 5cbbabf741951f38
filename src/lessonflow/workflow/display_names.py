"""The editor's labels for the parts of a workflow, so that a problem's message matches the screen."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from lessonflow.languages import Phrase

if TYPE_CHECKING:
    from lessonflow.workflow.definition import Definition

_KEY_PHRASES = {
    phrase.removeprefix("key."): phrase
    for phrase in (
        "key.label",
        "key.prompt",
        "key.input",
        "key.append",
        "key.text",
        "key.message",
        "key.question",
        "key.wait",
        "key.suggestions",
        "key.fields",
        "key.show",
        "key.save_as",
        "key.history",
        "key.look_up",
        "key.without",
        "key.compute",
        "key.compute_each",
        "key.record",
        "key.model_settings",
        "key.max_iterations",
        "key.next",
        "key.on_limit",
        "key.on_yes",
        "key.on_no",
        "key.on_other",
        "key.on_done",
        "key.else",
        "key.branches",
        "key.options",
        "key.value",
        "key.items",
        "key.unit",
        "key.restart_after",
        "key.label_field",
        "key.max_parallel",
        "key.on_error",
        "key.work",
        "key.rubric",
        "key.grades",
        "key.twice",
        "key.test",
        "key.on_unmatched",
        "key.groups",
        "key.name",
        "key.description",
        "key.language",
        "key.model",
        "key.instructions",
        "key.variables",
        "key.watch",
        "key.tools",
        "key.curriculum",
        "key.mcp_servers",
        "key.documents",
        "key.images",
        "key.allow_user_files",
        "key.allow_user_images",
        "key.run_ahead",
        "key.temperature",
        "key.seed",
        "key.max_tokens",
        "key.reasoning",
        "key.minimum",
        "key.maximum",
        "key.length",
        "key.values",
        "key.secrets",
        "key.answer",
        "key.answer_type",
        "key.tolerance",
        "key.required_form",
        "key.case_sensitive",
        "key.hints",
        "key.explanation",
        "key.points",
        "key.max_points",
        "key.max_attempts",
        "key.source",
        "key.shuffle_options",
        "key.feedback",
        "key.private",
        "key.on_correct",
        "key.on_incorrect",
        "key.score",
        "key.search_query",
        "key.workflow",
        "key.inputs",
        "key.outputs",
        "key.exits",
        "key.persist",
        "key.allow_restore",
        "key.max_runs",
    )
}
_TOOL_PHRASES = {
    "recording": "editor.toolRecording",
    "curriculum_search": "editor.toolCurriculum",
    "web_search": "editor.toolWeb",
}
_ROW_PHRASES = {"branches": "place.branch", "options": "place.option", "hints": "place.hint"}
_MAPPING_KEYS = {
    "fields",
    "compute",
    "compute_each",
    "record",
    "look_up",
    "variables",
    "watch",
    "mcp_servers",
    "inputs",
    "outputs",
    "exits",
}
"""The keys whose subkeys are names that the author chooses."""


def get_key_title(key: str) -> str:
    return Phrase(_KEY_PHRASES[key]) if key in _KEY_PHRASES else key.replace("_", " ").capitalize()


def get_tool_title(tool: str) -> str:
    return Phrase(_TOOL_PHRASES[tool]) if tool in _TOOL_PHRASES else tool


def format_key_path(path: Sequence[str | int]) -> str:
    """Format a key path of a node or of the settings, such as `Branch 2` or `Fields "score", Highest`."""
    key, *rest = path
    title = get_key_title(str(key))
    if rest and isinstance(row := rest[0], int):
        return Phrase(_ROW_PHRASES.get(str(key), "place.numbered"), title=title, number=row + 1)
    if rest and key in _MAPPING_KEYS:
        name = rest.pop(0)
        title = Phrase("place.named", title=title, name=name) if str(name).strip() else title
    return (
        Phrase("place.within", outer=title, inner=format_key_path(rest)) if rest and rest[0] in _KEY_PHRASES else title
    )


def get_node_display_name(definition: "Definition", name: str) -> str:
    """Return the node's label, else its id, or its type's title if the id was generated."""
    node = definition.nodes[name]
    if node.label or not (generated_id := re.fullmatch(rf"{re.escape(node.type)}(?:_(\d+))?", name)):
        return node.label or name
    return Phrase("place.numbered", title=node.title, number=generated_id[1]) if generated_id[1] else node.title


def format_route(definition: "Definition", names: Sequence[str]) -> str:
    labels = [get_node_display_name(definition, name) for name in names]
    labels = [*labels[:4], "…", *labels[-4:]] if len(labels) > 9 else labels
    if not definition.nodes[names[0]].is_start and names[0] != names[-1]:
        labels.insert(0, "…")
    return reduce(lambda before, after: Phrase("place.route", before=before, after=after), labels)
