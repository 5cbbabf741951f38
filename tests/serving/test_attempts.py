"""Attempts, the limits on them, and the values that carry over between them."""

import pytest

import lessonflow as lf
from lessonflow.engine import select_first_attempts
from support.disclosures import wait_until
from support.served import QUIZ_WORKFLOW, get_columns, save_workflow

PRACTICE_WORKFLOW = """
persist: [missed]
variables: {missed: [none]}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: question, text: "Last time: {{ state.missed[0] }}", answer_type: number, answer: "4", on_correct: end, on_incorrect: note}
  note: {type: pass, compute: {missed: "['sums']"}, next: end}
  end: {type: end}
"""


def get_grades():
    return get_columns(lf.Classroom().to_pandas(), "attempt_count", "points", "max_points")


@pytest.mark.parametrize("allow_delete", [False, True])
def test_the_first_scored_attempt_survives_restoring_retaking_and_deleting(harness, allow_delete):
    harness.serve(QUIZ_WORKFLOW, allow_delete=allow_delete)
    tab = harness.add_learner("Ash", "5", "6", "0.5")
    assert tab.call_action("_rewind_run", tab.messages[0]["id"]) is None
    assert (tab.texts, tab.views["_learner"]["attempt"], get_grades()) == (["2 + 2?"], 2, [[2, 1, 3]])
    tab.answer("4", "0.5")
    assert tab.texts[-1] == "3 of 3"
    assert tab.call_action("_delete_run", tab.views["_status"]["run"]) is None
    tab.answer("4", "7")
    assert get_grades() == [[3, 1, 3]]
    assert sorted(get_columns(lf.runs().to_pandas(), "attempt", "points")) == [[1, 1], [2, 3], [3, 2]]
    assert [run.attempt for run, _ in select_first_attempts(lf.runs().snapshots())] == [1]
    assert get_columns(lf.Classroom().get_questions(), "node", "correct_count", "wrong_answers") == [
        ["sum", 0, [("5", 1), ("6", 1)]],
        ["half", 1, []],
    ]


def test_restoring_past_no_scored_answer_starts_no_attempt(harness):
    harness.serve(QUIZ_WORKFLOW, lambda request: {"wellbeing": "fine"})
    tab = harness.add_learner("Ash", "4")
    question_id = tab.last_message_id
    tab.answer("what is a half?")
    assert (tab.call_action("_rewind_run", question_id), tab.last_message_id) == (None, question_id)
    assert get_grades() == [[1, 2, 2]]


def test_a_call_that_two_attempts_share_costs_once(harness):
    text = QUIZ_WORKFLOW.replace("next: sum}", "next: greet}\n  greet: {type: llm, prompt: Greet., next: sum}", 1)
    harness.serve(text, lambda request: lf.Reply("Hello", cost=0.5))
    tab = harness.add_learner("Ash", "4")
    tab.call_action("_rewind_run", tab.messages[1]["id"])
    assert get_columns(lf.Classroom().to_pandas(), "attempt_count", "cost") == [[2, 0.5]]


def test_a_test_that_counts_cannot_be_restored_retaken_or_deleted(harness):
    harness.serve(f"allow_restore: false\nmax_runs: 1\n{QUIZ_WORKFLOW}", allow_delete=True)
    tab = harness.open_tab()
    assert tab.call_action("_start_new_run") is None
    tab.answer("5")
    assert "cannot be taken back" in tab.call_action("_rewind_run", tab.messages[0]["id"])
    for action in (["_start_new_run"], ["_delete_run", tab.views["_status"]["run"]]):
        assert "all your attempts" in tab.call_action(*action)
    tab.answer("4", "0.5")
    view = tab.views["_learner"]
    assert (view["allowsRestore"], view["canStartRun"], get_grades()) == (False, False, [[1, 3, 3]])


def test_a_restore_past_a_try_counts_towards_max_runs(harness):
    harness.serve(f"max_runs: 2\n{QUIZ_WORKFLOW}")
    tab = harness.add_learner("Ash", "5")
    assert tab.call_action("_rewind_run", tab.messages[0]["id"]) is None
    tab.answer("5")
    assert "all your attempts" in tab.call_action("_rewind_run", tab.messages[0]["id"])


def test_an_unanswered_run_cannot_be_answered_once_the_attempts_are_used(harness):
    harness.serve(f"max_runs: 1\n{QUIZ_WORKFLOW}")
    tab = harness.open_tab()
    tab.wait_until(lambda: tab.request)
    spare_run = tab.views["_status"]["run"]
    tab.call_action("_start_new_run")
    tab.answer("4")
    tab.call_action("_open_run", spare_run)
    assert "all your attempts" in tab.send_message("4")


def test_a_new_chat_does_not_draw_other_random_values(harness):
    harness.serve(QUIZ_WORKFLOW.replace("2 + 2?", "{{ random_int(1, 1000000000) }}?"))
    tab, texts = harness.open_tab(), []
    for answers in ([], ["4"], []):
        tab.wait_until(lambda: tab.request)
        texts.append(tab.texts[0])
        tab.answer(*answers)
        tab.call_action("_start_new_run")
    assert texts[0] == texts[1] != texts[2]


def test_a_closed_assignment_takes_no_answer_until_it_is_reopened(harness):
    harness.serve(QUIZ_WORKFLOW)
    tab, room = harness.add_learner("Ash", "4"), lf.Classroom()
    room.set_closed(True)
    tab.wait_until(lambda: tab.views["_learner"]["blockingError"])
    assert "closed" in tab.send_message("0.5")
    room.set_closed(False)
    tab.wait_until(lambda: not tab.views["_learner"]["blockingError"])
    assert tab.send_message("0.5") is None


@pytest.mark.parametrize("variant_names", ["a", "ab"])
def test_changing_device_leaves_no_phantom_learner_run_or_draw(harness, variant_names):
    flows = [save_workflow(f"{name}.yaml", f"description: Secret\n{QUIZ_WORKFLOW}") for name in variant_names]
    harness.serve(flows)
    visitor, ash, phone = harness.open_tab(), harness.open_tab(), harness.open_tab()
    if variant_names == "ab":
        assert (visitor.views["_learner"]["needsStart"], visitor.texts) == (True, [])
        assert "Secret" not in "".join(visitor.frames)
    for tab in (ash, phone):
        tab.call_action("_set_name", "Ash")
        tab.call_action("_start_lesson")
        tab.wait_until(lambda tab=tab: tab.texts)
    ash.answer("4")
    assert phone.fetch_status("code", ash.views["_learner"]["code"]) == 200
    harness.open_tab(phone).answer("0.5")
    birch = harness.open_tab()
    birch.call_action("_start_lesson")
    birch.answer("4", "0.5")
    assert get_columns(lf.runs().to_pandas(), "status") == [["finished"]] * 2
    assert len({run.variant for run in lf.runs()}) == len(variant_names)
    assert list(lf.Classroom().to_pandas()["name"]) == ["Ash", ""]


def test_a_call_for_help_before_a_variant_is_drawn_reaches_the_teacher(harness):
    harness.serve([save_workflow(f"{name}.yaml", QUIZ_WORKFLOW) for name in "ab"])
    harness.open_tab().call_action("_request_help")
    assert get_columns(lf.Classroom().to_pandas(), "variant", "attempt_count", "flags") == [["", 0, 1]]


def test_persisted_values_reach_the_learners_next_run_in_the_same_class_only(harness):
    def get_opening(browser, link):
        tab = harness.open_tab(browser, link)
        tab.wait_until(lambda: tab.texts)
        tab.close()
        wait_until(lambda: not any(assignment.sessions for assignment in service.named_assignments[1:]))
        return tab.texts[0]

    service = harness.serve(save_workflow("week1.yaml", PRACTICE_WORKFLOW), class_name="7b").service
    ash, birch = harness.add_learner("Ash"), harness.add_learner("Birch", "4")
    week_2 = harness.assign(save_workflow("week2.yaml", PRACTICE_WORKFLOW), class_name="7b")
    assert get_opening(ash, week_2) == "Last time: none"
    ash.answer("5")
    assert (get_opening(ash, week_2), get_opening(birch, week_2)) == ("Last time: sums", "Last time: none")

    other_type = PRACTICE_WORKFLOW.replace("[none]", "[7]").replace("'sums'", "8")
    assert get_opening(ash, harness.assign(save_workflow("week3.yaml", other_type), class_name="7b")) == "Last time: 7"
    other_class = harness.assign(lf.load("week2.yaml"), class_name="Chess club")
    assert harness.connect(ash).fetch_status("confirm", "Ash") == 200
    assert get_opening(ash, other_class) == "Last time: none"
