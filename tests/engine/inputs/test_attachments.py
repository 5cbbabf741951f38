"""Documents, images, attachments and forms in a run."""

from pathlib import Path

import pytest

import lessonflow as lf
from support import samples
from support.provider import ErrorResponse
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_tool_call_reply, build_workflow, get_request_text

FORM = """
    start: {type: start, next: form}
    form:
      type: form
      prompt: Hand in.
      fields:
        maximum: number
        level: {type: enum, values: [low, high]}
        bonus: {type: number, required: false}
        test: file
        work: files
        extra: {type: files, required: false}
      next: talk
    talk: {type: llm, prompt: "Out of {{ state.maximum }}.", without: [work], wait: true, next: form}
"""


@pytest.fixture(autouse=True)
def write_sample_files(isolate_working_directory):
    Path("test.txt").write_text("What is a lever?")
    Path("ada.docx").write_bytes(samples.build_docx("A secret bar"))
    Path("class.csv").write_text("name;answer\nBo;A bar\n")
    Path("broken.pdf").write_text("Hello")
    Path("lever.png").write_bytes(samples.build_image())


def test_small_document_is_sent_in_full_unless_listed_in_without():
    workflow = build_workflow(CHAT_LOOP_NODES, "documents: [test.txt, ada.docx]")
    workflow.update_node("talk", without=["ada.docx"])
    run = workflow.start(ScriptedModel())
    run.send("hi")
    Path("test.txt").write_text("Changed since")
    assert '<document name="test.txt">\nWhat is a lever?' in get_request_text(run.steps.talk.request)
    assert "secret" not in get_request_text(run.steps.talk.request)


def test_large_document_is_searched_and_the_search_is_recorded():
    pages = ["Filler about nothing much. " * 60] * 60
    pages[41], pages[7] = "The fulcrum is the pivot.", "A crowbar is a lever."
    Path("book.pdf").write_bytes(samples.build_pdf(*pages))
    reply = "See page 42, p. 8 and page 99."
    model = ScriptedModel(talk=[build_tool_call_reply("search_documents", query="crowbars crowbar"), reply])
    run = build_workflow(CHAT_LOOP_NODES, "documents: [book.pdf, test.txt]").start(model)
    run.send("What is a fulcrum?")
    first_request = get_request_text(model.requests[0])
    assert "[book.pdf, page 42]\nThe fulcrum" in first_request
    assert "too long to give whole" in first_request
    assert "What is a lever?" in first_request
    assert run.steps.talk.tool_calls[1].result.startswith("[book.pdf, page 8]")
    assert run.messages[-1].text == "See page 42, p. 8 and page 99 ⚠ (the model was not shown page 99)."
    assert run.steps.talk.output == reply


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../test.txt", "outside"),
        ("link.txt", "outside"),
        (".hidden.txt", "hidden"),
        ("gone.txt", "not in the workflow's directory"),
    ],
)
def test_workflow_cannot_read_outside_its_directory(name, message):
    Path("own").mkdir()
    Path("own/link.txt").symlink_to("../test.txt")
    Path("own/.hidden.txt").write_text("x")
    workflow = build_workflow(CHAT_LOOP_NODES)
    workflow.save("own/flow.yaml")
    run = workflow.start(ScriptedModel())
    run.send("hi")
    workflow.configure(documents=[name])
    assert message in workflow.check()[0].message
    with pytest.raises(lf.StepError, match=message):
        run.send("again")


def test_attachments_require_the_workflow_setting():
    workflow = build_workflow(CHAT_LOOP_NODES)
    run = workflow.start(ScriptedModel(), "runs.db")
    with pytest.raises(lf.RunError, match="does not let users add files"):
        run.send("hi", files=["ada.docx"])
    workflow.configure(allow_user_files=True)
    for name, error, message in (("lever.png", lf.RunError, "add images"), ("broken.pdf", lf.FileError, "is broken")):
        with pytest.raises(error, match=message):
            run.send("hi", files=["ada.docx", name])
    assert run.messages == []
    (reply,) = run.send("hi")
    run.send("", files="ada.docx")
    run.close()
    run = lf.resume(run.id, "runs.db", ScriptedModel())
    assert (run.messages[2].files, "A secret bar" in get_request_text(run.steps.talk.request)) == (("ada.docx",), True)
    run.rewind(reply.id)
    assert not any(b"secret bar" in path.read_bytes() for path in Path().glob("runs.db*") if path.is_file())


def test_images_are_sent_only_to_a_model_that_supports_them(provider):
    workflow = build_workflow(CHAT_LOOP_NODES, "images: [lever.png]\nallow_user_images: true")
    workflow.start("openai/gpt-4o-mini").send("hi")
    assert provider.requests[0]["messages"][-1]["content"][1]["image_url"]["url"].startswith("data:image/jpeg")
    provider.queue = [ErrorResponse(400, "This model does not support image input")]
    for model in ("local", "openai/gpt-3.5-turbo", "openai/unlisted"):
        with pytest.raises(lf.StepError, match=f"lever.png is an image, and {model} cannot see"):
            workflow.start(model).send("hi")
    run = workflow.start("local")
    with pytest.raises(lf.ModelError, match="cannot see"):
        run.send("hi", files=["lever.png"])
    assert run.status == "waiting"


def test_form_stays_open_after_a_broken_file_and_keeps_other_values():
    run = build_workflow(FORM).start(ScriptedModel(), "runs.db")
    run.send("hi")
    with pytest.raises(lf.RunError, match="waits for a form"):
        run.send("words")
    with pytest.raises(lf.RunError, match=r"(?s)level: an answer is needed.*work: broken.pdf is broken"):
        run.submit({"maximum": "7,5", "test": "test.txt", "work": ["ada.docx", "broken.pdf"]})
    run.close()
    Path("test.txt").unlink()
    run = lf.resume(run.id, "runs.db", ScriptedModel())
    assert run.waiting_for == "form"
    run.submit({"level": "HIGH", "work": ["ada.docx", lf.Library().add("class.csv")], "extra": "broken.pdf"})
    assert run.state == {
        "maximum": 7.5,
        "level": "high",
        "test": {"name": "test.txt", "text": "What is a lever?"},
        "work": [
            {"name": "ada.docx", "text": "A secret bar"},
            {"name": "class.csv", "text": "name | answer\nBo | A bar", "rows": [{"name": "Bo", "answer": "A bar"}]},
        ],
        "extra": [],
    }
    assert ("Left out: broken.pdf" in run.messages[2].text, run.messages[2].files) == (True, ())
    assert (
        "What is a lever?" in get_request_text(run.steps.talk.request),
        "secret" in get_request_text(run.steps.talk.request),
    ) == (
        True,
        False,
    )


def test_second_form_submission_replaces_all_earlier_values():
    run = build_workflow(FORM).start(ScriptedModel())
    answers = {"maximum": 1, "level": "low", "work": "ada.docx"}
    run.send("hi")
    run.submit(answers | {"test": "test.txt", "bonus": 2})
    run.send("again")
    with pytest.raises(lf.RunError, match=r"(?s)no field .tset.*Did you mean.*two ways"):
        run.submit({"tset": "x", "maximum": "1.000"})
    run.submit(answers | {"test": "class.csv"})
    assert "bonus" not in run.state
    assert "What is a lever?" not in get_request_text(run.steps.talk.request)


def test_optional_field_requires_a_has_check():
    workflow = build_workflow(FORM)
    workflow.update_node("talk", prompt="{{ state.bonus }} {{ state.test.txt }}")
    errors = " ".join(problem.message for problem in workflow.check())
    assert 'Did you mean "text"' in errors
    assert "has(state.bonus)" in errors


@pytest.mark.parametrize(
    ("search_query", "expected"), [("", "Why?\nWhat is a fulcrum?"), ("levers {{ message }}", "levers Why?")]
)
def test_search_uses_the_recent_messages_or_the_search_query_and_never_the_prompt(search_query, expected):
    Path("book.pdf").write_bytes(samples.build_pdf(*["Filler about nothing much. " * 60] * 60))
    workflow = build_workflow(CHAT_LOOP_NODES, "documents: [book.pdf]")
    workflow.update_node("talk", prompt="Be a friendly tutor.", search_query=search_query)
    run = workflow.start(ScriptedModel())
    run.send("What is a fulcrum?")
    run.send("Why?")
    assert run.steps.talk.tool_calls[0].arguments == {"query": expected}
