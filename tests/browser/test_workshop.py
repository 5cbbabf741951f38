"""The studio without an API key, on a machine with too little memory for the embedded model."""

import zipfile

from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.provider import API_KEY
from support.studio import find_accessibility_violations

LOW_MEMORY_STUDIO_CELL = """
import os, tempfile
os.environ.update(MEM_LIMIT="2147483648", LESSONFLOW_CACHE=tempfile.mkdtemp(), LESSONFLOW_MODEL="", BINDER_SERVICE_HOST="binder")
lf.Studio("lesson-assistant")
"""


def submit_rehearsal_form(chat, heading, **field_values):
    form = chat.root.locator(".lf-cue")
    expect(form.get_by_role("heading")).to_contain_text(heading)
    for name, value in field_values.items():
        field = form.get_by_label("The model's reply" if name == "reply" else name, exact=True)
        field.select_option(value) if field.evaluate("field => field.tagName") == "SELECT" else field.fill(value)
    chat.get_button("Answer as the model").dblclick()


def test_fallback_options_are_listed_and_a_rehearsal_takes_both_branches(start_notebook, chat, page):
    notebook = start_notebook(LOW_MEMORY_STUDIO_CELL)
    expect(chat.root.locator(".lf-offer strong")).to_have_text(
        ["Rehearse", "Watch a recording", "Use a tiny model", "Use the workshop's gateway"]
    )
    page.screenshot(path=ROOT / "test-results/offer.png")
    assert find_accessibility_violations(page) == []
    chat.get_button("Rehearse").click()
    expect(chat.root.locator(".lf-model")).to_contain_text("you play the model")
    chat.send_message("hi")
    submit_rehearsal_form(chat, "Watch out for")
    submit_rehearsal_form(chat, "Triage: topic", level="unknown", language="English", enough_info="No", wish="plan")
    submit_rehearsal_form(chat, "Ask for topic", reply="What about?")
    chat.expect_reply("What about?")
    chat.send_message("levers")
    submit_rehearsal_form(chat, "Watch out for")
    expect(chat.root.locator(".lf-cue")).to_contain_text("Work out what the learner now wants")
    page.screenshot(path=ROOT / "test-results/rehearsal.png")
    assert find_accessibility_violations(page) == []
    submit_rehearsal_form(
        chat, "Triage: topic", topic="levers", level="basic", language="English", enough_info="Yes", wish="plan"
    )
    chat.get_button("Add to goals").click()
    chat.root.locator(".lf-cue").get_by_role("textbox").fill("You can lift.")
    submit_rehearsal_form(chat, "Learning goals")
    chat.expect_reply("Shall we start")
    assert notebook.run_python("print(state.topic, steps.goals.model, len(run.messages))") == "levers rehearsal 4"
    notebook.run_python("run.flow.configure(model='openai/gpt-4o-mini')")
    expect(chat.root.locator(".lf-model")).to_have_text("openai/gpt-4o-mini")


def test_rehearsal_form_supports_list_fields_and_tool_calls(start_notebook, chat):
    workflow_yaml = """
    tools: [recording]
    nodes:
      start: {type: start, next: plan}
      plan: {type: evaluate, fields: {parts: {type: list, fields: {title: string, minutes: number}}}, next: talk}
      talk: {type: llm, prompt: Talk., next: end}
      end: {type: end}
    """
    notebook = start_notebook(f"lf.Studio(lf.Workflow({workflow_yaml!r}), model='rehearsal')")
    chat.send_message("hi")
    form = chat.root.locator(".lf-cue")
    for index, title in enumerate(("Dropped", "Kept")):
        chat.get_button("Add to parts").click()
        form.get_by_label("title").nth(index).fill(title)
        form.get_by_label("minutes").nth(index).fill("7.5")
    chat.get_button("Remove parts 1").click()
    submit_rehearsal_form(chat, "plan")
    form.get_by_label("Call the tool").select_option(index=1)
    submit_rehearsal_form(chat, "talk", title="Plan", text="Levers")
    expect(form.get_by_label("The model's reply", exact=True)).to_be_visible()
    submit_rehearsal_form(chat, "talk", reply="Saved")
    chat.expect_reply("Saved")
    assert (
        notebook.run_python("print(state.parts, run.documents[0].text)") == "[{'title': 'Kept', 'minutes': 7.5}] Levers"
    )


def test_recording_is_labelled_and_replays_every_turn(start_notebook, chat, page):
    notebook = start_notebook(LOW_MEMORY_STUDIO_CELL)
    chat.get_button("Watch a recording").click()
    expect(chat.root.get_by_role("status")).to_contain_text("A recording. No model is answering now.")
    expect(chat.root.get_by_role("status")).to_contain_text("a rehearsal that a large language model played")
    expect(chat.message_input).to_have_count(0)
    turn_count = sum(message.role == "user" for message in lf.replay("lesson-assistant").messages)
    for sent_count in range(1, turn_count + 1):
        expect(chat.root.locator(".lf-user")).to_have_count(sent_count)
        chat.get_button("Next message").click() if sent_count < turn_count else expect(
            chat.get_button("Next message")
        ).to_have_count(0)
    page.screenshot(path=ROOT / "test-results/recording.png")
    assert (
        notebook.run_python("print(run.status, len(lf.runs()), 'Work out' in str(steps[1].request))")
        == "finished 0 True"
    )
    chat.get_button("Leave the recording").click()
    expect(chat.get_button("Rehearse")).to_be_visible()


def test_gateway_retries_a_failed_step_and_its_key_is_not_in_widget_state(start_notebook, chat, provider):
    notebook = start_notebook(LOW_MEMORY_STUDIO_CELL)
    chat.send_message("levers")
    expect(chat.root.get_by_role("alert")).to_contain_text("GB of free memory")
    chat.get_button("Use the workshop's gateway").click()
    chat.root.get_by_label("Address").fill(provider.environment["OPENAI_API_BASE"])
    for key in ("a-wrong-key", API_KEY):
        chat.root.get_by_label("Workshop key").fill(key)
        chat.get_button("Connect").click()
        if key != API_KEY:
            expect(chat.root).to_contain_text("did not accept that key")
    chat.expect_reply("Shall we start")
    expect(chat.root.locator(".lf-model")).to_have_text("litellm_proxy/workshop")
    assert API_KEY not in notebook.run_python("import ipywidgets; print(ipywidgets.Widget.get_manager_state())")


def test_workflow_archive_is_downloaded_and_uploaded_with_its_documents(start_notebook, editor, chat, page):
    workflow_yaml = "name: Mine\ndocuments: [notes.md]\nnodes: {start: {type: start, next: end}, end: {type: end}}\n"
    notes = " ".join(str(hash((number, 1))) for number in range(300_000))
    notebook = start_notebook("lf.Studio('mine.yaml')", files={"mine.yaml": workflow_yaml, "notes.md": notes})
    editor.get_button("More").click()
    with page.expect_download() as download:
        editor.click_menu_item("Download with its documents")
    download.value.save_as(download.value.suggested_filename)
    assert zipfile.ZipFile("mine.zip").namelist() == ["mine.yaml", "notes.md"]
    editor.get_button("More").click()
    editor.click_menu_item("Open or upload another workflow")
    file_input = editor.root.locator("input[type=file]")
    file_input.set_input_files({"name": "holiday.zip", "mimeType": "application/zip", "buffer": b"no zip"})
    expect(editor.root.get_by_role("alert")).to_contain_text("holiday.zip is not a packed workflow")
    file_input.set_input_files("mine.zip")
    expect(editor.root.get_by_role("status")).to_contain_text('lf.Studio("mine/mine.yaml")')
    editor.expect_nodes("start", "end")
    assert (notebook.directory / "mine/notes.md").read_text() == notes
    editor.get_button("More").click()
    editor.click_menu_item("Open or upload another workflow")
    expect(editor.root.locator(".lf-card", has_text="mine/mine.yaml")).to_be_visible()


def test_studio_runs_in_jupyter_notebook_7(lab, page, editor, chat, start_notebook):
    notebook = start_notebook("lf.Studio('lesson-assistant')")
    page.goto(f"{lab.base_url}/notebooks/{notebook.directory.name}/test.ipynb?token={lab.token}")
    expect(page.locator("#jp-NotebookLogo")).to_be_visible()
    expect(page.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    chat.send_message("levers", "Shall we start")
    editor.open_node("ask")
    editor.fill_and_blur(editor.get_field("Label"), "Ask first")
    expect(editor.root.locator(".lf-bar").first).to_contain_text("not saved")
