import re
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.research.cases.case import compute_digest
from lessonflow.research.studies.study_file import StudyFile
from lessonflow.widgets.editor.bench import Bench
from lessonflow.widgets.editor.tracing import TraceController
from support.lab import ROOT
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

STUDY = """\
workflow: flow.yaml
node: talk  # the tutor
cases:
  - {message: "007", id: 1}
prompts: {now: , kind: Be kind.}
assertions: size(reply) < 5
rubrics:
  clarity: {criterion: Clarity, scale: [1, 3]}
thresholds: {clarity: 2.5}
"""
CHOICES = {"file": "study.yaml", "prompts": ["Be kind."]}


@pytest.fixture
def flow():
    (flow := build_workflow(CHAT_LOOP_NODES)).save("flow.yaml")
    return flow


def create_model():
    return ScriptedModel(talk="Hm", judge={"reason": ".", "rating": "2", "met": "yes"})


def create_bench(flow):
    tracing = TraceController(lambda: "en")
    tracing.run = flow.start(create_model())
    return Bench(flow, tracing, lambda: None)


def test_a_hand_written_study_runs_from_another_directory(flow, monkeypatch):
    Path("study.yaml").write_bytes(STUDY.replace("\n", "\r\n").encode("utf-8-sig"))
    Path("other").mkdir()
    monkeypatch.chdir("other")
    results = lf.run_study("../study.yaml", models=[create_model()])
    assert (results.prompts, results.to_pandas().input[0]) == ({"now": "Talk.", "kind": "Be kind."}, "007")
    assert list(results.summary()["mean"].dropna()) == [2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workflow: flow.yaml\nnode: talk\nrepeat: 2", r'line 3 \(repeat\).*Did you mean "repeats"'),
        ("workflow: flow.yaml\nnode: talk\nthresholds: {guides: high}", r"line 3 \(thresholds\)"),
        ("workflow: flow.yaml", r"\(node\)"),
        ("node: talk", 'needs the key "workflow"'),
        ("workflow: flow.yaml\nnode: talk\ncases: ../cases.csv", r"cases\.csv"),
        ("format: 2\nnode: talk\nnew_key: 1", "newer lessonflow"),
        ("node: [", "not valid YAML"),
    ],
)
def test_an_invalid_study_file_is_rejected(flow, text, message):
    Path("study.yaml").write_text(text)
    with pytest.raises(lf.LessonflowError, match=message):
        lf.run_study("study.yaml")


def test_the_test_tab_runs_a_study_file_and_edits_only_what_changed(flow):
    (path := Path("study.yaml")).write_text(STUDY)
    bench = create_bench(flow)
    setup = bench._build_setup("talk")
    assert (setup.choices.prompts, setup.files, setup.file_keys) == (
        ["Be kind."],
        ["study.yaml"],
        ["assertions", "thresholds", "rubrics"],
    )
    background.run_blocking(bench._run_study("talk", CHOICES, ["A", "B"]))
    assert [row["missed_threshold"] for row in bench.view.results.summary] == [None, 2.5] * 2
    assert path.read_text() == STUDY
    path.write_text(f"{STUDY}repeats: 4\n")  # An edit by hand while the tab is open.
    background.run_blocking(bench._run_study("talk", CHOICES, ["A", "B"]))
    assert bench.view.results.summary[0]["n"] == 4

    bench._save_choices("talk", CHOICES | {"prompts": ["Be kinder.", "Be brief."], "rubrics": ["guides"], "repeats": 2})
    spec = StudyFile.load(path).spec
    assert (spec.prompts, list(spec.rubrics), spec.repeats) == (
        {"now": None, "kind": "Be kinder.", "B": "Be brief."},
        ["clarity", "guides"],
        2,
    )
    assert path.read_text().startswith(STUDY[: STUDY.index("prompts")])


def test_the_test_tab_writes_a_study_for_each_node_and_keeps_earlier_private_settings(flow):
    flow.add_node("llm", "other", prompt="Other.")
    Path("cases.csv").write_text("message\nhi\n")
    bench = create_bench(flow)
    (old_path := Path(".lessonflow/bench", f"{compute_digest([flow.source, 'talk'])}.json")).parent.mkdir(parents=True)
    old_path.write_text('{"file": "cases.csv", "prompts": ["Old."]}')
    assert bench._build_setup("talk").choices.prompts == ["Old."]
    for node in ("talk", "other"):
        bench._save_choices(node, {"file": "cases.csv", "prompts": ["Old."], "rubrics": ["guides"]})
    assert bench._build_setup("other").study_file == "flow-other.study.yaml"
    results = lf.run_study("study.yaml", models=[create_model()])
    assert (results.prompts, list(results.summary().rate)) == ({"current": "Talk.", "B": "Old."}, [1, 1])


def test_the_test_tab_does_not_call_a_provider_that_only_the_file_names(flow):
    Path("study.yaml").write_text(f"{STUDY}judge: openai/gpt-4o-mini\n")
    with pytest.raises(lf.ModelError, match="have not connected"):
        background.run_blocking(create_bench(flow)._run_study("talk", CHOICES, ["A", "B"]))


def test_the_manuals_study_file_is_valid():
    text = re.search(r"(?s)```yml\n(.*?)```", (ROOT / "docs/studies.md").read_text())[1]
    Path("study.yaml").write_text(text)
    results = lf.run_study("study.yaml", models=[lambda _: {"answer": "Finish"}])
    assert list(results.summary().accuracy) == [0.5, 0.5]
