from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.workflow.file import ChangedOnDiskError, MissingOnDiskError
from support.workflows import COMMENTED_LESSON, list_errors, write_and_load


def test_without_survives_disabling_and_enabling_a_tool(quiz):
    quiz.configure(tools=None, mcp_servers=None)
    assert list_errors(quiz) == []
    quiz.configure(tools=["web_search"])
    assert quiz.nodes["ask"].without == ("web_search",)


def test_recreating_a_renamed_file_requires_overwrite(quiz):
    quiz.save("quiz.yaml").rename("other.yaml")
    with pytest.raises(MissingOnDiskError, match="renamed"):
        quiz.save()
    assert not Path("quiz.yaml").exists()
    assert quiz.save(overwrite=True).exists()


@pytest.mark.parametrize(
    "restore_edits",
    [lambda quiz, _: quiz.undo(), lambda quiz, edited_text: quiz.replace_text(edited_text, outdated=True)],
)
def test_saving_restored_edits_over_a_newer_file_requires_overwrite(quiz, restore_edits):
    quiz.save("quiz.yaml")
    quiz.configure(name="Mine")
    edited_text = quiz.text
    quiz.path.write_text(quiz.saved_text + "# theirs\n")
    quiz.revert()
    restore_edits(quiz, edited_text)
    with pytest.raises(ChangedOnDiskError):
        quiz.save()
    quiz.save(overwrite=True)
    quiz.configure(name="Mine again")
    assert "Mine again" in quiz.save().read_text()


def test_saving_over_an_external_change_requires_overwrite():
    flow = write_and_load()
    flow.configure(name="Mine")
    flow.path.write_text(COMMENTED_LESSON + "# theirs\n")
    with pytest.raises(lf.WorkflowError, match="changed on disk"):
        flow.save()
    assert flow.path.read_text().endswith("# theirs\n")
    assert "Mine" in flow.save(overwrite=True).read_text()


def test_preset_is_read_only():
    flow = lf.load("blank")
    flow.configure(name="Mine")
    with pytest.raises(lf.WorkflowError, match="no file yet"):
        flow.save()
    assert lf.load("blank").name != "Mine"
