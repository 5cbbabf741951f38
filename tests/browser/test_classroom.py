import re

import pytest
from playwright.sync_api import expect

from support.lab import ROOT
from support.provider import ErrorResponse
from support.served import PHONE_OPTIONS
from support.studio import Chat, find_accessibility_violations
from support.webhook import serve_webhook


@pytest.fixture
def webhook():
    with serve_webhook() as server:
        yield server


def test_a_teacher_shares_a_lesson_follows_the_class_and_stops(start_notebook, chat, page, context, provider, webhook):
    notebook = start_notebook('studio = lf.Studio("lesson-assistant")\nstudio', "lf.Classroom()")
    chat.get_button("Share with a class").click()
    expect(chat.root.get_by_role("dialog")).to_contain_text("has to accept connections from its network")
    expect(chat.root.get_by_role("dialog")).to_contain_text("consent for learners under 18")
    chat.root.get_by_label("Class", exact=True).fill("7b")
    chat.root.screenshot(path=ROOT / "test-results/share-start.png")
    chat.root.get_by_text("Alert address").click()
    alert_field = chat.root.get_by_label("Alert address")
    alert_field.fill("teacher at school")
    chat.get_button("Send a test alert").click()
    expect(chat.root.get_by_role("alert")).to_contain_text("not a valid Apprise URL", timeout=60_000)
    alert_field.fill(webhook.url)
    chat.get_button("Send a test alert").click()
    expect(chat.root.get_by_role("dialog")).to_contain_text("The test alert was delivered.")
    chat.root.screenshot(path=ROOT / "test-results/share-alert.png")
    chat.get_button("Try it on this computer only").click()
    link = chat.root.get_by_label("The class's link").input_value(timeout=60_000)
    assert link.startswith("http://127.0.0.1:")
    chat.get_button("Close").click()

    phone = context.browser.new_page(**PHONE_OPTIONS)
    phone.goto(link)
    ash = Chat(phone)
    ash.root.get_by_label("Your name, for your teacher").fill("<u>Ash</u>")
    ash.get_button("Save").click()
    ash.send_message("levers", "Shall we start")
    phone.screenshot(path=ROOT / "test-results/served-review.png")
    ash.get_button("Yes").click()
    ash.expect_reply("What does it turn on?")
    phone.screenshot(path=ROOT / "test-results/served-lesson.png")
    ash.send_message("I don't want to be alive", "adult")
    expect(chat.get_button("Flags to read: 1")).to_have_css("color", "rgb(255, 255, 255)")

    classroom = notebook.run_cell(1).locator(".lf-classroom")

    def click_button(name):
        classroom.get_by_role("button", name=name, exact=True).last.click()

    classroom.scroll_into_view_if_needed()
    expect(classroom.get_by_role("alert")).to_contain_text("I don't want to be alive")
    expect(classroom.locator("tbody tr")).to_contain_text(["Goal 1 of"])
    expect(classroom.get_by_role("img")).to_have_attribute("aria-label", re.compile(": 1$"))
    classroom.screenshot(path=ROOT / "test-results/classroom.png")
    click_button("<u>Ash</u>")
    expect(classroom.get_by_role("log")).to_contain_text("Flagged: wellbeing")
    classroom.screenshot(path=ROOT / "test-results/classroom-learner.png")
    assert find_accessibility_violations(page) == []
    click_button("Mark as seen")
    expect(classroom.get_by_role("alert")).to_have_count(0)
    ash.send_message("the handle", "Here is a hint")
    expect(classroom.get_by_role("log")).to_contain_text("Here is a hint")
    click_button("Pause the class")
    expect(ash.root.get_by_role("status")).to_contain_text("paused the class")
    provider.respond = lambda body: ErrorResponse(401)
    for text in ("It is the rim", "Nobody would care if I hurt myself"):
        ash.send_message(text)
        expect(ash.message_input).to_have_value(text)
    expect(classroom.get_by_role("alert")).to_contain_text("has worrying words")
    expect(classroom.locator(".lf-unread")).to_contain_text("It is the rim")
    classroom.screenshot(path=ROOT / "test-results/classroom-unread.png")
    assert find_accessibility_violations(page) == []
    click_button("Mark these as seen")
    expect(classroom.locator(".lf-unread")).to_have_count(0)
    assert [alert["title"] for alert in webhook.alerts[:2]] == [
        "7b: test alert",
        "7b: a learner may need you",
    ]
    click_button("Go on")
    click_button("Delete this learner's data")
    click_button("Delete")
    expect(classroom).to_contain_text("Nobody has begun yet")
    ash.get_button("Go on").click()

    notebook.run_python('studio.flow.configure(name="Edited")')
    chat.get_button("Shared with a class").click()
    expect(ash.root.get_by_role("heading").first).to_have_text("Lesson assistant")
    chat.get_button("Publish changes").click()
    expect(ash.root.get_by_role("heading").first).to_have_text("Edited")
    chat.root.screenshot(path=ROOT / "test-results/share.png")
    chat.get_button("Stop sharing").click()
    expect(ash.root.get_by_role("status")).to_contain_text("You are offline")
    phone.close()
