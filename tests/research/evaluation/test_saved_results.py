import shutil
import stat
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import lessonflow as lf
from support.scripted import ScriptedModel, get_request_text
from support.studies import create_judge, evaluate_tutor, run_study

WORKFLOW = """
name: Levers
nodes:
  start: {type: start, next: help}
  help: {type: subworkflow, workflow: part.yaml, next: end}
  end: {type: end}
"""
PART = """
instructions: Be brief.
documents: [notes/levers.txt]
variables: {topic: levers}
nodes:
  start: {type: start, wait: false, next: hint}
  hint: {type: llm, prompt: "Hint at {{ state.topic }}.", fields: {level: number}, next: end}
  end: {type: end}
"""


def respond(body):
    schema = body["response_format"]["json_schema"]["schema"]["properties"]
    length = len(str(body["messages"]))
    return {"reply": "Hm", "level": length % 2} if "level" in schema else {"reason": ".", "rating": str(length % 3 + 1)}


def test_a_saved_study_loads_to_equal_figures_and_runs_again_without_its_sources(provider):
    Path("source/notes").mkdir(parents=True)
    for name, text in {"flow.yaml": WORKFLOW, "part.yaml": PART, "notes/levers.txt": "A lever turns."}.items():
        Path("source", name).write_text(text)
    Image.new("RGB", (8, 8), "red").save("source/work.png")
    cases = [
        {
            "message": f"SECRET{'!' * n}\u2028",
            "state.topic": "gears",
            "state": "NY",
            "expected.level": 1,
            "class": n % 2,
        }
        for n in range(4)
    ]
    cases[0]["files"] = ["source/work.png"]
    provider.respond = respond
    results = lf.evaluate(
        "source/flow.yaml",
        "help/hint",
        cases,
        prompts={"old": None, "new: two lines": "One.\n{{ state.topic }}: 007\n"},
        models=["openai/gpt-4o-mini"],
        assertions=["size(reply) < 9"],
        rubrics={"clarity": {"criterion": "Clarity", "scale": ["poor", "fair", "good"]}},
        scorers={"length": lambda output, _: len(output["text"])},
        group="class",
    )
    directory = results.save("saved")
    shutil.rmtree("source")

    loaded = lf.load_results(directory)
    for get_table in (lf.Results.summary, lf.Results.compare, lf.Results.to_pandas):
        pd.testing.assert_frame_equal(get_table(loaded), get_table(results))
    assert "Be brief." in loaded.report("report.ipynb").read_text()
    assert [item.id for item in loaded.iter_label_items()] == [item.id for item in results.iter_label_items()]
    loaded.save("copy")

    repeated = lf.run_study("copy")
    assert (repeated.to_pandas().saved.all(), repeated.workflow) == (True, results.workflow)
    assert "Scorers left out, as they are Python code: length" in repeated.warning
    other_model = ScriptedModel(**{"help/hint": {"reply": "Hm", "level": 1}})
    other_results = lf.run_study("copy/study.yaml", models=[other_model])
    assert "A lever turns." in get_request_text(other_model.requests[0])
    assert (other_results.summary().accuracy[0], "judge" in other_model.nodes) == (1, False)

    paths = [path for path in directory.rglob("*.*") if path.is_file() and "SECRET" in path.read_text()]
    assert [f"/{path.name}" in (directory / ".gitignore").read_text() for path in paths] == [True]
    assert stat.S_IMODE(paths[0].stat().st_mode) == 0o600


def test_a_judge_study_is_saved_and_a_function_must_be_passed_again():
    rows = [{"message": "?", "reply": f"Reply {number}", "expected.guides": number < 3} for number in range(4)]
    lf.evaluate_judge(rows, ["guides"], models=[create_judge(lambda number: number < 2)]).save("saved")
    assert lf.load_results("saved").summary().accuracy[0] == 0.75
    with pytest.raises(lf.CaseError, match=r"judge\(\) is Python code"):
        lf.run_study("saved")
    assert lf.run_study("saved", models=[create_judge(lambda number: number < 3)]).summary().accuracy[0] == 1


def test_saving_overwrites_only_a_saved_study_and_loading_names_what_is_missing():
    Path("study.yaml").write_text("mine")
    results = evaluate_tutor(2, judge=create_judge(bool))
    with pytest.raises(lf.CaseError, match="neither empty nor a saved study"):
        results.save(".")
    with pytest.raises(lf.CaseError, match="not a saved study"):
        lf.load_results(".")
    run_study().save("saved")
    trials_path = results.save("saved") / "trials.jsonl"
    assert list(lf.load_results("saved").summary().field) == ["guides"]
    trials_path.write_text(trials_path.read_text().splitlines()[0])
    with pytest.raises(lf.CaseError, match="damaged"):
        lf.load_results("saved")
    trials_path.unlink()
    with pytest.raises(lf.CaseError, match="public=True"):
        lf.load_results("saved")
