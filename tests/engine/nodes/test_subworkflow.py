"""The subworkflow node, three deep."""

from pathlib import Path

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel

FILES = {
    "main.yaml": """\
format: 3
name: Main
variables: {n: 2}
model_settings: {seed: 7}
nodes:
  start: {type: start, wait: false, next: a}
  a: {type: subworkflow, workflow: middle.yaml, inputs: {n: state.n + 1}, outputs: {total: state.total}, next: end}
  end: {type: end, message: "{{ state.n }} {{ state.total }} {{ score.points }}"}
""",
    "middle.yaml": """\
format: 3
variables: {n: 0}
nodes:
  start: {type: start, next: b}
  b: {type: subworkflow, workflow: inner.yaml, inputs: {n: state.n * 2}, outputs: {total: state.n}, next: end}
  end: {type: end}
""",
    "inner.yaml": """\
format: 3
variables: {n: 0}
nodes:
  start: {type: start, next: c}
  c: {type: subworkflow, workflow: leaf.yaml, inputs: {n: state.n}, exits: {good: end, bad: c}}
  end: {type: end}
""",
    "leaf.yaml": """\
format: 3
variables: {n: 0}
documents: [notes.txt]
watch: {odd: {for: It is odd., say: Hm.}}
nodes:
  start: {type: start, next: show}
  show: {type: llm, prompt: "Show {{ state.n }}.", next: ask}
  ask: {type: question, text: "{{ state.n }}?", answer_type: number, answer: "{{ state.n }}", on_correct: good, on_incorrect: bad}
  good: {type: end}
  bad: {type: end}
""",
    "notes.txt": "Some notes.",
}


@pytest.fixture
def flow():
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lf.load("main.yaml")


def list_errors(flow):
    return [problem.message for problem in flow.check() if problem.severity == "error"]


def edit_file(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def test_run_waits_inside_a_part_with_a_memory_of_its_own(flow):
    assert flow.check() == []
    run = flow.start(model := ScriptedModel())
    assert (run.node, dict(run.state), dict(run.steps["a/b/c/show"].state)) == ("a/b/c/ask", {"n": 2}, {"n": 6})
    assert (model.requests[0].settings, "Some notes." in model.requests[0].context[0]) == ({"seed": 7}, True)
    assert run.progress == {
        **{"start": "done", "a": "waiting", "a/b": "waiting", "a/b/c": "waiting"},
        **{"a/b/c/show": "done", "a/b/c/ask": "waiting", "end": "pending"},
    }
    run.send("5")
    assert run.send("6")[-1].text == "2 6 1"
    assert [(response.node, response.verdict) for response in run.score.responses] == [
        ("a/b/c/ask", "incorrect"),
        ("a/b/c/ask", "correct"),
    ]


def test_watch_breakpoints_rewind_and_fork_work_inside_a_part(flow):
    run = flow.start(ScriptedModel(watch={"odd": "concern"}))
    assert [message.text for message in run.send("odd words")] == ["Hm."]
    run.debug.breakpoints = {"a/b/c/good"}
    flow.rename_node("a", "first")
    run.send("6")
    assert (run.waiting_for, run.node) == ("debugger", "first/b/c/good")
    run.debug.proceed()
    assert run.status == "finished"
    fork = run.fork(run.messages[1].id)
    run.rewind(run.messages[1].id)
    assert run.score.points == 0
    assert fork.send("6")[-1].text == "2 6 1"


def test_stored_run_keeps_the_parts_that_it_ran(flow):
    with flow.start(ScriptedModel()) as run:
        recording = run.save_recording("run.recording")
    edit_file("leaf.yaml", "good: {type: end}", "good: {type: end, message: New}")
    assert [message.text for message in flow.start(ScriptedModel()).send("6")][-2] == "New"
    Path("middle.yaml").unlink()
    for old_run in (lf.resume(run.id, model=ScriptedModel()), lf.replay(recording)):
        assert [message.text for message in old_run.send("6")][1:] == ["2 6 1"]


def test_open_run_follows_a_part_that_is_saved(flow):
    run, leaf = flow.start(ScriptedModel()), lf.load("leaf.yaml")
    leaf.rename_node("ask", "quiz")
    leaf.rename_field("n", "number")
    leaf.configure(variables={"number": 0, "n": 0, "extra": "!"})
    leaf.update_node("good", message="{{ state.extra }}")
    leaf.save()
    assert run.send("oops") is not None
    assert run.node == "a/b/c/quiz"
    assert run.snapshot().memories["a/b/c"]["extra"] == "!"


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("main.yaml", "state.n + 1", "'\"two\"'", 'The input "n" is text, and the sub-workflow needs a number.'),
        ("main.yaml", "{n: state.n + 1}", "{nn: 1}", 'middle.yaml has no start value "nn".'),
        ("main.yaml", "total: state.total", "total: state.totl", '"totl"'),
        ("main.yaml", "{{ state.total }}", "{{ state.total.size() }}", "number"),
        ("main.yaml", "middle.yaml", "midle.yaml", "midle.yaml: There is no such file"),
        ("main.yaml", "middle.yaml", "../middle.yaml", "own directory"),
        ("inner.yaml", "leaf.yaml", "main.yaml", "inside itself"),
        ("inner.yaml", "bad: c", "bda: c", 'leaf.yaml has no end step "bda".'),
        ("leaf.yaml", "next: ask", "next: aks", "leaf.yaml"),
        ("leaf.yaml", "notes.txt", "gone.txt", "gone.txt"),
        ("leaf.yaml", "nodes:", "nodes: [", "leaf.yaml"),
    ],
)
def test_check_reports_a_wrong_call(flow, name, old, new, expected):
    edit_file(name, old, new)
    assert expected in "\n".join(list_errors(lf.load("main.yaml")))


def test_parts_and_their_documents_are_packed(flow, tmp_path):
    (tmp_path / "other").mkdir()
    unpacked = lf.unpack(flow.pack("main.zip"), "other")
    assert sorted(path.name for path in unpacked.directory.iterdir()) == sorted(FILES)
    assert (unpacked.version.bundle, unpacked.check()) == (flow.version.bundle, [])


def test_saving_to_another_directory_brings_the_parts_and_overwrites_none(flow, tmp_path):
    for name in ("empty", "taken"):
        (tmp_path / name).mkdir()
    Path("taken/leaf.yaml").write_text("name: Other")
    with pytest.raises(lf.WorkflowError, match=r"another leaf\.yaml"):
        flow.save("taken/main.yaml")
    assert lf.load(flow.save("empty/main.yaml")).version.bundle == lf.load("main.yaml").version.bundle


def test_past_step_of_a_part_can_be_tried_again(flow):
    run = flow.start(model := ScriptedModel())
    run.debug.try_prompt(run.steps["a/b/c/show"], "Other {{ state.n }}.")
    assert model.requests[-1].prompt == "Other 6."
