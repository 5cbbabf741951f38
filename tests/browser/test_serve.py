import json
import re
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.provider import ErrorResponse, Stream
from support.served import PHONE_OPTIONS, run_serve_command
from support.studio import Chat, find_accessibility_violations

LESSON = """
name: Essays <b>
watch: {}
documents: [rubric.md]
nodes:
  start: {type: start, next: hand_in}
  hand_in: {type: form, prompt: Hand in., fields: {essay: file, title: {type: string, required: false}}, next: think}
  think:
    type: llm
    label: SECRET label
    prompt: SECRET prompt
    show: hidden
    save_as: notes
    next: judge
  judge: {type: evaluate, label: SECRET judge, prompt: SECRET judging, fields: {verdict: string}, next: talk}
  talk: {type: llm, label: Talk, prompt: "SECRET {{ state.verdict }}", fields: {key: string}, wait: true, next: talk}
"""


def build_response(body):
    system = body["messages"][0]["content"]
    if "SECRET judging" in system:
        return {"verdict": "SECRET verdict"}
    if "SECRET prompt" in system:
        return "SECRET notes"
    return {"key": "SECRET key", "reply": f"I read {re.search('essay of [A-Z][a-z]+', system)[0]}"}


class LearnerBrowser:
    """A separate browser context that records all frames received and all URLs requested."""

    def __init__(self, browser, link, **options):
        self.context, self.received, self.requested_urls = browser.new_context(**options), [], []
        self.page = page = self.context.new_page()
        page.on("websocket", self.record_frames)
        page.on("request", lambda request: self.requested_urls.append(request.url))
        self.received.append(page.goto(link).text())
        self.chat = Chat(page)
        self.chat.message_input.wait_for()

    def record_frames(self, socket):
        self.socket_url = socket.url
        socket.on("framereceived", lambda frame: self.received.append(str(frame)))

    def submit_essay(self, name):
        self.chat.send_message(f"I am {name}", "Hand in.")
        essay = {"name": f"{name}.txt", "mimeType": "text/plain", "buffer": f"The essay of {name}".encode()}
        self.chat.root.locator("form input[type=file]").set_input_files(essay)
        expect(self.chat.root.locator(".lf-files")).to_contain_text("Ready")
        self.chat.get_button("Submit").click()
        self.chat.expect_reply(f"I read essay of {name}")

    def call_action(self, action, *args):
        """Call an action directly over a second WebSocket, and return the response."""
        return self.page.evaluate(
            """([address, action, args]) => new Promise((resolve) => {
                const socket = new WebSocket(address);
                socket.onopen = () => socket.send(JSON.stringify({ call: "mine", action, args }));
                socket.onmessage = ({ data }) => {
                    const { changes, ...answer } = JSON.parse(data);
                    if (answer.call === "mine") (socket.close(), resolve(answer));
                };
            })""",
            [self.socket_url, action, args],
        )


ARGUMENTS = ("lesson.yaml", "--model", "openai/gpt-4o-mini", "--token", "class-7b", "--base-url", "7b")


@pytest.fixture
def server(provider):
    provider.respond = build_response
    Path("lesson.yaml").write_text(LESSON)
    Path("rubric.md").write_text("SECRET rubric")
    Path("key.png").write_bytes(b"SECRET")
    with run_serve_command(*ARGUMENTS) as process:
        yield process


def test_concurrent_learners_cannot_access_each_others_data_or_the_workflow(context, server, provider):
    link = server.link
    # The page's CSP would block axe.
    first, second = (
        LearnerBrowser(context.browser, link, bypass_csp=True, **PHONE_OPTIONS),
        LearnerBrowser(context.browser, link),
    )
    first.submit_essay("Ash")
    second.submit_essay("Birch")
    provider.queue.append(ErrorResponse(400, "SECRET complaint"))
    first.chat.send_message("And?")
    expect(first.chat.root.get_by_role("alert")).to_contain_text("tell your teacher")
    first.chat.get_button("Retry").click()
    first.chat.expect_reply("I read essay of Ash")
    first.chat.get_button("Workflow").click()
    expect(first.chat.root.locator(".lf-progress li")).to_have_text(["StartDone", "hand_inDone", "TalkWaiting for you"])
    first.page.screenshot(path=ROOT / "test-results/served-on-a-phone.png")
    assert first.page.evaluate("document.documentElement.scrollWidth") == 360
    sizes = first.page.evaluate(
        "[...document.querySelectorAll('button')].map(b => Math.min(b.offsetWidth, b.offsetHeight))"
    )
    assert min(sizes) >= 44
    assert (first.page.title(), find_accessibility_violations(first.page)) == ("Essays <b>", [])

    table = lf.runs().to_pandas()
    runs = {essay["name"]: run for essay, run in zip(table["state.essay"], table["run"], strict=True)}
    assert (sorted(runs), table["learner"].nunique(), set(table["status"])) == (
        ["Ash.txt", "Birch.txt"],
        2,
        {"waiting"},
    )
    assert list(lf.runs().messages().query("role == 'user'")["text"]).count("And?") == 1
    assert len(lf.evaluate("lesson.yaml", "judge", lf.runs(), models=[lambda _: {"verdict": ""}]).outcomes) == 2

    assert first.call_action("_open_run", runs["Ash.txt"]) == {"call": "mine", "result": None}
    for action in ("_open_run", "_delete_run"):
        assert "no such chat" in first.call_action(action, runs["Birch.txt"])["error"]
    for action in (
        "_list_library_files",
        "_add_library_files",
        "_approve_server",
        "_get_model_options",
        "_use_model",
        "_start_sharing",
        "_poll_class",
        "_set_paused",
        "_export_class",
        "_answer_cue",
    ):
        assert "error" in first.call_action(action)
    first.socket_url = second.socket_url.partition("?")[0] + f"?run={runs['Birch.txt']}"
    first.call_action("_show_more_messages")
    second.chat.get_button("Your name and code").click()
    code = second.chat.root.locator(".lf-code").inner_text()
    assert (code in "".join(second.received), code in "".join(first.received)) == (True, False)
    for name in ("key.png", "lesson.yaml", "assets/..%2Fchat.js", ".lessonflow/runs.db", "classroom"):
        assert not first.context.request.get(link.partition("?")[0] + name).ok

    for learner, own_name, other_name in ((first, "Ash", "Birch"), (second, "Birch", "Ash")):
        received = "".join(learner.received)
        assert (f"essay of {own_name}" in received, f"of {other_name}" in received, "SECRET " in received) == (
            True,
            False,
            False,
        )
        assert {re.match(r"(blob:)?http://127.0.0.1|data:", url) is not None for url in learner.requested_urls} == {
            True
        }
    assert (len(lf.runs()), lf.Library().list()) == (2, [])
    assert "Birch" not in json.dumps([body for body in provider.requests if "Ash" in json.dumps(body)])


def test_a_chat_resumes_after_closing_the_browser_and_signing_out_clears_a_shared_computer(context, server, provider):
    link = server.link
    assert (fetch_page_status(link.partition("?")[0]), fetch_page_status(link + "-wrong")) == (403, 403)
    learner = LearnerBrowser(context.browser, link)
    learner.submit_essay("Ash")
    provider.queue.append(Stream('{"key": "", "reply": "A slow reply"}', release_event=(hold := threading.Event())))
    learner.chat.send_message("More")
    expect(learner.chat.log).to_contain_text("A slow")
    cookies = learner.context.storage_state()
    learner.context.close()
    hold.set()

    learner = LearnerBrowser(context.browser, link.partition("?")[0], storage_state=cookies)
    learner.chat.expect_reply("A slow reply")
    learner.chat.send_message("Again", "I read essay of Ash")
    other_tab = learner.context.new_page()
    other_tab.goto(link)
    Chat(other_tab).message_input.fill("Half a thought")
    learner.chat.get_button("Your name and code").click()
    code = learner.chat.root.locator(".lf-code").inner_text()
    learner.chat.get_button("Close").click()
    learner.chat.get_button("Leave this computer").click()
    learner.chat.root.get_by_role("dialog").get_by_role("button", name="Leave this computer").click()
    expect(learner.chat.log).to_have_text("Send a message to begin.")
    expect(other_tab.locator("main")).to_have_text("This chat has been closed on this computer.Go on")
    Chat(other_tab).get_button("Go on").click()
    expect(Chat(other_tab).message_input).to_have_value("")
    other_tab.close()
    learner.chat.send_message("I am next", "Hand in.")

    phone = LearnerBrowser(context.browser, link, **PHONE_OPTIONS)
    phone.chat.get_button("Your name and code").click()
    for entered_code in ("ABCD", code.lower()):
        phone.chat.root.get_by_label("Your code", exact=True).fill(entered_code)
        phone.chat.get_button("Go on").click()
        expect(phone.chat.root).to_contain_text("Nobody has that code" if entered_code == "ABCD" else "A slow reply")
    learner.page.goto("about:blank")
    for _ in range(200):
        with suppress(lf.RunError), lf.resume(lf.runs()[0].id):
            break
        learner.page.wait_for_timeout(100)
    else:
        pytest.fail("The server did not release a run whose page was closed")
    assert lf.runs().to_pandas()["learner"].nunique() == 2


def test_no_input_is_lost_when_the_server_is_killed_or_the_network_drops(context, server, provider):
    learner = LearnerBrowser(context.browser, server.link, **PHONE_OPTIONS)
    chat, page = learner.chat, learner.page
    chat.root.get_by_label("Your name, for your teacher").fill("Ash")
    chat.get_button("Save").click()
    chat.send_message("I am Ash", "Hand in.")
    essay = {"name": "Ash.txt", "mimeType": "text/plain", "buffer": b"The essay of Ash"}
    chat.root.locator("form input[type=file]").set_input_files(essay)
    expect(chat.root.locator(".lf-files")).to_contain_text("Ready")
    title = chat.root.get_by_role("textbox", name="title")
    title.fill("Levers")
    page.reload()
    expect(title).to_have_value("Levers")
    expect(chat.root.locator(".lf-ask-name")).to_have_count(0)

    server.kill()
    expect(chat.root.get_by_role("status")).to_contain_text("You are offline")
    title.fill("Levers and pulleys")
    page.screenshot(path=ROOT / "test-results/served-offline.png")
    chat.get_button("Submit").click()
    with run_serve_command(*ARGUMENTS, port=urlsplit(server.link).port):
        chat.expect_reply("I read essay of Ash")
        learner.context.set_offline(True)
        expect(chat.root.get_by_role("status")).to_contain_text("You are offline")
        chat.send_message("Sent with no network")
        chat.message_input.fill("Not sent yet")
        page.goto("about:blank")
        learner.context.set_offline(False)
        page.goto(server.link)
        expect(chat.replies).to_have_count(3)
        expect(chat.message_input).to_have_value("Not sent yet")
    user_texts = [message.text for message in lf.runs()[0].snapshot().messages if message.role == "user"]
    assert user_texts == ["I am Ash", "essay: Ash.txt\ntitle: Levers and pulleys", "Sent with no network"]


def fetch_page_status(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return "lf-chat" in response.read().decode() and "the chat"
    except urllib.error.HTTPError as error:
        return error.code
