"""Build the view of the workflow that is on the canvas, with the state of its file."""

from collections.abc import Iterable

import msgspec

from lessonflow.chat.protocol import to_plain
from lessonflow.languages import translate
from lessonflow.tools.built_in import BUILT_IN_TOOLS
from lessonflow.widgets.editor.references import list_references
from lessonflow.widgets.editor.views import ProblemView, WorkflowView
from lessonflow.widgets.editor.workflow_view import build_group_views, build_node_views
from lessonflow.widgets.editor.workspace.navigation import Navigation
from lessonflow.widgets.editor.workspace.preset_copies import find_preset_copy
from lessonflow.widgets.server_approval import ServerApproval
from lessonflow.workflow.checks import Problem
from lessonflow.workflow.display_names import get_tool_title


def build_document_view(navigation: Navigation, problems: Iterable[Problem], language: str) -> WorkflowView:
    flow, autosave = navigation.current.flow, navigation.current.autosave
    version = flow.version
    return WorkflowView(
        identity=f"{id(flow)} {navigation.scope}",
        file=flow.path.name if flow.path else None,
        preset=flow.preset,
        preset_copy=find_preset_copy(flow.preset),
        callers=navigation.build_caller_views(language),
        modified=flow.modified or bool(navigation.list_modified_parts()),
        draft=autosave.notice,
        draft_time=autosave.offered_draft.time if autosave.offered_draft else None,
        can_undo=flow.can_undo,
        can_redo=flow.can_redo,
        nodes=build_node_views(version, language),
        groups=build_group_views(version.definition),
        settings=version.definition.model_dump(mode="json", by_alias=True, exclude={"nodes", "groups", "layout"}),
        tools={name: translate(get_tool_title(name), language) for name in BUILT_IN_TOOLS},
        references=list_references(version, language),
        untrusted=ServerApproval(flow).list_pending_servers(),
        problems=[msgspec.convert(to_plain(problem.to_view(language)), ProblemView) for problem in problems],
    )
