import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow, get_request_text

NODES = """
    start: {type: start, next: mark}
    mark: {type: evaluate, prompt: "Mark {{ state.topic }}.", fields: {even: boolean}, next: end}
    end: {type: end}
"""
HEAD = "variables: {topic: numbers}"
CASES = [{"message": f"<{n}>", "expected.even": n % 2 == 0, "question": n // 6, "pupil": "Ada"} for n in range(72)]
GOOD = "Mark {{state.topic}}, and look at the last digit."


def create_grader(cost=None, interrupt_at=None):
    def mark(request):
        if len(model.requests) == interrupt_at:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
        even = int(request.messages[-1]["content"][1:-1]) % 2 == 0 or "digit" not in request.prompt
        return lf.Reply(json.dumps({"even": even}), cost=cost)

    model = ScriptedModel(mark=mark)
    model.version = 1
    return model


def create_proposer(*prompts, cost=None):
    """A model that proposes each of `prompts` in turn, and then repeats the last."""

    def propose(_):
        prompt = prompts[min(len(model.requests), len(prompts)) - 1]
        return lf.Reply(f"Sure!\n```json\n{json.dumps({'lesson': 'Odd ones.', 'prompt': prompt})}\n```", cost=cost)

    model = ScriptedModel(proposer=propose)
    model.version = 1
    return model


def test_a_better_prompt_is_found_from_failures_and_measured_on_questions_that_the_search_never_saw():
    lesson, proposer = (
        build_workflow(NODES, HEAD),
        create_proposer("Look at the last digit.", "{{ state.pupil }} {{ state.topic }} digit", GOOD),
    )
    better = lf.optimize(lesson, "mark", CASES, model=create_grader(), proposer=proposer, group="question")
    assert (better.prompt, better.before, better.after) == (GOOD, 0.5, 1)
    training, validation, test = ({case.other["question"] for case in part} for part in better.split)
    assert (len(training | validation | test), len(training) + len(validation) + len(test)) == (12, 12)
    assert {outcome.case.other["question"] for outcome in better.results.outcomes} == test
    again = lf.evaluate(lesson, "mark", better.split.test, prompts=[GOOD], models=[create_grader()], group="question")
    assert (again.summary().accuracy[0], again.summary().groups[0], again.to_pandas().saved.all()) == (1, 5, True)
    read = "".join(map(get_request_text, proposer.requests))
    displayed_text = {n for n in range(72) if f"<{n}>" in read}
    assert (bool(displayed_text), all(n % 2 and n // 6 in training for n in displayed_text), "Ada" in read) == (
        True,
        True,
        False,
    )
    assert lesson.nodes["mark"].prompt == "Mark {{ state.topic }}."
    better.adopt()
    assert lesson.nodes["mark"].prompt == GOOD
    assert "optimised with GEPA" in better.report("report.ipynb").read_text()


def test_a_file_is_changed_only_by_adopting_and_never_over_a_later_edit():
    build_workflow(NODES, HEAD).save("lesson.yaml")
    better = lf.optimize("lesson.yaml", "mark", CASES, model=create_grader(), proposer=create_proposer(GOOD))
    assert (better.improved, better.gain["low"] > 0, better.verdict[:12]) == (True, True, "A real gain.")
    original = Path("lesson.yaml").read_text()
    Path("lesson.yaml").write_text(original.replace("Mark ", "Grade "))
    with pytest.raises(lf.WorkflowError, match="changed since"):
        better.adopt()
    Path("lesson.yaml").write_text(original)
    better.adopt()
    assert lf.load("lesson.yaml").nodes["mark"].prompt == GOOD


def test_it_says_so_when_there_is_no_real_gain():
    few = lf.optimize(
        build_workflow(NODES, HEAD), "mark", CASES[:12], model=create_grader(), proposer=create_proposer(GOOD), seed=1
    )
    assert (few.prompt, few.after > few.before, few.improved, few.verdict[:13]) == (GOOD, True, False, "No real gain.")
    none = lf.optimize(
        build_workflow(NODES, HEAD),
        "mark",
        CASES,
        model=create_grader(),
        proposer=create_proposer("Do {{ state.topic }}."),
    )
    assert (none.prompt, none.before, none.verdict[:26]) == (none.original, none.after, "No better prompt was found")


@pytest.mark.parametrize("column", ["message", "messages", "state.essay", "documents.Essay"])
def test_a_proposal_that_copies_a_learner_is_refused(column):
    words = "my dad says that this is what I should write"
    cases = [case | {column: f"{words} {n}"} for n, case in enumerate(CASES)]
    lesson = build_workflow(NODES + "    hand_in: {type: form, fields: {essay: string}, next: mark}", HEAD)
    result = lf.optimize(
        lesson, "mark", cases, model=lambda _: {"even": True}, proposer=create_proposer(f"{GOOD} {words}")
    )
    assert (result.prompt, "copies a learner's words" in repr(result)) == (result.original, True)


@pytest.mark.parametrize(("options", "most"), [({"budget": 60}, 60), ({"budget": 120}, 120), ({"max_cost": 1.3}, 130)])
def test_the_budgets_of_calls_and_of_cost_hold(options, most):
    model, proposer = (
        create_grader(cost=0.01),
        create_proposer(*(f"Try {n} on {{{{ state.topic }}}}." for n in range(99)), cost=0.01),
    )
    result = lf.optimize(build_workflow(NODES, HEAD), "mark", CASES, model=model, proposer=proposer, **options)
    assert (len(proposer.requests) > 0, result.calls) == (True, len(model.requests) + len(proposer.requests))
    assert result.calls <= most


def test_an_interrupted_search_resumes():
    def search(model, store):
        proposer = create_proposer(GOOD)
        return lf.optimize(
            build_workflow(NODES, HEAD), "mark", CASES, model=model, proposer=proposer, store=store, concurrency=1
        )

    uninterrupted = search(whole := create_grader(), "one.db")
    with pytest.raises(KeyboardInterrupt):
        search(first := create_grader(interrupt_at=62), "two.db")
    resumed = search(rest := create_grader(), "two.db")
    assert (resumed.prompt, resumed.after, resumed.calls) == (GOOD, uninterrupted.after, uninterrupted.calls)
    assert (len(first.requests), len(rest.requests)) == (62, len(whole.requests) - 61)


def test_a_missing_gepa_is_reported_before_any_model_call(monkeypatch):
    monkeypatch.setitem(sys.modules, "gepa", None)
    with pytest.raises(lf.LessonflowError, match=r"needs the package gepa.*pip install --ignore-requires-python gepa"):
        lf.optimize(build_workflow(NODES, HEAD), "mark", CASES, model=(model := create_grader()))
    assert model.requests == []


def test_too_few_cases_and_a_model_that_is_down_are_reported_immediately():
    with pytest.raises(lf.CaseError, match="at least 10 different cases"):
        lf.optimize(build_workflow(NODES, HEAD), "mark", CASES[:5] * 4, model=create_grader())
    with pytest.raises(lf.ModelError, match=r"Every call failed.*down"):
        lf.optimize(build_workflow(NODES, HEAD), "mark", CASES, model=ScriptedModel(mark=ValueError("down")))


def test_an_expensive_proposer_keeps_to_the_spending_cap_and_an_unpriced_one_is_named():
    def search(proposer):
        return lf.optimize(
            build_workflow(NODES, HEAD),
            "mark",
            CASES,
            model=create_grader(0.001),
            proposer=proposer,
            max_cost=1,
            store=":memory:",
        )

    assert (
        search(create_proposer(*(f"Try {n} on {{{{ state.topic }}}}." for n in range(9)), cost=0.55)).results.spent <= 1
    )
    assert "cut short, because a model's price is unknown" in repr(search(create_proposer(GOOD)))


def test_a_report_does_not_quote_a_proposers_malformed_reply():
    result = lf.optimize(
        build_workflow(NODES, HEAD),
        "mark",
        CASES,
        model=create_grader(),
        proposer=create_proposer(["Ada wrote SECRET"]),
    )
    report = result.report("report.ipynb").read_text()
    assert ("SECRET" in repr(result), "SECRET" in report, "proposals failed" in report) == (True, False, True)


def test_a_proposers_malformed_reply_is_asked_for_again_by_the_next_search():
    def search(proposer):
        return lf.optimize(build_workflow(NODES, HEAD), "mark", CASES, model=create_grader(), proposer=proposer).prompt

    assert (search(create_proposer(["No text"])), search(create_proposer(GOOD))) == ("Mark {{ state.topic }}.", GOOD)


def test_the_verdict_is_shown_with_its_own_test_and_no_other():
    assertions = {f"check {number}": "true" for number in range(7)}
    better = lf.optimize(
        build_workflow(NODES, HEAD),
        "mark",
        CASES,
        model=create_grader(),
        proposer=create_proposer(GOOD),
        assertions=assertions,
    )
    (displayed_test,) = better.displayed_results.comparison_rows
    assert (better.improved, displayed_test["p"]) == (True, better.gain["p"])
    assert (len(better.results.compare()), "p_holm" in better._repr_html_()) == (8, False)
