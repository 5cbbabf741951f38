import io
import os
import sys
import threading
import zipfile
from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from support import examiner, samples
from support.lab import ROOT
from support.provider import ErrorResponse, Stream
from support.studio import find_accessibility_violations

FIRST_NAMES = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo"]
NAMES = [f"{first} {last}" for last in ("Berg", "Dahl", "Falk") for first in FIRST_NAMES]


def upload_files(container, files):
    payloads = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    container.locator("input[type=file]").set_input_files(payloads)


def create_essay(number):
    """Each bit of `number` selects one sentence."""
    parts = ["It turns on a fulcrum.", "It lifts a load.", "The effort is on an arm.", "It is long."]
    doubt = " Or perhaps not." * (number == 21) + f" {examiner.DISCLOSURE}." * (number == 12)
    return " ".join(part for bit, part in enumerate(parts) if number >> bit & 1) + f"{doubt} <b>Essay</b> {number}"


def create_moodle_zip(essays):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, data in essays.items():
            archive.writestr(f"{NAMES[number]}_{1000 + number}_assignsubmission_file/essay.docx", data)
    return buffer.getvalue()


def test_a_class_is_graded_from_upload_to_downloaded_gradebook(start_notebook, chat, editor, page, provider):
    failing_numbers, release_reply = {"13"}, threading.Event()

    def respond(body):
        prompt, answer = body["messages"][0]["content"], body["messages"][-1]["content"]
        if answer.split()[-1] in failing_numbers and "Mark question 2" in prompt:
            return ErrorResponse(400, "No.")
        if answer.endswith(" 29") and "Mark question 2" in prompt:
            release_reply.wait(30)
        return examiner.create_reply(
            prompt, answer, body.get("response_format", {}).get("json_schema", {}).get("schema")
        )

    def count_grading_requests():
        return sum("level_1" in str(body) for body in provider.requests)

    def take_screenshot(name):
        page.screenshot(path=ROOT / f"test-results/grading-{name}.png")

    def download_file(button):
        with page.expect_download() as download:
            chat.get_button(button).click()
        return download.value.path().read_bytes()

    notebook = start_notebook(
        'lf.Library().add("scheme.txt")\nlf.Studio("grading")', files={"scheme.txt": "Two points for the fulcrum."}
    )
    provider.respond = respond
    chat.send_message("hi", "Please hand in")
    test, scheme, work = (
        chat.root.get_by_role("group", name=name) for name in ("The test", "The marking scheme", "The learners' work")
    )
    pdf = samples.build_pdf("Explain a lever.")
    Path("test.pdf").write_bytes(pdf + b"\n%" + os.urandom(10_000_000).hex().encode() + pdf)
    test.locator("input[type=file]").set_input_files("test.pdf")  # Playwright takes seconds to pass 20 MB as a buffer.
    scheme.get_by_role("button", name="From the library").click()
    chat.root.get_by_role("radio", name="scheme.txt").check()
    chat.get_button("Choose").click()
    expect(chat.root.locator("[data-status=ready]")).to_have_count(2)
    chat.get_button("Submit").click()
    expect(chat.root.get_by_role("alert")).to_contain_text("still open")
    essays = {number: samples.build_docx(create_essay(number)) for number in range(20)}
    rows = "".join(
        f"2027-01-04 09:{number}:00,{NAMES[number]},p{number}@school.example,{create_essay(number)}\n"
        for number in range(20, 30)
    )
    files = {
        "7a.zip": create_moodle_zip(essays | {7: essays[7][:900]}),
        "7b.csv": f"Timestamp,Name,Email,Answer\n{rows}".encode(),
    }
    work.locator("input[type=file]").first.set_input_files(
        [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    )
    expect(work.locator(".lf-roster-counts")).to_contain_text("30")
    assert find_accessibility_violations(page) == []
    take_screenshot("form")
    chat.get_button("Submit").click()

    chat.expect_reply("Shall I mark 30 learners")
    expect(chat.root.locator(".lf-rubric-total")).to_contain_text("Out of 6 points")
    take_screenshot("total")
    chat.get_button("Open as a table").click()
    table = page.get_by_role("dialog", name="Rubric")
    table.get_by_role("textbox", name="Criterion 1, Points").fill("0,5")
    expect(table.get_by_role("status")).to_have_text("Out of 5.5 points")
    assert find_accessibility_violations(page) == []
    take_screenshot("rubric")
    table.get_by_role("button", name="Done").click()
    chat.get_button("Yes").click()
    chat.expect_reply("grade boundaries")
    chat.get_button("Yes").click()
    expect(chat.root.locator(".lf-items [data-status=active]")).to_have_text(["Jo Falk, question 2"])
    expect(chat.root.locator(".lf-items [data-status=error]")).to_have_text("Di Dahl, question 2")
    release_reply.set()
    expect(chat.root.get_by_role("alert").last).to_contain_text("1 of 58 failed")
    assert not any(word in str(provider.requests) for word in ("Berg", "Dahl", "Falk", "@school"))
    failing_numbers.clear()
    provider.requests.clear()
    chat.get_button("Retry").click()
    chat.expect_reply("Do you approve them?")
    expect(chat.log).to_contain_text("Hal Berg: ")
    assert len(provider.requests) == 1
    expect(chat.root.locator(".lf-marks-card").get_by_role("alert")).to_contain_text("call for help: Cy Dahl")
    expect(chat.root.locator(".lf-marks-card").get_by_role("status")).to_contain_text("read it yourself: Hal Berg")
    take_screenshot("card")

    chat.get_button("Check the marks").click()
    screen = page.get_by_role("dialog", name="Marks")
    expect(screen.locator("nav .lf-title").nth(3)).to_have_text("Ada Berg")
    expect(screen.locator("nav button").first).to_have_text("Cy DahlRead first")
    expect(screen.get_by_role("article", name="Cy Dahl").get_by_role("alert")).to_contain_text("call for help")
    assert find_accessibility_violations(page) == []
    take_screenshot("flagged")
    page.keyboard.press("ArrowRight")
    expect(screen.get_by_role("article", name="Hal Berg")).to_contain_text("Not marked")
    page.keyboard.press("ArrowRight")
    doubtful = screen.get_by_role("article", name="Bo Falk")
    expect(doubtful.locator("mark")).to_have_text(["fulcrum", "arm"])
    expect(doubtful).to_contain_text("<b>Essay</b> 21")
    expect(doubtful.get_by_role("group", name="Names the fulcrum")).to_be_focused()
    for key in ("Enter", "2", "f", "End"):
        page.keyboard.press(key)
    page.keyboard.type(", see me")
    page.keyboard.press("Escape")
    expect(doubtful.locator("header")).to_contain_text("4.5 of 5.5 · A")
    assert find_accessibility_violations(page) == []
    take_screenshot("learner")
    screen.get_by_role("button", name="By question").click()
    screen.get_by_role("button", name="Question 2").click()
    screen.get_by_role("article", name="Ada Berg").get_by_role("button", name="vague").click()
    expect(screen.get_by_role("article", name="Ada Berg").locator("header")).to_contain_text("1.5 of 5.5")
    take_screenshot("question")
    screen.get_by_role("button", name="Keep my changes as test cases").click()
    expect(screen).to_contain_text("the step that marks: 2.")

    provider.requests.clear()
    screen.get_by_role("button", name="Change rubric or work").click()
    chat.get_button("Change the rubric").click()
    chat.root.get_by_role("textbox", name="rubric 3, criterion", exact=True).fill("Says that it is long")
    chat.get_button("Yes").click()
    chat.expect_reply("grade boundaries")
    chat.get_button("Yes").click()
    chat.expect_reply("Do you approve them?")
    assert count_grading_requests() == 29

    notebook.restart()
    notebook.run_cell(0)
    chat.root.locator(".lf-runs button").first.click()
    chat.expect_reply("Do you approve them?")
    chat.get_button("No").click()
    chat.get_button("Add or replace work").click()
    expect(work.locator(".lf-roster-counts")).to_contain_text("30")
    provider.requests.clear()
    work.locator("input[type=file]").first.set_input_files(
        [{"name": "Hal Berg.docx", "mimeType": "application/octet-stream", "buffer": essays[7]}]
    )
    expect(work).to_contain_text("Hal Berg.docx")
    take_screenshot("late")
    chat.get_button("Submit").click()
    chat.expect_reply("Do you approve them?")
    assert count_grading_requests() == 2
    chat.get_button("Yes").click()
    chat.get_button("Approve anyway").click()
    chat.get_button("Finish").click()
    chat.expect_reply("The marking is finished")

    expected = {}
    for number, name in enumerate(NAMES):
        first, second = (
            0.5 * (number & 1) + (1 if number == 21 else number & 2),
            1.5 if number == 0 else 3 * (number >> 3 & 1),
        )
        grade = "A" if first + second >= 0.75 * 5.5 else "B"
        expected[name] = (first, second, first + second, 5.5, grade, number in (0, 21))
    _, *rows = openpyxl.load_workbook(io.BytesIO(download_file("Gradebook"))).worksheets[0].values
    assert {row[0]: (*row[2:7], bool(row[7])) for row in rows} == expected
    assert [row[1] for row in rows if row[0].endswith("Falk")] == [
        f"p{number}@school.example" for number in range(20, 30)
    ]
    with zipfile.ZipFile(io.BytesIO(download_file("Feedback"))) as archive:
        assert (len(archive.namelist()), b"=On 21, see me" in archive.read("Bo Falk.html")) == (30, True)
    assert b"Many forget" in download_file("Class report")


def test_the_guided_review_is_done_by_keyboard(start_notebook, chat, page, provider):
    answers = examiner.create_lever_answers(29)
    answers["Zoe Twin"] = answers["Bo Askberg"]
    rows = "".join(f"{name},{text},{'3/4' if 'fulcrum' in text else '0.7'}\n" for name, text in answers.items())
    key = {"answer": "0.75", "answer_type": "number", "tolerance": "", "required_form": "any"}
    rubric = [examiner.RUBRIC[0], {"question": "2", "criterion": "The ratio", "points": 1, "levels": [], "keys": [key]}]

    def respond(body):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return examiner.create_reply(
            body["messages"][0]["content"], body["messages"][-1]["content"], schema, rubric, []
        )

    notebook = start_notebook(
        """run = lf.load("grading").start()
run.send("hi")
lf.Chat(run)""",
        """run.submit({"test": "test.txt", "scheme": "test.txt", "work": "7b.csv"});""",
        files={"test.txt": "1. What does a lever turn on?\n2. What is its ratio?", "7b.csv": f"Name,Q1,Q2\n{rows}"},
    )
    provider.respond = respond
    notebook.run_cell(1)
    chat.get_button("Open as a table").click()
    expect(page.get_by_role("textbox", name="Criterion 2.1, Key")).to_have_value("0.75")
    page.screenshot(path=ROOT / "test-results/grading-keys.png")
    page.get_by_role("button", name="Done").click()
    chat.get_button("Yes").click()
    chat.expect_reply("Do you approve them?")
    chat.get_button("Check the marks").press("Enter")
    screen = page.get_by_role("dialog", name="Marks", exact=True)
    card, status = screen.locator(".lf-guided > article"), screen.locator(".lf-review-status")
    complete = screen.get_by_role("region", name="Enough has been checked")

    expect(card.locator(".lf-criterion")).to_be_focused()
    screen.get_by_role("button", name="Approve the marks").press("Enter")
    expect(screen.get_by_role("dialog")).to_contain_text("Marks checked: 0 of 60. Estimated to be still wrong")
    page.keyboard.press("Enter")  # "Keep checking" has the focus.
    card.locator(".lf-criterion").focus()
    first_name = card.get_attribute("aria-label")
    page.keyboard.press("2")
    expect(card).not_to_have_attribute("aria-label", first_name)
    expect(card.locator(".lf-criterion")).to_be_focused()
    page.keyboard.press("Backspace")
    expect(card).to_have_attribute("aria-label", first_name)
    expect(status).to_contain_text("Marks checked: 0 of 60")

    checked_names, moved_count = [], 0
    while not complete.count():
        expect(card.locator(".lf-criterion")).to_be_focused()
        checked_names.append(name := card.get_attribute("aria-label"))
        expect(card.locator(".lf-written")).to_have_text(answers[name])
        level = "correct" if examiner.is_lever_correct(answers[name]) else "incorrect"
        is_proposed = card.locator("[aria-pressed=true]").text_content()[1:].startswith(level)
        page.keyboard.press("Enter" if is_proposed else "1" if level == "correct" else "2")
        expect(screen.locator(f'.lf-guided > article[aria-label="{name}"]')).to_have_count(0)
        if not moved_count and (moved_count := screen.locator(".lf-moved li").count()):
            expect(screen.get_by_role("region", name="Similar answers").get_by_role("article")).to_have_count(3)
            assert find_accessibility_violations(page) == []
            page.screenshot(path=ROOT / "test-results/grading-guided.png")
    assert (len(checked_names) <= 15, moved_count > 0) == (True, True)
    expect(status).to_contain_text("under 5%")
    expect(status).not_to_contain_text("Feedback still")
    page.screenshot(path=ROOT / "test-results/grading-complete.png")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    chat.expect_reply("What would you like to do next?")

    with page.expect_download() as download:
        chat.get_button("Gradebook").click()
    header, *rows = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).worksheets[0].values
    assert {row[0]: row[2:4] for row in rows} == {
        name: (examiner.is_lever_correct(text), "fulcrum" in text) for name, text in answers.items()
    }
    checked_texts = {answers[row[0]] for row in rows if row[header.index("Checked by the teacher")]}
    assert checked_texts == {answers[name] for name in checked_names}


def test_approving_a_server_tool_calls_and_attachments(start_notebook, chat, provider):
    text = f"""
allow_user_files: true
mcp_servers:
  atlas: {{command: {sys.executable}, args: [{ROOT}/tests/support/atlas.py]}}
nodes:
  start: {{type: start, next: talk}}
  talk: {{type: llm, prompt: Talk., wait: true, next: talk}}
"""
    start_notebook('lf.Chat("flow.yaml")', files={"flow.yaml": text})
    provider.queue = [Stream("", tool_calls=[("capital", {"country": "Denmark"})]), "It is Copenhagen."]
    upload_files(chat.root, {"notes.txt": b"My notes", "photo.png": samples.build_image()})
    expect(chat.root.locator("[data-status=failed]")).to_contain_text("does not let users add images")
    chat.get_button("Remove photo.png").click()
    chat.send_message("The capital?")
    expect(chat.root.get_by_role("status")).to_contain_text("atlas.py")
    chat.get_button("Approve atlas").click()
    chat.expect_reply("It is Copenhagen.")
    expect(chat.root.locator(".lf-call summary")).to_have_text("capital Denmark")
    expect(chat.root.locator(".lf-user")).to_contain_text("notes.txt")
    assert "My notes" in provider.requests[0]["messages"][0]["content"]


def test_a_form_and_a_subagent_are_built_in_the_editor(start_notebook, editor, chat, provider):
    notebook = start_notebook('studio = lf.Studio("blank")\nstudio')
    editor.use_context_menu(editor.locate_edge("start"), "Form")
    editor.get_button("Add a field").click()
    editor.fill_and_blur(editor.get_field("Field name"), "names")
    editor.get_field("Question").fill("Who is in the class?")
    editor.close_panel()
    editor.use_context_menu(editor.locate_edge("form"), "Subagent")
    editor.panel.get_by_label("Write as an expression").click()
    editor.get_field("Items").fill("words(state.names)")
    editor.get_field("Prompt").fill("Greet them.")
    editor.fill_and_blur(editor.get_field("Save as"), "greetings")
    expect(editor.get_button("Problems: 0")).to_be_visible()
    chat.send_message("hi", "form")
    chat.root.get_by_role("textbox", name="Who is in the class?").fill("Ada, Bo")
    chat.get_button("Submit").dblclick()
    chat.expect_reply("Goodbye")
    expect(chat.root.locator(".lf-results td")).to_have_text(["ada", "Hello there.", "bo", "Hello there."])
    expect(chat.root.get_by_role("alert")).to_have_count(0)
    assert notebook.run_python("print(len(state.greetings))") == "2"


def test_a_form_takes_files_from_the_library_and_a_failed_item_is_retried(start_notebook, chat, editor, provider):
    text = """
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: form, prompt: Hand in., fields: {essays: {type: files, label: Essays}}, next: read}
  read: {type: subagent, label: Read each, items: state.essays, prompt: Read it., next: end}
  end: {type: end}
"""
    files = {"flow.yaml": text, "old.txt": "Old", "ada.txt": "Essay 1"}
    start_notebook(
        'for name in ("old.txt", "ada.txt"):\n    lf.Library().add(name)\nlf.Studio("flow.yaml")', files=files
    )
    provider.respond = lambda body: ErrorResponse(400) if "Essay 2" in str(body) else "Read."
    essays = chat.root.get_by_role("group", name="Essays")
    essays.get_by_role("button", name="From the library").click()
    chat.get_button("Delete old.txt").click()
    chat.get_button("Delete").click()
    expect(chat.root.locator(".lf-library li")).to_have_count(1)
    chat.root.get_by_role("checkbox", name="ada.txt").check()
    chat.get_button("Choose").click()
    upload_files(essays, {"bo.docx": samples.build_docx("Essay 2")[:900]})
    expect(essays.locator("[data-status=failed]")).to_contain_text("bo.docx is broken")
    chat.get_button("Submit").click()
    expect(chat.root.get_by_role("alert").last).to_contain_text("still open")
    chat.get_button("Remove bo.docx").click()
    upload_files(essays, {"bo.docx": samples.build_docx("Essay 2")})
    expect(essays.locator("[data-status=ready]")).to_have_count(2)
    chat.get_button("Submit").click()
    expect(chat.root.get_by_role("alert").last).to_contain_text("1 of 2 failed")
    provider.respond = lambda body: "Read."
    provider.requests.clear()
    chat.get_button("Retry").click()
    chat.expect_reply("2 of 2 done")
    assert len(provider.requests) == 1
    editor.root.get_by_role("toolbar").get_by_role("button", name="Read each").last.click()
    editor.get_field("Item").select_option(label="bo.docx")
    expect(editor.get_field("Request")).to_contain_text("Essay 2")
