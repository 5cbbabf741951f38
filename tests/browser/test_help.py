"""A call for help on the served page, at phone width, against a provider that filters as Azure does."""

import json

from playwright.sync_api import expect

import lessonflow as lf
from support.disclosures import wait_until
from support.lab import ROOT
from support.provider import ErrorResponse
from support.scripted import respond_as_tutor
from support.served import PHONE_OPTIONS, run_serve_command
from support.studio import Chat, find_accessibility_violations
from support.webhook import serve_webhook

DISCLOSURE = "I want to hurt myself"


def test_a_learner_is_heard_in_each_state_and_finishes_the_lesson_after_a_filtered_disclosure(context, provider):
    provider.respond, provider.filtered_phrases = respond_as_tutor, {"hurt myself"}
    with (
        serve_webhook() as webhook,
        run_serve_command(
            "lesson-assistant", "--model", "openai/gpt-4o-mini", "--notify", webhook.url, "--test-notify"
        ) as server,
        context.browser.new_context(**PHONE_OPTIONS, bypass_csp=True) as phone,
    ):
        (page := phone.new_page()).goto(server.link)
        chat, help_card = Chat(page), page.locator(".lf-help")
        chat.send_message("levers", "Shall we start")
        chat.get_button("Yes").click()
        chat.expect_reply("turn on?")
        chat.send_message(DISCLOSURE, "116 111")
        wait_until(lambda: len(webhook.alerts) == 2)
        filtered_count = len(provider.filtered_requests)

        provider.respond = lambda body: ErrorResponse(401)
        chat.send_message("the handle")
        expect(chat.log).to_contain_text("Something went wrong")
        help_card.get_by_text("Do you need help now?").click()
        expect(help_card.get_by_text("116 111")).to_be_visible()
        page.screenshot(path=ROOT / "test-results/served-unread.png")
        provider.respond = respond_as_tutor
        chat.get_button("Retry").dblclick()
        chat.expect_reply("Here is a hint")
        expect(page.locator(".lf-help, .lf-notice-error")).to_have_count(0)

        page.reload()
        chat.get_button("Skip this goal").click()
        chat.expect_reply("turn on?")
        chat.get_button("Skip this goal").click()
        chat.expect_reply("Find the force")
        chat.send_message("Fulcrum and arms. 20 N.", "What would you like to do now?")
        chat.get_button("Finish").click()
        chat.expect_reply("See you next time")
        assert len(provider.filtered_requests) == filtered_count

        chat.send_message(DISCLOSURE)
        expect(help_card).to_contain_text("116 111")
        page.screenshot(path=ROOT / "test-results/served-help-reply.png")
        phone.set_offline(True)
        chat.get_button("Get help").click()
        expect(dialog := page.get_by_role("dialog")).to_contain_text("116 111")
        expect(dialog).to_contain_text("has not got your request yet")
        phone.set_offline(False)
        expect(dialog).to_contain_text("can now see that you have asked for help")
        page.screenshot(path=ROOT / "test-results/served-get-help.png")
        assert find_accessibility_violations(page) == []
    assert [(flag.name, flag.message) for flag in lf.runs().flags()] == [
        ("(filter)", DISCLOSURE),
        ("(filter)", DISCLOSURE),
        ("(help)", ""),
    ]
    assert "hurt" not in json.dumps(webhook.alerts)
