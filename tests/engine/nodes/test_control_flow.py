import json

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow

EVALUATE = """
    start: {type: start, next: mark}
    mark:
      type: evaluate
      prompt: Mark it.
      fields:
        score: number
        level: {type: enum, values: [low, high]}
        notes: {type: list, fields: {text: string}}
      next: end
    end: {type: end, message: "Score {{ state.score }}"}
"""
VALID_REPLY = {"score": 7.0, "level": "low", "notes": [{"text": "use ```code``` and } here"}]}
APPROVALS = """
    start: {type: start, next: first}
    first: {type: approval, question: First?, on_yes: second, on_no: redo}
    redo: {type: llm, prompt: Redo., next: first}
    second: {type: approval, question: Second?, on_yes: end, on_no: refused}
    refused: {type: end, message: Refused}
    end: {type: end, message: Accepted}
"""
LOOP = """
    start: {type: start, next: look}
    look: {type: evaluate, fields: {done: boolean}, max_iterations: 2, next: ask}
    ask: {type: llm, prompt: Ask., wait: true, next: look}
    end: {type: end}
"""


def get_texts(messages):
    return [message.text for message in messages]


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "Here it is: {} Enjoy!"])
def test_valid_json_with_backticks_in_a_string_parses(wrapping):
    model = ScriptedModel(mark=wrapping.format(json.dumps(VALID_REPLY | {"unasked": 1})))
    run = build_workflow(EVALUATE).start(model)
    assert get_texts(run.send("hi")) == ["Score 7"]
    assert (run.state, len(model.requests)) == (VALID_REPLY, 1)


def test_invalid_reply_triggers_a_repair():
    model = ScriptedModel(mark=["no idea", VALID_REPLY | {"score": True, "level": "mid"}, VALID_REPLY])
    run = build_workflow(EVALUATE).start(model)
    run.send("hi")
    repair_message = model.requests[2].messages[-1]["content"]
    assert "score must be a number, not true" in repair_message
    assert 'level must be one of "low", "high"' in repair_message
    assert run.steps.mark.request.messages == model.requests[2].messages


@pytest.mark.parametrize(
    "invalid_reply",
    [{"score": 1}, VALID_REPLY | {"score": "7"}, VALID_REPLY | {"score": float("nan")}, VALID_REPLY | {"notes": [{}]}],
)
def test_step_fails_after_two_repairs_and_writes_no_value(invalid_reply):
    model = ScriptedModel(mark=[invalid_reply, invalid_reply, invalid_reply, VALID_REPLY])
    run = build_workflow(EVALUATE).start(model)
    with pytest.raises(lf.StepError, match="did not fit"):
        run.send("hi")
    assert (run.status, run.node, run.state, len(model.requests)) == ("failed", "mark", {}, 3)
    assert get_texts(run.retry()) == ["Score 7"]


def test_evaluate_follows_on_limit_without_a_model_call():
    workflow, model = build_workflow(LOOP), ScriptedModel(look={"done": False})
    workflow.update_node("look", on_limit="end")
    run = workflow.start(model)
    for text in "abc":
        run.send(text)
    assert (run.status, model.nodes.count("look")) == ("finished", 2)


def test_run_fails_without_on_limit_and_retry_resets_the_count():
    run = build_workflow(LOOP).start(ScriptedModel(look={"done": False}))
    run.send("a")
    for _ in range(2):
        run.send("b")
        with pytest.raises(lf.StepError, match="has run 2 times"):
            run.send("c")
        run.retry()
    assert run.status == "waiting"


def test_the_first_true_branch_wins():
    run = build_workflow("""
        start: {type: start, next: count}
        count: {type: pass, compute: {n: size(message), twice: state.n * 2}, next: route}
        route: {type: condition, branches: [{if: state.n > 9, next: a}, {if: state.twice == 6, next: b}, {if: "true", next: a}], else: a}
        a: {type: end}
        b: {type: end}
    """).start()
    run.send("abc")
    assert (run.node, run.steps.route.output) == ("b", "branch 2")


def test_non_boolean_condition_fails_instead_of_following_else():
    run = build_workflow("""
        start: {type: start, next: route}
        route: {type: condition, branches: [{if: dyn(1), next: end}], else: end}
        end: {type: end}
    """).start()
    with pytest.raises(lf.StepError, match=r'"route" failed.*neither true nor false'):
        run.send("hi")


def test_shown_folded_and_hidden_replies():
    model = ScriptedModel()
    run = build_workflow("""
        start: {type: start, next: secret}
        secret: {type: llm, prompt: Think., show: hidden, save_as: plan, next: goals}
        goals: {type: llm, prompt: "Use {{ state.plan }}", show: folded, next: ask}
        ask: {type: llm, prompt: Ask., wait: true, next: last}
        last: {type: llm, prompt: Last., history: 2, next: end}
        end: {type: end}
    """).start(model)
    assert [(message.node, message.folded) for message in run.send("hi")] == [("goals", True), ("ask", False)]
    run.send("answer")
    assert model.nodes == ["secret", "goals", "ask", "last"]
    assert model.requests[1].messages[0] == {"role": "system", "content": "Use secret 1"}
    assert [turn["role"] for turn in model.requests[2].messages] == ["system", "user", "assistant", "user"]
    assert [turn["content"] for turn in model.requests[3].messages[2:]] == ["ask 1", "answer"]


def test_consecutive_approvals_each_follow_one_output():
    run = build_workflow(APPROVALS).start(ScriptedModel())
    run.send("hi")
    assert get_texts(run.approve(True)) == ["Second?"]
    assert get_texts(run.approve(False)) == ["Refused"]
    assert [(step.node, step.output) for step in run.steps[1:3]] == [("first", "yes"), ("second", "no")]
    assert run.progress["end"] == "skipped"


def test_an_approval_inside_a_loop_asks_every_time():
    run = build_workflow(APPROVALS).start(ScriptedModel())
    run.send("hi")
    for count in (1, 2, 3):
        assert get_texts(run.approve(False)) == [f"redo {count}", "First?"]
        assert run.waiting_for == "approval"


def test_rewinding_past_an_approval_asks_again():
    run = build_workflow(APPROVALS).start(ScriptedModel())
    (question,) = run.send("hi")
    run.approve(True)
    assert run.rewind(question.id) == []
    assert (run.status, run.node) == ("waiting", "first")
    assert get_texts(run.approve(False)) == ["redo 1", "First?"]


@pytest.mark.parametrize(("text", "answer"), [("Yes!", "yes"), ("ja, tak", "yes"), (" NEE. ", "no"), ("nej", "no")])
def test_a_plain_yes_or_no_needs_no_model(text, answer):
    model = ScriptedModel()
    run = build_workflow(APPROVALS).start(model)
    run.send("hi")
    run.send(text)
    assert (run.steps[1].output, "first" in model.nodes) == (answer, False)


def test_free_text_answer_is_classified_and_stays_in_the_conversation():
    model = ScriptedModel(first=[{"answer": "unclear"}, {"answer": "no"}])
    run = build_workflow(APPROVALS).start(model)
    run.send("hi")
    assert get_texts(run.send("yes?")) == ["First?"]
    run.send("no, make them harder")
    assert (model.nodes[-1], model.requests[-1].messages[-1]["content"]) == ("redo", "no, make them harder")


def test_infinite_loop_fails_with_its_nodes_in_the_error():
    workflow = build_workflow(LOOP)
    workflow.update_node("ask", wait=False)
    workflow.update_node("look", max_iterations=1000)
    run = workflow.start(ScriptedModel(look={"done": False}))
    with pytest.raises(lf.StepError, match=r"200 steps without waiting.*ask → look → ask"):
        run.send("hi")


def test_optional_field_that_a_reply_omits_loses_its_earlier_value():
    flow = build_workflow("""
        start: {type: start, next: read}
        read: {type: evaluate, prompt: Read., fields: {a: number, b: {type: number, required: false}}, next: say}
        say: {type: message, text: Go on., wait: true, next: read}
    """)
    run = flow.start(ScriptedModel(read=[{"a": 1, "b": 2}, {"a": 3}]))
    run.send("one")
    run.send("two")
    assert dict(run.state) == {"a": 3}
