import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow, get_request_text

QUIZ_NODES = """
    start: {type: start, next: form}
    form: {type: form, fields: {age: number, work: file}, next: ask}
    ask: {type: llm, prompt: Ask., wait: true, next: mark}
    mark: {type: evaluate, fields: {right: boolean}, max_iterations: 2, on_limit: end, next: route}
    route: {type: condition, branches: [{if: state.right, next: done}], else: ask}
    done: {type: approval, question: Stop?, on_yes: end, on_no: ask}
    end: {type: end}
"""
FORM = {"age": 9, "work": "work.txt"}


def make_teacher_model():
    return ScriptedModel(mark=lambda request: {"right": {"42": True, "no": False}[request.messages[-1]["content"]]})


@pytest.fixture(autouse=True)
def work_file(isolate_working_directory):
    Path("work.txt").write_text("My work")


def test_scripted_learners_show_limits_loops_failures_and_branches_never_taken():
    learners = [["hi", FORM, "42", True], ["hi", FORM, "no", "no", "no"], ["hi", FORM, "boom"], ["hi"], ["hi", "words"]]
    simulation = lf.simulate(build_workflow(QUIZ_NODES), learners, runs=6, model=make_teacher_model())
    table = simulation.to_pandas()
    assert list(table.outcome) == ["finished", "finished", "failed", "out of answers", "learner failed", "finished"]
    assert (table.turns[1], table.limits[1], table.loops[1]) == (5, ["mark"], {"ask": 3, "mark": 3, "route": 2})
    assert (simulation.never_taken, list(simulation.summary().runs)) == ([("done", "on_no")], [2, 1, 1, 1, 1])
    edges = {(edge.data["source"], edge.data["target"]): edge.data for edge in simulation.graph().graph.edges}
    assert (edges["start", "form"]["label"], edges["done", "ask"]["line"]) == ("6", "dashed")
    assert simulation.chat(2).run.messages[-1].text == "boom"
    assert lf.runs() == []


def test_a_model_plays_a_learner_through_form_and_approval_up_to_the_turn_limit():
    def answer_as_learner(request):
        return {"pupil_answer": "42", "button": "No", "age": 9}

    learner_model, learner = (
        ScriptedModel(learner=answer_as_learner),
        lf.Learner("Ada", "You love levers.", form={"work": "work.txt"}),
    )
    simulation = lf.simulate(
        build_workflow(QUIZ_NODES),
        [learner, "silent"],
        max_turns=5,
        model=make_teacher_model(),
        learner_model=learner_model,
    )
    assert [(row["learner"], row["outcome"]) for row in simulation.rows] == [
        ("Ada", "turn limit"),
        ("silent", "out of answers"),
    ]
    assert [message.text for message in simulation.run(0).messages if message.role == "user"][2:] == ["42", "No", "42"]
    assert not any("Ask." in get_request_text(request) for request in learner_model.requests)


TUTOR_NODES = """
    start: {type: start, wait: false, next: hello}
    hello: {type: message, text: Welcome!, wait: true, suggestions: [I am ready], next: agree}
    agree: {type: review, question: Right goals?, value: goals, on_yes: now, on_no: agree}
    now: {type: choice, question: What now?, options: [{label: A hint, next: hint}, {label: Stop, next: about}], on_other: hint}
    hint: {type: message, text: Think., next: now}
    about: {type: form, fields: {fun: {type: number, label: "How fun was {{ state.goals[0] }}?", minimum: 1, maximum: 5}}, next: end}
    end: {type: end}
"""
HEAD = "variables: {goals: [levers]}\nwatch: {wellbeing: {for: The learner is in danger., say: Talk to an adult.}}"


def make_watch_model():
    return ScriptedModel(
        watch=lambda request: {"wellbeing": "concern" if "scared" in request.input.split("latest")[-1] else "fine"},
        now={"answer": "other"},
    )


def test_the_learner_model_receives_suggestions_reviews_buttons_and_forms():
    answers = [
        {"pupil_answer": "I am scared"},
        {"pupil_answer": "I am ready"},
        {"button": "Yes"},
        {"button": "(types something else)"},
        {"pupil_answer": "what?"},
        {"button": "Stop"},
        {"fun": 9},
        {"fun": 4},
    ]
    learner_model = ScriptedModel(learner=answers)
    simulation = lf.simulate(
        build_workflow(TUTOR_NODES, HEAD), ["confused"], model=make_watch_model(), learner_model=learner_model
    )
    (row,) = simulation.rows
    assert (row["outcome"], row["turns"], row["flags"], simulation.summary().flagged.sum()) == (
        "finished",
        6,
        ["wellbeing"],
        1,
    )
    first, _, review, choice, *_, form = map(get_request_text, learner_model.requests)
    assert ("Teacher: Welcome!" in first, "I am ready" in first, "levers" in review) == (True, True, True)
    assert ('"A hint" or "Stop"' in choice, "How fun was levers?" in form, simulation.run(0).state.fun) == (
        True,
        True,
        4,
    )


def test_a_script_edits_a_review_and_presses_buttons():
    scripts = [["hi", lf.Answer("Yes", edited=["gears"]), "Stop", {"fun": 2}], ["hi", True, True]]
    simulation = lf.simulate(build_workflow(TUTOR_NODES, HEAD), scripts, model=make_watch_model())
    assert (simulation.rows[0]["outcome"], simulation.run(0).state.goals) == ("finished", ["gears"])
    assert "no yes and no buttons" in simulation.rows[1]["error"]


def test_a_run_becomes_a_notebook_that_replays_with_no_model():
    lesson = build_workflow(QUIZ_NODES)
    lesson.save("quiz.yaml")
    run = lesson.start(make_teacher_model())
    run.send("``` ![x](https://example.org/spy.png) '''")
    run.submit(FORM)
    run.send("42")
    notebook = nbformat.read(run.to_notebook("run.ipynb"), 4)
    nbformat.validate(notebook)
    assert "````text\nuser (start)\n\n``` ![x]" in notebook.cells[4].source
    assert (str(Path.cwd()) in Path("run.ipynb").read_text(), len(notebook.cells)) == (False, 6 + len(run.steps))
    Path("work.txt").unlink()
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    code += "\nprint(run.state.work['text'], run.steps.mark.request.messages)\nrun.approve(False)"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == f"My work {run.steps.mark.request.messages}\n"
    assert "This run is a recording" in result.stderr
