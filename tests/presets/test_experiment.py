import pytest

import lessonflow as lf
from lessonflow._util import background
from support.scripted import ScriptedModel, get_request_text


def take_part(variant, participation, pre_answers, post_answers):
    model = ScriptedModel()
    run = lf.load("experiment").new_run(model, None, variant=variant, variables={"tutoring_turns": 2})
    background.run_blocking(run.abegin())
    run.submit({"participation": participation})
    for reply in (*pre_answers, "a chat message", "another", *post_answers):
        run.send(reply)
    return run, model


def test_the_tutor_gets_neither_the_consent_nor_the_tests_and_the_learner_no_verdict():
    run, model = take_part("a", "I take part", ["0.75", "77", "77"], ["3/8", "2/3", "77"])
    assert (run.status, run.state.consent, run.state.pre_points, run.state.gain) == ("finished", True, 1, 1)
    texts = [get_request_text(request) for request in model.requests if request.node != "watch"]
    assert len(texts) == 3
    assert [word for word in ("77", "0.75", "1/2 + 1/4", "take part", "a chat message") if word in texts[-1]] == [
        "a chat message"
    ]
    assert [message.text for message in run.messages if "9/10" in message.text or "Correct" in message.text] == []
    lf.evaluate("experiment", "close_tutoring", run, models=[replay_model := ScriptedModel()])
    assert list(map(get_request_text, replay_model.requests)) == texts[-1:]


def test_a_learner_without_consent_has_the_lesson_and_is_left_out_of_research():
    take_part("a", "I take part", ["1"] * 3, ["3/8", "1", "1"])
    take_part("b", "I take part", ["1"] * 3, ["3/8", "2/3", "17/20"])
    run, _ = take_part("b", "I do not take part", ["1"] * 3, ["1"] * 3)
    comparison = lf.compare_runs(lf.runs(), measures=["state.gain", "points"])
    assert (run.status, list(comparison.compare().difference)) == ("finished", [2, 2])
    assert "has not consented: 1" in comparison.warning
    assert len(lf.runs().to_xapi("https://school.example")) == 14
    with pytest.raises(lf.CaseError, match="has not consented"):
        lf.evaluate("experiment", "tutor", run, models=[ScriptedModel()])
    with pytest.warns(UserWarning, match="has not consented: 1"):
        assert lf.Labeller(lf.runs(), ["guides"], "a")._build_views()["_item"].total == 1  # The two chats are equal.
    assert set(lf.runs().get_steps().query("lacks_consent").run) == {run.id}
