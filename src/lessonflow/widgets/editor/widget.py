"""The editor widget. Python owns the workflow and its undo history, and the browser sends incremental edits."""

from os import PathLike
from typing import Any, TypedDict

from lessonflow._util.signals import Signal
from lessonflow.engine import Run, Workflow, load
from lessonflow.errors import LessonflowError
from lessonflow.languages import LANGUAGES, translate
from lessonflow.widgets.base import Widget, action, view
from lessonflow.widgets.editor.autosave import load_drafts
from lessonflow.widgets.editor.bench import BenchView
from lessonflow.widgets.editor.editing import EditCall, apply_calls
from lessonflow.widgets.editor.file_checker import FileChecker
from lessonflow.widgets.editor.forms import get_forms
from lessonflow.widgets.editor.gallery import build_gallery
from lessonflow.widgets.editor.panel_actions import PanelActions
from lessonflow.widgets.editor.planning import PlanController
from lessonflow.widgets.editor.references import render_preview
from lessonflow.widgets.editor.saving import save_to_new_file
from lessonflow.widgets.editor.tracing import TraceController
from lessonflow.widgets.editor.transfer import WorkflowTransfer
from lessonflow.widgets.editor.views import (
    EditOutcome,
    FormsView,
    GalleryView,
    PlanningView,
    TraceView,
    WorkflowView,
)
from lessonflow.widgets.editor.workspace.comparison import ComparisonController
from lessonflow.widgets.editor.workspace.document_view import build_document_view
from lessonflow.widgets.editor.workspace.navigation import Navigation
from lessonflow.widgets.editor.workspace.reuse import ReuseController
from lessonflow.widgets.model_connection import ModelConnection
from lessonflow.widgets.server_approval import ServerApproval


class EditorViews(TypedDict, total=False):
    _document: WorkflowView
    _forms: FormsView
    _gallery: GalleryView | None
    _trace: TraceView | None
    _bench: BenchView | None
    _planning: PlanningView
    _language_code: str


class Editor(Widget):
    """A canvas on which to edit a workflow."""

    _forms, _document, _trace, _gallery, _bench, _language_code, _planning = (view() for _ in range(7))
    _language = "en"
    """Set by the browser. It is also stored on the class, as the default for the next editor."""

    def __init__(self, flow: str | PathLike[str] | Workflow | None = None) -> None:
        """Create an editor.

        Args:
            flow: A workflow, a preset's name or a file's path. By default the editor shows the start screen, which
                lists the presets and the workflows in the working directory.

        Raises:
            WorkflowError: The file cannot be read, or is not a valid workflow.
        """
        self.opened = Signal()
        """Fires when the editor switches to another workflow."""
        self._tracing = TraceController(lambda: self._language, lambda: self._navigation.scope)
        self._transfer = WorkflowTransfer(lambda: self._displayed_flow, self.load)
        self._reuse = ReuseController(lambda: self._navigation.list_flows(), lambda: self._language)
        self._comparison = ComparisonController(lambda: self._navigation, self._tracing, lambda: self._language)
        self._panel_actions = PanelActions(
            lambda: self._displayed_flow, lambda: self._language, lambda: self._tracing.run
        )
        self._planner = PlanController(
            lambda: run.model if (run := self._tracing.run) else None, self.load, self.refresh
        )
        self._is_gallery_open = flow is None
        self._file_problems = FileChecker(self.refresh)
        self._navigation = self._open_workflow(Workflow("format: 3\n") if flow is None else flow)
        super().__init__("editor")

    @property
    def flow(self) -> Workflow:
        """The workflow that is being edited. It stays the same while one of its sub-workflows is on the canvas."""
        return self._navigation.outer.flow

    @property
    def _displayed_flow(self) -> Workflow:
        return self._navigation.current.flow

    def _open_workflow(self, source: str | PathLike[str] | Workflow) -> Navigation:
        flow = load(source)
        # Do not restore a draft into a Workflow object: the cells that created it will repeat their edits.
        return Navigation(flow, self._tracing, self.refresh, restore=flow is not source)

    @action
    def load(self, flow: str | PathLike[str] | Workflow) -> None:
        """Switch to another workflow. Unsaved edits of the current one are restored when it is next opened.

        Args:
            flow: A workflow, a preset's name or a file's path.

        Raises:
            WorkflowError: The file cannot be read, or is not a valid workflow.
        """
        previous_navigation, self._navigation = self._navigation, self._open_workflow(flow)
        previous_navigation.close()
        self._navigation.synchronize()
        self._is_gallery_open = False
        self._tracing.breakpoints.clear()
        self.opened.fire()
        self.refresh()

    def watch(self, run: Run) -> None:
        """Display a run on the canvas, and attach the editor's debugger to it.

        Args:
            run: The run to display. It replaces the previous one.
        """
        if self._tracing.run:
            self._tracing.run.changed.disconnect(self.refresh)
        self._tracing.run = run
        self._tracing.breakpoints |= run.debug.breakpoints
        run.debug.breakpoints = self._tracing.breakpoints
        run.changed.connect(self.refresh)
        self.refresh()

    def _get_actors(self) -> list[object]:
        navigation = self._navigation
        controllers = [
            self._tracing,
            self._transfer,
            self._panel_actions,
            self._planner,
            self._reuse,
            self._comparison,
            navigation,
        ]
        return [
            self,
            *controllers,
            navigation.current.bench,
            ServerApproval(self._displayed_flow),
            ModelConnection(self.flow),
        ]

    def _format_error(self, error: Exception) -> str:
        return translate(error, self._language) if isinstance(error, LessonflowError) else super()._format_error(error)

    def _build_views(self) -> EditorViews:
        navigation, language = self._navigation, self._language
        navigation.synchronize()
        flow, autosave, bench = navigation.current.flow, navigation.current.autosave, navigation.current.bench
        views: EditorViews = {"_trace": self._tracing.build_view(), "_language_code": language}
        views["_planning"] = self._planner.build_view(language)
        if self._has_source_changed("_forms", forms_view := get_forms(language)):
            views["_forms"] = forms_view
        if self._has_source_changed("_gallery", (self._is_gallery_open, language)):
            views["_gallery"] = build_gallery(language) if self._is_gallery_open else None
        if self._has_source_changed("_bench", bench.view):
            views["_bench"] = bench.view
        problems = [*self._file_problems.get_problems(flow), *flow.check()]
        state = (flow.version, flow.source, flow.saved_text, flow.can_redo, autosave.notice, autosave.offered_draft)
        context = (navigation.build_caller_views(language), navigation.list_modified_parts())
        if self._has_source_changed(
            "_document", (state, context, problems, language, ServerApproval(flow).list_pending_servers())
        ):
            views["_document"] = build_document_view(navigation, problems, language)
        return views

    @action
    def _set_language(self, language: str) -> None:
        if language in LANGUAGES:
            Editor._language = self._language = language

    @action
    def _apply_edits(self, calls: list[EditCall]) -> EditOutcome:
        return apply_calls(self._displayed_flow, calls, self._language)

    @action
    def _resolve_draft(self, keep: bool) -> None:
        self._navigation.current.autosave.resolve_notice(keep=keep)

    @action
    def _recover_draft(self, draft_name: str) -> None:
        """Save an orphaned draft as a new workflow file, and open it."""
        for path, draft in load_drafts().items():
            if path.name == draft_name:
                self.load(save_to_new_file(draft.text))
                path.unlink(missing_ok=True)

    @action
    def _set_gallery_open(self, is_open: bool) -> None:
        self._is_gallery_open = is_open

    @action
    def _preview_template(self, text: str) -> list[tuple[str, bool]]:
        return render_preview(text, self._displayed_flow.version, self._tracing.get_variables())

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        return add_static_preview(super()._repr_mimebundle_(**keywords), self.flow)


def add_static_preview(bundle: Any, flow: Workflow) -> Any:
    """Add text and SVG representations to a MIME bundle, for viewers that do not run widgets."""
    data = bundle[0] if isinstance(bundle, tuple) else bundle
    data["text/plain"] = repr(flow)
    if flow.nodes:
        data["image/svg+xml"] = flow._repr_svg_()
    return bundle
