"""The documents, images and tools that one step gets."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from lessonflow.engine.context.environment import Environment
from lessonflow.errors import format_suggestion
from lessonflow.files.content import Content, quote_document
from lessonflow.files.reading import read_path, resolve_workflow_path
from lessonflow.languages import Phrase
from lessonflow.models import Model
from lessonflow.models.protocol import BYTES_PER_TOKEN, create_no_vision_error
from lessonflow.tools import servers
from lessonflow.tools.built_in import BUILT_IN_TOOLS, ToolContext, is_reserved_name
from lessonflow.tools.documents import DocumentSearch
from lessonflow.tools.tool import Tool, ToolError, create_function_tool, sanitize_tool_name

UNKNOWN_WINDOW = 32_000
_function_tool = cache(create_function_tool)


@dataclass(slots=True)
class Resources:
    context: Sequence[str] = ()
    """The documents that fit, whole."""
    images: Sequence[tuple[str, str]] = ()
    large: Sequence[Content] = ()
    """The documents that have to be searched."""
    capacity: int = 0
    """How many characters of the window documents may take."""
    named: Sequence[str] = ()
    """The workflow's tools that are switched on."""
    served: Sequence[Tool] = field(default=())
    unseen: Sequence[str] = ()
    """The documents whose images are omitted, because the model does not support images."""

    def build_tools(self, environment: Environment, context: ToolContext) -> dict[str, Tool]:
        """The tools for one step or item, with what they save and find kept apart from any other's."""
        tools = DocumentSearch(self.large, self.capacity // 3).get_tools() if self.large else []
        for name in self.named:
            if name in BUILT_IN_TOOLS:
                tools += BUILT_IN_TOOLS[name](context).get_tools()
            elif name in environment.functions:
                tools.append(_function_tool(environment.functions[name], name))
            else:
                raise ToolError(format_unknown_tool_error(name, environment))
        return {tool.name: tool for tool in (*tools, *self.served)}


def format_unknown_tool_error(name: str, environment: Environment) -> str:
    return Phrase(
        "problem.unknownTool", name=name, hint=format_suggestion(name, [*BUILT_IN_TOOLS, *environment.functions])
    )


async def gather_resources(
    environment: Environment,
    model: Model,
    without: Sequence[str],
    *,
    files: Mapping[str, Sequence[Content]],
    recorded: Mapping[str, str],
    tools: bool,
) -> Resources:
    definition = environment.definition
    contents = [file for group, group_files in files.items() if group not in without for file in group_files]
    if workflow_files := [name for name in (*definition.documents, *definition.images) if name not in without]:
        contents[:0] = await asyncio.to_thread(
            lambda: [read_path(resolve_workflow_path(environment.directory, name), name) for name in workflow_files]
        )
    if "recording" not in without:
        contents += [_create_document(title, text) for title, text in recorded.items()]
    displayed_images = {name for name in definition.images if f"]({name}" in environment.version.text}
    resources = await _fit_to_window(contents, model, displayed_images) if contents else Resources()
    if not tools:
        return resources
    named = [name for name in definition.tools if name not in without]
    served: dict[str, Tool] = {}
    server_directory = environment.server_directory or environment.directory
    for name, server in definition.mcp_servers.items():
        for tool in await servers.list_server_tools(name, server, server_directory) if name not in without else ():
            is_name_taken = tool.name in (*served, *named) or (
                is_reserved_name(tool.name) and tool.name not in BUILT_IN_TOOLS
            )
            unique = sanitize_tool_name(f"{name}_{tool.name}") if is_name_taken else tool.name
            served[unique] = replace(tool, name=unique)
    return replace(resources, named=named, served=list(served.values()))


def _create_document(title: str, text: str) -> Content:
    return Content(title, [("", text)])


async def _fit_to_window(contents: list[Content], model: Model, displayed_images: set[str]) -> Resources:
    """Documents get half the window, the smallest first. `displayed_images` are for learners, and need no vision."""
    capabilities = await model.get_capabilities()
    if not capabilities.supports_images and (
        image_file := next(
            (file for file in contents if file.is_image_only and file.name not in displayed_images), None
        )
    ):
        raise create_no_vision_error(image_file.name, model.name)
    texts = [file for file in contents if not file.image_blob]
    capacity = (capabilities.context_window or UNKNOWN_WINDOW) * BYTES_PER_TOKEN // 2
    remaining_size = capacity if sum(len(file.quoted_text) for file in texts) <= capacity else capacity * 2 // 3
    large = []
    for file in sorted(texts, key=lambda file: len(file.text)):
        if (remaining_size := remaining_size - len(file.quoted_text)) < 0:
            large.append(file)
    context = [file.quoted_text for file in texts if file not in large]
    if large:
        names = ", ".join(file.name for file in large)
        context.append(
            quote_document("Note", f"These are too long to give whole, so you see only what a search finds: {names}")
        )
    included_files = [file for file in contents if file not in large]
    if not capabilities.supports_images:
        return Resources(
            context, (), large, capacity, unseen=[file.name for file in included_files if file.image_blobs]
        )
    images = [
        (file.name if file.image_blob else f"{file.name}, picture {number}", address)
        for file in included_files
        for number, address in enumerate(file.images, 1)
    ]
    return Resources(context, images, large, capacity)
