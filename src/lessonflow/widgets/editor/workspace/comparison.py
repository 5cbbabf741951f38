"""The editor's view of the difference between two versions of a workflow."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow
from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase, translate
from lessonflow.serving.publishing import list_published_versions
from lessonflow.widgets.editor.gallery import list_workflow_files
from lessonflow.widgets.editor.tracing import TraceController
from lessonflow.widgets.editor.views import ComparisonView, DifferenceView, ValueChangeView
from lessonflow.widgets.editor.workflow_view import build_group_views, build_node_views, build_output_view
from lessonflow.widgets.editor.workspace.navigation import Navigation
from lessonflow.workflow import file
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.editing.difference import NodeDifference, ValueChange, compare_versions, diff_text
from lessonflow.workflow.nodes import Node, Output
from lessonflow.workflow.rendering import layout
from lessonflow.workflow.rendering.geometry import count_output_rows, get_card_box
from lessonflow.workflow.version import Version

_ARROW_MARKS = {"added": "+", "removed": "\N{MINUS SIGN}", "changed": "~"}


class ComparisonController:
    def __init__(
        self, get_navigation: Callable[[], Navigation], tracing: TraceController, get_language: Callable[[], str]
    ) -> None:
        self._get_navigation, self._tracing, self._get_language = get_navigation, tracing, get_language

    def _find_versions(self) -> dict[str, tuple[str, Callable[[], Version]]]:
        """Return the label and the loader of each version, by its key."""
        navigation, run = self._get_navigation(), self._tracing.run
        flow = navigation.current.flow
        versions: dict[str, tuple[str, Callable[[], Version]]] = {
            "unsaved": (Phrase("compare.unsaved"), lambda: flow.version),
            "saved": (Phrase("compare.preset" if flow.preset else "compare.saved"), partial(_load_saved_version, flow)),
        }
        for class_name, bundle in list_published_versions(run.store if run else None, navigation.outer.flow).items():
            # A part is published as a part of the outer workflow.
            if navigation.scope in Version(bundle).scopes:
                label = Phrase("compare.published", name=class_name)
                versions[f"published {class_name}"] = (
                    label,
                    partial(_load_published_version, bundle, navigation.scope),
                )
        for path in list_workflow_files(flow.directory):
            if path != flow.path:
                versions[f"file {path.name}"] = (path.name, partial(_load_file_version, path))
        return versions

    @action
    async def _list_versions(self) -> list[tuple[str, str]]:
        """Return the key and the label of each version that can be compared."""
        versions = await asyncio.to_thread(self._find_versions)
        return [(key, translate(label, self._get_language())) for key, (label, _) in versions.items()]

    @action
    async def _compare_versions(self, old_key: str, new_key: str) -> ComparisonView:
        def build_view() -> ComparisonView:
            if not {old_key, new_key} <= (versions := self._find_versions()).keys():
                raise WorkflowError(Phrase("compare.gone"))
            return build_comparison_view(versions[old_key][1](), versions[new_key][1](), self._get_language())

        return await asyncio.to_thread(build_view)


def _load_file_version(path: Path) -> Version:
    return Workflow.load(path).version


def _load_published_version(bundle: str, scope: str) -> Version:
    # Parsed again, because a version in `scopes` has its caller's settings.
    return Version(Version(bundle).scopes[scope].bundle)


def _load_saved_version(flow: Workflow) -> Version:
    if flow.path and flow.path.exists():
        return _load_file_version(flow.path)
    return Version(flow.saved_text).with_parts(partial(file.read_part_file, flow.directory))


def build_comparison_view(old: Version, new: Version, language: str) -> ComparisonView:
    """Return the graph of `new`, with the nodes and arrows that only `old` has added to it."""
    difference = compare_versions(old, new)
    removed_names = [name for name, node in difference.nodes.items() if node.change_type == "removed"]
    definition = _merge_definitions(old.definition, new.definition, removed_names)
    views = {view.id: view for view in build_node_views(new, language)}
    for view in build_node_views(old, language):
        if view.id in removed_names:
            dx, dy = layout.find_free_offset([other.at for other in views.values()], [view.at])
            views[view.id] = replace(view, at=(view.at[0] + dx, view.at[1] + dy))
    outputs = {
        name: _mark_outputs(node, difference.nodes.get(name), language) for name, node in definition.nodes.items()
    }
    positions = layout.separate_cards(definition, {name: get_card_box(outputs[name], views[name].at) for name in views})
    nodes = [
        replace(
            view,
            at=positions[name],
            outputs=[build_output_view(output, language) for output in outputs[name]],
            has_output_rows=count_output_rows(outputs[name]) > 0,
        )
        for name, view in views.items()
    ]
    differences = [
        DifferenceView(
            node=name,
            change_type=node.change_type,
            arrows=node.arrows | {_get_removed_name(arrow): "removed" for arrow in node.removed_arrows},
            changes=_build_change_views(node.changes, language),
        )
        for name, node in difference.nodes.items()
    ]
    return ComparisonView(
        nodes, build_group_views(definition), differences, _build_change_views(difference.settings, language)
    )


def _merge_definitions(old: Definition, new: Definition, removed_names: list[str]) -> Definition:
    """Return `new` with the removed nodes of `old`, each in its former group if that still exists."""
    groups = dict(new.groups)
    for name in groups.keys() & old.groups.keys():
        removed_members = (member for member in old.groups[name].nodes if member in removed_names)
        groups[name] = groups[name].model_copy(update={"nodes": (*groups[name].nodes, *removed_members)})
    return new.replace_keys(nodes=new.nodes | {name: old.nodes[name] for name in removed_names}, groups=groups)


def _get_removed_name(arrow: Output) -> str:
    return f"removed {arrow.name}"


def _mark_outputs(node: Node, difference: NodeDifference | None, language: str) -> list[Output]:
    """Return the node's outputs and its removed ones. The label of one that differs begins with its mark."""
    if difference is None:
        return node.get_outputs()

    def add_mark(output: Output, change_type: str) -> Output:
        return output._replace(label=f"{_ARROW_MARKS[change_type]} {translate(output.label, language)}".strip())

    outputs = [
        add_mark(output, difference.arrows[output.name]) if output.name in difference.arrows else output
        for output in ([] if difference.change_type == "removed" else node.get_outputs())
    ]
    return outputs + [
        add_mark(arrow, "removed")._replace(name=_get_removed_name(arrow)) for arrow in difference.removed_arrows
    ]


def _build_change_views(changes: list[ValueChange], language: str) -> list[ValueChangeView]:
    return [
        ValueChangeView(translate(title, language), diff_text(translate(before, language), translate(after, language)))
        for title, before, after in changes
    ]
