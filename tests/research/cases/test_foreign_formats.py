import json
from pathlib import Path

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow, get_request_text

NODES = """
    talk: {type: llm, prompt: "Answer in {{ state.language }}."}
    mark: {type: evaluate, fields: {reason: string, verdict: {type: enum, values: [right, wrong, unclear]}}}
    both: {type: evaluate, fields: {first: number, second: number}}
"""


def evaluate_file(name, text, node="talk"):
    Path(name).write_text(text if isinstance(text, str) else "\n".join(map(json.dumps, text)))
    model = ScriptedModel(
        talk='It is "Paris" (C:\\France).',
        mark={"reason": "So.", "verdict": "right"},
        judge={"reason": ".", "met": "yes"},
    )
    flow = build_workflow(NODES, "variables: {language: English}")
    return lf.evaluate(flow, node, name, models=[model], concurrency=1), model


def test_inspect_samples_are_scored_against_a_reply():
    chat = [{"role": "system", "content": "Ignored"}, {"role": "user", "content": [{"type": "text", "text": "Peru?"}]}]
    samples = [
        {"id": 1, "input": "France?", "target": ["Lyon", "paris"], "metadata": {"language": "Danish", "level": 1}},
        {"id": 2, "input": chat, "target": "Lima"},
        {"id": 3, "input": "Which?", "choices": ["Rome", "Paris"], "target": "B"},
    ]
    results, model = evaluate_file("samples.jsonl", samples)
    assert list(results.to_pandas()["assertion.assert"]) == [True, False, True]
    assert list(map(get_request_text, model.requests)) == [
        "Answer in Danish.\nFrance?",
        "Answer in English.\nPeru?",
        "Answer in English.\nWhich?\n\nA) Rome\nB) Paris",
    ]
    assert ("System messages left out" in results.warning, results.to_pandas().level[0]) == (True, 1)


def test_an_inspect_target_is_the_expected_value_of_the_one_field_that_it_fits():
    results, _ = evaluate_file("samples.csv", "input,target\na,Right\nb,wrong\n", "mark")
    assert results.summary()[["field", "accuracy"]].to_numpy().tolist() == [["verdict", 0.5]]
    results, _ = evaluate_file("samples.jsonl", [{"input": "a", "target": ["unclear", "right"]}], "mark")
    assert list(results.summary().accuracy) == [1]
    with pytest.raises(lf.CaseError, match="not clear which field"):
        evaluate_file("samples.csv", "input,target\na,1\n", "both")


PROMPTFOO_CONFIG = r"""
providers: [openai:gpt-5-mini]
defaultTest:
  assert: [{type: not-icontains, value: as an AI}]
tests:
  - description: Capitals
    vars: {language: [Danish, Dutch], question: "France?"}
    assert:
      - {type: contains-all, value: ['"Paris"', 'C:\France']}
      - {type: icontains, value: '(c:\france)'}
      - {type: llm-rubric, value: "Answers {{ question }}"}
      - {type: javascript, value: process.exit(1)}
  - vars: {question: "Peru?"}
    assert: [{type: regex, value: 'Li\w+'}]
  - file://more.csv
"""


def test_a_promptfoo_configuration_loads_and_what_cannot_run_is_reported():
    Path("more.csv").write_text('question,__expected1,__expected2\nItaly?,"contains-any: Rome, Paris",starts-with:It\n')
    results, model = evaluate_file("promptfooconfig.yaml", PROMPTFOO_CONFIG)
    table = results.to_pandas()
    assert (list(table.input), list(table["assertion.assert"])) == (
        ["France?", "France?", "Peru?", "Italy?"],
        [True, True, False, True],
    )
    assert (results.summary().set_index("field").rate["llm-rubric"], model.nodes.count("judge")) == (1, 2)
    assert get_request_text(model.requests[1]).endswith("Criterion: Answers France?")
    assert results.warning == "Assertions of the type javascript left out, as they cannot be run: 2."


def test_a_promptfoo_table_gives_expected_values():
    results, _ = evaluate_file("tests.csv", "text,__expected,__metadata:topic\na,right,x\nb,equals: wrong,y\n", "mark")
    assert results.summary(by="topic")[["topic", "accuracy"]].to_numpy().tolist() == [["x", 1], ["y", 0]]
