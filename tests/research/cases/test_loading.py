import json
from pathlib import Path

import pandas as pd
import pytest

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow, get_request_text
from support.studies import NODES, ConstantModel, run_study


@pytest.mark.parametrize("column", ["expected_score", "Expected Score", "expected-score", "expected"])
def test_an_expected_column_is_recognized_with_any_separator(column):
    assert list(run_study([{"message": "a", column: 2}]).summary().accuracy) == [0]


@pytest.mark.parametrize("column", ["expected_scroe", "expcted.score"])
def test_a_misspelt_expected_column_is_rejected(column):
    with pytest.raises(lf.CaseError, match=r'(?i)did you mean "(expected\.)?score"'):
        run_study([{"message": "a", column: 2}])


def test_a_last_row_that_resembles_a_total_row_is_loaded():
    Path("cases.csv").write_text("message,expected.score\nmedian,1\nmode,1\nmean,1\n")
    assert list(run_study("cases.csv").to_pandas().input) == ["median", "mode", "mean"]


def test_a_table_can_reference_only_files_in_its_directory():
    Path("study").mkdir()
    for name in ("study/a.txt", "study/b.txt", "private.txt"):
        Path(name).write_text(f"Words of {name}")
    Path("study/cases.csv").write_text("message,Files\nhi,a.txt; b.txt\nho,\n")
    run_study("study/cases.csv", model := ScriptedModel(mark={"score": 1}), concurrency=1)
    assert [get_request_text(request).count("Words of") for request in model.requests] == [2, 0]
    with pytest.raises(lf.CaseError, match="never given"):
        run_study("study/cases.csv", node="again")
    Path("study/cases.jsonl").write_text(json.dumps({"message": "hi", "files": ["../private.txt"]}))
    with pytest.raises(lf.CaseError, match=r"Case 1.*private\.txt"):
        run_study("study/cases.jsonl")


def test_runs_of_another_workflow_are_skipped_and_recorded_output_is_not_an_expected_value():
    build_workflow(NODES, "name: Mine").start(ScriptedModel(mark={"score": 1})).send("mine")
    build_workflow(NODES.replace("score", "grade"), "name: Theirs").start(ScriptedModel(mark={"grade": 1})).send(
        "theirs"
    )
    build_workflow(NODES, "name: Alike").start(ScriptedModel(mark={"score": 1})).send("alike")
    results = lf.evaluate(
        build_workflow(NODES.replace("Mark.", "Edited."), "name: Mine"), "mark", lf.runs(), models=[ConstantModel(1)]
    )
    (row,) = results.get_rows()
    assert (row["input"], row["recorded.score"], "correct.score" in row) == ("mine", 1, False)
    assert ('1 of "Theirs"' in results.warning, '1 of "Alike"' in results.warning) == (True, True)


def test_an_empty_message_cell_does_not_replace_the_last_of_a_cases_messages():
    Path("cases.csv").write_text('id,message,messages\n1,a,\n2,,"[""b""]"\n')
    outcomes = run_study("cases.csv").outcomes
    assert [[turn["content"] for turn in outcome.case.messages] for outcome in outcomes] == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"answer": "4"}], '"message", which the cases lack. These columns were only passed through: answer'),
        ([{"message": ""}, {"message": None}], '"message", which is empty in case 1, 2'),
        ([{"message": "4"}, {"message": " "}], '"message", which is empty in case 2'),
        ([{"message": "4"}, {"id": 2}], '"message", which is empty in case 2'),
        ([{"input": "4"}, {"input": ""}], '"message", which is empty in case 2'),
    ],
)
def test_an_llm_node_is_not_scored_on_a_placeholder(rows, message):
    with pytest.raises(lf.CaseError, match=message):
        lf.evaluate(build_workflow(CHAT_LOOP_NODES), "talk", rows, models=[model := ScriptedModel()])
    assert model.requests == []


def test_a_case_with_only_memory_runs_on_an_empty_chat_with_a_warning():
    flow = build_workflow(CHAT_LOOP_NODES.replace("Talk.", "'{{ state.topic }}'"), "variables: {topic: x}")
    results = lf.evaluate(flow, "talk", [{"state.topic": "levers", "answer": "4"}], models=[ScriptedModel()])
    assert "saw an empty chat: 1. These columns were only passed through: answer" in results.warning


@pytest.mark.parametrize(
    "text",
    [
        "message,expected.score\na,1\nb,2\nTotal,3\nAverage,1.5\n",
        "message,expected.score\na,1\nb,0\nTotal,1\n",
        "message,expected.score\na,1\nb,0\n,\nI alt:,\n",
        "name,message,expected.score\nAda,a,1\nSubtotal,,1\nBo,b,2\nTotal,2,3\n",
    ],
)
@pytest.mark.parametrize("read", [str, pd.read_csv])
def test_a_summary_row_is_left_out_and_reported(text, read):
    Path("cases.csv").write_text(text)
    results = run_study(read("cases.csv"))
    assert (list(results.to_pandas().input), "summarize the table" in results.warning) == (["a", "b"], True)
