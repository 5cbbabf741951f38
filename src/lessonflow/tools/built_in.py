"""The built-in tools, by the name that a workflow gives in `tools`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from lessonflow.tools.curriculum import CurriculumSearch, resolve_curriculum_path
from lessonflow.tools.recording import DocumentRecorder
from lessonflow.tools.tool import Toolbox
from lessonflow.tools.web import WebSearch
from lessonflow.workflow.definition import Definition


class ToolContext(NamedTuple):
    """The inputs and outputs of the tools of one step or subagent item."""

    definition: Definition
    directory: Path
    documents: dict[str, str]
    """Receives the recorded documents, by title."""
    sources: dict[str, str]
    """Receives the titles of the pages that are found, by URL."""
    get_trusted_texts: Callable[[], Iterable[str]]
    """Returns the texts whose URLs the model may fetch."""
    item_label: str
    """The label of the subagent item, or "" outside a subagent."""


BUILT_IN_TOOLS: dict[str, Callable[[ToolContext], Toolbox]] = {
    "recording": lambda context: DocumentRecorder(context.documents, context.item_label),
    "curriculum_search": lambda context: CurriculumSearch(
        resolve_curriculum_path(context.directory, context.definition.curriculum)
    ),
    "web_search": lambda context: WebSearch(context.sources, context.get_trusted_texts, context.definition.language),
}


def is_reserved_name(name: str) -> bool:
    return name in BUILT_IN_TOOLS or any(name in vars(toolbox_class) for toolbox_class in Toolbox.__subclasses__())
