"""Two classes take a quiz in one week, and hand in an essay in the next, from one server."""

import io
import re
import zipfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

from support import examiner, samples
from support.lab import ROOT
from support.served import PHONE_OPTIONS, run_serve_command
from support.studio import Chat

WEEK_1 = """
name: Week 1
persist: [missed]
variables: {missed: 0}
nodes:
  start: {type: start, wait: false, next: sum}
  sum: {type: question, text: "What is 17 + 25?", answer_type: number, answer: "42", points: 2, next: half}
  half: {type: question, text: "What is half of 3?", answer_type: number, answer: "1.5", next: count}
  count: {type: pass, compute: {missed: "size(score.responses.filter(r, r.verdict != 'correct'))"}, next: end}
  end: {type: end, message: See you next week.}
"""
WEEK_2 = """
name: Week 2
persist: [missed]
allow_restore: false
max_runs: 1
variables: {missed: 0}
nodes:
  start: {type: start, wait: false, next: recall}
  recall:
    type: question
    text: "Last week you missed {{ state.missed }}. Which is a lever?"
    answer_type: choice
    options: [A seesaw, A ramp]
    answer: A seesaw
    next: hand_in
  hand_in: {type: form, prompt: Hand in your essay., fields: {essay: file}, next: end}
  end: {type: end, message: Thank you.}
"""
WORK = {
    ("7a", "Ash"): (("42", "3/2"), "A seesaw", "It turns on a fulcrum."),
    ("7b", "Ash"): (("41", "1.5"), "A ramp", "The fulcrum carries the load."),
    ("7b", "Birch"): (("32", "6"), "A seesaw", "A long arm lifts the load."),
}
"""By class and name: the first answers of week 1, and week 2's choice and essay."""
WCAG_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
RECORD_ANNOUNCEMENTS = """() => {
    window.announcements = [];
    new MutationObserver((changes) => {
        for (const node of changes.flatMap((change) => [...change.addedNodes]))
            if (node.closest?.("[role=log], [aria-live=off]")?.role === "log") announcements.push(node.textContent);
    }).observe(document.querySelector("[role=log]"), { childList: true, subtree: true });
}"""
"""Collects what is added to the live region, outside the parts that opt out of it."""


def compute_gradebook(class_name):
    """Return the points and the maximum for each week, by name. It uses only `WORK` and the keys above."""
    gradebook = {}
    for (other_class, name), ((total, half), choice, essay) in WORK.items():
        if other_class == class_name:
            essay_points = sum(points for word, points in {"fulcrum": 1, "load": 2, "arm": 3}.items() if word in essay)
            week_2 = (
                ((choice == "A seesaw") + essay_points, 7) if class_name == "7b" else (int(choice == "A seesaw"), 1)
            )
            gradebook[name] = [(2 * (total == "42") + (half in ("1.5", "3/2")), 3), week_2]
    return gradebook


def find_violations(page, screenshot_name, root=None):
    """Every WCAG 2.2 A and AA rule, at any impact. Without `root`, on the whole page."""
    (page.locator(root) if root else page).screenshot(path=ROOT / f"test-results/term-{screenshot_name}.png")
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=ROOT / "src/frontend/node_modules/axe-core/axe.min.js")
    result = page.evaluate("([root, runOnly]) => axe.run(root ?? document, { runOnly })", [root, WCAG_TAGS])
    return [
        (screenshot_name, rule["id"], node["html"][:120]) for rule in result["violations"] for node in rule["nodes"]
    ]


def press_tab_until(page, target):
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {target}")


def answer_by_keyboard(chat, text):
    press_tab_until(chat.page, chat.message_input)
    chat.page.keyboard.type(f"{text}\n")


def take_quiz(chat, name, answers):
    """Uses only the keyboard, and checks that each reply is announced once."""
    page = chat.page
    chat.expect_reply("17 + 25")
    page.evaluate(RECORD_ANNOUNCEMENTS)
    press_tab_until(page, chat.root.get_by_label("Your name, for your teacher"))
    page.keyboard.type(f"{name}\n")
    expect(chat.root.locator(".lf-ask-name")).to_have_count(0)
    for answer, reply in zip(answers, ("half of 3", "See you next week"), strict=True):
        answer_by_keyboard(chat, answer)
        chat.expect_reply(reply)
        assert sum(reply in text for text in page.evaluate("announcements")) == 1


def hand_in_essay(chat, choice, essay):
    page = chat.page
    page.on("filechooser", lambda _: None)  # Playwright starts to intercept the dialog asynchronously.
    press_tab_until(page, chat.get_button(choice))
    page.keyboard.press("Enter")
    chat.expect_reply("Hand in your essay")
    press_tab_until(page, upload_button := chat.root.locator(".lf-form").get_by_role("button").first)
    with page.expect_file_chooser() as chooser:
        upload_button.press("Enter")
    chooser.value.set_files({"name": "essay.pdf", "mimeType": "application/pdf", "buffer": samples.build_pdf(essay)})
    expect(chat.root.locator(".lf-files")).to_contain_text("Ready")
    press_tab_until(page, chat.get_button("Submit"))
    page.keyboard.press("Enter")
    chat.expect_reply("Thank you")


def read_gradebook(classroom):
    gradebook = {}
    for row in classroom.locator(".lf-results tbody tr").all():
        cells = [tuple(map(float, text.split(" / "))) for text in row.locator(".lf-grade").all_inner_texts()]
        gradebook[row.locator("th").inner_text()] = cells
    return gradebook


def test_two_classes_go_through_two_weeks(start_notebook, context, page, provider, monkeypatch):
    notebook = start_notebook("room = lf.Classroom()\nroom", files={"week1.yaml": WEEK_1, "week2.yaml": WEEK_2})
    monkeypatch.chdir(notebook.directory)
    provider.respond = lambda body: examiner.create_reply(
        body["messages"][0]["content"],
        body["messages"][-1]["content"],
        body.get("response_format", {}).get("json_schema", {}).get("schema"),
    )
    arguments, classroom = (
        ["--class", "7a", "--class", "7b", "--model", "openai/gpt-4o-mini"],
        page.locator(".lf-classroom"),
    )

    violations = []

    def click_button(name):
        classroom.get_by_role("button", name=name, exact=True).click()

    def read_links(server):
        return {"7a": server.link, "7b": server.stdout.readline().split()[-1]}

    with ExitStack() as stack:
        server, chats = stack.enter_context(run_serve_command("week1.yaml", *arguments)), {}
        links, port = read_links(server), urlsplit(server.link).port
        for (class_name, name), (answers, *_) in WORK.items():
            # The page's CSP would block axe.
            browser = stack.enter_context(context.browser.new_context(**PHONE_OPTIONS, bypass_csp=True))
            (learner_page := browser.new_page()).goto(links[class_name])
            take_quiz(chats.setdefault((class_name, name), Chat(learner_page)), name, answers)
        birch = chats["7b", "Birch"]
        violations += find_violations(birch.page, "quiz")
        birch.get_button("Restore to this message").first.click()
        birch.get_button("Restore").click()
        birch.expect_reply("17 + 25")
        birch.send_message("42", "half of 3")
        birch.send_message("7", "See you next week")
        server.kill()
        server.wait()

        links = read_links(stack.enter_context(run_serve_command("week2.yaml", *arguments, port=port)))
        for ((class_name, name), chat), missed_count in zip(chats.items(), (0, 1, 1), strict=True):
            chat.page.goto("about:blank")
            chat.page.context.clear_cookies(name="lessonflow-visit")  # As closing the browser does.
            chat.page.goto(links[class_name])
            expect(chat.root.get_by_role("heading")).to_have_text("Is this still you?")
            assert name not in chat.page.content()
            if chat is birch:
                violations += find_violations(chat.page, "break")
            chat.page.keyboard.type(f"{name.lower()}\n")
            chat.expect_reply(f"you missed {missed_count}")
            hand_in_essay(chat, *WORK[class_name, name][1:])
        expect(birch.root.get_by_role("button", name=re.compile("Restore|New chat"))).to_have_count(0)

        classroom.get_by_label("Class", exact=True).select_option(label="7b")
        expect(classroom.locator("tbody th")).to_have_text(["Ash", "Birch"])
        classroom.get_by_label("Assignment", exact=True).select_option(label="Week 2")
        click_button("Grade essay (2)")
        grading = Chat(page)
        for label in ("The test", "The marking scheme"):
            scheme = {"name": "scheme.txt", "mimeType": "text/plain", "buffer": b"1. Name the parts.\n2. Why?"}
            (group := grading.root.get_by_role("group", name=label)).locator("input[type=file]").set_input_files(scheme)
            expect(group).to_contain_text("Ready")
        page.screenshot(path=ROOT / "test-results/term-grading.png")
        grading.get_button("Submit").click()
        for question in ("with this rubric?", "grade boundaries?", "Do you approve them?"):
            expect(grading.log).to_contain_text(question, timeout=60_000)
            grading.get_button("Yes").click()
        grading.get_button("Approve anyway").click()
        click_button("Return the marks")
        expect(classroom).to_contain_text("can now read their marks")

        birch.get_button("Feedback").click()
        expect(birch.root.get_by_role("dialog")).to_contain_text("5 of 6")
        violations += find_violations(birch.page, "feedback")
        expect(chats["7b", "Ash"].root).to_contain_text("returned your work: 3 of 6")
        expect(chats["7a", "Ash"].get_button("Feedback")).to_have_count(0)
        birch.get_button("Close").click()
        birch.get_button("Your other assignments").click()
        birch.get_button("Week 1").click()
        birch.expect_reply("See you next week")

    click_button("Birch")
    expect(classroom.get_by_role("log")).to_contain_text("essay.pdf")
    violations += find_violations(page, "learners", ".lf-classroom")
    classroom.get_by_label("Assignment", exact=True).select_option(label="Week 1")
    click_button("Questions")
    expect(classroom.locator("tbody tr").first).to_contain_text(re.compile(r"17 \+ 25\?\s*0 of 2"))
    violations += find_violations(page, "questions", ".lf-classroom")
    click_button("Gradebook")
    expect(classroom.locator("tbody")).to_contain_text("2 attempts")
    assert read_gradebook(classroom) == compute_gradebook("7b")
    violations += find_violations(page, "gradebook", ".lf-classroom")
    click_button("Export")
    violations += find_violations(page, "export", ".lf-classroom")
    with page.expect_download() as download:
        click_button("Export everything")
    with zipfile.ZipFile(Path(download.value.path())) as archive:
        _, *rows = openpyxl.load_workbook(io.BytesIO(archive.read("class.xlsx")))["Gradebook"].values
        assert archive.read("Week 2 - Birch 1 - essay.pdf") == samples.build_pdf(WORK["7b", "Birch"][2])
    assert {row[0]: [row[2:4], row[5:7]] for row in rows} == compute_gradebook("7b")
    classroom.get_by_label("Class", exact=True).select_option(label="7a")
    expect(classroom.locator("tbody th")).to_have_text(["Ash"])
    assert read_gradebook(classroom) == compute_gradebook("7a")
    assert violations == []
