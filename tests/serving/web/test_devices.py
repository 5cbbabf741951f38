"""The question after a break, and a study's participant ids."""

import pytest
from yarl import URL

import lessonflow as lf
from lessonflow._util import background
from support.served import QUIZ_WORKFLOW, get_columns

LONG_ID = "5f8a9c0d1e2f3a4b5c6d7e8f"


def pass_time(harness, minutes):
    harness.server.service.store.execute_sql("UPDATE devices SET last_seen = last_seen - ?", minutes * 60)


def expect_question(tab, question):
    with pytest.raises(ConnectionError, match=f"4002 {question}"):
        tab.open()
    assert tab.frames == []


def test_after_a_break_a_device_shows_nothing_until_it_gets_the_name(harness):
    harness.serve(QUIZ_WORKFLOW)
    ash = harness.add_learner("Åse Berg", "4")
    pass_time(harness, 14)
    assert harness.open_tab(ash).texts == ash.texts
    pass_time(harness, 2)
    expect_question(tab := harness.connect(ash), "name")
    assert [tab.fetch_status("confirm", answer) for answer in ("", "Birch", "Berg", " åse ")] == [404, 404, 404, 200]
    assert tab.open().texts == ash.texts


def test_the_next_learner_at_a_computer_starts_afresh(harness):
    harness.serve(QUIZ_WORKFLOW)
    previous = harness.add_learner("", "4")
    del previous.cookies["lessonflow-visit"]  # The browser was closed.
    expect_question(tab := harness.connect(previous), "yes-no")
    assert tab.fetch_status("leave", "") == 200
    assert tab.open().views["_learner"]["code"] != previous.views["_learner"]["code"]
    assert "4" not in tab.texts


def test_another_classs_link_asks_at_once(harness):
    harness.serve(QUIZ_WORKFLOW, class_name="7a")
    ash = harness.add_learner("Ash", "4")
    harness.assign(QUIZ_WORKFLOW, class_name="7b")
    expect_question(harness.connect(ash), "name")
    assert len(lf.Classroom(class_name="7b").to_pandas()) == 0


def test_an_open_page_closes_after_a_break_unless_the_learner_is_typing(harness):
    def send_heartbeat(is_active):
        frame_count = len(tab.frames)
        background.run_blocking(tab.socket.send_json({"active": is_active}))
        tab.wait_until(lambda: len(tab.frames) > frame_count)

    harness.serve(QUIZ_WORKFLOW)
    tab = harness.add_learner("Ash", "4")
    for _ in range(2):
        pass_time(harness, 10)
        send_heartbeat(True)
        tab.call_action("_list_runs")
    send_heartbeat(False)
    pass_time(harness, 16)
    with pytest.raises(ConnectionError, match="4002 name"):
        send_heartbeat(False)


@pytest.fixture
def get_link(harness):
    service = harness.serve(QUIZ_WORKFLOW, class_name="Study").service
    service.records.set_participant_parameter(harness.served_class.id, "PROLIFIC_PID")
    harness.served_class.budget.refresh_record()
    return lambda participant: str(URL(harness.link).with_query(PROLIFIC_PID=participant))


def test_a_participants_id_replaces_the_name_and_separates_those_who_share_a_browser(harness, get_link):
    first = harness.add_learner("A name", "4", link=get_link(LONG_ID))
    assert (first.views["_learner"]["canRename"], harness.open_tab(link=get_link(LONG_ID)).texts) == (
        False,
        first.texts,
    )
    harness.open_tab(first, get_link("P2")).answer("5", "5")
    assert get_columns(lf.Classroom().to_pandas(), "name", "participant", "points") == [
        [LONG_ID, LONG_ID, 2],
        ["P2", "P2", 0],
    ]


def test_a_guessable_id_needs_the_code_on_another_device(harness, get_link):
    assert harness.connect(link=get_link("P2")).fetch_status() == 200  # A chat app previews the link.
    participant = harness.add_learner("", "4", link=get_link("P2"))
    expect_question(other := harness.connect(link=get_link("P2")), "code")
    assert other.fetch_status("code", participant.views["_learner"]["code"]) == 200
    assert harness.open_tab(other, get_link("P2")).texts == participant.texts


@pytest.mark.parametrize("participant", ["", "{{%PROLIFIC_PID%}}", "{ID}"])
def test_a_link_without_a_real_id_is_refused(harness, get_link, participant):
    assert harness.connect(link=get_link(participant)).fetch_status() == 400
