"""Reuse nodes in another workflow, through the clipboard or as a part."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from lessonflow._util.disk import get_bundled_directory
from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow
from lessonflow.widgets.editor.gallery import build_file_cards, list_workflow_files
from lessonflow.widgets.editor.saving import derive_file_stem
from lessonflow.widgets.editor.views import ClipboardView, PartsView
from lessonflow.widgets.editor.workspace.file_import import find_unused_name, import_dependencies, import_part


def get_ready_parts_directory() -> Path:
    return get_bundled_directory("presets") / "parts"


class ReuseController:
    def __init__(self, list_flows: Callable[[], list[Workflow]], get_language: Callable[[], str]) -> None:
        """`list_flows` returns the callers of the workflow on the canvas, followed by that workflow."""
        self._list_flows, self._get_language = list_flows, get_language

    @property
    def _flow(self) -> Workflow:
        return self._list_flows()[-1]

    @action
    def _copy_nodes(self, names: list[str]) -> ClipboardView:
        return ClipboardView(self._flow.copy_nodes(*names), str(self._flow.directory))

    @action
    def _import_clipboard(self, text: str, directory: str) -> str:
        """Copy the files that the copied nodes need from `directory`, and return the text for `paste`."""
        return import_dependencies(text, Path(directory), self._flow.directory)

    @action
    async def _list_parts(self) -> PartsView:
        """List the ready parts, and the workflows of this directory other than the open one and its callers."""
        open_paths, language = {flow.path for flow in self._list_flows()}, self._get_language()
        paths = [path for path in list_workflow_files(self._flow.directory) if path not in open_paths]
        return PartsView(
            ready=await asyncio.to_thread(build_file_cards, list_workflow_files(get_ready_parts_directory()), language),
            files=await asyncio.to_thread(build_file_cards, paths, language),
        )

    @action
    def _import_ready_part(self, file_name: str) -> str:
        """Copy a ready part into the workflow's directory, and return its file name there."""
        return import_part(file_name, get_ready_parts_directory(), self._flow.directory)

    @action
    def _make_part(self, names: list[str], label: str) -> str:
        """Move nodes into a new file that is named after `label`, and return the id of the node that calls it."""
        file_name = find_unused_name(self._flow.directory, derive_file_stem(label), ".yaml")
        return self._flow.make_subworkflow(names, file_name, label=label.strip())
