from pathlib import Path

import pytest

import lessonflow as lf
from support.workflows import COMMENTED_LESSON, write_and_load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_file_round_trips_in_any_encoding_and_line_ending(encoding, newline):
    flow = write_and_load(COMMENTED_LESSON.replace("\n", newline), encoding)
    assert flow.nodes == lf.Workflow(COMMENTED_LESSON).nodes
    assert flow.save("copy.yaml").read_bytes() == Path("lesson.yaml").read_bytes()


def test_edit_preserves_windows_line_endings():
    flow = write_and_load(COMMENTED_LESSON.replace("\n", "\r\n"))
    flow.update_node("end", message="Hej")
    assert flow.save().read_bytes() == COMMENTED_LESSON.replace("Bye", "Hej").replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("        prompt: |", "        promt: |", r'Line 10 .*"promt" is not a known key. Did you mean "prompt"'),
        ("name: ", "Name: ", r'Line 3: "Name" is not a known key. Did you mean "name"'),
        ("wait: true", "wait: maybe", "Line 24 .*true or false"),
        ("    end: {", "    ask: {", 'Line 25: "ask" is given twice'),
        ("        next: enough", "\tnext: enough", "Line 17 .*not tabs"),
        ("'Bye'", "{{ state.x }}", "Line 25: put quotes"),
        ("if: state", "if: ! state", 'Line 21: put quotes around text that begins with "!"'),
        ("format: 3", "format: 4", "format 4.*Upgrade"),
        ("format: 3", "model: huggingface/https://example.org", "cannot name a provider's address"),
        (COMMENTED_LESSON, "", "not a workflow"),
        (COMMENTED_LESSON, "PK\x03\x04\0", "not a workflow"),
        (COMMENTED_LESSON, "a: " + "[" * 100, "nested more than 32"),
        (
            COMMENTED_LESSON,
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(30)),
            "at most 200,000",
        ),
        (COMMENTED_LESSON, "#" * 2_000_001, "at most 2 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_file_error_has_line_and_hint(old, new, message):
    with pytest.raises(lf.WorkflowError, match=message):
        write_and_load(COMMENTED_LESSON.replace(old, new))


def test_unknown_node_type_is_a_problem_with_line_and_hint():
    flow = write_and_load(COMMENTED_LESSON.replace("type: condition", "type: conditional"))
    (problem,) = [problem for problem in flow.check() if problem.path == ("type",)]
    assert 'Did you mean "condition"' in problem.message
    assert flow.version.find_problem_line(problem) == 19


def test_missing_file_error_suggests_the_closest_preset():
    with pytest.raises(lf.WorkflowError, match='Did you mean "lesson-assistant"'):
        lf.load("lesson_assistant")


def test_failed_save_leaves_the_file_intact(monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    flow = write_and_load()
    flow.configure(name="Mine")
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(lf.WorkflowError, match="No space left"):
        flow.save()
    assert [path.read_text() for path in Path().iterdir()] == [COMMENTED_LESSON]
