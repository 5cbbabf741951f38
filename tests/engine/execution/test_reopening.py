import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow


def test_retry_asks_again_for_the_answer_that_an_expression_cannot_use():
    flow = build_workflow("""
        start: {type: start, wait: false, next: form}
        form: {type: form, prompt: How many?, fields: {n: number}, next: other}
        other: {type: message, text: Name?, wait: true, next: copy}
        copy: {type: pass, compute: {m: state.n}, score: {points: 1}, next: end}
        end: {type: end, message: "{{ 6 / state.m }}"}
    """)
    run = flow.start(ScriptedModel())
    run.submit({"n": 0})
    with pytest.raises(lf.StepError, match="divide by zero"):
        run.send("Ann")
    assert [message.text for message in run.retry()] == [
        "I could not use your answer. Please write it in another way.\n\nHow many?"
    ]
    run.close()
    assert lf.runs()[0].status == "waiting"
    run = lf.resume(run.id, model=ScriptedModel())
    assert (run.waiting_for, dict(run.state)) == ("form", {})
    run.submit({"n": 3})
    assert ([message.text for message in run.send("Ann")], run.score.points) == (["2"], 1)


def test_error_that_no_answer_caused_stays_a_failure():
    flow = build_workflow(
        "start: {type: start, next: end}\nend: {type: end, message: '{{ 6 / state.n }}'}", "variables: {n: 0}"
    )
    run = flow.start(ScriptedModel())
    for attempt in (lambda: run.send("hi"), run.retry):
        with pytest.raises(lf.StepError, match="divide by zero"):
            attempt()
