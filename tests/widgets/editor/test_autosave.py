"""Autosave loses no version without confirmation, for any sequence of edits, restarts and changes on disk."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import lessonflow as lf
from lessonflow.widgets.editor.autosave import Autosave, load_drafts
from lessonflow.widgets.editor.gallery import build_gallery
from lessonflow.widgets.editor.saving import save_workflow

NOTEBOOKS = ("a.ipynb", "b.ipynb")
notebook_names = st.sampled_from(NOTEBOOKS)


def get_version_id(text):
    return lf.Workflow(text).version.definition.description


class AutosaveMachine(RuleBasedStateMachine):
    """Two notebooks that edit one file. Each edit and each change on disk creates a version with a unique id.

    A version may be lost only after a further edit, or after its user has confirmed discarding it.
    """

    def __init__(self):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=self.home))
        self.file, self.version_count = Path("flow.yaml"), 0
        self.editors, self.parent = {}, {"v0": None}
        self.unsaved = {name: set() for name in NOTEBOOKS}
        self.file.write_text("description: v0\n")
        for name in NOTEBOOKS:
            Path(name).touch()

    def create_version(self, parent):
        self.version_count += 1
        self.parent[f"v{self.version_count}"] = parent
        return f"v{self.version_count}"

    def get_ancestors(self, name):
        return {name} | self.get_ancestors(self.parent[name]) if name else set()

    def activate_notebook(self, notebook):
        os.environ["JPY_SESSION_NAME"] = str(Path(notebook).absolute())
        return self.editors.get(notebook)

    @initialize()
    def open_notebooks(self):
        for notebook in NOTEBOOKS:
            self.restart_kernel(notebook)
            self.edit_workflow(notebook)

    @rule(notebook=notebook_names)
    def restart_kernel(self, notebook):
        self.activate_notebook(notebook)
        flow = lf.load(self.file)
        self.editors[notebook] = flow, Autosave(flow, restore=True)

    @rule(notebook=notebook_names)
    def edit_workflow(self, notebook):
        flow, _ = self.activate_notebook(notebook)
        previous_version = get_version_id(flow.text)
        flow.configure(description=(new_version := self.create_version(previous_version)))
        self.unsaved[notebook] = self.unsaved[notebook] - {previous_version} | {new_version}

    @rule()
    def change_on_disk(self):
        self.file.write_text(f"description: {self.create_version(None)}\n")

    @rule(notebook=notebook_names)
    def reopen_changed_file(self, notebook):
        """Combine three rules that random search seldom runs consecutively."""
        self.change_on_disk()
        self.restart_kernel(notebook)
        self.answer_notice(notebook, keep=True)

    @rule()
    def rename_on_disk(self):
        self.file = self.file.rename(f"renamed-{self.create_version(None)}.yaml")

    @rule(notebook=notebook_names, answer=st.sampled_from(["cancel", "overwrite", "load", "save as"]))
    def save_with_answer(self, notebook, answer):
        flow, _ = self.activate_notebook(notebook)
        current_version, disk_versions = (
            get_version_id(flow.text),
            flow.path.exists() and get_version_id(flow.path.read_text()),
        )
        outcome = save_workflow(flow, None).outcome
        if outcome == "saved":
            assert disk_versions in self.get_ancestors(current_version), (
                "the file was overwritten or recreated without confirmation"
            )
        elif answer == "overwrite":
            assert save_workflow(flow, None, overwrite=True).outcome == "saved"
        elif answer == "save as":
            assert save_workflow(flow, f"copy-{self.create_version(None)}").outcome == "saved"
        elif answer == "load" and outcome == "changed":
            flow.revert()
        else:
            return
        self.unsaved[notebook].discard(current_version)

    @rule(notebook=notebook_names)
    def undo_edit(self, notebook):
        flow, _ = self.activate_notebook(notebook)
        previous_version = get_version_id(flow.text)
        if flow.undo():
            self.unsaved[notebook].discard(previous_version)
            self.unsaved[notebook] |= {get_version_id(flow.text)} if flow.modified else set()

    @rule(notebook=notebook_names, keep=st.booleans())
    def answer_notice(self, notebook, keep):
        flow, autosave = self.activate_notebook(notebook)
        if autosave.notice and not keep:
            self.unsaved[notebook].discard(
                get_version_id(flow.text if autosave.notice == "restored" else autosave.offered_draft.text)
            )
        autosave.resolve_notice(keep=keep)

    @invariant()
    def check_unsaved_versions_are_recoverable(self):
        disk_versions = {get_version_id(path.read_text()) for path in Path().glob("*.yaml")}
        for notebook in NOTEBOOKS:
            self.activate_notebook(notebook)
            assert self.unsaved[notebook] <= disk_versions | {
                get_version_id(draft.text) for draft in load_drafts().values()
            }
            self.unsaved[notebook] -= disk_versions


def test_no_version_is_lost_without_confirmation(tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "")
    AutosaveMachine.home = tmp_path
    run_state_machine_as_test(AutosaveMachine, settings=settings(max_examples=25, stateful_step_count=25))


@pytest.fixture
def edited_file():
    """A workflow file with an unsaved edit that sets its name to "Mine"."""
    lf.load("blank").save("flow.yaml")
    lf.Editor("flow.yaml").flow.configure(name="Mine")
    return Path("flow.yaml")


def test_restored_outdated_draft_requires_overwrite_after_a_restart(edited_file):
    edited_file.write_text("name: Theirs\n")
    lf.Editor(edited_file)._resolve_draft(True)
    reopened = lf.Editor(edited_file)
    reopened._resolve_draft(True)
    assert (reopened.flow.name, reopened._navigation._save_workflow(None, False).outcome) == ("Mine", "changed")
    assert edited_file.read_text() == "name: Theirs\n"


def test_each_change_on_disk_keeps_a_separate_draft(edited_file):
    edited_file.write_text("name: Theirs\n")
    lf.Editor(edited_file).flow.configure(name="Mine again")
    edited_file.write_text("name: Theirs again\n")
    editor, names = lf.Editor(edited_file), []
    for _ in range(2):
        editor._resolve_draft(True)
        names.append(editor.flow.name)
    assert names == ["Mine again", "Mine"]


def test_two_notebooks_on_one_preset_keep_separate_drafts(monkeypatch):
    def open_editor_in(notebook):
        Path(notebook).touch()
        monkeypatch.setenv("JPY_SESSION_NAME", str(Path(notebook).absolute()))
        return lf.Editor("blank")

    open_editor_in("a.ipynb").flow.configure(name="A")
    other = open_editor_in("b.ipynb")
    assert (other.flow.name, other._navigation.current.autosave.notice) == ("My workflow", None)
    other.flow.configure(name="B")
    open_editor_in("b.ipynb")._resolve_draft(False)
    assert open_editor_in("a.ipynb").flow.name == "A"
    Path("a.ipynb").unlink()
    assert open_editor_in("a, renamed.ipynb").flow.name == "A"


def test_renamed_file_is_not_recreated_and_its_draft_is_offered(edited_file):
    editor = lf.Editor(edited_file)
    edited_file.rename("lesson.yaml")
    assert (editor._navigation._save_workflow(None, False).outcome, edited_file.exists()) == ("missing", False)
    renamed = lf.Editor("lesson.yaml")
    renamed._resolve_draft(True)
    assert (renamed._navigation._save_workflow(None, False).outcome, lf.load("lesson.yaml").name) == ("saved", "Mine")


def test_gallery_offers_the_draft_of_a_deleted_file(edited_file):
    edited_file.unlink()
    (orphan,) = build_gallery("en").orphaned_drafts
    lf.Editor()._recover_draft(orphan.source)
    assert (orphan.name, lf.load("mine.yaml").name, build_gallery("en").orphaned_drafts) == ("Mine", "Mine", [])


def test_gallery_offers_the_draft_of_a_workflow_without_a_file():
    lf.Editor(lf.Workflow("name: Drafted\n")).flow.configure(description="Mine")
    lf.Editor("blank").flow.configure(description="These come back with the preset")
    (orphan,) = build_gallery("en").orphaned_drafts
    lf.Editor()._recover_draft(orphan.source)
    assert (get_version_id(Path("drafted.yaml").read_text()), build_gallery("en").orphaned_drafts) == ("Mine", [])


def test_corrupt_draft_file_is_ignored(edited_file):
    (draft,) = load_drafts()
    shutil.copy(draft, draft.with_name("copy")).write_text("{")
    assert lf.Editor(edited_file).flow.name == "Mine"
