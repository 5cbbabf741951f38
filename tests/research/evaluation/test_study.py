import json
import os
import signal
import time
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, f1_score

import lessonflow as lf
from support import samples
from support.scripted import ScriptedModel, build_workflow, get_request_text

NODES = """
    start: {type: start, next: setup}
    setup: {type: pass, compute: {topic: '"levers"', names: '[{"name": "Ada"}]'}, next: mark}
    mark:
      type: evaluate
      prompt: "Mark {{ state.topic }}"
      fields: {right: boolean, score: number, level: {type: enum, values: [low, high]}}
      next: hint
    hint: {type: llm, prompt: Hint., next: again}
    again: {type: approval, question: Again?, on_yes: mark, on_no: each}
    each: {type: subagent, items: state.names, prompt: "Greet {{ item.name }}", fields: {length: number}, next: end}
    end: {type: end}
"""


def grading_model(request):
    """Classify even numbers correctly, and odd numbers only if the prompt contains "careful"."""
    number = int(request.messages[-1]["content"])
    return {"right": number % 2 == 0 or "careful" not in request.prompt, "score": number + 0.5, "level": "low"}


def make_cases(count):
    return [
        {"message": str(number), "state.topic": "levers", "expected.right": number % 2 == 0} for number in range(count)
    ]


def run_study(cases, model=grading_model, node="mark", **options):
    return lf.evaluate(build_workflow(NODES), node, cases, models=[model], **options)


def test_two_prompts_are_compared_and_repeats_do_not_count_as_more_cases():
    prompts = {"short": "Mark.", "long": "Be careful with {{ state.topic }}."}
    single_repeat, triple_repeat = (run_study(make_cases(12), prompts=prompts, repeats=repeats) for repeats in (1, 3))
    short, long = triple_repeat.summary().itertuples()
    wilson = binomtest(6, 12).proportion_ci(method="wilson")
    assert (short.n, short.accuracy, short.kappa, short.baseline, short.agreement, long.accuracy) == (
        36,
        0.5,
        0,
        0.5,
        1,
        1,
    )
    assert (short.low, short.high, short.macro_f1) == pytest.approx((wilson.low, wilson.high, 1 / 3))
    assert single_repeat.compare().p[0] == triple_repeat.compare().p[0] == pytest.approx(2 / 2**6)
    assert (len(triple_repeat.to_pandas()), list(triple_repeat.grid().index[:6])) == (72, [2, 4, 6, 8, 10, 12])
    assert single_repeat.confusion().loc["short"].to_dict("index") == {
        "False": {"False": 0, "True": 6},
        "True": {"False": 0, "True": 6},
    }


def test_numeric_metrics_match_scikit_learn_and_a_failed_call_counts_as_incorrect():
    expected, actual = [0, 1, 2, 3, 3, 1, 2], [0, 2, 2, 3, 1, 1]

    def model(request):
        return {"right": True, "level": "low", "score": actual[int(request.messages[-1]["content"])]}

    rows = [{"message": number, "state.topic": "x", "expected.score": mark} for number, mark in enumerate(expected)]
    (row,) = run_study(rows, model).summary().itertuples()
    assert (row.errors, row.accuracy, row.mae) == pytest.approx((1, 4 / 7, 0.5))
    assert row.quadratic_kappa == pytest.approx(cohen_kappa_score(expected[:6], actual, weights="quadratic"))
    assert row.macro_f1 == pytest.approx(f1_score(expected, [*actual, -1], labels=[0, 1, 2, 3], average="macro"))
    assert "cost" not in row._fields


SHEET = [["Message", "State.Topic", "Expected.Right", "expected.score", "expected.level"], [7, "x", True, 7.5, "Low"]]
ROW = {"message": "7", "state": {"topic": "x"}, "expected": {"right": "yes", "score": "7,5", "level": "low"}}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "a.csv",
            "Prøve\n\nMessage;State.Topic;Expected.Right;expected.score;expected.level\n7;x;TRUE;7,5;LOW\n".encode(
                "cp1252"
            ),
        ),
        ("a.xlsx", samples.build_xlsx(Cases=SHEET)),
        ("a.jsonl", f"{json.dumps(ROW)}\n\n".encode("utf-8-sig")),
        (None, pd.DataFrame(SHEET[1:], columns=SHEET[0])),
    ],
    ids=["csv", "xlsx", "jsonl", "DataFrame"],
)
def test_cases_load_from_each_table_format(name, data):
    if name:
        Path(name).write_bytes(data)
    assert list(run_study(name or data).summary().accuracy) == [1, 1, 1]


@pytest.mark.parametrize(
    ("node", "rows", "options", "message"),
    [
        ("mark", [{"message": "1"}], {}, 'needs the column "state.topic", which the cases lack'),
        ("mark", [*make_cases(1), {"state.topic": "x"}], {}, '"message", which is empty in case 2'),
        ("mark", [make_cases(1)[0] | {"expected.rihgt": 1}], {}, 'Did you mean "right"'),
        ("mark", [make_cases(1)[0] | {"expected.right": "maybe"}], {}, "Case 1.*must be true or false"),
        ("mark", make_cases(1), {"prompts": {"b": "{{ state.topik }}"}}, 'prompt "b".*Did you mean "topic"'),
        ("mark", make_cases(1), {"rubrics": ["guide"]}, 'Did you mean "guides"'),
        ("each", [{"item.navn": "Ada"}], {}, '"item.name"'),
        ("mark", [], {}, "no cases"),
    ],
)
def test_invalid_input_raises_before_any_model_call(node, rows, options, message):
    model = ScriptedModel()
    with pytest.raises(lf.LessonflowError, match=message):
        run_study(rows, model, node, **options)
    assert model.requests == []


def test_cases_from_a_run_send_the_same_requests_as_the_chat_did():
    answers = {
        "mark": {"right": True, "score": 1, "level": "low"},
        "hint": "Hm",
        "again": {"answer": "no"},
        "each": {"length": 3},
    }
    Path("notes.txt").write_text("My notes")
    run = build_workflow(NODES, "allow_user_files: true").start(ScriptedModel(**answers))
    run.send("hi", files=["notes.txt"])
    run.send("that will do")
    for node in answers:
        model = ScriptedModel(**answers)
        (row,) = run_study(lf.runs(), model, node).get_rows()
        outputs = {name.split(".")[1]: value for name, value in row.items() if name.startswith("output.")}
        assert outputs == {name: row[f"recorded.{name}"] for name in outputs} != {}
        step = run.steps[node]
        assert [request.messages for request in model.requests] == [
            (step.items[0] if step.items else step).request.messages
        ]


def test_assertions_scorers_and_rubrics_are_scored_and_no_model_receives_expected_values():
    def count_words(output, case):
        return len(output.split()) + case.number

    tutor, judge = (
        ScriptedModel(hint="Look again"),
        ScriptedModel(judge=[{"reason": "It asks.", "met": "yes"}, ValueError("down")]),
    )
    rows = [{"messages": ["Q?", answer], "expected.text": "SECRET", "reference": "42"} for answer in "ab"]
    options = {
        "assertions": {"short": "size(output) < 20"},
        "scorers": [count_words],
        "rubrics": ["guides"],
        "concurrency": 1,
    }
    results = run_study(rows, tutor, "hint", judge=judge, **options)
    summary = results.summary().set_index("field")
    assert [summary[name].dropna().to_dict() for name in ("accuracy", "mean", "rate")] == [
        {"text": 0, "short": 1},
        {"count_words": 3.5},
        {"guides": 1},
    ]
    assert (summary.scored_by["guides"], summary.errors["guides"]) == ("model-judged", 1)
    assert summary.cases["guides"] == 1
    assert not any("SECRET" in get_request_text(request) for request in tutor.requests + judge.requests)
    assert ("42" in get_request_text(tutor.requests[0]), "42" in get_request_text(judge.requests[0])) == (False, True)


def test_a_study_resumes_after_an_interrupt_and_pays_only_for_what_changed():
    requests = []

    def model(request):
        requests.append(request)
        if len(requests) == 5:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.5)
        return grading_model(request)

    model.version = 1

    def count_cache_misses(rows, model=model, **options):
        return (~run_study(rows, model, store="study.db", concurrency=1, **options).to_pandas().saved).sum()

    with pytest.raises(KeyboardInterrupt):
        count_cache_misses(make_cases(10))
    assert count_cache_misses(make_cases(10)) == 6
    assert count_cache_misses([row | {"expected.right": True} for row in make_cases(10)]) == 0
    assert count_cache_misses(make_cases(10), repeats=2) == 10
    assert count_cache_misses([*make_cases(9), make_cases(10)[9] | {"state.topic": "other"}]) == 1
    assert count_cache_misses(make_cases(10), prompts=["Another"]) == 10
    lf.delete_results("study.db")
    assert count_cache_misses(make_cases(10)) == 10


def test_an_edited_model_function_does_not_reuse_cached_replies():
    def make_model(level):
        return lambda request: {"right": True, "score": 0, "level": level}

    assert [run_study(make_cases(1), make_model(level)).outcomes[0].fields["level"] for level in ("low", "high")] == [
        "low",
        "high",
    ]


def test_max_cost_is_enforced_and_an_unknown_price_stops_the_study():
    def priced_model(request):
        return lf.Reply(json.dumps(grading_model(request)), 10, 2, 0.25)

    priced_model.version = 1
    results = run_study(make_cases(20), priced_model, max_cost=2)
    assert (results.spent, len(results.outcomes), results.stopped) == (
        2,
        8,
        "Stopped after 8 of 20 trials, because of the spending cap.",
    )
    assert len(run_study(make_cases(20), priced_model, max_cost=1).outcomes) == 12
    assert "price is unknown" in run_study(make_cases(20), max_cost=2).stopped


def test_results_record_their_provenance_and_escape_user_text():
    rows = [{"message": "=1+1 <img src=x>", "state.topic": "x", "expected.right": True, "id": "007"}]
    results = run_study(rows, prompts={"<b>": "Mark."})
    html = results._repr_html_()
    assert repr(results).startswith("1 failed with: The model function grading_model() raised ValueError")
    assert ("<img src=x>" in html, "&lt;img src=x&gt;" in html, "&lt;b&gt;" in results.plot()._repr_svg_()) == (
        False,
        True,
        True,
    )
    header, row = openpyxl.load_workbook(results.export("all.xlsx")).active.iter_rows()
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    assert (cells["input"].data_type, cells["prompt_text"].value, cells["id"].value) == ("s", "Mark.", "007")
    assert (cells["workflow"].value, cells["model"].value) == (build_workflow(NODES).version.digest, "grading_model()")


@pytest.mark.slow
def test_a_dask_cluster_finishes_the_study_when_a_worker_is_killed(tmp_path):
    from distributed import Client, LocalCluster

    def model(request):
        number = int(request.messages[-1]["content"])
        (tmp_path / f"pid{os.getpid()}").touch()
        if number == 7 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return {"right": number % 2 == 0, "score": 0, "level": "low"}

    model.version = 1
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        (row,) = run_study(make_cases(30), model, executor=client).summary().itertuples()
        assert run_study(make_cases(30), model, executor=client).to_pandas().saved.all()
    assert (row.n, row.errors, row.accuracy) == (30, 0, 1)
    assert ((tmp_path / "killed").exists(), (tmp_path / f"pid{os.getpid()}").exists()) == (True, False)
