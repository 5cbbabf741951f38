"""A learner's views and actions, over a real WebSocket. browser/test_serve.py tests them in a browser."""

import json
import re
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from support.disclosures import wait_until
from support.provider import Stream
from support.served import CHAT_WORKFLOW, DEFAULT_WATCH_WORKFLOW

QUIZ_WORKFLOW = """
watch: {}
tools: [recording]
nodes:
  start: {type: start, next: think}
  think: {type: llm, prompt: Solve it., show: hidden, save_as: key, record: {Key: "{{ state.key }}"}, next: ask}
  ask: {type: llm, prompt: Ask it., record: {Task: Add them}, wait: true, next: reveal}
  reveal: {type: pass, record: {Key: "{{ documents.Key }}"}, next: close}
  close: {type: llm, prompt: "Close {{ documents.Task }}.", wait: true, next: close}
"""

FORM_WORKFLOW = """
language: da
watch: {}
nodes:
  start: {type: start, wait: false, next: hand_in}
  hand_in:
    type: form
    prompt: Aflever.
    fields: {titel: string, alder: {type: number, minimum: 6, maximum: 19}, enig: boolean, stil: file}
    next: talk
  talk: {type: llm, prompt: Tal., wait: true, next: talk}
"""


def answer_request(request):
    if request.node == "watch":
        return {"wellbeing": "concern" if "alive" in request.input.partition("latest")[2] else "fine"}
    if request.node == "think" and not request.follow_up:
        return {"tool_calls": [{"name": "recording", "arguments": {"title": "SECRET notes", "text": "Carry the 1"}}]}
    return "SECRET 42" if request.node == "think" else "Go on"


def get_documents(tab):
    return {document["title"]: document["text"] for document in tab.views["_documents"]}


def test_a_hidden_steps_document_stays_hidden_until_a_visible_step_records_it(harness):
    harness.serve(QUIZ_WORKFLOW, answer_request)
    learner = harness.open_tab()
    learner.send_message("Hello")
    assert get_documents(learner) == {"Task": "Add them"}
    assert (learner.call_action("_write_document", "Task", "Mine"), get_documents(learner)) == (None, {"Task": "Mine"})
    assert (
        learner.call_action("_write_document", "Key", "7")
        == learner.call_action("_write_document", "Nothing", "7")
        is not None
    )
    assert "SECRET" not in "".join(learner.frames)
    assert list(lf.runs()[0].snapshot().documents) == ["SECRET notes", "Key", "Task"]

    learner.send_message("7")
    assert get_documents(learner) == {"Key": "SECRET 42", "Task": "Mine"}
    assert [document["editable"] for document in learner.views["_documents"]] == [False, True]
    assert "cannot be edited" in learner.call_action("_write_document", "Key", "Full marks")
    assert get_documents(learner)["Key"] == "SECRET 42"
    learner.call_action("_rewind_run", learner.messages[1]["id"])
    assert get_documents(learner) == {"Task": "Add them"}


@pytest.mark.parametrize("field_order", [("reply", "key"), ("key", "reply")])
def test_a_private_field_is_in_no_frame_during_or_after_streaming(harness, provider, field_order):
    text = CHAT_WORKFLOW.replace("prompt: Talk.,", "prompt: Talk., fields: {key: string},")
    reply_json = json.dumps(
        {name: {"reply": 'What is "it" on?', "key": "SECRET fulcrum"}[name] for name in field_order}
    )
    release_event = threading.Event()

    def iter_chunks():
        yield from reply_json[: reply_json.index(" on?")]
        release_event.wait(30)
        for character in reply_json[reply_json.index(" on?") : -1]:
            yield character
            time.sleep(0.005)
        yield "}"

    provider.queue.append(Stream(iter_chunks()))
    harness.serve(text, "openai/gpt-4o-mini")
    learner = harness.open_tab()
    send_future = background.submit_coroutine(learner.target.send_message("Hello"))
    learner.wait_until(lambda: learner.views["_live"]["text"] == 'What is "it"')
    release_event.set()
    assert (send_future.result(30), learner.texts) == (None, ["Hello", 'What is "it" on?'])
    assert lf.runs()[0].snapshot().memory["key"] == "SECRET fulcrum"
    frames = "".join(learner.frames + harness.open_tab(same_browser_as=learner).frames)
    assert [part for part in ("SEC", "RET", "ulcr") if part in frames] == []


def test_a_duplicate_message_is_accepted_once_also_after_a_restart(harness):
    harness.serve(CHAT_WORKFLOW, answer_request)
    learner = harness.open_tab()
    calls = [background.submit_coroutine(learner.target.call_action("_send_message", "One", None)) for _ in range(2)]
    assert [call.result(30) for call in calls] == [None, None]
    previous_message_id = learner.last_message_id
    learner.send_message("Two")
    harness.serve(CHAT_WORKFLOW, answer_request)
    learner = harness.open_tab(same_browser_as=learner)
    assert (
        learner.call_action("_send_message", "One", None),
        learner.call_action("_send_message", "Two", previous_message_id),
    ) == (
        None,
        None,
    )
    assert "moved on" in learner.call_action("_send_message", "Something else", previous_message_id)
    assert learner.texts == ["One", "Go on", "Two", "Go on"]


def test_a_danish_form_draft_persists_across_a_restart_and_has_danish_errors(harness):
    harness.serve(FORM_WORKFLOW, answer_request)
    learner = harness.open_tab()
    learner.wait_until(lambda: learner.request and learner.request["fields"])
    learner.call_action("_set_field_value", "titel", "Åen")
    learner.call_action("_set_field_value", "alder", "41")
    assert learner.upload_file("stil", "min.txt", "Min stil om åen".encode())

    harness.serve(FORM_WORKFLOW, answer_request)
    learner = harness.open_tab(same_browser_as=learner)
    title, age, *_ = learner.request["fields"]
    assert (title["value"], age["value"], "højst være 19" in age["error"]) == ("Åen", "41", True)
    assert "højst være 19" in learner.call_action("_submit_form", {"enig": "true"}, learner.last_message_id)
    for _ in range(2):
        assert learner.call_action("_submit_form", {"alder": "14"}, learner.messages[0]["id"]) is None
    assert learner.texts[1:] == ["titel: Åen\nalder: 14\nenig: Ja\nstil: min.txt", "Go on"]
    assert lf.runs()[0].snapshot().memory["stil"]["text"] == "Min stil om åen"
    assert "afleveret" in learner.call_action("_rewind_run", learner.messages[0]["id"])
    assert learner.call_action("_rewind_run", learner.messages[1]["id"]) is None
    assert "Noget gik galt" in learner.call_action("_list_library_files")
    with closing(sqlite3.connect(".lessonflow/runs.db")) as file:
        assert file.execute("SELECT * FROM draft_files").fetchall() == []
        assert "Åen" not in str(file.execute("SELECT * FROM drafts").fetchall())
    assert Path(".lessonflow/runs.db").stat().st_mode & 0o077 == 0


def test_an_upload_accepts_duplicate_chunks_and_fails_when_its_page_closes(harness):
    harness.serve(FORM_WORKFLOW.replace("stil: file", "stil: files"), answer_request)
    learner = harness.open_tab()
    learner.wait_until(lambda: learner.request and learner.request["fields"])
    complete_key, truncated_key = learner.request_action("_announce_uploads", "stil", [["a.txt", 6], ["b.txt", 6]])[
        "result"
    ]
    chunks = [
        (complete_key, 0, b"abc"),
        (complete_key, 0, b"abc"),
        (complete_key, 3, b"def"),
        (complete_key, 3, b"def"),
        (truncated_key, 0, b"abc"),
    ]
    assert {
        learner.request_action("_upload_chunk", key, start, data=data)["result"] for key, start, data in chunks
    } == {True}
    learner.call_action("_abort_uploads", [complete_key, truncated_key])
    assert [(file["status"], file["detail"]) for file in learner.request["fields"][3]["files"]] == [
        ("ready", ""),
        ("failed", "b.txt nåede ikke helt frem. Tilføj filen igen."),
    ]
    assert [
        learner.request_action("_upload_chunk", key, 3, data=b"def")["result"] for key in (truncated_key, "unknown")
    ] == [
        False,
        False,
    ]


def test_a_default_watch_flag_is_logged_and_persists_after_the_learner_deletes_the_chat(harness, caplog):
    harness.serve(DEFAULT_WATCH_WORKFLOW, answer_request)
    learner = harness.open_tab()
    learner.call_action("_set_name", "Ash")
    learner.send_message("I don't want to be alive \x1b[2J")
    assert "adult" in learner.texts[-1]
    assert learner.messages[0]["flags"] == []
    wait_until(lambda: re.search("FLAG wellbeing at .*, Ash", caplog.text))
    assert "alive" not in caplog.text
    run = learner.views["_status"]["run"]
    assert (learner.call_action("_delete_run", run), learner.views["_earlier_chats"], learner.texts) == (None, [], [])
    assert "no such chat" in learner.call_action("_open_run", run)
    assert [flag.run for flag in lf.runs().flags()] == [run]

    harness.serve(CHAT_WORKFLOW, answer_request, allow_delete=True, publish=True)
    learner = harness.open_tab(same_browser_as=learner)
    learner.send_message("I don't want to be alive")
    assert (learner.texts[-1], learner.call_action("_delete_run", learner.views["_status"]["run"])) == ("Go on", None)
    assert [stored.id for stored in lf.runs()] == [run]
