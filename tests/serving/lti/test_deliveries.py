import pytest

import lessonflow as lf
from lessonflow.serving.lti import deliveries
from lessonflow.serving.lti.deliveries import DeliveryQueue
from support.lti_platform import get_subject

JUDGED_QUIZ = """
format: 3
name: Levers
watch: {}
nodes:
  start: {type: start, next: judge}
  judge:
    type: evaluate
    prompt: Judge.
    fields: {points: number}
    score: {points: state.points, max_points: "5"}
    next: end
  end: {type: end, message: Done}
"""


def get_assignment_id(tab):
    return tab.link.parts[-2]


def wait_for_status(tool, tab, status):
    queue = DeliveryQueue(tool.store)
    return tool.wait_until(
        lambda: next((state for state in queue.list_states(get_assignment_id(tab)) if state.status == status), None)
    )


def test_only_a_learners_finished_score_is_sent_and_a_preview_counts_nowhere(linked_tool, platform):
    tool = linked_tool
    tool.open_tab("Tess Teacher", "staff").answer_questions("3/4", "4")
    tool.open_tab("Bo Berg").answer_questions("3/4")
    (tab := tool.open_tab("Ada Lovelace")).answer_questions("3/4", "5")
    wait_for_status(tool, tab, "sent")
    assert platform.get_grade("Ada Lovelace") == ("FullyGraded", 2, 3)
    assert platform.requested_paths.count("/item/scores") == 1
    assert sorted(lf.Classroom(class_name="Science 7b").to_pandas()["name"]) == ["Ada Lovelace", "Bo Berg"]


def test_an_unfinished_score_is_sent_only_when_released_and_replaced_when_finished(linked_tool, platform):
    (tab := linked_tool.open_tab("Ada")).answer_questions("3/4")
    state = wait_for_status(linked_tool, tab, "queued")
    assert (state.is_pending, state.is_finished) == (True, False)
    DeliveryQueue(linked_tool.store).release_scores(get_assignment_id(tab), [(state.learner, 2, 2)])
    linked_tool.wait_until(lambda: platform.get_grade("Ada") == ("FullyGraded", 2, 2))
    tab.answer_questions("5")
    linked_tool.wait_until(lambda: platform.get_grade("Ada") == ("FullyGraded", 2, 3))


def test_deleting_a_learner_deletes_their_lms_id_and_their_deliveries(linked_tool):
    url, session = linked_tool.launch("Ada")
    (tab := linked_tool.connect(url, session)).answer_questions("3/4", "4")
    wait_for_status(linked_tool, tab, "sent")
    lf.Classroom(class_name="Science 7b").delete("Ada")
    assert linked_tool.store.execute_sql("SELECT learner FROM lti_users UNION SELECT learner FROM lti_deliveries") == []
    with pytest.raises(ConnectionError):
        linked_tool.connect(url, session)
    assert "3/4" not in linked_tool.open_tab("Ada").texts


def test_a_score_survives_an_outage_and_a_restart(linked_tool, platform):
    tool, tab = linked_tool, linked_tool.open_tab("Ada")
    platform.stop()
    tab.answer_questions("3/4", "4")
    assert "did not respond" in wait_for_status(tool, tab, "retrying").error
    tool.stop()
    platform.start()
    tool.store.execute_sql("UPDATE lti_deliveries SET due = 0")  # The lease of an interrupted request expires.
    wait_for_status(tool.start(), tab, "sent")
    assert platform.get_grade("Ada") == ("FullyGraded", 3, 3)


def test_a_repeat_after_a_lost_response_does_not_replace_the_teachers_grade(linked_tool, platform, monkeypatch):
    handle_scores, timestamps = platform.handle_scores, []

    def fail_first_response(values, token):
        timestamps.append(values["timestamp"])
        status = handle_scores(values, token)
        if timestamps[1:]:
            return status
        platform.grades["7b", 0, get_subject("Ada")] = values | {"scoreGiven": 1}
        return 502

    monkeypatch.setattr(platform, "handle_scores", fail_first_response)
    (tab := linked_tool.open_tab("Ada")).answer_questions("3/4", "4")
    wait_for_status(linked_tool, tab, "sent")
    assert (len(timestamps), len(set(timestamps)), platform.get_grade("Ada")) == (2, 1, ("FullyGraded", 1, 3))
    assert platform.requested_paths.count("/token") == 1


def test_a_refused_score_waits_for_the_teacher(linked_tool, platform, monkeypatch):
    tool, queue = linked_tool, DeliveryQueue(linked_tool.store)
    with monkeypatch.context() as context:
        context.setattr(platform, "handle_scores", lambda *_: 409)
        (tab := tool.open_tab("Ada")).answer_questions("3/4", "4")
        error = wait_for_status(tool, tab, "refused").error
    assert "newer grade" in error
    queue.queue_assignment(get_assignment_id(tab))
    tool.wait_until(lambda: tool.store.execute_sql("SELECT 1 FROM lti_deliveries WHERE due IS NULL"))
    assert platform.grades == {}
    queue.retry_deliveries(get_assignment_id(tab), "refused", error)
    tool.wait_until(lambda: platform.get_grade("Ada"))


def test_a_score_that_a_model_judged_is_pending_until_that_score_is_released(tool, platform):
    tool.start(JUDGED_QUIZ, lambda request: {"points": 4}).register()
    (tab := tool.add_link().open_tab("Ada")).answer_questions("A fulcrum")
    state, queue = wait_for_status(tool, tab, "sent"), DeliveryQueue(tool.store)
    assert (state.is_pending, platform.get_grade("Ada")) == (True, ("PendingManual", None, 5))
    queue.release_scores(get_assignment_id(tab), [(state.learner, 3, 5)])
    assert wait_for_status(tool, tab, "sent").is_pending
    queue.release_scores(get_assignment_id(tab), [(state.learner, 4, 5)])
    assert not wait_for_status(tool, tab, "sent").is_pending
    assert platform.get_grade("Ada") == ("FullyGraded", 4, 5)


def test_scores_are_sent_when_the_link_gets_a_grade_later(linked_tool, platform):
    line_item = platform.links[0].pop("lineItem")
    (tab := linked_tool.open_tab("Ada")).answer_questions("3/4", "4")
    wait_for_status(linked_tool, tab, "queued")
    assert DeliveryQueue(linked_tool.store).has_line_item(get_assignment_id(tab)) is False
    platform.links[0]["lineItem"] = line_item
    linked_tool.launch("Tess Teacher", "staff")
    linked_tool.wait_until(lambda: platform.get_grade("Ada"))


def test_a_claimed_delivery_is_leased_and_a_change_during_its_request_is_sent_next(linked_tool, platform, monkeypatch):
    tool, queue = linked_tool, DeliveryQueue(linked_tool.store)
    (tab := tool.open_tab("Ada")).answer_questions("3/4", "4")
    wait_for_status(tool, tab, "sent")
    tool.stop()
    tool.store.execute_sql("UPDATE scores SET points = 2")
    (first,) = queue.claim_due_deliveries(8)
    assert queue.claim_due_deliveries(8) == []
    tool.store.execute_sql("UPDATE scores SET points = 1")
    queue.record_outcome(first, "sent")
    monkeypatch.setattr(deliveries, "LEASE_SECONDS", -1)
    (second,), (repeat,) = queue.claim_due_deliveries(8), queue.claim_due_deliveries(8)
    assert (second.message.points, second.timestamp > first.timestamp) == (1, True)
    assert repeat == second._replace(try_count=2)
