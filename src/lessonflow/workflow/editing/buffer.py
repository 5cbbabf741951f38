"""A workflow in memory: its current version, its file and its undo history."""

import os
import threading
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Self
from weakref import WeakSet

from lessonflow._util.signals import Signal
from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase
from lessonflow.workflow import file
from lessonflow.workflow.checks import Problem
from lessonflow.workflow.checks.keys import check_withheld_resources
from lessonflow.workflow.definition import InvalidKeyError
from lessonflow.workflow.display_names import format_key_path
from lessonflow.workflow.editing.data_edits import get_node_data, set_value
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.rendering.svg import render_svg
from lessonflow.workflow.version import Version
from lessonflow.workflow.yaml.plain_data import PlainData, copy_plain_data
from lessonflow.workflow.yaml.tree import is_json

MAX_UNDO_STEPS = 1_000
_calling_flows: WeakSet[WorkflowBuffer] = WeakSet()
"""The workflows of this process that call a sub-workflow. They follow its file when it is saved."""


class _HistoryEntry(NamedTuple):
    text: str
    base_revision: int
    """The revision of the file that `text` is based on. Each external change to the file starts a new revision."""


class WorkflowBuffer:
    def __init__(self, text: str) -> None:
        """Parse a workflow.

        Args:
            text: The workflow as YAML or JSON.

        Raises:
            WorkflowError: `text` cannot be parsed, or has an unknown key or an invalid value.
        """
        version = Version(text)
        self._frozen_parts = version.part_texts
        """The parts that came in a bundle. They are used instead of the files."""
        self.path: Path | None = None
        """The workflow's file, or None if it has none. A preset has none, as it is read-only."""
        self.preset: str | None = None
        self.open_parts: Mapping[str, WorkflowBuffer] = {}
        """The parts that an editor has open, by file name. Their unsaved edits are used instead of the files."""
        self.version = self._link_parts(version)
        self.changed = Signal()
        """Fires after each edit, undo and save."""
        self.saved_text = self.version.text
        """The text of its file, migrated to the current format."""
        self._file_content = file.FileContent(text.encode(), text)
        self._undo_stack: deque[_HistoryEntry] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo_stack: deque[_HistoryEntry] = deque()
        self._base_revision = self._file_revision = 0
        self._lock = threading.RLock()
        self._draft: dict[str, Any] | None = None

    @classmethod
    def load(cls, source: str | PathLike[str]) -> Self:
        """Load a preset or a workflow file.

        Args:
            source: A preset's name, or the path of a YAML or JSON file.

        Returns:
            The workflow.

        Raises:
            WorkflowError: The file cannot be read, or is not a valid workflow.
        """
        preset = file.list_presets().get(source) if isinstance(source, str) else None
        path = preset or Path(source).expanduser().absolute()
        try:
            content = file.read_workflow_file(path)
            flow = cls(content.text)
        except WorkflowError as error:
            raise WorkflowError(f"{source}: {error}") from None
        flow._file_content = content
        flow.path, flow.preset = (None, path.stem) if preset else (path, None)
        flow.reload_parts()
        return flow

    def _link_parts(self, version: Version) -> Version:
        if not version.definition.called_files:
            return version
        _calling_flows.add(self)
        return version.with_parts(self._read_part, self.path.name if self.path else "")

    def _read_part(self, file_name: str) -> str:
        if part := self.open_parts.get(file_name):
            return part.text
        return self._frozen_parts.get(file_name) or file.read_part_file(self.directory, file_name)

    def reload_parts(self) -> None:
        """Read the files of its sub-workflows again. `check` and `start` do so too."""
        if not self.version.definition.called_files:
            return
        with self._lock:
            version = self._link_parts(self.version)
            if (version.bundle, version.part_errors) == (self.version.bundle, self.version.part_errors):
                return
            self.version = version
        self.changed.fire()

    @property
    def name(self) -> str:
        """The workflow's name."""
        return self.version.definition.name

    @property
    def nodes(self) -> Mapping[str, Node]:
        """A read-only mapping of the nodes, by id."""
        return MappingProxyType(self.version.definition.nodes)

    @property
    def text(self) -> str:
        """The current YAML or JSON text, including unsaved edits."""
        return self.version.text

    @property
    def directory(self) -> Path:
        """The only directory from which the workflow may read files."""
        return _get_directory(self.path or os.getcwd())  # noqa: PTH109

    @property
    def source(self) -> str:
        """The file's path or the preset's name, or "" if the workflow has neither."""
        return str(self.path or self.preset or "")

    @property
    def modified(self) -> bool:
        """Whether the workflow has unsaved edits."""
        return self.text != self.saved_text

    @property
    def is_outdated(self) -> bool:
        """Whether the text is based on an older revision of the file than the one last read or written."""
        return self._base_revision != self._file_revision

    def check(self) -> list[Problem]:
        """Check the workflow without calling a model.

        Returns:
            The problems, errors first.
        """
        self.reload_parts()
        problems = [
            *self.version.problems,
            *check_withheld_resources(
                self.version.definition, {*self._list_available_tools(), *self.version.memory.types}, self.directory
            ),
        ]
        return sorted(problems, key=lambda problem: problem.severity)

    def _list_available_tools(self) -> Collection[str]:
        """Return the names of the tools that can be enabled. The engine's subclass overrides this."""
        return ()

    def save(self, path: str | PathLike[str] | None = None, *, overwrite: bool = False) -> Path:
        """Write the workflow to a file, even if it has problems.

        Args:
            path: The file to write, which becomes the workflow's file. By default its current file.
            overwrite: Whether to write its current file even if that was changed, renamed or deleted externally.

        Returns:
            The absolute path of the file.

        Raises:
            WorkflowError: There is no file to write, the file was changed externally, or it cannot be written.
        """
        with self._lock:
            target = Path(path).expanduser().absolute() if path else self.path
            if target is None:
                raise WorkflowError('This workflow has no file yet. Give it one: flow.save("lesson.yaml").')
            if target.suffix.lower() == ".json" and not is_json(self.text):
                raise WorkflowError("This workflow is YAML. Give its file a name that ends in .yaml.")
            is_own_file = self.path is not None and target.resolve() == self.path.resolve()
            content = file.FileContent(self._file_content.encode(self.text), self.text)
            expected_data = b"" if self.is_outdated else self._file_content.data
            self._copy_parts(target.parent)
            file.write_workflow_file(target, content, expected_data if is_own_file and not overwrite else None)
            self._base_revision = self._file_revision
            self._file_content, self.path, self.preset = content, target, None
            self.saved_text = self.text
        for flow in list(_calling_flows):
            flow.reload_parts()
        self.changed.fire()
        return target

    def _copy_parts(self, directory: Path) -> None:
        """Write the parts that `directory` lacks. In another directory, a file of the same name must be equal."""
        if directory.resolve() == self.directory.resolve() and not self._frozen_parts:
            return
        paths = {file.get_part_path(directory, name): text for name, text in self.version.part_texts.items()}
        for path, text in paths.items():
            if path.exists() and not self._frozen_parts and Version(file.read_workflow_file(path).text).text != text:
                raise WorkflowError(Phrase("part.differs", name=path.name))
        for path, text in paths.items():
            if not path.exists():
                file.write_workflow_file(path, file.FileContent(text.encode(), text), None)

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        """Group edits into one undo step. If the `with` block raises, none of them is applied.

        Yields:
            The workflow as plain data, which the block may also modify directly.

        Raises:
            WorkflowError: The edited workflow has an unknown key or an invalid value.
        """
        with self._lock:
            if self._draft is not None:
                yield self._draft
                return
            self._draft = draft = copy_plain_data(self.version.tree.data)
            try:
                yield draft
                version = self.version.apply_data(copy_plain_data(draft))
                if self._prune_withheld_resources(draft, version):
                    version = self.version.apply_data(copy_plain_data(draft))
            except InvalidKeyError as error:
                key_path = error.path[2:] if error.path[:1] == ("nodes",) else error.path
                message = Phrase("problem.at", place=format_key_path(key_path or ["name"]), message=error.reason)
                raise EditError(message, error.path) from None
            finally:
                self._draft = None
            self._commit_version(version)

    def _prune_withheld_resources(self, data: PlainData, version: Version) -> bool:
        """Drop removed servers and fields from each node's `without`. Return whether `data` changed.

        A file stays in it, in case it is listed again.
        """
        previous = self.version.definition
        removed_resources = set(previous.resources).difference(
            version.definition.resources, self._list_available_tools(), previous.documents, previous.images
        )
        removed_resources.difference_update(version.memory.types if removed_resources else ())
        nodes = {
            name: node
            for name, node in version.definition.nodes.items()
            if removed_resources.intersection(node.get_excluded_resources())
        }
        for name, node in nodes.items():
            set_value(
                get_node_data(data, name),
                ("without",),
                [other for other in node.get_excluded_resources() if other not in removed_resources] or None,
            )
        return bool(nodes)

    def replace_text(self, text: str, *, outdated: bool = False) -> None:
        """Replace the whole workflow, as one undo step.

        Args:
            text: The new YAML or JSON text.
            outdated: Whether `text` predates the file's latest change. Saving it then requires `overwrite`.

        Raises:
            WorkflowError: `text` is not a valid workflow.
        """
        with self._lock:
            self._commit_version(Version(text), -1 if outdated else None)

    def revert(self) -> None:
        """Reload the workflow from its file. `undo` restores the discarded edits.

        Raises:
            WorkflowError: The file cannot be read, or is not a valid workflow.
        """
        with self._lock:
            content = file.read_workflow_file(self.path) if self.path else self._file_content
            version = Version(content.text)
            self._file_revision += content.text != self._file_content.text
            self._file_content, self.saved_text = content, version.text
            self._commit_version(version, self._file_revision)
            self._base_revision = self._file_revision
        self.changed.fire()

    def _commit_version(self, version: Version, base_revision: int | None = None) -> None:
        if version.text != self.text:
            self._undo_stack.append(_HistoryEntry(self.text, self._base_revision))
            self._redo_stack.clear()
            self.version = self._link_parts(version)
            self._base_revision = self._base_revision if base_revision is None else base_revision
            self.changed.fire()

    def undo(self) -> bool:
        """Undo the last edit.

        Returns:
            False if there was nothing to undo.
        """
        return self._step_through_history(self._undo_stack, self._redo_stack)

    def redo(self) -> bool:
        """Redo the last undone edit.

        Returns:
            False if there was nothing to redo.
        """
        return self._step_through_history(self._redo_stack, self._undo_stack)

    def _step_through_history(self, source: deque[_HistoryEntry], destination: deque[_HistoryEntry]) -> bool:
        with self._lock:
            if not source:
                return False
            destination.append(_HistoryEntry(self.text, self._base_revision))
            text, self._base_revision = source.pop()
            self.version = self._link_parts(Version(text))
        self.changed.fire()
        return True

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo_stack)

    def _repr_svg_(self) -> str:
        return render_svg(self.version.definition)

    def __repr__(self) -> str:
        return f"<Workflow {self.name!r}: {len(self.nodes)} nodes>"


@lru_cache(maxsize=64)
def _get_directory(file_or_cwd: Path | str) -> Path:
    """Return the parent of a Path, or a str as a Path. Cached, because every step calls it and Path() is slow."""
    return file_or_cwd.parent if isinstance(file_or_cwd, Path) else Path(file_or_cwd)
