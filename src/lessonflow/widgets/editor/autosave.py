"""Persist unsaved edits as drafts, so that they survive a kernel restart. Each editor writes its own file."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from lessonflow._util.disk import PRIVATE_DIRECTORY, ensure_private_directory, write_atomically
from lessonflow._util.ids import generate_id
from lessonflow.errors import WorkflowError
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow


class AutosaveDraft(msgspec.Struct):
    text: str
    base: str
    """The digest of the saved text that `text` is based on."""
    outdated: bool = False
    """Whether `text` is based on an even older revision of the file."""
    file: str = ""
    notebook: str = ""
    time: float = 0
    sourceless: bool = False
    """Whether the workflow has neither a file nor a preset, like one built from a plan, and so cannot be reopened."""

    @property
    def is_orphaned(self) -> bool:
        """Whether the workflow's file has been renamed, moved or deleted, or has never existed."""
        return self.sourceless or (bool(self.file) and not Path(self.file).exists())


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _get_notebook_path() -> str:
    """Return the path of this kernel's notebook, as set by Jupyter Server."""
    return os.environ.get("JPY_SESSION_NAME", "")


def load_drafts() -> dict[Path, AutosaveDraft]:
    """Return the drafts by path, newest first. Those of another notebook are excluded while that notebook exists."""
    drafts_by_path = {}
    for path in (PRIVATE_DIRECTORY / "drafts").absolute().glob("[!.]*"):
        with suppress(OSError, msgspec.DecodeError):
            draft = msgspec.json.decode(path.read_bytes(), type=AutosaveDraft)
            if draft.notebook in ("", _get_notebook_path()) or not Path(draft.notebook).exists():
                drafts_by_path[path] = draft
    return dict(sorted(drafts_by_path.items(), key=lambda entry: -entry[1].time))


class Autosave:
    def __init__(self, flow: EditableWorkflow, *, restore: bool) -> None:
        """If `restore` is false, an existing draft is offered but never applied automatically."""
        self._flow = flow
        self._directory = ensure_private_directory("drafts")
        self._draft_path: Path | None = None
        self._written_state: tuple[object, ...] = ()
        self._is_restored = False
        base_digest, file_prefix = _compute_digest(flow.saved_text), self._file_prefix
        self._offered_drafts = {
            path: draft
            for path, draft in load_drafts().items()
            if path.name.startswith(file_prefix) or (draft.is_orphaned and draft.base == base_digest)
        }
        # A draft of another revision would revert a later change to the file, so it is only offered.
        if (
            restore
            and (draft := self.offered_draft)
            and draft.base == base_digest
            and not draft.outdated
            and not draft.is_orphaned
        ):
            with suppress(WorkflowError):
                flow.replace_text(draft.text)
                self._is_restored = True
        flow.changed.connect(self.sync_draft)
        self.sync_draft()

    @property
    def _file_prefix(self) -> str:
        return _compute_digest(self._flow.source or self._flow.saved_text)

    @property
    def offered_draft(self) -> AutosaveDraft | None:
        """The newest draft that this editor did not write."""
        return next(iter(self._offered_drafts.values()), None)

    @property
    def notice(self) -> Literal["restored", "offered"] | None:
        """The notice to display: "restored" after a draft was applied, or "offered" while one awaits a decision."""
        if self._is_restored and self._flow.modified:
            return "restored"
        return "offered" if self._offered_drafts else None

    def sync_draft(self) -> None:
        flow, previous_path = self._flow, self._draft_path
        if flow.modified:
            if previous_path is None or not previous_path.name.startswith(self._file_prefix):
                self._draft_path = self._directory / f"{self._file_prefix}.{generate_id()}.json"
            self._write_draft()
        else:
            self._draft_path, self._is_restored = None, False
        if previous_path and previous_path != self._draft_path:
            previous_path.unlink(missing_ok=True)
        for path, draft in list(self._offered_drafts.items()):
            if draft.text == flow.text:
                self._discard_offer(path)

    def _write_draft(self) -> None:
        assert self._draft_path
        flow = self._flow
        state = (flow.text, flow.saved_text, flow.is_outdated)
        if state != self._written_state or not self._draft_path.exists():
            base_digest, workflow_path = _compute_digest(flow.saved_text), str(flow.path or "")
            draft = AutosaveDraft(
                flow.text,
                base_digest,
                flow.is_outdated,
                workflow_path,
                _get_notebook_path(),
                time.time(),
                not flow.source,
            )
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._draft_path, msgspec.json.encode(draft))
            self._written_state = state

    def _discard_offer(self, path: Path) -> None:
        """Delete an offered draft, unless its editor has since written newer edits to it."""
        offered_draft = self._offered_drafts.pop(path)
        with suppress(OSError):
            if msgspec.json.decode(path.read_bytes(), type=AutosaveDraft).text == offered_draft.text:
                path.unlink()

    def resolve_notice(self, *, keep: bool) -> None:
        """Keep or discard the draft that the current notice refers to."""
        notice, self._is_restored = self.notice, False
        if notice == "restored" and not keep:
            self._flow.revert()
        elif notice == "offered":
            path, draft = next(iter(self._offered_drafts.items()))
            self._restore_draft(draft) if keep else self._discard_offer(path)

    def _restore_draft(self, draft: AutosaveDraft) -> None:
        """Apply `draft`. The unsaved edits that it replaces become an offered draft."""
        flow, own_path = self._flow, self._draft_path
        if own_path:
            self._write_draft()
            self._offered_drafts[own_path], self._draft_path = (
                msgspec.json.decode(own_path.read_bytes(), type=AutosaveDraft),
                None,
            )
        flow.replace_text(draft.text, outdated=draft.outdated or draft.base != _compute_digest(flow.saved_text))
