"""The workflows that an editor has open: the outer one, which the chat runs, and its parts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow
from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase, translate
from lessonflow.widgets.editor.autosave import Autosave, load_drafts
from lessonflow.widgets.editor.bench import Bench
from lessonflow.widgets.editor.saving import save_workflow
from lessonflow.widgets.editor.tracing import TraceController
from lessonflow.widgets.editor.views import CallerView, SaveOutcome
from lessonflow.widgets.editor.workspace.preset_copies import record_preset_copy
from lessonflow.workflow import file
from lessonflow.workflow.display_names import get_node_display_name


class OpenWorkflow:
    """A workflow with the editor's state for it."""

    def __init__(self, flow: Workflow, tracing: TraceController, refresh: Callable[[], None], *, restore: bool) -> None:
        self.flow, self._preset, self._refresh = flow, flow.preset, refresh
        self.autosave = Autosave(flow, restore=restore)
        self.bench = Bench(flow, tracing, refresh)
        self._mtime_ns = 0
        flow.changed.connect(self._handle_change)

    def follow_file(self) -> None:
        """Reload the workflow if it has no unsaved edits and its file has changed, as by a save in another editor."""
        with suppress(WorkflowError, OSError):
            if (
                self.flow.path
                and not self.flow.modified
                and (mtime_ns := self.flow.path.stat().st_mtime_ns) != self._mtime_ns
            ):
                self._mtime_ns = mtime_ns
                self.flow.revert()

    def _handle_change(self) -> None:
        if self._preset and self.flow.path:
            record_preset_copy(self._preset, self.flow.path)
            self._preset = None
        self._refresh()


class Navigation:
    """Tracks which workflow is on the canvas. A part stays open once visited, with its edits and its undo history."""

    def __init__(self, flow: Workflow, tracing: TraceController, refresh: Callable[[], None], *, restore: bool) -> None:
        self._tracing, self._refresh = tracing, refresh
        self.outer = OpenWorkflow(flow, tracing, refresh, restore=restore)
        self._parts: dict[str, OpenWorkflow] = {}
        self._levels: list[tuple[str, OpenWorkflow]] = []
        """The id of each call node from the outer workflow inwards, with the part that it calls."""
        if restore and flow.version.parts:
            for path in (Path(draft.file) for draft in load_drafts().values()):
                if path.parent == flow.directory and path.name in flow.version.part_texts:
                    with suppress(WorkflowError):
                        self._open_part(path.name)

    @property
    def current(self) -> OpenWorkflow:
        """The workflow that is on the canvas."""
        return next((part for _, part in reversed(self._levels)), self.outer)

    @property
    def scope(self) -> str:
        """The prefix that the nodes of `current` have in a run, such as "help/"."""
        return "".join(f"{name}/" for name, _ in self._levels)

    def list_flows(self) -> list[Workflow]:
        """Return the outer workflow, and each part down to the current one."""
        return [self.outer.flow, *(part.flow for _, part in self._levels)]

    def _open_part(self, file_name: str) -> OpenWorkflow:
        if file_name not in self._parts:
            flow = Workflow.load(file.get_part_path(self.outer.flow.directory, file_name))
            self.outer.flow.share_tools(flow)
            self._parts = self._parts | {file_name: OpenWorkflow(flow, self._tracing, self._refresh, restore=True)}
        return self._parts[file_name]

    def synchronize(self) -> None:
        """Pass each part's edits on to its callers, and leave a part whose call node is gone."""
        directory = self.outer.flow.directory
        self._parts = {
            path.name: part for part in self._parts.values() if (path := part.flow.path) and path.parent == directory
        }
        for part in self._parts.values():
            part.follow_file()
        open_parts = {name: part.flow for name, part in self._parts.items() if part.flow.modified}
        for flow in (self.outer.flow, *(part.flow for part in self._parts.values())):
            flow.open_parts = open_parts
            flow.reload_parts()
        for depth, (caller, (name, part)) in enumerate(zip(self.list_flows(), self._levels, strict=False)):
            if name not in caller.nodes or self._parts.get(caller.nodes[name].get_called_file()) is not part:
                self._levels = self._levels[:depth]
                break

    def close(self) -> None:
        """Let the outer workflow read its parts from their files again. Their unsaved edits remain as drafts."""
        self.outer.flow.open_parts = {}
        self.outer.flow.reload_parts()

    def list_modified_parts(self) -> list[Workflow]:
        """Return the parts with unsaved edits that the current workflow calls, at any depth."""
        called_files = self.current.flow.version.part_texts
        return [part.flow for name, part in self._parts.items() if name in called_files and part.flow.modified]

    def build_caller_views(self, language: str) -> list[CallerView]:
        return [
            CallerView(caller.name, name, translate(get_node_display_name(caller.version.definition, name), language))
            for caller, (name, _) in zip(self.list_flows(), self._levels, strict=False)
            if name in caller.nodes
        ]

    @action
    def _navigate(self, call_path: Sequence[str]) -> None:
        """Display the part that the call nodes in `call_path` lead to, or the outer workflow if it is empty."""
        levels, caller = [], self.outer.flow
        for name in call_path:
            if name not in caller.nodes or not (file_name := caller.nodes[name].get_called_file()):
                raise WorkflowError(Phrase("editor.noPart"))
            if error := caller.version.part_errors.get(file_name):
                raise WorkflowError(Phrase("problem.at", place=file_name, message=error))
            levels.append((name, part := self._open_part(file_name)))
            caller = part.flow
        self._levels = levels

    @action
    def _save_workflow(self, file_name: str | None, overwrite: bool, name: str | None = None) -> SaveOutcome:
        """Save the current workflow and its modified parts. A part that gets a new file is called by that name."""
        flows, levels, previous_path = self.list_flows(), self._levels, self.current.flow.path
        outcome = save_workflow(flows[-1], file_name, name, overwrite=overwrite)
        if levels and flows[-1].path != previous_path:
            flows[-2].update_node(levels[-1][0], workflow=outcome.file)
            self._levels = levels  # `synchronize` may have run on the loop between the two changes.
        for part in self.list_modified_parts() if outcome.outcome == "saved" else ():
            part.save()
        return outcome
