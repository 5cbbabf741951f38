import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow

TUTOR = """
    start: {type: start, next: triage}
    triage: {type: evaluate, prompt: Triage., fields: {done: boolean, items: list}, next: route}
    route: {type: condition, branches: [{if: state.done, next: wrap}], else: teach}
    teach: {type: llm, prompt: "Teach {{ state.items }}", wait: true, next: triage}
    wrap: {type: llm, prompt: Wrap up., next: end}
    end: {type: end, message: Bye}
"""


def answer_triage(request):
    last = request.messages[-1]["content"]
    return {"done": last == "done", "items": [last]}


@pytest.fixture
def model():
    return ScriptedModel(triage=answer_triage)


@pytest.fixture
def run(model):
    with build_workflow(TUTOR).start(model) as run:
        yield run


def get_transcript(run):
    return [message.text for message in run.messages]


class BlockedStep:
    """Blocks a step until the test sets `release_event`."""

    def __init__(self, run, model, node):
        self.reached_event, self.release_event = threading.Event(), threading.Event()
        model.answers[node] = self.block_request
        self.send_future = ThreadPoolExecutor(1).submit(run.send, "hi")
        assert self.reached_event.wait(10)

    def block_request(self, request):
        self.reached_event.set()
        self.release_event.wait(10)
        return "Let through"


def test_every_step_keeps_its_request_output_and_memory(run, model):
    state, steps = run.state, run.steps
    run.send("one")
    run.send("two")
    assert [step.node for step in steps] == ["start", *["triage", "route", "teach"] * 2]
    assert [step.request.messages for step in steps if step.request] == [r.messages for r in model.requests]
    assert (steps[1].state.items, steps.triage.state["items"], state.items) == (["one"], ["two"], ["two"])
    assert (steps[3].status, steps.teach.status, steps.teach.output) == ("done", "waiting", "teach 2")
    assert (steps.route.tokens, steps.teach.tokens, steps.teach.cost) == (0, None, None)
    assert list(steps.to_pandas()["state.done"][1:]) == [False] * 6
    assert {"triage", "done"} <= {*dir(steps), *dir(state)}


def test_mutating_returned_values_does_not_change_the_run(run, model):
    run.send("one")
    run.state.items.append("x")
    run.steps.triage.output["items"].append("x")
    model.requests[0].messages[1]["content"] = "x"
    assert run.state.items == ["one"]
    assert run.steps.triage.request.messages[1]["content"] == "one"


def test_html_representations_escape_markup(run):
    run.send("<img src=x>")
    for view in (run, run.state, run.steps, run.steps.triage, run.steps.triage.request):
        assert "&lt;img src=x&gt;" in view._repr_html_()
        assert "<img" not in view._repr_html_()


def test_progress_follows_a_failure_and_a_retry(run, model):
    assert run.progress == {"start": "waiting"} | dict.fromkeys(["triage", "teach", "wrap", "end"], "pending")
    model.answers["wrap"] = [ValueError("down"), "Wrapped"]
    with pytest.raises(lf.StepError):
        run.send("done")
    assert run.progress == {"start": "done", "triage": "done", "teach": "skipped", "wrap": "error", "end": "pending"}
    run.retry()
    assert (run.status, run.error, run.progress["end"]) == ("finished", None, "done")


def test_retry_runs_only_the_failed_step(run, model):
    model.answers["teach"] = [StopIteration(), "Taught"]
    with pytest.raises(lf.StepError, match="StopIteration") as error_info:
        run.send("one")
    assert (error_info.value.node, run.steps.teach.status) == ("teach", "failed")
    with pytest.raises(lf.RunError, match="until you retry"):
        run.send("two")
    run.retry()
    assert (model.nodes, get_transcript(run)) == (["triage", "teach", "teach"], ["one", "Taught"])


def test_stop_cancels_the_running_step_and_retry_continues(run, model):
    blocked_step = BlockedStep(run, model, "teach")
    assert (run.status, run.progress["teach"]) == ("running", "active")
    with pytest.raises(lf.RunError, match="busy"):
        run.send("too soon")
    run.stop()
    assert (blocked_step.send_future.result(10), run.status, run.steps.teach.status) == ([], "failed", "stopped")
    blocked_step.release_event.set()
    run.retry()
    assert (get_transcript(run), model.nodes.count("triage")) == (["hi", "Let through"], 1)


def test_rewind_reverts_memory_and_steps(run):
    (first,) = run.send("one")
    (second,) = run.send("two")
    run.send("done")
    run.rewind(first.id)
    assert (get_transcript(run), run.state.items, len(run.steps), run.status) == (
        ["one", "teach 1"],
        ["one"],
        4,
        "waiting",
    )
    run.send("again")
    with pytest.raises(lf.RunError, match="no message"):
        run.rewind(second.id)


def test_rewind_to_a_user_message_answers_it_again(run):
    run.send("one")
    assert [message.text for message in run.rewind(run.messages[0].id)] == ["teach 2"]
    assert get_transcript(run) == ["one", "teach 2"]


def test_rewind_stops_a_running_step_first(run, model):
    blocked_step = BlockedStep(run, model, "teach")
    model.answers["teach"] = "Anew"
    run.rewind(run.messages[0].id)
    blocked_step.release_event.set()
    assert get_transcript(run) == ["hi", "Anew"]


def test_fork_leaves_the_original_run_unchanged(run):
    (first,) = run.send("one")
    run.send("two")
    fork = run.fork(first.id)
    fork.send("done")
    assert get_transcript(run) == ["one", "teach 1", "two", "teach 2"]
    lf.delete_run(run.id)
    fork.close()
    assert get_transcript(lf.resume(fork.id)) == ["one", "teach 1", "done", "wrap 1", "Bye"]


def test_a_running_chat_follows_edits_from_its_next_step(run):
    run.send("one")
    run.flow.update_node("teach", prompt="Edited")
    run.send("two")
    assert [step.request.prompt for step in run.steps if step.node == "teach"] == ['Teach ["one"]', "Edited"]


def test_a_node_deleted_under_a_waiting_run_fails_clearly_and_loses_nothing(run):
    run.send("one")
    run.flow.remove_nodes("teach")
    with pytest.raises(lf.StepError, match="no longer in the workflow"):
        run.send("two")
    run.flow.undo()
    run.retry()
    assert get_transcript(run) == ["one", "teach 1", "two", "teach 2"]


def test_invalid_answers_are_rejected_and_change_nothing(run):
    for call, message in [
        (lambda: run.send("  "), "needs some text"),
        (lambda: run.send("x" * 200_001), "at most 200,000"),
        (lambda: run.approve(True), "waits for a message"),
        (lambda: run.approve("no"), "True or False"),
    ]:
        with pytest.raises(lf.RunError, match=message):
            call()
    assert run.messages == []
    run.send("done")
    with pytest.raises(lf.RunError, match="has finished"):
        run.send("more")


def test_runs_can_be_awaited_concurrently():
    requests = []

    async def model(request):
        requests.append(request)
        while len(requests) < 3:  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        return answer_triage(request) if request.schema else request.prompt

    async def run_chats():
        return await asyncio.gather(*(build_workflow(TUTOR).start(model).asend(text) for text in "abc"))

    replies = ThreadPoolExecutor(1).submit(asyncio.run, run_chats()).result(10)
    assert [messages[0].text for messages in replies] == [f'Teach ["{text}"]' for text in "abc"]


def test_breakpoint_pauses_and_memory_edit_changes_the_branch(run):
    run.debug.breakpoints.add("route")
    run.send("one")
    assert (run.status, run.waiting_for, run.node) == ("waiting", "debugger", "route")
    with pytest.raises(lf.RunError, match="must be true or false"):
        run.debug.set(done="yes")
    run.debug.set(done=True)
    run.debug.step()
    assert (run.waiting_for, run.node) == ("debugger", "wrap")
    assert [message.text for message in run.debug.proceed()] == ["wrap 1", "Bye"]


def test_try_prompt_uses_the_original_input_and_leaves_the_run_unchanged(run):
    run.send("one")
    run.send("two")
    before = get_transcript(run), len(run.steps)
    trial = run.debug.try_prompt(run.steps[3], "Try {{ state.items }} after {{ message }}")
    assert [turn["content"] for turn in trial.request.messages] == ['Try ["one"] after one', "one"]
    assert (trial.output, (get_transcript(run), len(run.steps))) == ("teach 3", before)


def test_a_deeply_nested_extra_key_in_a_reply_is_dropped_like_any_other():
    nodes = """
        start: {type: start, next: judge}
        judge: {type: evaluate, fields: {ok: boolean}, next: end}
        end: {type: end}
    """
    run = build_workflow(nodes).start(lambda request: '{"ok": true, "more": ' + "[" * 2000 + "]" * 2000 + "}")
    run.send("hi")
    assert run.steps.judge.output == {"ok": True}
