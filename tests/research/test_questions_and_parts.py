"""Question nodes and sub-workflows in evaluation, kept cases, optimisation and simulation."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import lessonflow as lf
from lessonflow._util import background
from lessonflow.cli import main
from lessonflow.widgets.editor.bench import Bench
from lessonflow.widgets.editor.tracing import TraceController
from support.scripted import ScriptedModel, build_workflow, get_request_text

QUESTION_NODES = """
    start: {type: start, wait: false, next: double}
    double: {type: question, text: "Double {{ random_int(100, 999) }}.", answer_type: number, answer: "2 * {{ random_int(100, 999) }}", next: half}
    half: {type: question, text: "Half of 3?", answer_type: number, answer: 3/2, hints: [Divide.], next: primes}
    primes: {type: question, text: "Primes?", options: ["2", "4", "5"], answer: ["2", "5"], next: colour}
    colour: {type: question, text: "Grass?", options: [red, green], answer: green, next: end}
    end: {type: end}
"""
CALLER = """
nodes:
  start: {type: start, wait: false, next: NAME}
  NAME: {type: subworkflow, workflow: NAME.yaml, next: end}
  end: {type: end}
"""
INNER = """
instructions: Inner rules.
variables: {topic: numbers}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: question, text: "Two?", answer_type: number, answer: 2, on_correct: mark, on_incorrect: end}
  mark: {type: evaluate, prompt: "Mark {{ state.topic }} at {{ score.points }}.", fields: {even: boolean}, next: end}
  end: {type: end}
"""
MARK = "one/two/three/mark"


class UnusableModel:
    """Fails on any use, as a model that is not installed does."""

    name, is_small, settings = "unusable", False, ""

    async def complete(self, *_):
        raise AssertionError("The model was used.")

    get_capabilities = warm = complete


@pytest.fixture
def nested_flow():
    for name, callee in {"flow": "one", "one": "two", "two": "three"}.items():
        Path(f"{name}.yaml").write_text(CALLER.replace("NAME", callee))
    Path("three.yaml").write_text(INNER)
    return lf.load("flow.yaml")


def test_a_question_is_evaluated_without_a_model():
    verdicts = {"1,5": "correct", "6/4": "correct", "2": "incorrect", "why?": "other"}
    cases = [{"message": reply, "expected.verdict": verdict} for reply, verdict in verdicts.items()]
    results = lf.evaluate(build_workflow(QUESTION_NODES), "half", cases, models=[UnusableModel()])
    assert results.summary()[["model", "accuracy"]].to_numpy().tolist() == [["no model", 1]]
    assert lf.run_study(results.save("saved")).summary().accuracy[0] == 1
    with pytest.raises(lf.CaseError, match="no prompt to improve"):
        lf.optimize(build_workflow(QUESTION_NODES), "half", cases * 3)


def test_kept_attempts_have_their_random_values_and_run_in_the_test_tab():
    nodes = """
        start: {type: start, wait: false, next: ask}
        ask: {type: question, text: Guess., answer_type: number, answer: "{{ random_int(100, 999) }}", max_attempts: 2, next: end}
        end: {type: end}
    """
    flow = build_workflow(nodes, "model: openai/gpt-4o-mini")
    probe = flow.start(seed=7)
    probe.send("1")
    answer = re.search(r"\d{3}", probe.send("1")[0].text)[0]
    tracing = TraceController(lambda: "en")
    tracing.run = run = flow.start(seed=7)
    for reply, verdict in {"1": "incorrect", answer: "correct"}.items():
        run.send(reply)
        lf.keep_case(run, [step for step in run.steps if step.output == verdict][-1], verdict)
    bench = Bench(flow, tracing, lambda: None)
    assert bench._build_setup("ask").prompt_path is None
    background.run_blocking(bench._run_study("ask", {}, ["Current"]))
    assert [(row["cases"], row["value"]) for row in bench.view.results.summary] == [(2, 1)]


def test_an_open_question_from_a_run_is_judged_again():
    flow = build_workflow("""
        start: {type: start, wait: false, next: ask}
        ask: {type: question, text: "Why?", answer_type: open, answer: Gravity, private: true, next: end}
        end: {type: end}
    """)
    run = flow.start(ScriptedModel(ask={"verdict": "correct"}))
    run.send("things fall")
    lf.evaluate(flow, "ask", run, models=[model := ScriptedModel(ask={"verdict": "correct"})])
    assert [request.messages for request in model.requests] == [run.steps.ask.request.messages]


def test_scripted_and_played_learners_answer_questions():
    flow = build_workflow(QUESTION_NODES)
    script = [0, 1, 1.5, ["2", 5], "green"]
    simulation = lf.simulate(flow, [script], model=UnusableModel())
    assert (simulation.rows[0]["outcome"], simulation.summary().points.iloc[0]) == ("finished", 3)

    def play_learner(request):
        return {"pupil_answer": "1.5", "button": "green", "option_1": True, "option_2": False, "option_3": True}

    simulation = lf.simulate(
        {"a": flow, "b": flow}, ["quick"], runs=2, model=UnusableModel(), learner_model=play_learner
    )
    assert [row["points"] for row in simulation.rows] == [3] * 4
    first, paired, second, _ = (run.snapshot.messages[0].text for run in simulation.conversations)
    assert first == paired != second
    assert list(simulation.compare().measure) == ["finished", "turns", "points"]
    assert list(simulation.compare(["size(score.responses.filter(r, r.hints > 0))"]).difference) == [0]


def test_a_nested_step_is_kept_evaluated_and_followed_through_renames(nested_flow):
    run = nested_flow.start(ScriptedModel(**{MARK: {"even": True}}))
    run.send("2")
    lf.keep_case(run, run.steps[MARK], True)
    for cases in (None, run):
        lf.evaluate(nested_flow, MARK, cases, models=[model := ScriptedModel(**{MARK: {"even": True}})])
        assert list(map(get_request_text, model.requests)) == [get_request_text(run.steps[MARK].request)]
    with pytest.raises(lf.CaseError, match=r'"score\.points"'):
        lf.evaluate(nested_flow, MARK, [{"message": "2"}], models=[model])

    nested_flow.rename_node("one", "first")
    (part := lf.load("three.yaml")).rename_node("mark", "judge")
    part.rename_field("even", "is_even")
    part.save()
    results = lf.evaluate(nested_flow, "first/two/three/judge", models=[lambda _: {"is_even": True}])
    assert list(results.summary().accuracy) == [1]


def test_a_case_that_is_kept_inside_a_part_stays_with_it_and_runs_with_the_caller(nested_flow):
    tracing = TraceController(lambda: "en")
    tracing.run = run = nested_flow.start(UnusableModel())
    run.send("3")
    bench = Bench(lf.load("three.yaml"), tracing, lambda: None)
    step_index = run.steps["one/two/three/ask"].index
    assert background.run_blocking(bench._save_case(step_index, "", {"verdict": "incorrect"})) == "three.cases.jsonl"
    assert bench._build_setup("ask").kept == 1
    assert CliRunner().invoke(main, ["test", "flow.yaml"]).output == "1 of 1 cases passed\n"


def test_a_nested_prompt_is_improved_and_adopted_in_its_own_file(nested_flow):
    def grade(request):
        return {"even": "digit" not in request.prompt or int(request.messages[-1]["content"]) % 2 == 0}

    prompt = "Mark {{ state.topic }} by digit at {{ score.points }}."
    cases = [{"message": number, "score.points": 1, "expected.even": number % 2 == 0} for number in range(30)]
    better = lf.optimize(nested_flow, MARK, cases, model=grade, proposer=lambda _: {"lesson": ".", "prompt": prompt})
    better.adopt()
    assert (lf.load("three.yaml").nodes["mark"].prompt, nested_flow.version.linked.nodes[MARK].prompt) == (
        prompt,
        prompt,
    )


def test_a_simulation_reports_the_unused_connections_of_parts(nested_flow):
    simulation = lf.simulate(nested_flow, [["2"]], model=lambda _: {"even": True})
    assert (simulation.rows[0]["outcome"], simulation.never_taken) == (
        "finished",
        [("one/two/three/ask", "on_incorrect")],
    )
    assert simulation.graph()
