"""Build the views of a workflow's nodes and groups."""

from lessonflow.languages import translate
from lessonflow.widgets.editor.references import list_item_references
from lessonflow.widgets.editor.views import GroupView, NodeView, OutputView
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import get_node_display_name
from lessonflow.workflow.nodes import Node, Output
from lessonflow.workflow.rendering import layout
from lessonflow.workflow.rendering.geometry import count_output_rows
from lessonflow.workflow.version import Version


def build_node_views(version: Version, language: str) -> list[NodeView]:
    definition = version.definition
    points = version.positions
    node_data = definition.model_dump(mode="json", by_alias=True, include={"nodes"})["nodes"]
    outputs = {name: node.get_outputs() for name, node in definition.nodes.items()}
    return [
        NodeView(
            id=name,
            name=translate(get_node_display_name(definition, name), language),
            data=node_data[name],
            at=points[name],
            outputs=[build_output_view(output, language) for output in outputs[name]],
            has_output_rows=count_output_rows(outputs[name]) > 0,
            called_file=node.get_called_file(),
            comment=None if node.is_executable else node_data[name].get("text") or node.label,
            accepts_edges=node.is_executable and not node.is_start,
            prompt_key=node.prompt_key,
            testable=bool(node.get_result_types()),
            resources=_list_resources(definition, node),
            references=list_item_references(version, node, language),
        )
        for name, node in definition.nodes.items()
    ]


def build_output_view(output: Output, language: str) -> OutputView:
    return OutputView(output.name, translate(output.label, language), output.target, output.required)


def build_group_views(definition: Definition) -> list[GroupView]:
    return [
        GroupView(name, definition.groups[name].label or name, list(members))
        for name, members in layout.get_group_members(definition).items()
    ]


def _list_resources(definition: Definition, node: Node) -> list[str]:
    tools = [*definition.tools, *definition.mcp_servers] if node.calls_tools else []
    files = definition.file_fields if node.reads_chat_files else []
    return [*tools, *definition.documents, *definition.images, *files]
