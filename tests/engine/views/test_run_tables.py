import json

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow

NODES = """
    start: {type: start, next: half}
    half: {type: question, text: "Half of 3?", answer_type: number, answer: 3/2, hints: [Divide.], points: 2, next: primes}
    primes: {type: question, text: "Primes?", options: ["2", "4", "5"], answer: ["2", "5"], next: talk}
    talk: {type: llm, prompt: Talk., save_as: reply, next: end}
    end: {type: end}
"""


@pytest.fixture
def run():
    run = build_workflow(NODES, "name: Halves & more").start(ScriptedModel(talk=lf.Reply("Bye", 7, 2)))
    for reply in ("hi", "1", "1.5", "2\n4"):
        run.send(reply)
    return run


def test_the_table_has_each_step_of_each_run_with_its_answer(run):
    run.flow.start(ScriptedModel()).send("hello")
    table = lf.runs().get_steps()
    assert table.groupby("run").size()[run.id] == len(run.steps) == len(table) - 2
    own_steps = table[table.run == run.id].fillna({"answer": "", "points": -1})
    assert own_steps[["node_type", "answer", "points"]].to_numpy().tolist() == [
        ["start", "hi", -1],
        ["question", "1", -1],
        ["question", "1.5", 2],
        ["question", "2\n4", 0],
        ["llm", "", -1],
        ["end", "", -1],
    ]
    assert own_steps[own_steps.node == "talk"][["input_tokens", "changes.reply"]].to_numpy().tolist() == [[7, "Bye"]]


def test_a_store_without_runs_gives_a_table_with_columns(run):
    run.close()
    lf.delete_run(run.id)
    assert (len(table := lf.runs().get_steps()), "node" in table) == (0, True)


def test_scored_responses_become_statements_with_stable_ids(run):
    half, primes, completion = statements = lf.runs().to_xapi("https://school.example/")
    assert json.loads(json.dumps(statements)) == lf.runs().to_xapi("https://school.example")
    assert (half["result"]["score"], half["result"]["success"], primes["result"]["success"]) == (
        {"raw": 2, "min": 0, "max": 2, "scaled": 1},
        True,
        False,
    )
    assert (completion["object"]["id"], completion["result"]["score"]["max"]) == (
        "https://school.example/workflows/Halves%20%26%20more",
        3,
    )
    assert (len({statement["id"] for statement in statements}), "response" in half["result"]) == (3, False)
    assert lf.runs().to_xapi("https://school.example", include_answers=True)[1]["result"]["response"] == "2[,]4"
    with pytest.raises(lf.RunError, match="base_url"):
        lf.runs().to_xapi("school.example")
