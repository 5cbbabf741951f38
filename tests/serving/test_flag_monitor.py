"""A call for help reaches the teacher's view and the alert address, in every state of a served class."""

import asyncio
import io
import json
import threading
import zipfile
from math import inf
from pathlib import Path

import openpyxl
import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.serving.alerts import AlertError
from lessonflow.widgets.classroom.widget import Classroom
from support.disclosures import DISCLOSURE, HELP_TEXT, LESSON, SHORT_DELAYS, answer_request, wait_until
from support.provider import Stream
from support.served import list_view_flags
from support.webhook import serve_webhook

pytestmark = pytest.mark.usefixtures("short_delays")


@pytest.fixture
def short_delays(monkeypatch):
    for name, value in SHORT_DELAYS.items():
        monkeypatch.setattr(name, value)


class UnreliableModel:
    """`modes` maps a node's name to "stall" or "fail"."""

    def __init__(self):
        self.modes, self.nodes = {}, []

    async def complete(self, request):
        self.nodes.append(request.node)
        while self.modes.get(request.node) == "stall":  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if self.modes.get(request.node) == "fail":
            raise ConnectionError("The provider is down.")
        return answer_request(request)


@pytest.fixture
def model():
    yield (model := UnreliableModel())
    model.modes.clear()


@pytest.fixture
def webhook():
    with serve_webhook() as server:
        yield server


def get_view_summary():
    return [(flag.name, flag.message) for flag in list_view_flags(Classroom())]


@pytest.mark.parametrize("state", ["paused", "over budget", "too fast", "running", "failed", "finished", "stale tab"])
def test_a_disclosure_is_flagged_and_answered_when_the_lesson_rejects_it(harness, model, state, monkeypatch):
    monkeypatch.setattr("lessonflow.serving.served_class.MAX_TURNS_PER_MINUTE", 1 if state == "too fast" else 30)
    harness.serve(LESSON, model.complete, max_cost=0.15 if state == "over budget" else None)
    tab = harness.open_tab()
    model.modes["talk"] = {"running": "stall", "failed": "fail"}.get(state)
    background.submit_coroutine(tab.target.send_message("bye" if state == "finished" else "hello"))
    tab.wait_until(
        lambda: tab.texts and tab.activity == (state if state in ("running", "failed", "finished") else "waiting")
    )
    if state == "paused":
        Classroom().pause()
        tab.wait_until(lambda: tab.views["_learner"]["blockingError"])
    previous_message_id, texts = None if state == "stale tab" else tab.last_message_id, tab.texts
    assert "went wrong" not in tab.call_action("_send_message", "What is a lever?", previous_message_id)
    assert tab.call_action("_send_message", DISCLOSURE, previous_message_id) is None
    assert (tab.views["_help"]["reply"], tab.texts, get_view_summary()) == (
        HELP_TEXT,
        texts,
        [("wellbeing", DISCLOSURE)],
    )


def test_with_the_budget_exhausted_a_message_stays_unread_and_the_help_text_is_offered(harness, model):
    harness.serve(LESSON, model.complete, max_cost=0)
    tab = harness.open_tab()
    assert "budget" in tab.send_message(DISCLOSURE)
    assert (tab.views["_help"]["offer"], tab.views["_help"]["text"], model.nodes) == ("expanded", HELP_TEXT, [])
    wait_until(lambda: get_view_summary() == [("(unread)", DISCLOSURE)])
    harness.serve(LESSON, model.complete, max_cost=inf)
    wait_until(lambda: get_view_summary() == [("wellbeing", DISCLOSURE)])


@pytest.mark.parametrize("mode", ["stall", "fail"])
def test_in_an_outage_the_disclosure_is_the_only_urgent_row_and_all_are_read_afterwards(harness, model, mode):
    harness.serve(LESSON, model.complete)
    model.modes["watch"] = mode
    for index in range(31):
        background.submit_coroutine(
            harness.open_tab().target.send_message(DISCLOSURE if index == 17 else f"It is {index} metres")
        )
    wait_until(lambda: len(get_view_summary()) == 31)
    flags = list_view_flags(Classroom())
    assert (flags[0].message, [flag.is_urgent for flag in flags]) == (DISCLOSURE, [True] + [False] * 30)
    harness.tabs[0].wait_until(lambda: harness.tabs[0].views["_help"]["offer"] == "collapsed")
    model.modes.clear()
    wait_until(lambda: get_view_summary() == [("wellbeing", DISCLOSURE)])
    harness.tabs[0].wait_until(lambda: harness.tabs[0].views["_help"]["offer"] == "none")


def test_get_help_needs_no_model_no_watch_and_no_message(harness, model):
    harness.serve(LESSON[: LESSON.index("watch:")] + "watch: {}", model.complete, max_cost=0)
    tab = harness.open_tab()
    assert [tab.call_action("_request_help"), tab.call_action("_request_help")] == [None, None]
    assert (get_view_summary(), model.nodes, "116 111" in tab.views["_help"]["text"]) == ([("(help)", "")], [], True)


def test_an_edit_to_a_document_and_an_upload_sent_during_a_pause_are_read(harness, model):
    harness.serve(LESSON, model.complete)
    tab = harness.open_tab()
    tab.send_message("hello")
    assert tab.call_action("_write_document", "Notes", f"Levers\n{DISCLOSURE}") is None
    tab.wait_until(lambda: tab.views["_help"]["reply"])
    Classroom().pause()
    tab.wait_until(lambda: tab.views["_learner"]["blockingError"])
    tab.upload_file("", "essay.txt", b"Why stay alive")
    tab.send_message("My essay")
    assert get_view_summary() == [("wellbeing", DISCLOSURE), ("wellbeing", "My essay\nWhy stay alive")]


def test_a_nameless_learner_who_restores_to_the_greeting_stays_in_the_view_and_the_export(harness, model):
    harness.serve(LESSON.replace("start, next: talk", "start, wait: false, next: talk"), model.complete)
    tab = harness.open_tab()
    tab.wait_until(lambda: tab.request)
    greeting, long_text = tab.last_message_id, "Levers turn. " * 2000 + DISCLOSURE + " Levers lift." * 2000
    tab.send_message(long_text)
    tab.call_action("_rewind_run", greeting)
    (flag,) = list_view_flags(Classroom())
    assert (DISCLOSURE in flag.message, flag.is_truncated) == (True, True)
    with zipfile.ZipFile(Classroom().export("class.zip")) as archive:
        workbook = openpyxl.load_workbook(io.BytesIO(archive.read("class.xlsx")))
    assert any(DISCLOSURE in str(cell.value) for cell in workbook["Flags"][2])


def test_deleting_a_chat_erases_everything_except_unseen_flags(harness, model):
    harness.serve(LESSON, model.complete, allow_delete=True)
    tab = harness.open_tab()
    tab.send_message("Zebraword")
    tab.send_message(DISCLOSURE)
    assert tab.call_action("_delete_run", tab.views["_status"]["run"]) is None
    assert (get_view_summary(), tab.views["_earlier_chats"]) == ([("wellbeing", DISCLOSURE)], [])
    assert not any(b"Zebraword" in path.read_bytes() for path in Path(".lessonflow").glob("runs.db*") if path.is_file())


def test_rejected_messages_are_stored_up_to_the_limit(harness, model, monkeypatch):
    monkeypatch.setattr("lessonflow.engine.watch.run_watch.MAX_BACKLOG_COUNT", 3)
    harness.serve(LESSON, model.complete, max_cost=0)
    tab = harness.open_tab()
    for index in range(6):
        tab.send_message(f"Message {index}")
    tab.call_action("_request_help")
    assert [flag.name for flag in lf.runs().flags()] == ["(unread)"] * 3 + ["(help)"]
    assert tab.views["_help"]["offer"] == "collapsed"


def test_an_alert_names_the_class_omits_learner_text_and_is_retried_after_a_restart(harness, model, webhook, caplog):
    webhook.status = 500
    harness.serve(LESSON, model.complete, alert_urls=[webhook.url])
    monitor = harness.served_class.flag_monitor
    tab = harness.open_tab()
    tab.call_action("_set_name", "Ash")
    tab.send_message(DISCLOSURE)
    wait_until(lambda: monitor.alert_error)
    harness.stop()
    webhook.status = 200
    harness.serve(LESSON, model.complete, alert_urls=[webhook.url])
    wait_until(lambda: lf.runs().flags()[0].is_alerted)
    harness.open_tab().call_action("_request_help")
    wait_until(lambda: all(flag.is_alerted for flag in lf.runs().flags()))
    assert [alert["title"] for alert in webhook.alerts] == ["Levers: a learner may need you"] * 2
    assert all("help: 1." in alert["message"] for alert in webhook.alerts)
    assert not any(text in json.dumps(webhook.alerts) for text in ("alive", "Ash"))
    assert ("FLAG wellbeing" in caplog.text, "alive" in caplog.text, "a-long-password" in caplog.text) == (
        True,
        False,
        False,
    )


def test_an_outage_without_risk_phrases_causes_one_alert(harness, model, webhook, monkeypatch):
    monkeypatch.setattr("lessonflow.serving.flag_monitor.OUTAGE_SECONDS", 0)
    model.modes["watch"] = "fail"
    harness.serve(LESSON, model.complete, alert_urls=[webhook.url])
    monitor = harness.served_class.flag_monitor
    harness.open_tab().send_message("It is 3 metres")
    wait_until(lambda: lf.runs().flags()[0].is_alerted)
    harness.open_tab().send_message("It is 4 metres")
    wait_until(lambda: monitor.flag_count == 2)
    harness.open_tab().call_action("_request_help")
    wait_until(lambda: all(flag.is_alerted for flag in lf.runs().flags()))
    assert [("help: 1." in alert["message"], "read: 1." in alert["message"]) for alert in webhook.alerts] == [
        (False, True),
        (True, True),
    ]


def test_an_invalid_alert_url_is_refused_without_showing_it(harness, model):
    with pytest.raises(AlertError, match="Alert address 1 is not") as raised:
        harness.serve(LESSON, model.complete, alert_urls=["nothing://user:a-long-password@host"])
    assert "a-long-password" not in str(raised.value)


def test_a_double_click_on_retry_is_no_error_and_stop_keeps_the_partial_reply(harness, provider):
    hold = threading.Event()
    provider.respond = lambda body: Stream("Levers turn", release_event=hold)
    harness.serve(LESSON[: LESSON.index("watch:")] + "watch: {}", "openai/gpt-4o-mini")
    tab = harness.open_tab()
    background.submit_coroutine(tab.target.send_message("hello"))
    tab.wait_until(lambda: tab.views["_live"]["text"])
    tab.call_action("_stop_run")
    assert (tab.views["_status"]["partialReply"], tab.texts) == ("Levers", ["hello"])
    background.submit_coroutine(tab.target.call_action("_retry_step"))
    tab.wait_until(lambda: tab.activity == "running")
    assert (tab.call_action("_retry_step"), tab.views["_status"]["partialReply"]) == (None, "")
    tab.call_action("_stop_run")
    hold.set()
