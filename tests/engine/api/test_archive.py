import zipfile
from pathlib import Path

import pytest

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

MINIMAL_WORKFLOW = "nodes: {start: {type: start, next: end}, end: {type: end}}\n"


def write_zip(files):
    with zipfile.ZipFile("sent.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "sent.zip"


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in Path(directory).rglob("*") if path.is_file())


def test_archive_contains_only_the_workflow_and_its_documents():
    Path("noter").mkdir()
    for name in ("noter/mål.md", "marks.csv", "atlas.py"):
        Path(name).write_text("Levers")
    head = "# Mine\ndocuments: [noter/mål.md]\nmcp_servers: {atlas: {command: python, args: [atlas.py]}}"
    workflow = build_workflow(CHAT_LOOP_NODES.replace("wait:", "without: [atlas], wait:"), head)
    workflow.save("lesson.yaml")
    workflow.trust("atlas")
    run = workflow.start(ScriptedModel())
    run.send("A learner's text")
    lf.keep_case(run, run.steps.talk)
    workflow.configure(name="Edited since")
    copy = lf.unpack(workflow.pack("lesson.zip"))
    assert (copy.text, list(copy.untrusted)) == (workflow.text, ["atlas"])
    assert list_files("lesson") == ["lesson.yaml", "noter/mål.md"]
    assert lf.unpack("lesson.zip").path.parent.name == "lesson-2"
    with pytest.raises(lf.WorkflowError, match="unpack"):
        lf.load("lesson.zip")


def test_unpacking_revokes_an_earlier_approval_for_the_same_directory():
    first = lf.unpack(
        write_zip({"a.yaml": MINIMAL_WORKFLOW + "mcp_servers: {atlas: {command: python, args: [notes.txt]}}"})
    )
    first.trust("atlas")
    first.path.parent.rename("elsewhere")
    assert list(lf.unpack("sent.zip").untrusted) == ["atlas"]


@pytest.mark.parametrize(
    "head",
    [
        "description: my-own-secret-value",
        "documents: [notes.md]",
        "mcp_servers: {a: {url: 'https://example.org/mcp?token=0123456789abcdefgh'}}",
        "mcp_servers: {a: {command: x, args: [--api-key, 0123456789abcdefgh]}}",
    ],
)
def test_no_key_is_packed(head, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "my-own-secret-value")
    Path("notes.md").write_text("The key is my-own-secret-value")
    with pytest.raises(lf.WorkflowError, match="Remove it"):
        build_workflow(CHAT_LOOP_NODES, head).pack("lesson.zip")
    assert not Path("lesson.zip").exists()


def test_only_referenced_documents_are_extracted_inside_the_new_directory():
    names = ["../out.md", "/out.md", ".env.md", "run.py", "C:/out.md", "a\\..\\..\\out.md", "fine.md"]
    files = dict.fromkeys([*names, "unnamed.md", "voila.py"], "text")
    Path("here").mkdir()
    lf.unpack(
        write_zip({"a.yaml": f"{MINIMAL_WORKFLOW}documents: {[n.replace(chr(92), '/') for n in names]}", **files}),
        "here",
    )
    assert list_files(".") == ["here/a/a.yaml", "here/a/fine.md", "sent.zip"]


def test_rezipped_directory_and_bare_workflow_file_can_be_unpacked():
    rezipped_files = {
        "__MACOSX/Lesson/._a.yaml": "x",
        "Lesson/a.yaml": MINIMAL_WORKFLOW + "documents: [å.md]",
        "Lesson/a\u030a.md": "x",
    }
    assert lf.unpack(write_zip(rezipped_files)).check() == []
    Path("Bare.YML").write_text(MINIMAL_WORKFLOW)
    assert lf.unpack("Bare.YML").path == Path("Bare/Bare.YML").absolute()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"photo.png": "x"}, "no workflow file"),
        ({"a.yaml": "nodes: {a: {type: llm, promt: x}}"}, r"a.yaml: Line 1.*prompt"),
        ({"a.yaml": MINIMAL_WORKFLOW + "documents: [a.md]", "a.md": bytes(60_000_000)}, "more than 50,000,000 bytes"),
    ],
)
def test_failed_unpack_leaves_no_files(files, message):
    with pytest.raises(lf.LessonflowError, match=message):
        lf.unpack(write_zip(files))
    assert [path.name for path in Path().iterdir()] == ["sent.zip"]
