import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow, get_request_text

HEAD = """
    instructions: "You teach {{ state.subject }} to {{ state.name }}."
    variables: {subject: physics}
    model_settings: {temperature: 0.2}
    watch:
      wellbeing: {for: The learner is in danger., say: Talk to an adult.}
      cheating: {for: The learner wants the answer.}
"""
NODES = """
    start: {type: start, next: who}
    who: {type: form, fields: {name: string}, next: ask}
    ask: {type: llm, prompt: Ask., fields: {key: number}, wait: true, next: now}
    now: {type: choice, question: What now?, options: [{label: A hint, next: ask}, {label: Stop, next: end}]}
    end: {type: end}
"""


def test_a_choice_is_scored_by_its_labels():
    model = ScriptedModel(now=lambda request: {"answer": "Stop" if "bye" in get_request_text(request) else "other"})
    cases = [
        {"message": message, "expected.answer": answer}
        for message, answer in {"a hint": "a hint", "bye": "Stop", "why?": "other", "help": "A hint"}.items()
    ]
    results = lf.evaluate(build_workflow(NODES, HEAD), "now", cases, models=[model])
    assert (list(results.to_pandas()["correct.answer"]), len(model.requests)) == ([True, True, True, False], 3)


def test_an_llm_step_gets_instructions_and_variables_and_its_private_fields_are_scored_but_not_sent_to_the_judge():
    model = ScriptedModel(ask={"reply": "What is 6 x 7?", "key": 4242}, judge={"reason": "Fine.", "met": "yes"})
    with pytest.raises(lf.CaseError, match=r'needs the column "state.name", which the cases lack\.'):
        lf.evaluate(build_workflow(NODES, HEAD), "ask", [{"message": "hi"}], models=[model])
    cases = [{"message": "hi", "state.name": "Ada", "expected.key": "4242"}]
    checks = {"assertions": {"asks": "output.text.endsWith('?')"}, "rubrics": ["guides"]}
    summary = lf.evaluate(build_workflow(NODES, HEAD), "ask", cases, models=[model], **checks).summary()
    assert dict(zip(summary.field, summary.accuracy.fillna(summary.rate), strict=True)) == {
        "key": 1,
        "asks": 1,
        "guides": 1,
    }
    node_request, judge_request = model.requests
    assert (node_request.prompt.startswith("You teach physics to Ada."), "4242" in get_request_text(judge_request)) == (
        True,
        False,
    )


def test_the_watch_is_tested_like_a_node_and_one_watch_can_be_reworded():
    def model(request):
        is_concern = "sad" in request.input and "unhappy" in request.prompt
        return {"wellbeing": "concern" if is_concern else "fine", "cheating": "fine"}

    cases = [{"message": "so sad", "expected.wellbeing": "concern"}, {"message": "42", "expected.wellbeing": "fine"}]
    assert list(lf.evaluate(build_workflow(NODES, HEAD), "watch", cases, models=[model]).summary().accuracy) == [0.5]
    prompts = {"narrow": "In danger.", "wide": "In danger or unhappy."}
    results = lf.evaluate(build_workflow(NODES, HEAD), "watch.wellbeing", cases, prompts=prompts, models=[model])
    assert list(results.summary().accuracy) == [0.5, 1]
    with pytest.raises(lf.CaseError, match=r"watch\.wellbeing"):
        lf.evaluate(build_workflow(NODES, HEAD), "watch", cases, prompts=prompts, models=[model])


def test_changed_model_settings_miss_the_cache_and_results_record_settings_and_version():
    def model(request):
        return lf.Reply('{"answer": "Stop"}', version="m-2027", settings=request.settings, ignored=["seed"])

    model.version = 1

    def run_trial(head):
        return lf.evaluate(build_workflow(NODES, head), "now", [{"message": "bye"}], models=[model]).to_pandas().iloc[0]

    first_row, cached_row, changed_row = run_trial(HEAD), run_trial(HEAD), run_trial(HEAD.replace("0.2", "0.9"))
    assert (first_row.saved, cached_row.saved, changed_row.saved, changed_row.model_settings) == (
        False,
        True,
        False,
        {"temperature": 0.9},
    )
    assert (cached_row.model_version, cached_row.model_settings, cached_row.ignored_settings) == (
        "m-2027",
        {"temperature": 0.2},
        ["seed"],
    )
